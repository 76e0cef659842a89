/* In-place kernels on memory of every origin. The job aborts if its result is wrong. */
#include "runs.h"

/* Two passes, and one run to warm up. */
#define FLAGS "--aic-metrics=Memory --warm-up=1 --launch-count=3 "
#define RANGE "--replay-mode=range --mstx=on"

static const char *const modes[] = {FLAGS, FLAGS RANGE};

static OpRun run(const char *mode, const char *way, const char *layout)
{
    g_autofree char *job = g_strconcat("operand ", way, NULL);
    OpRun op = op_run(CHIP_910B, mode, job, NULL, layout);
    test_assert_contains(op.run.out, "results are right");
    return op;
}

static void test_replayed(const void *layout)
{
    static const char *const ways[] = {
        "align32",       "cached",         "scheduler",      "mapping",
        "align32 table", "align32 handle", "align32 tables", "align32 large-table"};
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++)
        for (size_t mode = 0; mode < G_N_ELEMENTS(modes); mode++) {
            g_auto(OpRun) op = run(modes[mode], ways[i], layout);
            test_assert_status(op.run, 0);
            g_assert_cmpstr(op.run.err, ==, "");
        }
}

static void test_run_once(const void *layout)
{
    static const char *const cases[][2] = {
        {"unseen", "unknown memory at 0x"},
        {"unseen table", "unknown memory at 0x"},
        {"unseen handle", "unknown memory at 0x"},
        {"unseen tables", "unknown memory at 0x"},
        {"pinned large-table", "unknown memory at 0x"},
        {"exported tables", "peers may write"},
        {"pinned", "unknown memory at 0x"},
        {"plain", "no known memory"},
        {"exported", "peers may write"},
        {"mapping-exported", "peers may write"},
        {"window", "peers may write"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        for (size_t mode = 0; mode < G_N_ELEMENTS(modes); mode++) {
            g_auto(OpRun) op = run(modes[mode], cases[i][0], layout);
            test_assert_status(op.run, 3);
            test_assert_contains(op.run.err, "pass 1 is missing: the kernel ran once");
            test_assert_contains(op.run.err, cases[i][1]);
            g_autoptr(Table) table = table_read(op.folder, "in_place/2", "OpBasicInfo");
            g_assert_cmpfloat(table_number(table, 0, "Task Duration(us)"), >, 0);
        }
}

/* No pass is missing, but the user asked for a warm-up. */
static void test_only_pass(void)
{
    g_auto(OpRun) op = run("--aic-metrics=BasicInfo --warm-up=5", "unseen", NULL);
    test_assert_status(op.run, 0);
    test_assert_contains(op.run.err, "ran once, with no warm-up: it is given unknown memory");
}

static void test_acl_in_range(const void *layout)
{
    g_auto(OpRun) op = op_run(CHIP_910B, FLAGS RANGE, "acl-in-range", NULL, layout);
    test_assert_status(op.run, 0);
    g_assert_cmpuint(op_count(op.run.out, "ordered: vector kernel"), ==, 3);
}

static void test_ffts_plus(void)
{
    g_auto(OpRun) op = op_run(CHIP_910B, "", "ffts-plus");
    test_assert_status(op.run, 1);
    test_assert_contains(op.run.err, "(FFTS+ tasks, which cannot be profiled)");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_data_func("/operands/replayed/cann-8.5", NULL, test_replayed);
    g_test_add_data_func("/operands/replayed/cann-9.2", CANN_9_2, test_replayed);
    g_test_add_data_func("/operands/once/cann-8.5", NULL, test_run_once);
    g_test_add_data_func("/operands/once/cann-9.2", CANN_9_2, test_run_once);
    g_test_add_func("/operands/only-pass", test_only_pass);
    g_test_add_data_func("/operands/acl-in-range/cann-8.5", NULL, test_acl_in_range);
    g_test_add_data_func("/operands/acl-in-range/cann-9.2", CANN_9_2, test_acl_in_range);
    g_test_add_func("/operands/ffts-plus", test_ffts_plus);
    return g_test_run();
}
