#include "operator/operands.h"

#include "base/error.h"
#include "operator/runtime.h"

#include <stdlib.h>
#include <string.h>

/* A larger allocation is taken for data, and is not searched for addresses. */
#define TABLE_BYTES_MAX (64 << 10)
/* Argument blocks may be packed. */
#define ADDRESS_ALIGNMENT 4

static int compare_with_allocation(const void *address, const void *allocation)
{
    uintptr_t sought = *(const uintptr_t *)address;
    if (np_allocation_holds(allocation, sought))
        return 0;
    return sought < (uintptr_t)((const NpAllocation *)allocation)->address ? -1 : 1;
}

/* Marks the allocations that the block points into. */
static gboolean follow(const NpAllocations *all, const NpArguments *block, bool *reached,
                       GError **error)
{
    g_autofree char *copy = NULL;
    if (block->on_device && block->size) {
        copy = np_rt_read(block->bytes, block->size, error);
        if (!copy)
            return FALSE;
    }
    const char *bytes = copy ? copy : block->bytes;
    for (size_t at = 0; at + sizeof(uintptr_t) <= block->size; at += ADDRESS_ALIGNMENT) {
        uintptr_t address;
        memcpy(&address, bytes + at, sizeof address);
        const NpAllocation *found =
            bsearch(&address, all->items, all->count, sizeof *found, compare_with_allocation);
        if (found)
            reached[found - all->items] = true;
    }
    return TRUE;
}

/* What only a table on the device leads to may be an operand as well as a window. */
static gboolean check_reached(const NpAllocations *all, const bool *reached, bool *behind_table,
                              GError **error)
{
    const NpAllocation *items = all->items;
    for (size_t i = 0; i < all->count; i++) {
        const NpArguments table = {items[i].address, items[i].size, .on_device = true};
        if (!reached[i])
            continue;
        if (items[i].kind != NP_MEMORY_PRIVATE)
            return np_fail(error, NP_ERROR_FAILED, "it is given memory that peers may write");
        if (table.size <= TABLE_BYTES_MAX && !follow(all, &table, behind_table, error))
            return FALSE;
    }
    for (size_t i = 0; i < all->count; i++)
        if (behind_table[i] && !reached[i] && items[i].kind != NP_MEMORY_EXPORTED)
            return np_fail(error, NP_ERROR_FAILED, "it reaches memory through a table");
    return TRUE;
}

static gboolean keep_reached(NpAllocations *all, const bool *reached, GError **error)
{
    size_t kept = 0;
    for (size_t i = 0; i < all->count; i++)
        if (reached[i])
            all->items[kept++] = all->items[i];
    all->count = kept;
    return kept || np_fail(error, NP_ERROR_FAILED, "its arguments point to no known memory");
}

NpAllocations *np_operands_find(uint32_t device, const NpArguments *kernel,
                                const NpArguments *companion, GError **error)
{
    if (!kernel->bytes) {
        np_fail(error, NP_ERROR_FAILED, "its launch does not show its arguments");
        return NULL;
    }
    g_autofree NpAllocations *all = np_memory_list(device, error);
    if (!all)
        return NULL;
    g_autofree bool *reached = g_new0(bool, all->count + 1);
    g_autofree bool *behind_table = g_new0(bool, all->count + 1);
    bool known = follow(all, kernel, reached, error) && follow(all, companion, reached, error) &&
                 check_reached(all, reached, behind_table, error) &&
                 keep_reached(all, reached, error);
    return known ? g_steal_pointer(&all) : NULL;
}
