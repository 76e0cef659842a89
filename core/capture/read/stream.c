#include "capture/read/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#define MAX_LISTED 10
#define QUIET UINT_MAX /* The value of NpStream.listed that marks a quiet copy. */

static const NpSlice *slice_at(const NpStream *stream, guint index)
{
    return &g_array_index(stream->slices, NpSlice, index);
}

/* A text such as "device_0/data/hbm.data.0.slice_3, offset 96". */
static char *describe_place(const NpStream *stream, uint64_t offset)
{
    if (stream->slices->len == 0)
        return g_strdup(stream->counts->stream);
    guint index = 0;
    for (; index + 1 < stream->slices->len && offset >= slice_at(stream, index)->size; index++)
        offset -= slice_at(stream, index)->size;
    const NpSlice *slice = slice_at(stream, index);
    if (slice->bytes)
        return g_strdup_printf("%s in the job's pool, offset %" PRIu64, stream->counts->stream,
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
        np_completeness_problem_in(completeness, NP_PROBLEM_AT_PLACE,
                                   "%s: further places are counted, but not listed",
                                   stream->counts->stream);
        return;
    }
    g_autofree char *place = describe_place(stream, offset);
    np_completeness_problem_in(completeness, NP_PROBLEM_AT_PLACE, "%s: %s", place, cause);
}

void np_stream_damage(NpStream *stream, uint64_t offset, uint64_t records, const char *cause)
{
    stream->counts->damaged += (int64_t)records;
    np_stream_problem(stream, offset, cause);
}

uint64_t np_stream_size(const NpStream *stream)
{
    uint64_t size = 0;
    for (guint i = 0; i < stream->slices->len; i++)
        size += slice_at(stream, i)->size;
    return size;
}

NpStream *np_stream_quiet_copy(const NpStream *stream)
{
    NpStream *copy = g_new(NpStream, 1);
    *copy = *stream;
    copy->slices = g_array_new(FALSE, FALSE, sizeof(NpSlice));
    g_array_append_vals(copy->slices, stream->slices->data, stream->slices->len);
    copy->counts = g_memdup(stream->counts, sizeof *stream->counts);
    copy->listed = QUIET;
    return copy;
}

void np_stream_free_copy(NpStream *copy)
{
    g_array_unref(copy->slices);
    g_free(copy->counts);
    g_free(copy);
}

void np_stream_advance_progress(const NpStream *stream, uint64_t bytes)
{
    const NpReadProgress *progress = stream->folder->progress;
    if (progress->advance && stream->listed != QUIET)
        progress->advance(bytes, progress->user);
}

void np_stream_file_close(NpStreamFile *file)
{
    if (file->fd >= 0)
        close(file->fd);
    file->fd = -1;
}

/* The slice that holds the offset, or NULL. Sets `after_gap` on the way into one that has it. */
static const NpSlice *find_slice(NpStreamFile *file, uint64_t offset, gboolean *after_gap)
{
    const NpStream *stream = file->stream;
    while (offset < file->slice_offset) {
        np_stream_file_close(file);
        file->slice_offset -= slice_at(stream, --file->slice)->size;
    }
    while (file->slice < stream->slices->len) {
        const NpSlice *slice = slice_at(stream, file->slice);
        if (offset - file->slice_offset < slice->size)
            return slice;
        np_stream_file_close(file);
        file->slice_offset += slice->size;
        *after_gap |= ++file->slice < stream->slices->len && slice[1].after_gap;
    }
    return NULL;
}

/* Reads no further than the end of `slice`, which find_slice gave for the offset. */
static ssize_t read_slice(NpStreamFile *file, const NpSlice *slice, uint64_t offset, void *into,
                          size_t size)
{
    offset -= file->slice_offset;
    size = MIN(size, slice->size - offset);
    if (slice->bytes) {
        memcpy(into, slice->bytes + offset, size);
        return (ssize_t)size;
    }
    if (file->fd < 0)
        file->fd = open(slice->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    return file->fd < 0 ? -1 : TEMP_FAILURE_RETRY(pread(file->fd, into, size, (off_t)offset));
}

gboolean np_stream_file_read(NpStreamFile *file, uint64_t offset, void *into, size_t size)
{
    for (size_t done = 0; done < size;) {
        gboolean after_gap = FALSE;
        const NpSlice *slice = find_slice(file, offset + done, &after_gap);
        errno = 0;
        ssize_t got =
            slice ? read_slice(file, slice, offset + done, (char *)into + done, size - done) : 0;
        if (got <= 0)
            return FALSE;
        done += (size_t)got;
    }
    return TRUE;
}

NpWindow np_window_open(NpStream *stream)
{
    stream->counts->decoded = TRUE;
    return (NpWindow){.bytes = g_malloc(NP_WINDOW_SIZE),
                      .run_ends = TRUE,
                      .end = UINT64_MAX,
                      .counts_progress = TRUE,
                      .stream = stream,
                      .file = {stream, -1}};
}

void np_window_close(NpWindow *window)
{
    np_stream_file_close(&window->file);
    g_clear_pointer(&window->bytes, g_free);
}

/* The slice ends here, so that later offsets still name the right file. */
static void give_up_slice(NpWindow *window, const char *cause)
{
    NpStream *stream = window->stream;
    NpSlice *slice = &g_array_index(stream->slices, NpSlice, window->file.slice);
    g_autofree char *line = g_strconcat("cannot be read: ", cause, NULL);
    np_stream_problem(stream, window->offset + window->size, line);
    slice->size = window->offset + window->size - window->file.slice_offset;
    if (window->file.slice + 1 < stream->slices->len)
        slice[1].after_gap = TRUE;
}

/* False when the run is at its end. A gap before the window's first byte ends nothing. */
static gboolean fill(NpWindow *window)
{
    for (;;) {
        uint64_t offset = window->offset + window->size;
        gboolean after_gap = FALSE;
        const NpSlice *slice = find_slice(&window->file, offset, &after_gap);
        if (!slice || offset >= window->end || (after_gap && window->size > 0))
            return FALSE;
        size_t wanted = MIN(NP_WINDOW_SIZE - window->size, window->end - offset);
        if (wanted == 0)
            return TRUE;
        ssize_t got =
            read_slice(&window->file, slice, offset, window->bytes + window->size, wanted);
        if (got <= 0) {
            give_up_slice(window, got < 0 ? g_strerror(errno) : "it has become shorter");
            continue;
        }
        window->size += (size_t)got;
        if (window->counts_progress)
            np_stream_advance_progress(window->stream, (uint64_t)got);
    }
}

gboolean np_window_advance(NpWindow *window, size_t used)
{
    if (window->run_ends)
        used = window->size;
    window->size -= used;
    window->offset += used;
    memmove(window->bytes, window->bytes + used, window->size);
    window->run_ends = !fill(window);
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

gboolean np_stream_has_holes(const NpStream *stream)
{
    for (guint i = stream->counts->aged_out ? 1 : 0; i < stream->slices->len; i++)
        if (slice_at(stream, i)->after_gap)
            return TRUE;
    return stream->counts->damaged || stream->counts->dropped;
}

gboolean np_stream_has_losses(const NpStream *stream)
{
    return stream && (np_stream_has_holes(stream) || stream->counts->aged_out);
}
