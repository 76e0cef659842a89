/* The tables of what happened on the host, with the columns that torch_npu's files need. */
#pragma once

#include "outputs.h"

enum {
    TABLE_OPERATORS,
    TABLE_STEPS,
    TABLE_OWNED_TASKS,
    TABLE_QUEUE,
    TABLE_FRAMES,
    TABLE_COLLECTIONS,
    TABLE_STACK_TIMES,
    TABLE_CALL_CHAINS,
    TABLE_CONNECTIONS,
    TABLE_API_TYPES,
    TABLE_METADATA,
    OPERATOR_TABLE_COUNT,
};

// clang-format off
#define MORE_OPERATOR_COLUMNS(X) \
    X(OPERATOR_SEQUENCE, sequence, INTEGER, NONE, NONE) \
    X(OPERATOR_FORWARD_THREAD, forward_thread, INTEGER, NONE, NONE) \
    X(OPERATOR_AI_CORE_NS, ai_core_ns, INTEGER, NS, NONE) \
    X(OPERATOR_SELF_AI_CORE_NS, self_ai_core_ns, INTEGER, NS, NONE) \
    X(OPERATOR_FLOPS, flops, TEXT, NONE, NONE) \
    /* These four have a line for each item. */ \
    X(OPERATOR_SHAPE_LINES, shape_lines, TEXT, NONE, NONE) \
    X(OPERATOR_TYPE_LINES, type_lines, TEXT, NONE, NONE) \
    X(OPERATOR_STACK_LINES, stack_lines, TEXT, NONE, NONE) \
    X(OPERATOR_HIERARCHY_LINES, hierarchy_lines, TEXT, NONE, NONE) \
    X(OPERATOR_CALL_CHAIN, call_chain, INTEGER, NONE, NONE) \
    /* 1 if an arrow joins it to the other pass; the next, if the database links it to anything. */ \
    X(OPERATOR_HAS_GRADIENT_ARROW, has_gradient_arrow, INTEGER, NONE, NONE) \
    X(OPERATOR_IS_CONNECTED, is_connected, INTEGER, NONE, NONE)
enum {
    LAST_SHARED_OPERATOR_COLUMN = NPUPROF_OPERATOR_WIDTH - 1,
    MORE_OPERATOR_COLUMNS(NPUPROF_COLUMN_INDEX) OPERATOR_WIDTH
};
// clang-format on

/* The kinds of row in PYTORCH_API. */
#define API_OPERATOR 50001
#define API_QUEUE 50002
#define API_FRAME 50003
#define API_MARK 50004

extern const npuprof_table operator_tables[OPERATOR_TABLE_COUNT];

/* Adds the views of these tables. Call it from `open`. */
void add_operator_views(npuprof_reading *reading);
