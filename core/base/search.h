/* A binary search for a place, where bsearch finds only equal items. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/*
 * The first index from `low` for which `is_before` is false, or `high`. It must be true up to some
 * index and false from there on. Inlined, the test costs no call.
 */
static inline size_t np_partition_point(size_t low, size_t high,
                                        bool (*is_before)(size_t index, const void *user),
                                        const void *user)
{
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (is_before(middle, user))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
