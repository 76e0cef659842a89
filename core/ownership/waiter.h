/*
 * A thread that sleeps until something is due and then acts under the control lock. It never
 * blocks on that lock, so it can be cancelled and joined by whoever holds it.
 */
#pragma once

#include <glib.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#define NP_NEVER INT64_MAX

typedef struct {
    bool started; /* Guarded by the control lock. */
    pthread_t thread;
    /* No descriptor wakes the thread, because the job may close any of those. */
    pthread_mutex_t lock; /* Guards `cancelled`. It is the innermost. */
    pthread_cond_t changed;
    bool cancelled;
} NpWaiter;

gboolean np_waiter_start(NpWaiter *waiter, const char *name, void *(*run)(void *), GError **error);

/* Ends the thread, if there is one, and waits for it. The thread itself must not call this. */
void np_waiter_cancel(NpWaiter *waiter);

/* The first half of cancelling, for a thread that must also be woken from a wait of its own. */
void np_waiter_ask_to_end(NpWaiter *waiter);

/* Call it in a forked child, which does not have the thread. */
void np_waiter_forget(NpWaiter *waiter);

/* On the waiter's thread: sleeps to the deadline, on CLOCK_MONOTONIC. False once cancelled. */
bool np_waiter_sleep(NpWaiter *waiter, int64_t deadline_ns);

/* On the waiter's thread: takes the control lock, unless it is cancelled first. */
bool np_waiter_lock(NpWaiter *waiter);

/* The deadline that lies this many seconds ahead; NP_NEVER for 0. */
int64_t np_deadline_after(int64_t seconds);
