/* Writes to one descriptor from a thread of its own, so that no reader holds up the feed. */
#pragma once

#include "live/subscription/op-record.h"

typedef struct NpOutlet NpOutlet;

/* It writes to a duplicate of `fd`. NULL, with errno, on failure. */
NpOutlet *np_outlet_open(int fd);

/* False once the program has closed `fd`, or given its number to another file. */
bool np_outlet_writes_to(const NpOutlet *outlet, int fd);

/*
 * Queue a record, and wake the thread to write it. Neither waits. The thread signs the record; one
 * beyond the queue's limit counts as lost.
 */
void np_outlet_add(NpOutlet *outlet, const NpOpRecord *record);
void np_outlet_wake(NpOutlet *outlet);

/* Returns when all is written, or the reader has taken nothing for a second. */
void np_outlet_flush(NpOutlet *outlet);

/* Flushes and frees the outlet. A reader that has stalled still gets the rest when it reads on. */
void np_outlet_close(NpOutlet *outlet);

/* For the program's threads: waits while a reader is far behind, unless it has stalled for 1 s. */
void np_outlets_wait_for_room(void);
