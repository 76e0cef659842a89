/* What the host did in a span of time, with each launch described by the records around it. */
#pragma once

#include "analysis/host/input.h"
#include "analysis/rules/matching.h"

/* A function of the host, as many calls share it. It lives as long as the reader. */
typedef struct {
    uint32_t level; /* MSPROF_REPORT_*_LEVEL, or a framework's own. */
    uint32_t type;
    NpName level_name;
    NpName type_name;
    NpName mode; /* The family at ACL level, such as "ACL_RTS"; else the type's name. */
    bool has_arrow;
    bool is_master; /* It launches on a collective's main stream. */
    bool is_step;
    bool loads_model;
} NpFunction;

typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    int64_t id;
    int64_t parent;             /* The id of the call around it, or NPUPROF_UNKNOWN. */
    const NpFunction *function; /* NULL where a launch has no call. */
    uint32_t thread;
    NpName item;
    bool has_arrow;
    bool in_model_load;
    bool builds_graph;
} NpHostCall;

/* The operator that a task runs, as its row shows it. */
typedef struct {
    uint32_t flags; /* NpTaskRole bits; 0 if there is no operator. */
    NpName name;
    NpName op_type;
    NpName op_state;
    NpName task_type;
    NpName hf32;
    NpName attributes;
    NpName grid_dim;
    NpName block_dim;
    NpTensorLists tensors;
    uint32_t blocks; /* These three are NP_NONE if unknown. */
    uint32_t mix_blocks;
    uint32_t model;
    bool lacks_description; /* It has no description, though other operators have theirs. */
} NpKernelInfo;

typedef struct {
    uint32_t context;
    NpKernelInfo kernel;
} NpSubtaskInfo;

/* What the library said about one task of a collective. Enumerations: analysis/enums.h. */
typedef struct {
    uint32_t context;
    NpName name; /* Such as "Notify_Wait" or "Memcpy". */
    NpName group;
    uint32_t local_rank;
    uint32_t remote_rank;
    uint32_t rank_count;
    uint32_t plane;
    uint32_t data_type;
    uint32_t link;
    uint32_t transport;
    uint32_t rdma_kind;
    bool is_master;
    uint64_t group_hash;
    uint64_t notify_id;
    uint64_t bytes;
    double estimated_us;
} NpTransferInfo;

typedef struct {
    NpName op_type;
    bool described; /* Whether the rest is known. */
    bool relay;
    bool retry;
    NpName group;
    NpName algorithm;
    uint32_t data_type;
    uint64_t group_hash;
    uint64_t count;
} NpCollectiveDetails;

/* What a launch has if it is part of a collective. The collective's call is the launch's own. */
typedef struct {
    NpCollectiveDetails collective;
    NpTransferInfo bare; /* For a task that the library did not describe, as at level 0. */
    uint32_t transfer_count;
    NpTransferInfo transfers[]; /* Sorted by context. */
} NpCommunication;

typedef struct {
    NpIndexedLaunch indexed; /* Its time, key and batch. */
    uint32_t device;
    uint32_t stream;
    uint32_t thread;
    uint32_t traits; /* NpTaskTypeTrait bits. */
    uint32_t flags;  /* NpTaskRole bits that all its tasks have. */
    uint32_t model;  /* NP_NONE if it belongs to no model. */
    NpName type_name;
    NpName kernel_name;
    bool is_static;
    bool in_graph; /* It may run any number of times. */
    bool has_copy;
    uint16_t copy_direction;
    uint32_t subtask_count;
    uint64_t copy_bytes;
    NpHostCall call; /* Its node call, or else the innermost. */

    /* The launch owns these two, which may be NULL. With subtasks, `kernel` does not count. */
    NpSubtaskInfo *subtasks; /* Sorted by context. */
    NpCommunication *communication;
    NpKernelInfo kernel;
} NpHostLaunch;

static inline void np_host_launch_clear(NpHostLaunch *launch)
{
    g_clear_pointer(&launch->subtasks, g_free);
    g_clear_pointer(&launch->communication, g_free);
}

/* A mark or range of the program's own. */
typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    uint64_t id;
    uint64_t payload;
    uint32_t pid;
    uint32_t thread;
    uint32_t event; /* NP_ENUM_MARK_EVENT. */
    uint32_t category;
    uint32_t payload_type;
    int32_t message_type;
    NpName message;
    NpName domain;
    bool extended; /* Has an id and a domain; no category, payload or message type. */
} NpHostMark;

/* Each array is in the order of time, and holds all that is before `until_ns` and no earlier
 * batch's. */
typedef struct {
    int64_t until_ns;
    NpHostCall *calls;
    size_t call_count;
    NpHostLaunch *launches;
    size_t launch_count;
    NpHostMark *marks;
    size_t mark_count;
} NpHostBatch;

void np_host_batch_free(void *data);
