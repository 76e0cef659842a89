/* Rarer records, found by two numbers and a time. Add all, sort, then look up. */
#pragma once

#include <glib.h>

#include "analysis/rules/task-key.h"

typedef struct {
    uint32_t owner; /* A call, or a stream. */
    uint32_t part;  /* A context, or a task. */
    int64_t time_ns;
    uint32_t value;
} NpLink;

typedef GArray NpLinks;

NpLinks *np_links_new(void);
void np_links_add(NpLinks *links, NpLink link);
void np_links_sort(NpLinks *links);

bool np_links_have_owner(const NpLinks *links, uint32_t owner);

/* The place of the first link after the one at `place` that has another owner or part. */
guint np_links_next_part(const NpLinks *links, guint place);

/* The value of the link nearest in time, or NP_NONE. */
uint32_t np_links_nearest(const NpLinks *links, uint32_t owner, uint32_t part, int64_t time_ns);

/* The value of the last link up to that time, or NP_NONE. */
uint32_t np_links_latest(const NpLinks *links, uint32_t owner, uint32_t part, int64_t time_ns);
