/* The program under `npuprof op`: what is selected, what it computes, and what goes wrong. */
#include "runs.h"

#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>

#define ONE_PASS "--aic-metrics=BasicInfo "
#define TWO_PASSES "--aic-metrics=L2Cache "

static void assert_launches(const OpRun *op, const char *expected)
{
    g_assert_nonnull(op->folder);
    g_autofree char *launches = op_launches(op);
    g_assert_cmpstr(launches, ==, expected);
}

static void assert_basic(const OpRun *op, const char *launch, const char *heading,
                         const char *expected)
{
    g_autoptr(Table) table = table_read(op->folder, launch, "OpBasicInfo");
    g_assert_cmpstr(table_cell(table, 0, heading), ==, expected);
}

static void test_sample_kernels(const void *soc)
{
    static const char *const modes[] = {"kernel", "application", "range --mstx=on"};
    bool is_310p = g_str_equal(soc, CHIP_310P);
    for (size_t mode = 0; mode < (is_310p ? 2 : 3); mode++) {
        g_autofree char *flags = g_strdup_printf(
            "--aic-metrics=Memory --warm-up=2 --launch-count=9 --replay-mode=%s", modes[mode]);
        g_auto(OpRun) op = op_run(soc, flags);
        test_assert_status(op.run, 0);
        test_assert_contains(op.run.out, "increment_in_place: ok");
        assert_launches(&op, mode == 2 ? "add_vector/0 attention_1_mix_aic/0 increment_in_place/0 "
                                         "matmul_cube/0"
                                       : "add_vector/0 attention_1_mix_aic/0 increment_in_place/0 "
                                         "matmul_all_reduce/0 matmul_cube/0");
        assert_basic(&op, "add_vector/0", "Op Type", is_310p ? "AiCore" : "vector");
        assert_basic(&op, "matmul_cube/0", "Op Type", is_310p ? "AiCore" : "cube");
        assert_basic(&op, "attention_1_mix_aic/0", "Mix Block Dim", is_310p ? NULL : "8");

        /* Each kernel has its own records, in a range too. */
        g_autoptr(Table) table = table_read(op.folder, "increment_in_place/0", "Memory");
        g_assert_cmpstr(table_cell(table, 0, is_310p ? "aic_total_cycles" : "aiv_total_cycles"), ==,
                        is_310p ? "20000" : "10000");
        g_autoptr(Table) basic = table_read(op.folder, "increment_in_place/0", "OpBasicInfo");
        double busy_us = 10000 / table_number(basic, 0, "Current Freq");
        g_assert_cmpfloat(table_number(basic, 0, "Task Duration(us)"), >=, busy_us);
        g_assert_cmpfloat(table_number(basic, 0, "Task Duration(us)"), <, 2 * busy_us);
    }
}

static void test_folder_of_one_launch(void)
{
    g_auto(OpRun) op = op_run(CHIP_910B, "--kernel-name=matmul_cube");
    test_assert_status(op.run, 0);
    g_assert_true(g_regex_match_simple("/OPPROF_[0-9]{14}_[A-Z]{16}$", op.folder, 0, 0));
    g_auto(GStrv) hidden = test_glob("%s/.[a-z]*", op.folder);
    g_assert_null(hidden[0]);
    g_auto(GStrv) top = test_glob("%s/*", op.folder);
    g_auto(GStrv) dump = test_glob("%s/dump/*", op.folder);
    g_autoptr(GString) names = g_string_new(NULL);
    for (int level = 0; level < 2; level++)
        for (char **path = level ? dump : top; *path; path++) {
            struct stat status;
            g_assert_cmpint(stat(*path, &status), ==, 0);
            g_assert_cmpint(status.st_mode & (S_ISDIR(status.st_mode) ? 0027 : 0137), ==, 0);
            g_string_append_printf(names, "%s ", strrchr(*path, '/') + 1);
        }
    g_assert_cmpstr(names->str, ==,
                    "ArithmeticUtilization.csv L2Cache.csv Memory.csv MemoryL0.csv MemoryUB.csv "
                    "OpBasicInfo.csv PipeUtilization.csv ResourceConflictRatio.csv dump "
                    "DeviceProf1.bin DeviceProf10.bin DeviceProf2.bin DeviceProf3.bin "
                    "DeviceProf4.bin DeviceProf5.bin DeviceProf6.bin DeviceProf7.bin "
                    "DeviceProf8.bin DeviceProf9.bin L2Cache.bin aicore_binary.o duration.bin "
                    "op_basic_info.txt pc_start_addr.txt replay.ini ");

    g_autofree char *path = test_glob_one("%s/dump/op_basic_info.txt", op.folder);
    g_autofree char *facts = test_read(path, NULL);
    g_assert_true(g_regex_match_simple("^Op Name=matmul_cube\nBlock Dim=4\n"
                                       "Run Soc Version=Ascend910B3\nDevice Id=0\nPid=[0-9]+\n"
                                       "Current Freq=1800\nRated Freq=1800\n"
                                       "Is MC2=0\nIs Lccl=0\nHas Simt=0\n$",
                                       facts, 0, 0));
    /* Blocks take 60000, 64000, 68000 and 72000 cycles. */
    test_assert_contains(op.run.out, " on Ascend910B3 (simulated)\n"
                                     "  Busiest pipe  aic_cube (multiplies matrices), 85.0% of the "
                                     "time; then aic_mte2 (loads data), 50.0%\n");
    test_assert_contains(op.run.out, "the slowest block, 3, takes 9.1% longer than the mean\n");
}

static void test_selection(void)
{
    static const char *const cases[][2] = {
        {"", "."},
        {"--launch-count=3", "add/0 add/1 mul_fp16/0"},
        {"--launch-count=9 --launch-skip-before-match=2 --kernel-name=add", "add/0 add_bias/0"},
        {"--launch-count=9 --kernel-name='*fp16|add_b'", "add_bias/0 mul_fp16/0"},
        {"--launch-count=9 --kernel-name='_Z3|mul'", "_Z3subPf/0 mul_fp16/0"},
        {"--launch-count=9 --mstx=on --mstx-include='add|other'", "add/0 add/1"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *flags = g_strconcat(ONE_PASS, cases[i][0], NULL);
        g_auto(OpRun) op = op_run(CHIP_910B, flags, "named add mul_fp16 add add_bias _Z3subPf");
        test_assert_status(op.run, 0);
        assert_launches(&op, cases[i][1]);
        if (strstr(cases[i][1], "_Z3subPf"))
            assert_basic(&op, "_Z3subPf/0", "Op Name", "sub");
    }
}

static void test_no_match(void)
{
    g_auto(OpRun) op = op_run(CHIP_910B, "--kernel-name=conv", "named add mul add");
    test_assert_status(op.run, 1);
    g_assert_cmpstr(op.run.err, ==,
                    "npuprof: no kernel matched; the program launched:\n"
                    "npuprof:   add\nnpuprof:   mul\n");
    g_assert_null(op.folder);
    g_auto(OpRun) idle = op_run(CHIP_910B, "", "named");
    test_assert_status(idle.run, 1);
    test_assert_contains(idle.run.err, "launched none");
}

/* Like all of job.c, this runs with the runtime loaded locally. */
static void test_entry_points(const void *setting)
{
    g_auto(OpRun) op =
        op_run(CHIP_910B, TWO_PASSES "--launch-count=99", "entry-points", NULL, setting);
    test_assert_status(op.run, 0);
    g_assert_cmpstr(op.run.err, ==, "");
    g_assert_cmpuint(op_count(op.log, "name=entered_7 "), ==, 13 * 3);
    for (unsigned entry_point = 0; entry_point < 13; entry_point++) {
        g_autofree char *launch = g_strdup_printf("entered_7/%u", entry_point);
        g_autoptr(Table) table = table_read(op.folder, launch, "L2Cache");
        g_assert_cmpuint(table->rows->len, ==, entry_point + 1);
        g_free(test_glob_one("%s/%s/dump/aicore_binary.o", op.folder, launch));
        g_free(test_glob_one("%s/%s/dump/pc_start_addr.txt", op.folder, launch));
    }
    g_auto(OpRun) linked = op_run(CHIP_910B, ONE_PASS "--launch-count=99", NULL, NULL, setting);
    test_assert_status(linked.run, 0);
    g_assert_cmpuint(op_count(linked.run.out, "  Files  "), ==, 5);
}

/* Both want the task log, and both get it. */
static void test_beside_an_mspti_client(void)
{
    g_autofree char *output = test_folder();
    g_autofree char *tracer = test_installed("lib/npuprof/examples/tracer.so");
    g_autofree char *sample = test_installed("lib/npuprof/sim/sample-kernels");
    g_auto(TestRun) run = test_npuprof("op", "-o", output, "--sim", CHIP_910B, "--clear-l2=off",
                                       "--aic-metrics=BasicInfo", "--", "sh", "-c",
                                       "LD_PRELOAD=$0:$LD_PRELOAD exec \"$1\"", tracer, sample);
    test_assert_status(run, 0);
    test_assert_contains(run.out, "add_vector: vector kernel, 8 blocks, 11.");
    test_assert_contains(run.err, " matmul_cube\n");
}

static void test_mapped_memory(void)
{
    g_auto(OpRun) op = op_run(CHIP_910B, TWO_PASSES "--launch-count=2", "mapped");
    test_assert_status(op.run, 0);
    assert_launches(&op, "mapped/0 mapped/1");
}

static void test_warm_up(void)
{
    g_auto(OpRun) op = op_run(CHIP_910B, ONE_PASS "--warm-up=7", "named kernel");
    test_assert_status(op.run, 0);
    g_assert_cmpuint(op_count(op.log, "kernel device"), ==, 7 + 2);
    g_assert_cmpuint(op_count(strstr(op.log, "start "), "kernel device"), ==, 2);
}

/* The program's memory is the first allocation, the snapshot the second and the cache's the third.
 */
static void test_l2_clearing(void)
{
    g_auto(OpRun) op = op_run(CHIP_310P, ONE_PASS "--clear-l2=on", "named kernel");
    test_assert_status(op.run, 0);
    g_assert_cmpstr(op.run.err, ==, "");
    g_auto(OpRun) cramped = op_run(CHIP_310P, ONE_PASS "--clear-l2=on", "named kernel", "malloc#3");
    test_assert_status(cramped.run, 3);
    test_assert_contains(cramped.run.err,
                         "the clearing of the cache is missing: the device has no room for 32");

    /* Tasks are numbered in turn, so the copy moves the kernel's id on by one. */
    unsigned ids[2];
    for (int i = 0; i < 2; i++) {
        g_autofree char *path = test_glob_one("%s/dump/DeviceProf1.bin", (i ? cramped : op).folder);
        g_autofree char *record = test_read(path, NULL);
        ids[i] = (guint8)record[6];
    }
    g_assert_cmpuint(ids[0], ==, ids[1] + 1);
}

static void test_no_room_for_snapshot(void)
{
    g_auto(OpRun) op = op_run(CHIP_910B, TWO_PASSES, "named kernel", "malloc#2");
    test_assert_status(op.run, 3);
    test_assert_contains(op.run.out, "results are right");
    test_assert_contains(op.run.err, "pass 1, pass 2 are missing: device memory cannot be saved");
    g_assert_null(strstr(op.log, "start "));
}

/* The waits: for the snapshot, then before and after each pass, and the restoring. */
static void test_each_wait_times_out(const void *mode)
{
    static const char *const missing[] = {
        "pass 1, pass 2 are missing", "pass 1, pass 2 are missing", "pass 1 is missing",
        "pass 2 is missing",          "pass 2 is missing",          NULL,
    };
    g_autofree char *flags = g_strdup_printf(TWO_PASSES "--mstx=on --replay-mode=%s", (char *)mode);
    for (unsigned wait = 1; wait <= G_N_ELEMENTS(missing); wait++) {
        g_autofree char *fault = g_strdup_printf("sync#%u", wait);
        g_auto(OpRun) op = op_run(CHIP_910B, flags, "named kernel", fault);
        test_assert_status(op.run, missing[wait - 1] ? 3 : 0);
        test_assert_contains(op.run.out, "results are right");
        test_assert_contains(op.run.err, missing[wait - 1] ? missing[wait - 1] : "");
        g_assert_cmpuint(op_count(op.log, "start "), ==, op_count(op.log, "stop "));
        if (wait == 3) {
            g_auto(GStrv) files = test_glob("%s/dump/DeviceProf*", op.folder);
            g_assert_true(g_str_has_suffix(files[0], "DeviceProf2.bin"));
        }
    }
}

static void test_faults_of_the_device(void)
{
    static const char *const cases[][2] = {
        {"launch#1", "pass 1 is missing: the launch failed"},
        {"drop@53#1", "DeviceProf1.bin has only 1 of the kernel's 2 rows"},
        {"drop@53", "pass 1, pass 2 are missing: the device sent no data"},
        {"drop@50", "the duration is unknown"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(OpRun) op = op_run(CHIP_910B, TWO_PASSES, "named kernel", cases[i][0]);
        test_assert_status(op.run, 3);
        test_assert_contains(op.run.out, "results are right");
        test_assert_contains(op.run.err, cases[i][1]);
    }
}

static void test_busy_range(void)
{
    g_auto(OpRun) op =
        op_run(CHIP_950, TWO_PASSES "--replay-mode=range --mstx=on --launch-count=9", "busy-range");
    test_assert_status(op.run, 0);
    assert_launches(&op, "first/0 first/1 first/2 second/0");
    /* The first two launches share their passes. */
    g_assert_cmpuint(op_count(op.log, "start device=0 channel=53 "), ==, 3 * 2);
}

static void test_range_with_unselected_kernels(void)
{
    g_auto(OpRun) op = op_run(CHIP_910B, "--aic-metrics=MemoryUB --replay-mode=range --mstx=on "
                                         "--launch-count=2 --kernel-name='add|incr'");
    test_assert_status(op.run, 0);
    assert_launches(&op, "add_vector/0 increment_in_place/0");
    g_autoptr(Table) table = table_read(op.folder, "increment_in_place/0", "MemoryUB");
    g_assert_cmpuint(table->rows->len, ==, 2);
}

static void test_unsteady_application(void)
{
    g_autofree char *folder = test_folder();
    g_autofree char *job = g_strdup_printf("unsteady '%s/runs'", folder);
    g_auto(OpRun) op = op_run(CHIP_910B, TWO_PASSES "--replay-mode=application", job);
    test_assert_status(op.run, 3);
    test_assert_contains(op.run.err, "it has 2 blocks, but had 1 in the program's first run");
    test_assert_contains(op.run.err, "pass 2 is missing");
    assert_basic(&op, ".", "Pid", "NA");
}

static void test_kill(void)
{
    g_auto(OpRun) op = op_run(CHIP_910B, ONE_PASS "--kill=on --launch-count=2", "named a b c");
    test_assert_status(op.run, 0);
    assert_launches(&op, "a/0 b/0");
    g_assert_null(strstr(op.log, "name=c "));
}

static void test_killed_in_a_pass(void)
{
    g_auto(OpRun) op = op_run(CHIP_950, "", "dying");
    test_assert_status(op.run, 128 + 9);
    test_assert_contains(op.run.err, "pass 3 is missing");
    g_autoptr(Table) table = table_read(op.folder, ".", "L2Cache");
    g_assert_cmpfloat(table_number(table, 0, "aiv_write_hit_rate(%)"), >, 0);
}

static void test_fork(void)
{
    g_auto(OpRun) op = op_run(CHIP_910B, ONE_PASS "--launch-count=9", "forking");
    test_assert_status(op.run, 0);
    assert_launches(&op, ".");

    g_auto(OpRun) launching = op_run(CHIP_910B, ONE_PASS "--launch-count=9", "forking launch");
    test_assert_status(launching.run, 3);
    test_assert_contains(launching.run.err, "are not profiled: it was forked with a device open");

    g_auto(OpRun) worker = op_run(CHIP_910B, ONE_PASS, "worker");
    test_assert_status(worker.run, 0);
    assert_launches(&worker, ".");
}

static void test_hostile_names(void)
{
    g_autofree char *long_name = g_strnfill(900, 'x');
    g_autofree char *job = g_strdup_printf(
        "named ../../escape '=cmd|x' '\033[2Jwipe\nDevice Id=9' .. device0 %s", long_name);
    g_auto(OpRun) op = op_run(CHIP_910B, ONE_PASS "--launch-count=9", job);
    test_assert_status(op.run, 0);
    g_autofree char *expected = g_strdup_printf(
        "_./0 _._.._escape/0 __2Jwipe_Device_Id_9/0 _cmd_x/0 device0/0 %.200s/0", long_name);
    assert_launches(&op, expected);
    g_assert_null(strchr(op.run.out, '\033'));
    assert_basic(&op, "_cmd_x/0", "Op Name", "\"'=cmd|x\"");
    assert_basic(&op, "__2Jwipe_Device_Id_9/0", "Device Id", "0");
    assert_basic(&op, "_._.._escape/0", "Op Name", "../../escape");

    g_auto(OpRun) unmatched = op_run(CHIP_910B, "--kernel-name=conv", job);
    g_assert_null(strchr(unmatched.run.err, '\033'));
}

static void test_wrong_usage(void)
{
    static const char *const cases[][2] = {
        {"--aic-metrics=Source", "Source needs an instrumented kernel"},
        {"--aic-metrics=memorydetail", "MemoryDetail needs an instrumented kernel"},
        {"--aic-metrics=Memory,TimelineDetail", "TimelineDetail needs an instrumented kernel"},
        {"--aic-metrics=InstrTimeline", "InstrTimeline needs an instrumented kernel"},
        {"--aic-metrics=Pipes", "have no metric 'Pipes'"},
        {"--aic-metrics=PcSampling", "the chips of soc-910b have no metric 'PcSampling'"},
        {"--launch-count=5001", "--launch-count: '5001' is not valid (it takes 1 to 5000)"},
        {"--replay-mode=range", "needs --mstx=on"},
        {"--mstx-include=a", "needs --mstx=on"},
        {"--kernel-name='a||b'", "has an empty name"},
        {"--kill=maybe", "it takes on, off"},
        {"--kernel-name=", "has an empty name"},
        {"--config=kernel.json", "a bare kernel object"},
        {"--application=true", "either after -- or with --application"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(OpRun) op = op_run(CHIP_910B, cases[i][0]);
        test_assert_status(op.run, 2);
        test_assert_contains(op.run.err, cases[i][1]);
        g_assert_null(op.folder);
    }
    g_auto(OpRun) unserved = op_run("Ascend610");
    test_assert_status(unserved.run, 1);
    test_assert_contains(unserved.run.err, "Ascend610");
}

static void test_application_flag_and_status(void)
{
    g_autofree char *output = test_folder();
    g_autofree char *sample = test_installed("lib/npuprof/sim/sample-kernels");
    g_autofree char *flag = g_strdup_printf("--application=sh -c '\"%s\"; exit 42'", sample);
    g_auto(TestRun) run = test_npuprof("op", "--output", output, "--sim", CHIP_310P, "--dump=on",
                                       "--aic-metrics=basicinfo", flag);
    test_assert_status(run, 42);
    g_free(test_glob_one("%s/OPPROF_*/OpBasicInfo.csv", output));
}

/* Going past the limit would raise SIGXFSZ in the program. */
static void test_file_size_limit(void)
{
    g_autofree char *output = test_folder();
    g_auto(TestRun) run = test_npuprof("op", "-o", output, "--sim", CHIP_950, "--clear-l2=off",
                                       "--aic-metrics=PipeTimeline", "--", "sh", "-c",
                                       "ulimit -f 16 && exec \"$0\" repeated 1 200", JOB_HOST);
    test_assert_status(run, 3);
    test_assert_contains(run.out, "results are right");
    test_assert_contains(run.err, "timeline pass is missing: cannot keep the data of channel");
    test_assert_contains(run.err, "pass 1 is missing: cannot write");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_data_func("/replay/sample-kernels/310p", CHIP_310P, test_sample_kernels);
    g_test_add_data_func("/replay/sample-kernels/910b", CHIP_910B, test_sample_kernels);
    g_test_add_data_func("/replay/sample-kernels/950", CHIP_950, test_sample_kernels);
    g_test_add_func("/replay/folder-of-one-launch", test_folder_of_one_launch);
    g_test_add_func("/replay/selection", test_selection);
    g_test_add_func("/replay/no-match", test_no_match);
    g_test_add_data_func("/replay/entry-points/alone", NULL, test_entry_points);
    g_autofree char *mspti = test_installed("lib/npuprof/compat/libmspti.so");
    g_autofree char *preload = g_strconcat("LD_PRELOAD=", mspti, NULL);
    g_assert_true(g_file_test(mspti, G_FILE_TEST_EXISTS));
    g_test_add_data_func("/replay/entry-points/with-mspti", preload, test_entry_points);
    g_test_add_data_func("/replay/entry-points/cann-9.2", CANN_9_2, test_entry_points);
    g_test_add_func("/replay/beside-an-mspti-client", test_beside_an_mspti_client);
    g_test_add_func("/replay/mapped-memory", test_mapped_memory);
    g_test_add_func("/replay/warm-up", test_warm_up);
    g_test_add_func("/replay/l2-clearing", test_l2_clearing);
    g_test_add_func("/replay/no-room-for-snapshot", test_no_room_for_snapshot);
    g_test_add_data_func("/replay/time-outs/kernel", "kernel", test_each_wait_times_out);
    g_test_add_data_func("/replay/time-outs/range", "range", test_each_wait_times_out);
    g_test_add_func("/replay/faults-of-the-device", test_faults_of_the_device);
    g_test_add_func("/replay/busy-range", test_busy_range);
    g_test_add_func("/replay/range-with-unselected-kernels", test_range_with_unselected_kernels);
    g_test_add_func("/replay/unsteady-application", test_unsteady_application);
    g_test_add_func("/replay/kill", test_kill);
    g_test_add_func("/replay/killed-in-a-pass", test_killed_in_a_pass);
    g_test_add_func("/replay/file-size-limit", test_file_size_limit);
    g_test_add_func("/replay/fork", test_fork);
    g_test_add_func("/replay/hostile-names", test_hostile_names);
    g_test_add_func("/replay/wrong-usage", test_wrong_usage);
    g_test_add_func("/replay/application-flag-and-status", test_application_flag_and_status);
    return g_test_run();
}
