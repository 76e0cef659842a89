#include "recent.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

enum {
    CAPACITY = 1 << 16,
    LASTING = CAPACITY /* The place in the ring of a row that has none. */
};

typedef struct RecentEntry {
    RecentKey key;
    size_t place;
    npuprof_cell row[];
} Entry;

static const char no_memory[] = "there is no memory for a row, so others will lack its values";

static int compare_keys(const void *left, const void *right)
{
    const int64_t *a = ((const RecentKey *)left)->parts, *b = ((const RecentKey *)right)->parts;
    size_t last = a[2] == RECENT_ANY || b[2] == RECENT_ANY ? 1 : 2, i = 0;
    while (i < last && a[i] == b[i])
        i++;
    return (a[i] > b[i]) - (a[i] < b[i]);
}

static Entry *find(const Recent *recent, const RecentKey *key)
{
    Entry **found = tfind(key, &recent->tree, compare_keys);
    return found ? *found : NULL;
}

static void forget(Recent *recent, Entry *entry)
{
    if (!entry)
        return;
    if (entry->place != LASTING)
        recent->ring[entry->place] = NULL;
    tdelete(entry, &recent->tree, compare_keys);
    free(entry);
}

void recent_put(npuprof_reading *reading, Recent *recent, RecentKey key, const npuprof_cell *row,
                bool lasting)
{
    if (!recent->ring)
        recent->ring = calloc(CAPACITY, sizeof(Entry *));
    Entry *entry = recent->ring ? malloc(sizeof *entry + recent->width * sizeof *row) : NULL;
    if (entry) {
        *entry = (Entry){key, lasting ? LASTING : recent->next};
        memcpy(entry->row, row, recent->width * sizeof *row);
        recent_remove(recent, key);
    }
    if (!entry || !tsearch(entry, &recent->tree, compare_keys)) {
        free(entry);
        reading->problem(reading, no_memory);
    } else if (!lasting) {
        forget(recent, recent->ring[recent->next]);
        recent->ring[recent->next] = entry;
        recent->next = (recent->next + 1) % CAPACITY;
    }
}

const npuprof_cell *recent_find(const Recent *recent, RecentKey key)
{
    const Entry *entry = find(recent, &key);
    return entry ? entry->row : NULL;
}

void recent_remove(Recent *recent, RecentKey key)
{
    forget(recent, find(recent, &key));
}

void recent_clear(Recent *recent)
{
    tdestroy(recent->tree, free);
    free((void *)recent->ring);
    *recent = (Recent){recent->width};
}

bool held_open(npuprof_reading *reading, Held *held, const char *table, const char *const *keys)
{
    while (keys[held->width])
        held->width++;
    held->input = reading->input(reading, table, keys, held->columns);
    return held->input != NPUPROF_NO_TABLE;
}

static int compare_times(const void *left, const void *right)
{
    int64_t a = ((const npuprof_cell *)left)->integer, b = ((const npuprof_cell *)right)->integer;
    return (a > b) - (a < b);
}

void held_take(npuprof_reading *reading, Held *held)
{
    const npuprof_rows rows = reading->rows(reading, held->input);
    const size_t row_size = held->width * sizeof(npuprof_cell);
    if (!rows.count)
        return;
    held->count -= held->first;
    if (held->first)
        memmove(held->cells, held->cells + held->first * held->width, held->count * row_size);
    held->first = 0;
    if (held->count + rows.count > held->capacity) {
        npuprof_cell *larger = reallocarray(held->cells, 2 * (held->count + rows.count), row_size);
        if (!larger) {
            reading->problem(reading, no_memory);
            return;
        }
        held->cells = larger;
        held->capacity = 2 * (held->count + rows.count);
    }
    npuprof_cell *cell = held->cells + held->count * held->width;
    for (size_t i = 0; i < rows.count; i++)
        for (size_t column = 0; column < held->width; column++)
            *cell++ = npuprof_row_at(rows, i)[held->columns[column]];
    held->count += rows.count;
    qsort(held->cells, held->count, row_size, compare_times);
}

const npuprof_cell *held_next(Held *held, int64_t until_ns)
{
    if (held->first == held->count || held->cells[held->first * held->width].integer > until_ns)
        return NULL;
    return held->cells + held->first++ * held->width;
}

void held_clear(Held *held)
{
    free(held->cells);
}
