#include "recorder/watcher.h"

#include "base/guest.h"
#include "base/log.h"
#include "base/wait.h"
#include "capture/write/files.h"
#include "capture/write/pool-folder.h"
#include "capture/write/recover.h"
#include "capture/write/unfinished-mark.h"
#include "recorder/file-writes.h"
#include "recorder/incident.h"
#include "recorder/keep.h"
#include "recorder/triggers.h"

#include <sys/stat.h>
#include <unistd.h>

#define TICK_NS (100 * NP_NS_PER_MS)
#define FLUSH_PATIENCE_NS NP_NS_PER_S
#define PROGRAM_COOLDOWN_NS NP_NS_PER_S
/* When one rank has died, its launcher ends the others. Within this time that is one incident. */
#define JOB_DEATH_NS (60 * NP_NS_PER_S)

enum {
    UNSAVED_RING_SECONDS = 24 * 3600,
    UNBORN_RING_SECONDS = 60,
};

typedef struct {
    NpRecorder *recorder;
    NpRingState *state;
    NpTriggers *triggers;
    NpFileWrites file_writes;
    uint32_t program_requests; /* How many of the program's requests have been served. */
    /* Until when each trigger is silent, on CLOCK_MONOTONIC. */
    int64_t slow_step_due_ns, hang_due_ns, program_due_ns;
    int64_t program_cooldown_ns;

    /* Another rank's death, and the snapshot that we took for it. */
    char *death_incident, *death_snapshot;
    int64_t death_ns;
} Watcher;

/* Only this rank's watcher knows that its host is busy with a checkpoint, and so is not stuck. */
static char *complete_reason(const NpRecorder *recorder, const NpSnapshotRequest *request)
{
    if (!g_str_equal(request->peer_trigger ?: request->trigger, NP_TRIGGER_HANG) ||
        recorder->rank < 0 || !np_recorder_writes_files(recorder))
        return g_strdup(request->reason);
    return g_strdup_printf("%s; the host of rank %d " NP_WRITING_FILES, request->reason,
                           recorder->rank);
}

/* Returns its path, or NULL after a message. `incident` may be NULL. */
static char *save(NpRecorder *recorder, NpSnapshotRequest request, const char *incident)
{
    g_autofree char *reason = complete_reason(recorder, &request);
    request.reason = reason;
    np_recorder_wait_for_flush(recorder, np_recorder_ask_for_flush(recorder),
                               np_now_ns() + FLUSH_PATIENCE_NS);
    g_autoptr(GError) error = NULL;
    request.may_be_deleted = true;
    g_autoptr(NpSnapshot) snapshot = np_snapshot_take(recorder, &request, &error);
    char *path =
        snapshot ? np_snapshot_keep(&snapshot, recorder, &request, incident, &error) : NULL;
    g_autofree char *folder = g_build_filename(recorder->output, incident, NULL);
    if (!path)
        np_log("%s, but there is no snapshot: %s", reason, error->message);
    else if (!request.peer_trigger)
        np_log("%s; a snapshot is in %s", reason, incident ? folder : path);
    return path;
}

/* All ranks rest after an incident, whoever saw it first, or they would take turns to fire. */
static void begin_cooldown(Watcher *watcher, const char *trigger)
{
    int64_t due_ns = np_now_ns() + watcher->state->settings.cooldown_ns;
    if (g_str_equal(trigger, NP_TRIGGER_SLOW_STEP))
        watcher->slow_step_due_ns = due_ns;
    if (g_str_equal(trigger, NP_TRIGGER_HANG))
        watcher->hang_due_ns = due_ns;
}

static bool fire(Watcher *watcher, const char *trigger, const char *reason)
{
    begin_cooldown(watcher, trigger);
    g_autoptr(GError) error = NULL;
    g_autoptr(NpIncident) incident = np_incident_open(watcher->recorder, trigger, reason, &error);
    if (!incident)
        np_log("%s, but there is no snapshot: %s", reason, error->message);
    g_autofree char *path =
        incident ? save(watcher->recorder, (NpSnapshotRequest){trigger, reason}, incident->name)
                 : NULL;
    return path != NULL;
}

static void join_peers(Watcher *watcher)
{
    g_autoptr(NpIncident) incident = np_incident_find(watcher->recorder);
    if (!incident)
        return;
    begin_cooldown(watcher, incident->trigger);
    g_autofree char *path = save(
        watcher->recorder,
        (NpSnapshotRequest){NP_TRIGGER_PEER, incident->reason, .peer_trigger = incident->trigger},
        incident->name);
    if (!path || !g_str_equal(incident->trigger, NP_TRIGGER_DEATH))
        return;
    g_free(watcher->death_incident);
    g_free(watcher->death_snapshot);
    watcher->death_incident = g_steal_pointer(&incident->name);
    watcher->death_snapshot = g_steal_pointer(&path);
    watcher->death_ns = np_now_ns();
}

static void serve_program(Watcher *watcher)
{
    uint32_t requests = watcher->state->program_requests;
    if (requests == watcher->program_requests)
        return;
    watcher->program_requests = requests;
    /* A call in a loop would keep the disk busy, so the rest doubles while the calls keep coming.
     */
    bool keeps_asking = np_now_ns() < watcher->program_due_ns + watcher->program_cooldown_ns;
    int64_t doubled_ns =
        MIN(2 * watcher->program_cooldown_ns, watcher->state->settings.cooldown_ns);
    watcher->program_cooldown_ns = MAX(keeps_asking ? doubled_ns : 0, PROGRAM_COOLDOWN_NS);
    g_autofree char *given =
        g_strndup(watcher->state->program_reason, sizeof watcher->state->program_reason);
    g_autofree char *reason = g_strconcat("the program asked", *given ? ": " : "", given, NULL);
    g_free(save(watcher->recorder, (NpSnapshotRequest){NP_TRIGGER_PROGRAM, reason}, NULL));
    watcher->program_due_ns = np_now_ns() + watcher->program_cooldown_ns;
}

static void check_triggers(Watcher *watcher, bool is_running)
{
    int64_t now = np_now_ns();
    if (now >= watcher->program_due_ns || !is_running)
        serve_program(watcher);
    np_triggers_update(watcher->triggers, now);
    g_autofree char *slow = np_triggers_take_slow_step(watcher->triggers);
    if (slow && now >= watcher->slow_step_due_ns)
        fire(watcher, NP_TRIGGER_SLOW_STEP, slow);
    /* A hang that begins in a cooldown is still there after it. */
    g_autofree char *hang =
        is_running && now >= watcher->hang_due_ns ? np_triggers_take_hang(watcher->triggers) : NULL;
    if (hang)
        fire(watcher, NP_TRIGGER_HANG, hang);
}

/* NULL unless the job's end calls for a snapshot. */
static char *describe_death(const NpRingState *state)
{
    if (!state->settings.death || (state->exited && state->exit_status == 0))
        return NULL;
    return state->exited ? g_strdup_printf("the program exited with status %d", state->exit_status)
                         : g_strdup("the program was killed, or crashed");
}

/* False if a snapshot was due and could not be saved. */
static bool attend_end(Watcher *watcher)
{
    g_autofree char *death = describe_death(watcher->state);
    if (!death) {
        join_peers(watcher);
        return true;
    }
    if (!watcher->death_incident || np_now_ns() - watcher->death_ns > JOB_DEATH_NS)
        return fire(watcher, NP_TRIGGER_DEATH, death);
    g_autofree char *path = save(watcher->recorder, (NpSnapshotRequest){NP_TRIGGER_DEATH, death},
                                 watcher->death_incident);
    if (path)
        np_remove_tree(watcher->death_snapshot);
    return true;
}

/* The state goes last, since a job that is exiting takes its absence to mean that we are done. */
static void remove_ring(const NpRing *ring)
{
    g_autoptr(NpUnfinishedMark) mark = np_unfinished_mark_read(ring->capture, NULL);
    np_remove_tree(ring->capture);
    if (mark && !ring->state->exited)
        np_sweep_pool(mark->pool);
    np_sweep_pools(FALSE);
    np_remove_tree(ring->folder);
}

static void *wake_at_death(void *data)
{
    NpRing *ring = data;
    np_ring_wait_for_job(ring);
    np_shared_count_raise(&ring->state->news);
    return NULL;
}

void np_watch(NpRecorder *recorder)
{
    g_autoptr(NpTriggers) triggers = np_triggers_new(recorder);
    Watcher watcher = {recorder, recorder->ring->state, triggers};
    pthread_t thread;
    if (np_thread_start(&thread, "npuprof-death", wake_at_death, recorder->ring))
        pthread_detach(thread);
    for (bool is_running = true; is_running;) {
        uint32_t news = watcher.state->news;
        watcher.state->watcher_rounds++;
        is_running = np_recorder_is_running(recorder);
        check_triggers(&watcher, is_running);
        if (is_running) {
            np_file_writes_update(&watcher.file_writes, recorder);
            join_peers(&watcher);
            np_shared_count_wait(&watcher.state->news, news, TICK_NS);
        }
    }
    if (attend_end(&watcher))
        remove_ring(recorder->ring);
    g_free(watcher.death_incident);
    g_free(watcher.death_snapshot);
}

static bool is_older_than(const char *path, time_t seconds)
{
    struct stat status;
    return stat(path, &status) == 0 && time(NULL) - status.st_mtime > seconds;
}

static void attend_orphan(NpRecorder *recorder)
{
    const NpRingState *state = recorder->ring->state;
    g_autofree char *death = describe_death(state);
    g_autofree char *incident = np_incident_late_name(recorder);
    /* The job may have been another container's, which had other folders. */
    g_autofree char *above = g_path_get_dirname(recorder->output);
    g_autofree char *path =
        death && g_file_test(above, G_FILE_TEST_IS_DIR)
            ? save(recorder, (NpSnapshotRequest){NP_TRIGGER_DEATH, death}, incident)
            : NULL;
    if (!death || path ||
        time(NULL) - state->writer_state.unix_ns / NP_NS_PER_S > UNSAVED_RING_SECONDS)
        remove_ring(recorder->ring);
}

void np_watch_orphans(void)
{
    g_auto(GStrv) folders = np_ring_list();
    for (char **folder = folders; *folder; folder++) {
        g_autoptr(NpRecorder) recorder = np_recorder_open(*folder, NULL);
        g_autofree char *capture = g_build_filename(*folder, NP_RING_CAPTURE, NULL);
        if (!recorder && access(capture, F_OK) != 0 && is_older_than(*folder, UNBORN_RING_SECONDS))
            np_remove_tree(*folder);
        int claim =
            recorder && !np_ring_job_is_alive(recorder->ring) ? np_ring_claim(recorder->ring) : -1;
        if (claim < 0)
            continue;
        if (access(*folder, F_OK) == 0) /* Its watcher may have just finished. */
            attend_orphan(recorder);
        close(claim);
    }
}
