/* What limits a kernel: its pipes, its memory paths and the balance between its blocks. */
#pragma once

#include "export/operator/profile.h"

/* Means over the rows of one side, against the time of the side that takes longer. */
typedef struct {
    const char *name;
    npuprof_side side;
    double share;     /* Of that time for a pipe; of the peak for a path, or NaN without one. */
    double gib_per_s; /* Of a path. It is for one core where rows are blocks. */
    double peak;
} NpGauge;

typedef struct {
    GArray *pipes, *paths;        /* NpGauge, the highest first. Empty unless all were measured. */
    const NpOperatorRow *slowest; /* NULL unless there are blocks to compare. */
    double imbalance;             /* By how much of their mean it exceeds the rows of its side. */
} NpVerdict;

NpVerdict np_verdict_reach(const NpOperatorProfile *profile);
void np_verdict_clear(NpVerdict *verdict);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NpVerdict, np_verdict_clear)

/* A few lines for a terminal. */
char *np_verdict_text(const NpOperatorProfile *profile);
