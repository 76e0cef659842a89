#include "replay/operands.h"

#include "base/error.h"
#include "replay/runtime.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Argument blocks and tables may be packed. */
#define ADDRESS_ALIGNMENT 4
/* Device memory is copied to the host and searched in pieces of this size. */
#define PIECE_BYTES (4 << 20)
/* Memory that a device can reach is mapped between these, so other values are not asked about. */
#define LOWEST_ADDRESS (UINT64_C(1) << 32)
#define ADDRESS_LIMIT (UINT64_C(1) << 48)
#define PAGE_BITS 12
/* How many pages are remembered as out of the device's reach, since numbers in tensors recur. */
#define STRAY_PAGES 65536

/* The ways in which the arguments lead to an allocation. */
enum {
    DIRECTLY = 1,
    THROUGH_TABLE = 2,
};

typedef struct {
    NpAllocations *all;
    uint8_t *reached;   /* For each allocation, the ways that lead to it. */
    GArray *unsearched; /* The indices of reached allocations whose contents are yet to be read. */
    uintptr_t *stray_pages;
    bool found_operand; /* An argument points into an allocation of the program's. */
    bool found_stray;   /* An argument looks like an address, but the runtime does not know it. */
} Search;

static void search_clear(Search *search)
{
    g_free(search->all);
    g_free(search->reached);
    g_clear_pointer(&search->unsearched, g_array_unref);
    g_free(search->stray_pages);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Search, search_clear)

static bool can_be_saved(const NpAllocation *allocation)
{
    return allocation->kind == NP_MEMORY_PRIVATE || allocation->kind == NP_MEMORY_MAPPED;
}

static int compare_with_allocation(const void *address, const void *allocation)
{
    uintptr_t sought = *(const uintptr_t *)address;
    if (np_allocation_holds(allocation, sought))
        return 0;
    return sought < (uintptr_t)((const NpAllocation *)allocation)->address ? -1 : 1;
}

static gboolean follow_address(Search *search, uintptr_t address, uint8_t way, GError **error)
{
    const NpAllocations *all = search->all;
    const NpAllocation *found =
        bsearch(&address, all->items, all->count, sizeof *found, compare_with_allocation);
    if (found) {
        size_t index = found - all->items;
        if (!search->reached[index] && can_be_saved(found))
            g_array_append_val(search->unsearched, index);
        search->reached[index] |= way;
        search->found_operand |= can_be_saved(found);
        return TRUE;
    }
    uintptr_t page = address >> PAGE_BITS;
    uintptr_t *known_stray = &search->stray_pages[(page ^ page >> 20) % STRAY_PAGES];
    if (*known_stray != page && np_rt_device_may_reach(address))
        return np_fail(error, NP_ERROR_FAILED, "it is given unknown memory at 0x%" PRIxPTR,
                       address);
    *known_stray = page;
    search->found_stray = true;
    return TRUE;
}

static gboolean follow_bytes(Search *search, const uint8_t *bytes, size_t size, uint8_t way,
                             GError **error)
{
    for (size_t at = 0; at + sizeof(uintptr_t) <= size; at += ADDRESS_ALIGNMENT) {
        uintptr_t address;
        memcpy(&address, bytes + at, sizeof address);
        if (address >= LOWEST_ADDRESS && address < ADDRESS_LIMIT &&
            !follow_address(search, address, way, error))
            return FALSE;
    }
    return TRUE;
}

/* Pieces overlap by half an address, so that one that is packed across their border is found. */
static gboolean follow_on_device(Search *search, const uint8_t *block, size_t size, uint8_t way,
                                 GError **error)
{
    for (size_t at = 0; at + sizeof(uintptr_t) <= size; at += PIECE_BYTES) {
        size_t length = MIN(size - at, PIECE_BYTES + sizeof(uintptr_t) - ADDRESS_ALIGNMENT);
        g_autofree uint8_t *copy = np_rt_read(block + at, length, error);
        if (!copy || !follow_bytes(search, copy, length, way, error))
            return FALSE;
    }
    return TRUE;
}

/* Any allocation may hold addresses, and so may those that it leads to. */
static gboolean follow_tables(Search *search, GError **error)
{
    for (guint i = 0; i < search->unsearched->len; i++) {
        const NpAllocation *table =
            &search->all->items[g_array_index(search->unsearched, size_t, i)];
        if (!follow_on_device(search, table->address, table->size, THROUGH_TABLE, error))
            return FALSE;
    }
    return TRUE;
}

/* Marks the allocations that the arguments lead to, and fails if they lead anywhere else. */
static gboolean search_arguments(Search *search, uint32_t device, const NpArgumentSet *arguments,
                                 GError **error)
{
    if (arguments->incomplete)
        return np_fail(error, NP_ERROR_FAILED, "its launch does not show its arguments");
    search->all = np_memory_list(device, error);
    if (!search->all)
        return FALSE;
    search->reached = g_new0(uint8_t, search->all->count + 1);
    search->unsearched = g_array_new(FALSE, FALSE, sizeof(size_t));
    search->stray_pages = g_new0(uintptr_t, STRAY_PAGES);
    const GByteArray *host = arguments->host_bytes;
    gboolean known = follow_bytes(search, host->data, host->len, DIRECTLY, error);
    for (unsigned i = 0; known && i < arguments->device_blocks->len; i++) {
        const NpArguments *block = &g_array_index(arguments->device_blocks, NpArguments, i);
        known = follow_on_device(search, block->bytes, block->size, DIRECTLY, error);
    }
    return known && follow_tables(search, error);
}

static NpAllocations *refuse(GError **error, const char *cause)
{
    np_fail(error, NP_ERROR_FAILED, "%s", cause);
    return NULL;
}

#define PEERS_MAY_WRITE "it is given memory that peers may write"
#define NO_KNOWN_MEMORY "its arguments point to no known memory"

/* Takes the allocations that can be saved; with `operands_only`, those that an argument names. */
static NpAllocations *take_saved(Search *search, bool operands_only)
{
    NpAllocations *all = g_steal_pointer(&search->all);
    size_t kept = 0;
    for (size_t i = 0; i < all->count; i++)
        if (can_be_saved(&all->items[i]) && (!operands_only || search->reached[i] & DIRECTLY))
            all->items[kept++] = all->items[i];
    all->count = kept;
    return all;
}

NpAllocations *np_operands_of_local_kernels(uint32_t device, const NpArgumentSet *arguments,
                                            GError **error)
{
    g_auto(Search) search = {0};
    if (!search_arguments(&search, device, arguments, error))
        return NULL;
    for (size_t i = 0; i < search.all->count; i++) {
        NpMemoryKind kind = search.all->items[i].kind;
        if (search.reached[i] && (kind == NP_MEMORY_SHARED || kind == NP_MEMORY_WINDOW))
            return refuse(error, PEERS_MAY_WRITE);
    }
    if (search.found_stray && !search.found_operand)
        return refuse(error, NO_KNOWN_MEMORY);
    return take_saved(&search, false);
}

NpAllocations *np_operands_of_collective(uint32_t device, const NpArgumentSet *arguments,
                                         GError **error)
{
    g_auto(Search) search = {0};
    if (!search_arguments(&search, device, arguments, error))
        return NULL;
    for (size_t i = 0; i < search.all->count; i++) {
        const NpAllocation *allocation = &search.all->items[i];
        if (search.reached[i] & DIRECTLY &&
            (allocation->kind == NP_MEMORY_SHARED || allocation->kind == NP_MEMORY_MAPPED))
            return refuse(error, PEERS_MAY_WRITE);
        /* What only a table on the device leads to may be an operand as well as a window. */
        if (search.reached[i] == THROUGH_TABLE && can_be_saved(allocation))
            return refuse(error, "it reaches memory through a table");
    }
    return search.found_operand ? take_saved(&search, true) : refuse(error, NO_KNOWN_MEMORY);
}
