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

/* Guards this. Callbacks run under it, so that START and STOP reach each in their order. */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static struct {
    Callback callbacks[MAX_CALLBACKS];
    size_t callback_count;
    uint32_t device;
    bool offered;
    bool channel_runs;
    bool started; /* The last command was START. */
} state;

static _Atomic uint32_t features; /* Written under the lock. It orders nothing. */

static bool asks_for_channel(uint32_t word)
{
    return word & (ADPROF_AICPU_TRACE | ADPROF_AICPU_CHANNEL);
}

static void call(ProfCommandHandle function)
{
    struct MsprofCommandHandle command = {
        .type = state.started ? PROF_COMMANDHANDLE_TYPE_START : PROF_COMMANDHANDLE_TYPE_STOP,
        .profSwitch = features,
        .profSwitchHi = features,
        .devNums = 1,
        .devIdList = {state.device},
    };
    function(PROF_CTRL_SWITCH, &command, sizeof command);
}

/* The callbacks are on while the channel runs and the feature word asks for it. */
static void send_command(void)
{
    bool start = state.channel_runs && asks_for_channel(features);
    if (!start && !state.started)
        return;
    state.started = start;
    for (size_t i = 0, count = state.callback_count; i < count; i++)
        call(state.callbacks[i].function);
}

static void set_channel_runs(bool runs)
{
    pthread_mutex_lock(&lock);
    state.channel_runs = runs;
    send_command();
    if (!runs)
        features = 0;
    pthread_mutex_unlock(&lock);
}

static void on_started(void)
{
    set_channel_runs(true);
}

static void on_stopping(void)
{
    set_channel_runs(false);
    names_send();
}

/* Returns whether the channel is to be offered now. */
static bool take_features(const struct AicpuStartPara *para)
{
    pthread_mutex_lock(&lock);
    features = para->profConfig;
    bool first = !state.offered && asks_for_channel(para->profConfig);
    if (first) {
        state.offered = true;
        state.device = para->devId;
    }
    send_command();
    pthread_mutex_unlock(&lock);
    return first;
}

int32_t AdprofAicpuStartRegister(AicpuStartFunc start, const struct AicpuStartPara *para)
{
    NP_KEEP_ERRNO;
    if (!para || (para->channelId != AICPU_CHANNEL && para->channelId != CUSTOM_CHANNEL))
        return FAILED;
    if (!take_features(para))
        return 0;
    if (!channel_offer(para, (ChannelEvents){on_started, on_stopping})) {
        pthread_mutex_lock(&lock);
        state.offered = false;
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
    return AdprofInit(&(struct AicpuStartPara){.channelId = AICPU_CHANNEL});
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
    if (state.started)
        call(callback.function);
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
    return channel_send(data, length) ? 0 : FAILED;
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
    uint32_t word = features;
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
