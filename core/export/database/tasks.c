/* The tables of device tasks: each execution, what each launch was, and the counters. */
#include "export/database/tables.h"

#include "analysis/counters.h"
#include "export/values.h"

static const NpSchema task_table = {
    "TASK",
    "startNs INTEGER, endNs INTEGER, deviceId INTEGER, connectionId INTEGER, globalTaskId INTEGER, "
    "globalPid INTEGER, taskType INTEGER, contextId INTEGER, streamId INTEGER, taskId INTEGER, "
    "modelId INTEGER",
    "CREATE INDEX TaskIndex ON TASK (startNs, globalTaskId)"};

static const NpSchema compute_table = {
    "COMPUTE_TASK_INFO",
    "name INTEGER, globalTaskId INTEGER PRIMARY KEY, blockNum INTEGER, mixBlockNum INTEGER, "
    "taskType INTEGER, opType INTEGER, inputFormats INTEGER, inputDataTypes INTEGER, "
    "inputShapes INTEGER, outputFormats INTEGER, outputDataTypes INTEGER, outputShapes INTEGER, "
    "attrInfo INTEGER, opState INTEGER, hf32Eligible INTEGER, gridDim INTEGER, blockDim INTEGER"};

static const NpSchema schedule_table = {
    "COMMUNICATION_SCHEDULE_TASK_INFO",
    "name INTEGER, globalTaskId INTEGER PRIMARY KEY, taskType INTEGER, opType INTEGER"};

static const NpSchema copy_table = {"MEMCPY_INFO",
                                    "globalTaskId NUMERIC, size NUMERIC, memcpyOperation NUMERIC"};

static const NpSchema counter_table = {"TASK_PMU_INFO",
                                       "globalTaskId INTEGER, name INTEGER, value NUMERIC"};

typedef struct {
    NpTables *tables;
    NpInserter *tasks, *computes, *schedules, *copies;
    GArray *described; /* A byte for each global id: a replayed launch is described once. */
    NpValue no_attributes;
} TaskTables;

static gboolean is_first_execution(GArray *described, uint32_t global_id)
{
    if (global_id >= described->len)
        g_array_set_size(described, global_id + 4096);
    gboolean first = !described->data[global_id];
    described->data[global_id] = TRUE;
    return first;
}

static void store_compute(const TaskTables *self, const NpTaskInfo *info, NpValue global_id)
{
    NpStrings *strings = self->tables->strings;
    NP_INSERT(
        self->computes, np_string_of_name(strings, info->name), global_id,
        np_db_if_known(info->blocks), np_db_if_known(info->mix_blocks),
        np_string_of_name(strings, info->task_type), np_string_of_name(strings, info->op_type),
        np_string_of_name(strings, info->inputs.formats),
        np_string_of_name(strings, info->inputs.data_types),
        np_string_of_shapes(strings, info->inputs.shapes),
        np_string_of_name(strings, info->outputs.formats),
        np_string_of_name(strings, info->outputs.data_types),
        np_string_of_shapes(strings, info->outputs.shapes),
        info->attributes ? np_string_of_name(strings, info->attributes) : self->no_attributes,
        np_string_of_name(strings, info->op_state), np_string_of_name(strings, info->hf32),
        np_string_of_name(strings, info->grid_dim), np_string_of_name(strings, info->block_dim));
}

static void store_launch(const TaskTables *self, const NpTask *task)
{
    const NpProfile *profile = self->tables->profile;
    NpStrings *strings = self->tables->strings;
    const NpTaskInfo *info = np_task_info(profile, task);
    NpValue global_id = np_db_integer(task->global_id);
    if (info->roles & NP_TASK_SCHEDULE) {
        NP_INSERT(self->schedules, np_string_of_name(strings, info->name), global_id,
                  np_string_of_name(strings, info->task_type),
                  np_string_of_name(strings, info->op_type));
    } else if (info->roles & NP_TASK_COMPUTE) {
        store_compute(self, info, global_id);
    } else if (task->copy) {
        const NpCopy *copy = &g_array_index(profile->copies, NpCopy, task->detail);
        gboolean named = np_enum_name(NP_ENUM_COPY_DIRECTION, copy->direction) != NULL;
        NP_INSERT(self->copies, global_id, np_db_integer((int64_t)copy->bytes),
                  np_db_integer(named ? copy->direction : NP_DB_INVALID));
    }
}

static void store_task(const TaskTables *self, const NpDevice *device, const NpTask *task)
{
    const NpProfile *profile = self->tables->profile;
    const NpTaskInfo *info = np_task_info(profile, task);
    NP_INSERT(self->tasks, np_db_integer(task->start_ns), np_db_integer(task->end_ns),
              np_db_integer(device->id), np_db_integer(np_connection_id(task->call)),
              np_db_integer(task->global_id), np_db_integer(profile->capture->pid),
              np_string_of_name(self->tables->strings, info->host_type),
              np_db_integer(task->context), np_db_integer(task->stream), np_db_integer(task->id),
              np_db_integer(info->model));
    if (is_first_execution(self->described, task->global_id))
        store_launch(self, task);
}

void np_store_tasks(NpTables *tables)
{
    g_autoptr(NpInserter) tasks = np_inserter_new(&tables->database, &task_table);
    g_autoptr(NpInserter) computes = np_inserter_new(&tables->database, &compute_table);
    g_autoptr(NpInserter) schedules = np_inserter_new(&tables->database, &schedule_table);
    g_autoptr(NpInserter) copies = np_inserter_new(&tables->database, &copy_table);
    g_autoptr(GArray) described = g_array_new(FALSE, TRUE, 1);
    const TaskTables self = {tables,
                             tasks,
                             computes,
                             schedules,
                             copies,
                             described,
                             np_string_of_text(tables->strings, "")};
    for (uint32_t d = 0; d < tables->profile->device_count; d++) {
        const NpDevice *device = &tables->profile->devices[d];
        for (uint32_t i = 0; i < device->task_count; i++)
            store_task(&self, device, &device->tasks[i]);
    }
}

static void store_device_counters(NpTables *tables, NpInserter *rows, const NpDevice *device)
{
    size_t count = 0;
    const NpColumn *columns = np_counter_columns(device, &count);
    NpValue names[NP_MAX_COLUMNS];
    for (size_t c = 0; c < count; c++)
        names[c] =
            columns[c].name ? np_string_of_text(tables->strings, columns[c].name) : np_db_null();

    for (uint32_t i = 0; i < device->task_count; i++) {
        double values[NP_MAX_COLUMNS];
        if (!np_task_counters(tables->profile, device, &device->tasks[i], values))
            continue;
        for (size_t c = 0; c < count; c++) {
            if (columns[c].name)
                NP_INSERT(rows, np_db_integer(device->tasks[i].global_id), names[c],
                          np_db_real(values[c]));
        }
    }
}

void np_store_counters(NpTables *tables)
{
    g_autoptr(NpInserter) rows = np_inserter_new(&tables->database, &counter_table);
    for (uint32_t d = 0; d < tables->profile->device_count; d++)
        store_device_counters(tables, rows, &tables->profile->devices[d]);
}
