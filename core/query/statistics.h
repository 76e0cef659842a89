/* The aggregates that SQLite lacks: median(X), percentile(X, 0 to 100) and stddev(X). */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>

/* Adds them to a database. They are exact, pass over NULL, and also work over a window. */
bool np_sql_add_statistics(sqlite3 *db);
