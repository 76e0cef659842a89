#include "live/join.h"

#include "analysis/rules/pairing.h"
#include "base/clock.h"
#include "base/fifo.h"
#include "base/map.h"

#include <stdlib.h>
#include <sys/param.h>

#define MOST_IN_FLIGHT 65536
#define MOST_WAITING_BYTES ((size_t)32 << 20)
/* From this size on, the oldest waiting run is overdue. */
#define CROWDED_BYTES (MOST_WAITING_BYTES - 65536)
#define MOST_KEYPOINT_BYTES ((size_t)16 << 20)
#define WAIT_NS (500 * NP_NS_PER_MS)
/* A straggler must be gone before its task id comes round again. */
#define MOST_STRAGGLERS 4096
#define STRAGGLER_RUNS 16384
#define STRAGGLER_NS (5 * NP_NS_PER_S)

typedef struct {
    NpLiveRun run; /* It has no launch until `launched`. */
    int64_t round;
    uint64_t runs_before; /* For a straggler: the value of join->runs when it became one. */
    bool launched;
    bool spans_gap; /* Enough is missing between its edges for them to be of two replays. */
} Pending;

typedef struct {
    npuprof_event event;
    int64_t round;
} Keypoint;

typedef struct {
    uint64_t start, end;
} Ticks;

struct NpLiveJoin {
    const NpLiveDevice *device;
    const NpLiveJoinOps *ops;
    NpPairing *pairing;
    NpLiveLaunches *launches;
    NpMap subtasks; /* Ticks, by stream and task, until the task itself ends. */
    NpFifo waiting; /* Pending: the first lacks something from the host, and holds the rest up. */
    NpFifo stragglers; /* Pending: overdue, and no longer in the way. */
    NpFifo keypoints;
    uint64_t runs;
    uint64_t missing_edges;
    uint64_t unpaired_edges;
    /* After a loss, an old launch can pass for one that is unread, so runs wait a round. */
    int64_t loss_round;
    int64_t settled_round;
};

NpLiveJoin *np_join_new(const NpLiveDevice *device, const npuprof_traits *traits,
                        const NpLiveJoinOps *ops)
{
    NpLiveJoin *join = malloc(sizeof *join);
    if (!join)
        return NULL;
    *join = (NpLiveJoin){.device = device,
                         .ops = ops,
                         .pairing = np_pairing_new(MOST_IN_FLIGHT),
                         .launches = np_launches_new(traits),
                         .subtasks = NP_MAP(Ticks, MOST_IN_FLIGHT)};
    if (join->pairing && join->launches)
        return join;
    np_join_free(join);
    return NULL;
}

void np_join_free(NpLiveJoin *join)
{
    if (!join)
        return;
    if (join->launches && join->ops->unfinished)
        join->ops->unfinished(np_launches_count_wanted(join->launches));
    np_pairing_free(join->pairing);
    np_launches_free(join->launches);
    np_map_clear(&join->subtasks);
    np_fifo_clear(&join->waiting);
    np_fifo_clear(&join->stragglers);
    np_fifo_clear(&join->keypoints);
    free(join);
}

/* Whether it is done with. */
static bool offer(NpLiveJoin *join, Pending *pending, bool overdue)
{
    NpLiveRun *run = &pending->run;
    if (!overdue && pending->round == join->loss_round && join->settled_round <= join->loss_round)
        return false;
    if (!pending->launched) {
        uint64_t ended = (uint64_t)np_timebase_ns(&join->device->host_ticks, run->end_tick);
        pending->launched = np_launches_take(join->launches, run->key, ended, &run->launch);
    }
    if (pending->launched && pending->spans_gap && run->launch.repeats) {
        join->unpaired_edges += 2;
        return true;
    }
    bool taken = pending->launched && join->ops->run(join->device, run, overdue);
    join->runs += taken;
    return taken;
}

static void set_aside(NpLiveJoin *join, Pending *pending)
{
    if (join->stragglers.size == MOST_STRAGGLERS * sizeof *pending)
        np_fifo_drop(&join->stragglers, sizeof *pending);
    pending->runs_before = join->runs;
    np_fifo_push(&join->stragglers, pending, sizeof *pending, SIZE_MAX);
}

/* Lets out the waiting runs that are ready, or that came before `overdue_before`. */
static void release_waiting(NpLiveJoin *join, int64_t overdue_before)
{
    for (Pending pending; join->waiting.size; np_fifo_drop(&join->waiting, sizeof pending)) {
        np_fifo_peek(&join->waiting, &pending, sizeof pending);
        bool overdue = pending.round < overdue_before || join->waiting.size > CROWDED_BYTES;
        if (offer(join, &pending, overdue))
            continue;
        if (!overdue) {
            np_fifo_rewrite(&join->waiting, &pending, sizeof pending);
            return;
        }
        set_aside(join, &pending);
    }
}

/* Offers each again. Those of stream `flipped` that lack a launch can get no true one any more. */
static void retry_stragglers(NpLiveJoin *join, int64_t round, uint32_t flipped)
{
    Pending pending;
    for (size_t left = join->stragglers.size / sizeof pending; left; left--) {
        np_fifo_pop(&join->stragglers, &pending, sizeof pending);
        if (round - pending.round > STRAGGLER_NS ||
            join->runs - pending.runs_before > STRAGGLER_RUNS)
            continue;
        if (!offer(join, &pending, true) && (pending.launched || pending.run.key.stream != flipped))
            np_fifo_push(&join->stragglers, &pending, sizeof pending, SIZE_MAX);
    }
}

void np_join_add_launch(NpLiveJoin *join, const NpLiveLaunch *launch)
{
    if (launch->traits & NP_TYPE_FLIP)
        retry_stragglers(join, 0, launch->stream);
    else
        np_launches_add(join->launches, launch);
}

static void add_run(NpLiveJoin *join, NpTaskKey key, Ticks ticks, bool spans_gap, int64_t round)
{
    Ticks *inner = np_map_find(&join->subtasks, np_map_key(key.stream, key.task));
    if (inner) {
        /* Earlier ticks are left over from a task whose end was lost. */
        if (inner->start >= ticks.start)
            ticks = *inner;
        np_map_remove(&join->subtasks, inner);
    }
    /* An initialiser would also clear the launch, which takes as long as finding it. */
    Pending pending;
    pending.run.key = key;
    pending.run.start_tick = ticks.start;
    pending.run.end_tick = ticks.end;
    pending.round = round;
    pending.launched = false;
    pending.spans_gap = spans_gap;
    if (!join->waiting.size && offer(join, &pending, false))
        return;
    if (!np_fifo_push(&join->waiting, &pending, sizeof pending, MOST_WAITING_BYTES) &&
        !offer(join, &pending, true))
        set_aside(join, &pending);
}

static void add_subtask(NpLiveJoin *join, NpTaskKey key, Ticks ticks)
{
    Ticks *all = np_map_put(&join->subtasks, np_map_key(key.stream, key.task));
    if (all)
        *all = all->end ? (Ticks){MIN(all->start, ticks.start), MAX(all->end, ticks.end)} : ticks;
}

static void note_loss(NpLiveJoin *join, int64_t round)
{
    join->loss_round = round;
    np_launches_note_loss(join->launches);
}

static void add_edge(NpLiveJoin *join, const npuprof_event *event, int64_t round)
{
    NpEdge edge = {.key = {event->stream, event->task, event->context},
                   .ticks = event->tick,
                   .tag = join->missing_edges,
                   .is_end = event->kind == NPUPROF_EVENT_TASK_END};
    NpEdge other;
    NpPairingResult result = np_pairing_add(join->pairing, &edge, &other);
    if (result == NP_PAIRING_PAIRED) {
        Ticks ticks = {MIN(edge.ticks, other.ticks), MAX(edge.ticks, other.ticks)};
        if (event->context != NPUPROF_NO_CONTEXT)
            add_subtask(join, edge.key, ticks);
        else
            add_run(join, edge.key, ticks, edge.tag - other.tag >= 2, round);
    } else if (result != NP_PAIRING_WAITS) {
        note_loss(join, round);
        join->unpaired_edges++;
        if (result == NP_PAIRING_FULL) /* It is full of edges whose partners were lost. */
            join->unpaired_edges += np_pairing_drain(join->pairing, NULL, NULL);
    }
}

void np_join_add_keypoints(NpLiveJoin *join, const npuprof_event *events, size_t count,
                           int64_t round)
{
    for (const npuprof_event *event = events; event < events + count; event++)
        if (event->kind == NPUPROF_EVENT_KEYPOINT &&
            !np_fifo_push(&join->keypoints, &(Keypoint){*event, round}, sizeof(Keypoint),
                          MOST_KEYPOINT_BYTES))
            join->ops->lost(1);
}

void np_join_add_events(NpLiveJoin *join, const npuprof_event *events, size_t count, int64_t round)
{
    release_waiting(join, INT64_MIN);
    for (const npuprof_event *event = events; event < events + count; event++) {
        switch (event->kind) {
        case NPUPROF_EVENT_TASK_START:
        case NPUPROF_EVENT_TASK_END:
            /* A placeholder does no work, and often has no launch to wait for. */
            if (event->edge.task_class != NPUPROF_TASK_PLACEHOLDER)
                add_edge(join, event, round);
            break;
        case NPUPROF_EVENT_GAP:
        case NPUPROF_EVENT_DAMAGE:
            join->missing_edges += event->kind == NPUPROF_EVENT_GAP ? event->gap.records : 1;
            note_loss(join, round);
            break;
        default:
            break;
        }
    }
}

static void release_keypoints(NpLiveJoin *join, int64_t round)
{
    for (Keypoint keypoint; join->keypoints.size; np_fifo_drop(&join->keypoints, sizeof keypoint)) {
        np_fifo_peek(&join->keypoints, &keypoint, sizeof keypoint);
        if (keypoint.round >= round)
            return;
        join->ops->keypoint(join->device, &keypoint.event);
    }
}

void np_join_settle(NpLiveJoin *join, int64_t round, bool flush)
{
    join->settled_round = round;
    retry_stragglers(join, round, UINT32_MAX);
    release_waiting(join, flush ? round : round - WAIT_NS);
    release_keypoints(join, round);
    if (flush && !join->waiting.size) /* Both edges of a lost task are missing or unpaired. */
        np_launches_write_off(join->launches, (join->missing_edges + join->unpaired_edges + 1) / 2);
    uint64_t lost = np_launches_take_lost(join->launches);
    if (lost)
        join->ops->lost(lost);
}

bool np_join_is_waiting(const NpLiveJoin *join)
{
    return join->waiting.size || join->keypoints.size;
}
