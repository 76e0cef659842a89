#include "analysis/batches.h"

#include "analysis/sort.h"

typedef struct {
    uint32_t stream;
    uint32_t first; /* In `flips`. */
    uint32_t count;
    uint32_t batch; /* Where the walk back has got to. */
} Stream;

NpBatches np_batches(void)
{
    return (NpBatches){g_array_new(FALSE, FALSE, sizeof(NpFlip)),
                       np_row_set(sizeof(Stream), sizeof(uint32_t))};
}

void np_batches_clear(NpBatches *batches)
{
    g_clear_pointer(&batches->flips, g_array_unref);
    np_row_set_clear(&batches->streams);
}

void np_batches_add_flip(NpBatches *batches, NpFlip flip)
{
    g_array_append_val(batches->flips, flip);
}

static bool flip_precedes(const void *first, const void *second, const void *user G_GNUC_UNUSED)
{
    const NpFlip *a = first;
    const NpFlip *b = second;
    return a->stream != b->stream ? a->stream < b->stream : a->time_ns < b->time_ns;
}

void np_batches_close(NpBatches *batches)
{
    np_sort_array(batches->flips, flip_precedes);
    for (guint i = 0; i < batches->flips->len; i++) {
        Stream *stream =
            np_row_set_get(&batches->streams, &g_array_index(batches->flips, NpFlip, i).stream);
        if (stream->count == 0)
            stream->first = i;
        stream->batch = ++stream->count;
    }
}

/* The runtime may issue the first few ids of a new round before it issues the flip. */
static bool is_after(const NpFlip *flip, uint32_t task, int64_t time_ns)
{
    return time_ns > flip->time_ns || (!flip->destroys && task < flip->task);
}

uint32_t np_batches_step_back(NpBatches *batches, uint32_t stream, uint32_t task, int64_t time_ns)
{
    Stream *state = np_row_set_lookup(&batches->streams, &stream);
    if (!state)
        return 0;
    const NpFlip *flips = &g_array_index(batches->flips, NpFlip, state->first);
    while (state->batch > 0 && !is_after(&flips[state->batch - 1], task, time_ns))
        state->batch--;
    return state->batch;
}

uint32_t np_batches_flip_count(const NpBatches *batches, uint32_t stream)
{
    const Stream *state = np_row_set_lookup(&batches->streams, &stream);
    return state ? state->count : 0;
}
