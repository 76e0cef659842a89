/* What the commands leave behind, and how they end when memory runs out. */
#include "support/support.h"

static void test_modes(void)
{
    g_autofree char *folder = test_folder();
    g_auto(TestRun) made = test_script(
        folder, "umask 0\n"
                "npuprof record -o a/job --sim Ascend910B3 -- $PREFIX/lib/npuprof/sim/sample-train "
                "--steps 1\n"
                "npuprof export a/job -o b/all --only summary,timeline,db,perfetto\n"
                "npuprof replay a/job -o c/again\n"
                "npuprof op -o d/op --sim Ascend910B3 -- $PREFIX/lib/npuprof/sim/sample-kernels\n"
                "npuprof demo -o e/demo\n"
                "npuprof report a/job --html report.html\n");
    test_assert_status(made, 0);
    g_auto(TestRun) open = test_script(folder, "find * -perm /027 -o -type f -perm /110");
    test_assert_status(open, 0);
    g_assert_cmpstr(open.out, ==, "");
}

/* Between too little to start and enough, there are caps at which an allocation fails. */
static void test_export_without_memory(void)
{
#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__
    gboolean can_cap = FALSE;
#else
    gboolean can_cap = !test_is_emulated();
#endif
    if (!can_cap) {
        g_test_skip("this build cannot run under a memory cap");
        return;
    }
    g_autofree char *folder = test_folder();
    g_auto(TestRun) made =
        test_script(folder, "npuprof record --no-summary -o job --sim Ascend910B3 -- "
                            "$PREFIX/lib/npuprof/sim/sample-train --tasks 30000");
    test_assert_status(made, 0);
    guint refusals = 0;
    for (int mib = 6, status = -1; status != 0; mib += 2) {
        g_assert_cmpint(mib, <, 512);
        g_autofree char *script = g_strdup_printf(
            "ulimit -d %d; exec npuprof export job -o out --only summary", mib << 10);
        g_auto(TestRun) run = test_script(folder, script);
        status = run.status;
        if (status != 0)
            test_assert_status(run, 1);
        g_auto(GStrv) left = test_glob("%s/out/.[a-z]*", folder);
        g_assert_cmpstr(left[0], ==, NULL);
        refusals += strstr(run.err, "out of memory") != NULL;
    }
    g_assert_cmpuint(refusals, >, 0);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/commands/modes", test_modes);
    g_test_add_func("/commands/export-without-memory", test_export_without_memory);
    return g_test_run();
}
