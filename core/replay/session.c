#include "replay/session.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/guest.h"
#include "base/log.h"
#include "bus/devices.h"
#include "control/lifecycle.h"
#include "operator/folder.h"
#include "replay/memory.h"
#include "replay/runtime.h"

#include <npuprof/hal.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define NAMES_NOTED_MAX 1000
#define KILL_GRACE_S 30

typedef struct {
    pthread_rwlock_t gate;
    uint64_t launches, selected;
    NpReplaySetup *setup;
    bool unusable;
    GHashTable *next_numbers; /* The number of each kernel's next dump, by its name. */
    void *communicator;
} Device;

static struct {
    bool forked; /* Set in a child, while it has one thread. */
    bool active; /* This and the next two are set once. */
    NpOpRequest request;
    NpSettings *settings;

    pthread_mutex_t lock; /* Guards the rest but the gates. Only the table lock nests inside. */
    Device devices[PROF_DEVICE_MAX];
    GHashTable *names_noted;
    unsigned replaying; /* For --kill: launches that are selected but not finished. */
    bool killed;
} session = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void leave_scope(G_GNUC_UNUSED const int *locked)
{
    pthread_mutex_unlock(&session.lock);
}

#define SESSION_SCOPE                                                                              \
    __attribute__((cleanup(leave_scope), unused)) int locked = pthread_mutex_lock(&session.lock)

/* With no device open, no thread was inside a launch, so the child can profile its own kernels. */
static void leave_in_child(G_GNUC_UNUSED NpLifecycle *self)
{
    session.forked = np_op_is_forked() || np_devices_open();
}

bool np_op_is_forked(void)
{
    return session.forked || np_in_forked_child();
}

void np_op_name_forked_child(void)
{
    static _Atomic pid_t named; /* A child of this child has yet to be. */
    const char *folder = np_op_inherited_folder();
    pid_t self = getpid();
    if (!folder || atomic_exchange(&named, self) == self)
        return;
    char sentence[256];
    snprintf(sentence, sizeof sentence,
             "the kernels of process %d are not profiled: it was forked with a device open; "
             "fork before opening one, or use the start method spawn",
             (int)self);
    np_op_folder_note(folder, NP_NOTE_FAILED, sentence);
}

static void watch_device(G_GNUC_UNUSED NpLifecycle *self, uint32_t device, bool open)
{
    if (!open)
        np_memory_remove_device(device);
}

static void make_gates(void)
{
    /* Writers go first, or threads that keep launching would never let a replay in. */
    pthread_rwlockattr_t attributes;
    pthread_rwlockattr_init(&attributes);
    pthread_rwlockattr_setkind_np(&attributes, PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP);
    for (size_t device = 0; device < PROF_DEVICE_MAX; device++)
        pthread_rwlock_init(&session.devices[device].gate, &attributes);
    pthread_rwlockattr_destroy(&attributes);
}

static void begin(void)
{
    g_autoptr(GError) error = NULL;
    if (!np_op_inherited_folder())
        return;
    session.settings = np_op_settings_import(&error);
    if (!session.settings || !np_op_request_read(session.settings, &session.request, &error)) {
        np_log("no kernel is profiled: %s", error->message);
        np_op_folder_note(np_op_inherited_folder(), NP_NOTE_FAILED, error->message);
        return;
    }
    /* The manifests name the kernels that take part in collectives. */
    np_registry_shared(np_settings_text(session.settings, "plugins.path"));
    make_gates();
    session.names_noted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    static NpLifecycle lifecycle = {.device = watch_device, .fork = leave_in_child};
    np_lifecycle_start(&lifecycle);
    session.active = true;
}

const NpOpRequest *np_op_request(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (np_op_is_forked())
        return NULL;
    pthread_once(&once, begin);
    return session.active ? &session.request : NULL;
}

void np_op_gate_share(uint32_t device)
{
    pthread_rwlock_rdlock(&session.devices[device].gate);
}

gboolean np_op_gate_close(uint32_t device, GError **error)
{
    const struct timespec deadline =
        np_timespec(np_clock_ns(CLOCK_REALTIME) + (int64_t)session.request.wait_ms * NP_NS_PER_MS);
    return pthread_rwlock_timedwrlock(&session.devices[device].gate, &deadline) == 0 ||
           np_fail(error, NP_ERROR_FAILED, "another thread kept the device past --wait-limit");
}

void np_op_gate_leave(uint32_t device)
{
    pthread_rwlock_unlock(&session.devices[device].gate);
}

static bool wants_more(const Device *device)
{
    return !device->unusable && device->selected < session.request.launch_count;
}

NpLaunchTurn np_op_count_launch(uint32_t id)
{
    SESSION_SCOPE;
    Device *device = &session.devices[id];
    if (++device->launches <= session.request.launch_skip)
        return NP_LAUNCH_SKIPPED;
    return wants_more(device) ? NP_LAUNCH_CANDIDATE : NP_LAUNCH_SURPLUS;
}

static bool name_is_wanted(const char *name)
{
    for (char **pattern = session.request.kernel_names; pattern && *pattern; pattern++)
        if (g_str_has_prefix(name, *pattern) || g_pattern_match_simple(*pattern, name))
            return true;
    return !session.request.kernel_names;
}

void np_op_note_name(const char *name)
{
    SESSION_SCOPE;
    if (g_hash_table_size(session.names_noted) < NAMES_NOTED_MAX &&
        g_hash_table_add(session.names_noted, g_strdup(name)))
        np_op_folder_note(session.request.folder, NP_NOTE_SEEN, name);
}

static void report_failure(const char *kernel, const char *reason)
{
    g_autofree char *sentence = g_strdup_printf("%s is not profiled: %s", kernel, reason);
    np_op_folder_note(session.request.folder, NP_NOTE_FAILED, sentence);
}

static NpReplaySetup *make_setup(uint32_t id, GError **error)
{
    g_autofree NpReplaySetup *setup = g_new0(NpReplaySetup, 1);
    setup->request = &session.request;
    setup->settings = session.settings;
    if (!np_device_identify(id, session.settings, &setup->device, error))
        return NULL;
    /* Some drivers have no name for the part, and the vendor's parser needs one. */
    if (!*setup->device.facts.soc)
        setup->device.facts.soc = np_rt_soc();
    g_autoptr(NpOperatorChip) chip =
        np_operator_chip_new(setup->device.plugin, setup->device.facts.soc, error);
    if (!chip || !np_plan_make(chip, &session.request, &setup->plan, error))
        return NULL;
    setup->chip = g_steal_pointer(&chip);
    return g_steal_pointer(&setup);
}

static uint32_t *next_number(Device *device, const char *name)
{
    if (!device->next_numbers)
        device->next_numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    if (!g_hash_table_contains(device->next_numbers, name))
        g_hash_table_insert(device->next_numbers, g_strdup(name), g_new0(uint32_t, 1));
    return g_hash_table_lookup(device->next_numbers, name);
}

NpSelectedLaunch *np_op_select(uint32_t id, const NpLaunchToSelect *launch,
                               const NpReplaySetup **setup)
{
    SESSION_SCOPE;
    g_autoptr(GError) error = NULL;
    Device *device = &session.devices[id];
    if (!wants_more(device) || !name_is_wanted(launch->name))
        return NULL;
    if (!device->setup)
        device->setup = make_setup(id, &error);
    device->unusable = !device->setup;
    device->selected++;
    *setup = device->setup;
    NpSelectedLaunch *selected =
        *setup ? np_selected_launch_new(*setup, launch, next_number(device, launch->name), &error)
               : NULL;
    if (selected)
        session.replaying++;
    if (error)
        report_failure(launch->name, error->message);
    return selected;
}

static bool any_device_wants_more(NpDeviceSet open)
{
    for (uint32_t id = 0; id < PROF_DEVICE_MAX; id++)
        if ((session.devices[id].launches || open & NP_DEVICE_SET(id)) &&
            wants_more(&session.devices[id]))
            return true;
    return false;
}

static void end_program(void)
{
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    const struct itimerspec grace = {.it_value.tv_sec = KILL_GRACE_S};
    timer_t timer;
    np_op_folder_note(session.request.folder, NP_NOTE_KILLED, "yes");
    if (timer_create(CLOCK_MONOTONIC, &event, &timer) == 0)
        timer_settime(timer, 0, &grace, NULL);
    kill(getpid(), SIGINT);
}

static bool finishes_the_job(unsigned launches, NpDeviceSet open)
{
    SESSION_SCOPE;
    session.replaying -= launches;
    if (session.killed || session.replaying || any_device_wants_more(open))
        return false;
    return session.killed = true;
}

void np_op_replay_done(unsigned launches)
{
    if (session.request.kill && finishes_the_job(launches, np_devices_open()))
        end_program();
}

void np_op_set_communicator(uint32_t device, void *communicator)
{
    SESSION_SCOPE;
    session.devices[device].communicator = communicator;
}

void np_op_forget_communicator(const void *communicator)
{
    SESSION_SCOPE;
    for (size_t device = 0; device < PROF_DEVICE_MAX; device++)
        if (session.devices[device].communicator == communicator)
            session.devices[device].communicator = NULL;
}

void *np_op_communicator(uint32_t device)
{
    SESSION_SCOPE;
    return session.devices[device].communicator;
}
