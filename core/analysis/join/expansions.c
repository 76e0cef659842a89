/* The rules are those of mscalculate/hccl/kfc_calculator.py in Ascend/msprof, but by ids. */
#include "analysis/join/expansions.h"

#include "analysis/device/expansion-records.h"
#include "base/sort.h"
#include "plugin/vendor-names.h"

/*
 * A group's oldest expansion ends at the latest when this many tasks, or later ones, wait for it.
 */
#define MOST_TASKS 65536
#define MOST_EXPANSIONS 4096

/* A task is tried as an edge of this many expansions, in case the edges of the first were lost. */
#define EDGE_CANDIDATES 8

/* A task that the kernel names as the first or the last on its main stream. */
typedef struct {
    bool is_awaited;
    NpTaskKey key;
    int64_t queued_ns;
} Edge;

typedef struct {
    NpCollectiveRun *run; /* Held. NULL if its collective is not in the capture. */
    NpCollectiveDetails details;
    Edge first, last;
    NpSpan window; /* Its tasks end in this. Its end is INT64_MAX while the last edge is awaited. */
    uint32_t main_stream;  /* The stream of one of its edges, or NP_NONE. */
    int64_t first_edge_ns; /* The start of its first edge, or NP_NO_TIME. */
} Expansion;

typedef struct {
    uint64_t hash;
    NpName name, fused_name;
    GQueue expansions;    /* Expansion, in the order of their kernels. */
    GArray *tasks;        /* NpCollectiveMember, by start: those that no expansion has yet. */
    GArray *side_streams; /* uint32_t, in the order of their planes. */
    uint32_t main_stream; /* The main stream of its latest expansion, or NP_NONE. */
} Group;

struct NpExpansions {
    const NpHostInput *host;
    NpCollectives *collectives;
    NpExpansionRecords *records; /* May be NULL. */
    GHashTable *groups;          /* Group */
};

static void free_group(void *data)
{
    Group *group = data;
    g_queue_clear_full(&group->expansions, g_free);
    g_array_unref(group->tasks);
    g_array_unref(group->side_streams);
    g_free(group);
}

NpExpansions *np_expansions_new(const NpHostInput *host, const NpDeviceInput *device,
                                const NpPass *pass, NpCollectives *collectives)
{
    NpExpansions *expansions = g_new(NpExpansions, 1);
    *expansions = (NpExpansions){
        .host = host,
        .collectives = collectives,
        .records = np_expansion_records_new(device, pass),
        .groups = g_hash_table_new_full(g_int64_hash, g_int64_equal, free_group, NULL),
    };
    return expansions;
}

void np_expansions_free(NpExpansions *expansions)
{
    g_clear_pointer(&expansions->records, np_expansion_records_free);
    g_hash_table_unref(expansions->groups);
    g_free(expansions);
}

static NpName name_of(const NpExpansions *expansions, uint64_t hash)
{
    return np_dictionary_peek(&expansions->host->dictionary, hash);
}

static Group *get_group(NpExpansions *expansions, uint64_t hash)
{
    Group *group = g_hash_table_lookup(expansions->groups, &hash);
    if (group)
        return group;
    NpNames *names = expansions->host->names;
    NpName name = name_of(expansions, hash);
    g_autofree char *fused_name = g_strconcat(np_names_text(names, name), " Aicpu", NULL);
    group = g_new(Group, 1);
    *group = (Group){
        .hash = hash,
        .name = name,
        .fused_name = np_names_add(names, fused_name),
        .tasks = g_array_new(FALSE, FALSE, sizeof(NpCollectiveMember)),
        .side_streams = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
        .main_stream = NP_NONE,
    };
    g_hash_table_add(expansions->groups, group);
    return group;
}

static bool ends_earlier(const void *a, const void *b, const void *user G_GNUC_UNUSED)
{
    return ((const NpCollectiveMember *)a)->span.end_ns <
           ((const NpCollectiveMember *)b)->span.end_ns;
}

/* A group's streams keep their planes, so that each has one track in a timeline. */
static uint32_t side_stream_number(Group *group, uint32_t stream)
{
    guint place = 0;
    while (place < group->side_streams->len &&
           g_array_index(group->side_streams, uint32_t, place) != stream)
        place++;
    if (place == group->side_streams->len)
        g_array_append_val(group->side_streams, stream);
    return place + 1;
}

/* Without edges, the main stream is the one that waits for the compute kernel. */
static void find_main_stream(Group *group, const Expansion *expansion,
                             const NpCollectiveMember *tasks, guint count)
{
    for (guint i = 0; i < count && expansion->main_stream == NP_NONE; i++)
        if (tasks[i].waits_for_kernel)
            group->main_stream = tasks[i].stream;
    if (expansion->main_stream != NP_NONE)
        group->main_stream = expansion->main_stream;
    else if (group->main_stream == NP_NONE && count > 0)
        group->main_stream = tasks->stream;
}

/* Plane 0 of a collective of the host's has the tasks on the user's stream. */
static void give_tasks(Group *group, const Expansion *expansion, NpCollectiveMember *tasks,
                       guint count)
{
    NpCollectiveRun *run = expansion->run;
    uint32_t main_plane = run->is_fused ? 0 : 1;
    find_main_stream(group, expansion, tasks, count);
    for (NpCollectiveMember *task = tasks; task < tasks + count; task++) {
        bool is_main = task->stream == group->main_stream;
        /* The first edge waits for the user's stream, perhaps from long before. */
        bool is_first = !run->is_fused && task->span.start_ns == expansion->first_edge_ns;
        task->transfer.group = run->is_fused ? group->fused_name : group->name;
        task->transfer.plane = main_plane + (is_main ? 0 : side_stream_number(group, task->stream));
        task->transfer.is_master = is_main && !is_first;
    }
    if (expansion->details.described)
        np_collective_run_describe(run, &expansion->details);
    np_collective_run_release(run, tasks, count);
}

/* Removes the tasks that end before that time. Those that end in the window go to `taken`. */
static void remove_tasks(Group *group, NpSpan window, GArray *taken)
{
    NpCollectiveMember *tasks = (NpCollectiveMember *)group->tasks->data;
    guint left = 0;
    for (guint i = 0; i < group->tasks->len; i++) {
        if (tasks[i].span.end_ns > window.end_ns)
            tasks[left++] = tasks[i];
        else if (taken && tasks[i].span.end_ns >= window.start_ns)
            g_array_append_val(taken, tasks[i]);
    }
    g_array_set_size(group->tasks, left);
}

static void end_oldest(Group *group)
{
    g_autofree Expansion *oldest = g_queue_pop_head(&group->expansions);
    g_autoptr(GArray) tasks =
        g_array_sized_new(FALSE, FALSE, sizeof(NpCollectiveMember), MIN(group->tasks->len, 64));
    remove_tasks(group, oldest->window, tasks);
    np_sort_array(tasks, ends_earlier);
    if (oldest->run)
        give_tasks(group, oldest, (NpCollectiveMember *)tasks->data, tasks->len);
}

static void settle_group(Group *group, int64_t until_ns)
{
    for (const Expansion *oldest; (oldest = g_queue_peek_head(&group->expansions));) {
        if (oldest->window.end_ns >= until_ns && until_ns != NP_END_OF_TIME &&
            group->tasks->len < MOST_TASKS && group->expansions.length < MOST_EXPANSIONS)
            return;
        end_oldest(group);
    }
    remove_tasks(group, (NpSpan){.end_ns = group->tasks->len < 256 ? until_ns - 1 : INT64_MAX},
                 NULL);
}

void np_expansions_settle(NpExpansions *expansions, int64_t until_ns)
{
    GHashTableIter groups;
    g_hash_table_iter_init(&groups, expansions->groups);
    for (void *group; until_ns != INT64_MIN && g_hash_table_iter_next(&groups, &group, NULL);)
        settle_group(group, until_ns);
}

static NpCollectiveDetails read_details(const NpExpansions *expansions,
                                        const struct MsprofHCCLOPInfo *info)
{
    return (NpCollectiveDetails){
        .described = true,
        .relay = info->relay,
        .retry = info->retry,
        .algorithm = name_of(expansions, info->algType),
        .data_type = info->dataType,
        .group_hash = info->groupName,
        .count = info->count,
    };
}

/* Records from before its start are of an earlier execution that is not in the log. */
static void read_kernel_records(NpExpansions *expansions, const NpExecution *kernel,
                                Expansion *expansion, NpCollectiveDetails *details)
{
    for (const NpExpansionRecord *record;
         expansions->records &&
         (record = np_expansion_records_take(expansions->records, kernel));) {
        if (record->time_ns < kernel->start_ns)
            continue;
        if (record->kind == NPUPROF_EVENT_COLLECTIVE)
            *details = read_details(expansions, &record->collective.info);
        if (record->kind != NPUPROF_EVENT_COLLECTIVE_EDGE)
            continue;
        if (record->edge.is_last || !expansion->first.is_awaited)
            *(record->edge.is_last ? &expansion->last : &expansion->first) =
                (Edge){true, record->edge.task, record->time_ns};
    }
    if (expansion->last.is_awaited)
        expansion->window.end_ns = INT64_MAX;
}

void np_expansions_add_kernel(NpExpansions *expansions, NpKnownLaunch *launch,
                              const NpKernelInfo *kernel, const NpExecution *execution,
                              uint32_t number, uint64_t task_count)
{
    if (np_name_means(np_names_text(expansions->host->names, kernel->name), NP_MEANS_GROUP_SETUP))
        return;
    Expansion expansion = {.window = {execution->start_ns, execution->end_ns},
                           .main_stream = NP_NONE,
                           .first_edge_ns = NP_NO_TIME};
    NpCollectiveDetails details = {0};
    read_kernel_records(expansions, execution, &expansion, &details);
    const NpStreamGroup *known =
        np_host_input_group(expansions->host, expansions->host->schedule_streams,
                            launch->host.stream, execution->start_ns);
    if (!details.described && known)
        details.group_hash = known->hash;

    bool is_part = np_collectives_hold_outer(expansions->collectives, launch, execution, number,
                                             task_count, &expansion.run);
    expansion.details = details;
    if (expansion.run && details.group_hash == 0)
        details.group_hash = expansion.run->details.group_hash;
    if (!is_part && details.group_hash == 0)
        return;
    Group *group = get_group(expansions, details.group_hash);
    /* HCCL describes only what is not fused. Then the host's part lies before the capture. */
    if (!is_part && !details.described) {
        details.op_type = kernel->op_type;
        details.group = group->fused_name;
        expansion.run = np_collectives_hold_fused(expansions->collectives, launch, kernel->name,
                                                  &details, execution, number, task_count);
    }
    g_queue_push_tail(&group->expansions, g_memdup(&expansion, sizeof expansion));
    settle_group(group, execution->start_ns);
}

static NpTransferInfo read_transfer(const NpExpansions *expansions,
                                    const struct MsprofAicpuHcclTaskInfo *info)
{
    return (NpTransferInfo){
        .context = NP_NONE,
        .name = name_of(expansions, info->itemId),
        .local_rank = info->localRank,
        .remote_rank = info->remoteRank,
        .rank_count = info->rankSize,
        .data_type = info->dataType,
        .link = info->linkType,
        .transport = info->transportType,
        .rdma_kind = info->rdmaType,
        .group_hash = info->groupName,
        .notify_id = info->notifyID,
        .bytes = info->dataSize,
        .estimated_us = info->durationEstimated,
    };
}

bool np_expansions_describe(NpExpansions *expansions, const NpExecution *execution,
                            NpCollectiveMember *member)
{
    const NpHostInput *host = expansions->host;
    if (!expansions->records && host->expansion_streams->len == 0)
        return false;
    *member = (NpCollectiveMember){
        .span = {execution->start_ns, execution->end_ns},
        .stream = execution->key.stream,
        .task = execution->key.task,
        .context = NP_NONE,
        .waits = execution->task_class == NPUPROF_TASK_NOTIFY_WAIT,
        .waits_for_kernel = execution->task_class == NPUPROF_TASK_CONDITION,
        .is_expanded = true,
        .lacks_record = true,
    };
    /* Among several records, the earlier ones belong to executions that the log lacks. */
    for (const NpExpansionRecord *record;
         expansions->records &&
         (record = np_expansion_records_take(expansions->records, execution));) {
        if (record->kind != NPUPROF_EVENT_COLLECTIVE_TASK)
            continue;
        member->transfer = read_transfer(expansions, &record->task);
        member->stream = record->stream;
        member->lacks_record = false;
    }
    if (!member->lacks_record)
        return true;
    const NpStreamGroup *known =
        np_host_input_group(host, host->expansion_streams, member->stream, execution->start_ns);
    if (known)
        member->transfer = (NpTransferInfo){.local_rank = known->rank,
                                            .rank_count = known->rank_count,
                                            .rdma_kind = NP_NONE,
                                            .group_hash = known->hash};
    return known != NULL;
}

static bool is_edge(Edge *edge, const NpExecution *execution)
{
    if (!edge->is_awaited || !np_task_keys_equal(edge->key, execution->key) ||
        execution->end_ns < edge->queued_ns)
        return false;
    edge->is_awaited = false;
    return true;
}

/* The main stream has come to a later expansion, so the last edges of the others were lost. */
static void pass_earlier(const GList *link, int64_t time_ns)
{
    while ((link = link->prev)) {
        Expansion *earlier = link->data;
        if (earlier->last.is_awaited)
            earlier->window.end_ns = time_ns - 1;
        earlier->last.is_awaited = false;
    }
}

static void find_edge(const Group *group, const NpExecution *execution, uint32_t stream)
{
    const GList *link = group->expansions.head;
    for (int tried = 0; link && tried < EDGE_CANDIDATES; link = link->next, tried++) {
        Expansion *expansion = link->data;
        bool is_first = is_edge(&expansion->first, execution);
        bool is_last = is_edge(&expansion->last, execution);
        if (is_first)
            expansion->window.start_ns = expansion->first_edge_ns = execution->start_ns;
        if (is_last)
            expansion->window.end_ns = execution->end_ns;
        if (is_first || is_last) {
            expansion->main_stream = stream;
            pass_earlier(link, execution->start_ns);
            return;
        }
    }
}

void np_expansions_add_task(NpExpansions *expansions, const NpExecution *execution,
                            const NpCollectiveMember *member)
{
    Group *group = get_group(expansions, member->transfer.group_hash);
    settle_group(group, execution->start_ns);
    find_edge(group, execution, member->stream);
    g_array_append_vals(group->tasks, member, 1);
}
