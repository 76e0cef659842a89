/* Runs a pipeline's nodes on a pool of threads. Private to the pipeline. */
#pragma once

#include <stdatomic.h>

#include "table/node.h"

typedef struct {
    const NpNodeOps *ops;
    void *self;
} NpNode;

typedef struct {
    const NpNode *nodes; /* Sources, then stages, then sinks; each in the order of adding. */
    size_t node_count;
    const npuprof_table *const *tables;
    size_t table_count;
    const atomic_bool *stopped;
} NpSchedule;

void np_schedule_run(const NpSchedule *schedule, unsigned threads);
