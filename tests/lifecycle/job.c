/* Programs on the simulator whose consumers come and go, and which fork and exit in many ways. */
#include "client.h"

#include "base/paths.h"
#include "collect/descriptions.h"
#include "marks/mstx.h"
#include "marks/open-ranges.h"

#include <acl/acl_prof.h>
#include <prof_api.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    KERNELS = 8
};

static aclrtStream begin(int device)
{
    OK(aclInit(NULL));
    return job_open(device);
}

static void assert_count(uint32_t kinds, unsigned expected)
{
    g_autoptr(GArray) records = client_records(kinds);
    g_assert_cmpuint(records->len, ==, expected);
    g_assert_cmpuint(client_lost(), ==, 0);
}

static void run_kernels(void)
{
    job_run(begin(0), KERNELS);
}

static void client_comes_and_goes(void)
{
    aclrtStream stream = begin(0);
    client_start(MIB, KIND(KERNEL) | KIND(RUNTIME_API) | KIND(COMMUNICATION));
    client_stop();
    job_run(stream, KERNELS);
}

static aclprofConfig *start_capture(void)
{
    aclprofConfig *config = aclprofCreateConfig((uint32_t[]){0}, 1, ACL_AICORE_NONE, NULL,
                                                ACL_PROF_ACL_API | ACL_PROF_TASK_TIME);
    OK(aclprofInit("prof", strlen("prof")));
    OK(aclprofStart(config));
    return config;
}

static void stop_capture(aclprofConfig *config)
{
    OK(aclprofStop(config));
    OK(aclprofDestroyConfig(config));
    OK(aclprofFinalize());
}

static void capture_comes_and_goes(void)
{
    aclrtStream stream = begin(0);
    client_start(MIB, KIND(NODE_API));
    stop_capture(start_capture());
    job_run(stream, KERNELS);
    assert_count(KIND(NODE_API), KERNELS);
}

static aclmdlRI load_graph(void)
{
    aclrtStream stream;
    aclmdlRI graph;
    OK(aclrtCreateStream(&stream));
    OK(aclmdlRICaptureBegin(stream, 0));
    for (int i = 0; i < JOB_OPS; i++)
        OK(npuprof_sim_op_execute(&job_ops[i], stream));
    OK(aclmdlRICaptureEnd(stream, &graph));
    return graph;
}

static void replay(aclmdlRI graph, aclrtStream stream, int times)
{
    for (int i = 0; i < times; i++)
        OK(aclmdlRIExecuteAsync(graph, stream));
    OK(aclrtSynchronizeStream(stream));
}

static void late_client(void)
{
    aclrtStream stream = begin(0);
    aclmdlRI graph = load_graph();
    aclprofConfig *config = start_capture();
    replay(graph, stream, 1);
    client_start(MIB, KIND(KERNEL) | KIND(NODE_API));
    replay(graph, stream, 2);
    assert_count(KIND(KERNEL), 2 * JOB_OPS);
    assert_count(KIND(NODE_API), 0);
    stop_capture(config);
}

static void late_kind(void)
{
    aclrtStream stream = begin(0);
    client_start(MIB, KIND(ACL_API));
    aclmdlRI graph = load_graph();
    OK(msptiActivityEnable(MSPTI_ACTIVITY_KIND_KERNEL));
    replay(graph, stream, 2);
    assert_count(KIND(KERNEL), 2 * JOB_OPS);
}

static void late_capture(void)
{
    aclrtStream stream = begin(0);
    client_start(MIB, KIND(KERNEL));
    aclmdlRI graph = load_graph();
    replay(graph, stream, 1);
    aclprofConfig *config = start_capture();
    replay(graph, stream, 2);
    stop_capture(config);
    assert_count(KIND(KERNEL), 3 * JOB_OPS);
}

/* Fills the store of descriptions with reports that no consumer is given or can tie to a task. */
static void overflow_descriptions(void)
{
    static const struct MsprofAdditionalInfo report = {MSPROF_REPORT_DATA_MAGIC_NUM,
                                                       MSPROF_REPORT_HCCL_NODE_LEVEL, 9999};
    for (size_t i = 0; i < 128 * MIB / sizeof report; i++)
        np_descriptions_add(NP_ENTRY_ADDITIONAL, &report, sizeof report, 1);
}

static void capture_after_overflow(void)
{
    begin(0);
    client_start(MIB, KIND(KERNEL));
    overflow_descriptions();
    stop_capture(start_capture());
}

static void client_after_overflow(void)
{
    begin(0);
    start_capture();
    overflow_descriptions();
    client_start(MIB, KIND(KERNEL));
    g_assert_cmpuint(client_lost(), ==, 1);
}

static void subscribe_to_model(void)
{
    uint32_t model, count;
    OK(aclmdlLoadFromMem(&job_model, sizeof job_model, &model));
    int ends[2];
    OK(pipe(ends));
    aclprofSubscribeConfig *config = aclprofCreateSubscribeConfig(1, ACL_AICORE_NONE, &ends[1]);
    OK(aclprofModelSubscribe(model, config));
    OK(aclmdlExecute(model, NULL, NULL));
    OK(aclprofModelUnSubscribe(model));
    aclprofDestroySubscribeConfig(config);

    _Alignas(8) char records[4096];
    OK(aclprofGetOpNum(records, read(ends[0], records, sizeof records), &count));
    g_assert_cmpuint(count, ==, JOB_OPS + 1); /* The last is the iteration. */
}

static void subscription(void)
{
    begin(0);
    subscribe_to_model();
}

static void late_subscription(void)
{
    begin(0);
    aclprofConfig *capture = start_capture();
    subscribe_to_model();
    stop_capture(capture);
}

/* The new stream has the ids of the graph's, and the first of them goes to a MAINTENANCE task. */
static void maintenance(void)
{
    aclrtStream stream = begin(0);
    client_start(MIB, KIND(KERNEL));
    aclmdlRI graph = load_graph();
    replay(graph, stream, 1);
    OK(aclmdlRIDestroy(graph));
    OK(aclrtCreateStream(&stream));
    g_assert_true(npuprof_sim_set_faults("maintenance"));
    job_run(stream, 0);
    job_run(stream, 1);
    assert_count(KIND(KERNEL), JOB_OPS + 1);
}

static void refused_client(void)
{
    begin(0);
    g_assert_true(npuprof_sim_set_faults("refuse"));
    client_start(MIB, KIND(KERNEL) | KIND(RUNTIME_API));
    g_assert_cmpuint(client_lost(), ==, 1);
}

static void own_calls(void)
{
    aclrtStream stream = begin(0);
    void *memory;
    char host[64] = "";
    OK(aclrtMalloc(&memory, sizeof host, 0));
    client_start(MIB, KIND(ACL_API) | KIND(MEMCPY));
    OK(aclrtMemcpyAsync(memory, sizeof host, host, sizeof host, 1, stream));
    g_autoptr(GArray) calls = client_records(KIND(ACL_API));
    g_assert_cmpuint(calls->len, ==, 1);
    g_assert_cmpstr(AT(calls, 0).api.name, ==, "aclrtMemcpyAsync");
    assert_count(KIND(MEMCPY), 1);
    OK(aclrtFree(memory));
}

/* Skipping 63 of every 64 blocks of ids fills one group of the open ranges' tables. */
static void leak_ranges(void)
{
    begin(0);
    client_start(MIB, KIND(MARKER));
    client.only_counts = true;
    size_t dropped = 0;
    while (!dropped) {
        for (int i = 0; i < NP_MARK_ID_BLOCK; i++)
            dropped += mstxRangeStartA("never ends", NULL) == 0;
        for (int i = 0; i < 63 * NP_MARK_ID_BLOCK; i++)
            np_mstx_next_id();
    }
    OK(msptiActivityFlushAll(1));
    g_assert_cmpuint(client.count, >=, 16384);
    g_assert_cmpuint(client_lost(), ==, 2 * dropped);
}

static atomic_bool python_runs;

__attribute__((visibility("default"))) int Py_IsInitialized(void);
int Py_IsInitialized(void)
{
    return python_runs;
}

static void crash_if_called(void *data G_GNUC_UNUSED, msptiCallbackDomain domain G_GNUC_UNUSED,
                            msptiCallbackId id G_GNUC_UNUSED,
                            const msptiCallbackData *call G_GNUC_UNUSED)
{
    g_assert_true(python_runs);
}

static void exit_after_python(void)
{
    python_runs = true;
    aclrtStream stream = begin(0);
    msptiSubscriberHandle subscriber;
    client_reset(MIB);
    OK(msptiActivityRegisterCallbacks(client_request, client_complete));
    OK(msptiSubscribe(&subscriber, crash_if_called, NULL));
    OK(msptiEnableDomain(1, subscriber, MSPTI_CB_DOMAIN_RUNTIME));
    OK(msptiActivityEnable(MSPTI_ACTIVITY_KIND_KERNEL));
    job_run(stream, KERNELS);
    client.on_complete = abort;
    python_runs = false;
    job_close(0, stream); /* As a framework's static destructors do. */
}

static void exit_after_unsubscribing(void)
{
    aclrtStream stream = begin(0);
    msptiSubscriberHandle subscriber = client_start(MIB, KIND(KERNEL));
    job_run(stream, KERNELS);
    OK(msptiUnsubscribe(subscriber));
    client.on_complete = abort;
}

static atomic_int callback_stage;

static void linger(void *data G_GNUC_UNUSED, msptiCallbackDomain domain G_GNUC_UNUSED,
                   msptiCallbackId id G_GNUC_UNUSED, const msptiCallbackData *call G_GNUC_UNUSED)
{
    callback_stage = 1;
    g_usleep(100000);
    callback_stage = 2;
}

static void *set_device(void *unused)
{
    OK(aclrtSetDevice(0));
    return unused;
}

static void unsubscribe_during_callback(void)
{
    begin(0);
    msptiSubscriberHandle subscriber;
    OK(msptiSubscribe(&subscriber, linger, NULL));
    OK(msptiEnableDomain(1, subscriber, MSPTI_CB_DOMAIN_RUNTIME));
    GThread *thread = g_thread_new("caller", set_device, NULL);
    WAIT_FOR(callback_stage);
    OK(msptiUnsubscribe(subscriber));
    g_assert_cmpint(callback_stage, ==, 2);
    g_thread_join(thread);
}

static void in_children(int count, void (*run)(int index))
{
    for (int i = 0; i < count; i++) {
        if (fork() == 0) {
            run(i);
            _exit(0);
        }
    }
    for (int status; wait(&status) > 0;)
        g_assert_cmpint(status, ==, 0);
}

static void work(int index)
{
    job_run(begin(index), KERNELS);
    if (index == 1)
        _Exit(0);
    if (index == 2)
        quick_exit(0);
}

static void workers(void)
{
    in_children(3, work);
}

static void work_on_own_device(int index)
{
    job_run(job_open(index), KERNELS);
}

static void fork_after_probe(void)
{
    job_close(0, begin(0));
    in_children(2, work_on_own_device);
}

static void work_after_delay(int index)
{
    aclrtStream stream = job_open(index);
    WAIT_FOR(*MsprofGetPath());
    OK(aclrtSetDevice(index)); /* It returns when the start is over. */
    job_run(stream, KERNELS);
}

static void fork_during_delay(void)
{
    OK(aclInit(NULL));
    in_children(2, work_after_delay);
}

static void work_on_parents_device(int index G_GNUC_UNUSED)
{
    OK(npuprof_sim_op_execute(&job_ops[0], NULL));
}

static void load_data(int index G_GNUC_UNUSED)
{
    mstxMarkA("loading", NULL);
}

static void fork_with_open_device(void (*run)(int index))
{
    job_run(begin(0), KERNELS);
    in_children(1, run);
}

static void fork_and_launch(void)
{
    fork_with_open_device(work_on_parents_device);
}

static void fork_data_loader(void)
{
    fork_with_open_device(load_data);
}

static void fork_under_client(void)
{
    client_start(MIB, KIND(KERNEL));
    in_children(1, work_on_own_device);
}

static void failed_exec(void)
{
    aclrtStream stream = begin(0);
    // NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork): Python's subprocess uses it.
    if (vfork() == 0)
        _exit(127);
    wait(NULL);
    job_run(stream, KERNELS);
}

static void exit_at_once(int number G_GNUC_UNUSED)
{
    _exit(0);
}

static void exit_in_signal_handler(void)
{
    run_kernels();
    signal(SIGTERM, exit_at_once);
    raise(SIGTERM);
}

static void exit_in_crash_handler(void)
{
    run_kernels();
    signal(SIGSEGV, exit_at_once);
    raise(SIGSEGV);
}

static atomic_bool told_to_end;

/* The parent sends SIGTERM once its worker has run kernels. Returns the worker's wait status. */
static int terminate(void (*handler)(int number))
{
    int ready[2], status;
    OK(pipe(ready));
    pid_t worker = fork();
    if (worker == 0) {
        signal(SIGTERM, handler);
        aclrtStream stream = begin(0);
        job_run(stream, KERNELS);
        g_assert_cmpint(write(ready[1], "", 1), ==, 1);
        WAIT_FOR(told_to_end);
        job_run(stream, KERNELS);
        exit(0);
    }
    g_assert_cmpint(read(ready[0], &status, 1), ==, 1);
    OK(kill(worker, SIGTERM));
    g_assert_cmpint(waitpid(worker, &status, 0), ==, worker);
    return status;
}

static void terminate_worker(void)
{
    g_assert_cmpint(terminate(SIG_DFL), ==, SIGTERM);
}

static void note_signal(int number G_GNUC_UNUSED)
{
    told_to_end = true;
}

static void terminate_worker_with_handler(void)
{
    g_assert_cmpint(terminate(note_signal), ==, 0);
}

int main(int argc, char **argv)
{
#define ROW(name)                                                                                  \
    {                                                                                              \
#name, name                                                                                \
    }
    // clang-format off
    static const struct {
        const char *name;
        void (*run)(void);
    } jobs[] = {
        ROW(run_kernels), ROW(client_comes_and_goes), ROW(capture_comes_and_goes),
        ROW(late_client), ROW(late_kind), ROW(late_capture), ROW(late_subscription),
        ROW(maintenance), ROW(refused_client), ROW(own_calls), ROW(exit_after_python),
        ROW(exit_after_unsubscribing), ROW(workers), ROW(fork_after_probe), ROW(fork_during_delay),
        ROW(fork_and_launch), ROW(fork_data_loader), ROW(failed_exec), ROW(exit_in_signal_handler),
        ROW(fork_under_client), ROW(leak_ranges), ROW(subscription),
        ROW(capture_after_overflow), ROW(client_after_overflow), ROW(exit_in_crash_handler),
        ROW(terminate_worker), ROW(terminate_worker_with_handler),
        ROW(unsubscribe_during_callback),
    };
    // clang-format on
    /* This program has the tests' engine, which lies outside the installation. */
    np_set_installed_prefix(g_getenv("PREFIX") ?: "/");
    for (size_t i = 0; argc == 2 && i < G_N_ELEMENTS(jobs); i++) {
        if (g_str_equal(argv[1], jobs[i].name)) {
            jobs[i].run();
            return 0;
        }
    }
    return 2;
}
