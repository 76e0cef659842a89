#include "parts.h"

#include <npuprof/chip/formulas.h>

static const npuprof_metric pipes[] = {
    NPUPROF_PIPE("vec", VECTOR, 0x501),
    NPUPROF_PIPE("mac", CUBE, 0x301),
    NPUPROF_PIPE("scalar", BOTH, 0x1),
    NPUPROF_PIPE("mte1", CUBE, 0x701),
    NPUPROF_PIPE("mte2", BOTH, 0x202),
    NPUPROF_PIPE("mte3", BOTH, 0x203),
    NPUPROF_PIPE("fixpipe", CUBE, 0x714),
    NPUPROF_QUOTIENT("icache_miss_rate", BOTH, 0x35, 0x34),
    {NULL},
};

static const npuprof_metric arithmetic[] = {
    NPUPROF_RATIO("mac_fp16_ratio", CUBE, 0x323),
    NPUPROF_RATIO("mac_int8_ratio", CUBE, 0x324),
    NPUPROF_METRIC("cube_fops", COUNT, CUBE, {0x323, 8192}, {0x324, 16384}),
    {NULL},
};

/* Releases differ in the events for main memory. */
static const npuprof_metric memory[] = {
    NPUPROF_METRIC("ub_read_bw", BANDWIDTH, VECTOR, {0x56f, 1024}, {0x571, 256}),
    NPUPROF_BANDWIDTH("ub_write_bw", VECTOR, 0x570, 1024),
    NPUPROF_BANDWIDTH("l1_read_bw", CUBE, 0x707, 4096),
    NPUPROF_BANDWIDTH("l1_write_bw", CUBE, 0x709, 2048),
    NPUPROF_BANDWIDTH("main_mem_read_bw", BOTH, 0x400, 64),
    NPUPROF_BANDWIDTH("main_mem_read_bw", BOTH, 0x422, 64),
    NPUPROF_BANDWIDTH("main_mem_write_bw", BOTH, 0x401, 64),
    NPUPROF_BANDWIDTH("main_mem_write_bw", BOTH, 0x423, 64),
    {NULL},
};

static const npuprof_metric memory_l0[] = {
    NPUPROF_BANDWIDTH("l0a_read_bw", CUBE, 0x304, 4096),
    NPUPROF_BANDWIDTH("l0a_write_bw", CUBE, 0x703, 4096),
    NPUPROF_BANDWIDTH("l0b_read_bw", CUBE, 0x306, 2048),
    NPUPROF_BANDWIDTH("l0b_write_bw", CUBE, 0x705, 2048),
    NPUPROF_BANDWIDTH("l0c_read_bw", VECTOR, 0x712, 2048),
    NPUPROF_BANDWIDTH("l0c_read_bw_cube", CUBE, 0x30a, 2048),
    NPUPROF_BANDWIDTH("l0c_write_bw_cube", CUBE, 0x308, 2048),
    {NULL},
};

static const npuprof_metric memory_ub[] = {
    NPUPROF_BANDWIDTH("ub_read_bw_vector", VECTOR, 0x571, 256),
    NPUPROF_BANDWIDTH("ub_write_bw_vector", VECTOR, 0x572, 256),
    NPUPROF_BANDWIDTH("ub_read_bw_scalar", BOTH, 0x3, 128),
    NPUPROF_BANDWIDTH("ub_write_bw_scalar", BOTH, 0x5, 128),
    NPUPROF_BANDWIDTH("fixp2ub_write_bw", BOTH, 0x70c, 2048),
    {NULL},
};

static const npuprof_metric conflicts[] = {
    NPUPROF_METRIC("vec_bank_cflt_ratio", RATIO, VECTOR, {0x540, 1}, {0x556, 1}),
    NPUPROF_QUOTIENT("vec_resc_cflt_ratio", VECTOR, 0x528, 0x502),
    {NULL},
};

static const npuprof_metric l2_cache[] = {
    NPUPROF_COUNT("read_local_l2_hit", 0x424),
    NPUPROF_COUNT("read_local_l2_miss", 0x425),
    NPUPROF_COUNT("read_local_l2_victim", 0x426),
    NPUPROF_COUNT("write_local_l2_hit", 0x42a),
    NPUPROF_COUNT("write_local_l2_miss", 0x42b),
    NPUPROF_COUNT("write_local_l2_victim", 0x42c),
    {NULL},
};

static const npuprof_metric_group groups[] = {
    {"PipeUtilization", pipes, {"mte2", "mac", "vec"}, .cube_utilization = true},
    {"ArithmeticUtilization", arithmetic},
    {"Memory", memory},
    {"MemoryL0", memory_l0},
    {"MemoryUB", memory_ub},
    {"ResourceConflictRatio", conflicts},
    {"L2Cache", l2_cache},
    {NULL},
};

const npuprof_metrics soc_950_metrics = {
    .size = sizeof(npuprof_metrics),
    NPUPROF_METRIC_SIZES,
    .groups = groups,
    .core_time_from_ticks = true,
    .pipes = npuprof_core_pipes,
};
