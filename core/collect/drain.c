#include "collect/drain.h"

void np_consumer_drain(NpConsumer *consumer, uint64_t mark, NpBatchReader read, void *data)
{
    NpPoolBatch batch;
    do {
        batch = np_consumer_take(consumer, NP_FROM_ALL);
        read(data, &batch);
        np_consumer_release(consumer);
    } while (batch.through < mark);
}

typedef struct {
    NpAudience audience;
    NpEntryReader read;
    void *data;
} EntryWalk;

static void read_entries(void *data, const NpPoolBatch *batch)
{
    const EntryWalk walk = *(EntryWalk *)data;
    for (const NpEntrySpan *span = batch->spans; span < batch->spans + batch->count; span++)
        for (const NpEntry *entry = span->begin; entry < span->end; entry = np_entry_next(entry))
            if (entry->audience & walk.audience)
                walk.read(walk.data, entry);
}

void np_consumer_drain_entries(NpConsumer *consumer, NpEntryReader read, void *data)
{
    EntryWalk walk = {np_consumer_audience(consumer), read, data};
    np_consumer_drain(consumer, np_consumer_mark(), read_entries, &walk);
}
