/* One device's part of the join: its executions find their launches, and then become rows. */
#pragma once

#include "analysis/device/lookups.h"
#include "analysis/device/reader.h"
#include "analysis/device/steps.h"
#include "analysis/join/expansions.h"
#include "analysis/read-ahead.h"

/* The launch that started a graph. */
typedef struct {
    int64_t time_ns; /* NP_NO_TIME if none is known. */
    int64_t call;    /* The id of its call, or NPUPROF_UNKNOWN. */
    int64_t launched_ns;
    uint32_t thread;
} NpReplay;

/* What the join has found for an execution. */
typedef struct {
    NpKnownLaunch *launch;      /* A held reference. NULL if the filter drops the execution. */
    const NpKernelInfo *kernel; /* It points into the launch, or is NULL. */
    int64_t global_id;
    uint32_t flags; /* NpTaskRole bits. */
    NpName name;
    bool in_graph;
    NpReplay replay; /* Set only for a task of a graph. */
} NpMatch;

typedef struct {
    NpDeviceBatch *batch;
    uint32_t matched; /* How many of its executions have their match. */
    uint32_t written; /* How many have their row. */
    guint ai_cpu_written;
    NpMatch matches[];
} NpMatchedBatch;

/* What the devices of a join share. */
typedef struct {
    NpHostInput *input;
    NpPass pass;
    NpLaunchStore store;
    int64_t host_until_ns; /* Every launch before this time is in the store. */
    int64_t last_global_id;
    int64_t collective_count;
    int64_t last_record_ns;

    /* Calls outside the window that launched what is inside it. */
    NpSpan window;
    bool keeps_model_loads;
    GArray *outside_calls;   /* NpHostCall: those that have no row yet. */
    GHashTable *outside_ids; /* The ids of all such calls, written or not. */

    /* What a trial pass wants to know. */
    bool needs_more;  /* Something in the window may have records outside the span. */
    bool needs_start; /* Something in the window is counted from the start of the capture. */
    bool keeps_collectives;
} NpJoinState;

/* Whether the filter keeps the call for its own sake. */
static inline bool np_call_is_in_window(const NpJoinState *state, const NpHostCall *call)
{
    return np_spans_overlap((NpSpan){call->start_ns, call->end_ns}, state->window) ||
           (call->in_model_load && state->keeps_model_loads);
}

/* Queues a call for writing, unless the filter keeps it anyway or it has been queued already. */
void np_keep_call(NpJoinState *state, const NpHostCall *call);

typedef struct {
    const NpDeviceOutline *outline;
    NpJoinState *state;
    NpTaskReader *reader;
    NpReadAhead *ahead;
    NpDeviceLaunches launches;
    NpUnmatched unmatched;
    NpCollectives *collectives;
    NpExpansions *expansions;
    NpStepFinder *steps; /* These three may be NULL. */
    NpBlockCounts *block_counts;
    NpMarkPoints *mark_points;

    GQueue batches;     /* NpMatchedBatch: those with executions that have no row yet. */
    int64_t matched_ns; /* Every execution that starts before this has its match. */
    int64_t settled_ns; /* No collective that starts before this is open. */
    uint64_t task_count;
    NpReplay replay; /* The replay that ran last. */
    int64_t last_kept_end_ns;
    guint speed_hint, speeds_written;
    uint32_t written_mhz;
    /* The place of each of its counter columns among all devices'. NULL if none is wanted. */
    const size_t *counter_columns;
} NpDeviceJoin;

/* `host_flips` are NpFlip, and `earlier` is as for np_collectives_new. */
NpDeviceJoin *np_device_join_new(NpJoinState *state, const NpDeviceOutline *outline,
                                 const GArray *host_flips, bool lost_tracks, const GArray *earlier);
void np_device_join_add_launch(NpDeviceJoin *device, NpHostLaunch *launch);

/*
 * Matches some executions. False if the next must wait for more of the host, which it does not if
 * it starts before `overdue_ns`.
 */
bool np_device_join_match(NpDeviceJoin *device, int64_t overdue_ns);

/* Ends collectives, and moves `settled_ns` on. */
void np_device_join_settle(NpDeviceJoin *device, bool is_overdue);

/* The match of a task that never ended. It holds nothing, and its launch may be NULL. */
NpMatch np_device_join_describe_unfinished(NpDeviceJoin *device, const NpExecution *execution);

/* Stops its thread, and lets go of the launches that its batches and collectives hold. */
void np_device_join_stop(NpDeviceJoin *device);
void np_device_join_free(NpDeviceJoin *device);
