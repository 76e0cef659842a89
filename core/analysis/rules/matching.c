/* The index is no GHashTable: it keeps a key's launches in order, and must not abort a job. */
#include "analysis/rules/matching.h"

#include <stdlib.h>

#define FIRST_CAPACITY 256
#define TASKS_AHEAD 8
#define MOST_IN_BUCKET 2 /* On average. Then the index grows fourfold. */

/* Launches mostly run in the order of their making, so either end is found without a walk. */
struct NpLaunchBucket {
    NpIndexedLaunch *newest, *oldest;
};

/*
 * Consecutive tasks fall in consecutive buckets. The processor does not see that when streams take
 * turns, so it is asked for the bucket of a later task.
 */
static NpLaunchBucket *bucket_of(const NpLaunchIndex *index, NpTaskKey key, uint32_t batch)
{
    uint32_t origin = key.stream * 0x9E3779B1U + batch * 0x85EBCA6BU;
    size_t mask = index->capacity - 1;
    __builtin_prefetch(&index->buckets[(origin + key.task + TASKS_AHEAD) & mask]);
    return &index->buckets[(origin + key.task) & mask];
}

static NpLaunchBucket *home_of(const NpLaunchIndex *index, const NpIndexedLaunch *launch)
{
    return bucket_of(index, launch->key, launch->by_batch ? launch->batch : 0);
}

static void push(NpLaunchIndex *index, NpIndexedLaunch *launch)
{
    NpLaunchBucket *bucket = home_of(index, launch);
    launch->newer = NULL;
    launch->older = bucket->newest;
    *(bucket->newest ? &bucket->newest->newer : &bucket->oldest) = launch;
    bucket->newest = launch;
}

static void grow(NpLaunchIndex *index)
{
    NpLaunchIndex old = *index;
    size_t capacity = old.capacity ? 4 * old.capacity : FIRST_CAPACITY;
    NpLaunchBucket *buckets = calloc(capacity, sizeof *buckets);
    if (!buckets)
        return;
    *index = (NpLaunchIndex){buckets, capacity, old.count};
    for (size_t i = 0; i < old.capacity; i++) {
        for (NpIndexedLaunch *launch = old.buckets[i].oldest, *newer; launch; launch = newer) {
            newer = launch->newer;
            push(index, launch);
        }
    }
    free(old.buckets);
}

bool np_launch_index_add(NpLaunchIndex *index, NpIndexedLaunch *launch)
{
    if (index->count >= MOST_IN_BUCKET * index->capacity)
        grow(index);
    if (!index->buckets)
        return false;
    push(index, launch);
    index->count++;
    return true;
}

void np_launch_index_remove(NpLaunchIndex *index, NpIndexedLaunch *launch)
{
    NpLaunchBucket *bucket = home_of(index, launch);
    *(launch->newer ? &launch->newer->older : &bucket->newest) = launch->older;
    *(launch->older ? &launch->older->newer : &bucket->oldest) = launch->newer;
    index->count--;
}

void np_launch_index_clear(NpLaunchIndex *index)
{
    free(index->buckets);
    *index = (NpLaunchIndex){0};
}

NpIndexedLaunch *np_launch_index_older(const NpIndexedLaunch *launch)
{
    NpIndexedLaunch *older = launch->older;
    while (older && !np_task_keys_equal(older->key, launch->key))
        older = older->older;
    return older;
}

NpIndexedLaunch *np_launch_index_newer(const NpIndexedLaunch *launch)
{
    NpIndexedLaunch *newer = launch->newer;
    while (newer && !np_task_keys_equal(newer->key, launch->key))
        newer = newer->newer;
    return newer;
}

void np_launch_index_visit(const NpLaunchIndex *index,
                           void (*visit)(NpIndexedLaunch *launch, void *user), void *user)
{
    for (size_t i = 0; i < index->capacity; i++) {
        for (NpIndexedLaunch *launch = index->buckets[i].newest, *older; launch; launch = older) {
            older = launch->older;
            visit(launch, user);
        }
    }
}

static NpIndexedLaunch *find_oldest(const NpLaunchBucket *bucket, NpTaskKey key)
{
    NpIndexedLaunch *launch = bucket->oldest;
    while (launch && !np_task_keys_equal(launch->key, key))
        launch = launch->newer;
    return launch;
}

/* The only launch of a batch is its task's whatever the clocks say. */
static NpIndexedLaunch *find(const NpLaunchIndex *index, const NpMatchQuery *query)
{
    const NpLaunchBucket *bucket = bucket_of(index, query->key, query->by_batch ? query->batch : 0);
    NpIndexedLaunch *oldest = query->in_turn ? find_oldest(bucket, query->key) : NULL;
    if (oldest && !oldest->repeats)
        return oldest;
    NpIndexedLaunch *before = NULL, *after = NULL;
    size_t later = 0;
    for (NpIndexedLaunch *launch = bucket->newest; launch && !before; launch = launch->older) {
        if (!np_task_keys_equal(launch->key, query->key) ||
            (query->by_batch && launch->batch != query->batch))
            continue;
        *(launch->time_ns <= query->start_ns ? &before : &after) = launch;
        later += !before;
    }
    if (!after)
        return before;
    int64_t early_ns = after->time_ns - query->start_ns;
    if (!before)
        return early_ns <= query->clock_error_ns || (query->by_batch && later == 1) ? after
                                                                                    : oldest;
    return early_ns <= query->clock_error_ns && early_ns < query->start_ns - before->time_ns
               ? after
               : before;
}

bool np_launch_index_match(NpLaunchIndex *index, const NpMatchQuery *query,
                           NpIndexedLaunch **launch)
{
    NpIndexedLaunch *found = index->buckets ? find(index, query) : NULL;
    if (!query->overdue) {
        int64_t seen_ns = query->host_until_ns;
        int64_t error_ns = query->clock_error_ns;
        if (found && found->time_ns <= query->start_ns &&
            query->start_ns - found->time_ns < error_ns)
            error_ns = query->start_ns - found->time_ns;
        if (seen_ns <= query->start_ns + error_ns || (!found && query->by_batch))
            return false;
    }
    /* A launch that ran in another batch is not this task's: its own record is lost. */
    if (found && found->has_run && found->batch != query->batch)
        found = NULL;
    if (found)
        found->batch = query->batch;
    *launch = found;
    return true;
}
