#include "export/database/inserter.h"

#include <string.h>

/* Values to a statement. More gain nothing, and take longer to prepare. */
#define BATCH_VALUES 768

struct NpInserter {
    NpDatabase *database;
    const NpSchema *schema;
    gboolean created;
    int width;
    sqlite3_stmt *full_batch;
    int waiting;
    NpValue values[BATCH_VALUES];
};

static void check(NpDatabase *database, int result)
{
    if (result == SQLITE_OK || result == SQLITE_DONE || database->failure)
        return;
    int cause = sqlite3_system_errno(database->sqlite);
    database->failure = g_strdup(cause ? g_strerror(cause) : sqlite3_errmsg(database->sqlite));
}

static void execute(NpDatabase *database, const char *sql)
{
    if (!database->failure)
        check(database, sqlite3_exec(database->sqlite, sql, NULL, NULL, NULL));
}

void np_database_open(NpDatabase *database, const char *path)
{
    /* A path that began with "file:" would be taken for a URI. */
    g_autofree char *plain =
        g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(".", path, NULL);
    *database = (NpDatabase){0};
    /* The file gets its name only when it is whole, so it needs no locks, journal or sync. */
    check(database, sqlite3_open_v2(plain, &database->sqlite,
                                    SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, "unix-none"));
    execute(database, "PRAGMA page_size = 16384; PRAGMA journal_mode = OFF;"
                      "PRAGMA synchronous = OFF; BEGIN");
}

char *np_database_close(NpDatabase *database)
{
    execute(database, "COMMIT");
    sqlite3_close(database->sqlite);
    return database->failure;
}

NpInserter *np_inserter_new(NpDatabase *database, const NpSchema *schema)
{
    NpInserter *inserter = g_new0(NpInserter, 1);
    inserter->database = database;
    inserter->schema = schema;
    return inserter;
}

static void create_table(NpInserter *inserter)
{
    const NpSchema *schema = inserter->schema;
    g_autofree char *create =
        g_strdup_printf("CREATE TABLE %s (%s)", schema->name, schema->columns);
    execute(inserter->database, create);
    /* Rows come nearly in the index's order, so making it first needs no sorting and no files. */
    if (schema->index)
        execute(inserter->database, schema->index);
    inserter->created = TRUE;
}

static sqlite3_stmt *prepare_for_waiting(NpInserter *inserter)
{
    if (!inserter->created)
        create_table(inserter);
    /* OR FAIL spares SQLite the statement journal that undoing a batch would need. */
    g_autoptr(GString) sql = g_string_new(NULL);
    g_string_printf(sql, "INSERT OR FAIL INTO %s VALUES (?", inserter->schema->name);
    for (int i = 1; i < inserter->waiting; i++)
        g_string_append(sql, i % inserter->width ? ",?" : "),(?");
    g_string_append_c(sql, ')');
    sqlite3_stmt *statement = NULL;
    check(inserter->database,
          sqlite3_prepare_v2(inserter->database->sqlite, sql->str, -1, &statement, NULL));
    return statement;
}

static int bind_value(sqlite3_stmt *statement, int place, const NpValue *value)
{
    switch (value->type) {
    case SQLITE_INTEGER:
        return sqlite3_bind_int64(statement, place, value->integer);
    case SQLITE_FLOAT:
        return sqlite3_bind_double(statement, place, value->real);
    case SQLITE_TEXT:
        return sqlite3_bind_text(statement, place, g_utf8_make_valid(value->text, -1), -1, g_free);
    default:
        return sqlite3_bind_null(statement, place);
    }
}

static void insert_waiting(NpInserter *inserter, sqlite3_stmt *statement)
{
    if (!inserter->database->failure) {
        int result = SQLITE_OK;
        for (int i = 0; i < inserter->waiting && result == SQLITE_OK; i++)
            result = bind_value(statement, i + 1, &inserter->values[i]);
        check(inserter->database, result == SQLITE_OK ? sqlite3_step(statement) : result);
        sqlite3_reset(statement);
    }
    inserter->waiting = 0;
}

void np_inserter_add(NpInserter *inserter, const NpValue *values, int count)
{
    inserter->width = count;
    memcpy(inserter->values + inserter->waiting, values, (size_t)count * sizeof *values);
    inserter->waiting += count;
    if (inserter->waiting + count <= BATCH_VALUES)
        return;
    if (!inserter->full_batch && !inserter->database->failure)
        inserter->full_batch = prepare_for_waiting(inserter);
    insert_waiting(inserter, inserter->full_batch);
}

void np_inserter_close(NpInserter *inserter)
{
    if (inserter->waiting > 0 && !inserter->database->failure) {
        sqlite3_stmt *rest = prepare_for_waiting(inserter);
        insert_waiting(inserter, rest);
        sqlite3_finalize(rest);
    }
    sqlite3_finalize(inserter->full_batch);
    g_free(inserter);
}
