/*
 * The Ascend 310B: a STARS scheduler with 16-bit task ids, and one kind of core.
 *
 * What this chip offers: src/dfx/msprof/collector/dvvp/profimpl/platform/mini_v3_platform.cpp in
 * hicann/runtime.
 */
#include <npuprof/chip/readers.h>
#include <npuprof/chip/records.h>
#include <npuprof/chip/rows.h>

/* The channels, in starting order. */

static const npuprof_row *const rows[] = {
    &npuprof_row_ddr,
    &npuprof_row_llc,
    &npuprof_row_dvpp,
    &npuprof_row_dvpp_engines,
    &npuprof_row_nic,
    &npuprof_row_app_memory,
    &npuprof_row_device_memory,
    &npuprof_row_module_memory,
    &npuprof_row_frequency,
    &npuprof_row_aicpu,
    &npuprof_row_track,
    &npuprof_row_training_trace,
    &npuprof_row_l2,
    &npuprof_row_stars_task_log,
    &npuprof_row_stars_counters,
    &npuprof_row_device_system,
    NULL,
};

NPUPROF_DEFINE_CHANNEL_OPS(collect, rows);

/* The decoder. */

static const npuprof_traits traits = {
    .size = sizeof traits,
    .product = "Ascend310B",
    .counter_slots = 8,
    .contexts = true,
    .mixed_kernel_columns = true,
    .api_summary_names_device = true,
};

static const npuprof_stream streams[] = {
    {"stars_soc.data", 50, NPUPROF_STREAM_TASK_LOG, 64, &npuprof_stars_task_log},
    {"ffts_profile.data", 53, NPUPROF_STREAM_COUNTERS, 128, &npuprof_stars_core_counters},
    {"ts_track.data", 44, NPUPROF_STREAM_TRACK, 40, &npuprof_stars_track},
    {"lpmFreqConv.data", 132, NPUPROF_STREAM_FREQUENCY, 888, &npuprof_frequency_format},
    {"aicpu.data", 143, NPUPROF_STREAM_AICPU, 256, &npuprof_stars_aicpu},
};

static const npuprof_decoder decoder = NPUPROF_RECORDS_DECODER(traits, streams);

const npuprof_plugin npuprof_plugin_descriptor = {
    .abi_version = NPUPROF_ABI_VERSION,
    .size = sizeof(npuprof_plugin),
    .name = "soc-310b",
    .init = npuprof_chip_init,
    .collect = &collect,
    .decoder = &decoder,
    .tables = &npuprof_chip_tables,
};
