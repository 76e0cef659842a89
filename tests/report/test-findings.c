/* Each finding has a simulated job that triggers it, and the plain job triggers none. */
#include "report/jobs.h"

typedef struct {
    const char *id, *option, *evidence;
} Case;

static const Case cases[] = {
    {"launch-bound", "--launch-rate=10000", "waits for the host's next launch"},
    {"exposed-communication", "--straggler=1", "nothing was computed"},
    {"memory-bound", "--memory-bound", "MatMulV2, with aic_mte2 busy 94.0%"},
    {"ai-cpu-fallback", "--aicpu-fallback", "The longest is Transpose"},
    {"unused-cores", "--few-blocks", "on 2 of 20 cores"},
    {"dropped-clock", "--drop-clock", "ran at 900 MHz"},
};

static void test_triggered(const void *data)
{
    const Case *wanted = data;
    g_autofree char *folder = jobs_new(1, OPTIONS("--steps=3", wanted->option));
    g_autoptr(json_object) report = report_of(0, folder);
    g_assert_cmpuint(np_json_length(at(report, "/findings")), ==, 1);
    g_assert_cmpstr(np_json_as_text(at(report, "/findings/0/id")), ==, wanted->id);
    test_assert_contains(np_json_as_text(at(report, "/findings/0/evidence")), wanted->evidence);
    g_auto(TestRun) run = test_npuprof("report", folder);
    test_assert_contains(run.out, np_json_as_text(at(report, "/findings/0/title")));
}

static void test_healthy(const void *option)
{
    g_autofree char *folder = jobs_new(1, OPTIONS("--steps=3", option));
    g_autoptr(json_object) report = report_of(0, folder);
    assert_json(report, "/findings", "[]");
    assert_json(report, "/hints", "[]");
    assert_json(report, "/simulated", "true");
    assert_json(report, "/captures/0/devices/0/steps/count", "3");
    assert_json(report, "/operators/rows/0/pipe", "\"aic_mac\"");
    g_auto(TestRun) run = test_npuprof("report", folder);
    test_assert_contains(run.out, "simulated");
    test_assert_contains(run.out, "nothing stands out");
}

/* Rank 1 stalls in step 3. Each window lies within that, since it is found from its own capture. */
static void test_window_within_a_stall(void)
{
    g_autofree char *folder = jobs_new(2, OPTIONS("--steps=6", "--stall=3", "--stall-rank=1"));
    for (int rank = 0; rank < 2; rank++) {
        g_autofree char *own = g_strdup_printf("%s/rank%d", folder, rank);
        g_autoptr(json_object) step = report_of(0, own, "--step=3");
        const char *start =
            rank ? "/captures/0/devices/0/gaps/0/start_ns" : "/captures/0/devices/0/steps/end_ns";
        double ms = number_at(step, start) / 1e6 + (rank ? 40 : -160);
        g_autofree char *from = g_strdup_printf("--from=%.0fms", ms),
                        *to = g_strdup_printf("--to=%.0fms", ms + 120);
        g_autoptr(json_object) window = report_of(0, own, from, to);
        if (rank)
            test_assert_contains(evidence_of(window, "stall"), "did nothing for all 120 ms");
        else
            g_assert_cmpfloat_with_epsilon(number_at(window, "/captures/0/devices/0/wait_ns"),
                                           120e6, 5e6);
    }
    g_autoptr(json_object) waiting = report_of(0, folder, "--rank=0");
    test_assert_contains(evidence_of(waiting, "slow-step"), "of it only collectives ran");
}

static void test_stall(const void *drift)
{
    g_setenv("NPUPROF_SIM_DRIFT_PPM", drift, TRUE);
    g_autofree char *folder = jobs_new(1, OPTIONS("--steps=12", "--stall=7"));
    g_unsetenv("NPUPROF_SIM_DRIFT_PPM");
    g_autofree char *window = test_folder();
    g_auto(TestRun) export =
        test_npuprof("export", folder, "-o", window, "--only=summary", "--step=6-11");
    test_assert_status(export, 0);
    for (const char *const *input = OPTIONS(folder, window); *input; input++) {
        g_autoptr(json_object) report = report_of(0, *input);
        assert_json(report, "/findings/0/id", "\"stall\"");
        test_assert_contains(evidence_of(report, "stall"), "host was outside any recorded call");
        test_assert_contains(evidence_of(report, "slow-step"), "for step 7: ");
        test_assert_contains(evidence_of(report, "slow-step"), "of it the device was idle");
    }

    /* Windows of that step alone, and that begin or end within the stall. */
    g_autoptr(json_object) whole = report_of(0, folder);
    double start_ms = number_at(whole, "/captures/0/devices/0/gaps/0/start_ns") / 1e6;
    g_autofree char *from = g_strdup_printf("--from=%.0fms", start_ms + 30);
    g_autofree char *to = g_strdup_printf("--to=%.0fms", start_ms + 150);
    const char *const windows[][2] = {
        {"--step=7", "did nothing for "}, {from, "for the first "}, {to, "for the last "}};
    for (size_t i = 0; i < G_N_ELEMENTS(windows); i++) {
        g_autoptr(json_object) report = report_of(0, folder, windows[i][0]);
        test_assert_contains(evidence_of(report, "stall"), windows[i][1]);
    }
}

/* The host sleeps between the replays, so it is never ahead. */
static void test_graph_replays(void)
{
    g_autofree char *folder = test_folder();
    g_auto(TestRun) run =
        test_npuprof("record", "--no-summary", "--sim", "Ascend910B3", "-o", folder, "--", REPLAYS);
    test_assert_status(run, 0);
    g_autoptr(json_object) report = report_of(0, folder);
    json_object *device = at(report, "/captures/0/devices/0");
    g_assert_cmpfloat(number_at(device, "/time/starved_gaps"), >=, 49);
    g_assert_cmpuint(np_json_length(at(device, "/gaps")), ==, 10);
    NP_JSON_EACH (gap, at(device, "/gaps"))
        g_assert_false(g_str_has_prefix(json_text_of(gap, "host"), "ahead"));
    if (!test_skip_if_emulated("the emulated device is so slow that it also waits within a replay"))
        test_assert_contains(evidence_of(report, "host-pauses"), "Between bursts of work");
}

static void test_lost_device(void)
{
    g_autofree char *folder = test_folder(), *npuprof = test_installed("bin/npuprof");
    g_autofree char *job = test_installed("lib/npuprof/sim/sample-train");
    g_auto(TestRun) run = test_run(OPTIONS("NPUPROF_SIM_FAULTS=lost#40"),
                                   OPTIONS(npuprof, "record", "--no-summary", "--sim",
                                           "Ascend910B3", "-o", folder, "--", job, "--steps=3"));
    g_assert_cmpint(run.status, !=, 0);
    g_autoptr(json_object) report = report_of(3, folder);
    assert_json(report, "/findings/0/id", "\"dead-device\"");
    test_assert_contains(evidence_of(report, "dead-device"), "failed or was lost");
    test_assert_contains(np_json_as_text(at(report, "/captures/0/problems/0")), "was lost");
    g_assert_null(strstr(np_json_print(report, false), "ran outside the capture"));
}

/* What a hint names is missing without it. */
static void test_hints(void)
{
    static const struct {
        const char *flag, *hint;
    } lacks[] = {
        {"--task-time=l0", "--task-time=l1"},
        {"--ai-core=off", "--ai-core=on"},
        {"--aic-metrics=Memory", "--aic-metrics=PipeUtilization"},
    };
    g_autofree char *job = test_installed("lib/npuprof/sim/sample-train");
    for (size_t i = 0; i < G_N_ELEMENTS(lacks); i++) {
        g_autofree char *folder = test_folder();
        g_auto(TestRun) run = test_npuprof("record", "--sim", "Ascend910B3", "-o", folder,
                                           lacks[i].flag, "--", job, "--steps=1");
        test_assert_status(run, 0);
        test_assert_contains(run.out, "To fill in what is N/A");
        test_assert_contains(run.out, lacks[i].hint);
    }
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *name = g_strconcat("/report/findings/", cases[i].id, NULL);
        g_test_add_data_func(name, &cases[i], test_triggered);
    }
    g_test_add_data_func("/report/findings/none", NULL, test_healthy);
    g_test_add_data_func("/report/findings/none-in-a-graph", "--graph", test_healthy);
    g_test_add_func("/report/findings/hints", test_hints);
    g_test_add_func("/report/findings/window-within-a-stall", test_window_within_a_stall);
    g_test_add_data_func("/report/findings/stall-on-a-fast-clock", "100", test_stall);
    g_test_add_data_func("/report/findings/stall-on-a-slow-clock", "-100", test_stall);
    g_test_add_func("/report/findings/graph-replays", test_graph_replays);
    g_test_add_func("/report/findings/lost-device", test_lost_device);
    return g_test_run();
}
