/* The part of a capture that the user asked for, for `report`, `diff` and `query` alike. */
#pragma once

#include "analysis/reading.h"
#include "table/declare.h"

/* All zeros selects everything. */
typedef struct {
    NpFilter filter;
    const char *range; /* Only what was launched in ranges of this name, which may have * and ?. */
    uint64_t skip;     /* Then each operator's first calls on each device are left out. */
} NpSelection;

/* Whether it picks single tasks, so that what is left has holes in it. */
static inline bool np_selection_has_holes(const NpSelection *selection)
{
    return selection->range || selection->skip > 0;
}

static inline bool np_selection_is_partial(const NpSelection *selection)
{
    const NpFilter *filter = &selection->filter;
    return np_selection_has_holes(selection) || filter->from_ns || filter->to_ns ||
           filter->by_step || filter->device_count > 0;
}

/*
 * np_input_read and np_readers_add under the selection's filter, and then a stage that takes the
 * unselected rows out of `tasks`, `collectives`, `transfers`, `calls`, `framework_operators` and
 * `framework_tasks`. Stages and sinks that are added later see only the rest. Takes over `capture`.
 */
const NpReading *np_selection_read(NpPipeline *pipeline, NpCapture *capture,
                                   const NpAnalysisOptions *options, const NpSelection *selection,
                                   GError **error);

/* The stage also offers these tables. In each chunk, the first two have a row for each task. */
#define NP_TASK_ORIGINS_TABLE "_task_origins"
#define NP_TASK_RANGES_TABLE "_task_ranges" /* One column: the name of its innermost range. */
#define NP_HOLES_TABLE "_holes"

// clang-format off
#define NP_ORIGIN_COLUMNS(X) \
    /* This and the next describe the framework's operator that launched it. */ \
    X(NP_ORIGIN_MODULE, module, TEXT, NONE, NONE) \
    X(NP_ORIGIN_SOURCE, source, TEXT, NONE, NONE) \
    /* Which of the selected ranges it is in, from 1. */ \
    X(NP_ORIGIN_RANGE_NUMBER, range_number, INTEGER, NONE, NONE)
enum { NP_ORIGIN_COLUMNS(NP_COLUMN_INDEX) NP_ORIGIN_WIDTH };

/* A gap in a device's selected work that is not idle time: it is outside the selection. */
#define NP_HOLE_COLUMNS(X) \
    X(NP_HOLE_END_NS, end_ns, INTEGER, UNIX_NS, END) \
    X(NP_HOLE_DEVICE, device, INTEGER, NONE, DEVICE)
enum { NP_HOLE_COLUMNS(NP_COLUMN_INDEX) NP_HOLE_WIDTH };
// clang-format on
