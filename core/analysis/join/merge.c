/*
 * The host is read as far ahead as the devices' executions need to find their launches. Rows are
 * written up to the time where all readers have been and no collective is open.
 */
#include "analysis/join/merge.h"

#include "analysis/host/reader.h"
#include "base/sort.h"

/* A chunk ends after this many tasks of a device, or this many of the host's calls or marks. */
#define TASKS_IN_CHUNK 384
#define CALLS_IN_CHUNK 1536

/* An execution waits for its launch until the host is this many batches ahead of it. */
#define PATIENCE_BATCHES 16

/* A collective holds back the rows of at most this many of the host's batches. */
#define HELD_BATCHES (2 * PATIENCE_BATCHES + 8)

/*
 * To fill a chunk, readers move on at most this many times. Before the window's first rows they
 * always do, to find the earlier calls that launched its first tasks.
 */
#define ADVANCES_FOR_CHUNK 8

typedef struct {
    NpHostBatch *batch;
    size_t calls_written;
    size_t marks_written;
} HostRows;

struct NpMerge {
    const NpJoinSetup *setup;
    NpJoinState state;
    NpHostReader *host;
    NpReadAhead *ahead;
    GQueue host_rows;       /* HostRows */
    GPtrArray *devices;     /* NpDeviceJoin */
    NpRowSet other_devices; /* The ids of those that have launches, and are not read. */
    int64_t written_ns;     /* Every row that starts before this has been written. */
};

NpMerge *np_merge_new(const NpJoinSetup *setup, const NpPass *pass)
{
    const NpFilter *filter = &setup->filter;
    NpMerge *merge = g_new(NpMerge, 1);
    *merge = (NpMerge){
        .setup = setup,
        .state = {.input = setup->input,
                  .pass = *pass,
                  .store.release_collective = np_launched_collective_release,
                  .host_until_ns = INT64_MIN,
                  .last_record_ns = setup->input->capture->start_ns,
                  .window = setup->window,
                  .keeps_model_loads = !filter->by_step && !filter->from_ns && !filter->to_ns,
                  .outside_calls = g_array_new(FALSE, FALSE, sizeof(NpHostCall)),
                  .outside_ids = g_hash_table_new(NULL, NULL)},
        .host = np_host_reader_new(setup->input, pass),
        .devices = g_ptr_array_new_with_free_func((GDestroyNotify)np_device_join_free),
        .other_devices = np_row_set(sizeof(uint32_t), sizeof(uint32_t)),
        .written_ns = INT64_MIN,
    };
    for (guint i = 0; i < setup->outlines->len; i++) {
        const NpDeviceOutline *outline = setup->outlines->pdata[i];
        g_autoptr(GArray) flips = g_array_new(FALSE, FALSE, sizeof(NpFlip));
        np_host_reader_flips(merge->host, outline->info.id, flips);
        NpDeviceJoin *device =
            np_device_join_new(&merge->state, outline, flips,
                               np_host_reader_lost_tracks(merge->host), setup->earlier_collectives);
        g_ptr_array_add(merge->devices, device);
    }
    merge->ahead =
        np_read_ahead_new(np_host_reader_next, merge->host, np_host_batch_free, pass->threaded);
    return merge;
}

static void free_host_rows(void *rows)
{
    np_host_batch_free(((HostRows *)rows)->batch);
    g_free(rows);
}

void np_merge_free(NpMerge *merge)
{
    g_clear_pointer(&merge->ahead, np_read_ahead_free);
    g_queue_clear_full(&merge->host_rows, free_host_rows);
    g_ptr_array_unref(merge->devices);
    np_host_reader_free(merge->host);
    np_launch_store_clear(&merge->state.store);
    g_array_unref(merge->state.outside_calls);
    g_hash_table_unref(merge->state.outside_ids);
    np_row_set_clear(&merge->other_devices);
    g_free(merge);
}

void np_merge_want_counters(NpMerge *merge, guint device, const size_t *columns)
{
    ((NpDeviceJoin *)merge->devices->pdata[device])->counter_columns = columns;
}

const NpJoinState *np_merge_state(const NpMerge *merge)
{
    return &merge->state;
}

int64_t np_merge_end_ns(const NpMerge *merge)
{
    const NpCapture *capture = merge->state.input->capture;
    return capture->end_ns >= capture->start_ns && capture->end_ns != 0
               ? capture->end_ns
               : merge->state.last_record_ns;
}

static NpDeviceJoin *find_device(const NpMerge *merge, uint32_t id)
{
    for (guint i = 0; i < merge->devices->len; i++)
        if (((NpDeviceJoin *)merge->devices->pdata[i])->outline->info.id == id)
            return merge->devices->pdata[i];
    return NULL;
}

static void read_host(NpMerge *merge)
{
    NpHostBatch *batch = np_read_ahead_next(merge->ahead);
    for (size_t i = 0; i < batch->launch_count; i++) {
        NpHostLaunch *launch = &batch->launches[i];
        NpDeviceJoin *device = find_device(merge, launch->device);
        if (device) {
            np_device_join_add_launch(device, launch);
            continue;
        }
        if (!(launch->traits & NP_TYPE_MAINTENANCE))
            np_row_set_add(&merge->other_devices, &launch->device);
        np_host_launch_clear(launch);
    }
    batch->launch_count = 0;
    g_clear_pointer(&batch->launches, g_free);
    merge->state.host_until_ns = batch->until_ns;
    HostRows *rows = g_new(HostRows, 1);
    *rows = (HostRows){batch};
    g_queue_push_tail(&merge->host_rows, rows);
}

/* Executions that start before this have waited long enough for their launches. */
static int64_t overdue_ns(const NpMerge *merge)
{
    if (merge->state.host_until_ns == NP_END_OF_TIME)
        return NP_END_OF_TIME;
    const GList *link = merge->host_rows.tail;
    for (int i = 0; link && i < PATIENCE_BATCHES; i++)
        link = link->prev;
    return link ? ((HostRows *)link->data)->batch->until_ns : INT64_MIN;
}

/* Moves the reader on that is furthest behind. */
static void advance(NpMerge *merge)
{
    NpDeviceJoin *last = NULL;
    for (guint i = 0; i < merge->devices->len; i++) {
        NpDeviceJoin *device = merge->devices->pdata[i];
        if (!last || device->settled_ns < last->settled_ns)
            last = device;
    }
    if (!last || last->settled_ns >= merge->state.host_until_ns) {
        read_host(merge);
        return;
    }
    if (!np_device_join_match(last, overdue_ns(merge)))
        read_host(merge);
    np_device_join_settle(last, merge->host_rows.length > HELD_BATCHES);
}

static int64_t settled_ns(const NpMerge *merge)
{
    int64_t until_ns = merge->state.host_until_ns;
    for (guint i = 0; i < merge->devices->len; i++)
        until_ns = MIN(until_ns, ((NpDeviceJoin *)merge->devices->pdata[i])->settled_ns);
    return until_ns;
}

/* The time that a full chunk reaches, as far as is known now; or NP_END_OF_TIME. */
static int64_t chunk_limit_ns(const NpMerge *merge)
{
    int64_t limit_ns = NP_END_OF_TIME;
    size_t calls = CALLS_IN_CHUNK, marks = CALLS_IN_CHUNK;
    for (const GList *link = merge->host_rows.head; link && limit_ns == NP_END_OF_TIME;
         link = link->next) {
        const HostRows *rows = link->data;
        const NpHostBatch *batch = rows->batch;
        if (rows->calls_written + calls < batch->call_count)
            limit_ns = batch->calls[rows->calls_written + calls].start_ns + 1;
        if (rows->marks_written + marks < batch->mark_count)
            limit_ns = MIN(limit_ns, batch->marks[rows->marks_written + marks].start_ns + 1);
        calls -= MIN(calls, batch->call_count - rows->calls_written);
        marks -= MIN(marks, batch->mark_count - rows->marks_written);
    }
    for (guint i = 0; i < merge->devices->len; i++) {
        const NpDeviceJoin *device = merge->devices->pdata[i];
        int64_t horizon_ns = device->steps ? np_step_finder_horizon(device->steps) : NP_END_OF_TIME;
        uint32_t tasks = MAX(TASKS_IN_CHUNK / merge->devices->len, 64);
        for (const GList *link = device->batches.head; link; link = link->next) {
            const NpMatchedBatch *matched = link->data;
            if (matched->written + tasks < matched->batch->count) {
                limit_ns = MIN(limit_ns,
                               matched->batch->executions[matched->written + tasks].start_ns + 1);
                break;
            }
            tasks -= matched->batch->count - matched->written;
        }
        limit_ns = MIN(limit_ns, horizon_ns);
    }
    return limit_ns;
}

static bool call_precedes(const void *a, const void *b, const void *user G_GNUC_UNUSED)
{
    return ((const NpHostCall *)a)->id < ((const NpHostCall *)b)->id;
}

/* Calls that start before the window are kept with those outside it, so that all come in order. */
static void write_outside_calls(NpMerge *merge, const NpRowWriter *writer, int64_t before_ns)
{
    GArray *calls = merge->state.outside_calls;
    np_sort_array(calls, call_precedes);
    guint count = 0;
    while (count < calls->len && g_array_index(calls, NpHostCall, count).start_ns < before_ns)
        np_write_call(writer, &g_array_index(calls, NpHostCall, count++));
    if (count > 0)
        g_array_remove_range(calls, 0, count);
}

static void write_host(NpMerge *merge, const NpRowWriter *writer, int64_t until_ns)
{
    NpJoinState *state = &merge->state;
    for (HostRows *rows; (rows = g_queue_peek_head(&merge->host_rows));) {
        const NpHostBatch *batch = rows->batch;
        for (; rows->calls_written < batch->call_count; rows->calls_written++) {
            const NpHostCall *call = &batch->calls[rows->calls_written];
            if (call->start_ns >= until_ns)
                break;
            state->last_record_ns = MAX(state->last_record_ns, call->end_ns);
            if (!np_call_is_in_window(state, call))
                continue;
            if (call->start_ns < state->window.start_ns)
                g_array_append_vals(state->outside_calls, call, 1);
            else
                np_write_call(writer, call);
        }
        for (; rows->marks_written < batch->mark_count; rows->marks_written++) {
            const NpHostMark *mark = &batch->marks[rows->marks_written];
            if (mark->start_ns >= until_ns)
                break;
            state->last_record_ns = MAX(state->last_record_ns, mark->end_ns);
            if (np_spans_overlap((NpSpan){mark->start_ns, mark->end_ns}, state->window))
                np_write_mark(writer, mark, merge->devices);
        }
        if (rows->calls_written < batch->call_count || rows->marks_written < batch->mark_count ||
            batch->until_ns > until_ns)
            return;
        free_host_rows(g_queue_pop_head(&merge->host_rows));
    }
}

/* A partial pass ends once all that overlaps the window has its row. */
static bool has_passed_window(const NpMerge *merge)
{
    int64_t end_ns = merge->state.window.end_ns;
    if (!merge->state.pass.partial || merge->written_ns <= end_ns)
        return false;
    for (guint i = 0; i < merge->devices->len; i++) {
        const NpCollectives *collectives = ((NpDeviceJoin *)merge->devices->pdata[i])->collectives;
        if (np_collectives_are_open(collectives, end_ns) ||
            np_collectives_next_start(collectives) <= end_ns)
            return false;
    }
    return true;
}

static void account(NpMerge *merge)
{
    const NpHostInput *input = merge->state.input;
    np_host_reader_account(merge->host);
    np_launch_store_drain(&merge->state.store);
    for (guint i = 0; i < merge->devices->len; i++) {
        NpDeviceJoin *device = merge->devices->pdata[i];
        np_task_reader_account(device->reader);
        /* Freed now, because its cursors count their records when they close. */
        g_clear_pointer(&device->reader, np_task_reader_free);
        np_unmatched_account(&device->unmatched, input);
    }
    for (guint i = 0; i < merge->other_devices.rows->len; i++)
        np_account_for_absent_device(input, *(uint32_t *)np_row_set_row(&merge->other_devices, i));
}

static void finish(NpMerge *merge, const NpRowWriter *writer)
{
    NpJoinState *state = &merge->state;
    g_clear_pointer(&merge->ahead, np_read_ahead_free);
    write_outside_calls(merge, writer, NP_END_OF_TIME);
    for (guint i = 0; i < merge->devices->len; i++) {
        NpDeviceJoin *device = merge->devices->pdata[i];
        np_device_join_stop(device);
        np_write_device_end(writer, device, np_merge_end_ns(merge));
        state->needs_more |=
            state->pass.span.start_ns != INT64_MIN &&
            device->reader->log->last_lone_end_ns >= device->outline->window.start_ns;
    }
    if (!state->pass.quiet)
        account(merge);
}

/* The time up to which rows are written next. A chunk does not reach from before the window into
 * it. */
static int64_t next_until_ns(NpMerge *merge)
{
    int64_t window_start_ns = merge->state.window.start_ns;
    for (int advances = 0;; advances++) {
        int64_t limit_ns = chunk_limit_ns(merge);
        /* Rows that come late, as from a repeated piece of a log, set no limit. */
        if (limit_ns <= merge->written_ns)
            limit_ns = settled_ns(merge);
        int64_t until_ns = MIN(limit_ns, settled_ns(merge));
        if (merge->written_ns < window_start_ns && until_ns >= window_start_ns)
            return window_start_ns;
        bool is_first = merge->written_ns == window_start_ns;
        bool is_enough =
            advances >= ADVANCES_FOR_CHUNK ||
            (merge->state.pass.partial && settled_ns(merge) > merge->state.window.end_ns) ||
            (until_ns == limit_ns && !is_first);
        if (settled_ns(merge) == NP_END_OF_TIME || (until_ns > merge->written_ns && is_enough))
            return until_ns;
        advance(merge);
    }
}

int64_t np_merge_read(NpMerge *merge, const NpRowWriter *writer)
{
    NpSpan window = merge->state.window;
    int64_t until_ns = next_until_ns(merge);
    for (guint i = 0; i < merge->devices->len; i++)
        np_write_device(writer, merge->devices->pdata[i], until_ns);
    if (until_ns > window.start_ns)
        write_outside_calls(merge, writer, MIN(window.start_ns, until_ns));
    write_host(merge, writer, until_ns);
    merge->written_ns = until_ns;
    if (until_ns != NP_END_OF_TIME && !has_passed_window(merge))
        return until_ns > window.start_ns ? until_ns : INT64_MIN;
    finish(merge, writer);
    return NP_END_OF_TIME;
}
