/* Gives each device task the launch that caused it. Private to the analysis; one thread. */
#pragma once

#include "analysis/device.h"
#include "analysis/host.h"

/* A task of a collective, as the join finds it. */
typedef struct {
    int64_t launch_ns; /* The start of the collective's call. */
    uint32_t call;
    uint32_t execution; /* From 1. */
    uint32_t task;
    uint32_t thread;
    bool waits;
} NpMember;

typedef struct {
    NpHost *host;
    NpRowSet infos; /* NpTaskInfo, of all devices. */
    uint32_t next_global_id;
    GArray *copied; /* uint64_t: for each copy call, the bytes given to its tasks so far. */
    NpRowSet details;
    struct {
        NpName states[2]; /* By is_static. */
        NpName flags[2];
        NpName op_types[NP_OP_INVALID + 1];
    } words;

    /* Of the device at hand. */
    NpDeviceReader *reader;
    NpLaunches *launches;
    GArray *members; /* NpMember */
} NpJoin;

/* join.c */
NpJoin np_join(NpHost *host);
void np_join_device(NpJoin *join, NpDeviceReader *reader);

/* Hands the descriptions over to the profile. */
void np_join_finish(NpJoin *join);

/* describe.c. Sets the task's info, call and detail. `launch` may be NULL. */
void np_describe_open(NpJoin *join);
void np_describe_task(NpJoin *join, NpTask *task, const NpLaunch *launch);

uint32_t np_launch_stream(const NpJoin *join, const NpLaunch *launch);

/* The model that a launch belongs to, or NP_NONE. */
uint32_t np_launch_model(const NpJoin *join, const NpLaunch *launch, NpNest nest);

/* collectives.c */
void np_join_collectives(NpJoin *join);

/* unmatched.c. Accounts for launches without a task, and for tasks without launch or counters. */
void np_join_account(NpJoin *join);
void np_join_account_for_absent_devices(NpJoin *join);
