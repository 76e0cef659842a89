/* A bounded map to values of one size. Lack of memory is a result, not an abort. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    size_t value_size;
    size_t limit; /* The most keys that it may hold. */
    size_t count;
    size_t capacity;
    char *slots;
} NpMap;

// clang-format off
#define NP_MAP(type, most) {.value_size = sizeof(type), .limit = (most)}
// clang-format on

/* A key of two words. `first` must not be UINT64_MAX. */
typedef struct {
    uint64_t first, second;
} NpMapKey;

/* The key's value, or NULL. Values are 8-byte aligned, and move when a key is added or removed. */
void *np_map_find_wide(const NpMap *map, NpMapKey key);

/* The key's value, zeroed if it is new. NULL at the limit, or without memory. */
void *np_map_put_wide(NpMap *map, NpMapKey key);

/* The two functions above, for keys of one word. */
static inline void *np_map_find(const NpMap *map, uint64_t key)
{
    return np_map_find_wide(map, (NpMapKey){0, key});
}

static inline void *np_map_put(NpMap *map, uint64_t key)
{
    return np_map_put_wide(map, (NpMapKey){0, key});
}

/* `value` is what np_map_find or np_map_put gave. */
void np_map_remove(NpMap *map, void *value);

/* Walks the values in no order, from a `cursor` of 0 until NULL. */
void *np_map_next(const NpMap *map, size_t *cursor);

/* Removes the values for which `keep` is false. It may be asked twice about a value that stays. */
void np_map_filter(NpMap *map, bool (*keep)(void *value));

/* Frees the memory. The map stays usable. */
void np_map_clear(NpMap *map);

static inline uint64_t np_map_key(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}
