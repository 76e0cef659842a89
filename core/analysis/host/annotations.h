/*
 * The shapes that a program gives a kernel with aclprofRangePushEx. Their records go to the static
 * stream, with the time halfway through the range, which need not lie in the kernel's call. But the
 * thread's nearest launch is always one inside the range.
 */
#pragma once

#include "analysis/host/describe.h"

/* Both take a thread whose `last_kernel` is still pending, or NULL. */

/* `unmatched` says that the record lies in no call. */
void np_annotations_add(NpDescriber *describer, NpHostThread *thread, const NpTensorsRecord *record,
                        bool unmatched);

/* Gives the kernel the thread's latest annotation, unless that suits the kernel before it better.
 */
void np_annotations_offer(NpDescriber *describer, NpHostThread *thread, NpPendingLaunch *kernel);
