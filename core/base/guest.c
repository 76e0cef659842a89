#include "base/guest.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    const char *name;
    void *(*run)(void *);
    void *argument;
    NpThreadKind kind;
} ThreadStart;

static void *run_thread(void *data)
{
    ThreadStart start = *(ThreadStart *)data;
    free(data);
    pthread_setname_np(pthread_self(), start.name);
    void *result = start.run(start.argument);
    np_fork_count_thread(start.kind, -1);
    return result;
}

static bool start_thread(pthread_t *thread, ThreadStart what)
{
    ThreadStart *start = malloc(sizeof *start);
    if (!start)
        return false;
    *start = what;

    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    np_fork_count_thread(what.kind, 1);
    int failure = pthread_create(thread, NULL, run_thread, start);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (failure) {
        np_fork_count_thread(what.kind, -1);
        free(start);
        errno = failure;
    }
    return !failure;
}

bool np_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument)
{
    return start_thread(thread, (ThreadStart){name, run, argument, NP_THREAD_BINDING});
}

bool np_thread_start_restartable(pthread_t *thread, const char *name, void *(*run)(void *),
                                 void *argument)
{
    return start_thread(thread, (ThreadStart){name, run, argument, NP_THREAD_RESTARTABLE});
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
