#include "parts.h"

#include <npuprof/chip/records.h>

static const npuprof_traits traits = {
    .size = sizeof traits,
    .product = "Ascend910B",
    .counter_slots = 8,
    .two_core_kinds = true,
    .contexts = true,
    .mixed_kernel_columns = true,
    .follower_from_blocks = true,
};

static const npuprof_stream streams[] = {
    {"stars_soc.data", 50, NPUPROF_STREAM_TASK_LOG, 64, &npuprof_stars_task_log},
    {"ffts_profile.data", 53, NPUPROF_STREAM_COUNTERS, 128, &npuprof_stars_counters},
    {"ts_track.data", 44, NPUPROF_STREAM_TRACK, 40, &npuprof_stars_track},
    {"lpmInfoConv.data", 132, NPUPROF_STREAM_FREQUENCY, 888, &npuprof_frequency_format},
    {"lpmFreqConv.data", 132, NPUPROF_STREAM_FREQUENCY, 888, &npuprof_frequency_format},
    {"aicpu.data", 143, NPUPROF_STREAM_AICPU, 256, &npuprof_stars_aicpu},
};

const npuprof_decoder soc_910b_decoder = NPUPROF_RECORDS_DECODER(traits, streams);
