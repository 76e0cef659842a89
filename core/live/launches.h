/*
 * The tasks that the host has launched on one device and that have yet to be seen running. They
 * are matched by analysis/rules/matching.h; this adds how long a live consumer keeps them.
 */
#pragma once

#include "analysis/rules/task-types.h"

#include <stddef.h>

typedef struct {
    uint64_t time; /* Host ticks. */
    uint64_t name; /* The hash of its name, or 0. */
    const char *type;
    uint64_t correlation;
    uint32_t thread;
    uint32_t task; /* The task id as the host reported it; once it has run, as in its key. */
    uint16_t stream;
    uint16_t traits;   /* The NpTaskTypeTrait bits of its type. */
    uint8_t device;    /* Valid only until it is added to its device's launches. */
    bool repeats;      /* Part of a graph, so it runs any number of times. */
    bool wanted;       /* It counts as lost if it is never seen running. */
    bool communicates; /* It may be part of a collective that is wanted. */
} NpLiveLaunch;

typedef struct NpLiveLaunches NpLiveLaunches;

/* `traits` must outlive it. NULL without memory. */
NpLiveLaunches *np_launches_new(const npuprof_traits *traits);
void np_launches_free(NpLiveLaunches *launches);

void np_launches_add(NpLiveLaunches *launches, const NpLiveLaunch *launch);

/* Finds the launch of a task that ended at that host tick. Unless it repeats, it is used up. */
bool np_launches_take(NpLiveLaunches *launches, NpTaskKey key, uint64_t ended,
                      NpLiveLaunch *launch);

/* Tells that device records are missing, so some launches will never be taken. */
void np_launches_note_loss(NpLiveLaunches *launches);

/*
 * After a loss, gives up the launches that later tasks of their streams have passed.
 * `missing_tasks` is how many the device's log lacks in all; any beyond those launches count as
 * lost graph replays.
 */
void np_launches_write_off(NpLiveLaunches *launches, uint64_t missing_tasks);

/* How many wanted launches have yet to be taken. */
uint64_t np_launches_count_wanted(const NpLiveLaunches *launches);

/* How many wanted launches and replays were given up, or found no room, since the last call. */
uint64_t np_launches_take_lost(NpLiveLaunches *launches);
