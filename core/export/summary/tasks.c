/* task_time and aicpu: a row for each execution. */
#include "export/summary/summary.h"

#include "export/csv.h"
#include "export/values.h"

static void write_task(NpCsv *csv, const NpProfile *profile, uint32_t device, const NpTask *task)
{
    const NpTaskInfo *info = np_task_info(profile, task);
    np_csv_unsigned(csv, device);
    np_csv_text(csv, np_name(profile, info->kernel));
    np_csv_text(csv, np_name(profile, info->shown_type));
    np_csv_unsigned(csv, task->stream);
    np_csv_unsigned(csv, task->id);
    np_csv_duration(csv, np_elapsed(task->start_ns, task->end_ns), NP_ZEROS_ALL);
    np_csv_time(csv, task->start_ns);
    np_csv_time(csv, task->end_ns);
    np_csv_end_row(csv);
}

void np_write_task_time(const NpProfile *profile, NpOutputFolder *folder)
{
    static const char *const columns[] = {"Device_id",      "kernel_name",   "kernel_type",
                                          "stream_id",      "task_id",       "task_time(us)",
                                          "task_start(us)", "task_stop(us)", NULL};
    g_autoptr(NpCsv) csv = np_csv_new_summary(folder, "task_time", columns);
    for (uint32_t d = 0; d < profile->device_count; d++) {
        const NpDevice *device = &profile->devices[d];
        for (uint32_t i = 0; i < device->task_count; i++) {
            if (!device->tasks[i].parent)
                write_task(csv, profile, device->id, &device->tasks[i]);
        }
    }
}

static void write_kernel(NpCsv *csv, const NpProfile *profile, const NpDevice *device,
                         const NpAiCpuKernel *kernel)
{
    const NpTask *task = kernel->task == NP_NONE ? NULL : &device->tasks[kernel->task];
    np_csv_unsigned(csv, device->id);
    np_csv_time(csv, kernel->start_ns);
    np_csv_text(csv, task ? np_name(profile, np_task_info(profile, task)->name) : NULL);
    np_csv_duration(csv, kernel->compute_ns, NP_ZEROS_ONE);
    np_csv_duration(csv, kernel->copy_ns, NP_ZEROS_ONE);
    np_csv_duration(csv, np_elapsed(kernel->start_ns, kernel->end_ns), NP_ZEROS_ONE);
    np_csv_duration(csv, kernel->dispatch_ns, NP_ZEROS_ONE);
    np_csv_duration(csv, kernel->total_ns, NP_ZEROS_ONE);
    np_csv_unsigned(csv, kernel->stream);
    np_csv_unsigned(csv, kernel->id);
    np_csv_end_row(csv);
}

void np_write_aicpu_summary(const NpProfile *profile, NpOutputFolder *folder)
{
    static const char *const columns[] = {"Device_id",
                                          "Timestamp(us)",
                                          "Node",
                                          "Compute_time(us)",
                                          "Memcpy_time(us)",
                                          "Task_time(us)",
                                          "Dispatch_time(us)",
                                          "Total_time(us)",
                                          "Stream ID",
                                          "Task ID",
                                          NULL};
    g_autoptr(NpCsv) csv = np_csv_new_summary(folder, "aicpu", columns);
    for (uint32_t d = 0; d < profile->device_count; d++) {
        const NpDevice *device = &profile->devices[d];
        for (guint i = 0; i < device->ai_cpu_kernels->len; i++)
            write_kernel(csv, profile, device,
                         &g_array_index(device->ai_cpu_kernels, NpAiCpuKernel, i));
    }
}
