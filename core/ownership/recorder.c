#include "ownership/recorder.h"

#include "base/detach.h"
#include "base/guest.h"
#include "base/log.h"
#include "base/paths.h"
#include "base/wait.h"
#include "bus/callbacks.h"
#include "bus/lock.h"
#include "capture/write/files.h"
#include "config/table.h"
#include "config/vendor.h"
#include "ownership/session.h"

#include <unistd.h>

#define WATCHER_PROGRAM "lib/npuprof/npuprof-recorder"
#define LONGEST_FLUSH_PERIOD_NS NP_NS_PER_S
/*
 * How long an exit waits for the watcher's last snapshot. A container ends with its first process,
 * and takes it along.
 */
#define EXIT_PATIENCE_NS (10 * NP_NS_PER_S)

enum {
    WATCHER_STARTS_MAX = 8
};

static struct {
    /* Guarded by the control lock. */
    NpSettings *files; /* NULL unless they ask for a recorder. */
    bool has_tried;
    NpSession session;
    pthread_t thread;
    bool has_thread;

    NpRing *_Atomic ring; /* It stays mapped for good, since any thread may ask for a snapshot. */
    atomic_bool stopping;
    int watcher_starts; /* Only the thread uses it, while that runs. */
} recorder;

void np_recorder_configure(const NpSettings *files)
{
    g_clear_pointer(&recorder.files, np_settings_free);
    if (np_settings_flag(files, "recorder.keep"))
        recorder.files = np_settings_copy(files);
}

static void describe_ring(const NpSettings *files, NpRingSettings *ring)
{
    *ring = (NpRingSettings){
        .size = (uint64_t)np_settings_number(files, "recorder.size") << 20,
        .keep_ns = np_settings_time_ns(files, "recorder.keep"),
        .slow_step = (uint64_t)np_settings_number(files, "recorder.slow_step"),
        .stall_ns = np_settings_time_ns(files, "recorder.stall"),
        .hang_ns = np_settings_time_ns(files, "recorder.hang"),
        .cooldown_ns = np_settings_time_ns(files, "recorder.cooldown"),
        .folder_limit = (uint64_t)np_settings_number(files, "output.folder_limit") << 20,
        .death = np_settings_flag(files, "recorder.death"),
    };
    g_autofree char *output = np_settings_output_dir(files);
    g_strlcpy(ring->output, output, sizeof ring->output);
    g_strlcpy(ring->step_range, np_settings_text(files, "recorder.step_range"),
              sizeof ring->step_range);
    g_strlcpy(ring->plugins_path, np_settings_text(files, "plugins.path"),
              sizeof ring->plugins_path);
    g_strlcpy(ring->fallback_plugin, np_settings_text(files, "soc.fallback"),
              sizeof ring->fallback_plugin);
}

/* [collect] is the main capture's. The recorder takes no counters, which only one can choose. */
static NpSettings *choose_what_to_record(const NpSettings *files)
{
    static const char *const inherited[] = {"plugins.", "soc.", "module.", "channel.",
                                            "collect.mstx_domain_"};
    const char *const chosen[][2] = {
        {"collect.task_time", np_settings_text(files, "recorder.task_time")},
        {"collect.msproftx", "on"},
        {"collect.ai_core", "off"},
    };
    NpSettings *settings = np_settings_copy(files);
    g_auto(GStrv) keys = np_settings_keys(files);
    for (char **key = keys; *key; key++) {
        bool is_inherited = false;
        for (size_t i = 0; i < G_N_ELEMENTS(inherited); i++)
            is_inherited |= g_str_has_prefix(*key, inherited[i]);
        if (!is_inherited && np_settings_origin(files, *key))
            np_settings_set(settings, *key, np_settings_row(files, *key)->initial, NULL, NULL);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(chosen); i++)
        np_settings_set(settings, chosen[i][0], chosen[i][1], NULL, NULL);
    np_settings_stop_samplers(settings, true);
    np_settings_stop_samplers(settings, false);
    np_settings_apply_filters(settings);
    return settings;
}

/* Starts one if the ring has none: at first, and again if it was killed. */
static void ensure_watcher(const NpRing *ring)
{
    int claim = recorder.watcher_starts < WATCHER_STARTS_MAX ? np_ring_claim(ring) : -1;
    if (claim < 0)
        return;
    g_autofree char *program = np_installed_path(WATCHER_PROGRAM);
    g_auto(GStrv) environment = g_environ_unsetenv(g_get_environ(), "LD_PRELOAD");
    /* `npuprof record` would take it for a part of the job that runs on. */
    environment = g_environ_unsetenv(environment, "PROFILER_SAMPLECONFIG");
    recorder.watcher_starts++;
    if (!np_run_detached((char *[]){program, ring->folder, NULL}, environment, claim)) {
        np_log("cannot run %s: %s; only 'npuprof snapshot' takes snapshots", program,
               g_strerror(errno));
        recorder.watcher_starts = WATCHER_STARTS_MAX;
    }
    close(claim);
}

/* A device may hold records back for any time, and those outside cannot ask it for them. */
static void *flush_devices(void *capture)
{
    const NpRing *ring = recorder.ring;
    NpRingState *state = ring->state;
    int64_t period_ns = MIN(state->settings.keep_ns / 4, LONGEST_FLUSH_PERIOD_NS);
    for (uint32_t served = 0, rounds = 0;;) {
        np_thread_begin_idle();
        np_shared_count_wait(&state->flushes_asked, served, period_ns);
        np_thread_end_idle();
        uint32_t asked = state->flushes_asked;
        if (recorder.stopping)
            return NULL;
        np_file_capture_refresh(capture, asked != served);
        np_shared_count_set(&state->flushes_done, served = asked);
        if (state->watcher_rounds == rounds)
            ensure_watcher(ring);
        rounds = state->watcher_rounds;
    }
}

static void stop_flushing(void)
{
    if (!recorder.has_thread)
        return;
    recorder.stopping = true;
    np_shared_count_raise(&recorder.ring->state->flushes_asked);
    pthread_join(recorder.thread, NULL);
    recorder.has_thread = false;
}

/* The watcher removes the ring. Without one, a failed job leaves it to the next job's watcher. */
static void wait_for_watcher(const NpRing *ring)
{
    int64_t deadline_ns = np_now_ns() + EXIT_PATIENCE_NS;
    while (access(ring->folder, F_OK) == 0 && np_now_ns() < deadline_ns) {
        int claim = np_ring_claim(ring);
        if (claim >= 0) {
            if (ring->state->exit_status == 0)
                np_remove_tree(ring->folder);
            close(claim);
            return;
        }
        g_usleep(500);
    }
}

static void end(NpLifecycle *self G_GNUC_UNUSED)
{
    NpRing *ring = recorder.ring;
    if (!recorder.session.capture || recorder.session.changing)
        return;
    int status = np_lifecycle_exit_status();
    if (status == NP_EXIT_BY_SIGNAL) {
        /* The process may outlive the signal. If it does not, the watcher sees a death. */
        np_file_capture_flush(recorder.session.capture);
        return;
    }
    stop_flushing();
    np_callbacks_note_exit();
    np_session_stop(&recorder.session);
    ring->state->exit_status = status;
    ring->state->exited = true;
    np_shared_count_raise(&ring->state->news);
    wait_for_watcher(ring);
}

/* A child that opens a device gets a recorder of its own. */
static void leave_to_parent(NpLifecycle *self G_GNUC_UNUSED)
{
    recorder.ring = NULL;
    recorder.has_tried = recorder.has_thread = false;
    recorder.watcher_starts = 0;
}

static NpLifecycle lifecycle = {.exit = end, .fork = leave_to_parent, .ends_at_quick_exit = true};

static NpRing *create_ring(void)
{
    NpRingSettings wanted;
    describe_ring(recorder.files, &wanted);
    g_autoptr(GError) error = NULL;
    NpRing *ring = np_ring_create(&wanted, &error);
    if (!ring)
        np_log("the recorder is off: %s", error->message);
    else if (ring->state->settings.size < wanted.size)
        np_log("the recorder keeps at most %u MB, to leave room for the job; set NPUPROF_POOL_DIR "
               "to a local folder with more",
               (unsigned)(ring->state->settings.size >> 20));
    return ring;
}

void np_recorder_start(void)
{
    if (!recorder.files || recorder.has_tried)
        return;
    recorder.has_tried = true;
    NpRing *ring = create_ring();
    if (!ring)
        return;
    g_autoptr(NpSettings) settings = choose_what_to_record(recorder.files);
    np_session_arm(&recorder.session, &(NpSessionRequest){
                                          .asker = NP_ASKED_BY_RECORDER,
                                          .settings = settings,
                                          .bits = np_settings_switch(settings),
                                          .devices = NP_EVERY_DEVICE,
                                          .ring = ring,
                                      });
    recorder.ring = ring;
    if (!np_session_start(&recorder.session, NP_EVERY_DEVICE)) {
        np_remove_tree(ring->folder);
        ring->state->exited = true;
        return;
    }
    np_lifecycle_start(&lifecycle);
    ensure_watcher(ring);
    recorder.stopping = false;
    recorder.has_thread = np_thread_start_restartable(&recorder.thread, "npuprof-flush",
                                                      flush_devices, recorder.session.capture);
    if (!recorder.has_thread)
        np_log("cannot start a thread, so snapshots will lack what the devices still hold");
}

bool np_recorder_request_snapshot(const char *reason)
{
    const NpRing *ring = recorder.ring;
    if (!ring || ring->state->exited)
        return false;
    NpRingState *state = ring->state;
    np_tables_lock();
    g_strlcpy(state->program_reason, reason ?: "", sizeof state->program_reason);
    state->program_requests++;
    np_tables_unlock();
    np_shared_count_raise(&state->news);
    return true;
}

bool np_recorder_is_wanted(void)
{
    g_autoptr(NpSettings) files = np_settings_load(NULL, NULL);
    return files && np_settings_flag(files, "recorder.keep");
}

void np_recorder_note_step(uint64_t optimizer, int64_t duration_ns)
{
    const NpRing *ring = recorder.ring;
    if (!ring)
        return;
    NP_TABLES_SCOPE;
    NpRingStep *step = &ring->state->steps[ring->state->step_count % NP_RING_STEPS];
    step->optimizer = optimizer;
    step->duration_ns = duration_ns;
    ring->state->step_count++;
}
