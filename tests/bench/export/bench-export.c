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

enum {
    ROUNDS = 7
};

static const Workload large = {"200,000 tasks", 200000, 1, 1, 50};
static const Workload huge = {"2 million tasks", 2000000, 1, 1, 50};
static const Workload giant = {"20 million tasks", 20000000, 1, 1, 50};
static const Workload threaded = {"200,000 tasks from 2,000 threads", 200000, 2000, 1, 50};

static const char *program, *ours;

static BenchRun run_well(const char *const *environment, const char *const *argv)
{
    BenchRun run = bench_run(environment, argv);
    if (run.status != 0)
        g_error("%s %s gave status %d", argv[0], argv[1], run.status);
    return run;
}

/* `formats` is NULL for a report in place of an export. `option` may be NULL. */
typedef struct {
    const char *npuprof, *capture, *formats, *option;
} Command;

static BenchRun run_command(const Command *command)
{
    if (!command->formats)
        return run_well(NULL, (const char *[]){command->npuprof, "report", command->capture,
                                               command->option, NULL});
    g_autofree char *output = test_folder();
    BenchRun run =
        run_well(NULL, (const char *[]){command->npuprof, "export", command->capture, "-o", output,
                                        "--only", command->formats, command->option, NULL});
    test_remove(output);
    return run;
}

/*
 * Gives each command's median time and highest peak. They take turns, so that a machine whose speed
 * drifts treats them alike.
 */
static void time_in_turn(const Command *commands, size_t count, size_t rounds, BenchRun *results)
{
    g_autofree double *seconds = g_new(double, (count * rounds));
    memset(results, 0, count * sizeof *results);
    for (size_t round = 0; round < rounds; round++) {
        for (size_t i = 0; i < count; i++) {
            BenchRun run = run_command(&commands[i]);
            seconds[i * rounds + round] = run.seconds;
            results[i].peak_mib = MAX(results[i].peak_mib, run.peak_mib);
        }
    }
    for (size_t i = 0; i < count; i++)
        results[i].seconds = bench_median(&seconds[i * rounds], rounds);
}

static BenchRun time_export(const char *capture, const char *formats, size_t rounds)
{
    BenchRun run;
    time_in_turn(&(Command){ours, capture, formats}, 1, rounds, &run);
    return run;
}

static BenchRun report_export(const char *capture, const char *formats, size_t rounds,
                              const char *goal)
{
    const char *baseline = g_getenv("NPUPROF_BENCH_BASELINE");
    const Command commands[] = {{ours, capture, formats}, {baseline, capture, formats}};
    BenchRun runs[G_N_ELEMENTS(commands)];
    time_in_turn(commands, baseline ? 2 : 1, rounds, runs);
    bench_result(formats ?: "report", runs[0].seconds * 1000, "ms", "peak %4.0f MiB  %s",
                 runs[0].peak_mib, goal);
    if (baseline)
        bench_result("  the baseline", runs[1].seconds * 1000, "ms",
                     "peak %4.0f MiB  %.2f times our time", runs[1].peak_mib,
                     runs[1].seconds / runs[0].seconds);
    return runs[0];
}

/* The analyzer writes into the capture, so it gets a copy. */
static void report_vendor(const char *capture, const char *what, BenchRun our_run)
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
                     run.peak_mib, run.seconds / our_run.seconds);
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
    report_export(capture, NULL, ROUNDS, SUMMARIES_GOAL);
    report_export(capture, SUMMARIES, ROUNDS, SUMMARIES_GOAL);
    report_export(capture, "timeline", ROUNDS, "");
    report_export(capture, "db", ROUNDS, "");
    report_export(capture, "perfetto", ROUNDS, "");
    report_export(capture, USUAL, ROUNDS, USUAL_GOAL);
    test_remove(capture);
}

static void bench_huge(void)
{
    static const char *const formats[] = {NULL, SUMMARIES, "timeline", USUAL, "perfetto"};
    g_autofree char *folder = test_folder();
    run_well(NULL, (const char *[]){program, "write", large.title, folder, NULL});
    g_autofree char *capture = write_workload(&huge);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        BenchRun tenth = time_export(folder, formats[i], 3);
        BenchRun run = time_export(capture, formats[i], 1);
        bench_result(formats[i] ?: "report", run.seconds * 1000, "ms",
                     "peak %4.0f MiB  %.1f times a tenth's; goal 12, 128 MB", run.peak_mib,
                     run.seconds / tenth.seconds);
    }
    test_remove(capture);
    test_remove(folder);
}

/* It needs 70 GB of disk, so it runs only when it is named. */
static void bench_giant(void)
{
    g_autofree char *capture = write_workload(&giant);
    report_export(capture, NULL, 1, "goal 128 MB");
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
    report_export(capture, NULL, ROUNDS, SUMMARIES_GOAL);
    report_vendor(capture, SUMMARIES, report_export(capture, SUMMARIES, ROUNDS, SUMMARIES_GOAL));
    report_vendor(capture, "timeline", report_export(capture, USUAL, ROUNDS, USUAL_GOAL));
    report_export(capture, "perfetto", ROUNDS, "");
    test_remove(folder);
}

static void bench_step(void)
{
    static const char *const formats[] = {NULL, SUMMARIES, USUAL};
    bench_heading("Simulated job: one step of 1,000");
    g_autofree char *folder = test_folder();
    record_job(folder, 0, "--steps=1000", "--layers=10");
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        const Command commands[] = {{ours, folder, formats[i], "--step=500"},
                                    {ours, folder, formats[i]}};
        BenchRun runs[G_N_ELEMENTS(commands)];
        time_in_turn(commands, G_N_ELEMENTS(commands), ROUNDS, runs);
        bench_result(formats[i] ?: "report", runs[0].seconds * 1000, "ms",
                     "the whole takes %.0f ms, %.1f times as long; goal 20", runs[1].seconds * 1000,
                     runs[1].seconds / runs[0].seconds);
    }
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
    } sections[] = {{"real", bench_real}, {"large", bench_large}, {"huge", bench_huge},
                    {"job", bench_job},   {"step", bench_step},   {"shapes", bench_shapes}};

    bench_init(&argc, &argv);
    program = argv[0];
    ours = test_installed("bin/npuprof");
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
