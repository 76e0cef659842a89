/*
 * How much work an operator or a collective does, by the formulas in the [work.NAME] sections of
 * the plugins' manifests. docs/efficiency.md describes them.
 */
#pragma once

#include "analysis/reading.h"

typedef struct NpWorkFormulas NpWorkFormulas;

/* An amount of work. What cannot be known is NaN. */
typedef struct {
    double flops;
    double cube_cycles; /* What one cube core would need for them at its full rate. */
    double bytes;
    double bus_bytes; /* For a collective: what crosses each rank's links. */
} NpWorkAmount;

/* A faulty formula becomes a note of the capture, and its amounts are unknown. */
NpWorkFormulas *np_work_formulas_new(NpPipeline *pipeline, const NpReading *reading,
                                     NpRegistry *plugins);
void np_work_formulas_free(NpWorkFormulas *formulas);

/* Asks the pipeline for the counter columns that the chip's formulas read. */
void np_work_formulas_want_counters(const NpWorkFormulas *formulas, NpPipeline *pipeline);

/* These take a row of `tasks` or of `collectives`, on one thread at a time. */
NpWorkAmount np_work_by_shapes(NpWorkFormulas *formulas, const npuprof_cell *task);
NpWorkAmount np_work_by_counters(const NpWorkFormulas *formulas, const npuprof_cell *task);
NpWorkAmount np_work_of_collective(NpWorkFormulas *formulas, const npuprof_cell *collective);
