/* The threads that read captures. Threads inside a profiled program come from guest.h. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

/* Room for the kernel's frame with the widest vector registers, and for removing a few files. */
#define NP_SIGNAL_STACK_BYTES (64 << 10)

/*
 * Starts a thread, which the caller joins; false if none can be made. It has a spare stack for
 * signal handlers, so that the command can still clean up after the thread's own has overflowed.
 */
bool np_worker_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);

/* Runs jobs 0 to `count` - 1, started in order, on up to `threads` threads with the caller's. */
void np_run_jobs(size_t count, unsigned threads, void (*run)(size_t job, void *user), void *user);

/* How many threads are worth starting here. */
unsigned np_useful_threads(void);

/*
 * How many of these captures to read at once. They share the threads, and with those the chunks in
 * flight, so that memory has one bound for any number of captures.
 */
unsigned np_captures_at_once(size_t count, unsigned threads);
