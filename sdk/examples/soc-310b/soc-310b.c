/* The Ascend 310B: a STARS scheduler with 16-bit task ids, and one kind of core. */
#include <npuprof/chip/formulas.h>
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

/* The metrics. */

static const npuprof_metric executing_pipes[] = {
    NPUPROF_PIPE("vec_exe", BOTH, 0x12c),
    NPUPROF_METRIC("mac_exe", PIPE, BOTH, {0x49, 1}, {0x4a, 1}),
    NPUPROF_PIPE("scalar_exe", BOTH, 0x9),
    NPUPROF_PIPE("mte1_exe", BOTH, 0x302),
    NPUPROF_PIPE("mte2_exe", BOTH, 0xc),
    NPUPROF_PIPE("mte3_exe", BOTH, 0xd),
    NPUPROF_PIPE("fixpipe_exe", BOTH, 0x303),
    {NULL},
};

static const npuprof_metric arithmetic[] = {NPUPROF_ARITHMETIC_METRICS(64, 32), {NULL}};
static const npuprof_metric memory[] = {NPUPROF_MEMORY_METRICS(2048), {NULL}};
static const npuprof_metric memory_l0[] = {NPUPROF_MEMORY_L0_METRICS(2048, 2048), {NULL}};

static const npuprof_metric memory_ub[] = {
    NPUPROF_METRIC("ub_read_bw_vector", BANDWIDTH, BOTH, {0x17f, 256}, {0x180, 256}),
    NPUPROF_BANDWIDTH("ub_write_bw_vector", BOTH, 0x191, 256),
    NPUPROF_BANDWIDTH("ub_read_bw_scalar", BOTH, 0x37, 128),
    NPUPROF_BANDWIDTH("ub_write_bw_scalar", BOTH, 0x38, 128),
    {NULL},
};

static const npuprof_metric_group groups[] = {
    {"PipelineExecuteUtilization", executing_pipes, {"mte2_exe", "mac_exe", "vec_exe"}},
    {"PipeUtilization", npuprof_pipe_metrics, {"mte2", "mac", "vec"}, .cube_utilization = true},
    {"ArithmeticUtilization", arithmetic},
    {"Memory", memory},
    {"MemoryL0", memory_l0},
    {"MemoryUB", memory_ub},
    {"ResourceConflictRatio", npuprof_conflict_metrics},
    {"L2Cache", npuprof_l2_cache_metrics},
    {NULL},
};

static const npuprof_pipe pipes[] = {NPUPROF_CORE_PIPES(""), NPUPROF_CORE_PIPES("_exe"), {NULL}};

static const npuprof_metrics metrics = {
    .size = sizeof metrics,
    NPUPROF_METRIC_SIZES,
    .groups = groups,
    .unmeasured = "vec, vec_*_ratio, ub_read_bw, ub_write_bw, l0c_write_bw",
    .pipes = pipes,
};

const npuprof_plugin npuprof_plugin_descriptor = {
    .abi_version = NPUPROF_ABI_VERSION,
    .size = sizeof(npuprof_plugin),
    .name = "soc-310b",
    .init = npuprof_chip_init,
    .collect = &collect,
    .decoder = &decoder,
    .metrics = &metrics,
    .tables = &npuprof_chip_tables,
};
