/*
 * Reads CSV as the vendor writes it and as spreadsheets save it again: with a byte order mark, any
 * line ends, commas, semicolons or tabs, empty rows, and a title above the headings.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define NP_CSV_ROW_MAX ((size_t)16 << 20)

typedef struct NpCsv NpCsv;

/*
 * Opens a file. Its headings are the first line, within 100, that holds one of `landmarks`, a
 * NULL-ended list.
 */
NpCsv *np_csv_open(const char *path, const char *const *landmarks, GError **error);
void np_csv_free(NpCsv *csv);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpCsv, np_csv_free)

guint np_csv_width(const NpCsv *csv);
const char *np_csv_heading(const NpCsv *csv, guint column);

/* The first column with that heading, whatever its case and spaces; -1 if there is none. */
int np_csv_column(const NpCsv *csv, const char *heading);

typedef enum {
    NP_CSV_END,
    NP_CSV_ROW,
    NP_CSV_DAMAGED, /* Its cells do not fit the headings, or a quote is open. More may follow. */
} NpCsvStatus;

/* Goes to the next row that is not empty. */
NpCsvStatus np_csv_next(NpCsv *csv);

/* A cell of the present row, trimmed. NULL if it is empty or N/A, or if `column` is -1. */
const char *np_csv_text(const NpCsv *csv, int column);

/*
 * False if the cell is no number, or an ambiguous one. NaN where np_csv_text is NULL. A long double
 * holds every nanosecond of a date in microseconds.
 */
bool np_csv_number(const NpCsv *csv, int column, long double *number);

/* Where the present row began: its line from 1, and its offset, to which np_csv_seek goes back. */
uint64_t np_csv_line(const NpCsv *csv);
uint64_t np_csv_offset(const NpCsv *csv);
void np_csv_seek(NpCsv *csv, uint64_t offset);
