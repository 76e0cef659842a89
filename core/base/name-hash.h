/* Needs only libc, as the AI CPU side uses it too. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Four bytes a step, as the two sums' multiplications would otherwise wait on each other. */
static inline uint32_t np_name_hash_advance(uint32_t sum, uint32_t factor, const char *four)
{
    uint32_t square = factor * factor;
    return sum * (square * square) + (uint32_t)four[0] * (square * factor) +
           (uint32_t)four[1] * square + (uint32_t)four[2] * factor + (uint32_t)four[3];
}

/* The vendor's hash. Like the vendor's, it follows the signedness of the machine's char. */
static inline uint64_t np_name_hash(const char *text, size_t length)
{
    uint32_t high = 0, low = 0;
    for (; length >= 4; text += 4, length -= 4) {
        high = np_name_hash_advance(high, 29, text);
        low = np_name_hash_advance(low, 131, text);
    }
    for (; length > 0; text++, length--) {
        high = high * 29 + (uint32_t)*text;
        low = low * 131 + (uint32_t)*text;
    }
    return (uint64_t)high << 32 | low;
}
