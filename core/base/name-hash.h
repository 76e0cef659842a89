/*
 * The vendor's hash: two 32-bit polynomials of the bytes, in 29 (the high half) and 131.
 * Like the vendor's, it follows the signedness of the machine's char.
 * It needs only libc, as the AI CPU side uses it too.
 *
 * The hash: src/dfx/msprof/collector/dvvp/transport/hash_data.cpp in hicann/runtime.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    NP_HASH_BLOCK = 16
};

/*
 * The powers of one multiplier, from the 15th down, then zeros. Each is low + (high << 16), both
 * halves signed.
 */
typedef struct {
    uint32_t block_factor;
    int16_t low[2 * NP_HASH_BLOCK], high[2 * NP_HASH_BLOCK];
} NpHashPowers;

#define NP_HASH_FOURTH(f) ((f) * (f) * (f) * (f))
#define NP_HASH_FOUR(half, f, base)                                                                \
    half((base) * (f) * (f) * (f)), half((base) * (f) * (f)), half((base) * (f)), half(base)
#define NP_HASH_ROW(half, f, f4)                                                                   \
    {                                                                                              \
        NP_HASH_FOUR(half, f, (f4) * (f4) * (f4)), NP_HASH_FOUR(half, f, (f4) * (f4)),             \
            NP_HASH_FOUR(half, f, f4), NP_HASH_FOUR(half, f, 1u)                                   \
    }
#define NP_HASH_LOW(power) (int16_t)(power)
#define NP_HASH_HIGH(power) (int16_t)(((power) + 0x8000) >> 16)
#define NP_HASH_POWERS(f)                                                                          \
    {                                                                                              \
        NP_HASH_FOURTH(NP_HASH_FOURTH(f)), NP_HASH_ROW(NP_HASH_LOW, f, NP_HASH_FOURTH(f)),         \
            NP_HASH_ROW(NP_HASH_HIGH, f, NP_HASH_FOURTH(f))                                        \
    }

/*
 * Adds the first `count` bytes of a whole block. Sums of 16-bit products are what the compiler
 * turns into vector instructions that every x86-64 and aarch64 has.
 */
static inline uint32_t np_hash_block(uint32_t sum, const NpHashPowers *powers, const char *block,
                                     size_t count)
{
    const int16_t *low = powers->low + NP_HASH_BLOCK - count;
    const int16_t *high = powers->high + NP_HASH_BLOCK - count;
    int32_t low_sum = 0, high_sum = 0;
    for (size_t i = 0; i < NP_HASH_BLOCK; i++) {
        low_sum += (int16_t)block[i] * low[i];
        high_sum += (int16_t)block[i] * high[i];
    }
    return sum * powers->block_factor + (uint32_t)low_sum + ((uint32_t)high_sum << 16);
}

static inline uint64_t np_name_hash(const char *text, size_t length)
{
    static const NpHashPowers of_29 = NP_HASH_POWERS(29u), of_131 = NP_HASH_POWERS(131u);
    uint32_t high = 0, low = 0;
    if (length < NP_HASH_BLOCK) {
        for (size_t i = 0; i < length; i++) {
            high = high * 29 + (uint32_t)text[i];
            low = low * 131 + (uint32_t)text[i];
        }
    } else {
        /* The bytes that do not fill a block go first, while the sums are still 0. */
        for (size_t done = 0, count = (length - 1) % NP_HASH_BLOCK + 1; done < length;
             done += count, count = NP_HASH_BLOCK) {
            high = np_hash_block(high, &of_29, text + done, count);
            low = np_hash_block(low, &of_131, text + done, count);
        }
    }
    return (uint64_t)high << 32 | low;
}
