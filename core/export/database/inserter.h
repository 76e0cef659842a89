/* Bulk inserts into SQLite: many rows to a statement, and no table until it has a row. */
#pragma once

#include <glib.h>
#include <math.h>
#include <sqlite3.h>
#include <stdint.h>

/* The first failure stays in `failure`, and makes all later work a no-op. One thread. */
typedef struct {
    sqlite3 *sqlite;
    char *failure;
} NpDatabase;

/* Opens an empty file, which nothing else may use, and begins its one transaction. */
void np_database_open(NpDatabase *database, const char *path);

/* Commits. Returns why the file is not good, which the caller frees; or NULL. */
char *np_database_close(NpDatabase *database);

typedef struct {
    const char *name;
    const char *columns; /* As in CREATE TABLE. */
    const char *index;   /* A whole statement, or NULL. */
} NpSchema;

typedef struct {
    int type; /* SQLITE_INTEGER, _FLOAT, _TEXT or _NULL. */
    union {
        int64_t integer;
        double real;
        const char *text; /* Must stay valid until the inserter is closed. */
    };
} NpValue;

typedef struct NpInserter NpInserter;

/* `schema` is not copied. */
NpInserter *np_inserter_new(NpDatabase *database, const NpSchema *schema);
void np_inserter_close(NpInserter *inserter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpInserter, np_inserter_close)

/* Every row of a table has the same number of values. */
void np_inserter_add(NpInserter *inserter, const NpValue *values, int count);
#define NP_INSERT(inserter, ...)                                                                   \
    np_inserter_add(inserter, (const NpValue[]){__VA_ARGS__},                                      \
                    sizeof((const NpValue[]){__VA_ARGS__}) / sizeof(NpValue))

static inline NpValue np_db_null(void)
{
    return (NpValue){SQLITE_NULL};
}

static inline NpValue np_db_integer(int64_t integer)
{
    return (NpValue){SQLITE_INTEGER, .integer = integer};
}

static inline NpValue np_db_real(double real)
{
    return isfinite(real) ? (NpValue){SQLITE_FLOAT, .real = real} : np_db_null();
}

/* Any bytes: they are stored as valid UTF-8. */
static inline NpValue np_db_text(const char *text)
{
    return text ? (NpValue){SQLITE_TEXT, .text = text} : np_db_null();
}
