#include "parts.h"

#include <npuprof/chip/hwts.h>

static const npuprof_traits traits = {
    .size = sizeof traits,
    .product = "Ascend310P",
    .counter_slots = 8,
    .counters_in_order = true,
    .api_summary_names_device = true,
};

static const npuprof_stream streams[] = {
    {"hwts.data", 45, NPUPROF_STREAM_TASK_LOG, 64, &npuprof_hwts_task_log},
    {"hwts.aiv_data", 48, NPUPROF_STREAM_TASK_LOG, 64, &npuprof_hwts_task_log},
    {"aicore.data", 43, NPUPROF_STREAM_COUNTERS, 128, &npuprof_hwts_counters},
    {"aiVectorCore.data", 85, NPUPROF_STREAM_COUNTERS, 128, &npuprof_hwts_counters},
    {"ts_track.data", 44, NPUPROF_STREAM_TRACK, 40, &npuprof_hwts_track},
    {"lpmFreqConv.data", 132, NPUPROF_STREAM_FREQUENCY, 888, &npuprof_frequency_format},
    {"aicpu.data", 143, NPUPROF_STREAM_AICPU, 256, &npuprof_hwts_aicpu},
};

const npuprof_decoder soc_310p_decoder = NPUPROF_RECORDS_DECODER(traits, streams);
