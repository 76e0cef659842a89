/* What the readers keep while they join rows. Neither grows with the length of a capture. */
#pragma once

#include <npuprof/reader.h>

/* In the last place of a key that is looked up, it matches any value. */
#define RECENT_ANY INT64_MIN

typedef struct {
    int64_t parts[3];
} RecentKey;

/* Rows by key. It forgets the oldest beyond 65,536. It starts as zeros with `width` set. */
typedef struct {
    size_t width;
    void *tree;
    struct RecentEntry **ring;
    size_t next;
} Recent;

/* Replaces the key's row. A lasting one is never forgotten. Tells the user if memory runs out. */
void recent_put(npuprof_reading *reading, Recent *recent, RecentKey key, const npuprof_cell *row,
                bool lasting);
/* The key's row, valid until the next change; or NULL. */
const npuprof_cell *recent_find(const Recent *recent, RecentKey key);
void recent_remove(Recent *recent, RecentKey key);
void recent_clear(Recent *recent);

#define HELD_MOST_COLUMNS 24

/* Some columns of an input's rows, held until the time in the first of them has come. */
typedef struct {
    int input;
    size_t columns[HELD_MOST_COLUMNS], width;
    npuprof_cell *cells;
    size_t first, count, capacity; /* All three count rows. */
} Held;

/* Asks for a table's rows, from a reader's `open`. False if there is no such table. */
bool held_open(npuprof_reading *reading, Held *held, const char *table, const char *const *keys);
/* Adds the input's new rows. Call it from a reader's `take`. */
void held_take(npuprof_reading *reading, Held *held);
/* The earliest row if it is not after that time, else NULL. Valid until the next `held_take`. */
const npuprof_cell *held_next(Held *held, int64_t until_ns);
void held_clear(Held *held);
