/* The fewest passes that give the metrics asked for. */
#pragma once

#include "operator/chip.h"
#include "operator/request.h"

/* The counter passes, after one of each other kind. */
#define NP_MAX_PLANNED (NP_MAX_PASSES + NPUPROF_PASS_COUNTERS)

/* Room for the names of as many metrics as a chip may have. */
#define NP_METRIC_LIST_SIZE 4096

typedef struct {
    char metrics[NP_METRIC_LIST_SIZE]; /* With commas, as the chip spells them. */
    NpPassTable table;
    uint32_t count;
    npuprof_pass passes[NP_MAX_PLANNED]; /* In the order in which they run. */
    uint64_t switch_bits;
} NpPlan;

/* NP_ERROR_USAGE if the chip lacks a metric or the mode. */
gboolean np_plan_make(const NpOperatorChip *chip, const NpOpRequest *request, NpPlan *plan,
                      GError **error);

/* What messages and a dump's record call a pass: "pass 3", "l2 pass" and so on. */
char *np_pass_label(const npuprof_pass *pass);
