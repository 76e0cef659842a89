/* A stream runs its tasks in order, which tells when a launch will not be seen to run any more. */
#include "live/launches.h"

#include "analysis/rules/matching.h"
#include "base/map.h"

#include <stdlib.h>

#define LAUNCHES_IN_BLOCK 256
#define MOST_LAUNCHES (1u << 20)
#define MOST_STREAMS 65536
/* Two threads may stamp their launches out of order, though never by this many. */
#define REORDER_MARGIN 4096

/* An NpLiveLaunch, packed, since a million may wait. The index gets host ticks as its times. */
typedef struct {
    NpIndexedLaunch indexed; /* A spare node is linked through `older`. */
    uint64_t name;
    const char *type;
    uint64_t correlation;
    uint32_t thread;
    uint16_t stream;
    uint16_t traits : 14;
    uint16_t wanted : 1;
    uint16_t communicates : 1;
} Node;

_Static_assert(NP_TYPE_KERNEL < 1 << 14, "the last trait fits in a node");

typedef struct Block {
    struct Block *previous;
    Node nodes[LAUNCHES_IN_BLOCK];
} Block;

/* Host times of a stream's launches that have run. */
typedef struct {
    uint64_t latest;
    uint64_t checkpoint;
    uint64_t long_ago; /* At least REORDER_MARGIN tasks before the latest. */
    uint32_t count;
} Progress;

struct NpLiveLaunches {
    const npuprof_traits *traits;
    bool ever_lossy;
    bool newly_lossy;
    bool has_wanted_graph;
    NpLaunchIndex index;
    Block *blocks;
    NpIndexedLaunch *spare;
    size_t adds_since_sweep;
    NpMap streams; /* A Progress for each stream. */
    uint64_t lost;
    uint64_t explained; /* Missing tasks that are accounted for, wanted or not. */
};

NpLiveLaunches *np_launches_new(const npuprof_traits *traits)
{
    NpLiveLaunches *launches = malloc(sizeof *launches);
    if (launches)
        *launches = (NpLiveLaunches){.traits = traits, .streams = NP_MAP(Progress, MOST_STREAMS)};
    return launches;
}

void np_launches_free(NpLiveLaunches *launches)
{
    if (!launches)
        return;
    for (Block *block = launches->blocks, *previous; block; block = previous) {
        previous = block->previous;
        free(block);
    }
    np_launch_index_clear(&launches->index);
    np_map_clear(&launches->streams);
    free(launches);
}

static void make_spare(NpLiveLaunches *launches, Node *node)
{
    node->indexed.older = launches->spare;
    launches->spare = &node->indexed;
}

static void forget(NpLiveLaunches *launches, Node *node)
{
    np_launch_index_remove(&launches->index, &node->indexed);
    make_spare(launches, node);
}

static bool is_owed(const Node *node)
{
    return node->wanted && !node->indexed.repeats;
}

static uint64_t time_of(const Node *node)
{
    return (uint64_t)node->indexed.time_ns;
}

static void give_up(NpLiveLaunches *launches, Node *node)
{
    launches->lost += is_owed(node);
    /* Other tasks may have no records in a healthy log. */
    launches->explained += !node->indexed.repeats && node->traits & NP_TYPE_KERNEL;
    forget(launches, node);
}

/* Whether its stream has passed it: by a margin, unless records are known to be missing. */
static bool is_missed(const NpLiveLaunches *launches, const Node *node, const Progress *done)
{
    return done && !node->indexed.repeats &&
           time_of(node) < (launches->newly_lossy ? done->latest : done->long_ago);
}

static void give_up_if_missed(NpIndexedLaunch *indexed, void *user)
{
    NpLiveLaunches *launches = user;
    Node *node = (Node *)indexed;
    if (is_missed(launches, node, np_map_find(&launches->streams, node->stream)))
        give_up(launches, node);
}

static void sweep(NpLiveLaunches *launches)
{
    np_launch_index_visit(&launches->index, give_up_if_missed, launches);
    launches->newly_lossy = false;
    launches->adds_since_sweep = 0;
}

static void add_block(NpLiveLaunches *launches)
{
    Block *block = launches->index.count < MOST_LAUNCHES ? malloc(sizeof *block) : NULL;
    if (!block)
        return;
    block->previous = launches->blocks;
    launches->blocks = block;
    for (size_t i = LAUNCHES_IN_BLOCK; i-- > 0;)
        make_spare(launches, &block->nodes[i]);
}

/* A sweep visits every bucket, so as many additions lie between two of them. */
static Node *new_node(NpLiveLaunches *launches)
{
    launches->adds_since_sweep++;
    if (!launches->spare && launches->streams.count &&
        launches->adds_since_sweep > launches->index.capacity)
        sweep(launches);
    if (!launches->spare)
        add_block(launches);
    NpIndexedLaunch *spare = launches->spare;
    if (spare)
        launches->spare = spare->older;
    return (Node *)spare;
}

void np_launches_add(NpLiveLaunches *launches, const NpLiveLaunch *launch)
{
    Node *node = new_node(launches);
    if (node) {
        *node = (Node){
            .indexed = {.time_ns = (int64_t)launch->time,
                        .key = np_task_key(launches->traits, launch->stream, launch->task),
                        .repeats = launch->repeats},
            .name = launch->name,
            .type = launch->type,
            .correlation = launch->correlation,
            .thread = launch->thread,
            .stream = launch->stream,
            .traits = launch->traits,
            .wanted = launch->wanted,
            .communicates = launch->communicates,
        };
        launches->has_wanted_graph |= launch->repeats && (launch->wanted || launch->communicates);
        if (np_launch_index_add(&launches->index, &node->indexed))
            return;
        make_spare(launches, node);
    }
    launches->lost += launch->wanted;
}

/*
 * A launch leaves the index when it has run, so all that are left count as one batch. Whether to
 * wait for the host is the caller's decision. The clocks are anchored afresh as the job runs, so
 * their error is taken to be less than the task's duration: no launch after its end can win.
 */
static Node *match(NpLiveLaunches *launches, NpTaskKey key, uint64_t ended)
{
    NpMatchQuery query = {.key = key,
                          .by_batch = true,
                          .in_turn = !launches->ever_lossy,
                          .start_ns = (int64_t)ended,
                          .overdue = true};
    NpIndexedLaunch *found;
    np_launch_index_match(&launches->index, &query, &found);
    if (!found && !query.in_turn) { /* The clocks cannot tell, so the order has to. */
        query.in_turn = true;
        np_launch_index_match(&launches->index, &query, &found);
    }
    return (Node *)found;
}

/* Whether its stream has passed it, and its id has been or can have been used again. */
static bool is_outdated(const NpLiveLaunches *launches, const Node *node, const Progress *done)
{
    if (node->indexed.repeats || !done || time_of(node) >= done->latest)
        return false;
    if (is_missed(launches, node, done))
        return np_task_key_has_stream(node->indexed.key);
    return np_launch_index_newer(&node->indexed) != NULL;
}

static void note_progress(Progress *done, uint64_t time)
{
    if (time > done->latest)
        done->latest = time;
    if (++done->count % REORDER_MARGIN == 0) {
        done->long_ago = done->checkpoint;
        done->checkpoint = time;
    }
}

/* Field by field: the copy of a struct that was just put together would wait for those stores. */
static void unpack(const Node *node, NpLiveLaunch *launch)
{
    launch->time = time_of(node);
    launch->name = node->name;
    launch->type = node->type;
    launch->correlation = node->correlation;
    launch->thread = node->thread;
    launch->task = node->indexed.key.task;
    launch->stream = node->stream;
    launch->traits = node->traits;
    launch->repeats = node->indexed.repeats;
    launch->wanted = node->wanted;
    launch->communicates = node->communicates;
}

bool np_launches_take(NpLiveLaunches *launches, NpTaskKey key, uint64_t ended, NpLiveLaunch *launch)
{
    for (Node *node; (node = match(launches, key, ended));) {
        Progress *done = np_map_put(&launches->streams, node->stream);
        if (is_outdated(launches, node, done)) {
            give_up(launches, node);
            continue;
        }
        for (NpIndexedLaunch *older; (older = np_launch_index_older(&node->indexed));)
            give_up(launches, (Node *)older);
        unpack(node, launch);
        if (!launch->repeats) {
            forget(launches, node);
            if (done)
                note_progress(done, launch->time);
        }
        return true;
    }
    return false;
}

void np_launches_note_loss(NpLiveLaunches *launches)
{
    launches->ever_lossy = launches->newly_lossy = true;
}

void np_launches_write_off(NpLiveLaunches *launches, uint64_t missing_tasks)
{
    if (launches->newly_lossy)
        sweep(launches);
    if (launches->has_wanted_graph && missing_tasks > launches->explained)
        launches->lost += missing_tasks - launches->explained;
    launches->explained = missing_tasks;
}

static void count_if_owed(NpIndexedLaunch *indexed, void *count)
{
    *(uint64_t *)count += is_owed((const Node *)indexed);
}

uint64_t np_launches_count_wanted(const NpLiveLaunches *launches)
{
    uint64_t count = 0;
    np_launch_index_visit(&launches->index, count_if_owed, &count);
    return count;
}

uint64_t np_launches_take_lost(NpLiveLaunches *launches)
{
    uint64_t lost = launches->lost;
    launches->lost = 0;
    return lost;
}
