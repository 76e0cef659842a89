/* CSV files in the vendor's conventions. Text stays text: no cell can run as a formula. */
#pragma once

#include <math.h>

#include "export/output.h"

/* Give a row's cells in order, then end it. A table without rows has no file. One thread. */
typedef struct {
    NpOutput *output; /* NULL until a row begins. */
    uint64_t rows;
    NpOutputFolder *folder;
    char *name; /* The file's whole name, or a summary's kind. */
    gboolean is_summary;
    GStrv columns;
} NpCsv;

/* A file with exactly this name. `columns` ends with NULL and is copied. */
NpCsv *np_csv_new(NpOutputFolder *folder, const char *name, const char *const *columns);

/* KIND_<stamp>.csv. Rows past a million go on in KIND_slice_<n>_<stamp>.csv, from 1. */
NpCsv *np_csv_new_summary(NpOutputFolder *folder, const char *kind, const char *const *columns);

void np_csv_close(NpCsv *csv);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpCsv, np_csv_close)

/* NULL is N/A. */
void np_csv_text(NpCsv *csv, const char *text);

/* A list, in the doubled quotes that the vendor gives shapes. NULL is N/A. */
void np_csv_quoted(NpCsv *csv, const char *text);

void np_csv_end_row(NpCsv *csv);
void np_csv_open_file(NpCsv *csv);

/* Every cell is followed by a comma, and the end of the row replaces the last. */
static inline char *np_csv_begin_cell(NpCsv *csv)
{
    if (G_UNLIKELY(!csv->output))
        np_csv_open_file(csv);
    return np_output_room(csv->output, NP_NUMBER_ROOM + 2);
}

static inline void np_csv_end_cell(NpCsv *csv, char *end)
{
    *end = ',';
    csv->output->at = end + 1;
}

static inline void np_csv_missing(NpCsv *csv)
{
    np_csv_end_cell(csv, mempcpy(np_csv_begin_cell(csv), "N/A", 3));
}

static inline void np_csv_integer(NpCsv *csv, int64_t value)
{
    np_csv_end_cell(csv, np_format_signed(np_csv_begin_cell(csv), value));
}

static inline void np_csv_unsigned(NpCsv *csv, uint64_t value)
{
    np_csv_end_cell(csv, np_format_unsigned(np_csv_begin_cell(csv), value));
}

/* A value that is not finite is N/A. */
static inline void np_csv_real(NpCsv *csv, double value, int decimals, NpZeros zeros)
{
    if (isfinite(value))
        np_csv_end_cell(csv, np_format_real(np_csv_begin_cell(csv), value, decimals, zeros));
    else
        np_csv_missing(csv);
}

/* Printed in microseconds. */
static inline void np_csv_duration(NpCsv *csv, int64_t ns, NpZeros zeros)
{
    np_csv_end_cell(csv, np_format_microseconds(np_csv_begin_cell(csv), ns, zeros));
}

/* Unix microseconds and a tab, which keeps a spreadsheet from rounding them. */
static inline void np_csv_time(NpCsv *csv, int64_t unix_ns)
{
    char *end = np_format_microseconds(np_csv_begin_cell(csv), unix_ns, NP_ZEROS_ALL);
    *end = '\t';
    np_csv_end_cell(csv, end + 1);
}
