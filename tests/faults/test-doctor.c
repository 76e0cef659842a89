#include "support/support.h"

static TestRun doctor(const char *libraries, const char *variable, const char *option)
{
    g_autofree char *folder = test_installed(libraries);
    g_autofree char *path = g_strconcat("LD_LIBRARY_PATH=", folder, NULL);
    g_autofree char *command = test_installed("bin/npuprof");
    return test_run((const char *[]){path, "COLUMNS=160", variable, NULL},
                    (const char *[]){command, "doctor", option, NULL});
}

static void test_healthy(void)
{
    g_auto(TestRun) run = doctor("lib/npuprof/sim", "NPUPROF_SIM_DEVICES=3:7", "--self-check");
    test_assert_status(run, 0);
    test_assert_contains(run.out, "(simulated)");
    test_assert_contains(run.out, "device 3    Ascend910B3 (chip 5");
    test_assert_contains(run.out, "plugin soc-910b");
    test_assert_contains(run.out, "started and stopped channels");
    test_assert_contains(run.out, "gets none");
}

static void test_no_driver(void)
{
    g_auto(TestRun) run = doctor("lib/npuprof/compat", NULL, NULL);
    test_assert_status(run, 1);
    test_assert_contains(run.out, "no Ascend driver");
    test_assert_contains(run.out, "gets ours");
}

static void test_width(void)
{
    g_auto(TestRun) run = doctor("lib/npuprof/compat", "COLUMNS=60", NULL);
    test_assert_contains(run.out, "Remedy: ");
    g_auto(GStrv) lines = g_strsplit(run.out, "\n", -1);
    for (char **line = lines; *line; line++)
        g_assert_cmpint(g_utf8_strlen(*line, -1), <=, 60);
}

static void test_problems(void)
{
    static const struct {
        const char *variable, *finding;
    } cases[] = {
        {"NPUPROF_SIM_SOC=Ascend610", "PROBLEM  device 0"},
        {"NPUPROF_SIM_FAULTS=start@50=-10", "PROBLEM  channels"},
        {"NPUPROF_SIM_FAULTS=list", "cannot list its channels"},
        {"NPUPROF_SIM_DRIFT_PPM=10000", "PROBLEM  device 0    the device counter"},
        {"ASCEND_WORK_PATH=/dev/null", "PROBLEM  output"},
        {"NPUPROF_CONFIG=/nonexistent.ini", "PROBLEM  settings"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(TestRun) run = doctor("lib/npuprof/sim", cases[i].variable, "--self-check");
        test_assert_status(run, 1);
        test_assert_contains(run.out, cases[i].finding);
        test_assert_contains(strstr(run.out, "PROBLEM"), "Remedy: ");
    }
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/doctor/healthy", test_healthy);
    g_test_add_func("/doctor/no-driver", test_no_driver);
    g_test_add_func("/doctor/width", test_width);
    g_test_add_func("/doctor/problems", test_problems);
    return g_test_run();
}
