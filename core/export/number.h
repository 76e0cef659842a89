/* Decimal text without printf, which would take most of an export's time. No NUL is added. */
#pragma once

#include <stdint.h>

/* Room that any of these needs at `at`. Each returns the end of what it wrote. */
#define NP_NUMBER_ROOM 48

typedef enum {
    NP_ZEROS_ALL,  /* 1.500, 10.000 */
    NP_ZEROS_ONE,  /* 1.5, 10.0 */
    NP_ZEROS_NONE, /* 1.5, 10 */
} NpZeros;

char *np_format_unsigned(char *at, uint64_t value);
char *np_format_signed(char *at, int64_t value);

/* Nanoseconds as microseconds, exactly. */
char *np_format_microseconds(char *at, int64_t ns, NpZeros zeros);

/* A finite value, rounded to 0 to 9 decimals. One too large for that gets an exponent. */
char *np_format_real(char *at, double value, int decimals, NpZeros zeros);
