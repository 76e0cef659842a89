#include "cli/top/watch.h"

#include <math.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "base/strv.h"
#include "capture/write/files.h"
#include "recorder/file-writes.h"
#include "recorder/snapshot.h"
#include "report/report.h"

#define SHORTEST_WINDOW_NS (2 * NP_NS_PER_S)
#define STEPS_IN_WINDOW 3
/* A job without steps in its window may have longer ones, so now and then all it keeps is read. */
#define SEARCH_PERIOD_US (60 * G_TIME_SPAN_SECOND)

/* What is remembered of a job between refreshes. */
typedef struct {
    int64_t window_ns;
    gint64 next_search_us;
} Pace;

struct NpTopWatch {
    const NpProcessList *processes;
    NpReportOptions options;
    int64_t window_ns;
    GHashTable *paces; /* Pace, by the id of each job of the latest refresh. */
};

/* The capture of one recorder's last seconds. */
typedef struct {
    NpRecorder *recorder;
    char *scratch, *capture;
    GError *error;
} Sample;

static GHashTable *new_paces(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

NpTopWatch *np_top_watch_new(const NpProcessList *processes, const NpSettings *settings,
                             int64_t window_ns)
{
    NpTopWatch *watch = g_new(NpTopWatch, 1);
    *watch = (NpTopWatch){processes,
                          {.plugins = np_registry_of(settings),
                           .fallback = np_settings_text(settings, "soc.fallback"),
                           .rank = NP_ALL_RANKS,
                           .quiet = true},
                          window_ns,
                          new_paces()};
    return watch;
}

void np_top_watch_free(NpTopWatch *watch)
{
    np_registry_free(watch->options.plugins);
    g_hash_table_unref(watch->paces);
    g_free(watch);
}

/* In the ring's folder the capture is mostly links, and it goes with the job if we are killed. */
static Sample take_sample(NpRecorder *recorder, int64_t window_ns)
{
    Sample sample = {recorder, g_build_filename(recorder->ring->folder, "top-XXXXXX", NULL)};
    G_GNUC_UNUSED g_auto(NpFileIdentity) own = np_act_as_owner(recorder->ring->folder);
    if (!g_mkdtemp(sample.scratch)) {
        np_fail_errno(&sample.error, "cannot write to %s", recorder->ring->folder);
        g_clear_pointer(&sample.scratch, g_free);
        return sample;
    }
    const NpSnapshotRequest request = {NP_TRIGGER_COMMAND, "for npuprof top", window_ns};
    g_autoptr(NpSnapshot) snapshot = np_snapshot_take(recorder, &request, &sample.error);
    if (snapshot)
        sample.capture = np_snapshot_save(snapshot, sample.scratch, &sample.error);
    return sample;
}

static void clear_sample(void *data)
{
    Sample *sample = data;
    G_GNUC_UNUSED g_auto(NpFileIdentity) own = np_act_as_owner(sample->recorder->ring->folder);
    if (sample->scratch)
        np_remove_tree(sample->scratch);
    /* Our files may have kept a job that ended just now from removing its emptied folder. */
    rmdir(sample->recorder->ring->folder);
    g_free(sample->scratch);
    g_free(sample->capture);
    g_clear_error(&sample->error);
}

static const NpDigest *find_capture(const NpReport *report, const Sample *sample)
{
    if (!report || !sample->capture)
        return NULL;
    g_autofree char *path = g_canonicalize_filename(sample->capture, NULL);
    NP_EACH (const NpDigest, capture, report->captures) {
        if (g_strcmp0(capture->path, path) == 0)
            return capture;
    }
    return NULL;
}

static NpTopHost host_of(const NpRecorder *recorder)
{
    int64_t step_ns = recorder->ring->state->usual_step_ns;
    return (NpTopHost){step_ns > 0 ? (double)step_ns : NAN, np_recorder_writes_files(recorder)};
}

/* A stopped process records nothing, so its capture would only mislead. */
static void add_rows(NpTopFrame *frame, const NpReport *report, const Sample *sample,
                     int64_t window_ns)
{
    const NpRecorder *recorder = sample->recorder;
    const NpDigest *capture = find_capture(report, sample);
    double rank = recorder->rank >= 0 ? recorder->rank : NAN;
    if (!np_recorder_is_running(recorder))
        return;
    if (np_recorder_is_suspended(recorder))
        np_top_frame_add_blank(frame, rank, recorder->pid, "stopped",
                               "a signal or a debugger has stopped its process")
            ->hung = true;
    else if (capture && capture->devices->len)
        np_top_frame_add(frame, report, capture, (double)window_ns, host_of(recorder));
    else if (capture)
        np_top_frame_add_blank(frame, rank, recorder->pid, "idle", "it has no device open");
    else
        np_top_frame_add_blank(frame, rank, recorder->pid, "unknown",
                               sample->error ? sample->error->message
                                             : "its records are unreadable");
}

/* What a window has shown of a job. */
typedef struct {
    double step_ns;         /* The longest of the ranks' usual steps, or NaN. */
    bool has_silent_device; /* It may be in a task that started before the window. */
} Coverage;

static void note_coverage(Coverage *coverage, const NpDigest *capture)
{
    NP_EACH (const NpDeviceDigest, device, capture->devices) {
        if (device->steps)
            coverage->step_ns = fmax(coverage->step_ns, device->steps->median_ns);
        coverage->has_silent_device |= !device->time && !device->unfinished->len;
    }
}

static Coverage add_job(const NpTopWatch *watch, NpTopFrame *frame, const GPtrArray *recorders,
                        int64_t window_ns)
{
    g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(Sample));
    g_array_set_clear_func(samples, clear_sample);
    g_autoptr(GPtrArray) paths = np_strv_new();
    for (guint i = 0; i < recorders->len; i++) {
        Sample sample = take_sample(recorders->pdata[i], window_ns);
        g_array_append_val(samples, sample);
        if (sample.capture)
            np_strv_add(paths, sample.capture);
    }
    g_auto(GStrv) captures = np_strv_end(paths);
    g_autoptr(NpReport) report =
        *captures ? np_report_new((const char *const *)captures, &watch->options, NULL) : NULL;
    Coverage coverage = {NAN};
    guint earlier_rows = frame->ranks->len;
    NP_EACH (const Sample, sample, samples) {
        add_rows(frame, report, sample, window_ns);
        const NpDigest *capture = find_capture(report, sample);
        if (capture)
            note_coverage(&coverage, capture);
        coverage.step_ns = fmax(coverage.step_ns, host_of(sample->recorder).step_ns);
    }
    np_top_frame_excuse_waiting(frame, earlier_rows);
    const NpRecorder *member = recorders->pdata[0];
    for (guint i = earlier_rows; i < frame->ranks->len; i++)
        ((NpTopRank *)np_list_at(frame->ranks, i))->job_id =
            g_strdup_printf("%08x", member->ring->state->job);
    return coverage;
}

static void add_paced_job(const NpTopWatch *watch, NpTopFrame *frame, const GPtrArray *recorders,
                          Pace *pace)
{
    int64_t keep_ns = ((const NpRecorder *)recorders->pdata[0])->keep_ns;
    guint earlier_rows = frame->ranks->len;
    Coverage coverage = add_job(watch, frame, recorders, pace->window_ns);
    bool seeks_steps = !watch->window_ns && isnan(coverage.step_ns) &&
                       g_get_monotonic_time() >= pace->next_search_us;
    if (keep_ns > pace->window_ns && (seeks_steps || coverage.has_silent_device)) {
        pace->next_search_us = g_get_monotonic_time() + SEARCH_PERIOD_US;
        np_list_cut(frame->ranks, &np_top_rank_schema, earlier_rows);
        coverage = add_job(watch, frame, recorders, keep_ns);
    }
    if (!watch->window_ns)
        pace->window_ns = (int64_t)fmax(SHORTEST_WINDOW_NS, STEPS_IN_WINDOW * coverage.step_ns);
}

/* Jobs that no launcher has told apart may still differ in their settings. */
static gpointer job_of(const NpRecorder *recorder)
{
    return GUINT_TO_POINTER(recorder->ring->state->job ^ g_str_hash(recorder->output));
}

/* Listing the folders of rings is cheaper than a look into every process, but finds only one's own.
 */
static GPtrArray *find_recorders(const NpProcessList *list)
{
    bool takes_other_users = geteuid() == 0 && !g_getenv("NPUPROF_POOL_DIR");
    g_autoptr(GArray) processes =
        list->named->len || takes_other_users ? np_process_list_find(list) : NULL;
    return np_recorders_find(processes);
}

/* Each job has a report of its own, so that no rank is blamed for another job's hang. */
NpTopFrame *np_top_watch_refresh(NpTopWatch *watch)
{
    g_autoptr(GPtrArray) recorders = find_recorders(watch->processes);
    g_autoptr(GHashTable) earlier = watch->paces;
    watch->paces = new_paces();
    NpTopFrame *frame = np_top_frame_new();
    for (guint first = 0; first < recorders->len; first++) {
        gpointer job = job_of(recorders->pdata[first]);
        if (g_hash_table_contains(watch->paces, job))
            continue;
        g_autoptr(GPtrArray) members = g_ptr_array_new();
        for (guint i = first; i < recorders->len; i++)
            if (job_of(recorders->pdata[i]) == job)
                g_ptr_array_add(members, recorders->pdata[i]);
        const Pace *known = g_hash_table_lookup(earlier, job);
        Pace *pace = g_new(Pace, 1);
        *pace = known ? *known : (Pace){watch->window_ns ? watch->window_ns : SHORTEST_WINDOW_NS};
        g_hash_table_insert(watch->paces, job, pace);
        add_paced_job(watch, frame, members, pace);
    }
    np_record_settle(&np_top_frame_schema, frame);
    return frame;
}
