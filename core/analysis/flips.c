#include "analysis/flips.h"

#include "base/sort.h"

typedef struct {
    uint32_t stream;
    uint32_t first; /* The index of its first flip in `flips`. */
    uint32_t count;
    uint32_t batch;
    uint32_t previous_task;
} Stream;

static bool flip_precedes(const void *first, const void *second, const void *user G_GNUC_UNUSED)
{
    const NpFlip *a = first;
    const NpFlip *b = second;
    return a->stream != b->stream ? a->stream < b->stream : a->time_ns < b->time_ns;
}

NpBatchCounter np_batch_counter(const GArray *flips)
{
    NpBatchCounter counter = {g_array_new(FALSE, FALSE, sizeof(NpFlip)),
                              np_row_set(sizeof(Stream), sizeof(uint32_t))};
    g_array_append_vals(counter.flips, flips->data, flips->len);
    np_sort_array(counter.flips, flip_precedes);
    for (guint i = 0; i < counter.flips->len; i++) {
        Stream *stream =
            np_row_set_get(&counter.streams, &g_array_index(counter.flips, NpFlip, i).stream);
        if (stream->count++ == 0)
            stream->first = i;
        stream->previous_task = NP_NONE;
    }
    return counter;
}

void np_batch_counter_clear(NpBatchCounter *counter)
{
    g_clear_pointer(&counter->flips, g_array_unref);
    np_row_set_clear(&counter->streams);
}

uint32_t np_batch_counter_next(NpBatchCounter *counter, NpTaskKey key, int64_t time_ns)
{
    Stream *stream = np_row_set_lookup(&counter->streams, &key.stream);
    if (!stream)
        return 0;
    const NpFlip *flips = &g_array_index(counter->flips, NpFlip, stream->first);
    while (stream->batch < stream->count &&
           np_is_after_flip(&flips[stream->batch], stream->previous_task, key.task, time_ns)) {
        stream->batch++;
        stream->previous_task = NP_NONE;
    }
    stream->previous_task = key.task;
    return stream->batch;
}

uint32_t np_batch_counter_flips(const NpBatchCounter *counter, uint32_t stream)
{
    const Stream *row = np_row_set_lookup(&counter->streams, &stream);
    return row ? row->count : 0;
}
