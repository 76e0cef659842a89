/*
 * Times `npuprof export` from the raw capture. NPUPROF_BENCH_VENDOR_ANALYZER may name the vendor's
 * msprof.py, which then runs on the real capture and on the job. Arguments choose sections by name.
 * NPUPROF_BENCH_BASELINE may name the `npuprof` of another release, against which each time is set.
 */
#include <stdio.h>

#include "bench/analysis/workload.h"
#include "bench/bench.h"

#define SUMMARIES "summary"
#define USUAL "summary,timeline,db"
#define SUMMARIES_GOAL "goal 1.6 times as fast as 0.1.0"
#define USUAL_GOAL "goal 1.4 times as fast as 0.1.0, in 128 MB"

static const Workload large = {"200,000 tasks", 200000, 1, 1, 50};
static const Workload huge = {"2 million tasks", 2000000, 1, 1, 50};
static const Workload giant = {"20 million tasks", 20000000, 1, 1, 50};
static const Workload threaded = {"200,000 tasks from 2,000 threads", 200000, 2000, 1, 50};

static const char *program;

static BenchRun run_well(const char *const *environment, const char *const *argv)
{
    BenchRun run = bench_run(environment, argv);
    if (run.status != 0)
        g_error("%s %s gave status %d", argv[0], argv[1], run.status);
    return run;
}

/* The median time and the highest peak. */
static BenchRun time_command(const char *npuprof, const char *capture, const char *formats,
                             size_t rounds)
{
    g_autofree double *seconds = g_new(double, rounds);
    BenchRun result = {0};
    for (size_t i = 0; i < rounds; i++) {
        g_autofree char *output = test_folder();
        BenchRun run = run_well(NULL, (const char *[]){npuprof, "export", capture, "-o", output,
                                                       "--only", formats, NULL});
        seconds[i] = run.seconds;
        result.peak_mib = MAX(result.peak_mib, run.peak_mib);
        test_remove(output);
    }
    result.seconds = bench_median(seconds, rounds);
    return result;
}

static BenchRun time_export(const char *capture, const char *formats, size_t rounds)
{
    g_autofree char *npuprof = test_installed("bin/npuprof");
    return time_command(npuprof, capture, formats, rounds);
}

static BenchRun report_export(const char *capture, const char *formats, size_t rounds,
                              const char *goal)
{
    BenchRun run = time_export(capture, formats, rounds);
    bench_result(formats, run.seconds * 1000, "ms", "peak %4.0f MiB  %s", run.peak_mib, goal);
    const char *baseline = g_getenv("NPUPROF_BENCH_BASELINE");
    if (baseline) {
        BenchRun other = time_command(baseline, capture, formats, rounds);
        bench_result("  the baseline", other.seconds * 1000, "ms",
                     "peak %4.0f MiB  %.2f times our time", other.peak_mib,
                     other.seconds / run.seconds);
    }
    return run;
}

/* The analyzer writes into the capture, so it gets a copy. */
static void report_vendor(const char *capture, const char *what, BenchRun ours)
{
    const char *analyzer = g_getenv("NPUPROF_BENCH_VENDOR_ANALYZER");
    if (!analyzer)
        return;
    g_autofree char *folder = test_folder();
    g_autofree char *copy = g_build_filename(folder, "PROF_copy", NULL);
    run_well(NULL, (const char *[]){"cp", "-r", "--no-preserve=mode", capture, copy, NULL});
    BenchRun run =
        run_well(NULL, (const char *[]){"python3", analyzer, "export", what, "-dir", copy, NULL});
    /* It exits with 0 even when it has written nothing. */
    g_auto(GStrv) written =
        test_glob("%s/mindstudio_profiler_output/%s", copy,
                  g_str_equal(what, SUMMARIES) ? "op_summary*" : "msprof_[0-9s]*.json");
    g_autofree char *name = g_strdup_printf("the vendor's analyzer, %s", what);
    if (written[0])
        bench_result(name, run.seconds * 1000, "ms", "peak %4.0f MiB  %.0f times our time",
                     run.peak_mib, run.seconds / ours.seconds);
    else
        printf("  %s: it wrote no file\n", name);
    test_remove(folder);
}

/* In a process of its own: a child's peak memory starts from its parent's. */
static char *write_workload(const Workload *workload)
{
    bench_heading(workload->title);
    g_autofree char *folder = test_folder();
    run_well(NULL, (const char *[]){program, "write", workload->title, folder, NULL});
    return test_glob_one("%s/PROF_*", folder);
}

static void bench_real(void)
{
    g_autofree char *folder = test_source("../shared/captures/real/910B-torch-matmul");
    bench_heading("A capture from a real 910B");
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR)) {
        puts("  skipped: the reference captures are not beside the checkout");
        return;
    }
    g_autofree char *capture = test_glob_one("%s/PROF_*", folder);
    report_vendor(capture, SUMMARIES, report_export(capture, SUMMARIES, 15, "goal 20 ms"));
    report_vendor(capture, "timeline", report_export(capture, "timeline", 15, ""));
    report_export(capture, "db", 15, "");
    report_export(capture, "perfetto", 15, "");
    report_export(capture, USUAL, 15, "");
}

static void bench_large(void)
{
    g_autofree char *capture = write_workload(&large);
    report_export(capture, SUMMARIES, 3, SUMMARIES_GOAL);
    report_export(capture, "timeline", 3, "");
    report_export(capture, "db", 3, "");
    report_export(capture, "perfetto", 3, "");
    report_export(capture, USUAL, 3, USUAL_GOAL);
    test_remove(capture);
}

static void bench_huge(void)
{
    static const char *const formats[] = {SUMMARIES, "timeline", USUAL, "perfetto"};
    g_autofree char *folder = test_folder();
    run_well(NULL, (const char *[]){program, "write", large.title, folder, NULL});
    g_autofree char *capture = write_workload(&huge);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        BenchRun tenth = time_export(folder, formats[i], 3);
        BenchRun run = time_export(capture, formats[i], 1);
        bench_result(formats[i], run.seconds * 1000, "ms",
                     "peak %4.0f MiB  %.1f times a tenth's; goal 12, 128 MB", run.peak_mib,
                     run.seconds / tenth.seconds);
    }
    test_remove(capture);
    test_remove(folder);
}

/* It needs 70 GB of disk, so it runs only when it is named. */
static void bench_giant(void)
{
    g_autofree char *capture = write_workload(&giant), *npuprof = test_installed("bin/npuprof");
    BenchRun run = run_well(NULL, (const char *[]){npuprof, "report", capture, NULL});
    bench_result("report", run.seconds * 1000, "ms", "peak %4.0f MiB", run.peak_mib);
    report_export(capture, SUMMARIES, 1, "goal 128 MB");
    report_export(capture, USUAL, 1, "goal 128 MB");
    test_remove(capture);
}

static void report_shape(const char *capture)
{
    report_export(capture, SUMMARIES, 1, "");
    report_export(capture, USUAL, 1, "");
    report_export(capture, "perfetto", 1, "");
    test_remove(capture);
}

/* Without the command's own export, which would be most of the wait. */
static void record_job(const char *folder, unsigned rank, const char *tasks, const char *flag)
{
    g_autofree char *job = test_installed("lib/npuprof/sim/sample-train");
    g_autofree char *options =
        g_strdup_printf("{\"profiler\": {\"switch\": \"on\", \"output\": \"%s\","
                        " \"task_time\": \"l1\", \"aic_metrics\": \"PipeUtilization\"}}",
                        folder);
    g_autofree char *path = g_build_filename(folder, "acl.json", NULL);
    g_assert_true(g_file_set_contents(path, options, -1, NULL));
    g_autofree char *rank_id = g_strdup_printf("RANK_ID=%u", rank);
    run_well((const char *[]){rank_id, "RANK_SIZE=64", NULL},
             (const char *[]){job, "--acl-json", path, tasks, flag, NULL});
}

/* Unlike the made-up workloads, a recorded job has all the metadata that the vendor needs. */
static void bench_job(void)
{
    bench_heading("Simulated job: 200,000 tasks");
    g_autofree char *folder = test_folder();
    record_job(folder, 0, "--tasks=200000", NULL);
    g_autofree char *capture = test_glob_one("%s/PROF_*", folder);
    report_vendor(capture, SUMMARIES, report_export(capture, SUMMARIES, 3, SUMMARIES_GOAL));
    report_export(capture, USUAL, 3, USUAL_GOAL);
    report_export(capture, "perfetto", 3, "");
    test_remove(folder);
}

static void bench_shapes(void)
{
    static const struct {
        const char *title, *tasks, *flag;
        unsigned ranks;
    } jobs[] = {
        {"Simulated job: 200,000 tasks on 512 streams", "--tasks=200000", "--streams=512", 1},
        {"Simulated job: 200,000 tasks replayed from a graph", "--tasks=200000", "--graph", 1},
        {"Simulated job: a million tasks, each with its own name", "--tasks=1000000",
         "--names=1000000", 1},
        {"Simulated job: 64 ranks of 10,000 tasks", "--tasks=10000", NULL, 64},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
        bench_heading(jobs[i].title);
        g_autofree char *folder = test_folder();
        for (unsigned rank = 0; rank < jobs[i].ranks; rank++)
            record_job(folder, rank, jobs[i].tasks, jobs[i].flag);
        report_shape(folder);
    }
    g_autofree char *capture = write_workload(&threaded);
    report_shape(capture);
}

int main(int argc, char **argv)
{
    static const Workload *const workloads[] = {&large, &huge, &giant, &threaded};
    static const struct {
        const char *name;
        void (*run)(void);
    } sections[] = {{"real", bench_real},
                    {"large", bench_large},
                    {"huge", bench_huge},
                    {"job", bench_job},
                    {"shapes", bench_shapes}};

    bench_init(&argc, &argv);
    program = argv[0];
    for (size_t i = 0; argc == 4 && i < G_N_ELEMENTS(workloads); i++) {
        if (g_str_equal(argv[1], "write") && g_str_equal(argv[2], workloads[i]->title))
            g_free(workload_write(workloads[i], argv[3]));
    }
    if (argc == 2 && g_str_equal(argv[1], "giant"))
        bench_giant();
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        if (argc == 1 || g_strv_contains((const char *const *)argv + 1, sections[i].name))
            sections[i].run();
    }
    return 0;
}
