/* Independent jobs on several threads. */
#pragma once

#include <stddef.h>

/* Runs jobs 0 to `count` - 1, started in order, on up to `threads` threads with the caller's. */
void np_run_jobs(size_t count, unsigned threads, void (*run)(size_t job, void *user), void *user);

/* How many threads are worth starting here. */
unsigned np_useful_threads(void);

/*
 * How many of these captures to read at once. They share the threads, and with those the chunks in
 * flight, so that memory has one bound for any number of captures.
 */
unsigned np_captures_at_once(size_t count, unsigned threads);
