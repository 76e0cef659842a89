/* Gathers one device's communication tasks into collectives, and names those alike on every rank.
 */
#pragma once

#include "analysis/device/log-survey.h"
#include "analysis/join/launches.h"

/* Collectives are counted by group, and those on the AI CPU separately. */
typedef struct {
    uint64_t hash;
    uint64_t on_ai_cpu;
} NpGroupKey;

/* How many collectives of a group were launched before a pass's span. */
typedef struct {
    NpGroupKey key;
    int64_t count;
} NpGroupCount;

NpGroupKey np_group_key(uint64_t hash, const char *call_item);

/* One execution of a task of a collective. */
typedef struct {
    NpSpan span;
    int64_t global_id;
    uint32_t stream;
    uint32_t task;
    uint32_t context;
    bool waits;            /* It waits for another rank. */
    bool waits_for_kernel; /* It waits for the compute kernel that it is fused with. */
    bool is_expanded;      /* The AI CPU made it. */
    bool lacks_record;     /* The AI CPU made it but has not described it, so it gets no row. */
    bool is_kept;
    bool is_notify_wait;
    bool confirms_payload; /* It is one of the notifies that follow an RDMA payload. */
    double bytes_per_ns;
    int64_t transit_bytes, transit_ns; /* As in the table `transfers`. */
    NpTransferInfo transfer;
} NpCollectiveMember;

/* One execution of a collective. Once it is taken, callers may read it up to `members`. */
typedef struct {
    NpSpan span;     /* From its first master task to its last; with no master task, over all. */
    int64_t wait_ns; /* NPUPROF_UNKNOWN if it is not known. */
    NpName name;
    int64_t sequence;
    uint32_t execution; /* Which run of the collective this is, counted from 1. */
    uint32_t model;
    bool in_graph;
    bool is_expanded; /* A kernel on the AI CPU makes its tasks. */
    bool is_fused;    /* That kernel is itself the collective, as in MC2. */
    NpHostCall call;
    NpCollectiveDetails details; /* The group is set even if the rest is not described. */
    GArray *members;             /* NpCollectiveMember, by start. */

    NpLaunchedCollective *launched;
    NpName item;  /* What its name begins with. */
    bool is_held; /* The AI CPU's tasks are yet to come. */
    GList link;
    int64_t first_start_ns, last_end_ns; /* The extremes over all members. */
    uint32_t launches_run;
    uint64_t task_count;   /* The device's count of tasks when it began. */
    uint64_t active_count; /* The device's count of tasks when one of its own last ran. */
    bool is_late;          /* It lasts too long to hold back the rows after it. */
} NpCollectiveRun;

typedef struct NpCollectives NpCollectives;

/* `earlier` holds NpGroupCount, or is NULL. */
NpCollectives *np_collectives_new(const NpHostInput *host, const NpDeviceInput *device,
                                  const GArray *earlier);

/* Its launches must have been released. */
void np_collectives_free(NpCollectives *collectives);

/* Drops the runs that were not taken, which hold their collectives. */
void np_collectives_drop_runs(NpCollectives *collectives);

/* Notes a launch that is part of a collective, and sets its `collective`. */
void np_collectives_note_launch(NpCollectives *collectives, NpKnownLaunch *launch);
void np_launched_collective_release(NpLaunchedCollective *collective);

/*
 * Adds each execution of such a launch, in the order of their starts. `member` is NULL for a task
 * whose subtasks stand for it. `task_count` counts all of the device's executions so far.
 */
void np_collectives_add_execution(NpCollectives *collectives, const NpKnownLaunch *launch,
                                  const NpExecution *execution, uint32_t number,
                                  const NpCollectiveMember *member, uint64_t task_count);

/*
 * Takes the execution of a kernel on the AI CPU. Returns whether its call lies in a collective's.
 * If that has not ended, `held` is set to its run, and it stays open until it is released.
 */
bool np_collectives_hold_outer(NpCollectives *collectives, const NpKnownLaunch *kernel,
                               const NpExecution *execution, uint32_t number, uint64_t task_count,
                               NpCollectiveRun **held);

/* Like np_collectives_hold_outer, for a kernel that is a collective of its own. */
NpCollectiveRun *np_collectives_hold_fused(NpCollectives *collectives, NpKnownLaunch *kernel,
                                           NpName name, const NpCollectiveDetails *details,
                                           const NpExecution *execution, uint32_t number,
                                           uint64_t task_count);

/* Adds what the AI CPU says of a held run to what the host does. */
void np_collective_run_describe(NpCollectiveRun *run, const NpCollectiveDetails *details);

/* Gives a held run the tasks that the AI CPU made for it. */
void np_collective_run_release(NpCollectiveRun *run, const NpCollectiveMember *tasks, guint count);

/* What the host said of the task with that context, or else what is known without. */
const NpTransferInfo *np_communication_transfer(const NpCommunication *communication,
                                                uint32_t context);

/* How far the join has come. */
typedef struct {
    int64_t device_ns; /* Every execution that starts before this has been added. */
    int64_t host_ns;   /* Every launch before this time has been noted. */
    uint64_t task_count;
    bool is_overdue; /* The join will wait no longer for the oldest open collective. */
} NpJoinProgress;

/* Ends the runs that are complete. Returns the time before which no open one can start. */
int64_t np_collectives_settle(NpCollectives *collectives, NpJoinProgress progress);

/* Whether a run that began by that time has not ended. */
bool np_collectives_are_open(const NpCollectives *collectives, int64_t time_ns);

/* Whether the execution is a master task of a run that no longer holds back rows. */
bool np_collective_is_late(const NpKnownLaunch *launch, const NpExecution *execution);

/* The start of the next run to be taken, or NP_END_OF_TIME. */
int64_t np_collectives_next_start(const NpCollectives *collectives);

/* Takes the ended run that starts first. The caller frees it. */
NpCollectiveRun *np_collectives_take(NpCollectives *collectives);
void np_collective_run_free(NpCollectiveRun *run);

/* The name that the collective of a launch has, or would have, in that execution. */
NpName np_collectives_name(NpCollectives *collectives, const NpKnownLaunch *launch,
                           uint32_t execution);
