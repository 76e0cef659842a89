#include "capture/read/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#define MAX_LISTED 10

static const NpSlice *slice_at(const NpStream *stream, guint index)
{
    return &g_array_index(stream->slices, NpSlice, index);
}

char *np_stream_place(const NpStream *stream, uint64_t offset)
{
    if (stream->slices->len == 0)
        return g_strdup(stream->tally->stream);
    guint index = 0;
    for (; index + 1 < stream->slices->len && offset >= slice_at(stream, index)->size; index++)
        offset -= slice_at(stream, index)->size;
    const NpSlice *slice = slice_at(stream, index);
    if (slice->bytes)
        return g_strdup_printf("%s in the job's pool, offset %" PRIu64, stream->tally->stream,
                               offset);
    g_autofree char *file = g_path_get_basename(slice->path);
    return g_strdup_printf("%s/data/%s, offset %" PRIu64, stream->folder->name, file, offset);
}

void np_stream_problem(NpStream *stream, uint64_t offset, const char *cause)
{
    NpCompleteness *completeness = stream->folder->completeness;
    if (stream->listed > MAX_LISTED)
        return;
    if (stream->listed++ == MAX_LISTED) {
        np_completeness_problem(completeness, "%s: further places are counted, but not listed",
                                stream->tally->stream);
        return;
    }
    g_autofree char *place = np_stream_place(stream, offset);
    np_completeness_problem(completeness, "%s: %s", place, cause);
}

void np_stream_damage(NpStream *stream, uint64_t offset, uint64_t records, const char *cause)
{
    stream->tally->damaged += (int64_t)records;
    np_stream_problem(stream, offset, cause);
}

NpWindow np_window_open(NpStream *stream)
{
    stream->tally->decoded = TRUE;
    return (NpWindow){
        .bytes = g_malloc(NP_WINDOW_SIZE), .run_ends = TRUE, .stream = stream, .fd = -1};
}

static void leave_slice(NpWindow *window)
{
    if (window->fd >= 0)
        close(window->fd);
    window->fd = -1;
    window->slice++;
    window->slice_read = 0;
}

void np_window_close(NpWindow *window)
{
    leave_slice(window);
    g_clear_pointer(&window->bytes, g_free);
}

static ssize_t read_slice(NpWindow *window, const NpSlice *slice, size_t size)
{
    uint8_t *into = window->bytes + window->size;
    if (slice->bytes) {
        memcpy(into, slice->bytes + window->slice_read, size);
        return (ssize_t)size;
    }
    if (window->fd < 0)
        window->fd = open(slice->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    return window->fd < 0 ? -1 : TEMP_FAILURE_RETRY(read(window->fd, into, size));
}

/* The slice ends here, so that later offsets still name the right file. */
static void give_up_slice(NpWindow *window, const char *cause)
{
    NpStream *stream = window->stream;
    NpSlice *slice = &g_array_index(stream->slices, NpSlice, window->slice);
    g_autofree char *line = g_strconcat("cannot be read: ", cause, NULL);
    np_stream_problem(stream, window->offset + window->size, line);
    slice->size = window->slice_read;
    if (window->slice + 1 < stream->slices->len)
        slice[1].after_gap = TRUE;
}

/* False when the run is at its end. */
static gboolean fill(NpWindow *window)
{
    const NpStream *stream = window->stream;
    const NpReadProgress *progress = stream->folder->progress;
    while (window->slice < stream->slices->len) {
        const NpSlice *slice = slice_at(stream, window->slice);
        if (window->slice_read == slice->size) {
            leave_slice(window);
            if (window->slice < stream->slices->len && slice[1].after_gap)
                return FALSE;
            continue;
        }
        size_t wanted = MIN(NP_WINDOW_SIZE - window->size, slice->size - window->slice_read);
        if (wanted == 0)
            return TRUE;
        ssize_t got = read_slice(window, slice, wanted);
        if (got <= 0) {
            give_up_slice(window, got < 0 ? g_strerror(errno) : "it has become shorter");
            continue;
        }
        window->size += (size_t)got;
        window->slice_read += (size_t)got;
        if (progress->advance)
            progress->advance((uint64_t)got, progress->user);
    }
    return FALSE;
}

gboolean np_window_advance(NpWindow *window, size_t used)
{
    if (window->run_ends)
        used = window->size;
    window->size -= used;
    window->offset += used;
    memmove(window->bytes, window->bytes + used, window->size);
    do
        window->run_ends = !fill(window);
    while (window->size == 0 && window->slice < window->stream->slices->len);
    return window->size > 0;
}

void np_stream_read(NpStream *stream, void (*take)(const NpPiece *piece, void *user), void *user)
{
    g_auto(NpWindow) window = np_window_open(stream);
    gboolean after_gap = stream->slices->len > 0 && slice_at(stream, 0)->after_gap;
    while (np_window_advance(&window, window.size)) {
        take(&(NpPiece){window.bytes, window.size, window.offset, after_gap}, user);
        after_gap = window.run_ends;
    }
}

gboolean np_stream_has_losses(const NpStream *stream)
{
    if (!stream)
        return FALSE;
    for (guint i = 0; i < stream->slices->len; i++)
        if (slice_at(stream, i)->after_gap)
            return TRUE;
    return stream->tally->damaged || stream->tally->dropped || stream->tally->aged_out;
}
