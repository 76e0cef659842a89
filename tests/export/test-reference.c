/* Every reference capture exports as the vendor's analyzer exports it. */
#include "export/content.h"
#include "support/support.h"

typedef struct {
    const char *name;
    int status;
    int slack_ns; /* For its expected timeline and database; 0 if it has none. */
    gboolean has_database;
} Reference;

/* The vendor's accelerated engine is within 1 ns of exact, and its Python one within 140. */
enum {
    ACCELERATED = 1,
    PYTHON = 140
};

static const Reference references[] = {
    {"real/910B-ascendc-matmul", 0, ACCELERATED, TRUE},
    {"real/910B-torch-matmul"},
    {"real/910B-pypto-mul"},
    {"real/910B-div"},
    {"real/310B-addcmul", 0, PYTHON},
    {"real/310B-lpnorm-no-pmu", 3},
    {"real/310B-spence-no-node-info"},
    {"synthetic/910B-training", 0, ACCELERATED, TRUE},
    {"synthetic/910B-memory"},
    {"synthetic/910B-model-memory"},
    {"synthetic/910B-aicpu-collectives"},
    {"synthetic/910B-graph"},
    {"synthetic/310P-inference"},
    {"synthetic/950-training"},
};

/* Ids differ between engines, so each query replaces them by what they lead to. */
static const char *const timeline_queries[] = {
    "SELECT process, label, thread, name, cat, ts, ts + dur FROM placed WHERE ph = 'X'"
    " ORDER BY 1, 2, 3, 4, 6",
    "SELECT process, thread, name, key, ts, value FROM placed JOIN args ON event = id"
    " WHERE ph = 'X' AND key != 'connection_id' ORDER BY 1, 2, 3, 4, 5",
    /* What is linked to which call. */
    "WITH linked AS MATERIALIZED (SELECT placed.*, value FROM placed JOIN args ON event = id"
    " WHERE key = 'connection_id')"
    " SELECT t.thread, t.name, t.ts, c.name, c.ts FROM linked t"
    " LEFT JOIN linked c ON c.process = 'CANN' AND c.value = t.value ORDER BY 1, 2, 3",
    /* Where each arrow ends. */
    "SELECT process, thread, ts, cat, bp FROM placed WHERE ph = 'f' ORDER BY 1, 2, 3",
    /* The innermost call in which it starts, where the vendor's has a start. */
    "SELECT f.process, f.thread, f.ts, s.name = f.name, s.thread, (SELECT max(ts) FROM placed c"
    " WHERE c.ph = 'X' AND c.pid = s.pid AND c.tid = s.tid AND s.ts BETWEEN c.ts AND c.ts + c.dur)"
    " FROM placed f JOIN placed s ON s.ph = 's' AND s.flow = f.flow WHERE f.ph = 'f' ORDER BY 1, "
    "2, 3",
    "SELECT DISTINCT p.value, t.name, t.value FROM meta p JOIN meta t USING (pid)"
    " WHERE p.name = 'process_name' AND t.name IN ('thread_name', 'process_labels') ORDER BY 1, 2, "
    "3",
    "SELECT process, name, key, value, max(ts) FROM placed JOIN args ON event = id WHERE ph = 'C' "
    "GROUP BY 1, 2, 3, 4",
};

/*
 * Here the vendor's engines differ, and we follow the accelerated one. The other starts an arrow
 * later within its call, and repeats the frequency every millisecond.
 */
static const char *const accelerated_timeline_queries[] = {
    "SELECT ph, cat, process, thread, ts FROM placed WHERE flow NOTNULL ORDER BY 1, 2, 3, 4, 5",
    "SELECT DISTINCT process, name, ts, value FROM placed JOIN args ON event = id WHERE ph = 'C' "
    "ORDER BY 1, 2, 3",
};

#define TEXT(column) "(SELECT value FROM STRING_IDS WHERE id = x." #column "), "
#define CALL "(SELECT startNs FROM CANN_API WHERE connectionId = x.connectionId)"
#define OF_TASK "t.streamId, t.taskId, t.contextId, t.startNs, "

static const struct {
    const char *table, *query;
} database_queries[] = {
    {"STRING_IDS", "SELECT m.name, c.name, c.type, c.pk FROM sqlite_master m, "
                   "pragma_table_info(m.name) c ORDER BY 1, c.cid"},
    {"STRING_IDS", "SELECT m.name, m.tbl_name, c.name FROM sqlite_master m, "
                   "pragma_index_info(m.name) c ORDER BY 1, c.seqno"},
    {"CANN_API",
     "SELECT " TEXT(name) "startNs, endNs, type, globalTid FROM CANN_API x ORDER BY 1, 2"},
    {"TASK",
     "SELECT streamId, taskId, contextId, startNs, endNs, deviceId, globalPid, modelId, " TEXT(
         taskType) CALL " FROM TASK x ORDER BY 1, 2, 3, 4"},
    {"COMPUTE_TASK_INFO",
     "SELECT " OF_TASK TEXT(name) TEXT(taskType) TEXT(opType) TEXT(inputFormats)
         TEXT(inputDataTypes) TEXT(inputShapes) TEXT(outputFormats) TEXT(outputDataTypes)
             TEXT(outputShapes) TEXT(attrInfo) TEXT(opState) TEXT(hf32Eligible) TEXT(gridDim)
                 TEXT(blockDim) "blockNum, mixBlockNum FROM COMPUTE_TASK_INFO x LEFT JOIN TASK t "
                                "USING (globalTaskId) ORDER BY 1, 2, 3, 4"},
    {"TASK_PMU_INFO", "SELECT " OF_TASK TEXT(name) "value FROM TASK_PMU_INFO x LEFT JOIN TASK t "
                                                   "USING (globalTaskId) ORDER BY 1, 2, 3, 4, 5"},
    {"COMMUNICATION_OP", "SELECT " TEXT(opName) TEXT(groupName) TEXT(algType) TEXT(opType) CALL
     ", startNs, endNs, relay, retry, dataType, count, deviceId, rankSize FROM COMMUNICATION_OP x "
     "ORDER BY 1"},
    {"COMMUNICATION_TASK_INFO",
     "SELECT " OF_TASK TEXT(name) TEXT(taskType)
         TEXT(groupName) "planeId, notifyId, rdmaType, srcRank, dstRank, transportType, size, "
                         "dataType, linkType, isMaster, bandwidth,"
                         " (SELECT startNs FROM COMMUNICATION_OP WHERE opId = x.opId)"
                         " FROM COMMUNICATION_TASK_INFO x LEFT JOIN TASK t USING (globalTaskId) "
                         "ORDER BY 1, 2, 3, 4"},
    {"MSTX_EVENTS", "SELECT startNs, endNs, " TEXT(message)
                        TEXT(domainId) "eventType, rangeId, category, globalTid, endGlobalTid, "
                                       "connectionId FROM MSTX_EVENTS x ORDER BY 1"},
    {"OVERLAP_ANALYSIS",
     "SELECT deviceId, type, startNs, endNs FROM OVERLAP_ANALYSIS ORDER BY 1, 2, 3"},
};

static void assert_same(sqlite3 *expected, sqlite3 *actual, const char *query, int slack_ns)
{
    g_autofree char *difference = content_difference(expected, actual, query, slack_ns);
    if (difference) {
        g_test_message("%s", difference);
        g_test_fail();
    }
}

/* Guards the comparison itself: it must notice a change. */
static void assert_noticed(sqlite3 *expected, sqlite3 *actual, const char *change,
                           const char *query, int slack_ns)
{
    content_execute(actual, change);
    g_autofree char *difference = content_difference(expected, actual, query, slack_ns);
    g_assert_nonnull(difference);
}

/* Perfetto 52 takes a start as a double in microseconds, and drops a slice that then does not nest.
 */
static void assert_nests_in_perfetto(sqlite3 *timeline)
{
    content_execute(
        timeline, "CREATE TABLE shown AS SELECT name, pid, tid, dur, CASE WHEN us = CAST(us AS INT)"
                  " THEN CAST(us AS INT) * 1000 ELSE CAST(us * 1000 AS INT) END AS ts"
                  " FROM (SELECT *, ts / 1000 + ts % 1000 / 1000.0 AS us FROM placed)"
                  " WHERE ph = 'X'; CREATE INDEX by_start ON shown (pid, tid, ts)");
    assert_query(timeline,
                 "SELECT a.name, b.name FROM shown a JOIN shown b USING (pid, tid) WHERE"
                 " b.ts > a.ts AND b.ts < a.ts + a.dur AND b.ts + b.dur > a.ts + a.dur LIMIT 3",
                 "");
}

static void compare_timelines(const char *expected_folder, const char *output, int slack_ns)
{
    g_autofree char *expected_path = g_build_filename(expected_folder, "msprof.json", NULL);
    g_autofree char *actual_path = test_glob_one("%s/msprof_[0-9]*.json", output);
    g_autoptr(sqlite3) expected = content_of_timeline(expected_path);
    g_autoptr(sqlite3) actual = content_of_timeline(actual_path);
    assert_nests_in_perfetto(actual);
    /* The vendor starts no arrow at the launch of a bare kernel, though it ends one. We do. */
    content_execute(actual,
                    "DELETE FROM placed WHERE ph = 's' AND (pid, tid, ts) IN"
                    " (SELECT pid, tid, ts FROM placed WHERE name LIKE '%@aclrtLaunchKernel%')");
    /* Only its Python engine draws voltages. The streams' tests compare them. */
    content_execute(
        actual,
        "DELETE FROM placed WHERE process = 'Voltage Info';"
        "DELETE FROM meta WHERE pid IN (SELECT pid FROM meta WHERE value = 'Voltage Info')");
    for (size_t i = 0; i < G_N_ELEMENTS(timeline_queries); i++)
        assert_same(expected, actual, timeline_queries[i], slack_ns);
    for (size_t i = 0; slack_ns == ACCELERATED && i < G_N_ELEMENTS(accelerated_timeline_queries);
         i++)
        assert_same(expected, actual, accelerated_timeline_queries[i], slack_ns);
    assert_noticed(
        expected, actual,
        "UPDATE placed SET dur = dur + 300 WHERE id = (SELECT max(id) FROM placed WHERE ph = 'X')",
        timeline_queries[0], slack_ns);
}

/* A table with no query of its own holds no ids. */
static void compare_table(sqlite3 *expected, sqlite3 *actual, const char *table, int slack_ns)
{
    gboolean compared = FALSE;
    for (size_t i = 0; i < G_N_ELEMENTS(database_queries); i++) {
        if (g_str_equal(database_queries[i].table, table)) {
            assert_same(expected, actual, database_queries[i].query, slack_ns);
            compared = TRUE;
        }
    }
    g_autofree char *everything = g_strdup_printf("SELECT * FROM %s ORDER BY 1, 2", table);
    if (!compared)
        assert_same(expected, actual, everything, slack_ns);
}

static void compare_databases(const char *expected_folder, const char *output, int slack_ns)
{
    g_autofree char *expected_path = g_build_filename(expected_folder, "msprof.db", NULL);
    g_autofree char *actual_path = test_glob_one("%s/msprof_*.db", output);
    g_autoptr(sqlite3) expected = content_of_database(expected_path);
    g_autoptr(sqlite3) actual = content_of_database(actual_path);
    content_execute(actual, "DROP TABLE IF EXISTS VOLTAGE"); /* The vendor has no such table. */
    g_autofree char *list =
        content_query(expected, "SELECT name FROM sqlite_master WHERE type = 'table'");
    g_auto(GStrv) tables = g_strsplit(g_strchomp(list), "\n", -1);
    g_assert_cmpuint(g_strv_length(tables), >, 20);
    for (char **table = tables; *table; table++)
        compare_table(expected, actual, *table, slack_ns);
    assert_noticed(expected, actual, "UPDATE TASK SET connectionId = connectionId + 1",
                   database_queries[3].query, slack_ns);
}

static void assert_valid_timeline(const char *output)
{
    g_autofree char *path = test_glob_one("%s/msprof_[0-9]*.json", output);
    g_autoptr(sqlite3) timeline = content_of_timeline(path);
    content_assert_valid_timeline(timeline);
}

static void test_capture(const void *data)
{
    const Reference *reference = data;
    g_autofree char *relative = g_build_filename("captures", reference->name, NULL);
    g_autofree char *folder = test_reference(relative);
    g_autofree char *judge = test_reference("tools/compare-export");
    if (!folder || !judge)
        return;
    g_autofree char *expected = g_build_filename(folder, "expected", NULL);
    g_autofree char *output = test_folder();
    g_auto(TestRun) export = test_npuprof("export", folder, "-o", output);
    test_assert_status(export, reference->status);

    assert_valid_timeline(output);
    g_auto(TestRun) comparison = test_run(NULL, (const char *[]){judge, expected, output, NULL});
    test_assert_status(comparison, 0);
    test_assert_contains(comparison.out, " tables, 0 differences");
    if (reference->slack_ns)
        compare_timelines(expected, output, reference->slack_ns);
    if (reference->has_database)
        compare_databases(expected, output, reference->slack_ns);
}

/* The vendor writes nothing for this one. */
static void test_host_records_only(void)
{
    g_autofree char *folder = test_reference("captures/real/310B-no-device-data");
    if (!folder)
        return;
    g_autofree char *output = test_folder();
    g_auto(TestRun) export = test_npuprof("export", folder, "-o", output);
    test_assert_status(export, 3);
    g_autofree char *path = test_glob_one("%s/*.csv", output);
    g_autofree char *summary = test_read(path, NULL);
    test_assert_contains(path, "/api_statistic_");
    test_assert_contains(summary, ",acl,");
    test_assert_contains(summary, ",incomplete\n");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    for (size_t i = 0; i < G_N_ELEMENTS(references); i++) {
        g_autofree char *name = g_strconcat("/export/reference/", references[i].name, NULL);
        g_test_add_data_func(name, &references[i], test_capture);
    }
    g_test_add_func("/export/reference/real/310B-no-device-data", test_host_records_only);
    return g_test_run();
}
