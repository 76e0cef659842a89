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

/* For items whose first member is an int64_t time. */
bool np_is_earlier(const void *a, const void *b, const void *user);
