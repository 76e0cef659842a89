/* Many ranks: the straggler, clocks, who is missing, and results merged from shards. */
#include <math.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/strv.h"
#include "export/sample.h"
#include "report/jobs.h"
#include "report/ranks/matching.h"
#include "report/statistics.h"

#define SMALL "--steps=2", "--layers=2"

/* As if that rank's host had its wall clock set wrong. */
static void skew_clock(const char *folder, unsigned rank, int64_t skew_us)
{
    static const char *const keys[] = {"collectionTimeBegin", "collectionTimeEnd"};
    g_auto(GStrv) files = test_glob("%s/rank%u/PROF_*/*/*_info*", folder, rank);
    for (char **file = files; *file; file++) {
        g_autoptr(json_object) info =
            g_str_has_suffix(*file, ".done") ? NULL : json_object_from_file(*file);
        for (size_t i = 0; info && i < G_N_ELEMENTS(keys); i++) {
            const char *time = json_text_of(info, keys[i]);
            g_autofree char *skewed = g_strdup_printf("%lld", strtoll(time, NULL, 10) + skew_us);
            if (*time)
                np_json_set_text(info, keys[i], skewed);
        }
        if (info)
            g_assert_cmpint(json_object_to_file(*file, info), ==, 0);
    }
}

static void test_straggler_among_64(void)
{
    enum {
        RANKS = 64,
        MOST_SKEW_US = 30000000
    };
    g_autofree char *folder = jobs_new(RANKS, OPTIONS(SMALL, "--straggler=41"));
    g_autoptr(json_object) true_clocks = report_of(0, folder);
    int64_t skews_us[RANKS];
    for (unsigned rank = 0; rank < RANKS; rank++)
        skew_clock(folder, rank,
                   skews_us[rank] = g_test_rand_int_range(-MOST_SKEW_US, MOST_SKEW_US));

    g_autoptr(json_object) report = report_of(0, folder);
    assert_json(report, "/ranks/straggler", "41");
    assert_json(report, "/ranks/missing", "[]");
    assert_json(report, "/findings/0/id", "\"straggler\"");
    for (unsigned rank = 0; rank < RANKS; rank++) {
        json_object *row = np_json_at(at(report, "/ranks/rows"), rank);
        json_object *unskewed = np_json_at(at(true_clocks, "/ranks/rows"), rank);
        g_assert_cmpint(np_json_integer(row, "rank"), ==, rank);
        g_assert_cmpint(np_json_integer(row, "clock_offset_ns") -
                            np_json_integer(unskewed, "clock_offset_ns"),
                        ==, (skews_us[rank] - skews_us[0]) * NP_NS_PER_US);
    }
    g_auto(TestRun) run = test_npuprof("report", folder);
    test_assert_contains(run.out, "Straggler. Rank 41 ");
    test_assert_contains(run.out, "with an uncertainty of");
    g_autoptr(json_object) alone = report_of(0, folder, "--rank=41");
    assert_json(alone, "/ranks", "null");
    assert_json(alone, "/captures/0/devices/0/rank", "41");
}

static void test_missing_and_incomplete(void)
{
    g_autofree char *folder = jobs_new(6, OPTIONS(SMALL));
    for (unsigned rank = 4; rank < 6; rank++) {
        g_autofree char *gone = test_glob_one("%s/rank%u", folder, rank);
        test_remove(gone);
    }
    g_autofree char *log = test_glob_one("%s/rank1/PROF_*/device_0/data/stars_soc*slice_0", folder);
    g_assert_no_errno(truncate(log, 3000));
    g_auto(GStrv) metadata = test_glob("%s/rank2/PROF_*/*/info.json*", folder);
    for (char **file = metadata; *file; file++)
        test_remove(*file);

    g_autoptr(json_object) report = report_of(3, folder);
    assert_json(report, "/ranks/missing", "[2,4,5]");
    assert_json(report, "/ranks/incomplete", "[1]");
    assert_json(report, "/ranks/straggler", "null");
    test_assert_contains(np_json_as_text(at(report, "/unreadable/0/path")), "/rank2/");
    g_auto(TestRun) run = test_npuprof("report", folder);
    test_assert_contains(run.out, "No capture of rank: 2, 4-5\nIncomplete capture of rank: 1\n");
}

static sqlite3 *merged_timeline(const char *folder, json_object **report)
{
    g_autofree char *output = test_folder(), *path = g_build_filename(output, "all.json", NULL);
    *report = report_of(0, folder, "--timeline", path);
    return content_of_timeline(path);
}

static void test_timeline(void)
{
    g_autofree char *folder = jobs_new(3, OPTIONS(SMALL)), *results = test_folder();
    skew_clock(folder, 1, 7000000);
    g_autoptr(json_object) report = NULL;
    g_autoptr(sqlite3) timeline = merged_timeline(folder, &report);
    assert_query(
        timeline,
        "SELECT process, count(*) FROM placed WHERE name = 'layer0/qkv' AND process LIKE "
        "'%Hardware' GROUP BY 1",
        "Rank 0: Ascend Hardware|2\nRank 1: Ascend Hardware|2\nRank 2: Ascend Hardware|2\n");
    assert_query(
        timeline,
        "SELECT process FROM placed WHERE name LIKE 'Shifted by %, uncertainty %' ORDER BY 1",
        "Rank 1: Clock\nRank 2: Clock\n");
    assert_query(
        timeline,
        "SELECT max(n) FROM (SELECT count(*) AS n FROM placed WHERE ph = 's' GROUP BY flow)",
        "1\n");
    /* Perfetto reads an id as a hexadecimal number of 64 bits. */
    assert_query(timeline, "SELECT max(length(flow)) <= 16 FROM placed", "1\n");
    g_autofree char *apart =
        g_strdup_printf("SELECT count(*), max(abs(a.ts + a.dur - b.ts - b.dur)) <= %.0f FROM "
                        "placed a JOIN placed b USING (name)"
                        " WHERE name LIKE 'hcom_allReduce%%' AND a.process = 'Rank 0: "
                        "Communication' AND b.process LIKE '%%: Communication'",
                        number_at(report, "/ranks/clock/uncertainty_ns"));
    assert_query(timeline, apart, "12|1\n");

    g_auto(TestRun) export = test_npuprof("export", folder, "-o", results, "--only", "summary");
    test_assert_status(export, 0);
    test_remove(folder);
    g_autoptr(json_object) merged = NULL;
    g_autoptr(sqlite3) steps = merged_timeline(results, &merged);
    assert_query(steps,
                 "SELECT count(*), count(DISTINCT process) FROM placed WHERE name LIKE 'Step %'",
                 "6|3\n");
}

/* The captures are gone by the time that the results are merged. */
static void assert_same_as_single(const char *folder, const char *results)
{
    g_auto(TestRun) single = test_npuprof("report", "--json", folder);
    test_assert_contains(single.out, "\"straggler\": 3");
    test_remove(folder);
    g_auto(TestRun) merged = test_npuprof("report", "--json", results);
    test_assert_status(merged, 0);
    g_assert_cmpstr(merged.out, ==, single.out);
}

static void test_shards(void)
{
    g_autofree char *folder = jobs_new(5, OPTIONS(SMALL, "--straggler=3")),
                    *results = test_folder();
    g_auto(TestRun) first =
        test_npuprof("export", folder, "-o", results, "--only", "summary", "--shard", "0/2");
    test_assert_status(first, 0);
    g_autoptr(json_object) half = report_of(0, results);
    assert_json(half, "/ranks/missing", "[1,3]");
    g_auto(TestRun) second =
        test_npuprof("export", folder, "-o", results, "--only", "summary", "--shard", "1/2");
    test_assert_status(second, 0);
    assert_same_as_single(folder, results);
}

static void test_open_mpi(void)
{
    g_autofree char *mpirun = program_or_skip("mpirun.openmpi");
    if (!mpirun)
        return;
    g_autofree char *folder = jobs_new(5, OPTIONS(SMALL, "--straggler=3")),
                    *results = test_folder();
    g_autofree char *npuprof = test_installed("bin/npuprof");
    g_autoptr(GPtrArray) command = np_strv_new();
    np_strv_add(command, mpirun);
    if (geteuid() == 0)
        np_strv_add(command, "--allow-run-as-root");
    np_strv_add(command, "--mca", "plm", "isolated", "--host", "localhost:2", "--oversubscribe",
                "-n", "2", npuprof, "export", folder, "-o", results, "--only", "summary", "--shard",
                "auto");
    g_auto(GStrv) argv = np_strv_end(command);
    g_auto(TestRun) run = test_run(NULL, (const char *const *)argv);
    test_assert_status(run, 0);
    g_auto(GStrv) exported = g_strsplit(run.out, " files in ", -1);
    g_assert_cmpuint(g_strv_length(exported) - 1, ==, 5);
    assert_same_as_single(folder, results);
}

static void test_devices_of_one_process(void)
{
    g_setenv("NPUPROF_SIM_DEVICES", "3", TRUE);
    g_autofree char *folder = jobs_new(1, OPTIONS(SMALL, "--devices=3", "--straggler=1"));
    g_unsetenv("NPUPROF_SIM_DEVICES");
    g_autoptr(json_object) report = report_of(0, folder);
    assert_json(report, "/ranks/expected", "3");
    assert_json(report, "/ranks/repeated", "[]");
    assert_json(report, "/ranks/straggler", "1");
}

/* Enough collectives that each rank keeps only a sample. */
static void test_sampled_collectives(void)
{
    g_autofree char *folder = jobs_new(2, OPTIONS("--tasks=70000", "--layers=1", "--straggler=1"));
    g_autoptr(json_object) report = report_of(0, folder);
    assert_json(report, "/ranks/straggler", "1");
    g_assert_cmpfloat(number_at(report, "/ranks/rows/1/compared"), <,
                      number_at(report, "/captures/1/devices/0/collectives"));
    double lost_ns =
        number_at(report, "/ranks/rows/0/wait_ns") - number_at(report, "/ranks/rows/1/wait_ns");
    g_assert_cmpfloat_with_epsilon(number_at(report, "/ranks/rows/1/delay_ns") / lost_ns, 1, 0.1);
}

/* Each text is a device's sample, as in a digest. The first is the reference. */
static NpStanding *match(const char *const *texts)
{
    guint count = g_strv_length((char **)texts);
    g_autofree NpRankSample *ranks = g_new0(NpRankSample, count);
    for (guint i = 0; i < count; i++) {
        g_autoptr(json_object) parsed = json_tokener_parse(texts[i]);
        NpCollectiveSample *sample = np_record_new(&np_collective_sample_schema);
        np_record_from_json(&np_collective_sample_schema, sample, parsed);
        ranks[i].sample = sample;
    }
    NpStanding *standings = g_new(NpStanding, count);
    g_assert_true(np_match_collectives(ranks, count, 0, standings));
    for (guint i = 0; i < count; i++)
        np_record_free(&np_collective_sample_schema, (void *)ranks[i].sample);
    return standings;
}

/* 0 shares collectives with 2, 2 with 1, and 3 with nobody. */
static void test_chain_of_groups(void)
{
    // clang-format off
    g_autofree NpStanding *standings = match(
        OPTIONS("{'keys':[1,2], 'ends_ns':[1000,2000], 'durations_ns':[60,60], 'waits_ns':[50,50]}",
                "{'keys':[3], 'ends_ns':[100], 'durations_ns':[30], 'waits_ns':[0]}",
                "{'keys':[1,2,3],'ends_ns':[1502,2498,3000],'durations_ns':[20,20,37],'waits_ns':[10,10,7]}",
                "{'keys':[9], 'ends_ns':[5], 'durations_ns':[1], 'waits_ns':[0]}"));
    // clang-format on
    g_assert_cmpfloat(standings[2].shift_ns, ==, -500);
    g_assert_cmpfloat(standings[2].uncertainty_ns, ==, 10 + 2);
    g_assert_cmpfloat(standings[1].shift_ns, ==, 2400);
    g_assert_cmpfloat(standings[1].uncertainty_ns, ==, 12 + 30);
    g_assert_true(isnan(standings[3].shift_ns) && isnan(standings[3].delay_ns));
    g_assert_cmpfloat(standings[0].delay_ns, ==, 0);
    g_assert_cmpfloat(standings[1].delay_ns, ==, 7);
    g_assert_cmpfloat(standings[2].delay_ns, ==, 80);
}

static void test_straggler_in_a_window(void)
{
    g_autofree char *folder = jobs_new_in_windows(4, OPTIONS("--steps=500", "--straggler=2"));
    g_autoptr(json_object) report = report_of(0, folder);
    assert_json(report, "/ranks/straggler", "2");
    assert_json(report, "/ranks/unmatched", "true");
    assert_json(report, "/ranks/clock/uncertainty_ns", "null");
    assert_json(report, "/ranks/rows/1/clock_offset_ns", "null");
    g_auto(TestRun) run = test_npuprof("report", folder);
    g_assert_null(strstr(run.out, "are aligned"));
}

enum {
    MADE_UP_RANKS = 4,
    PER_STEP = 4,
    IN_WINDOW = 200,
    NOBODY = -1
};

typedef struct {
    int straggler;
    bool windows_differ, ids_differ;
    double jitter_ns; /* Of the time between collectives. */
} MadeUpJob;

/* `ends_ns` are the job's true times. Where windows differ, all but rank 1's hold a stall. */
static NpCollectiveSample *made_up_sample(const MadeUpJob *job, int rank, const double *ends_ns)
{
    NpCollectiveSample *sample = np_record_new(&np_collective_sample_schema);
    int first = job->windows_differ ? rank * g_test_rand_int_range(1, 20) : 0;
    double rate = 1 + g_test_rand_double_range(-100e-6, 100e-6);
    for (uint64_t i = 0; i < IN_WINDOW; i++) {
        uint64_t number = first + i;
        bool waits = number % PER_STEP == 0 && job->straggler != NOBODY && rank != job->straggler;
        double wait_ns = g_test_rand_int_range(2000, 20000) + (waits ? 900e3 : 0);
        wait_ns += job->windows_differ && rank != 1 && i == 7 ? 200e6 : 0;
        g_array_append_val(sample->keys, i);
        np_doubles_add(sample->ends_ns, round((ends_ns[number] - ends_ns[first]) * rate));
        np_doubles_add(sample->waits_ns, wait_ns);
        np_doubles_add(sample->durations_ns, wait_ns + 100e3);
        np_doubles_add(sample->task_ids, (double)(number * (job->ids_differ ? 5 + rank : 5)));
    }
    return sample;
}

static void check_made_up(MadeUpJob job)
{
    double ends_ns[2 * IN_WINDOW] = {0};
    for (size_t i = 1; i < G_N_ELEMENTS(ends_ns); i++)
        ends_ns[i] = ends_ns[i - 1] + 50e6 + job.jitter_ns * g_test_rand_double();
    NpRankSample ranks[MADE_UP_RANKS];
    NpStanding standings[MADE_UP_RANKS];
    for (int rank = 0; rank < MADE_UP_RANKS; rank++)
        ranks[rank] = (NpRankSample){made_up_sample(&job, rank, ends_ns), rank * 30e9};
    g_assert_cmpint(np_match_collectives(ranks, MADE_UP_RANKS, 0, standings), ==,
                    !job.windows_differ);
    for (int rank = 0; rank < MADE_UP_RANKS; rank++) {
        double lost = standings[rank].delay_ns / (900e3 * IN_WINDOW / PER_STEP);
        g_assert_cmpfloat_with_epsilon(lost, rank == job.straggler, 0.25);
        g_assert_cmpint(!!isnan(standings[rank].shift_ns), ==, job.windows_differ && rank > 0);
        np_record_free(&np_collective_sample_schema, (void *)ranks[rank].sample);
    }
}

/* With drift and with hosts' clocks that are far apart. */
static void test_made_up_windows(void)
{
    for (int straggler = NOBODY; straggler < MADE_UP_RANKS; straggler++) {
        for (int differ = 0; differ <= 1; differ++) {
            check_made_up((MadeUpJob){straggler, differ});
            check_made_up((MadeUpJob){straggler, differ, .jitter_ns = 2e6});
            check_made_up((MadeUpJob){straggler, differ, .ids_differ = true, .jitter_ns = 2e6});
        }
    }
}

/* ThreadSanitizer and QEMU slow the host so much that a job has stalls that were not planted. */
static bool skip_where_the_host_stalls(void)
{
#ifdef __SANITIZE_THREAD__
    g_test_skip("the sanitizer slows the host so much that the job is not healthy");
#endif
    return test_skip_if_emulated("QEMU slows the host so much that the job is not healthy") ||
           g_test_failed();
}

static void test_slow_link(const void *drift)
{
    if (skip_where_the_host_stalls())
        return;
    g_setenv("NPUPROF_SIM_DRIFT_PPM", drift, TRUE);
    g_autofree char *folder = jobs_new(3, OPTIONS("--steps=4", "--layers=3", "--slow-link=1"));
    g_unsetenv("NPUPROF_SIM_DRIFT_PPM");
    for (const char *const *window = OPTIONS("--from=0s", "--step=1", "--step=3-4", "--skip=2");
         *window; window++) {
        g_autoptr(json_object) report = report_of(0, folder, *window);
        assert_json(report, "/findings/0/id", "\"slow-link\"");
        test_assert_contains(evidence_of(report, "slow-link"),
                             "Rank 1 (device 0) sends to rank 2 of its group at 5 GB/s, and the "
                             "usual HCCS link carries 20 GB/s");
    }
}

/* The clock's drift and a window's edges look like no fault. */
static void test_healthy_with_drift(const void *drift)
{
    if (skip_where_the_host_stalls())
        return;
    g_setenv("NPUPROF_SIM_DRIFT_PPM", drift, TRUE);
    g_autofree char *folder = jobs_new(3, OPTIONS("--steps=4"));
    g_unsetenv("NPUPROF_SIM_DRIFT_PPM");
    for (const char *const *window = OPTIONS("--from=0s", "--step=2", "--step=3-4", "--skip=2");
         *window; window++) {
        g_autoptr(json_object) report = report_of(0, folder, *window);
        assert_findings(report, "");
    }
}

/* The ranks run the same kernels, so all of them have the medians of one. */
static void test_healthy_job_and_its_medians(void)
{
    if (skip_where_the_host_stalls())
        return;
    g_autofree char *folder = jobs_new(3, OPTIONS("--steps=3")), *results = test_folder();
    g_auto(TestRun) export = test_npuprof("export", folder, "-o", results, "--only", "summary");
    test_assert_status(export, 0);
    g_autoptr(json_object) all = report_of(0, results), one = report_of(0, folder, "--rank=1");
    assert_findings(all, "");
    assert_json(all, "/runs", "[]");
    g_assert_cmpfloat_with_epsilon(number_at(all, "/operators/rows/0/median_ns") /
                                       number_at(one, "/operators/rows/0/median_ns"),
                                   1, 0.005);
    g_assert_cmpfloat_with_epsilon(number_at(all, "/operators/rows/0/p99_ns") /
                                       number_at(one, "/operators/rows/0/p99_ns"),
                                   1, 0.005);
}

static void test_two_jobs_in_a_folder(void)
{
    g_autofree char *first = jobs_new(2, OPTIONS(SMALL, "--straggler=1"));
    g_autofree char *second = jobs_new(2, OPTIONS(SMALL));
    g_autoptr(json_object) report = report_of(0, first, second);
    g_assert_cmpuint(np_json_length(at(report, "/runs")), ==, 2);
    assert_json(report, "/runs/1/captures", "2");
    assert_json(report, "/captures/2/run", "1");
    g_assert_true(g_str_has_suffix(second, np_json_as_text(at(report, "/runs/1/label"))));
    g_assert_null(item_with(at(report, "/findings"), "id", "straggler"));
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/report/ranks/straggler-among-64", test_straggler_among_64);
    g_test_add_func("/report/ranks/missing-and-incomplete", test_missing_and_incomplete);
    g_test_add_func("/report/ranks/timeline", test_timeline);
    g_test_add_func("/report/ranks/shards", test_shards);
    g_test_add_func("/report/ranks/open-mpi", test_open_mpi);
    g_test_add_func("/report/ranks/devices-of-one-process", test_devices_of_one_process);
    g_test_add_func("/report/ranks/sampled-collectives", test_sampled_collectives);
    g_test_add_func("/report/ranks/chain-of-groups", test_chain_of_groups);
    g_test_add_func("/report/ranks/straggler-in-a-window", test_straggler_in_a_window);
    g_test_add_func("/report/ranks/made-up-windows", test_made_up_windows);
    g_test_add_data_func("/report/ranks/slow-link-on-a-fast-clock", "100", test_slow_link);
    g_test_add_data_func("/report/ranks/slow-link-on-a-slow-clock", "-100", test_slow_link);
    g_test_add_data_func("/report/ranks/healthy-on-a-fast-clock", "100", test_healthy_with_drift);
    g_test_add_data_func("/report/ranks/healthy-on-a-slow-clock", "-100", test_healthy_with_drift);
    g_test_add_func("/report/ranks/healthy-job-and-its-medians", test_healthy_job_and_its_medians);
    g_test_add_func("/report/ranks/two-jobs-in-a-folder", test_two_jobs_in_a_folder);
    return g_test_run();
}
