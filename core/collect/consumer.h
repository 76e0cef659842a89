/*
 * A reader of the pool. The pool exists from the first consumer to the last.
 *
 * Producers wait for a consumer that is behind. After a second without progress it is stalled:
 * its oldest unread entries are dropped, for it alone, until it takes or releases a batch again.
 * The pump does not wait for one consumer: that loses device data once it is 34 MiB behind.
 */
#pragma once

#include "capture/write/entry.h"

#include <glib.h>
#include <stdbool.h>

#define NP_BATCH_MAX (1024 * 1024)

typedef struct NpConsumer NpConsumer;

typedef enum {
    NP_FROM_HOST = 1 << 0,
    NP_FROM_DEVICES = 1 << 1,
    NP_FROM_ALL = NP_FROM_HOST | NP_FROM_DEVICES,
} NpSources;

/* Consecutive entries of one producer. Skip those whose audience lacks your bit. */
typedef struct {
    const NpEntry *begin;
    const NpEntry *end;
} NpEntrySpan;

/* Each thread's entries come in its order, and each channel's. Threads have no common order. */
typedef struct {
    const NpEntrySpan *spans;
    size_t count;
    /* With this batch, all has been taken that was recorded before any mark up to `through`. */
    uint64_t through;
} NpPoolBatch;

/* Called for each entry that the consumer loses, on a producer, under the pool's lock. */
typedef void (*NpDropped)(void *data, const NpEntry *header, const void *payload);

NpConsumer *np_consumer_new(NpDropped dropped, void *data, GError **error);

/* Its device tasks must have stopped, and its thread must be out of these functions. */
void np_consumer_free(NpConsumer *consumer);

NpAudience np_consumer_audience(const NpConsumer *consumer);

/* Whether np_report's records go to this consumer. Off at first. */
void np_consumer_hear_reports(NpConsumer *consumer, bool hear);

/* Sleeps until a backlog has built up in `sources`, np_consumer_wake is called, or time is up. */
void np_consumer_wait(NpConsumer *consumer, NpSources sources, int64_t timeout_ns);
void np_consumer_wake(NpConsumer *consumer);

/*
 * Up to NP_BATCH_MAX bytes of what is new, from unfinished chunks too; it may be empty. It is valid
 * until np_consumer_release, which must come before the next take. One thread at a time.
 */
NpPoolBatch np_consumer_take(NpConsumer *consumer, NpSources sources);
void np_consumer_release(NpConsumer *consumer);

/* To flush: get a mark, then take until a batch taken after it has `through` >= the mark. */
uint64_t np_consumer_mark(void);
