#include "collect/stream-sorter.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/log.h"
#include "collect/names.h"

enum {
    PATIENCE_MS = 1000,
    RETRY_MS = 50
};

struct NpStreamSorter {
    NpPoolFile *pool;
    const NpRouter *router;
    NpSlices *slices;
    NpRetention *retention;
    char *failure;
    bool failing;      /* The last batch lost records, so the next does not wait for the disk. */
    bool lost_records; /* This batch has lost records. */
    NpCheckpoint checkpoint;
    uint32_t ends[NP_STREAMS_MAX + 1]; /* Where each stream's part of `sorted` ends. */
    uint16_t destinations[NP_BATCH_MAX / sizeof(NpEntry)];
    char sorted[NP_BATCH_MAX];
};

static void note_position(NpStreamSorter *sorter, size_t chunk, uint32_t taken)
{
    sorter->checkpoint.chunks[chunk].sequence = sorter->pool->chunks[chunk].sequence;
    sorter->checkpoint.chunks[chunk].taken = taken;
}

static void commit(NpStreamSorter *sorter)
{
    sorter->checkpoint.stream_count = sorter->router->state->stream_count;
    np_writer_state_commit(sorter->router->state, &sorter->checkpoint);
}

NpStreamSorter *np_stream_sorter_new(const char *capture, NpPoolFile *pool, const NpRouter *router,
                                     NpRetention *retention)
{
    NpStreamSorter *sorter = g_try_new0(NpStreamSorter, 1);
    if (!sorter)
        return NULL;
    sorter->pool = pool;
    sorter->router = router;
    sorter->slices = np_slices_new(capture, router->state, retention);
    sorter->retention = retention;
    for (size_t chunk = 0; chunk < NP_CHUNKS; chunk++) {
        /* The sequence first: if the chunk is reused meanwhile, this position no longer applies. */
        note_position(sorter, chunk, 0);
        sorter->checkpoint.chunks[chunk].taken = pool->chunks[chunk].used;
    }
    commit(sorter);
    return sorter;
}

void np_stream_sorter_free(NpStreamSorter *sorter)
{
    np_slices_free(sorter->slices);
    g_free(sorter->failure);
    g_free(sorter);
}

static bool append(NpStreamSorter *sorter, uint32_t stream, const char *bytes, size_t size)
{
    NpStreamPosition *position = &sorter->checkpoint.streams[stream];
    g_autoptr(GError) error = NULL;
    /* A ring is always on, so it gives up its records before it would hold up the job. */
    int patience_ms = sorter->retention->keep_ns ? 0 : PATIENCE_MS;
    for (int waited_ms = 0;
         !np_slices_append(sorter->slices, stream, position, bytes, size, &error);
         waited_ms += RETRY_MS) {
        if (sorter->failing || waited_ms >= patience_ms || error->code == NP_ERROR_UNSUPPORTED)
            break;
        g_clear_error(&error);
        g_usleep((gulong)RETRY_MS * 1000);
    }
    if (!error)
        return true;

    sorter->failing = sorter->lost_records = true;
    position->unwritten += size;
    sorter->retention->dropped_ns = np_clock_ns(CLOCK_MONOTONIC_RAW);
    if (stream <= NP_STREAM_TYPE_NAMES)
        sorter->router->state->names_missing = true;
    if (!sorter->failure) {
        sorter->failure = g_strdup(error->message);
        np_log("%s; records are being dropped, and counted", error->message);
    }
    return false;
}

/* Finds each entry's stream. Leaves in `ends` where each stream's part begins; returns the total.
 */
static size_t measure(NpStreamSorter *sorter, const NpPoolBatch *batch)
{
    memset(sorter->ends, 0, sizeof sorter->ends);
    uint16_t *destination = sorter->destinations;
    /* Calls are the commonest entries, and their header alone decides their stream. */
    const NpEntry *last_call = NULL;
    uint16_t call_stream = NP_STREAM_NONE;
    for (const NpEntrySpan *span = batch->spans; span < batch->spans + batch->count; span++) {
        for (const NpEntry *entry = span->begin; entry < span->end; entry = np_entry_next(entry)) {
            if (entry->kind == NP_ENTRY_API &&
                (!last_call || memcmp(entry, last_call, sizeof *entry) != 0)) {
                last_call = entry;
                call_stream = np_router_stream(sorter->router, entry, np_entry_payload(entry));
            }
            *destination = entry->kind == NP_ENTRY_API
                               ? call_stream
                               : np_router_stream(sorter->router, entry, np_entry_payload(entry));
            sorter->ends[*destination++] += entry->size - np_entry_preamble(entry);
        }
    }
    uint32_t total = 0;
    for (uint32_t stream = 0, count = sorter->router->state->stream_count; stream < count;
         stream++) {
        uint32_t size = sorter->ends[stream];
        sorter->ends[stream] = total;
        total += size;
    }
    return total;
}

static void sort(NpStreamSorter *sorter, const NpPoolBatch *batch)
{
    const uint16_t *destination = sorter->destinations;
    for (const NpEntrySpan *span = batch->spans; span < batch->spans + batch->count; span++) {
        for (const NpEntry *entry = span->begin; entry < span->end; entry = np_entry_next(entry)) {
            uint16_t stream = *destination++;
            if (stream == NP_STREAM_NONE)
                continue;
            uint32_t skip = np_entry_preamble(entry), size = entry->size - skip;
            memcpy(sorter->sorted + sorter->ends[stream],
                   (const char *)np_entry_payload(entry) + skip, size);
            sorter->ends[stream] += size;
        }
        size_t chunk = np_chunk_holding(sorter->pool, span->begin);
        if (chunk < NP_CHUNKS) /* Recovery knows nothing of the overflow chunks. */
            note_position(sorter, chunk,
                          (const char *)span->end - np_chunk_bytes(sorter->pool, chunk));
    }
}

void np_stream_sorter_write(NpStreamSorter *sorter, const NpPoolBatch *batch)
{
    if (batch->count == 0)
        return;
    size_t total = measure(sorter, batch);
    sort(sorter, batch);
    np_slices_make_room(sorter->slices, total);
    sorter->lost_records = false;
    for (uint32_t stream = 0, begin = 0; begin < total; begin = sorter->ends[stream++])
        if (sorter->ends[stream] > begin)
            append(sorter, stream, sorter->sorted + begin, sorter->ends[stream] - begin);
    for (uint32_t stream = 0; stream < sorter->checkpoint.stream_count; stream++)
        np_slices_end_if_old(sorter->slices, stream, &sorter->checkpoint.streams[stream]);
    sorter->failing = sorter->lost_records;
    commit(sorter);
}

void np_stream_sorter_end_runs(NpStreamSorter *sorter, uint32_t device)
{
    g_autofree char *folder = g_strdup_printf("device_%u/", device);
    for (uint32_t stream = 0; stream < sorter->checkpoint.stream_count; stream++)
        if (g_str_has_prefix(sorter->router->state->streams[stream].name, folder))
            np_slices_end_run(sorter->slices, stream, &sorter->checkpoint.streams[stream]);
    commit(sorter);
}

typedef struct {
    NpStreamSorter *sorter;
    uint32_t stream;
    size_t size;
} Lines;

static bool write_lines(Lines *lines)
{
    np_slices_make_room(lines->sorter->slices, lines->size);
    bool written = lines->size == 0 ||
                   append(lines->sorter, lines->stream, lines->sorter->sorted, lines->size);
    commit(lines->sorter);
    lines->size = 0;
    return written;
}

static bool add_line(void *data, const char *line, size_t size)
{
    Lines *lines = data;
    if (lines->size + size > sizeof lines->sorter->sorted && !write_lines(lines))
        return false;
    memcpy(lines->sorter->sorted + lines->size, line, size);
    lines->size += size;
    return true;
}

void np_stream_sorter_complete_names(NpStreamSorter *sorter)
{
    if (!atomic_exchange(&sorter->router->state->names_missing, false))
        return;
    Lines types = {sorter, NP_STREAM_TYPE_NAMES}, names = {sorter, NP_STREAM_NAMES};
    if (np_names_visit(NP_ENTRY_TYPE_NAME, add_line, &types) && write_lines(&types) &&
        np_names_visit(NP_ENTRY_NAME, add_line, &names))
        write_lines(&names);
}

const char *np_stream_sorter_failure(const NpStreamSorter *sorter)
{
    return sorter->failure;
}

gboolean np_stream_sorter_finish(NpStreamSorter *sorter, GError **error)
{
    for (uint32_t stream = 0; stream < sorter->checkpoint.stream_count; stream++)
        if (!np_slices_finish(sorter->slices, stream, &sorter->checkpoint.streams[stream], error))
            return FALSE;
    return TRUE;
}
