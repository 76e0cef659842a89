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
    /* How far the order of the records can be from that of the starts. Less than a wrap. */
    DISORDER = 1 << 14,
};

#define NO_EXECUTION SIZE_MAX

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

/* Items that begin with a key, sorted by it. A last entry has the greatest key. */
static Entry *sort_by_key(const void *items, size_t count, size_t size)
{
    Entry *entries = calloc(count + 1, sizeof *entries);
    if (!entries)
        return NULL;
    for (size_t i = 0; i < count; i++)
        entries[i] = (Entry){npuprof_u64(items, i * size), i};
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

/* Unknown unless all of these executions have one name. */
static npuprof_cell only_name(const TaskRecords *held, const Entry *executions, size_t count)
{
    npuprof_cell name = count ? held->executions[executions->place].name : npuprof_unknown();
    for (size_t i = 1; i < count; i++)
        if (held->executions[executions[i].place].name.integer != name.integer)
            return npuprof_unknown();
    return name;
}

/* Sets `matches` for the records of one key. At the end, unequal counts show that some are lost. */
static void match_key(TaskRecords *held, const Entry *records, size_t record_count,
                      const Entry *executions, bool at_end, size_t *matches)
{
    size_t execution_count = count_equal(executions, records->key);
    npuprof_cell name = at_end && (record_count < execution_count || !held->lossy)
                            ? only_name(held, executions, execution_count)
                            : npuprof_unknown();
    /* Where both began together, what one has more came as the collection stopped. */
    bool by_count = at_end ? record_count == execution_count ||
                                 (npuprof_is_known(name) && !held->lossy && held->began_together)
                           : !held->lossy;
    for (size_t i = 0; i < record_count; i++) {
        matches[records[i].place] =
            by_count && i < execution_count ? executions[i].place : NO_EXECUTION;
        held->records[records[i].place].execution.name = name;
    }
}

/* For each record, the index of its execution. NULL without memory. */
static size_t *match(TaskRecords *held, bool at_end)
{
    Entry *records = sort_by_key(held->records, held->record_count, sizeof(TaskRecord));
    Entry *executions = sort_by_key(held->executions, held->execution_count, sizeof(TaskExecution));
    size_t *matches = records && executions ? calloc(held->record_count + 1, sizeof(size_t)) : NULL;
    const Entry *execution = executions;
    for (size_t at = 0, count = 0; matches && at < held->record_count; at += count) {
        count = count_equal(records + at, records[at].key);
        while (execution->key < records[at].key)
            execution++;
        match_key(held, records + at, count, execution, at_end, matches);
    }
    free(records);
    free(executions);
    return matches;
}

static void add_row(npuprof_reading *reading, TaskRecords *held, const TaskRecord *record)
{
    const TaskExecution *execution = &record->execution;
    bool windowed = reading->window_start_ns != INT64_MIN;
    bool timed = npuprof_is_known(execution->start);
    held->unmatched += !timed && (windowed || !npuprof_is_known(execution->name));
    const npuprof_cell cells[] = {
        execution->start,
        execution->end,
        reading->device,
        npuprof_integer(record->ids.stream),
        npuprof_integer(record->ids.task),
        execution->name,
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

/* Adds the rows of the first `count` records. */
static void release(npuprof_reading *reading, TaskRecords *held, size_t count, bool at_end)
{
    held->lossy |= reading->may_lack_records;
    if (!held->has_released && held->record_count && held->execution_count)
        held->began_together = held->records->execution.key == held->executions->key;
    held->has_released = true;
    size_t *matches = match(held, at_end);
    size_t last = 0;
    for (size_t i = 0; i < count; i++) {
        size_t place = matches ? matches[i] : NO_EXECUTION;
        /* A match far from its neighbour's is of another lap of the ids. */
        if (place != NO_EXECUTION &&
            (at_end || (place < last + 2 * DISORDER && place + 2 * DISORDER > last))) {
            held->records[i].execution = held->executions[place];
            held->executions[place].start = npuprof_unknown();
            last = place;
        }
        add_row(reading, held, &held->records[i]);
    }
    free(matches);
    held->record_count -= count;
    if (count)
        memmove(held->records, held->records + count, held->record_count * sizeof(TaskRecord));
    drop_executions(held, last > DISORDER ? last - DISORDER : 0);
}

/* Pages that are never touched cost nothing, so the room is taken at once. */
static bool has_room(npuprof_reading *reading, TaskRecords *held)
{
    if (!held->records)
        held->records = malloc(MOST_HELD * sizeof(TaskRecord));
    if (!held->executions)
        held->executions = malloc(MOST_HELD * sizeof(TaskExecution));
    if (!held->records || !held->executions)
        reading->problem(reading, "there is no memory for a record");
    return held->records && held->executions;
}

static uint64_t key_of(npuprof_ids ids)
{
    bool by_id_alone = npuprof_plugin_descriptor.decoder->traits->device_wide_task_ids;
    return (uint64_t)(by_id_alone ? 0 : ids.stream & INT32_MAX) << 32 | ids.task;
}

void npuprof_add_task_record(npuprof_reading *reading, TaskRecords *held, npuprof_ids ids,
                             const double rates[2])
{
    if (!has_room(reading, held))
        return;
    if (held->record_count == MOST_HELD)
        release(reading, held, MOST_HELD / 2, false);
    const npuprof_cell unknown = npuprof_unknown();
    held->records[held->record_count++] =
        (TaskRecord){{key_of(ids), unknown, unknown, unknown}, ids, {rates[0], rates[1]}};
}

void npuprof_add_execution(npuprof_reading *reading, TaskRecords *held, npuprof_ids ids,
                           TaskExecution execution)
{
    if (!has_room(reading, held))
        return;
    if (held->execution_count == MOST_HELD) {
        while (held->record_count < MOST_HELD / 2 && reading->read_on(reading))
            continue;
        release(reading, held, held->record_count, false);
    }
    if (held->execution_count == MOST_HELD)
        drop_executions(held, MOST_HELD / 2);
    execution.key = key_of(ids);
    held->executions[held->execution_count++] = execution;
}

void npuprof_finish_task_records(npuprof_reading *reading, TaskRecords *held)
{
    bool had_executions = held->execution_count > 0;
    release(reading, held, held->record_count, true);
    char sentence[160];
    snprintf(sentence, sizeof sentence, "%" PRIu64 " records match no task for certain, and %s",
             held->unmatched,
             reading->window_start_ns != INT64_MIN ? "are in no window" : "name no operator");
    if (held->unmatched && had_executions)
        reading->note(reading, sentence);
}

void npuprof_free_task_records(TaskRecords *held)
{
    free(held->records);
    free(held->executions);
}
