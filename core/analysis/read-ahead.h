/* Runs a producer on a thread of its own, a few items ahead of its one consumer. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct NpReadAhead NpReadAhead;

/*
 * `produce` returns NULL at its end, and is not called after that. Without `threaded`, or if no
 * thread can be made, it runs when its item is asked for.
 */
NpReadAhead *np_read_ahead_new(void *(*produce)(void *self), void *self, GDestroyNotify free_item,
                               bool threaded);

/* The next item, which the caller owns, or NULL at the end. */
void *np_read_ahead_next(NpReadAhead *ahead);

/* Waits for the thread, after which the producer is the caller's again. */
void np_read_ahead_free(NpReadAhead *ahead);
