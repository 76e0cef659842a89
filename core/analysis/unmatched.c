/*
 * Kernels that one side has and the other lacks. A stream runs in order, so at its two ends that
 * only shows where the capture began and stopped. Between two matched tasks it is a loss, and so
 * it is before the first, for a kernel that was launched while its device was being recorded.
 */
#include <inttypes.h>

#include "analysis/join.h"

#define TRACK_STREAM "compact.task_track"

/* A capture this short can lie wholly within one kernel, or within work that was queued before. */
#define BRIEF_CAPTURE_NS (250 * NP_NS_PER_MS)

typedef struct {
    uint32_t stream;
    bool has_begun;   /* The capture has: what follows is not its edge. */
    uint64_t pending; /* Unmatched since the last match. */
    uint32_t first_pending;
} StreamRow;

typedef struct {
    NpRowSet streams;
    uint64_t unmatched;
    uint64_t lost;
    uint32_t example_stream;
    uint32_t example_task;
} Holes;

static Holes new_holes(void)
{
    return (Holes){np_row_set(sizeof(StreamRow), sizeof(uint32_t))};
}

static void begin_stream(Holes *holes, uint32_t stream)
{
    StreamRow *row = np_row_set_get(&holes->streams, &stream);
    row->pending = row->has_begun ? row->pending : 0;
    row->has_begun = true;
}

static void add_to_holes(Holes *holes, uint32_t stream, uint32_t task, bool matched)
{
    StreamRow *row = np_row_set_get(&holes->streams, &stream);
    if (!matched) {
        holes->unmatched++;
        if (row->pending++ == 0)
            row->first_pending = task;
        return;
    }
    if (row->has_begun && row->pending > 0) {
        if (holes->lost == 0)
            *holes = (Holes){holes->streams, holes->unmatched, 0, stream, row->first_pending};
        holes->lost += row->pending;
    }
    row->has_begun = true;
    row->pending = 0;
}

/* Takes the holes. Records of `having` lack their partners in `lacking`. Either may be NULL. */
static void report(const NpDevice *device, Holes *holes, const NpStream *having,
                   const NpStream *lacking, const char *lack, const char *harmless)
{
    const char *aging = lacking && lacking->tally->aged_out ? ", or whose records aged out" : "";
    const NpFolder *folder = device->folder;
    g_autofree char *example = np_task_label(holes->example_stream, holes->example_task);
    np_row_set_clear(&holes->streams);
    if (having)
        having->tally->unmatched += (int64_t)holes->unmatched;
    if (holes->lost > 0)
        np_completeness_problem(folder->completeness, "%s: kernels %s: %" PRIu64 ", first %s",
                                folder->name, lack, holes->lost, example);
    if (holes->unmatched > holes->lost)
        np_completeness_note(folder->completeness, "%s: kernels %s: %" PRIu64 ", which %s%s",
                             folder->name, lack, holes->unmatched - holes->lost, harmless, aging);
}

static const NpTrackType *type_of(const NpHost *host, const NpLaunch *launch)
{
    const NpTrack *track = np_row_set_row(&host->tracks, launch->track);
    return np_row_set_row(&host->track_types, track->type);
}

/* A graph's kernels run only when it is replayed, and then not always all. */
static bool must_have_run(NpJoin *join, const NpLaunch *launch)
{
    const NpTrack *track = np_row_set_row(&join->host->tracks, launch->track);
    if (track->is_static || !type_of(join->host, launch)->computes)
        return false;
    NpNest nest = np_host_nest(join->host, (uint32_t)launch->thread - 1, launch->time_ns);
    return np_launch_model(join, launch, nest) == NP_NONE;
}

static void account_for_launches(NpJoin *join)
{
    const GArray *launches = join->launches->launches;
    Holes holes = new_holes();
    for (guint i = 0; i < launches->len; i++) {
        const NpLaunch *launch = &g_array_index(launches, NpLaunch, i);
        if (!launch->joined && !must_have_run(join, launch))
            continue;
        uint32_t stream = np_launch_stream(join, launch);
        if (!launch->joined && launch->time_ns >= join->reader->logged.start_ns)
            begin_stream(&holes, stream);
        add_to_holes(&holes, stream, launch->key.task, launch->joined);
    }
    report(join->reader->device, &holes, np_host_stream(join->host, TRACK_STREAM),
           join->reader->task_log, "launched but not in the task log", "ran outside the capture");
}

typedef struct {
    uint32_t lowest;
    uint32_t highest;
} IdRange;

static IdRange launched_ids(const NpJoin *join)
{
    IdRange range = {UINT32_MAX, 0};
    for (guint i = 0; i < join->launches->launches->len; i++) {
        const NpLaunch *launch = &g_array_index(join->launches->launches, NpLaunch, i);
        if (!((const NpTrack *)np_row_set_row(&join->host->tracks, launch->track))->is_static)
            range = (IdRange){MIN(range.lowest, launch->key.task),
                              MAX(range.highest, launch->key.task)};
    }
    return range;
}

/* Where ids are the device's, a task without its launch has no stream, but its id tells its turn.
 */
static void add_by_id(Holes *holes, IdRange launched, uint32_t task)
{
    holes->unmatched++;
    if (task > launched.lowest && task < launched.highest && holes->lost++ == 0) {
        holes->example_stream = NPUPROF_NO_STREAM;
        holes->example_task = task;
    }
}

static void add_task(const NpJoin *join, Holes *holes, IdRange launched, const NpTask *task,
                     uint32_t roles)
{
    const uint32_t kernel =
        NP_TASK_UNEXPLAINED | NP_TASK_AI_CORE | NP_TASK_AI_CPU | NP_TASK_COMPUTE;
    if (!(roles & kernel) || task->parent || task->replay)
        return;
    if (!join->reader->traits->device_wide_task_ids)
        add_to_holes(holes, task->stream, task->id, !(roles & NP_TASK_UNEXPLAINED));
    else if (roles & NP_TASK_UNEXPLAINED)
        add_by_id(holes, launched, task->id);
}

/* Whether a stream may be absent merely because nothing happened in the time. */
static bool is_brief(const NpJoin *join)
{
    const NpCapture *capture = join->host->profile->capture;
    return capture->accounted && capture->end_ns - capture->start_ns < BRIEF_CAPTURE_NS;
}

static void account_for_tasks(const NpJoin *join)
{
    const NpDeviceReader *reader = join->reader;
    const NpDevice *device = reader->device;
    IdRange launched = launched_ids(join);
    Holes launches = new_holes();
    Holes counters = new_holes();
    for (uint32_t i = 0; i < device->task_count; i++) {
        const NpTask *task = &device->tasks[i];
        uint32_t roles = ((const NpTaskInfo *)np_row_set_row(&join->infos, task->info))->roles;
        add_task(join, &launches, launched, task, roles);
        if (device->counters && roles & NP_TASK_AI_CORE && roles & NP_TASK_OPERATOR)
            add_to_holes(&counters, task->stream, task->id, task->counters != NP_NONE);
    }
    const NpStream *tracks = np_host_stream(join->host, TRACK_STREAM);
    if (launches.unmatched > 0 && !tracks && !is_brief(join))
        np_completeness_problem(device->folder->completeness,
                                "host/aging." TRACK_STREAM ": missing, so no task of %s has a name",
                                device->folder->name);
    report(device, &launches, reader->task_log, tracks, "with no launch record",
           "were launched outside the capture or by the device itself");
    report(device, &counters, NULL, reader->counter_log, "with no counters",
           "ran as counting began or ended");
}

static bool launched_any(const NpHost *host, const NpLaunches *device, uint32_t roles)
{
    for (guint i = 0; i < device->launches->len; i++)
        if (type_of(host, &g_array_index(device->launches, NpLaunch, i))->roles & roles)
            return true;
    return false;
}

static bool ran_on_ai_core(const NpJoin *join)
{
    const NpDevice *device = join->reader->device;
    for (uint32_t i = 0; i < device->task_count; i++)
        if (((const NpTaskInfo *)np_row_set_row(&join->infos, device->tasks[i].info))->roles &
            NP_TASK_AI_CORE)
            return true;
    return false;
}

void np_join_account(NpJoin *join)
{
    const NpDeviceReader *reader = join->reader;
    const NpFolder *folder = reader->device->folder;
    bool has_counters = reader->counter_log && reader->counter_log->tally->kept > 0;
    if (!reader->task_log && (has_counters || !is_brief(join))) {
        if (join->launches->launches->len > 0)
            np_completeness_problem(folder->completeness,
                                    "%s/data: tasks were launched, but there is no task log",
                                    folder->name);
        return;
    }
    account_for_launches(join);
    account_for_tasks(join);
    if (reader->counters_asked && !reader->device->counters && !has_counters &&
        launched_any(join->host, join->launches, NP_TASK_AI_CORE) &&
        (ran_on_ai_core(join) || !join->host->profile->capture->accounted))
        np_completeness_problem(folder->completeness,
                                "%s/data: counters were asked for, but the device delivered none",
                                folder->name);
}

void np_join_account_for_absent_devices(NpJoin *join)
{
    const NpHost *host = join->host;
    const NpCapture *capture = host->profile->capture;
    for (guint i = 0; i < host->launches.rows->len; i++) {
        const NpLaunches *launches = np_row_set_row(&host->launches, i);
        bool present = false;
        for (guint k = 0; k < capture->devices->len; k++)
            present |=
                (uint32_t)((NpFolder *)capture->devices->pdata[k])->device == launches->device;
        if (present || launches->launches->len == 0)
            continue;
        if (capture->devices->len == 0 && host->profile->plugin)
            np_completeness_problem(capture->completeness,
                                    "device_%" PRIu32
                                    ": tasks were launched on it, but it has no folder",
                                    launches->device);
        else
            np_completeness_note(capture->completeness,
                                 "device_%" PRIu32
                                 ": tasks were launched on it, but it was not recorded",
                                 launches->device);
    }
}
