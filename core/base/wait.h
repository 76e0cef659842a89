/* Timed waits on the monotonic clock. */
#pragma once

#include "base/clock.h"

#include <pthread.h>

static inline int64_t np_now_ns(void)
{
    return np_clock_ns(CLOCK_MONOTONIC);
}

/* A condition for np_wait_until. Before glibc 2.30, the clock can be chosen only here. */
static inline void np_condition_init(pthread_cond_t *condition)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

/* Defines a static condition for np_wait_until. */
#define NP_STATIC_CONDITION(name)                                                                  \
    static pthread_cond_t name;                                                                    \
    __attribute__((constructor(101))) static void init_##name(void)                                \
    {                                                                                              \
        np_condition_init(&(name));                                                                \
    }                                                                                              \
    _Static_assert(1, "The macro takes a semicolon.")

/* `deadline_ns` is a time of np_now_ns. It may return early. ETIMEDOUT once that has passed. */
static inline int np_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock,
                                int64_t deadline_ns)
{
    struct timespec deadline = np_timespec(deadline_ns);
    int cancel_state; /* Cancelling a host's thread here would leave the lock held. */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    int result = pthread_cond_timedwait(condition, lock, &deadline);
    pthread_setcancelstate(cancel_state, NULL);
    return result;
}
