/*
 * The statement is prepared against virtual tables without rows, and SQLite's planner tells each
 * which columns it needs. The authorizer would not: it never hears of those in USING or NATURAL.
 */
#include "query/plan.h"

#include "base/error.h"
#include "query/statistics.h"

#define CACHE_KIB "32768" /* The sorter takes as much again. */
#define NO_TABLE "no such table: "
#define NO_COLUMN "no such column: "
#define MOST_SUGGESTIONS 8

gboolean np_sql_fail(sqlite3 *db, GError **error)
{
    int code = sqlite3_errcode(db);
    if (code == SQLITE_FULL || code == SQLITE_IOERR || code == SQLITE_CANTOPEN)
        return np_fail(error, NP_ERROR_FAILED,
                       "cannot keep the rows in a temporary file: %s; set TMPDIR to a folder with "
                       "more room, or select a part with --step or --from",
                       sqlite3_errmsg(db));
    return np_fail(error, NP_ERROR_FAILED, "the statement failed: %s", sqlite3_errmsg(db));
}

sqlite3 *np_sql_open(GError **error)
{
    g_autoptr(sqlite3) db = NULL;
    if (sqlite3_open_v2("", &db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK ||
        sqlite3_exec(db,
                     "PRAGMA page_size = 16384; PRAGMA cache_size = -" CACHE_KIB ";"
                     "PRAGMA journal_mode = OFF; PRAGMA temp_store = FILE",
                     NULL, NULL, NULL) != SQLITE_OK ||
        !np_sql_add_statistics(db)) {
        np_sql_fail(db, error);
        return NULL;
    }
    /* Otherwise a misspelt "column" would silently be a text. */
    sqlite3_db_config(db, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0, NULL);
    sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0, NULL);
    return g_steal_pointer(&db);
}

/* SQLite asks to update its schema table when it declares a virtual table, though it does not. */
static int authorize(void *is_refused, int action, const char *object,
                     G_GNUC_UNUSED const char *column, G_GNUC_UNUSED const char *database,
                     G_GNUC_UNUSED const char *view)
{
    if (action == SQLITE_SELECT || action == SQLITE_READ || action == SQLITE_FUNCTION ||
        action == SQLITE_RECURSIVE ||
        (action == SQLITE_UPDATE && g_str_equal(object, "sqlite_master")))
        return SQLITE_OK;
    *(bool *)is_refused = true;
    return SQLITE_DENY;
}

/* One holds the other, or they differ in at most two neighbouring letters. */
static bool is_alike(const char *typed, const char *name)
{
    size_t typed_length = strlen(typed), name_length = strlen(name);
    size_t shorter = MIN(typed_length, name_length), head = 0, tail = 0;
    while (head < shorter && g_ascii_tolower(typed[head]) == name[head])
        head++;
    while (head + tail < shorter &&
           g_ascii_tolower(typed[typed_length - 1 - tail]) == name[name_length - 1 - tail])
        tail++;
    return shorter > 2 && (strcasestr(name, typed) || strcasestr(typed, name) ||
                           head + tail + 2 >= MAX(typed_length, name_length));
}

static void suggest(GPtrArray *names, const char *typed, const char *name)
{
    if (names->len < MOST_SUGGESTIONS && is_alike(typed, name) &&
        !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
        g_ptr_array_add(names, (void *)name);
}

static void fail_for_name(const char *message, const char *sql, const GPtrArray *catalog,
                          GError **error)
{
    bool is_table = g_str_has_prefix(message, NO_TABLE);
    const char *name = message + strlen(is_table ? NO_TABLE : NO_COLUMN);
    name = strchr(name, '.') ? strrchr(name, '.') + 1 : name;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint t = 0; t < catalog->len; t++) {
        const NpSqlTable *table = catalog->pdata[t];
        if (is_table && np_catalog_lists(table))
            suggest(names, name, table->name);
        for (guint c = 0; !is_table && table->is_named && c < table->columns->len; c++)
            suggest(names, name, np_catalog_column_at(table, c)->name);
    }
    g_ptr_array_add(names, NULL);
    g_autofree char *alike = g_strjoinv(", ", (char **)names->pdata);
    g_autofree char *quoted = g_strconcat("\"", name, "\"", NULL);
    np_fail(error, NP_ERROR_INVALID, "%s; %s%s%s%s--tables lists what this input has", message,
            *alike ? "did you mean " : "", alike, *alike ? "? " : "",
            !is_table && strstr(sql, quoted) ? "a text goes in 'single quotes', and " : "");
}

static bool has_statement(sqlite3 *db, const char *sql)
{
    g_autoptr(sqlite3_stmt) statement = NULL;
    return sqlite3_prepare_v2(db, sql, -1, &statement, NULL) != SQLITE_OK || statement;
}

sqlite3_stmt *np_sql_prepare(sqlite3 *db, const char *sql, const GPtrArray *catalog, GError **error)
{
    g_autoptr(sqlite3_stmt) statement = NULL;
    const char *rest = "";
    bool is_refused = false;
    sqlite3_set_authorizer(db, authorize, &is_refused);
    bool is_sound = sqlite3_prepare_v2(db, sql, -1, &statement, &rest) == SQLITE_OK;
    g_autofree char *message = g_strdup(sqlite3_errmsg(db));
    bool has_more = is_sound && has_statement(db, rest);
    sqlite3_set_authorizer(db, NULL, NULL);

    if (has_more || (is_sound && !statement))
        np_fail(error, NP_ERROR_USAGE, "give one SELECT statement");
    else if (is_refused || strstr(message, "may not be modified") ||
             (is_sound && !sqlite3_stmt_readonly(statement)))
        np_fail(error, NP_ERROR_USAGE, "a query only reads: give a SELECT statement");
    else if (g_str_has_prefix(message, NO_TABLE) || g_str_has_prefix(message, NO_COLUMN))
        fail_for_name(message, sql, catalog, error);
    else if (!is_sound)
        np_fail(error, strstr(message, "not present in both") ? NP_ERROR_INVALID : NP_ERROR_USAGE,
                "wrong SQL: %s", message);
    else if (sqlite3_bind_parameter_count(statement) > 0)
        np_fail(error, NP_ERROR_USAGE, "the statement has a parameter; write its value instead");
    else
        return g_steal_pointer(&statement);
    return NULL;
}

typedef struct {
    sqlite3_vtab base;
    NpSqlTable *table;
} EmptyTable;

static int connect_table(sqlite3 *db, void *data, G_GNUC_UNUSED int argc,
                         G_GNUC_UNUSED const char *const *argv, sqlite3_vtab **connected,
                         G_GNUC_UNUSED char **message)
{
    NpSqlTable *table = data;
    sqlite3_str *text = sqlite3_str_new(db);
    for (guint i = 0; i < table->columns->len; i++)
        sqlite3_str_appendf(text, "%s\"%w\"", i ? ", " : "CREATE TABLE x(",
                            np_catalog_column_at(table, i)->name);
    sqlite3_str_appendall(text, ")");
    int status = sqlite3_declare_vtab(db, sqlite3_str_value(text));
    sqlite3_free(sqlite3_str_finish(text));
    if (status != SQLITE_OK)
        return status;
    EmptyTable *empty = g_new0(EmptyTable, 1);
    empty->table = table;
    table->is_named = true;
    *connected = &empty->base;
    return SQLITE_OK;
}

static int note_columns(sqlite3_vtab *empty, sqlite3_index_info *plan)
{
    const guint shared_bit = 63; /* It stands for all further columns. */
    NpSqlTable *table = ((EmptyTable *)empty)->table;
    table->is_read = true;
    for (guint i = 0; i < table->columns->len; i++)
        np_catalog_column_at(table, i)->is_read |= plan->colUsed >> MIN(i, shared_bit) & 1;
    return SQLITE_OK;
}

static int disconnect_table(sqlite3_vtab *empty)
{
    g_free(empty);
    return SQLITE_OK;
}

gboolean np_sql_plan(GPtrArray *catalog, const char *sql, GError **error)
{
    /* Without xCreate, a module is itself a table of its name. */
    static const sqlite3_module module = {
        .xConnect = connect_table, .xBestIndex = note_columns, .xDisconnect = disconnect_table};
    g_autoptr(sqlite3) db = np_sql_open(error);
    if (!db)
        return FALSE;
    for (guint i = 0; i < catalog->len; i++) {
        NpSqlTable *table = catalog->pdata[i];
        if (sqlite3_create_module(db, table->name, &module, table) != SQLITE_OK)
            return np_sql_fail(db, error);
    }
    g_autoptr(sqlite3_stmt) statement = np_sql_prepare(db, sql, catalog, error);
    return statement != NULL;
}
