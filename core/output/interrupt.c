#include "output/interrupt.h"

#include <signal.h>

#include "archive/scratch.h"
#include "base/guest.h"
#include "output/output.h"

/* Sent to the watching thread alone, to end it. */
#define DISMISSAL SIGURG

struct NpInterruptGuard {
    sigset_t awaited, previous_mask;
    struct sigaction previous_on_size;
    pthread_t watcher;
    bool watching;
};

static void *watch(void *argument)
{
    const NpInterruptGuard *guard = argument;
    int number = DISMISSAL;
    sigwait(&guard->awaited, &number);
    if (number == DISMISSAL)
        return NULL;
    np_output_abandon_all();
    np_scratch_remove();
    signal(number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &guard->awaited, NULL);
    raise(number);
    return NULL;
}

NpInterruptGuard *np_interrupt_guard_new(void)
{
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP};
    NpInterruptGuard *guard = g_new0(NpInterruptGuard, 1);
    sigemptyset(&guard->awaited);
    sigaddset(&guard->awaited, DISMISSAL);
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        struct sigaction action;
        if (sigaction(endings[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&guard->awaited, endings[i]);
    }
    sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = SIG_IGN}, &guard->previous_on_size);
    guard->watching = np_thread_start(&guard->watcher, "npuprof-signals", watch, guard);
    pthread_sigmask(SIG_BLOCK, guard->watching ? &guard->awaited : NULL, &guard->previous_mask);
    return guard;
}

void np_interrupt_guard_free(NpInterruptGuard *guard)
{
    if (guard->watching) {
        pthread_kill(guard->watcher, DISMISSAL);
        pthread_join(guard->watcher, NULL);
    }
    pthread_sigmask(SIG_SETMASK, &guard->previous_mask, NULL);
    sigaction(SIGXFSZ, &guard->previous_on_size, NULL);
    g_free(guard);
}
