/* A flat hash table of fixed-size rows, numbered in the order of their arrival. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define NP_NO_ROW UINT32_MAX

/* An index of rows that are stored elsewhere. A GHashTable would allocate each key. */
typedef struct {
    struct NpHashSlot {
        uint32_t hash;
        uint32_t row_plus_one;
    } * slots;
    uint32_t mask;
    uint32_t count;
} NpHashSlots;

uint32_t np_hash_bytes(const void *bytes, size_t size);
NpHashSlots np_hash_slots(void);

/* Fills a free slot with the next row number, and returns that. Other slots may move. */
uint32_t np_hash_slots_claim(NpHashSlots *slots, struct NpHashSlot *slot, uint32_t hash);

/* A row begins with its key, which is whole 32-bit words with no padding. */
typedef struct {
    GArray *rows;
    size_t row_size;
    size_t key_size;
    NpHashSlots index;
} NpRowSet;

NpRowSet np_row_set(size_t row_size, size_t key_size);
void np_row_set_clear(NpRowSet *table);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NpRowSet, np_row_set_clear)

/* The number of the key's row, or NP_NO_ROW. */
uint32_t np_row_set_find(const NpRowSet *table, const void *key);

/* Like np_row_set_find, but a missing row is added, with zeros after the key. Rows may move. */
uint32_t np_row_set_add(NpRowSet *table, const void *key);

static inline void *np_row_set_row(const NpRowSet *table, uint32_t number)
{
    return table->rows->data + number * table->row_size;
}

/* The key's row, added if it is missing. */
static inline void *np_row_set_get(NpRowSet *table, const void *key)
{
    return np_row_set_row(table, np_row_set_add(table, key));
}

/* The key's row, or NULL. */
static inline void *np_row_set_lookup(const NpRowSet *table, const void *key)
{
    uint32_t number = np_row_set_find(table, key);
    return number == NP_NO_ROW ? NULL : np_row_set_row(table, number);
}
