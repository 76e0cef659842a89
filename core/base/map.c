/* It is no GHashTable, which has no bound on its size, and aborts a job when memory runs out. */
#include "base/map.h"

#include <stdlib.h>
#include <string.h>

#define FIRST_CAPACITY 16

/* Open addressing, at most half full. The value follows each slot. */
typedef struct {
    uint64_t tag; /* The complement of the key's first word, so 0 if the slot is free. */
    uint64_t second;
} Slot;

static size_t slot_size(const NpMap *map)
{
    return sizeof(Slot) + ((map->value_size + 7) & ~(size_t)7);
}

static Slot *slot_at(const NpMap *map, size_t index)
{
    return (Slot *)(map->slots + index * slot_size(map));
}

static size_t home_of(const NpMap *map, Slot key)
{
    uint64_t mixed = key.second + key.tag * UINT64_C(0xBF58476D1CE4E5B9);
    return (mixed * UINT64_C(0x9E3779B97F4A7C15)) >> (64 - __builtin_ctzll(map->capacity));
}

/* The slot that holds the key, or the free one where it would go. */
static Slot *probe(const NpMap *map, Slot key)
{
    for (size_t i = home_of(map, key);; i = (i + 1) & (map->capacity - 1)) {
        Slot *slot = slot_at(map, i);
        if (!slot->tag || (slot->second == key.second && slot->tag == key.tag))
            return slot;
    }
}

void *np_map_find_wide(const NpMap *map, NpMapKey key)
{
    if (!map->count)
        return NULL;
    Slot *slot = probe(map, (Slot){~key.first, key.second});
    return slot->tag ? slot + 1 : NULL;
}

static bool grow(NpMap *map)
{
    NpMap larger = *map;
    larger.capacity = map->capacity ? map->capacity * 2 : FIRST_CAPACITY;
    larger.slots = calloc(larger.capacity, slot_size(map));
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < map->capacity; i++) {
        const Slot *slot = slot_at(map, i);
        if (slot->tag)
            memcpy(probe(&larger, *slot), slot, slot_size(map));
    }
    free(map->slots);
    *map = larger;
    return true;
}

void *np_map_put_wide(NpMap *map, NpMapKey key)
{
    void *value = np_map_find_wide(map, key);
    if (value || map->count >= map->limit)
        return value;
    if (map->count >= map->capacity / 2 && !grow(map))
        return NULL;
    Slot added = {~key.first, key.second};
    Slot *slot = probe(map, added);
    *slot = added;
    map->count++;
    return memset(slot + 1, 0, map->value_size);
}

/* Later slots move back into the hole, so that no search stops short at it. */
void np_map_remove(NpMap *map, void *value)
{
    size_t mask = map->capacity - 1;
    size_t hole = (size_t)((char *)value - map->slots) / slot_size(map);
    for (size_t i = (hole + 1) & mask; slot_at(map, i)->tag; i = (i + 1) & mask) {
        if (((i - home_of(map, *slot_at(map, i))) & mask) >= ((i - hole) & mask)) {
            memcpy(slot_at(map, hole), slot_at(map, i), slot_size(map));
            hole = i;
        }
    }
    slot_at(map, hole)->tag = 0;
    map->count--;
}

void *np_map_next(const NpMap *map, size_t *cursor)
{
    while (*cursor < map->capacity) {
        Slot *slot = slot_at(map, (*cursor)++);
        if (slot->tag)
            return slot + 1;
    }
    return NULL;
}

void np_map_filter(NpMap *map, bool (*keep)(void *value))
{
    size_t cursor = 0;
    for (void *value; (value = np_map_next(map, &cursor));) {
        if (!keep(value)) {
            np_map_remove(map, value);
            cursor--; /* Another value may have moved into the freed slot. */
        }
    }
}

void np_map_clear(NpMap *map)
{
    free(map->slots);
    *map = (NpMap){.value_size = map->value_size, .limit = map->limit};
}
