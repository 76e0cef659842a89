/*
 * Which launch an execution belongs to. The rule is the same for files and live consumers. They
 * differ in patience: in how long they wait for the host, and how long they keep a launch.
 */
#pragma once

#include "analysis/rules/task-key.h"

/* What the clocks of the host and a device may differ by, when they have just been read. */
#define NP_ANCHOR_ERROR_NS INT64_C(10000000)

/* What they may differ by after `elapsed_ns`, since clocks drift by up to 100 parts per million. */
static inline int64_t np_clock_error_ns(int64_t elapsed_ns)
{
    return NP_ANCHOR_ERROR_NS + (elapsed_ns < 0 ? -elapsed_ns : elapsed_ns) / 10000;
}

/* The first member of the caller's own record of a launch, which must not move while indexed. */
typedef struct NpIndexedLaunch {
    struct NpIndexedLaunch *newer, *older; /* Its neighbours in its bucket. */
    int64_t time_ns;
    NpTaskKey key;
    uint32_t batch;
    bool by_batch; /* Both sides saw the same flips of its stream, so batches can be compared. */
    bool has_run;
    bool repeats; /* It is part of a graph. Only a query `in_turn` looks at this. */
} NpIndexedLaunch;

typedef struct NpLaunchBucket NpLaunchBucket;

/* The launches of one device. Start it zeroed. One thread at a time. */
typedef struct {
    NpLaunchBucket *buckets;
    size_t capacity;
    size_t count;
} NpLaunchIndex;

/* Add launches in the order of their times. False without memory. */
bool np_launch_index_add(NpLaunchIndex *index, NpIndexedLaunch *launch);
void np_launch_index_remove(NpLaunchIndex *index, NpIndexedLaunch *launch);
void np_launch_index_clear(NpLaunchIndex *index);

/* The next older, or newer, indexed launch with the same key; or NULL. */
NpIndexedLaunch *np_launch_index_older(const NpIndexedLaunch *launch);
NpIndexedLaunch *np_launch_index_newer(const NpIndexedLaunch *launch);

/* Shows every launch, in no order. `visit` may remove the one that it is shown. */
void np_launch_index_visit(const NpLaunchIndex *index,
                           void (*visit)(NpIndexedLaunch *launch, void *user), void *user);

typedef struct {
    NpTaskKey key; /* The key of the whole task, not of a subtask. */
    uint32_t batch;
    bool by_batch;
    /* No record is missing and launches leave once they have run, so the oldest is the next. */
    bool in_turn;
    int64_t start_ns;
    int64_t clock_error_ns; /* The task may seem to start this much before its launch. */

    int64_t host_until_ns; /* Every launch before this time is in the index. */
    bool overdue;          /* The caller will wait no longer. */
} NpMatchQuery;

/*
 * False if the answer may depend on launches that are yet to come. Otherwise `launch` is the last
 * with the key before the start, unless the next is nearer and within the clocks' error; or NULL.
 */
bool np_launch_index_match(NpLaunchIndex *index, const NpMatchQuery *query,
                           NpIndexedLaunch **launch);
