/* The tables and columns of all inputs together, as SQL sees them. It only grows. */
#pragma once

#include "table/pipeline.h"

/* The columns that a table gets if it lacks them. */
#define NP_SQL_DURATION "duration_ns" /* Only where it has a start and an end. */
#define NP_SQL_RANK "rank"
#define NP_SQL_CAPTURE "capture"

typedef struct {
    char *name;
    npuprof_type type;
    npuprof_unit unit;
    bool is_read;   /* The statement reads it. */
    bool is_stored; /* The database has it. */
} NpSqlColumn;

typedef struct {
    char *name;
    GArray *columns; /* NpSqlColumn */
    bool is_named;   /* The statement names it, though it may need none of its rows. */
    bool is_read;
    bool is_stored;
} NpSqlTable;

/* NpSqlTable, in the order in which they were met. */
GPtrArray *np_catalog_new(void);

/* Adds what is new in a pipeline. Returns whether there was any. */
bool np_catalog_add(GPtrArray *catalog, const NpPipeline *pipeline);

/* Find a table or a column by name, or give NULL. As in SQL, case does not count. */
NpSqlTable *np_catalog_table(const GPtrArray *catalog, const char *name);
NpSqlColumn *np_catalog_column(const NpSqlTable *table, const char *name);

static inline NpSqlColumn *np_catalog_column_at(const NpSqlTable *table, guint index)
{
    return &g_array_index(table->columns, NpSqlColumn, index);
}

/* A plugin's table whose name begins with '_' only serves its views. */
static inline bool np_catalog_lists(const NpSqlTable *table)
{
    return *table->name != '_';
}

/* "INTEGER", "REAL" or "TEXT". */
const char *np_sql_type(const NpSqlColumn *column);

/* The column's unit, such as "ns"; NULL without one. */
const char *np_sql_unit(const NpSqlColumn *column);
