#include "output/number.h"

#include <glib.h>
#include <math.h>
#include <string.h>

#include "output/digits.h"

static const uint64_t powers_of_ten[] = {1,      10,      100,      1000,      10000,
                                         100000, 1000000, 10000000, 100000000, 1000000000};

static inline __attribute__((always_inline)) char *put_fraction(char *at, uint64_t fraction,
                                                                int decimals, npuprof_zeros zeros)
{
    if (decimals == 0 || (fraction == 0 && zeros == NPUPROF_ZEROS_NONE))
        return at;
    *at++ = '.';
    int fewest = 1;
    if (G_UNLIKELY(decimals == 9)) {
        *at++ = (char)('0' + fraction / NP_E8);
        fraction %= NP_E8;
        decimals = 8;
        fewest = 0;
    }
    uint64_t digits = np_eight_digits(fraction) >> 8 * (8 - decimals);
    int needed = digits ? 8 - __builtin_clzll(digits) / 8 : fewest;
    return np_put_digits(at, digits, zeros == NPUPROF_ZEROS_ALL ? decimals : needed);
}

#define TEN(first)                                                                                 \
    first "0", first "1", first "2", first "3", first "4", first "5", first "6", first "7",        \
        first "8", first "9"
#define HUNDRED(first)                                                                             \
    TEN(first "0"), TEN(first "1"), TEN(first "2"), TEN(first "3"), TEN(first "4"),                \
        TEN(first "5"), TEN(first "6"), TEN(first "7"), TEN(first "8"), TEN(first "9")

/* ".000" to ".999". The last entry is there because the reading of a part can begin inside one. */
const char np_thousandths[1001][4] = {HUNDRED(".0"), HUNDRED(".1"), HUNDRED(".2"), HUNDRED(".3"),
                                      HUNDRED(".4"), HUNDRED(".5"), HUNDRED(".6"), HUNDRED(".7"),
                                      HUNDRED(".8"), HUNDRED(".9")};

char *np_format_unsigned(char *at, uint64_t value)
{
    return np_put_unsigned(at, value);
}

char *np_format_signed(char *at, int64_t value)
{
    return np_put_signed(at, value);
}

char *np_format_microseconds(char *at, int64_t ns, npuprof_zeros zeros)
{
    return np_put_microseconds(at, ns, zeros);
}

static char *put_by_printf(char *at, double value, int digits)
{
    const char format[] = {'%', '.', (char)('0' + digits / 10), (char)('0' + digits % 10), 'g', 0};
    return at + strlen(g_ascii_formatd(at, NP_NUMBER_ROOM, format, value));
}

static __attribute__((noinline)) char *format_any_real(char *at, double value, int decimals,
                                                       npuprof_zeros zeros)
{
    double magnitude = fabs(value);
    if (G_UNLIKELY(magnitude >= 1e18))
        return put_by_printf(at, value, 17);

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
    return put_fraction(np_put_unsigned(at, (uint64_t)whole), (uint64_t)fraction, decimals, zeros);
}

static inline __attribute__((always_inline)) char *put_real(char *at, double value, int decimals,
                                                            npuprof_zeros zeros)
{
    if (!np_is_usual_real(value) || (decimals != 3 && decimals != 0))
        return format_any_real(at, value, decimals, zeros);
    return decimals ? np_put_real3(at, value, zeros) : np_put_whole(at, value);
}

char *np_format_real(char *at, double value, int decimals, npuprof_zeros zeros)
{
    return put_real(at, value, decimals, zeros);
}

/* Writes `digits` with a point before the last `decimals` of them, and no zeros at the end. */
static char *put_scaled(char *at, uint64_t digits, int decimals)
{
    for (; decimals > 0 && digits % 10 == 0; decimals--)
        digits /= 10;
    char text[NP_NUMBER_ROOM];
    int length = (int)(np_put_unsigned(text, digits) - text), whole = MAX(length - decimals, 0);
    at = whole ? mempcpy(at, text, (size_t)whole) : stpcpy(at, "0");
    if (decimals == 0)
        return at;
    *at++ = '.';
    for (int place = length; place < decimals; place++)
        *at++ = '0';
    return mempcpy(at, text + whole, (size_t)(length - whole));
}

char *np_format_significant(char *at, double value, int digits)
{
    uint64_t least = powers_of_ten[(digits - 1) / 2] * powers_of_ten[digits / 2];
    double magnitude = fabs(value);
    if (value == 0 && !signbit(value))
        return stpcpy(at, "0");
    if (magnitude < 1e-4 || magnitude >= MIN((double)least, 1e15))
        return put_by_printf(at, value, digits);

    /* The magnitude is exactly `scaled` over 2 to the `shift`, and over 10 to the `decimals`. */
    int exponent, decimals = 0;
    unsigned __int128 scaled = (uint64_t)(frexp(magnitude, &exponent) * 0x1p53);
    int shift = 53 - exponent;
    for (unsigned __int128 enough = (unsigned __int128)least << shift; scaled < enough; decimals++)
        scaled *= 10;
    /* A tie goes to the even digit. */
    scaled += ((unsigned __int128)1 << (shift - 1)) - 1 + (scaled >> shift & 1);
    if (value < 0)
        *at++ = '-';
    return put_scaled(at, (uint64_t)(scaled >> shift), decimals);
}

/*
 * The shortest text that reads back the same. Like Python's repr, it uses an exponent below 1e-4
 * and from 1e16.
 */
static __attribute__((noinline)) char *format_shortest(char *at, double value)
{
    /* Most values are a few decimals, and one division, which rounds correctly, proves that. */
    double magnitude = fabs(value);
    for (int decimals = 3; decimals <= 9 && (magnitude >= 1e-4 || value == 0); decimals += 6) {
        double scale = (double)powers_of_ten[decimals], scaled = rint(magnitude * scale);
        if (scaled < 1e15 && scaled / scale == magnitude) {
            uint64_t digits = np_put_sign(&at, (int64_t)copysign(scaled, value));
            return put_fraction(np_put_unsigned(at, digits / powers_of_ten[decimals]),
                                digits % powers_of_ten[decimals], decimals, NPUPROF_ZEROS_ONE);
        }
    }
    /* Blocks of 512 bytes, in MiB: below 2^19, no shorter text gives the same double. */
    double blocks = magnitude * 2048;
    if (blocks >= 1 && blocks < 0x1p30 && blocks == rint(blocks)) {
        uint64_t count = np_put_sign(&at, (int64_t)copysign(blocks, value));
        at = np_put_unsigned(at, count / 2048);
        char *point = at;
        at = np_put_unsigned(at, (2048 + count % 2048) * 48828125); /* 5^11; a 1 keeps the zeros. */
        *point = '.';
        while (at[-1] == '0' && at > point + 2)
            at--;
        return at;
    }
    for (int digits = magnitude >= 1e15 && magnitude < 1e16 ? 16 : 15; digits <= 17; digits++) {
        *np_format_significant(at, value, digits) = '\0';
        if (digits == 17 || g_ascii_strtod(at, NULL) == value)
            break;
    }
    return strpbrk(at, ".e") ? at + strlen(at) : stpcpy(at + strlen(at), ".0");
}

char *np_format_number(char *at, npuprof_cell number, npuprof_type type, const npuprof_field *field,
                       int plain_decimals)
{
    npuprof_style style = field->style;
    bool is_time = style == NPUPROF_STYLE_TIME || style == NPUPROF_STYLE_DURATION;
    npuprof_zeros zeros = style == NPUPROF_STYLE_TIME ? NPUPROF_ZEROS_ALL : field->zeros;
    if (type != NPUPROF_TYPE_REAL) {
        if (is_time)
            return np_format_microseconds(at, number.integer, zeros);
        return type == NPUPROF_TYPE_UNSIGNED ? np_format_unsigned(at, (uint64_t)number.integer)
                                             : np_format_signed(at, number.integer);
    }
    if (is_time)
        return put_real(at, number.real / 1000, 3, zeros);
    if (style == NPUPROF_STYLE_SHORTEST)
        return format_shortest(at, number.real);
    bool given = field->decimals || style == NPUPROF_STYLE_ROUNDED;
    return put_real(at, number.real, given ? field->decimals : plain_decimals, zeros);
}
