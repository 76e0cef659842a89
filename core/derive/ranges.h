/*
 * The ranges that a program has named, through mstx or its framework, and which of them a launch is
 * in. They are read in a pass of their own, since the host can be far ahead of a device's window.
 */
#pragma once

#include "analysis/reading.h"

typedef struct {
    NpSpan span;
    npuprof_cell thread; /* Unknown for a framework's range, which holds for all threads. */
    npuprof_cell name;
    int64_t number; /* Ranges are numbered from 1 in the order of their starts. */
    guint outer;    /* The number of the latest one before it that ends later, or 0. */
} NpRange;

typedef struct NpRanges NpRanges;

/*
 * Reads the ranges whose names match `pattern`, with * and ?; all if it is NULL. Fails if a pattern
 * matches none.
 */
NpRanges *np_ranges_read(const NpCapture *capture, const NpAnalysisOptions *options,
                         const char *pattern, NpNames *names, GError **error);
void np_ranges_free(NpRanges *ranges);

typedef struct {
    npuprof_cell thread, ns;
    npuprof_cell requested_ns; /* When a framework's operator asked for it, if that is known. */
} NpLaunchTime;

/*
 * The innermost range that a launch is in, or NULL. A thread that names no ranges itself is in
 * those of other threads.
 */
const NpRange *np_ranges_find(const NpRanges *ranges, NpLaunchTime launch);
