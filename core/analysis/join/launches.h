/*
 * The launches that the join remembers: the latest ones, those whose tasks are yet to run, and
 * those of graphs. A launch leaves the latest in the order of time, and is then accounted for.
 */
#pragma once

#include "analysis/flips.h"
#include "analysis/host/batch.h"
#include "analysis/join/unmatched.h"

/* What the join knows of one stream of a device. */
typedef struct {
    uint32_t id;
    uint32_t logical_id;
    bool by_batch;
    int64_t passed_ns; /* The time of the latest launch that has run. */
} NpStreamState;

/* The executions of a launch's whole task, or of one of its subtasks. */
typedef struct {
    int64_t global_id; /* Counts from 1; 0 until an execution is kept. */
    uint32_t count;
} NpRuns;

typedef struct NpDeviceLaunches NpDeviceLaunches;
typedef struct NpLaunchedCollective NpLaunchedCollective;

typedef struct NpKnownLaunch {
    NpHostLaunch host;
    NpDeviceLaunches *device;
    NpStreamState *stream;
    struct NpKnownLaunch *next; /* The next in its queue, or among the spare ones. */
    unsigned references;
    bool is_missing; /* It only stands for the record that an execution lacks. */
    bool is_lasting; /* It is in no queue, and stays until a later one has its key. */
    NpLaunchedCollective *collective; /* A held reference, or NULL. */
    NpRuns whole, first_subtask;
    GArray *other_subtasks; /* NpRuns, by context. */
} NpKnownLaunch;

/* Fetches a launch into the cache, in lines of 64 bytes. Does nothing for NULL. */
static inline void np_known_launch_prefetch(const NpKnownLaunch *launch)
{
    for (size_t at = 0; launch && at < sizeof *launch; at += 64)
        __builtin_prefetch((const char *)launch + at);
}

struct NpDeviceLaunches {
    NpLaunchIndex index, missing;
    NpBatchCounter batches;
    const NpBatchCounter *device_batches;
    bool has_times;       /* Both clocks have their anchors. */
    bool lost_flips;      /* The host or the device has lost flips. */
    bool assumes_batches; /* Only some of the host's flips were read. */
    GHashTable *streams;  /* NpStreamState */
    NpStreamState *last_stream;
    const NpHostInput *input;
    NpUnmatched *unmatched;
};

/* `host_flips` are NpFlip. The caller sets the three flags. */
void np_device_launches_open(NpDeviceLaunches *device, const NpHostInput *input,
                             const GArray *host_flips, const NpBatchCounter *device_batches,
                             NpUnmatched *unmatched);

NpStreamState *np_device_launches_find_stream(NpDeviceLaunches *device, uint32_t id);

static inline NpStreamState *np_device_launches_stream(NpDeviceLaunches *device, uint32_t id)
{
    NpStreamState *last = device->last_stream;
    return last && last->id == id ? last : np_device_launches_find_stream(device, id);
}

typedef struct {
    NpKnownLaunch *first, *last;
    size_t count;
} NpLaunchQueue;

/* The launches of all devices together. Start it zeroed, except for `release_collective`. */
typedef struct {
    NpLaunchQueue latest, waiting;
    NpKnownLaunch *spare;
    GPtrArray *blocks;
    void (*release_collective)(NpLaunchedCollective *collective);
} NpLaunchStore;

/* Takes over what `host` owns. The launch is valid until the next is added, unless it is held. */
NpKnownLaunch *np_launch_store_add(NpLaunchStore *store, NpDeviceLaunches *device,
                                   NpHostLaunch *host);

/* Makes a stand-in for the launch of an execution that has none. Its replays share it. */
NpKnownLaunch *np_launch_store_missing(NpLaunchStore *store, NpDeviceLaunches *device,
                                       const NpMatchQuery *query);

void np_launch_store_release(NpLaunchStore *store, NpKnownLaunch *launch);

/* Accounts for all launches that are left in the queues. */
void np_launch_store_drain(NpLaunchStore *store);

/* Close each device first, and then clear the store. No launch may be held any more. */
void np_device_launches_close(NpLaunchStore *store, NpDeviceLaunches *device);
void np_launch_store_clear(NpLaunchStore *store);

NpRuns *np_known_launch_runs(NpKnownLaunch *launch, uint32_t context);
