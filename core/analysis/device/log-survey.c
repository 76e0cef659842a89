#include "analysis/device/log-survey.h"

#define SEARCH_PIECE_BYTES ((uint64_t)128 * 1024)

/* The key of a task whose two edges have lost records between them. */
typedef struct {
    NpTaskKey key;
    uint32_t executions;
} Spanning;

typedef struct {
    NpLogSurvey *survey;
    NpEdgeReader *reader;
} Surveyor;

static void note_task(void *user, const NpEdge *start, const NpEdge *end, bool spans_loss)
{
    const Surveyor *surveyor = user;
    uint64_t offset = np_edge_offset(start);
    if (spans_loss)
        np_row_set_add(&surveyor->survey->spanning, &start->key);
    if (np_edge_offset(end) > offset + NP_LONG_TASK_BYTES) {
        NpLongTask *task = np_row_set_get(&surveyor->survey->long_tasks, &offset);
        task->execution = np_edge_reader_execution(surveyor->reader, start, end->ticks);
        task->execution.is_long = true;
        task->spans_loss = spans_loss;
    }
}

static void count_task(void *user, const NpEdge *start, const NpEdge *end G_GNUC_UNUSED,
                       bool spans_loss G_GNUC_UNUSED)
{
    Spanning *row = np_row_set_lookup(&((Surveyor *)user)->survey->spanning, &start->key);
    if (row)
        row->executions += row->executions < 2;
}

static void ignore_edge(void *user G_GNUC_UNUSED, const NpEdge *edge G_GNUC_UNUSED)
{
}

static void read_log(NpLogSurvey *survey, const NpDeviceInput *input, NpPass pass, NpNames *names,
                     const NpEdgeOps *ops)
{
    Surveyor surveyor = {survey};
    surveyor.reader = np_edge_reader_new(input, &pass, names, ops, &surveyor);
    np_edge_reader_feed(surveyor.reader, UINT64_MAX);
    np_edge_reader_free(surveyor.reader);
}

NpLogSurvey *np_log_survey_new(const NpDeviceInput *input, const NpPass *pass, NpNames *names)
{
    NpLogSurvey *survey = g_new(NpLogSurvey, 1);
    *survey = (NpLogSurvey){np_row_set(sizeof(NpLongTask), sizeof(uint64_t)),
                            np_row_set(sizeof(Spanning), sizeof(NpTaskKey))};
    read_log(survey, input, np_quiet_pass(*pass), names, &(NpEdgeOps){note_task, ignore_edge});
    if (survey->spanning.rows->len > 0)
        read_log(survey, input, np_quiet_pass(*pass), names, &(NpEdgeOps){count_task, ignore_edge});
    return survey;
}

void np_log_survey_free(NpLogSurvey *survey)
{
    np_row_set_clear(&survey->long_tasks);
    np_row_set_clear(&survey->spanning);
    g_free(survey);
}

bool np_log_survey_is_doubtful(const NpLogSurvey *survey, NpTaskKey key)
{
    const Spanning *row = np_row_set_lookup(&survey->spanning, &key);
    return row && row->executions > 1;
}

/* Which of 64 task ids in a row occur. */
typedef struct {
    uint32_t stream, first_task;
    uint64_t bits;
} KeyRun;

struct NpLoggedKeys {
    NpDeviceInput input;
    bool is_read;
    NpRowSet runs; /* KeyRun */
};

NpLoggedKeys *np_logged_keys_new(const NpDeviceInput *input)
{
    NpLoggedKeys *keys = g_new(NpLoggedKeys, 1);
    *keys = (NpLoggedKeys){*input, false, np_row_set(sizeof(KeyRun), offsetof(KeyRun, bits))};
    return keys;
}

void np_logged_keys_free(NpLoggedKeys *keys)
{
    np_row_set_clear(&keys->runs);
    g_free(keys);
}

static const char *note_key(const npuprof_event *event, void *runs)
{
    if (event->kind == NPUPROF_EVENT_TASK_START || event->kind == NPUPROF_EVENT_TASK_END) {
        KeyRun *run = np_row_set_get(runs, &(KeyRun){event->stream, event->task & ~63U});
        run->bits |= UINT64_C(1) << event->task % 64;
    }
    return NULL;
}

bool np_logged_keys_have(NpLoggedKeys *keys, NpTaskKey key)
{
    while (!keys->is_read) {
        const NpPass pass = {NP_ALL_TIME, .quiet = true};
        NpEventCursor *cursor = np_event_cursor_new(&keys->input, &pass, NPUPROF_STREAM_TASK_LOG,
                                                    note_key, &keys->runs);
        np_event_cursor_feed(cursor, UINT64_MAX);
        np_event_cursor_free(cursor);
        keys->is_read = !np_device_input_next_log(&keys->input);
    }
    const KeyRun *run = np_row_set_lookup(&keys->runs, &(KeyRun){key.stream, key.task & ~63U});
    return run && run->bits >> key.task % 64 & 1;
}

typedef struct {
    const NpTimebase *clock;
    uint64_t from_ticks; /* Only tasks that end after this count. */
    int64_t first_start_ns;
    bool has_lone_end;
} Search;

static void note_start(const NpEdge *edge, void *user)
{
    Search *search = user;
    if (edge->is_end)
        search->has_lone_end |= edge->ticks >= search->from_ticks;
    else
        search->first_start_ns =
            MIN(search->first_start_ns, np_timebase_ns(search->clock, edge->ticks));
}

static void note_late_end(void *user, const NpEdge *start, const NpEdge *end,
                          bool spans_loss G_GNUC_UNUSED)
{
    if (end->ticks >= ((Search *)user)->from_ticks)
        note_start(start, user);
}

static void note_lone_end(void *user, const NpEdge *edge)
{
    if (edge->is_end)
        note_start(edge, user);
}

/* Pairs the edges of `span`. The starts that are left over are of tasks that end after it. */
static Search search_log(const NpDeviceInput *input, NpSpan span, int64_t from_ns, NpNames *names)
{
    static const NpEdgeOps ops = {note_late_end, note_lone_end, .ignores_types = true};
    Search search = {&input->clock, np_timebase_ticks(&input->clock, from_ns), INT64_MAX};
    NpPass pass = {span, .quiet = true, .slack_divisor = UINT_MAX};
    NpEdgeReader *reader = np_edge_reader_new(input, &pass, names, &ops, &search);
    do
        reader->times = (NpSpan){INT64_MAX, INT64_MIN};
    while (np_edge_reader_feed(reader, SEARCH_PIECE_BYTES) &&
           (reader->times.start_ns <= span.end_ns || reader->times.start_ns == INT64_MAX));
    np_pairing_drain(reader->pairing, note_start, &search);
    np_edge_reader_free(reader);
    return search;
}

int64_t np_log_find_spanning_start(const NpDeviceInput *input, NpSpan window, NpNames *names)
{
    NpSpan seen = input->seen;
    /* After the log's end there are only the tasks that hang, which no later record leads to. */
    bool is_late = seen.start_ns != NP_NO_TIME && seen.end_ns != NP_NO_TIME &&
                   window.start_ns <= seen.end_ns &&
                   window.start_ns - seen.start_ns > seen.end_ns - MIN(window.end_ns, seen.end_ns);
    if (is_late &&
        (window.end_ns == INT64_MAX ||
         !search_log(input, (NpSpan){window.end_ns, INT64_MAX}, window.end_ns, names).has_lone_end))
        return INT64_MAX;
    return search_log(input, (NpSpan){INT64_MIN, window.start_ns}, window.start_ns, names)
        .first_start_ns;
}
