#include "capture/write/slices.h"

#include "base/clock.h"
#include "base/error.h"
#include "capture/write/files.h"

#include <sys/stat.h>
#include <unistd.h>

#define GRAPH_TASKS_STREAM "host/data/unaging.compact.task_track"

enum {
    SLICE_SIZE = 2 << 20, /* A slice ends with the write that reaches this, */
    SLICES_IN_LIMIT = 64, /* or a smaller size under a small limit, */
    SLICES_IN_KEEP = 8,   /* or after this part of the time that is kept. */
    /* What a slice takes beyond its bytes: its .done file, and its last block. */
    SLICE_OVERHEAD = 8 << 10,
    METADATA_ALLOWANCE = 2 << 20,
    /* Long tasks wait long in the queue, and their few launches are kept whatever their age. */
    HOST_BYTES_SPARED = 2 << 20,
};

typedef struct {
    uint32_t stream;
    uint32_t slice;
    uint64_t size;
    int64_t begun_ns, written_ns; /* Its first write and its last. */
} FinishedSlice;

typedef struct {
    int64_t from_ns, to_ns;
} Period;

struct NpSlices {
    const char *capture;
    NpWriterState *writer_state;
    NpRetention *retention;
    bool has_device_data;
    GArray *graph_loads;                /* Holds Period, in order. Only a ring has any. */
    GQueue deletable[NP_SLICE_ORIGINS]; /* FinishedSlice, oldest first. Kept only under a limit. */
    uint64_t deletable_bytes[NP_SLICE_ORIGINS];
    struct {
        int64_t begun_ns, written_ns;
    } open[NP_STREAMS_MAX];
};

NpSliceOrigin np_stream_origin(const char *stream)
{
    return g_str_has_prefix(stream, "host/") ? NP_SLICES_OF_HOST : NP_SLICES_OF_DEVICES;
}

bool np_stream_ages(const char *stream)
{
    return !strstr(stream, "unaging");
}

/*
 * GE also calls the records of single operators unaging, at every launch, as real captures of eager
 * PyTorch show. They would fill a ring, which so keeps only those from when a graph was loaded.
 */
static bool ages_in_ring(const char *stream)
{
    static const char *const of_launches[] = {
        "data",      "node_basic_info", "node_attr_info",  "tensor_info",
        "hccl_info", "hccl_op_info",    "context_id_info", NULL};
    return np_stream_ages(stream) || g_strv_contains(of_launches, strrchr(stream, '.') + 1);
}

char *np_slice_path(const char *capture, const char *stream, uint32_t slice)
{
    return g_strdup_printf("%s/%s.slice_%u", capture, stream, slice);
}

NpSlices *np_slices_new(const char *capture, NpWriterState *writer_state, NpRetention *retention)
{
    NpSlices *slices = g_new0(NpSlices, 1);
    slices->capture = capture;
    slices->writer_state = writer_state;
    slices->retention = retention;
    slices->graph_loads = g_array_new(FALSE, FALSE, sizeof(Period));
    retention->stored = METADATA_ALLOWANCE;
    return slices;
}

void np_slices_free(NpSlices *slices)
{
    for (size_t origin = 0; origin < NP_SLICE_ORIGINS; origin++)
        g_queue_clear_full(&slices->deletable[origin], g_free);
    g_array_unref(slices->graph_loads);
    g_free(slices);
}

static const char *name_of(const NpSlices *slices, uint32_t stream)
{
    return slices->writer_state->streams[stream].name;
}

static gboolean fits(const NpSlices *slices, size_t size)
{
    uint64_t limit = slices->retention->limit;
    return limit == 0 || slices->retention->stored + size <= limit;
}

/* The shortest window that would reach the origin's oldest slice; INT64_MIN if there is none. */
static int64_t age_of_oldest(const NpSlices *slices, NpSliceOrigin origin)
{
    const GList *oldest = slices->deletable[origin].head;
    if (!oldest)
        return INT64_MIN;
    int64_t age_ns = slices->retention->active_ns - ((FinishedSlice *)oldest->data)->written_ns;
    return age_ns / np_retention_reach_ns(origin, 2) * 2;
}

static bool may_describe_graph(const NpSlices *slices, const FinishedSlice *slice)
{
    if (np_stream_ages(name_of(slices, slice->stream)))
        return false;
    for (guint i = slices->graph_loads->len; i-- > 0;) {
        const Period *load = &g_array_index(slices->graph_loads, Period, i);
        if (load->from_ns <= slice->written_ns)
            return load->to_ns >= slice->begun_ns;
    }
    return false;
}

static void delete_oldest(NpSlices *slices, NpSliceOrigin origin)
{
    g_autofree FinishedSlice *oldest = g_queue_pop_head(&slices->deletable[origin]);
    NpRetention *retention = slices->retention;
    slices->deletable_bytes[origin] -= oldest->size + SLICE_OVERHEAD;
    if (may_describe_graph(slices, oldest))
        return;
    /* Before the file goes, so that a snapshot which misses it also learns of the loss. */
    retention->aged_ns[origin] = MAX(retention->aged_ns[origin], oldest->written_ns);
    g_autofree char *path =
        np_slice_path(slices->capture, name_of(slices, oldest->stream), oldest->slice);
    g_autofree char *done_path = g_strconcat(path, ".done", NULL);
    if (unlink(path) != 0)
        return;
    unlink(done_path);
    slices->writer_state->streams[oldest->stream].aged_out += oldest->size;
    retention->stored -= oldest->size + SLICE_OVERHEAD;
}

void np_slices_make_room(NpSlices *slices, size_t size)
{
    size += (size_t)slices->writer_state->stream_count * SLICE_OVERHEAD;
    int64_t keep_ns = slices->retention->keep_ns;
    for (;;) {
        bool has_room = fits(slices, size);
        int64_t host_ns = has_room && slices->deletable_bytes[NP_SLICES_OF_HOST] < HOST_BYTES_SPARED
                              ? INT64_MIN
                              : age_of_oldest(slices, NP_SLICES_OF_HOST);
        int64_t devices_ns = age_of_oldest(slices, NP_SLICES_OF_DEVICES);
        int64_t age_ns = MAX(host_ns, devices_ns);
        if (age_ns == INT64_MIN || (has_room && (!keep_ns || age_ns <= keep_ns)))
            return;
        delete_oldest(slices, host_ns > devices_ns ? NP_SLICES_OF_HOST : NP_SLICES_OF_DEVICES);
    }
}

/* A capture under a storage limit keeps all its step marks, as the vendor's does. */
static gboolean may_age(const NpSlices *slices, const char *stream)
{
    if (slices->retention->keep_ns)
        return ages_in_ring(stream);
    return slices->retention->limit && np_stream_ages(stream) && !strstr(stream, "training_trace");
}

static void begin_next_slice(NpSlices *slices, uint32_t stream, NpStreamPosition *position)
{
    const char *name = name_of(slices, stream);
    if (may_age(slices, name)) {
        FinishedSlice *finished = g_new(FinishedSlice, 1);
        *finished = (FinishedSlice){stream, position->slice, position->size,
                                    slices->open[stream].begun_ns, slices->open[stream].written_ns};
        GQueue *queue = &slices->deletable[np_stream_origin(name)];
        GList *earlier = queue->tail;
        while (earlier && ((FinishedSlice *)earlier->data)->written_ns > finished->written_ns)
            earlier = earlier->prev;
        g_queue_insert_after(queue, earlier, finished);
        slices->deletable_bytes[np_stream_origin(name)] += finished->size + SLICE_OVERHEAD;
    }
    position->slice++;
    position->size = 0;
}

/* Only a ring's slices say when they were last written. */
static int64_t time_to_note(const NpSlices *slices, uint32_t stream)
{
    return slices->retention->keep_ns ? slices->open[stream].written_ns : 0;
}

/* If the .done file cannot be written, the slice goes on and the next write tries again. */
static void end_slice(NpSlices *slices, uint32_t stream, NpStreamPosition *position)
{
    g_autofree char *path =
        np_slice_path(slices->capture, name_of(slices, stream), position->slice);
    NpSliceEnd end = {position->size, time_to_note(slices, stream)};
    if (np_file_mark_slice(path, end, NULL))
        begin_next_slice(slices, stream, position);
}

static void note_graph_load(GArray *loads, int64_t now)
{
    if (loads->len == 0 || g_array_index(loads, Period, loads->len - 1).to_ns < now)
        g_array_append_vals(loads, &(Period){now - NP_GRAPH_MARGIN_NS}, 1);
    g_array_index(loads, Period, loads->len - 1).to_ns = now + NP_GRAPH_MARGIN_NS;
}

static void note_write(NpSlices *slices, uint32_t stream, bool is_first)
{
    int64_t now = np_clock_ns(CLOCK_MONOTONIC_RAW);
    if (is_first)
        slices->open[stream].begun_ns = now;
    slices->open[stream].written_ns = now;
    if (slices->retention->keep_ns && g_str_equal(name_of(slices, stream), GRAPH_TASKS_STREAM))
        note_graph_load(slices->graph_loads, now);
    bool of_device = np_stream_origin(name_of(slices, stream)) == NP_SLICES_OF_DEVICES;
    slices->has_device_data |= of_device;
    if (of_device || !slices->has_device_data || !slices->retention->keep_ns)
        slices->retention->active_ns = now;
}

gboolean np_slices_append(NpSlices *slices, uint32_t stream, NpStreamPosition *position,
                          const void *bytes, size_t size, GError **error)
{
    g_autofree char *path =
        np_slice_path(slices->capture, name_of(slices, stream), position->slice);
    if (!fits(slices, size))
        return np_fail(error, NP_ERROR_UNSUPPORTED,
                       "%s has reached its storage limit, and nothing in it may be deleted",
                       slices->capture);
    if (!np_file_write_at(path, position->size, bytes, size, error))
        return FALSE;
    note_write(slices, stream, position->size == 0);
    slices->retention->stored += size + (position->size == 0 ? SLICE_OVERHEAD : 0);
    position->size += size;
    position->written += size;

    uint64_t limit = slices->retention->limit;
    if (position->size >= (limit ? MIN(limit / SLICES_IN_LIMIT, SLICE_SIZE) : SLICE_SIZE))
        end_slice(slices, stream, position);
    return TRUE;
}

void np_slices_end_if_old(NpSlices *slices, uint32_t stream, NpStreamPosition *position)
{
    const NpRetention *retention = slices->retention;
    if (retention->keep_ns && position->size > 0 &&
        retention->active_ns - slices->open[stream].begun_ns >
            retention->keep_ns / SLICES_IN_KEEP &&
        ages_in_ring(name_of(slices, stream)))
        end_slice(slices, stream, position);
}

void np_slices_end_run(NpSlices *slices, uint32_t stream, NpStreamPosition *position)
{
    if (position->written == 0)
        return;
    /* Where the current slice is still empty, the run ended with the one before it. */
    g_autofree char *path = np_slice_path(slices->capture, name_of(slices, stream),
                                          position->slice - (position->size == 0));
    struct stat status;
    if (stat(path, &status) == 0 &&
        np_file_mark_slice(path, (NpSliceEnd){status.st_size, time_to_note(slices, stream), true},
                           NULL) &&
        position->size > 0)
        begin_next_slice(slices, stream, position);
}

gboolean np_slices_finish(NpSlices *slices, uint32_t stream, const NpStreamPosition *position,
                          GError **error)
{
    g_autofree char *path =
        np_slice_path(slices->capture, name_of(slices, stream), position->slice);
    if (position->size > 0)
        return np_file_mark_done(path, position->size, error);
    unlink(path); /* A failed write may have left it empty. */
    return TRUE;
}
