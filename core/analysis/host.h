/* The host's records, read and arranged for the join. Private to the analysis; one thread. */
#pragma once

#include <npuprof/bytes.h>
#include <npuprof/decoder.h>

#include "analysis/batches.h"
#include "analysis/links.h"
#include "analysis/pairing.h"
#include "analysis/record-clock.h"
#include "capture/read/dictionary.h"
#include "capture/read/records.h"

/* Values of NP_ENUM_OP_TASK_TYPE. */
enum {
    NP_OP_AI_CORE = 0,
    NP_OP_AI_CPU = 1,
    NP_OP_VECTOR_CORE = 2,
    NP_OP_WRITE_BACK = 3,
    NP_OP_MIX_AIC = 4,
    NP_OP_MIX_AIV = 5,
    NP_OP_COMMUNICATION = 9,
    NP_OP_INVALID = 11,
    NP_OP_HCCL_AI_CPU = 256,
};

/* What a node's records say of one operator. */
typedef struct {
    NpName name; /* NP_NO_NAME: that of its call. So a million names need not be a million rows. */
    NpName op_type;
    NpName attributes;
    uint32_t tensors; /* The last of a chain in NpHost.tensors, plus one. */
    uint32_t task_type;
    uint32_t model; /* Of an operator that a stream captured. */
    uint16_t blocks;
    uint16_t mix_ratio;
    bool described; /* Whether the fields of node_basic_info are known. */
    bool is_static;
    bool hf32;
    bool captured;
} NpOperator;

/* A runtime task type, classified by its name. */
typedef struct {
    uint32_t number;
    NpName name;
    uint32_t roles;   /* NpTaskRole bits that follow from the type alone. */
    uint32_t op_type; /* NP_OP_ value for a kernel that needs no node to be one; else NP_NONE. */
    bool computes;    /* Inside a node call. */
    bool is_graph;    /* Its subtasks do the work, and the device knows their types. */
    bool waits;       /* For another stream or rank. */
    bool is_flip;
    bool is_ignored;
} NpTrackType;

/* What many launches have in common. */
typedef struct {
    uint32_t type; /* In NpHost.track_types. */
    NpName kernel;
    uint32_t stream; /* Only where the key has none. */
    uint32_t blocks; /* Or NP_NONE. */
    uint32_t mix_ratio;
    NpName grid_dim;
    NpName block_dim;
    uint32_t is_static;
} NpTrack;

/* A task as the host launched it. */
typedef struct {
    int64_t time_ns;
    NpTaskKey key; /* With no context. */
    uint32_t track;
    uint32_t batch;
    uint32_t thread : 29; /* In NpProfile.threads, plus one; 0 for a thread with no calls. */
    uint32_t joined : 1;
    uint32_t ran_whole : 1; /* These two tell replays. */
    uint32_t ran_context_0 : 1;
} NpLaunch;

typedef struct {
    uint32_t device;
    GArray *launches; /* By time. */
    NpBatches batches;
} NpLaunches;

/* The innermost calls around an instant of a thread: their numbers, or NP_NONE. */
typedef struct {
    uint32_t innermost;
    uint32_t model;
    uint32_t node;
    uint32_t communication;
} NpNest;

typedef struct {
    uint16_t *outer;      /* For each call, how far back the one around it is; 0 for none. */
    uint32_t hint;        /* Where the last search ended. */
    uint32_t tensor_call; /* What the last tensor record was about. */
    NpName tensor_name;
    int64_t tensor_time_ns;
} NpThreadState;

typedef struct {
    uint64_t group_hash;
    uint64_t count;
    NpName group;
    NpName algorithm;
    uint32_t data_type;
    bool relay;
    bool retry;
} NpCollectiveInfo;

typedef struct {
    NpProfile *profile;
    const NpFolder *folder;
    const npuprof_traits *traits; /* NULL without a plugin. */
    NpRecordClock clock;
    NpDictionary dictionary;
    NpStream *stream;  /* The one being read. */
    bool reads_static; /* It holds the records of loaded graphs. */

    NpRowSet thread_ids; /* Row n is the id of thread n. */
    NpThreadState *thread_states;

    NpRowSet operators;       /* NpOperator. */
    uint32_t *call_operators; /* For each call, its first operator plus one, or 0. */
    NpRowSet other_operators;
    NpRowSet tensors;
    NpRowSet tensor_texts;
    bool has_descriptions;
    bool lost_descriptions;
    NpLinks *contexts;           /* (node call, context) to the operator's name. */
    NpLinks *captured_operators; /* (np_stream_key, task) to an operator. */
    NpLinks *captured_streams;   /* (np_stream_key, 0) to a model. */

    NpRowSet track_types;
    NpRowSet tracks;
    NpRowSet launches; /* NpLaunches, by device. */

    NpLinks *copies;         /* (call, 0) to NpProfile.copies. */
    GArray *copy_limits;     /* uint64_t: for each of those, the most bytes in one task. */
    NpLinks *transfers;      /* (communication call, context) to NpProfile.transfers. */
    GArray *transfer_groups; /* uint64_t: for each of those, its group's hash. */
    NpLinks *collectives;    /* (node call, 0) to `collective_infos`. */
    GArray *collective_infos;
    NpLinks *schedule_streams; /* (stream, 0), of those that run communication on the AI CPU. */
} NpHost;

static inline uint32_t np_stream_key(uint32_t device, uint32_t stream)
{
    return device << 16 | (stream & 0xFFFF);
}

/* host.c */
NpHost *np_host_new(NpProfile *profile, const npuprof_traits *traits);
void np_host_free(NpHost *host);
bool np_host_has_wide_stream_ids(NpHost *host);
void np_host_read(NpHost *host);

/* Reads the aging and the unaging stream of a name such as "compact.task_track". */
void np_host_read_records(NpHost *host, const char *name, NpRecordVisitor *visit, void *user);

/* The stream of that name, aging if there are both, or NULL. */
NpStream *np_host_stream(const NpHost *host, const char *name);

/* Where a record lies in its thread's calls. */
typedef struct {
    int64_t time_ns;
    uint32_t thread; /* Or NP_NONE. */
    NpNest nest;
} NpPlace;

/* False if the record's time cannot be true. */
bool np_host_place(NpHost *host, const uint8_t *record, NpPlace *place);

/* Whether `call` is one. If not, the record that is being read counts as unmatched. */
bool np_host_matched(NpHost *host, uint32_t call);

/* calls.c */
void np_host_read_calls(NpHost *host);
NpNest np_host_nest(NpHost *host, uint32_t thread, int64_t time_ns);

static inline NpCall *np_host_call(const NpHost *host, uint32_t thread, uint32_t number)
{
    const NpThread *owner = &host->profile->threads[thread];
    return &owner->calls[number - owner->first_call];
}

/* operators.c */
void np_host_open_operators(NpHost *host);
void np_host_read_operators(NpHost *host);

/* The operator of that name in a node call, or with NP_NONE its first. Never without a name. */
NpOperator np_host_operator(const NpHost *host, uint32_t thread, uint32_t call, NpName name);

/* tensors.c */
#define NP_TENSOR_SIZE 44
void np_host_open_tensors(NpHost *host);
uint32_t np_host_add_tensors(NpHost *host, uint32_t chain, const uint8_t *tensors, size_t count);
void np_host_name_tensors(NpHost *host, uint32_t chain, NpTaskInfo *info);

/* launches.c */
void np_host_read_launches(NpHost *host);

/* communication.c */
void np_host_read_communication(NpHost *host);
bool np_host_is_master(const NpHost *host, uint32_t thread, uint32_t call);

/* marks.c */
void np_host_read_marks(NpHost *host);
