/*
 * Collectives that a kernel on the AI CPU expands into tasks, which have no launch on the host. The
 * kernel is either part of a collective of the host's, or is itself one that is fused with a
 * compute kernel (MC2). Its tasks are those of its group that end between its two edge tasks.
 */
#pragma once

#include "analysis/device/outline.h"
#include "analysis/join/collectives.h"

typedef struct NpExpansions NpExpansions;

NpExpansions *np_expansions_new(const NpHostInput *host, const NpDeviceInput *device,
                                const NpPass *pass, NpCollectives *collectives);

/* It does not touch the runs that it holds, so they may be gone. */
void np_expansions_free(NpExpansions *expansions);

/* Adds an execution of a kernel with NP_TASK_SCHEDULE. It is the launch's `number`th. */
void np_expansions_add_kernel(NpExpansions *expansions, NpKnownLaunch *launch,
                              const NpKernelInfo *kernel, const NpExecution *execution,
                              uint32_t number, uint64_t task_count);

/*
 * Describes an execution without a launch. False if it is no task of a collective. Otherwise the
 * caller gives `member` its global id and `is_kept`, and passes it to np_expansions_add_task.
 */
bool np_expansions_describe(NpExpansions *expansions, const NpExecution *execution,
                            NpCollectiveMember *member);
void np_expansions_add_task(NpExpansions *expansions, const NpExecution *execution,
                            const NpCollectiveMember *member);

/* Tells that every execution that starts before this time has been added. */
void np_expansions_settle(NpExpansions *expansions, int64_t until_ns);
