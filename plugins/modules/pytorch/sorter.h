/*
 * Sorts any number of records of one size in a few megabytes. What does not fit waits in a
 * temporary file without a name. It is fastest on records that are nearly in order already.
 */
#pragma once

#include <npuprof/reader.h>
#include <stddef.h>
#include <stdint.h>

/* Every record begins with this. Records are sorted by `first`, then by `second`. */
typedef struct {
    int64_t first, second;
} SortKey;

/* One thread at a time works on a sorter. */
typedef struct Sorter Sorter;

/* `size` is a multiple of 8. */
Sorter *sorter_new(size_t size);
void sorter_free(Sorter *sorter);

/* Adds a copy of the record. It must not be called after the first sorter_rewind. */
void sorter_add(Sorter *sorter, const void *record);
int64_t sorter_count(const Sorter *sorter);

/* Each returns NULL at the end, or a record that is valid until the next call of either. */
const void *sorter_rewind(Sorter *sorter);
const void *sorter_next(Sorter *sorter);

/* The errno of a failure of the temporary file, which costs the records in question; or 0. */
int sorter_error(const Sorter *sorter);

/* Reports a problem if the sorter, which may be NULL, has lost records. */
void check_sorter(npuprof_reading *reading, const Sorter *sorter);

/* Which of these records has the least `first`: the first of equals, or -1 if all are NULL. */
static inline int earliest_of(const void *const *records, int count)
{
    int earliest = -1;
    int64_t least = 0;
    for (int i = 0; i < count; i++) {
        const SortKey *key = records[i];
        if (key && (earliest < 0 || key->first < least)) {
            earliest = i;
            least = key->first;
        }
    }
    return earliest;
}
