/*
 * Pages can only be appended to, so a row whose key comes too late goes to a table of the same name
 * in a scratch file, behind its key. At the end SQLite moves those rows to their places.
 */
#include "export/database/database.h"

#include <sqlite3.h>

struct NpDatabaseTable {
    char *name, *columns, *index;
    NpTree *tree, *late_tree; /* NULL without a row. */
    int64_t last_key, late_count;
    uint32_t root, late_root;
};

struct NpDatabase {
    NpOutputFolder *folder;
    char *name;
    NpPageFile file, late_file;
    NpRecordBuffer *buffer;
    GPtrArray *tables;
    sqlite3 *sqlite; /* It is opened only at the end. */
};

static void free_table(void *data)
{
    NpDatabaseTable *table = data;
    g_free(table->name);
    g_free(table->columns);
    g_free(table->index);
    g_free(table);
}

NpDatabase *np_database_new(NpOutputFolder *folder, const char *name)
{
    NpDatabase *database = g_new(NpDatabase, 1);
    *database = (NpDatabase){
        .folder = folder,
        .name = g_strdup(name),
        .file = np_page_file(np_output_open(folder, name)),
        .buffer = np_record_buffer_new(),
        .tables = g_ptr_array_new_with_free_func(free_table),
    };
    return database;
}

NpDatabaseTable *np_database_table(NpDatabase *database, const char *name, const char *columns,
                                   const char *index)
{
    for (guint i = 0; i < database->tables->len; i++) {
        NpDatabaseTable *table = database->tables->pdata[i];
        if (g_ascii_strcasecmp(table->name, name) != 0)
            continue;
        if (!g_str_equal(table->columns, columns)) {
            g_autofree char *cause = g_strdup_printf("two tables have the name %s", name);
            np_output_folder_fail(database->folder, database->name, cause);
        }
        return table;
    }
    NpDatabaseTable *table = g_new(NpDatabaseTable, 1);
    *table = (NpDatabaseTable){g_strdup(name), g_strdup(columns), g_strdup(index)};
    g_ptr_array_add(database->tables, table);
    return table;
}

NpRecordBuffer *np_database_buffer(const NpDatabase *database)
{
    return database->buffer;
}

static void insert_late(NpDatabase *database, NpDatabaseTable *table, int64_t key, NpRecord record)
{
    if (!database->late_file.output)
        database->late_file =
            np_page_file(np_output_open_scratch(database->folder, database->name));
    if (!table->late_tree)
        table->late_tree = np_tree_new(&database->late_file);
    np_tree_append(table->late_tree, ++table->late_count, database->buffer,
                   np_record_prepend(database->buffer, record, key));
}

void np_database_insert(NpDatabase *database, NpDatabaseTable *table, int64_t key, NpRecord record)
{
    if (key == NPUPROF_UNKNOWN)
        key = table->last_key + (table->last_key < NPUPROF_UNKNOWN - 1);
    if (G_UNLIKELY(!table->tree)) {
        table->tree = np_tree_new(&database->file);
    } else if (G_UNLIKELY(key <= table->last_key)) {
        insert_late(database, table, key, record);
        return;
    }
    table->last_key = key;
    np_tree_append(table->tree, key, database->buffer, record);
}

static void check(const NpDatabase *database, int result)
{
    if (result == SQLITE_OK)
        return;
    int kind = result & 0xFF, cause = sqlite3_system_errno(database->sqlite);
    bool of_system = cause && (kind == SQLITE_IOERR || kind == SQLITE_CANTOPEN);
    np_output_folder_fail(database->folder, database->name,
                          of_system ? g_strerror(cause) : sqlite3_errmsg(database->sqlite));
}

/* The format is that of sqlite3_mprintf. Does nothing after a failure. */
static void execute(const NpDatabase *database, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *sql = sqlite3_vmprintf(format, arguments);
    va_end(arguments);
    if (!np_output_folder_has_failed(database->folder))
        check(database, sql ? sqlite3_exec(database->sqlite, sql, NULL, NULL, NULL) : SQLITE_NOMEM);
    sqlite3_free(sql);
}

#define UNSAFE_BUT_FAST "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"

static void open_file(NpDatabase *database, const char *path)
{
    /* No locks: nothing else knows the file, and a network file system may have none. */
    check(database, sqlite3_open_v2(path, &database->sqlite,
                                    SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, "unix-none"));
    execute(database, UNSAFE_BUT_FAST);
}

/* Returns a path that SQLite cannot take for a URI, as it would one that began with "file:". */
static char *close_pages(NpPageFile *file)
{
    const char *hidden = file->output->hidden;
    np_output_close(file->output);
    if (!hidden || g_path_is_absolute(hidden))
        return g_strdup(hidden ? hidden : "");
    return g_strconcat("./", hidden, NULL);
}

/* The columns of the scratch table: the key as c0, then the rest. `selected` puts the key in its
 * place. */
static char *late_columns(const NpDatabaseTable *table, bool selected)
{
    g_auto(GStrv) columns = g_strsplit(table->columns, ",", -1);
    GString *list = g_string_new(selected ? "" : ",c0");
    for (unsigned i = 0; columns[i]; i++)
        g_string_append_printf(list, ",c%u",
                               selected && strstr(columns[i], "PRIMARY KEY") ? 0 : i + 1);
    return g_string_free(g_string_erase(list, 0, 1), FALSE);
}

/* Tells SQLite where the trees are. It reads a schema when it opens a file. */
static void write_schema(NpDatabase *database, const char *path, bool late)
{
    open_file(database, path);
    execute(database, "PRAGMA writable_schema = ON; BEGIN");
    for (guint i = 0; i < database->tables->len; i++) {
        const NpDatabaseTable *table = database->tables->pdata[i];
        g_autofree char *columns = late ? late_columns(table, false) : g_strdup(table->columns);
        uint32_t root = late ? table->late_root : table->root;
        if (root)
            execute(database,
                    "INSERT INTO sqlite_master VALUES ('table', %Q, %Q, %u, 'CREATE TABLE \"%s\" "
                    "(%s)')",
                    table->name, table->name, root, table->name, columns);
    }
    execute(database, "COMMIT");
    sqlite3_close(database->sqlite);
}

static void complete_table(const NpDatabase *database, const NpDatabaseTable *table)
{
    g_autofree char *columns = late_columns(table, true);
    if (table->late_root)
        execute(database, "INSERT OR IGNORE INTO main.\"%s\" SELECT %s FROM late.\"%s\"",
                table->name, columns, table->name);
    if (table->root && table->index) {
        int length = (int)strcspn(table->index, " (");
        execute(database, "CREATE INDEX %.*s ON \"%s\"%s", length, table->index, table->name,
                table->index + length);
    }
}

void np_database_finish(NpDatabase *database)
{
    for (guint i = 0; i < database->tables->len; i++) {
        NpDatabaseTable *table = database->tables->pdata[i];
        table->root = table->tree ? np_tree_finish(table->tree) : 0;
        table->late_root = table->late_tree ? np_tree_finish(table->late_tree) : 0;
    }
    g_autofree char *path = close_pages(&database->file);
    g_autofree char *late_path =
        database->late_file.output ? close_pages(&database->late_file) : NULL;
    if (late_path)
        write_schema(database, late_path, true);
    write_schema(database, path, false);

    open_file(database, path);
    if (late_path)
        execute(database, "ATTACH %Q AS late", late_path);
    /* Reading the schema also finds a column that SQL does not allow. */
    execute(database, "BEGIN; SELECT count(*) FROM sqlite_master");
    for (guint i = 0; i < database->tables->len; i++)
        complete_table(database, database->tables->pdata[i]);
    execute(database, "COMMIT");
    sqlite3_close(database->sqlite);

    np_record_buffer_free(database->buffer);
    g_ptr_array_unref(database->tables);
    g_free(database->name);
    g_free(database);
}
