#include "ownership/sources.h"

#include "base/guest.h"
#include "base/log.h"
#include "bus/callbacks.h"
#include "bus/devices.h"
#include "bus/lock.h"
#include "config/vendor.h"
#include "control/lifecycle.h"
#include "ownership/attach-server.h"
#include "ownership/recorder.h"
#include "ownership/schedule.h"
#include "ownership/unrecorded.h"
#include "plugin/vocabulary.h"

#include <stdlib.h>

/* Whether the sources have been read. A program that never asks gets them at its first device. */
static bool consulted;

/* The program has switched profiling off. That outranks the INI files until it finalizes. */
static bool declined;

/* The parent served `attach`, and this child has yet to. */
static bool attach_inherited;

/* The settings of a standing capture that has given way, until it goes on. */
static NpSettings *displaced;

static void finalize_at_exit(NpLifecycle *self G_GNUC_UNUSED)
{
    np_callbacks_note_exit();
    np_sources_finalize();
}

static void leave_threads_to_parent(NpLifecycle *self G_GNUC_UNUSED)
{
    if (np_in_forked_child()) {
        if (np_schedule_asker())
            np_unrecorded_watch("");
        return;
    }
    attach_inherited = attach_inherited || np_attach_server_is_running();
    np_attach_server_forget();
    np_schedule_forget_thread();
}

static NpLifecycle lifecycle = {
    .exit = finalize_at_exit, .fork = leave_threads_to_parent, .ends_at_quick_exit = true};

NpSettings *np_sources_load(void)
{
    static char *last_complaint;
    consulted = true;
    np_lifecycle_enrol(&lifecycle);

    g_autoptr(GError) error = NULL;
    NpSettings *settings = np_vocabulary_load_settings(NULL, &error);
    if (error && g_strcmp0(error->message, last_complaint)) {
        np_log("profiling is off: %s", error->message);
        g_free(last_complaint);
        last_complaint = g_strdup(error->message);
    }
    if (settings)
        np_recorder_configure(settings);
    return settings;
}

NpAsker np_sources_asker(void)
{
    return np_session_asker(&np_main_session) ? np_session_asker(&np_main_session)
                                              : np_schedule_asker();
}

bool np_sources_attach_only(void)
{
    return !g_strcmp0(secure_getenv("PROFILING_MODE"), "dynamic");
}

bool np_sources_would_yield(void)
{
    return np_owner(np_sources_asker())->yields && !np_main_session.changing;
}

void np_sources_yield(void)
{
    np_schedule_cancel();
    np_session_stop(&np_main_session);
}

void np_sources_lend(void)
{
    const NpSettings *settings = np_main_session.settings;
    if (np_owner(np_session_asker(&np_main_session))->standing &&
        !np_settings_flag(settings, "collect.duration")) {
        g_clear_pointer(&displaced, np_settings_free);
        displaced = np_settings_copy(settings);
    }
    np_sources_yield();
}

void np_sources_take_back(void)
{
    if (!displaced || np_sources_asker() || np_main_session.changing)
        return;
    g_autoptr(NpSettings) settings = g_steal_pointer(&displaced);
    np_session_arm(&np_main_session,
                   &(NpSessionRequest){NP_ASKED_BY_INI, settings, np_settings_switch(settings),
                                       NP_EVERY_DEVICE});
    if (np_devices_open())
        np_session_start(&np_main_session, NP_EVERY_DEVICE);
}

void np_sources_finalize(void)
{
    if (np_main_session.changing)
        return;
    g_clear_pointer(&displaced, np_settings_free);
    declined = attach_inherited = false;
    np_attach_server_stop();
    np_schedule_cancel();
    np_session_stop(&np_main_session);
}

static gboolean set_if_given(NpSettings *settings, const char *key, const char *value,
                             GError **error)
{
    return !value || !*value || np_settings_set(settings, key, value, "the program", error);
}

static gboolean apply_program(NpSettings *settings, const NpProgramSettings *program,
                              GError **error)
{
    return program->apply(settings, program->text, program->size, error) &&
           set_if_given(settings, "output.dir", program->output, error) &&
           set_if_given(settings, "output.job_id", program->job_id, error);
}

/* Lays the stronger sources over the INI files', and tells which of them decides. */
static int32_t gather(NpSettings *settings, const NpProgramSettings *program, NpAsker *asker)
{
    g_autoptr(GError) error = NULL;
    *asker = NP_ASKED_BY_INI;
    if (np_environment_has_parameters() || np_sources_attach_only()) {
        *asker = NP_ASKED_BY_ENVIRONMENT;
        if (!np_settings_apply_environment(settings, &error) ||
            !np_vocabulary_check(settings, &error)) {
            np_log("profiling is off: %s", error->message);
            return MSPROF_ERROR;
        }
    } else if (program->apply) {
        g_autofree char *origin = g_strdup(np_settings_origin(settings, "collect.enabled"));
        if (!apply_program(settings, program, &error) || !np_vocabulary_check(settings, &error)) {
            np_log("%s", error->message);
            return MSPROF_ERROR_CONFIG_INVALID;
        }
        if (g_strcmp0(origin, np_settings_origin(settings, "collect.enabled")))
            *asker = NP_ASKED_BY_INIT;
    }
    np_settings_apply_filters(settings);
    /* The capture is made later, and by then the program may be in another folder. */
    g_autofree char *output = np_settings_output_dir(settings);
    np_settings_set(settings, "output.dir", output, "npuprof", NULL);
    return MSPROF_ERROR_NONE;
}

/* The bits that ask the device for something. */
#define DEVICE_BITS                                                                                \
    (PROF_AICORE_METRICS_MASK | PROF_AIVECTORCORE_METRICS_MASK | PROF_AICPU_TRACE_MASK |           \
     PROF_L2CACHE_MASK | PROF_INSTR_MASK | PROF_TASK_TSFW_MASK)

static int32_t start_pure_cpu(const NpSettings *settings)
{
    np_sources_yield();
    np_session_arm(&np_main_session, &(NpSessionRequest){
                                         .asker = NP_ASKED_BY_PURE_CPU,
                                         .settings = settings,
                                         .bits = np_settings_switch(settings) & ~DEVICE_BITS,
                                     });
    return np_session_start(&np_main_session, 0) ? MSPROF_ERROR_NONE : MSPROF_ERROR;
}

static void start_on_devices(const NpSettings *settings, NpAsker asker)
{
    NpDeviceSet taken_over = np_main_session.running;
    np_sources_yield();
    g_autoptr(GError) error = NULL;
    NpSessionRequest request = {asker, settings, np_settings_switch(settings), NP_EVERY_DEVICE};
    if (!np_schedule_start(&request, &error))
        np_log("profiling is off: %s", error->message);
    else if (taken_over && np_session_asker(&np_main_session))
        np_session_start(&np_main_session, taken_over);
}

static void serve_attach(void)
{
    static const NpCaptureLender lender = {np_sources_would_yield, np_sources_lend,
                                           np_sources_take_back};
    g_autoptr(GError) error = NULL;
    if (!np_attach_server_is_running() && !np_attach_server_start(&lender, &error))
        np_log("nothing can attach to this program: %s", error->message);
}

int32_t np_sources_init(const NpProgramSettings *program)
{
    if (!np_sources_would_yield())
        return MSPROF_ERROR_NONE;
    g_autoptr(NpSettings) settings = np_sources_load();
    if (!settings)
        return MSPROF_ERROR_NONE;
    NpAsker asker;
    int32_t result = gather(settings, program, &asker);
    if (result)
        return result;

    if (np_settings_flag(settings, "collect.dynamic")) {
        serve_attach();
        if (asker == NP_ASKED_BY_ENVIRONMENT)
            return MSPROF_ERROR_NONE;
    }
    bool enabled = np_settings_flag(settings, "collect.enabled");
    if (asker == NP_ASKED_BY_INIT && !enabled) {
        declined = true;
        np_sources_yield();
    }
    /* A machine's standing order is for jobs, and this one's tasks would be mostly replays. */
    bool standing = np_owner(asker)->standing;
    if (standing && np_session_is_beside_replay())
        return MSPROF_ERROR_NONE;
    /* ACL and GE both ask. A timed capture happens once, even if it is over by then. */
    bool repeated = asker == np_sources_asker() || asker == np_schedule_owner();
    if (repeated || !enabled || (declined && standing))
        return MSPROF_ERROR_NONE;
    if (program->pure_cpu)
        return start_pure_cpu(settings);
    start_on_devices(settings, asker);
    return MSPROF_ERROR_NONE;
}

/* A forked child gets its threads only if it opens a device, which a data loader never does. */
static void resume_after_fork(void)
{
    g_autoptr(GError) error = NULL;
    if (!np_schedule_resume(&error))
        np_log("the delay and the duration are ignored: %s", error->message);
    if (attach_inherited)
        serve_attach();
    attach_inherited = false;
}

int32_t np_sources_notify_device(uint32_t device, bool open)
{
    if (open && !consulted)
        np_sources_init(&(NpProgramSettings){0});
    np_lifecycle_start(&lifecycle);
    if (open)
        resume_after_fork();
    if (open && !declined && !np_session_is_beside_replay())
        np_recorder_start();

    /* A program that did not ask for the capture must not fail with it. */
    bool must_succeed = np_owner(np_session_asker(&np_main_session))->fails_device;
    np_lifecycle_notify_device(device, open);
    bool capturing = np_session_asker(&np_main_session);

    /* The runtime prepares a device for profiling that starts later only if it has heard INIT. */
    bool waiting = np_schedule_asker() || (np_attach_server_is_running() && !capturing);
    if (open && waiting && np_bus_is_idle())
        np_bus_init(&(NpBusClient){0});
    return must_succeed && !capturing ? MSPROF_ERROR : MSPROF_ERROR_NONE;
}
