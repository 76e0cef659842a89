/* A chip's metrics, as its manifest and the files named there define them (docs/formulas.md). */
#pragma once

#include "metric/formula.h"

#include <npuprof/decoder.h>
#include <npuprof/metrics.h>

typedef enum {
    NP_METRICS_OF_TASKS,     /* One group for each task of a capture. */
    NP_METRICS_OF_OPERATORS, /* The tables of `npuprof op`. */
} NpMetricUse;

/* The words that may stand before a column's name, besides kinds of core and "pipe". */
typedef enum {
    NP_WORD_UNPREFIXED = 1 << 0,
    NP_WORD_IF_NOT_ZERO = 1 << 1,
    NP_WORD_IF_ONE_KIND = 1 << 2,
    NP_WORD_NO_DATABASE = 1 << 3,
    NP_WORD_NO_TOTALS = 1 << 4,
} NpColumnWord;

typedef struct {
    const char *name; /* With its unit, and without the prefix of a kind of core. */
    NpFormula formula;
    uint32_t sides; /* A bit for each kind of core that shows it. */
    uint32_t words; /* NpColumnWord */
    /* A pipe has two columns. Its formula gives busy cycles, to which each applies its function. */
    const char *pipe, *function;
} NpDefinition;

typedef struct {
    const char *name;
    GArray *columns; /* NpDefinition */
} NpMetric;

typedef struct {
    const char *prefix; /* Such as "aic". */
    const char *name;   /* Such as "cube". */
} NpCoreKind;

typedef struct {
    GPtrArray *metrics;                  /* NpMetric, in the order of their first mention. */
    GHashTable *terms;                   /* NpTerm, by name. */
    NpCoreKind kinds[NPUPROF_MAX_SIDES]; /* By npuprof_side. */
    unsigned kind_count;
    GArray *pipes;                     /* npuprof_pipe. Its name is a shell pattern. */
    GArray *paths, *roofline, *checks; /* NpDefinition, of the sections with these names. */
    GStringChunk *texts;
} NpDefinitions;

/*
 * Reads the files that all chips share, which are in `installed`/metrics; then those in the comma
 * list `files`, which may be NULL; then the manifest. Formulas are not yet compiled.
 */
NpDefinitions *np_definitions_read(const char *manifest, const char *files, const char *installed,
                                   NpMetricUse use, GError **error);
void np_definitions_free(NpDefinitions *definitions);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpDefinitions, np_definitions_free)

/* The path of a file that a manifest names: beside the manifest, or else below `installed`. */
char *np_definitions_find_file(const char *manifest, const char *installed, const char *name);

/* Finds a metric by its name, in any case; NULL if there is none. */
const NpMetric *np_definitions_metric(const NpDefinitions *definitions, const char *name);

/* What [pipes] says of a pipe; NULL if nothing. */
const npuprof_pipe *np_definitions_pipe(const NpDefinitions *definitions, const char *name);

/* Adds the definition as the program's next result, multiplied by `factor`. */
static inline gboolean np_definition_compile(const NpDefinition *definition, uint32_t factor,
                                             const NpFormulaScope *scope, NpProgram *program,
                                             GError **error)
{
    return np_program_add_applied(program, &definition->formula, definition->function, factor,
                                  scope, error);
}

static inline bool np_definition_is_pipe_ratio(const NpDefinition *definition)
{
    return g_strcmp0(definition->function, "ratio") == 0;
}
