/*
 * What the report concludes of each capture from real hardware. The idle shares are worked out from
 * the kernels in the vendor's CSV files, and each comment gives what those show.
 */
#include <math.h>

#include "report/jobs.h"

typedef struct {
    const char *name;
    int status;
    double idle_percent; /* NaN where no work ran. */
    const char *findings;
    const char *says; /* Somewhere in the text. */
} Real;

static const Real captures[] = {
    /* One kernel, with its scalar pipe at 63% and no other above 20%. */
    {"real/310B-addcmul", 0, 0, "", "scalar_exe runs scalar code"},
    /* These two logs hold only the tasks that switch the profiler on and off. */
    {"real/310B-lpnorm-no-pmu", 3, NAN, "", "no work was recorded"},
    {"real/310B-spence-no-node-info", 0, NAN, "", "no work was recorded"},
    {"real/310B-no-device-data", 3, NAN, "", "there is no task log"},
    /* The scalar pipe is at 100%, and all others at 0. */
    {"real/910B-ascendc-matmul", 0, 0.01, "scalar-bound",
     "aiv_scalar busy 100.0% of the time; that pipe runs scalar code"},
    /* Scalar at 98% and vector at 43%, in 20 blocks. */
    {"real/910B-div", 0, 0.46, "scalar-bound unused-cores", "on 20 of 40 cores"},
    /* The AI CPU's kernels overlap the mixed one, whose cube side only waits. */
    {"real/910B-pypto-mul", 0, 1.17, "", "Start-up, which is left out above: 2.96 s"},
    /* Kernels of 5.4 us, with 515 gaps of over 3 us. */
    {"real/910B-torch-matmul", 0, 66.71, "launch-bound", "in aclnnMatmulGetWorkspaceSize"},
    /* Each kernel of 287 us is followed by a synchronisation, and a gap of about 110 us. */
    {"real-streams/910B-l2-cache", 0, 27.16, "launch-bound", "in aclrtSynchronizeStream"},
    /* Its type is AI_CORE, but only the vector cores have cycles. */
    {"real-streams/950-simt", 0, 0, "unused-cores", "on 8 of 56 cores"},
    /* Kernels of 2 us in one block, with a gap after each. */
    {"pytorch/910B-add", 0, 98.99, "launch-bound unused-cores", "on 1 of 40 cores"},
    /* Add runs on the AI CPU, and nothing else meanwhile. */
    {"pytorch/910B-aicpu", 0, 91.44, "ai-cpu-fallback launch-bound", "For 1.04 ms only"},
};

static char *reference_folder(const char *name)
{
    g_autofree char *relative = g_build_filename("captures", name, NULL);
    return test_reference(relative);
}

static void test_capture(const void *data)
{
    const Real *real = data;
    g_autofree char *folder = reference_folder(real->name);
    if (!folder)
        return;
    g_autoptr(json_object) report = report_of(real->status, folder);
    assert_findings(report, real->findings);
    json_object *time = at(report, "/captures/0/devices/0/time");
    if (isnan(real->idle_percent))
        g_assert_null(time);
    else
        g_assert_cmpfloat_with_epsilon(100 * number_at(time, "/idle_ns") /
                                           number_at(time, "/span_ns"),
                                       real->idle_percent, 0.02);

    g_auto(TestRun) run = test_npuprof("report", folder);
    g_autoptr(GRegex) spaces = g_regex_new("\\s+", 0, 0, NULL);
    g_autofree char *text = g_regex_replace_literal(spaces, run.out, -1, 0, " ", 0, NULL);
    test_assert_contains(text, real->says);
    g_assert_null(strstr(text, "Operators: record with"));
}

/* The vendor's CSV files have no launches, so they cannot show that the job is launch-bound. */
static void test_idle_without_a_cause(void)
{
    g_autofree char *folder = reference_folder("pytorch/910B-add/expected");
    if (!folder)
        return;
    g_auto(TestRun) run = test_npuprof("report", folder);
    test_assert_contains(run.out, "A device is idle 99.0% of the time");
    g_assert_null(strstr(run.out, "stands out"));
}

/* Its three longest gaps are about 130 us each, and within a millisecond of each other. */
static void test_gaps_can_be_told_apart(void)
{
    g_autofree char *folder = reference_folder("real-streams/910B-l2-cache");
    if (!folder)
        return;
    g_auto(TestRun) run = test_npuprof("report", folder);
    g_assert_true(g_regex_match_simple("136 us +61\\d\\.\\d ms", run.out, 0, 0));
}

/* Its AI CPU kernels take a third of operator time, but they lay out collectives. */
static void test_collectives_on_the_ai_cpu(void)
{
    g_autofree char *folder = reference_folder("synthetic/910B-aicpu-collectives");
    if (!folder)
        return;
    g_autoptr(json_object) report = report_of(0, folder);
    assert_findings(report, "exposed-communication");
}

/* Each of its 100 iterations has a kernel, and two on the AI CPU that overlap it. */
static void test_iterations(void)
{
    g_autofree char *pypto = reference_folder("real/910B-pypto-mul");
    g_autofree char *matmul = pypto ? reference_folder("real/910B-torch-matmul") : NULL;
    if (!matmul)
        return;
    g_autoptr(json_object) report = report_of(0, pypto, matmul);
    assert_json(report, "/runs/0/iterations", "100");
    g_assert_cmpfloat(number_at(report, "/runs/0/iteration_ns"), <,
                      number_at(report, "/runs/0/operator_ns") / 100 / 2);
    assert_json(report, "/runs/1/iterations", "700");
}

static void test_operator_tables_alone(void)
{
    g_autofree char *folder = reference_folder("operator/910B-op-hamming");
    if (!folder)
        return;
    g_autofree char *tables = g_build_filename(folder, "expected", NULL);
    g_autoptr(json_object) both = report_of(0, folder), alone = report_of(0, tables);
    g_assert_cmpuint(np_json_length(at(both, "/kernels")), ==, 1);
    assert_json(alone, "/kernels/0/soc", "null");
    assert_json(alone, "/kernels/0/paths/0/share", "null");
    for (const char *const *pointer =
             OPTIONS("/kernels/0/name", "/kernels/0/core", "/kernels/0/blocks",
                     "/kernels/0/duration_ns", "/kernels/0/pipes/0/name");
         *pointer; pointer++) {
        g_autofree char *of_dump = g_strdup(np_json_print(at(both, *pointer), false));
        assert_json(alone, *pointer, of_dump);
    }
    g_assert_cmpfloat_with_epsilon(number_at(alone, "/kernels/0/pipes/0/share"), 0.549, 0.001);
    g_auto(TestRun) query =
        test_npuprof("query", tables, "SELECT aiv_total_cycles FROM pipe_utilization", "--csv");
    test_assert_contains(query.out, "268463");
    g_auto(TestRun) diff = test_npuprof("diff", tables, folder);
    test_assert_contains(diff.out, "GB/s means GiB/s");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    for (size_t i = 0; i < G_N_ELEMENTS(captures); i++) {
        g_autofree char *name = g_strconcat("/report/", captures[i].name, NULL);
        g_test_add_data_func(name, &captures[i], test_capture);
    }
    g_test_add_func("/report/collectives-on-the-ai-cpu", test_collectives_on_the_ai_cpu);
    g_test_add_func("/report/operator-tables-alone", test_operator_tables_alone);
    g_test_add_func("/report/iterations", test_iterations);
    g_test_add_func("/report/gaps-can-be-told-apart", test_gaps_can_be_told_apart);
    g_test_add_func("/report/idle-without-a-cause", test_idle_without_a_cause);
    return g_test_run();
}
