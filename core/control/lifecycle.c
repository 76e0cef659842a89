#include "control/lifecycle.h"

#include "base/guest.h"
#include "base/log.h"
#include "bus/devices.h"
#include "bus/lock.h"
#include "collect/descriptions.h"
#include "collect/record.h"

#include <stdatomic.h>
#include <stdlib.h>

enum {
    EXIT_WAIT_MS = 5000
};

/* In the order of enrolment. It only grows, under the table lock, and is read without a lock. */
static NpLifecycle *_Atomic consumers;

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a variable.
#define FOR_EACH_CONSUMER(each) for (NpLifecycle *each = consumers; (each); (each) = (each)->next)

static _Thread_local int exit_status;

int np_lifecycle_exit_status(void)
{
    return exit_status;
}

static void end_consumer(NpLifecycle *lifecycle)
{
    /* Once a start or a stop is known to hang, the other consumers do not wait for it again. */
    static atomic_int wait_ms = EXIT_WAIT_MS;
    if (!lifecycle->exit)
        return;
    if (np_control_try_lock(wait_ms)) {
        lifecycle->exit(lifecycle);
        np_control_unlock();
    } else {
        wait_ms = 0;
    }
}

static void run_exit(int status, void *data)
{
    NP_KEEP_ERRNO;
    NpLifecycle *lifecycle = data;
    if (np_in_forked_child())
        return;
    exit_status = status & UINT8_MAX;
    end_consumer(lifecycle);
    if (lifecycle->flush)
        lifecycle->flush(lifecycle);
}

/* Each has its own place among the program's exit handlers, so that none ends another early. */
static void guard_exit(NpLifecycle *lifecycle)
{
    if ((lifecycle->exit || lifecycle->flush) && on_exit(run_exit, lifecycle))
        np_log("the program must end its profiling itself: there is no room for an exit handler");
}

void np_lifecycle_end_quickly(int status)
{
    exit_status = status;
    FOR_EACH_CONSUMER (each)
        if (each->ends_at_quick_exit)
            end_consumer(each);
}

/* False if it was there already. */
static bool append(NpLifecycle *lifecycle)
{
    NP_TABLES_SCOPE;
    if (lifecycle->enrolled)
        return false;
    NpLifecycle *_Atomic *link = &consumers;
    while (*link)
        link = &(*link)->next;
    *link = lifecycle;
    return lifecycle->enrolled = true;
}

void np_lifecycle_enrol(NpLifecycle *lifecycle)
{
    if (append(lifecycle))
        guard_exit(lifecycle);
}

void np_lifecycle_start(NpLifecycle *lifecycle)
{
    NP_CONTROL_SCOPE;
    if (lifecycle->started)
        return;
    np_lifecycle_enrol(lifecycle);
    lifecycle->started = true;
    for (NpDeviceSet open = np_devices_open(); open && lifecycle->device;)
        lifecycle->device(lifecycle, np_device_set_take(&open), true);
    if (!lifecycle->ever_started)
        guard_exit(lifecycle);
    lifecycle->ever_started = true;
}

void np_lifecycle_stop(NpLifecycle *lifecycle)
{
    NP_CONTROL_SCOPE;
    lifecycle->started = false;
}

void np_lifecycle_notify_device(uint32_t device, bool open)
{
    NP_CONTROL_SCOPE;
    np_devices_set_open(device, open);
    if (!open)
        np_descriptions_close_device(device);
    FOR_EACH_CONSUMER (each)
        if (each->started && each->device)
            each->device(each, device, open);
}

static void tell_of_fork(void)
{
    FOR_EACH_CONSUMER (each)
        if (each->fork)
            each->fork(each);
}
NP_IN_FORKED_CHILD(tell_of_fork)
