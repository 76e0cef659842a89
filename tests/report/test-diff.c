/* npuprof diff, on captures with exact durations. */
#include <unistd.h>

#include "export/sample.h"
#include "report/digest-file.h"
#include "report/jobs.h"

/* Its calls take `us`, less and more `scatter_us` in turn. */
typedef struct {
    const char *name;
    unsigned calls, us, scatter_us;
} Operator;

static char *write_capture(const Operator *operators)
{
    g_autofree char *folder = test_folder();
    Builder builder = builder_open(folder);
    TaskId id = {1};
    int64_t time = 100 * US;
    for (; operators->name; operators++) {
        for (unsigned i = 0; i < operators->calls; i++, id.task++) {
            NpSpan run = {time + US, time + US +
                                         US * (operators->us - operators->scatter_us +
                                               i % 2 * 2 * operators->scatter_us)};
            builder_launch(&builder, time, id, operators->name);
            builder_run(&builder, run, id);
            builder_counters(&builder, run, id, NP_NONE, 1000, false);
            time = run.end_ns;
        }
    }
    return builder_close(&builder);
}
#define CAPTURE(...) write_capture((const Operator[]){__VA_ARGS__, {NULL}})

static json_object *row_of(json_object *diff, const char *name)
{
    json_object *row = item_with(at(diff, "/operators"), "name", name);
    g_assert_nonnull(row);
    return row;
}

static void test_verdicts(void)
{
    g_autofree char *before = CAPTURE({"Steady", 10, 100, 1}, {"Noisy", 10, 100, 40},
                                      {"Tuned", 10, 200, 1}, {"Once", 1, 50}, {"Old", 4, 10});
    g_autofree char *after = CAPTURE({"Steady", 20, 110, 1}, {"Noisy", 10, 110, 40},
                                     {"Tuned", 10, 100, 1}, {"Once", 1, 80}, {"Fresh", 4, 10});
    g_autoptr(json_object) diff = diff_of(0, before, after, "--by=name");
    assert_json(row_of(diff, "Steady"), "/verdict", "\"slower\"");
    assert_json(row_of(diff, "Steady"), "/change", "0.1");
    assert_json(row_of(diff, "Steady"), "/effect_ns", "200000");
    assert_json(row_of(diff, "Noisy"), "/verdict", "\"same\"");
    assert_json(row_of(diff, "Noisy"), "/change", "0.1");
    assert_json(row_of(diff, "Once"), "/verdict", "\"unsure\"");
    assert_json(row_of(diff, "Old"), "/verdict", "\"vanished\"");
    assert_json(row_of(diff, "Fresh"), "/verdict", "\"new\"");
    assert_json(diff, "/operators/0/name", "\"Tuned\"");
    assert_json(diff, "/operators/0/verdict", "\"faster\"");
    g_auto(TestRun) run = test_npuprof("diff", before, after, "--by=name");
    test_assert_contains(run.out,
                         "1 slower, 1 faster, 1 new, 1 vanished, 1 too few calls, 1 within noise.");
}

/* A cast of the weights, which takes 900 us, and then that many small ones of `us`. */
static char *write_casts(unsigned calls, unsigned us)
{
    char *folder = test_folder();
    g_autoptr(GString) text = g_string_new(
        "Op Name,OP Type,Task Type,Task Start Time(us),Task Duration(us),Input Shapes\n"
        "Cast,Cast,AI_CORE,1000.001,900,4096\n");
    for (unsigned i = 0; i < calls; i++)
        g_string_append_printf(text, "Cast,Cast,AI_CORE,%u.001,%u,8\n", 2000 + 50 * i, us);
    test_write_in(folder, "op_summary.csv", text->str);
    return folder;
}

static void test_mix_of_shapes(void)
{
    g_autofree char *many = write_casts(100, 10), *few = write_casts(10, 10),
                    *slower = write_casts(300, 12);
    g_autoptr(json_object) shorter = diff_of(0, many, few, "--fail-over=1");
    assert_json(row_of(shorter, "Cast"), "/effect_ns", "0");
    assert_json(row_of(shorter, "Cast"), "/expected_ns", "90909");
    /* Its mean call falls from 91 us to 15, though the small ones take a fifth longer. */
    g_autoptr(json_object) hidden = diff_of(1, few, slower, "--fail-over=10");
    assert_json(row_of(hidden, "Cast"), "/effect_ns", "600000");
}

static void assert_gate(const char *before, const char *after, const char *percent,
                        const char *culprit)
{
    g_autoptr(json_object) diff =
        diff_of(culprit != NULL, before, after, "--by=name", "--fail-over", percent);
    g_assert_cmpuint(np_json_length(at(diff, "/regressions")), ==, culprit != NULL);
    g_assert_cmpstr(json_text_of(np_json_at(at(diff, "/regressions"), 0), "name"), ==, culprit);
}

static void test_gate(void)
{
    g_autofree char *before =
        CAPTURE({"Big", 10, 1000}, {"Small", 10, 100}, {"Noisy", 10, 100, 40}, {"Tiny", 3, 2});
    g_autofree char *harmless =
        CAPTURE({"Big", 10, 1000}, {"Small", 10, 100}, {"Noisy", 10, 120, 40}, {"Tiny", 3, 6});
    g_autofree char *slower =
        CAPTURE({"Big", 10, 1000}, {"Small", 10, 120}, {"Noisy", 10, 100, 40});
    g_autofree char *more_work = CAPTURE({"Big", 10, 1000}, {"Small", 10, 100}, {"Added", 10, 500});
    assert_gate(before, before, "0", NULL);
    assert_gate(before, harmless, "5", NULL);
    assert_gate(before, slower, "5%", "Small");
    assert_gate(before, slower, "25", NULL);
    assert_gate(before, more_work, "5", "Operator time");

    g_autofree char *empty = write_capture(&(Operator){NULL});
    g_auto(TestRun) run = test_npuprof("diff", before, empty, "--fail-over=5");
    test_assert_status(run, 1);
    test_assert_contains(run.err, "holds no operator");
}

static void test_more_calls_alone(void)
{
    g_autofree char *before = CAPTURE({"Big", 10, 100}, {"Small", 10, 10});
    g_autofree char *longer = CAPTURE({"Big", 30, 100}, {"Small", 20, 10});
    g_autofree char *shorter = CAPTURE({"Big", 4, 100}, {"Small", 4, 10}, {"Added", 4, 50});
    assert_gate(before, longer, "1", NULL);
    assert_gate(before, shorter, "5", "Operator time");
}

/* The task log is cut in slices, and the first ones are gone as under a storage limit. */
static void test_aged_out_steps(void)
{
    g_autofree char *before = jobs_new(1, OPTIONS("--tasks=60000"));
    g_auto(TestRun) saved = test_npuprof("report", "--json", before);
    g_autofree char *baseline = test_new_file("saved.json", saved.out);
    g_auto(GStrv) first = test_glob("%s/*/*/device_0/data/stars_soc*slice_[01]*", before);
    for (char **slice = first; *slice; slice++)
        test_remove(*slice);
    g_autoptr(json_object) aged = report_of(3, before), whole = report_of(0, baseline);
    g_assert_cmpfloat(number_at(aged, "/captures/0/devices/0/steps/count"), <,
                      0.6 * number_at(whole, "/captures/0/devices/0/steps/count"));
    g_autoptr(json_object) diff = diff_of(3, before, baseline);
    json_object *total = item_with(at(diff, "/totals"), "name", "Operator time");
    g_assert_cmpfloat_with_epsilon(number_at(total, "/change"), 0, 0.01);
}

static void test_simulated_change(void)
{
    g_autofree char *before = jobs_new(1, OPTIONS("--steps=2"));
    g_autofree char *after = jobs_new(1, OPTIONS("--steps=3", "--slow=MatMulV2"));
    g_auto(TestRun) saved = test_npuprof("report", "--json", before);
    test_write_in(before, "saved.json", saved.out);
    g_autofree char *baseline = g_build_filename(before, "saved.json", NULL);

    g_autoptr(json_object) diff = diff_of(1, baseline, after, "--fail-over=10");
    assert_json(diff, "/per_step", "true");
    NP_JSON_EACH (row, at(diff, "/operators"))
        g_assert_cmpint(g_str_equal(json_text_of(row, "verdict"), "slower"), ==,
                        row == row_of(diff, "MatMulV2"));
    g_assert_cmpfloat_with_epsilon(number_at(diff, "/operators/0/change"), 0.5, 0.02);
}

static void test_levels_differ(void)
{
    g_autofree char *before = test_folder();
    g_autofree char *job = test_installed("lib/npuprof/sim/sample-train");
    g_auto(TestRun) run = test_npuprof("record", "--no-summary", "--task-time=l0", "--sim",
                                       "Ascend910B3", "-o", before, "--", job, "--steps=3");
    test_assert_status(run, 0);
    g_autofree char *after = jobs_new(1, OPTIONS("--steps=3", "--slow=MatMulV2"));
    g_autoptr(json_object) diff = diff_of(1, before, after, "--fail-over=10");
    assert_json(diff, "/names_only", "true");
    assert_json(row_of(diff, "layer0/qkv"), "/verdict", "\"slower\"");
    g_assert_null(item_with(at(diff, "/operators"), "verdict", "new"));
    g_assert_null(item_with(at(diff, "/operators"), "verdict", "vanished"));
}

/* An operator that fell off a cut list has not vanished. */
static void test_more_names_than_are_listed(void)
{
    enum {
        NAMES = NP_MAX_LISTED + 1
    };
    g_autofree Operator *operators = g_new0(Operator, NAMES + 1);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (unsigned i = 0; i < NAMES; i++) {
        g_ptr_array_add(names, g_strdup_printf("Op%u", i));
        operators[i] = (Operator){names->pdata[i], 1, i ? 5 : 9};
    }
    g_autofree char *before = write_capture(operators);
    operators[0].us = 2;
    g_autofree char *after = write_capture(operators);
    g_autoptr(json_object) diff = diff_of(0, before, after, "--by=name");
    assert_json(row_of(diff, "Op0"), "/verdict", "\"unlisted\"");
    assert_json(diff, "/after/operators", "2001");
}

static void test_incomplete(void)
{
    g_autofree char *before = CAPTURE({"Op", 4, 10}), *after = CAPTURE({"Op", 4, 10});
    g_autofree char *log = test_glob_one("%s/device_0/data/stars_soc*slice_0", after);
    g_assert_no_errno(truncate(log, 200));
    g_auto(TestRun) run = test_npuprof("diff", before, after, "--fail-over=5");
    test_assert_status(run, 3);
    test_assert_contains(run.out, "AFTER is INCOMPLETE");
}

/* One kernel does the work of three, in half their time, and for twice as many iterations. */
static void test_fused_kernel(void)
{
    g_autofree char *apart = CAPTURE({"A", 4, 100}, {"B", 4, 100}, {"C", 4, 100});
    g_autofree char *fused = CAPTURE({"Fused", 8, 150});
    g_autoptr(json_object) diff = diff_of(0, apart, fused, "--by=name", "--fail-over=5");
    assert_json(item_with(at(diff, "/totals"), "name", "Operator time at equal calls"), "/change",
                "-0.5");
    g_autoptr(json_object) undone = diff_of(1, fused, apart, "--by=name", "--fail-over=5");
    assert_json(undone, "/regressions/0/name", "\"Operator time\"");
}

static double mean_step(json_object *diff, const char *total)
{
    return number_at(item_with(at(diff, "/totals"), "name", total), "/before_ns");
}

/* Steps of 100 us with a kernel of 60. Between them lie 900 us, with a kernel of 300. */
static void test_time_between_steps(void)
{
    g_autofree char *folder = test_folder();
    Builder builder = builder_open(folder);
    for (uint16_t step = 1; step <= 4; step++) {
        int64_t ns = 1000 * US * step;
        const NpSpan runs[] = {{ns + 20 * US, ns + 80 * US}, {ns + 400 * US, ns + 700 * US}};
        builder_keypoint(&builder, ns, SAMPLE_STEP_START, step, NP_NONE);
        builder_keypoint(&builder, ns + 100 * US, SAMPLE_STEP_END, step, NP_NONE);
        for (uint16_t i = 0; i < 2; i++) {
            TaskId id = {1, 2 * step + i};
            builder_launch(&builder, runs[i].start_ns - 10 * US, id, i ? "Between" : "Inside");
            builder_run(&builder, runs[i], id);
            builder_counters(&builder, runs[i], id, NP_NONE, 1000, false);
        }
    }
    g_autofree char *capture = builder_close(&builder);
    /* Both windows cut the fourth step, and one of them also the first. */
    for (const char *const *window = OPTIONS("--from=0s", "--from=1050us"); *window; window++) {
        g_autoptr(json_object) diff = diff_of(0, capture, capture, *window, "--to=4050us");
        g_assert_cmpfloat(mean_step(diff, "Step time"), ==, 100e3);
        g_assert_cmpfloat(mean_step(diff, "Compute"), ==, 60e3);
        g_assert_cmpfloat(mean_step(diff, "Operator time"), ==, 60e3);
        g_assert_cmpfloat(mean_step(diff, "Idle"), ==, 40e3);
    }
}

/* Rank 1, on the process's second device, takes twice as long over its last layer. */
static void test_two_devices(void)
{
    g_autofree char *folder = test_folder();
    g_auto(TestRun) run = test_script(
        folder, "NPUPROF_SIM_DEVICES=2 npuprof record --sim Ascend910B3 --no-summary -o . -- "
                "\"$PREFIX/lib/npuprof/sim/sample-train\" --devices 2 --layers 1 --straggler 1");
    test_assert_status(run, 0);
    g_autoptr(json_object) diff = diff_of(0, folder, "--device=0", "--vs-device=1");
    assert_json(diff, "/after/selection", "\"device 1\"");
    g_assert_cmpfloat(number_at(diff, "/before/operators"), ==, 5 * 16);
    g_assert_cmpfloat(number_at(diff, "/after/operators"), ==, 5 * 16);
    g_assert_cmpfloat_with_epsilon(number_at(row_of(diff, "MatMulV2"), "/change"), 1, 0.1);

    g_auto(TestRun) absent = test_npuprof("diff", folder, "--vs-device=5");
    test_assert_status(absent, 1);
    g_auto(TestRun) by_rank = test_npuprof("diff", folder, "--rank=0", "--vs-rank=1");
    test_assert_status(by_rank, 2);
    test_assert_contains(by_rank.err, "use --device and --vs-device");
}

/* The first run calls its kernel twice in each of 5 iterations, which its calls cannot tell. */
static void test_given_iterations(void)
{
    g_autofree char *twice = CAPTURE({"Half", 10, 30}), *fused = CAPTURE({"Whole", 5, 50});
    g_autoptr(json_object) guessed = report_of(0, twice, fused);
    assert_json(guessed, "/runs/0/iteration_ns", "30000");
    g_autoptr(json_object) given = report_of(0, twice, fused, "--iterations=5");
    assert_json(given, "/runs/0/iterations_from", "\"given\"");
    assert_json(given, "/runs/0/iteration_ns", "60000");
    assert_json(given, "/runs/1/iteration_ns", "50000");
    g_auto(TestRun) none = test_npuprof("report", twice, fused, "--iterations=0");
    test_assert_status(none, 2);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/diff/verdicts", test_verdicts);
    g_test_add_func("/diff/gate", test_gate);
    g_test_add_func("/diff/simulated-change", test_simulated_change);
    g_test_add_func("/diff/more-names-than-are-listed", test_more_names_than_are_listed);
    g_test_add_func("/diff/levels-differ", test_levels_differ);
    g_test_add_func("/diff/incomplete", test_incomplete);
    g_test_add_func("/diff/more-calls-alone", test_more_calls_alone);
    g_test_add_func("/diff/aged-out-steps", test_aged_out_steps);
    g_test_add_func("/diff/time-between-steps", test_time_between_steps);
    g_test_add_func("/diff/fused-kernel", test_fused_kernel);
    g_test_add_func("/diff/two-devices", test_two_devices);
    g_test_add_func("/diff/given-iterations", test_given_iterations);
    g_test_add_func("/report/diff/mix-of-shapes", test_mix_of_shapes);
    return g_test_run();
}
