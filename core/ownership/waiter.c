#include "ownership/waiter.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/guest.h"
#include "base/wait.h"
#include "bus/lock.h"

enum {
    LOCK_RETRY_MS = 5
};

gboolean np_waiter_start(NpWaiter *waiter, const char *name, void *(*run)(void *), GError **error)
{
    pthread_mutex_init(&waiter->lock, NULL);
    np_condition_init(&waiter->changed);
    waiter->cancelled = false;
    waiter->started = np_thread_start_restartable(&waiter->thread, name, run, NULL);
    return waiter->started || np_fail_errno(error, "cannot start the thread %s", name);
}

void np_waiter_ask_to_end(NpWaiter *waiter)
{
    pthread_mutex_lock(&waiter->lock);
    waiter->cancelled = true;
    pthread_cond_signal(&waiter->changed);
    pthread_mutex_unlock(&waiter->lock);
}

void np_waiter_cancel(NpWaiter *waiter)
{
    if (!waiter->started)
        return;
    np_waiter_ask_to_end(waiter);
    pthread_join(waiter->thread, NULL);
    pthread_cond_destroy(&waiter->changed);
    pthread_mutex_destroy(&waiter->lock);
    waiter->started = false;
}

void np_waiter_forget(NpWaiter *waiter)
{
    waiter->started = false;
}

bool np_waiter_sleep(NpWaiter *waiter, int64_t deadline_ns)
{
    np_thread_begin_idle();
    pthread_mutex_lock(&waiter->lock);
    while (!waiter->cancelled && np_clock_ns(CLOCK_MONOTONIC) < deadline_ns)
        np_wait_until(&waiter->changed, &waiter->lock, deadline_ns);
    bool due = !waiter->cancelled;
    pthread_mutex_unlock(&waiter->lock);
    np_thread_end_idle();
    return due;
}

bool np_waiter_lock(NpWaiter *waiter)
{
    while (np_waiter_sleep(waiter, 0))
        if (np_control_try_lock(LOCK_RETRY_MS))
            return true;
    return false;
}

int64_t np_deadline_after(int64_t seconds)
{
    return seconds ? np_clock_ns(CLOCK_MONOTONIC) + seconds * NP_NS_PER_S : NP_NEVER;
}
