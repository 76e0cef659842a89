/* Prints rows as they come. No text in them can run as a formula or drive a terminal. */
#pragma once

#include "query/plan.h"

typedef enum {
    NP_RESULT_TEXT,
    NP_RESULT_CSV,
    NP_RESULT_JSON, /* A list with an object for each row. */
} NpResultForm;

/* Runs the statement to its end, or until the reader of stdout has left. */
gboolean np_print_rows(sqlite3_stmt *statement, NpResultForm form, GError **error);

/* As text, each table with its columns; otherwise a row for each column. `db` is scratch. */
gboolean np_print_catalog(sqlite3 *db, const GPtrArray *catalog, NpResultForm form, GError **error);
