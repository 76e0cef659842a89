/* What the files hold, beyond what the vendor's outputs can show. */
#include <glib/gstdio.h>
#include <unistd.h>

#include "export/perfetto.h"
#include "export/sample.h"

#define EVERY_FORMAT "--only=summary,timeline,db,perfetto"
#define SINCE_START "- 1767225600000000000"

typedef struct {
    char *output;
    TestRun run;
} Exported;

static void exported_clear(Exported *exported)
{
    g_free(exported->output);
    test_run_clear(&exported->run);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Exported, exported_clear)

/* The flags may be NULL. */
static Exported export(const char *capture, int status, const char *flag, const char *other_flag)
{
    Exported exported = {test_folder()};
    exported.run =
        test_npuprof("export", capture, "-o", exported.output, EVERY_FORMAT, flag, other_flag);
    test_assert_status(exported.run, status);
    return exported;
}

static sqlite3 *output_perfetto(const char *output)
{
    g_autofree char *path = test_glob_one("%s/msprof_*.pftrace", output);
    return content_of_perfetto(path);
}

static void assert_csv_has(const char *output, const char *kind, const char *part)
{
    g_autofree char *text = output_text(output, kind, "csv");
    test_assert_contains(text, part);
}

static void assert_perfetto_equals_json(const char *output)
{
    g_autoptr(sqlite3) json = output_timeline(output);
    g_autoptr(sqlite3) perfetto = output_perfetto(output);
    g_autofree char *slices = content_query(
        json, "SELECT thread, name, ts, dur, (SELECT count(*) FROM args WHERE event = id)"
              " FROM placed WHERE ph = 'X' ORDER BY 1, 2, 3, 4, 5");
    assert_query(perfetto, "SELECT track, name, ts, dur, args FROM slices ORDER BY 1, 2, 3, 4, 5",
                 slices);
    g_autofree char *arrows =
        content_query(json, "SELECT s.ts, f.ts FROM placed f LEFT JOIN placed s ON s.flow = f.flow"
                            " AND s.ph = 's' WHERE f.ph = 'f' ORDER BY 1, 2");
    assert_query(perfetto, "SELECT start, end FROM arrows ORDER BY 1, 2", arrows);
    g_autofree char *samples =
        content_query(json, "SELECT name || ' ' || key, ts, value + 0.0 FROM placed JOIN args ON "
                            "event = id WHERE ph = 'C' ORDER BY 1, 2");
    assert_query(perfetto, "SELECT track, ts, value FROM samples ORDER BY 1, 2", samples);
}

static char *record_training(const char *flag, const char *value)
{
    g_autofree char *folder = test_folder();
    g_autofree char *job = test_installed("lib/npuprof/sim/sample-train");
    g_auto(TestRun) run = test_npuprof("record", "-o", folder, "--sim", "Ascend910B3",
                                       "--msproftx=on", "--", job, flag, value);
    test_assert_status(run, 0);
    test_assert_contains(run.out, "Top operators");
    return test_glob_one("%s/PROF_*", folder);
}

static void assert_remarked_everywhere(const char *output, const char *remark, const char *metadata)
{
    g_autofree char *ending = g_strdup_printf(",%s\n", remark);
    g_auto(GStrv) tables = test_glob("%s/*.csv", output);
    g_assert_cmpuint(g_strv_length(tables), >=, 5);
    for (char **table = tables; *table; table++) {
        g_autofree char *text = test_read(*table, NULL);
        test_assert_contains(text, ",Remark\n");
        g_assert_true(g_str_has_suffix(text, ending));
    }
    g_autofree char *title = g_strdup_printf("This capture is %s\n", remark);
    g_auto(GStrv) timelines = test_glob("%s/*_[0-9]*.json", output);
    for (char **path = timelines; *path; path++) {
        g_autoptr(sqlite3) timeline = content_of_timeline(*path);
        assert_query(timeline, "SELECT name FROM placed WHERE thread = 'Capture'", title);
    }
    g_autoptr(sqlite3) database = output_database(output);
    assert_query(database, "SELECT DISTINCT name FROM META_DATA WHERE name LIKE 'NPUPROF%'",
                 metadata);
    assert_perfetto_equals_json(output);
}

static goffset size_of(const char *output, const char *pattern)
{
    g_autofree char *path = test_glob_one("%s/%s", output, pattern);
    GStatBuf status;
    g_assert_no_errno(g_stat(path, &status));
    return status.st_size;
}

static void test_simulated_job(const void *flag)
{
    g_autofree char *capture = record_training(flag, NULL);
    g_auto(Exported) exported = export(capture, 0, NULL, NULL);
    test_assert_contains(exported.run.out, "(simulated)");
    assert_remarked_everywhere(exported.output, "simulated", "NPUPROF_SIMULATED\n");
    g_assert_cmpint(5 * size_of(exported.output, "*.pftrace"), <=,
                    size_of(exported.output, "msprof_[0-9]*.json"));
}

static void test_damage_shows_everywhere(void)
{
    g_autofree char *folder = test_folder();
    g_autofree char *capture = sample_write(folder, 3);
    g_autofree char *log = test_glob_one("%s/device_0/data/stars_soc*slice_0", capture);
    g_assert_no_errno(truncate(log, 6 * 64 - 10));
    g_auto(Exported) exported = export(capture, 3, NULL, NULL);
    test_assert_contains(exported.run.out, "INCOMPLETE");
    test_assert_contains(exported.run.out, "Damaged");
    test_assert_contains(exported.run.err, "stars_soc.data.0.slice_0, offset 320");
    g_autofree char *account = output_text(exported.output, "completeness", "txt");
    test_assert_contains(account, "stars_soc.data.0.slice_0, offset 320");
    assert_csv_has(exported.output, "op_summary", ",Op2,");
    assert_remarked_everywhere(exported.output, "incomplete", "NPUPROF_INCOMPLETE\n");
}

static void test_undecoded_stream(void)
{
    g_autofree char *folder = test_folder();
    g_autofree char *capture = sample_write(folder, 1);
    test_write_in(capture, "device_0/data/new\033[2J.data.0.slice_0", "12345");
    g_auto(Exported) exported = export(capture, 0, NULL, NULL);
    test_assert_contains(exported.run.out,
                         "Collected but not decoded: device_0/new?[2J.data (5 bytes)");
    g_assert_null(strchr(exported.run.out, '\033'));
}

static void test_names_stay_text(void)
{
    g_autofree char *folder = test_folder();
    Builder builder = sample_begin(folder, 0);
    builder_launch(&builder, US, (TaskId){1, 1}, "=cmd|'x',\"</script>\\\033[2J\xff算子");
    builder_run(&builder, (NpSpan){2 * US, 3 * US}, (TaskId){1, 1});
    builder_counters(&builder, (NpSpan){2 * US, 3 * US}, (TaskId){1, 1}, NP_NONE, 100, false);
    g_autofree char *capture = builder_close(&builder);
    g_auto(Exported) exported = export(capture, 0, NULL, NULL);

    static const char stored[] = "=cmd|'x',\"</script>\\\033[2J\uFFFD算子\n";
    assert_csv_has(exported.output, "op_summary", ",\"'=cmd|'x',\"\"</script>\\?[2J");
    g_autofree char *json = output_text(exported.output, "msprof", "json");
    g_assert_null(strpbrk(json, "<\033"));
    g_autoptr(sqlite3) timeline = output_timeline(exported.output);
    assert_query(timeline, "SELECT name FROM placed WHERE thread = 'Stream 1' AND ph = 'X'",
                 stored);
    g_autoptr(sqlite3) database = output_database(exported.output);
    assert_query(database, "SELECT value FROM COMPUTE_TASK_INFO JOIN STRING_IDS ON id = name",
                 stored);
    assert_perfetto_equals_json(exported.output);
}

static void test_filters(void)
{
    static const char *const flags[][2] = {
        {"--step=2-3"}, {"--from=205us", "--to=0.38ms"}, {"--step=2-3", "--device=0,4"}};
    g_autofree char *folder = test_folder();
    g_autofree char *capture = sample_write(folder, 5);
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++) {
        g_auto(Exported) exported = export(capture, 0, flags[i][0], flags[i][1]);
        assert_csv_has(exported.output, "op_statistic", ",2,50,20,25,30,100\n");
        assert_csv_has(exported.output, "api_statistic", ",launch,0.2,2,");
        g_autoptr(sqlite3) timeline = output_timeline(exported.output);
        assert_query(
            timeline,
            "SELECT name FROM placed WHERE process = 'Ascend Hardware' AND ph = 'X' ORDER BY ts",
            "Iteration 2\nOp2\nIteration 3\nOp3\n");
        g_autoptr(sqlite3) database = output_database(exported.output);
        assert_query(database,
                     "SELECT t.taskId, a.startNs " SINCE_START
                     " FROM TASK t JOIN CANN_API a USING (connectionId)",
                     "2|210000\n3|310000\n");
        assert_perfetto_equals_json(exported.output);
    }
}

static GStrv table_lines(const Exported *exported, const char *kind)
{
    g_autofree char *text = output_text(exported->output, kind, "csv");
    return g_strsplit(g_strchomp(text), "\n", -1);
}

/* A graph's replays have the same task ids, so only their order tells their records apart. */
static void test_filters_narrow_plugin_tables(void)
{
    enum {
        STEPS = 3
    };
    g_autofree char *folder = test_folder();
    g_autofree char *job = test_installed("lib/npuprof/sim/sample-train");
    g_auto(TestRun) run =
        test_npuprof("record", "-o", folder, "--no-summary", "--sim", "Ascend910B3", "--l2=on",
                     "--sys-hardware-mem=on", "--host-sys=mem", "--host-sys-usage=mem", "--", job,
                     "--steps=3", "--graph");
    test_assert_status(run, 0);
    g_autofree char *capture = test_glob_one("%s/PROF_*", folder);
    g_auto(Exported) whole = export(capture, 0, NULL, NULL);
    g_auto(Exported) step = export(capture, 0, "--step=2", NULL);
    g_auto(GStrv) all = table_lines(&whole, "l2_cache"), some = table_lines(&step, "l2_cache");
    guint in_a_step = (g_strv_length(all) - 1) / STEPS;
    g_assert_cmpuint(in_a_step, >, 0);
    g_assert_cmpuint(g_strv_length(some) - 1, ==, in_a_step);
    for (guint i = 1; i <= in_a_step; i++)
        g_assert_cmpstr(some[i], ==, all[in_a_step + i]);

    g_auto(Exported) late = export(capture, 0, "--from=1000s", NULL);
    assert_csv_has(late.output, "hbm", ",Average,N/A,N/A");
    assert_csv_has(late.output, "host_mem_usage", ",N/A,N/A");
    assert_csv_has(late.output, "sys_mem", "N/A,N/A,N/A,N/A,N/A,N/A");
    g_auto(GStrv) memory = table_lines(&whole, "host_mem_usage");
    g_assert_null(strstr(memory[1], ",N/A,N/A"));
}

static void test_devices_share_files(void)
{
    g_setenv("NPUPROF_SIM_DEVICES", "2", TRUE);
    g_autofree char *capture = record_training("--devices=2", "--steps=1");
    g_unsetenv("NPUPROF_SIM_DEVICES");
    g_auto(Exported) both = export(capture, 0, NULL, NULL);
    assert_csv_has(both.output, "op_summary", "\n0,");
    assert_csv_has(both.output, "op_summary", "\n1,");

    g_auto(Exported) one = export(capture, 0, "--device=1", NULL);
    g_autofree char *summary = output_text(one.output, "op_summary", "csv");
    g_assert_null(strstr(summary, "\n0,"));
    g_assert_null(strstr(one.run.out, "not decoded"));
    g_autoptr(sqlite3) timeline = output_timeline(one.output);
    assert_query(timeline, "SELECT DISTINCT label FROM placed ORDER BY 1", "CPU\nNPU 1\n");
    g_autoptr(sqlite3) database = output_database(one.output);
    assert_query(database, "SELECT DISTINCT deviceId FROM TASK", "1\n");
}

static void test_iteration_phases(void)
{
    static const uint16_t points[] = {0, 2, 10000, 10001, 3, 1};
    g_autofree char *folder = test_folder();
    Builder builder = sample_begin(folder, 0);
    builder_launch(&builder, US, (TaskId){1, 1}, "Op");
    builder_run(&builder, (NpSpan){2 * US, 3 * US}, (TaskId){1, 1});
    builder_counters(&builder, (NpSpan){2 * US, 3 * US}, (TaskId){1, 1}, NP_NONE, 100, false);
    for (int i = 0; i < 12; i++)
        builder_keypoint(&builder, 10 * US * (i + 1), points[i % 6], i / 6 + 1, 7);
    g_autofree char *capture = builder_close(&builder);
    g_auto(Exported) exported = export(capture, 0, NULL, NULL);

    assert_csv_has(exported.output, "step_trace",
                   "\n0,2,1767225600000080.000\t,1767225600000110.000\t,1767225600000120.000\t,"
                   "50.000,30.000,10.000,20.000,7,1767225600000090.000\t,10.000\n");
    g_autoptr(sqlite3) timeline = output_timeline(exported.output);
    assert_query(timeline,
                 "SELECT ph, name, dur FROM placed WHERE thread = 'Step Trace(Model ID:7)'"
                 " AND ts " SINCE_START " BETWEEN 50000 AND 100000 ORDER BY ts, ph",
                 "X|Iteration Refresh 1|10000\ns|Data_aug Bound 1|NULL\nX|Iteration 2|50000\n"
                 "X|FP_BP Time 2|30000\nf|Data_aug Bound 1|NULL\nX|Reduce_2_0|10000\n");
    /* Perfetto reads an id as a hex number of 64 bits. */
    assert_query(timeline, "SELECT max(length(flow)) <= 16 FROM placed WHERE name LIKE 'Data_aug%'",
                 "1\n");
    assert_perfetto_equals_json(exported.output);
}

/* Perfetto pairs ends by nesting, so slices that overlap must not share a track. */
static void test_overlapping_slices(void)
{
    g_autofree char *folder = test_folder();
    Builder builder = sample_begin(folder, 1);
    for (int i = 0; i < 500; i++) {
        int64_t start = US * g_test_rand_int_range(1, 60);
        /* Each has its own item, since calls that are equal byte for byte count as damage. */
        builder_call(&builder, NP_LEVEL_ACL, TYPE_ACL_NN,
                     (NpSpan){start, start + US * g_test_rand_int_range(0, 20)}, i);
    }
    g_autofree char *capture = builder_close(&builder);
    g_auto(Exported) exported = export(capture, 0, NULL, NULL);
    assert_perfetto_equals_json(exported.output);
}

static void test_links_of_collectives(void)
{
    g_autofree char *capture = test_reference("captures/synthetic/910B-training");
    if (!capture)
        return;
    g_auto(Exported) exported = export(capture, 0, NULL, NULL);
    /* Four copies of 8 KiB, whose times add up to this in the vendor's timeline. */
    assert_csv_has(exported.output, "communication_links",
                   "\n0,group_name_0,0,1,SDMA,HCCS,4,32768,35.08,0.934\n");
}

/* The simulated HCCL does not name this kind itself. */
static void test_hccl_names_its_records(void)
{
    g_autofree char *capture = record_training("--steps=1", NULL);
    g_autofree char *path = test_glob_one("%s/host/data/*type_info_dic.slice_0", capture);
    g_autofree char *types = test_read(path, NULL);
    test_assert_contains(types, "10000_12:mc2_comm_info\n");
}

/* Returns the flag that makes the command load it. */
static char *install_weather_module(void)
{
    g_autofree char *folder = test_folder();
    g_autofree char *library = g_build_filename(folder, "weather.so", NULL);
    g_auto(TestRun) copy =
        test_run(NULL, (const char *[]){"install", WEATHER_MODULE, library, NULL});
    test_assert_status(copy, 0);
    test_write_in(folder, "weather.ini", "[plugin]\nkind = module\ndescription = A test\n");
    g_autofree char *settings = g_strdup_printf("[plugins]\npath = %s\n", folder);
    test_write_in(folder, "settings", settings);
    return g_strdup_printf("--config=%s/settings", folder);
}

static void test_plugin_tables(void)
{
    g_autofree char *config = install_weather_module();
    g_autofree char *folder = test_folder();
    g_autofree char *capture = sample_write(folder, 2);
    test_write_in(capture, "device_0/data/weather.data.0.slice_0", "150000 41.26 1\n2500");
    test_write_in(capture, "device_0/data/weather.data.0.slice_1", "00 nan 9\n");
    g_auto(Exported) whole = export(capture, 0, config, NULL);
    g_autofree char *table = output_text(whole.output, "weather", "csv");
    g_assert_cmpstr(table, ==,
                    "Device_id,Time,Degrees,Operator,Host\n"
                    "0,1767225600000150.000\t,41.3,Op1,test\n"
                    "0,1767225600000250.000\t,N/A,N/A,test\n");
    g_autoptr(sqlite3) timeline = output_timeline(whole.output);
    assert_query(timeline,
                 "SELECT label, name, key, value, ts " SINCE_START
                 " FROM placed JOIN args ON event = id WHERE process = 'Weather'",
                 "NPU 0|Die|Degrees|41.26|150000\n");
    assert_perfetto_equals_json(whole.output);

    g_auto(Exported) part = export(capture, 0, config, "--step=2");
    assert_csv_has(part.output, "weather", "Host\n0,1767225600000250.000");

    test_write_in(capture, "device_0/data/weather.data.0.slice_2", "1 2 3\njunk\n");
    g_auto(Exported) damaged = export(capture, 3, config, NULL);
    test_assert_contains(damaged.run.err, "weather.data.0.slice_2, offset 6: no time");
    assert_remarked_everywhere(damaged.output, "incomplete", "NPUPROF_INCOMPLETE\n");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_data_func("/export/contents/simulated-job", "--steps=2", test_simulated_job);
    g_test_add_data_func("/export/contents/simulated-graph", "--graph", test_simulated_job);
    g_test_add_func("/export/contents/damage-shows-everywhere", test_damage_shows_everywhere);
    g_test_add_func("/export/contents/undecoded-stream", test_undecoded_stream);
    g_test_add_func("/export/contents/names-stay-text", test_names_stay_text);
    g_test_add_func("/export/contents/filters", test_filters);
    g_test_add_func("/export/contents/filters-narrow-plugin-tables",
                    test_filters_narrow_plugin_tables);
    g_test_add_func("/export/contents/devices-share-files", test_devices_share_files);
    g_test_add_func("/export/contents/iteration-phases", test_iteration_phases);
    g_test_add_func("/export/contents/overlapping-slices", test_overlapping_slices);
    g_test_add_func("/export/contents/links-of-collectives", test_links_of_collectives);
    g_test_add_func("/export/contents/hccl-names-its-records", test_hccl_names_its_records);
    g_test_add_func("/export/contents/plugin-tables", test_plugin_tables);
    return g_test_run();
}
