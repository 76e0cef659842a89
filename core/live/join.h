/*
 * Joins one device's events to the host's launches as both arrive, in either order. Tasks come out
 * in the device's order. The rules are those of analysis/rules; the patience is a live
 * consumer's, which waits by the wall clock, in bounded memory. One thread at a time.
 */
#pragma once

#include "capture/read/timebase.h"
#include "live/launches.h"

#include <npuprof/decoder.h>

/* One run of a task. Where it has subtasks, the ticks span those, as in the exports. */
typedef struct {
    NpTaskKey key;
    NpLiveLaunch launch;
    uint64_t start_tick;
    uint64_t end_tick;
} NpLiveRun;

typedef struct NpLiveCounters NpLiveCounters;

typedef struct {
    uint32_t id;
    NpTimebase uptime;        /* Converts ticks to nanoseconds since the counter was 0. */
    NpTimebase clock;         /* Converts ticks to Unix time. */
    NpTimebase host_ticks;    /* Converts ticks to host ticks, in place of nanoseconds. */
    NpLiveCounters *counters; /* NULL unless counters were asked for. */
} NpLiveDevice;

typedef struct {
    /*
     * Receives a finished run. Returning false says that the host has yet to report more about this
     * launch. Later runs then wait for it until it is `overdue`; after that it is offered again,
     * out of order, for a while.
     */
    bool (*run)(const NpLiveDevice *device, const NpLiveRun *run, bool overdue);
    /* Receives a keypoint, after all that the host had recorded when the device produced it. */
    void (*keypoint)(const NpLiveDevice *device, const npuprof_event *event);
    /* Counts wanted launches, graph replays and keypoints that will never come out. Any thread. */
    void (*lost)(uint64_t count);
    /* Optional. Counts wanted launches that had not been seen to end when the join was freed. */
    void (*unfinished)(uint64_t count);
} NpLiveJoinOps;

typedef struct NpLiveJoin NpLiveJoin;

/* The arguments must outlive it. NULL without memory. */
NpLiveJoin *np_join_new(const NpLiveDevice *device, const npuprof_traits *traits,
                        const NpLiveJoinOps *ops);
void np_join_free(NpLiveJoin *join);

void np_join_add_launch(NpLiveJoin *join, const NpLiveLaunch *launch);

/*
 * Adds a task log's events. `round` is when the current round of reading began, in nanoseconds, and
 * never goes back.
 */
void np_join_add_events(NpLiveJoin *join, const npuprof_event *events, size_t count, int64_t round);
/* Adds the events of a stream without task starts and ends, whose gaps say nothing about tasks. */
void np_join_add_keypoints(NpLiveJoin *join, const npuprof_event *events, size_t count,
                           int64_t round);

/*
 * Ends a round in which all was added that the host had recorded when it began. With `flush`,
 * nothing from an earlier round goes on waiting.
 */
void np_join_settle(NpLiveJoin *join, int64_t round, bool flush);

/* Whether a flush needs one more round. */
bool np_join_is_waiting(const NpLiveJoin *join);
