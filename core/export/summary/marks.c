/* step_trace and msprof_tx: what the program itself marked. */
#include "export/summary/summary.h"

#include "base/strv.h"
#include "export/csv.h"
#include "export/values.h"

static void put_point(NpCsv *csv, int64_t time_ns)
{
    if (time_ns == NP_NO_TIME)
        np_csv_missing(csv);
    else
        np_csv_time(csv, time_ns);
}

static void put_between(NpCsv *csv, int64_t start_ns, int64_t end_ns)
{
    if (start_ns == NP_NO_TIME || end_ns == NP_NO_TIME)
        np_csv_missing(csv);
    else
        np_csv_duration(csv, np_elapsed(start_ns, end_ns), NP_ZEROS_ALL);
}

static uint32_t most_reduces(const NpProfile *profile)
{
    uint32_t most = 0;
    for (uint32_t d = 0; d < profile->device_count; d++) {
        const GArray *iterations = profile->devices[d].iterations;
        for (guint i = 0; i < iterations->len; i++)
            most = MAX(most, g_array_index(iterations, NpIteration, i).reduce_count);
    }
    return most;
}

static void write_iteration(NpCsv *csv, const NpDevice *device, const NpIteration *iteration,
                            uint32_t reduce_columns)
{
    np_csv_unsigned(csv, device->id);
    np_csv_unsigned(csv, iteration->id);
    put_point(csv, iteration->forward_ns);
    put_point(csv, iteration->backward_ns);
    put_point(csv, iteration->end_ns);
    put_between(csv, iteration->start_ns, iteration->end_ns);
    put_between(csv, iteration->forward_ns, iteration->backward_ns);
    put_between(csv, iteration->backward_ns, iteration->end_ns);
    put_between(csv, iteration->previous_end_ns, iteration->forward_ns);
    np_csv_unsigned(csv, iteration->model);
    for (uint32_t i = 0; i < reduce_columns; i++) {
        NpSpan reduce = {NP_NO_TIME, NP_NO_TIME};
        if (i < iteration->reduce_count)
            reduce = g_array_index(device->iteration_spans, NpSpan, iteration->first_reduce + i);
        put_point(csv, reduce.start_ns);
        put_between(csv, reduce.start_ns, reduce.end_ns);
    }
    np_csv_end_row(csv);
}

void np_write_step_trace(const NpProfile *profile, NpOutputFolder *folder)
{
    uint32_t reduces = most_reduces(profile);
    g_autoptr(GPtrArray) list = np_strv_new();
    np_strv_add(list, "Device_id", "Iteration ID", "FP Start(us)", "BP End(us)",
                "Iteration End(us)", "Iteration Time(us)", "FP to BP Time(us)",
                "Iteration Refresh(us)", "Data Aug Bound(us)", "Model ID");
    for (uint32_t i = 0; i < reduces; i++)
        np_strv_add(list, "Reduce Start(us)", "Reduce Duration(us)");
    g_auto(GStrv) columns = np_strv_end(list);

    g_autoptr(NpCsv) csv = np_csv_new_summary(folder, "step_trace", (const char *const *)columns);
    for (uint32_t d = 0; d < profile->device_count; d++) {
        const NpDevice *device = &profile->devices[d];
        for (guint i = 0; i < device->iterations->len; i++)
            write_iteration(csv, device, &g_array_index(device->iterations, NpIteration, i),
                            reduces);
    }
}

static void put_if_plain(NpCsv *csv, const NpMark *mark, int64_t value)
{
    if (mark->extended)
        np_csv_missing(csv);
    else
        np_csv_integer(csv, value);
}

static void write_mark(NpCsv *csv, const NpProfile *profile, const NpMark *mark)
{
    NpEnumText event;
    np_csv_text(csv, "host");
    np_csv_unsigned(csv, mark->pid);
    np_csv_unsigned(csv, mark->thread);
    put_if_plain(csv, mark, mark->category);
    np_csv_text(csv, np_enum_text(NP_ENUM_MARK_EVENT, mark->event, &event));
    put_if_plain(csv, mark, mark->payload_type);
    if (mark->extended)
        np_csv_missing(csv);
    else
        np_csv_unsigned(csv, mark->payload);
    put_point(csv, mark->start_ns);
    put_point(csv, mark->end_ns);
    put_if_plain(csv, mark, mark->message_type);
    np_csv_text(csv, np_name(profile, mark->message));
    np_csv_text(csv, mark->extended ? np_name(profile, mark->domain) : NULL);
    put_point(csv, mark->device_start_ns);
    put_point(csv, mark->device_end_ns);
    np_csv_end_row(csv);
}

void np_write_mark_summary(const NpProfile *profile, NpOutputFolder *folder)
{
    static const char *const columns[] = {"Device_id",
                                          "pid",
                                          "tid",
                                          "category",
                                          "event_type",
                                          "payload_type",
                                          "payload_value",
                                          "Start_time(us)",
                                          "End_time(us)",
                                          "message_type",
                                          "message",
                                          "domain",
                                          "Device Start_time(us)",
                                          "Device End_time(us)",
                                          NULL};
    g_autoptr(NpCsv) csv = np_csv_new_summary(folder, "msprof_tx", columns);
    for (guint i = 0; i < profile->marks->len; i++)
        write_mark(csv, profile, &g_array_index(profile->marks, NpMark, i));
}
