/*
 * What the first pass learns of a torch_npu.profiler folder. An operator is written when it ends,
 * and its kernels run later still, so nothing can be listed by start until all has been read.
 * Whatever grows with the capture therefore goes through a Sorter, and begins with its key.
 */
#pragma once

#include <glib.h>
#include <npuprof/framework.h>
#include <npuprof/reader.h>

#include "sorter.h"

#define NONE (-1) /* Stands for no operator id, or no step index. */
#define MAX_DEVICES 256

/* The number in a text's cell, or 0 for unknown. */
typedef uint32_t Text;

static inline Text text_in(npuprof_cell cell)
{
    return npuprof_is_known(cell) ? (Text)cell.integer : 0;
}

static inline npuprof_cell text_cell(Text text)
{
    return text ? npuprof_integer(text) : npuprof_unknown();
}

static inline npuprof_cell id_cell(int64_t id)
{
    return id == NONE ? npuprof_unknown() : npuprof_integer(id);
}

/* A record of torch.op_range. */
typedef struct {
    int64_t start_ns;
    /* Its id. Until the join, this is minus its place in the file, which sorts a parent first. */
    int64_t id;
    int64_t end_ns;
    int64_t sequence; /* Shared by a forward operator and its backward node; or negative. */
    uint32_t thread;
    uint32_t forward_thread; /* Autograd's own number; 0 outside backward nodes. */
    Text name, types, shapes, stack, hierarchy, flops;
    uint32_t flags;    /* NPUPROF_OPERATOR_IS_* */
    bool is_async;     /* It may end on another thread, so nothing lies inside it. */
    bool is_connected; /* The database links it to a call of CANN's. */
} Range;

/* Where in the program something was asked for. */
typedef struct {
    Text source, module;
} Origin;

typedef struct {
    int64_t all, ai_core;
} DeviceTime;

typedef struct {
    Range range;
    int64_t parent;
    int64_t self_ns;
    DeviceTime own, total;
    Origin origin;
    int32_t step;
    uint32_t tasks;
} Operator;

/* An entry of the task queue, as the caller puts it in or as the queue's thread runs it. */
typedef struct {
    int64_t start_ns;
    int64_t order;
    int64_t end_ns;
    int64_t correlation;
    uint32_t thread;
    Text name;
    bool is_dequeue;
} QueueCall;

typedef struct {
    int64_t time_ns;
    int64_t order; /* Its place in its file. */
    uint64_t key;  /* The key of its name. The old layout has the name itself. */
    uint32_t thread;
    bool is_return, is_named;
} PythonEvent;

typedef struct {
    int64_t start_ns;
    int64_t order;
    int64_t end_ns;
    int64_t id, parent; /* Counted on each thread. */
    uint32_t thread;
    Text name;
    Text module;       /* For a module's call, the module, such as "Linear_0". */
    uint32_t instance; /* The number at the end of `module`. */
} Frame;

typedef struct {
    int64_t start_ns;
    int64_t order;
    int64_t end_ns;
} Collection;

typedef enum {
    MEMORY_ALLOCATE,
    MEMORY_FREE,
    MEMORY_RETURN, /* The block is back in the pool. */
} MemoryAction;

typedef struct {
    int64_t allocated, reserved, active; /* Bytes, or NPUPROF_UNKNOWN. */
} MemoryTotals;

typedef struct {
    int64_t time_ns;
    int64_t order;
    uint64_t address;
    int64_t bytes;
    MemoryTotals totals;
    int64_t stream;
    uint32_t thread;
    uint8_t device, action;
    bool is_workspace, is_external;
} MemoryRecord;

/* A row of one of CANN's tables of memory. */
typedef struct {
    SortKey key;
    int64_t time_ns;
    MemoryTotals totals;
    uint32_t device;
    Text component;
} MemorySample;

typedef struct {
    int64_t start_ns;
    int64_t order;
    int64_t free_ns, return_ns; /* NPUPROF_UNKNOWN if that never happened. */
    int64_t bytes;
    MemoryTotals at_start, at_end;
    int64_t stream;
    int64_t operator_id;
    Origin origin;
    Text name;
    int32_t step;
    uint32_t device;
    bool is_tensors, is_ge;
} Block;

typedef enum {
    TASK_IS_COLLECTIVE = 1 << 0,
    TASK_IS_AI_CORE = 1 << 1,
    TASK_IS_OPERATOR = 1 << 2, /* The database links its call to the framework's operator. */
    TASK_IS_MARK = 1 << 3,     /* No task, but an mstx mark, which is linked likewise. */
    TASK_IS_EVENT = 1 << 4,    /* Neither a kernel, a copy nor a collective. */
} TaskKind;

typedef struct {
    SortKey key; /* The time of its launch; after the join, of its start. */
    int64_t start_ns, end_ns;
    int64_t call; /* CANN's connection id, or NPUPROF_UNKNOWN. */
    int64_t stream, task_id;
    uint32_t thread, device;
    uint32_t kind; /* TaskKind bits. */
    Text group;    /* Set only for a collective. */
} Task;

typedef struct {
    Task task;
    int64_t operator_id, requested_ns;
    Origin origin;
    Text name, shapes;
    int32_t step;
} OwnedTask;

/* An operator that has a sequence number. */
typedef struct {
    int64_t sequence;
    int64_t id;
    int64_t end_ns;
    uint32_t thread;
    bool is_backward;
} Sequenced;

/* What ties an operator to the other pass, by the operator's id. */
typedef struct {
    int64_t id;
    int64_t pair; /* The pair's number in the database, or NONE for an arrow of the timeline. */
} GradientLink;

typedef struct {
    uint64_t id;
    int64_t start_ns, end_ns;
    int64_t device_start_ns, device_end_ns; /* INT64_MAX and INT64_MIN without tasks. */
} Step;

typedef enum {
    LEVEL_NONE,
    LEVEL_0,
    LEVEL_1,
    LEVEL_2,
} Level;

/* The profiler's settings, from profiler_info.json. */
typedef struct {
    Level level;
    bool l2_cache, system_io, interconnection;
    int rank; /* -1 if not known. */

    npuprof_clock clock;
    bool converts;        /* The records count ticks that the core cannot convert. */
    uint64_t start_ticks; /* These three then convert them to the host's monotonic clock. */
    int64_t start_monotonic_ns;
    double ns_per_tick;
    int64_t earliest_ns, latest_ns; /* A time outside these is damage. */
} Settings;

typedef enum {
    /* These are filled from the files, each by one thread. */
    RANGES,
    QUEUE_CALLS,
    PYTHON_EVENTS,
    OLD_PYTHON_EVENTS,
    COLLECTIONS,
    MEMORY_RECORDS,
    /* These are filled from CANN's tables. */
    TASKS,
    APP_SAMPLES,
    GE_SAMPLES,
    MODULE_SAMPLES,
    GE_BLOCKS,
    COLLECTIVE_USAGE,
    COLLECTIVE_LINKS,
    /* These are filled by the join. */
    FRAMES,
    OPERATORS,
    OWNED_TASKS,
    BLOCKS,
    SEQUENCED,
    GRADIENT_LINKS,
    USAGE_STEPS, /* These two are alike, one for each reader of collectives. */
    LINK_STEPS,
    SORTER_COUNT,
} SorterName;

typedef struct TextForms TextForms;
typedef struct CannInputs CannInputs;

typedef struct {
    Settings settings;
    Sorter *sorted[SORTER_COUNT]; /* Each is NULL once it has served. */
    CannInputs *cann;
    GHashTable *open_marks;  /* Thread and side -> the starts in torch.op_mark that await an end. */
    GHashTable *frame_names; /* Key -> Text. */
    GHashTable *module_calls; /* For the old layout: a call's place in its file -> Text. */
    _Atomic uint32_t pid;     /* The pid in the first record read; 0 until then. */

    GArray *forms; /* TextForms, by Text. After the join only the operators' reader uses it. */
    GArray *steps; /* Step, by start. */
    /* npuprof_framework_step for each of `steps`, or NULL for a device without tasks. */
    GArray *device_steps[MAX_DEVICES];
    int64_t first_operator_ns; /* NPUPROF_UNKNOWN if there is no operator. */
    int64_t last_correlation;
    npuprof_cell only_device; /* Unknown unless CANN recorded exactly one. */
} Profile;

static inline npuprof_cell step_cell(const Profile *profile, int32_t step)
{
    return step == NONE ? npuprof_unknown()
                        : npuprof_integer((int64_t)g_array_index(profile->steps, Step, step).id);
}

/* info.c: fills `settings`, and describes the job to the core. */
void read_profiler_info(npuprof_reading *reading, Settings *settings);
/* Adds each key of profiler_metadata.json to a table of names and JSON texts. */
void add_metadata_rows(npuprof_reading *reading, int table);
/* Converts a record's time. False if it cannot be true. */
bool to_unix_ns(npuprof_reading *reading, const Settings *settings, uint64_t time, int64_t *ns);

/* records.c */
extern const npuprof_reader *const framework_files[];

/* cann.c */
CannInputs *open_cann_inputs(npuprof_reading *reading);
void take_cann_rows(npuprof_reading *reading, int64_t until_ns);

/* Each of these three fills sorters from those before them. */
void replay_frames(npuprof_reading *reading, Profile *profile);
void join_profile(npuprof_reading *reading, Profile *profile);
void link_gradients(Profile *profile);
