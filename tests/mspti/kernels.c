/* Kernels and collectives: the join of the host's launches to the devices' records. */
#include "client.h"
#include "made-up.h"

#include <npuprof/sim/hccl.h>
#include <npuprof/sim/playback.h>
#include <prof_api.h>

#define CUSTOM0 MSPTI_EXTERNAL_CORRELATION_KIND_CUSTOM0
#define UNKNOWN MSPTI_EXTERNAL_CORRELATION_KIND_UNKNOWN

/* Asserts that the kernels are `count` of job_run's, in order. */
static void assert_job_kernels(guint count)
{
    g_autoptr(GArray) records = client_records(KIND(KERNEL));
    g_assert_cmpuint(records->len, ==, count);
    for (guint i = 0; i < count; i++) {
        const msptiActivityKernel *kernel = &AT(records, i).kernel;
        g_assert_cmpstr(kernel->name, ==, job_ops[i % JOB_OPS].kernel->name);
        g_assert_true(g_str_has_prefix(kernel->type, "KERNEL_"));
        g_assert_cmpuint(kernel->end, >, kernel->start);
    }
    g_assert_cmpuint(client_lost(), ==, 0);
}

static void test_chip(gconstpointer soc)
{
    g_setenv("NPUPROF_SIM_FIRST_TASK", "65500", TRUE); /* 16-bit ids wrap on the way. */
    job_use_machine(soc, 1);
    g_unsetenv("NPUPROF_SIM_FIRST_TASK");
    client_start(MIB, KIND(KERNEL));
    aclrtStream stream = job_open(0);
    job_run(stream, 100);
    assert_job_kernels(100);
    job_close(0, stream);
    client_stop();
}

static void test_unserved_chip(void)
{
    job_use_machine("Ascend610", 1);
    client_start(MIB, KIND(KERNEL) | KIND(MARKER));
    aclrtStream stream = job_open(0);
    mstxMarkA("host", NULL);
    job_run(stream, 8);
    job_close(0, stream);
    client_stop();
    g_assert_cmpuint(client.count, ==, 1);
    g_assert_cmpuint(client_lost(), ==, 8);
}

static void test_subscribers_come_and_go(void)
{
    job_use_machine("Ascend910B3", 1);
    aclrtStream stream = job_open(0);
    client_reset(MIB);
    OK(msptiActivityRegisterCallbacks(client_request, client_complete));
    OK(msptiActivityEnable(MSPTI_ACTIVITY_KIND_KERNEL));
    for (guint round = 1; round <= 3; round++) {
        job_run(stream, 4);
        msptiSubscriberHandle subscriber, second;
        OK(msptiSubscribe(&subscriber, NULL, NULL));
        g_assert_cmpint(msptiSubscribe(&second, NULL, NULL), ==,
                        MSPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED);
        g_assert_cmpint(msptiUnsubscribe(NULL), ==, MSPTI_ERROR_INVALID_PARAMETER);
        job_run(stream, 8);
        OK(msptiUnsubscribe(subscriber));
        g_assert_false(npuprof_sim_channel_is_on(0, TASK_LOG_CHANNEL));
        assert_job_kernels(round * 8);
    }
    job_close(0, stream);
    client_stop();
}

static void test_disable_keeps_the_tail(void)
{
    job_use_machine("Ascend910B3", 1);
    client_start(MIB, KIND(KERNEL));
    aclrtStream stream = job_open(0);
    for (unsigned i = 0; i < 1000; i++)
        OK(npuprof_sim_op_execute(&job_ops[i % JOB_OPS], stream));
    OK(msptiActivityDisable(MSPTI_ACTIVITY_KIND_KERNEL));
    job_run(stream, 10);
    assert_job_kernels(1000);
    job_close(0, stream);
    client_stop();
}

static void test_device_reopened(void)
{
    job_use_machine("Ascend910B3", 1);
    client_start(MIB, KIND(KERNEL));
    for (int i = 0; i < 3; i++) {
        aclrtStream stream = job_open(0);
        job_run(stream, 8);
        job_close(0, stream);
    }
    assert_job_kernels(24);
    client_stop();
}

static void *run_on_device(void *index)
{
    aclrtStream stream = job_open(GPOINTER_TO_INT(index));
    for (int i = 0; i < 10; i++) {
        job_run(stream, 200);
        OK(msptiActivityFlushAll(1));
    }
    job_close(GPOINTER_TO_INT(index), stream);
    return NULL;
}

static void test_two_devices(void)
{
    job_use_machine("Ascend910B3", 2);
    client_start(4096, KIND(KERNEL));
    run_threads(2, run_on_device);
    g_autoptr(GArray) records = client_records(KIND(KERNEL));
    unsigned counts[2] = {0};
    for (guint i = 0; i < records->len; i++) {
        const msptiActivityKernel *kernel = &AT(records, i).kernel;
        g_assert_cmpuint(kernel->ds.deviceId, <, 2);
        g_assert_cmpstr(kernel->name, ==,
                        job_ops[counts[kernel->ds.deviceId]++ % JOB_OPS].kernel->name);
    }
    g_assert_cmpuint(counts[0], ==, 2000);
    g_assert_cmpuint(counts[1], ==, 2000);
    client_stop();
}

static void test_graph_replay(void)
{
    job_use_machine("Ascend910B3", 1);
    client_start(MIB, KIND(KERNEL));
    aclrtStream stream = job_open(0);
    uint32_t model;
    OK(aclmdlLoadFromMem(&job_model, sizeof job_model, &model));
    for (int i = 0; i < 4; i++) {
        OK((i == 1 ? msptiActivityDisable : msptiActivityEnable)(MSPTI_ACTIVITY_KIND_KERNEL));
        OK(aclmdlExecute(model, NULL, NULL));
    }
    assert_job_kernels(3 * JOB_OPS);
    g_autoptr(GArray) records = client_records(KIND(KERNEL));
    g_assert_cmpuint(AT(records, 0).kernel.correlationId, ==,
                     AT(records, JOB_OPS).kernel.correlationId);
    OK(aclmdlUnload(model));
    job_close(0, stream);
    client_stop();
}

static aclrtStream start_by_hand(void)
{
    job_use_machine("Ascend910B3", 1);
    made_up_reset();
    client_start(sizeof(msptiActivityKernel), KIND(KERNEL));
    return job_open(0);
}

static void launch(uint32_t task, const char *name)
{
    made_up_launch(0, 100, task, MsprofStr2Id(name, strlen(name)));
}

static void produce(uint32_t task, bool is_end, uint64_t tick)
{
    LogRecord record = made_up_edge(100, task, is_end, tick);
    g_assert_true(npuprof_sim_channel_produce(0, TASK_LOG_CHANNEL, &record, sizeof record));
}

static void execute(uint32_t task, uint64_t tick)
{
    produce(task, false, tick);
    produce(task, true, tick + 50);
}

static void assert_names(const char *expected)
{
    g_autoptr(GArray) records = client_records(KIND(KERNEL));
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < records->len; i++) {
        const msptiActivityKernel *kernel = &AT(records, i).kernel;
        g_string_append(names, kernel->name);
        g_assert_cmpfloat_with_epsilon(kernel->end - kernel->start, 1000, 2); /* 50 ticks. */
    }
    g_assert_cmpstr(names->str, ==, expected);
}

static void test_overtaking(void)
{
    aclrtStream stream = start_by_hand();
    execute(1, 1000);
    execute(2, 2000);
    assert_names("");
    launch(2, "b");
    launch(1, "a");
    launch(3, "c");
    execute(3, 3000);
    assert_names("abc");
    job_close(0, stream);
    client_stop();
}

static void test_unlaunched_task(void)
{
    aclrtStream stream = start_by_hand();
    launch(2, "b");
    execute(1, 1000);
    execute(2, 2000);
    assert_names("b");
    g_assert_cmpuint(client_lost(), ==, 0);
    job_close(0, stream);
    client_stop();
}

static void test_lost_end(void)
{
    aclrtStream stream = start_by_hand();
    launch(1, "lost");
    launch(2, "b");
    launch(1, "c");
    produce(1, false, 1000);
    made_up_edge(100, 1, true, 1050);
    execute(2, 2000);
    execute(1, 3000);
    assert_names("bc");
    g_assert_cmpuint(client_lost(), ==, 1);
    job_close(0, stream);
    client_stop();
}

static void test_counted_loss(gconstpointer faults)
{
    job_use_machine("Ascend910B3", 1);
    g_assert_true(npuprof_sim_set_faults(faults));
    client_start(MIB, KIND(KERNEL));
    aclrtStream stream = job_open(0);
    job_run(stream, 20);
    job_close(0, stream);
    client_stop();
    g_assert_cmpuint(client_lost(), >, 0);
    g_assert_cmpuint(client.count + client_lost(), ==, 20);
}

static void *pop_elsewhere(void *unused)
{
    g_assert_cmpint(msptiActivityPopExternalCorrelationId(CUSTOM0, NULL), ==,
                    MSPTI_ERROR_QUEUE_EMPTY);
    return unused;
}

static void assert_pop(msptiExternalCorrelationKind kind, uint64_t expected)
{
    uint64_t id;
    OK(msptiActivityPopExternalCorrelationId(kind, &id));
    g_assert_cmpuint(id, ==, expected);
}

static void test_external_correlation(void)
{
    job_use_machine("Ascend910B3", 1);
    aclrtStream stream = job_open(0);
    client_start(MIB, KIND(KERNEL) | KIND(EXTERNAL_CORRELATION) | KIND(API));
    OK(msptiActivityPushExternalCorrelationId(CUSTOM0, 0));
    OK(msptiActivityPushExternalCorrelationId(CUSTOM0, 1));
    OK(msptiActivityPushExternalCorrelationId(UNKNOWN, 1));
    run_threads(1, pop_elsewhere);
    job_run(stream, 1);
    OK(msptiActivityFlushAll(1));
    assert_pop(CUSTOM0, 1);
    job_run(stream, 1);
    assert_pop(UNKNOWN, 1);
    assert_pop(CUSTOM0, 0);
    OK(msptiActivityPushExternalCorrelationId(CUSTOM0, 5));
    OK(msptiActivityPopExternalCorrelationId(CUSTOM0, NULL));
    pop_elsewhere(NULL);

    g_autoptr(GArray) records = client_records(KIND(KERNEL) | KIND(EXTERNAL_CORRELATION));
    g_autoptr(GArray) calls = client_records(KIND(API));
    g_assert_cmpuint(records->len, ==, 6);
    g_assert_cmpuint(calls->len, ==, 2);
    for (guint i = 0; i < 2; i++) {
        const Record *three = &AT(records, 3 * i);
        g_assert_cmpint(three[0].external.externalKind, ==, UNKNOWN);
        g_assert_cmpuint(three[0].external.externalId, ==, 1);
        g_assert_cmpint(three[1].external.externalKind, ==, CUSTOM0);
        g_assert_cmpuint(three[1].external.externalId, ==, 1 - i);
        g_assert_cmpint(three[2].any.kind, ==, MSPTI_ACTIVITY_KIND_KERNEL);
        g_assert_cmpuint(three[0].external.correlationId, ==, three[2].kernel.correlationId);
        g_assert_cmpuint(three[1].external.correlationId, ==, three[2].kernel.correlationId);
        g_assert_cmpuint(AT(calls, i).api.correlationId, ==, three[2].kernel.correlationId);
    }
    job_close(0, stream);
    client_stop();
}

static void test_communication(gconstpointer soc)
{
    job_use_machine(soc, 1);
    client_start(MIB, KIND(COMMUNICATION) | KIND(KERNEL) | KIND(HCCL));
    aclrtStream stream = job_open(0);
    HcclComm group;
    char name[128];
    OK(HcclCommInitRootInfo(8, NULL, 0, &group));
    OK(HcclGetCommName(group, name));
    for (uint64_t i = 1; i <= 5; i++) {
        OK(HcclAllReduce(NULL, NULL, i * 100000, MSPTI_ACTIVITY_COMMUNICATION_FP32, 0, group,
                         stream));
        job_run(stream, JOB_OPS);
    }
    assert_job_kernels(5 * JOB_OPS);

    g_autoptr(GArray) records = client_records(KIND(COMMUNICATION));
    g_autoptr(GArray) calls = client_records(KIND(HCCL));
    g_assert_cmpuint(records->len, ==, 5);
    g_assert_cmpuint(calls->len, ==, 5);
    for (guint i = 0; i < 5; i++) {
        const msptiActivityCommunication *record = &AT(records, i).communication;
        g_assert_cmpstr(record->name, ==, "hcom_allReduce_");
        g_assert_cmpstr(record->algType, ==, "MESH-RING");
        g_assert_cmpstr(record->commName, ==, name);
        g_assert_cmpint(record->dataType, ==, MSPTI_ACTIVITY_COMMUNICATION_FP32);
        g_assert_cmpuint(record->count, ==, (i + 1) * 100000);
        g_assert_cmpuint(record->correlationId, >, 0);
        /* The simulator's three tasks: 2 us of waiting, 20 bytes a nanosecond, a notification. */
        g_assert_cmpuint(record->end - record->start, >, 2000 + record->count * 4 / 20);
        g_assert_cmpuint(record->start, >=, AT(calls, i).hccl.start);
        g_assert_cmpuint(record->end, <=, AT(calls, i).hccl.end);
    }
    OK(HcclCommDestroy(group));
    job_close(0, stream);
    client_stop();
}

static void test_real_capture(void)
{
    g_autofree char *folder = test_reference("captures/real/910B-torch-matmul");
    if (!folder)
        return;
    g_autofree char *capture = test_glob_one("%s/PROF_*", folder);
    job_use_machine("Ascend910B3", 1);
    client_start(MIB, KIND(KERNEL));
    g_assert_true(npuprof_sim_play(capture, NULL));
    client_stop();

    g_autofree char *path = g_build_filename(folder, "expected/op_summary.csv", NULL);
    g_autofree char *text = test_read(path, NULL);
    g_auto(GStrv) rows = g_strsplit(text, "\n", 0);
    g_autoptr(GArray) records = client_records(KIND(KERNEL));
    g_assert_cmpuint(records->len, ==, 700);
    g_assert_cmpuint(client_lost(), ==, 0);
    for (guint i = 0; i < records->len; i++) {
        const msptiActivityKernel *kernel = &AT(records, i).kernel;
        g_auto(GStrv) cells = g_strsplit(rows[i + 1], ",", 0);
        g_assert_cmpuint(kernel->ds.streamId, ==, g_ascii_strtoull(cells[3], NULL, 10));
        g_assert_true(g_str_has_prefix(kernel->name, "BatchMatMulV2_ND_ND_FP16"));
        g_assert_cmpfloat_with_epsilon(kernel->end - kernel->start,
                                       g_ascii_strtod(cells[9], NULL) * 1000, 1.5);
    }
}

void add_kernel_tests(void)
{
    g_test_add_data_func("/kernels/910b", "Ascend910B3", test_chip);
    g_test_add_data_func("/kernels/310p", "Ascend310P3", test_chip);
    g_test_add_data_func("/kernels/310b", "Ascend310B1", test_chip);
    g_test_add_data_func("/kernels/950", "Ascend950PR_9599", test_chip);
    g_test_add_func("/kernels/unserved-chip", test_unserved_chip);
    g_test_add_func("/kernels/subscribers-come-and-go", test_subscribers_come_and_go);
    g_test_add_func("/kernels/disable-keeps-the-tail", test_disable_keeps_the_tail);
    g_test_add_func("/kernels/device-reopened", test_device_reopened);
    g_test_add_func("/kernels/two-devices", test_two_devices);
    g_test_add_func("/kernels/graph-replay", test_graph_replay);
    g_test_add_func("/kernels/overtaking", test_overtaking);
    g_test_add_func("/kernels/unlaunched-task", test_unlaunched_task);
    g_test_add_func("/kernels/lost-end", test_lost_end);
    g_test_add_data_func("/kernels/dropped-record", "drop@50#4", test_counted_loss);
    g_test_add_data_func("/kernels/refused-channel", "start@50=-10", test_counted_loss);
    g_test_add_func("/kernels/external-correlation", test_external_correlation);
    g_test_add_data_func("/communication/910b", "Ascend910B3", test_communication);
    g_test_add_data_func("/communication/950", "Ascend950PR_9599", test_communication);
    g_test_add_func("/kernels/real-capture", test_real_capture);
}
