/*
 * The first Ascend 910. It has the 310P's scheduler, without vector cores, and with a network.
 *
 * What this chip offers: src/dfx/msprof/collector/dvvp/profimpl/platform/cloud_platform.cpp in
 * hicann/runtime.
 */
#include <npuprof/chip/hwts.h>
#include <npuprof/chip/readers.h>

static const npuprof_row *const rows[] = {
    &npuprof_row_ddr,
    &npuprof_row_hbm,
    &npuprof_row_llc,
    &npuprof_row_dvpp,
    &npuprof_row_nic,
    &npuprof_row_pcie,
    &npuprof_row_hccs,
    &npuprof_row_roce,
    &npuprof_row_app_memory,
    &npuprof_row_device_memory,
    &npuprof_row_module_memory,
    &npuprof_row_aicpu,
    &npuprof_row_scheduler_cpu,
    &npuprof_row_track,
    &npuprof_row_hwts_counters,
    &npuprof_row_hwts_task_log,
    &npuprof_row_training_trace,
    &npuprof_row_l2,
    &npuprof_row_device_system,
    NULL,
};

NPUPROF_DEFINE_CHANNEL_OPS(soc_910a_collect, rows);

static const npuprof_traits traits = {
    .size = sizeof traits,
    .product = "Ascend910A",
    .counter_slots = 8,
    .counters_in_order = true,
    .api_summary_names_device = true,
};

static const npuprof_stream streams[] = {
    {"hwts.data", 45, NPUPROF_STREAM_TASK_LOG, 64, &npuprof_hwts_task_log},
    {"aicore.data", 43, NPUPROF_STREAM_COUNTERS, 128, &npuprof_hwts_counters},
    {"ts_track.data", 44, NPUPROF_STREAM_TRACK, 40, &npuprof_hwts_track},
    {"ts_track.data", 44, NPUPROF_STREAM_TASK_LOG, 40, &npuprof_hwts_ai_cpu_log},
    {"aicpu.data", 143, NPUPROF_STREAM_AICPU, 256, &npuprof_hwts_aicpu},
};

static const npuprof_decoder decoder = NPUPROF_RECORDS_DECODER(traits, streams);

const npuprof_plugin npuprof_plugin_descriptor = {
    .abi_version = NPUPROF_ABI_VERSION,
    .size = sizeof(npuprof_plugin),
    .name = "soc-910a",
    .init = npuprof_chip_init,
    .collect = &soc_910a_collect,
    .decoder = &decoder,
    .tables = &npuprof_chip_tables,
};
