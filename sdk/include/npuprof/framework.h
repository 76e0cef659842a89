/*
 * The tables of a framework such as PyTorch. A plugin that reads a framework's own records fills
 * them, and reports use them without knowing which framework it was. A plugin may add columns after
 * those listed here. A value that was not recorded is unknown.
 */
#ifndef NPUPROF_FRAMEWORK_H
#define NPUPROF_FRAMEWORK_H

#include <npuprof/table.h>

/* Bits of an operator's flags. */
enum {
    NPUPROF_OPERATOR_IS_STEP = 1 << 0,     /* The range of a whole step. */
    NPUPROF_OPERATOR_IS_RANGE = 1 << 1,    /* Named by the program, not by the framework. */
    NPUPROF_OPERATOR_IS_BACKWARD = 1 << 2, /* A backward node, or inside one. */
    /* Only hands the work of the operator around it to the device, as aclnnAdd does. */
    NPUPROF_OPERATOR_IS_LAUNCHER = 1 << 3,
};

// clang-format off

/* `framework_operators`: an operator or a named range on the host. They come by start. */
#define NPUPROF_OPERATOR_COLUMNS(X) \
    X(NPUPROF_OPERATOR_START_NS, start_ns, INTEGER, UNIX_NS, START) \
    X(NPUPROF_OPERATOR_END_NS, end_ns, INTEGER, UNIX_NS, END) \
    X(NPUPROF_OPERATOR_ID, id, INTEGER, NONE, NONE) \
    /* The id of the operator around it on its thread. */ \
    X(NPUPROF_OPERATOR_PARENT, parent, INTEGER, NONE, NONE) \
    X(NPUPROF_OPERATOR_THREAD, thread, INTEGER, NONE, LANE) \
    X(NPUPROF_OPERATOR_STEP, step, UNSIGNED, NONE, NONE) \
    X(NPUPROF_OPERATOR_NAME, name, TEXT, NONE, NAME) \
    X(NPUPROF_OPERATOR_FLAGS, flags, INTEGER, NONE, NONE) \
    /* Lists have ';' between arguments and ',' between dimensions. */ \
    X(NPUPROF_OPERATOR_INPUT_SHAPES, input_shapes, TEXT, NONE, NONE) \
    X(NPUPROF_OPERATOR_INPUT_TYPES, input_types, TEXT, NONE, NONE) \
    /* Frames joined by ';', the innermost first. */ \
    X(NPUPROF_OPERATOR_STACK, stack, TEXT, NONE, NONE) \
    /* The innermost frame outside the framework, as "model.py(31): forward". A backward node has \
     * this and the next of its forward operator. */ \
    X(NPUPROF_OPERATOR_SOURCE, source, TEXT, NONE, NONE) \
    /* The innermost module around it, as "Linear_0". */ \
    X(NPUPROF_OPERATOR_MODULE, module, TEXT, NONE, NONE) \
    /* Its time on the host without that of its children. */ \
    X(NPUPROF_OPERATOR_SELF_NS, self_ns, INTEGER, NS, NONE) \
    /* The sum of the tasks that it and its children launched; then of its own alone. */ \
    X(NPUPROF_OPERATOR_DEVICE_NS, device_ns, INTEGER, NS, NONE) \
    X(NPUPROF_OPERATOR_SELF_DEVICE_NS, self_device_ns, INTEGER, NS, NONE) \
    /* How many tasks are its own. */ \
    X(NPUPROF_OPERATOR_TASKS, tasks, INTEGER, COUNT, NONE)

/* `framework_steps`: they come by start. The core's `tasks` and `collectives` have their ids. */
#define NPUPROF_STEP_COLUMNS(X) \
    /* The step's start and end on the host. */ \
    X(NPUPROF_STEP_START_NS, start_ns, INTEGER, UNIX_NS, START) \
    X(NPUPROF_STEP_END_NS, end_ns, INTEGER, UNIX_NS, END) \
    X(NPUPROF_STEP_ID, id, UNSIGNED, NONE, NONE) \
    /* The first start and the last end of the tasks that it launched, on any device. */ \
    X(NPUPROF_STEP_DEVICE_START_NS, device_start_ns, INTEGER, UNIX_NS, NONE) \
    X(NPUPROF_STEP_DEVICE_END_NS, device_end_ns, INTEGER, UNIX_NS, NONE)

/* `framework_tasks`: a kernel, copy, event or collective, and who asked for it. By start. */
#define NPUPROF_OWNED_COLUMNS(X) \
    X(NPUPROF_OWNED_START_NS, start_ns, INTEGER, UNIX_NS, START) \
    X(NPUPROF_OWNED_END_NS, end_ns, INTEGER, UNIX_NS, END) \
    X(NPUPROF_OWNED_DEVICE, device, INTEGER, NONE, DEVICE) \
    /* With the start and the device, these find its row of `tasks`. Unknown for a collective. */ \
    X(NPUPROF_OWNED_LOGICAL_STREAM, logical_stream, INTEGER, NONE, LANE) \
    X(NPUPROF_OWNED_TASK_ID, task_id, INTEGER, NONE, NONE) \
    X(NPUPROF_OWNED_IS_COLLECTIVE, is_collective, INTEGER, NONE, NONE) \
    /* 1 if it is no work, but records an event or waits for one. */ \
    X(NPUPROF_OWNED_IS_EVENT, is_event, INTEGER, NONE, NONE) \
    X(NPUPROF_OWNED_STEP, step, UNSIGNED, NONE, NONE) \
    /* The id of the innermost operator around its launch, or around the replay of its graph. */ \
    X(NPUPROF_OWNED_OPERATOR_ID, operator_id, INTEGER, NONE, NONE) \
    /* When that operator handed it on. */ \
    X(NPUPROF_OWNED_REQUESTED_NS, requested_ns, INTEGER, UNIX_NS, NONE) \
    /* The rest describe that operator or, if it is a launcher, its parent. */ \
    X(NPUPROF_OWNED_OPERATOR_NAME, operator_name, TEXT, NONE, NAME) \
    X(NPUPROF_OWNED_INPUT_SHAPES, input_shapes, TEXT, NONE, NONE) \
    X(NPUPROF_OWNED_SOURCE, source, TEXT, NONE, NONE) \
    X(NPUPROF_OWNED_MODULE, module, TEXT, NONE, NONE)

/* `framework_blocks`: device memory from its allocation to its release. By allocation. */
#define NPUPROF_BLOCK_COLUMNS(X) \
    X(NPUPROF_BLOCK_START_NS, start_ns, INTEGER, UNIX_NS, START) \
    /* Unknown if it was still held at the end. */ \
    X(NPUPROF_BLOCK_END_NS, end_ns, INTEGER, UNIX_NS, END) \
    X(NPUPROF_BLOCK_DEVICE, device, INTEGER, NONE, DEVICE) \
    X(NPUPROF_BLOCK_BYTES, bytes, INTEGER, BYTES, NONE) \
    /* 1 if it counts in the rows of `framework_memory` that have `is_tensors`. */ \
    X(NPUPROF_BLOCK_IS_TENSORS, is_tensors, INTEGER, NONE, NONE) \
    /* This and the rest describe the operator that asked for it. */ \
    X(NPUPROF_BLOCK_STEP, step, UNSIGNED, NONE, NONE) \
    X(NPUPROF_BLOCK_OPERATOR_ID, operator_id, INTEGER, NONE, NONE) \
    X(NPUPROF_BLOCK_OPERATOR_NAME, operator_name, TEXT, NONE, NAME) \
    X(NPUPROF_BLOCK_SOURCE, source, TEXT, NONE, NONE) \
    X(NPUPROF_BLOCK_MODULE, module, TEXT, NONE, NONE)

/* `framework_memory`: an allocator's totals after each change. Those of one allocator by time. */
#define NPUPROF_MEMORY_COLUMNS(X) \
    X(NPUPROF_MEMORY_TIME_NS, time_ns, INTEGER, UNIX_NS, START) \
    X(NPUPROF_MEMORY_DEVICE, device, INTEGER, NONE, DEVICE) \
    X(NPUPROF_MEMORY_ALLOCATOR, allocator, TEXT, NONE, LANE) \
    /* 1 for the allocator that holds the framework's tensors. */ \
    X(NPUPROF_MEMORY_IS_TENSORS, is_tensors, INTEGER, NONE, NONE) \
    X(NPUPROF_MEMORY_ALLOCATED, allocated, INTEGER, BYTES, MEASURE) \
    X(NPUPROF_MEMORY_RESERVED, reserved, INTEGER, BYTES, MEASURE)

#define NPUPROF_COLUMN_INDEX(index, key, type, unit, role) index,
#define NPUPROF_COLUMN_DECLARATION(index, key, type, unit, role) \
    {#key, NPUPROF_TYPE_##type, NPUPROF_UNIT_##unit, NPUPROF_ROLE_##role, NULL},

enum { NPUPROF_OPERATOR_COLUMNS(NPUPROF_COLUMN_INDEX) NPUPROF_OPERATOR_WIDTH };
enum { NPUPROF_STEP_COLUMNS(NPUPROF_COLUMN_INDEX) NPUPROF_STEP_WIDTH };
enum { NPUPROF_OWNED_COLUMNS(NPUPROF_COLUMN_INDEX) NPUPROF_OWNED_WIDTH };
enum { NPUPROF_BLOCK_COLUMNS(NPUPROF_COLUMN_INDEX) NPUPROF_BLOCK_WIDTH };
enum { NPUPROF_MEMORY_COLUMNS(NPUPROF_COLUMN_INDEX) NPUPROF_MEMORY_WIDTH };

// clang-format on

#endif
