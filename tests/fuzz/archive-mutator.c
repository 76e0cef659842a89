/*
 * Changes a few bytes of one file in an archive. Left to itself, libFuzzer would seldom hit the
 * small files, and would shift the records of the large ones.
 */
#include "fuzz/archive.h"

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t most);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t most, unsigned seed);

enum {
    WINDOW = 48,
    WHOLE_ARCHIVE_ODDS = 8, /* One in this many changes is libFuzzer's own. */
    RESIZE_ODDS = 3
};

static size_t place_in_some_file(const uint8_t *bytes, size_t size, GRand *random)
{
    size_t place = 0, files = 0;
    for (size_t start = 0, end; start < size; start = end) {
        const uint8_t *next = memmem(bytes + start + 1, size - start - 1, ARCHIVE_SEPARATOR,
                                     strlen(ARCHIVE_SEPARATOR));
        end = next ? (size_t)(next - bytes) : size;
        if (g_rand_int(random) % ++files == 0)
            place = start + g_rand_int(random) % (end - start);
    }
    return place;
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t most, unsigned seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    if (size == 0 || size > most || g_rand_int(random) % WHOLE_ARCHIVE_ODDS == 0)
        return LLVMFuzzerMutate(bytes, size, most);

    size_t place = place_in_some_file(bytes, size, random);
    size_t old_size = MIN(WINDOW, size - place);
    size_t growth = MIN(WINDOW, most - size);
    gboolean resizes = g_rand_int(random) % RESIZE_ODDS == 0;
    uint8_t window[2 * WINDOW];
    memcpy(window, bytes + place, old_size);
    size_t new_size = LLVMFuzzerMutate(window, old_size, old_size + (resizes ? growth : 0));
    if (resizes)
        memmove(bytes + place + new_size, bytes + place + old_size, size - place - old_size);
    memcpy(bytes + place, window, new_size);
    return resizes ? size - old_size + new_size : size;
}
