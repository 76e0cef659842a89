/* Device records that never come, and clocks that drift apart. */
#include "base/clock.h"
#include "line.h"
#include "live/activity/entries.h"

#include <npuprof/sim/hccl.h>

static aclrtStream start_with_fault(const char *soc, unsigned dropped_record, uint32_t kinds)
{
    job_use_machine(soc, 1);
    /* Records are counted from the job's first. A 950 logs a placeholder's two edges before it. */
    unsigned before = g_str_has_prefix(soc, "Ascend950") ? 2 : 0;
    g_autofree char *fault = g_strdup_printf("drop@50#%u", before + dropped_record);
    g_assert_true(npuprof_sim_set_faults(fault));
    client_start(MIB, kinds);
    return job_open(0);
}

/* Whichever edge is missing. Some are of the tasks around a replay, which cannot be told apart. */
static void test_graph_replay(void)
{
    size_t missing = 0;
    for (unsigned dropped = 2 * JOB_OPS + 1; dropped <= 4 * JOB_OPS; dropped++) {
        aclrtStream stream = start_with_fault("Ascend950PR_9599", dropped, KIND(KERNEL));
        uint32_t model = job_load();
        job_execute(model, 4, stream);
        OK(msptiActivityFlushAll(1));
        g_assert_cmpuint(client.count, >=, 4 * JOB_OPS - 1);
        missing += (size_t)4 * JOB_OPS - client.count;
        g_assert_cmpuint(client_lost(), ==, 1);
        OK(aclmdlUnload(model));
        job_close(0, stream);
        client_stop();
        g_assert_cmpuint(client_lost(), ==, 1);
    }
    g_assert_cmpuint(missing, >, 0);
}

static void test_launch_beside_a_graph(void)
{
    aclrtStream stream = start_with_fault("Ascend950PR_9599", 2, KIND(KERNEL));
    uint32_t model = job_load();
    job_run(stream, JOB_OPS);
    job_execute(model, 1, stream);
    OK(aclmdlUnload(model));
    job_close(0, stream);
    client_stop();
    g_assert_cmpuint(client.count, ==, 2 * JOB_OPS - 1);
    g_assert_cmpuint(client_lost(), ==, 1);
}

static void test_collective(void)
{
    size_t lost = 0;
    for (unsigned dropped = 1; dropped <= 8; dropped++) {
        aclrtStream stream = start_with_fault("Ascend950PR_9599", dropped, KIND(COMMUNICATION));
        HcclComm group;
        OK(HcclCommInitRootInfo(8, NULL, 0, &group));
        for (int i = 0; i < 3; i++)
            OK(HcclAllReduce(NULL, NULL, 1000, MSPTI_ACTIVITY_COMMUNICATION_FP32, 0, group,
                             stream));
        OK(aclrtSynchronizeStream(stream));
        OK(HcclCommDestroy(group));
        job_close(0, stream);
        client_stop();
        g_assert_cmpuint(client.count + client_lost(), ==, 3);
        lost += client_lost();
    }
    g_assert_cmpuint(lost, >, 0);
}

/* Moves the latest matching of the clocks an hour back, and returns its time. */
static int64_t age_clocks(int64_t error_ns)
{
    NpFeed *feed = &np_activity_feed;
    pthread_mutex_lock(&feed->reading);
    int64_t aged = feed->clocks_set -= 3600 * NP_NS_PER_S;
    feed->host_clock.unix_ns += error_ns;
    pthread_mutex_unlock(&feed->reading);
    return aged;
}

static int64_t clocks_set(void)
{
    pthread_mutex_lock(&np_activity_feed.reading);
    int64_t when = np_activity_feed.clocks_set;
    pthread_mutex_unlock(&np_activity_feed.reading);
    return when;
}

/* The host's clock is put an hour behind, and the device's gains a hundredth. */
static void test_resync(void)
{
    g_setenv("NPUPROF_SIM_DRIFT_PPM", "10000", TRUE);
    job_use_machine("Ascend910B3", 1);
    g_unsetenv("NPUPROF_SIM_DRIFT_PPM");
    client_start(MIB, KIND(MARKER) | KIND(KERNEL));
    aclrtStream stream = job_open(0);
    g_usleep(400000);
    uint64_t before = (uint64_t)np_clock_ns(CLOCK_REALTIME);
    int64_t aged = age_clocks(-3600 * NP_NS_PER_S);
    WAIT_FOR(clocks_set() != aged);
    mstxMarkA("after", NULL);
    job_run(stream, 1);
    uint64_t after = (uint64_t)np_clock_ns(CLOCK_REALTIME);

    g_autoptr(GArray) marks = client_records(KIND(MARKER));
    g_autoptr(GArray) kernels = client_records(KIND(KERNEL));
    g_assert_cmpuint(AT(marks, 0).marker.timestamp, >=, before - NP_NS_PER_MS);
    g_assert_cmpuint(AT(marks, 0).marker.timestamp, <=, after + NP_NS_PER_MS);
    /* With the first matching it would be 4 ms late. */
    g_assert_cmpuint(AT(kernels, 0).kernel.start, >=, before - NP_NS_PER_MS);
    g_assert_cmpuint(AT(kernels, 0).kernel.start, <=,
                     after + (after - before) / 100 + NP_NS_PER_MS);
    job_close(0, stream);
    client_stop();
}

/* One keypoint of the second iteration never comes. */
static void test_iteration(void)
{
    if (!g_test_subprocess()) {
        g_test_trap_subprocess(NULL, 0, 0);
        g_test_trap_assert_passed();
        g_test_trap_assert_stderr("*subscriptions lost 1 *");
        return;
    }
    job_use_machine("Ascend910B3", 1);
    g_assert_true(npuprof_sim_set_faults("drop@44#4"));
    aclrtStream stream = job_open(0);
    uint32_t model = job_load();
    Line line;
    open_line(&line, false, ACL_AICORE_NONE);
    OK(aclprofModelSubscribe(model, line.config));
    job_execute(model, 3, stream);
    OK(aclprofModelUnSubscribe(model));
    g_autoptr(GArray) records = read_line(&line);
    g_assert_cmpuint(records->len, ==, 3 * JOB_OPS + 2);
    OK(aclmdlUnload(model));
    job_close(0, stream);
}

void add_loss_tests(void)
{
    g_test_add_func("/losses/iteration", test_iteration);
    g_test_add_func("/losses/graph-replay", test_graph_replay);
    g_test_add_func("/losses/launch-beside-a-graph", test_launch_beside_a_graph);
    g_test_add_func("/losses/collective", test_collective);
    g_test_add_func("/clocks/resync", test_resync);
}
