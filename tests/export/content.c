#include "export/content.h"

#include <json.h>
#include <math.h>
#include <stdlib.h>

#include "support/support.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

static sqlite3_stmt *prepare(sqlite3 *content, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(content, sql, -1, &statement, NULL) != SQLITE_OK)
        g_error("%s: %s", sql, sqlite3_errmsg(content));
    return statement;
}

static gboolean next_row(sqlite3_stmt *statement)
{
    int result = sqlite3_step(statement);
    g_assert_true(result == SQLITE_ROW || result == SQLITE_DONE);
    return result == SQLITE_ROW;
}

void content_execute(sqlite3 *content, const char *sql)
{
    if (sqlite3_exec(content, sql, NULL, NULL, NULL) != SQLITE_OK)
        g_error("%s: %s", sql, sqlite3_errmsg(content));
}

sqlite3 *content_new(void)
{
    sqlite3 *content = NULL;
    g_assert_cmpint(sqlite3_open(":memory:", &content), ==, SQLITE_OK);
    return content;
}

sqlite3 *content_of_database(const char *path)
{
    gsize size = 0;
    g_autofree char *bytes = test_read(path, &size);
    unsigned char *image = memcpy(sqlite3_malloc64(size), bytes, size);
    sqlite3 *content = content_new();
    g_assert_cmpint(
        sqlite3_deserialize(content, "main", image, size, size,
                            SQLITE_DESERIALIZE_FREEONCLOSE | SQLITE_DESERIALIZE_RESIZEABLE),
        ==, SQLITE_OK);
    assert_query(content, "PRAGMA integrity_check", "ok\n");
    return content;
}

static void bind_json(sqlite3_stmt *statement, int place, json_object *value)
{
    if (json_object_is_type(value, json_type_int))
        sqlite3_bind_int64(statement, place, json_object_get_int64(value));
    else if (json_object_is_type(value, json_type_double))
        sqlite3_bind_double(statement, place, json_object_get_double(value));
    else
        sqlite3_bind_text(statement, place, json_object_get_string(value), -1, SQLITE_TRANSIENT);
}

/* A double cannot hold Unix microseconds to the nanosecond. */
static void bind_microseconds(sqlite3_stmt *statement, int place, json_object *value)
{
    if (!value) {
        sqlite3_bind_null(statement, place);
        return;
    }
    char *fraction = NULL;
    int64_t whole = g_ascii_strtoll(json_object_get_string(value), &fraction, 10);
    sqlite3_bind_int64(statement, place,
                       whole * 1000 + llround(g_ascii_strtod(fraction, NULL) * 1000));
}

static void run_once(sqlite3_stmt *statement)
{
    g_assert_false(next_row(statement));
    sqlite3_reset(statement);
}

static void add_event(sqlite3_stmt *events, sqlite3_stmt *args, int id, json_object *event)
{
    static const char *const members[] = {"ph", "name", "cat", "pid", "tid", "id", "bp"};
    sqlite3_bind_int(events, 1, id);
    bind_microseconds(events, 2, json_object_object_get(event, "ts"));
    bind_microseconds(events, 3, json_object_object_get(event, "dur"));
    for (int i = 0; i < (int)G_N_ELEMENTS(members); i++)
        bind_json(events, 4 + i, json_object_object_get(event, members[i]));
    run_once(events);

    json_object *members_of_args = json_object_object_get(event, "args");
    if (!members_of_args)
        return;
    json_object_object_foreach(members_of_args, key, value)
    {
        sqlite3_bind_int(args, 1, id);
        sqlite3_bind_text(args, 2, key, -1, SQLITE_TRANSIENT);
        bind_json(args, 3, value);
        run_once(args);
    }
}

sqlite3 *content_of_timeline(const char *path)
{
    g_autofree char *text = test_read(path, NULL);
    g_assert_true(g_utf8_validate(text, -1, NULL));
    json_tokener *tokener = json_tokener_new();
    json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
    json_object *list = json_tokener_parse_ex(tokener, text, -1);
    json_tokener_free(tokener);
    g_assert_true(json_object_is_type(list, json_type_array));

    sqlite3 *content = content_new();
    content_execute(
        content,
        "CREATE TABLE events (id INTEGER PRIMARY KEY, ts, dur, ph, name, cat, pid, tid, flow, bp);"
        "CREATE TABLE args (event INTEGER, key, value, PRIMARY KEY (event, key)); BEGIN");
    g_autoptr(sqlite3_stmt) events =
        prepare(content, "INSERT INTO events VALUES (?,?,?,?,?,?,?,?,?,?)");
    g_autoptr(sqlite3_stmt) args = prepare(content, "INSERT INTO args VALUES (?,?,?)");
    for (size_t i = 0; i < json_object_array_length(list); i++)
        add_event(events, args, (int)i, json_object_array_get_idx(list, i));
    json_object_put(list);
    content_execute(
        content,
        "COMMIT;"
        "CREATE TABLE meta AS SELECT DISTINCT name, pid, tid, value FROM events JOIN args ON event "
        "= id WHERE ph = 'M';"
        "CREATE TABLE placed AS SELECT e.*,"
        " (SELECT value FROM meta m WHERE m.name = 'process_name' AND m.pid = e.pid) AS process,"
        " (SELECT value FROM meta m WHERE m.name = 'process_labels' AND m.pid = e.pid) AS label,"
        " (SELECT value FROM meta m WHERE m.name = 'thread_name' AND m.pid = e.pid AND m.tid = "
        "e.tid)"
        " AS thread FROM events e WHERE ph != 'M';"
        "CREATE INDEX by_track ON placed (pid, tid, ts); CREATE INDEX by_flow ON placed (flow)");
    return content;
}

void content_assert_valid_timeline(sqlite3 *timeline)
{
    assert_query(timeline,
                 "SELECT a.name, b.name FROM placed a JOIN placed b USING (pid, tid) WHERE"
                 " b.ts > a.ts AND b.ts < a.ts + a.dur AND b.ts + b.dur > a.ts + a.dur LIMIT 3",
                 "");
    assert_query(
        timeline,
        "SELECT name FROM placed f WHERE ph = 'f' AND 1 != (SELECT count(*) FROM placed s"
        " WHERE s.flow = f.flow AND s.ph = 's' AND s.name = f.name AND s.ts <= f.ts) LIMIT 3",
        "");
}

static void append_row(GString *text, sqlite3_stmt *statement)
{
    for (int i = 0; i < sqlite3_column_count(statement); i++) {
        const char *value = (const char *)sqlite3_column_text(statement, i);
        g_string_append_printf(text, "%s%s", i ? "|" : "", value ? value : "NULL");
    }
    g_string_append_c(text, '\n');
}

char *content_query(sqlite3 *content, const char *sql)
{
    GString *text = g_string_new(NULL);
    g_autoptr(sqlite3_stmt) statement = prepare(content, sql);
    while (next_row(statement))
        append_row(text, statement);
    return g_string_free(text, FALSE);
}

static gboolean agree(sqlite3_stmt *expected, sqlite3_stmt *actual, int column, int slack_ns)
{
    const int64_t least_unix_ns = INT64_C(1000000000000000000);
    int want_type = sqlite3_column_type(expected, column),
        got_type = sqlite3_column_type(actual, column);
    if (got_type == SQLITE_NULL)
        return want_type == SQLITE_NULL || g_str_equal(sqlite3_column_text(expected, column), "0");
    if (want_type == SQLITE_NULL || want_type == SQLITE_TEXT || got_type == SQLITE_TEXT)
        return want_type == got_type && g_str_equal(sqlite3_column_text(expected, column),
                                                    sqlite3_column_text(actual, column));
    if (want_type == SQLITE_INTEGER && got_type == SQLITE_INTEGER) {
        int64_t want = sqlite3_column_int64(expected, column),
                got = sqlite3_column_int64(actual, column);
        return llabs(want - got) <= (want > least_unix_ns ? slack_ns : 0);
    }
    double want = sqlite3_column_double(expected, column),
           got = sqlite3_column_double(actual, column);
    return fabs(want - got) <= fabs(want) * 1e-8;
}

char *content_difference(sqlite3 *expected, sqlite3 *actual, const char *sql, int slack_ns)
{
    g_autoptr(sqlite3_stmt) want = prepare(expected, sql);
    g_autoptr(sqlite3_stmt) got = prepare(actual, sql);
    for (unsigned row = 0;; row++) {
        gboolean more_wanted = next_row(want), more_got = next_row(got);
        if (!more_wanted && !more_got)
            return NULL;
        gboolean same = more_wanted && more_got;
        for (int i = 0; same && i < sqlite3_column_count(want); i++)
            same = agree(want, got, i, slack_ns);
        if (same)
            continue;
        GString *text = g_string_new(NULL);
        g_string_printf(text, "row %u of %s\nexpected: ", row, sql);
        append_row(text, want);
        g_string_append(text, "got:      ");
        append_row(text, got);
        return g_string_free(text, FALSE);
    }
}
