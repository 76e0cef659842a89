#include "base/guest.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    const char *name;
    void *(*run)(void *);
    void *argument;
} ThreadStart;

static atomic_int running_threads; /* A count only: it orders nothing. */
static bool forked;                /* Written only while the child has one thread. */

static void *run_thread(void *data)
{
    ThreadStart start = *(ThreadStart *)data;
    free(data);
    pthread_setname_np(pthread_self(), start.name);
    void *result = start.run(start.argument);
    running_threads--;
    return result;
}

bool np_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument)
{
    ThreadStart *start = malloc(sizeof *start);
    if (!start)
        return false;
    *start = (ThreadStart){name, run, argument};

    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    running_threads++;
    int failure = pthread_create(thread, NULL, run_thread, start);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (failure) {
        running_threads--;
        free(start);
        errno = failure;
    }
    return !failure;
}

ssize_t np_write_without_signal(int fd, const void *bytes, size_t size)
{
    sigset_t raised, previous, pending;
    sigemptyset(&raised);
    sigaddset(&raised, SIGPIPE);
    sigaddset(&raised, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &raised, &previous);
    sigpending(&pending);

    ssize_t written = write(fd, bytes, size);
    NP_KEEP_ERRNO;
    if (written < 0 && (errno == EPIPE || errno == EFBIG)) {
        /* Take back our own signal, but not one that the host already had pending. */
        int number = errno == EPIPE ? SIGPIPE : SIGXFSZ;
        sigemptyset(&raised);
        sigaddset(&raised, number);
        if (!sigismember(&pending, number))
            sigtimedwait(&raised, NULL, &(struct timespec){0});
    }
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return written;
}

static void note_fork(void)
{
    forked = forked || running_threads > 0;
}

__attribute__((constructor(101))) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, note_fork);
}

bool np_in_forked_child(void)
{
    return forked;
}
