/* Folders of the simulated PyTorch job: the joins with CANN's half, and the command. */
#include "export/perfetto.h"
#include "pytorch/outputs.h"

#define FOLDER "sim_1_20260101000000000_ascend_pt"

/* Three steps of two layers: 50 kernels and 2 collectives in each. */
static char *record(const char *options)
{
    g_autofree char *parent = test_folder();
    g_autofree char *script =
        g_strdup_printf("npuprof record --sim Ascend910B3 --msproftx=on --no-summary -o " FOLDER
                        " -- \"$PREFIX/lib/npuprof/sim/sample-pytorch\" " FOLDER " %s",
                        options);
    g_auto(TestRun) run = test_script(parent, script);
    test_assert_status(run, 0);
    return g_build_filename(parent, FOLDER, NULL);
}

#define KERNELS_BY_STEP "SELECT [Step Id], count(*) FROM kernel_details GROUP BY 1"

static void test_eager(const void *options)
{
    g_autofree char *folder = record(options);
    g_autofree char *output = export_pytorch(folder, NULL, 0, NULL);
    g_autoptr(sqlite3) tables = content_of_tables(output);
    assert_query(tables, KERNELS_BY_STEP, "1|52\n2|52\n3|52\n");
    /* Each launcher has the time of its own kernel, and the operator around it that in total. */
    assert_query(tables,
                 "WITH launchers AS (SELECT row_number() OVER (ORDER BY rowid) n, Name, "
                 "[Device Self Duration(us)] us FROM operator_details WHERE Name LIKE 'aclnn%'), "
                 "kernels AS (SELECT row_number() OVER (ORDER BY rowid) n, [Duration(us)] us "
                 "FROM kernel_details WHERE [Accelerator Core] != 'COMMUNICATION') "
                 "SELECT count(*) FROM launchers JOIN kernels USING (n, us)",
                 "150\n");
    assert_query(
        tables,
        "SELECT round(sum([Device Total Duration With AICore(us)]) - (SELECT sum([Duration(us)]) "
        "FROM kernel_details WHERE Type = 'MatMulV2'), 3) = 0, sum([Device Self Duration(us)]) "
        "FROM operator_details WHERE Name = 'aten::mm'",
        "1|0\n");
    assert_query(tables, "SELECT count(*) FROM operator_details WHERE [Host Self Duration(us)] < 0",
                 "0\n");
    assert_query(tables,
                 "SELECT count(*), count(Name), count([Release Time(us)]) FROM operator_memory",
                 "198|198|198\n");
    assert_query(
        tables,
        "SELECT Step, round(Computing - (SELECT sum([Duration(us)]) FROM kernel_details WHERE "
        "[Step Id] = Step AND [Accelerator Core] != 'COMMUNICATION'), 3) = 0 FROM step_trace_time",
        "1|1\n2|1\n3|1\n");

    g_autoptr(sqlite3) trace = content_of_trace(output);
    assert_query(trace,
                 "SELECT count(*) FROM events f JOIN events x USING (pid, tid, ts) "
                 "JOIN events s ON s.flow = f.flow AND s.cat = f.cat AND s.ph = 's' "
                 "JOIN events o ON o.tid = s.tid AND o.ts = s.ts AND o.cat = 'cpu_op' "
                 "WHERE f.cat = 'async_npu' AND f.ph = 'f' AND x.ph = 'X' AND o.name LIKE 'aclnn%'",
                 "150\n");
    assert_query(trace, "SELECT count(*) FROM events WHERE cat = 'fwdbwd'", "144\n");

    g_autofree char *path = test_glob_one("%s/ascend_pytorch_profiler*.db", output);
    g_autoptr(sqlite3) database = content_of_database(path);
    assert_query(
        database,
        "SELECT count(*) FROM PYTORCH_API a JOIN CONNECTION_IDS c ON c.id = a.connectionId "
        "JOIN TASK t ON t.connectionId = c.connectionId JOIN COMPUTE_TASK_INFO USING "
        "(globalTaskId) "
        "JOIN STRING_IDS s ON s.id = a.name WHERE s.value LIKE 'aclnn%'",
        "150\n");
}

static void test_graph(void)
{
    g_autofree char *folder = record("--graph");
    g_autofree char *output = export_pytorch(folder, NULL, 0, NULL);
    g_autoptr(sqlite3) tables = content_of_tables(output);
    assert_query(tables, KERNELS_BY_STEP, "1|31\n2|31\n3|31\n");
    assert_query(tables,
                 "SELECT round(us - (SELECT sum([Duration(us)]) FROM kernel_details WHERE [Step "
                 "Id] = n), 3) = 0 "
                 "FROM (SELECT row_number() OVER (ORDER BY rowid) n, [Device Self Duration(us)] us "
                 "FROM operator_details WHERE Name = 'npu::graph_replay')",
                 "1\n1\n1\n");
    g_autofree char *path = g_build_filename(output, "analysis.db", NULL);
    g_autoptr(sqlite3) analysis = content_of_database(path);
    assert_query(analysis, "SELECT step, count(*) FROM CommAnalyzerTime GROUP BY 1",
                 "step1|1\nstep2|1\nstep3|1\n");
}

static void test_marks(const void *options)
{
    g_autofree char *folder = record(options);
    g_autofree char *output = export_pytorch(folder, NULL, 0, NULL);
    g_autofree char *path = g_build_filename(output, "ascend_pytorch_profiler.db", NULL);
    g_autoptr(sqlite3) database = content_of_database(path);
    assert_query(database,
                 "SELECT count(*), count(DISTINCT a.startNs), count(DISTINCT m.startNs), "
                 "min(m.startNs > a.startNs + 0) "
                 "FROM PYTORCH_API a JOIN CONNECTION_IDS c ON c.id = a.connectionId "
                 "JOIN MSTX_EVENTS m ON m.connectionId = c.connectionId "
                 "JOIN STRING_IDS s ON s.id = a.name WHERE s.value = 'mstx_mark_op'",
                 "3|3|3|1\n");
}

/* Without steps, all six collectives are ranked together on each link. */
static void test_matrix_without_steps(void)
{
    g_autofree char *folder = record("");
    g_autofree char *framework = g_build_filename(folder, "FRAMEWORK", NULL);
    test_remove(framework);
    g_autofree char *output = export_pytorch(folder, NULL, 0, NULL);
    g_autofree char *path = g_build_filename(output, "analysis.db", NULL);
    g_autoptr(sqlite3) analysis = content_of_database(path);
    g_autofree char *attach =
        g_strdup_printf("ATTACH '%s/../analyze/communication_analyzer.db' AS plain", output);
    content_execute(analysis, attach);
    assert_query(analysis,
                 "WITH ranked AS (SELECT *, row_number() OVER (PARTITION BY src_rank, dst_rank "
                 "ORDER BY bandwidth DESC, rowid) place FROM plain.CommAnalyzerMatrix) "
                 "SELECT DISTINCT m.hccl_op_name, place FROM main.CommAnalyzerMatrix m "
                 "JOIN ranked r USING (src_rank, dst_rank) WHERE r.hccl_op_name = m.op_name "
                 "ORDER BY 1",
                 "allreduce-bottom1|6\nallreduce-bottom2|5\nallreduce-bottom3|4\n"
                 "allreduce-middle|4\nallreduce-top1|1\n");
}

static void test_rank(void)
{
    g_autofree char *folder = record("--rank 5");
    g_auto(TestRun) run =
        test_script(folder, "rm -r FRAMEWORK\n"
                            "before=$(npuprof report PROF_* --json)\n"
                            "npuprof export .\n"
                            "test \"$before\" = \"$(npuprof report PROF_* --json)\"\n"
                            "rm -r ASCEND_PROFILER_OUTPUT\n"
                            ": > profiler_info_5.json\n"
                            "npuprof export . || test $? = 3\n"
                            "ls ASCEND_PROFILER_OUTPUT/ascend_pytorch_profiler_5.db\n");
    test_assert_status(run, 0);
}

static void test_selection(void)
{
    g_autofree char *folder = record("");
    g_autofree char *output = export_pytorch(folder, "--step=2", 0, NULL);
    g_autoptr(sqlite3) tables = content_of_tables(output);
    assert_query(tables, "SELECT count(*) FROM kernel_details WHERE [Step Id] = 2", "52\n");
    assert_query(tables, "SELECT Step FROM step_trace_time", "2\n");
    assert_query(tables, "SELECT count(*) FROM operator_details WHERE Name LIKE 'aclnn%'", "50\n");
    g_autofree char *path = g_build_filename(output, "ascend_pytorch_profiler.db", NULL);
    g_autoptr(sqlite3) database = content_of_database(path);
    assert_query(
        database,
        "SELECT count(DISTINCT c.id) FROM PYTORCH_API a JOIN CONNECTION_IDS c ON c.id = "
        "a.connectionId "
        "JOIN CANN_API n ON n.connectionId = c.connectionId JOIN TASK t ON t.connectionId = "
        "n.connectionId JOIN STRING_IDS s ON s.id = a.name WHERE s.value LIKE 'aclnn%' AND "
        "n.startNs > a.startNs + 0",
        "50\n");

    g_autofree char *messages = NULL;
    g_free(export_pytorch(folder, "--step=9", 1, &messages));
    test_assert_contains(messages, "from 1 to 3");

    g_autofree char *drawn = export_pytorch(folder, "--only=perfetto", 0, NULL);
    g_autofree char *trace_path = g_build_filename(drawn, "trace_view.pftrace", NULL);
    g_autoptr(sqlite3) trace = content_of_perfetto(trace_path);
    assert_query(trace, "SELECT count(*) FROM slices WHERE name = 'aten::linear'", "24\n");
}

static void test_places(void)
{
    g_autofree char *folder = record("--rank 5");
    g_auto(TestRun) run = test_script(
        folder,
        "raw() { find FRAMEWORK PROF_*/{host,device_0} *.json -type f | sort | xargs cksum; }\n"
        "before=$(raw)\n"
        "npuprof export PROF_* --only summary\n"
        "test ! -e ASCEND_PROFILER_OUTPUT\n"
        "rm -r PROF_*/mindstudio_profiler_output\n"
        "npuprof export ..\n"
        "npuprof export .\n"
        "test \"$before\" = \"$(raw)\"\n"
        "ls PROF_*/mindstudio_profiler_output/op_summary_*.csv PROF_*/analyze/communication.json\n"
        "ls "
        "ASCEND_PROFILER_OUTPUT/"
        "{ascend_pytorch_profiler_5.db,analysis.db,analyse.done,stacks_npu.log}\n"
        "test -z \"$(find . -name 'msprof*')\"\n"
        "npuprof report .. --json | grep -Eq '\"rank\": ?5'\n");
    test_assert_status(run, 0);
}

static void test_halves(void)
{
    g_autofree char *folder = record("");
    g_autofree char *info = g_build_filename(folder, "profiler_info.json", NULL);
    g_autofree char *text = test_read(info, NULL);
    test_remove(info);
    g_autofree char *of_killed = export_pytorch(folder, NULL, 3, NULL);
    g_autoptr(sqlite3) killed = content_of_tables(of_killed);
    assert_query(killed, KERNELS_BY_STEP, "1|52\n2|52\n3|52\n");

    test_write(info, text, -1);
    g_autofree char *framework = g_build_filename(folder, "FRAMEWORK", NULL);
    test_remove(framework);
    g_autofree char *output = export_pytorch(folder, NULL, 0, NULL);
    g_autoptr(sqlite3) tables = content_of_tables(output);
    g_autofree char *kernels = output_file(output, "kernel_details.csv");
    g_assert_true(g_str_has_prefix(kernels, "Device_id,"));
    assert_query(tables, "SELECT count(*) FROM kernel_details", "156\n");
    assert_query(tables, "SELECT count(*), count(Step), sum(Preparing) FROM step_trace_time",
                 "1|0|0\n");
    g_assert_false(has_output(output, "operator_details.csv"));
}

static void test_missing_halves(void)
{
    g_autofree char *folder = record("");
    g_auto(TestRun) run =
        test_script(folder, "mv FRAMEWORK ..\n"
                            "npuprof export . > ../said 2>&1\n"
                            "grep 'no FRAMEWORK folder' ../said\n"
                            "mv ../FRAMEWORK .\n"
                            "rm -r PROF_*/*\n"
                            "npuprof export . > ../said 2>&1 || echo status $? >> ../said\n"
                            "grep 'is not a readable capture' ../said\n"
                            "grep 'status 3' ../said\n"
                            "rm -r PROF_*\n"
                            "npuprof export . > ../said 2>&1\n"
                            "grep 'no PROF_. folder' ../said\n");
    test_assert_status(run, 0);
}

static void test_demo(void)
{
    g_autofree char *folder = test_folder();
    g_auto(TestRun) run = test_script(
        folder, "npuprof demo --pytorch\n"
                "grep -q aten::linear npuprof-demo/*_ascend_pt/ASCEND*/operator_details.csv");
    test_assert_status(run, 0);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_data_func("/pytorch/job/queue", "", test_eager);
    g_test_add_data_func("/pytorch/job/no-queue", "--no-queue", test_eager);
    g_test_add_func("/pytorch/job/graph", test_graph);
    g_test_add_data_func("/pytorch/job/marks", "--marks", test_marks);
    g_test_add_data_func("/pytorch/job/marks-no-queue", "--marks --no-queue", test_marks);
    g_test_add_func("/pytorch/job/matrix-without-steps", test_matrix_without_steps);
    g_test_add_func("/pytorch/job/rank", test_rank);
    g_test_add_func("/pytorch/job/selection", test_selection);
    g_test_add_func("/pytorch/job/places", test_places);
    g_test_add_func("/pytorch/job/halves", test_halves);
    g_test_add_func("/pytorch/job/missing-halves", test_missing_halves);
    g_test_add_func("/pytorch/job/demo", test_demo);
    return g_test_run();
}
