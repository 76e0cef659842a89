#include "derive/totals.h"

#include <string.h>

#include "plugin/registry.h"
#include "table/aggregate.h"
#include "table/time.h"

// clang-format off
#define STATISTICS(X) \
    X(TOTAL_COUNT, count, INTEGER, COUNT, NONE) \
    X(TOTAL_NS, total_ns, REAL, NS, NONE) \
    X(TOTAL_MIN_NS, min_ns, INTEGER, NS, NONE) \
    X(TOTAL_MAX_NS, max_ns, INTEGER, NS, NONE) \
    /* The population variance of the durations, in square nanoseconds. */ \
    X(TOTAL_VARIANCE, variance, REAL, NONE, NONE) \
    /* A percentage of the total of all its device's rows. */ \
    X(TOTAL_PERCENT, percent, REAL, PERCENT, NONE)
#define COLUMNS(X, name, kind) \
    X(TOTAL_DEVICE, device, INTEGER, NONE, DEVICE) \
    X(TOTAL_NAME, name, TEXT, NONE, NAME) \
    X(TOTAL_KIND, kind, TEXT, NONE, NONE) \
    STATISTICS(X)
enum { COLUMNS(NP_COLUMN_INDEX, name, kind) };
// clang-format on

static const npuprof_column operator_columns[] = {COLUMNS(NP_COLUMN_DECLARATION, type, task_type)};
static const npuprof_column call_columns[] = {COLUMNS(NP_COLUMN_DECLARATION, name, level_name)};

/* A group's key is the first three cells of its row. */
#define KEY_CELLS TOTAL_COUNT

typedef struct {
    NpTableId table, source;
    NpNames *names;
    const NpReading *reading;
    NpAggregate *groups;
    npuprof_cell owner_of_calls;
} Totals;

static int compare_keys(const npuprof_cell *a, const npuprof_cell *b, void *names)
{
    int order = 0;
    for (size_t i = TOTAL_NAME; i < KEY_CELLS && !order; i++)
        order = strcmp(np_names_text(names, np_cell_name(a[i])),
                       np_names_text(names, np_cell_name(b[i])));
    return order;
}

/* `groups` is a list of NpGroup. */
static void add_rows(const Totals *totals, NpChunk *chunk, const GPtrArray *groups, int64_t device)
{
    size_t first = np_chunk_rows(chunk, totals->table).count;
    double whole_ns = 0;
    for (guint i = 0; i < groups->len; i++) {
        const NpGroup *group = groups->pdata[i];
        const npuprof_cell *key = np_aggregate_key(totals->groups, group);
        if (key[TOTAL_DEVICE].integer != device)
            continue;
        npuprof_cell *row =
            memcpy(np_chunk_add_row(chunk, totals->table), key, KEY_CELLS * sizeof *key);
        row[TOTAL_COUNT].integer = (int64_t)group->count;
        row[TOTAL_NS] = npuprof_real(group->total);
        row[TOTAL_MIN_NS].integer = group->min;
        row[TOTAL_MAX_NS].integer = group->max;
        row[TOTAL_VARIANCE] = npuprof_real(np_group_variance(group));
        whole_ns += group->total;
    }
    const NpBatch *batch = &chunk->batches[totals->table];
    for (size_t i = first; i < batch->count; i++) {
        npuprof_cell *row = batch->cells + i * batch->width;
        row[TOTAL_PERCENT] = npuprof_real(100 * row[TOTAL_NS].real / whole_ns);
    }
}

static void derive_operators(void *self, NpChunk *chunk)
{
    const Totals *totals = self;
    npuprof_rows tasks = np_chunk_rows(chunk, NP_TABLE_TASKS);
    for (size_t i = 0; i < tasks.count; i++) {
        const npuprof_cell *task = npuprof_row_at(tasks, i);
        const npuprof_cell key[] = {task[NP_TASK_DEVICE], task[NP_TASK_TYPE],
                                    task[NP_TASK_TASK_TYPE]};
        if (task[NP_TASK_FLAGS].integer & NP_TASK_OPERATOR && npuprof_is_known(task[NP_TASK_TYPE]))
            np_aggregate_add(
                totals->groups, key,
                np_elapsed(task[NP_TASK_START_NS].integer, task[NP_TASK_END_NS].integer));
    }
    if (chunk->until_ns != NP_END_OF_TIME)
        return;
    g_autoptr(GPtrArray) groups =
        np_aggregate_by_total(totals->groups, SIZE_MAX, compare_keys, totals->names);
    for (uint32_t d = 0; d < totals->reading->device_count; d++)
        add_rows(totals, chunk, groups, totals->reading->devices[d].id);
}

static void derive_calls(void *self, NpChunk *chunk)
{
    const Totals *totals = self;
    npuprof_rows calls = np_chunk_rows(chunk, NP_TABLE_CALLS);
    for (size_t i = 0; i < calls.count; i++) {
        const npuprof_cell *call = npuprof_row_at(calls, i);
        const npuprof_cell key[] = {totals->owner_of_calls, call[NP_CALL_NAME],
                                    call[NP_CALL_LEVEL_NAME]};
        np_aggregate_add(totals->groups, key,
                         np_elapsed(call[NP_CALL_START_NS].integer, call[NP_CALL_END_NS].integer));
    }
    if (chunk->until_ns != NP_END_OF_TIME)
        return;
    g_autoptr(GPtrArray) groups = np_aggregate_by_key(totals->groups, compare_keys, totals->names);
    add_rows(totals, chunk, groups, totals->owner_of_calls.integer);
}

static bool start(void *self, NpPipeline *pipeline)
{
    const Totals *totals = self;
    if (!np_pipeline_wants(pipeline, totals->table))
        return false;
    np_pipeline_want(pipeline, totals->source);
    return true;
}

static void free_totals(void *self)
{
    np_aggregate_free(((Totals *)self)->groups);
    g_free(self);
}

static void add_stage(NpPipeline *pipeline, const NpReading *reading, const NpNodeOps *ops,
                      const npuprof_table *table, NpTableId source)
{
    /* For some chips the vendor files the host's calls under the first device. */
    bool device_owns_calls = reading->plugin && reading->device_count > 0 &&
                             np_plugin_decoder(reading->plugin)->traits->api_summary_names_device;
    Totals *totals = g_new(Totals, 1);
    *totals = (Totals){
        np_pipeline_declare(pipeline, table),
        source,
        np_pipeline_names(pipeline),
        reading,
        np_aggregate_new((NpAggregateLayout){.key_cells = KEY_CELLS}),
        device_owns_calls ? npuprof_integer(reading->devices[0].id) : npuprof_unknown(),
    };
    np_pipeline_add(pipeline, ops, totals);
}

void np_pipeline_add_totals(NpPipeline *pipeline, const NpReading *reading)
{
    static const npuprof_table operators = {NPUPROF_TABLE("operator_totals", operator_columns)};
    static const npuprof_table calls = {NPUPROF_TABLE("call_totals", call_columns)};
    static const NpNodeOps of_operators = {
        .start = start, .derive = derive_operators, .free = free_totals};
    static const NpNodeOps of_calls = {.start = start, .derive = derive_calls, .free = free_totals};
    add_stage(pipeline, reading, &of_operators, &operators, NP_TABLE_TASKS);
    add_stage(pipeline, reading, &of_calls, &calls, NP_TABLE_CALLS);
}
