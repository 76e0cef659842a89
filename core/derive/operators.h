/* The table `operators`: a row for each execution of an operator or a collective. */
#pragma once

#include "analysis/reading.h"

// clang-format off
/* A device's rows come by start. The counter columns of `tasks` follow these. */
#define NP_OPERATOR_COLUMNS(X) \
    X(NP_OPERATOR_RANK, rank, INTEGER, NONE, NONE) \
    X(NP_OPERATOR_DURATION_NS, duration_ns, INTEGER, NS, NONE) \
    /* The time since the end of the device's previous row, or 0. */ \
    X(NP_OPERATOR_WAIT_NS, wait_ns, INTEGER, NS, NONE) \
    X(NP_OPERATOR_IS_COLLECTIVE, is_collective, INTEGER, NONE, NONE) \
    /* The rest are the columns with these keys in `tasks`, or in `collectives`. */ \
    X(NP_OPERATOR_START_NS, start_ns, INTEGER, UNIX_NS, START) \
    X(NP_OPERATOR_END_NS, end_ns, INTEGER, UNIX_NS, END) \
    X(NP_OPERATOR_DEVICE, device, INTEGER, NONE, DEVICE) \
    X(NP_OPERATOR_STEP, step, UNSIGNED, NONE, NONE) \
    X(NP_OPERATOR_NAME, name, TEXT, NONE, NAME) \
    X(NP_OPERATOR_TYPE, type, TEXT, NONE, NONE) \
    X(NP_OPERATOR_TASK_TYPE, task_type, TEXT, NONE, NONE) \
    X(NP_OPERATOR_OP_STATE, op_state, TEXT, NONE, NONE) \
    X(NP_OPERATOR_MODEL, model, INTEGER, NONE, NONE) \
    X(NP_OPERATOR_STREAM, stream, INTEGER, NONE, LANE) \
    X(NP_OPERATOR_TASK_ID, task_id, INTEGER, NONE, NONE) \
    X(NP_OPERATOR_CONTEXT, context, INTEGER, NONE, NONE) \
    X(NP_OPERATOR_GLOBAL_ID, global_id, INTEGER, NONE, NONE) \
    X(NP_OPERATOR_CALL, call, INTEGER, NONE, NONE) \
    X(NP_OPERATOR_BLOCKS, blocks, INTEGER, NONE, NONE) \
    X(NP_OPERATOR_MIX_BLOCKS, mix_blocks, INTEGER, NONE, NONE) \
    X(NP_OPERATOR_HF32, hf32, TEXT, NONE, NONE) \
    X(NP_OPERATOR_INPUT_SHAPES, input_shapes, TEXT, NONE, NONE) \
    X(NP_OPERATOR_INPUT_DATA_TYPES, input_data_types, TEXT, NONE, NONE) \
    X(NP_OPERATOR_INPUT_FORMATS, input_formats, TEXT, NONE, NONE) \
    X(NP_OPERATOR_OUTPUT_SHAPES, output_shapes, TEXT, NONE, NONE) \
    X(NP_OPERATOR_OUTPUT_DATA_TYPES, output_data_types, TEXT, NONE, NONE) \
    X(NP_OPERATOR_OUTPUT_FORMATS, output_formats, TEXT, NONE, NONE) \
    X(NP_OPERATOR_FLAGS, flags, INTEGER, NONE, NONE) /* As in `tasks`. */
enum { NP_OPERATOR_COLUMNS(NP_COLUMN_INDEX) NP_OPERATOR_WIDTH };
// clang-format on

NpTableId np_pipeline_add_operators(NpPipeline *pipeline, const NpReading *reading);
