/* Reports, names and the clock: what a framework calls for every operator. */
#include "api/host/entry.h"
#include "api/host/hooks.h"
#include "collect/host-clock.h"
#include "collect/names.h"
#include "collect/record.h"
#include "control/aicpu.h"
#include "control/runtime.h"
#include "control/thread-id.h"

#include <json.h>
#include <npuprof/compat/prof_api.h>

enum {
    ADDITIONAL_SIZE = sizeof(struct MsprofAdditionalInfo),
    VARIABLE_MAX = 65536,
    BATCH_MAX = 131072,
    LEGACY_RECORD_MAX = 320,
    LEGACY_UNKNOWN_MODULE = 500005,
    STEP_TYPE = 11,
};

NP_INLINE int32_t report(NpEntryKind kind, uint32_t aging, const void *record, uint32_t size)
{
    _Static_assert(NP_NOBODY_LISTENS == MSPROF_ERROR_UNINITIALIZE, "it is passed on as it is");
    return np_report(kind, (uint8_t)aging == 1, record, size);
}

int32_t MsprofReportApi(uint32_t aging, const struct MsprofApi *api)
{
    if (G_UNLIKELY(!api))
        return BAD_ARGUMENT;
    return G_LIKELY(api->level) ? report(NP_ENTRY_API, aging, api, sizeof *api) : MSPROF_ERROR_NONE;
}

int32_t MsprofReportEvent(uint32_t aging, const struct MsprofEvent *event)
{
    if (G_UNLIKELY(!event))
        return BAD_ARGUMENT;
    return G_LIKELY(event->level) ? report(NP_ENTRY_API, aging, event, sizeof *event)
                                  : MSPROF_ERROR_NONE;
}

int32_t MsprofReportCompactInfo(uint32_t aging, void *data, uint32_t length)
{
    (void)length;
    if (G_UNLIKELY(!data))
        return BAD_ARGUMENT;
    return report(NP_ENTRY_COMPACT, aging, data, sizeof(struct MsprofCompactInfo));
}

static G_GNUC_NO_INLINE int32_t report_aicpu(const void *records, uint32_t size)
{
    ENTER(MSPROF_ERROR_UNINITIALIZE);
    return np_aicpu_report(records, size) ? MSPROF_ERROR_NONE : MSPROF_ERROR_UNINITIALIZE;
}

NP_INLINE int32_t report_whole(uint32_t aging, const void *record)
{
    uint16_t level;
    memcpy(&level, (const char *)record + offsetof(struct MsprofAdditionalInfo, level),
           sizeof level);
    if (G_UNLIKELY(level == MSPROF_REPORT_AICPU_LEVEL))
        return report_aicpu(record, ADDITIONAL_SIZE);
    return report(NP_ENTRY_ADDITIONAL, aging, record, ADDITIONAL_SIZE);
}

static G_GNUC_NO_INLINE int32_t report_odd_size(uint32_t aging, const void *data, uint32_t length)
{
    if (!data || length > VARIABLE_MAX)
        return BAD_ARGUMENT;
    if (length > ADDITIONAL_SIZE)
        return report(NP_ENTRY_VARIABLE, 0, data, length);
    struct MsprofAdditionalInfo padded = {0};
    memcpy(&padded, data, length);
    return report_whole(aging, &padded);
}

int32_t MsprofReportAdditionalInfo(uint32_t aging, void *data, uint32_t length)
{
    return G_LIKELY(data && length == ADDITIONAL_SIZE) ? report_whole(aging, data)
                                                       : report_odd_size(aging, data, length);
}

int32_t MsprofReportBatchAdditionalInfo(uint32_t aging, void *data, uint32_t length)
{
    (void)aging;
    if (!data || length % ADDITIONAL_SIZE || length > BATCH_MAX)
        return BAD_ARGUMENT;
    return report_aicpu(data, length);
}

size_t MsprofGetBatchReportMaxSize(uint32_t type)
{
    return type == MSPROF_BATCH_ADDITIONAL_INFO ? BATCH_MAX : 0;
}

int32_t MsprofRegTypeInfo(uint16_t level, uint32_t typeId, const char *typeName)
{
    if (!typeName)
        return BAD_ARGUMENT;
    ENTER(MSPROF_ERROR_NONE);
    np_type_register(level, typeId, typeName);
    int32_t (*call)(uint16_t, uint32_t, const char *, size_t) =
        hook(PROFILE_REPORT_REG_TYPE_INFO_C_CALLBACK);
    if (call)
        call(level, typeId, typeName, strlen(typeName));
    return MSPROF_ERROR_NONE;
}

static bool is_data_format(json_object *format)
{
    if (!json_object_object_get_ex(format, "version", NULL))
        return false;
    json_object_iter member;
    json_object_object_foreachC(format, member)
    {
        json_object *dependency;
        if (json_object_object_get_ex(member.val, "dependency", &dependency) &&
            !(json_object_is_type(dependency, json_type_string) &&
              json_object_object_get_ex(format, json_object_get_string(dependency), NULL)))
            return false;
    }
    return true;
}

int32_t MsprofRegDataFormat(uint16_t level, uint32_t typeId, const char *dataFormat)
{
    (void)level, (void)typeId;
    NP_KEEP_ERRNO;
    json_object *format = dataFormat ? json_tokener_parse(dataFormat) : NULL;
    bool valid = is_data_format(format);
    json_object_put(format);
    return valid ? MSPROF_ERROR_NONE : BAD_ARGUMENT;
}

uint64_t MsprofGetHashId(const char *text, size_t length)
{
    if (G_UNLIKELY(!text || !length))
        return UINT64_MAX;
    uint64_t (*call)(const char *, size_t) = hook(PROFILE_REPORT_GET_HASH_ID_C_CALLBACK);
    if (G_UNLIKELY(call))
        call(text, length);
    return np_name_intern(text, length);
}

uint64_t MsprofStr2Id(const char *text, size_t length) __attribute__((alias("MsprofGetHashId")));

char *MsprofId2Str(uint64_t id)
{
    const char *text = np_name_lookup(id);
    return (char *)(text ? text : "");
}

uint64_t MsprofSysCycleTime(void)
{
    return np_host_ticks();
}

bool MsprofHostFreqIsEnable(void)
{
    int8_t (*call)(void) = hook(PROFILE_HOST_FREQ_IS_ENABLE_C_CALLBACK);
    return call ? call() != 0 : np_host_counter_khz() != 0;
}

int32_t profSetStepInfo(uint64_t indexId, uint16_t tagId, void *stream)
{
    struct MsprofApi step = {
        .magicNumber = MSPROF_REPORT_DATA_MAGIC_NUM,
        .level = MSPROF_REPORT_NODE_LEVEL,
        .type = STEP_TYPE,
        .threadId = np_current_thread_id(),
        .beginTime = np_host_ticks(),
        .itemId = tagId,
    };
    if (!np_runtime_keypoint(indexId, tagId, stream))
        return BAD_ARGUMENT;
    step.endTime = np_host_ticks();
    MsprofReportApi(1, &step);
    return MSPROF_ERROR_NONE;
}

static int32_t serve_legacy(uint32_t type, void *data, uint32_t len)
{
    if (type == MSPROF_REPORTER_DATA_MAX_LEN) {
        if (!data || len < sizeof(uint32_t))
            return BAD_ARGUMENT;
        *(uint32_t *)data = LEGACY_RECORD_MAX;
    } else if (type == MSPROF_REPORTER_HASH) {
        struct MsprofHashData *request = data;
        if (!data || len < sizeof *request)
            return BAD_ARGUMENT;
        request->hashId = MsprofGetHashId((const char *)request->data, request->dataLen);
    }
    return type <= MSPROF_REPORTER_HASH ? MSPROF_ERROR_NONE : BAD_ARGUMENT;
}

int32_t MsprofReportData(uint32_t moduleId, uint32_t type, void *data, uint32_t len)
{
    if (moduleId == MSPROF_MODULE_DATA_PREPROCESS || moduleId == MSPROF_MODULE_MSPROF)
        return serve_legacy(type, data, len);
    return moduleId < MSPROF_MODULE_MSPROF ? MSPROF_ERROR_NONE : LEGACY_UNKNOWN_MODULE;
}

/* An AI CPU scheduler that runs on the host calls these. */

int32_t AdprofReportAdditionalInfo(uint32_t aging, const void *data, uint32_t length)
{
    return MsprofReportAdditionalInfo(aging, (void *)data, length);
}

int32_t AdprofReportBatchAdditionalInfo(uint32_t aging, const void *data, uint32_t length)
{
    return MsprofReportBatchAdditionalInfo(aging, (void *)data, length);
}

size_t AdprofGetBatchReportMaxSize(uint32_t type)
    __attribute__((alias("MsprofGetBatchReportMaxSize")));

uint64_t AdprofGetHashId(const char *text, size_t length) __attribute__((alias("MsprofGetHashId")));

int32_t AdprofCheckFeatureIsOn(uint64_t feature)
{
    return np_aicpu_has_feature(feature);
}
