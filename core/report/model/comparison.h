/* What `diff` finds. The notes at the top of model/digest.h hold here too. */
#pragma once

#include "report/model/schema.h"

typedef enum {
    NP_OUTCOME_SLOWER,
    NP_OUTCOME_FASTER,
    NP_OUTCOME_NEW,
    NP_OUTCOME_VANISHED,
    NP_OUTCOME_UNSURE,
    NP_OUTCOME_UNLISTED,
    NP_OUTCOME_SAME,
    NP_OUTCOME_NONE, /* For a total whose noise is unknown. */
} NpOutcome;

typedef struct {
    bool simulated, complete, filtered;
    char *chip, *selection;
    double captures, operators, runs;
} NpComparedInput;

typedef struct {
    double count, total_ns, mean_ns, median_ns, spread_ns;
} NpComparedCalls;

typedef struct {
    char *name, *core;
    NpOutcome outcome;
    char *verdict; /* The outcome's name in JSON. */
    double change, noise, effect_ns;
    double expected_ns; /* The mean call before, with its shapes called as often as after. */
    NpComparedCalls *before, *after; /* One may be NULL. */
} NpOperatorChange;

typedef struct {
    char *name;
    double before_ns, after_ns, change, noise;
    NpOutcome outcome;
    char *verdict;
} NpTotalChange;

typedef struct {
    char *name;
    double change;
} NpRegression;

/* A metric of two operator dumps, each as the mean over a kernel's blocks and launches. */
typedef struct {
    char *kernel, *table, *name;
    double before, after, change;
} NpMetricChange;

typedef struct {
    double diff_schema;
    char *grouped_by;
    NpComparedInput before, after;
    double fail_over;
    GArray *regressions; /* NpRegression */
    bool per_step, names_only;
    GArray *totals;    /* NpTotalChange */
    GArray *operators; /* NpOperatorChange, the most telling first. */
    GArray *metrics;   /* NpMetricChange */
} NpComparison;

extern const NpSchema np_compared_calls_schema, np_operator_change_schema, np_total_change_schema,
    np_regression_schema, np_metric_change_schema, np_comparison_schema;

static inline void np_comparison_free(NpComparison *comparison)
{
    np_record_free(&np_comparison_schema, comparison);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpComparison, np_comparison_free)
