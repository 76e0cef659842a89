/* op_statistic and api_statistic: totals by kind. */
#include "export/summary/summary.h"

#include "export/csv.h"
#include "export/totals.h"
#include "export/values.h"

static void put_microseconds(NpCsv *csv, double ns)
{
    np_csv_real(csv, ns / 1000, 3, NP_ZEROS_NONE);
}

static void write_operator_types(NpCsv *csv, const NpProfile *profile, const NpDevice *device)
{
    g_autoptr(NpTotals) totals = np_totals_new();
    for (uint32_t i = 0; i < device->task_count; i++) {
        const NpTask *task = &device->tasks[i];
        const NpTaskInfo *info = np_task_info(profile, task);
        if (np_task_is_operator(profile, task) && info->op_type != NP_NO_NAME)
            np_totals_add(totals, info->op_type, info->task_type,
                          np_elapsed(task->start_ns, task->end_ns));
    }
    g_autoptr(GPtrArray) rows = np_totals_by_time(totals, profile);
    for (guint i = 0; i < rows->len; i++) {
        const NpTotal *total = rows->pdata[i];
        np_csv_unsigned(csv, device->id);
        np_csv_text(csv, np_name(profile, total->name));
        np_csv_text(csv, np_name(profile, total->kind));
        np_csv_unsigned(csv, total->count);
        put_microseconds(csv, total->total_ns);
        np_csv_duration(csv, total->min_ns, NP_ZEROS_NONE);
        put_microseconds(csv, np_total_mean_ns(total));
        np_csv_duration(csv, total->max_ns, NP_ZEROS_NONE);
        np_csv_real(csv, 100 * total->total_ns / np_totals_sum_ns(totals), 3, NP_ZEROS_NONE);
        np_csv_end_row(csv);
    }
}

void np_write_op_statistic(const NpProfile *profile, NpOutputFolder *folder)
{
    static const char *const columns[] = {
        "Device_id",    "OP Type",      "Core Type",    "Count",    "Total Time(us)",
        "Min Time(us)", "Avg Time(us)", "Max Time(us)", "Ratio(%)", NULL};
    g_autoptr(NpCsv) csv = np_csv_new_summary(folder, "op_statistic", columns);
    for (uint32_t d = 0; d < profile->device_count; d++)
        write_operator_types(csv, profile, &profile->devices[d]);
}

/* For some chips the vendor files the host's calls under the first device. */
static void put_owner_of_calls(NpCsv *csv, const NpProfile *profile)
{
    if (profile->plugin && profile->device_count > 0 &&
        np_plugin_decoder(profile->plugin)->traits->api_summary_names_device)
        np_csv_unsigned(csv, profile->devices[0].id);
    else
        np_csv_text(csv, "host");
}

void np_write_api_statistic(const NpProfile *profile, NpOutputFolder *folder)
{
    static const char *const columns[] = {"Device_id", "Level",   "API Name", "Time(us)", "Count",
                                          "Avg(us)",   "Min(us)", "Max(us)",  "Variance", NULL};
    g_autoptr(NpCsv) csv = np_csv_new_summary(folder, "api_statistic", columns);
    g_autoptr(NpTotals) totals = np_totals_of_calls(profile);
    g_autoptr(GPtrArray) rows = np_totals_by_name(totals, profile);
    for (guint i = 0; i < rows->len; i++) {
        const NpTotal *total = rows->pdata[i];
        put_owner_of_calls(csv, profile);
        np_csv_text(csv, np_name(profile, total->kind));
        np_csv_text(csv, np_name(profile, total->name));
        put_microseconds(csv, total->total_ns);
        np_csv_unsigned(csv, total->count);
        put_microseconds(csv, np_total_mean_ns(total));
        np_csv_duration(csv, total->min_ns, NP_ZEROS_NONE);
        np_csv_duration(csv, total->max_ns, NP_ZEROS_NONE);
        np_csv_real(csv, np_total_variance(total) / 1e6, 3, NP_ZEROS_NONE);
        np_csv_end_row(csv);
    }
}
