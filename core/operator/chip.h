/* What a plugin and its data file tell the operator profiler about one part. */
#pragma once

#include "operator/metric.h"
#include "operator/pass-table.h"
#include "plugin/registry.h"

typedef struct {
    NpEvents events[NPUPROF_SIDE_COUNT];
    bool l2; /* It needs the L2 counters too. */
} NpMetricEvents;

typedef struct {
    const NpPlugin *plugin;
    char *soc;
    const npuprof_traits *traits;
    const npuprof_operator_metrics *formulas;

    NpMetrics metrics; /* Those that it offers. */
    NpMetricEvents needs[NP_METRIC_COUNT];
    NpPassTable table;
    bool ranges;      /* Its records tell the kernels of a range apart. */
    bool l2_own_pass; /* The L2 counters do not run beside those of the cores. */
    uint64_t switch_bits, instruction_switch_bits; /* For the runtime, during a replay. */
} NpOperatorChip;

/* `soc` chooses the part's constants, and may be empty. The plugin must outlive the result. */
NpOperatorChip *np_operator_chip_new(const NpPlugin *plugin, const char *soc, GError **error);
void np_operator_chip_free(NpOperatorChip *chip);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpOperatorChip, np_operator_chip_free)

/* A number in the manifest's [operator] for this part, by its name in any case; else NaN. */
double np_operator_chip_constant(const NpOperatorChip *chip, const char *name);

typedef void (*NpEventHandler)(const npuprof_event *event, uint32_t record_size, void *data);

/* Decodes a whole file of counters or of task edges. False if the decoder has no such stream. */
bool np_operator_chip_decode(const NpOperatorChip *chip, npuprof_stream_role role,
                             const void *bytes, size_t size, NpEventHandler handler, void *data);
