/* The hot calls of libprofapi.so, beside LTTng-UST, the floor and, if named, the vendor's library.
 */
#include "bench/release.h"
#include "collect/client.h"
#include "collect/record.h"
#include "measure.h"
#include "peer-lttng.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

enum {
    FLOOR_BUFFER_SIZE = 256 << 10,
    SUSTAINED_ROUNDS = 5
};

#define API_STREAM "host/data/aging.api_event.data"
#define ADDITIONAL_STREAM "host/data/aging.additional.*"

/* The vendor's library may lose records, which is then shown. Ours fails the benchmark. */
static bool must_keep_all;

#define DEFINE_CALLS(name, call)                                                                   \
    static void name(size_t count)                                                                 \
    {                                                                                              \
        Record record = RECORD;                                                                    \
        for (size_t i = 0; i < count; i++) {                                                       \
            record.begin = record.end = i;                                                         \
            call;                                                                                  \
        }                                                                                          \
    }

static _Thread_local struct {
    size_t used;
    char bytes[FLOOR_BUFFER_SIZE];
} floor_buffer;
static int floor_file = -1;

/* The least that any recorder does: a call, a copy and, with a file, a write now and then. */
static inline void floor_copy(const Record *record, size_t size)
{
    if (floor_buffer.used + size > sizeof floor_buffer.bytes) {
        if (floor_file >= 0)
            g_assert_no_errno(write(floor_file, floor_buffer.bytes, floor_buffer.used));
        floor_buffer.used = 0;
    }
    np_copy_payload(floor_buffer.bytes + floor_buffer.used, (const char *)record, size);
    floor_buffer.used += size;
}

static void floor_copy_40(const Record *record)
{
    floor_copy(record, 40);
}

static void floor_copy_256(const Record *record)
{
    floor_copy(record, 256);
}

/*
 * The same into memory that holds a whole burst, as a pool must while its writer catches up. That
 * is more than a core's cache, which is what the burst then pays for. For one thread.
 */
static void floor_spread_256(const Record *record)
{
    static char bytes[BURST_CALLS][256];
    static size_t next;
    np_copy_payload(bytes[next], (const char *)record, sizeof *bytes);
    __asm__ volatile("" : : "r"(bytes) : "memory"); /* Nothing reads the copy. */
    next = next + 1 < BURST_CALLS ? next + 1 : 0;
}

static void (*volatile floor_call_spread)(const Record *) = floor_spread_256;
static void (*volatile floor_call_40)(const Record *) = floor_copy_40;
static void (*volatile floor_call_256)(const Record *) = floor_copy_256;

static void ignore(const Record *record G_GNUC_UNUSED)
{
}
static void (*volatile empty_call)(const Record *) = ignore;

DEFINE_CALLS(floor_off, empty_call(&record))
DEFINE_CALLS(floor_40, floor_call_40(&record))
DEFINE_CALLS(floor_256, floor_call_256(&record))
DEFINE_CALLS(floor_spread, floor_call_spread(&record))
DEFINE_CALLS(report_api, client.MsprofReportApi(1, &record))
DEFINE_CALLS(report_event, client.MsprofReportEvent(1, &record))
DEFINE_CALLS(report_compact, client.MsprofReportCompactInfo(1, &record, 64))
DEFINE_CALLS(report_additional, client.MsprofReportAdditionalInfo(1, &record, 256))

static void read_clock(size_t count)
{
    for (size_t i = 0; i < count; i++)
        client.MsprofSysCycleTime();
}

static void hash_known(size_t count)
{
    char names[16][32];
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        snprintf(names[i], sizeof *names, "aclnnMatmul_MatMulV2_MatMul_%02zu", i);
    for (size_t i = 0; i < count; i++)
        client.MsprofGetHashId(names[i % G_N_ELEMENTS(names)], 30);
}

static void hash_new(size_t count)
{
    static atomic_size_t next;
    size_t first = atomic_fetch_add(&next, count);
    char name[40];
    for (size_t i = 0; i < count; i++)
        client.MsprofGetHashId(
            name, snprintf(name, sizeof name, "aclnnMatmul_MatMulV2_%09zu", first + i));
}

static const struct {
    const char *name;
    Calls calls, floor;
    int threads;
} bursts[] = {
    {"MsprofReportApi (40 B), 1 thread", report_api, floor_40, 1},
    {"MsprofReportApi, 2 threads", report_api, floor_40, 2},
    {"MsprofReportApi, 64 threads", report_api, floor_40, 64},
    {"MsprofReportEvent (40 B)", report_event, floor_40, 1},
    {"MsprofReportCompactInfo (64 B)", report_compact, NULL, 1},
    {"MsprofReportAdditionalInfo (256 B), 1 thread", report_additional, floor_256, 1},
    {"MsprofReportAdditionalInfo, 2 threads", report_additional, floor_256, 2},
    {"MsprofGetHashId, known 30-byte name, 1 thread", hash_known, NULL, 1},
    {"MsprofGetHashId, known name, 2 threads", hash_known, NULL, 2},
    {"MsprofGetHashId, new name", hash_new, NULL, 1},
    {"MsprofSysCycleTime", read_clock, NULL, 1},
};

static void time_bursts(const LttngCosts *lttng)
{
    g_autofree char *output = test_folder();
    g_assert_cmpint(client_start(output), ==, 0);
    uint64_t api_bytes = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(bursts); i++) {
        int threads = bursts[i].threads;
        if (bursts[i].floor == floor_40)
            api_bytes += UINT64_C(40) * BURSTS * BURST_CALLS * threads;
        double cost = measure_burst(bursts[i].calls, threads);
        g_autoptr(GString) beside = g_string_new(NULL);
        if (bursts[i].floor)
            g_string_append_printf(beside, "floor %.1f  ", measure_burst(bursts[i].floor, threads));
        if (bursts[i].floor == floor_256 && threads == 1)
            g_string_append_printf(beside, "floor out of cache %.1f  ",
                                   measure_burst(floor_spread, threads));
        if (lttng && bursts[i].calls == report_api && threads <= 2)
            g_string_append_printf(beside, "LTTng %.1f (%.0fx)", lttng->burst[threads - 1],
                                   lttng->burst[threads - 1] / cost);
        bench_result(bursts[i].name, cost, "ns", "%s", beside->str);
    }
    client.MsprofFinalize();
    g_assert_true(!must_keep_all || bench_stream_bytes(output, API_STREAM) == api_bytes);
    test_remove(output);
}

static double floor_rate(Calls floor)
{
    g_autofree char *folder = test_folder();
    g_autofree char *path = g_build_filename(folder, "floor", NULL);
    floor_file = open(path, O_WRONLY | O_CREAT, 0600);
    double rate = 1000 / measure_round(floor, 1, SUSTAINED_CALLS);
    close(floor_file);
    floor_file = -1;
    test_remove(folder);
    return rate;
}

/* By the wall clock, until MsprofFinalize returns. Lowers `kept` to the percentage on disk. */
static double rate_to_disk(const char *stream, size_t size, Calls calls, int threads, double *kept)
{
    g_autofree char *output = test_folder();
    g_assert_cmpint(client_start(output), ==, 0);
    int64_t start = bench_wall_ns();
    measure_round(calls, threads, SUSTAINED_CALLS / threads);
    client.MsprofFinalize();
    double rate = 1000.0 * SUSTAINED_CALLS / (double)(bench_wall_ns() - start);
    double share =
        100.0 * (double)bench_stream_bytes(output, stream) / (double)(size * SUSTAINED_CALLS);
    *kept = MIN(*kept, share);
    g_assert_true(!must_keep_all || share == 100);
    test_remove(output);
    return rate;
}

static void time_sustained(const char *stream, size_t size, Calls calls, Calls floor, int threads)
{
    double rates[SUSTAINED_ROUNDS], floors[SUSTAINED_ROUNDS], kept = 100;
    for (int round = 0; round < SUSTAINED_ROUNDS; round++) {
        rates[round] = rate_to_disk(stream, size, calls, threads, &kept);
        floors[round] = floor_rate(floor);
    }
    g_autofree char *name =
        g_strdup_printf("%zu B, %d thread%s", size, threads, threads > 1 ? "s" : "");
    bench_result(name, bench_median(rates, SUSTAINED_ROUNDS), "M/s", "floor %.1f  %g%% on disk",
                 bench_median(floors, SUSTAINED_ROUNDS), kept);
}

static void time_library(const char *library, const char *owner, const LttngCosts *lttng)
{
    client_load(library);
    g_autofree char *bursts_title =
        g_strconcat(owner, ": thread CPU a call, in bursts of 10,000", NULL);
    bench_heading(bursts_title);
    g_autoptr(GString) beside = g_string_new(NULL);
    g_string_printf(beside, "floor %.1f", measure_round(floor_off, 1, SUSTAINED_CALLS));
    if (lttng)
        g_string_append_printf(beside, "  LTTng %.1f", lttng->off);
    bench_result("A report with profiling off", measure_round(report_api, 1, SUSTAINED_CALLS), "ns",
                 "%s", beside->str);
    time_bursts(lttng);

    g_autofree char *sustained_title = g_strconcat(owner, ": 2 million reports to disk", NULL);
    bench_heading(sustained_title);
    time_sustained(API_STREAM, 40, report_api, floor_40, 1);
    time_sustained(API_STREAM, 40, report_api, floor_40, 2);
    time_sustained(API_STREAM, 40, report_api, floor_40, 8);
    time_sustained(ADDITIONAL_STREAM, 256, report_additional, floor_256, 1);
    if (lttng)
        bench_result("LTTng, 40 B, 1 thread, by thread CPU", 1000 / lttng->sustained, "M/s", NULL);
}

static void print_figures(void)
{
    client_load("libprofapi.so");
    g_autofree char *output = test_folder();
    g_assert_cmpint(client_start(output), ==, 0);
    bench_figure("40 B, 1 thread", measure_burst(report_api, 1));
    bench_figure("floor of 40 B, 1 thread", measure_burst(floor_40, 1));
    bench_figure("40 B, 2 threads", measure_burst(report_api, 2));
    bench_figure("floor of 40 B, 2 threads", measure_burst(floor_40, 2));
    bench_figure("256 B, 1 thread", measure_burst(report_additional, 1));
    bench_figure("floor of 256 B, 1 thread", measure_burst(floor_256, 1));
    bench_figure("floor of 256 B, out of cache", measure_burst(floor_spread, 1));
    bench_figure("256 B, 2 threads", measure_burst(report_additional, 2));
    bench_figure("floor of 256 B, 2 threads", measure_burst(floor_256, 2));
    client.MsprofFinalize();
    g_assert_cmpuint(bench_stream_bytes(output, ADDITIONAL_STREAM), ==,
                     UINT64_C(256) * 3 * BURSTS * BURST_CALLS);
    double kept = 100;
    bench_figure("to disk, 40 B", rate_to_disk(API_STREAM, 40, report_api, 1, &kept));
    bench_figure("floor to disk, 40 B", floor_rate(floor_40));
    bench_figure("to disk, 256 B",
                 rate_to_disk(ADDITIONAL_STREAM, 256, report_additional, 1, &kept));
    bench_figure("floor to disk, 256 B", floor_rate(floor_256));
}

int main(int argc, char **argv)
{
    if (argc == 2 && g_str_has_suffix(argv[1], ".so")) {
        bench_init(&argc, &argv);
        time_library(argv[1], "The vendor's library", NULL);
        return 0;
    }
    must_keep_all = true;
    if (bench_init_with_release(&argc, &argv)) {
        print_figures();
        return 0;
    }
    LttngCosts costs;
    bool has_lttng = false;
#ifdef HAVE_LTTNG
    has_lttng = measure_lttng(&costs);
#endif
    time_library("libprofapi.so", "npuprof", has_lttng ? &costs : NULL);

    /* In a process of its own, as its parts find each other by the names that ours have too. */
    const char *vendor = g_getenv("NPUPROF_BENCH_VENDOR_PROFAPI");
    if (!vendor)
        return 0;
    g_autofree char *folder = g_path_get_dirname(vendor);
    g_autofree char *path = g_strconcat("LD_LIBRARY_PATH=", folder, NULL);
    g_auto(TestRun) run =
        test_run((const char *[]){path, NULL}, (const char *[]){argv[0], vendor, NULL});
    printf("%s%s", run.out, run.err);
    return run.status;
}
