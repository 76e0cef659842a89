/*
 * Keeps in a database the columns that a statement reads. The statement then sees each table as a
 * view, in which the other columns are NULL.
 */
#pragma once

#include "query/plan.h"

/* What the added columns hold for one input. */
typedef struct {
    int64_t capture;
    npuprof_cell rank;
    guint device_count; /* 0 for an input without the core's tables. */
    unsigned lacks;     /* NpLack bits. */
} NpRowOrigin;

gboolean np_store_begin(sqlite3 *db, GError **error);

/* Adds a sink to the pipeline, and runs that. */
gboolean np_store_rows(sqlite3 *db, GPtrArray *catalog, NpPipeline *pipeline, NpRowOrigin origin,
                       GError **error);

/* Call it after the last input. */
gboolean np_store_end(sqlite3 *db, GPtrArray *catalog, GError **error);
