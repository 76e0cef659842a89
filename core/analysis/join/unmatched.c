#include "analysis/join/unmatched.h"

#include <inttypes.h>

#include "analysis/device/counter-values.h"
#include "capture/layouts.h"

/* A capture this short can lie wholly within one kernel, or within work that was queued before. */
#define BRIEF_CAPTURE_NS (250 * NP_NS_PER_MS)

typedef struct {
    uint32_t stream;
    bool has_begun;   /* The capture has: what follows is not its edge. */
    uint64_t pending; /* Unmatched since the last match. */
    uint32_t first_pending;
} StreamRow;

static NpHoles new_holes(void)
{
    return (NpHoles){np_row_set(sizeof(StreamRow), sizeof(uint32_t))};
}

NpUnmatched np_unmatched(const NpDeviceOutline *outline, const NpPass *pass)
{
    return (NpUnmatched){
        .outline = outline,
        .partial = pass->partial,
        .logged_from_ns = INT64_MAX,
        .without_task = new_holes(),
        .without_launch = new_holes(),
        .without_counters = new_holes(),
        .lowest_id = UINT32_MAX,
    };
}

void np_unmatched_clear(NpUnmatched *unmatched)
{
    np_row_set_clear(&unmatched->without_task.streams);
    np_row_set_clear(&unmatched->without_launch.streams);
    np_row_set_clear(&unmatched->without_counters.streams);
}

static StreamRow *find_stream(NpHoles *holes, uint32_t stream)
{
    if (holes->streams.rows->len == 0 ||
        ((StreamRow *)np_row_set_row(&holes->streams, holes->last_stream))->stream != stream)
        holes->last_stream = np_row_set_add(&holes->streams, &stream);
    return np_row_set_row(&holes->streams, holes->last_stream);
}

static void add_to_holes(NpHoles *holes, uint32_t stream, uint32_t task, bool matched)
{
    StreamRow *row = find_stream(holes, stream);
    if (!matched) {
        holes->unmatched++;
        if (row->pending++ == 0)
            row->first_pending = task;
        return;
    }
    if (row->has_begun && row->pending > 0) {
        if (holes->lost == 0) {
            holes->example_stream = stream;
            holes->example_task = row->first_pending;
        }
        holes->lost += row->pending;
    }
    row->has_begun = true;
    row->pending = 0;
}

void np_unmatched_add_launch(NpUnmatched *unmatched, const NpHostLaunch *launch)
{
    /* A graph's kernels run only when it is replayed, and then not always all. */
    bool must_run =
        !launch->is_static && launch->traits & NP_TYPE_COMPUTES && launch->model == NP_NONE;
    bool has_run = launch->indexed.has_run;
    if (launch->traits & NP_TYPE_MAINTENANCE || (!has_run && !must_run))
        return;
    /* A snapshot has the launches from before its window, for those that ran inside it. */
    if (!has_run && launch->indexed.time_ns < unmatched->outline->input.window_start_ns)
        return;
    if (!has_run && launch->indexed.time_ns >= unmatched->logged_from_ns) {
        StreamRow *row = find_stream(&unmatched->without_task, launch->stream);
        row->pending = row->has_begun ? row->pending : 0;
        row->has_begun = true;
    }
    add_to_holes(&unmatched->without_task, launch->stream, launch->indexed.key.task, has_run);
}

/* Where ids are the device's, a task without its launch has no stream, but its id tells its turn.
 */
static void add_by_id(NpUnmatched *unmatched, uint32_t task)
{
    NpHoles *holes = &unmatched->without_launch;
    holes->unmatched++;
    if (task > unmatched->lowest_id && task < unmatched->highest_id && holes->lost++ == 0) {
        holes->example_stream = NPUPROF_NO_STREAM;
        holes->example_task = task;
    }
}

void np_unmatched_add_task(NpUnmatched *unmatched, uint32_t stream, uint32_t task, uint32_t flags)
{
    const uint32_t kernel =
        NP_TASK_UNEXPLAINED | NP_TASK_AI_CORE | NP_TASK_AI_CPU | NP_TASK_COMPUTE;
    unmatched->ran_on_ai_core |= flags & NP_TASK_AI_CORE;
    unmatched->has_counters |= flags & NP_TASK_COUNTED;
    if (flags & NP_TASK_AI_CORE && flags & NP_TASK_OPERATOR)
        add_to_holes(&unmatched->without_counters, stream, task, flags & NP_TASK_COUNTED);
    if (!(flags & kernel) || flags & (NP_TASK_PARENT | NP_TASK_REPLAY))
        return;
    if (!unmatched->outline->input.decoder->traits->device_wide_task_ids)
        add_to_holes(&unmatched->without_launch, stream, task, !(flags & NP_TASK_UNEXPLAINED));
    else if (flags & NP_TASK_UNEXPLAINED)
        add_by_id(unmatched, task);
}

/* Whether records are missing from the stream for a reason other than their age. */
static bool has_lost_records(const NpStream *stream)
{
    return stream &&
           (stream->counts->cut_short ||
            (np_stream_has_losses(stream) && !stream->counts->aged_out) ||
            np_completeness_lost_device(stream->folder->completeness, stream->folder->device));
}

/* Records of `having` lack their partners in `lacking`. Either may be NULL. */
static void report(const NpUnmatched *unmatched, const NpHoles *holes, const NpStream *having,
                   const NpStream *lacking, const char *lack, const char *harmless)
{
    const NpFolder *folder = unmatched->outline->info.folder;
    uint64_t at_edges = unmatched->partial ? 0 : holes->unmatched - holes->lost;
    g_autofree char *example = np_task_id_label(holes->example_stream, holes->example_task);
    if (having)
        having->counts->unmatched += (int64_t)(holes->lost + at_edges);
    if (holes->lost > 0)
        np_completeness_problem_in(folder->completeness, NP_PROBLEM_IN_JOIN,
                                   "%s: kernels %s: %" PRIu64 ", first %s", folder->name, lack,
                                   holes->lost, example);
    if (at_edges > 0 && has_lost_records(lacking))
        np_completeness_note(folder->completeness,
                             "%s: kernels %s: %" PRIu64 ", as records are missing from %s",
                             folder->name, lack, at_edges, lacking->counts->stream);
    else if (at_edges > 0 && holes != &unmatched->without_launch &&
             np_completeness_lost_device(folder->completeness, folder->device))
        np_completeness_note(folder->completeness,
                             "%s: kernels %s: %" PRIu64 ", as the device was lost first",
                             folder->name, lack, at_edges);
    else if (at_edges > 0)
        np_completeness_note(folder->completeness, "%s: kernels %s: %" PRIu64 ", which %s%s",
                             folder->name, lack, at_edges, harmless,
                             lacking && lacking->counts->aged_out ? ", or whose records aged out"
                                                                  : "");
}

/* Whether a stream may be absent merely because nothing happened in the time. */
static bool is_brief(const NpCapture *capture)
{
    return capture->accounted && capture->end_ns - capture->start_ns < BRIEF_CAPTURE_NS;
}

/* Queued work and graphs can keep a device busy for any time without a launch. */
static bool should_have_launches(const NpHostInput *host)
{
    return !host->capture->accounted ||
           (!is_brief(host->capture) && np_host_input_stream(host, NP_BASIC_INFO_STREAM, false));
}

static void account_for_tasks(const NpUnmatched *unmatched, const NpHostInput *host,
                              const NpStream *task_log, const NpStream *counter_log)
{
    const NpFolder *folder = unmatched->outline->info.folder;
    const NpStream *tracks = np_host_input_any_stream(host, NP_TRACKS_STREAM);
    report(unmatched, &unmatched->without_task, tracks, task_log,
           "launched but not in the task log", "ran outside the capture");
    if (unmatched->without_launch.unmatched > 0 && !tracks && should_have_launches(host))
        np_completeness_problem(
            folder->completeness,
            "host/aging." NP_TRACKS_STREAM ": missing, so no task of %s has a name", folder->name);
    report(unmatched, &unmatched->without_launch, task_log, tracks, "with no launch record",
           "were launched outside the capture or by the device itself");
    if (unmatched->has_counters || unmatched->outline->counter_order == NP_COUNTERS_IN_TURN)
        report(unmatched, &unmatched->without_counters, NULL, counter_log, "with no counters",
               "ran as counting began or ended");
    if (unmatched->without_description > 0)
        np_completeness_note(folder->completeness,
                             "%s: kernels with no description: %" PRIu64
                             ", which are listed without their type",
                             folder->name, unmatched->without_description);
}

void np_unmatched_account(NpUnmatched *unmatched, const NpHostInput *host)
{
    const NpDeviceOutline *outline = unmatched->outline;
    const NpFolder *folder = outline->info.folder;
    const NpStream *task_log = np_device_input_stream(&outline->input, NPUPROF_STREAM_TASK_LOG);
    const NpStream *counter_log =
        outline->columns ? np_device_input_stream(&outline->input, NPUPROF_STREAM_COUNTERS) : NULL;
    bool has_records = counter_log && counter_log->counts->kept > 0;
    if (!task_log && (has_records || !is_brief(host->capture))) {
        if (unmatched->launched)
            np_completeness_problem(folder->completeness,
                                    "%s/data: tasks were launched, but there is no task log",
                                    folder->name);
        return;
    }
    account_for_tasks(unmatched, host, task_log, counter_log);
    if (outline->columns && np_counters_are_asked(folder) && !has_records &&
        unmatched->launched_on_ai_core && (unmatched->ran_on_ai_core || !host->capture->accounted))
        np_completeness_problem(folder->completeness,
                                "%s/data: counters were asked for, but the device delivered none",
                                folder->name);
}

void np_account_for_absent_device(const NpHostInput *host, uint32_t device)
{
    const NpCapture *capture = host->capture;
    for (guint i = 0; i < capture->devices->len; i++)
        if ((uint32_t)((NpFolder *)capture->devices->pdata[i])->device == device)
            return;
    /* An account names the folders that are lost. The chip may have had no plugin at the time. */
    if (capture->devices->len == 0 && host->traits && !capture->accounted)
        np_completeness_problem(
            capture->completeness,
            "device_%" PRIu32 ": tasks were launched on it, but it has no folder", device);
    else
        np_completeness_note(
            capture->completeness,
            "device_%" PRIu32 ": tasks were launched on it, but it was not recorded", device);
}
