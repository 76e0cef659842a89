/* The engine's one set of fork handlers, and whether a forked child can use the engine. */
#pragma once

#include <stdbool.h>

/*
 * Each is optional, and runs on the thread that forks. `in_child` may neither wait nor use GLib,
 * whose locks another thread may have held: it forgets the parent's objects and does not free them.
 */
typedef struct NpForkHandlers {
    void (*before)(void);
    void (*in_parent)(void);
    void (*in_child)(void);
    struct NpForkHandlers *next; /* Set by np_fork_register. */
} NpForkHandlers;

/* For constructors. Handlers run in the order of registration, and must be in static storage. */
void np_fork_register(NpForkHandlers *handlers);

/* At file scope: registers a function to run in every forked child. */
#define NP_IN_FORKED_CHILD(function)                                                               \
    __attribute__((constructor)) static void register_##function(void)                             \
    {                                                                                              \
        static NpForkHandlers handlers = {.in_child = (function)};                                 \
        np_fork_register(&handlers);                                                               \
    }

/*
 * True in a child that cannot use the engine, since a thread was in the middle of our code at the
 * fork. Locks may be held for good there, so every entry point returns at once.
 */
bool np_in_forked_child(void);

/* Makes np_in_forked_child true. An `in_child` handler calls it on finding a lock held. */
void np_fork_disable_child(void);

/* What a fork means for one of our threads. */
typedef enum {
    NP_THREAD_BINDING, /* A child that is forked while it exists cannot use the engine. */
    /* A child can use the engine if the thread was idle. A fork waits briefly for that. */
    NP_THREAD_RESTARTABLE,
} NpThreadKind;

/* Counts a thread in with 1 before it starts, and out with -1 when it ends. */
void np_fork_count_thread(NpThreadKind kind, int change);

/* A restartable thread puts these around its sleeps. In between it must not use GLib. */
void np_thread_begin_idle(void);
void np_thread_end_idle(void);
