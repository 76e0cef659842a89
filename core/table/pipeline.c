#include "table/pipeline.h"

#include "table/scheduler.h"

struct NpPipeline {
    NpNames *names;
    GPtrArray *tables;   /* npuprof_table */
    GPtrArray *wanted;   /* For each table, a bool for each column; NULL if nobody wants it. */
    GArray *nodes;       /* NpNode */
    atomic_bool stopped; /* Relaxed: it only ends the run early, and guards no data. */
    NpChunk pulled;      /* Without batches until np_pipeline_pull is called. */
};

NpPipeline *np_pipeline_new(void)
{
    NpPipeline *pipeline = g_new0(NpPipeline, 1);
    pipeline->names = np_names_new();
    pipeline->tables = g_ptr_array_new();
    pipeline->wanted = g_ptr_array_new_with_free_func(g_free);
    pipeline->nodes = g_array_new(FALSE, FALSE, sizeof(NpNode));
    return pipeline;
}

void np_pipeline_free(NpPipeline *pipeline)
{
    if (!pipeline)
        return;
    for (guint i = pipeline->nodes->len; i-- > 0;) {
        const NpNode *node = &g_array_index(pipeline->nodes, NpNode, i);
        if (node->ops->free)
            node->ops->free(node->self);
    }
    np_chunk_clear(&pipeline->pulled);
    g_array_unref(pipeline->nodes);
    g_ptr_array_unref(pipeline->wanted);
    g_ptr_array_unref(pipeline->tables);
    np_names_free(pipeline->names);
    g_free(pipeline);
}

NpNames *np_pipeline_names(const NpPipeline *pipeline)
{
    return pipeline->names;
}

NpTableId np_pipeline_declare(NpPipeline *pipeline, const npuprof_table *table)
{
    if (np_pipeline_find(pipeline, table->name) != NP_NO_TABLE)
        return NP_NO_TABLE;
    g_ptr_array_add(pipeline->tables, (void *)table);
    g_ptr_array_add(pipeline->wanted, NULL);
    return pipeline->tables->len - 1;
}

NpTableId np_pipeline_find(const NpPipeline *pipeline, const char *name)
{
    for (NpTableId table = 0; table < pipeline->tables->len; table++)
        if (g_str_equal(np_pipeline_table(pipeline, table)->name, name))
            return table;
    return NP_NO_TABLE;
}

const npuprof_table *np_pipeline_table(const NpPipeline *pipeline, NpTableId table)
{
    return pipeline->tables->pdata[table];
}

uint32_t np_pipeline_table_count(const NpPipeline *pipeline)
{
    return pipeline->tables->len;
}

size_t np_column_by_key(const npuprof_table *table, const char *key)
{
    for (size_t column = 0; column < table->column_count; column++)
        if (g_strcmp0(table->columns[column].key, key) == 0)
            return column;
    return NP_NO_COLUMN;
}

size_t np_column_by_role(const npuprof_table *table, npuprof_role role)
{
    for (size_t column = 0; column < table->column_count; column++)
        if (table->columns[column].role == role)
            return column;
    return NP_NO_COLUMN;
}

void np_pipeline_want(NpPipeline *pipeline, NpTableId table)
{
    if (!pipeline->wanted->pdata[table])
        pipeline->wanted->pdata[table] =
            g_new0(bool, np_pipeline_table(pipeline, table)->column_count);
}

void np_pipeline_want_column(NpPipeline *pipeline, NpTableId table, size_t column)
{
    np_pipeline_want(pipeline, table);
    ((bool *)pipeline->wanted->pdata[table])[column] = true;
}

bool np_pipeline_wants(const NpPipeline *pipeline, NpTableId table)
{
    return pipeline->wanted->pdata[table] != NULL;
}

bool np_pipeline_wants_column(const NpPipeline *pipeline, NpTableId table, size_t column)
{
    const bool *columns = pipeline->wanted->pdata[table];
    return columns && columns[column];
}

void np_pipeline_add(NpPipeline *pipeline, const NpNodeOps *ops, void *self)
{
    NpNode node = {ops, self};
    g_array_append_val(pipeline->nodes, node);
}

/* Wishes travel against the rows: from sinks, through stages, to sources. */
static int start_round(const NpNodeOps *ops)
{
    return ops->take ? 0 : ops->derive ? 1 : 2;
}

void np_pipeline_run(NpPipeline *pipeline, unsigned threads)
{
    g_autoptr(GArray) started = g_array_new(FALSE, FALSE, sizeof(NpNode));
    for (int round = 0; round <= 2; round++) {
        for (guint i = pipeline->nodes->len; i-- > 0;) {
            NpNode node = g_array_index(pipeline->nodes, NpNode, i);
            if (start_round(node.ops) == round &&
                (!node.ops->start || node.ops->start(node.self, pipeline)))
                g_array_prepend_val(started, node);
        }
    }
    const NpSchedule schedule = {
        .nodes = (const NpNode *)started->data,
        .node_count = started->len,
        .tables = (const npuprof_table *const *)pipeline->tables->pdata,
        .table_count = pipeline->tables->len,
        .stopped = &pipeline->stopped,
    };
    np_schedule_run(&schedule, MAX(threads, 1));
}

const NpChunk *np_pipeline_pull(NpPipeline *pipeline)
{
    g_assert(pipeline->nodes->len == 1);
    const NpNode *source = &g_array_index(pipeline->nodes, NpNode, 0);
    NpChunk *chunk = &pipeline->pulled;
    if (!chunk->batches) {
        *chunk =
            np_chunk((const npuprof_table *const *)pipeline->tables->pdata, pipeline->tables->len);
        if (source->ops->start && !source->ops->start(source->self, pipeline))
            chunk->until_ns = NP_END_OF_TIME;
    }
    np_chunk_empty(chunk);
    if (chunk->until_ns != NP_END_OF_TIME) {
        int64_t until_ns = source->ops->read(source->self, chunk);
        chunk->until_ns = MAX(chunk->until_ns, until_ns);
    }
    return chunk;
}

void np_pipeline_stop(NpPipeline *pipeline)
{
    atomic_store_explicit(&pipeline->stopped, true, memory_order_relaxed);
}
