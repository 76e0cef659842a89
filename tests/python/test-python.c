/* Runs each test function of cases.py in a Python and a folder of its own. */
#include "support/support.h"

#define SKIPPED 77

static void run_case(const void *name)
{
    g_autofree char *python = g_find_program_in_path("python3");
    if (!python || test_is_emulated()) {
        g_test_skip("there is no python3 for this architecture");
        return;
    }
    g_autofree char *folder = test_folder();
    g_autofree char *cases = test_source("tests/python/cases.py");
    g_autofree char *script = g_strdup_printf(
        "JOB='" STEPS_JOB "' SANITIZED=" SANITIZED " python3 '%s' %s", cases, (const char *)name);
    g_auto(TestRun) run = test_script(folder, script);
    if (run.status == SKIPPED)
        g_test_skip(g_strchomp(run.out));
    else
        test_assert_status(run, 0);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_setenv("PYTHONDONTWRITEBYTECODE", "1", TRUE);
    g_autofree char *cases = test_source("tests/python/cases.py");
    g_autofree char *text = test_read(cases, NULL);
    g_autoptr(GRegex) definition = g_regex_new("^def test_(\\w+)", G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_assert_true(g_regex_match(definition, text, 0, &match));
    do {
        char *name = g_match_info_fetch(match, 1);
        g_autofree char *path = g_strconcat("/python/", name, NULL);
        g_test_add_data_func_full(path, name, run_case, g_free);
    } while (g_match_info_next(match, NULL));
    return g_test_run();
}
