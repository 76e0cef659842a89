/* The hccl plugin's analysis of each collective, regrouped by step as torch_npu does. */
#pragma once

#include "../hccl/analysis-fields.h"
#include "profile.h"

/* A row of either table. Its key is its start; once regrouped, twice its step's index, plus 1
 * unless it is between two ranks. */
typedef struct {
    SortKey key;
    npuprof_cell cells[COMMUNICATION_WIDTH];
} CollectiveRow;

/* A collective of which the join knows the step. */
typedef struct {
    int64_t start_ns;
    int64_t device;
    int64_t step;
} CollectiveStep;

/* The keys of those cells. Each list ends with NULL. */
extern const char *const usage_keys[];
extern const char *const link_keys[];

/* A new sorter with the rows of `rows`, by group. Those of no step are left out. */
Sorter *regroup_collectives(npuprof_reading *reading, SorterName rows, SorterName steps);

/* Fills the two cells that follow a row's own: its step, and "p2p" or "collective". */
void describe_group(npuprof_reading *reading, int64_t group, npuprof_cell *cells);

/* A ratio rounded to four decimals, and 0 where it is not defined. */
npuprof_cell rounded_ratio(double dividend, double divisor);

/*
 * From a reader's `open`: declares a table with those keys of the hccl plugin's table `source`, the
 * group's two columns and, for links, `title`; and adds its views. False if there is nothing to
 * list.
 */
bool declare_grouped(npuprof_reading *reading, SorterName rows, const char *source,
                     const char *const *keys, const char *name, const npuprof_view *views,
                     size_t view_count);

#define JSON_OBJECT(table, path, fields, count)                                                    \
    sizeof(npuprof_view), NPUPROF_VIEW_JSON, (table), (path), (fields), (count),                   \
        sizeof(npuprof_field)
#define STEP_NAME "'step{step}' if step? | 'step'"
#define GROUP_PATH STEP_NAME " > type"
#define GROUP_FIELDS                                                                               \
    {"step TEXT", STEP_NAME},                                                                      \
    {                                                                                              \
        "type TEXT", "type"                                                                        \
    }
