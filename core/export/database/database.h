/* A new SQLite file, filled table by table in any interleaving. One thread. */
#pragma once

#include "export/database/pages.h"

typedef struct NpDatabase NpDatabase;
typedef struct NpDatabaseTable NpDatabaseTable;

NpDatabase *np_database_new(NpOutputFolder *folder, const char *name);

/*
 * The table of that name, declared by the first call. It is created only if it gets a row.
 * `columns` are as in CREATE TABLE; `index` is "Name (columns)" or NULL. Both are trusted SQL.
 */
NpDatabaseTable *np_database_table(NpDatabase *database, const char *name, const char *columns,
                                   const char *index);

/* Where a row's values go before it is inserted. */
NpRecordBuffer *np_database_buffer(const NpDatabase *database);

/*
 * `key` is the value of the INTEGER PRIMARY KEY, whose place in the record holds NULL; or unknown
 * for the next free one. Of rows with the same key the first stays. Ascending keys are the fastest.
 */
void np_database_insert(NpDatabase *database, NpDatabaseTable *table, int64_t key, NpRecord record);

/* Completes the file and frees the database. The folder's commit tells of any failure. */
void np_database_finish(NpDatabase *database);
