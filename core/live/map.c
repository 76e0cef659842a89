#include "live/map.h"

#include <stdlib.h>
#include <string.h>

#define FIRST_CAPACITY 16

/* Open addressing, at most half full. A slot is the key's complement, 0 if free, and the value. */

static size_t slot_size(const NpMap *map)
{
    return sizeof(uint64_t) + ((map->value_size + 7) & ~(size_t)7);
}

static uint64_t *slot_at(const NpMap *map, size_t index)
{
    return (uint64_t *)(map->slots + index * slot_size(map));
}

static size_t home_of(const NpMap *map, uint64_t tag)
{
    return (tag * UINT64_C(0x9E3779B97F4A7C15)) >> (64 - __builtin_ctzll(map->capacity));
}

/* The slot that holds the tag, or the free one where it would go. */
static uint64_t *probe(const NpMap *map, uint64_t tag)
{
    for (size_t i = home_of(map, tag);; i = (i + 1) & (map->capacity - 1)) {
        uint64_t *slot = slot_at(map, i);
        if (!*slot || *slot == tag)
            return slot;
    }
}

void *np_map_find(const NpMap *map, uint64_t key)
{
    if (!map->count)
        return NULL;
    uint64_t *slot = probe(map, ~key);
    return *slot ? slot + 1 : NULL;
}

static bool grow(NpMap *map)
{
    NpMap larger = *map;
    larger.capacity = map->capacity ? map->capacity * 2 : FIRST_CAPACITY;
    larger.slots = calloc(larger.capacity, slot_size(map));
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < map->capacity; i++) {
        const uint64_t *slot = slot_at(map, i);
        if (*slot)
            memcpy(probe(&larger, *slot), slot, slot_size(map));
    }
    free(map->slots);
    *map = larger;
    return true;
}

void *np_map_put(NpMap *map, uint64_t key)
{
    void *value = np_map_find(map, key);
    if (value || key == UINT64_MAX || map->count >= map->limit)
        return value;
    if (map->count >= map->capacity / 2 && !grow(map))
        return NULL;
    uint64_t *slot = probe(map, ~key);
    *slot = ~key;
    map->count++;
    return memset(slot + 1, 0, map->value_size);
}

/* Later slots move back into the hole, so that no search stops short at it. */
void np_map_remove(NpMap *map, void *value)
{
    size_t mask = map->capacity - 1;
    size_t hole = (size_t)((char *)value - map->slots) / slot_size(map);
    for (size_t i = (hole + 1) & mask; *slot_at(map, i); i = (i + 1) & mask) {
        if (((i - home_of(map, *slot_at(map, i))) & mask) >= ((i - hole) & mask)) {
            memcpy(slot_at(map, hole), slot_at(map, i), slot_size(map));
            hole = i;
        }
    }
    *slot_at(map, hole) = 0;
    map->count--;
}

void *np_map_next(const NpMap *map, size_t *cursor)
{
    while (*cursor < map->capacity) {
        uint64_t *slot = slot_at(map, (*cursor)++);
        if (*slot)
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
            cursor--; /* Another may have moved into its slot. */
        }
    }
}

void np_map_clear(NpMap *map)
{
    free(map->slots);
    *map = (NpMap){.value_size = map->value_size, .limit = map->limit};
}
