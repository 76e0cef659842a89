/*
 * One pass over a capture. Sources read rows in chunks, which are merged by time. Stages add the
 * rows of derived tables to each chunk, and sinks consume it. Only a few chunks exist at once, and
 * a pool of threads works on all of them, so memory is flat and every core has work.
 *
 * A pipeline is put together on one thread, and then run once.
 */
#pragma once

#include "table/node.h"

#define NP_NO_COLUMN SIZE_MAX

NpPipeline *np_pipeline_new(void);
/* Frees the nodes too, from the last added. */
void np_pipeline_free(NpPipeline *pipeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpPipeline, np_pipeline_free)

/* The texts that text cells refer to. */
NpNames *np_pipeline_names(const NpPipeline *pipeline);

/* Adds a table. `table` must outlive the pipeline. Returns NP_NO_TABLE if its name is taken. */
NpTableId np_pipeline_declare(NpPipeline *pipeline, const npuprof_table *table);
NpTableId np_pipeline_find(const NpPipeline *pipeline, const char *name);
const npuprof_table *np_pipeline_table(const NpPipeline *pipeline, NpTableId table);
uint32_t np_pipeline_table_count(const NpPipeline *pipeline);

/* The first column with that key or role, or NP_NO_COLUMN. */
size_t np_column_by_key(const npuprof_table *table, const char *key);
size_t np_column_by_role(const npuprof_table *table, npuprof_role role);

/* A table that nobody wants need have no rows, and a counter column that nobody wants no values. */
void np_pipeline_want(NpPipeline *pipeline, NpTableId table);
void np_pipeline_want_column(NpPipeline *pipeline, NpTableId table, size_t column);
bool np_pipeline_wants(const NpPipeline *pipeline, NpTableId table);
bool np_pipeline_wants_column(const NpPipeline *pipeline, NpTableId table, size_t column);

/* Adds a source, a stage or a sink, and takes ownership of `self`. */
void np_pipeline_add(NpPipeline *pipeline, const NpNodeOps *ops, void *self);

/* Runs to the end on up to that many threads, the caller's among them. */
void np_pipeline_run(NpPipeline *pipeline, unsigned threads);

/*
 * Takes the place of np_pipeline_run where the only node is a source, and the caller sets the pace.
 * Returns its next chunk, which lasts until the next call. After the last come empty ones.
 */
const NpChunk *np_pipeline_pull(NpPipeline *pipeline);

/* After a failure: no source is read again, and the sinks get a last chunk soon. Any thread. */
void np_pipeline_stop(NpPipeline *pipeline);
