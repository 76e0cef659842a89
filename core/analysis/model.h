/*
 * What a capture says, joined: flat arrays that refer to each other by index.
 * Times are Unix nanoseconds. Texts are NpName numbers, and NP_NO_NAME means not known.
 */
#pragma once

#include <npuprof/compat/prof_records.h>
#include <stdbool.h>

#include "analysis/tables.h"
#include "capture/read/capture.h"
#include "table/names.h"

#define NP_NONE UINT32_MAX /* No index, context, model or count. */
#define NP_NO_TIME INT64_MIN

typedef enum {
    NP_LEVEL_RUNTIME = MSPROF_REPORT_RUNTIME_LEVEL,
    NP_LEVEL_COMMUNICATION = MSPROF_REPORT_HCCL_NODE_LEVEL,
    NP_LEVEL_NODE = MSPROF_REPORT_NODE_LEVEL,
    NP_LEVEL_MODEL = MSPROF_REPORT_MODEL_LEVEL,
    NP_LEVEL_ACL = MSPROF_REPORT_ACL_LEVEL,
} NpLevel;

/* A function of the host, as many calls share it. */
typedef struct {
    uint32_t level; /* An NpLevel, or a framework's own. */
    uint32_t type;
    NpName level_name; /* "acl", "node", "communication"... */
    NpName type_name;  /* "aclrtMalloc", "launch", "master". */
    NpName mode;       /* The family at ACL level, such as "ACL_RTS"; else the type's name. */
} NpApi;

typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    NpName item;       /* An operator's name, or a model's or step's number, or "0". */
    uint32_t api : 31; /* In NpProfile.apis. */
    uint32_t flow : 1; /* An arrow leads from here to the tasks that it launched. */
} NpCall;

/* Calls are numbered through all threads. That number is the connection id. */
typedef struct {
    uint32_t id;
    uint32_t first_call; /* The number of calls[0]. */
    uint32_t call_count;
    NpCall *calls; /* By start; of two that start together, the outer one first. */
} NpThread;

/* Lists with ';' between tensors and ',' between dimensions, without quotes. */
typedef struct {
    NpName shapes;
    NpName data_types;
    NpName formats;
} NpTensors;

/* What a task is. Tasks that are alike share one. */
typedef struct {
    uint32_t roles; /* NpTaskRole bits. */
    NpName name;    /* Op Name. */
    NpName op_type;
    NpName op_state;    /* "dynamic", "static". */
    NpName task_type;   /* The operator's: "AI_VECTOR_CORE". Not known at level 0. */
    NpName host_type;   /* The runtime's, else the device's: "KERNEL_AIVEC". */
    NpName shown_type;  /* The better of the two, for task_time and the timeline. */
    NpName device_type; /* The device's own: "SDMA_SQE". */
    NpName kernel;      /* The runtime's name for it. */
    NpName hf32;        /* "YES", "NO". */
    NpName attributes;
    NpName grid_dim; /* SIMT kernels only. */
    NpName block_dim;
    NpTensors inputs;
    NpTensors outputs;
    uint32_t blocks; /* Or NP_NONE. */
    uint32_t mix_blocks;
    uint32_t model; /* Or NP_NONE. */
} NpTaskInfo;

/* One execution on the device. */
typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    uint32_t stream;
    uint32_t id;
    uint32_t context; /* Or NP_NONE. */
    uint32_t batch;
    uint32_t info;      /* In NpProfile.infos. Every task has one. */
    uint32_t call;      /* The number of the call that launched it, or NP_NONE. */
    uint32_t global_id; /* Unique in the capture, but shared by the replays of one launch. */
    uint32_t counters;  /* For analysis/counters.h, or NP_NONE. */
    uint32_t detail;    /* In NpProfile.transfers if `transfer`, in .copies if `copy`. */
    bool parent : 1;    /* Its subtasks stand for it in the timeline and in task_time. */
    bool replay : 1;    /* Not the first execution with this global id. */
    bool transfer : 1;
    bool copy : 1;
    bool beside_loss : 1; /* Counter records are missing next to one of its own. */
} NpTask;

typedef struct {
    uint64_t bytes;
    uint32_t direction; /* The runtime's number: 0 host to host, 1 host to device... */
} NpCopy;

/* What the host said about one task of a collective. Enumerations: analysis/enums.h. */
typedef struct {
    NpName name; /* "Notify_Wait", "Memcpy". */
    NpName group;
    uint32_t local_rank;
    uint32_t remote_rank;
    uint32_t rank_count;
    uint32_t plane;
    uint32_t data_type;
    uint32_t link;
    uint32_t transport;
    uint32_t rdma_kind;
    bool master;
    uint64_t notify_id;
    uint64_t bytes;
    double estimated_us;
} NpTransfer;

/* One execution of a task of a collective. */
typedef struct {
    uint32_t task;       /* In NpDevice.tasks. */
    uint32_t collective; /* In NpDevice.collectives. */
    double gb_per_s;
} NpCollectiveTask;

typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    int64_t wait_ns; /* What its master tasks spent waiting for other ranks. */
    NpName name;     /* "hcom_allReduce__271_0_1": the same on every rank. */
    NpName op_type;  /* "hcom_allReduce_". */
    NpName group;
    NpName algorithm;
    uint64_t group_hash;
    int32_t index;      /* In its group, from 0; -1 if it began before the capture. */
    uint32_t execution; /* From 1. */
    uint32_t call;
    uint32_t model; /* These four may be NP_NONE. */
    uint32_t rank;  /* In its group. */
    uint32_t rank_count;
    uint32_t data_type;
    bool described; /* Whether algorithm, count, relay and retry are known. */
    bool relay;
    bool retry;
    uint64_t count;
} NpCollective;

/* A step, or an iteration of a model. Points that were not recorded are NP_NO_TIME. */
typedef struct {
    uint64_t id;
    uint32_t model; /* NP_NONE for a step. */
    int64_t start_ns;
    int64_t end_ns;
    int64_t forward_ns;      /* Start of the forward pass. */
    int64_t backward_ns;     /* End of the backward pass. */
    int64_t previous_end_ns; /* Of the latest iteration that ended before `forward_ns`. */
    uint32_t first_reduce;   /* These two ranges are in NpDevice.iteration_spans. */
    uint32_t reduce_count;
    uint32_t first_get_next;
    uint32_t get_next_count;
} NpIteration;

typedef struct {
    int64_t time_ns;
    uint32_t mhz;
} NpFrequency;

/* A mark or range of the program's own. */
typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    int64_t device_start_ns; /* Or NP_NO_TIME. */
    int64_t device_end_ns;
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
    uint32_t device; /* Where its device times were taken, or NP_NONE. */
    uint32_t stream;
    uint32_t task;
    bool extended; /* Has an id and a domain; no category, payload or message type. */
} NpMark;

/* A kernel as the AI CPU itself timed it. */
typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    int64_t compute_ns; /* These four are durations. */
    int64_t copy_ns;
    int64_t dispatch_ns;
    int64_t total_ns;
    uint32_t stream;
    uint32_t id;
    uint32_t task; /* In NpDevice.tasks, or NP_NONE. */
} NpAiCpuKernel;

/* What is left of a task that ended before the filter's window. */
typedef struct {
    uint32_t stream, id, info;
} NpEarlierTask;

typedef struct NpCounters NpCounters;

typedef struct {
    uint32_t id;
    const NpFolder *folder;
    uint32_t rated_mhz; /* These three are 0 if not known. */
    uint32_t cube_cores;
    uint32_t vector_cores;
    NpCounters *counters; /* NULL if no task has any. */

    NpTask *tasks; /* By start. Never NULL, so that its end can be computed. */
    uint32_t task_count;
    GArray *collectives;      /* NpCollective, by start. */
    GArray *collective_tasks; /* NpCollectiveTask, by collective, then by start. */
    GArray *iterations;       /* NpIteration, by end. */
    GArray *iteration_spans;  /* NpSpan. */
    GArray *frequencies;      /* NpFrequency: at the start, at each change, at the end. */
    GArray *ai_cpu_kernels;   /* NpAiCpuKernel, by start. */
    GArray *earlier_tasks;    /* NpEarlierTask, by start. */
} NpDevice;

typedef struct NpProfile {
    NpCapture *capture; /* Metadata, streams, and the account of completeness. */
    NpNames *names;
    const struct NpPlugin *plugin; /* The chip's; NULL without one. Its traits name the product. */
    int64_t start_ns;
    int64_t end_ns; /* The last record's time if the job never stopped. */
    NpSpan window;  /* What the filter kept: from the start to INT64_MAX if there was none. */

    NpApi *apis;
    uint32_t api_count;
    NpThread *threads; /* By id. */
    uint32_t thread_count;
    uint32_t call_count;
    NpTaskInfo *infos;
    uint32_t info_count;
    GArray *transfers;           /* NpTransfer. */
    GArray *copies;              /* NpCopy. */
    GArray *marks;               /* NpMark, by start. */
    GHashTable *logical_streams; /* For np_profile_logical_stream. */

    NpDevice *devices; /* By id. Never NULL. */
    uint32_t device_count;
} NpProfile;

static inline const char *np_name(const NpProfile *profile, NpName name)
{
    return np_names_text(profile->names, name);
}

/* What summaries and the timeline call it: a communication call goes by its item. */
static inline NpName np_call_name(const NpProfile *profile, const NpCall *call)
{
    const NpApi *api = &profile->apis[call->api];
    return api->level == NP_LEVEL_COMMUNICATION ? call->item : api->type_name;
}

static inline const NpTaskInfo *np_task_info(const NpProfile *profile, const NpTask *task)
{
    return &profile->infos[task->info];
}

/* Whether op_summary lists it. */
static inline bool np_task_is_operator(const NpProfile *profile, const NpTask *task)
{
    return np_task_info(profile, task)->roles & NP_TASK_OPERATOR;
}

/* The call with that number, and its thread unless `thread` is NULL. */
const NpCall *np_profile_call(const NpProfile *profile, uint32_t number, const NpThread **thread);

/* The stream that a graph knows a physical stream by: itself if there is none. */
uint32_t np_profile_logical_stream(const NpProfile *profile, uint32_t stream);
