/* libascend_devprof.so: the AI CPU's side. It runs on the device, so it needs only libc. */
#include "base/guest.h"
#include "channel.h"
#include "names.h"

#include <stdatomic.h>

enum {
    AICPU_CHANNEL = 143,
    CUSTOM_CHANNEL = 144,
    BATCH_MAX = 131072,
    MAX_CALLBACKS = 64
};
enum {
    FAILED = -1
};

typedef struct {
    uint32_t module;
    ProfCommandHandle function;
} Callback;

typedef struct {
    bool offered;
    bool channel_runs;
    bool started;              /* The last command was START. */
    _Atomic uint32_t features; /* Read without the lock. It guards no other data. */
} Device;

/* Guards this. Callbacks run under it, so that START and STOP reach each in their order. */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static struct {
    Callback callbacks[MAX_CALLBACKS];
    size_t callback_count;
    Device devices[MSPROF_MAX_DEV_NUM];
} state;

/* The device that was switched on last. It guards no other data. */
static _Atomic uint32_t last_switched_on;
static _Thread_local uint32_t chosen_device = MSPROF_MAX_DEV_NUM;

/* Reports name no device, since a process on a device serves only that one. */
static uint32_t current_device(void)
{
    return chosen_device < MSPROF_MAX_DEV_NUM ? chosen_device : last_switched_on;
}

void npuprof_devprof_use_device(uint32_t device)
{
    chosen_device = device;
}

static bool asks_for_channel(uint32_t word)
{
    return word & (ADPROF_AICPU_TRACE | ADPROF_AICPU_CHANNEL);
}

static void call(ProfCommandHandle function, uint32_t id)
{
    const Device *device = &state.devices[id];
    struct MsprofCommandHandle command = {
        .type = device->started ? PROF_COMMANDHANDLE_TYPE_START : PROF_COMMANDHANDLE_TYPE_STOP,
        .profSwitch = device->features,
        .profSwitchHi = device->features,
        .devNums = 1,
        .devIdList = {id},
    };
    /* What the callback reports belongs to the device that it is told about. */
    uint32_t before = chosen_device;
    chosen_device = id;
    function(PROF_CTRL_SWITCH, &command, sizeof command);
    chosen_device = before;
}

/* The callbacks are on while the channel runs and profConfig asks for it. */
static void send_command(uint32_t id)
{
    Device *device = &state.devices[id];
    bool start = device->channel_runs && asks_for_channel(device->features);
    if (!start && !device->started)
        return;
    device->started = start;
    for (size_t i = 0, count = state.callback_count; i < count; i++)
        call(state.callbacks[i].function, id);
}

static void set_channel_runs(uint32_t id, bool runs)
{
    pthread_mutex_lock(&lock);
    state.devices[id].channel_runs = runs;
    send_command(id);
    if (!runs)
        state.devices[id].features = 0;
    pthread_mutex_unlock(&lock);
}

static void on_started(uint32_t id)
{
    set_channel_runs(id, true);
}

static void on_stopping(uint32_t id)
{
    set_channel_runs(id, false);
    names_send(id);
}

/* Returns whether the channel is to be offered now. */
static bool take_features(const struct AicpuStartPara *para)
{
    pthread_mutex_lock(&lock);
    Device *device = &state.devices[para->devId];
    device->features = para->profConfig;
    if (para->profConfig)
        last_switched_on = para->devId;
    bool first = !device->offered && asks_for_channel(para->profConfig);
    device->offered = device->offered || first;
    send_command(para->devId);
    pthread_mutex_unlock(&lock);
    return first;
}

int32_t AdprofAicpuStartRegister(AicpuStartFunc start, const struct AicpuStartPara *para)
{
    NP_KEEP_ERRNO;
    if (!para || para->devId >= MSPROF_MAX_DEV_NUM ||
        (para->channelId != AICPU_CHANNEL && para->channelId != CUSTOM_CHANNEL))
        return FAILED;
    if (!take_features(para))
        return 0;
    if (!channel_offer(para, (ChannelEvents){on_started, on_stopping})) {
        pthread_mutex_lock(&lock);
        state.devices[para->devId].offered = false;
        pthread_mutex_unlock(&lock);
        return FAILED;
    }
    if (start)
        start();
    return 0;
}

int32_t AdprofInit(const struct AicpuStartPara *para)
{
    return AdprofAicpuStartRegister(NULL, para);
}

int32_t AdprofFinalize(void)
{
    return AdprofInit(
        &(struct AicpuStartPara){.devId = current_device(), .channelId = AICPU_CHANNEL});
}

static bool add_callback(Callback callback)
{
    for (size_t i = 0; i < state.callback_count; i++)
        if (state.callbacks[i].module == callback.module &&
            state.callbacks[i].function == callback.function)
            return true;
    if (state.callback_count == MAX_CALLBACKS)
        return false;
    state.callbacks[state.callback_count++] = callback;
    for (uint32_t id = 0; id < MSPROF_MAX_DEV_NUM; id++)
        if (state.devices[id].started)
            call(callback.function, id);
    return true;
}

int32_t AdprofRegisterCallback(uint32_t moduleId, ProfCommandHandle handle)
{
    if (!handle)
        return FAILED;
    pthread_mutex_lock(&lock);
    bool added = add_callback((Callback){moduleId, handle});
    pthread_mutex_unlock(&lock);
    return added ? 0 : FAILED;
}

int32_t AdprofReportAdditionalInfo(uint32_t aging, const void *data, uint32_t length)
{
    (void)aging;
    NP_KEEP_ERRNO;
    if (!data || length % sizeof(struct MsprofAdditionalInfo) || length > BATCH_MAX)
        return FAILED;
    return channel_send(current_device(), data, length) ? 0 : FAILED;
}

int32_t AdprofReportBatchAdditionalInfo(uint32_t aging, const void *data, uint32_t length)
    __attribute__((alias("AdprofReportAdditionalInfo")));

size_t AdprofGetBatchReportMaxSize(uint32_t type)
{
    return type == ADPROF_ADDITIONAL_INFO ? BATCH_MAX : 0;
}

uint64_t AdprofGetHashId(const char *text, size_t length)
{
    NP_KEEP_ERRNO;
    return text && length ? names_intern(text, length) : UINT64_MAX;
}

uint64_t AdprofStr2Id(const char *text, size_t length) __attribute__((alias("AdprofGetHashId")));

int32_t AdprofCheckFeatureIsOn(uint64_t feature)
{
    uint32_t word = state.devices[current_device()].features;
    return word & ADPROF_STARTED && word & feature;
}

int32_t AdprofReportData(const void *data, uint32_t length)
{
    (void)data, (void)length;
    return FAILED;
}

int32_t AdprofAicpuStop(void)
{
    return FAILED;
}
