#include "analysis/join/collectives.h"

#include <inttypes.h>

#include "base/sort.h"
#include "plugin/vendor-names.h"

#define RDMA_SEND_PAYLOAD 1

/*
 * A collective holds back the rows of at most this many tasks, and has at most this many members.
 */
#define PATIENCE_TASKS 32768
#define MOST_MEMBERS 131072

typedef struct {
    NpGroupKey key;
    int64_t count;
    GQueue unnumbered; /* NpLaunchedCollective, in the order of their launches. */
} Group;

/* A node call with communication calls in it. */
struct NpLaunchedCollective {
    int64_t call_id; /* NPUPROF_UNKNOWN for a fused one, which has only one launch. */
    NpCollectives *owner;
    NpHostCall call;
    uint32_t last_ended; /* The latest of its executions that has ended. */
    unsigned references; /* Its launches and its runs each hold one. */
    Group *group;
    GList link;       /* Its data is NULL unless it is among the group's unnumbered. */
    int64_t sequence; /* -1 until it has a number. */
    uint32_t launch_count;
    bool in_graph;
    bool has_run;
    const NpStreamState *stream; /* These three describe its first launch. */
    int64_t launch_ns;
    NpTaskKey key;
    GSList *runs; /* NpCollectiveRun: the open ones. */
};

struct NpCollectives {
    NpNames *names;
    int64_t capture_start_ns;
    NpLoggedKeys *logged;
    GHashTable *groups;   /* Group */
    GHashTable *launched; /* NpLaunchedCollective, by its call's id. */
    GQueue open;          /* NpCollectiveRun, by its first member's start. */
    GQueue ended;         /* NpCollectiveRun, by its own start. */
};

NpGroupKey np_group_key(uint64_t hash, const char *call_item)
{
    return (NpGroupKey){hash, np_name_means(call_item, NP_MEANS_AI_CPU_GROUP)};
}

static gboolean groups_equal(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(NpGroupKey)) == 0;
}

static Group *get_group(NpCollectives *collectives, NpGroupKey key)
{
    Group *group = g_hash_table_lookup(collectives->groups, &key);
    if (!group) {
        group = g_new(Group, 1);
        *group = (Group){key};
        g_hash_table_add(collectives->groups, group);
    }
    return group;
}

NpCollectives *np_collectives_new(const NpHostInput *host, const NpDeviceInput *device,
                                  const GArray *earlier)
{
    NpCollectives *collectives = g_new(NpCollectives, 1);
    *collectives = (NpCollectives){
        .names = host->names,
        .capture_start_ns = host->capture->start_ns,
        .logged = np_logged_keys_new(device),
        .groups = g_hash_table_new_full(g_int64_hash, groups_equal, g_free, NULL),
        .launched = g_hash_table_new(g_int64_hash, g_int64_equal),
    };
    for (guint i = 0; earlier && i < earlier->len; i++) {
        NpGroupCount counted = g_array_index(earlier, NpGroupCount, i);
        get_group(collectives, counted.key)->count = counted.count;
    }
    return collectives;
}

void np_collectives_free(NpCollectives *collectives)
{
    np_logged_keys_free(collectives->logged);
    g_hash_table_unref(collectives->groups);
    g_hash_table_unref(collectives->launched);
    g_free(collectives);
}

static void leave_unnumbered(NpLaunchedCollective *collective)
{
    if (g_steal_pointer(&collective->link.data))
        g_queue_unlink(&collective->group->unnumbered, &collective->link);
}

void np_launched_collective_release(NpLaunchedCollective *collective)
{
    if (--collective->references > 0)
        return;
    leave_unnumbered(collective);
    if (collective->call_id != NPUPROF_UNKNOWN)
        g_hash_table_remove(collective->owner->launched, collective);
    g_slist_free(collective->runs);
    g_free(collective);
}

void np_collective_run_free(NpCollectiveRun *run)
{
    np_launched_collective_release(run->launched);
    g_array_unref(run->members);
    g_free(run);
}

void np_collectives_drop_runs(NpCollectives *collectives)
{
    for (GList *link; (link = g_queue_pop_head_link(&collectives->open)
                                  ?: g_queue_pop_head_link(&collectives->ended));)
        np_collective_run_free(link->data);
}

static int compare_contexts(const void *context, const void *transfer)
{
    uint32_t a = *(const uint32_t *)context, b = ((const NpTransferInfo *)transfer)->context;
    return (a > b) - (a < b);
}

const NpTransferInfo *np_communication_transfer(const NpCommunication *communication,
                                                uint32_t context)
{
    const NpTransferInfo *found =
        bsearch(&context, communication->transfers, communication->transfer_count,
                sizeof *communication->transfers, compare_contexts);
    return found ?: &communication->bare;
}

/* A collective's tasks name its group; where they do not, its own record may. */
static NpCollectiveDetails details_of(const NpCommunication *communication,
                                      const NpTransferInfo *transfer)
{
    NpCollectiveDetails details = communication->collective;
    if (transfer->group_hash != 0 || !details.described) {
        details.group = transfer->group;
        details.group_hash = transfer->group_hash;
    }
    return details;
}

static const NpTransferInfo *first_transfer(const NpCommunication *communication)
{
    return communication->transfer_count ? communication->transfers : &communication->bare;
}

static NpLaunchedCollective *new_launched(NpCollectives *collectives, const NpKnownLaunch *launch,
                                          int64_t call_id, NpGroupKey group)
{
    NpLaunchedCollective *collective = g_new(NpLaunchedCollective, 1);
    *collective = (NpLaunchedCollective){
        .call_id = call_id,
        .owner = collectives,
        .call = launch->host.call,
        .group = get_group(collectives, group),
        .link.data = collective,
        .sequence = -1,
        .in_graph = launch->host.in_graph,
        .stream = launch->stream,
        .launch_ns = launch->host.indexed.time_ns,
        .key = launch->host.indexed.key,
    };
    g_queue_push_tail_link(&collective->group->unnumbered, &collective->link);
    return collective;
}

void np_collectives_note_launch(NpCollectives *collectives, NpKnownLaunch *launch)
{
    const NpHostLaunch *host = &launch->host;
    NpLaunchedCollective *collective = g_hash_table_lookup(collectives->launched, &host->call.id);
    if (!collective) {
        uint64_t hash =
            details_of(host->communication, first_transfer(host->communication)).group_hash;
        NpGroupKey group = np_group_key(hash, np_names_text(collectives->names, host->call.item));
        collective = new_launched(collectives, launch, host->call.id, group);
        g_hash_table_add(collectives->launched, collective);
    }
    collective->references++;
    collective->launch_count += !(host->traits & NP_TYPE_MAINTENANCE);
    launch->collective = collective;
}

static NpCollectiveRun *get_run(NpCollectives *collectives, NpLaunchedCollective *launched,
                                uint32_t number, int64_t start_ns, uint64_t task_count)
{
    for (const GSList *item = launched->runs; item; item = item->next)
        if (((NpCollectiveRun *)item->data)->execution == number)
            return item->data;
    NpCollectiveRun *run = g_new(NpCollectiveRun, 1);
    *run = (NpCollectiveRun){
        .execution = number,
        .in_graph = launched->in_graph || number > 1,
        .call = launched->call,
        .members = g_array_new(FALSE, FALSE, sizeof(NpCollectiveMember)),
        .launched = launched,
        .item = launched->call.item,
        .link.data = run,
        .first_start_ns = start_ns,
        .last_end_ns = start_ns,
        .task_count = task_count,
    };
    launched->references++;
    launched->runs = g_slist_prepend(launched->runs, run);
    g_queue_push_tail_link(&collectives->open, &run->link);
    return run;
}

void np_collectives_add_execution(NpCollectives *collectives, const NpKnownLaunch *launch,
                                  const NpExecution *execution, uint32_t number,
                                  const NpCollectiveMember *member, uint64_t task_count)
{
    NpCollectiveRun *run =
        get_run(collectives, launch->collective, number, execution->start_ns, task_count);
    run->active_count = task_count;
    run->last_end_ns = MAX(run->last_end_ns, execution->end_ns);
    run->launches_run += execution->key.context == NP_NONE;
    run->launched->has_run |= execution->end_ns > collectives->capture_start_ns;
    if (!member)
        return;
    if (run->members->len == 0) {
        run->model = launch->host.model;
        run->details = details_of(launch->host.communication, &member->transfer);
    }
    g_array_append_vals(run->members, member, 1);
}

/* The kernel may run before the collective's first task on the user's stream does. */
bool np_collectives_hold_outer(NpCollectives *collectives, const NpKnownLaunch *kernel,
                               const NpExecution *execution, uint32_t number, uint64_t task_count,
                               NpCollectiveRun **held)
{
    const NpHostCall *call = &kernel->host.call;
    NpLaunchedCollective *outer =
        call->function ? g_hash_table_lookup(collectives->launched, &call->parent) : NULL;
    if (!outer || number <= outer->last_ended)
        return outer != NULL;
    NpCollectiveRun *run = get_run(collectives, outer, number, execution->start_ns, task_count);
    if (!run->is_held) {
        run->is_held = run->is_expanded = true;
        run->details.group_hash = run->details.group_hash ?: outer->group->key.hash;
        *held = run;
    }
    return true;
}

NpCollectiveRun *np_collectives_hold_fused(NpCollectives *collectives, NpKnownLaunch *kernel,
                                           NpName name, const NpCollectiveDetails *details,
                                           const NpExecution *execution, uint32_t number,
                                           uint64_t task_count)
{
    if (!kernel->collective) {
        kernel->collective = new_launched(collectives, kernel, NPUPROF_UNKNOWN,
                                          (NpGroupKey){details->group_hash, true});
        kernel->collective->references++;
        kernel->collective->has_run = true;
    }
    NpCollectiveRun *run =
        get_run(collectives, kernel->collective, number, execution->start_ns, task_count);
    if (run->is_held)
        return NULL;
    run->is_held = run->is_expanded = run->is_fused = true;
    run->item = name;
    run->model = kernel->host.kernel.model;
    run->details = *details;
    return run;
}

/* Only the device knows whether it had to try again. */
void np_collective_run_describe(NpCollectiveRun *run, const NpCollectiveDetails *details)
{
    NpCollectiveDetails of_host = run->details;
    if (!of_host.described) {
        run->details = *details;
        run->details.op_type = of_host.op_type;
        run->details.group = of_host.group;
        run->details.group_hash = of_host.group_hash;
    }
    run->details.relay = details->relay;
    run->details.retry = details->retry;
}

static bool starts_earlier(const void *a, const void *b, const void *user G_GNUC_UNUSED)
{
    return ((const NpCollectiveMember *)a)->span.start_ns <
           ((const NpCollectiveMember *)b)->span.start_ns;
}

void np_collective_run_release(NpCollectiveRun *run, const NpCollectiveMember *tasks, guint count)
{
    if (run->is_fused || run->members->len > 0)
        g_array_append_vals(run->members, tasks, count);
    np_sort_array(run->members, starts_earlier);
    run->is_held = false;
}

static NpCollectiveMember *member_at(const NpCollectiveRun *run, guint number)
{
    return &g_array_index(run->members, NpCollectiveMember, number);
}

static bool waits_for_ranks(const NpCollectiveMember *member)
{
    return (member->waits || member->is_notify_wait) && !member->confirms_payload &&
           !member->waits_for_kernel;
}

/* The user's stream waits for all of an expanded collective. It has the span, but not the waits. */
static void measure(NpCollectiveRun *run)
{
    bool has_master[2] = {false}; /* Among the host's tasks, and among the AI CPU's. */
    for (guint i = 0; i < run->members->len; i++)
        has_master[member_at(run, i)->is_expanded] |= member_at(run, i)->transfer.is_master;
    run->span = (NpSpan){INT64_MAX, INT64_MIN};
    for (guint i = 0; i < run->members->len; i++) {
        const NpCollectiveMember *member = member_at(run, i);
        if (has_master[member->is_expanded] && !member->transfer.is_master)
            continue;
        if (member->is_expanded == run->is_fused)
            run->span = (NpSpan){MIN(run->span.start_ns, member->span.start_ns),
                                 MAX(run->span.end_ns, member->span.end_ns)};
        if (member->is_expanded == run->is_expanded && waits_for_ranks(member))
            run->wait_ns +=
                MIN(member->span.end_ns - member->span.start_ns, INT64_MAX - 1 - run->wait_ns);
    }
    if (run->is_expanded && !has_master[true])
        run->wait_ns = NPUPROF_UNKNOWN;
}

/* A launch that its stream has passed ran outside the capture. A graph may never be replayed. */
static bool is_yet_to_run(const NpLaunchedCollective *collective)
{
    return collective->in_graph ? np_logged_keys_have(collective->owner->logged, collective->key)
                                : collective->stream->passed_ns < collective->launch_ns;
}

/* A group's collectives that run in the capture are numbered in the order of their launches. */
static void give_sequence(NpLaunchedCollective *collective)
{
    Group *group = collective->group;
    while (collective->link.data && group->unnumbered.head->data != collective) {
        NpLaunchedCollective *earlier = group->unnumbered.head->data;
        leave_unnumbered(earlier);
        if (earlier->has_run || is_yet_to_run(earlier))
            earlier->sequence = group->count++;
    }
    leave_unnumbered(collective);
    if (collective->sequence < 0)
        collective->sequence = group->count++;
}

static NpName make_name(NpNames *names, NpName item, uint64_t group_hash, int64_t sequence,
                        uint32_t execution)
{
    g_autofree char *text =
        g_strdup_printf("%s_%0*" PRIu64 "_%" PRId64 "_%" PRIu32, np_names_text(names, item),
                        group_hash < 1000 ? 1 : 3, group_hash % 1000, sequence, execution);
    return np_names_add(names, text);
}

NpName np_collectives_name(NpCollectives *collectives, const NpKnownLaunch *launch,
                           uint32_t execution)
{
    give_sequence(launch->collective);
    return make_name(collectives->names, launch->host.call.item,
                     launch->collective->group->key.hash, launch->collective->sequence, execution);
}

static double bandwidth(double bytes, int64_t start_ns, int64_t end_ns)
{
    return end_ns > start_ns ? bytes / (double)(end_ns - start_ns) : 0;
}

static bool is_payload(const NpCollectiveMember *member)
{
    return member->transfer.rdma_kind == RDMA_SEND_PAYLOAD;
}

static void set_transit(NpCollectiveMember *member, double bytes, int64_t ns)
{
    member->transit_bytes = (int64_t)MIN(bytes, 0x1p62);
    member->transit_ns = ns;
}

/* An RDMA send only posts its payload: that has arrived when the notifies after it are done. */
static void share_bandwidth(NpCollectiveMember **plane, guint count, guint notifies)
{
    for (guint first = 0, end; first < count; first = MAX(end, first + 1)) {
        double bytes = 0;
        for (end = first; end < count && is_payload(plane[end]); end++)
            bytes += (double)plane[end]->transfer.bytes;
        if (end == first || end + notifies > count)
            continue;
        int64_t start_ns = plane[first]->span.start_ns;
        int64_t end_ns = plane[end + notifies - 1]->span.end_ns;
        set_transit(plane[first], bytes, end_ns - start_ns);
        for (guint i = first; i < end; i++)
            plane[i]->bytes_per_ns = bandwidth(bytes, start_ns, end_ns);
        for (guint last = end + notifies; end < last; end++)
            plane[end]->confirms_payload = true;
    }
}

static bool plane_precedes(const void *a, const void *b, const void *user G_GNUC_UNUSED)
{
    return (*(NpCollectiveMember *const *)a)->transfer.plane <
           (*(NpCollectiveMember *const *)b)->transfer.plane;
}

static void find_bandwidths(const NpCollectives *collectives, const NpCollectiveRun *run)
{
    guint count = run->members->len;
    bool has_payloads = false;
    for (guint i = 0; i < count; i++) {
        NpCollectiveMember *member = member_at(run, i);
        member->bytes_per_ns =
            bandwidth((double)member->transfer.bytes, member->span.start_ns, member->span.end_ns);
        member->is_notify_wait = np_name_means(
            np_names_text(collectives->names, member->transfer.name), NP_MEANS_NOTIFY_WAIT);
        member->transit_bytes = member->transit_ns = NPUPROF_UNKNOWN;
        if (is_payload(member))
            has_payloads = true;
        else
            set_transit(member, (double)member->transfer.bytes,
                        member->span.end_ns - member->span.start_ns);
    }
    if (!has_payloads)
        return;
    g_autofree NpCollectiveMember **members = g_new(NpCollectiveMember *, count);
    for (guint i = 0; i < count; i++)
        members[i] = member_at(run, i);
    const char *text = np_names_text(collectives->names, run->item);
    guint notifies = np_name_means(text, NP_MEANS_POINT_TO_POINT) ? 2 : 4;
    np_sort(members, count, sizeof *members, plane_precedes, NULL);
    for (guint first = 0, end = 1; end <= count; end++) {
        if (end == count || plane_precedes(&members[first], &members[end], NULL)) {
            share_bandwidth(members + first, end - first, notifies);
            first = end;
        }
    }
}

static void end_run(NpCollectives *collectives, NpCollectiveRun *run)
{
    NpLaunchedCollective *launched = run->launched;
    g_queue_unlink(&collectives->open, &run->link);
    launched->runs = g_slist_remove(launched->runs, run);
    launched->last_ended = MAX(launched->last_ended, run->execution);
    if (run->members->len == 0) {
        np_collective_run_free(run);
        return;
    }
    find_bandwidths(collectives, run);
    measure(run);
    if (run->span.end_ns > collectives->capture_start_ns)
        give_sequence(launched);
    else if (!launched->in_graph)
        leave_unnumbered(launched);
    run->sequence = launched->sequence < 0 ? launched->group->count - 1 : launched->sequence;

    GList *before = collectives->ended.tail;
    while (before && ((NpCollectiveRun *)before->data)->span.start_ns > run->span.start_ns)
        before = before->prev;
    g_queue_insert_after_link(&collectives->ended, before, &run->link);
}

static bool is_complete(const NpCollectiveRun *run, NpJoinProgress progress)
{
    return progress.device_ns == NP_END_OF_TIME || run->members->len >= MOST_MEMBERS ||
           (run->launches_run >= run->launched->launch_count &&
            (run->is_fused || run->call.end_ns < progress.host_ns) &&
            run->last_end_ns < progress.device_ns);
}

/* If none of its tasks has run for a while, those that it still lacks were lost. */
static bool is_active(const NpCollectiveRun *run, NpJoinProgress progress)
{
    return run->last_end_ns >= progress.device_ns ||
           progress.task_count - run->active_count < PATIENCE_TASKS / 2;
}

int64_t np_collectives_settle(NpCollectives *collectives, NpJoinProgress progress)
{
    int64_t settled_ns = progress.device_ns;
    for (GList *link = collectives->open.head, *next; link; link = next) {
        NpCollectiveRun *run = link->data;
        next = link->next;
        bool is_overdue = progress.task_count - run->task_count > PATIENCE_TASKS ||
                          (progress.is_overdue && !run->is_late);
        progress.is_overdue &= run->is_late;
        if (!run->is_held &&
            (is_complete(run, progress) || (is_overdue && !is_active(run, progress)))) {
            end_run(collectives, run);
            continue;
        }
        run->is_late |= is_overdue;
        if (run->last_end_ns >= progress.device_ns)
            run->active_count = progress.task_count;
        if (!run->is_late)
            settled_ns = MIN(settled_ns, run->first_start_ns);
    }
    return settled_ns;
}

bool np_collectives_are_open(const NpCollectives *collectives, int64_t time_ns)
{
    const GList *first = collectives->open.head;
    return first && ((NpCollectiveRun *)first->data)->first_start_ns <= time_ns;
}

bool np_collective_is_late(const NpKnownLaunch *launch, const NpExecution *execution)
{
    const NpCommunication *communication = launch->host.communication;
    if (!communication || !launch->collective || execution->is_parent)
        return false;
    for (const GSList *item = launch->collective->runs; item; item = item->next) {
        const NpCollectiveRun *run = item->data;
        if (run->is_late && run->first_start_ns <= execution->start_ns)
            return np_communication_transfer(communication, execution->key.context)->is_master;
    }
    return false;
}

int64_t np_collectives_next_start(const NpCollectives *collectives)
{
    const GList *first = collectives->ended.head;
    return first ? ((NpCollectiveRun *)first->data)->span.start_ns : NP_END_OF_TIME;
}

NpCollectiveRun *np_collectives_take(NpCollectives *collectives)
{
    NpCollectiveRun *run = g_queue_pop_head_link(&collectives->ended)->data;
    run->name = make_name(collectives->names, run->item, run->details.group_hash, run->sequence,
                          run->execution);
    return run;
}
