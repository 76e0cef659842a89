#include "ownership/session.h"

#include "base/fork.h"
#include "base/log.h"
#include "bus/callbacks.h"
#include "bus/devices.h"
#include "bus/lock.h"
#include "config/vendor.h"
#include "control/aicpu.h"
#include "control/chip.h"
#include "control/quick-exit.h"
#include "marks/stamps.h"
#include "ownership/modules.h"
#include "ownership/unrecorded.h"

#include <stdlib.h>

#define COUNTER_BITS                                                                               \
    (PROF_AICORE_METRICS_MASK | PROF_AIVECTORCORE_METRICS_MASK | PROF_L2CACHE_MASK |               \
     PROF_INSTR_MASK)

NpSession np_main_session;

bool np_session_is_beside_replay(void)
{
    return secure_getenv("NPUPROF_OP_FOLDER") != NULL;
}

void np_session_note_replay(void)
{
    NP_CONTROL_SCOPE;
    if (np_main_session.capture)
        np_file_capture_add_problem(np_main_session.capture,
                                    "npuprof op replayed kernels meanwhile, so counts and times "
                                    "are not the program's own; record it without op");
}

static void give_up_counters(NpSettings *settings)
{
    static const char *const off[][2] = {
        {"collect.npu_events", ""},         {"collect.l2", "off"},
        {"collect.ai_core", "off"},         {"collect.ai_vector_core", "off"},
        {"collect.instr_profiling", "off"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(off); i++)
        np_settings_set(settings, off[i][0], off[i][1], "npuprof op", NULL);
    np_log("the capture will have no core or L2 counters, as npuprof op uses them");
}

static const NpOwner *owner_of(const NpSession *session)
{
    return np_owner(session->request.asker);
}

static void forget(NpSession *session)
{
    NP_TABLES_SCOPE;
    g_clear_pointer(&session->settings, np_settings_free);
    g_clear_pointer(&session->path, g_free);
    g_clear_pointer(&session->parameters, g_free);
    session->request = (NpSessionRequest){0};
    session->capture = NULL;
    session->running = 0;
}

static void note_refusal(NpBusClient *client, const char *sentence)
{
    const NpSession *session = (NpSession *)((char *)client - offsetof(NpSession, client));
    np_file_capture_add_problem(session->capture, sentence);
}

static void join_bus(NpSession *session)
{
    session->parameters = np_settings_to_parameter_text(session->settings);
    session->client = (NpBusClient){
        .parameters = session->parameters,
        .path = session->path,
        .storage_limit = (uint32_t)np_settings_number(session->settings, "output.storage_limit"),
        .stop_omits = owner_of(session)->finalizes ? 0 : PROF_OP_DETAIL_MASK,
        .refused = note_refusal,
    };
    /* A module keeps the parameters of the latest START, and those must be the main capture's. */
    if (owner_of(session)->background)
        session->client.parameters = session->client.path = NULL;
}

/* What a process has only once belongs to its main capture. */
static void start_modules(NpSession *session)
{
    np_unrecorded_cancel();
    np_callbacks_set_filter(session->settings);
    np_stamps_enable(np_settings_flag(session->settings, "collect.msproftx"));
    np_modules_start(session->settings, session->capture, NP_MODULES_MAIN);
}

static void stop_modules(void)
{
    np_unrecorded_cancel();
    np_modules_stop(NP_MODULES_MAIN);
    np_stamps_enable(false);
}

static bool make_capture(NpSession *session)
{
    g_autoptr(GError) error = NULL;
    const NpOwner *owner = owner_of(session);
    np_modules_stop_inherited();
    NpFileCaptureOptions options = {.settings = session->settings,
                                    .warm_up = session->request.warm_up,
                                    .ring = session->request.ring};
    session->capture = np_file_capture_start(&options, &error);
    if (!session->capture) {
        np_log("%s is off: %s", owner->background ? "the recorder" : "profiling", error->message);
        np_unrecorded_name();
        forget(session);
        return false;
    }
    char *path = g_strdup(np_file_capture_path(session->capture));
    np_tables_lock();
    session->path = path;
    np_tables_unlock();

    np_quick_exit_add_capture();
    join_bus(session);
    if (owner->background)
        np_modules_start(session->settings, session->capture, NP_MODULES_BACKGROUND);
    else
        start_modules(session);
    if (owner->host_only) {
        np_bus_init(&session->client);
        np_bus_start(&session->client, 0,
                     session->request.bits | PROF_PURE_CPU_MASK | PROF_MODEL_LOAD_MASK);
    }
    return true;
}

static void start_device(NpSession *session, uint32_t device)
{
    uint64_t bits = session->request.bits | PROF_MODEL_LOAD_MASK | PROF_OP_DETAIL_MASK;
    if (bits & PROF_TASK_TIME_MASK)
        bits |= PROF_RUNTIME_TRACE_MASK;
    if (bits & PROF_TASK_TIME_L3_MASK &&
        np_chip_lacks(device, session->settings, NP_CHIP_LEVEL_3)) {
        np_log("device %u: this chip has no task_time l3; collecting l2", device);
        bits &= ~PROF_TASK_TIME_L3_MASK;
    }

    session->running |= NP_DEVICE_SET(device);
    if (np_file_capture_open_device(session->capture, device) &&
        np_chip_wants_aicpu_channel(device, session->settings, bits))
        session->client.high_bits = PROF_HI_AICPU_CHANNEL_MASK;
    np_bus_init(&session->client);
    np_bus_start(&session->client, NP_DEVICE_SET(device), bits);
    /* START makes the AI CPU offer its channel. This starts it before the first kernel. */
    np_file_capture_open_device(session->capture, device);
}

bool np_session_start(NpSession *session, NpDeviceSet devices)
{
    bool nested = session->changing;
    session->changing = true;
    bool made = session->capture || make_capture(session);
    NpDeviceSet due;
    while (made &&
           (due = devices & session->request.devices & np_devices_open() & ~session->running))
        start_device(session, np_device_set_take(&due));
    session->changing = nested;
    return made;
}

void np_session_close_device(NpSession *session, uint32_t device)
{
    if (session->running & NP_DEVICE_SET(device)) {
        session->running &= ~NP_DEVICE_SET(device);
        np_file_capture_close_device(session->capture, device);
    }
}

void np_session_end_warm_up(NpSession *session)
{
    if (session->capture && session->request.warm_up)
        np_file_capture_begin(session->capture);
    session->request.warm_up = false;
}

void np_session_want_every_device(NpSession *session)
{
    if (!session->changing)
        session->request.devices = NP_EVERY_DEVICE;
}

static void switch_off(NpSession *session)
{
    if (owner_of(session)->finalizes) {
        np_bus_stop(&session->client, np_bus_devices(&session->client), NP_ALL_BITS);
    } else {
        np_bus_stop_each(&session->client);
        np_bus_finalize(&session->client);
    }
}

void np_session_stop(NpSession *session)
{
    session->changing = true;
    session->request.devices = 0;
    if (session->capture)
        switch_off(session);
    if (np_session_asker(session) && owner_of(session)->background)
        np_modules_stop(NP_MODULES_BACKGROUND);
    else if (np_session_asker(session))
        stop_modules();
    if (session->capture) {
        np_file_capture_stop(g_steal_pointer(&session->capture));
        np_quick_exit_remove_capture();
    }
    session->changing = false;
    forget(session);
}

static void watch_device(NpLifecycle *lifecycle, uint32_t device, bool open)
{
    NpSession *session = (NpSession *)lifecycle;
    if (!open)
        np_session_close_device(session, device);
    else if (session->request.devices & NP_DEVICE_SET(device))
        np_session_start(session, NP_DEVICE_SET(device));
}

/* The capture stays the parent's. The child keeps the request, if that is one to inherit. */
static void leave_capture_to_parent(NpLifecycle *lifecycle)
{
    NpSession *session = (NpSession *)lifecycle;
    const NpOwner *owner = owner_of(session);
    if (owner->inherited && !owner->background && (session->path || np_in_forked_child()))
        np_unrecorded_watch(session->path ?: "");
    if (!session->capture)
        return;
    if (!owner->background)
        np_aicpu_set_sink((NpAicpuSink){0});
    if (!owner->inherited) {
        session->request = (NpSessionRequest){0};
        session->settings = NULL;
    }
    session->path = session->parameters = NULL;
    session->capture = NULL;
    session->running = 0;
}

void np_session_arm(NpSession *session, const NpSessionRequest *request)
{
    NpLifecycle *lifecycle = &session->lifecycle;
    if (!lifecycle->device)
        *lifecycle = (NpLifecycle){.device = watch_device, .fork = leave_capture_to_parent};
    /* This comes before the session wants any of the open devices. */
    np_lifecycle_start(lifecycle);

    NpSessionRequest granted = *request;
    NpSettings *settings = np_settings_copy(request->settings);
    granted.settings = settings;
    if (np_session_is_beside_replay()) {
        give_up_counters(settings);
        granted.bits &= ~COUNTER_BITS;
    }
    NP_TABLES_SCOPE;
    session->settings = settings;
    session->request = granted;
}

void np_session_copy_path(const NpSession *session, char *path, size_t size)
{
    NP_TABLES_SCOPE;
    g_strlcpy(path, session->path ? session->path : "", size);
}

bool np_session_lists(const NpSession *session, const char *key, const char *item)
{
    NP_TABLES_SCOPE;
    return session->settings && np_settings_lists(session->settings, key, item);
}
