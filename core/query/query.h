/* SQL over the tables of captures and operator dumps, with no export first. */
#pragma once

#include "query/input.h"
#include "query/result.h"

/*
 * Prints the statement's result over all inputs at or below `paths`, which ends with NULL; or, if
 * `sql` is NULL, their tables. `complete` becomes false if one is incomplete or cannot be read,
 * which a message says.
 */
gboolean np_query(const char *const *paths, const char *sql, const NpQueryOptions *options,
                  bool *complete, GError **error);
