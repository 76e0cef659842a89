/* What the user asked a report to read. */
#pragma once

#include "derive/selection.h"
#include "plugin/registry.h"
#include "report/model/grouping.h"

#define NP_ALL_RANKS (-1)

typedef struct {
    NpRegistry *plugins;
    const char *fallback;   /* The setting soc.fallback, or NULL. */
    const char *pass_table; /* For operator dumps that do not record their events, or NULL. */
    int rank;               /* Read only the captures that hold this rank, or NP_ALL_RANKS. */
    NpSelection selection;
    const NpGrouping *by; /* The grouping that was asked for, or NULL. */
    int iterations;       /* The iterations in each run, if the user knows; else 0. */
    bool quiet;           /* No progress is drawn. */
} NpReportOptions;

/* Whether the options ask for more than a digest or a saved report holds. */
static inline bool np_needs_records(const NpReportOptions *options)
{
    return np_selection_is_partial(&options->selection) || np_grouping_needs_records(options->by);
}
