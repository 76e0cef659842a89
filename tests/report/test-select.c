/* Selecting and grouping, comparing implementations, and why a step or a rank is slow. */
#include "report/jobs.h"

/* Five steps, each in a range "train_step". The host sleeps for 200 ms in the third. */
static const char *job(void)
{
    static char *folder;
    if (folder)
        return folder;
    folder = test_folder();
    g_auto(TestRun) run = test_script(
        folder,
        "npuprof record --sim Ascend910B3 --msproftx=on --task-time=l1 --no-summary -o . -- "
        "\"$PREFIX/lib/npuprof/sim/sample-train\" --stall 3");
    test_assert_status(run, 0);
    return folder;
}

static double operators_in(json_object *report)
{
    return number_at(report, "/operators/count");
}

static void test_steps_and_ranges(void)
{
    g_autoptr(json_object) all = report_of(0, job());
    g_autoptr(json_object) two = report_of(0, job(), "--step", "4-5");
    g_assert_cmpfloat(operators_in(two), ==, operators_in(all) * 2 / 5);
    assert_json(two, "/captures/0/devices/0/steps/ids", "[4,5]");
    assert_json(two, "/captures/0/filtered", "true");

    g_autoptr(json_object) ranged = report_of(0, job(), "--range", "train_*");
    g_assert_cmpfloat(operators_in(ranged), ==, operators_in(all));
    assert_json(ranged, "/captures/0/devices/0/steps/kind", "\"range\"");
    assert_json(ranged, "/captures/0/devices/0/steps/count", "5");
    /* The host began the range before the device reached the step. */
    g_autoptr(json_object) both = report_of(0, job(), "--range", "train_step", "--step", "5");
    g_assert_cmpfloat(operators_in(both), ==, operators_in(all) / 5);

    g_auto(TestRun) wrong = test_npuprof("report", job(), "--range", "eval");
    test_assert_status(wrong, 1);
    test_assert_contains(wrong.err, "among its ranges are 'train_step'");
    g_auto(TestRun) absent = test_npuprof("report", job(), "--device", "7");
    test_assert_status(absent, 1);
}

/* Each name is called once in a step. The stall is among the calls that are left out. */
static void test_skip(void)
{
    g_autoptr(json_object) all = report_of(0, job());
    g_autoptr(json_object) rest = report_of(0, job(), "--skip", "3");
    g_assert_cmpfloat(operators_in(rest), ==, operators_in(all) * 2 / 5);
    json_object *time = at(rest, "/captures/0/devices/0/time");
    g_assert_cmpfloat(number_at(time, "/span_ns"), ==,
                      number_at(time, "/compute_ns") + number_at(time, "/exposed_ns") +
                          number_at(time, "/copy_ns") + number_at(time, "/idle_ns"));
    g_assert_cmpfloat(number_at(time, "/span_ns"), <,
                      number_at(all, "/captures/0/devices/0/time/span_ns") - 190e6);
}

static void test_groups(void)
{
    static const char *const firsts[][2] = {
        {"shape", "MatMulV2"}, {"range", "train_step"}, {"module", "(no module)"}, {"step", "4"}};
    for (size_t i = 0; i < G_N_ELEMENTS(firsts); i++) {
        g_autoptr(json_object) report = report_of(0, job(), "--by", firsts[i][0]);
        g_assert_nonnull(item_with(at(report, "/groups/rows"), "name", firsts[i][1]));
        double total_ns = 0;
        NP_JSON_EACH (row, at(report, "/groups/rows"))
            total_ns += number_at(row, "/total_ns");
        g_assert_cmpfloat(total_ns, ==, number_at(report, "/operators/total_ns"));
    }
    g_auto(TestRun) csv = test_npuprof("report", job(), "--by", "shape", "--csv");
    g_assert_true(g_str_has_prefix(csv.out, "name,input_shapes,count,total_ns,mean_ns,"));
    test_assert_contains(csv.out, "\nMatMulV2,\"");
    test_assert_contains(csv.out, ",simulated\n");

    g_autoptr(json_object) same = diff_of(0, job(), job(), "--by", "range");
    assert_json(same, "/operators/0/name", "\"train_step\"");
    assert_json(same, "/operators/0/after/count", "5");
    g_auto(TestRun) changes = test_npuprof("diff", job(), job(), "--csv");
    test_assert_contains(changes.out, "before_mean_ns");

    g_auto(TestRun) saved = test_script(
        job(), "npuprof report PROF_* --json > saved.json && npuprof report saved.json --by shape");
    test_assert_status(saved, 2);
}

static void test_why_this_step(void)
{
    g_autoptr(json_object) report = report_of(0, job());
    json_object *steps = at(report, "/captures/0/devices/0/steps");
    json_object *stalled = NULL;
    NP_JSON_EACH (step, at(steps, "/details"))
        stalled = number_at(step, "/id") == 3 ? step : stalled;
    g_assert_cmpfloat(number_at(stalled, "/longest_gap_ns"), >, 190e6);
    g_assert_cmpfloat(number_at(stalled, "/idle_ns"), >, 190e6);
    g_assert_cmpfloat(number_at(stalled, "/operators"), ==, operators_in(report) / 5);
    g_assert_cmpfloat(number_at(stalled, "/compute_ns"), <,
                      2 * number_at(steps, "/usual/compute_ns"));
    g_auto(TestRun) text = test_npuprof("report", job());
    test_assert_contains(text.out, "Why step ");

    g_autoptr(json_object) diff = diff_of(0, job(), "--step", "5", "--vs-step", "3");
    g_assert_cmpfloat(number_at(item_with(at(diff, "/totals"), "name", "Idle"), "/after_ns"), >,
                      190e6);
    g_assert_cmpfloat(number_at(diff, "/before/operators"), ==,
                      number_at(diff, "/after/operators"));
}

static void test_why_this_rank(void)
{
    g_autofree char *folder = jobs_new(3, OPTIONS("--straggler", "1"));
    g_autoptr(json_object) report = report_of(0, folder);
    assert_json(report, "/ranks/straggler", "1");
    json_object *exposed =
        item_with(at(report, "/ranks/against_usual"), "name", "Exposed communication in a step");
    g_assert_cmpfloat(number_at(exposed, "/time_ns"), <, number_at(exposed, "/usual_ns"));
    g_autoptr(json_object) diff = diff_of(0, folder, "--rank", "0", "--vs-rank", "1");
    assert_json(diff, "/after/captures", "1");
    g_assert_cmpfloat(
        number_at(item_with(at(diff, "/totals"), "name", "Exposed communication"), "/change"), <,
        0);
}

static void test_runs(void)
{
    g_autofree char *longer = jobs_new(1, OPTIONS("--steps", "2", "--layers", "8"));
    g_autofree char *shorter = jobs_new(1, OPTIONS("--steps", "6", "--layers", "4"));
    g_autoptr(json_object) report = report_of(0, longer, shorter, "--by", "shape");
    assert_json(report, "/runs/1/iterations", "6");
    g_assert_cmpfloat_with_epsilon(number_at(report, "/runs/0/iteration_ns") /
                                       number_at(report, "/runs/1/iteration_ns"),
                                   2, 0.1);
    g_assert_nonnull(item_with(at(report, "/runs/0/groups/rows"), "name", "MatMulV2"));

    /* Without its steps, the calls tell the same. */
    g_autoptr(json_object) skipped = report_of(0, shorter, job(), "--skip", "1");
    assert_json(skipped, "/runs/0/iterations_from", "\"calls\"");
    assert_json(skipped, "/runs/0/iterations", "5");
    g_assert_cmpfloat_with_epsilon(number_at(skipped, "/runs/0/iteration_ns") /
                                       number_at(report, "/runs/1/iteration_ns"),
                                   1, 0.05);
}

static void test_metrics(void)
{
    g_autofree char *folder = test_folder();
    static const char form[] =
        "{\"schema\":1,\"complete\":true,\"kernels\":[{\"name\":\"%s\",\"tables\":"
        "[{\"name\":\"L2Cache\",\"columns\":[\"block_id\",\"hits\"],"
        "\"rows\":[[0,10],[1,%d]]}]}]}";
    const struct {
        const char *name;
        int hits;
    } sides[] = {{"old", 30}, {"new", 50}};
    for (size_t i = 0; i < G_N_ELEMENTS(sides); i++) {
        g_autofree char *text = g_strdup_printf(form, sides[i].name, sides[i].hits);
        test_write_in(folder, sides[i].name, text);
    }
    g_auto(TestRun) run = test_script(folder, "npuprof diff old new --csv");
    g_assert_cmpstr(run.out, ==,
                    "kernel,table,name,before,after,change\n"
                    "new,L2Cache,hits,20.000000,30.000000,0.500000\n");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/report/select/steps-and-ranges", test_steps_and_ranges);
    g_test_add_func("/report/select/skip", test_skip);
    g_test_add_func("/report/select/groups", test_groups);
    g_test_add_func("/report/select/why-this-step", test_why_this_step);
    g_test_add_func("/report/select/why-this-rank", test_why_this_rank);
    g_test_add_func("/report/select/runs", test_runs);
    g_test_add_func("/report/select/metrics", test_metrics);
    return g_test_run();
}
