/* What each device was still running when its log ended, what it had last done, and whether it had
 * been lost. */
#include "report/digest/parts.h"

#define UNFINISHED_LISTED 16
#define GROUPS_LISTED 256

static void *start(const NpDigesting *digesting)
{
    np_pipeline_want(digesting->pipeline, NP_TABLE_UNFINISHED);
    np_pipeline_want(digesting->pipeline, NP_TABLE_COLLECTIVES);
    return g_new0(double, digesting->reading->device_count + 1);
}

/* `longest_ns` has the longest collective of each device so far. */
static void note_collective(double *longest_ns, const NpDigesting *digesting,
                            const npuprof_cell *row)
{
    uint32_t d = np_device_index(digesting, row[NP_COLLECTIVE_DEVICE]);
    if (d == digesting->reading->device_count)
        return;
    NpDigest *digest = digesting->digest;
    double ns = np_span_ns(
        (NpSpan){row[NP_COLLECTIVE_START_NS].integer, row[NP_COLLECTIVE_END_NS].integer});
    digest->long_collective_ns = fmax(digest->long_collective_ns, fmin(ns, longest_ns[d]));
    longest_ns[d] = fmax(longest_ns[d], ns);

    NpDeviceDigest *device = np_device_digest(digesting, d);
    const char *group = np_cell_text(digesting, row[NP_COLLECTIVE_GROUP_NAME]);
    NpGroupUse *use = np_find_group_use(device, group);
    if (!use && device->groups->len < GROUPS_LISTED) {
        use = np_list_add(device->groups, &np_group_use_schema);
        use->name = g_strdup(group);
        if (npuprof_is_known(row[NP_COLLECTIVE_GROUP_SIZE]))
            use->size = (double)row[NP_COLLECTIVE_GROUP_SIZE].integer;
    }
    if (use)
        use->last_end_ns =
            fmax(use->last_end_ns, np_since_start(digesting, row[NP_COLLECTIVE_END_NS].integer));
}

static void take(void *state, const NpDigesting *digesting, const NpChunk *chunk)
{
    NP_EACH_ROW (row, chunk, NP_TABLE_COLLECTIVES)
        note_collective(state, digesting, row);
    NP_EACH_ROW (row, chunk, NP_TABLE_UNFINISHED) {
        uint32_t d = np_device_index(digesting, row[NP_UNFINISHED_DEVICE]);
        int64_t flags = row[NP_UNFINISHED_FLAGS].integer;
        if (d == digesting->reading->device_count || flags & NP_TASK_PROFILER)
            continue;
        NpUnfinishedTask *task =
            np_list_add(np_device_digest(digesting, d)->unfinished, &np_unfinished_task_schema);
        bool named = npuprof_is_known(row[NP_UNFINISHED_NAME]);
        task->name = g_strdup(
            np_cell_text(digesting, row[named ? NP_UNFINISHED_NAME : NP_UNFINISHED_SHOWN_TYPE]));
        task->collective = g_strdup(np_cell_text(digesting, row[NP_UNFINISHED_COLLECTIVE_NAME]));
        task->is_kernel =
            flags & (NP_TASK_COMPUTE | NP_TASK_AI_CORE | NP_TASK_AI_CPU | NP_TASK_UNEXPLAINED);
        task->has_launch = !(flags & NP_TASK_UNEXPLAINED);
        task->communicates = flags & (NP_TASK_COMMUNICATION | NP_TASK_SCHEDULE);
        task->group = g_strdup(np_cell_text(digesting, row[NP_UNFINISHED_GROUP_NAME]));
        if (npuprof_is_known(row[NP_UNFINISHED_GROUP_SIZE]))
            task->group_size = (double)row[NP_UNFINISHED_GROUP_SIZE].integer;
        if (npuprof_is_known(row[NP_UNFINISHED_STREAM]))
            task->stream = (double)row[NP_UNFINISHED_STREAM].integer;
        task->start_ns = np_since_start(digesting, row[NP_UNFINISHED_START_NS].integer);
        task->last_seen_ns = np_since_start(digesting, row[NP_UNFINISHED_LAST_SEEN_NS].integer);
    }
}

/* Other streams only wait for a kernel or a collective that is stuck. */
static int likeliest_cause_first(const void *left, const void *right)
{
    const NpUnfinishedTask *a = left, *b = right;
    int order = b->is_kernel - a->is_kernel;
    order = order ? order : !!b->collective - !!a->collective;
    return order ? order : np_compare_descending(b->start_ns, a->start_ns);
}

/* A fused collective names its group only when it ends. A device may have used no other. */
static void fill_in_groups(const NpDeviceDigest *device)
{
    const NpGroupUse *only = device->groups->len == 1 ? np_list_at(device->groups, 0) : NULL;
    NP_EACH (NpUnfinishedTask, task, device->unfinished) {
        if (only && task->communicates && !task->group) {
            task->group = g_strdup(only->name);
            task->group_size = only->size;
        }
    }
}

static double longest_of(const NpTotals *totals)
{
    double ns = 0;
    NP_EACH (const NpTotalsRow, row, totals->rows)
        ns = fmax(ns, row->max_ns);
    return ns;
}

static void finish(void *state G_GNUC_UNUSED, const NpDigesting *digesting)
{
    NpDigest *digest = digesting->digest;
    const NpReading *reading = digesting->reading;
    int64_t from_ns = MAX(reading->window.start_ns, reading->capture->start_ns);
    if (!np_has_holes(digesting) && !reading->capture->lacks)
        digest->seen_until_ns =
            np_since_start(digesting, MIN(reading->window.end_ns, reading->end_ns));
    digest->longest_operator_ns = longest_of(&digest->lists[NP_LIST_OPERATORS]);
    NP_EACH (NpDeviceDigest, device, digest->devices) {
        device->quiet_since_ns = device->time
                                     ? device->time->start_ns + np_time_extent_ns(device->time)
                                     : np_since_start(digesting, from_ns);
        fill_in_groups(device);
        g_array_sort(device->unfinished, likeliest_cause_first);
        np_list_cut(device->unfinished, &np_unfinished_task_schema, UNFINISHED_LISTED);
        device->lost = !isnan(device->id) &&
                       np_completeness_lost_device(reading->capture->completeness, (int)device->id);
    }
}

const NpDigestPart np_part_unfinished = {start, take, finish, g_free};
