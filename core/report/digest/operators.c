/*
 * The lists of operators. Executions are gathered once, under all that any list groups by, and
 * each list then adds up the groups that it does not tell apart.
 */
#include "derive/efficiency.h"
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

/* The cells of the key that become a row's name and kind. */
typedef struct {
    size_t name, kind;
} Cells;

/* For the groupings that mix operators: the column with a task's group, in a table beside `tasks`.
 */
static const struct {
    const char *table;
    size_t column;
    const char *none; /* The group of the tasks without one. */
    bool is_number;
} mixed[NP_GROUPINGS] = {
    [NP_BY_RANGE] = {NP_TASK_RANGES_TABLE, 0, "(no range)"},
    [NP_BY_MODULE] = {NP_TASK_ORIGINS_TABLE, NP_ORIGIN_MODULE, "(no module)"},
    [NP_BY_SOURCE] = {NP_TASK_ORIGINS_TABLE, NP_ORIGIN_SOURCE, "(no source line)"},
    [NP_BY_STEP] = {"tasks", NP_TASK_STEP, "(no step)", true},
    [NP_BY_STREAM] = {"tasks", NP_TASK_STREAM, "(no stream)", true},
};

/* A group's sums of durations. Those from SUM_PIPES on are each weighted by a pipe's ratio. */
enum {
    SUM_AI_CPU_NS,
    SUM_COUNTED_NS, /* The time of the executions that have counters. */
    SUM_RATES,
    SUM_PIPES = SUM_RATES + NP_RATE_SUMS,
};

typedef struct {
    NpAggregate *executions;
    /* For a grouping that mixes operators, else NULL. Its key has the group for a name. */
    NpAggregate *grouped;
    NpTableId group_table, efficiency;
    uint32_t pipe_count;
    size_t pipes[MAX_PIPES]; /* Indices in the reading's counters. */
} Operators;

static void *start(const NpDigesting *digesting)
{
    Operators *operators = g_new0(Operators, 1);
    np_pipeline_want(digesting->pipeline, NP_TABLE_TASKS);
    operators->efficiency = np_want_table(digesting, NP_EFFICIENCY_TABLE);
    for (size_t i = 0; i < digesting->reading->counter_count; i++) {
        const NpColumn *counter = &digesting->reading->counters[i];
        if (!counter->pipe.name || !counter->heading || operators->pipe_count == MAX_PIPES)
            continue;
        operators->pipes[operators->pipe_count++] = i;
        np_pipeline_want_column(digesting->pipeline, NP_TABLE_TASKS, NP_TASK_WIDTH + i);
    }
    NpAggregateLayout layout = {KEY_CELLS, SUM_PIPES + operators->pipe_count, .percentiles = true};
    operators->executions = np_aggregate_new(layout);
    const NpGrouping *by = digesting->request.by;
    if (by && !by->kind) {
        operators->grouped = np_aggregate_new(layout);
        operators->group_table = np_want_table(digesting, mixed[by - np_groupings].table);
    }
    return operators;
}

static void add_execution(const Operators *operators, NpAggregate *executions,
                          const npuprof_cell *task, const npuprof_cell *rates, npuprof_cell name,
                          npuprof_cell core)
{
    const npuprof_cell key[KEY_CELLS] = {
        [KEY_TYPE] = np_type_or_name(task),
        [KEY_NAME] = name,
        [KEY_CORE] = core,
        [KEY_SHAPES] = task[NP_TASK_INPUT_SHAPES],
    };
    int64_t ns = np_task_ns(task), flags = task[NP_TASK_FLAGS].integer;
    double *sums = np_group_sums(np_aggregate_add(executions, key, ns));
    np_rate_sums_add(sums + SUM_RATES, NP_RATE_FLOPS,
                     np_cell_real(rates[NP_EFFICIENCY_FLOPS_PER_S]), (double)ns);
    np_rate_sums_add(sums + SUM_RATES, NP_RATE_PEAK_SHARE,
                     np_cell_real(rates[NP_EFFICIENCY_PEAK_SHARE]), (double)ns);
    np_rate_sums_add(sums + SUM_RATES, NP_RATE_BYTES,
                     np_cell_real(rates[NP_EFFICIENCY_BYTES_PER_S]), (double)ns);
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

static npuprof_cell group_of(const NpDigesting *digesting, const npuprof_cell *row)
{
    ptrdiff_t by = digesting->request.by - np_groupings;
    npuprof_cell cell = row[mixed[by].column];
    if (!npuprof_is_known(cell))
        return np_name_cell(np_names_add(digesting->names, mixed[by].none));
    return mixed[by].is_number
               ? np_name_cell(np_names_add_number(digesting->names, (uint64_t)cell.integer))
               : cell;
}

static void take(void *state, const NpDigesting *digesting, const NpChunk *chunk)
{
    const Operators *operators = state;
    npuprof_rows tasks = np_chunk_rows(chunk, NP_TABLE_TASKS);
    npuprof_rows efficiency = np_chunk_rows(chunk, operators->efficiency);
    for (size_t i = 0, taken = 0; i < tasks.count; i++) {
        const npuprof_cell *task = npuprof_row_at(tasks, i);
        if (!(task[NP_TASK_FLAGS].integer & NP_TASK_OPERATOR))
            continue;
        const npuprof_cell *rates = npuprof_row_at(efficiency, taken++);
        add_execution(operators, operators->executions, task, rates, task[NP_TASK_NAME],
                      task[NP_TASK_SHOWN_TYPE]);
        if (operators->grouped)
            add_execution(operators, operators->grouped, task, rates,
                          group_of(digesting,
                                   npuprof_row_at(np_chunk_rows(chunk, operators->group_table), i)),
                          npuprof_unknown());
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

/* Adds each group under its `cells`, if `listed` is NULL or has that key already. */
static void regroup(NpAggregate *coarse, const NpAggregate *executions, Cells cells,
                    const NpAggregate *listed)
{
    for (uint32_t i = 0; i < np_aggregate_count(executions); i++) {
        const NpGroup *group = np_aggregate_at(executions, i);
        const npuprof_cell *fine = np_aggregate_key(executions, group);
        const npuprof_cell key[] = {fine[cells.name], fine[cells.kind], fine[KEY_SHAPES],
                                    fine[KEY_TYPE]};
        if (!listed || np_aggregate_find(listed, key))
            np_aggregate_add_group(coarse, key, group, np_group_sums(group));
    }
}

/*
 * Only differences between executions with the same shapes are noise. Gives each listed row a
 * group whose spread is that: each further shape uses up one of its executions for its own mean.
 */
static NpAggregate *measure_noise(const NpAggregate *executions, Cells cells,
                                  const NpAggregate *listed)
{
    g_autoptr(NpAggregate) by_shapes = np_aggregate_new((NpAggregateLayout){NP_KEY_CELLS + 2});
    regroup(by_shapes, executions, cells, listed);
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
static void fill_list(const Operators *operators, const NpDigesting *digesting,
                      const NpAggregate *executions, Cells cells, NpListId id)
{
    NpTotals *list = &digesting->digest->lists[id];
    g_autoptr(NpAggregate) all = np_aggregate_new((NpAggregateLayout){NP_KEY_CELLS});
    regroup(all, executions, cells, NULL);
    g_autoptr(GPtrArray) largest = np_totals_fill(list, all, digesting->names);

    g_autoptr(NpAggregate) listed = np_aggregate_new(
        (NpAggregateLayout){NP_KEY_CELLS, SUM_PIPES + operators->pipe_count, .percentiles = true});
    for (guint i = 0; i < largest->len; i++)
        np_aggregate_group(listed, np_aggregate_key(all, largest->pdata[i]));
    regroup(listed, executions, cells, listed);
    g_autoptr(NpAggregate) noise = measure_noise(executions, cells, listed);
    for (guint i = 0; i < largest->len; i++) {
        NpTotalsRow *row = &g_array_index(list->rows, NpTotalsRow, i);
        const NpGroup *group = np_aggregate_at(listed, i);
        np_totals_row_set_distribution(row, group);
        row->spread_ns = np_group_spread(np_aggregate_find(noise, np_aggregate_key(listed, group)));
        row->ai_cpu = np_group_sums(group)[SUM_AI_CPU_NS] > 0 && executions != operators->grouped;
        np_totals_row_set_rates(row, np_group_sums(group) + SUM_RATES);
        set_busiest_pipe(operators, digesting, row, np_group_sums(group));
    }
}

static void fill_shapes(const NpDigesting *digesting, const NpAggregate *executions)
{
    g_autoptr(NpAggregate) all = np_aggregate_new((NpAggregateLayout){NP_KEY_CELLS});
    regroup(all, executions, (Cells){KEY_TYPE, KEY_SHAPES}, NULL);
    g_ptr_array_unref(
        np_totals_fill(&digesting->digest->lists[NP_LIST_OPERATOR_SHAPES], all, digesting->names));
}

static void finish(void *state, const NpDigesting *digesting)
{
    const Operators *operators = state;
    const NpAggregate *executions = operators->executions;
    const Cells by_name = {KEY_NAME, KEY_CORE};
    fill_list(state, digesting, executions, (Cells){KEY_TYPE, KEY_CORE}, NP_LIST_OPERATORS);
    fill_list(state, digesting, executions, by_name, NP_LIST_OPERATOR_NAMES);
    fill_shapes(digesting, executions);
    if (operators->grouped)
        fill_list(state, digesting, operators->grouped, by_name, NP_LIST_GROUPS);
    else if (digesting->request.by == &np_groupings[NP_BY_SHAPE])
        fill_list(state, digesting, executions, (Cells){KEY_TYPE, KEY_SHAPES}, NP_LIST_GROUPS);
}

static void free_operators(void *state)
{
    np_aggregate_free(((Operators *)state)->executions);
    g_clear_pointer(&((Operators *)state)->grouped, np_aggregate_free);
    g_free(state);
}

const NpDigestPart np_part_operators = {start, take, finish, free_operators};
