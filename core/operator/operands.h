/*
 * The memory that may be put back around a kernel that talks to other devices: what the program
 * passes to it, and never the windows and flags that its peers write.
 */
#pragma once

#include "operator/memory.h"

/* The argument block of a launch. */
typedef struct {
    const void *bytes; /* NULL where the launch does not show it. */
    size_t size;
    bool on_device;
} NpArguments;

/*
 * The program's allocations that the blocks point into, for g_free. Fails unless these are all
 * private to the device, and lead to no others. The work that fills them must have ended.
 */
NpAllocations *np_operands_find(uint32_t device, const NpArguments *kernel,
                                const NpArguments *companion, GError **error);
