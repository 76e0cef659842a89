#include "pytorch/outputs.h"

char *export_pytorch(const char *folder, const char *option, int status, char **messages)
{
    g_autofree char *output = test_folder();
    g_auto(TestRun) run = test_npuprof("export", folder, "-o", output, option);
    test_assert_status(run, status);
    if (messages)
        *messages = g_steal_pointer(&run.err);
    return g_build_filename(output, "ASCEND_PROFILER_OUTPUT", NULL);
}

char *output_file(const char *output, const char *name)
{
    g_autofree char *path = g_build_filename(output, name, NULL);
    return test_read(path, NULL);
}

gboolean has_output(const char *output, const char *name)
{
    g_autofree char *path = g_build_filename(output, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

/* One line of Python's CSV, as a list for SQL in which `format` takes each cell. */
static char *read_line(const char **text, const char *format)
{
    GString *list = g_string_new(NULL);
    g_autoptr(GString) cell = g_string_new(NULL);
    gboolean quoted = FALSE;
    for (const char *at = *text;; at++) {
        g_assert_cmpint(*at, !=, '\0');
        if (*at == '"' && !(quoted && at[1] == '"')) {
            quoted = !quoted;
        } else if (quoted || (*at != ',' && *at != '\r')) {
            at += *at == '"';
            g_string_append_c(cell, *at);
        } else {
            char *item = sqlite3_mprintf(format, *g_strchomp(cell->str) ? cell->str : NULL);
            g_string_append_printf(list, "%s%s", list->len ? "," : "", item);
            sqlite3_free(item);
            g_string_truncate(cell, 0);
            if (*at == '\r') {
                g_assert_cmpint(at[1], ==, '\n');
                *text = at + 2;
                return g_string_free(list, FALSE);
            }
        }
    }
}

sqlite3 *content_of_tables(const char *output)
{
    sqlite3 *content = content_new();
    g_auto(GStrv) paths = test_glob("%s/*.csv", output);
    for (char **path = paths; *path; path++) {
        g_autofree char *text = test_read(*path, NULL);
        g_autofree char *name = g_path_get_basename(*path);
        *strchr(name, '.') = '\0';
        const char *at = text;
        g_autofree char *columns = read_line(&at, "\"%w\" NUMERIC");
        g_autoptr(GString) sql = g_string_new(NULL);
        g_string_printf(sql, "CREATE TABLE %s (%s);", name, columns);
        while (*at) {
            g_autofree char *values = read_line(&at, "%Q");
            g_string_append_printf(sql, "INSERT INTO %s VALUES (%s);", name, values);
        }
        content_execute(content, sql->str);
    }
    return content;
}

sqlite3 *content_of_trace(const char *output)
{
    g_autofree char *path = g_build_filename(output, "trace_view.json", NULL);
    return content_of_timeline(path);
}
