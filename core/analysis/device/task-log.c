#include "analysis/device/task-log.h"

#include "analysis/rules/matching.h"
#include "base/sort.h"

/* An edge finds its place in time unless it is later in the file than it should be by this much. */
#define PIECE_BYTES ((uint64_t)256 * 1024)

/* So many edges without a partner are kept to be named. The rest are only counted. */
#define MAX_UNPAIRED 65536

/* When the whole tasks of a stream began. */
typedef struct {
    uint32_t stream;
    bool known;
    int64_t first_start_ns;
    int64_t last_start_ns;
} Activity;

static NpLogSurvey *get_survey(NpTaskLog *log)
{
    if (!log->survey)
        log->survey = np_log_survey_new(&log->input, &log->pass, log->edges->names);
    return log->survey;
}

static void add_execution(NpTaskLog *log, const NpExecution *execution, bool spans_loss)
{
    if (spans_loss && np_log_survey_is_doubtful(get_survey(log), execution->key))
        log->unmatched += 2;
    else
        g_array_append_vals(log->executions, execution, 1);
}

static void add_task(void *user, const NpEdge *start, const NpEdge *end, bool spans_loss)
{
    NpTaskLog *log = user;
    uint64_t offset = np_edge_offset(start);
    const NpLongTask *known = log->survey && np_edge_offset(end) > offset + NP_LONG_TASK_BYTES
                                  ? np_row_set_lookup(&log->survey->long_tasks, &offset)
                                  : NULL;
    if (known && known->is_taken)
        return;
    NpExecution execution = np_edge_reader_execution(log->edges, start, end->ticks);
    add_execution(log, &execution, spans_loss);
}

static void set_aside(void *user, const NpEdge *edge)
{
    NpTaskLog *log = user;
    log->unmatched++;
    if (log->unpaired->len < MAX_UNPAIRED)
        g_array_append_vals(log->unpaired, edge, 1);
    if (edge->is_end)
        log->last_lone_end_ns =
            MAX(log->last_lone_end_ns, np_timebase_ns(&log->input.clock, edge->ticks));
}

NpTaskLog *np_task_log_new(const NpDeviceInput *input, const NpPass *pass, NpNames *names)
{
    static const NpEdgeOps ops = {add_task, set_aside};
    NpTaskLog *log = g_new(NpTaskLog, 1);
    *log = (NpTaskLog){
        .input = *input,
        .until_ns = INT64_MIN,
        .first_start_ns = NP_NO_TIME,
        .last_start_ns = NP_NO_TIME,
        .last_seen_ns = NP_NO_TIME,
        .unfinished = g_array_new(FALSE, FALSE, sizeof(NpExecution)),
        .last_lone_end_ns = NP_NO_TIME,
        .pass = *pass,
        .executions = g_array_new(FALSE, FALSE, sizeof(NpExecution)),
        .unpaired = g_array_new(FALSE, FALSE, sizeof(NpEdge)),
        .streams = np_row_set(sizeof(Activity), sizeof(uint32_t)),
    };
    log->edges = np_edge_reader_new(&log->input, pass, names, &ops, log);
    return log;
}

void np_task_log_free(NpTaskLog *log)
{
    np_edge_reader_free(log->edges);
    g_clear_pointer(&log->survey, np_log_survey_free);
    g_array_unref(log->unfinished);
    g_array_unref(log->executions);
    g_array_unref(log->unpaired);
    np_row_set_clear(&log->streams);
    g_free(log);
}

/* An open start holds back what starts later, until it turns out to be a long task's. */
static void heed_open_edge(const NpEdge *edge, void *user)
{
    NpTaskLog *log = user;
    const NpEventCursor *cursor = log->edges->cursor;
    int64_t time_ns = np_timebase_ns(&cursor->input->clock, edge->ticks);
    uint64_t offset = np_edge_offset(edge);
    if (edge->is_end) {
        log->last_lone_end_ns = MAX(log->last_lone_end_ns, time_ns);
    } else if (offset + NP_LONG_TASK_BYTES + PIECE_BYTES > cursor->fed) {
        log->edges->times.start_ns = MIN(log->edges->times.start_ns, time_ns);
    } else {
        NpLongTask *task = np_row_set_lookup(&get_survey(log)->long_tasks, &offset);
        if (task && !task->is_taken) {
            task->is_taken = true;
            add_execution(log, &task->execution, task->spans_loss);
        }
    }
}

static void give_up_edge(const NpEdge *edge, void *user)
{
    NpTaskLog *log = user;
    set_aside(log, edge);
    if (!edge->is_end && edge->key.context == NP_NONE) {
        NpExecution running = np_edge_reader_execution(log->edges, edge, edge->ticks);
        g_array_append_val(log->unfinished, running);
    }
}

/* Of two that start together, a whole task comes before its subtasks. */
static inline bool execution_precedes(const void *first, const void *second,
                                      const void *user G_GNUC_UNUSED)
{
    const NpExecution *a = first;
    const NpExecution *b = second;
    if (a->start_ns != b->start_ns)
        return a->start_ns < b->start_ns;
    return a->key.context == NP_NONE && b->key.context != NP_NONE;
}

void np_task_log_read(NpTaskLog *log)
{
    NpEdgeReader *edges = log->edges;
    edges->times = (NpSpan){INT64_MAX, INT64_MIN};
    bool goes_on = np_edge_reader_feed(edges, PIECE_BYTES);
    bool has_edges = edges->times.start_ns != INT64_MAX;
    log->last_seen_ns = MAX(log->last_seen_ns, edges->times.end_ns);
    if (goes_on)
        np_pairing_visit(edges->pairing, heed_open_edge, log);
    else
        np_pairing_drain(edges->pairing, give_up_edge, log);
    if (!goes_on || has_edges)
        log->until_ns = goes_on ? MAX(log->until_ns, edges->times.start_ns) : NP_END_OF_TIME;
    NP_SORT_NEARLY_SORTED(NpExecution, (NpExecution *)log->executions->data, log->executions->len,
                          execution_precedes);
}

static void note_activity(NpTaskLog *log, const NpExecution *executions, guint count)
{
    Activity *row = NULL;
    for (const NpExecution *execution = executions; execution < executions + count; execution++) {
        if (execution->key.context != NP_NONE)
            continue;
        if (!row || row->stream != execution->key.stream)
            row = np_row_set_get(&log->streams, &execution->key.stream);
        *row = (Activity){row->stream, true, row->known ? row->first_start_ns : execution->start_ns,
                          execution->start_ns};
    }
    if (log->first_start_ns == NP_NO_TIME)
        log->first_start_ns = executions->start_ns;
    log->last_start_ns = MAX(log->last_start_ns, executions[count - 1].start_ns);
}

/* A stream runs in order, so a task with a later one on its stream has only lost its end. */
static void keep_last_of_each_stream(NpTaskLog *log)
{
    np_sort_array(log->unfinished, np_is_earlier);
    guint kept = 0;
    for (guint i = 0; i < log->unfinished->len; i++) {
        NpExecution running = g_array_index(log->unfinished, NpExecution, i);
        const Activity *stream = np_row_set_lookup(&log->streams, &running.key.stream);
        if (!np_task_key_has_stream(running.key) || !stream ||
            running.start_ns >= stream->last_start_ns)
            g_array_index(log->unfinished, NpExecution, kept++) = running;
    }
    g_array_set_size(log->unfinished, kept);
}

GArray *np_task_log_take(NpTaskLog *log, int64_t before_ns)
{
    const NpExecution *executions = (const void *)log->executions->data;
    guint count = 0;
    while (count < log->executions->len && executions[count].start_ns < before_ns)
        count++;
    GArray *taken = g_array_sized_new(FALSE, FALSE, sizeof(NpExecution), count);
    if (count > 0) {
        note_activity(log, executions, count);
        g_array_append_vals(taken, executions, count);
        g_array_remove_range(log->executions, 0, count);
    }
    if (before_ns == NP_END_OF_TIME)
        keep_last_of_each_stream(log);
    return taken;
}

/* The first task is no bound where the collector noted its start: a lap of the ring takes it. */
int64_t np_task_log_complete_from(const NpTaskLog *log)
{
    const NpFolder *folder = log->input.folder;
    if (log->first_start_ns == NP_NO_TIME || !folder->device_anchored)
        return INT64_MAX;
    if (folder->channels_on_ns && log->edges->cursor->first_offset == 0 &&
        !log->edges->cursor->stream->counts->aged_out)
        return folder->channels_on_ns;
    return log->first_start_ns + np_clock_error_ns(0);
}

/*
 * Whether the task was running when the capture began or stopped: a stream runs in order, so
 * nothing then lies beyond it. Where edges name no stream, only the join can tell.
 */
static bool straddles_capture(const NpTaskLog *log, const NpEdge *edge)
{
    const NpStream *file = log->edges->cursor->stream;
    const Activity *stream = np_row_set_lookup(&log->streams, &edge->key.stream);
    int64_t time_ns = np_timebase_ns(&log->input.clock, edge->ticks);
    bool follows_seek = edge->is_end && log->edges->cursor->first_offset > 0;
    if (!follows_seek &&
        (np_stream_has_holes(file) || log->edges->cursor->lost > 0 ||
         (!edge->is_end && !g_array_index(file->slices, NpSlice, file->slices->len - 1).closed)))
        return false;
    if (!stream || !np_task_key_has_stream(edge->key))
        return true;
    return edge->is_end ? time_ns <= stream->first_start_ns ||
                              (follows_seek && time_ns < log->pass.span.start_ns)
                        : time_ns >= stream->last_start_ns;
}

static bool edge_precedes(const void *a, const void *b, const void *user G_GNUC_UNUSED)
{
    return ((const NpEdge *)a)->tag < ((const NpEdge *)b)->tag;
}

void np_task_log_account(NpTaskLog *log)
{
    const NpEventCursor *cursor = log->edges->cursor;
    NpStream *stream = np_device_input_stream(cursor->input, NPUPROF_STREAM_TASK_LOG);
    g_autofree char *example = NULL;
    guint straddling = 0;
    np_sort_array(log->unpaired, edge_precedes);
    for (guint i = 0; i < log->unpaired->len; i++) {
        const NpEdge *edge = &g_array_index(log->unpaired, NpEdge, i);
        g_autofree char *task = np_task_id_label(edge->key.stream, edge->key.task);
        if (!straddles_capture(log, edge)) {
            g_autofree char *cause =
                g_strconcat(task, " has no ", edge->is_end ? "start" : "end", NULL);
            np_stream_problem(stream, cursor->first_offset + np_edge_offset(edge), cause);
        } else if (edge->is_end && cursor->first_offset > 0) {
            log->unmatched--;
        } else if (straddling++ == 0) {
            example = g_steal_pointer(&task);
        }
    }
    if (stream)
        stream->counts->unmatched += log->unmatched;
    if (stream && straddling > 0)
        np_completeness_note(stream->folder->completeness,
                             "%s: tasks left out, as they were running when the capture began or "
                             "stopped: %u, first %s",
                             stream->counts->stream, straddling, example);
}
