#include "base/sort.h"

#include <stdint.h>

typedef struct {
    size_t size;
    NpPrecedes *precedes;
    const void *user;
    char *spare;
    size_t spare_size;
} Sort;

bool np_is_earlier(const void *a, const void *b, const void *user G_GNUC_UNUSED)
{
    return *(const int64_t *)a < *(const int64_t *)b;
}

/*
 * How many of the last of `count` sorted items `item` precedes. It is at least one and likely few,
 * so this gallops from the end, which base/search.h does not.
 */
static size_t count_overtaken(const Sort *sort, const char *item, size_t count)
{
    size_t low = 1;
    size_t high = 2;
    for (; high <= count && sort->precedes(item, item - high * sort->size, sort->user); high *= 2)
        low = high;
    high = MIN(high, count + 1);
    while (low + 1 < high) {
        size_t middle = (low + high) / 2;
        if (sort->precedes(item, item - middle * sort->size, sort->user))
            low = middle;
        else
            high = middle;
    }
    return low;
}

/* Merges two sorted neighbours. Only the part of the left one that must move is set aside. */
static void merge(Sort *sort, char *right, size_t left_count, size_t right_count)
{
    size_t size = sort->size;
    if (!sort->precedes(right, right - size, sort->user))
        return;
    size_t moved = count_overtaken(sort, right, left_count) * size;
    if (moved > sort->spare_size) {
        sort->spare_size = moved;
        sort->spare = g_realloc(sort->spare, moved);
    }
    char *out = right - moved;
    const char *left = memcpy(sort->spare, out, moved);
    const char *left_end = left + moved;
    const char *right_end = right + right_count * size;
    for (; left < left_end && right < right_end; out += size) {
        if (sort->precedes(right, left, sort->user)) {
            memcpy(out, right, size);
            right += size;
        } else {
            memcpy(out, left, size);
            left += size;
        }
    }
    memcpy(out, left, (size_t)(left_end - left));
}

/* Blocks merge as the bits of a counter carry, so each is still in the cache. */
void np_sort(void *items, size_t count, size_t size, NpPrecedes *precedes, const void *user)
{
    Sort sort = {size, precedes, user, g_malloc(size), size};
    for (size_t end = 2; end <= count; end += 2)
        for (size_t width = 1; (end & width) == 0; width *= 2)
            merge(&sort, (char *)items + (end - width) * size, width, width);
    for (size_t start = count & (count - 1); start > 0; start &= start - 1)
        merge(&sort, (char *)items + start * size, start & -start, count - start);
    g_free(sort.spare);
}
