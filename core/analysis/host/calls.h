/* The calls that are open on each thread. No record carries a correlation id: they go by time. */
#pragma once

#include "analysis/host/cursor.h"
#include "analysis/host/scope.h"

typedef struct {
    NpHostCall call;
    uint64_t end_ticks;
    NpScope *scope; /* NULL until something lies in it. */
    bool is_static;
} NpOpenCall;

typedef struct NpPendingLaunch NpPendingLaunch;

typedef struct {
    uint32_t id;
    uint32_t depth;
    uint32_t capacity;
    NpOpenCall *open;    /* The innermost is last. */
    int64_t load_end_ns; /* When the thread's latest loading of a model ends. */

    /* The state of host/annotations.h. */
    NpPendingLaunch *last_kernel;
    uint64_t last_kernel_batch;
    NpScope *annotation;
    uint64_t annotation_ticks;
} NpHostThread;

/* The innermost calls around an instant of a thread, or NULL. Valid until its next call. */
typedef struct {
    NpOpenCall *innermost;
    NpOpenCall *model;
    NpOpenCall *node;
    NpOpenCall *communication;
} NpCallNest;

#define NP_CACHED_FUNCTIONS 256

typedef struct {
    NpHostInput *input;
    NpScope *spare_scopes;
    int64_t count; /* How many calls there have been, which is also the id of the next. */
    NpName zero;
    GHashTable *threads;
    NpHostThread *last_thread;
    GHashTable *functions;
    const NpFunction *cached_functions[NP_CACHED_FUNCTIONS];
} NpOpenCalls;

NpOpenCalls *np_open_calls_new(NpHostInput *input);
void np_open_calls_free(NpOpenCalls *calls);

NpHostThread *np_open_calls_find_thread(NpOpenCalls *calls, uint32_t id);

static inline NpHostThread *np_open_calls_thread(NpOpenCalls *calls, uint32_t id)
{
    NpHostThread *last = calls->last_thread;
    return last && last->id == id ? last : np_open_calls_find_thread(calls, id);
}

/* Calls and instants must come in the order of their times. */
void np_open_calls_begin(NpOpenCalls *calls, const NpHostCursor *cursor, const NpDueRecord *due,
                         NpHostCall *call);
NpCallNest np_open_calls_nest(NpOpenCalls *calls, NpHostThread *thread, uint64_t ticks);

/* The call's scope, which it holds while it is open. NULL for NULL. */
static inline NpScope *np_open_call_scope(NpOpenCalls *calls, NpOpenCall *open)
{
    if (open && !open->scope)
        open->scope = np_scope_new(&calls->spare_scopes, open->call.function, open->call.item);
    return open ? open->scope : NULL;
}
