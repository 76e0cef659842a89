/* Gathers communication tasks into collectives, and names those alike on every rank. */
#include <inttypes.h>

#include "analysis/join.h"
#include "analysis/sort.h"

#define RDMA_SEND_PAYLOAD 1

/* Collectives are counted by group, those on the AI CPU apart. */
typedef struct {
    struct GroupKey {
        uint64_t hash;
        uint64_t on_ai_cpu;
    } key;
    int32_t count;
    uint32_t last_call;
} Group;

/* A collective, and where its members are. */
typedef struct {
    NpCollective collective;
    guint first;
    guint count;
} Found;

static const NpTask *task_of(const NpJoin *join, uint32_t number)
{
    return &join->reader->device->tasks[number];
}

static const NpTransfer *transfer_of(const NpJoin *join, uint32_t task)
{
    return &g_array_index(join->host->profile->transfers, NpTransfer, task_of(join, task)->detail);
}

static bool member_precedes(const void *first, const void *second, const void *user G_GNUC_UNUSED)
{
    const NpMember *a = first;
    const NpMember *b = second;
    if (a->launch_ns != b->launch_ns)
        return a->launch_ns < b->launch_ns;
    return a->call != b->call ? a->call < b->call : a->execution < b->execution;
}

/* From its first master task to its last; with no master task, over all. */
static void measure(const NpJoin *join, const NpMember *members, guint count,
                    NpCollective *collective)
{
    bool has_master = false;
    for (guint i = 0; i < count; i++)
        has_master |= transfer_of(join, members[i].task)->master;
    collective->start_ns = INT64_MAX;
    collective->end_ns = INT64_MIN;
    for (guint i = 0; i < count; i++) {
        const NpTask *task = task_of(join, members[i].task);
        const NpTransfer *transfer = transfer_of(join, members[i].task);
        if (has_master && !transfer->master)
            continue;
        collective->start_ns = MIN(collective->start_ns, task->start_ns);
        collective->end_ns = MAX(collective->end_ns, task->end_ns);
        if (members[i].waits ||
            g_str_equal(np_name(join->host->profile, transfer->name), "Notify_Wait"))
            collective->wait_ns +=
                MIN(task->end_ns - task->start_ns, INT64_MAX - collective->wait_ns);
    }
}

static NpCollective describe(const NpJoin *join, const NpMember *first)
{
    const NpHost *host = join->host;
    const NpTask *task = task_of(join, first->task);
    const NpTransfer *transfer = transfer_of(join, first->task);
    NpCollective collective = {
        .op_type = np_host_operator(host, first->thread, first->call, NP_NONE).op_type,
        .group = transfer->group,
        .group_hash = g_array_index(host->transfer_groups, uint64_t, task->detail),
        .execution = first->execution,
        .call = first->call,
        .model = ((const NpTaskInfo *)np_row_set_row(&join->infos, task->info))->model,
        .rank = transfer->local_rank,
        .rank_count = transfer->rank_count,
        .data_type = NP_NONE,
    };
    uint32_t row = np_links_nearest(host->collectives, first->call, 0, first->launch_ns);
    if (row != NP_NONE) {
        const NpCollectiveInfo *info =
            &g_array_index(host->collective_infos, NpCollectiveInfo, row);
        collective.described = true;
        collective.algorithm = info->algorithm;
        collective.data_type = info->data_type;
        collective.count = info->count;
        collective.relay = info->relay;
        collective.retry = info->retry;
        if (collective.group_hash == 0) {
            collective.group = info->group;
            collective.group_hash = info->group_hash;
        }
    }
    return collective;
}

static void name(const NpJoin *join, NpRowSet *groups, const NpMember *first,
                 NpCollective *collective)
{
    NpProfile *profile = join->host->profile;
    const char *item = np_name(profile, np_host_call(join->host, first->thread, first->call)->item);
    Group *group = np_row_set_get(
        groups, &(struct GroupKey){collective->group_hash, !!strstr(item, "AicpuKernel")});
    if (collective->end_ns > profile->start_ns &&
        (group->count == 0 || group->last_call != first->call)) {
        group->count++;
        group->last_call = first->call;
    }
    collective->index = group->count - 1;
    g_autofree char *text = g_strdup_printf(
        "%s_%0*" PRIu64 "_%" PRId32 "_%" PRIu32, item, collective->group_hash < 1000 ? 1 : 3,
        collective->group_hash % 1000, collective->index, collective->execution);
    collective->name = np_names_add(profile->names, text);
}

static double bandwidth(double bytes, int64_t start_ns, int64_t end_ns)
{
    return end_ns > start_ns ? bytes / (double)(end_ns - start_ns) : 0;
}

static bool is_payload(const NpJoin *join, const NpCollectiveTask *task)
{
    return transfer_of(join, task->task)->rdma_kind == RDMA_SEND_PAYLOAD;
}

/* An RDMA send only posts its payload: that has arrived when the notifies after it are done. */
static void share_bandwidth(const NpJoin *join, NpCollectiveTask *plane, guint count,
                            guint notifies)
{
    for (guint first = 0, end; first < count; first = end + 1) {
        double bytes = 0;
        for (end = first; end < count && is_payload(join, &plane[end]); end++)
            bytes += (double)transfer_of(join, plane[end].task)->bytes;
        guint closing = end + notifies - 1;
        for (guint i = first; i < end && closing < count; i++)
            plane[i].gb_per_s = bandwidth(bytes, task_of(join, plane[first].task)->start_ns,
                                          task_of(join, plane[closing].task)->end_ns);
    }
}

static bool plane_precedes(const void *a, const void *b, const void *join)
{
    return transfer_of(join, ((const NpCollectiveTask *)a)->task)->plane <
           transfer_of(join, ((const NpCollectiveTask *)b)->task)->plane;
}

static bool task_precedes(const void *a, const void *b, const void *user G_GNUC_UNUSED)
{
    return ((const NpCollectiveTask *)a)->task < ((const NpCollectiveTask *)b)->task;
}

static void share_bandwidths(const NpJoin *join, NpCollectiveTask *tasks, guint count,
                             NpName collective)
{
    const char *text = np_name(join->host->profile, collective);
    guint notifies = strcasestr(text, "send") || strcasestr(text, "receive") ? 2 : 4;
    np_sort(tasks, count, sizeof *tasks, plane_precedes, join);
    for (guint first = 0, end = 1; end <= count; end++) {
        if (end == count || plane_precedes(&tasks[first], &tasks[end], join)) {
            share_bandwidth(join, tasks + first, end - first, notifies);
            first = end;
        }
    }
    np_sort(tasks, count, sizeof *tasks, task_precedes, NULL);
}

static void add_collective(const NpJoin *join, const Found *found)
{
    NpDevice *device = join->reader->device;
    guint first = device->collective_tasks->len;
    for (guint i = 0; i < found->count; i++) {
        uint32_t number = g_array_index(join->members, NpMember, found->first + i).task;
        const NpTask *task = task_of(join, number);
        NpCollectiveTask member = {
            number, device->collectives->len,
            bandwidth((double)transfer_of(join, number)->bytes, task->start_ns, task->end_ns)};
        g_array_append_val(device->collective_tasks, member);
    }
    share_bandwidths(join, &g_array_index(device->collective_tasks, NpCollectiveTask, first),
                     found->count, found->collective.name);
    g_array_append_vals(device->collectives, &found->collective, 1);
}

void np_join_collectives(NpJoin *join)
{
    GArray *members = join->members;
    g_auto(NpRowSet) groups = np_row_set(sizeof(Group), sizeof(struct GroupKey));
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(Found));
    np_sort_array(members, member_precedes);
    for (guint first = 0, end = 1; end <= members->len; end++) {
        const NpMember *leader = &g_array_index(members, NpMember, first);
        if (end < members->len &&
            !member_precedes(leader, &g_array_index(members, NpMember, end), NULL))
            continue;
        Found found = {describe(join, leader), first, end - first};
        measure(join, leader, found.count, &found.collective);
        name(join, &groups, leader, &found.collective);
        g_array_append_val(all, found);
        first = end;
    }
    np_sort_array(all, np_is_earlier);
    for (guint i = 0; i < all->len; i++)
        add_collective(join, &g_array_index(all, Found, i));
}
