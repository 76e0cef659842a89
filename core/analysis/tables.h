/* The tables that the join makes of a capture. A value that was not recorded is unknown. */
#pragma once

#include "table/declare.h"
#include "table/pipeline.h"

/* They are a pipeline's first tables, so these are their ids. */
enum {
    NP_TABLE_CALLS,
    NP_TABLE_TASKS,
    NP_TABLE_COLLECTIVES,
    NP_TABLE_TRANSFERS,
    NP_TABLE_STEPS,
    NP_TABLE_STEP_SPANS,
    NP_TABLE_MARKS,
    NP_TABLE_FREQUENCIES,
    NP_TABLE_AI_CPU_KERNELS,
    NP_TABLE_UNFINISHED,
    NP_CORE_TABLES,
};

/* Bits of a task's flags. */
typedef enum {
    NP_TASK_COMPUTE = 1 << 0,       /* Runs an operator: COMPUTE_TASK_INFO. */
    NP_TASK_OPERATOR = 1 << 1,      /* A compute task with a row in op_summary. */
    NP_TASK_SCHEDULE = 1 << 2,      /* A compute task that only drives communication. */
    NP_TASK_COMMUNICATION = 1 << 3, /* Part of a collective. */
    NP_TASK_PROFILER = 1 << 4,      /* Switches profiling on or off. */
    NP_TASK_AI_CPU = 1 << 5,
    NP_TASK_FLOW = 1 << 6, /* The arrow from its call ends here. */
    NP_TASK_COPY = 1 << 7,
    NP_TASK_COMPUTING = 1 << 8,    /* A compute task whose time counts as the device's computing. */
    NP_TASK_AI_CORE = 1 << 9,      /* A kernel that has counters when they are collected. */
    NP_TASK_UNEXPLAINED = 1 << 10, /* A kernel whose launch the capture does not hold. */
    NP_TASK_PARENT = 1 << 11,      /* Its subtasks stand for it in the timeline and in task_time. */
    NP_TASK_REPLAY = 1 << 12,      /* An earlier row has the same global id. */
    NP_TASK_COUNTED = 1 << 13,     /* It has counters. */
    NP_TASK_WAIT = 1 << 14,        /* Waits for an event or a notify. */
    NP_TASK_VECTOR_LED = 1 << 15,  /* By its counters, its blocks ran on vector cores. */
    /* A master task of a collective that lasts so long that its row comes after this one. */
    NP_TASK_BEFORE_COLLECTIVE = 1 << 16,
} NpTaskRole;

typedef struct {
    int64_t start_ns;
    int64_t end_ns;
} NpSpan;

// clang-format off

/* A call of the host into CANN. A thread's come by start; of two that start together, the outer
 * first. */
#define NP_CALL_COLUMNS(X) \
    X(NP_CALL_START_NS, start_ns, INTEGER, UNIX_NS, START) \
    X(NP_CALL_END_NS, end_ns, INTEGER, UNIX_NS, END) \
    /* The connection id: unique in the capture, and otherwise without meaning. */ \
    X(NP_CALL_ID, id, INTEGER, NONE, NONE) \
    /* The id of the call around it. */ \
    X(NP_CALL_PARENT, parent, INTEGER, NONE, NONE) \
    X(NP_CALL_THREAD, thread, INTEGER, NONE, LANE) \
    /* The name of its type; for a communication call, its item. */ \
    X(NP_CALL_NAME, name, TEXT, NONE, NAME) \
    /* MSPROF_REPORT_*_LEVEL, or a framework's own. */ \
    X(NP_CALL_LEVEL, level, INTEGER, NONE, NONE) \
    X(NP_CALL_LEVEL_NAME, level_name, TEXT, NONE, NONE) \
    /* The family at ACL level, such as ACL_RTS; else the type's name. */ \
    X(NP_CALL_MODE, mode, TEXT, NONE, NONE) \
    /* An operator's name, or a model's or step's number, or 0. */ \
    X(NP_CALL_ITEM, item, TEXT, NONE, NONE) \
    /* 1 if an arrow leads from here to what it launched. */ \
    X(NP_CALL_HAS_ARROW, has_arrow, INTEGER, NONE, NONE) \
    /* 1 if it adds a task to a graph, which may then run at any later time. */ \
    X(NP_CALL_BUILDS_GRAPH, builds_graph, INTEGER, NONE, NONE)
enum { NP_CALL_COLUMNS(NP_COLUMN_INDEX) NP_CALL_WIDTH };

/* One execution on a device; a device's come by start. The counter columns follow these. */
#define NP_TASK_COLUMNS(X) \
    X(NP_TASK_START_NS, start_ns, INTEGER, UNIX_NS, START) \
    X(NP_TASK_END_NS, end_ns, INTEGER, UNIX_NS, END) \
    X(NP_TASK_DEVICE, device, INTEGER, NONE, DEVICE) \
    X(NP_TASK_STREAM, stream, INTEGER, NONE, NONE) \
    /* The stream that a graph knows it by; else the same as `stream`. */ \
    X(NP_TASK_LOGICAL_STREAM, logical_stream, INTEGER, NONE, LANE) \
    X(NP_TASK_TASK_ID, task_id, INTEGER, NONE, NONE) \
    X(NP_TASK_CONTEXT, context, INTEGER, NONE, NONE) \
    X(NP_TASK_BATCH, batch, INTEGER, NONE, NONE) \
    /* Unique in the capture, but shared by the replays of one launch. */ \
    X(NP_TASK_GLOBAL_ID, global_id, INTEGER, NONE, NONE) \
    /* NpTaskRole bits. */ \
    X(NP_TASK_FLAGS, flags, INTEGER, NONE, NONE) \
    /* The id of the call that launched it. */ \
    X(NP_TASK_CALL, call, INTEGER, NONE, NONE) \
    X(NP_TASK_CALL_THREAD, call_thread, INTEGER, NONE, NONE) \
    X(NP_TASK_CALL_START_NS, call_start_ns, INTEGER, UNIX_NS, NONE) \
    X(NP_TASK_CALL_END_NS, call_end_ns, INTEGER, UNIX_NS, NONE) \
    X(NP_TASK_MODEL, model, INTEGER, NONE, NONE) \
    X(NP_TASK_NAME, name, TEXT, NONE, NAME) \
    /* The operator's type, such as MatMul. */ \
    X(NP_TASK_TYPE, type, TEXT, NONE, NONE) \
    X(NP_TASK_OP_STATE, op_state, TEXT, NONE, NONE) \
    /* The operator's task type, such as AI_VECTOR_CORE. Unknown at level 0. */ \
    X(NP_TASK_TASK_TYPE, task_type, TEXT, NONE, NONE) \
    /* The runtime's type of task, such as KERNEL_AIVEC; else the device's. */ \
    X(NP_TASK_HOST_TYPE, host_type, TEXT, NONE, NONE) \
    /* task_type if that is known, else host_type. */ \
    X(NP_TASK_SHOWN_TYPE, shown_type, TEXT, NONE, NONE) \
    /* The device's type of task, such as SDMA_SQE. */ \
    X(NP_TASK_DEVICE_TYPE, device_type, TEXT, NONE, NONE) \
    /* The runtime's name for the kernel. */ \
    X(NP_TASK_KERNEL, kernel, TEXT, NONE, NONE) \
    X(NP_TASK_HF32, hf32, TEXT, NONE, NONE) \
    X(NP_TASK_ATTRIBUTES, attributes, TEXT, NONE, NONE) \
    /* Only SIMT kernels have this and the next. */ \
    X(NP_TASK_GRID_DIM, grid_dim, TEXT, NONE, NONE) \
    X(NP_TASK_BLOCK_DIM, block_dim, TEXT, NONE, NONE) \
    X(NP_TASK_BLOCKS, blocks, INTEGER, NONE, NONE) \
    X(NP_TASK_MIX_BLOCKS, mix_blocks, INTEGER, NONE, NONE) \
    /* Lists have ';' between tensors and ',' between dimensions. */ \
    X(NP_TASK_INPUT_SHAPES, input_shapes, TEXT, NONE, NONE) \
    X(NP_TASK_INPUT_DATA_TYPES, input_data_types, TEXT, NONE, NONE) \
    X(NP_TASK_INPUT_FORMATS, input_formats, TEXT, NONE, NONE) \
    X(NP_TASK_OUTPUT_SHAPES, output_shapes, TEXT, NONE, NONE) \
    X(NP_TASK_OUTPUT_DATA_TYPES, output_data_types, TEXT, NONE, NONE) \
    X(NP_TASK_OUTPUT_FORMATS, output_formats, TEXT, NONE, NONE) \
    X(NP_TASK_COPY_BYTES, copy_bytes, INTEGER, BYTES, NONE) \
    /* NP_ENUM_COPY_DIRECTION. */ \
    X(NP_TASK_COPY_DIRECTION, copy_direction, INTEGER, NONE, NONE) \
    /* Where and when the runtime launched it, with or without a call around that. */ \
    X(NP_TASK_LAUNCH_THREAD, launch_thread, INTEGER, NONE, NONE) \
    X(NP_TASK_LAUNCH_NS, launch_ns, INTEGER, UNIX_NS, NONE) \
    /* For a task of a graph: the thread, time and call of the launch that replays it. */ \
    X(NP_TASK_REPLAY_THREAD, replay_thread, INTEGER, NONE, NONE) \
    X(NP_TASK_REPLAY_NS, replay_ns, INTEGER, UNIX_NS, NONE) \
    X(NP_TASK_REPLAY_CALL, replay_call, INTEGER, NONE, NONE) \
    /* When the host had handed it over: the end of the call that launched or replayed it. */ \
    X(NP_TASK_LAUNCHED_NS, launched_ns, INTEGER, UNIX_NS, NONE) \
    /* The core clock at its end. */ \
    X(NP_TASK_MHZ, mhz, INTEGER, MHZ, NONE) \
    /* The id of the step in which it starts; on a device without steps, of the iteration. */ \
    X(NP_TASK_STEP, step, UNSIGNED, NONE, NONE)
enum { NP_TASK_COLUMNS(NP_COLUMN_INDEX) NP_TASK_WIDTH };

/* One execution of a collective; a device's come by start. */
#define NP_COLLECTIVE_COLUMNS(X) \
    X(NP_COLLECTIVE_START_NS, start_ns, INTEGER, UNIX_NS, START) \
    X(NP_COLLECTIVE_END_NS, end_ns, INTEGER, UNIX_NS, END) \
    X(NP_COLLECTIVE_DEVICE, device, INTEGER, NONE, DEVICE) \
    /* Unique in the capture. */ \
    X(NP_COLLECTIVE_ID, id, INTEGER, NONE, NONE) \
    /* Such as hcom_allReduce__271_0_1. */ \
    X(NP_COLLECTIVE_NAME, name, TEXT, NONE, NAME) \
    /* Such as hcom_allReduce_. */ \
    X(NP_COLLECTIVE_TYPE, type, TEXT, NONE, NONE) \
    X(NP_COLLECTIVE_GROUP_NAME, group_name, TEXT, NONE, LANE) \
    X(NP_COLLECTIVE_GROUP_HASH, group_hash, UNSIGNED, NONE, NONE) \
    /* Its place in its group, from 0; -1 if it began before the capture. */ \
    X(NP_COLLECTIVE_SEQUENCE, sequence, INTEGER, NONE, NONE) \
    /* From 1: a graph runs it many times. */ \
    X(NP_COLLECTIVE_EXECUTION, execution, INTEGER, NONE, NONE) \
    /* What its main stream spent waiting for other ranks. Unknown if the AI CPU expanded it, and \
     * those tasks were not recorded. */ \
    X(NP_COLLECTIVE_WAIT_NS, wait_ns, INTEGER, NS, NONE) \
    X(NP_COLLECTIVE_CALL, call, INTEGER, NONE, NONE) \
    X(NP_COLLECTIVE_CALL_THREAD, call_thread, INTEGER, NONE, NONE) \
    X(NP_COLLECTIVE_CALL_START_NS, call_start_ns, INTEGER, UNIX_NS, NONE) \
    X(NP_COLLECTIVE_MODEL, model, INTEGER, NONE, NONE) \
    X(NP_COLLECTIVE_GROUP_RANK, group_rank, INTEGER, NONE, NONE) \
    X(NP_COLLECTIVE_GROUP_SIZE, group_size, INTEGER, NONE, NONE) \
    X(NP_COLLECTIVE_ALGORITHM, algorithm, TEXT, NONE, NONE) \
    /* NP_ENUM_HCCL_DATA_TYPE. */ \
    X(NP_COLLECTIVE_DATA_TYPE, data_type, INTEGER, NONE, NONE) \
    X(NP_COLLECTIVE_COUNT, count, INTEGER, NONE, NONE) \
    X(NP_COLLECTIVE_RELAY, relay, INTEGER, NONE, NONE) \
    X(NP_COLLECTIVE_RETRY, retry, INTEGER, NONE, NONE) \
    X(NP_COLLECTIVE_STEP, step, UNSIGNED, NONE, NONE) \
    /* 1 if a kernel on the AI CPU made its tasks. */ \
    X(NP_COLLECTIVE_IS_EXPANDED, is_expanded, INTEGER, NONE, NONE) \
    /* 1 for MC2, where that kernel is fused with a compute kernel, and is the operator. */ \
    X(NP_COLLECTIVE_IS_FUSED, is_fused, INTEGER, NONE, NONE)
enum { NP_COLLECTIVE_COLUMNS(NP_COLUMN_INDEX) NP_COLLECTIVE_WIDTH };

/* One execution of a task of a collective. They come with their collective, and by start within
 * it. */
#define NP_TRANSFER_COLUMNS(X) \
    X(NP_TRANSFER_START_NS, start_ns, INTEGER, UNIX_NS, START) \
    X(NP_TRANSFER_END_NS, end_ns, INTEGER, UNIX_NS, END) \
    X(NP_TRANSFER_DEVICE, device, INTEGER, NONE, DEVICE) \
    /* The collective's id. */ \
    X(NP_TRANSFER_COLLECTIVE, collective, INTEGER, NONE, NONE) \
    X(NP_TRANSFER_COLLECTIVE_NAME, collective_name, TEXT, NONE, NONE) \
    /* Such as Notify_Wait or Memcpy. */ \
    X(NP_TRANSFER_NAME, name, TEXT, NONE, NAME) \
    X(NP_TRANSFER_GROUP_NAME, group_name, TEXT, NONE, NONE) \
    X(NP_TRANSFER_PLANE, plane, INTEGER, NONE, LANE) \
    X(NP_TRANSFER_GLOBAL_ID, global_id, INTEGER, NONE, NONE) \
    X(NP_TRANSFER_STREAM, stream, INTEGER, NONE, NONE) \
    X(NP_TRANSFER_TASK_ID, task_id, INTEGER, NONE, NONE) \
    X(NP_TRANSFER_CONTEXT, context, INTEGER, NONE, NONE) \
    X(NP_TRANSFER_MODEL, model, INTEGER, NONE, NONE) \
    X(NP_TRANSFER_LOCAL_RANK, local_rank, INTEGER, NONE, NONE) \
    X(NP_TRANSFER_REMOTE_RANK, remote_rank, INTEGER, NONE, NONE) \
    /* This and the next three are numbers of analysis/enums.h. */ \
    X(NP_TRANSFER_DATA_TYPE, data_type, INTEGER, NONE, NONE) \
    X(NP_TRANSFER_LINK, link, INTEGER, NONE, NONE) \
    X(NP_TRANSFER_TRANSPORT, transport, INTEGER, NONE, NONE) \
    X(NP_TRANSFER_RDMA_KIND, rdma_kind, INTEGER, NONE, NONE) \
    X(NP_TRANSFER_IS_MASTER, is_master, INTEGER, NONE, NONE) \
    X(NP_TRANSFER_NOTIFY_ID, notify_id, UNSIGNED, NONE, NONE) \
    X(NP_TRANSFER_BYTES, bytes, INTEGER, BYTES, NONE) \
    X(NP_TRANSFER_ESTIMATED_US, estimated_us, REAL, NONE, NONE) \
    X(NP_TRANSFER_BANDWIDTH, bandwidth, REAL, BYTES_PER_S, NONE) \
    /* What it moved, and the time until that had arrived. RDMA payloads that follow each other \
     * count together, at the first. Unknown for the others, and if no arrival was recorded. */ \
    X(NP_TRANSFER_TRANSIT_BYTES, transit_bytes, INTEGER, BYTES, NONE) \
    X(NP_TRANSFER_TRANSIT_NS, transit_ns, INTEGER, NS, NONE) \
    /* 1 for a Notify_Wait, unless it waits for an RDMA payload to arrive. */ \
    X(NP_TRANSFER_IS_WAIT, is_wait, INTEGER, NONE, NONE)
enum { NP_TRANSFER_COLUMNS(NP_COLUMN_INDEX) NP_TRANSFER_WIDTH };

/* A step, or an iteration of a model. A device's come by end, and can lag behind the watermark. */
#define NP_STEP_COLUMNS(X) \
    X(NP_STEP_START_NS, start_ns, INTEGER, UNIX_NS, START) \
    X(NP_STEP_END_NS, end_ns, INTEGER, UNIX_NS, END) \
    X(NP_STEP_DEVICE, device, INTEGER, NONE, DEVICE) \
    X(NP_STEP_ID, id, UNSIGNED, NONE, NONE) \
    /* Unknown for a step. */ \
    X(NP_STEP_MODEL, model, INTEGER, NONE, LANE) \
    /* The start of the forward pass. */ \
    X(NP_STEP_FORWARD_NS, forward_ns, INTEGER, UNIX_NS, NONE) \
    /* The end of the backward pass. */ \
    X(NP_STEP_BACKWARD_NS, backward_ns, INTEGER, UNIX_NS, NONE) \
    /* The end of the latest iteration that ended before the forward pass. */ \
    X(NP_STEP_PREVIOUS_END_NS, previous_end_ns, INTEGER, UNIX_NS, NONE) \
    /* How many rows of each kind it has in step_spans. Reductions come first. */ \
    X(NP_STEP_REDUCES, reduces, INTEGER, NONE, NONE) \
    X(NP_STEP_GET_NEXTS, get_nexts, INTEGER, NONE, NONE)
enum { NP_STEP_COLUMNS(NP_COLUMN_INDEX) NP_STEP_WIDTH };

/* A reduction or a wait for data within a step. They come with their step, in the steps' order. */
#define NP_STEP_SPAN_COLUMNS(X) \
    X(NP_STEP_SPAN_START_NS, start_ns, INTEGER, UNIX_NS, START) \
    X(NP_STEP_SPAN_END_NS, end_ns, INTEGER, UNIX_NS, END) \
    X(NP_STEP_SPAN_DEVICE, device, INTEGER, NONE, DEVICE) \
    X(NP_STEP_SPAN_STEP, step, UNSIGNED, NONE, NONE) \
    X(NP_STEP_SPAN_MODEL, model, INTEGER, NONE, NONE) \
    X(NP_STEP_SPAN_IS_REDUCE, is_reduce, INTEGER, NONE, NONE)
enum { NP_STEP_SPAN_COLUMNS(NP_COLUMN_INDEX) NP_STEP_SPAN_WIDTH };

/* A mark or range of the program's own, by start. */
#define NP_MARK_COLUMNS(X) \
    X(NP_MARK_START_NS, start_ns, INTEGER, UNIX_NS, START) \
    X(NP_MARK_END_NS, end_ns, INTEGER, UNIX_NS, END) \
    X(NP_MARK_PID, pid, INTEGER, NONE, NONE) \
    X(NP_MARK_THREAD, thread, INTEGER, NONE, LANE) \
    X(NP_MARK_MESSAGE, message, TEXT, NONE, NAME) \
    /* NP_ENUM_MARK_EVENT. */ \
    X(NP_MARK_EVENT, event, INTEGER, NONE, NONE) \
    /* A mark has either this and a domain, or the four columns after them. */ \
    X(NP_MARK_ID, id, UNSIGNED, NONE, NONE) \
    X(NP_MARK_DOMAIN, domain, TEXT, NONE, NONE) \
    X(NP_MARK_CATEGORY, category, INTEGER, NONE, NONE) \
    X(NP_MARK_PAYLOAD_TYPE, payload_type, INTEGER, NONE, NONE) \
    X(NP_MARK_PAYLOAD, payload, UNSIGNED, NONE, NONE) \
    X(NP_MARK_MESSAGE_TYPE, message_type, INTEGER, NONE, NONE) \
    /* This and the rest say where it passed the device, if it did. */ \
    X(NP_MARK_DEVICE, device, INTEGER, NONE, NONE) \
    X(NP_MARK_DEVICE_START_NS, device_start_ns, INTEGER, UNIX_NS, NONE) \
    X(NP_MARK_DEVICE_END_NS, device_end_ns, INTEGER, UNIX_NS, NONE) \
    X(NP_MARK_STREAM, stream, INTEGER, NONE, NONE) \
    X(NP_MARK_LOGICAL_STREAM, logical_stream, INTEGER, NONE, NONE) \
    X(NP_MARK_TASK_ID, task_id, INTEGER, NONE, NONE)
enum { NP_MARK_COLUMNS(NP_COLUMN_INDEX) NP_MARK_WIDTH };

/* A device's core clock: at the start, at each change, and at the end. */
#define NP_FREQUENCY_COLUMNS(X) \
    X(NP_FREQUENCY_TIME_NS, time_ns, INTEGER, UNIX_NS, START) \
    X(NP_FREQUENCY_DEVICE, device, INTEGER, NONE, DEVICE) \
    X(NP_FREQUENCY_MHZ, mhz, INTEGER, MHZ, MEASURE)
enum { NP_FREQUENCY_COLUMNS(NP_COLUMN_INDEX) NP_FREQUENCY_WIDTH };

/* A kernel as the AI CPU itself timed it. */
#define NP_AI_CPU_COLUMNS(X) \
    X(NP_AI_CPU_START_NS, start_ns, INTEGER, UNIX_NS, START) \
    X(NP_AI_CPU_END_NS, end_ns, INTEGER, UNIX_NS, END) \
    X(NP_AI_CPU_DEVICE, device, INTEGER, NONE, DEVICE) \
    X(NP_AI_CPU_NAME, name, TEXT, NONE, NAME) \
    X(NP_AI_CPU_STREAM, stream, INTEGER, NONE, LANE) \
    X(NP_AI_CPU_TASK_ID, task_id, INTEGER, NONE, NONE) \
    X(NP_AI_CPU_COMPUTE_NS, compute_ns, INTEGER, NS, NONE) \
    X(NP_AI_CPU_COPY_NS, copy_ns, INTEGER, NS, NONE) \
    X(NP_AI_CPU_DISPATCH_NS, dispatch_ns, INTEGER, NS, NONE) \
    X(NP_AI_CPU_TOTAL_NS, total_ns, INTEGER, NS, NONE)
enum { NP_AI_CPU_COLUMNS(NP_COLUMN_INDEX) NP_AI_CPU_WIDTH };

/* A task that was still running when its device's log ended. These come in the last chunk. */
#define NP_UNFINISHED_COLUMNS(X) \
    X(NP_UNFINISHED_START_NS, start_ns, INTEGER, UNIX_NS, START) \
    /* The time of the log's last record. */ \
    X(NP_UNFINISHED_LAST_SEEN_NS, last_seen_ns, INTEGER, UNIX_NS, NONE) \
    X(NP_UNFINISHED_DEVICE, device, INTEGER, NONE, DEVICE) \
    X(NP_UNFINISHED_STREAM, stream, INTEGER, NONE, LANE) \
    X(NP_UNFINISHED_TASK_ID, task_id, INTEGER, NONE, NONE) \
    /* This and the next three are as in `tasks`. */ \
    X(NP_UNFINISHED_FLAGS, flags, INTEGER, NONE, NONE) \
    X(NP_UNFINISHED_NAME, name, TEXT, NONE, NAME) \
    X(NP_UNFINISHED_TYPE, type, TEXT, NONE, NONE) \
    X(NP_UNFINISHED_SHOWN_TYPE, shown_type, TEXT, NONE, NONE) \
    /* The rest describes the collective that it is part of. */ \
    X(NP_UNFINISHED_COLLECTIVE_NAME, collective_name, TEXT, NONE, NONE) \
    X(NP_UNFINISHED_GROUP_NAME, group_name, TEXT, NONE, NONE) \
    X(NP_UNFINISHED_GROUP_SIZE, group_size, INTEGER, NONE, NONE)
enum { NP_UNFINISHED_COLUMNS(NP_COLUMN_INDEX) NP_UNFINISHED_WIDTH };

// clang-format on

/* Indexed by table id. Here `tasks` lacks the counter columns, which depend on the capture. */
extern const npuprof_table np_core_tables[NP_CORE_TABLES];
