/*
 * The forms of subscription that CANN declares outside acl/acl_prof.h.
 *
 * The calls: msprofiler/prof_ge_core.cpp and profapi/src/prof_inner_api.cpp, under
 * src/dfx/msprof/collector/dvvp/ in hicann/runtime.
 */
#ifndef NPUPROF_PROF_ACL_API_H
#define NPUPROF_PROF_ACL_API_H

#include "acl/acl_prof.h"

#ifdef __cplusplus
extern "C" {
#endif

/* In libprofapi.so: the operators that the calling thread launches on a device. */
MSVP_PROF_API int32_t ProfOpSubscribe(uint32_t devId, const void *config);
MSVP_PROF_API int32_t ProfOpUnSubscribe(uint32_t devId);
MSVP_PROF_API uint64_t ProfGetOpExecutionTime(const void *opInfo, uint32_t opInfoLen,
                                              uint32_t index);

/* In libmsprofiler.so: as for a model, by GE's graph id. */
MSVP_PROF_API int32_t aclgrphProfGraphSubscribe(uint32_t graphId,
                                                const aclprofSubscribeConfig *config);
MSVP_PROF_API int32_t aclgrphProfGraphUnSubscribe(uint32_t graphId);
MSVP_PROF_API size_t aclprofGetGraphId(const void *opInfo, size_t opInfoLen, uint32_t index);

#ifdef __cplusplus
}
#endif

#endif
