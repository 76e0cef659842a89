#include "export/number.h"

#include <glib.h>
#include <math.h>
#include <string.h>

#define DECADE(tens)                                                                               \
    tens "0" tens "1" tens "2" tens "3" tens "4" tens "5" tens "6" tens "7" tens "8" tens "9"

static const char digit_pairs[] = DECADE("0") DECADE("1") DECADE("2") DECADE("3") DECADE("4")
    DECADE("5") DECADE("6") DECADE("7") DECADE("8") DECADE("9");

#define E9 UINT64_C(1000000000)
static const uint64_t powers_of_ten[] = {
    1,         10,          100,         1000,         10000,         100000,
    1000000,   10000000,    100000000,   E9,           E9 * 10,       E9 * 100,
    E9 * 1000, E9 * 10000,  E9 * 100000, E9 * 1000000, E9 * 10000000, E9 * 100000000,
    E9 *E9,    E9 *E9 * 10,
};

static inline int digit_count(uint64_t value)
{
    /* 1233 / 4096 is just above log10(2), so the guess is right or one short. */
    int guess = (64 - __builtin_clzll(value | 1)) * 1233 >> 12;
    return guess + ((value | 1) >= powers_of_ten[guess]);
}

/* Exactly `count` digits, with zeros in front. */
static inline char *put_digits(char *at, uint64_t value, int count)
{
    int left = count;
    for (; left >= 2; left -= 2, value /= 100)
        memcpy(at + left - 2, digit_pairs + value % 100 * 2, 2);
    if (left)
        *at = (char)('0' + value);
    return at + count;
}

static inline char *put_fraction(char *at, uint64_t fraction, int decimals, NpZeros zeros)
{
    if (decimals == 0 || (fraction == 0 && zeros == NP_ZEROS_NONE))
        return at;
    *at++ = '.';
    char *end = put_digits(at, fraction, decimals);
    while (zeros != NP_ZEROS_ALL && end > at + 1 && end[-1] == '0')
        end--;
    return end;
}

/* Writes the sign and returns the magnitude. */
static inline uint64_t put_sign(char **at, int64_t value)
{
    if (value >= 0)
        return (uint64_t)value;
    *(*at)++ = '-';
    return -(uint64_t)value;
}

char *np_format_unsigned(char *at, uint64_t value)
{
    return put_digits(at, value, digit_count(value));
}

char *np_format_signed(char *at, int64_t value)
{
    uint64_t magnitude = put_sign(&at, value);
    return np_format_unsigned(at, magnitude);
}

char *np_format_microseconds(char *at, int64_t ns, NpZeros zeros)
{
    uint64_t magnitude = put_sign(&at, ns);
    return put_fraction(np_format_unsigned(at, magnitude / 1000), magnitude % 1000, 3, zeros);
}

char *np_format_real(char *at, double value, int decimals, NpZeros zeros)
{
    double magnitude = fabs(value);
    if (G_UNLIKELY(magnitude >= 1e18))
        return at + strlen(g_ascii_formatd(at, NP_NUMBER_ROOM, "%.17g", value));

    int64_t scale = (int64_t)powers_of_ten[decimals];
    int64_t whole = (int64_t)magnitude;
    int64_t halves = (int64_t)((magnitude - (double)whole) * (double)(2 * scale));
    int64_t fraction = (halves + 1) / 2;
    if (fraction == scale) {
        whole++;
        fraction = 0;
    }
    if (value < 0 && (whole || fraction))
        *at++ = '-';
    return put_fraction(np_format_unsigned(at, (uint64_t)whole), (uint64_t)fraction, decimals,
                        zeros);
}
