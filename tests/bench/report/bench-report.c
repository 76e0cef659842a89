/* Times `npuprof report`, `diff` and `query` on simulated jobs. Arguments choose jobs by name. */
#include <glib/gstdio.h>

#include "bench/bench.h"
#include "report/jobs.h"

typedef struct {
    const char *name, *title;
    unsigned ranks, rounds;
    const char *options[3];
} Job;

static const Job jobs[] = {
    {"large", "200,000 tasks", 1, 3, {"--tasks=200000"}},
    {"huge",
     "2 million tasks; the goal is 12 times the above, in 128 MB",
     1,
     3,
     {"--tasks=2000000"}},
    {"names",
     "A million tasks, each with its own name",
     1,
     1,
     {"--tasks=1000000", "--names=1000000"}},
    {"ranks", "64 ranks of 10,000 tasks", 64, 3, {"--tasks=10000", "--straggler=41"}},
};

#define GROUP_BY "SELECT type, count(*), sum(duration_ns) FROM operators GROUP BY type"

/* Shows the highest peak, the size of `file` unless that is NULL, and the median time it returns.
 */
static double measure(const char *name, unsigned rounds, const char *file, const char *const *argv)
{
    g_autofree double *seconds = g_new(double, rounds);
    double peak_mib = 0;
    for (unsigned i = 0; i < rounds; i++) {
        BenchRun run = bench_run(NULL, argv);
        if (run.status != 0)
            g_error("%s gave status %d", name, run.status);
        seconds[i] = run.seconds;
        peak_mib = MAX(peak_mib, run.peak_mib);
    }
    GStatBuf status;
    g_autofree char *size =
        file && g_stat(file, &status) == 0 ? g_format_size(status.st_size) : g_strdup("");
    bench_result(name, bench_median(seconds, rounds) * 1000, "ms", "peak %4.0f MiB  %s", peak_mib,
                 size);
    return bench_median(seconds, rounds);
}

static void bench_job(const Job *job)
{
    bench_heading(job->title);
    g_autofree char *npuprof = test_installed("bin/npuprof");
    g_autofree char *captures = jobs_new(job->ranks, job->options), *results = test_folder();
    g_autofree char *page = g_build_filename(results, "page.html", NULL);
    g_autofree char *timeline = g_build_filename(results, "all.pftrace", NULL);
    double report = measure("report", job->rounds, NULL, OPTIONS(npuprof, "report", captures));
    double query = measure("query, a group-by over all operators", job->rounds, NULL,
                           OPTIONS(npuprof, "query", captures, GROUP_BY));
    bench_result("query / report", query / report, "x", "goal: at most 2");
    measure("report --html", job->rounds, page,
            OPTIONS(npuprof, "report", captures, "--html", page));
    measure("diff", job->rounds, NULL, OPTIONS(npuprof, "diff", captures, captures));
    if (job->ranks > 1) {
        measure("report --timeline", 1, timeline,
                OPTIONS(npuprof, "report", captures, "--timeline", timeline));
        measure("export of summaries and digests", 1, NULL,
                OPTIONS(npuprof, "export", captures, "-o", results, "--only=summary"));
        measure("report from the digests", job->rounds, NULL, OPTIONS(npuprof, "report", results));
    }
    test_remove(captures);
    test_remove(results);
}

static void bench_real(void)
{
    g_autofree char *before = test_source("../shared/captures/real/910B-torch-matmul");
    g_autofree char *after = test_source("../shared/captures/real/910B-ascendc-matmul");
    if (!g_file_test(before, G_FILE_TEST_IS_DIR))
        return;
    bench_heading("Captures from a real 910B");
    g_autofree char *npuprof = test_installed("bin/npuprof");
    measure("report", 15, NULL, OPTIONS(npuprof, "report", before));
    measure("diff", 15, NULL, OPTIONS(npuprof, "diff", before, after));
}

int main(int argc, char **argv)
{
    bench_init(&argc, &argv);
    bench_real();
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
        if (argc == 1 || g_strv_contains((const char *const *)argv + 1, jobs[i].name))
            bench_job(&jobs[i]);
    }
    return 0;
}
