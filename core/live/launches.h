/* The tasks that the host has launched on one device and that have yet to be seen running. */
#pragma once

#include <npuprof/compat/prof_records.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    NP_LAUNCH_OTHER,
    NP_LAUNCH_KERNEL,
    NP_LAUNCH_MAINTENANCE, /* The runtime's own. It takes a task id, and may never be seen to run.
                            */
    NP_LAUNCH_FLIP,        /* No task: its stream's ids begin anew. */
} NpLaunchKind;

typedef struct {
    uint64_t time; /* Host ticks. */
    uint64_t name; /* A hash, or 0. */
    const char *type;
    uint64_t correlation;
    uint32_t thread;
    uint32_t task;
    uint16_t stream;
    uint8_t device;
    uint8_t kind;      /* NpLaunchKind */
    bool repeats;      /* Part of a graph, so it runs any number of times. */
    bool wanted;       /* It counts as lost if it is never seen running. */
    bool communicates; /* It may be part of a collective that is wanted. */
} NpLaunch;

/* False for other reports, and for tracks that stand for nothing on an NPU. Any thread. */
bool np_launch_from_report(const struct MsprofCompactInfo *report, bool aging, NpLaunch *launch);

typedef struct NpLaunches NpLaunches;

/* With `device_wide_ids`, a task id alone is the key. NULL without memory. */
NpLaunches *np_launches_new(bool device_wide_ids);
void np_launches_free(NpLaunches *launches);

void np_launches_add(NpLaunches *launches, const NpLaunch *launch);

/* Finds the launch of a task that ended at host time `ended`. Unless it repeats, it is used up. */
bool np_launches_take(NpLaunches *launches, uint32_t stream, uint32_t task, uint64_t ended,
                      NpLaunch *launch);

/* Device records are missing, so some launches will never be taken. */
void np_launches_note_loss(NpLaunches *launches);

/*
 * After a loss, gives up the launches that later tasks of their streams have passed. What those
 * leave unexplained of `missing_tasks`, the total that the device's log lacks, were graph replays.
 */
void np_launches_write_off(NpLaunches *launches, uint64_t missing_tasks);

/* How many wanted launches have yet to be taken. */
uint64_t np_launches_count_wanted(const NpLaunches *launches);

/* How many wanted launches and replays were given up, or found no room, since the last call. */
uint64_t np_launches_take_lost(NpLaunches *launches);
