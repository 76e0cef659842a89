/* Decimal text without printf, which would take most of an export's time. No NUL is added. */
#pragma once

#include <npuprof/table.h>
#include <npuprof/view.h>

/* Room that any of these needs at `at`. Each returns the end of what it wrote. */
#define NP_NUMBER_ROOM 48

char *np_format_unsigned(char *at, uint64_t value);
char *np_format_signed(char *at, int64_t value);

/* Nanoseconds as microseconds, exactly. */
char *np_format_microseconds(char *at, int64_t ns, npuprof_zeros zeros);

/* A finite value, rounded to 0 to 9 decimals. One too large for that gets an exponent. */
char *np_format_real(char *at, double value, int decimals, npuprof_zeros zeros);

/* A finite value with 1 to 17 significant digits, as printf's %g gives it. */
char *np_format_significant(char *at, double value, int digits);

/* A known number in a field's style. `plain_decimals` are for a real whose field names none. */
char *np_format_number(char *at, npuprof_cell number, npuprof_type type, const npuprof_field *field,
                       int plain_decimals);
