#include "operator/memory.h"

#include "base/error.h"
#include "control/lock.h"
#include "operator/runtime.h"

#define COPY_ALIGNMENT 512

typedef struct {
    void *address;
    uint64_t size;
    uint32_t device;
} Allocation;

struct NpSnapshot {
    char *copy; /* On the device: the allocations one after another. */
    size_t count;
    Allocation allocations[];
};

/* Under the table lock. */
static GHashTable *allocations(void)
{
    static GHashTable *table;
    if (!table)
        table = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return table;
}

void np_memory_add(void *address, uint64_t size, uint32_t device)
{
    const Allocation allocation = {address, size, device};
    NP_TABLES_SCOPE;
    g_hash_table_insert(allocations(), address, g_memdup2(&allocation, sizeof allocation));
}

void np_memory_remove(const void *address)
{
    NP_TABLES_SCOPE;
    g_hash_table_remove(allocations(), address);
}

static gboolean is_on_device(G_GNUC_UNUSED void *address, void *allocation, void *device)
{
    return ((const Allocation *)allocation)->device == *(const uint32_t *)device;
}

void np_memory_remove_device(uint32_t device)
{
    NP_TABLES_SCOPE;
    g_hash_table_foreach_remove(allocations(), is_on_device, &device);
}

bool np_memory_device_of(const void *address, uint32_t *device)
{
    NP_TABLES_SCOPE;
    const Allocation *allocation = g_hash_table_lookup(allocations(), address);
    if (allocation)
        *device = allocation->device;
    return allocation;
}

static NpSnapshot *list_allocations(uint32_t device)
{
    NP_TABLES_SCOPE;
    NpSnapshot *snapshot =
        g_try_malloc0(sizeof *snapshot + g_hash_table_size(allocations()) * sizeof(Allocation));
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, allocations());
    for (void *value; snapshot && g_hash_table_iter_next(&iterator, NULL, &value);) {
        const Allocation *allocation = value;
        if (allocation->device == device && allocation->size)
            snapshot->allocations[snapshot->count++] = *allocation;
    }
    return snapshot;
}

static uint64_t room_for(const Allocation *allocation)
{
    return (allocation->size + COPY_ALIGNMENT - 1) / COPY_ALIGNMENT * COPY_ALIGNMENT;
}

static gboolean copy_all(const NpSnapshot *snapshot, bool back, void *stream, GError **error)
{
    char *copy = snapshot->copy;
    for (size_t i = 0; i < snapshot->count; i++) {
        const Allocation *original = &snapshot->allocations[i];
        if (!np_rt_copy(back ? original->address : copy, back ? copy : original->address,
                        original->size, stream, error))
            return FALSE;
        copy += room_for(original);
    }
    return TRUE;
}

NpSnapshot *np_snapshot_take(uint32_t device, void *stream, uint64_t wait_ms, GError **error)
{
    NpSnapshot *snapshot = list_allocations(device);
    if (!snapshot) {
        np_fail(error, NP_ERROR_FAILED, "the host is out of memory");
        return NULL;
    }
    uint64_t size = 0;
    for (size_t i = 0; i < snapshot->count; i++)
        size += room_for(&snapshot->allocations[i]);
    if (size == 0)
        return snapshot;
    snapshot->copy = np_rt_allocate(size, error);
    if (snapshot->copy && copy_all(snapshot, false, stream, error) &&
        np_rt_wait(stream, wait_ms, error))
        return snapshot;
    np_snapshot_free(snapshot, np_rt_wait(stream, wait_ms, NULL));
    return NULL;
}

gboolean np_snapshot_restore(const NpSnapshot *snapshot, void *stream, GError **error)
{
    return copy_all(snapshot, true, stream, error);
}

void np_snapshot_free(NpSnapshot *snapshot, bool idle)
{
    if (idle)
        np_rt_free(snapshot->copy);
    g_free(snapshot);
}
