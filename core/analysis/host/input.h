/* What is read of the host's folder once, before any pass: its names, and what it says of graphs.
 */
#pragma once

#include "analysis/host/tensors.h"
#include "analysis/links.h"
#include "analysis/pass.h"
#include "analysis/record-clock.h"
#include "analysis/rules/task-types.h"
#include "capture/read/dictionary.h"

#define NP_CALLS_STREAM "api_event.data"
#define NP_TRACKS_STREAM "compact.task_track"
#define NP_BASIC_INFO_STREAM "compact.node_basic_info"

/* The task type of an operator that the vendor's enumeration lacks: a collective's AI CPU part. */
#define NP_OP_HCCL_AI_CPU 256

/* What the framework's records say of one operator. */
typedef struct {
    NpName name;
    NpName op_type;
    NpName attributes;
    NpTensorLists tensors;
    uint32_t task_type; /* NP_ENUM_OP_TASK_TYPE, or NP_NONE. */
    uint32_t block_dim;
    uint32_t op_flag;
    bool described; /* Whether its basic info is known. */
    bool is_static;
} NpOperatorInfo;

typedef struct {
    NpOperatorInfo info;
    uint32_t model;
} NpCapturedOperator;

#define NP_CACHED_NAMES 1024

/* A group of ranks, for which the AI CPU expands collectives. */
typedef struct {
    uint64_t hash;
    uint32_t rank, rank_count;
} NpStreamGroup;

/* The dictionary and the tensors' texts change as they are used, by one thread at a time. */
typedef struct {
    const NpCapture *capture;
    const NpFolder *folder;
    const npuprof_traits *traits; /* NULL without a plugin. */
    NpNames *names;
    NpDictionary dictionary;
    struct NpCachedName {
        uint64_t hash;
        NpName name;
    } cached_names[NP_CACHED_NAMES];
    NpTensorTexts *tensor_texts;

    NpRecordClock clock;
    uint64_t first_ticks, last_ticks; /* A time outside these cannot be true. */
    uint64_t first_begin_ticks; /* A call cannot last from before this until after `start_ticks`. */
    uint64_t start_ticks;       /* The start of the collection. */

    NpSpan seen; /* About when its calls begin and end; either may be NP_NO_TIME. */

    bool wide_stream_ids;
    GArray *captured_operators; /* NpCapturedOperator */
    NpLinks *captured_tasks;   /* From (np_stream_key, task) to an index in `captured_operators`. */
    NpLinks *captured_streams; /* From (np_stream_key, 0) to a model. */
    GArray *stream_groups;     /* NpStreamGroup */
    /* From (stream, 0) to the entry of `stream_groups` whose kernels the stream runs. */
    NpLinks *schedule_streams;
    /* Like `schedule_streams`, for the streams of the tasks that those kernels make. */
    NpLinks *expansion_streams;
    GHashTable *logical_streams;
} NpHostInput;

static inline uint32_t np_stream_key(uint32_t device, uint32_t stream)
{
    return device << 16 | (stream & UINT16_MAX);
}

NpHostInput *np_host_input_new(const NpCapture *capture, const npuprof_traits *traits,
                               NpNames *names);
void np_host_input_free(NpHostInput *input);

/* The stream of a name such as "compact.task_track", or NULL. Static ones hold loaded graphs. */
NpStream *np_host_input_stream(const NpHostInput *input, const char *name, bool is_static);

/* The aging stream of that name, or else the static one, or NULL. */
NpStream *np_host_input_any_stream(const NpHostInput *input, const char *name);

/* A cached np_dictionary_name if `required`, else np_dictionary_label. Launches ask often. */
static inline NpName np_host_input_name(NpHostInput *input, uint64_t hash, bool required)
{
    struct NpCachedName *cached = &input->cached_names[(hash ^ hash >> 32) % NP_CACHED_NAMES];
    if (cached->hash != hash)
        *cached = (struct NpCachedName){
            hash, (required ? np_dictionary_name : np_dictionary_label)(&input->dictionary, hash)};
    return cached->name;
}

/* The runtime's name for a type of task, else the usual one, else NULL. Any thread. */
const char *np_host_input_type_name(const NpHostInput *input, uint32_t number);

/* The stream that a graph knows a physical stream by: itself if there is none. Any thread. */
uint32_t np_host_input_logical_stream(const NpHostInput *input, uint32_t stream);

/* The group that a stream has at that time, by one of the two links; or NULL. Any thread. */
const NpStreamGroup *np_host_input_group(const NpHostInput *input, const NpLinks *streams,
                                         uint32_t stream, int64_t time_ns);

/* What GE calls a model, or NULL. Only before the reading begins. */
const char *np_host_input_model_name(NpHostInput *input, uint32_t model);

/* An NpProbe for a stream of records of a fixed size. */
typedef struct {
    NpHostInput *input;
    const NpStream *stream;
} NpHostProbe;
int64_t np_host_probe(uint64_t offset, void *probe);

/* Converts host ticks to Unix time. Any thread. */
static inline int64_t np_host_input_ns(const NpHostInput *input, uint64_t ticks)
{
    return np_timebase_ns(&input->clock.base, ticks);
}

/* The first ticks of that time or later, for any time at all. */
uint64_t np_host_input_ticks(const NpHostInput *input, int64_t time_ns);
