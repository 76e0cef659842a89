/* Marker texts. Clients keep the pointers, so each distinct text is stored once, for good. */
#include "live/activity/assembly.h"

#include "base/map.h"
#include "collect/names.h"

#include <stdlib.h>

#define MOST_TEXTS ((size_t)1 << 22)
#define MOST_BLOCKS 4096

typedef struct Block {
    struct Block *previous;
    size_t used;
    char bytes[65536];
} Block;

static NpMap texts = NP_MAP(const char *, MOST_TEXTS);
static Block *newest;
static size_t block_count;

static const char *store(const char *text, size_t length)
{
    if (!newest || newest->used + length >= sizeof newest->bytes) {
        Block *block = block_count < MOST_BLOCKS ? calloc(1, sizeof *block) : NULL;
        if (!block)
            return NULL;
        block->previous = newest;
        newest = block;
        block_count++;
    }
    char *copy = memcpy(newest->bytes + newest->used, text, length);
    newest->used += length + 1;
    return copy;
}

static bool is_same(const char *kept, const char *text, size_t length)
{
    return strncmp(kept, text, length) == 0 && !kept[length];
}

const char *np_text_keep(const char *text, size_t length)
{
    static const char *latest = "";
    if (is_same(latest, text, length))
        return latest;
    /* Texts with one hash take the keys that follow it. */
    for (uint64_t key = np_name_hash(text, length);; key++) {
        const char **kept = np_map_put(&texts, key);
        if (kept && !*kept)
            *kept = store(text, length);
        if (!kept || !*kept)
            return NULL;
        if (is_same(*kept, text, length))
            return latest = *kept;
    }
}
