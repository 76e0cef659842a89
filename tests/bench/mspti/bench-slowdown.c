/*
 * How much a launch-bound job slows down. Each launch is 10 us of arithmetic and, while profiled,
 * the reports of level 1. The simulated runtime is left out: another thread makes the device's
 * task log and counters, and hands them to the simulated driver.
 * With the argument "recorder", the flight recorder runs in place of a capture, at level 0.
 */
#include "bench/release.h"
#include "made-up.h"

#include <mspti.h>
#include <npuprof/sim/control.h>
#include <npuprof/snapshot.h>
#include <prof_api.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

#define OK(call) g_assert_cmpint(call, ==, 0)

enum {
    LAUNCHES = 50000,
    LAUNCH_NS = 10000,
    ROUNDS = 9,
    NAMES = 500,
    COUNTER_CHANNEL = 53,
    DEVICE_BATCH = 512,
    BUFFER_SIZE = 8 << 20,
};

typedef enum {
    OFF,
    CAPTURE,
    CAPTURE_AND_MSPTI,
    MODES
} Mode;

static const struct {
    const char *name;
    uint64_t bytes_a_launch;
} streams[] = {
    {"host/data/aging.api_event.data", 80},          {"host/data/aging.compact.*", 128},
    {"host/data/aging.additional.tensor_info", 256}, {"device_0/data/stars_soc.data.0", 128},
    {"device_0/data/ffts_profile.data.0", 128},
};

static char names[NAMES][40];
static uint64_t steps_a_launch;
static bool at_level_0;
static cpu_set_t other_cores; /* All but that of the launching thread, where it has its own. */
static _Alignas(64)
    atomic_uint launched; /* Releases the launches' reports to the device's thread. */
static _Alignas(64) size_t kernels_delivered;

/*
 * Each step waits for the one before, so its speed does not depend on what surrounds it. There is
 * one copy, since inlined ones differ by several percent with their alignment.
 */
__attribute__((noinline)) static void compute(uint64_t steps)
{
    for (uint64_t step = 0, value = 1; step < steps; step++) {
        value *= value;
        __asm__ volatile("" : "+r"(value));
    }
}

static void calibrate(void)
{
    const uint64_t steps = 100000000;
    int64_t began = bench_thread_cpu_ns();
    compute(steps);
    steps_a_launch = steps * LAUNCH_NS / (bench_thread_cpu_ns() - began);
}

static void describe_node(const struct MsprofApi *node)
{
    struct MsprofCompactInfo description = {
        .level = MSPROF_REPORT_NODE_LEVEL,
        .threadId = 1,
        .timeStamp = node->beginTime + 1,
        .data.nodeBasicInfo = {node->itemId, 0, MsprofStr2Id("MatMulV2", 8), 20}};
    MsprofReportCompactInfo(1, &description, sizeof description);
    struct MsprofAdditionalInfo tensors = {.level = MSPROF_REPORT_NODE_LEVEL,
                                           .type = 1,
                                           .threadId = 1,
                                           .timeStamp = node->beginTime + 1};
    MsprofReportAdditionalInfo(1, &tensors, sizeof tensors);
}

/* An ACL call around a node launch, with its task, description and tensors: five clock reads. */
static void launch_profiled(uint32_t number)
{
    struct MsprofApi call = {.level = MSPROF_REPORT_ACL_LEVEL,
                             .type = 0x50001,
                             .threadId = 1,
                             .beginTime = MsprofSysCycleTime()};
    struct MsprofApi node = {.level = MSPROF_REPORT_NODE_LEVEL,
                             .type = MSPROF_REPORT_NODE_LAUNCH_TYPE,
                             .threadId = 1,
                             .beginTime = MsprofSysCycleTime()};
    node.itemId = MsprofStr2Id(names[number % NAMES], strlen(names[number % NAMES]));
    compute(steps_a_launch);
    made_up_launch(0, 1, number, node.itemId);
    node.endTime = MsprofSysCycleTime();
    MsprofReportApi(1, &node);
    if (!at_level_0)
        describe_node(&node);
    call.endTime = MsprofSysCycleTime();
    MsprofReportApi(1, &call);
}

/* The floor of a profiled launch: its clock reads, which no profiler can spare. */
static void launch_reading_clock(uint32_t number G_GNUC_UNUSED)
{
    MsprofSysCycleTime();
    MsprofSysCycleTime();
    compute(steps_a_launch);
    MsprofSysCycleTime();
    MsprofSysCycleTime();
    MsprofSysCycleTime();
}

static void launch_plain(uint32_t number G_GNUC_UNUSED)
{
    compute(steps_a_launch);
}

static void *run_device(void *unused)
{
    static LogRecord log[2 * DEVICE_BATCH];
    static uint8_t counters[DEVICE_BATCH][128];
    if (at_level_0)
        sched_setaffinity(0, sizeof other_cores, &other_cores);
    for (uint32_t done = 0; done < LAUNCHES; g_usleep(1000)) {
        size_t count = MIN(launched - done, DEVICE_BATCH);
        for (size_t i = 0; i < count; i++, done++) {
            log[2 * i] = made_up_edge(1, done, false, UINT64_C(500) * done + 1);
            log[2 * i + 1] = made_up_edge(1, done, true, UINT64_C(500) * done + 100);
        }
        npuprof_sim_channel_produce(0, TASK_LOG_CHANNEL, log, 2 * count * sizeof *log);
        if (!at_level_0)
            npuprof_sim_channel_produce(0, COUNTER_CHANNEL, counters, count * sizeof *counters);
    }
    return unused;
}

static void lend_buffer(uint8_t **buffer, size_t *size, size_t *max_records)
{
    *buffer = g_malloc(BUFFER_SIZE);
    *size = BUFFER_SIZE;
    *max_records = 0;
}

static void take_buffer(uint8_t *buffer, size_t size G_GNUC_UNUSED, size_t valid)
{
    kernels_delivered += valid / sizeof(msptiActivityKernel);
    g_free(buffer);
}

/* Wall nanoseconds a launch. */
static double run_job(void (*launch)(uint32_t number))
{
    made_up_reset();
    launched = 0;
    pthread_t device;
    OK(pthread_create(&device, NULL, run_device, NULL));
    int64_t began = bench_wall_ns();
    for (uint32_t number = 0; number < LAUNCHES; number++) {
        launch(number);
        atomic_store_explicit(&launched, number + 1, memory_order_release);
    }
    double cost = (double)(bench_wall_ns() - began) / LAUNCHES;
    pthread_join(device, NULL);
    return cost;
}

static double run_in_mode(Mode mode)
{
    if (mode == OFF)
        return run_job(launch_plain);
    g_autofree char *output = test_folder();
    g_autofree char *options = g_strdup_printf("{\"switch\":\"on\",\"output\":\"%s\"}", output);
    OK(MsprofInit(MSPROF_CTRL_INIT_ACL_JSON, options, strlen(options)));
    OK(MsprofNotifySetDevice(0, 0, true));
    msptiSubscriberHandle subscriber = NULL;
    if (mode == CAPTURE_AND_MSPTI) {
        OK(msptiSubscribe(&subscriber, NULL, NULL));
        OK(msptiActivityEnable(MSPTI_ACTIVITY_KIND_KERNEL));
    }
    g_assert_true(npuprof_sim_channel_is_on(0, COUNTER_CHANNEL));
    kernels_delivered = 0;
    double cost = run_job(launch_profiled);
    if (subscriber) {
        OK(msptiUnsubscribe(subscriber));
        OK(msptiActivityFlushAll(0));
        OK(msptiActivityDisable(MSPTI_ACTIVITY_KIND_KERNEL));
        g_assert_cmpuint(kernels_delivered, ==, LAUNCHES);
    }
    OK(MsprofFinalize());
    for (size_t i = 0; i < G_N_ELEMENTS(streams); i++)
        g_assert_cmpuint(bench_stream_bytes(output, streams[i].name), ==,
                         streams[i].bytes_a_launch * LAUNCHES);
    test_remove(output);
    return cost;
}

/* The recorder's threads and its watcher get the other cores, as on a server with many. */
static void start_recorder(const char *output)
{
    g_autofree char *text =
        g_strdup_printf("[recorder]\nkeep = 30s\ncooldown = 1s\n[output]\ndir = %s\n", output);
    g_autofree char *file = test_new_file("recorder.ini", text);
    g_setenv("NPUPROF_CONFIG", file, TRUE);
    cpu_set_t own_core;
    CPU_ZERO(&own_core);
    CPU_SET(sched_getcpu(), &own_core);
    OK(sched_getaffinity(0, sizeof other_cores, &other_cores));
    if (CPU_COUNT(&other_cores) > 1)
        CPU_XOR(&other_cores, &other_cores, &own_core);
    OK(sched_setaffinity(0, sizeof other_cores, &other_cores));
    OK(MsprofNotifySetDevice(0, 0, true));
    g_assert_true(npuprof_sim_channel_is_on(0, TASK_LOG_CHANNEL));
    OK(sched_setaffinity(0, sizeof own_core, &own_core));
}

/* Removes a snapshot that is there, once it has been seen to hold the device's tasks. */
static bool take_snapshot_away(const char *output)
{
    g_auto(GStrv) snapshots = test_glob("%s/PROF_*", output);
    if (!*snapshots)
        return false;
    g_assert_cmpuint(bench_stream_bytes(output, "device_0/data/stars_soc.data.0"), >, 0);
    test_remove(*snapshots);
    return true;
}

typedef struct {
    int64_t longest_ns;           /* Of the launches in which no other thread took the core. */
    int64_t longest_preempted_ns; /* Of the others, which tell of the machine's load. */
    long preemptions;
} Pauses;

static void note_launch(Pauses *pauses, int64_t duration_ns)
{
    struct rusage usage;
    if (duration_ns < INT64_C(2) * LAUNCH_NS || getrusage(RUSAGE_THREAD, &usage) != 0)
        return;
    int64_t *longest_ns = usage.ru_nivcsw == pauses->preemptions ? &pauses->longest_ns
                                                                 : &pauses->longest_preempted_ns;
    *longest_ns = MAX(*longest_ns, duration_ns);
    pauses->preemptions = usage.ru_nivcsw;
}

static void time_launches(Pauses *pauses, bool asks_for_snapshot)
{
    made_up_reset();
    launched = 0;
    pthread_t device;
    OK(pthread_create(&device, NULL, run_device, NULL));
    for (uint32_t number = 0; number < LAUNCHES; number++) {
        int64_t began = bench_wall_ns();
        if (asks_for_snapshot && number == 1)
            g_assert_true(npuprof_snapshot(NULL));
        launch_profiled(number);
        atomic_store_explicit(&launched, number + 1, memory_order_release);
        note_launch(pauses, bench_wall_ns() - began);
    }
    pthread_join(device, NULL);
}

/* The job goes on launching until each snapshot is saved. */
static void show_pauses(const char *name, const char *output, bool with_snapshots)
{
    Pauses pauses = {0};
    for (int round = 0; round < ROUNDS; round++) {
        time_launches(&pauses, with_snapshots);
        while (with_snapshots && !take_snapshot_away(output))
            time_launches(&pauses, false);
    }
    bench_result(name, (double)pauses.longest_ns / NP_NS_PER_US, "us", "%s%.0f when preempted",
                 with_snapshots ? "goal 1000; " : "",
                 (double)pauses.longest_preempted_ns / NP_NS_PER_US);
}

static void time_recorder(void)
{
    g_autofree char *output = test_folder();
    start_recorder(output);
    double slowdowns[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        double off = run_job(launch_plain);
        slowdowns[round] = 100 * (run_job(launch_profiled) / off - 1);
    }
    bench_result("Slowdown with the recorder", bench_median(slowdowns, ROUNDS), "%", NULL);
    show_pauses("Longest launch without a snapshot", output, false);
    show_pauses("Longest launch during a snapshot", output, true);
}

static void print_figures(void)
{
    g_autofree char *output = test_folder();
    if (at_level_0)
        start_recorder(output);
    double off = run_job(launch_plain);
    double on = at_level_0 ? run_job(launch_profiled) : run_in_mode(CAPTURE);
    bench_figure("slowdown", 100 * (on / off - 1));
    if (!at_level_0)
        bench_figure("clock reads alone", 100 * (run_job(launch_reading_clock) / off - 1));
}

int main(int argc, char **argv)
{
    bool wants_figures = bench_init_with_release(&argc, &argv);
    for (int i = 0; i < NAMES; i++)
        g_snprintf(names[i], sizeof *names, "aclnnMatmul_MatMulV2_MatMul_%d", i);
    OK(msptiActivityRegisterCallbacks(lend_buffer, take_buffer));
    calibrate();
    at_level_0 = g_strcmp0(argv[1], "recorder") == 0;
    if (wants_figures) {
        print_figures();
        return 0;
    }
    bench_heading(MsprofHostFreqIsEnable() ? "A launch-bound job, timed by the cycle counter"
                                           : "A launch-bound job, timed by the system clock");
    if (at_level_0) {
        time_recorder();
        return 0;
    }

    double off[ROUNDS], slowdowns[MODES][ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        off[round] = run_in_mode(OFF);
        for (Mode mode = CAPTURE; mode < MODES; mode++)
            slowdowns[mode][round] = 100 * (run_in_mode(mode) / off[round] - 1);
    }
    bench_result("Profiling off", 1e6 / bench_median(off, ROUNDS), "k/s", "launches");
    bench_result("Slowdown with a file capture", bench_median(slowdowns[CAPTURE], ROUNDS), "%",
                 NULL);
    bench_result("Slowdown with MSPTI kernels too",
                 bench_median(slowdowns[CAPTURE_AND_MSPTI], ROUNDS), "%", NULL);
    return 0;
}
