#include "report/model/digest.h"

#include "report/statistics.h"

// clang-format off

/* Every schema of a row lists all its members, since that is how they are made and freed. */
#define RATE(key, rate, schema, use) {key, offsetof(NpTotalsRow, rates[rate]), &(schema), use}
#define ROW_SCHEMA(kind_key, kind_use, operator_use, histogram_use, bytes_use, bus_use) NP_RECORD(NpTotalsRow, \
    NP_TEXT(NpTotalsRow, name), \
    {kind_key, offsetof(NpTotalsRow, kind), &np_text_schema, kind_use}, \
    NP_WHOLE(NpTotalsRow, count), \
    NP_WHOLE(NpTotalsRow, total_ns), \
    NP_WHOLE(NpTotalsRow, mean_ns), \
    NP_WHOLE(NpTotalsRow, min_ns), \
    NP_WHOLE(NpTotalsRow, max_ns), \
    NP_FIELD_OF(NpTotalsRow, median_ns, double, &np_whole_schema, operator_use), \
    NP_FIELD_OF(NpTotalsRow, p99_ns, double, &np_whole_schema, operator_use), \
    NP_FIELD_OF(NpTotalsRow, spread_ns, double, &np_whole_schema, operator_use), \
    NP_FIELD_OF(NpTotalsRow, pipe, char *, &np_text_schema, operator_use), \
    NP_FIELD_OF(NpTotalsRow, pipe_busy, double, &np_real_schema, operator_use), \
    NP_FIELD_OF(NpTotalsRow, ai_cpu, bool, &np_flag_schema, operator_use), \
    RATE("flops_per_s", NP_RATE_FLOPS, np_whole_schema, operator_use), \
    RATE("peak_share", NP_RATE_PEAK_SHARE, np_real_schema, operator_use), \
    RATE("bytes_per_s", NP_RATE_BYTES, np_whole_schema, bytes_use), \
    RATE("bus_bytes_per_s", NP_RATE_BUS_BYTES, np_whole_schema, bus_use), \
    NP_FIELD_OF(NpTotalsRow, histogram, char *, &np_text_schema, histogram_use))

#define TOTALS_SCHEMA(row_schema) NP_RECORD(NpTotals, \
    NP_WHOLE(NpTotals, count), \
    NP_WHOLE(NpTotals, total_ns), \
    NP_FLAG(NpTotals, truncated), \
    NP_LIST(NpTotals, rows, row_schema))

const NpSchema np_totals_row_schema =
    ROW_SCHEMA("core", NP_WRITE_ALWAYS, NP_WRITE_ALWAYS, NP_WRITE_IN_DIGEST,
               NP_WRITE_ALWAYS, NP_WRITE_NEVER);
static const NpSchema collective_row_schema =
    ROW_SCHEMA("kind", NP_WRITE_NEVER, NP_WRITE_NEVER, NP_WRITE_NEVER,
               NP_WRITE_ALWAYS, NP_WRITE_ALWAYS);
static const NpSchema host_api_row_schema =
    ROW_SCHEMA("level", NP_WRITE_ALWAYS, NP_WRITE_NEVER, NP_WRITE_NEVER,
               NP_WRITE_NEVER, NP_WRITE_NEVER);
static const NpSchema shape_row_schema =
    ROW_SCHEMA("input_shapes", NP_WRITE_ALWAYS, NP_WRITE_NEVER, NP_WRITE_NEVER,
               NP_WRITE_NEVER, NP_WRITE_NEVER);
const NpSchema np_group_row_schema =
    ROW_SCHEMA("input_shapes", NP_WRITE_ALWAYS, NP_WRITE_ALWAYS, NP_WRITE_NEVER,
               NP_WRITE_ALWAYS, NP_WRITE_NEVER);

const NpSchema np_groups_schema = TOTALS_SCHEMA(np_group_row_schema);
const NpSchema np_totals_schema = TOTALS_SCHEMA(np_totals_row_schema);
const NpSchema np_shapes_schema = TOTALS_SCHEMA(shape_row_schema);
const NpSchema np_collectives_schema = TOTALS_SCHEMA(collective_row_schema);
const NpSchema np_host_apis_schema = TOTALS_SCHEMA(host_api_row_schema);

const NpSchema np_pipe_schema = NP_RECORD(NpPipe,
    NP_TEXT(NpPipe, name),
    NP_TEXT(NpPipe, work));

const NpSchema np_device_time_schema = NP_RECORD(NpDeviceTime,
    NP_WHOLE(NpDeviceTime, start_up_ns),
    NP_WHOLE(NpDeviceTime, start_up_compute_ns),
    NP_WHOLE(NpDeviceTime, start_ns),
    NP_WHOLE(NpDeviceTime, span_ns),
    NP_FIELD_OF(NpDeviceTime, first_calls_ns, double, &np_whole_schema, NP_WRITE_IF_KNOWN),
    NP_WHOLE(NpDeviceTime, compute_ns),
    NP_WHOLE(NpDeviceTime, exposed_ns),
    NP_WHOLE(NpDeviceTime, copy_ns),
    NP_WHOLE(NpDeviceTime, idle_ns),
    NP_WHOLE(NpDeviceTime, communication_ns),
    NP_FIELD_OF(NpDeviceTime, lead_ns, double, &np_whole_schema, NP_WRITE_IF_KNOWN),
    NP_FIELD_OF(NpDeviceTime, tail_ns, double, &np_whole_schema, NP_WRITE_IF_KNOWN),
    NP_WHOLE(NpDeviceTime, starved_ns),
    NP_WHOLE(NpDeviceTime, longest_starved_ns),
    NP_WHOLE(NpDeviceTime, starved_gaps));

const NpSchema np_activity_schema = NP_RECORD(NpActivity,
    NP_LIST(NpActivity, compute, np_whole_schema),
    NP_LIST(NpActivity, exposed, np_whole_schema),
    NP_LIST(NpActivity, copy, np_whole_schema));

const NpSchema np_gap_schema = NP_RECORD(NpGap,
    NP_WHOLE(NpGap, start_ns),
    NP_WHOLE(NpGap, duration_ns),
    NP_TEXT(NpGap, next),
    NP_TEXT(NpGap, host),
    NP_TEXT(NpGap, host_call),
    NP_WHOLE(NpGap, in_calls_ns),
    NP_FIELD_OF(NpGap, host_operator, char *, &np_text_schema, NP_WRITE_IF_KNOWN),
    NP_FIELD_OF(NpGap, host_source, char *, &np_text_schema, NP_WRITE_IF_KNOWN),
    NP_FIELD_OF(NpGap, next_operator, char *, &np_text_schema, NP_WRITE_IF_KNOWN),
    NP_FIELD_OF(NpGap, next_source, char *, &np_text_schema, NP_WRITE_IF_KNOWN));

const NpSchema np_contrast_schema = NP_RECORD(NpContrast,
    NP_TEXT(NpContrast, name),
    NP_WHOLE(NpContrast, time_ns),
    NP_WHOLE(NpContrast, usual_ns));

const NpSchema np_step_detail_schema = NP_RECORD(NpStepDetail,
    NP_UNSIGNED(NpStepDetail, id),
    NP_WHOLE(NpStepDetail, start_ns),
    NP_WHOLE(NpStepDetail, duration_ns),
    NP_WHOLE(NpStepDetail, compute_ns),
    NP_WHOLE(NpStepDetail, exposed_ns),
    NP_WHOLE(NpStepDetail, copy_ns),
    NP_WHOLE(NpStepDetail, idle_ns),
    NP_WHOLE(NpStepDetail, longest_gap_ns),
    NP_WHOLE(NpStepDetail, operators),
    NP_WHOLE(NpStepDetail, operator_ns),
    NP_LIST(NpStepDetail, grown, np_contrast_schema));

const NpSchema np_steps_schema = NP_RECORD(NpSteps,
    NP_TEXT(NpSteps, kind),
    NP_WHOLE(NpSteps, count),
    NP_WHOLE(NpSteps, total_ns),
    NP_WHOLE(NpSteps, median_ns),
    NP_WHOLE(NpSteps, min_ns),
    NP_WHOLE(NpSteps, max_ns),
    NP_WHOLE(NpSteps, spread_ns),
    NP_UNSIGNED(NpSteps, slowest),
    NP_WHOLE(NpSteps, start_ns),
    NP_WHOLE(NpSteps, end_ns),
    NP_WHOLE(NpSteps, compute_ns),
    NP_WHOLE(NpSteps, exposed_ns),
    NP_WHOLE(NpSteps, idle_ns),
    NP_WHOLE(NpSteps, operator_ns),
    NP_LIST(NpSteps, ids, np_unsigned_schema),
    NP_LIST(NpSteps, starts_ns, np_whole_schema),
    NP_LIST(NpSteps, durations_ns, np_whole_schema),
    NP_OPTIONAL(NpSteps, usual, np_step_detail_schema),
    NP_LIST(NpSteps, details, np_step_detail_schema));

const NpSchema np_collective_sample_schema = NP_RECORD(NpCollectiveSample,
    NP_LIST(NpCollectiveSample, keys, np_unsigned_schema),
    NP_LIST(NpCollectiveSample, ends_ns, np_whole_schema),
    NP_LIST(NpCollectiveSample, durations_ns, np_whole_schema),
    NP_LIST(NpCollectiveSample, waits_ns, np_whole_schema),
    NP_LIST(NpCollectiveSample, kinds, np_unsigned_schema),
    NP_LIST(NpCollectiveSample, task_ids, np_whole_schema),
    NP_REAL(NpCollectiveSample, one_in));

const NpSchema np_peer_link_schema = NP_RECORD(NpPeerLink,
    NP_WHOLE(NpPeerLink, peer),
    NP_TEXT(NpPeerLink, kind),
    NP_WHOLE(NpPeerLink, count),
    NP_WHOLE(NpPeerLink, mean_bytes),
    NP_WHOLE(NpPeerLink, median_ns));

const NpSchema np_unfinished_task_schema = NP_RECORD(NpUnfinishedTask,
    NP_TEXT(NpUnfinishedTask, name),
    NP_TEXT(NpUnfinishedTask, collective),
    NP_TEXT(NpUnfinishedTask, group),
    NP_WHOLE(NpUnfinishedTask, group_size),
    NP_FLAG(NpUnfinishedTask, is_kernel),
    NP_FLAG(NpUnfinishedTask, has_launch),
    NP_FLAG(NpUnfinishedTask, communicates),
    NP_WHOLE(NpUnfinishedTask, stream),
    NP_WHOLE(NpUnfinishedTask, start_ns),
    NP_WHOLE(NpUnfinishedTask, last_seen_ns));

const NpSchema np_group_use_schema = NP_RECORD(NpGroupUse,
    NP_TEXT(NpGroupUse, name),
    NP_WHOLE(NpGroupUse, size),
    NP_WHOLE(NpGroupUse, last_end_ns));

const NpSchema np_device_digest_schema = NP_RECORD(NpDeviceDigest,
    NP_WHOLE(NpDeviceDigest, id),
    NP_WHOLE(NpDeviceDigest, tasks),
    NP_WHOLE(NpDeviceDigest, rank),
    NP_WHOLE(NpDeviceDigest, group_size),
    NP_WHOLE(NpDeviceDigest, collectives),
    NP_WHOLE(NpDeviceDigest, wait_ns),
    {"meetings", offsetof(NpDeviceDigest, sample), &np_collective_sample_schema,
     NP_WRITE_IN_DIGEST},
    NP_OPTIONAL(NpDeviceDigest, time, np_device_time_schema),
    NP_OPTIONAL(NpDeviceDigest, activity, np_activity_schema),
    NP_LIST(NpDeviceDigest, gaps, np_gap_schema),
    NP_OPTIONAL(NpDeviceDigest, steps, np_steps_schema),
    NP_OPTIONAL(NpDeviceDigest, start_up_gap, np_gap_schema),
    NP_OPTIONAL(NpDeviceDigest, first_call_gap, np_gap_schema),
    NP_LIST(NpDeviceDigest, links, np_peer_link_schema),
    NP_LIST(NpDeviceDigest, unfinished, np_unfinished_task_schema),
    NP_TEXT(NpDeviceDigest, last_work),
    NP_FIELD_OF(NpDeviceDigest, groups, GArray *, NP_LIST_OF(np_group_use_schema),
                NP_WRITE_IN_DIGEST),
    NP_FIELD_OF(NpDeviceDigest, quiet_since_ns, double, &np_whole_schema, NP_WRITE_IN_DIGEST),
    NP_FLAG(NpDeviceDigest, lost));

const NpSchema np_finding_schema = NP_RECORD(NpFinding,
    NP_TEXT(NpFinding, id),
    NP_TEXT(NpFinding, title),
    NP_TEXT(NpFinding, evidence),
    NP_TEXT(NpFinding, advice),
    NP_WHOLE(NpFinding, time_ns),
    NP_REAL(NpFinding, share),
    NP_FIELD_OF(NpFinding, capture, double, &np_whole_schema, NP_WRITE_IF_KNOWN),
    NP_FIELD_OF(NpFinding, captures, double, &np_whole_schema, NP_WRITE_IF_KNOWN));

static const NpSchema lost_records_schema = NP_RECORD(NpLostRecords,
    NP_WHOLE(NpLostRecords, dropped),
    NP_WHOLE(NpLostRecords, aged_out),
    NP_WHOLE(NpLostRecords, damaged),
    NP_WHOLE(NpLostRecords, unmatched));

const NpSchema np_digest_schema = NP_RECORD(NpDigest,
    NP_FIELD_OF(NpDigest, digest_schema, double, &np_whole_schema, NP_WRITE_IN_DIGEST),
    NP_TEXT(NpDigest, npuprof),
    NP_TEXT(NpDigest, path),
    NP_TEXT(NpDigest, host),
    NP_TEXT(NpDigest, program),
    NP_WHOLE(NpDigest, pid),
    NP_FIELD_OF(NpDigest, run, double, &np_whole_schema, NP_WRITE_IF_KNOWN),
    NP_TEXT(NpDigest, chip),
    NP_FIELD_OF(NpDigest, summaries, char *, &np_text_schema, NP_WRITE_IF_KNOWN),
    NP_FLAG(NpDigest, simulated),
    NP_FLAG(NpDigest, has_types),
    NP_FLAG(NpDigest, filtered),
    NP_INTEGER(NpDigest, start_unix_ns),
    NP_WHOLE(NpDigest, duration_ns),
    NP_WHOLE(NpDigest, bytes),
    NP_WHOLE(NpDigest, host_calls),
    NP_FLAG(NpDigest, complete),
    NP_NESTED(NpDigest, records, lost_records_schema),
    NP_LIST(NpDigest, problems, np_text_schema),
    NP_WHOLE(NpDigest, problems_omitted),
    NP_FIELD_OF(NpDigest, trigger, char *, &np_text_schema, NP_WRITE_IF_KNOWN),
    NP_FIELD_OF(NpDigest, trigger_reason, char *, &np_text_schema, NP_WRITE_IF_KNOWN),
    NP_FIELD_OF(NpDigest, peer_trigger, char *, &np_text_schema, NP_WRITE_IF_KNOWN),
    NP_FIELD_OF(NpDigest, seen_until_ns, double, &np_whole_schema, NP_WRITE_IN_DIGEST),
    NP_FIELD_OF(NpDigest, longest_operator_ns, double, &np_whole_schema, NP_WRITE_IN_DIGEST),
    NP_FIELD_OF(NpDigest, long_collective_ns, double, &np_whole_schema, NP_WRITE_IN_DIGEST),
    NP_LIST(NpDigest, notes, np_text_schema),
    NP_LIST(NpDigest, undecoded, np_text_schema),
    NP_LIST(NpDigest, devices, np_device_digest_schema),
    NP_TEXT(NpDigest, framework),
    NP_OPTIONAL(NpDigest, host_steps, np_steps_schema),
    NP_LIST(NpDigest, memory_peaks, np_memory_peak_schema),
    NP_FIELD_OF(NpDigest, framework_operators, GArray *, NP_LIST_OF(np_framework_operator_schema),
                NP_WRITE_IN_DIGEST),
    NP_LIST_FIELDS(NpDigest, NP_WRITE_IN_DIGEST),
    NP_FIELD_OF(NpDigest, pipes, GArray *, NP_LIST_OF(np_pipe_schema), NP_WRITE_IN_DIGEST),
    NP_FIELD_OF(NpDigest, findings, GArray *, NP_LIST_OF(np_finding_schema), NP_WRITE_IN_DIGEST),
    NP_FIELD_OF(NpDigest, hints, GArray *, NP_LIST_OF(np_text_schema), NP_WRITE_IN_DIGEST),
    NP_FIELD_OF(NpDigest, changed_unix_ns, int64_t, &np_integer_schema, NP_WRITE_IN_DIGEST));

// clang-format on

void np_contrast_add(GArray *contrasts, const char *name, double time_ns, double usual_ns)
{
    *(NpContrast *)np_list_add(contrasts, &np_contrast_schema) =
        (NpContrast){g_strdup(name), time_ns, usual_ns};
}

static int most_grown_first(const void *left, const void *right)
{
    const NpContrast *a = left, *b = right;
    int order = np_compare_descending(a->time_ns - a->usual_ns, b->time_ns - b->usual_ns);
    return order ? order : g_strcmp0(a->name, b->name);
}

void np_contrasts_keep_grown(GArray *contrasts, guint count)
{
    g_array_sort(contrasts, most_grown_first);
    np_list_cut(contrasts, &np_contrast_schema, count);
}

NpGroupUse *np_find_group_use(const NpDeviceDigest *device, const char *group)
{
    NP_EACH (NpGroupUse, use, device->groups) {
        if (g_strcmp0(use->name, group) == 0)
            return use;
    }
    return NULL;
}

const NpPipe *np_find_pipe(const GArray *pipes, const char *name)
{
    NP_EACH (const NpPipe, pipe, pipes) {
        if (name && g_strcmp0(pipe->name, name) == 0)
            return pipe;
    }
    return NULL;
}

bool np_may_lack_tasks(const NpDigest *digest)
{
    const NpLostRecords *records = &digest->records;
    if (digest->summaries)
        return !digest->complete || !np_is_summaries_of(digest, NP_SUMMARIES_OF_TASKS);
    return digest->problems->len > 0 && !(records->dropped + records->damaged == 0 &&
                                          (records->unmatched == 0 || records->aged_out != 0));
}
