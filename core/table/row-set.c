/* It is no GHashTable, which would need an allocation for each of millions of rows. */
#include "table/row-set.h"

#include <npuprof/bytes.h>

#define FIRST_SLOTS 64

static uint64_t mix(uint64_t state, uint64_t word)
{
    unsigned __int128 product = (unsigned __int128)(state ^ word) * UINT64_C(0x9E3779B97F4A7C15);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

uint32_t np_hash_bytes(const void *bytes, size_t size)
{
    uint64_t state = UINT64_C(0x243F6A8885A308D3) + size;
    size_t at = 0;
    for (; at + 8 <= size; at += 8)
        state = mix(state, npuprof_u64(bytes, at));
    uint64_t rest = 0;
    if (at + 4 <= size) {
        rest = npuprof_u32(bytes, at);
        at += 4;
    }
    for (; at < size; at++)
        rest = rest << 8 | npuprof_u8(bytes, at);
    state = mix(state, rest);
    return (uint32_t)(state ^ state >> 32);
}

NpHashSlots np_hash_slots(void)
{
    return (NpHashSlots){.slots = g_new0(struct NpHashSlot, FIRST_SLOTS), .mask = FIRST_SLOTS - 1};
}

static void double_slots(NpHashSlots *slots)
{
    uint32_t mask = slots->mask * 2 + 1;
    struct NpHashSlot *larger = g_new0(struct NpHashSlot, (size_t)mask + 1);
    for (size_t i = 0; i <= slots->mask; i++) {
        if (!slots->slots[i].row_plus_one)
            continue;
        uint32_t at = slots->slots[i].hash & mask;
        while (larger[at].row_plus_one)
            at = (at + 1) & mask;
        larger[at] = slots->slots[i];
    }
    g_free(slots->slots);
    slots->slots = larger;
    slots->mask = mask;
}

uint32_t np_hash_slots_claim(NpHashSlots *slots, struct NpHashSlot *slot, uint32_t hash)
{
    *slot = (struct NpHashSlot){hash, ++slots->count};
    if (slots->count > slots->mask / 4 * 3)
        double_slots(slots);
    return slots->count - 1;
}

NpRowSet np_row_set(size_t row_size, size_t key_size)
{
    return (NpRowSet){g_array_new(FALSE, TRUE, row_size), row_size, key_size, np_hash_slots()};
}

void np_row_set_clear(NpRowSet *table)
{
    g_clear_pointer(&table->rows, g_array_unref);
    g_clear_pointer(&table->index.slots, g_free);
}

/* Callers have just written the key field by field, and wider loads would wait for that. */
static inline uint32_t hash_key(const NpRowSet *table, const void *key)
{
    uint64_t state = 0;
    uint64_t factor = UINT64_C(0x9E3779B97F4A7C15);
    for (size_t at = 0; at < table->key_size; at += 4) {
        state += npuprof_u32(key, at) * factor;
        factor = factor << 37 | factor >> 27;
    }
    return (uint32_t)((state ^ state >> 32) * UINT64_C(0xBF58476D1CE4E5B9) >> 32);
}

static inline bool has_key(const NpRowSet *table, uint32_t number, const void *key)
{
    const void *row = np_row_set_row(table, number);
    uint32_t difference = 0;
    for (size_t at = 0; at < table->key_size; at += 4)
        difference |= npuprof_u32(row, at) ^ npuprof_u32(key, at);
    return difference == 0;
}

/* The slot of the key's row, or the free one where it would go. */
static inline struct NpHashSlot *find_slot(const NpRowSet *table, const void *key, uint32_t hash)
{
    for (uint32_t at = hash;; at++) {
        struct NpHashSlot *slot = &table->index.slots[at & table->index.mask];
        if (!slot->row_plus_one ||
            (slot->hash == hash && has_key(table, slot->row_plus_one - 1, key)))
            return slot;
    }
}

uint32_t np_row_set_find(const NpRowSet *table, const void *key)
{
    if (table->index.count == 0)
        return NP_NO_ROW;
    return find_slot(table, key, hash_key(table, key))->row_plus_one - 1;
}

uint32_t np_row_set_add(NpRowSet *table, const void *key)
{
    uint32_t hash = hash_key(table, key);
    struct NpHashSlot *slot = find_slot(table, key, hash);
    if (slot->row_plus_one)
        return slot->row_plus_one - 1;
    uint32_t number = np_hash_slots_claim(&table->index, slot, hash);
    g_array_set_size(table->rows, number + 1);
    memcpy(np_row_set_row(table, number), key, table->key_size);
    return number;
}
