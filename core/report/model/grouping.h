/* What `--by` takes. digest/operators.c says where each finds an execution's group. */
#pragma once

#include "report/model/digest.h"

typedef enum {
    NP_BY_TYPE,
    NP_BY_NAME,
    NP_BY_SHAPE,
    NP_BY_RANGE,
    NP_BY_MODULE,
    NP_BY_SOURCE,
    NP_BY_STEP,
    NP_BY_STREAM,
    NP_GROUPINGS,
} NpGroupingId;

typedef struct {
    const char *name, *heading;
    NpListId list;
    const char *kind; /* The heading of its rows' `kind`; NULL if a row mixes operators. */
} NpGrouping;

extern const NpGrouping np_groupings[NP_GROUPINGS];

/* The grouping of that name; NULL if there is none, or if `name` is NULL. */
const NpGrouping *np_find_grouping(const char *name);

/* Whether the grouping needs the raw capture, because a digest lacks it. `by` may be NULL. */
static inline bool np_grouping_needs_records(const NpGrouping *by)
{
    return by && by->list == NP_LIST_GROUPS;
}
