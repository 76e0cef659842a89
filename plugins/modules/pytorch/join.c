/*
 * One sweep through time over frames, operators, the task queue, launches and allocations. No id
 * links PyTorch's half to CANN's: a launch belongs to whatever was open on its thread. On the
 * queue's thread that is an entry, which leads back to the operator that put it in.
 */
#include "blocks.h"
#include "communication.h"
#include "steps.h"
#include "texts.h"

enum {
    FARTHEST_CLIMB = 64, /* Past this many operators, a search for one gives up. */
    REMEMBERED_SEQUENCES = 1 << 17,
};

/* An operator whose sums can still grow. Its thread, children and queue entries refer to it. */
typedef struct Node Node;
struct Node {
    Operator op;
    Node *parent;
    int64_t covered_ns; /* Its children have been taken from its own time up to here. */
    size_t references;
};

/* Who asked for something. */
typedef struct {
    Node *node; /* The operator that asked, or NULL. */
    int64_t ns;
    int32_t step;
} Request;

typedef struct {
    int64_t end_ns;
    Origin origin;
} OpenFrame;

typedef struct {
    uint32_t id;
    GPtrArray *operators;   /* Node: those that are open, the innermost last. */
    GArray *frames;         /* OpenFrame: those that are open, the innermost last. */
    Request dequeued;       /* The queue entry that it runs. */
    int64_t dequeue_end_ns; /* When that entry ends. */
} Thread;

typedef struct {
    int64_t sequence;
    Origin origin;
} Forward;

typedef struct {
    npuprof_reading *reading;
    Profile *profile;
    GHashTable *threads; /* Id -> Thread */
    Thread *last_thread;
    GHashTable *queued; /* Correlation id -> Request */
    Forward *forwards;  /* The latest, by sequence number modulo their count. */
    Blocks blocks;
    int64_t operator_count;
    int64_t last_call; /* The call of the task before. */
} Join;

static Node *refer_to(Node *node)
{
    if (node)
        node->references++;
    return node;
}

static void release(const Join *join, Node *node)
{
    while (node && --node->references == 0) {
        Node *parent = node->parent;
        if (parent) {
            parent->op.total.all += node->op.total.all;
            parent->op.total.ai_core += node->op.total.ai_core;
        }
        sorter_add(join->profile->sorted[OPERATORS], &node->op);
        g_free(node);
        node = parent;
    }
}

static inline Node *innermost(const Thread *thread)
{
    guint depth = thread->operators->len;
    return depth ? thread->operators->pdata[depth - 1] : NULL;
}

static inline OpenFrame innermost_frame(const Thread *thread)
{
    guint depth = thread->frames->len;
    return depth ? g_array_index(thread->frames, OpenFrame, depth - 1) : (OpenFrame){INT64_MAX};
}

static void close_ended(const Join *join, Thread *thread, int64_t ns)
{
    for (Node *node; (node = innermost(thread)) && node->op.range.end_ns < ns;) {
        g_ptr_array_remove_index_fast(thread->operators, thread->operators->len - 1);
        release(join, node);
    }
    while (innermost_frame(thread).end_ns < ns)
        g_array_set_size(thread->frames, thread->frames->len - 1);
}

/* The thread as it is at that time. */
static Thread *thread_at(Join *join, uint32_t id, int64_t ns)
{
    Thread *thread = join->last_thread;
    if (!thread || thread->id != id)
        thread = g_hash_table_lookup(join->threads, GUINT_TO_POINTER(id));
    if (!thread) {
        thread = g_new(Thread, 1);
        *thread = (Thread){id, g_ptr_array_new(), g_array_new(FALSE, FALSE, sizeof(OpenFrame)),
                           .dequeue_end_ns = INT64_MIN};
        g_hash_table_insert(join->threads, GUINT_TO_POINTER(id), thread);
    }
    close_ended(join, thread, ns);
    return join->last_thread = thread;
}

static void take_frame(Join *join, const void *record)
{
    const Frame *frame = record;
    Thread *thread = thread_at(join, frame->thread, frame->start_ns);
    OpenFrame open = {frame->end_ns, innermost_frame(thread).origin};
    Text source = source_of(join->reading, join->profile, frame->name);
    open.origin.source = source ? source : open.origin.source;
    open.origin.module = frame->module ? frame->module : open.origin.module;
    g_array_append_val(thread->frames, open);
}

/* Ranges of the program's own may overlap without nesting. */
static Node *find_parent(const Thread *thread, const Range *range)
{
    guint depth = thread->operators->len;
    for (guint up = 1; up <= MIN(depth, FARTHEST_CLIMB); up++) {
        Node *node = thread->operators->pdata[depth - up];
        if (node->op.range.end_ns >= range->end_ns)
            return node;
    }
    return NULL;
}

static void find_origin(const Join *join, const Thread *thread, Node *node)
{
    const Range *range = &node->op.range;
    Origin origin = innermost_frame(thread).origin;
    Text source = source_of(join->reading, join->profile, range->stack);
    origin.source = source ? source : origin.source;

    Origin inherited = node->parent ? node->parent->op.origin : (Origin){0};
    if (range->sequence >= 0) {
        Forward *forward = &join->forwards[range->sequence % REMEMBERED_SEQUENCES];
        if (!range->forward_thread)
            *forward = (Forward){range->sequence, origin};
        else if (forward->sequence == range->sequence)
            inherited = forward->origin;
    }
    /* The frames around a backward node are only those of the call of backward(). */
    bool is_backward = range->flags & NPUPROF_OPERATOR_IS_BACKWARD;
    node->op.origin = (Origin){
        inherited.source && (is_backward || !origin.source) ? inherited.source : origin.source,
        inherited.module && is_backward ? inherited.module : origin.module,
    };
}

static void begin_step(const Join *join, Range *range)
{
    Step step = {0, range->start_ns, range->end_ns, INT64_MAX, INT64_MIN};
    parse_step_id(join->reading->text_of(join->reading, text_cell(range->name)), &step.id);
    g_array_append_val(join->profile->steps, step);
    range->flags |= NPUPROF_OPERATOR_IS_STEP;
}

static void take_range(Join *join, const void *record)
{
    Profile *profile = join->profile;
    Node *node = g_new(Node, 1);
    Range *range = &node->op.range;
    *range = *(const Range *)record;
    range->id = join->operator_count++;
    if (range->id == 0)
        profile->first_operator_ns = range->start_ns;
    if (name_kind(join->reading, profile, range->name) & NAME_IS_STEP)
        begin_step(join, range);

    Thread *thread = thread_at(join, range->thread, range->start_ns);
    Node *parent = node->parent = range->is_async ? NULL : refer_to(find_parent(thread, range));
    node->references = 1;
    node->covered_ns = range->start_ns;
    node->op.parent = parent ? parent->op.range.id : NONE;
    node->op.self_ns = range->end_ns - range->start_ns;
    node->op.own = node->op.total = (DeviceTime){0};
    node->op.step = step_at(profile, range->start_ns);
    node->op.tasks = 0;
    if (parent) {
        range->flags |= parent->op.range.flags & NPUPROF_OPERATOR_IS_BACKWARD;
        parent->op.self_ns -= MAX(range->end_ns - MAX(range->start_ns, parent->covered_ns), 0);
        parent->covered_ns = MAX(parent->covered_ns, range->end_ns);
    }
    find_origin(join, thread, node);
    if (range->sequence >= 0)
        sorter_add(profile->sorted[SEQUENCED],
                   &(Sequenced){range->sequence, range->id, range->end_ns, range->thread,
                                range->forward_thread != 0});
    if (range->is_async)
        release(join, node);
    else
        g_ptr_array_add(thread->operators, node);
}

static Request request_on(const Join *join, const Thread *thread, int64_t ns)
{
    if (ns <= thread->dequeue_end_ns)
        return thread->dequeued;
    return (Request){innermost(thread), ns, step_at(join->profile, ns)};
}

static bool is_framework_operator(const Node *node)
{
    return node && !(node->op.range.flags & (NPUPROF_OPERATOR_IS_RANGE | NPUPROF_OPERATOR_IS_STEP));
}

/* The request is the caller's to release. One that was queued before the profile has no node. */
static Request take_queued(const Join *join, int64_t correlation)
{
    void *key = GSIZE_TO_POINTER(correlation);
    const Request *queued = g_hash_table_lookup(join->queued, key);
    if (!queued)
        return (Request){NULL, NPUPROF_UNKNOWN, NONE};
    Request request = *queued;
    g_hash_table_remove(join->queued, key);
    return request;
}

static void take_queue_call(Join *join, const void *record)
{
    const QueueCall *call = record;
    Thread *thread = thread_at(join, call->thread, call->start_ns);
    join->profile->last_correlation = MAX(join->profile->last_correlation, call->correlation);
    Request earlier = take_queued(join, call->correlation);
    if (call->is_dequeue) {
        release(join, thread->dequeued.node);
        thread->dequeued = earlier;
        thread->dequeue_end_ns = call->end_ns;
        return;
    }
    release(join, earlier.node);
    Request *request = g_new(Request, 1);
    *request = request_on(join, thread, call->start_ns);
    Node *node = refer_to(request->node);
    if (node && node->op.range.name == call->name && is_framework_operator(node->parent))
        node->op.range.flags |= NPUPROF_OPERATOR_IS_LAUNCHER;
    g_hash_table_insert(join->queued, GSIZE_TO_POINTER(call->correlation), request);
}

static void add_device_time(Operator *op, const Task *task)
{
    int64_t ns = CLAMP(task->end_ns - task->start_ns, 0, INT64_C(1) << 44);
    int64_t ai_core_ns = task->kind & TASK_IS_AI_CORE ? ns : 0;
    op->own.all += ns;
    op->total.all += ns;
    op->own.ai_core += ai_core_ns;
    op->total.ai_core += ai_core_ns;
    op->tasks++;
}

static void take_task(Join *join, const void *record)
{
    const Task *task = record;
    Request request =
        request_on(join, thread_at(join, task->thread, task->key.first), task->key.first);
    bool is_mark = task->kind & TASK_IS_MARK;
    if (!is_mark)
        add_task_to_step(join->profile, task, request.step);
    if (task->kind & TASK_IS_COLLECTIVE && request.step != NONE) {
        const CollectiveStep step = {task->start_ns, task->device, request.step};
        sorter_add(join->profile->sorted[USAGE_STEPS], &step);
        sorter_add(join->profile->sorted[LINK_STEPS], &step);
    }
    if (!request.node)
        return;
    Operator *owner = &request.node->op;
    if (!is_mark)
        add_device_time(owner, task);
    const Operator *shown =
        owner->range.flags & NPUPROF_OPERATOR_IS_LAUNCHER ? &request.node->parent->op : owner;
    OwnedTask owned = {*task,         owner->range.id,   request.ns,
                       shown->origin, shown->range.name, shown->range.shapes,
                       request.step};
    owned.task.key.first = task->start_ns;
    /* A call can launch many tasks, and is linked once. */
    if (task->kind & (TASK_IS_OPERATOR | TASK_IS_MARK) && task->call != join->last_call)
        join->last_call = task->call;
    else
        owned.task.call = NPUPROF_UNKNOWN;
    owner->range.is_connected |= owned.task.call != NPUPROF_UNKNOWN;
    sorter_add(join->profile->sorted[OWNED_TASKS], &owned);
}

/* A workspace is allocated by the queue's thread, for the PyTorch operator behind the entry. */
static const Node *find_holder(const Join *join, const Node *node, bool is_queued)
{
    for (int up = 0; node && up < FARTHEST_CLIMB; up++, node = node->parent) {
        uint32_t kind = name_kind(join->reading, join->profile, node->op.range.name);
        if (is_queued ? kind & NAME_IS_ATEN : !(kind & NAME_IS_ALLOCATION))
            return node;
    }
    return NULL;
}

static void take_memory(Join *join, const void *record)
{
    const MemoryRecord *memory = record;
    Block *block = blocks_take(&join->blocks, memory);
    if (!block)
        return;
    const Thread *thread = thread_at(join, memory->thread, memory->time_ns);
    Request request = request_on(join, thread, memory->time_ns);
    const Node *holder = find_holder(join, request.node, memory->time_ns <= thread->dequeue_end_ns);
    block->step = request.step;
    block->origin = innermost_frame(thread).origin;
    if (!holder)
        return;
    block->operator_id = holder->op.range.id;
    block->name = holder->op.range.name;
    block->origin = holder->op.origin;
}

static void finish_join(Join *join)
{
    GHashTableIter iterator;
    void *value;
    for (g_hash_table_iter_init(&iterator, join->queued);
         g_hash_table_iter_next(&iterator, NULL, &value);)
        release(join, ((Request *)value)->node);
    for (g_hash_table_iter_init(&iterator, join->threads);
         g_hash_table_iter_next(&iterator, NULL, &value);) {
        Thread *thread = value;
        close_ended(join, thread, INT64_MAX);
        release(join, thread->dequeued.node);
        g_ptr_array_unref(thread->operators);
        g_array_unref(thread->frames);
    }
    g_hash_table_unref(join->queued);
    g_hash_table_unref(join->threads);
    g_free(join->forwards);
    blocks_clear(&join->blocks);
}

void join_profile(npuprof_reading *reading, Profile *profile)
{
    /* At one instant, what can hold another comes first. */
    static const struct {
        SorterName sorter;
        void (*take)(Join *join, const void *record);
    } inputs[] = {{FRAMES, take_frame},
                  {RANGES, take_range},
                  {QUEUE_CALLS, take_queue_call},
                  {TASKS, take_task},
                  {MEMORY_RECORDS, take_memory}};
    Join join = {
        .reading = reading,
        .profile = profile,
        .threads = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .queued = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .forwards = g_new0(Forward, REMEMBERED_SEQUENCES),
        .blocks = blocks_new(profile->sorted[BLOCKS]),
        .last_call = NPUPROF_UNKNOWN,
    };
    const void *next[G_N_ELEMENTS(inputs)];
    for (size_t i = 0; i < G_N_ELEMENTS(inputs); i++)
        next[i] = sorter_rewind(profile->sorted[inputs[i].sorter]);
    for (int i; (i = earliest_of(next, G_N_ELEMENTS(next))) != NONE;) {
        inputs[i].take(&join, next[i]);
        next[i] = sorter_next(profile->sorted[inputs[i].sorter]);
    }
    finish_join(&join);
}
