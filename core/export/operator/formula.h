/* The formulas of npuprof/replay.h, bound to the slots that a dump's passes hold. */
#pragma once

#include "operator/chip.h"
#include "table/datum.h"

/* NaN if it is unknown. */
double np_value_number(NpDatum value);

/* What a formula is evaluated on: one row of one launch. */
typedef struct {
    const uint64_t *counters; /* The chip's slots for each pass in turn. */
    uint32_t passes;          /* A bit for each pass whose counters are there. */
    const uint64_t *l2;       /* NULL if there are none. */
    uint64_t cycles;
    float mhz;        /* NaN if unknown, as is any of these. */
    float time_scale; /* The share of the row's cycles that one core spent. */
    bool mixed;       /* The span is the task's duration. */
    float duration_us;
} NpFormulaInput;

typedef struct NpFormula NpFormula;

/* An event that `table` lacks for `side` is unknown. An error is a fault of the plugin's. */
NpFormula *np_formula_new(const char *text, const NpOperatorChip *chip, const NpPassTable *table,
                          npuprof_side side, GError **error);
void np_formula_free(NpFormula *formula);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpFormula, np_formula_free)

/* An unsigned count, or a real in single precision, so that every printed digit is the vendor's. */
NpDatum np_formula_evaluate(const NpFormula *formula, const NpFormulaInput *input);
