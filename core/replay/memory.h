/* The program's device memory, and the copy of it from which each pass starts. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum {
    NP_MEMORY_PRIVATE,
    NP_MEMORY_MAPPED,  /* Part of a reserved range, in which an array may span several mappings. */
    NP_MEMORY_SHARED,  /* Opened to other processes, or imported from one. */
    NP_MEMORY_WINDOW,  /* HCCL's own buffers and flags, which peers write. */
    NP_MEMORY_RUNTIME, /* It belongs to the runtime, and holds none of the program's results. */
} NpMemoryKind;

typedef struct {
    void *address;
    uint64_t size;
    uint32_t device;
    NpMemoryKind kind;
    const void *physical; /* The handle of the memory behind a mapping, or NULL. */
} NpAllocation;

typedef struct {
    size_t count;
    NpAllocation items[];
} NpAllocations;

static inline bool np_allocation_holds(const NpAllocation *allocation, uintptr_t address)
{
    return address - (uintptr_t)allocation->address < allocation->size;
}

/* These keep the list of the program's allocations. Any thread. */
void np_memory_add(const NpAllocation *allocation);
void np_memory_mark_exported(const void *inside);
void np_memory_remove(const void *address);
void np_memory_remove_device(uint32_t device);

/* Makes every mapping of this physical memory a shared one, now and until it is forgotten. */
void np_memory_share_physical(const void *physical);
void np_memory_forget_physical(const void *physical);

/* False for an address that is not the start of an allocation. */
bool np_memory_device_of(const void *address, uint32_t *device);

/* One device's allocations, sorted by address. The caller frees them with g_free. */
NpAllocations *np_memory_list(uint32_t device, GError **error);

typedef struct NpSavedMemory NpSavedMemory;

/* Copies the allocations, which must outlive the copy, and waits for that. */
NpSavedMemory *np_saved_memory_take(const NpAllocations *saved, void *stream, uint64_t wait_ms,
                                    GError **error);

/* Queues the same copies again. */
gboolean np_saved_memory_renew(const NpSavedMemory *memory, void *stream, GError **error);

/* Queues the copies back. */
gboolean np_saved_memory_restore(const NpSavedMemory *memory, void *stream, GError **error);

/* Unless the stream is `idle`, it may still read the copy, which then stays on the device. */
void np_saved_memory_free(NpSavedMemory *memory, bool idle);
