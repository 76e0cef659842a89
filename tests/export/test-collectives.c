/* analyze/, and the collectives that the AI CPU expands: as the vendor has them, and simulated. */
#include <json.h>
#include <math.h>

#include "export/sample.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_object, json_object_put)

#define TOTAL "Total HCCL Operators"

static char *export_reference(const char *reference)
{
    char *output = test_folder();
    g_auto(TestRun) run = test_npuprof("export", reference, "-o", output);
    test_assert_status(run, 0);
    return output;
}

static void assert_same_json(json_object *expected, json_object *actual, const char *path)
{
    if (json_object_is_type(expected, json_type_object)) {
        g_assert_cmpint(json_object_object_length(actual), ==, json_object_object_length(expected));
        json_object_object_foreach(expected, key, member)
        {
            g_autofree char *inner = g_strconcat(path, "/", key, NULL);
            json_object *ours;
            if (!json_object_object_get_ex(actual, key, &ours))
                g_error("%s is missing", inner);
            /* This made-up link has three types, and the vendor takes MC2 last whenever it ran. */
            if (!g_str_equal(inner, "/" TOTAL "/2-3/Transport Type"))
                assert_same_json(member, ours, inner);
        }
    } else if (json_object_is_type(expected, json_type_array)) {
        for (size_t i = 0; i < json_object_array_length(expected); i++)
            assert_same_json(json_object_array_get_idx(expected, i),
                             json_object_array_get_idx(actual, i), path);
    } else if (json_object_is_type(expected, json_type_string)) {
        g_assert_cmpstr(json_object_get_string(actual), ==, json_object_get_string(expected));
    } else {
        /* A double holds a Unix time to a quarter of a microsecond. */
        double wanted = json_object_get_double(expected), found = json_object_get_double(actual);
        if (!actual || fabs(found - wanted) > (wanted > 1e12 ? 0.25 : 1e-9))
            g_error("%s is %f, not %f", path, found, wanted);
    }
}

static void assert_same_rows(sqlite3 *expected, sqlite3 *actual, const char *query, int slack_ns)
{
    g_autofree char *rows = content_query(expected, query);
    g_autofree char *difference = content_difference(expected, actual, query, slack_ns);
    g_assert_cmpstr(rows, !=, "");
    g_assert_cmpstr(difference, ==, NULL);
}

static void test_analysis(const void *name)
{
    g_autofree char *reference = test_reference(name);
    if (!reference)
        return;
    g_autofree char *output = export_reference(reference);
    const char *const files[] = {"communication.json", "communication_matrix.json", NULL};
    for (const char *const *file = files; *file; file++) {
        g_autofree char *theirs = g_build_filename(reference, "expected/analyze", *file, NULL);
        g_autofree char *ours = g_build_filename(output, "analyze", *file, NULL);
        g_autoptr(json_object) expected = json_object_from_file(theirs);
        g_autoptr(json_object) actual = json_object_from_file(ours);
        g_assert_nonnull(json_object_object_get(expected, TOTAL));
        assert_same_json(expected, actual, "");
    }
    g_autofree char *theirs = test_glob_one("%s/expected/analyze/*.db", reference);
    g_autofree char *ours = test_glob_one("%s/analyze/communication_analyzer.db", output);
    g_autoptr(sqlite3) expected = content_of_database(theirs);
    g_autoptr(sqlite3) actual = content_of_database(ours);
    const char *const queries[] = {
        ("SELECT hccl_op_name, group_name, printf('%.6f %.6f %.6f %.6f %.6f', elapse_time,"
         " transit_time, wait_time, synchronization_time, idle_time) FROM CommAnalyzerTime ORDER "
         "BY "
         "1"),
        ("SELECT hccl_op_name, transport_type, printf('%.6f %.6f %.4f %.4f %.6f %d %.6f', "
         "transit_size,"
         " transit_time, bandwidth, large_packet_ratio, package_size, count, total_duration)"
         " FROM CommAnalyzerBandwidth ORDER BY 1, 2, 3"),
        ("SELECT hccl_op_name, src_rank, dst_rank, transport_type, printf('%.6f %.6f %.4f',"
         " transit_size, transit_time, bandwidth) FROM CommAnalyzerMatrix ORDER BY 1, 2, 3"),
    };
    for (size_t i = 0; i < (strstr(name, "ccu") ? 1 : G_N_ELEMENTS(queries)); i++)
        assert_same_rows(expected, actual, queries[i], 0);
}

static void test_timeline(const void *name)
{
    const int python_slack_ns = 260;
    g_autofree char *reference = test_reference(name);
    if (!reference)
        return;
    g_autofree char *output = export_reference(reference);
    g_autofree char *path = g_build_filename(reference, "expected/msprof.json", NULL);
    g_autoptr(sqlite3) expected = content_of_timeline(path);
    g_autoptr(sqlite3) actual = output_timeline(output);
    content_assert_valid_timeline(actual);
    const char *const queries[] = {
        "SELECT thread, name, ts, ts + dur FROM placed WHERE ph = 'X' AND process = 'Communication'"
        " ORDER BY 1, 2, 3",
        /* For the AI CPU's RDMA, the vendor's timeline contradicts its own analyze/ files. */
        "SELECT thread, name, key, ts, value FROM placed JOIN args ON event = id WHERE ph = 'X'"
        " AND thread LIKE 'Plane%' AND NOT (name = 'RDMASend' AND key = 'bandwidth(GB/s)') ORDER "
        "BY 1, 2, 3, 4",
        "SELECT name, ts, ts + dur FROM placed WHERE ph = 'X' AND process = 'Ascend Hardware'"
        " ORDER BY 1, 2",
        "SELECT ts, ts + dur FROM placed WHERE ph = 'X' AND process = 'Overlap Analysis'"
        " AND name = 'Communication' ORDER BY 1",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(queries); i++)
        assert_same_rows(expected, actual, queries[i], python_slack_ns);
}

/* What the vendor's files do not show. */
static void test_beyond_vendor(void)
{
    g_autofree char *reference = test_reference("captures/synthetic/910B-aicpu-collectives");
    if (!reference)
        return;
    g_autofree char *output = export_reference(reference);
    g_autoptr(sqlite3) database = output_database(output);
    assert_query(database,
                 "SELECT value FROM COMMUNICATION_OP JOIN STRING_IDS ON id = opName WHERE retry",
                 "hcom_allReduce__612_2_1\n");
    assert_query(database, "SELECT count(*) FROM HOST_INFO WHERE hostUid ISNULL", "0\n");
    g_autoptr(sqlite3) timeline = output_timeline(output);
    assert_query(
        timeline,
        "SELECT printf('%.4f', value) FROM placed JOIN args ON event = id WHERE name = 'RDMASend'"
        " AND key = 'bandwidth(GB/s)' ORDER BY ts LIMIT 1",
        "11.9156\n");
    /* 1 MiB arrives twice, in 48.5 and 48.68 us. The doorbells take less than one. */
    g_autofree char *links = output_text(output, "communication_links", "csv");
    g_assert_true(g_regex_match_simple(",2,5,RDMA,[^\n]*,97\\.18,21\\.58\n", links, 0, 0));
    test_assert_contains(links, "group_name_0,2,3,SDMA,SIO");
}

static void test_no_collectives(void)
{
    g_autofree char *folder = test_folder();
    g_autofree char *capture = sample_write(folder, 2);
    g_auto(TestRun) run = test_npuprof("export", capture, "--only", "analyze");
    test_assert_status(run, 0);
    g_auto(GStrv) made = test_glob("%s/analyze", capture);
    g_assert_null(made[0]);
}

typedef struct {
    const char *name, *soc, *environment, *options;
    const char *planes; /* Of each collective's tasks. */
} Simulation;

static void test_simulated(const void *data)
{
    const Simulation *simulation = data;
    g_autofree char *folder = test_folder();
    g_autofree char *script =
        g_strdup_printf("%s RANK_SIZE=2 npuprof record --sim %s --task-time=l1 -o p --"
                        " $PREFIX/lib/npuprof/sim/sample-train --steps 3 %s\n"
                        "npuprof export p -o o",
                        simulation->environment, simulation->soc, simulation->options);
    g_auto(TestRun) run = test_script(folder, script);
    test_assert_status(run, 0);
    g_autofree char *output = g_build_filename(folder, "o", NULL);
    g_autoptr(sqlite3) database = output_database(output);
    assert_query(
        database,
        "SELECT DISTINCT (SELECT group_concat(planeId, '') FROM (SELECT planeId FROM"
        " COMMUNICATION_TASK_INFO WHERE opId = o.opId ORDER BY 1)) FROM COMMUNICATION_OP o",
        simulation->planes);
    g_autofree char *path = test_glob_one("%s/analyze/*.db", output);
    g_autoptr(sqlite3) analysis = content_of_database(path);
    assert_query(analysis,
                 "SELECT DISTINCT src_rank, dst_rank, transport_type FROM CommAnalyzerMatrix"
                 " ORDER BY 2",
                 "0|0|LOCAL\n0|1|HCCS\n");
}

/* Returns the export's folder. */
static char *record_and_export(const char *environment, const char *flags, const char *options)
{
    g_autofree char *folder = test_folder();
    g_autofree char *script =
        g_strdup_printf("%s npuprof record --sim Ascend910B3 --no-summary %s -o p --"
                        " $PREFIX/lib/npuprof/sim/sample-train --steps 3 --layers 1 %s\n"
                        "npuprof export p -o o",
                        environment, flags, options);
    g_auto(TestRun) run = test_script(folder, script);
    test_assert_status(run, 0);
    return g_build_filename(folder, "o", NULL);
}

/* At level 0 the AI CPU describes no task, so a collective has its span and none of its planes. */
static void test_level_0(const void *options)
{
    g_autofree char *output =
        record_and_export("HCCL_OP_EXPANSION_MODE=AI_CPU", "--task-time=l0", options);
    g_autoptr(sqlite3) timeline = output_timeline(output);
    assert_query(timeline,
                 "SELECT count(*), min(dur) > 0 FROM placed WHERE ph = 'X' AND thread LIKE "
                 "'Group%Communication'",
                 "3|1\n");
    assert_query(timeline,
                 "SELECT count(*) FROM placed WHERE ph = 'X' AND thread GLOB 'Plane [1-9]'", "0\n");
    assert_query(timeline,
                 "SELECT sum(dur) FILTER (WHERE thread LIKE 'Group%') = sum(dur) FILTER (WHERE "
                 "name = 'Communication') FROM placed WHERE ph = 'X'",
                 "1\n");
    g_auto(GStrv) analysis = test_glob("%s/analyze", output);
    g_assert_null(analysis[0]);
}

/* Each device is a rank of the same group, so their collectives have the same names. */
static void test_two_devices(void)
{
    g_autofree char *output =
        record_and_export("NPUPROF_SIM_DEVICES=2", "--task-time=l1", "--devices 2");
    g_auto(GStrv) databases = test_glob("%s/analyze/*.db", output);
    g_auto(GStrv) files = test_glob("%s/analyze/*.json", output);
    g_assert_cmpuint(g_strv_length(databases), ==, 2);
    g_assert_cmpuint(g_strv_length(files), ==, 4);
    int64_t ranks = 0;
    for (char **path = databases; *path; path++) {
        g_autoptr(sqlite3) analysis = content_of_database(*path);
        assert_query(analysis,
                     "SELECT count(*), count(DISTINCT hccl_op_name) FROM CommAnalyzerTime",
                     "3|3\n");
        g_autofree char *rank =
            content_query(analysis, "SELECT DISTINCT src_rank FROM CommAnalyzerMatrix");
        ranks |= 1 << g_ascii_strtoll(rank, NULL, 10);
    }
    g_assert_cmpint(ranks, ==, 3);
    for (char **path = files; *path; path++) {
        g_autoptr(json_object) collectives = json_object_from_file(*path);
        g_assert_cmpint(json_object_object_length(collectives), ==, 4);
        g_assert_nonnull(json_object_object_get(collectives, TOTAL));
    }
}

int main(int argc, char **argv)
{
    static const Simulation simulations[] = {
        {"/simulated/host", "Ascend910B3", "", "", "0000\n"},
        {"/simulated/ai-cpu", "Ascend910B3", "HCCL_OP_EXPANSION_MODE=AI_CPU", "", "00111122\n"},
        {"/simulated/ai-cpu-950", "Ascend950PR_9589", "HCCL_OP_EXPANSION_MODE=AI_CPU", "",
         "00111122\n"},
        {"/simulated/mc2", "Ascend910B3", "", "--mc2", "000011\n"},
    };
    test_init(&argc, &argv);
    const char *expanded = "captures/synthetic/910B-aicpu-collectives";
    const char *graph = "captures/synthetic/910B-graph";
    g_test_add_data_func("/analysis/expanded", expanded, test_analysis);
    g_test_add_data_func("/analysis/graph", graph, test_analysis);
    g_test_add_data_func("/analysis/ccu", "captures/synthetic/950-ccu", test_analysis);
    g_test_add_func("/analysis/no-collectives", test_no_collectives);
    g_test_add_func("/analysis/two-devices", test_two_devices);
    g_test_add_data_func("/level-0/expanded", "", test_level_0);
    g_test_add_data_func("/level-0/mc2", "--mc2", test_level_0);
    g_test_add_func("/beyond-vendor", test_beyond_vendor);
    for (size_t i = 0; i < G_N_ELEMENTS(simulations); i++)
        g_test_add_data_func(simulations[i].name, &simulations[i], test_simulated);
    g_test_add_data_func("/timeline/expanded", expanded, test_timeline);
    g_test_add_data_func("/timeline/graph", graph, test_timeline);
    return g_test_run();
}
