/*
 * Results that a process works out once for each key, and keeps for good. No lock is taken, so a
 * fork leaves none held: threads that ask together may each make the result, and all get the first.
 */
#pragma once

#include <glib.h>
#include <stdatomic.h>

typedef struct NpMemoEntry {
    struct NpMemoEntry *next;
    char *key;
    void *result;
} NpMemoEntry;

/* A memo starts zeroed, and must be in static storage. */
typedef struct {
    NpMemoEntry *_Atomic newest;
} NpMemo;

/* The result of the oldest entry with that key, which every thread agrees on; or NULL. */
static inline void *np_memo_find(NpMemo *memo, const char *key)
{
    void *result = NULL;
    for (const NpMemoEntry *entry = memo->newest; entry; entry = entry->next)
        if (g_str_equal(entry->key, key))
            result = entry->result;
    return result;
}

/* Returns the key's result, calling `make` if there is none yet. `make` must not return NULL. */
static inline void *np_memo_get(NpMemo *memo, const char *key, void *(*make)(const char *key))
{
    void *known = np_memo_find(memo, key);
    if (known)
        return known;
    NpMemoEntry *added = g_new(NpMemoEntry, 1);
    *added = (NpMemoEntry){NULL, g_strdup(key), make(key)};
    while (!atomic_compare_exchange_weak(&memo->newest, &added->next, added))
        continue;
    return np_memo_find(memo, key);
}
