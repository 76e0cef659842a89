/* Correlation ids, and each thread's stacks of the client's own ids. */
#include "live/activity/entries.h"

#include "control/thread-id.h"

#include <stdlib.h>

#define MOST_KINDS 16
#define MOST_DEPTH (1u << 24)

typedef struct {
    msptiExternalCorrelationKind kind;
    uint32_t depth;
    uint32_t capacity;
    uint64_t *ids;
} Stack;

typedef struct {
    size_t count;
    Stack stacks[MOST_KINDS]; /* Sorted by kind. */
} Stacks;

static _Atomic uint64_t last_id; /* Only a counter: it guards no other data. */
static _Thread_local uint64_t own_last_id;
static _Thread_local Stacks *own_stacks;
static pthread_key_t stacks_key; /* Frees them when their thread ends. */
static bool have_key;

static void free_stacks(void *data)
{
    Stacks *stacks = data;
    for (size_t i = 0; i < stacks->count; i++)
        free(stacks->stacks[i].ids);
    free(stacks);
    own_stacks = NULL;
}

static void create_key(void)
{
    have_key = pthread_key_create(&stacks_key, free_stacks) == 0;
}

static Stack *find_stack(msptiExternalCorrelationKind kind)
{
    for (size_t i = 0; own_stacks && i < own_stacks->count; i++)
        if (own_stacks->stacks[i].kind == kind)
            return &own_stacks->stacks[i];
    return NULL;
}

static Stack *add_stack(msptiExternalCorrelationKind kind)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_key);
    if (!own_stacks && have_key) {
        own_stacks = calloc(1, sizeof *own_stacks);
        pthread_setspecific(stacks_key, own_stacks);
    }
    if (!own_stacks || own_stacks->count == MOST_KINDS)
        return NULL;
    Stack *stack = &own_stacks->stacks[own_stacks->count++];
    for (; stack > own_stacks->stacks && stack[-1].kind > kind; stack--)
        stack[0] = stack[-1];
    *stack = (Stack){.kind = kind};
    return stack;
}

bool np_activity_push_external(msptiExternalCorrelationKind kind, uint64_t id)
{
    Stack *stack = find_stack(kind);
    if (!stack)
        stack = add_stack(kind);
    if (!stack || stack->depth == MOST_DEPTH)
        return false;
    if (stack->depth == stack->capacity) {
        uint32_t capacity = stack->capacity * 2 + 16;
        uint64_t *ids = realloc(stack->ids, capacity * sizeof *ids);
        if (!ids)
            return false;
        stack->ids = ids;
        stack->capacity = capacity;
    }
    stack->ids[stack->depth++] = id;
    return true;
}

bool np_activity_pop_external(msptiExternalCorrelationKind kind, uint64_t *id)
{
    Stack *stack = find_stack(kind);
    if (!stack || !stack->depth)
        return false;
    *id = stack->ids[--stack->depth];
    return true;
}

static void record_external(const Stack *stack, uint64_t correlation)
{
    NpRecordEntry entry = {np_current_thread_id(),
                           {.external = {.kind = MSPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION,
                                         .externalKind = stack->kind,
                                         .externalId = stack->ids[stack->depth - 1],
                                         .correlationId = correlation}}};
    np_activity_record(NP_ENTRY_RECORD, &entry, sizeof entry);
}

uint64_t np_activity_new_correlation(void)
{
    uint64_t id = atomic_fetch_add_explicit(&last_id, 1, memory_order_relaxed) + 1;
    own_last_id = id;
    const Stacks *stacks = np_activity_kinds() & NP_KIND(EXTERNAL_CORRELATION) ? own_stacks : NULL;
    for (size_t i = 0; stacks && i < stacks->count; i++)
        if (stacks->stacks[i].depth)
            record_external(&stacks->stacks[i], id);
    return id;
}

uint64_t np_activity_last_correlation(void)
{
    return own_last_id;
}
