/*
 * Finds the executions of records that have a task's ids and no time. Ids come again after a wrap
 * and in a graph's replay, so the nth record of some ids belongs to their nth execution. A loss on
 * either side breaks that count, and a record is then named only where no other name is possible.
 */
#pragma once

#include <npuprof/chip/records.h>
#include <npuprof/reader.h>

typedef struct {
    uint64_t key; /* The ids, as far as they tell tasks apart. */
    npuprof_cell start, end, name;
} TaskExecution;

typedef struct {
    npuprof_ids ids;
    double rates[2];
} TaskRecord;

/* What is known of a record's execution. */
typedef struct {
    uint32_t place; /* Among the executions. */
    bool gives_name, gives_times;
} TaskMatch;

/* Holds a bounded number of records and executions. It starts as zeros with `table` set. */
typedef struct {
    int table; /* Gets start, end, device, stream, task, name, and one or both rates. */
    TaskRecord *records;
    TaskExecution *executions;
    size_t record_count, execution_count;
    size_t execution_capacity;
    TaskMatch *last_matches; /* One for each record, once both lists are complete. */
    size_t drained;          /* How many of those records have their rows. */
    bool lossy;              /* Records or executions may be missing. */
    size_t released;         /* The records that got their rows before both lists were complete. */
    bool began_together;     /* The first record has the first execution's ids. */
    uint64_t unmatched;
} TaskRecords;

void npuprof_add_task_record(npuprof_reading *reading, TaskRecords *held, npuprof_ids ids,
                             const double rates[2]);

/*
 * Adds an execution. Call it from `take`, in the order of their starts. It reads on in the stream
 * as far as it must.
 */
void npuprof_add_execution(npuprof_reading *reading, TaskRecords *held, npuprof_ids ids,
                           TaskExecution execution);

/* Call it once no record and no execution is to come. Adds a chunk's worth of the last rows. */
void npuprof_drain_task_records(npuprof_reading *reading, TaskRecords *held);

/* Adds the remaining rows. */
void npuprof_finish_task_records(npuprof_reading *reading, TaskRecords *held);
void npuprof_free_task_records(TaskRecords *held);
