/* The reference captures with further streams give the vendor's tables and timeline tracks. */
#include "export/content.h"
#include "support/support.h"

typedef struct {
    const char *name;
    const char *processes; /* Whose tracks are compared, as a list in SQL. */
    const char *count;     /* Of the values in them. */
} Reference;

static const Reference references[] = {
    {"synthetic/910B-system",
     "'HCCS', 'PCIe', 'NIC', 'RoCE', 'QoS', 'SIO', 'Acc PMU', 'Stars Soc Info', 'Stars Chip "
     "Trans', 'AI Core Utilization'",
     "354\n"},
    {"synthetic/950-ccu", "'CCU', 'Ub'", "42\n"},
    {"real-streams/950-simt", "'AI Core Freq'", "24\n"},
    {"real-streams/910B-l2-cache"},
};

/* The defects of the vendor's Python engine, and where it differs from its accelerated one. */
static const char corrections[] =
    "UPDATE placed SET process = 'Ub' WHERE process = 'UB';"
    "UPDATE args SET value = value / 1000.0 WHERE event IN (SELECT id FROM placed WHERE process = "
    "'SIO');"
    /* It takes a first sample to follow a second's work, and has a latency for a direction without
       one. */
    "DELETE FROM placed WHERE process = 'AI Core Utilization' AND ts = (SELECT min(ts) FROM placed "
    "WHERE process = 'AI Core Utilization');"
    "DELETE FROM args WHERE key = 'Rx' AND event IN (SELECT id FROM placed WHERE name = "
    "'PCIe_nonpost_latency')";

/* The vendor loses the last interval of HCCS, and has no clock for a device that has dies. */
static const char additions[] = "DELETE FROM placed WHERE process = 'HCCS' AND ts = (SELECT "
                                "max(ts) FROM placed WHERE process = 'HCCS');"
                                "DELETE FROM placed WHERE name = 'AI Core Freq'";

static void make_values(sqlite3 *timeline, const Reference *reference, const char *changes)
{
    g_autofree char *sql = g_strdup_printf(
        "%s; CREATE TABLE compared AS SELECT DISTINCT process, name, ph, key, ts, ts + "
        "coalesce(dur, 0) AS until,"
        " CASE WHEN value GLOB '[0-9]*' THEN round(value + 1e-7, 3) ELSE value END AS value"
        " FROM placed JOIN args ON event = id WHERE process IN (%s)",
        changes, reference->processes);
    content_execute(timeline, sql);
}

static void compare_tracks(const char *expected_folder, const char *output,
                           const Reference *reference)
{
    const char *query = "SELECT * FROM compared ORDER BY 1, 2, 3, 4, 5";
    const int slack_ns = 140;
    g_autofree char *expected_path = g_build_filename(expected_folder, "msprof.json", NULL);
    g_autofree char *actual_path = test_glob_one("%s/msprof_[0-9]*.json", output);
    g_autoptr(sqlite3) expected = content_of_timeline(expected_path);
    g_autoptr(sqlite3) actual = content_of_timeline(actual_path);
    content_assert_valid_timeline(actual);
    make_values(expected, reference, corrections);
    make_values(actual, reference, additions);
    g_autofree char *difference = content_difference(expected, actual, query, slack_ns);
    g_assert_cmpstr(difference, ==, NULL);
    assert_query(actual, "SELECT count(*) FROM compared", reference->count);
}

static char *export_reference(const char *folder)
{
    char *output = test_folder();
    g_auto(TestRun) export = test_npuprof("export", folder, "-o", output);
    test_assert_status(export, 0);
    g_assert_null(strstr(export.out, "not decoded"));
    return output;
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
    g_autofree char *output = export_reference(folder);
    g_auto(TestRun) comparison = test_run(NULL, (const char *[]){judge, expected, output, NULL});
    test_assert_status(comparison, 0);
    if (reference->processes)
        compare_tracks(expected, output, reference);
}

/* The values are those that the vendor's Python engine draws for this capture. */
static void test_real_voltages(void)
{
    g_autofree char *folder = test_reference("captures/real/910B-ascendc-matmul");
    if (!folder)
        return;
    g_autofree char *output = export_reference(folder);
    g_autofree char *path = test_glob_one("%s/msprof_[0-9]*.json", output);
    g_autoptr(sqlite3) timeline = content_of_timeline(path);
    assert_query(
        timeline,
        "SELECT DISTINCT name, key, CAST(value AS INTEGER) FROM placed JOIN args ON event = id"
        " WHERE process = 'Voltage Info' ORDER BY 1, 3",
        "Aicore Voltage|mV|765\nBus Voltage|mV|930\n");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    for (size_t i = 0; i < G_N_ELEMENTS(references); i++) {
        g_autofree char *path = g_strconcat("/streams/reference/", references[i].name, NULL);
        g_test_add_data_func(path, &references[i], test_capture);
    }
    g_test_add_func("/streams/reference/real-voltages", test_real_voltages);
    return g_test_run();
}
