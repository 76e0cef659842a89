/* The one loop in which consumers read the pool. One thread at a time for a consumer. */
#pragma once

#include "collect/consumer.h"

/*
 * Hands over batches until all has been read that was recorded before `mark`, which comes from
 * np_consumer_mark. There is at least one batch, though it may be empty.
 */
typedef void (*NpBatchReader)(void *data, const NpPoolBatch *batch);
void np_consumer_drain(NpConsumer *consumer, uint64_t mark, NpBatchReader read, void *data);

/* Hands over, one by one, the consumer's own entries that have been recorded so far. */
typedef void (*NpEntryReader)(void *data, const NpEntry *entry);
void np_consumer_drain_entries(NpConsumer *consumer, NpEntryReader read, void *data);
