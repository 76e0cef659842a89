/* Real and synthetic folders against what torch_npu's own parser made of them. */
#include "pytorch/outputs.h"

typedef struct {
    char *expected, *actual; /* ASCEND_PROFILER_OUTPUT */
} Outputs;

static void outputs_clear(Outputs *outputs)
{
    g_free(outputs->expected);
    g_free(outputs->actual);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outputs, outputs_clear)

static gboolean export_reference(const char *name, Outputs *outputs)
{
    g_autofree char *root = test_reference(name);
    if (!root)
        return FALSE;
    g_autofree char *folder = test_glob_one("%s/*_ascend_pt", root);
    *outputs =
        (Outputs){g_build_filename(root, "expected", NULL), export_pytorch(folder, NULL, 0, NULL)};
    return TRUE;
}

static char *compare_tables(const Outputs *outputs)
{
    g_autofree char *tool = test_reference("tools/compare-export");
    g_auto(TestRun) run =
        test_run(NULL, (const char *[]){tool, outputs->expected, outputs->actual, NULL});
    return g_steal_pointer(&run.out);
}

static void assert_same(sqlite3 *expected, sqlite3 *actual, const char *sql, int slack_ns)
{
    g_autofree char *rows = content_query(expected, sql);
    g_assert_cmpstr(rows, !=, "");
    g_autofree char *difference = content_difference(expected, actual, sql, slack_ns);
    g_assert_cmpstr(difference, ==, NULL);
}

static void assert_same_events(const Outputs *outputs)
{
    g_autoptr(sqlite3) expected = content_of_trace(outputs->expected);
    g_autoptr(sqlite3) actual = content_of_trace(outputs->actual);
    /* Before release 7.1 an enqueue has no name of its own. */
    assert_same(
        expected, actual,
        "SELECT cat, CASE cat WHEN 'enqueue' THEN '' ELSE name END, pid, tid, ts, dur, key, value "
        "FROM events LEFT JOIN args ON event = id WHERE ph = 'X' AND cat IN "
        "('cpu_op', 'enqueue', 'dequeue', 'python_function', 'GC') ORDER BY ts, 1, 2, key",
        0);
    assert_same(expected, actual,
                "SELECT s.cat, s.name, s.tid, s.ts, f.tid, f.ts FROM events s JOIN events f USING "
                "(cat, flow) "
                "WHERE s.ph = 's' AND f.ph = 'f' AND s.cat != 'HostToDevice' ORDER BY 1, 4, 6",
                250);
    assert_same(
        expected, actual,
        "SELECT ph, CASE ph WHEN 'X' THEN name ELSE cat END, count(*) FROM events WHERE ph NOT IN "
        "('M', 'C') AND ifnull(cat, '') != 'enqueue' GROUP BY 1, 2",
        0);
}

static void test_real(const void *name)
{
    g_auto(Outputs) outputs = {0};
    if (!export_reference(name, &outputs))
        return;
    g_autofree char *differences = compare_tables(&outputs);
    g_assert_cmpstr(differences, ==, "5 tables, 0 differences\n");
    assert_same_events(&outputs);
}

#define TEXT(column) "(SELECT value FROM STRING_IDS WHERE id = " column ")"

static void assert_same_tables(const Outputs *outputs, const char *file, const char *const *queries)
{
    g_autofree char *expected_path = g_build_filename(outputs->expected, file, NULL);
    g_autofree char *actual_path = g_build_filename(outputs->actual, file, NULL);
    g_autoptr(sqlite3) expected = content_of_database(expected_path);
    g_autoptr(sqlite3) actual = content_of_database(actual_path);
    assert_same(expected, actual, "SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY 1",
                0);
    for (; *queries; queries++)
        assert_same(expected, actual, *queries, 0);
}

// clang-format off
static const char *const main_queries[] = {
    "SELECT startNs, endNs, globalTid, " TEXT("a.name") ", sequenceNumber, fwdThreadId, "
    TEXT("inputDtypes") ", " TEXT("inputShapes") ", type, "
    "(SELECT group_concat(" TEXT("stack") ") FROM PYTORCH_CALLCHAINS c WHERE c.id = callchainId) "
    "FROM PYTORCH_API a ORDER BY startNs, type",
    /* Which calls each connection joins. */
    "SELECT min(a.startNs), max(a.startNs), count(*), "
    "(SELECT startNs / 1000 FROM CANN_API n WHERE n.connectionId = c.connectionId) "
    "FROM PYTORCH_API a JOIN CONNECTION_IDS c ON c.id = a.connectionId "
    "GROUP BY c.connectionId ORDER BY 1, 2",
    "SELECT " TEXT("component") ", timestamp, totalAllocated, totalReserved, totalActive, "
    "streamPtr, deviceId FROM MEMORY_RECORD",
    "SELECT " TEXT("o.name") ", size, allocationTime, releaseTime, activeReleaseTime, duration, "
    "activeDuration, allocationTotalAllocated, allocationTotalReserved, allocationTotalActive, "
    "releaseTotalAllocated, releaseTotalReserved, releaseTotalActive, streamPtr, deviceId "
    "FROM OP_MEMORY o",
    "SELECT * FROM STEP_TIME",
    "SELECT * FROM GC_RECORD",
    "SELECT * FROM RANK_DEVICE_MAP",
    "SELECT * FROM ENUM_API_TYPE",
    "SELECT json(value) FROM META_DATA WHERE name = 'parallel_group_info'",
    NULL,
};
// clang-format on

static const char *const analysis_queries[] = {
    "SELECT * FROM StepTraceTime",
    "SELECT hccl_op_name, group_name, round(start_timestamp / 10), round(elapse_time, 6), "
    "round(transit_time, 6), "
    "round(wait_time, 6), round(synchronization_time, 6), round(idle_time, 6), step, type FROM "
    "CommAnalyzerTime ORDER BY 3",
    "SELECT hccl_op_name, group_name, transport_type, round(transit_size, 6), round(transit_time, "
    "6), bandwidth, "
    "large_packet_ratio, package_size, count, round(total_duration, 6), step, type FROM "
    "CommAnalyzerBandwidth ORDER BY 1, 3, 8",
    "SELECT hccl_op_name, group_name, src_rank, dst_rank, transport_type, round(transit_size, 6), "
    "round(transit_time, 6), "
    "bandwidth, step, type, op_name FROM CommAnalyzerMatrix ORDER BY step, 1, 3, 4",
    NULL,
};

/* Every leaf, and every object that is empty. Unix microseconds in a double are good to a quarter.
 */
static void assert_same_json(const Outputs *outputs, const char *file)
{
    g_autoptr(sqlite3) expected = content_new();
    g_autoptr(sqlite3) actual = content_new();
    const char *folders[] = {outputs->expected, outputs->actual};
    for (size_t i = 0; i < 2; i++) {
        g_autofree char *text = output_file(folders[i], file);
        char *sql = sqlite3_mprintf("CREATE TABLE tree AS SELECT * FROM json_tree(%Q)", text);
        content_execute(i ? actual : expected, sql);
        sqlite3_free(sql);
    }
    assert_same(
        expected, actual,
        "SELECT fullkey, CASE WHEN type NOT IN ('integer', 'real') THEN atom WHEN atom > 1e15 THEN "
        "round(atom / 10) ELSE round(atom, 6) END FROM tree ORDER BY 1",
        0);
}

static void assert_same_stacks(const Outputs *outputs, const char *file)
{
    g_autofree char *expected = output_file(outputs->expected, file);
    g_autofree char *actual = output_file(outputs->actual, file);
    /* torch_npu takes the backward thread's operators from the own time of the main thread's step.
     */
    g_autoptr(GRegex) steps =
        g_regex_new("^train.py\\(1\\): <module> \\d+$", G_REGEX_MULTILINE, 0, NULL);
    g_autofree char *theirs = g_regex_replace_literal(steps, expected, -1, 0, "step", 0, NULL);
    g_autofree char *ours = g_regex_replace_literal(steps, actual, -1, 0, "step", 0, NULL);
    g_assert_cmpstr(ours, ==, theirs);
}

static void test_synthetic(void)
{
    g_auto(Outputs) outputs = {0};
    if (!export_reference("captures/synthetic/910B-pytorch", &outputs))
        return;
    /* Its CSV file loses the end of the last step's communication, which its database has. */
    g_autofree char *differences = compare_tables(&outputs);
    g_assert_cmpstr(
        differences, ==,
        "step_trace_time [] Communication(Not Overlapped): 158.8, expected 26.52\n"
        "step_trace_time [] Overlapped: 201.66, expected 333.94000000000005\n"
        "step_trace_time [] Communication(Not Overlapped and Exclude Receive): 89.14, expected 0\n"
        "9 tables, 3 differences\n");
    assert_same_events(&outputs);
    assert_same_json(&outputs, "communication.json");
    assert_same_json(&outputs, "communication_matrix.json");
    assert_same_stacks(&outputs, "stacks_cpu.log");
    assert_same_stacks(&outputs, "stacks_npu.log");
    assert_same_tables(&outputs, "ascend_pytorch_profiler_0.db", main_queries);
    assert_same_tables(&outputs, "analysis.db", analysis_queries);
}

/* Exports a plain capture as torch_npu's folder, with every further table asked for. */
static char *export_inside_folder(const char *name)
{
    g_autofree char *capture = test_reference(name);
    g_autofree char *pytorch = test_reference("captures/synthetic/910B-pytorch");
    if (!capture || !pytorch)
        return NULL;
    g_autofree char *parent = test_folder();
    g_autofree char *script = g_strdup_printf(
        "mkdir a_ascend_pt && cd a_ascend_pt\n"
        "cp -r --no-preserve=mode '%s'/PROF_* '%s'/*_ascend_pt/profiler_info_0.json .\n"
        "sed -i 's/\"_l2_cache\": false/\"_l2_cache\": true, \"_sys_io\": true, "
        "\"_sys_interconnection\": true/' profiler_info_0.json\n"
        "npuprof export .\n",
        capture, pytorch);
    g_auto(TestRun) run = test_script(parent, script);
    test_assert_status(run, 0);
    return g_build_filename(parent, "a_ascend_pt", "ASCEND_PROFILER_OUTPUT", NULL);
}

/* msprof-analyze would count these 55 kernels under Other, where they belong under Vector. */
static void test_unknown_blocks(void)
{
    g_autofree char *output = export_inside_folder("captures/real/910B-ascendc-matmul");
    if (!output)
        return;
    g_autoptr(sqlite3) tables = content_of_tables(output);
    assert_query(tables,
                 "SELECT count(*) FROM kernel_details WHERE [Block Num] GLOB '0' AND "
                 "[aiv_vec_time(us)] GLOB '0*' AND [aiv_time(us)] GLOB '0*'",
                 "55\n");
}

/* The values are those that torch_npu's parser gives for this capture. */
static void test_ge_memory(void)
{
    g_autofree char *output = export_inside_folder("captures/synthetic/910B-model-memory");
    if (!output)
        return;
    g_autoptr(sqlite3) tables = content_of_tables(output);
    assert_query(tables,
                 "SELECT Name, count(*), sum([Size(KB)]) = 3072 FROM operator_memory GROUP BY 1",
                 "cann::conv1conv1_relu|3|1\ncann::softmax|3|0\ncann::weights|1|1\n");
    assert_query(tables, "SELECT Component, count(*) FROM memory_record GROUP BY 1",
                 "GE|13\nPTA+GE|13\n");
    g_autofree char *path = g_build_filename(output, "ascend_pytorch_profiler_0.db", NULL);
    g_autoptr(sqlite3) database = content_of_database(path);
    assert_query(database,
                 "SELECT value, sum(size) FROM OP_MEMORY JOIN STRING_IDS ON id = name GROUP BY 1",
                 "conv1conv1_relu|3145728\nsoftmax|27648\nweights|3145728\n");
    assert_query(database,
                 "SELECT DISTINCT totalReserved, totalActive FROM MEMORY_RECORD "
                 "JOIN STRING_IDS ON id = component WHERE value = 'GE'",
                 "67108864|0\n");
}

static void assert_passed_through(const char *capture, const char *tables)
{
    g_autofree char *output = export_inside_folder(capture);
    if (!output)
        return;
    g_autofree char *script = g_strdup_printf(
        "for table in %s; do\n"
        "  test $(wc -l < $table.csv) -gt 1\n"
        "  diff --strip-trailing-cr $table.csv ../PROF_*/mindstudio*/${table}_[0-9]*.csv\n"
        "done\n",
        tables);
    g_auto(TestRun) run = test_script(output, script);
    test_assert_status(run, 0);
}

static void test_passed_through(void)
{
    assert_passed_through("captures/synthetic/910B-system", "nic roce pcie hccs");
    assert_passed_through("captures/real-streams/910B-l2-cache", "l2_cache");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_data_func("/pytorch/reference/910B-add", "captures/pytorch/910B-add", test_real);
    g_test_add_data_func("/pytorch/reference/910B-aicpu", "captures/pytorch/910B-aicpu", test_real);
    g_test_add_func("/pytorch/reference/synthetic", test_synthetic);
    g_test_add_func("/pytorch/reference/unknown-blocks", test_unknown_blocks);
    g_test_add_func("/pytorch/reference/ge-memory", test_ge_memory);
    g_test_add_func("/pytorch/reference/passed-through", test_passed_through);
    return g_test_run();
}
