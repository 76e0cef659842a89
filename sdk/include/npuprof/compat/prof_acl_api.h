/*
 * The forms of subscription that CANN declares outside acl/acl_prof.h, and the rules of all forms.
 *
 * aclprofCreateSubscribeConfig takes the address of a descriptor, which must stay valid. When the
 * last subscription that shares it ends, the library closes it and stores -1. Subscriptions on one
 * device must have equal options.
 *
 * A thread of the library's writes the records, so a reader cannot stop the program. If the reader
 * has stalled, unsubscribing returns after 1 s, and the rest comes when it reads on. If it has
 * closed its end, records are dropped with no SIGPIPE, and a message counts them.
 *
 * A record has 80 bytes, and is read with aclprofGetOp*, which check its signature. Times are
 * nanoseconds of the device's counter. Operators come in the device's order, and iterations in
 * theirs. An FFTS+ task gives one record.
 *
 * With a metric in the configuration, a record has an execution time. With
 * ACL_AICORE_ARITHMETIC_UTILIZATION it also has op_summary's cube_fops and vector_fops, as 64-bit
 * numbers at offsets 56 and 64. A record cannot say N/A, so 0 means unknown. AI CPU kernels,
 * iterations and FFTS+ subgraphs have no counters. An operator waits up to 0.5 s for its counters,
 * and then goes without. On the 310P only their order identifies them, so a lost device record
 * ends the counters of graphs until the subscription is made anew.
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

/*
 * Nanoseconds on the cores, from the counter record's own start and end, so a little more than
 * aicore_time. The 310P's records have no time. There it follows from cycles, blocks and the
 * latest clock that the driver has delivered, for which an operator waits 0.2 s.
 */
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
