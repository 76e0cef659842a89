#include "analysis/check.h"

#include <glib/gstdio.h>
#include <inttypes.h>
#include <math.h>

#include "support/table-dump.h"

static void split_tables(Dump *dump)
{
    for (char *line = dump->text, *end; (end = strchr(line, '\n')); line = end + 1) {
        g_autofree char *table = g_strndup(line, strcspn(line, " \n"));
        GPtrArray *rows = g_hash_table_lookup(dump->tables, table);
        if (!rows) {
            rows = g_ptr_array_new();
            g_hash_table_insert(dump->tables, g_steal_pointer(&table), rows);
        }
        *end = '\0';
        g_ptr_array_add(rows, line);
    }
}

static void count_bytes(uint64_t bytes, void *dump)
{
    __atomic_fetch_add(&((Dump *)dump)->bytes_read, bytes, __ATOMIC_RELAXED);
}

Dump *try_analyse(const char *path, NpFilter filter, GError **error)
{
    static NpRegistry *plugins;
    if (!plugins)
        plugins = np_registry_new(NULL);
    g_autoptr(Dump) dump = g_new0(Dump, 1);
    dump->pipeline = np_pipeline_new();
    dump->tables =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    dump->capture = np_capture_open(path, error);
    NpAnalysisOptions options = {
        .plugins = plugins, .filter = filter, .progress = count_bytes, .user = dump};
    dump->reading =
        dump->capture ? np_reading_open(dump->pipeline, dump->capture, &options, error) : NULL;
    if (!dump->reading)
        return NULL;
    GString *text = g_string_new(NULL);
    np_pipeline_add_dump(dump->pipeline, dump->capture->start_ns, text);
    np_pipeline_run(dump->pipeline, 2);
    dump->text = g_string_free(text, FALSE);
    split_tables(dump);
    return g_steal_pointer(&dump);
}

Dump *analyse(const char *path)
{
    g_autoptr(GError) error = NULL;
    Dump *dump = try_analyse(path, (NpFilter){0}, &error);
    g_assert_no_error(error);
    return dump;
}

void dump_free(Dump *dump)
{
    np_pipeline_free(dump->pipeline);
    g_hash_table_unref(dump->tables);
    g_free(dump->text);
    g_free(dump);
}

Builder new_builder(void)
{
    g_autofree char *folder = test_folder();
    return builder_open(folder);
}

Dump *close_and_analyse(Builder *builder)
{
    g_autofree char *path = builder_close(builder);
    return analyse(path);
}

char *find_reference_capture(const char *name)
{
    g_autofree char *captures = test_reference("captures");
    return captures ? test_glob_one("%s/%s/PROF_*", captures, name) : NULL;
}

char *copy_capture(const char *original)
{
    g_autofree char *folder = test_folder();
    char *copy = g_build_filename(folder, "PROF_copy", NULL);
    g_auto(TestRun) run =
        test_run(NULL, (const char *[]){"cp", "-r", "--no-preserve=mode", original, copy, NULL});
    test_assert_status(run, 0);
    return copy;
}

char *copy_reference_capture(const char *name)
{
    g_autofree char *original = find_reference_capture(name);
    return original ? copy_capture(original) : NULL;
}

void run_script(const char *folder, const char *script)
{
    g_auto(TestRun) run = test_script(folder, script);
    test_assert_status(run, 0);
}

void remove_files(const char *capture, const char *pattern)
{
    g_auto(GStrv) paths = test_glob("%s/%s", capture, pattern);
    g_assert_nonnull(paths[0]);
    for (char **path = paths; *path; path++)
        g_assert_cmpint(g_remove(*path), ==, 0);
}

char *problems_of(const Dump *dump)
{
    const GPtrArray *problems = dump->capture->completeness->problems;
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < problems->len; i++)
        g_string_append_printf(text, "%s\n", (char *)problems->pdata[i]);
    return g_string_free(text, FALSE);
}

void assert_complete(const Dump *dump)
{
    g_autofree char *problems = problems_of(dump);
    g_assert_cmpstr(problems, ==, "");
}

void assert_problem(const Dump *dump, const char *part)
{
    g_autofree char *problems = problems_of(dump);
    test_assert_contains(problems, part);
}

const NpStreamCounts *counts_of(const Dump *dump, const char *stream)
{
    return np_completeness_counts(dump->capture->completeness, stream);
}

guint count_rows(const Dump *dump, const char *table)
{
    const GPtrArray *rows = g_hash_table_lookup(dump->tables, table);
    return rows ? rows->len : 0;
}

const char *row_of(const Dump *dump, const char *table, guint index)
{
    g_assert_cmpuint(index, <, count_rows(dump, table));
    return ((GPtrArray *)g_hash_table_lookup(dump->tables, table))->pdata[index];
}

/* Where the value that begins here ends. */
static const char *skip_value(const char *value)
{
    if (*value != '"')
        return strchrnul(value, ' ');
    for (value++; *value != '"'; value++)
        value += *value == '\\';
    return value + 1;
}

static const char *find_value(const char *row, const char *key)
{
    size_t length = strlen(key);
    for (const char *field = strchrnul(row, ' '); *field;
         field = skip_value(strchr(field, '=') + 1))
        if (strncmp(field + 1, key, length) == 0 && field[1 + length] == '=')
            return field + length + 2;
    return NULL;
}

const char *text_in(const char *row, const char *key)
{
    const char *value = find_value(row, key);
    if (!value)
        return NULL;
    size_t quote = *value == '"';
    g_autofree char *text =
        g_strndup(value + quote, (size_t)(skip_value(value) - value) - 2 * quote);
    /* Not g_intern_string, whose table leaks on purpose when it grows. */
    static GStringChunk *texts;
    if (!texts)
        texts = g_string_chunk_new(4096);
    return g_string_chunk_insert_const(texts, text);
}

int64_t number_in(const char *row, const char *key)
{
    const char *value = find_value(row, key);
    return value ? g_ascii_strtoll(value, NULL, 10) : NPUPROF_UNKNOWN;
}

double real_in(const char *row, const char *key)
{
    const char *value = find_value(row, key);
    return value ? g_ascii_strtod(value, NULL) : NAN;
}

static bool has_fields(const char *row, const char *fields)
{
    g_auto(GStrv) wanted = g_strsplit(fields, " ", -1);
    for (char **field = wanted; *field; field++) {
        char *value = strchr(*field, '=');
        *value++ = '\0';
        if (!g_str_equal(text_in(row, *field) ?: "", value))
            return false;
    }
    return true;
}

void assert_fields(const char *row, const char *fields)
{
    if (!has_fields(row, fields))
        g_error("expected %s in: %s", fields, row);
}

const char *find_row(const Dump *dump, const char *table, const char *fields)
{
    const char *found = NULL;
    for (guint i = 0; i < count_rows(dump, table); i++) {
        if (has_fields(row_of(dump, table, i), fields)) {
            g_assert_null(found);
            found = row_of(dump, table, i);
        }
    }
    if (!found)
        g_error("no row of %s has %s", table, fields);
    return found;
}

const char *call_of(const Dump *dump, const char *row)
{
    g_autofree char *id = g_strdup_printf("id=%" PRId64, number_in(row, "call"));
    return find_row(dump, "calls", id);
}

char *without_ids(const char *row)
{
    static const char *const ids[] = {"id",          "parent",     "global_id", "call",
                                      "replay_call", "collective", "flags",     NULL};
    const char *field = strchrnul(row, ' ');
    GString *rest = g_string_new_len(row, field - row);
    for (const char *end; *field; field = end) {
        g_autofree char *key = g_strndup(field + 1, strcspn(field + 1, "="));
        end = skip_value(field + strlen(key) + 2);
        if (!g_strv_contains(ids, key))
            g_string_append_len(rest, field, end - field);
    }
    return g_string_free(rest, FALSE);
}

void assert_consistent(const Dump *dump)
{
    g_autoptr(GHashTable) calls = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < count_rows(dump, "calls"); i++) {
        const char *call = row_of(dump, "calls", i);
        g_assert_cmpint(number_in(call, "start_ns"), <=, number_in(call, "end_ns"));
        g_assert_true(g_hash_table_add(calls, GSIZE_TO_POINTER(number_in(call, "id"))));
    }
    for (guint i = 0; i < count_rows(dump, "tasks"); i++) {
        const char *task = task_of(dump, i);
        int64_t call = number_in(task, "call");
        g_assert_cmpint(number_in(task, "start_ns"), <=, number_in(task, "end_ns"));
        g_assert_true(call == NPUPROF_UNKNOWN ||
                      g_hash_table_contains(calls, GSIZE_TO_POINTER(call)));
    }
}

void assert_tasks_in_order(const Dump *dump)
{
    for (guint i = 1; i < count_rows(dump, "tasks"); i++)
        g_assert_cmpint(number_in(task_of(dump, i - 1), "start_ns"), <=,
                        number_in(task_of(dump, i), "start_ns"));
}
