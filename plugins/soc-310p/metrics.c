#include "parts.h"

#include <npuprof/chip/formulas.h>

static const npuprof_metric arithmetic[] = {NPUPROF_ARITHMETIC_METRICS(16, 16), {NULL}};
static const npuprof_metric memory[] = {NPUPROF_MEMORY_METRICS(2048), {NULL}};
static const npuprof_metric memory_l0[] = {NPUPROF_MEMORY_L0_METRICS(2048, 2048), {NULL}};

static const npuprof_metric_group groups[] = {
    {"PipeUtilization", npuprof_pipe_metrics, {"mte2", "mac", "vec"}, .cube_utilization = true},
    {"ArithmeticUtilization", arithmetic},
    {"Memory", memory},
    {"MemoryL0", memory_l0},
    {"MemoryUB", npuprof_memory_ub_metrics},
    {"ResourceConflictRatio", npuprof_conflict_metrics},
    {NULL},
};

const npuprof_metrics soc_310p_metrics = {sizeof(npuprof_metrics), groups, NPUPROF_METRIC_SIZES,
                                          .pipes = npuprof_core_pipes};
