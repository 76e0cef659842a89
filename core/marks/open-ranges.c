/*
 * A block of ids, and so a thread, has a group of tables of growing sizes. An id has one place in
 * each table, and takes the first that is free. A few nested ranges never leave the smallest.
 * They are no GHashTable, which would need a lock on the program's threads.
 */
#include "marks/open-ranges.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

#define FREE 0
#define HELD UINT64_MAX

enum {
    GROUPS = 64
};

/* Primes, so that ranges which stay open at a regular stride spread out too. */
static const uint32_t table_sizes[] = {17, 67, 257, 1031, 4099, 16411};

static NpOpenRange *_Atomic tables[GROUPS][G_N_ELEMENTS(table_sizes)];

/* NULL if the table does not exist, and is not to be made or cannot be. */
static NpOpenRange *place_of(uint64_t id, size_t level, bool make)
{
    uint64_t block = id / NP_MARK_ID_BLOCK;
    NpOpenRange *_Atomic *link = &tables[block % GROUPS][level];
    NpOpenRange *table = atomic_load_explicit(link, memory_order_acquire);
    if (!table && make) {
        NpOpenRange *made = calloc(table_sizes[level], sizeof *made);
        if (made && atomic_compare_exchange_strong(link, &table, made))
            table = made;
        else
            free(made);
    }
    uint32_t number = (uint32_t)(block / GROUPS * NP_MARK_ID_BLOCK + id % NP_MARK_ID_BLOCK);
    return table ? &table[number % table_sizes[level]] : NULL;
}

static NpOpenRange *hold(uint64_t id, uint64_t state)
{
    for (size_t level = 0; level < G_N_ELEMENTS(table_sizes); level++) {
        NpOpenRange *range = place_of(id, level, state == FREE);
        uint64_t expected = state;
        if (!range || atomic_compare_exchange_strong(&range->id, &expected, HELD))
            return range;
    }
    return NULL;
}

static char *text_for(NpOpenRange *range, size_t size)
{
    if (size <= sizeof range->text)
        return range->text;
    if (size > range->long_capacity) {
        free(range->long_text);
        range->long_text = malloc(2 * size);
        range->long_capacity = range->long_text ? 2 * size : 0;
    }
    return range->long_text;
}

NpOpenRange *np_open_range_new(const npuprof_mark *mark)
{
    NpOpenRange *range = hold(mark->id, FREE);
    if (!range)
        return NULL;
    char *text = text_for(range, mark->length + 1);
    if (!text) {
        np_open_range_release(range);
        return NULL;
    }
    range->mark = *mark;
    range->mark.message = memcpy(text, mark->message, mark->length + 1);
    return range;
}

void np_open_range_publish(NpOpenRange *range)
{
    atomic_store_explicit(&range->id, range->mark.id, memory_order_release);
}

NpOpenRange *np_open_range_take(uint64_t id)
{
    return id == FREE || id == HELD ? NULL : hold(id, id);
}

void np_open_range_release(NpOpenRange *range)
{
    atomic_store_explicit(&range->id, FREE, memory_order_release);
}
