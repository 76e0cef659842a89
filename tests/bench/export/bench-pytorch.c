/*
 * Times `npuprof export` on a simulated PyTorch folder with stacks, shapes and memory, and on one
 * ten times the size. NPUPROF_BENCH_TORCH_PARSER may name a command that runs torch_npu's parser on
 * the folder that it is given. Arguments are numbers of kernels.
 */
#include "bench/bench.h"

static BenchRun run_well(const char *const *argv)
{
    BenchRun run = bench_run(NULL, argv);
    if (run.status != 0)
        g_error("%s %s gave status %d", argv[0], argv[1], run.status);
    return run;
}

static void bench_size(const char *kernels, gboolean with_peer)
{
    g_autofree char *npuprof = test_installed("bin/npuprof");
    g_autofree char *job = test_installed("lib/npuprof/sim/sample-pytorch");
    g_autofree char *parent = test_folder();
    g_autofree char *folder = g_build_filename(parent, "bench_ascend_pt", NULL);
    g_autofree char *output = g_build_filename(parent, "output", NULL);
    g_autofree char *title = g_strdup_printf("%s kernels, with five operators for each", kernels);
    bench_heading(title);
    run_well((const char *[]){npuprof, "record", "--sim=Ascend910B3", "--no-summary", "-o", folder,
                              "--", job, folder, "--layers=20", "--kernels", kernels, NULL});

    BenchRun ours = run_well((const char *[]){npuprof, "export", folder, "-o", output, NULL});
    bench_result("export", ours.seconds * 1000, "ms", "peak %4.0f MiB  goal 488 MiB",
                 ours.peak_mib);
    test_remove(output);
    BenchRun report = run_well((const char *[]){npuprof, "report", folder, NULL});
    bench_result("report", report.seconds * 1000, "ms", "peak %4.0f MiB", report.peak_mib);

    const char *parser = g_getenv("NPUPROF_BENCH_TORCH_PARSER");
    if (parser && with_peer) {
        BenchRun peer = run_well((const char *[]){parser, folder, NULL});
        /* It exits with 0 even when it has written nothing. */
        g_free(test_glob_one("%s/ASCEND_PROFILER_OUTPUT/kernel_details.csv", folder));
        bench_result("torch_npu's parser", peer.seconds * 1000, "ms",
                     "peak %4.0f MiB  %.0f times our export; goal 30", peer.peak_mib,
                     peer.seconds / ours.seconds);
    }
    test_remove(parent);
}

int main(int argc, char **argv)
{
    bench_init(&argc, &argv);
    for (int i = 1; i < argc; i++)
        bench_size(argv[i], TRUE);
    if (argc == 1) {
        bench_size("200000", TRUE);
        bench_size("2000000", FALSE);
    }
    return 0;
}
