/* Timed waits on the monotonic clock. */
#pragma once

#include "base/clock.h"

#include <pthread.h>

static inline int64_t np_now_ns(void)
{
    return np_clock_ns(CLOCK_MONOTONIC);
}

/* `deadline_ns` is a time of np_now_ns. It may return early. */
static inline void np_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock,
                                 int64_t deadline_ns)
{
    struct timespec deadline = np_timespec(deadline_ns);
    int cancel_state; /* Cancelling a host's thread here would leave the lock held. */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &deadline);
    pthread_setcancelstate(cancel_state, NULL);
}
