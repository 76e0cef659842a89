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
    bool started; /* Under the control lock. */
    pthread_t thread;
    int cancelled; /* An eventfd. */
} NpWaiter;

gboolean np_waiter_start(NpWaiter *waiter, const char *name, void *(*run)(void *), GError **error);

/* Returns when the thread has ended. Not from that thread. Without one it does nothing. */
void np_waiter_cancel(NpWaiter *waiter);

enum {
    NP_WAIT_CANCELLED = -2,
    NP_WAIT_DUE = -1
};

/*
 * For the thread. Sleeps until CLOCK_MONOTONIC reaches the deadline, or one of two descriptors
 * (-1 for none) can be read: it then returns that descriptor.
 */
int np_waiter_sleep(const NpWaiter *waiter, int64_t deadline_ns, int first, int second);

/* For the thread. Takes the control lock, unless it is cancelled first. */
bool np_waiter_lock(const NpWaiter *waiter);

/* The deadline that lies this many seconds ahead; NP_NEVER for 0. */
int64_t np_deadline_after(int64_t seconds);
