/*
 * Snapshots have different windows, so collectives are not matched by their numbers here. Each
 * device's own capture says for how long it has been in a collective, or out of a group's. Clocks
 * serve only to set aside a capture that is of another time.
 */
#include "report/ranks/hang.h"

#include <math.h>

#include "capture/write/account.h"
#include "plugin/vendor-names.h"
#include "report/ranks/device-state.h"
#include "report/statistics.h"
#include "table/time.h"

#define MAX_RANKS 65536 /* A damaged group size must not make the list of the missing endless. */

typedef struct {
    const NpDigest *digest;
    const NpDeviceDigest *device;
    double shift_ns; /* Added to a time of its capture, it gives one on the common clock. */
    NpDeviceState state;
} Member;

typedef struct {
    GArray *members; /* Member, one for each rank. */
    double least_ns; /* Ranks' snapshots are not taken at once, so this is half of a limit. */
    double ranks;    /* How many ranks the job has, as far as the captures tell. */
} Job;

typedef enum {
    UNINVOLVED,
    UNDECIDED,
    ABSENT,
} Attendance;

static double end_of(const Member *member)
{
    return member->shift_ns + member->digest->seen_until_ns;
}

static bool is_waiting(const Member *member)
{
    return member->state.kind == NP_DEVICE_IN_COLLECTIVE;
}

static double waiting_since(const Member *waiter)
{
    return end_of(waiter) - waiter->state.for_ns;
}

/* Lists each rank's device. Where the clocks were not aligned, the hosts' own are used. */
static GArray *list_members(const NpReport *report)
{
    GArray *members = g_array_new(FALSE, FALSE, sizeof(Member));
    if (report->ranks) {
        NP_EACH (const NpRank, rank, report->ranks->rows) {
            Member member = {np_list_at(report->captures, rank->capture),
                             np_rank_device(report, rank), rank->shift_ns};
            if (member.device)
                g_array_append_val(members, member);
        }
        return members;
    }
    const NpDigest *first = np_list_at(report->captures, 0);
    NP_EACH (const NpDigest, digest, report->captures) {
        double shift_ns = (double)np_elapsed(first->start_unix_ns, digest->start_unix_ns);
        NP_EACH (const NpDeviceDigest, device, digest->devices)
            g_array_append_vals(members, &(Member){digest, device, shift_ns}, 1);
    }
    return members;
}

/* The stuck device with the latest capture, since a folder may hold several hangs. */
static bool find_stuck(const GArray *members, Member *stuck, double *limit_ns)
{
    bool found = false;
    NP_EACH (Member, member, members) {
        double own_limit_ns = np_stuck_limit_ns(member->digest);
        member->state = np_device_state(member->digest, member->device, own_limit_ns);
        if (is_waiting(member) && (!found || end_of(member) > end_of(stuck))) {
            *stuck = *member;
            *limit_ns = own_limit_ns;
            found = true;
        }
    }
    return found;
}

static bool is_same_rank(const Member *a, const Member *b)
{
    if (!isnan(a->device->rank) || !isnan(b->device->rank))
        return a->device->rank == b->device->rank;
    return a->device->id == b->device->id && g_strcmp0(a->digest->host, b->digest->host) == 0;
}

/* Scores one of a rank's captures. One that ends during the wait, at a standstill, tells most. */
static int relevance(const Member *member, const Member *stuck)
{
    if (member->shift_ns > end_of(stuck))
        return 0;
    if (end_of(member) < waiting_since(stuck))
        return 1;
    return member->state.kind == NP_DEVICE_WORKING || member->state.kind == NP_DEVICE_UNKNOWN ? 2
                                                                                              : 3;
}

static int by_rank(const void *left, const void *right)
{
    const NpDeviceDigest *a = ((const Member *)left)->device, *b = ((const Member *)right)->device;
    int order = np_compare_descending(-a->rank, -b->rank);
    return order ? order : np_compare_descending(-a->id, -b->id);
}

static Job gather_job(GArray *all, const Member *stuck, double limit_ns)
{
    Job job = {g_array_new(FALSE, FALSE, sizeof(Member)), limit_ns / 2};
    g_array_sort(all, by_rank);
    NP_EACH (Member, member, all) {
        member->state = np_device_state(member->digest, member->device, job.least_ns);
        Member *last = np_list_at(job.members, job.members->len - 1.0);
        if (!last || !is_same_rank(last, member)) {
            g_array_append_vals(job.members, member, 1);
            continue;
        }
        int gain = relevance(member, stuck) - relevance(last, stuck);
        if (gain > 0 || (gain == 0 && end_of(member) > end_of(last)))
            *last = *member;
    }
    NP_EACH (const Member, member, job.members) {
        job.ranks = fmax(job.ranks, fmax(member->device->rank + 1, member->device->group_size));
        if (is_waiting(member))
            job.ranks = fmax(job.ranks, member->state.task->group_size);
    }
    return job;
}

static bool has_died(const Member *member)
{
    return g_strcmp0(member->digest->trigger, NP_TRIGGER_DEATH) == 0;
}

/* Whether a device that is in no collective has stayed away from the one that `waiter` is in. */
static Attendance attendance(const Job *job, const Member *member, const Member *waiter)
{
    const NpUnfinishedTask *task = waiter->state.task;
    const NpGroupUse *use = np_find_group_use(member->device, task->group);
    if (!use && task->group_size != job->ranks)
        return member->device->groups->len && !isnan(task->group_size) ? UNINVOLVED : UNDECIDED;
    if (member->state.kind == NP_DEVICE_UNKNOWN)
        return UNDECIDED;
    double into_wait_ns = end_of(member) - waiting_since(waiter);
    if (has_died(member) && into_wait_ns < job->least_ns && end_of(member) >= waiter->shift_ns)
        return ABSENT;
    /* A capture that began during the wait would not show that its device had joined. */
    bool stayed_away = use ? member->digest->seen_until_ns - use->last_end_ns >= job->least_ns
                           : member->shift_ns < waiting_since(waiter);
    return stayed_away && into_wait_ns >= job->least_ns && member->shift_ns < end_of(waiter)
               ? ABSENT
               : UNDECIDED;
}

/* The first to come to the collective of each group. */
static GPtrArray *list_first_waiters(const Job *job)
{
    GPtrArray *firsts = g_ptr_array_new();
    NP_EACH (Member, member, job->members) {
        if (!is_waiting(member))
            continue;
        guint i = 0;
        while (i < firsts->len && g_strcmp0(((Member *)firsts->pdata[i])->state.task->group,
                                            member->state.task->group) != 0)
            i++;
        if (i == firsts->len)
            g_ptr_array_add(firsts, member);
        else if (waiting_since(member) < waiting_since(firsts->pdata[i]))
            firsts->pdata[i] = member;
    }
    return firsts;
}

/* `cause` becomes the earliest wait that the device has stayed away from. */
static Attendance judge(const Job *job, const Member *member, const GPtrArray *firsts,
                        const Member **cause)
{
    Attendance worst = UNINVOLVED;
    for (guint i = 0; i < firsts->len && !is_waiting(member); i++) {
        const Member *waiter = firsts->pdata[i];
        Attendance found = attendance(job, member, waiter);
        if (found == ABSENT && (!*cause || waiting_since(waiter) < waiting_since(*cause)))
            *cause = waiter;
        worst = MAX(worst, found);
    }
    return worst;
}

static void add_rank(GArray *ranks, double rank)
{
    if (!isnan(rank))
        np_doubles_add(ranks, rank);
}

static void add_device(NpHang *hang, const NpReport *report, const Member *member,
                       Attendance attended)
{
    bool died = has_died(member) && member->state.kind == NP_DEVICE_WORKING;
    *(NpHangDevice *)np_list_add(hang->devices, &np_hang_device_schema) = (NpHangDevice){
        .rank = member->device->rank,
        .capture = (double)(member->digest - (const NpDigest *)report->captures->data),
        .device = member->device->id,
        .host = g_strdup(member->digest->host),
        .state = g_strdup(died ? "dead" : np_device_state_names[member->state.kind]),
        .task = g_strdup(member->state.name),
        .for_ns = member->state.for_ns,
        .not_joined = attended == ABSENT,
    };
    if (attended != UNINVOLVED)
        add_rank(attended == ABSENT ? hang->not_joined : hang->undecided, member->device->rank);
}

static void list_missing(NpHang *hang, const Job *job)
{
    guint next = 0;
    NP_EACH (const Member, member, job->members) {
        if (isnan(member->device->rank))
            return; /* A device of unknown rank could be any of them. */
    }
    for (int rank = 0; rank < job->ranks && rank < MAX_RANKS; rank++) {
        const Member *member;
        while ((member = np_list_at(job->members, next)) && member->device->rank < rank)
            next++;
        if (!member || member->device->rank != rank)
            np_doubles_add(hang->missing, rank);
    }
}

/* A send or receive waits for one peer, so it cannot be that each of several is to blame. */
static void excuse_possible_peers(NpHang *hang)
{
    const char *name = hang->collective ? hang->collective : "";
    if (!np_name_means(name, NP_MEANS_POINT_TO_POINT) ||
        hang->not_joined->len + hang->undecided->len + hang->missing->len < 2)
        return;
    NP_EACH (NpHangDevice, device, hang->devices)
        device->not_joined = false;
    g_array_set_size(hang->undecided, 0);
    g_array_set_size(hang->not_joined, 0);
    NP_EACH (const NpHangDevice, device, hang->devices) {
        if (!g_str_equal(device->state, np_device_state_names[NP_DEVICE_IN_COLLECTIVE]))
            add_rank(hang->undecided, device->rank);
    }
}

static const Member *earliest(const GPtrArray *waiters)
{
    const Member *first = waiters->pdata[0];
    for (guint i = 1; i < waiters->len; i++)
        if (waiting_since(waiters->pdata[i]) < waiting_since(first))
            first = waiters->pdata[i];
    return first;
}

NpHang *np_find_hang(const NpReport *report)
{
    g_autoptr(GArray) all = list_members(report);
    Member stuck = {0};
    double limit_ns = 0;
    if (!find_stuck(all, &stuck, &limit_ns))
        return NULL;
    Job job = gather_job(all, &stuck, limit_ns);
    g_autoptr(GArray) members = job.members;
    g_autoptr(GPtrArray) firsts = list_first_waiters(&job);
    if (firsts->len == 0)
        return NULL;

    NpHang *hang = np_record_new(&np_hang_schema);
    const Member *cause = NULL;
    NP_EACH (const Member, member, members)
        add_device(hang, report, member, judge(&job, member, firsts, &cause));
    cause = cause ? cause : earliest(firsts);
    hang->collective = g_strdup(cause->state.name);
    hang->group = g_strdup(cause->state.task->group);
    NP_EACH (const Member, member, members) {
        if (is_waiting(member) && g_strcmp0(member->state.task->group, hang->group) == 0) {
            add_rank(hang->waiting, member->device->rank);
            hang->waited_ns = fmax(hang->waited_ns, member->state.for_ns);
        }
    }
    list_missing(hang, &job);
    excuse_possible_peers(hang);
    return hang;
}
