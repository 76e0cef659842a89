#include "analysis/device/counters.h"

#include <npuprof/bytes.h>

#include "analysis/device/counter-turns.h"
#include "base/sort.h"

/* A task begins and ends within this of its counters, and the clocks agree as well at the start. */
#define EDGE_MARGIN_NS NP_NS_PER_MS

/* Reading pauses when this many records in a row are ahead of the task log. */
#define RECORDS_AHEAD 64
#define FEED_BYTES 16384

/* More records than this wait only if their times are wrong. */
#define MAX_WAITING 16384

typedef struct {
    NpTaskKey key;
    uint8_t side;
    bool is_block;
    bool after_loss;
    uint64_t number;
    uint64_t offset;
    uint64_t start_ticks;
    uint64_t ticks; /* The ticks from its start to its end. */
    int64_t end_ns; /* NP_NO_TIME if it goes by its turn. */
    uint64_t cycles;
    const void *values;
} Record;

typedef struct {
    Record record;
    uint64_t values[NPUPROF_MAX_COUNTERS];
} Waiting;

/* A record whose task is not in the log, though it must be if the log goes on after it. */
typedef struct {
    int64_t end_ns;
    uint64_t offset;
} Orphan;

struct NpCounterReader {
    NpTaskLog *log;
    GPtrArray *batches;
    NpEventCursor *cursor;
    const npuprof_traits *traits;
    uint32_t words; /* The words in one side's counters. */
    NpCounterTurns *turns;
    /* One batch of the long tasks, with their counters; NULL without a survey. */
    GPtrArray *long_tasks;
    int64_t until_ns; /* The end of the last batch. */

    GArray *waiting; /* Waiting */
    uint64_t record_count;
    uint64_t first_ahead;  /* The number of the first record that no later one has overtaken. */
    NpFoundExecution last; /* The records of a task's blocks come together. */
    bool after_loss;
    uint64_t most_blocks;

    int64_t unmatched;
    GArray *possible_orphans; /* Orphan */
    uint32_t orphans;
    uint64_t first_orphan_offset;
};

static const char *note_order(const npuprof_event *event, void *user)
{
    NpCounterOrder *order = user;
    if (*order == NP_COUNTERS_NONE &&
        (event->kind == NPUPROF_EVENT_TASK_COUNTERS || event->kind == NPUPROF_EVENT_BLOCK_COUNTERS))
        *order = event->tick ? NP_COUNTERS_TIMED : NP_COUNTERS_IN_TURN;
    return NULL;
}

NpCounterOrder np_counter_order(const NpDeviceInput *input)
{
    NpCounterOrder order = NP_COUNTERS_NONE;
    g_autoptr(NpEventCursor) cursor = np_event_cursor_new(
        input, &(NpPass){NP_ALL_TIME, .quiet = true}, NPUPROF_STREAM_COUNTERS, note_order, &order);
    while (order == NP_COUNTERS_NONE && np_event_cursor_feed(cursor, FEED_BYTES))
        ;
    return order == NP_COUNTERS_IN_TURN && !input->decoder->traits->counters_in_order
               ? NP_COUNTERS_TIMED
               : order;
}

/* The words of one side's counters. Of new ones, the caller fills all but the count of blocks. */
static uint64_t *get_words(const NpCounterReader *reader, NpFoundExecution found, unsigned side)
{
    NpDeviceBatch *batch = found.batch;
    uint32_t *place = &found.execution->counters[side];
    if (*place)
        return batch->words + *place - 1;
    if (batch->word_count + reader->words > batch->word_capacity) {
        batch->word_capacity += (batch->count + batch->count / 4) * reader->words;
        batch->words = g_renew(uint64_t, batch->words, batch->word_capacity);
    }
    uint64_t *words = batch->words + batch->word_count;
    words[NP_COUNTER_BLOCKS] = 0;
    *place = batch->word_count + 1;
    batch->word_count += reader->words;
    return words;
}

static void store(NpCounterReader *reader, const Record *record, NpFoundExecution found)
{
    uint64_t *words = get_words(reader, found, record->side);
    uint32_t slots = reader->words - NP_COUNTER_VALUES;
    if (record->is_block) {
        words[NP_COUNTER_BLOCKS]++;
        reader->most_blocks = MAX(reader->most_blocks, words[NP_COUNTER_BLOCKS]);
        if (np_execution_is_counted_on(found.execution, record->side))
            return;
    } else {
        found.execution->counted_sides |= 1U << record->side;
    }
    if (record->is_block && words[NP_COUNTER_BLOCKS] > 1) {
        words[NP_COUNTER_CYCLES] += record->cycles;
        for (uint32_t i = 0; i < slots; i++)
            words[NP_COUNTER_VALUES + i] += npuprof_u64(record->values, i * sizeof *words);
    } else {
        words[NP_COUNTER_TICKS] = record->is_block ? 0 : record->ticks;
        words[NP_COUNTER_CYCLES] = record->cycles;
        memcpy(words + NP_COUNTER_VALUES, record->values, slots * sizeof *words);
    }
}

/* A task's duration is rounded down, so the tick of its end may lie a nanosecond after it. */
static bool lies_in(const NpExecution *execution, int64_t time_ns)
{
    return execution && execution->start_ns <= time_ns && time_ns <= execution->end_ns + 1;
}

static NpFoundExecution match_by_time(const GPtrArray *batches, const Record *record)
{
    /* A replay may start on the tick at which the one before it ends. */
    NpFoundExecution found = np_find_execution(batches, record->key, record->end_ns - 1);
    if (!lies_in(found.execution, record->end_ns))
        found = np_find_execution(batches, record->key, record->end_ns);
    return lies_in(found.execution, record->end_ns) ? found : (NpFoundExecution){0};
}

/*
 * The key's first kernel that has no such counters yet, if `in_turn`. Failing that, a record
 * belongs to the only execution with its key, whatever the class of that and the time of the
 * record.
 */
static NpFoundExecution match_by_key(const GPtrArray *batches, const Record *record, bool in_turn)
{
    NpFoundExecution lacking = {0};
    size_t executions = 0;
    for (guint i = 0; i < batches->len; i++) {
        NpDeviceBatch *batch = batches->pdata[i];
        NpKeyGroup group = np_key_index_find(&batch->index, record->key);
        executions += group.count;
        for (uint32_t k = 0; k < group.count && (in_turn || executions == 1); k++) {
            NpExecution *execution = &batch->executions[group.items[k]];
            if (np_execution_is_counted_on(execution, record->side) || execution->out_of_turn)
                continue;
            lacking = (NpFoundExecution){batch, execution};
            if (in_turn && execution->task_class == NPUPROF_TASK_AI_CORE)
                return lacking;
        }
    }
    return executions == 1 ? lacking : (NpFoundExecution){0};
}

/* They prove that their task ran, even where a lap of the driver's ring left no gap in its log. */
static void note_orphan(NpCounterReader *reader, const Record *record)
{
    const NpTaskLog *log = reader->log;
    int64_t start_ns;
    bool has_start = !record->is_block && record->end_ns != NP_NO_TIME &&
                     np_device_input_time(reader->cursor->input, record->start_ticks, &start_ns);
    if (log->pass.partial && (!has_start || start_ns < log->pass.span.start_ns))
        return;
    reader->unmatched++;
    if (has_start && start_ns - EDGE_MARGIN_NS > np_task_log_complete_from(log) &&
        reader->possible_orphans->len < MAX_WAITING)
        g_array_append_vals(reader->possible_orphans, &(Orphan){record->end_ns, record->offset}, 1);
}

static void confirm_orphans(NpCounterReader *reader)
{
    GArray *possible = reader->possible_orphans;
    guint kept = 0;
    for (guint i = 0; i < possible->len; i++) {
        Orphan orphan = g_array_index(possible, Orphan, i);
        if (orphan.end_ns + EDGE_MARGIN_NS >= reader->log->last_start_ns)
            g_array_index(possible, Orphan, kept++) = orphan;
        else if (reader->orphans++ == 0)
            reader->first_orphan_offset = orphan.offset;
    }
    g_array_set_size(possible, kept);
}

static void give(NpCounterReader *reader, const Record *record, NpFoundExecution found)
{
    if (reader->after_loss && reader->last.execution)
        reader->last.execution->beside_loss = true;
    if (reader->after_loss)
        found.execution->beside_loss = true;
    reader->after_loss = false;
    reader->last = found;
    store(reader, record, found);
}

/* False if its task may be yet to come. `has_waited` says that it was not there before, either. */
static bool place_record(NpCounterReader *reader, const Record *record, bool has_waited)
{
    bool in_turn = record->end_ns == NP_NO_TIME;
    bool is_due = in_turn ? reader->until_ns == NP_END_OF_TIME : record->end_ns < reader->until_ns;
    NpFoundExecution found = {0};
    if (!in_turn && is_due) {
        bool continues = lies_in(reader->last.execution, record->end_ns) &&
                         np_task_keys_equal(reader->last.execution->key, record->key);
        found = continues ? reader->last : match_by_time(reader->batches, record);
        /* A long task got its counters when it began. */
        if (reader->long_tasks &&
            (found.execution ? found.execution->is_long
                             : !!match_by_time(reader->long_tasks, record).execution))
            return true;
    }
    if (!found.execution &&
        (in_turn || (reader->traits->counters_in_order && (is_due || has_waited))))
        found = match_by_key(reader->batches, record, in_turn);
    if (!found.execution && !is_due)
        return false;
    reader->after_loss |= record->after_loss;
    if (found.execution)
        give(reader, record, found);
    else
        note_orphan(reader, record);
    return true;
}

static void keep_waiting(NpCounterReader *reader, const Record *record)
{
    if (reader->waiting->len == MAX_WAITING) {
        reader->unmatched += MAX_WAITING / 2;
        g_array_remove_range(reader->waiting, 0, MAX_WAITING / 2);
    }
    g_array_set_size(reader->waiting, reader->waiting->len + 1);
    Waiting *waiting = &g_array_index(reader->waiting, Waiting, reader->waiting->len - 1);
    waiting->record = *record;
    memcpy(waiting->values, record->values, (reader->words - NP_COUNTER_VALUES) * sizeof(uint64_t));
}

static const char *read_record(const npuprof_event *event, void *user)
{
    NpCounterReader *reader = user;
    NpEventCursor *cursor = reader->cursor;
    bool is_block = event->kind == NPUPROF_EVENT_BLOCK_COUNTERS;
    if (is_block ? !reader->traits->follower_from_blocks
                 : event->kind != NPUPROF_EVENT_TASK_COUNTERS)
        return NULL;
    Record record = {
        .key = {event->stream, event->task, event->context},
        .side = MIN(event->counters.side, NPUPROF_MAX_SIDES - 1),
        .is_block = is_block,
        .after_loss = cursor->after_loss,
        .number = reader->record_count,
        .offset = cursor->first_offset + event->offset,
        .start_ticks = event->counters.start_tick,
        .ticks = event->tick - event->counters.start_tick,
        .end_ns = NP_NO_TIME,
        .cycles = event->counters.cycles,
        .values = event->counters.values,
    };
    bool in_turn = event->tick == 0 && reader->traits->counters_in_order;
    if (!in_turn && !np_device_input_time(cursor->input, event->tick, &record.end_ns))
        return NP_BAD_TIME;
    cursor->after_loss = false;
    if (in_turn && reader->turns && !np_counter_turns_next_record(reader->turns, record.key))
        return NULL;
    reader->record_count++;
    if (place_record(reader, &record, false))
        reader->first_ahead = reader->record_count;
    else
        keep_waiting(reader, &record);
    return NULL;
}

static NpCounterReader *new_reader(NpTaskLog *log, GPtrArray *batches, const NpPass *pass)
{
    const NpDeviceInput *input = log->edges->cursor->input;
    const npuprof_traits *traits = input->decoder->traits;
    NpCounterReader *reader = g_new(NpCounterReader, 1);
    *reader = (NpCounterReader){
        .log = log,
        .batches = batches,
        .cursor = np_event_cursor_new(input, pass, NPUPROF_STREAM_COUNTERS, read_record, reader),
        .traits = traits,
        .words = NP_COUNTER_VALUES + MIN(traits->counter_slots, NPUPROF_MAX_COUNTERS),
        .waiting = g_array_new(FALSE, FALSE, sizeof(Waiting)),
        .possible_orphans = g_array_new(FALSE, FALSE, sizeof(Orphan)),
    };
    return reader;
}

NpCounterReader *np_counter_reader_new(NpTaskLog *log, GPtrArray *batches, NpCounterOrder order)
{
    NpCounterTurns *turns =
        order == NP_COUNTERS_IN_TURN
            ? np_counter_turns_new(log->edges->cursor->input, &log->pass, log->edges->names)
            : NULL;
    NpCounterReader *reader = new_reader(log, batches, &log->pass);
    reader->turns = turns;
    return reader;
}

void np_counter_reader_free(NpCounterReader *reader)
{
    np_event_cursor_free(reader->cursor);
    g_clear_pointer(&reader->turns, np_counter_turns_free);
    g_clear_pointer(&reader->long_tasks, g_ptr_array_unref);
    g_array_unref(reader->waiting);
    g_array_unref(reader->possible_orphans);
    g_free(reader);
}

/* The record of a long kernel lies as far on in its stream as its end does in the log. */
static GPtrArray *read_long_tasks(const NpCounterReader *reader)
{
    const NpRowSet *found = &reader->log->survey->long_tasks;
    GArray *kernels = g_array_new(FALSE, FALSE, sizeof(NpExecution));
    for (guint i = 0; i < found->rows->len; i++) {
        const NpLongTask *task = np_row_set_row(found, i);
        if (task->execution.task_class == NPUPROF_TASK_AI_CORE)
            g_array_append_vals(kernels, &task->execution, 1);
    }
    np_sort_array(kernels, np_is_earlier);
    bool any = kernels->len > 0;
    GPtrArray *batches = g_ptr_array_new_with_free_func(np_device_batch_free);
    g_ptr_array_add(batches, np_device_batch_new(kernels, NP_END_OF_TIME));
    NpPass quiet = np_quiet_pass(reader->log->pass);
    NpCounterReader *scout = new_reader(reader->log, batches, &quiet);
    scout->until_ns = NP_END_OF_TIME;
    np_event_cursor_feed(scout->cursor, any ? UINT64_MAX : 0);
    np_counter_reader_free(scout);
    return batches;
}

static void copy_from_long_task(NpCounterReader *reader, NpFoundExecution into)
{
    if (!reader->long_tasks)
        reader->long_tasks = read_long_tasks(reader);
    NpFoundExecution from =
        np_find_execution(reader->long_tasks, into.execution->key, into.execution->start_ns);
    if (!from.execution)
        return;
    into.execution->counted_sides |= from.execution->counted_sides;
    for (unsigned side = 0; side < NPUPROF_MAX_SIDES; side++)
        if (from.execution->counters[side])
            memcpy(get_words(reader, into, side),
                   from.batch->words + from.execution->counters[side] - 1,
                   reader->words * sizeof(uint64_t));
}

static void retry_waiting(NpCounterReader *reader)
{
    guint kept = 0;
    for (guint i = 0; i < reader->waiting->len; i++) {
        Waiting *waiting = &g_array_index(reader->waiting, Waiting, i);
        waiting->record.values = waiting->values;
        if (place_record(reader, &waiting->record, waiting->record.number < reader->first_ahead))
            reader->first_ahead = MAX(reader->first_ahead, waiting->record.number + 1);
        else
            g_array_index(reader->waiting, Waiting, kept++) = *waiting;
    }
    g_array_set_size(reader->waiting, kept);
}

void np_counter_reader_catch_up(NpCounterReader *reader)
{
    NpDeviceBatch *batch = reader->batches->pdata[reader->batches->len - 1];
    for (uint32_t i = 0; i < batch->count; i++) {
        NpExecution *execution = &batch->executions[i];
        if (execution->is_long && execution->task_class == NPUPROF_TASK_AI_CORE)
            copy_from_long_task(reader, (NpFoundExecution){batch, execution});
        if (reader->turns)
            execution->out_of_turn = !np_counter_turns_next_execution(reader->turns, execution);
    }
    reader->until_ns = batch->until_ns;
    retry_waiting(reader);
    while (reader->record_count - reader->first_ahead < RECORDS_AHEAD &&
           np_event_cursor_feed(reader->cursor, FEED_BYTES))
        ;
    if (reader->cursor->ended && (reader->after_loss || reader->cursor->after_loss) &&
        reader->waiting->len == 0 && reader->last.execution)
        reader->last.execution->beside_loss = true;
    confirm_orphans(reader);
}

void np_counter_reader_complete(NpCounterReader *reader, NpDeviceBatch *batch)
{
    batch->counters_have_losses =
        reader->cursor->lost > 0 || np_stream_has_losses(reader->cursor->stream);
    batch->most_blocks = reader->most_blocks;
    if (reader->last.batch == batch)
        reader->last = (NpFoundExecution){0};
}

void np_counter_reader_account(NpCounterReader *reader)
{
    NpStream *stream = reader->cursor->stream;
    const NpEventCursor *log = reader->log->edges->cursor;
    if (!stream)
        return;
    stream->counts->unmatched +=
        reader->unmatched + (reader->turns ? np_counter_turns_surplus(reader->turns) : 0);
    if (reader->orphans == 0 || log->lost > 0 || np_stream_has_losses(log->stream))
        return;
    g_autofree char *cause = g_strdup_printf(
        "counters of tasks that are not in the task log: %u, first this one", reader->orphans);
    np_stream_problem(stream, reader->first_orphan_offset, cause);
}
