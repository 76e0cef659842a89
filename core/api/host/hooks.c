/* Other tools' hooks. They see the reports beside a capture, and take nothing from it. */
#include "api/host/hooks.h"

#include "api/host/entry.h"
#include "collect/record.h"
#include "control/lifecycle.h"
#include "marks/mstx.h"

#include <glib.h>
#include <npuprof/compat/prof_api.h>

void *_Atomic hooks[PROFILE_DEVICE_STATE_C_CALLBACK + 1];

static _Atomic MsprofRawDataCallback raw_callback; /* Released and acquired like `hooks`. */

static void pass_raw(MsprofRawDataCallback callback, const char *record, uint32_t size)
{
    for (size_t offset = 0; offset < size; offset += RAW_DATA_MAXSIZE) {
        MsprofRawData piece = {
            .isLastChunk = size - offset <= RAW_DATA_MAXSIZE,
            .offset = offset,
            .deviceId = NP_HOST_DEVICE,
            .type = DEFAULT_DATA_TYPE,
            .chunkSize = MIN(size - offset, RAW_DATA_MAXSIZE),
        };
        memcpy(piece.chunk, record + offset, piece.chunkSize);
        callback(&piece);
    }
}

static void pass_report(NpEntryKind kind, bool aging, const void *record, uint32_t size)
{
    NP_KEEP_ERRNO;
    if (kind == NP_ENTRY_API) {
        bool event = ((const struct MsprofEvent *)record)->eventFlag == MSPROF_EVENT_FLAG;
        int32_t (*call)(uint32_t, const void *) =
            hook(event ? PROFILE_REPORT_EVENT_C_CALLBACK : PROFILE_REPORT_API_C_CALLBACK);
        if (call)
            call(aging, record);
    } else {
        int32_t (*call)(uint32_t, const void *, uint32_t) =
            hook(kind == NP_ENTRY_COMPACT ? PROFILE_REPORT_COMPACT_CALLBACK
                                          : PROFILE_REPORT_ADDITIONAL_CALLBACK);
        if (call)
            call(aging, record, size);
    }
    MsprofRawDataCallback raw = raw_callback;
    if (raw)
        pass_raw(raw, record, size);
}

static int32_t update_tap(void)
{
    static NpTap tap = {.see = pass_report};
    if (raw_callback || hook(PROFILE_REPORT_API_C_CALLBACK) ||
        hook(PROFILE_REPORT_EVENT_C_CALLBACK) || hook(PROFILE_REPORT_COMPACT_CALLBACK) ||
        hook(PROFILE_REPORT_ADDITIONAL_CALLBACK))
        np_tap_add(&tap);
    else
        np_tap_remove(&tap);
    return MSPROF_ERROR_NONE;
}

static void pass_device(NpLifecycle *self G_GNUC_UNUSED, uint32_t device, bool open)
{
    MsprofSetDeviceHandle call = hook(PROFILE_DEVICE_STATE_C_CALLBACK);
    struct ProfSetDevPara state = {.deviceId = device, .isOpen = open};
    if (call)
        call(&state, sizeof state);
}

int32_t MsprofRegisterProfileCallback(int32_t callbackType, void *callback, uint32_t len)
{
    (void)len;
    if (callbackType < 0 || callbackType > PROFILE_DEVICE_STATE_C_CALLBACK)
        return BAD_ARGUMENT;
    ENTER_CONTROL(MSPROF_ERROR_NONE);
    hooks[callbackType] = callback;
    if (callbackType == PROFILE_DEVICE_STATE_C_CALLBACK) {
        static NpLifecycle lifecycle = {.device = pass_device};
        np_lifecycle_stop(&lifecycle);
        if (callback)
            np_lifecycle_start(&lifecycle);
    }
    return update_tap();
}

int32_t MsprofSubscribeRawData(MsprofRawDataCallback callback)
{
    if (!callback)
        return BAD_ARGUMENT;
    ENTER_CONTROL(MSPROF_ERROR_NONE);
    raw_callback = callback;
    return update_tap();
}

int32_t MsprofUnSubscribeRawData(void)
{
    ENTER_CONTROL(MSPROF_ERROR_NONE);
    raw_callback = NULL;
    return update_tap();
}

int32_t InitInjectionMstx(MstxGetModuleFuncTableFunc getTable)
{
    return np_mstx_inject(getTable) ? 0 : 1;
}

void ProfRegisterMstxFunc(MstxInitInjectionFunc init, ProfModule module)
{
    if (init && module == PROF_MODULE_MSPTI)
        np_mstx_register_foreign(init);
}

void ProfEnableMstxFunc(ProfModule module)
{
    np_mstx_enable_foreign(module == PROF_MODULE_MSPTI);
}
