/* `npuprof op` on the simulator: its passes, its time and memory, and its use of the disk. */
#include "bench/bench.h"
#include "runs.h"

static void count_passes(void)
{
    static const struct {
        const char *soc;
        unsigned vendor;
    } chips[] = {{CHIP_310P, 7}, {CHIP_910B, 11}, {CHIP_950, 6}};
    static const char *const metrics[] = {"Default", "PipeUtilization", "Memory", "MemoryUB"};
    bench_heading("op: passes");
    for (size_t chip = 0; chip < G_N_ELEMENTS(chips); chip++)
        for (size_t metric = 0; metric < G_N_ELEMENTS(metrics); metric++) {
            g_autofree char *flags = g_strconcat("--aic-metrics=", metrics[metric], NULL);
            g_autofree char *name = g_strconcat(chips[chip].soc, ", ", metrics[metric], NULL);
            g_auto(OpRun) op = op_run(chips[chip].soc, flags, "named kernel");
            test_assert_status(op.run, 0);
            /* One run of the kernel is the program's own. */
            bench_result(name, op_count(op.log, "kernel device") - 1, "", "vendor %u (quoted)",
                         chips[chip].vendor);
        }
}

static void report(const char *what, unsigned launches, unsigned blocks, BenchRun run)
{
    g_assert_cmpint(run.status, ==, 0);
    g_autofree char *name = g_strdup_printf("%s, %u x %u blocks", what, launches, blocks);
    bench_result(name, run.seconds * 1000, "ms", "%.2f ms a launch, %.1f MiB",
                 run.seconds * 1000 / launches, run.peak_mib);
}

/* The simulator would spend its own time on clearing L2, where a device does that by itself. */
static void time_launches(const char *metrics, unsigned launches, unsigned blocks)
{
    g_autofree char *npuprof = test_installed("bin/npuprof");
    g_autofree char *output = test_folder();
    g_autofree char *tables = test_folder();
    g_autofree char *count = g_strdup_printf("%u", launches);
    g_autofree char *width = g_strdup_printf("%u", blocks);
    report(metrics, launches, blocks,
           bench_run(NULL,
                     (const char *[]){npuprof, "op", "-o", output, "--sim", CHIP_910B,
                                      "--clear-l2=off", "--aic-metrics", metrics, "--launch-count",
                                      count, "--", JOB_HOST, "repeated", count, width, NULL}));
    report("  its export alone", launches, blocks,
           bench_run(NULL, (const char *[]){npuprof, "export", output, "-o", tables, NULL}));
}

static void measure_disk(const char *name, const char *job)
{
    g_auto(OpRun) op = op_run(CHIP_950, "--aic-metrics=PcSampling", job);
    test_assert_status(op.run, 0);
    const FrameUsage usage = op_frame_usage(&op, "pcSampling.bin", 511);
    bench_result(name, (double)usage.on_disk / 1024, "KiB",
                 "payload %.1f KiB in %u frames; goal %.1f KiB; vendor at least %.0f KiB (quoted)",
                 (double)usage.payload / 1024, usage.frames, (double)usage.allowed / 1024,
                 (double)usage.frames * FRAME_SIZE / 1024);
}

int main(int argc, char **argv)
{
    bench_init(&argc, &argv);
    count_passes();

    bench_heading("op: the whole command on a simulated 910B, without clearing L2");
    time_launches("Default", 20, 40);
    time_launches("Default", 200, 40);
    time_launches("Memory", 200, 40);
    time_launches("Default", 1, 2000);
    time_launches("Default", 1, 20000);

    bench_heading("op: disk use of PC samples");
    measure_disk("A short kernel", "repeated 1 6");
    measure_disk("64 MiB on one channel", "flooding 64");
    return 0;
}
