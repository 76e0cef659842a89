/*
 * The lists of operators. Executions are gathered once, under all that any list groups by, and
 * each list then adds up the groups that it does not tell apart.
 */
#include "report/digest/parts.h"
#include "report/model/totals.h"

#define MAX_PIPES 16
#define BUSY_PIPE 0.6
#define UNUSED_PIPE 0.005

enum {
    KEY_TYPE,
    KEY_NAME,
    KEY_CORE,
    KEY_SHAPES,
    KEY_CELLS
};

static const struct {
    NpListId list;
    size_t cell;
} groupings[] = {
    {NP_LIST_OPERATORS, KEY_TYPE},
    {NP_LIST_OPERATOR_NAMES, KEY_NAME},
};

/* A group's sums of durations. Those from SUM_PIPES on are each weighted by a pipe's ratio. */
enum {
    SUM_AI_CPU_NS,
    SUM_COUNTED_NS, /* Of the executions that have counters. */
    SUM_PIPES,
};

typedef struct {
    NpAggregate *executions;
    uint32_t pipe_count;
    size_t pipes[MAX_PIPES]; /* Indices in the reading's counters. */
} Operators;

static void *start(const NpDigesting *digesting)
{
    Operators *operators = g_new0(Operators, 1);
    np_pipeline_want(digesting->pipeline, NP_TABLE_TASKS);
    for (size_t i = 0; i < digesting->reading->counter_count; i++) {
        const NpColumn *counter = &digesting->reading->counters[i];
        if (!counter->pipe.name || !counter->heading || operators->pipe_count == MAX_PIPES)
            continue;
        operators->pipes[operators->pipe_count++] = i;
        np_pipeline_want_column(digesting->pipeline, NP_TABLE_TASKS, NP_TASK_WIDTH + i);
    }
    operators->executions = np_aggregate_new(
        (NpAggregateLayout){KEY_CELLS, SUM_PIPES + operators->pipe_count, .percentiles = true});
    return operators;
}

static void add_execution(const Operators *operators, const npuprof_cell *task)
{
    const npuprof_cell key[KEY_CELLS] = {
        [KEY_TYPE] = np_type_or_name(task),
        [KEY_NAME] = task[NP_TASK_NAME],
        [KEY_CORE] = task[NP_TASK_SHOWN_TYPE],
        [KEY_SHAPES] = task[NP_TASK_INPUT_SHAPES],
    };
    int64_t ns = np_task_ns(task), flags = task[NP_TASK_FLAGS].integer;
    double *sums = np_group_sums(np_aggregate_add(operators->executions, key, ns));
    if (flags & NP_TASK_AI_CPU)
        sums[SUM_AI_CPU_NS] += (double)ns;
    if (!(flags & NP_TASK_COUNTED))
        return;
    sums[SUM_COUNTED_NS] += (double)ns;
    for (size_t pipe = 0; pipe < operators->pipe_count; pipe++) {
        npuprof_cell ratio = task[NP_TASK_WIDTH + operators->pipes[pipe]];
        if (npuprof_is_known(ratio))
            sums[SUM_PIPES + pipe] += (double)ns * ratio.real;
    }
}

static void take(void *state, const NpDigesting *digesting G_GNUC_UNUSED, const NpChunk *chunk)
{
    NP_EACH_ROW (task, chunk, NP_TABLE_TASKS) {
        if (task[NP_TASK_FLAGS].integer & NP_TASK_OPERATOR)
            add_execution(state, task);
    }
}

static const NpColumn *pipe_column(const Operators *operators, const NpDigesting *digesting,
                                   size_t pipe)
{
    return &digesting->reading->counters[operators->pipes[pipe]];
}

/*
 * The scalar unit issues the work of the other pipes, and counts as busy while it waits for them.
 * A cube core that does nothing else, as in PyPTO's mixed kernels, waits for the vector cores.
 */
static bool scalar_may_wait(const Operators *operators, const NpDigesting *digesting,
                            const NpColumn *scalar, const double *sums)
{
    double others = 0, own_side = 0;
    bool has_other_side = false;
    for (size_t pipe = 0; pipe < operators->pipe_count; pipe++) {
        const NpColumn *column = pipe_column(operators, digesting, pipe);
        double busy = column->pipe.role == NPUPROF_PIPE_SCALAR
                          ? 0
                          : sums[SUM_PIPES + pipe] / sums[SUM_COUNTED_NS];
        others = MAX(others, busy);
        own_side = column->side == scalar->side ? MAX(own_side, busy) : own_side;
        has_other_side |= column->side != scalar->side;
    }
    return others >= BUSY_PIPE ||
           (has_other_side && scalar->side == NPUPROF_SIDE_CUBE && own_side < UNUSED_PIPE);
}

static void set_busiest_pipe(const Operators *operators, const NpDigesting *digesting,
                             NpTotalsRow *row, const double *sums)
{
    const NpColumn *column = NULL;
    double busy_ns = 0;
    for (size_t pipe = 0; pipe < operators->pipe_count; pipe++) {
        if (sums[SUM_PIPES + pipe] > busy_ns) {
            busy_ns = sums[SUM_PIPES + pipe];
            column = pipe_column(operators, digesting, pipe);
        }
    }
    if (!column)
        return;
    const npuprof_pipe *busiest = &column->pipe;
    row->pipe_may_wait =
        busiest->role == NPUPROF_PIPE_SCALAR && scalar_may_wait(operators, digesting, column, sums);
    row->pipe = g_strdup(busiest->name);
    row->pipe_busy = busy_ns / sums[SUM_COUNTED_NS];
    if (!np_find_pipe(digesting->digest->pipes, busiest->name))
        *(NpPipe *)np_list_add(digesting->digest->pipes, &np_pipe_schema) =
            (NpPipe){g_strdup(busiest->name), g_strdup(busiest->work), busiest->role};
}

/* Adds each group under `cell` and its core, if `listed` is NULL or has that key already. */
static void regroup(NpAggregate *coarse, const NpAggregate *executions, size_t cell,
                    const NpAggregate *listed)
{
    for (uint32_t i = 0; i < np_aggregate_count(executions); i++) {
        const NpGroup *group = np_aggregate_at(executions, i);
        const npuprof_cell *fine = np_aggregate_key(executions, group);
        const npuprof_cell key[] = {fine[cell], fine[KEY_CORE], fine[KEY_SHAPES]};
        if (!listed || np_aggregate_find(listed, key))
            np_aggregate_add_group(coarse, key, group, np_group_sums(group));
    }
}

/*
 * Only differences between executions with the same shapes are noise. Gives each listed row a
 * group whose spread is that: each further shape uses up one of its executions for its own mean.
 */
static NpAggregate *measure_noise(const NpAggregate *executions, size_t cell,
                                  const NpAggregate *listed)
{
    g_autoptr(NpAggregate) by_shapes = np_aggregate_new((NpAggregateLayout){NP_KEY_CELLS + 1});
    regroup(by_shapes, executions, cell, listed);
    NpAggregate *noise = np_aggregate_new((NpAggregateLayout){NP_KEY_CELLS});
    for (uint32_t i = 0; i < np_aggregate_count(by_shapes); i++) {
        const NpGroup *alike = np_aggregate_at(by_shapes, i);
        NpGroup *pooled = np_aggregate_group(noise, np_aggregate_key(by_shapes, alike));
        pooled->count += alike->count - (pooled->count > 0);
        pooled->squares += alike->squares;
    }
    return noise;
}

/* There may be a million rows, so only those that are listed get their details. */
static void fill_list(const Operators *operators, const NpDigesting *digesting, size_t cell,
                      NpTotals *list)
{
    g_autoptr(NpAggregate) all = np_aggregate_new((NpAggregateLayout){NP_KEY_CELLS});
    regroup(all, operators->executions, cell, NULL);
    g_autoptr(GPtrArray) largest = np_totals_fill(list, all, digesting->names);

    g_autoptr(NpAggregate) listed = np_aggregate_new(
        (NpAggregateLayout){NP_KEY_CELLS, SUM_PIPES + operators->pipe_count, .percentiles = true});
    for (guint i = 0; i < largest->len; i++)
        np_aggregate_group(listed, np_aggregate_key(all, largest->pdata[i]));
    regroup(listed, operators->executions, cell, listed);
    g_autoptr(NpAggregate) noise = measure_noise(operators->executions, cell, listed);
    for (guint i = 0; i < largest->len; i++) {
        NpTotalsRow *row = &g_array_index(list->rows, NpTotalsRow, i);
        const NpGroup *group = np_aggregate_at(listed, i);
        np_totals_row_set_distribution(row, group);
        row->spread_ns = np_group_spread(np_aggregate_find(noise, np_aggregate_key(listed, group)));
        row->ai_cpu = np_group_sums(group)[SUM_AI_CPU_NS] > 0;
        set_busiest_pipe(operators, digesting, row, np_group_sums(group));
    }
}

static void finish(void *state, const NpDigesting *digesting)
{
    for (size_t i = 0; i < G_N_ELEMENTS(groupings); i++)
        fill_list(state, digesting, groupings[i].cell,
                  &digesting->digest->lists[groupings[i].list]);
}

static void free_operators(void *state)
{
    np_aggregate_free(((Operators *)state)->executions);
    g_free(state);
}

const NpDigestPart np_part_operators = {start, take, finish, free_operators};
