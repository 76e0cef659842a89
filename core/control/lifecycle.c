#include "control/lifecycle.h"

#include "base/clock.h"
#include "base/guest.h"
#include "base/log.h"
#include "collect/descriptions.h"
#include "collect/record.h"
#include "control/bus/devices.h"
#include "control/lock.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    EXIT_WAIT_MS = 5000,
    /* A watchdog calls _exit when the device hangs, so a stop must not hold it up for long. */
    QUICK_EXIT_WAIT_S = 5,
};

/* In the order of enrolment. It only grows, under the table lock, and is read without a lock. */
static NpLifecycle *_Atomic consumers;

/* A child of vfork shares our memory but not this, and runs no fork handler. */
static pid_t own_pid;

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a variable.
#define FOR_EACH_CONSUMER(each) for (NpLifecycle *each = consumers; (each); (each) = (each)->next)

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

static void run_exit(int status G_GNUC_UNUSED, void *data)
{
    NP_KEEP_ERRNO;
    NpLifecycle *lifecycle = data;
    if (np_in_forked_child())
        return;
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

/* A handler runs with its signal blocked, unless it asked otherwise. */
static bool may_be_in_signal_handler(void)
{
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_DFL &&
            action.sa_handler != SIG_IGN && sigismember(&blocked, number))
            return true;
    }
    return false;
}

static void *end_quickly(void *unused)
{
    FOR_EACH_CONSUMER (each)
        if (each->ends_at_quick_exit)
            end_consumer(each);
    return unused;
}

/*
 * A signal handler may have interrupted malloc or one of our locks, so there the captures are left
 * for recovery. Otherwise they end on another thread, which the caller can give up on.
 */
static void run_quick_exit(void)
{
    bool capturing = (NpAudience)np_gate.listeners != 0;
    pthread_t thread;
    if (!capturing || getpid() != own_pid || np_control_is_held() || may_be_in_signal_handler() ||
        !np_thread_start(&thread, "npuprof-exit", end_quickly, NULL))
        return;
    struct timespec deadline =
        np_timespec(np_clock_ns(CLOCK_REALTIME) + QUICK_EXIT_WAIT_S * NP_NS_PER_S);
    pthread_timedjoin_np(thread, NULL, &deadline);
}

/* The hook is in the library that the launchers preload. Without that, _exit is a death. */
static void guard_quick_exit(void)
{
    own_pid = getpid();
    at_quick_exit(run_quick_exit);
    void (*_Atomic *hook)(void) = dlsym(RTLD_DEFAULT, "npuprof_before_exit");
    if (hook)
        *hook = run_quick_exit;
    else
        dlerror();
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
    static atomic_flag quick_exit_guarded = ATOMIC_FLAG_INIT;
    if (!append(lifecycle))
        return;
    guard_exit(lifecycle);
    if (lifecycle->ends_at_quick_exit && !atomic_flag_test_and_set(&quick_exit_guarded))
        guard_quick_exit();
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
    own_pid = getpid();
    FOR_EACH_CONSUMER (each)
        if (each->fork)
            each->fork(each);
}
NP_IN_FORKED_CHILD(tell_of_fork)
