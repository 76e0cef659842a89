/* Tables of how fast operators and collectives did their work. docs/efficiency.md explains them. */
#pragma once

#include "analysis/reading.h"

#define NP_EFFICIENCY_TABLE "operator_efficiency"
#define NP_BANDWIDTH_TABLE "collective_efficiency"

// clang-format off
/* In each chunk, a row for each task that is an operator, in their order. */
#define NP_EFFICIENCY_COLUMNS(X) \
    X(NP_EFFICIENCY_RANK, rank, INTEGER, NONE, NONE) \
    X(NP_EFFICIENCY_DEVICE, device, INTEGER, NONE, DEVICE) \
    X(NP_EFFICIENCY_STEP, step, UNSIGNED, NONE, NONE) \
    X(NP_EFFICIENCY_START_NS, start_ns, INTEGER, UNIX_NS, START) \
    X(NP_EFFICIENCY_DURATION_NS, duration_ns, INTEGER, NS, NONE) \
    X(NP_EFFICIENCY_NAME, name, TEXT, NONE, NAME) \
    X(NP_EFFICIENCY_TYPE, type, TEXT, NONE, NONE) \
    X(NP_EFFICIENCY_INPUT_SHAPES, input_shapes, TEXT, NONE, NONE) \
    X(NP_EFFICIENCY_FLOPS, flops, REAL, NONE, NONE) \
    /* This and `bytes_from` are "shapes" or "counters". */ \
    X(NP_EFFICIENCY_FLOPS_FROM, flops_from, TEXT, NONE, NONE) \
    X(NP_EFFICIENCY_FLOPS_PER_S, flops_per_s, REAL, NONE, NONE) \
    /* A share of what all the device's cube cores can do at the rated clock. */ \
    X(NP_EFFICIENCY_PEAK_SHARE, peak_share, REAL, RATIO, NONE) \
    X(NP_EFFICIENCY_BYTES, bytes, REAL, BYTES, NONE) \
    X(NP_EFFICIENCY_BYTES_FROM, bytes_from, TEXT, NONE, NONE) \
    X(NP_EFFICIENCY_BYTES_PER_S, bytes_per_s, REAL, BYTES_PER_S, NONE)
enum { NP_EFFICIENCY_COLUMNS(NP_COLUMN_INDEX) NP_EFFICIENCY_WIDTH };

/* In each chunk, a row for each collective, in their order. */
#define NP_BANDWIDTH_COLUMNS(X) \
    X(NP_BANDWIDTH_RANK, rank, INTEGER, NONE, NONE) \
    X(NP_BANDWIDTH_DEVICE, device, INTEGER, NONE, DEVICE) \
    X(NP_BANDWIDTH_STEP, step, UNSIGNED, NONE, NONE) \
    X(NP_BANDWIDTH_START_NS, start_ns, INTEGER, UNIX_NS, START) \
    X(NP_BANDWIDTH_DURATION_NS, duration_ns, INTEGER, NS, NONE) \
    X(NP_BANDWIDTH_NAME, name, TEXT, NONE, NAME) \
    X(NP_BANDWIDTH_TYPE, type, TEXT, NONE, NONE) \
    X(NP_BANDWIDTH_GROUP_SIZE, group_size, INTEGER, NONE, NONE) \
    X(NP_BANDWIDTH_WAIT_NS, wait_ns, INTEGER, NS, NONE) \
    X(NP_BANDWIDTH_BYTES, bytes, REAL, BYTES, NONE) \
    /* The algorithm bandwidth. */ \
    X(NP_BANDWIDTH_BYTES_PER_S, bytes_per_s, REAL, BYTES_PER_S, NONE) \
    X(NP_BANDWIDTH_BUS_BYTES_PER_S, bus_bytes_per_s, REAL, BYTES_PER_S, NONE)
enum { NP_BANDWIDTH_COLUMNS(NP_COLUMN_INDEX) NP_BANDWIDTH_WIDTH };
// clang-format on

/* Call it after adding any stage that takes rows out of `tasks` or `collectives`. */
void np_pipeline_add_efficiency(NpPipeline *pipeline, const NpReading *reading,
                                NpRegistry *plugins);
