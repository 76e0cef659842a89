#include "derive/step-parts.h"

#include <string.h>

#define REDUCE NP_STEP_WIDTH

static npuprof_cell *add_copy(NpChunk *chunk, NpTableId table, const npuprof_cell *step)
{
    return memcpy(np_chunk_add_row(chunk, table), step, NP_STEP_WIDTH * sizeof *step);
}

static void derive(void *self, NpChunk *chunk)
{
    NpTableId table = GPOINTER_TO_UINT(self);
    npuprof_rows steps = np_chunk_rows(chunk, NP_TABLE_STEPS);
    npuprof_rows spans = np_chunk_rows(chunk, NP_TABLE_STEP_SPANS);
    for (size_t i = 0, first_span = 0; i < steps.count; i++) {
        const npuprof_cell *step = npuprof_row_at(steps, i);
        size_t reduces = (size_t)step[NP_STEP_REDUCES].integer;
        add_copy(chunk, table, step)[REDUCE] = npuprof_unknown();
        for (size_t n = 0; n < reduces; n++) {
            const npuprof_cell *span = npuprof_row_at(spans, first_span + n);
            npuprof_cell *row = add_copy(chunk, table, step);
            row[NP_STEP_START_NS] = span[NP_STEP_SPAN_START_NS];
            row[NP_STEP_END_NS] = span[NP_STEP_SPAN_END_NS];
            row[REDUCE].integer = (int64_t)n;
        }
        first_span += reduces + (size_t)step[NP_STEP_GET_NEXTS].integer;
    }
}

static bool start(void *self, NpPipeline *pipeline)
{
    if (!np_pipeline_wants(pipeline, GPOINTER_TO_UINT(self)))
        return false;
    np_pipeline_want(pipeline, NP_TABLE_STEPS);
    np_pipeline_want(pipeline, NP_TABLE_STEP_SPANS);
    return true;
}

void np_pipeline_add_step_parts(NpPipeline *pipeline)
{
    static const npuprof_column columns[] = {
        NP_STEP_COLUMNS(NP_COLUMN_DECLARATION){"reduce", NPUPROF_TYPE_INTEGER}};
    static const npuprof_table table = {NPUPROF_TABLE("step_parts", columns)};
    static const NpNodeOps ops = {.start = start, .derive = derive};
    np_pipeline_add(pipeline, &ops, GUINT_TO_POINTER(np_pipeline_declare(pipeline, &table)));
}
