#include "base/fork.h"

#include "base/clock.h"
#include "base/keep-errno.h"

#include <pthread.h>
#include <stdatomic.h>

#define IDLE_WAIT_NS (200 * NP_NS_PER_MS)

static NpForkHandlers *first, **last = &first; /* Written only by constructors. */

/* Our threads by kind. The restartable ones that are idle are left out. */
static atomic_int threads[NP_THREAD_RESTARTABLE + 1];

/* Forks in progress that keep idle threads from going back to work. */
static atomic_int holding_forks;
static _Thread_local bool holds_threads;

static bool disabled; /* Written only while a child has one thread. */

void np_fork_register(NpForkHandlers *handlers)
{
    *last = handlers;
    last = &handlers->next;
}

bool np_in_forked_child(void)
{
    return disabled;
}

void np_fork_disable_child(void)
{
    disabled = true;
}

void np_fork_count_thread(NpThreadKind kind, int change)
{
    threads[kind] += change;
}

static void pause_briefly(void)
{
    nanosleep(&(struct timespec){.tv_nsec = NP_NS_PER_MS / 10}, NULL);
}

void np_thread_begin_idle(void)
{
    threads[NP_THREAD_RESTARTABLE]--;
}

void np_thread_end_idle(void)
{
    NP_KEEP_ERRNO;
    for (;; np_thread_begin_idle()) {
        while (holding_forks)
            pause_briefly();
        threads[NP_THREAD_RESTARTABLE]++;
        if (!holding_forks)
            return;
    }
}

static void before_fork(void)
{
    NP_KEEP_ERRNO;
    holds_threads = !disabled && !threads[NP_THREAD_BINDING];
    holding_forks += holds_threads;
    int64_t deadline = np_clock_ns(CLOCK_MONOTONIC) + IDLE_WAIT_NS;
    while (holds_threads && threads[NP_THREAD_RESTARTABLE] &&
           np_clock_ns(CLOCK_MONOTONIC) < deadline)
        pause_briefly();
    for (const NpForkHandlers *each = first; each; each = each->next)
        if (each->before)
            each->before();
}

static void resume_parent(void)
{
    for (const NpForkHandlers *each = first; each; each = each->next)
        if (each->in_parent)
            each->in_parent();
    holding_forks -= holds_threads;
}

static void enter_child(void)
{
    NP_KEEP_ERRNO;
    disabled = disabled || threads[NP_THREAD_BINDING] || threads[NP_THREAD_RESTARTABLE];
    threads[NP_THREAD_BINDING] = threads[NP_THREAD_RESTARTABLE] = holding_forks = 0;
    for (const NpForkHandlers *each = first; each; each = each->next)
        if (each->in_child)
            each->in_child();
}

__attribute__((constructor(101))) static void watch_forks(void)
{
    pthread_atfork(before_fork, resume_parent, enter_child);
}
