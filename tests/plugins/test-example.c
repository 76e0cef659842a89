/* A stream that the core has never heard of reaches every export, from a plugin alone. */
#include "support/support.h"

#include <sqlite3.h>

static int keep_row(void *text, int count, char **values, char **names G_GNUC_UNUSED)
{
    for (int i = 0; i < count; i++)
        g_string_append_printf(text, "%s%c", values[i], i + 1 < count ? '|' : '\n');
    return 0;
}

static void test_toy_stream(void)
{
    g_autofree char *folder = test_folder();
    g_auto(TestRun) run = test_script(
        folder, "mkdir -m 755 modules; install " EXAMPLE_DIR "/page-faults.{so,ini} modules\n"
                "printf '[plugins]\\npath = %s/modules\\n' $PWD > settings\n"
                "export NPUPROF_CONFIG=$PWD/settings\n"
                "npuprof record -o job --no-summary --sim Ascend910B3 -- "
                "$PREFIX/lib/npuprof/sim/sample-train --steps 1 >&2\n"
                "npuprof export job -o out >&2\n"
                "cat out/page_faults_*.csv");
    test_assert_status(run, 0);
    test_assert_contains(run.out, ",command,minor,major");

    g_autofree char *path = test_glob_one("%s/out/msprof_*.db", folder);
    sqlite3 *database = NULL;
    g_autoptr(GString) rows = g_string_new(NULL);
    g_assert_cmpint(sqlite3_open(path, &database), ==, SQLITE_OK);
    g_assert_cmpint(sqlite3_exec(database,
                                 "SELECT minor FROM page_faults JOIN STRING_IDS ON id = command "
                                 "WHERE value = 'stop' AND minor > 0",
                                 keep_row, rows, NULL),
                    ==, SQLITE_OK);
    sqlite3_close(database);
    g_assert_cmpuint(rows->len, >, 1);

    /* The same count is in the other two. */
    const char *faults = g_strchomp(rows->str);
    g_autofree char *in_csv = g_strdup_printf(",stop,%s,", faults);
    test_assert_contains(run.out, in_csv);
    g_autofree char *timeline_path = test_glob_one("%s/out/msprof_2*.json", folder);
    g_autofree char *timeline = test_read(timeline_path, NULL);
    g_autofree char *in_timeline = g_strdup_printf("\"minor\":%s", faults);
    test_assert_contains(timeline, in_timeline);
}

/* The kit turns a module on, and takes it through a job. */
static void test_kit(void)
{
    g_autofree char *folder = test_folder();
    g_auto(TestRun) run =
        test_script(folder, "install " EXAMPLE_DIR "/page-faults.{so,ini} .\n"
                            "printf '[module]\\nwhen = collect.faults_of\\n' >> page-faults.ini\n"
                            "npuprof plugins --check page-faults.so\n"
                            "sed -i s/faults_of/faults/ page-faults.ini\n"
                            "npuprof plugins --check page-faults.so");
    test_assert_status(run, 1);
    test_assert_contains(run.out, "exported with --faults-of=program\npage-faults conforms\n");
    test_assert_contains(run.out, "FAILED   job");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/example/toy-stream", test_toy_stream);
    g_test_add_func("/example/kit", test_kit);
    return g_test_run();
}
