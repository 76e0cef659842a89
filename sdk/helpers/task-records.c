#include "task-records.h"

#include <inttypes.h>
#include <npuprof/plugin.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    /*
     * The most records, and the most executions, that are held. Up to this, the counts of the whole
     * capture check each match.
     */
    MOST_HELD = 1 << 17,
    /* How many places a record can be from its execution's. It is less than one wrap of the ids. */
    DISORDER = 1 << 14,
    /* Past MOST_HELD nothing checks the counts, so the executions that are held fall to this. */
    FEWEST_HELD = 4 * DISORDER,
    /* The rows that are added at once. A chunk of the pipeline holds them all until it is written.
     */
    BATCH = 1 << 12,
};

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static uint64_t key_of(npuprof_ids ids)
{
    bool by_id_alone = npuprof_plugin_descriptor.decoder->traits->device_wide_task_ids;
    return (uint64_t)(by_id_alone ? 0 : ids.stream & INT32_MAX) << 32 | ids.task;
}

static uint64_t record_key(const TaskRecords *held, size_t place)
{
    return key_of(held->records[place].ids);
}

static uint64_t execution_key(const TaskRecords *held, size_t place)
{
    return held->executions[place].key;
}

typedef struct {
    uint64_t key;
    size_t place;
} Entry;

static int compare_entries(const void *left, const void *right)
{
    const Entry *a = left, *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->place > b->place) - (a->place < b->place);
}

/* The first records or executions, sorted by their keys. A last entry has the greatest key. */
static Entry *sort_by_key(const TaskRecords *held, size_t count,
                          uint64_t (*key_at)(const TaskRecords *held, size_t place))
{
    Entry *entries = calloc(count + 1, sizeof *entries);
    if (!entries)
        return NULL;
    for (size_t i = 0; i < count; i++)
        entries[i] = (Entry){key_at(held, i), i};
    qsort(entries, count, sizeof *entries, compare_entries);
    entries[count].key = UINT64_MAX;
    return entries;
}

static size_t count_equal(const Entry *entries, uint64_t key)
{
    size_t count = 0;
    while (entries[count].key == key)
        count++;
    return count;
}

/* Whether there are executions, and they all have one name. */
static bool have_one_name(const TaskRecords *held, const Entry *executions, size_t count)
{
    npuprof_cell name = count ? held->executions[executions->place].name : npuprof_unknown();
    for (size_t i = 1; i < count; i++)
        if (held->executions[executions[i].place].name.integer != name.integer)
            return false;
    return npuprof_is_known(name);
}

/* Sets `matches` for the records of one key. At the end, unequal counts show that some are lost. */
static void match_key(const TaskRecords *held, const Entry *records, size_t record_count,
                      const Entry *executions, bool at_end, TaskMatch *matches)
{
    size_t execution_count = count_equal(executions, records->key);
    bool named = at_end && (record_count < execution_count || !held->lossy) &&
                 have_one_name(held, executions, execution_count);
    /* If both lists began together, the surplus of one came as the collection stopped. */
    bool by_count =
        at_end ? record_count == execution_count || (named && !held->lossy && held->began_together)
               : !held->lossy;
    for (size_t i = 0; i < record_count; i++) {
        bool timed = by_count && i < execution_count;
        matches[records[i].place] =
            (TaskMatch){(uint32_t)executions[timed ? i : 0].place, named || timed, timed};
    }
}

static void match_by_keys(const TaskRecords *held, size_t record_count, bool at_end,
                          TaskMatch *matches)
{
    size_t within_reach = at_end ? MOST_HELD : record_count + 3 * DISORDER;
    Entry *records = sort_by_key(held, record_count, record_key);
    Entry *executions =
        sort_by_key(held, smaller(held->execution_count, within_reach), execution_key);
    const Entry *execution = executions;
    for (size_t at = 0, count = 0; records && executions && at < record_count; at += count) {
        count = count_equal(records + at, records[at].key);
        while (execution->key < records[at].key)
            execution++;
        match_key(held, records + at, count, execution, at_end, matches);
    }
    free(records);
    free(executions);
}

/* Whether the first records have the ids of the first executions, one by one. */
static bool are_in_step(const TaskRecords *held, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (i == held->execution_count || record_key(held, i) != execution_key(held, i))
            return false;
    return true;
}

/* The matches of the first `count` records. NULL without memory. */
static TaskMatch *match(npuprof_reading *reading, TaskRecords *held, size_t count, bool at_end)
{
    held->lossy |= reading->may_lack_records;
    if (!held->released && held->record_count)
        held->began_together = are_in_step(held, 1);
    TaskMatch *matches = calloc(count + 1, sizeof *matches);
    if (!matches) {
        reading->problem(reading, "there is no memory for a record");
    } else if (!at_end && !held->lossy && are_in_step(held, count)) {
        for (uint32_t i = 0; i < count; i++)
            matches[i] = (TaskMatch){i, true, true};
    } else if (at_end || !held->lossy) {
        match_by_keys(held, count, at_end, matches);
    }
    return matches;
}

static void add_row(npuprof_reading *reading, TaskRecords *held, const TaskRecord *record,
                    TaskMatch match)
{
    const npuprof_cell unknown = npuprof_unknown();
    npuprof_cell start = match.gives_times ? held->executions[match.place].start : unknown;
    npuprof_cell name = match.gives_name ? held->executions[match.place].name : unknown;
    bool windowed = reading->window_start_ns != INT64_MIN;
    bool timed = npuprof_is_known(start);
    held->unmatched += !timed && (windowed || !npuprof_is_known(name));
    const npuprof_cell cells[] = {
        start,
        match.gives_times ? held->executions[match.place].end : unknown,
        reading->device,
        npuprof_integer(record->ids.stream),
        npuprof_integer(record->ids.task),
        name,
        npuprof_real(record->rates[0]),
        npuprof_real(record->rates[1]),
    };
    if (timed || !windowed)
        reading->add_row(reading, held->table, cells);
}

/* Drops the executions that were taken, and those before `first_live`, whose records never came. */
static void drop_executions(TaskRecords *held, size_t first_live)
{
    size_t kept = 0;
    for (size_t i = first_live; i < held->execution_count; i++)
        if (npuprof_is_known(held->executions[i].start))
            held->executions[kept++] = held->executions[i];
    held->execution_count = kept;
}

/* Adds the rows of a batch of the oldest records, to make room. */
static void release(npuprof_reading *reading, TaskRecords *held)
{
    size_t count = smaller(held->record_count, BATCH);
    TaskMatch *matches = match(reading, held, count, false);
    size_t last = 0;
    for (size_t i = 0; matches && i < count; i++) {
        size_t place = matches[i].place;
        /* A match far from its neighbour's is of another lap of the ids. */
        bool is_sound =
            matches[i].gives_times && place < last + 2 * DISORDER && place + 2 * DISORDER > last;
        add_row(reading, held, &held->records[i], is_sound ? matches[i] : (TaskMatch){0});
        if (is_sound) {
            held->executions[place].start = npuprof_unknown();
            last = place;
        }
    }
    free(matches);
    held->released += count;
    held->record_count -= count;
    memmove(held->records, held->records + count, held->record_count * sizeof(TaskRecord));
    drop_executions(held, last > DISORDER ? last - DISORDER : 0);
}

/* Pages that are never touched cost nothing, so the room is taken at once. */
static bool has_room(npuprof_reading *reading, TaskRecords *held)
{
    if (!held->records)
        held->records = malloc(MOST_HELD * sizeof(TaskRecord));
    if (!held->executions) {
        held->executions = malloc(MOST_HELD * sizeof(TaskExecution));
        held->execution_capacity = MOST_HELD;
    }
    if (!held->records || !held->executions)
        reading->problem(reading, "there is no memory for a record");
    return held->records && held->executions;
}

void npuprof_add_task_record(npuprof_reading *reading, TaskRecords *held, npuprof_ids ids,
                             const double rates[2])
{
    if (!has_room(reading, held))
        return;
    if (held->record_count == MOST_HELD)
        release(reading, held);
    held->records[held->record_count++] = (TaskRecord){ids, {rates[0], rates[1]}};
}

/* The capacity falls by half a batch at a time, so that no chunk gets many batches. */
static void make_room_for_executions(npuprof_reading *reading, TaskRecords *held)
{
    while (held->record_count < BATCH && reading->read_on(reading))
        continue;
    release(reading, held);
    if (held->execution_count == held->execution_capacity)
        drop_executions(held, BATCH);
    size_t capacity = held->execution_count + BATCH / 2;
    TaskExecution *fewer = capacity >= FEWEST_HELD && capacity < held->execution_capacity
                               ? realloc(held->executions, capacity * sizeof *fewer)
                               : NULL;
    if (fewer) {
        held->executions = fewer;
        held->execution_capacity = capacity;
    }
}

void npuprof_add_execution(npuprof_reading *reading, TaskRecords *held, npuprof_ids ids,
                           TaskExecution execution)
{
    if (held->last_matches || !has_room(reading, held))
        return;
    if (held->execution_count == held->execution_capacity)
        make_room_for_executions(reading, held);
    execution.key = key_of(ids);
    held->executions[held->execution_count++] = execution;
}

static void add_last_rows(npuprof_reading *reading, TaskRecords *held, size_t most)
{
    if (!held->last_matches)
        held->last_matches = match(reading, held, held->record_count, true);
    size_t end = smaller(held->record_count, held->drained + most);
    for (; held->last_matches && held->drained < end; held->drained++)
        add_row(reading, held, &held->records[held->drained], held->last_matches[held->drained]);
}

void npuprof_drain_task_records(npuprof_reading *reading, TaskRecords *held)
{
    add_last_rows(reading, held, BATCH);
    if (held->drained < held->record_count)
        return;
    /* The sinks need the most memory as they finish, which is next. */
    free(held->records);
    free(held->executions);
    held->records = NULL;
    held->executions = NULL;
}

void npuprof_finish_task_records(npuprof_reading *reading, TaskRecords *held)
{
    add_last_rows(reading, held, MOST_HELD);
    char sentence[160];
    snprintf(sentence, sizeof sentence, "%" PRIu64 " records match no task for certain, and %s",
             held->unmatched,
             reading->window_start_ns != INT64_MIN ? "are in no window" : "name no operator");
    if (held->unmatched && held->execution_count > 0)
        reading->note(reading, sentence);
}

void npuprof_free_task_records(TaskRecords *held)
{
    free(held->records);
    free(held->executions);
    free(held->last_matches);
}
