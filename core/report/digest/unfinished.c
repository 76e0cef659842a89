/* What each device was still running when its log ended, and whether it had been lost. */
#include "report/digest/parts.h"

#define UNFINISHED_LISTED 16

static void *start(const NpDigesting *digesting)
{
    np_pipeline_want(digesting->pipeline, NP_TABLE_UNFINISHED);
    return NULL;
}

static void take(void *state G_GNUC_UNUSED, const NpDigesting *digesting, const NpChunk *chunk)
{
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

static void finish(void *state G_GNUC_UNUSED, const NpDigesting *digesting)
{
    NP_EACH (NpDeviceDigest, device, digesting->digest->devices) {
        g_array_sort(device->unfinished, likeliest_cause_first);
        np_list_cut(device->unfinished, &np_unfinished_task_schema, UNFINISHED_LISTED);
        device->lost =
            np_completeness_lost_device(digesting->reading->capture->completeness, (int)device->id);
    }
}

const NpDigestPart np_part_unfinished = {start, take, finish};
