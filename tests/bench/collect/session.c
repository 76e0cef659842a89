/* What a capture costs besides its reports: start, stop, memory, threads, channels and recovery. */
#include "bench/release.h"
#include "collect/client.h"

#include <npuprof/sim/control.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    ROUNDS = 15,
    PIECE_SIZE = 256 << 10,
    CHANNEL_BYTES = 128 << 20
};

static const struct {
    const char *soc;
    uint32_t task_log;
} chips[] = {
    {"Ascend310P3", 45}, {"Ascend910B3", 50}, {"Ascend310B4", 50}, {"Ascend950PR_9599", 50}};

static double milliseconds_since(int64_t start)
{
    return (double)(bench_wall_ns() - start) / NP_NS_PER_MS;
}

static int count_own_threads(void)
{
    g_auto(GStrv) names = test_glob("/proc/self/task/*/comm");
    int count = 0;
    for (char **path = names; *path; path++) {
        g_autofree char *name = test_read(*path, NULL);
        count += g_str_has_prefix(name, "npuprof-") && !g_str_has_prefix(name, "npuprof-sim");
    }
    return count;
}

static void time_idle_capture(int64_t resident_before)
{
    g_autofree char *output = test_folder();
    int64_t start = bench_wall_ns();
    g_assert_cmpint(client_start(output), ==, 0);
    bench_result("First start, with loading the plugins", milliseconds_since(start), "ms", NULL);
    g_usleep(G_USEC_PER_SEC / 2);
    int64_t cpu = np_clock_ns(CLOCK_PROCESS_CPUTIME_ID), wall = bench_wall_ns();
    g_usleep((gulong)2 * G_USEC_PER_SEC);
    cpu = np_clock_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu;
    bench_result("Idle CPU, with the simulator's",
                 100.0 * (double)cpu / (double)(bench_wall_ns() - wall), "%", NULL);
    bench_result("Threads of npuprof's own", count_own_threads(), "", NULL);
    bench_result("Resident memory added",
                 (double)(bench_process_status("VmRSS") - resident_before) / 1024, "MiB", NULL);
    numbered_report_from_threads(0, 2, 1000000, NULL);
    client.MsprofFinalize();
    bench_result("Peak memory added, under sustained load",
                 (double)(bench_process_status("VmHWM") - resident_before) / 1024, "MiB", NULL);
    test_remove(output);
}

typedef struct {
    double start_ms, stop_ms;
} SessionCost;

static SessionCost time_start_and_stop(void)
{
    double starts[ROUNDS], stops[ROUNDS];
    g_autofree char *output = test_folder();
    for (int round = 0; round < ROUNDS; round++) {
        int64_t start = bench_wall_ns();
        g_assert_cmpint(client_start(output), ==, 0);
        starts[round] = milliseconds_since(start);
        g_usleep(20000);
        start = bench_wall_ns();
        client.MsprofFinalize();
        stops[round] = milliseconds_since(start);
    }
    return (SessionCost){bench_median(starts, ROUNDS), bench_median(stops, ROUNDS)};
}

static void time_channel(const char *soc, uint32_t channel)
{
    g_setenv("NPUPROF_SIM_SOC", soc, TRUE);
    npuprof_sim_reset();
    g_autofree char *output = test_folder(), *piece = g_malloc0(PIECE_SIZE);
    g_assert_cmpint(client_start(output), ==, 0);
    int64_t start = bench_wall_ns();
    for (size_t sent = 0; sent < CHANNEL_BYTES; sent += PIECE_SIZE) {
        g_assert_true(npuprof_sim_channel_produce(0, channel, piece, PIECE_SIZE));
        npuprof_sim_wait_for_readers();
    }
    client.MsprofFinalize();
    double rate = CHANNEL_BYTES / 1000.0 / milliseconds_since(start);
    uint64_t kept = bench_stream_bytes(output, "device_0/data/hwts.data.0") +
                    bench_stream_bytes(output, "device_0/data/stars_soc.data.0");
    g_assert_cmpuint(kept, ==, CHANNEL_BYTES);
    bench_result(soc, rate, "MB/s", "all on disk");
    test_remove(output);
}

static void time_recovery(uint64_t reports)
{
    g_autofree char *output = test_folder();
    if (fork() == 0) {
        client_start(output);
        numbered_report_from_threads(0, 2, reports / 2, NULL);
        _exit(0);
    }
    wait(NULL);
    g_autofree char *command = test_installed("bin/npuprof");
    BenchRun run = bench_run(NULL, (const char *[]){command, "recover", output, NULL});
    g_assert_cmpint(run.status, ==, 0);
    g_autofree char *name =
        g_strdup_printf("A job that died after %" G_GUINT64_FORMAT " reports", reports);
    bench_result(name, run.seconds * 1000, "ms", "%.0f MiB", run.peak_mib);
    test_remove(output);
}

static void print_figures(int64_t resident_before)
{
    g_autofree char *output = test_folder();
    int64_t start = bench_wall_ns();
    g_assert_cmpint(client_start(output), ==, 0);
    bench_figure("first start", milliseconds_since(start));
    g_usleep(G_USEC_PER_SEC / 5);
    bench_figure("threads added", count_own_threads());
    bench_figure("memory added", (double)(bench_process_status("VmRSS") - resident_before) / 1024);
    client.MsprofFinalize();
    SessionCost cost = time_start_and_stop();
    bench_figure("start", cost.start_ms);
    bench_figure("stop", cost.stop_ms);
}

int main(int argc, char **argv)
{
    bool wants_figures = bench_init_with_release(&argc, &argv);
    int64_t resident_before = bench_process_status("VmRSS");
    client_load("libprofapi.so");
    if (wants_figures) {
        print_figures(resident_before);
        return 0;
    }

    /* First, while this process has no threads to leave behind in a fork. */
    bench_heading("npuprof recover");
    time_recovery(2000000);
    time_recovery(20000000);

    bench_heading("A default capture of one simulated device, with the simulator's own delays");
    time_idle_capture(resident_before);
    SessionCost cost = time_start_and_stop();
    bench_result("Start", cost.start_ms, "ms", NULL);
    bench_result("Stop", cost.stop_ms, "ms", NULL);

    bench_heading(
        "Task log from the simulated driver to disk, paced, with the simulator's own copying");
    for (size_t i = 0; i < G_N_ELEMENTS(chips); i++)
        time_channel(chips[i].soc, chips[i].task_log);
    return 0;
}
