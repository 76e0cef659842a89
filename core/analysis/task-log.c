/* From the edges in a device's task log to its tasks, in order of their start. */
#include <inttypes.h>

#include "analysis/device.h"
#include "analysis/sort.h"
#include "capture/read/stream.h"

#define MAX_IN_FLIGHT ((size_t)1 << 22)
#define TYPE_BITS 16 /* An edge's tag is its offset, then its type. */

/* The key of a task whose two edges have lost records between them. */
typedef struct {
    NpTaskKey key;
    uint32_t executions;
} Spanning;

typedef struct {
    NpDeviceReader *reader;
    NpPairing *pairing;
    GArray *tasks;
    GArray *unpaired;  /* NpEdge */
    NpRowSet spanning; /* Spanning */
    int64_t latest_ns; /* Of the edge before. */
} Log;

static void add_task(Log *log, const NpEdge *start, const NpEdge *end)
{
    NpTimebase base = np_record_timebase(&log->reader->clock);
    NpTask task = {
        .start_ns = np_timebase_ns(&base, start->ticks),
        .end_ns = np_timebase_end_ns(&base, start->ticks, end->ticks),
        .stream = start->key.stream,
        .id = start->key.task,
        .context = start->key.context,
        .info = start->tag & ((1U << TYPE_BITS) - 1),
        .call = NP_NONE,
        .counters = NP_NONE,
        .detail = NP_NONE,
    };
    if (MIN(start->tag, end->tag) >> TYPE_BITS < log->reader->long_loss_offset) {
        task.beside_loss = true;
        np_row_set_add(&log->spanning, &start->key);
    }
    g_array_append_val(log->tasks, task);
}

static void set_aside(const NpEdge *edge, void *user)
{
    g_array_append_vals(((Log *)user)->unpaired, edge, 1);
}

static void note_edge_time(Log *log, int64_t time_ns)
{
    NpDeviceReader *reader = log->reader;
    if (reader->after_loss)
        reader->lost_edges = (NpSpan){MIN(reader->lost_edges.start_ns, log->latest_ns), time_ns};
    reader->after_loss = false;
    log->latest_ns = time_ns;
}

static const char *read_edge(const npuprof_event *event, void *user)
{
    Log *log = user;
    int64_t time_ns;
    if (event->kind != NPUPROF_EVENT_TASK_START && event->kind != NPUPROF_EVENT_TASK_END)
        return NULL;
    if (!np_record_time(&log->reader->clock, event->tick, &time_ns))
        return NP_BAD_TIME;
    uint32_t type = np_row_set_add(&log->reader->types,
                                   &(NpDeviceType){event->edge.type_name, event->edge.task_class});
    if (type >> TYPE_BITS)
        return "the device has too many kinds of task";
    NpEdge edge = {{event->stream, event->task, event->context},
                   event->tick,
                   event->offset << TYPE_BITS | type,
                   event->kind == NPUPROF_EVENT_TASK_END};
    note_edge_time(log, time_ns);
    NpEdge other;
    NpPairingResult result = np_pairing_add(log->pairing, &edge, &other);
    if (result == NP_PAIRING_PAIRED)
        add_task(log, edge.is_end ? &other : &edge, edge.is_end ? &edge : &other);
    else if (result != NP_PAIRING_WAITS)
        set_aside(result == NP_PAIRING_FULL ? &edge : &other, log);
    return NULL;
}

char *np_task_label(uint32_t stream, uint32_t task)
{
    if (stream == NPUPROF_NO_STREAM)
        return g_strdup_printf("task %" PRIu32, task);
    return g_strdup_printf("task %" PRIu32 " of stream %" PRIu32, task, stream);
}

static bool edge_precedes(const void *a, const void *b, const void *user G_GNUC_UNUSED)
{
    return ((const NpEdge *)a)->tag < ((const NpEdge *)b)->tag;
}

/* Of the whole tasks of a stream. */
typedef struct {
    uint32_t stream;
    bool known;
    int64_t first_start_ns;
    int64_t last_start_ns;
} Activity;

static NpRowSet find_activity(const GArray *tasks)
{
    NpRowSet streams = np_row_set(sizeof(Activity), sizeof(uint32_t));
    for (guint i = 0; i < tasks->len; i++) {
        const NpTask *task = &g_array_index(tasks, NpTask, i);
        if (task->context != NP_NONE)
            continue;
        Activity *row = np_row_set_get(&streams, &task->stream);
        *row = (Activity){task->stream, true, row->known ? row->first_start_ns : task->start_ns,
                          task->start_ns};
    }
    return streams;
}

/*
 * Whether the task was running when the capture began or stopped: a stream runs in order, so
 * nothing then lies beyond it. Where edges name no stream, only the join can tell.
 */
static bool straddles_capture(const Log *log, const NpRowSet *streams, const NpEdge *edge)
{
    const NpStream *file = log->reader->task_log;
    const Activity *stream = np_row_set_lookup(streams, &edge->key.stream);
    NpTimebase base = np_record_timebase(&log->reader->clock);
    int64_t time_ns = np_timebase_ns(&base, edge->ticks);
    if (np_stream_has_losses(file) ||
        (!edge->is_end && !g_array_index(file->slices, NpSlice, file->slices->len - 1).closed))
        return false;
    if (!stream || log->reader->traits->device_wide_task_ids)
        return true;
    return edge->is_end ? time_ns <= stream->first_start_ns : time_ns >= stream->last_start_ns;
}

static void account_for_unpaired(const Log *log, NpStream *stream)
{
    g_auto(NpRowSet) streams = find_activity(log->tasks);
    g_autofree char *example = NULL;
    guint straddling = 0;
    np_sort_array(log->unpaired, edge_precedes);
    for (guint i = 0; i < log->unpaired->len; i++) {
        const NpEdge *edge = &g_array_index(log->unpaired, NpEdge, i);
        g_autofree char *task = np_task_label(edge->key.stream, edge->key.task);
        if (!straddles_capture(log, &streams, edge)) {
            g_autofree char *cause =
                g_strconcat(task, " has no ", edge->is_end ? "start" : "end", NULL);
            np_stream_problem(stream, edge->tag >> TYPE_BITS, cause);
        } else if (straddling++ == 0) {
            example = g_steal_pointer(&task);
        }
    }
    stream->tally->unmatched += log->unpaired->len;
    if (straddling > 0)
        np_completeness_note(stream->folder->completeness,
                             "%s: tasks left out, as they were running when the capture began or "
                             "stopped: %u, first %s",
                             stream->tally->stream, straddling, example);
}

static Spanning *find_spanning(const Log *log, const NpTask *task)
{
    return np_row_set_lookup(&log->spanning, &(NpTaskKey){task->stream, task->id, task->context});
}

/* Where a key repeats, the start before a loss and the end after it may be of two executions. */
static void drop_doubtful_tasks(const Log *log, NpStream *stream)
{
    NpTask *tasks = (void *)log->tasks->data;
    guint count = log->tasks->len;
    for (guint i = 0; i < count; i++) {
        Spanning *row = find_spanning(log, &tasks[i]);
        if (row)
            row->executions++;
    }
    guint kept = 0;
    for (guint i = 0; i < count; i++) {
        if (tasks[i].beside_loss && find_spanning(log, &tasks[i])->executions > 1)
            continue;
        tasks[kept] = tasks[i];
        tasks[kept++].beside_loss = false;
    }
    g_array_set_size(log->tasks, kept);
    stream->tally->unmatched += INT64_C(2) * (count - kept);
}

/* Of two that start together, a whole task comes before its subtasks. */
static bool task_precedes(const void *first, const void *second, const void *user G_GNUC_UNUSED)
{
    const NpTask *a = first;
    const NpTask *b = second;
    if (a->start_ns != b->start_ns)
        return a->start_ns < b->start_ns;
    return a->context == NP_NONE && b->context != NP_NONE;
}

/* The first task is no bound where the collector noted its start: a lap of the ring takes it. */
static NpSpan logged_span(const NpDeviceReader *reader, const GArray *tasks)
{
    const NpTask *first = (const void *)tasks->data, *last = first + tasks->len - 1;
    int64_t on_ns = reader->device->folder->channels_on_ns;
    return (NpSpan){on_ns ? on_ns : first->start_ns + NP_ANCHOR_ERROR_NS, last->start_ns};
}

void np_device_read_tasks(NpDeviceReader *reader)
{
    g_autoptr(GArray) unpaired = g_array_new(FALSE, FALSE, sizeof(NpEdge));
    Log log = {reader, np_pairing_new(MAX_IN_FLIGHT),
               g_array_sized_new(FALSE, FALSE, sizeof(NpTask), 1), unpaired,
               np_row_set(sizeof(Spanning), sizeof(NpTaskKey))};
    if (log.pairing) {
        reader->task_log = np_device_decode(reader, NPUPROF_STREAM_TASK_LOG, read_edge, &log);
        note_edge_time(&log, INT64_MAX);
        np_pairing_drain(log.pairing, set_aside, &log);
        np_pairing_free(log.pairing);
    }
    if (log.spanning.rows->len > 0)
        drop_doubtful_tasks(&log, reader->task_log);
    np_row_set_clear(&log.spanning);
    np_sort_array(log.tasks, task_precedes);
    if (log.tasks->len > 0 && reader->device->folder->device_anchored)
        reader->logged = logged_span(reader, log.tasks);
    if (unpaired->len > 0)
        account_for_unpaired(&log, reader->task_log);
    reader->device->task_count = log.tasks->len;
    g_free(reader->device->tasks);
    reader->device->tasks = (void *)g_array_free(log.tasks, FALSE);
}
