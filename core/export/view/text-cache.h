/*
 * Most values of a view repeat from row to row: names, shapes, enumerations. This keeps the text
 * that a sink made of a value, under the cells that the value depends on. One thread at a time.
 */
#pragma once

#include <string.h>

#include "export/view/expression.h"

#define NP_TEXT_KEY_CELLS 3
#define NP_TEXT_CACHE_BITS 10
#define NP_CACHED_TEXT_SIZE 96

/* The columns that a value depends on. */
typedef struct {
    const NpExpression *value; /* NULL if its text is not worth keeping. */
    uint16_t count;
    uint16_t columns[NP_TEXT_KEY_CELLS]; /* Beyond `count`, the first is repeated. */
} NpTextKey;

/* A value that has a time in it, or more columns than a key holds, seldom repeats. */
NpTextKey np_text_key(const NpExpression *value, const npuprof_table *table);

typedef struct {
    const NpExpression *value;
    int64_t cells[NP_TEXT_KEY_CELLS];
    char text[NP_CACHED_TEXT_SIZE - 1];
    uint8_t length;
} NpCachedText;

/* All zeros is empty. */
typedef struct {
    NpCachedText entries[1 << NP_TEXT_CACHE_BITS];
} NpTextCache;

static inline NpCachedText *np_text_cache_place(NpTextCache *cache, const NpTextKey *key,
                                                const npuprof_cell *row,
                                                int64_t cells[NP_TEXT_KEY_CELLS])
{
    /* Most values depend on one column, or on none. */
    cells[0] = key->count > 0 ? row[key->columns[0]].integer : 0;
    cells[1] = cells[2] = 0;
    if (key->count > 1) {
        cells[1] = row[key->columns[1]].integer;
        cells[2] = row[key->columns[2]].integer;
    }
    uint64_t mixed = ((uint64_t)(uintptr_t)key->value << 12) + (uint64_t)cells[0] +
                     ((uint64_t)cells[1] << 10) + ((uint64_t)cells[2] << 20);
    return &cache->entries[mixed * UINT64_C(0x9E3779B97F4A7C15) >> (64 - NP_TEXT_CACHE_BITS)];
}

/* Copies the value's text to `at`, which has room for NP_CACHED_TEXT_SIZE. Returns its end, or
 * NULL.
 */
static inline char *np_text_cache_recall(NpTextCache *cache, const NpTextKey *key,
                                         const npuprof_cell *row, char *at)
{
    int64_t cells[NP_TEXT_KEY_CELLS];
    const NpCachedText *entry = np_text_cache_place(cache, key, row, cells);
    if (!key->value || entry->value != key->value ||
        ((entry->cells[0] ^ cells[0]) | (entry->cells[1] ^ cells[1]) |
         (entry->cells[2] ^ cells[2])))
        return NULL;
    /* Copies of a fixed size need no call. */
    const char *text = (const char *)entry + offsetof(NpCachedText, text);
    memcpy(at, text, 32);
    if (entry->length > 32)
        memcpy(at + 32, text + 32, NP_CACHED_TEXT_SIZE - 32);
    return at + entry->length;
}

/* Does nothing if the text is too long. */
void np_text_cache_keep(NpTextCache *cache, const NpTextKey *key, const npuprof_cell *row,
                        const char *text, size_t length);
