#include "control/ownership/sources.h"

#include "base/guest.h"
#include "base/log.h"
#include "config/vendor.h"
#include "control/bus/callbacks.h"
#include "control/bus/devices.h"
#include "control/lock.h"
#include "control/ownership/attach-server.h"
#include "control/ownership/schedule.h"
#include "plugin/vocabulary.h"

#include <stdlib.h>

enum {
    EXIT_WAIT_MS = 5000
};

/* Whether the sources have been read. A program that never asks gets them at its first device. */
static bool consulted;

/* The program has switched profiling off. That outranks the INI files until it finalizes. */
static bool declined;

static void finalize_at_exit(void)
{
    NP_KEEP_ERRNO;
    /* If a start or a stop hangs on another thread, the capture is left for recovery. */
    if (!np_control_is_usable() || !np_control_try_lock(EXIT_WAIT_MS))
        return;
    np_callbacks_note_exit();
    np_sources_finalize();
    np_control_unlock();
}

static void guard_exit(bool *guarded)
{
    if (!*guarded && atexit(finalize_at_exit))
        np_log("the program must finalize its captures: there is no room for an exit handler");
    *guarded = true;
}

NpSettings *np_sources_load(void)
{
    static char *last_complaint;
    guard_exit(&consulted);

    g_autoptr(GError) error = NULL;
    NpSettings *settings = np_vocabulary_load_settings(NULL, &error);
    if (error && g_strcmp0(error->message, last_complaint)) {
        np_log("profiling is off: %s", error->message);
        g_free(last_complaint);
        last_complaint = g_strdup(error->message);
    }
    return settings;
}

NpAsker np_sources_asker(void)
{
    return np_session_asker() ? np_session_asker() : np_schedule_asker();
}

bool np_sources_attach_only(void)
{
    return !g_strcmp0(secure_getenv("PROFILING_MODE"), "dynamic");
}

bool np_sources_would_yield(void)
{
    return np_sources_asker() <= NP_ASKED_BY_INI && !np_session_is_changing();
}

void np_sources_yield(void)
{
    np_schedule_cancel();
    np_session_stop();
}

void np_sources_finalize(void)
{
    if (np_session_is_changing())
        return;
    declined = false;
    np_attach_server_stop();
    np_schedule_cancel();
    np_session_stop();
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
    np_session_arm(&(NpSessionRequest){
        .asker = NP_ASKED_BY_PURE_CPU,
        .settings = settings,
        .bits = np_settings_switch(settings) & ~DEVICE_BITS,
    });
    return np_session_start(0) ? MSPROF_ERROR_NONE : MSPROF_ERROR;
}

static void start_on_devices(const NpSettings *settings, NpAsker asker)
{
    NpDeviceSet taken_over = np_session_devices();
    np_sources_yield();
    g_autoptr(GError) error = NULL;
    NpSessionRequest request = {asker, settings, np_settings_switch(settings), NP_EVERY_DEVICE};
    if (!np_schedule_start(&request, &error))
        np_log("profiling is off: %s", error->message);
    else if (taken_over && np_session_asker())
        np_session_start(taken_over);
}

static void serve_attach(void)
{
    g_autoptr(GError) error = NULL;
    if (!np_attach_server_is_running() && !np_attach_server_start(&error))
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
    if (asker == NP_ASKED_BY_INI && np_session_is_beside_replay())
        return MSPROF_ERROR_NONE;
    /* ACL and GE both ask. A timed capture happens once, even if it is over by then. */
    bool repeated = asker == NP_ASKED_BY_INI && np_sources_asker() == NP_ASKED_BY_INI;
    repeated = repeated || asker == np_schedule_owner();
    if (repeated || !enabled || (declined && asker == NP_ASKED_BY_INI))
        return MSPROF_ERROR_NONE;
    if (program->pure_cpu)
        return start_pure_cpu(settings);
    start_on_devices(settings, asker);
    return MSPROF_ERROR_NONE;
}

int32_t np_sources_notify_device(uint32_t device, bool open)
{
    if (open && !consulted)
        np_sources_init(&(NpProgramSettings){0});
    /* Once more, so that it runs before the destructors of a runtime that has come up since. */
    static bool runtime_guarded;
    guard_exit(&runtime_guarded);
    np_devices_notify(device, open);

    /* The runtime prepares a device for profiling that starts later only if it has heard INIT. */
    bool waiting = np_schedule_asker() || (np_attach_server_is_running() && !np_session_asker());
    if (open && waiting && np_bus_is_idle())
        np_bus_init(&(NpBusClient){0});

    /* A program that did not ask for the capture must not fail with it. */
    bool asked = np_session_asker() == NP_ASKED_BY_INIT;
    return np_session_notify_device(device, open) || !asked ? MSPROF_ERROR_NONE : MSPROF_ERROR;
}
