/* What a device ran in a span of time, as far as its own records tell. */
#pragma once

#include "analysis/key-index.h"
#include "analysis/tables.h"

/*
 * The words of a task's counters on one kind of core. They are a record of the whole task, or
 * failing that the sum of its blocks' records.
 */
enum {
    NP_COUNTER_TICKS,  /* From the start of the task's own record to its end. */
    NP_COUNTER_BLOCKS, /* How many records of blocks have come. */
    NP_COUNTER_CYCLES,
    NP_COUNTER_VALUES,
};

/* One execution of a task. */
typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    NpTaskKey key;
    uint32_t batch;
    NpName type_name;     /* The device's name for its type. */
    uint8_t task_class;   /* npuprof_task_class */
    bool is_parent;       /* It has subtasks. */
    bool is_long : 1;     /* Its end lies so far on in the log that it was looked up. */
    bool beside_loss : 1; /* Counter records are missing next to one of its own. */
    bool out_of_turn : 1; /* Counters go by order, and a loss has made its turn unsure. */
    uint8_t counted_sides : NPUPROF_MAX_SIDES; /* A bit for each with a record of the whole task. */
    uint32_t
        counters[NPUPROF_MAX_SIDES]; /* Where each side's are in the batch's words, plus one. */
} NpExecution;

static inline bool np_execution_is_counted_on(const NpExecution *execution, npuprof_side side)
{
    return execution->counted_sides >> side & 1;
}

/* A kernel as the AI CPU itself timed it. */
typedef struct {
    int64_t due_ns; /* Its own start or its task's, whichever is later. */
    NpSpan span;
    int64_t compute_ns;
    int64_t copy_ns;
    int64_t dispatch_ns;
    int64_t total_ns;
    uint32_t stream;
    uint32_t task;
    uint32_t execution; /* An index into its batch's executions, or NP_NONE. */
} NpAiCpuRun;

/* A batch holds the executions that start before `until_ns` and are in no earlier batch. */
typedef struct {
    int64_t until_ns;
    /* Sorted by start. Of two that start together, the whole task is first. */
    NpExecution *executions;
    uint32_t count;
    NpKeyIndex index;    /* Indexes `executions` until the batch is complete. */
    GArray *ai_cpu_runs; /* NpAiCpuRun, by the time that they are due. */

    uint64_t *words;
    uint32_t word_count, word_capacity;
    /* What was known of the whole log when the batch was complete. */
    bool counters_have_losses;
    uint64_t most_blocks;   /* The most blocks in any task's sum. */
    int64_t logged_from_ns; /* A task that starts after this must be in the log. */
} NpDeviceBatch;

/* Takes over `executions`, an array of NpExecution in order. */
NpDeviceBatch *np_device_batch_new(GArray *executions, int64_t until_ns);
void np_device_batch_free(void *data);

/* An execution and the batch that it is in; or NULL for both. */
typedef struct {
    NpDeviceBatch *batch;
    NpExecution *execution;
} NpFoundExecution;

/* The last execution with that key to start by that time, in batches that are in order. */
NpFoundExecution np_find_execution(const GPtrArray *batches, NpTaskKey key, int64_t time_ns);
