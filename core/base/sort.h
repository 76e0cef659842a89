/* A stable sort that takes linear time, and little memory, on records that are nearly in order. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Whether `a` must come before `b`. */
typedef bool NpPrecedes(const void *a, const void *b, const void *user);

void np_sort(void *items, size_t count, size_t size, NpPrecedes *precedes, const void *user);

static inline void np_sort_array(GArray *array, NpPrecedes *precedes)
{
    np_sort(array->data, array->len, g_array_get_element_size(array), precedes, NULL);
}

/* An NpPrecedes for items whose first member is an int64_t time. */
bool np_is_earlier(const void *a, const void *b, const void *user);

/*
 * np_sort for the hottest arrays, with the comparison inlined. It sorts by insertion while items
 * move by no more than a few places on average.
 */
#define NP_SORT_NEARLY_SORTED(Type, array, length, precedes)                                       \
    do {                                                                                           \
        __typeof__(Type) *items = (array);                                                         \
        size_t item_count = (length), moves = 0;                                                   \
        for (size_t next = 1; next < item_count && moves <= 8 * item_count; next++) {              \
            if (!precedes(&items[next], &items[next - 1], NULL))                                   \
                continue;                                                                          \
            Type moved = items[next];                                                              \
            size_t place = next;                                                                   \
            for (; place > 0 && precedes(&moved, &items[place - 1], NULL); place--, moves++)       \
                items[place] = items[place - 1];                                                   \
            items[place] = moved;                                                                  \
        }                                                                                          \
        if (moves > 8 * item_count)                                                                \
            np_sort(items, item_count, sizeof(Type), precedes, NULL);                              \
    } while (0)
