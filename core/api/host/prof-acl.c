/* The calls that the vendor's libmsprofiler.so makes, passed on to our own aclprof functions. */
#include "api/host/entry.h"
#include "bus/devices.h"
#include "driver/driver.h"
#include "ownership/acl-control.h"

#include <npuprof/compat/prof_acl_api.h>
#include <npuprof/compat/prof_api.h>
#include <npuprof/compat/prof_inner_api.h>

/* Converts the vendor's configuration to ours. Returns NULL for NULL. */
static const NpAclConfig *convert(const struct ProfConfig *config, NpAclConfig *converted)
{
    if (!config)
        return NULL;
    *converted =
        (NpAclConfig){config->dataTypeConfig, np_device_set_of(config->devIdList, config->devNums),
                      config->aicoreMetrics};
    return converted;
}

int32_t ProfAclWarmup(uint32_t type G_GNUC_UNUSED, const struct ProfConfig *config)
{
    ENTER_CONTROL(NP_ACL_OK);
    return np_acl_start(convert(config, &(NpAclConfig){0}), true);
}

int32_t ProfAclStart(uint32_t type G_GNUC_UNUSED, const struct ProfConfig *config)
{
    ENTER_CONTROL(NP_ACL_OK);
    return np_acl_start(convert(config, &(NpAclConfig){0}), false);
}

int32_t ProfAclStop(uint32_t type G_GNUC_UNUSED, const struct ProfConfig *config)
{
    ENTER_CONTROL(NP_ACL_OK);
    return np_acl_stop(convert(config, &(NpAclConfig){0}));
}

int32_t ProfAclDrvGetDevNum(void)
{
    ENTER(BAD_ARGUMENT);
    uint32_t devices[PROF_DEVICE_MAX];
    return np_driver(NULL) ? (int32_t)np_driver_devices(devices) : BAD_ARGUMENT;
}

uint64_t ProfAclGetOpTime(uint32_t field, const void *records, size_t size, uint32_t index)
{
    switch (field) {
    case ACL_OP_START:
        return aclprofGetOpStart(records, size, index);
    case ACL_OP_END:
        return aclprofGetOpEnd(records, size, index);
    case ACL_OP_DURATION:
        return aclprofGetOpDuration(records, size, index);
    default:
        return UINT64_MAX;
    }
}

int32_t ProfAclGetOpVal(uint32_t field, const void *records, size_t size, uint32_t index,
                        void *value, size_t room)
{
    switch (field) {
    case ACL_OP_DESC_SIZE:
        return aclprofGetOpDescSize(value);
    case ACL_OP_NUM:
        return aclprofGetOpNum(records, size, value);
    case ACL_OP_TYPE_LEN:
        return aclprofGetOpTypeLen(records, size, index, value);
    case ACL_OP_TYPE:
        return aclprofGetOpType(records, size, index, value, room);
    case ACL_OP_NAME_LEN:
        return aclprofGetOpNameLen(records, size, index, value);
    case ACL_OP_NAME:
        return aclprofGetOpName(records, size, index, value, room);
    case ACL_OP_GET_FLAG:
        return aclprofGetOpFlag(records, size, index);
    default:
        return BAD_ARGUMENT;
    }
}

int32_t ProfAclInit(uint32_t type G_GNUC_UNUSED, const char *path, uint32_t length)
{
    return aclprofInit(path, length);
}

int32_t ProfAclFinalize(uint32_t type G_GNUC_UNUSED)
{
    return aclprofFinalize();
}

int32_t ProfAclSetConfig(uint32_t configType, const char *value, size_t length)
{
    return aclprofSetConfig(configType, value, length);
}

int32_t ProfAclGetCompatibleFeatures(size_t *count, void **features)
{
    return aclprofGetSupportedFeatures(count, features);
}

int32_t ProfAclGetCompatibleFeaturesV2(size_t *count, void **features)
{
    return aclprofGetSupportedFeaturesV2(count, features);
}

int32_t ProfAclRegisterDeviceCallback(void)
{
    return aclprofRegisterDeviceCallback();
}

int32_t ProfAclSubscribe(uint32_t type, uint32_t id, const aclprofSubscribeConfig *config)
{
    return type == ACL_GRPH_API_TYPE ? aclgrphProfGraphSubscribe(id, config)
                                     : aclprofModelSubscribe(id, config);
}

int32_t ProfAclUnSubscribe(uint32_t type, uint32_t id)
{
    return type == ACL_GRPH_API_TYPE ? aclgrphProfGraphUnSubscribe(id)
                                     : aclprofModelUnSubscribe(id);
}

size_t ProfAclGetId(uint32_t type G_GNUC_UNUSED, const void *records, size_t size, uint32_t index)
{
    return aclprofGetModelId(records, size, index);
}

const char *ProfAclGetOpAttriVal(uint32_t field, const void *records, size_t size, uint32_t index,
                                 uint32_t attribute)
{
    return field == ACL_OP_GET_ATTR ? aclprofGetOpAttriValue(records, size, index, attribute)
                                    : NULL;
}

void *ProfAclCreateStamp(void)
{
    return aclprofCreateStamp();
}

void ProfAclDestroyStamp(void *stamp)
{
    aclprofDestroyStamp(stamp);
}

int32_t ProfAclSetStampTraceMessage(void *stamp, const char *text, uint32_t length)
{
    return aclprofSetStampTraceMessage(stamp, text, length);
}

int32_t ProfAclSetCategoryName(uint32_t category, const char *name)
{
    return aclprofSetCategoryName(category, name);
}

int32_t ProfAclSetStampCategory(void *stamp, uint32_t category)
{
    return aclprofSetStampCategory(stamp, category);
}

int32_t ProfAclSetStampPayload(void *stamp, int32_t type, void *value)
{
    return aclprofSetStampPayload(stamp, type, value);
}

int32_t ProfAclMark(void *stamp)
{
    return aclprofMark(stamp);
}

int32_t ProfAclMarkEx(const char *text, size_t length, aclrtStream stream)
{
    return aclprofMarkEx(text, length, stream);
}

int32_t ProfAclPush(void *stamp)
{
    return aclprofPush(stamp);
}

int32_t ProfAclPop(void)
{
    return aclprofPop();
}

int32_t ProfAclRangeStart(void *stamp, uint32_t *range)
{
    return aclprofRangeStart(stamp, range);
}

int32_t ProfAclRangeStop(uint32_t range)
{
    return aclprofRangeStop(range);
}

int32_t ProfAclRangePushEx(aclprofEventAttributes *attributes)
{
    return aclprofRangePushEx(attributes);
}

int32_t ProfAclRangePop(void)
{
    return aclprofRangePop();
}

uint64_t ProfStr2Id(const char *text, size_t length)
{
    return MsprofStr2Id(text, length);
}
