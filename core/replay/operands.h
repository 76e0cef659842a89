/*
 * Decides whether kernels can be replayed without changing the program's results, and which memory
 * must be put back for that. The work that fills their operands must have ended.
 */
#pragma once

#include "replay/arguments.h"
#include "replay/memory.h"

/*
 * For kernels that stay on their device: all the program's allocations that no other process can
 * write, for g_free. Fails if the arguments lead to any other memory.
 */
NpAllocations *np_operands_of_local_kernels(uint32_t device, const NpArgumentSet *arguments,
                                            GError **error);

/*
 * For a kernel that talks to other devices: only the allocations that its arguments point into,
 * and never the windows and flags that its peers write, for g_free. Fails unless those allocations
 * are all private to the device, and lead to no others.
 */
NpAllocations *np_operands_of_collective(uint32_t device, const NpArgumentSet *arguments,
                                         GError **error);
