/*
 * Task ids are used again, so a key can have several launches, oldest first. A stream runs its
 * tasks in order, which tells when the oldest has been missed and must not name a later task.
 */
#include "live/launches.h"

#include "collect/names.h"
#include "live/map.h"

#include <stdlib.h>
#include <string.h>

#define TASK_TRACK_TYPE 802
#define MOST_DEVICES 64
#define FIRST_CAPACITY 256
#define MOST_LAUNCHES (1u << 20)
#define MOST_STREAMS 65536
/* Two threads may stamp their launches out of order, though never by this many. */
#define REORDER_MARGIN 4096

typedef struct {
    NpLaunch launch;
    uint32_t next; /* In its bucket, or among the free nodes. Node 0 is none. */
} Node;

typedef struct {
    uint32_t first, last;
} Bucket;

/* Host times of launches that have run. */
typedef struct {
    uint64_t latest;
    uint64_t checkpoint;
    uint64_t long_ago; /* At least REORDER_MARGIN tasks before the latest. */
    uint32_t count;
} Progress;

struct NpLaunches {
    bool device_wide_ids;
    bool ever_lossy;
    bool newly_lossy;
    bool has_wanted_graph;
    Node *nodes;
    Bucket *buckets;
    uint32_t capacity; /* Of both. */
    uint32_t first_unused;
    uint32_t first_free;
    uint32_t adds_before_sweep;
    NpMap streams; /* Progress */
    uint64_t lost;
    uint64_t explained; /* Missing tasks that are accounted for, wanted or not. */
};

bool np_launch_from_report(const struct MsprofCompactInfo *report, bool aging, NpLaunch *launch)
{
    const struct MsprofRuntimeTrack *track = &report->data.runtimeTrack;
    if (report->level != MSPROF_REPORT_RUNTIME_LEVEL || report->type != TASK_TRACK_TYPE ||
        track->deviceId >= MOST_DEVICES)
        return false;
    const char *type = np_type_lookup(MSPROF_REPORT_RUNTIME_LEVEL, (uint32_t)track->taskType);
    *launch = (NpLaunch){
        .time = report->timeStamp,
        .name = track->kernelName,
        .type = type ? type : "",
        .thread = report->threadId,
        .task = track->taskId,
        .stream = track->streamId,
        .device = (uint8_t)track->deviceId,
        .repeats = !aging,
    };
    if (strncmp(launch->type, "KERNEL", strlen("KERNEL")) == 0)
        launch->kind = NP_LAUNCH_KERNEL;
    else if (strcmp(launch->type, "FLIP_TASK") == 0)
        launch->kind = NP_LAUNCH_FLIP;
    else if (strcmp(launch->type, "MAINTENANCE") == 0)
        launch->kind = NP_LAUNCH_MAINTENANCE;
    return true;
}

/* Consecutive tasks fall in consecutive buckets, which the processor fetches ahead. */
static Bucket *bucket_of(const NpLaunches *launches, uint32_t stream, uint32_t task)
{
    uint32_t origin = launches->device_wide_ids ? 0 : stream * 0x9E3779B1u;
    return &launches->buckets[(origin + task) & (launches->capacity - 1)];
}

static void append(NpLaunches *launches, uint32_t index)
{
    Node *node = &launches->nodes[index];
    Bucket *bucket = bucket_of(launches, node->launch.stream, node->launch.task);
    node->next = 0;
    if (bucket->first)
        launches->nodes[bucket->last].next = index;
    else
        bucket->first = index;
    bucket->last = index;
}

static bool grow(NpLaunches *launches)
{
    uint32_t old_capacity = launches->capacity;
    uint32_t capacity = old_capacity ? old_capacity * 2 : FIRST_CAPACITY;
    Node *nodes =
        capacity > MOST_LAUNCHES ? NULL : realloc(launches->nodes, capacity * sizeof *nodes);
    if (!nodes)
        return false;
    launches->nodes = nodes;
    Bucket *old = launches->buckets;
    Bucket *buckets = calloc(capacity, sizeof *buckets);
    if (!buckets)
        return false;
    launches->buckets = buckets;
    launches->capacity = capacity;
    for (uint32_t i = 0; i < old_capacity; i++) {
        for (uint32_t index = old[i].first, next; index; index = next) {
            next = nodes[index].next;
            append(launches, index);
        }
    }
    free(old);
    return true;
}

NpLaunches *np_launches_new(bool device_wide_ids)
{
    NpLaunches *launches = malloc(sizeof *launches);
    if (!launches)
        return NULL;
    *launches = (NpLaunches){.device_wide_ids = device_wide_ids,
                             .first_unused = 1,
                             .streams = NP_MAP(Progress, MOST_STREAMS)};
    if (grow(launches))
        return launches;
    np_launches_free(launches);
    return NULL;
}

void np_launches_free(NpLaunches *launches)
{
    if (!launches)
        return;
    np_map_clear(&launches->streams);
    free(launches->buckets);
    free(launches->nodes);
    free(launches);
}

/* A place in a bucket. */
typedef struct {
    Bucket *bucket;
    uint32_t previous;
    uint32_t index;
} Cursor;

static void advance(const NpLaunches *launches, Cursor *cursor)
{
    cursor->previous = cursor->index;
    cursor->index = launches->nodes[cursor->index].next;
}

/* Frees the cursor's node and moves on to the next. */
static void remove_node(NpLaunches *launches, Cursor *cursor)
{
    Node *node = &launches->nodes[cursor->index];
    uint32_t next = node->next;
    if (cursor->previous)
        launches->nodes[cursor->previous].next = next;
    else
        cursor->bucket->first = next;
    if (!next)
        cursor->bucket->last = cursor->previous;
    node->next = launches->first_free;
    launches->first_free = cursor->index;
    cursor->index = next;
}

static bool is_owed(const NpLaunch *launch)
{
    return launch->wanted && !launch->repeats;
}

static void give_up(NpLaunches *launches, Cursor *cursor)
{
    const NpLaunch *launch = &launches->nodes[cursor->index].launch;
    launches->lost += is_owed(launch);
    /* Other tasks may have no records in a healthy log. */
    launches->explained += !launch->repeats && launch->kind == NP_LAUNCH_KERNEL;
    remove_node(launches, cursor);
}

/* Whether its stream has passed it: by a margin, unless records are known to be missing. */
static bool is_missed(const NpLaunches *launches, const NpLaunch *launch, const Progress *done)
{
    return done && !launch->repeats &&
           launch->time < (launches->newly_lossy ? done->latest : done->long_ago);
}

static void sweep(NpLaunches *launches)
{
    for (uint32_t i = 0; i < launches->capacity; i++) {
        Cursor cursor = {&launches->buckets[i], 0, launches->buckets[i].first};
        while (cursor.index) {
            const NpLaunch *launch = &launches->nodes[cursor.index].launch;
            if (is_missed(launches, launch, np_map_find(&launches->streams, launch->stream)))
                give_up(launches, &cursor);
            else
                advance(launches, &cursor);
        }
    }
    launches->newly_lossy = false;
    launches->adds_before_sweep = launches->capacity;
}

static uint32_t new_node(NpLaunches *launches)
{
    bool full = !launches->first_free && launches->first_unused == launches->capacity;
    if (launches->adds_before_sweep)
        launches->adds_before_sweep--;
    else if (full && launches->streams.count)
        sweep(launches);

    uint32_t index = launches->first_free;
    if (index) {
        launches->first_free = launches->nodes[index].next;
        return index;
    }
    return full && !grow(launches) ? 0 : launches->first_unused++;
}

void np_launches_add(NpLaunches *launches, const NpLaunch *launch)
{
    uint32_t index = new_node(launches);
    if (!index) {
        launches->lost += launch->wanted;
        return;
    }
    launches->has_wanted_graph |= launch->repeats && (launch->wanted || launch->communicates);
    launches->nodes[index].launch = *launch;
    if (!launches->device_wide_ids)
        launches->nodes[index].launch.task &= UINT16_MAX; /* The rest counts flips. */
    append(launches, index);
}

/* Moves on, if need be, to a launch with this key. NULL at the bucket's end. */
static const NpLaunch *seek(const NpLaunches *launches, Cursor *cursor, uint32_t stream,
                            uint32_t task)
{
    for (; cursor->index; advance(launches, cursor)) {
        const NpLaunch *launch = &launches->nodes[cursor->index].launch;
        if (launch->task == task && (launches->device_wide_ids || launch->stream == stream))
            return launch;
    }
    return NULL;
}

/* Whether a task that ended at `ended` cannot be the launch at the cursor. */
static bool is_outdated(const NpLaunches *launches, Cursor cursor, const Progress *done,
                        uint64_t ended)
{
    const NpLaunch *launch = &launches->nodes[cursor.index].launch;
    bool passed = !launch->repeats && done && launch->time < done->latest;
    if (is_missed(launches, launch, done))
        return !launches->device_wide_ids;
    if (!passed && !launch->repeats && !launches->ever_lossy)
        return false;
    advance(launches, &cursor);
    const NpLaunch *successor = seek(launches, &cursor, launch->stream, launch->task);
    return successor && (passed || successor->time <= ended);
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

bool np_launches_take(NpLaunches *launches, uint32_t stream, uint32_t task, uint64_t ended,
                      NpLaunch *launch)
{
    Bucket *bucket = bucket_of(launches, stream, task);
    Cursor cursor = {bucket, 0, bucket->first};
    for (const NpLaunch *found; (found = seek(launches, &cursor, stream, task));) {
        Progress *done = np_map_put(&launches->streams, found->stream);
        if (is_outdated(launches, cursor, done, ended)) {
            give_up(launches, &cursor);
            continue;
        }
        *launch = *found;
        if (!found->repeats) {
            remove_node(launches, &cursor);
            if (done)
                note_progress(done, launch->time);
        }
        return true;
    }
    return false;
}

void np_launches_note_loss(NpLaunches *launches)
{
    launches->ever_lossy = launches->newly_lossy = true;
}

void np_launches_write_off(NpLaunches *launches, uint64_t missing_tasks)
{
    if (launches->newly_lossy)
        sweep(launches);
    if (launches->has_wanted_graph && missing_tasks > launches->explained)
        launches->lost += missing_tasks - launches->explained;
    launches->explained = missing_tasks;
}

uint64_t np_launches_count_wanted(const NpLaunches *launches)
{
    uint64_t count = 0;
    for (uint32_t i = 0; i < launches->capacity; i++)
        for (uint32_t index = launches->buckets[i].first; index;
             index = launches->nodes[index].next)
            count += is_owed(&launches->nodes[index].launch);
    return count;
}

uint64_t np_launches_take_lost(NpLaunches *launches)
{
    uint64_t lost = launches->lost;
    launches->lost = 0;
    return lost;
}
