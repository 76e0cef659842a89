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

static inline char *put_fraction(char *at, uint64_t fraction, int decimals, npuprof_zeros zeros)
{
    if (decimals == 0 || (fraction == 0 && zeros == NPUPROF_ZEROS_NONE))
        return at;
    *at++ = '.';
    char *end = put_digits(at, fraction, decimals);
    while (zeros != NPUPROF_ZEROS_ALL && end > at + 1 && end[-1] == '0')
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

char *np_format_microseconds(char *at, int64_t ns, npuprof_zeros zeros)
{
    uint64_t magnitude = put_sign(&at, ns);
    return put_fraction(np_format_unsigned(at, magnitude / 1000), magnitude % 1000, 3, zeros);
}

char *np_format_real(char *at, double value, int decimals, npuprof_zeros zeros)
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

/* As Python's repr, which turns to an exponent below 1e-4 and from 1e16. */
static char *format_shortest(char *at, double value)
{
    /* Most values are a few decimals, and one division, which rounds correctly, proves that. */
    double magnitude = fabs(value);
    for (int decimals = 3; decimals <= 9 && (magnitude >= 1e-4 || value == 0); decimals += 6) {
        double scale = (double)powers_of_ten[decimals], scaled = rint(magnitude * scale);
        if (scaled < 1e15 && scaled / scale == magnitude) {
            uint64_t digits = put_sign(&at, (int64_t)copysign(scaled, value));
            return put_fraction(np_format_unsigned(at, digits / powers_of_ten[decimals]),
                                digits % powers_of_ten[decimals], decimals, NPUPROF_ZEROS_ONE);
        }
    }
    static const char *const formats[] = {"%.15g", "%.16g", "%.17g"};
    for (size_t i = magnitude >= 1e15 && magnitude < 1e16; i < G_N_ELEMENTS(formats); i++) {
        if (g_ascii_strtod(g_ascii_formatd(at, NP_NUMBER_ROOM, formats[i], value), NULL) == value)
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
        return np_format_real(at, number.real / 1000, 3, zeros);
    if (style == NPUPROF_STYLE_SHORTEST)
        return format_shortest(at, number.real);
    bool given = field->decimals || style == NPUPROF_STYLE_ROUNDED;
    return np_format_real(at, number.real, given ? field->decimals : plain_decimals, zeros);
}
