#include "sorter.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    BUFFER_BYTES = 4 << 20,
    MERGE_BYTES = 2 << 20, /* The memory for the pieces of all runs in the file together. */
    LONGEST_MOVE = 48,     /* A record that belongs further back than this is sorted later. */
};

typedef struct {
    char *records;
    size_t used; /* Bytes. */
} Buffer;

/* Records in order: in one of the two buffers, or in the file. */
typedef struct {
    off_t start, end, unread; /* These are offsets in the file. */
    char *piece;
    const char *at, *piece_end;
} Run;

struct Sorter {
    size_t size;
    int64_t count;
    Buffer ordered, stragglers;
    int fd, error;
    off_t file_size;
    GArray *runs; /* Run */
    Run in_memory[2];
    size_t piece_size;
    Run **heap; /* The runs that have records left, the one with the least on top. */
    size_t heap_size;
};

static inline bool is_before(const void *left, const void *right)
{
    const SortKey *a = left, *b = right;
    return a->first != b->first ? a->first < b->first : a->second < b->second;
}

static int compare_keys(const void *a, const void *b)
{
    return is_before(b, a) - is_before(a, b);
}

Sorter *sorter_new(size_t size)
{
    Sorter *sorter = g_new(Sorter, 1);
    *sorter = (Sorter){
        .size = size,
        .ordered = {g_malloc(BUFFER_BYTES)},
        .stragglers = {g_malloc(BUFFER_BYTES)},
        .fd = -1,
        .runs = g_array_new(FALSE, FALSE, sizeof(Run)),
    };
    return sorter;
}

void sorter_free(Sorter *sorter)
{
    for (guint i = 0; i < sorter->runs->len; i++)
        g_free(g_array_index(sorter->runs, Run, i).piece);
    g_array_unref(sorter->runs);
    if (sorter->fd >= 0)
        close(sorter->fd);
    g_free(sorter->ordered.records);
    g_free(sorter->stragglers.records);
    g_free(sorter->heap);
    g_free(sorter);
}

static bool append_to_file(Sorter *sorter, const char *bytes, size_t size)
{
    if (sorter->fd < 0) {
        g_autofree char *path = g_build_filename(g_get_tmp_dir(), "npuprof-XXXXXX", NULL);
        sorter->fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
        if (sorter->fd < 0)
            return false;
        unlink(path);
    }
    for (size_t done = 0; done < size;) {
        ssize_t wrote = TEMP_FAILURE_RETRY(
            pwrite(sorter->fd, bytes + done, size - done, sorter->file_size + (off_t)done));
        if (wrote <= 0)
            return false;
        done += (size_t)wrote;
    }
    return true;
}

static void spill(Sorter *sorter, Buffer *buffer)
{
    if (append_to_file(sorter, buffer->records, buffer->used)) {
        Run run = {sorter->file_size, sorter->file_size + (off_t)buffer->used};
        g_array_append_val(sorter->runs, run);
        sorter->file_size = run.end;
    } else {
        sorter->error = errno;
    }
    buffer->used = 0;
}

static void sort_stragglers(Sorter *sorter)
{
    qsort(sorter->stragglers.records, sorter->stragglers.used / sorter->size, sorter->size,
          compare_keys);
}

void sorter_add(Sorter *sorter, const void *record)
{
    const size_t size = sorter->size;
    Buffer *buffer = &sorter->ordered;
    char *end = buffer->records + buffer->used, *place = end;
    if (buffer->used > LONGEST_MOVE * size && is_before(record, end - size) &&
        is_before(record, end - LONGEST_MOVE * size)) {
        buffer = &sorter->stragglers;
        place = buffer->records + buffer->used;
    } else {
        while (place > buffer->records && is_before(record, place - size))
            place -= size;
        if (place < end)
            memmove(place + size, place, (size_t)(end - place));
    }
    memcpy(place, record, size);
    sorter->count++;
    buffer->used += size;
    if (buffer->used + size <= BUFFER_BYTES)
        return;
    if (buffer == &sorter->stragglers)
        sort_stragglers(sorter);
    spill(sorter, buffer);
}

int64_t sorter_count(const Sorter *sorter)
{
    return sorter->count;
}

int sorter_error(const Sorter *sorter)
{
    return sorter->error;
}

/* False at the run's end. */
static bool read_piece(Sorter *sorter, Run *run)
{
    size_t size = MIN(sorter->piece_size, (size_t)(run->end - run->unread));
    if (size == 0)
        return false;
    if (!run->piece)
        run->piece = g_malloc(sorter->piece_size);
    ssize_t got = TEMP_FAILURE_RETRY(pread(sorter->fd, run->piece, size, run->unread));
    if (got != (ssize_t)size) {
        sorter->error = got < 0 ? errno : EIO;
        return false;
    }
    run->unread += got;
    run->at = run->piece;
    run->piece_end = run->piece + size;
    return true;
}

static inline void sift_down(Sorter *sorter, size_t at)
{
    Run **heap = sorter->heap;
    for (size_t child; (child = 2 * at + 1) < sorter->heap_size; at = child) {
        child += child + 1 < sorter->heap_size && is_before(heap[child + 1]->at, heap[child]->at);
        if (!is_before(heap[child]->at, heap[at]->at))
            return;
        Run *lesser = heap[child];
        heap[child] = heap[at];
        heap[at] = lesser;
    }
}

const void *sorter_rewind(Sorter *sorter)
{
    if (!sorter->heap) {
        sort_stragglers(sorter);
        sorter->heap = g_new(Run *, sorter->runs->len + 2);
        size_t share = CLAMP(MERGE_BYTES / (sorter->runs->len + 1), 4 << 10, 64 << 10);
        sorter->piece_size = MAX(share / sorter->size, 1) * sorter->size;
    }
    sorter->heap_size = 0;
    const Buffer *buffers[] = {&sorter->ordered, &sorter->stragglers};
    for (size_t i = 0; i < 2; i++) {
        sorter->in_memory[i] =
            (Run){.at = buffers[i]->records, .piece_end = buffers[i]->records + buffers[i]->used};
        if (buffers[i]->used)
            sorter->heap[sorter->heap_size++] = &sorter->in_memory[i];
    }
    for (guint i = 0; i < sorter->runs->len; i++) {
        Run *run = &g_array_index(sorter->runs, Run, i);
        run->unread = run->start;
        if (read_piece(sorter, run))
            sorter->heap[sorter->heap_size++] = run;
    }
    for (size_t i = sorter->heap_size; i-- > 0;)
        sift_down(sorter, i);
    return sorter->heap_size ? sorter->heap[0]->at : NULL;
}

const void *sorter_next(Sorter *sorter)
{
    if (sorter->heap_size == 0)
        return NULL;
    Run *run = sorter->heap[0];
    run->at += sorter->size;
    if (run->at == run->piece_end && !read_piece(sorter, run))
        sorter->heap[0] = sorter->heap[--sorter->heap_size];
    sift_down(sorter, 0);
    return sorter->heap_size ? sorter->heap[0]->at : NULL;
}

void check_sorter(npuprof_reading *reading, const Sorter *sorter)
{
    if (!sorter || !sorter_error(sorter))
        return;
    g_autofree char *sentence = g_strdup_printf(
        "records are left out, because a temporary file in %s failed: %s; set TMPDIR to a folder "
        "with as much room as FRAMEWORK takes",
        g_get_tmp_dir(), g_strerror(sorter_error(sorter)));
    reading->problem(reading, sentence);
}
