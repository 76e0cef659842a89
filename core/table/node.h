/* What the sources, stages and sinks of a pipeline do, and the chunks that they pass on. */
#pragma once

#include "table/names.h"

#define NP_END_OF_TIME INT64_MAX

typedef struct NpPipeline NpPipeline;

/* Tables are numbered from 0 as they are declared. */
typedef uint32_t NpTableId;
#define NP_NO_TABLE UINT32_MAX

/* The rows of one table in a chunk. Each table is written by one source or stage. */
typedef struct {
    npuprof_cell *cells;
    size_t count;
    size_t capacity;
    size_t width;
} NpBatch;

typedef struct {
    /*
     * The watermark: every row of every source that starts before this time is in this chunk or
     * an earlier one. It is NP_END_OF_TIME in the last chunk, and only there. Rows may lie ahead of
     * it, and a stage's rows may lag behind it.
     */
    int64_t until_ns;
    NpBatch *batches; /* Indexed by NpTableId. */
    size_t batch_count;
} NpChunk;

/* A chunk without rows, for those tables. */
NpChunk np_chunk(const npuprof_table *const *tables, size_t table_count);
/* Drops the rows, and keeps their room. */
void np_chunk_empty(NpChunk *chunk);
void np_chunk_clear(NpChunk *chunk);

static inline npuprof_rows np_chunk_rows(const NpChunk *chunk, NpTableId table)
{
    const NpBatch *batch = &chunk->batches[table];
    return (npuprof_rows){batch->cells, batch->count, batch->width};
}

void np_batch_grow(NpBatch *batch);

/* A new row, of which the caller sets every cell. Valid until the table's next row is added. */
static inline npuprof_cell *np_chunk_add_row(NpChunk *chunk, NpTableId table)
{
    NpBatch *batch = &chunk->batches[table];
    if (G_UNLIKELY(batch->count == batch->capacity))
        np_batch_grow(batch);
    return batch->cells + batch->count++ * batch->width;
}

/*
 * A source has `read`, a stage `derive`, and a sink `take`. Calls of those for one node never
 * overlap and come in the order of the chunks, though on any thread. The rest is optional.
 */
typedef struct {
    /*
     * Called before any chunk: for sinks, then stages from the last, then sources. A node sees here
     * which of its tables are wanted, and asks for those that it needs. False leaves it out.
     */
    bool (*start)(void *self, NpPipeline *pipeline);

    /*
     * Adds about a megabyte of rows at most. Returns the time before which it has no further row,
     * or NP_END_OF_TIME when it has none at all.
     */
    int64_t (*read)(void *self, NpChunk *chunk);

    /* Adds rows to its own tables. It sees those of the sources and of the stages added earlier. */
    void (*derive)(void *self, NpChunk *chunk);

    /* The part of a sink's work that needs no order. It runs for several chunks at once. */
    void *(*prepare)(void *self, const NpChunk *chunk);
    /*
     * Consumes a chunk, and takes ownership of what `prepare` returned. A sink finishes its output
     * when it takes the last chunk.
     */
    void (*take)(void *self, const NpChunk *chunk, void *prepared);

    void (*free)(void *self);
} NpNodeOps;
