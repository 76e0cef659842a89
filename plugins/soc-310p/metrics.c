#include "parts.h"

#include <npuprof/chip/hwts.h>

static const npuprof_metric arithmetic[] = {NPUPROF_ARITHMETIC_METRICS(16, 16), {NULL}};
static const npuprof_metric_group groups[] = {NPUPROF_HWTS_GROUPS(arithmetic), {NULL}};

const npuprof_metrics soc_310p_metrics = {sizeof(npuprof_metrics), groups, NPUPROF_METRIC_SIZES,
                                          .pipes = npuprof_core_pipes};
