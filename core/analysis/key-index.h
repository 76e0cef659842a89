/* Finds the items of an array that have a given stream, task and context. */
#pragma once

#include "analysis/rules/task-key.h"

typedef struct {
    const char *keys; /* The first item's NpTaskKey. The items must not move. */
    size_t stride;
    uint32_t *order;  /* Item numbers by bucket, then key, then number. */
    uint32_t *starts; /* Where each bucket starts in `order`. */
    uint32_t mask;
} NpKeyIndex;

/* Item numbers, ascending. */
typedef struct {
    const uint32_t *items;
    uint32_t count;
} NpKeyGroup;

NpKeyIndex np_key_index(const void *first_key, size_t stride, uint32_t count);
void np_key_index_clear(NpKeyIndex *index);

NpKeyGroup np_key_index_find(const NpKeyIndex *index, NpTaskKey key);

/*
 * How many of the group's items are at or before `time_ns`. Items begin with an int64_t time, and
 * are in that order.
 */
uint32_t np_key_group_count_up_to(NpKeyGroup group, const void *items, size_t stride,
                                  int64_t time_ns);
