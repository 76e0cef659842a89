/* SQLite reads from our pages what it would have stored itself. */
#include "export/content.h"
#include "export/database/database.h"
#include "support/support.h"

#define COLUMNS "a INTEGER, id INTEGER PRIMARY KEY, b NUMERIC, c TEXT"

static int64_t random_of_any_size(void)
{
    uint64_t bits = (uint64_t)(uint32_t)g_test_rand_int() << 32 | (uint32_t)g_test_rand_int();
    return (int64_t)bits >> g_test_rand_int_range(0, 64);
}

static void insert_in_both(NpDatabase *ours, NpDatabaseTable *table, sqlite3_stmt *theirs,
                           int64_t key, size_t length)
{
    int64_t integer = random_of_any_size();
    double real = g_test_rand_double();
    g_autofree char *text = g_strnfill(length, 'x');
    for (size_t i = 0; i < length; i += 97)
        text[i] = (char)g_test_rand_int_range('a', 'z');
    NpRecordBuffer *buffer = np_database_buffer(ours);
    NpRecord record = np_record_null(np_record_integer(np_record_begin(buffer), integer));
    record = np_record_text(buffer, np_record_real(record, npuprof_real(real)), text);
    np_database_insert(ours, table, key, record);

    sqlite3_bind_int64(theirs, 1, integer);
    sqlite3_bind_int64(theirs, 2, key);
    sqlite3_bind_double(theirs, 3, real);
    sqlite3_bind_text(theirs, 4, text, -1, NULL);
    g_assert_cmpint(sqlite3_step(theirs), ==, SQLITE_DONE);
    sqlite3_reset(theirs);
}

typedef struct {
    const char *name;
    int rows, shortest, longest;
    bool any_key; /* Of any size and order, some of them repeated. */
} Shape;

static void test_table(const void *data)
{
    const Shape *shape = data;
    g_autofree char *path = test_folder();
    g_autoptr(NpOutputFolder) folder = np_output_folder_new(path, NULL);
    g_autoptr(sqlite3) expected = content_new();
    content_execute(expected, "CREATE TABLE t (" COLUMNS ")");
    sqlite3_stmt *insert = NULL;
    sqlite3_prepare_v2(expected, "INSERT OR IGNORE INTO t VALUES (?, ?, ?, ?)", -1, &insert, NULL);

    NpDatabase *database = np_database_new(folder, "test.db");
    np_database_table(database, "empty", "a INTEGER", "EmptyIndex (a)");
    NpDatabaseTable *table = np_database_table(database, "t", COLUMNS, "ByValue (a, b)");
    for (int i = 0; i < shape->rows; i++)
        insert_in_both(database, table, insert, shape->any_key ? random_of_any_size() : i - 3,
                       (size_t)g_test_rand_int_range(shape->shortest, shape->longest + 1));
    sqlite3_finalize(insert);
    np_database_finish(database);
    g_assert_true(np_output_folder_commit(folder, NULL));

    g_autofree char *file = test_glob_one("%s/test.db", path);
    g_autoptr(sqlite3) actual = content_of_database(file);
    assert_query(actual, "PRAGMA integrity_check", "ok\n");
    assert_query(actual, "SELECT name FROM sqlite_master", "t\nByValue\n");
    g_autofree char *rows = content_query(expected, "SELECT * FROM t");
    assert_query(actual, "SELECT * FROM t", rows);
}

/* The page at 1 GiB must stay unused, also where a chain of overflow pages reaches across it. */
static void test_past_lock_page(void)
{
    if (!g_test_slow()) {
        g_test_skip("it writes a gigabyte; give -m slow");
        return;
    }
    g_autofree char *path = test_folder();
    g_autoptr(NpOutputFolder) folder = np_output_folder_new(path, NULL);
    NpDatabase *database = np_database_new(folder, "test.db");
    NpDatabaseTable *table = np_database_table(database, "t", "c TEXT", NULL);
    NpRecordBuffer *buffer = np_database_buffer(database);
    g_autofree char *text = g_strnfill(10000000, 'x');
    for (int i = 0; i < 110; i++)
        np_database_insert(database, table, NPUPROF_UNKNOWN,
                           np_record_text(buffer, np_record_begin(buffer), text));
    np_database_finish(database);
    g_assert_true(np_output_folder_commit(folder, NULL));

    g_autofree char *file = test_glob_one("%s/test.db", path);
    g_autoptr(sqlite3) actual = NULL;
    g_assert_cmpint(sqlite3_open(file, &actual), ==, SQLITE_OK);
    assert_query(actual, "PRAGMA integrity_check", "ok\n");
    assert_query(actual, "SELECT sum(length(c)) FROM t", "1100000000\n");
}

int main(int argc, char **argv)
{
    static const Shape shapes[] = {
        {"one-row", 1, 0, 0},
        {"short-rows", 20000, 0, 20},
        {"any-key", 5000, 0, 200, true},
        {"around-a-page", 300, NP_PAGE_SIZE - 80, NP_PAGE_SIZE},
        {"overflowing", 60, 0, 6 * NP_PAGE_SIZE, true},
        {"three-levels", 1095, NP_PAGE_SIZE / 2, NP_PAGE_SIZE / 2},
    };
    test_init(&argc, &argv);
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
        g_autofree char *name = g_strconcat("/export/pages/", shapes[i].name, NULL);
        g_test_add_data_func(name, &shapes[i], test_table);
    }
    g_test_add_func("/export/pages/past-the-lock-page", test_past_lock_page);
    return g_test_run();
}
