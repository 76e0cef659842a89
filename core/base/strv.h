/* Builds a string vector in a GPtrArray. GStrvBuilder is newer than the oldest GLib we support. */
#pragma once

#include <glib.h>

static inline GPtrArray *np_strv_new(void)
{
    return g_ptr_array_new_with_free_func(g_free);
}

/* Appends copies of the strings, up to the first NULL. */
static inline void np_strv_addv(GPtrArray *list, const char *const *strings)
{
    for (; *strings; strings++)
        g_ptr_array_add(list, g_strdup(*strings));
}

#define np_strv_add(list, ...) np_strv_addv(list, (const char *const[]){__VA_ARGS__, NULL})

/* Takes the strings out, which leaves the list empty. */
static inline GStrv np_strv_end(GPtrArray *list)
{
    g_ptr_array_add(list, NULL);
    return (GStrv)g_ptr_array_steal(list, NULL);
}
