/* What limits a kernel: its pipes, its memory paths, its roofline and the balance of its blocks. */
#pragma once

#include "dump/profile.h"

/* A pipe or a path: the mean over the rows of its side, against the side that takes longest. */
typedef struct {
    char *name; /* Without the prefix of its side. */
    npuprof_side side;
    /* For a pipe, a share of that time; for a path, a share of the peak, or NaN without one. */
    double share;
    double gib_per_s; /* A path's bandwidth. It is one core's where rows are blocks. */
    double peak;
    const char *work; /* What a pipe does, or NULL. */
} NpGauge;

/* One computing unit's place under the roofline of the whole chip. What is unknown is NaN. */
typedef struct {
    const char *unit;
    double operations, bytes; /* The bytes are all that the kernel moved to or from main memory. */
    double operations_per_s, peak_operations_per_s, peak_bytes_per_s;
    double share; /* A share of the lower of the two roofs, at the kernel's operations per byte. */
    bool memory_is_roof; /* Whether the lower roof is the memory's. */
} NpRoofline;

typedef struct {
    GArray *pipes, *paths; /* NpGauge, the highest first. Empty if a higher one may be unknown. */
    GArray *rooflines;     /* NpRoofline, the highest share first. */
    /* A metric that each of those lists needs, and that was not collected; or NULL. */
    const char *pipes_need, *paths_need, *rooflines_need;
    const NpOperatorRow *slowest; /* NULL unless there are blocks to compare. */
    /* How far the slowest row exceeds the mean of its side, as a share of that mean. */
    double imbalance;
} NpKernelSummary;

NpKernelSummary np_kernel_summarize(const NpOperatorProfile *profile);
void np_kernel_summary_clear(NpKernelSummary *summary);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NpKernelSummary, np_kernel_summary_clear)

/* A few lines for a terminal. */
char *np_kernel_summary_text(const NpOperatorProfile *profile, const NpKernelSummary *summary);
