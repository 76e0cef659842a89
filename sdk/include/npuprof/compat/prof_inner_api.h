/*
 * What the vendor's libmsprofiler.so calls in libprofapi.so. A program that is bound to that file
 * by its run path thus works on ours too. Each call behaves as its aclprof namesake.
 *
 * Declarations: src/dfx/msprof/collector/dvvp/profapi/inc/prof_inner_api.h in hicann/runtime.
 */
#ifndef NPUPROF_PROF_INNER_API_H
#define NPUPROF_PROF_INNER_API_H

#include "acl/acl_prof.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Who calls. It matters only to a subscription, where it tells a model's id from a graph's. */
enum ProfType {
    ACL_API_TYPE,
    ACL_GRPH_API_TYPE
};

enum AclProfOpType {
    ACL_OP_DESC_SIZE,
    ACL_OP_TYPE_LEN,
    ACL_OP_NUM,
    ACL_OP_TYPE,
    ACL_OP_NAME_LEN,
    ACL_OP_NAME,
    ACL_OP_START,
    ACL_OP_END,
    ACL_OP_DURATION,
    ACL_OP_GET_FLAG,
    ACL_OP_GET_ATTR
};

struct ProfConfig {
    uint32_t devNums;
    uint32_t devIdList[65]; /* Logical ids, and then 64 for the host. */
    uint32_t aicoreMetrics;
    uint64_t dataTypeConfig; /* With the bits that the chosen ones imply. */
};

MSVP_PROF_API int32_t ProfAclInit(uint32_t type, const char *path, uint32_t length);
MSVP_PROF_API int32_t ProfAclWarmup(uint32_t type, const struct ProfConfig *config);
MSVP_PROF_API int32_t ProfAclStart(uint32_t type, const struct ProfConfig *config);
MSVP_PROF_API int32_t ProfAclStop(uint32_t type, const struct ProfConfig *config);
MSVP_PROF_API int32_t ProfAclFinalize(uint32_t type);
MSVP_PROF_API int32_t ProfAclSetConfig(uint32_t configType, const char *value, size_t length);
MSVP_PROF_API int32_t ProfAclDrvGetDevNum(void); /* -1 without a driver. */
MSVP_PROF_API int32_t ProfAclGetCompatibleFeatures(size_t *count, void **features);
MSVP_PROF_API int32_t ProfAclGetCompatibleFeaturesV2(size_t *count, void **features);
MSVP_PROF_API int32_t ProfAclRegisterDeviceCallback(void);

MSVP_PROF_API int32_t ProfAclSubscribe(uint32_t type, uint32_t id,
                                       const aclprofSubscribeConfig *config);
MSVP_PROF_API int32_t ProfAclUnSubscribe(uint32_t type, uint32_t id);
MSVP_PROF_API size_t ProfAclGetId(uint32_t type, const void *records, size_t size, uint32_t index);

/* `field` is an AclProfOpType. */
MSVP_PROF_API uint64_t ProfAclGetOpTime(uint32_t field, const void *records, size_t size,
                                        uint32_t index);
MSVP_PROF_API int32_t ProfAclGetOpVal(uint32_t field, const void *records, size_t size,
                                      uint32_t index, void *value, size_t room);
MSVP_PROF_API const char *ProfAclGetOpAttriVal(uint32_t field, const void *records, size_t size,
                                               uint32_t index, uint32_t attribute);

MSVP_PROF_API void *ProfAclCreateStamp(void);
MSVP_PROF_API void ProfAclDestroyStamp(void *stamp);
MSVP_PROF_API int32_t ProfAclSetStampTraceMessage(void *stamp, const char *text, uint32_t length);
MSVP_PROF_API int32_t ProfAclSetCategoryName(uint32_t category, const char *name);
MSVP_PROF_API int32_t ProfAclSetStampCategory(void *stamp, uint32_t category);
MSVP_PROF_API int32_t ProfAclSetStampPayload(void *stamp, int32_t type, void *value);
MSVP_PROF_API int32_t ProfAclMark(void *stamp);
MSVP_PROF_API int32_t ProfAclMarkEx(const char *text, size_t length, aclrtStream stream);
MSVP_PROF_API int32_t ProfAclPush(void *stamp);
MSVP_PROF_API int32_t ProfAclPop(void);
MSVP_PROF_API int32_t ProfAclRangeStart(void *stamp, uint32_t *range);
MSVP_PROF_API int32_t ProfAclRangeStop(uint32_t range);
MSVP_PROF_API int32_t ProfAclRangePushEx(aclprofEventAttributes *attributes);
MSVP_PROF_API int32_t ProfAclRangePop(void);
MSVP_PROF_API uint64_t ProfStr2Id(const char *text, size_t length);

#ifdef __cplusplus
}
#endif

#endif
