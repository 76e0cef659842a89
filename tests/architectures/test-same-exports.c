/* This build exports every reference capture exactly as the build in NPUPROF_TEST_OTHER_BUILD. */
#include "support/support.h"

static GStrv export_with(const char *command, const char *capture, int *status)
{
    g_autofree char *output = test_folder();
    g_auto(TestRun) run =
        test_run(NULL, (const char *[]){command, "export", capture, "-o", output, NULL});
    *status = run.status;
    return test_glob("%s/*", output);
}

static void compare(const char *ours, const char *other, const char *capture)
{
    int status, other_status;
    g_auto(GStrv) files = export_with(ours, capture, &status);
    g_auto(GStrv) other_files = export_with(other, capture, &other_status);
    g_assert_cmpint(status, ==, other_status);
    g_assert_nonnull(files[0]);
    g_assert_cmpuint(g_strv_length(files), ==, g_strv_length(other_files));
    for (size_t i = 0; files[i]; i++) {
        g_auto(TestRun) run =
            test_run(NULL, (const char *[]){"diff", "-rq", files[i], other_files[i], NULL});
        test_assert_status(run, 0);
    }
    g_test_message("%s: %u files are equal", capture, g_strv_length(files));
}

static void test_same_exports(void)
{
    const char *other = g_getenv("NPUPROF_TEST_OTHER_BUILD");
    g_autofree char *root = test_reference("captures");
    if (!root || !other) {
        g_test_skip("this needs the reference captures and a build to compare with");
        return;
    }
    g_autofree char *ours = test_installed("bin/npuprof");
    g_auto(GStrv) captures = test_glob("%s/*/*/*PROF_*", root);
    g_assert_nonnull(captures[0]);
    for (char **capture = captures; *capture; capture++)
        compare(ours, other, *capture);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/architectures/same-exports", test_same_exports);
    return g_test_run();
}
