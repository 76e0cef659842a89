#include "control/ownership/waiter.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/guest.h"
#include "control/lock.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    LOCK_RETRY_MS = 5
};

gboolean np_waiter_start(NpWaiter *waiter, const char *name, void *(*run)(void *), GError **error)
{
    waiter->cancelled = eventfd(0, EFD_CLOEXEC);
    waiter->started = waiter->cancelled >= 0 && np_thread_start(&waiter->thread, name, run, NULL);
    if (waiter->started)
        return TRUE;
    np_fail_errno(error, "cannot start the thread %s", name);
    if (waiter->cancelled >= 0)
        close(waiter->cancelled);
    return FALSE;
}

void np_waiter_cancel(NpWaiter *waiter)
{
    if (!waiter->started)
        return;
    eventfd_write(waiter->cancelled, 1);
    pthread_join(waiter->thread, NULL);
    close(waiter->cancelled);
    waiter->started = false;
}

int np_waiter_sleep(const NpWaiter *waiter, int64_t deadline_ns, int first, int second)
{
    struct pollfd watched[] = {{waiter->cancelled, POLLIN}, {first, POLLIN}, {second, POLLIN}};
    int ready;
    do {
        struct timespec rest = np_timespec(MAX(deadline_ns - np_clock_ns(CLOCK_MONOTONIC), 0));
        ready = ppoll(watched, G_N_ELEMENTS(watched), deadline_ns == NP_NEVER ? NULL : &rest, NULL);
    } while (ready < 0 && errno == EINTR);

    if (ready < 0 || watched[0].revents)
        return NP_WAIT_CANCELLED;
    if (!ready)
        return NP_WAIT_DUE;
    return watched[1].revents ? first : second;
}

bool np_waiter_lock(const NpWaiter *waiter)
{
    while (np_waiter_sleep(waiter, 0, -1, -1) != NP_WAIT_CANCELLED)
        if (np_control_try_lock(LOCK_RETRY_MS))
            return true;
    return false;
}

int64_t np_deadline_after(int64_t seconds)
{
    return seconds ? np_clock_ns(CLOCK_MONOTONIC) + seconds * NP_NS_PER_S : NP_NEVER;
}
