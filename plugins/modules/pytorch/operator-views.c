/* operator_details.csv, the stacks, and PyTorch's part of the timeline and the database. */
#include "operator-tables.h"

#define START NPUPROF_COLUMN("start_ns", INTEGER, UNIX_NS, START)
#define END NPUPROF_COLUMN("end_ns", INTEGER, UNIX_NS, END)
#define THREAD NPUPROF_COLUMN("thread", INTEGER, NONE, LANE)
#define NAME NPUPROF_COLUMN("name", TEXT, NONE, NAME)
#define NUMBER(key) NPUPROF_COLUMN(key, INTEGER, NONE, NONE)
#define TEXT(key) NPUPROF_COLUMN(key, TEXT, NONE, NONE)

// clang-format off
static const npuprof_column operator_columns[] = {
    NPUPROF_OPERATOR_COLUMNS(NPUPROF_COLUMN_DECLARATION)
    MORE_OPERATOR_COLUMNS(NPUPROF_COLUMN_DECLARATION)
};
static const npuprof_column step_columns[] = {NPUPROF_STEP_COLUMNS(NPUPROF_COLUMN_DECLARATION)};
static const npuprof_column owned_columns[] = {
    NPUPROF_OWNED_COLUMNS(NPUPROF_COLUMN_DECLARATION)
    TEXT("group_name"),
};
// clang-format on
static const npuprof_column queue_columns[] = {
    START, END, THREAD, NAME, NUMBER("is_dequeue"), NUMBER("correlation"), NUMBER("id")};
static const npuprof_column frame_columns[] = {
    START, END, THREAD, NAME, NUMBER("id"), NUMBER("parent"), NUMBER("instance")};
static const npuprof_column collection_columns[] = {START, END, NUMBER("process_device")};
static const npuprof_column stack_time_columns[] = {START, TEXT("stack"), NUMBER("host_us"),
                                                    NUMBER("device_us")};
static const npuprof_column chain_columns[] = {NUMBER("id"), TEXT("frame"), NUMBER("depth")};
static const npuprof_column connection_columns[] = {START, NUMBER("id"), NUMBER("connection")};
static const npuprof_column api_type_columns[] = {NUMBER("id"), TEXT("name")};
static const npuprof_column metadata_columns[] = {TEXT("name"), TEXT("value")};

const npuprof_table operator_tables[OPERATOR_TABLE_COUNT] = {
    [TABLE_OPERATORS] = {NPUPROF_TABLE("framework_operators", operator_columns)},
    [TABLE_STEPS] = {NPUPROF_TABLE("framework_steps", step_columns)},
    [TABLE_OWNED_TASKS] = {NPUPROF_TABLE("framework_tasks", owned_columns)},
    [TABLE_QUEUE] = {NPUPROF_TABLE("queue_calls", queue_columns)},
    [TABLE_FRAMES] = {NPUPROF_TABLE("python_frames", frame_columns)},
    [TABLE_COLLECTIONS] = {NPUPROF_TABLE("python_collections", collection_columns)},
    [TABLE_STACK_TIMES] = {NPUPROF_TABLE("_stack_times", stack_time_columns)},
    [TABLE_CALL_CHAINS] = {NPUPROF_TABLE("_call_chains", chain_columns)},
    [TABLE_CONNECTIONS] = {NPUPROF_TABLE("_connections", connection_columns)},
    [TABLE_API_TYPES] = {NPUPROF_TABLE("_api_types", api_type_columns)},
    [TABLE_METADATA] = {NPUPROF_TABLE("framework_metadata", metadata_columns)},
};

/* The vendor's readers need a number also where no device was recorded. */
#define DEVICE_TIME(column) column " | 0", NPUPROF_STYLE_DURATION, .zeros = NPUPROF_ZEROS_NONE

static const npuprof_field details[] = {
    {"Name", "name"},
    {"Input Shapes", "shape_lines"},
    {"Call Stack", "stack_lines"},
    {"Host Self Duration(us)", "self_ns", NPUPROF_STYLE_DURATION},
    {"Host Total Duration(us)", "end_ns - start_ns", NPUPROF_STYLE_DURATION},
    {"Device Self Duration(us)", DEVICE_TIME("self_device_ns")},
    {"Device Total Duration(us)", DEVICE_TIME("device_ns")},
    {"Device Self Duration With AICore(us)", DEVICE_TIME("self_ai_core_ns")},
    {"Device Total Duration With AICore(us)", DEVICE_TIME("ai_core_ns")},
};

static const npuprof_field host_stack[] = {{"", "stack"}, {" ", "host_us"}};
static const npuprof_field device_stack[] = {{"", "stack"}, {" ", "device_us"}};
static const npuprof_file host_stacks = OUTPUT_FILE("stacks_cpu", 0, "log");
static const npuprof_file device_stacks = OUTPUT_FILE("stacks_npu", 0, "log");

#define IF_KNOWN(column) column, .when = column "?"

static const npuprof_field operator_args[] = {
    {"Sequence number", "sequence"},
    {"Fwd thread id", "forward_thread"},
    {"Input Dims", IF_KNOWN("shape_lines")},
    {"Input type", IF_KNOWN("type_lines")},
    {"Call stack", IF_KNOWN("stack_lines")},
    {"Module Hierarchy", IF_KNOWN("hierarchy_lines")},
    {"flops", IF_KNOWN("flops")},
};
static const npuprof_field queue_args[] = {{"correlation_id", "correlation"}};
static const npuprof_field frame_args[] = {{"Python id", "id"},
                                           {"Python parent id", "parent"},
                                           {"Python module id", IF_KNOWN("instance")}};

#define TO_DEVICE "async_npu", "'torch_to_npu'"
#define THROUGH_QUEUE "async_task_queue", "'enqueue_to_dequeue'", "correlation"
#define TO_BACKWARD "fwdbwd", "'fwdbwd'"

static const npuprof_arrow operator_arrows[] = {
    {TO_DEVICE, "id if tasks", false, true},
    {TO_BACKWARD, "sequence if has_gradient_arrow !forward_thread", false, true},
    {TO_BACKWARD, "sequence if has_gradient_arrow forward_thread", true, true},
};
static const npuprof_arrow task_arrows[] = {{TO_DEVICE, "operator_id", true, true}};
static const npuprof_arrow enqueue_arrows[] = {{THROUGH_QUEUE, false, true}};
static const npuprof_arrow dequeue_arrows[] = {{THROUGH_QUEUE, true, true}};

#define QUEUE_NAME "'Dequeue@{name}' if is_dequeue | 'Enqueue@{name}'"
#define ID NPUPROF_STYLE_STRING_ID
#define ABSENT "0 if 0"

/* The columns of PYTORCH_API. */
#define API(connection, name, sequence, forward_thread, types, shapes, chain, type)                \
    {"startNs TEXT", "start_ns"}, {"endNs TEXT", "end_ns"},                                        \
        {"globalTid INTEGER", "$job_pid * 4294967296 + thread"},                                   \
        {"connectionId INTEGER", connection}, {"name INTEGER", name " | 'N/A'", ID},               \
        {"sequenceNumber INTEGER", sequence}, {"fwdThreadId INTEGER", forward_thread},             \
        {"inputDtypes INTEGER", types, ID}, {"inputShapes INTEGER", shapes, ID},                   \
        {"callchainId INTEGER", chain}, {"type INTEGER", G_STRINGIFY(type)},

static const npuprof_field operator_api[] = {
    API("id if is_connected", "name", "sequence", "forward_thread", "type_lines if !type_lines=''",
        "shape_lines if !shape_lines=''", "call_chain", API_OPERATOR)};
static const npuprof_field queue_api[] = {
    API("id", QUEUE_NAME, ABSENT, ABSENT, ABSENT, ABSENT, ABSENT, API_QUEUE)};
static const npuprof_field frame_api[] = {
    API(ABSENT, "name", ABSENT, ABSENT, ABSENT, ABSENT, ABSENT, API_FRAME)};

static const npuprof_field connections[] = {{"id INTEGER", "id"},
                                            {"connectionId INTEGER", "connection"}};
static const npuprof_field chains[] = {
    {"id INTEGER", "id"}, {"stack INTEGER", "frame", ID}, {"stackDepth INTEGER", "depth"}};
static const npuprof_field step_time[] = {
    {"id INTEGER", "id"}, {"startNs INTEGER", "start_ns"}, {"endNs INTEGER", "end_ns"}};
static const npuprof_field gc_record[] = {
    {"startNs INTEGER", "start_ns"},
    {"endNs INTEGER", "end_ns"},
    {"globalTid INTEGER", "$job_pid * 4294967296 + $job_pid"}};
static const npuprof_field api_types[] = {{"id INTEGER PRIMARY KEY", "id"}, {"name TEXT", "name"}};
static const npuprof_field metadata[] = {{"name TEXT", "name"}, {"value TEXT", "value"}};

#define SLICES(table, title)                                                                       \
    sizeof(npuprof_view), NPUPROF_VIEW_SLICES, (table), (title), .file = &trace_file
#define WHOLE .start = "start_ns", .end = "end_ns"
#define IN_PYTHON                                                                                  \
    .process = "'Python'", .pid = "$job_pid", .track = "thread",                                   \
    .track_name = "'Thread {thread}'", WHOLE
/* The tracks of the core's views of tasks and collectives. */
#define AT_TASK .device = "device", .start = "start_ns", NPUPROF_ARROWS(task_arrows)
#define TABLE(name, table, fields)                                                                 \
    NPUPROF_VIEW(DATABASE, table, name, fields), .file = &main_database

static const npuprof_view views[] = {
    {NPUPROF_VIEW(CSV, "framework_operators", "operator_details", details), .where = "!flags&1",
     .file = &csv_file},
    {NPUPROF_VIEW(TEXT, "_stack_times", NULL, host_stack), .where = "host_us?",
     .file = &host_stacks},
    {NPUPROF_VIEW(TEXT, "_stack_times", NULL, device_stack), .where = "device_us?",
     .file = &device_stacks},

    {SLICES("python_frames", "name"), NPUPROF_FIELDS(frame_args), IN_PYTHON,
     .category = "python_function", .may_overlap = true},
    {SLICES("framework_operators", "name"), NPUPROF_FIELDS(operator_args), IN_PYTHON,
     .category = "cpu_op", NPUPROF_ARROWS(operator_arrows)},
    {SLICES("queue_calls", "'Enqueue@{name}'"), NPUPROF_FIELDS(queue_args), .where = "!is_dequeue",
     IN_PYTHON, .category = "enqueue", NPUPROF_ARROWS(enqueue_arrows)},
    {SLICES("queue_calls", "'Dequeue@{name}'"), NPUPROF_FIELDS(queue_args), .where = "is_dequeue",
     IN_PYTHON, .category = "dequeue", NPUPROF_ARROWS(dequeue_arrows)},
    {SLICES("python_collections", "'GC'"), .process = "'Python GC'", .layer = 1,
     .pid = "$job_pid * 1024 + 32 + (process_device | 0)", .track = "$job_pid",
     .track_name = "'Python GC'", WHOLE, .category = "GC"},
    {SLICES("framework_tasks", "''"), .where = "!is_collective", .process = "'Ascend Hardware'",
     .layer = 14, .track = "logical_stream", .track_name = "'Stream {logical_stream}'", AT_TASK},
    {SLICES("framework_tasks", "''"), .where = "is_collective", .process = "'Communication'",
     .layer = 16, .track_group = "group_name", .track_name = "'Group {group_name} Communication'",
     AT_TASK},

    {TABLE("PYTORCH_API", "framework_operators", operator_api)},
    {TABLE("PYTORCH_API", "queue_calls", queue_api)},
    {TABLE("PYTORCH_API", "python_frames", frame_api)},
    {TABLE("CONNECTION_IDS", "_connections", connections)},
    {TABLE("PYTORCH_CALLCHAINS", "_call_chains", chains)},
    {TABLE("STEP_TIME", "framework_steps", step_time)},
    {TABLE("GC_RECORD", "python_collections", gc_record)},
    {TABLE("ENUM_API_TYPE", "_api_types", api_types)},
    {TABLE("META_DATA", "framework_metadata", metadata)},
};
G_STATIC_ASSERT(NPUPROF_OPERATOR_IS_STEP == 1);

void add_operator_views(npuprof_reading *reading)
{
    for (size_t i = 0; i < G_N_ELEMENTS(views); i++)
        reading->add_view(reading, &views[i]);
}
