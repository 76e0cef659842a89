#include "table/node.h"

NpChunk np_chunk(const npuprof_table *const *tables, size_t table_count)
{
    NpChunk chunk = {INT64_MIN, g_new0(NpBatch, table_count), table_count};
    for (size_t table = 0; table < table_count; table++)
        chunk.batches[table].width = tables[table]->column_count;
    return chunk;
}

void np_chunk_empty(NpChunk *chunk)
{
    for (size_t table = 0; table < chunk->batch_count; table++)
        chunk->batches[table].count = 0;
}

void np_chunk_clear(NpChunk *chunk)
{
    for (size_t table = 0; table < chunk->batch_count; table++)
        g_free(chunk->batches[table].cells);
    g_free(chunk->batches);
}

void np_batch_grow(NpBatch *batch)
{
    batch->capacity = MAX(2 * batch->capacity, 16);
    batch->cells = g_realloc_n(batch->cells, batch->capacity, batch->width * sizeof *batch->cells);
}
