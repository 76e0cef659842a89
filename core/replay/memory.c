#include "replay/memory.h"

#include "base/error.h"
#include "bus/lock.h"
#include "replay/runtime.h"

#include <stdlib.h>

#define COPY_ALIGNMENT 512

struct NpSavedMemory {
    char *copy; /* On the device: the allocations one after another. */
    const NpAllocations *saved;
};

/* The table of allocations, guarded by the table lock. */
static GHashTable *allocations(void)
{
    static GHashTable *table;
    if (!table)
        table = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return table;
}

/* The handles of physical memory that other processes may map. Under the table lock. */
static GHashTable *shared_physical(void)
{
    static GHashTable *set;
    if (!set)
        set = g_hash_table_new(NULL, NULL);
    return set;
}

void np_memory_add(const NpAllocation *allocation)
{
    NpAllocation *copy = g_memdup(allocation, sizeof *allocation);
    NP_TABLES_SCOPE;
    if (g_hash_table_contains(shared_physical(), allocation->physical))
        copy->kind = NP_MEMORY_SHARED;
    g_hash_table_insert(allocations(), allocation->address, copy);
}

static void share_if_mapping_of(G_GNUC_UNUSED void *address, void *value, void *physical)
{
    NpAllocation *allocation = value;
    if (allocation->physical == physical)
        allocation->kind = NP_MEMORY_SHARED;
}

void np_memory_share_physical(const void *physical)
{
    NP_TABLES_SCOPE;
    if (physical && g_hash_table_add(shared_physical(), (void *)physical))
        g_hash_table_foreach(allocations(), share_if_mapping_of, (void *)physical);
}

void np_memory_forget_physical(const void *physical)
{
    NP_TABLES_SCOPE;
    g_hash_table_remove(shared_physical(), physical);
}

static gboolean holds(G_GNUC_UNUSED void *address, void *allocation, void *inside)
{
    return np_allocation_holds(allocation, (uintptr_t)inside);
}

void np_memory_mark_exported(const void *inside)
{
    NP_TABLES_SCOPE;
    NpAllocation *allocation = g_hash_table_find(allocations(), holds, (void *)inside);
    if (allocation && allocation->kind != NP_MEMORY_WINDOW)
        allocation->kind = NP_MEMORY_SHARED;
}

void np_memory_remove(const void *address)
{
    NP_TABLES_SCOPE;
    g_hash_table_remove(allocations(), address);
}

static gboolean is_on_device(G_GNUC_UNUSED void *address, void *allocation, void *device)
{
    return ((const NpAllocation *)allocation)->device == *(const uint32_t *)device;
}

void np_memory_remove_device(uint32_t device)
{
    NP_TABLES_SCOPE;
    g_hash_table_foreach_remove(allocations(), is_on_device, &device);
}

bool np_memory_device_of(const void *address, uint32_t *device)
{
    NP_TABLES_SCOPE;
    const NpAllocation *allocation = g_hash_table_lookup(allocations(), address);
    if (allocation)
        *device = allocation->device;
    return allocation;
}

static int compare_addresses(const void *first, const void *second)
{
    uintptr_t a = (uintptr_t)((const NpAllocation *)first)->address;
    uintptr_t b = (uintptr_t)((const NpAllocation *)second)->address;
    return (a > b) - (a < b);
}

/* An imported address outlives its import, which is closed by key, and may then be given out again.
 */
static void drop_enclosed(NpAllocations *sorted)
{
    size_t kept = 0;
    for (size_t i = 0; i < sorted->count; i++)
        if (sorted->items[i].size > 1 || !kept ||
            !np_allocation_holds(&sorted->items[kept - 1], (uintptr_t)sorted->items[i].address))
            sorted->items[kept++] = sorted->items[i];
    sorted->count = kept;
}

NpAllocations *np_memory_list(uint32_t device, GError **error)
{
    NP_TABLES_SCOPE;
    NpAllocations *list =
        g_try_malloc0(sizeof *list + g_hash_table_size(allocations()) * sizeof(NpAllocation));
    if (!list) {
        np_fail(error, NP_ERROR_FAILED, "the host is out of memory");
        return NULL;
    }
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, allocations());
    for (void *value; g_hash_table_iter_next(&iterator, NULL, &value);) {
        const NpAllocation *allocation = value;
        if (allocation->device == device && allocation->size)
            list->items[list->count++] = *allocation;
    }
    qsort(list->items, list->count, sizeof *list->items, compare_addresses);
    drop_enclosed(list);
    return list;
}

static uint64_t room_for(const NpAllocation *allocation)
{
    return (allocation->size + COPY_ALIGNMENT - 1) / COPY_ALIGNMENT * COPY_ALIGNMENT;
}

static gboolean copy_all(const NpSavedMemory *memory, bool back, void *stream, GError **error)
{
    char *copy = memory->copy;
    for (size_t i = 0; i < memory->saved->count; i++) {
        const NpAllocation *original = &memory->saved->items[i];
        if (!np_rt_copy(back ? original->address : copy, back ? copy : original->address,
                        original->size, stream, error))
            return FALSE;
        copy += room_for(original);
    }
    return TRUE;
}

NpSavedMemory *np_saved_memory_take(const NpAllocations *saved, void *stream, uint64_t wait_ms,
                                    GError **error)
{
    NpSavedMemory *memory = g_new0(NpSavedMemory, 1);
    memory->saved = saved;
    uint64_t size = 0;
    for (size_t i = 0; i < memory->saved->count; i++)
        size += room_for(&memory->saved->items[i]);
    if (size == 0)
        return memory;
    memory->copy = np_rt_allocate(size, error);
    if (memory->copy && copy_all(memory, false, stream, error) &&
        np_rt_wait(stream, wait_ms, error))
        return memory;
    np_saved_memory_free(memory, np_rt_wait(stream, wait_ms, NULL));
    return NULL;
}

gboolean np_saved_memory_renew(const NpSavedMemory *memory, void *stream, GError **error)
{
    return copy_all(memory, false, stream, error);
}

gboolean np_saved_memory_restore(const NpSavedMemory *memory, void *stream, GError **error)
{
    return copy_all(memory, true, stream, error);
}

void np_saved_memory_free(NpSavedMemory *memory, bool idle)
{
    if (memory && idle)
        np_rt_free(memory->copy);
    g_free(memory);
}
