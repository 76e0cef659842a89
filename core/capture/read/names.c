#include "capture/read/names.h"

#include <inttypes.h>
#include <stdio.h>

#include "capture/read/table.h"

struct NpNames {
    GStringChunk *bytes;
    GPtrArray *texts;
    NpHashSlots index;
};

NpNames *np_names_new(void)
{
    NpNames *names = g_new(NpNames, 1);
    *names = (NpNames){g_string_chunk_new(1 << 16), g_ptr_array_new(), np_hash_slots()};
    np_names_add(names, "N/A");
    return names;
}

void np_names_free(NpNames *names)
{
    if (!names)
        return;
    g_string_chunk_free(names->bytes);
    g_ptr_array_unref(names->texts);
    g_free(names->index.slots);
    g_free(names);
}

NpName np_names_add_bytes(NpNames *names, const char *text, size_t length)
{
    length = strnlen(text, length);
    uint32_t hash = np_hash_bytes(text, length);
    for (uint32_t at = hash;; at++) {
        struct NpHashSlot *slot = &names->index.slots[at & names->index.mask];
        if (!slot->row_plus_one) {
            g_ptr_array_add(names->texts,
                            g_string_chunk_insert_len(names->bytes, text, (gssize)length));
            return np_hash_slots_claim(&names->index, slot, hash);
        }
        if (slot->hash != hash)
            continue;
        const char *held = names->texts->pdata[slot->row_plus_one - 1];
        if (strncmp(held, text, length) == 0 && held[length] == '\0')
            return slot->row_plus_one - 1;
    }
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
    return names->texts->pdata[name];
}

uint32_t np_names_count(const NpNames *names)
{
    return names->texts->len;
}
