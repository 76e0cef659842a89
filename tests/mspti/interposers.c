/* Callbacks, and the records that interposers make. */
#include "client.h"

#include <errno.h>
#include <npuprof/sim/hccl.h>
#include <stdlib.h>

typedef struct {
    GString *calls; /* "domain.id " for each. */
    msptiCallbackData entry;
    int result;
    char *symbol;
    size_t malloc_size;
} Watch;

static void watch(void *userdata, msptiCallbackDomain domain, msptiCallbackId id,
                  const msptiCallbackData *data)
{
    Watch *seen = userdata;
    errno = EDOM;
    if (data->callbackSite == MSPTI_API_EXIT) {
        g_assert_cmpuint(*data->correlationData, ==, id);
        g_assert_cmpuint(data->correlationId, ==, seen->entry.correlationId);
        g_assert_cmpstr(data->functionName, ==, seen->entry.functionName);
        seen->result = *(const int *)data->functionReturnValue;
        g_string_append_printf(seen->calls, "%d.%u ", domain, id);
        return;
    }
    g_assert_cmpuint(*data->correlationData, ==, 0);
    g_assert_null(data->functionReturnValue);
    *data->correlationData = id;
    seen->entry = *data;
    if (domain == MSPTI_CB_DOMAIN_RUNTIME && id == MSPTI_CBID_RUNTIME_LAUNCH) {
        g_free(seen->symbol);
        seen->symbol = g_strdup(data->symbolName);
    }
    if (strcmp(data->functionName, "aclrtMalloc") == 0) {
        const struct {
            void **address;
            size_t size;
        } *parameters = data->functionParams;
        seen->malloc_size = parameters->size;
        size_t available, total;
        OK(aclrtGetMemInfo(0, &available, &total)); /* No callback comes for this one. */
    }
}

static void launch_in_every_way(aclrtStream stream)
{
    size_t size;
    void *image = npuprof_sim_binary_new(job_ops[1].kernel, 1, &size);
    aclrtBinHandle binary;
    aclrtFuncHandle kernel;
    aclrtArgsHandle handle;
    uint64_t args = 0;
    OK(aclrtBinaryLoadFromData(image, size, NULL, &binary));
    OK(aclrtBinaryGetFunction(binary, "vector_kernel", &kernel));
    OK(aclrtKernelArgsInit(kernel, &handle));
    OK(aclrtKernelArgsFinalize(handle));
    OK(aclrtLaunchKernel(kernel, 1, &args, sizeof args, stream));
    OK(aclrtLaunchKernelV2(kernel, 1, &args, sizeof args, NULL, stream));
    OK(aclrtLaunchKernelWithConfig(kernel, 1, stream, NULL, handle, NULL));
    OK(aclrtLaunchKernelWithHostArgs(kernel, 1, stream, NULL, &args, sizeof args, NULL, 0));
    OK(aclrtSynchronizeStream(stream));
    OK(aclrtBinaryUnLoad(binary));
    free(image);
}

static void use_memory_in_every_way(aclrtStream stream)
{
    void *blocks[4], *host, *range, *handle, *imported;
    size_t available, total;
    uint64_t shared;
    OK(aclrtMalloc(&blocks[0], 100, 0));
    OK(aclrtMallocCached(&blocks[1], 200, 0));
    OK(aclrtMallocWithCfg(&blocks[2], 300, 0, NULL));
    OK(aclrtMallocForTaskScheduler(&blocks[3], 400, 0, NULL));
    OK(aclrtMallocHost(&host, 100));
    OK(aclrtMemFlush(blocks[1], 200));
    OK(aclrtMemInvalidate(blocks[1], 200));
    OK(aclrtMemcpy(blocks[0], 100, host, 10, ACL_MEMCPY_HOST_TO_DEVICE));
    OK(aclrtMemcpyAsync(host, 100, blocks[0], 20, ACL_MEMCPY_DEVICE_TO_HOST, stream));
    OK(aclrtMemcpy2d(blocks[1], 10, blocks[2], 10, 10, 3, ACL_MEMCPY_DEVICE_TO_DEVICE));
    OK(aclrtMemcpy2dAsync(blocks[1], 10, blocks[2], 10, 10, 4, ACL_MEMCPY_DEVICE_TO_DEVICE,
                          stream));
    OK(aclrtMemset(blocks[3], 400, 7, 50));
    OK(aclrtMemsetAsync(blocks[3], 400, 8, 60, stream));
    OK(aclrtSynchronizeStream(stream));
    OK(aclrtGetMemInfo(0, &available, &total));
    OK(aclrtReserveMemAddress(&range, 2 * MIB, 0, NULL, 0));
    for (size_t i = 0; i < G_N_ELEMENTS(blocks); i++)
        OK(aclrtFree(blocks[i]));
    OK(aclrtReleaseMemAddress(range));
    OK(aclrtFreeHost(host));
    OK(aclrtMallocPhysical(&handle, 2 * MIB, NULL, 0));
    OK(aclrtMemExportToShareableHandle(handle, 0, 0, &shared));
    OK(aclrtMemImportFromShareableHandle(shared, 0, &imported));
    OK(aclrtMemSetPidToShareableHandle(shared, &(int32_t){1}, 1));
    OK(aclrtFreePhysical(imported));
    OK(aclrtFreePhysical(handle));
}

/* On four ranks, with two-byte elements. */
static void communicate_in_every_way(aclrtStream stream)
{
    static const uint64_t sent[4] = {10, 20, 30, 40}, received[4] = {100, 100, 100, 100};
    HcclSendRecvItem items[] = {{0, NULL, 100, 3}, {1, NULL, 50, 4}};
    HcclComm group;
    OK(HcclCommInitRootInfo(4, NULL, 0, &group));
    OK(HcclAllReduce(NULL, NULL, 1000, 3, 0, group, stream));
    OK(HcclBroadcast(NULL, 1000, 3, 0, group, stream));
    OK(HcclAllGather(NULL, NULL, 1000, 3, group, stream));
    OK(HcclReduceScatter(NULL, NULL, 1000, 3, 0, group, stream));
    OK(HcclReduce(NULL, NULL, 1000, 3, 0, 0, group, stream));
    OK(HcclAlltoAll(NULL, 1000, 3, NULL, 1000, 3, group, stream));
    OK(HcclAlltoAllV(NULL, sent, NULL, 3, NULL, received, NULL, 3, group, stream));
    OK(HcclBarrier(group, stream));
    OK(HcclScatter(NULL, NULL, 1000, 3, 0, group, stream));
    OK(HcclSend(NULL, 1000, 3, 1, group, stream));
    OK(HcclRecv(NULL, 1000, 3, 1, group, stream));
    OK(HcclBatchSendRecv(items, 2, group, stream));
    OK(aclrtSynchronizeStream(stream));
    OK(HcclCommDestroy(group));
}

static void test_every_callback(void)
{
    job_use_machine("Ascend910B3", 1);
    g_autoptr(GString) calls = g_string_new(NULL);
    Watch seen = {calls};
    msptiSubscriberHandle subscriber;
    OK(msptiSubscribe(&subscriber, watch, &seen));
    OK(msptiEnableDomain(1, subscriber, MSPTI_CB_DOMAIN_RUNTIME));
    OK(msptiEnableDomain(1, subscriber, MSPTI_CB_DOMAIN_HCCL));
    aclrtStream stream = job_open(0);
    launch_in_every_way(stream);
    use_memory_in_every_way(stream);
    communicate_in_every_way(stream);
    job_close(0, stream);
    aclrtContext context;
    OK(aclrtCreateContext(&context, 0));
    OK(aclrtDestroyContext(context));
    OK(msptiUnsubscribe(subscriber));
    g_assert_cmpstr(
        calls->str, ==,
        "1.1 1.7 1.10 1.10 1.10 1.10 1.9 "
        "1.15 1.15 1.15 1.15 1.17 1.20 1.21 1.22 1.24 1.25 1.26 1.27 1.28 1.9 1.29 1.30 "
        "1.16 1.16 1.16 1.16 1.31 1.18 1.32 1.34 1.35 1.36 1.33 1.33 "
        "2.1 2.2 2.3 2.4 2.5 2.6 2.7 2.8 2.9 2.10 2.11 2.12 1.9 1.8 1.2 1.5 1.6 ");
    g_assert_cmpstr(seen.symbol, ==, "vector_kernel");
    g_assert_cmpuint(seen.malloc_size, ==, 100);
    g_free(seen.symbol);
}

static void test_switches(void)
{
    job_use_machine("Ascend910B3", 1);
    g_autoptr(GString) calls = g_string_new(NULL);
    Watch seen = {calls};
    msptiSubscriberHandle old, subscriber;
    OK(msptiEnableDomain(1, NULL, MSPTI_CB_DOMAIN_RUNTIME));
    OK(msptiSubscribe(&old, watch, &seen));
    OK(msptiEnableDomain(1, old, MSPTI_CB_DOMAIN_RUNTIME));
    OK(msptiUnsubscribe(old));
    OK(msptiSubscribe(&subscriber, watch, &seen));
    g_assert_cmpint(msptiEnableDomain(1, old, MSPTI_CB_DOMAIN_RUNTIME), ==, 1);
    g_assert_cmpint(msptiEnableDomain(1, subscriber, MSPTI_CB_DOMAIN_SIZE), ==, 1);
    g_assert_cmpint(msptiEnableCallback(1, subscriber, MSPTI_CB_DOMAIN_RUNTIME, 64), ==, 1);
    OK(msptiEnableCallback(1, subscriber, MSPTI_CB_DOMAIN_RUNTIME, 63));
    OK(msptiEnableCallback(1, subscriber, MSPTI_CB_DOMAIN_RUNTIME, MSPTI_CBID_RUNTIME_DEVICE_SET));

    int refusal = aclrtSetDevice(5);
    g_assert_cmpint(errno, !=, EDOM);
    g_assert_cmpint(refusal, !=, 0);
    g_assert_cmpint(seen.result, ==, refusal);
    job_close(0, job_open(0));
    OK(msptiEnableCallback(0, subscriber, MSPTI_CB_DOMAIN_RUNTIME, MSPTI_CBID_RUNTIME_DEVICE_SET));
    job_close(0, job_open(0));
    OK(msptiUnsubscribe(subscriber));
    g_assert_cmpstr(calls->str, ==, "1.1 1.1 ");
}

static void push_around_launch(void *launches, msptiCallbackDomain domain, msptiCallbackId id,
                               const msptiCallbackData *data)
{
    (void)domain, (void)id;
    if (data->callbackSite == MSPTI_API_ENTER)
        OK(msptiActivityPushExternalCorrelationId(MSPTI_EXTERNAL_CORRELATION_KIND_CUSTOM0,
                                                  ++*(uint64_t *)launches));
    else
        OK(msptiActivityPopExternalCorrelationId(MSPTI_EXTERNAL_CORRELATION_KIND_CUSTOM0, NULL));
}

/* As Triton's Proton does it. */
static void test_push_in_callback(void)
{
    job_use_machine("Ascend910B3", 1);
    OK(msptiUnsubscribe(client_start(MIB, KIND(KERNEL) | KIND(EXTERNAL_CORRELATION))));
    uint64_t launches = 0;
    msptiSubscriberHandle subscriber;
    OK(msptiSubscribe(&subscriber, push_around_launch, &launches));
    OK(msptiEnableCallback(1, subscriber, MSPTI_CB_DOMAIN_RUNTIME, MSPTI_CBID_RUNTIME_LAUNCH));
    aclrtStream stream = job_open(0);
    launch_in_every_way(stream);
    job_close(0, stream);
    OK(msptiUnsubscribe(subscriber));
    client_stop();

    g_autoptr(GArray) kernels = client_records(KIND(KERNEL));
    g_autoptr(GArray) links = client_records(KIND(EXTERNAL_CORRELATION));
    g_assert_cmpuint(kernels->len, ==, 4);
    g_assert_cmpuint(links->len, ==, 4);
    for (guint i = 0; i < 4; i++) {
        g_assert_cmpuint(AT(links, i).external.externalId, ==, i + 1);
        g_assert_cmpuint(AT(links, i).external.correlationId, ==,
                         AT(kernels, i).kernel.correlationId);
    }
}

static void assert_transfers(uint32_t stream_id)
{
    static const msptiActivityMemcpyKind kinds[] = {
        MSPTI_ACTIVITY_MEMCPY_KIND_HTOD, MSPTI_ACTIVITY_MEMCPY_KIND_DTOH,
        MSPTI_ACTIVITY_MEMCPY_KIND_DTOD, MSPTI_ACTIVITY_MEMCPY_KIND_DTOD};
    g_autoptr(GArray) records = client_records(KIND(MEMCPY) | KIND(MEMSET));
    g_assert_cmpuint(records->len, ==, 6);
    for (guint i = 0; i < records->len; i++) {
        const msptiActivityMemcpy *copy = &AT(records, i).copy; /* A set is laid out alike. */
        g_assert_cmpint(copy->kind, ==,
                        i < 4 ? MSPTI_ACTIVITY_KIND_MEMCPY : MSPTI_ACTIVITY_KIND_MEMSET);
        g_assert_cmpuint(AT(records, i).set.value, ==, i < 4 ? kinds[i] : 3 + i);
        g_assert_cmpuint(copy->bytes, ==, 10 * (i + 1));
        g_assert_cmpuint(copy->isAsync, ==, i % 2);
        g_assert_cmpuint(copy->streamId, ==, i % 2 ? stream_id : MSPTI_INVALID_STREAM_ID);
        g_assert_cmpuint(copy->deviceId, ==, 1);
        g_assert_cmpuint(copy->correlationId, ==, AT(records, 0).copy.correlationId + i);
        g_assert_cmpuint(copy->end, >=, copy->start);
    }
}

static void test_memory_without_a_subscriber(void)
{
    job_use_machine("Ascend910B3", 2);
    OK(msptiUnsubscribe(client_start(MIB, KIND(MEMORY) | KIND(MEMCPY) | KIND(MEMSET))));
    aclrtStream stream = job_open(1);
    int32_t stream_id;
    OK(aclrtStreamGetId(stream, &stream_id));
    use_memory_in_every_way(stream);
    g_assert_true(npuprof_sim_set_faults("malloc"));
    void *address = &address;
    g_assert_cmpint(aclrtMalloc(&address, 5, 0), !=, 0);
    job_close(1, stream);
    client_stop();

    assert_transfers(stream_id);
    g_autoptr(GArray) records = client_records(KIND(MEMORY));
    g_assert_cmpuint(records->len, ==, 11);
    for (guint i = 0; i < 5; i++) {
        const msptiActivityMemory *made = &AT(records, i).memory,
                                  *freed = &AT(records, i + 5).memory;
        g_assert_cmpint(made->memoryOperationType, ==,
                        MSPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION);
        g_assert_cmpint(freed->memoryOperationType, ==,
                        MSPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE);
        g_assert_cmpuint(made->bytes, ==, i < 4 ? 100 * (i + 1) : 2 * MIB);
        g_assert_cmpuint(freed->bytes, ==, made->bytes);
        g_assert_cmpuint(freed->address, ==, made->address);
        g_assert_cmpuint(freed->start, >=, made->end);
    }
    g_assert_cmpuint(AT(records, 10).memory.address, ==, 0);
}

static void test_hccl_records(void)
{
    static const struct {
        const char *name;
        double bytes;
    } expected[] = {{"HcclAllReduce", 2000},     {"HcclBroadcast", 2000},   {"HcclAllGather", 8000},
                    {"HcclReduceScatter", 8000}, {"HcclReduce", 2000},      {"HcclAlltoAll", 8000},
                    {"HcclAlltoAllV", 800},      {"HcclScatter", 8000},     {"HcclSend", 2000},
                    {"HcclRecv", 2000},          {"HcclBatchSendRecv", 400}};
    job_use_machine("Ascend910B3", 1);
    client_start(MIB, KIND(HCCL) | KIND(MARKER));
    aclrtStream stream = job_open(0);
    communicate_in_every_way(stream);
    g_autoptr(GArray) records = client_records(UINT32_MAX);
    g_assert_cmpuint(records->len, ==, G_N_ELEMENTS(expected));
    for (guint i = 0; i < records->len; i++) {
        const msptiActivityHccl *call = &AT(records, i).hccl;
        g_assert_cmpstr(call->name, ==, expected[i].name);
        g_assert_cmpstr(call->commName, !=, "");
        g_assert_cmpfloat_with_epsilon(call->bandWidth * (double)(call->end - call->start),
                                       expected[i].bytes, 0.01);
    }
    job_close(0, stream);
    client_stop();
}

void add_interposer_tests(void)
{
    g_test_add_func("/callbacks/every-function", test_every_callback);
    g_test_add_func("/callbacks/switches", test_switches);
    g_test_add_func("/callbacks/push-in-callback", test_push_in_callback);
    g_test_add_func("/interposed/memory", test_memory_without_a_subscriber);
    g_test_add_func("/interposed/hccl", test_hccl_records);
}
