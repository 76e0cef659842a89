/*
 * The last kernel that the host launched on a device, and whether the device's task log shows that
 * it started. The host's records are read first, and then the log up to the same time.
 */
#pragma once

#include "analysis/rules/task-key.h"
#include "capture/layouts.h"

typedef struct {
    bool exists;
    bool has_started; /* It is also true where the log cannot tell. */
    NpTaskKey key;
    uint64_t ticks;       /* When it was launched, or when the last one was given up. */
    uint32_t later_tasks; /* How many other tasks the host has launched on the device since. */
} NpLastLaunch;

/* Takes the host's record of a task. Those of different threads may come in any order. */
void np_last_launch_follow(NpLastLaunch *launch, const npuprof_traits *traits,
                           const NpTrackRecord *record);

/* Takes a task's start or end from the log. */
void np_last_launch_see_edge(NpLastLaunch *launch, const npuprof_traits *traits,
                             const npuprof_event *edge);

/* Call it where records of the log are missing. */
void np_last_launch_see_gap(NpLastLaunch *launch);

static inline bool np_last_launch_is_waiting(const NpLastLaunch *launch)
{
    return launch->exists && !launch->has_started;
}
