/* A full export of each further stream, at a usual size and at ten times that. */
#include "bench/bench.h"
#include "streams/made-up.h"

#define EVERYTHING "summary,timeline,db,analyze"

enum {
    USUAL_SAMPLES = 30000, /* Five minutes at 100 Hz. */
    USUAL_STEPS = 100,     /* Of 40 layers. */
    BLOCK_STEPS = 4,       /* A record for each block makes a step 3.5 MB. */
    LARGER = 10
};

static BenchRun export_and_remove(const char *capture, const char *formats)
{
    g_autofree char *command = test_installed("bin/npuprof");
    g_autofree char *output = test_folder();
    BenchRun run = bench_run(
        NULL, (const char *[]){command, "export", capture, "-o", output, "--only", formats, NULL});
    g_assert_cmpint(run.status, ==, 0);
    test_remove(output);
    test_remove(capture);
    return run;
}

static void show(const char *name, const BenchRun runs[2])
{
    bench_result(name, runs[0].seconds, "s", "%.0f MiB; ten times: %.2f s, %.0f MiB",
                 runs[0].peak_mib, runs[1].seconds, runs[1].peak_mib);
}

static void time_samples(const MadeUpStream *stream)
{
    /* The CCU's channels are read far less often. */
    uint64_t samples = g_str_has_suffix(stream->name, ".stat") ? USUAL_SAMPLES / 10 : USUAL_SAMPLES;
    BenchRun runs[2];
    for (size_t i = 0; i < 2; i++) {
        g_autofree char *capture = made_up_capture(stream, i ? LARGER * samples : samples);
        runs[i] = export_and_remove(capture, EVERYTHING);
    }
    g_autofree char *name = g_strdup_printf("%s, chip %d", stream->name, stream->chip_id);
    show(name, runs);
}

static void time_job(const char *name, const char *command, int steps, const char *formats)
{
    BenchRun runs[2];
    for (size_t i = 0; i < 2; i++) {
        g_autofree char *folder = test_folder();
        g_autofree char *script =
            g_strdup_printf("%s -o . --no-summary --sim Ascend950PR_9589 --task-time=l1 -- "
                            "$PREFIX/lib/npuprof/sim/sample-train --layers 40 --steps %d",
                            command, i ? LARGER * steps : steps);
        g_auto(TestRun) record = test_script(folder, script);
        test_assert_status(record, 0);
        runs[i] = export_and_remove(folder, formats);
    }
    show(name, runs);
}

int main(int argc, char **argv)
{
    bench_init(&argc, &argv);
    bench_heading("Export of one stream's 30,000 samples");
    for (const MadeUpStream *stream = made_up_streams; stream->name; stream++)
        time_samples(stream);
    bench_heading("Export of 100 steps on a simulated 950");
    time_job("Tasks alone", "npuprof record", USUAL_STEPS, EVERYTHING);
    time_job("With the CCU", "HCCL_OP_EXPANSION_MODE=CCU_MS npuprof record", USUAL_STEPS,
             EVERYTHING);
    time_job("4 steps with blocks and fused tasks",
             "NPUPROF_SIM_FAULTS=fuse npuprof record --task-block=all", BLOCK_STEPS, EVERYTHING);
    time_job("With collectives on the AI CPU", "HCCL_OP_EXPANSION_MODE=AI_CPU npuprof record",
             USUAL_STEPS, EVERYTHING);
    time_job("analyze/ alone", "npuprof record", USUAL_STEPS, "analyze");
    time_job("With page faults", "NPUPROF_SIM_API_VERSION=0x07241a npuprof record --l2=on",
             USUAL_STEPS, EVERYTHING);
    return 0;
}
