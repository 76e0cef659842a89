#include "control/quick-exit.h"

#include "base/clock.h"
#include "base/guest.h"
#include "bus/lock.h"
#include "control/lifecycle.h"

#include <npuprof/symbols.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

/* A watchdog calls _exit when the device hangs, so a stop must not hold it up for long. */
#define PATIENCE_NS (5 * NP_NS_PER_S)
/* The thread polls for the signal, since sigwait could take one that is meant for the job. */
#define POLL_NS (25 * NP_NS_PER_MS)

typedef enum {
    ABSENT,
    STANDING_BY,
    DISMISSED,
    FINISHING,
} State;

static _Atomic State state; /* Whoever moves it from STANDING_BY posts `changed`. */
static sem_t changed;
static atomic_int exit_status = NP_EXIT_BY_SIGNAL; /* Set before `state`. */
static pid_t own_pid; /* A child of vfork shares our memory but not this. Set before `state`. */

/* Guarded by the control lock. */
static pthread_t thread;
static unsigned captures;

static bool leave_standby(State next)
{
    return atomic_compare_exchange_strong(&state, &(State){STANDING_BY}, next) &&
           sem_post(&changed) == 0;
}

static void *stand_by(void *unused)
{
    np_thread_begin_idle();
    while (state == STANDING_BY) {
        struct timespec until = np_timespec(np_clock_ns(CLOCK_REALTIME) + POLL_NS);
        sigset_t pending;
        sem_timedwait(&changed, &until);
        if (sigpending(&pending) == 0 && sigismember(&pending, NP_EXIT_REQUEST_SIGNAL))
            leave_standby(FINISHING);
    }
    np_thread_end_idle();
    if (state == FINISHING) {
        pthread_detach(pthread_self());
        np_lifecycle_end_quickly(exit_status);
        state = ABSENT;
    }
    return unused;
}

/* A handler runs with its own signal blocked. */
static bool is_handling_crash(void)
{
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    for (size_t i = 0; i < sizeof crashes / sizeof *crashes; i++) {
        struct sigaction action;
        if (sigismember(&blocked, crashes[i]) && sigaction(crashes[i], NULL, &action) == 0 &&
            action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN)
            return true;
    }
    return false;
}

/*
 * Async-signal-safe. If a handler has interrupted the holder of a lock, the wait runs out, and the
 * captures are left for recovery. So they are after a crash, when the runtime must not be called.
 */
static void finish_captures(int status)
{
    if (state == ABSENT || getpid() != own_pid || np_control_is_held() || is_handling_crash())
        return;
    exit_status = status & UINT8_MAX;
    leave_standby(FINISHING);
    int64_t deadline = np_clock_ns(CLOCK_MONOTONIC) + PATIENCE_NS;
    while (state == FINISHING && np_clock_ns(CLOCK_MONOTONIC) < deadline)
        nanosleep(&(struct timespec){.tv_nsec = NP_NS_PER_MS}, NULL);
}

/* A quick_exit handler is not told the exit status, so this assumes success. */
static void finish_at_quick_exit(void)
{
    finish_captures(EXIT_SUCCESS);
}

/* The hook is in the library that the launchers preload. Without that, _exit is a death. */
__attribute__((constructor)) static void install_hooks(void)
{
    NP_KEEP_ERRNO;
    sem_init(&changed, 0, 0);
    at_quick_exit(finish_at_quick_exit);
    void (*_Atomic *hook)(int) = npuprof_symbol_find(RTLD_DEFAULT, "npuprof_before_exit");
    if (hook)
        *hook = finish_captures;
}

void np_quick_exit_add_capture(void)
{
    captures++;
    if (state != ABSENT)
        return;
    own_pid = getpid();
    state = STANDING_BY;
    if (!np_thread_start_restartable(&thread, NP_EXIT_THREAD_NAME, stand_by, NULL))
        state = ABSENT;
}

void np_quick_exit_remove_capture(void)
{
    if (--captures > 0 || !leave_standby(DISMISSED))
        return;
    pthread_join(thread, NULL);
    state = ABSENT;
}

static void forget_thread(void)
{
    captures = 0;
    state = ABSENT;
    sem_init(&changed, 0, 0);
}
NP_IN_FORKED_CHILD(forget_thread)
