#include "parts.h"

#include <npuprof/chip/formulas.h>

static const npuprof_metric cube_pipes[] = {
    NPUPROF_METRIC("mac", PIPE, CUBE, {0x416, 1}, {0x417, 1}),
    NPUPROF_PIPE("scalar", BOTH, 0x9),
    NPUPROF_PIPE("mte1", CUBE, 0x302),
    NPUPROF_PIPE("mte2", BOTH, 0xc),
    NPUPROF_PIPE("fixpipe", CUBE, 0x303),
    NPUPROF_QUOTIENT("icache_miss_rate", BOTH, 0x55, 0x54),
    {NULL},
};

static const npuprof_metric arithmetic[] = {NPUPROF_ARITHMETIC_METRICS(64, 32), {NULL}};

static const npuprof_metric memory[] = {
    NPUPROF_MEMORY_METRICS(1024),
    NPUPROF_BANDWIDTH("l2_read_bw", BOTH, 0xf, 2048),
    NPUPROF_BANDWIDTH("l2_write_bw", BOTH, 0x10, 2048),
    {NULL},
};

static const npuprof_metric memory_l0[] = {NPUPROF_MEMORY_L0_METRICS(4096, 8192), {NULL}};

/* An access moves 128 bytes, or 256 into L1. */
static const npuprof_metric memory_access[] = {
    NPUPROF_METRIC("read_main_memory_datas", KILOBYTES, BOTH, {0x50d, 0.125}, {0x50e, 0.125}),
    NPUPROF_METRIC("write_main_memory_datas", KILOBYTES, BOTH, {0x50c, 0.125}),
    NPUPROF_METRIC("GM_to_L1_datas", KILOBYTES, BOTH, {0x32, 0.25}, {0x206, -0.25}),
    NPUPROF_METRIC("L0C_to_L1_datas", KILOBYTES, BOTH, {0x206, 0.125}),
    NPUPROF_METRIC("L0C_to_GM_datas", KILOBYTES, BOTH, {0x20c, 0.125}, {0x206, -0.125}),
    NPUPROF_METRIC("GM_to_UB_datas", KILOBYTES, BOTH, {0x3e, 0.125}),
    NPUPROF_METRIC("UB_to_GM_datas", KILOBYTES, BOTH, {0x3d, 0.125}),
    {NULL},
};

static const npuprof_metric_group groups[] = {
    {"PipeUtilization", npuprof_pipe_metrics, {"mte2", "mac", "vec"}, .cube_utilization = true},
    {"PipeUtilizationExct", cube_pipes, .cube_utilization = true},
    {"ArithmeticUtilization", arithmetic},
    {"Memory", memory},
    {"MemoryL0", memory_l0},
    {"MemoryUB", npuprof_memory_ub_metrics},
    {"MemoryAccess", memory_access},
    {"ResourceConflictRatio", npuprof_conflict_metrics},
    {"L2Cache", npuprof_l2_cache_metrics},
    {NULL},
};

const npuprof_metrics soc_910b_metrics = {sizeof(npuprof_metrics), groups, NPUPROF_METRIC_SIZES,
                                          .pipes = npuprof_core_pipes};
