/*
 * The 310P's channels, in starting order.
 *
 * What this chip offers: src/dfx/msprof/collector/dvvp/profimpl/platform/dc_platform.cpp in
 * hicann/runtime.
 */
#include "parts.h"

#include <npuprof/chip/hwts.h>

static const npuprof_row *const rows[] = {
    &npuprof_row_ddr,
    &npuprof_row_hbm,
    &npuprof_row_llc,
    &npuprof_row_dvpp_engines,
    &npuprof_row_pcie,
    &npuprof_row_hccs,
    &npuprof_row_app_memory,
    &npuprof_row_device_memory,
    &npuprof_row_module_memory,
    &npuprof_row_frequency,
    &npuprof_row_aicpu,
    &npuprof_row_scheduler_cpu,
    &npuprof_row_track,
    &npuprof_row_second_track,
    &npuprof_row_hwts_counters,
    &npuprof_row_hwts_vector_counters,
    &npuprof_row_hwts_task_log,
    &npuprof_row_hwts_vector_task_log,
    &npuprof_row_training_trace,
    &npuprof_row_l2,
    &npuprof_row_device_system,
    NULL,
};

NPUPROF_DEFINE_CHANNEL_OPS(soc_310p_collect, rows);
