#include "derive/operators.h"

#include <string.h>

#include "table/time.h"

typedef struct {
    int64_t id;
    int64_t previous_end_ns;
    size_t next_collective; /* An index into the present chunk's collectives. */
} Device;

typedef struct {
    NpTableId id;
    npuprof_table table;
    npuprof_cell rank, communication;
    /* For each column, the one that it is copied from, or NP_NO_COLUMN. */
    size_t of_task[NP_OPERATOR_WIDTH], of_collective[NP_OPERATOR_WIDTH];
    size_t device_count;
    Device devices[];
} Operators;

static npuprof_cell *add_row(const Operators *operators, NpChunk *chunk, Device *device,
                             const npuprof_cell *source, const size_t *columns)
{
    npuprof_cell *row = np_chunk_add_row(chunk, operators->id);
    for (size_t i = NP_OPERATOR_START_NS; i < NP_OPERATOR_WIDTH; i++)
        row[i] = columns[i] == NP_NO_COLUMN ? npuprof_unknown() : source[columns[i]];
    int64_t start_ns = row[NP_OPERATOR_START_NS].integer, end_ns = row[NP_OPERATOR_END_NS].integer;
    row[NP_OPERATOR_RANK] = operators->rank;
    row[NP_OPERATOR_DURATION_NS].integer = np_elapsed(start_ns, end_ns);
    row[NP_OPERATOR_WAIT_NS].integer =
        start_ns > device->previous_end_ns ? np_elapsed(device->previous_end_ns, start_ns) : 0;
    row[NP_OPERATOR_IS_COLLECTIVE].integer = columns == operators->of_collective;
    device->previous_end_ns = end_ns;
    return row;
}

static void add_collectives_before(const Operators *operators, NpChunk *chunk, Device *device,
                                   int64_t ns)
{
    npuprof_rows rows = np_chunk_rows(chunk, NP_TABLE_COLLECTIVES);
    for (; device->next_collective < rows.count; device->next_collective++) {
        const npuprof_cell *collective = npuprof_row_at(rows, device->next_collective);
        if (collective[NP_COLLECTIVE_DEVICE].integer != device->id ||
            collective[NP_COLLECTIVE_IS_FUSED].integer)
            continue;
        if (collective[NP_COLLECTIVE_START_NS].integer >= ns)
            return;
        npuprof_cell *row = add_row(operators, chunk, device, collective, operators->of_collective);
        row[NP_OPERATOR_TASK_TYPE] = operators->communication;
        for (size_t i = NP_OPERATOR_WIDTH; i < operators->table.column_count; i++)
            row[i] = npuprof_unknown();
    }
}

static void derive_device(const Operators *operators, NpChunk *chunk, Device *device)
{
    npuprof_rows tasks = np_chunk_rows(chunk, NP_TABLE_TASKS);
    device->next_collective = 0;
    for (size_t i = 0; i < tasks.count; i++) {
        const npuprof_cell *task = npuprof_row_at(tasks, i);
        if (task[NP_TASK_DEVICE].integer != device->id ||
            !(task[NP_TASK_FLAGS].integer & NP_TASK_OPERATOR))
            continue;
        add_collectives_before(operators, chunk, device, task[NP_TASK_START_NS].integer);
        npuprof_cell *row = add_row(operators, chunk, device, task, operators->of_task);
        memcpy(row + NP_OPERATOR_WIDTH, task + NP_TASK_WIDTH,
               (tasks.width - NP_TASK_WIDTH) * sizeof *row);
    }
    add_collectives_before(operators, chunk, device, NP_END_OF_TIME);
}

static void derive(void *self, NpChunk *chunk)
{
    Operators *operators = self;
    for (size_t d = 0; d < operators->device_count; d++)
        derive_device(operators, chunk, &operators->devices[d]);
}

static bool start(void *self, NpPipeline *pipeline)
{
    const Operators *operators = self;
    if (!np_pipeline_wants(pipeline, operators->id))
        return false;
    np_pipeline_want(pipeline, NP_TABLE_TASKS);
    np_pipeline_want(pipeline, NP_TABLE_COLLECTIVES);
    for (size_t i = NP_OPERATOR_START_NS; i < operators->table.column_count; i++) {
        bool fixed = i < NP_OPERATOR_WIDTH;
        size_t of_task = fixed ? operators->of_task[i] : i - NP_OPERATOR_WIDTH + NP_TASK_WIDTH;
        if (of_task != NP_NO_COLUMN && np_pipeline_wants_column(pipeline, operators->id, i))
            np_pipeline_want_column(pipeline, NP_TABLE_TASKS, of_task);
    }
    return true;
}

static void free_operators(void *self)
{
    g_free((void *)((Operators *)self)->table.columns);
    g_free(self);
}

NpTableId np_pipeline_add_operators(NpPipeline *pipeline, const NpReading *reading)
{
    static const npuprof_column fixed[] = {NP_OPERATOR_COLUMNS(NP_COLUMN_DECLARATION)};
    static const NpNodeOps ops = {.start = start, .derive = derive, .free = free_operators};
    const npuprof_table *tasks = np_pipeline_table(pipeline, NP_TABLE_TASKS);
    size_t counters = tasks->column_count - NP_TASK_WIDTH;
    npuprof_column *columns = g_new(npuprof_column, NP_OPERATOR_WIDTH + counters);
    memcpy(mempcpy(columns, fixed, sizeof fixed), tasks->columns + NP_TASK_WIDTH,
           counters * sizeof *columns);

    Operators *operators = g_malloc0(sizeof *operators + reading->device_count * sizeof(Device));
    operators->table = (npuprof_table){sizeof(npuprof_table), "operators", columns,
                                       NP_OPERATOR_WIDTH + counters, sizeof *columns};
    operators->id = np_pipeline_declare(pipeline, &operators->table);
    operators->rank =
        reading->capture->rank < 0 ? npuprof_unknown() : npuprof_integer(reading->capture->rank);
    operators->communication =
        np_name_cell(np_names_add(np_pipeline_names(pipeline), "COMMUNICATION"));
    for (size_t i = 0; i < NP_OPERATOR_WIDTH; i++) {
        operators->of_task[i] = np_column_by_key(tasks, fixed[i].key);
        operators->of_collective[i] =
            np_column_by_key(np_pipeline_table(pipeline, NP_TABLE_COLLECTIVES), fixed[i].key);
    }
    operators->device_count = reading->device_count;
    for (size_t d = 0; d < reading->device_count; d++)
        operators->devices[d] = (Device){reading->devices[d].id, NP_END_OF_TIME};
    np_pipeline_add(pipeline, &ops, operators);
    return operators->id;
}
