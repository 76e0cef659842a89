#include "analysis/device/counter-turns.h"

/* Sequence numbers show the place of any loss that is smaller. */
#define SEQUENCE_PERIOD 16

/* The two streams begin and end a few records apart. */
#define USUAL_DIFFERENCE 32

/* The executions or the records of one key. */
typedef struct {
    uint32_t count;
    uint32_t before_losses;
    uint32_t after_losses;
    uint32_t seen;
} Side;

typedef struct {
    NpTaskKey key;
    /*
     * How often the key ran. If it ran only once, that execution gets the counters, kernel or not.
     */
    uint32_t executions;
    Side kernels;
    Side records;
    uint32_t front, back; /* How many pairs are certain, from the front and from the back. */
} Key;

/* What a first reading tells of a stream. */
typedef struct {
    int64_t count; /* How many kernels, or how many records. */
    bool has_losses;
    int64_t lost;
    uint32_t places; /* How many places have a loss. */
} Overview;

struct NpCounterTurns {
    NpRowSet keys;
    int64_t surplus;
};

typedef struct {
    NpCounterTurns *turns; /* NULL in the first reading. */
    NpEventCursor *cursor;
    Overview overview;
    uint32_t all_places;
} Counting;

static const char *count_event(const npuprof_event *event, void *user)
{
    Counting *counting = user;
    int64_t time_ns;
    if (event->tick && !np_device_input_time(counting->cursor->input, event->tick, &time_ns))
        return NP_BAD_TIME;
    bool is_record = event->kind == NPUPROF_EVENT_TASK_COUNTERS && event->tick == 0;
    counting->overview.count += is_record || (event->kind == NPUPROF_EVENT_TASK_START &&
                                              event->edge.task_class == NPUPROF_TASK_AI_CORE);
    counting->overview.places += counting->cursor->after_loss;
    counting->cursor->after_loss = false;
    if (is_record && counting->turns) {
        Key *key = np_row_set_get(&counting->turns->keys,
                                  &(NpTaskKey){event->stream, event->task, event->context});
        key->records.count++;
        key->records.before_losses += counting->overview.places == 0;
        key->records.after_losses += counting->overview.places == counting->all_places;
    }
    return NULL;
}

static Overview count_stream(const NpDeviceInput *input, const NpPass *pass,
                             npuprof_stream_role role, Counting counting)
{
    g_autoptr(NpEventCursor) cursor =
        np_event_cursor_new(input, pass, role, count_event, &counting);
    counting.cursor = cursor;
    np_event_cursor_feed(cursor, UINT64_MAX);
    counting.overview.places += cursor->after_loss;
    counting.overview.has_losses = np_stream_has_losses(cursor->stream);
    if (cursor->stream)
        counting.overview.lost = cursor->stream->counts->damaged + cursor->stream->counts->dropped;
    return counting.overview;
}

static void count_execution(NpCounterTurns *turns, const NpExecution *execution, NpSpan lost)
{
    Key *key = np_row_set_get(&turns->keys, &execution->key);
    bool is_kernel = execution->task_class == NPUPROF_TASK_AI_CORE;
    /* While the log is read, `seen` means that the execution counted so far was no kernel. */
    if (key->kernels.seen)
        key->kernels = (Side){0};
    if (key->executions++ > 0 && !is_kernel)
        return;
    key->kernels.seen = !is_kernel;
    key->kernels.count++;
    key->kernels.before_losses += execution->end_ns <= lost.start_ns;
    key->kernels.after_losses += execution->start_ns >= lost.end_ns;
}

/* Counts only with `turns`. Returns when the log has its losses. */
static NpSpan read_log(NpCounterTurns *turns, const NpDeviceInput *input, const NpPass *pass,
                       NpNames *names, NpSpan lost)
{
    NpTaskLog *log = np_task_log_new(input, pass, names);
    while (log->until_ns != NP_END_OF_TIME) {
        np_task_log_read(log);
        g_autoptr(GArray) executions = np_task_log_take(log, log->until_ns);
        for (guint i = 0; turns && i < executions->len; i++)
            count_execution(turns, &g_array_index(executions, NpExecution, i), lost);
    }
    lost = log->edges->lost;
    np_task_log_free(log);
    return lost;
}

/* If they do not, records are also missing in unknown places, as where the capture stopped. */
static bool losses_explain_all(const NpCounterTurns *turns, int64_t lost)
{
    int64_t without_partner = 0, without_records = 0;
    for (guint i = 0; i < turns->keys.rows->len; i++) {
        const Key *key = np_row_set_row(&turns->keys, i);
        bool is_counted = key->records.count > 0 && key->executions > 0;
        without_records += key->kernels.count - key->kernels.seen;
        if (is_counted) {
            without_partner += llabs((int64_t)key->records.count - key->kernels.count);
            without_records -= key->kernels.count;
        }
    }
    return lost < SEQUENCE_PERIOD && without_partner + llabs(without_records) <= lost;
}

static void decide(NpCounterTurns *turns, bool has_losses, int64_t lost)
{
    bool explained = losses_explain_all(turns, lost);
    for (guint i = 0; i < turns->keys.rows->len; i++) {
        Key *key = np_row_set_row(&turns->keys, i);
        uint32_t pairs = MIN(key->records.count, key->kernels.count);
        turns->surplus += key->records.count - pairs;
        key->kernels.seen = 0;
        if (!has_losses || key->records.count == key->kernels.count) {
            key->front = pairs;
        } else if (explained) {
            key->front = MIN(MIN(key->records.before_losses, key->kernels.before_losses), pairs);
            key->back =
                MIN(MIN(key->records.after_losses, key->kernels.after_losses), pairs - key->front);
        }
    }
}

NpCounterTurns *np_counter_turns_new(const NpDeviceInput *input, const NpPass *pass, NpNames *names)
{
    NpPass quiet = np_quiet_pass(*pass);
    Overview log = count_stream(input, &quiet, NPUPROF_STREAM_TASK_LOG, (Counting){0});
    Overview records = count_stream(input, &quiet, NPUPROF_STREAM_COUNTERS, (Counting){0});
    bool has_losses = log.has_losses || records.has_losses;
    if (!has_losses && records.count - log.count <= USUAL_DIFFERENCE)
        return NULL;

    NpCounterTurns *turns = g_new(NpCounterTurns, 1);
    *turns = (NpCounterTurns){np_row_set(sizeof(Key), sizeof(NpTaskKey))};
    NpSpan lost = {INT64_MAX, INT64_MIN};
    if (log.has_losses)
        lost = read_log(NULL, input, &quiet, names, lost);
    read_log(turns, input, &quiet, names, lost);
    count_stream(input, &quiet, NPUPROF_STREAM_COUNTERS,
                 (Counting){turns, .all_places = records.places});
    decide(turns, has_losses, log.lost + records.lost);
    return turns;
}

void np_counter_turns_free(NpCounterTurns *turns)
{
    np_row_set_clear(&turns->keys);
    g_free(turns);
}

static bool next_is_sure(const Key *key, Side *side)
{
    uint32_t place = side->seen++;
    return place < key->front || place >= side->count - key->back;
}

bool np_counter_turns_next_execution(NpCounterTurns *turns, const NpExecution *execution)
{
    Key *key = np_row_set_lookup(&turns->keys, &execution->key);
    return key && (key->executions == 1 || execution->task_class == NPUPROF_TASK_AI_CORE) &&
           next_is_sure(key, &key->kernels);
}

bool np_counter_turns_next_record(NpCounterTurns *turns, NpTaskKey task)
{
    Key *key = np_row_set_lookup(&turns->keys, &task);
    return key && next_is_sure(key, &key->records);
}

int64_t np_counter_turns_surplus(const NpCounterTurns *turns)
{
    return turns->surplus;
}
