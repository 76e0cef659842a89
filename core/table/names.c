#include "table/names.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>

#include "table/row-set.h"

/* Texts are found through pages that never move, so that reading needs no lock. */
#define PAGE_BITS 16
#define PAGE_MASK ((1U << PAGE_BITS) - 1)

struct NpNames {
    pthread_mutex_t lock; /* Held to add. No other lock is taken under it. */
    GStringChunk *bytes;
    NpHashSlots index; /* Unlike a GHashTable, it needs no pointer for each of millions of texts. */
    const char **pages[1U << (32 - PAGE_BITS)];
};

NpNames *np_names_new(void)
{
    NpNames *names = g_new0(NpNames, 1);
    pthread_mutex_init(&names->lock, NULL);
    names->bytes = g_string_chunk_new(1 << 16);
    names->index = np_hash_slots();
    np_names_add(names, "N/A");
    return names;
}

void np_names_free(NpNames *names)
{
    if (!names)
        return;
    g_string_chunk_free(names->bytes);
    for (uint32_t page = 0; page <= (names->index.count - 1) >> PAGE_BITS; page++)
        g_free(names->pages[page]);
    pthread_mutex_destroy(&names->lock);
    g_free(names->index.slots);
    g_free(names);
}

static NpName find_or_add(NpNames *names, const char *text, size_t length, uint32_t hash)
{
    for (uint32_t at = hash;; at++) {
        struct NpHashSlot *slot = &names->index.slots[at & names->index.mask];
        if (!slot->row_plus_one) {
            NpName name = np_hash_slots_claim(&names->index, slot, hash);
            if ((name & PAGE_MASK) == 0)
                names->pages[name >> PAGE_BITS] = g_new(const char *, PAGE_MASK + 1);
            names->pages[name >> PAGE_BITS][name & PAGE_MASK] =
                g_string_chunk_insert_len(names->bytes, text, (gssize)length);
            return name;
        }
        if (slot->hash != hash)
            continue;
        const char *held = np_names_text(names, slot->row_plus_one - 1);
        if (strncmp(held, text, length) == 0 && held[length] == '\0')
            return slot->row_plus_one - 1;
    }
}

NpName np_names_add_bytes(NpNames *names, const char *text, size_t length)
{
    length = strnlen(text, length);
    uint32_t hash = np_hash_bytes(text, length);
    pthread_mutex_lock(&names->lock);
    NpName name = find_or_add(names, text, length, hash);
    pthread_mutex_unlock(&names->lock);
    return name;
}

NpName np_names_add(NpNames *names, const char *text)
{
    return np_names_add_bytes(names, text, strlen(text));
}

NpName np_names_add_number(NpNames *names, uint64_t number)
{
    char text[24];
    g_snprintf(text, sizeof text, "%" PRIu64, number);
    return np_names_add(names, text);
}

const char *np_names_text(const NpNames *names, NpName name)
{
    return names->pages[name >> PAGE_BITS][name & PAGE_MASK];
}
