/* Manners of a library in someone else's process: errno, signals and fork. */
#pragma once

#include "base/fork.h"
#include "base/keep-errno.h"

#include <pthread.h>
#include <stdbool.h>
#include <sys/types.h>

/* Starts a joinable thread that takes none of the host's signals. False, with errno, on failure. */
bool np_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);

/* Like np_thread_start, for a thread that a forked child can do without: see base/fork.h. */
bool np_thread_start_restartable(pthread_t *thread, const char *name, void *(*run)(void *),
                                 void *argument);

/* write(2) for the host's own threads: a closed pipe or a size limit gives only an error. */
ssize_t np_write_without_signal(int fd, const void *bytes, size_t size);
