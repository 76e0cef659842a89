/* op_summary: a row for each operator and each collective, by start. */
#include "export/summary/summary.h"

#include "analysis/counters.h"
#include "base/strv.h"
#include "export/csv.h"
#include "export/values.h"

#define ABSENT (-1)

typedef struct {
    const NpProfile *profile;
    NpCsv *csv;
    gboolean mixed_columns;
    GPtrArray *counters; /* The NpColumn of each counter column in the file. */

    const NpDevice *device;
    int *sources; /* For each of those, its index among this device's values, or ABSENT. */
    int64_t previous_end_ns;
} Sheet;

static gboolean same_heading(const void *left, const void *right)
{
    return g_strcmp0(((const NpColumn *)left)->heading, ((const NpColumn *)right)->heading) == 0;
}

/* Devices nearly always count the same events. If not, the file has the columns of all. */
static GPtrArray *counter_columns(const NpProfile *profile)
{
    GPtrArray *all = g_ptr_array_new();
    for (uint32_t d = 0; d < profile->device_count; d++) {
        size_t count = 0;
        const NpColumn *columns = np_counter_columns(&profile->devices[d], &count);
        for (size_t i = 0; i < count; i++) {
            if (columns[i].heading &&
                !g_ptr_array_find_with_equal_func(all, &columns[i], same_heading, NULL))
                g_ptr_array_add(all, (void *)&columns[i]);
        }
    }
    return all;
}

static void find_sources(Sheet *sheet)
{
    size_t count = 0;
    const NpColumn *columns = np_counter_columns(sheet->device, &count);
    for (guint i = 0; i < sheet->counters->len; i++) {
        sheet->sources[i] = ABSENT;
        for (size_t own = 0; own < count; own++) {
            if (same_heading(sheet->counters->pdata[i], &columns[own]))
                sheet->sources[i] = (int)own;
        }
    }
}

static GStrv headings(const Sheet *sheet)
{
    g_autoptr(GPtrArray) list = np_strv_new();
    np_strv_add(list, "Device_id", "Model ID", "Task ID", "Stream ID", "Op Name", "OP Type",
                "OP State", "Task Type", "Task Start Time(us)", "Task Duration(us)",
                "Task Wait Time(us)", "Block Num");
    if (sheet->mixed_columns)
        np_strv_add(list, "Mix Block Num");
    np_strv_add(list, "HF32 Eligible", "Input Shapes", "Input Data Types", "Input Formats",
                "Output Shapes", "Output Data Types", "Output Formats");
    if (sheet->mixed_columns)
        np_strv_add(list, "Context ID");
    for (guint i = 0; i < sheet->counters->len; i++)
        np_strv_add(list, ((const NpColumn *)sheet->counters->pdata[i])->heading);
    return np_strv_end(list);
}

static void put_name(const Sheet *sheet, NpName name)
{
    if (name == NP_NO_NAME)
        np_csv_missing(sheet->csv);
    else
        np_csv_text(sheet->csv, np_name(sheet->profile, name));
}

static void put_if_known(NpCsv *csv, uint32_t number)
{
    if (number == NP_NONE)
        np_csv_missing(csv);
    else
        np_csv_unsigned(csv, number);
}

static void put_times(Sheet *sheet, int64_t start_ns, int64_t end_ns)
{
    int64_t wait_ns =
        start_ns > sheet->previous_end_ns ? np_elapsed(sheet->previous_end_ns, start_ns) : 0;
    np_csv_time(sheet->csv, start_ns);
    np_csv_duration(sheet->csv, np_elapsed(start_ns, end_ns), NP_ZEROS_ALL);
    np_csv_duration(sheet->csv, wait_ns, NP_ZEROS_NONE);
    sheet->previous_end_ns = end_ns;
}

static void put_tensors(const Sheet *sheet, const NpTensors *tensors)
{
    np_csv_quoted(sheet->csv, tensors->shapes ? np_name(sheet->profile, tensors->shapes) : NULL);
    put_name(sheet, tensors->data_types);
    put_name(sheet, tensors->formats);
}

static void put_counter(NpCsv *csv, NpColumnUnit unit, double value)
{
    switch (unit) {
    case NP_COLUMN_COUNT:
        np_csv_real(csv, value, 0, NP_ZEROS_NONE);
        break;
    case NP_COLUMN_TIME:
        np_csv_real(csv, value / 1000, 3, NP_ZEROS_ONE);
        break;
    case NP_COLUMN_NUMBER:
        np_csv_real(csv, value, 3, NP_ZEROS_ONE);
        break;
    case NP_COLUMN_PERCENT:
        np_csv_real(csv, value, 3, NP_ZEROS_ALL);
        break;
    }
}

static void put_counters(const Sheet *sheet, const NpTask *task)
{
    double values[NP_MAX_COLUMNS];
    gboolean known = np_task_counters(sheet->profile, sheet->device, task, values);
    for (guint i = 0; i < sheet->counters->len; i++) {
        const NpColumn *column = sheet->counters->pdata[i];
        if (known && sheet->sources[i] != ABSENT)
            put_counter(sheet->csv, column->unit, values[sheet->sources[i]]);
        else
            np_csv_missing(sheet->csv);
    }
}

static void write_operator(Sheet *sheet, const NpTask *task)
{
    const NpTaskInfo *info = np_task_info(sheet->profile, task);
    NpCsv *csv = sheet->csv;
    np_csv_unsigned(csv, sheet->device->id);
    np_csv_unsigned(csv, info->model);
    np_csv_unsigned(csv, task->id);
    np_csv_unsigned(csv, task->stream);
    put_name(sheet, info->name);
    put_name(sheet, info->op_type);
    put_name(sheet, info->op_state);
    put_name(sheet, info->task_type);
    put_times(sheet, task->start_ns, task->end_ns);
    put_if_known(csv, info->blocks);
    if (sheet->mixed_columns)
        put_if_known(csv, info->mix_blocks);
    put_name(sheet, info->hf32);
    put_tensors(sheet, &info->inputs);
    put_tensors(sheet, &info->outputs);
    if (sheet->mixed_columns)
        put_if_known(csv, task->context);
    put_counters(sheet, task);
    np_csv_end_row(csv);
}

static void write_collective(Sheet *sheet, const NpCollective *collective)
{
    enum {
        COLUMNS_TO_BLOCK_NUM = 12
    };
    NpCsv *csv = sheet->csv;
    np_csv_unsigned(csv, sheet->device->id);
    np_csv_unsigned(csv, collective->model);
    np_csv_missing(csv);
    np_csv_missing(csv);
    put_name(sheet, collective->name);
    put_name(sheet, collective->op_type);
    np_csv_missing(csv);
    np_csv_text(csv, "COMMUNICATION");
    put_times(sheet, collective->start_ns, collective->end_ns);
    np_csv_unsigned(csv, 0);
    for (char **column = csv->columns + COLUMNS_TO_BLOCK_NUM; *column; column++)
        np_csv_missing(csv);
    np_csv_end_row(csv);
}

static void write_device(Sheet *sheet, const NpDevice *device)
{
    sheet->device = device;
    sheet->previous_end_ns = INT64_MAX;
    find_sources(sheet);

    const NpCollective *collectives = (const NpCollective *)device->collectives->data;
    guint next = 0;
    for (uint32_t i = 0; i < device->task_count; i++) {
        const NpTask *task = &device->tasks[i];
        if (!np_task_is_operator(sheet->profile, task))
            continue;
        while (next < device->collectives->len && collectives[next].start_ns < task->start_ns)
            write_collective(sheet, &collectives[next++]);
        write_operator(sheet, task);
    }
    while (next < device->collectives->len)
        write_collective(sheet, &collectives[next++]);
}

void np_write_op_summary(const NpProfile *profile, NpOutputFolder *folder)
{
    if (!profile->plugin)
        return;
    g_autoptr(GPtrArray) counters = counter_columns(profile);
    g_autofree int *sources = g_new0(int, counters->len);
    Sheet sheet = {
        .profile = profile,
        .mixed_columns = np_plugin_decoder(profile->plugin)->traits->mixed_kernel_columns,
        .counters = counters,
        .sources = sources,
    };
    g_auto(GStrv) columns = headings(&sheet);
    sheet.csv = np_csv_new_summary(folder, "op_summary", (const char *const *)columns);
    for (uint32_t d = 0; d < profile->device_count; d++)
        write_device(&sheet, &profile->devices[d]);
    np_csv_close(sheet.csv);
}
