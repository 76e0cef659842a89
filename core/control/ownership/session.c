#include "control/ownership/session.h"

#include "base/log.h"
#include "collect/file-capture.h"
#include "config/vendor.h"
#include "control/aicpu.h"
#include "control/bus/callbacks.h"
#include "control/bus/devices.h"
#include "control/chip.h"
#include "control/lock.h"
#include "control/marks/stamps.h"
#include "control/ownership/modules.h"

#include <stdlib.h>

#define COUNTER_BITS                                                                               \
    (PROF_AICORE_METRICS_MASK | PROF_AIVECTORCORE_METRICS_MASK | PROF_L2CACHE_MASK |               \
     PROF_INSTR_MASK)

/* Under the control lock. `settings` and `path` are written under the table lock too. */
static struct {
    NpSessionRequest request;
    NpSettings *settings;
    char *path;
    char *parameters;
    NpFileCapture *capture;
    NpBusClient client;
    NpDeviceSet running;
    bool changing;
} session;

NpAsker np_session_asker(void)
{
    return session.request.asker;
}

bool np_session_is_changing(void)
{
    return session.changing;
}

NpDeviceSet np_session_devices(void)
{
    return session.running;
}

bool np_session_is_beside_replay(void)
{
    return secure_getenv("NPUPROF_OP_FOLDER") != NULL;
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
    np_log("the capture will have no core or L2 counters, as npuprof op uses them, and its tasks "
           "will include the replays");
}

void np_session_arm(const NpSessionRequest *request)
{
    NpSessionRequest granted = *request;
    NpSettings *settings = np_settings_copy(request->settings);
    granted.settings = settings;
    if (np_session_is_beside_replay()) {
        give_up_counters(settings);
        granted.bits &= ~COUNTER_BITS;
    }
    NP_TABLES_SCOPE;
    session.settings = settings;
    session.request = granted;
}

static void forget(void)
{
    NP_TABLES_SCOPE;
    g_clear_pointer(&session.settings, np_settings_free);
    g_clear_pointer(&session.path, g_free);
    g_clear_pointer(&session.parameters, g_free);
    session.request = (NpSessionRequest){0};
    session.capture = NULL;
    session.running = 0;
}

static void join_bus(void)
{
    session.parameters = np_settings_to_parameter_text(session.settings);
    session.client = (NpBusClient){
        .parameters = session.parameters,
        .path = session.path,
        .storage_limit = (uint32_t)np_settings_number(session.settings, "output.storage_limit"),
        .stop_omits = session.request.asker == NP_ASKED_BY_ACLPROF ? 0 : PROF_OP_DETAIL_MASK,
    };
    np_callbacks_set_filter(session.settings);
}

static bool make_capture(void)
{
    g_autoptr(GError) error = NULL;
    NpFileCaptureOptions options = {.settings = session.settings,
                                    .warm_up = session.request.warm_up};
    session.capture = np_file_capture_start(&options, &error);
    if (!session.capture) {
        np_log("profiling is off: %s", error->message);
        forget();
        return false;
    }
    char *path = g_strdup(np_file_capture_path(session.capture));
    np_tables_lock();
    session.path = path;
    np_tables_unlock();

    join_bus();
    np_aicpu_set_capture(session.capture);
    np_stamps_enable(np_settings_flag(session.settings, "collect.msproftx"));
    np_modules_start(session.settings, session.capture);
    if (session.request.asker == NP_ASKED_BY_PURE_CPU) {
        np_bus_init(&session.client);
        np_bus_start(&session.client, 0,
                     session.request.bits | PROF_PURE_CPU_MASK | PROF_MODEL_LOAD_MASK);
    }
    return true;
}

static void start_device(uint32_t device)
{
    uint64_t bits = session.request.bits | PROF_MODEL_LOAD_MASK | PROF_OP_DETAIL_MASK;
    if (bits & PROF_TASK_TIME_MASK)
        bits |= PROF_RUNTIME_TRACE_MASK;
    if (bits & PROF_TASK_TIME_L3_MASK && np_chip_lacks(device, session.settings, NP_CHIP_LEVEL_3)) {
        np_log("device %u: this chip has no task_time l3; collecting l2", device);
        bits &= ~PROF_TASK_TIME_L3_MASK;
    }

    session.running |= NP_DEVICE_SET(device);
    if (np_file_capture_open_device(session.capture, device) &&
        np_chip_wants_aicpu_channel(device, session.settings, bits))
        session.client.high_bits = PROF_HI_AICPU_CHANNEL_MASK;
    np_bus_init(&session.client);
    np_bus_start(&session.client, NP_DEVICE_SET(device), bits);
    /* START makes the AI CPU offer its channel. This starts it before the first kernel. */
    np_file_capture_open_device(session.capture, device);
}

bool np_session_start(NpDeviceSet devices)
{
    bool nested = session.changing;
    session.changing = true;
    bool made = session.capture || make_capture();
    NpDeviceSet due;
    while (made && (due = devices & session.request.devices & np_devices_open() & ~session.running))
        start_device(np_device_set_take(&due));
    session.changing = nested;
    return made;
}

bool np_session_notify_device(uint32_t device, bool open)
{
    NpDeviceSet set = NP_DEVICE_SET(device);
    if (open)
        return !(session.request.devices & set) || np_session_start(set);
    if (session.running & set) {
        session.running &= ~set;
        np_file_capture_close_device(session.capture, device);
    }
    return true;
}

void np_session_end_warm_up(void)
{
    if (session.capture && session.request.warm_up)
        np_file_capture_begin(session.capture);
    session.request.warm_up = false;
}

void np_session_want_every_device(void)
{
    if (!session.changing)
        session.request.devices = NP_EVERY_DEVICE;
}

static void switch_off(void)
{
    NpDeviceSet started = np_bus_devices(&session.client);
    if (session.request.asker == NP_ASKED_BY_ACLPROF) {
        np_bus_stop(&session.client, started, NP_ALL_BITS);
        return; /* FINALIZE comes with aclprofFinalize. */
    }
    do {
        NpDeviceSet one = started ? NP_DEVICE_SET(np_device_set_take(&started)) : 0;
        np_bus_stop(&session.client, one, NP_ALL_BITS);
    } while (started);
    np_bus_finalize(&session.client);
}

void np_session_stop(void)
{
    if (session.capture) {
        session.changing = true;
        session.request.devices = 0;
        switch_off();
        np_modules_stop();
        np_stamps_enable(false);
        np_aicpu_set_capture(NULL);
        np_file_capture_stop(session.capture);
        session.changing = false;
    }
    forget();
}

void np_session_copy_path(char *path, size_t size)
{
    NP_TABLES_SCOPE;
    g_strlcpy(path, session.path ? session.path : "", size);
}

bool np_session_lists(const char *key, const char *item)
{
    NP_TABLES_SCOPE;
    return session.settings && np_settings_lists(session.settings, key, item);
}
