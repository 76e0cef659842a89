/*
 * The usual cases of output/number.h, inline for the loops that write most of an export. Each needs
 * NP_NUMBER_ROOM at `at`, and returns the end of what it wrote.
 */
#pragma once

#include <glib.h>
#include <npuprof/view.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define NP_E8 100000000
#define NP_ASCII_ZEROS UINT64_C(0x3030303030303030)

/*
 * The eight digits of a value below 10^8, one to a byte with the first in the lowest. All are split
 * at once: into halves, then pairs, then digits, each by a multiplication that divides exactly.
 */
static inline uint64_t np_eight_digits(uint64_t value)
{
    uint64_t halves = value / 10000 | value % 10000 << 32;
    uint64_t hundreds = (halves * 10486 >> 20) & UINT64_C(0x0000007F0000007F);
    uint64_t pairs = hundreds | (halves - hundreds * 100) << 16;
    uint64_t tens = (pairs * 103 >> 10) & UINT64_C(0x000F000F000F000F);
    return tens | (pairs - tens * 10) << 8;
}

/* Writes eight bytes, of which the first `count` matter. */
static inline char *np_put_digits(char *at, uint64_t digits, int count)
{
    memcpy(at, &(uint64_t){GUINT64_TO_LE(digits | NP_ASCII_ZEROS)}, 8);
    return at + count;
}

static inline char *np_put_leading(char *at, uint64_t value)
{
    uint64_t digits = np_eight_digits(value);
    int zeros = __builtin_ctzll(digits | UINT64_C(1) << 56) / 8;
    return np_put_digits(at, digits >> 8 * zeros, 8 - zeros);
}

static inline __attribute__((always_inline)) char *np_put_unsigned(char *at, uint64_t value)
{
    if (value < 10)
        return np_put_digits(at, value, 1);
    if (value < NP_E8)
        return np_put_leading(at, value);
    uint64_t high = value / NP_E8;
    if (high < NP_E8)
        at = np_put_leading(at, high);
    else
        at = np_put_digits(np_put_leading(at, high / NP_E8), np_eight_digits(high % NP_E8), 8);
    return np_put_digits(at, np_eight_digits(value % NP_E8), 8);
}

/* Writes the sign and returns the magnitude. */
static inline uint64_t np_put_sign(char **at, int64_t value)
{
    if (value >= 0)
        return (uint64_t)value;
    *(*at)++ = '-';
    return -(uint64_t)value;
}

extern const char np_thousandths[1001][4];

/* Most cells of a summary. */
static inline __attribute__((always_inline)) char *
np_put_thousandths(char *at, uint64_t whole, uint64_t fraction, npuprof_zeros zeros)
{
    if (whole < 1000) {
        size_t length = 1 + (size_t)(whole >= 10) + (whole >= 100);
        memcpy(at, (const char *)np_thousandths + 4 * whole + 4 - length, 4);
        at += length;
    } else {
        at = np_put_unsigned(at, whole);
    }
    const char *text = np_thousandths[fraction];
    memcpy(at, text, 4);
    if (zeros == NPUPROF_ZEROS_ALL)
        return at + 4;
    int length = 4 - (text[3] == '0') - ((text[3] == '0') & (text[2] == '0'));
    return at + (fraction || zeros == NPUPROF_ZEROS_ONE ? length : 0);
}

static inline char *np_put_signed(char *at, int64_t value)
{
    uint64_t magnitude = np_put_sign(&at, value);
    return np_put_unsigned(at, magnitude);
}

static inline char *np_put_microseconds(char *at, int64_t ns, npuprof_zeros zeros)
{
    uint64_t magnitude = np_put_sign(&at, ns);
    return np_put_thousandths(at, magnitude / 1000, magnitude % 1000, zeros);
}

/* The last two take only such a value. An unknown cell's is not. */
static inline bool np_is_usual_real(double value)
{
    return value >= 0 && value < 1e15;
}

static inline char *np_put_whole(char *at, double value)
{
    int64_t whole = (int64_t)value;
    return np_put_unsigned(at, (uint64_t)whole + (value - (double)whole >= 0.5));
}

/* Writes a real number with three decimals. */
static inline __attribute__((always_inline)) char *np_put_real3(char *at, double value,
                                                                npuprof_zeros zeros)
{
    int64_t whole = (int64_t)value;
    uint64_t fraction = (uint64_t)((int64_t)((value - (double)whole) * 2000) + 1) / 2;
    bool carries = fraction == 1000;
    return np_put_thousandths(at, (uint64_t)whole + carries, carries ? 0 : fraction, zeros);
}
