/* MSPTI and subscription, over the simulator. The vendor's figures are quoted, not measured here.
 */
#include "bench/release.h"
#include "made-up.h"

#include <fcntl.h>
#include <mspti.h>
#include <npuprof/hal.h>
#include <npuprof/sim/acl.h>
#include <npuprof/sim/control.h>
#include <npuprof/sim/mstx.h>
#include <prof_acl_api.h>
#include <prof_api.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#define OK(call) g_assert_cmpint(call, ==, 0)
#define MIB ((size_t)1 << 20)
#define NAMED_CALL 777

enum {
    BURST = 10000,
    SUSTAINED = 1000000,
    ROUNDS = 9,
    KERNELS = 400000,
    STREAMS = 8,
    BUFFERS = 4
};

static uint8_t *buffers[BUFFERS];
static size_t buffer_size;
static size_t delivered;
static msptiSubscriberHandle subscriber;

static void lend_buffer(uint8_t **buffer, size_t *size, size_t *max_records)
{
    static unsigned turn;
    *buffer = buffers[turn++ % BUFFERS];
    *size = buffer_size;
    *max_records = 0;
}

static void take_buffer(uint8_t *buffer, size_t size, size_t valid)
{
    (void)size;
    for (msptiActivity *record = NULL; !msptiActivityGetNextRecord(buffer, valid, &record);)
        delivered++;
}

static void ignore(void *data, msptiCallbackDomain domain, msptiCallbackId id,
                   const msptiCallbackData *call)
{
    (void)data, (void)domain, (void)id, (void)call;
}

static void start(msptiActivityKind kind, size_t size)
{
    delivered = 0;
    buffer_size = size;
    OK(msptiSubscribe(&subscriber, ignore, NULL));
    OK(msptiActivityEnable(kind));
}

static void stop(msptiActivityKind kind, size_t expected)
{
    OK(msptiUnsubscribe(subscriber));
    OK(msptiActivityDisable(kind));
    OK(msptiActivityFlushAll(0));
    g_assert_cmpuint(delivered, ==, expected);
}

typedef struct {
    void (*work)(size_t times);
    size_t times;
    pthread_barrier_t gate;
    _Atomic int64_t cpu_ns;
} Crew;

static void *run_worker(void *data)
{
    Crew *crew = data;
    pthread_barrier_wait(&crew->gate);
    int64_t began = bench_thread_cpu_ns();
    crew->work(crew->times);
    crew->cpu_ns += bench_thread_cpu_ns() - began;
    return NULL;
}

/* Thread CPU for each time. */
static double run_crew(void (*work)(size_t), size_t times, unsigned count)
{
    Crew crew = {work, times};
    g_autofree pthread_t *threads = g_new(pthread_t, count);
    pthread_barrier_init(&crew.gate, NULL, count);
    for (unsigned i = 0; i < count; i++)
        OK(pthread_create(&threads[i], NULL, run_worker, &crew));
    for (unsigned i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    pthread_barrier_destroy(&crew.gate);
    return (double)crew.cpu_ns / (double)(times * count);
}

static double median_of_bursts(void (*work)(size_t), unsigned threads)
{
    double costs[ROUNDS];
    for (int i = 0; i < ROUNDS; i++) {
        costs[i] = run_crew(work, BURST, threads);
        OK(msptiActivityFlushAll(0));
    }
    return bench_median(costs, ROUNDS);
}

static void read_clock(size_t times)
{
    for (size_t i = 0; i < times; i++)
        MsprofSysCycleTime();
}

static void make_marks(size_t times)
{
    for (size_t i = 0; i < times; i++)
        mstxMarkA("forward_layer_12", NULL);
}

static void make_ranges(size_t times)
{
    for (size_t i = 0; i < times; i++)
        mstxRangeEnd(mstxRangeStartA("forward_layer_12", NULL));
}

static void make_calls(size_t times)
{
    const struct MsprofApi call = {
        .level = MSPROF_REPORT_RUNTIME_LEVEL, .type = NAMED_CALL, .beginTime = 1, .endTime = 2};
    for (size_t i = 0; i < times; i++)
        MsprofReportApi(1, &call);
}

static void measure_recording(const char *what, msptiActivityKind kind, void (*work)(size_t),
                              size_t records_each, const char *const beside[2])
{
    for (unsigned threads = 1; threads <= 2; threads++) {
        g_autofree char *burst = g_strdup_printf("%s, burst, %u thread(s)", what, threads);
        g_autofree char *sustained = g_strdup_printf("%s, sustained, %u thread(s)", what, threads);
        start(kind, 8 * MIB);
        bench_result(burst, median_of_bursts(work, threads), "ns", "%s", beside[threads - 1]);
        bench_result(sustained, run_crew(work, SUSTAINED, threads), "ns", "nothing lost");
        stop(kind, (ROUNDS * BURST + SUSTAINED) * threads * records_each);
    }
}

static void mark_and_flush(size_t times)
{
    for (size_t i = 0; i < times; i += 20) {
        make_marks(20);
        OK(msptiActivityFlushAll(0));
    }
}

static void measure_flushing(void)
{
    double costs[ROUNDS];
    start(MSPTI_ACTIVITY_KIND_MARKER, 1024);
    for (int i = 0; i < ROUNDS; i++) {
        int64_t began = bench_wall_ns();
        run_crew(mark_and_flush, BURST, 8);
        costs[i] = (double)(bench_wall_ns() - began) / (8 * BURST);
    }
    stop(MSPTI_ACTIVITY_KIND_MARKER, ROUNDS * 8 * BURST);
    bench_result("8 threads, 1 KiB buffers, flush every 20 marks, wall",
                 bench_median(costs, ROUNDS), "ns", "vendor 206");
}

static void invalidate(size_t times)
{
    static char byte;
    for (size_t i = 0; i < times; i++)
        aclrtMemInvalidate(&byte, 1);
}

static void measure_callbacks(void)
{
    OK(msptiSubscribe(&subscriber, ignore, NULL));
    double off = median_of_bursts(invalidate, 1);
    OK(msptiEnableDomain(1, subscriber, MSPTI_CB_DOMAIN_RUNTIME));
    bench_result("callbacks around a runtime call, added", median_of_bursts(invalidate, 1) - off,
                 "ns", "to %.0f ns with them off", off);
    OK(msptiUnsubscribe(subscriber));
}

/* Every kernel is launched before the first is seen to run. The log stands for the driver's ring.
 */
static LogRecord *launch_kernels(void)
{
    LogRecord *log = g_new(LogRecord, 2 * KERNELS);
    made_up_reset();
    for (uint32_t i = 0; i < KERNELS; i++) {
        char name[32];
        made_up_launch(0, i % STREAMS, i / STREAMS,
                       MsprofStr2Id(name, g_snprintf(name, sizeof name, "kernel_%u", i % 500)));
        log[2 * i] = made_up_edge(i % STREAMS, i / STREAMS, false, 100 * i + 1);
        log[2 * i + 1] = made_up_edge(i % STREAMS, i / STREAMS, true, 100 * i + 51);
    }
    return log;
}

static void play_log(const LogRecord *log)
{
    enum {
        PIECE = 8000
    };
    for (size_t i = 0; i < 2 * KERNELS; i += PIECE) {
        unsigned unread;
        g_assert_true(
            npuprof_sim_channel_produce(0, TASK_LOG_CHANNEL, log + i, PIECE * sizeof *log));
        OK(halProfDataFlush(0, TASK_LOG_CHANNEL, &unread));
        g_assert_true(npuprof_sim_wait_for_readers());
    }
}

static double millions_a_second(int64_t began)
{
    return KERNELS * 1e3 / (double)(bench_wall_ns() - began);
}

/* Returns millions of kernels a second. The peak is the process's, so this is measured first. */
static double deliver_kernels(double *peak_mb)
{
    double rates[3];
    for (size_t i = 0; i < G_N_ELEMENTS(rates); i++) {
        start(MSPTI_ACTIVITY_KIND_KERNEL, 8 * MIB);
        g_autofree LogRecord *log = launch_kernels();
        OK(msptiActivityFlushAll(0));
        int64_t began = bench_wall_ns();
        play_log(log);
        OK(msptiActivityFlushAll(0));
        rates[i] = millions_a_second(began);
        stop(MSPTI_ACTIVITY_KIND_KERNEL, KERNELS);
        if (i == 0)
            *peak_mb = (double)bench_process_status("VmHWM") * 1024 / 1e6;
    }
    return bench_median(rates, G_N_ELEMENTS(rates));
}

static void measure_kernels(void)
{
    double peak_mb, rate = deliver_kernels(&peak_mb);
    bench_result("peak memory, 400,000 kernels waiting", peak_mb, "MB",
                 "vendor 418; with 32 MiB of buffers and a 51 MB log");
    bench_result("kernels from channel to client", rate, "M/s",
                 "vendor 1.1; with the simulator's copying");
}

static void *count_bytes(void *fd)
{
    size_t total = 0;
    char bytes[65536];
    for (ssize_t size; (size = read(*(int *)fd, bytes, sizeof bytes)) > 0;)
        total += size;
    return GSIZE_TO_POINTER(total);
}

static void measure_subscription(void)
{
    int ends[2];
    pthread_t reader;
    void *total;
    OK(pipe(ends));
    OK(pthread_create(&reader, NULL, count_bytes, &ends[0]));
    aclprofSubscribeConfig *config = aclprofCreateSubscribeConfig(1, ACL_AICORE_NONE, &ends[1]);
    OK(ProfOpSubscribe(0, config));
    g_autofree LogRecord *log = launch_kernels();
    /* A later node tells that no description of these is to come. */
    made_up_call(MSPROF_REPORT_NODE_LEVEL, MSPROF_REPORT_NODE_LAUNCH_TYPE, 0);
    int64_t began = bench_wall_ns();
    play_log(log);
    OK(ProfOpUnSubscribe(0));
    pthread_join(reader, &total);
    bench_result("subscription, from channel through a pipe", millions_a_second(began), "M/s",
                 NULL);
    g_assert_cmpuint(GPOINTER_TO_SIZE(total), ==, KERNELS * 80);
    OK(aclprofDestroySubscribeConfig(config));
    close(ends[0]);
}

static void measure_session(void)
{
    double costs[ROUNDS];
    for (int i = 0; i < ROUNDS; i++) {
        int64_t began = bench_wall_ns();
        start(MSPTI_ACTIVITY_KIND_KERNEL, MIB);
        stop(MSPTI_ACTIVITY_KIND_KERNEL, 0);
        costs[i] = (double)(bench_wall_ns() - began) / 1e6;
    }
    bench_result("subscribe, enable kernels and unsubscribe", bench_median(costs, ROUNDS), "ms",
                 "with the simulator's own delays");
}

static void print_figures(void)
{
    double peak_mb;
    bench_figure("kernels delivered", deliver_kernels(&peak_mb));
    bench_figure("peak memory", peak_mb);
    bench_figure("clock read", run_crew(read_clock, SUSTAINED, 1));
    start(MSPTI_ACTIVITY_KIND_MARKER, 8 * MIB);
    bench_figure("mark, 1 thread", median_of_bursts(make_marks, 1));
    bench_figure("mark, 2 threads", median_of_bursts(make_marks, 2));
    stop(MSPTI_ACTIVITY_KIND_MARKER, 3 * ROUNDS * BURST);
}

int main(int argc, char **argv)
{
    bool wants_figures = bench_init_with_release(&argc, &argv);
    for (int i = 0; i < BUFFERS; i++)
        buffers[i] = memset(g_malloc(8 * MIB), 1, 8 * MIB);
    OK(msptiActivityRegisterCallbacks(lend_buffer, take_buffer));
    OK(MsprofRegTypeInfo(MSPROF_REPORT_RUNTIME_LEVEL, NAMED_CALL, "KernelLaunch"));
    OK(aclInit(NULL));
    OK(aclrtSetDevice(0));
    if (wants_figures) {
        print_figures();
        return aclrtResetDevice(0);
    }

    bench_heading("MSPTI and subscription (simulated device; the vendor's figures are quoted)");
    measure_kernels();
    bench_result(MsprofHostFreqIsEnable() ? "the clock alone: cycle counter"
                                          : "the clock alone: system",
                 run_crew(read_clock, SUSTAINED, 1), "ns", "part of every mark");
    measure_recording("mark", MSPTI_ACTIVITY_KIND_MARKER, make_marks, 1,
                      (const char *const[]){"vendor 120", "vendor 406"});
    measure_recording("range", MSPTI_ACTIVITY_KIND_MARKER, make_ranges, 2,
                      (const char *const[]){"both ends", "both ends"});
    measure_recording("API record", MSPTI_ACTIVITY_KIND_RUNTIME_API, make_calls, 1,
                      (const char *const[]){"vendor 76", "vendor 328"});
    measure_flushing();
    measure_callbacks();
    measure_subscription();
    measure_session();
    return aclrtResetDevice(0);
}
