#include "analysis/join.h"

#include "capture/read/stream.h"

/* A task may seem to start before its launch: the anchors err, and clocks drift. */
#define DRIFT_DIVISOR 10000

typedef struct {
    NpTaskKey key;
    uint32_t batch;
} Identity;

typedef struct {
    NpJoin *join;
    NpKeyIndex index;
    NpLaunch *launches;
    bool lost_flips;
    uint32_t first_id;  /* Each launch has two global ids: for the whole task and for context 0. */
    NpRowSet other_ids; /* Identity. All other tasks get theirs after those. */
} Matcher;

NpJoin np_join(NpHost *host)
{
    NpJoin join = {
        .host = host,
        .infos = np_row_set(sizeof(NpTaskInfo), sizeof(NpTaskInfo)),
        .copied = g_array_new(FALSE, TRUE, sizeof(uint64_t)),
    };
    g_array_set_size(join.copied, host->copy_limits->len);
    np_describe_open(&join);
    return join;
}

void np_join_finish(NpJoin *join)
{
    NpProfile *profile = join->host->profile;
    profile->infos = np_row_set_steal(&join->infos, &profile->info_count);
    g_array_unref(join->copied);
    np_row_set_clear(&join->details);
}

/* Those of the group whose batch is below `batch`. */
static uint32_t count_before_batch(const Matcher *matcher, NpKeyGroup group, uint32_t batch)
{
    uint32_t low = 0;
    for (uint32_t high = group.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (matcher->launches[group.items[middle]].batch < batch)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The last launch before the task, unless the next is nearer and within the clocks' error. */
static NpLaunch *match_by_time(const Matcher *matcher, NpKeyGroup group, const NpTask *task)
{
    uint32_t count =
        np_key_group_count_up_to(group, matcher->launches, sizeof(NpLaunch), task->start_ns);
    NpLaunch *before = count > 0 ? &matcher->launches[group.items[count - 1]] : NULL;
    NpLaunch *after = count < group.count ? &matcher->launches[group.items[count]] : NULL;
    if (!after)
        return before;
    int64_t elapsed_ns = task->start_ns - matcher->join->reader->clock.start_ns;
    int64_t early_ns = after->time_ns - task->start_ns;
    bool possible = early_ns <= NP_ANCHOR_ERROR_NS + ABS(elapsed_ns) / DRIFT_DIVISOR;
    return possible && (!before || early_ns < task->start_ns - before->time_ns) ? after : before;
}

/* Batch numbers of the two sides are comparable only while both saw the same flips. */
static bool batches_agree(const Matcher *matcher, uint32_t stream)
{
    const NpJoin *join = matcher->join;
    uint32_t on_host = np_batches_flip_count(&join->launches->batches, stream);
    uint32_t on_device = np_batches_flip_count(&join->reader->batches, stream);
    bool has_times =
        join->reader->device->folder->device_anchored && join->host->folder->host_anchored;
    return !has_times || (on_host == on_device && (on_host == 0 || !matcher->lost_flips));
}

static NpLaunch *find_launch(Matcher *matcher, const NpTask *task)
{
    NpKeyGroup group =
        np_key_index_find(&matcher->index, (NpTaskKey){task->stream, task->id, NP_NONE});
    if (group.count == 0)
        return NULL;
    if (batches_agree(matcher, task->stream)) {
        uint32_t first = count_before_batch(matcher, group, task->batch);
        group = (NpKeyGroup){group.items + first,
                             count_before_batch(matcher, group, task->batch + 1) - first};
        return group.count == 1 ? &matcher->launches[group.items[0]]
                                : match_by_time(matcher, group, task);
    }
    /* A launch that ran in another batch is not this task's: its own record is lost. */
    NpLaunch *launch = match_by_time(matcher, group, task);
    if (!launch || (launch->joined && launch->batch != task->batch))
        return NULL;
    launch->batch = task->batch;
    return launch;
}

static void identify(Matcher *matcher, NpTask *task, NpLaunch *launch)
{
    uint32_t launch_count = matcher->join->launches->launches->len;
    uint32_t number = launch ? (uint32_t)(launch - matcher->launches) : NP_NONE;
    if (launch)
        launch->joined = true;
    if (launch && task->context == NP_NONE) {
        task->global_id = matcher->first_id + 2 * number;
        task->replay = launch->ran_whole;
        launch->ran_whole = true;
    } else if (launch && task->context == 0) {
        task->global_id = matcher->first_id + 2 * number + 1;
        task->replay = launch->ran_context_0;
        launch->ran_context_0 = true;
    } else {
        Identity identity = launch
                                ? (Identity){{NP_NONE, number, task->context}}
                                : (Identity){{task->stream, task->id, task->context}, task->batch};
        uint32_t known = matcher->other_ids.rows->len;
        uint32_t row = np_row_set_add(&matcher->other_ids, &identity);
        task->global_id = matcher->first_id + 2 * launch_count + row;
        task->replay = row < known;
    }
}

void np_join_device(NpJoin *join, NpDeviceReader *reader)
{
    NpDevice *device = reader->device;
    join->reader = reader;
    join->launches = np_row_set_lookup(&join->host->launches, &device->id);
    join->members = g_array_new(FALSE, FALSE, sizeof(NpMember));
    GArray *launches = join->launches->launches;
    Matcher matcher = {
        .join = join,
        .launches = (void *)launches->data,
        .lost_flips = reader->lost_flips ||
                      np_stream_has_losses(np_host_stream(join->host, "compact.task_track")),
        .first_id = join->next_global_id,
        .other_ids = np_row_set(sizeof(Identity), sizeof(Identity)),
    };
    matcher.index = np_key_index(launches->len ? &matcher.launches->key : NULL, sizeof(NpLaunch),
                                 launches->len);
    for (uint32_t i = 0; i < device->task_count; i++) {
        NpTask *task = &device->tasks[i];
        NpLaunch *launch = find_launch(&matcher, task);
        identify(&matcher, task, launch);
        np_describe_task(join, task, launch);
    }
    join->next_global_id += 2 * launches->len + matcher.other_ids.rows->len;
    np_key_index_clear(&matcher.index);
    np_row_set_clear(&matcher.other_ids);

    np_join_collectives(join);
    np_join_account(join);
    np_marks_add_device_times(join->host->profile->marks, device->id, reader->keypoints);
    g_clear_pointer(&join->members, g_array_unref);
}
