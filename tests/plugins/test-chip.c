/* The shipped plugin CHIP passes every check of the conformance kit. */
#include "support/support.h"

static void test_conforms(void)
{
    g_auto(TestRun) run = test_npuprof("plugins", "--check", CHIP);
    test_assert_status(run, 0);
    g_auto(GStrv) lines = g_strsplit(run.out, "\n", -1);
    for (char **line = lines; *line; line++)
        if (g_str_has_prefix(*line, "skipped"))
            test_assert_contains(*line, "does not serve 'npuprof op'");
    test_assert_contains(run.out, "ok       mspti");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/" CHIP "/conforms", test_conforms);
    return g_test_run();
}
