#include "capture/write/slices.h"

#include "base/error.h"
#include "capture/write/files.h"

#include <sys/stat.h>
#include <unistd.h>

enum {
    SLICE_SIZE = 2 << 20,     /* A slice ends with the write that reaches this. */
    SLICE_OVERHEAD = 8 << 10, /* Its .done file, and its last block. */
    METADATA_ALLOWANCE = 2 << 20,
};

typedef struct {
    uint32_t stream;
    uint32_t slice;
    uint64_t size;
} FinishedSlice;

struct NpSlices {
    const char *capture;
    NpLedger *ledger;
    uint64_t limit;
    uint64_t stored;
    GQueue deletable; /* FinishedSlice, oldest first. Kept only under a limit. */
};

char *np_slice_path(const char *capture, const char *stream, uint32_t slice)
{
    return g_strdup_printf("%s/%s.slice_%u", capture, stream, slice);
}

NpSlices *np_slices_new(const char *capture, NpLedger *ledger, uint64_t limit)
{
    NpSlices *slices = g_new(NpSlices, 1);
    *slices = (NpSlices){capture, ledger, limit, METADATA_ALLOWANCE, G_QUEUE_INIT};
    return slices;
}

void np_slices_free(NpSlices *slices)
{
    g_queue_clear_full(&slices->deletable, g_free);
    g_free(slices);
}

static gboolean fits(const NpSlices *slices, size_t size)
{
    return slices->limit == 0 || slices->stored + size <= slices->limit;
}

void np_slices_make_room(NpSlices *slices, size_t size)
{
    size += (size_t)slices->ledger->stream_count * SLICE_OVERHEAD;
    while (!fits(slices, size) && !g_queue_is_empty(&slices->deletable)) {
        g_autofree FinishedSlice *oldest = g_queue_pop_head(&slices->deletable);
        NpLedgerStream *stream = &slices->ledger->streams[oldest->stream];
        g_autofree char *path = np_slice_path(slices->capture, stream->name, oldest->slice);
        g_autofree char *done_path = g_strconcat(path, ".done", NULL);
        if (unlink(path) != 0)
            continue;
        unlink(done_path);
        stream->aged_out += oldest->size;
        slices->stored -= oldest->size + SLICE_OVERHEAD;
    }
}

static gboolean may_age(const char *stream)
{
    return !strstr(stream, "unaging") && !strstr(stream, "training_trace");
}

static void begin_next_slice(NpSlices *slices, uint32_t stream, NpStreamPosition *position)
{
    if (slices->limit && may_age(slices->ledger->streams[stream].name)) {
        FinishedSlice *finished = g_new(FinishedSlice, 1);
        *finished = (FinishedSlice){stream, position->slice, position->size};
        g_queue_push_tail(&slices->deletable, finished);
    }
    position->slice++;
    position->size = 0;
}

gboolean np_slices_append(NpSlices *slices, uint32_t stream, NpStreamPosition *position,
                          const void *bytes, size_t size, GError **error)
{
    const char *name = slices->ledger->streams[stream].name;
    g_autofree char *path = np_slice_path(slices->capture, name, position->slice);
    if (!fits(slices, size))
        return np_fail(error, NP_ERROR_UNSUPPORTED,
                       "%s has reached its storage limit, and nothing in it may be deleted",
                       slices->capture);
    if (!np_file_write_at(path, position->size, bytes, size, error))
        return FALSE;
    slices->stored += size + (position->size == 0 ? SLICE_OVERHEAD : 0);
    position->size += size;
    position->written += size;

    /* If the .done file cannot be written, the slice goes on and the next write tries again. */
    if (position->size >= SLICE_SIZE && np_file_mark_done(path, position->size, NULL))
        begin_next_slice(slices, stream, position);
    return TRUE;
}

void np_slices_end_run(NpSlices *slices, uint32_t stream, NpStreamPosition *position)
{
    if (position->written == 0)
        return;
    /* Where the current slice is still empty, the run ended with the one before it. */
    g_autofree char *path = np_slice_path(slices->capture, slices->ledger->streams[stream].name,
                                          position->slice - (position->size == 0));
    struct stat status;
    if (stat(path, &status) == 0 && np_file_mark_stopped(path, status.st_size, NULL) &&
        position->size > 0)
        begin_next_slice(slices, stream, position);
}

gboolean np_slices_finish(NpSlices *slices, uint32_t stream, const NpStreamPosition *position,
                          GError **error)
{
    g_autofree char *path =
        np_slice_path(slices->capture, slices->ledger->streams[stream].name, position->slice);
    if (position->size > 0)
        return np_file_mark_done(path, position->size, error);
    unlink(path); /* A failed write may have left it empty. */
    return TRUE;
}
