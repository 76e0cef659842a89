/* Reports of PyTorch folders: its steps, operators, source lines and memory. */
#include "report/jobs.h"

#define FOLDER "sim_1_20260101000000000_ascend_pt"
#define MIB (1024.0 * 1024)

/* Three steps of two layers. Each layer has 4 of aten::mm forwards, and 4 backwards. */
static char *record(void)
{
    char *parent = test_folder();
    g_auto(TestRun) run =
        test_script(parent, "npuprof record --sim Ascend910B3 --no-summary -o " FOLDER
                            " -- \"$PREFIX/lib/npuprof/sim/sample-pytorch\" " FOLDER);
    test_assert_status(run, 0);
    return parent;
}

static json_object *operator_named(json_object *report, const char *name)
{
    json_object *row = item_with(at(report, "/framework_operators"), "name", name);
    g_assert_nonnull(row);
    return row;
}

static void check_memory(json_object *peak)
{
    /* The job holds 1 GiB of weights, 24 tensors of the forward pass and one of the backward. */
    g_assert_cmpfloat(number_at(peak, "/earlier_bytes"), ==, 1024 * MIB);
    g_assert_cmpfloat(number_at(peak, "/allocated_bytes"), ==, (1024 + 25 * 32) * MIB);
    json_object *holder = item_with(at(peak, "/holders"), "source", "model.py(22): forward");
    assert_json(holder, "/name", "\"aten::mm\"");
    g_assert_cmpfloat(number_at(holder, "/bytes"), ==, 2 * 32 * MIB);
}

static void test_simulated(void)
{
    g_autofree char *folder = record();
    g_autoptr(json_object) report = report_of(0, folder);
    assert_json(report, "/captures/0/devices/0/steps/ids", "[1,2,3]");
    json_object *mm = operator_named(report, "aten::mm");
    assert_json(mm, "/count", "48");
    g_assert_cmpfloat(
        number_at(mm, "/self_device_ns"), ==,
        number_at(item_with(at(report, "/operators/rows"), "name", "MatMulV2"), "/total_ns"));
    test_assert_contains(json_text_of(mm, "source"), "model.py(");
    assert_json(operator_named(report, "aten::linear"), "/self_device_ns", "0");
    /* An operator's waits for events are not its device time. */
    g_assert_cmpfloat(number_at(operator_named(report, "c10d::allreduce_"), "/self_device_ns"), ==,
                      number_at(report, "/collectives/total_ns"));
    check_memory(at(report, "/captures/0/memory_peaks/0"));
    size_t with_sources = 0;
    NP_JSON_EACH (gap, at(report, "/captures/0/devices/0/gaps"))
        with_sources += json_text_of(gap, "next_source") != NULL;
    g_assert_cmpuint(with_sources, >, 0);

    g_auto(TestRun) run = test_script(folder, "COLUMNS=200 npuprof report . --html page.html && "
                                              "grep -q 'PyTorch operators' page.html");
    test_assert_status(run, 0);
    test_assert_contains(run.out, "The slowest on the device is aten::mm");
    test_assert_contains(run.out, "Peak memory: 1.78 GiB");

    /* The digest of an export says the same. */
    g_auto(TestRun) exported = test_script(folder, "npuprof export . -o out --only summary");
    test_assert_status(exported, 0);
    g_autofree char *out = g_build_filename(folder, "out", NULL);
    g_autoptr(json_object) stored = report_of(0, out);
    g_assert_true(
        json_object_equal(at(stored, "/framework_operators"), at(report, "/framework_operators")));
}

static void test_selection(void)
{
    g_autofree char *folder = record();
    g_autoptr(json_object) modules = report_of(0, folder, "--by", "module", "--step", "2");
    assert_json(modules, "/captures/0/devices/0/steps/ids", "[2]");
    /* Its forward kernel, and the backward one. */
    assert_json(item_with(at(modules, "/groups/rows"), "name", "Linear_0"), "/count", "2");

    g_autoptr(json_object) update = report_of(0, folder, "--range", "Optimizer.step*");
    assert_json(update, "/operators/count", "6");
    assert_json(update, "/operators/rows/0/name", "\"ApplyAdamW\"");
    g_assert_null(item_with(at(update, "/framework_operators"), "name", "aten::mm"));
    /* Each range has two kernels, so only the three gaps between those are idle time. */
    g_assert_cmpuint(np_json_length(at(update, "/captures/0/devices/0/gaps")), <=, 3);
}

static void test_host_only(void)
{
    g_autofree char *folder = record();
    g_auto(TestRun) run =
        test_script(folder, "rm -r */PROF_* && COLUMNS=200 npuprof report . --top 99");
    test_assert_contains(run.out, "3 steps");
    test_assert_contains(run.out, "aten::mm");
    test_assert_contains(run.out, "add ProfilerActivity.NPU");
    g_assert_null(strstr(run.out, "record with"));
}

static void test_real(void)
{
    g_autofree char *folder = test_reference("captures/pytorch/910B-add");
    if (!folder)
        return;
    g_autoptr(json_object) report = report_of(0, folder);
    assert_json(report, "/captures/0/devices/0/steps/count", "30");
    assert_json(report, "/framework_operators/0/name", "\"aten::add\"");
    test_assert_contains(np_json_print(at(report, "/hints"), false), "with_stack=True");
    g_auto(TestRun) run = test_npuprof("report", folder);
    test_assert_contains(run.out, "30 steps");
    test_assert_contains(
        run.out, "The slowest on the device is aten::add. The profile has no source lines.");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/report/framework/simulated", test_simulated);
    g_test_add_func("/report/framework/selection", test_selection);
    g_test_add_func("/report/framework/host-only", test_host_only);
    g_test_add_func("/report/framework/real", test_real);
    return g_test_run();
}
