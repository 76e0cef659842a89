/*
 * Times the analysis alone, from the files to the rows of every table. Each step runs in a process
 * of its own, so that its peak memory is its own: `write N FOLDER` makes capture N, `read PATH`
 * reads.
 */
#include "analysis/check.h"
#include "bench/analysis/workload.h"
#include "bench/bench.h"

static const Workload workloads[] = {
    {"200,000 tasks", 200000, 1, 1, 50},
    {"2 million tasks", 2000000, 1, 1, 50},
    {"200,000 tasks from 2,000 threads", 200000, 2000, 1, 50},
    {"200,000 tasks on 2,000 streams", 200000, 1, 2000, 50},
    {"200,000 tasks replayed from a graph of 100", 200000, 1, 1, 50, 100},
    {"1.1 million tasks with a million names", 1100000, 1, 1, 1100000},
};

static BenchRun run_step(const char *const *argv)
{
    BenchRun run = bench_run(NULL, argv);
    g_assert_cmpint(run.status, ==, 0);
    return run;
}

static void measure(const char *program, size_t number)
{
    g_autofree char *folder = test_folder();
    g_autofree char *text = g_strdup_printf("%zu", number);
    run_step((const char *[]){program, "write", text, folder, NULL});
    g_autofree char *path = test_glob_one("%s/PROF_*", folder);
    double seconds[3];
    BenchRun run;
    for (size_t i = 0; i < G_N_ELEMENTS(seconds); i++) {
        run = run_step((const char *[]){program, "read", path, NULL});
        seconds[i] = run.seconds;
    }
    bench_result(workloads[number].title, bench_median(seconds, G_N_ELEMENTS(seconds)), "s",
                 "peak memory %.0f MiB", run.peak_mib);
    run_step((const char *[]){"rm", "-r", path, NULL});
}

static bool want_all(void *self G_GNUC_UNUSED, NpPipeline *pipeline)
{
    for (NpTableId table = 0; table < np_pipeline_table_count(pipeline); table++)
        for (size_t column = 0; column < np_pipeline_table(pipeline, table)->column_count; column++)
            np_pipeline_want_column(pipeline, table, column);
    return true;
}

static void discard(void *self G_GNUC_UNUSED, const NpChunk *chunk G_GNUC_UNUSED,
                    void *prepared G_GNUC_UNUSED)
{
}

static void read_tables(const char *path)
{
    static const NpNodeOps sink = {.start = want_all, .take = discard};
    g_autoptr(NpRegistry) plugins = np_registry_new(NULL);
    g_autoptr(NpPipeline) pipeline = np_pipeline_new();
    NpCapture *capture = np_capture_open(path, NULL);
    g_assert_nonnull(capture);
    g_assert_nonnull(np_reading_open(pipeline, capture, &(NpAnalysisOptions){plugins}, NULL));
    np_pipeline_add(pipeline, &sink, NULL);
    np_pipeline_run(pipeline, g_get_num_processors());
    g_assert_true(np_is_complete(capture->completeness));
}

int main(int argc, char **argv)
{
    bench_init(&argc, &argv);
    if (argc == 4 && g_str_equal(argv[1], "write")) {
        size_t number = g_ascii_strtoull(argv[2], NULL, 10) % G_N_ELEMENTS(workloads);
        g_free(workload_write(&workloads[number], argv[3]));
    } else if (argc == 3 && g_str_equal(argv[1], "read")) {
        read_tables(argv[2]);
    } else {
        bench_heading("Analysis, without writing any output");
        for (size_t i = 0; i < G_N_ELEMENTS(workloads); i++)
            measure(argv[0], i);
    }
    return 0;
}
