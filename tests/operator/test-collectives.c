/*
 * In-place MC2 and LCCL kernels. The job aborts if its result is wrong, if a run finds another's
 * output in its operand, or if a window has been rolled back.
 */
#include "runs.h"

#include <string.h>

#define KERNEL "--replay-mode=kernel"
#define RANGE "--replay-mode=range --mstx=on"

/* Two passes in every mode. */
static OpRun run(const char *kind, const char *way, const char *mode, const char *faults)
{
    g_autofree char *flags = g_strconcat("--aic-metrics=Memory --warm-up=2 ", mode, NULL);
    g_autofree char *job = g_strjoin(" ", "collective", kind, way, NULL);
    OpRun op = op_run(CHIP_910B, flags, job, faults);
    test_assert_contains(op.run.out, "results are right");
    return op;
}

static void test_replayed(const void *kind)
{
    static const char *const cases[][2] = {{"host", KERNEL}, {"device", KERNEL}, {"host", RANGE}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(OpRun) op = run(kind, cases[i][0], cases[i][1], NULL);
        test_assert_status(op.run, 0);
        test_assert_contains(op.run.out, "it ran 3 times");
        g_assert_null(strstr(op.run.err, "other devices"));
        g_autofree char *path = test_glob_one("%s/dump/op_basic_info.txt", op.folder);
        g_autofree char *facts = test_read(path, NULL);
        test_assert_contains(facts, g_str_equal(kind, "mc2") ? "\nIs MC2=1\n" : "\nIs Lccl=1\n");
    }
}

static void test_application_mode(const void *kind)
{
    g_auto(OpRun) op = run(kind, "handle", "--replay-mode=application", NULL);
    test_assert_status(op.run, 0);
    g_assert_cmpuint(op_count(op.run.out, "it ran 1 times"), ==, 2);
}

static void test_run_once(const void *kind)
{
    static const struct {
        const char *way, *mode, *cause, *faults;
    } cases[] = {
        {"handle", KERNEL, "does not show its arguments"},
        {"handle", RANGE, "does not show its arguments"},
        {"table", KERNEL, "through a table"},
        {"exported", KERNEL, "peers may write"},
        {"unknown", KERNEL, "no known memory"},
        {"host", KERNEL, "no room", "malloc#5"},
        {"host", KERNEL, "no room", "malloc#6"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(OpRun) op = run(kind, cases[i].way, cases[i].mode, cases[i].faults);
        test_assert_status(op.run, 3);
        test_assert_contains(op.run.out, "it ran 1 times");
        test_assert_contains(op.run.err, "pass 1 is missing: ");
        test_assert_contains(op.run.err, "--replay-mode=application");
        test_assert_contains(op.run.err, cases[i].cause);
        g_assert_null(strstr(op.run.err, "pass 2"));
        g_autoptr(Table) table = table_read(op.folder, ".", "OpBasicInfo");
        g_assert_cmpfloat(table_number(table, 0, "Task Duration(us)"), >, 0);
        g_assert_cmpuint(op_count(op.log, "name=fusedMc2AicpuKernel "), ==,
                         op_count(op.log, "name=fused "));
    }
}

/* The last pass puts the operand back, and then its kernel does not run. */
static void test_refused_pass(void)
{
    g_auto(OpRun) op = run("lccl", "host", KERNEL, "launch#3");
    test_assert_status(op.run, 3);
    test_assert_contains(op.run.out, "it ran 2 times");
    test_assert_contains(op.run.err, "pass 2 is missing: the launch failed");
}

static void test_time_outs(const void *kind)
{
    enum {
        WAITS_MAX = 20
    };
    for (int wait = 1; wait <= WAITS_MAX; wait++) {
        g_autofree char *faults = g_strdup_printf("sync#%d", wait);
        g_auto(OpRun) op = run(kind, "host", KERNEL, faults);
        if (wait == 1)
            test_assert_status(op.run, 3);
    }
}

/* Two ranks under one command. Each gets its operand in the way named. */
static TestRun run_ranks(const char *output, const char *kind, const char *first,
                         const char *second)
{
    return test_npuprof("op", "-o", output, "--sim", CHIP_910B, "--clear-l2=off",
                        "--aic-metrics=Memory", "--", "sh", "-c",
                        "$0 collective $1 $2 & $0 collective $1 $3; wait", JOB_HOST, kind, first,
                        second);
}

static void test_out_of_step(const void *kind)
{
    g_autofree char *agreed = test_folder();
    g_auto(TestRun) replayed = run_ranks(agreed, kind, "host", "device");
    test_assert_status(replayed, 0);
    g_auto(TestRun) once = run_ranks(agreed, kind, "table", "exported");
    test_assert_status(once, 3);
    g_assert_null(strstr(once.err, "out of step"));

    g_autofree char *output = test_folder();
    g_auto(TestRun) uneven = run_ranks(output, kind, "host", "table");
    test_assert_status(uneven, 3);
    test_assert_contains(uneven.err, "it ran 3 times on one and 1 on another. The counters and");
    g_auto(TestRun) export = test_npuprof("export", output, "-o", agreed);
    test_assert_status(export, 3);
    g_assert_cmpuint(op_count(export.err, "the ranks fell out of step"), ==, 2);
}

static TestRun run_launched(const char *kind, const char *ranks)
{
    g_autofree char *output = test_folder();
    g_autofree char *script = g_strdup_printf(
        "export WORLD_SIZE=2; for way in %s; do $0 collective $1 $way & done; wait", ranks);
    gboolean is_whole = strchr(ranks, ' ') != NULL;
    TestRun run = test_npuprof("op", "-o", output, "--sim", CHIP_910B, "--clear-l2=off",
                               "--aic-metrics=Memory", "--wait-limit", is_whole ? "60000" : "300",
                               "--", "sh", "-c", script, JOB_HOST, kind);
    g_auto(TestRun) hidden = test_script(output, "find . -name '.?*'");
    g_assert_cmpstr(hidden.out, ==, "");
    return run;
}

/* With a launcher's count of ranks, none replays unless all do. */
static void test_agreement(const void *kind)
{
    g_auto(TestRun) all = run_launched(kind, "host device");
    test_assert_status(all, 0);
    g_assert_cmpuint(op_count(all.out, "it ran 3 times"), ==, 2);

    g_auto(TestRun) one_cannot = run_launched(kind, "host table");
    test_assert_status(one_cannot, 3);
    g_assert_cmpuint(op_count(one_cannot.out, "it ran 1 times"), ==, 2);
    test_assert_contains(one_cannot.err, "another rank cannot replay it");

    g_auto(TestRun) peer_elsewhere = run_launched(kind, "host");
    test_assert_status(peer_elsewhere, 3);
    test_assert_contains(peer_elsewhere.out, "it ran 1 times");
    test_assert_contains(peer_elsewhere.err, "not all of the job's 2 ranks selected it");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_data_func("/collectives/replayed/mc2", "mc2", test_replayed);
    g_test_add_data_func("/collectives/replayed/lccl", "lccl", test_replayed);
    g_test_add_data_func("/collectives/application/mc2", "mc2", test_application_mode);
    g_test_add_data_func("/collectives/application/lccl", "lccl", test_application_mode);
    g_test_add_data_func("/collectives/once/mc2", "mc2", test_run_once);
    g_test_add_data_func("/collectives/once/lccl", "lccl", test_run_once);
    g_test_add_data_func("/collectives/out-of-step/mc2", "mc2", test_out_of_step);
    g_test_add_data_func("/collectives/out-of-step/lccl", "lccl", test_out_of_step);
    g_test_add_data_func("/collectives/agreement/mc2", "mc2", test_agreement);
    g_test_add_data_func("/collectives/agreement/lccl", "lccl", test_agreement);
    g_test_add_func("/collectives/refused-pass", test_refused_pass);
    g_test_add_data_func("/collectives/time-outs/mc2", "mc2", test_time_outs);
    return g_test_run();
}
