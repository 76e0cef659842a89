/* Finds out what a statement reads, before any row is made. */
#pragma once

#include <sqlite3.h>

#include "query/catalog.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

/* A private database with our functions. What outgrows its cache goes to a nameless file. */
sqlite3 *np_sql_open(GError **error);

/* The user's one statement, if it only reads. The catalog is for the messages. */
sqlite3_stmt *np_sql_prepare(sqlite3 *db, const char *sql, const GPtrArray *catalog,
                             GError **error);

/*
 * Marks in the catalog what the statement names and reads. If it fails with NP_ERROR_INVALID, a
 * table or column is missing, which a further input may bring.
 */
gboolean np_sql_plan(GPtrArray *catalog, const char *sql, GError **error);

/* Sets the error from the database's last one, and returns FALSE. */
gboolean np_sql_fail(sqlite3 *db, GError **error);
