/* What a plugin and its data files tell the operator profiler about one part. */
#pragma once

#include "metric/definitions.h"
#include "operator/metric.h"
#include "operator/pass-table.h"
#include "plugin/registry.h"

/* The events that a metric's formulas use. */
typedef struct {
    NpEvents events[NPUPROF_MAX_SIDES];
    bool l2; /* It needs the L2 counters too. */
} NpMetricEvents;

typedef struct {
    const NpPlugin *plugin;
    char *soc;
    const npuprof_traits *traits;
    const npuprof_instr_format *instructions; /* NULL without instruction channels. */

    NpDefinitions *definitions;
    /* The kinds of core. With one, a row of counters is the sum over all blocks. */
    unsigned kind_count;
    NpMetricEvents *needs; /* One for each of the definitions' metrics. */
    GStrv offered;         /* Every name that it accepts, with the default set first. */
    GStrv defaults;
    GStrv pass_tables; /* Paths: the present table, and then those of earlier releases. */
    NpPassTable table; /* The present table. It is empty if the chip has none. */
    bool ranges;       /* Its records tell the kernels of a range apart. */
    bool l2_own_pass;  /* The L2 counters do not run beside those of the cores. */
    uint64_t switch_bits, instruction_switch_bits; /* For the runtime, during a replay. */
} NpOperatorChip;

/*
 * `soc` chooses the part's constants, and may be empty. The plugin must outlive the result.
 * It fails if any of the chip's formulas is wrong.
 */
NpOperatorChip *np_operator_chip_new(const NpPlugin *plugin, const char *soc, GError **error);
void np_operator_chip_free(NpOperatorChip *chip);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpOperatorChip, np_operator_chip_free)

/* A number in the manifest's [operator] or [peak] for this part, by its name; else NaN. */
double np_operator_chip_constant(const NpOperatorChip *chip, const char *name);

/* The metrics that `names` stand for, in the chip's spelling and order. NP_ERROR_USAGE if none. */
GStrv np_operator_chip_choose(const NpOperatorChip *chip, char *const *names, GError **error);

/* The inputs of the programs that np_operator_chip_compile() makes: one row of one launch. */
enum {
    NP_ROW_CYCLES,
    NP_ROW_MHZ,
    NP_ROW_RATED_MHZ,
    NP_ROW_MIXED, /* 1 where ratios and bandwidths are over the task's duration, else 0. */
    NP_ROW_DURATION_US,
    NP_ROW_BLOCKS,
    NP_ROW_CORES,
    NP_ROW_L2,
    NP_ROW_COUNTERS = NP_ROW_L2 + NPUPROF_L2_SLOTS, /* The chip's slots for each pass in turn. */
    NP_ROW_INPUTS = NP_ROW_COUNTERS + NP_MAX_EVENTS,
};

/* What the names in a formula refer to. */
typedef struct {
    const NpOperatorChip *chip;
    npuprof_side side;
    const NpPassTable *table; /* An event that it lacks is unknown. */
    /* For column[NAME]: the input that holds each heading's value. NULL where there are none. */
    GHashTable *columns;
    const char *absent_metric; /* Set to a metric whose column was not among those. */
    NpMetricEvents *seen;      /* Without a table, every event is there, and is noted here. */
} NpRowScope;

gboolean np_operator_chip_compile(NpRowScope *scope, const NpDefinition *definition,
                                  NpProgram *program, GError **error);

/* Whether rows of that kind of core have the column. */
static inline bool np_operator_chip_applies(const NpOperatorChip *chip,
                                            const NpDefinition *definition, npuprof_side side)
{
    return chip->kind_count == 1 || definition->sides & 1U << side;
}

typedef void (*NpEventHandler)(const npuprof_event *event, uint32_t record_size, void *data);

/* Decodes a whole file of counters or of task edges. False if the decoder has no such stream. */
bool np_operator_chip_decode(const NpOperatorChip *chip, npuprof_stream_role role,
                             const void *bytes, size_t size, NpEventHandler handler, void *data);
