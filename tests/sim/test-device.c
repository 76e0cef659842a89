/* What kernels do to memory, and the records that they leave. Offsets are the hardware's. */
#include "fixture.h"

#include <npuprof/sim/acl.h>
#include <npuprof/sim/rt.h>

enum {
    AICORE = 43,
    TRACK = 44,
    HWTS = 45,
    L2 = 47,
    LOG = 50,
    FFTS = 53,
    SAMPLES = 54
};
enum {
    VECTOR,
    MIXED,
    KERNEL_COUNT
};

#define OK(call) g_assert_cmpint(call, ==, 0)

static void increment(const void *args)
{
    ++**(int *const *)args;
}

static const npuprof_sim_counter planted[] = {{0x77, 1000, 1}, {0x66, 5}};
static const npuprof_sim_kernel kernels[KERNEL_COUNT] = {
    {"vector_0", NPUPROF_SIM_VECTOR, 18000, 0, {10, 50}, planted, 2, increment},
    {"mixed_1_mix_aic", NPUPROF_SIM_MIXED, 18000, 0, {10, 50, 70}, planted, 2, increment},
};

static const uint32_t log_tasks[11] = {[0] = 1, [6] = 1};
static void *binary;
static int *runs; /* In device memory. */

static void open_device(void)
{
    size_t size;
    g_autofree void *image = npuprof_sim_binary_new(kernels, KERNEL_COUNT, &size);
    OK(rtSetDevice(0));
    OK(rtRegisterAllKernel(&(rtDevBinary_t){RT_DEV_BINARY_MAGIC_ELF, 0, image, size}, &binary));
    OK(rtMalloc((void **)&runs, sizeof *runs, 0, 0));
}

static void close_device(void)
{
    OK(rtFree(runs));
    OK(rtDevBinaryUnRegister(binary));
    OK(rtDeviceReset(0));
}

static rtError_t try_launch(int kernel, uint32_t blocks, rtStream_t stream)
{
    rtArgsEx_t args = {.args = &runs, .argsSize = sizeof runs};
    return rtKernelLaunchWithHandleV2(binary, kernel, blocks, &args, NULL, stream, NULL);
}

static void run(int kernel, uint32_t blocks)
{
    OK(try_launch(kernel, blocks, NULL));
    OK(rtStreamSynchronize(NULL));
}

static uint64_t device_counter(void)
{
    int64_t ticks;
    OK(halGetDeviceInfo(0, 0, INFO_TYPE_SYS_COUNT, &ticks));
    return ticks;
}

/* The same two events for both kinds of core. */
static void start_ffts(uint32_t channel, size_t slots, uint32_t type)
{
    uint8_t block[88] = {3};
    for (size_t part = 4; part < 44; part += 16 + 2 * slots) {
        npuprof_put_u32(block, part, type);
        npuprof_put_u32(block, part + 4, 10);
        npuprof_put_u32(block, part + 12, 2);
        npuprof_put_u16(block, part + 16, 0x66);
        npuprof_put_u16(block, part + 18, 0x77);
    }
    start(channel, block, slots == 8 ? 72 : 88);
}

static void test_task_log(void)
{
    use_machine();
    open_device();
    run(VECTOR, 1);
    start(LOG, log_tasks, 36);
    uint64_t before = device_counter();
    run(MIXED, 21);
    uint64_t after = device_counter();
    g_autoptr(GByteArray) log = stop_and_read(LOG);
    run(VECTOR, 1);
    g_assert_cmpint(*runs, ==, 3);

    static const unsigned functions[] = {0, 34, 35, 1};
    g_assert_cmpuint(log->len, ==, 4 * 64);
    for (size_t i = 0; i < 4; i++) {
        const uint8_t *record = log->data + 64 * i;
        g_assert_cmpuint(record[0] & 63, ==, functions[i]);
        g_assert_cmpuint(npuprof_u16(record, 0) >> 6, ==,
                         ((npuprof_u16(log->data, 0) >> 6) + i) % 16);
        g_assert_cmphex(npuprof_u16(record, 2), ==, 0x6bd3);
        g_assert_cmphex(npuprof_u32(record, 4), ==,
                        0x00028001); /* Task 1 of stream 2, exchanged. */
        g_assert_true(npuprof_u64(record, 8) > before && npuprof_u64(record, 8) < after);
    }
    /* 21 blocks on 20 cores: two waves of 10 us, and 0.4 us around them. */
    g_assert_cmpfloat_with_epsilon(npuprof_u64(log->data, 200) - npuprof_u64(log->data, 8), 1020,
                                   1.5);
    close_device();
}

static void test_counter_records(void)
{
    static const struct {
        const char *soc;
        size_t slots, counters_at;
        uint32_t type;
        unsigned blocks, sums;
    } cases[] = {
        {"SOC=Ascend910B3", 8, 48, 0x9, 6, 1}, {"SOC=Ascend910B3", 8, 48, 0x5, 9, 0},
        {"SOC=Ascend910B3", 8, 48, 0xd, 9, 1}, {"SOC=Ascend950", 10, 32, 0x9, 0, 2},
        {"SOC=Ascend950", 10, 32, 0x5, 9, 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        use_machine(cases[i].soc);
        open_device();
        start_ffts(FFTS, cases[i].slots, cases[i].type);
        run(MIXED, 3);
        g_autoptr(GByteArray) bytes = stop_and_read(FFTS);
        g_assert_cmpuint(bytes->len, ==, 128 * (cases[i].blocks + cases[i].sums));
        for (const uint8_t *record = bytes->data; record < bytes->data + bytes->len;
             record += 128) {
            bool is_block = (record[0] & 63) == 41;
            unsigned block = npuprof_u16(record, cases[i].slots == 8 ? 30 : 26);
            unsigned copies = 1 + (record[20] & 1);
            const uint8_t *counters = record + cases[i].counters_at;
            g_assert_cmpuint(npuprof_u64(counters, 0), ==, is_block ? 5 : 15 * copies);
            g_assert_cmpuint(npuprof_u64(counters, 8), ==, is_block ? 1000 + block : 3003 * copies);
        }
        close_device();
    }
}

static void test_hwts(void)
{
    static const uint32_t counters[14] = {[4] = 4, 0x8, 0x77, 0x54, 0x9};
    static const uint32_t cache[] = {1, 0x66};
    use_machine("SOC=Ascend310P3", "COUNTERS=9=7");
    open_device();
    start(AICORE, counters, sizeof counters);
    start(HWTS, NULL, 0);
    start(L2, cache, sizeof cache);
    run(VECTOR, 2);
    g_autoptr(GByteArray) core = stop_and_read(AICORE);
    g_autoptr(GByteArray) log = stop_and_read(HWTS);
    g_autoptr(GByteArray) l2 = stop_and_read(L2);

    const uint64_t expected[] = {18000, 2001, 2 * (18000 * 7 / 256), 14, 0};
    g_assert_cmpuint(core->len, ==, 128);
    g_assert_cmpuint(npuprof_u64(core->data, 16), ==, 36000);
    g_assert_cmpmem(core->data + 32, sizeof expected, expected, sizeof expected);
    g_assert_cmpuint(log->len, ==, 128);
    g_assert_true((log->data[0] & 7) == 0 && (log->data[64] & 7) == 1);
    g_assert_cmpuint(l2->len, ==, 72);
    g_assert_cmpuint(npuprof_u64(l2->data, 8), ==, 10);
    close_device();
}

static void test_sampled_counters(void)
{
    use_machine();
    open_device();
    start_ffts(SAMPLES, 8, 0xa);
    run(VECTOR, 40);
    g_autoptr(GByteArray) bytes = stop_and_read(SAMPLES);
    g_assert_cmpuint(bytes->len % (60 * 96), ==, 0);
    uint64_t cycles = 0;
    for (size_t at = 0; at < bytes->len; at += 96)
        cycles += bytes->data[at + 89] == 0 ? npuprof_u64(bytes->data, at + 72) : 0;
    g_assert_cmpuint(cycles, ==, 18720);
    close_device();
}

static void test_instruction_channels(void)
{
    static const uint32_t trace[4] = {32, 0}, sample[4] = {32, 1};
    use_machine("SOC=Ascend950");
    open_device();
    start(12, trace, sizeof trace);
    start(13, sample, sizeof sample);
    run(VECTOR, 1);
    g_autoptr(GByteArray) words = stop_and_read(12);
    g_autoptr(GByteArray) samples = stop_and_read(13);

    const uint32_t pipes[] = {0xf0030000, 0xf0020000 + 1800, 0xf0000000 + 7200};
    g_assert_cmpmem(words->data + 16, words->len - 16, pipes, sizeof pipes);
    void *address;
    uint32_t unused;
    OK(rtKernelGetAddrAndPrefCnt(binary, VECTOR, NULL, 1, &address, &unused));
    g_assert_cmpuint(samples->len, ==, 8 * 16);
    g_assert_cmphex((npuprof_u32(samples->data, 0) & 0xffffff) * 8, ==,
                    (uintptr_t)address & 0x7ffffff);
    close_device();
}

static void test_wrap_and_keypoint(void)
{
    static const uint32_t keypoints[9] = {[6] = 1};
    use_machine("FIRST_TASK=65534");
    open_device();
    start(TRACK, keypoints, sizeof keypoints);
    run(VECTOR, 1);
    run(VECTOR, 1);
    OK(rtProfilerTraceEx(7, 9, 60000, NULL));
    close_device();
    g_autoptr(GByteArray) track = stop_and_read(TRACK);

    const uint16_t wrap[] = {2, 1, 98, 1}, point[] = {2, 2, 60000}, end[] = {2, 65535, 98, 65535};
    g_assert_cmpuint(track->len, ==, 120);
    g_assert_cmpmem(track->data + 16, 8, wrap, 8);
    g_assert_cmpmem(track->data + 40 + 32, 6, point, 6);
    g_assert_cmpmem(track->data + 80 + 16, 8, end, 8);
}

static void test_graph_replay(void)
{
    rtModel_t model;
    use_machine();
    open_device();
    OK(rtStreamBeginCapture(NULL, 0));
    OK(try_launch(VECTOR, 1, NULL));
    g_assert_cmpint(rtStreamSynchronize(NULL), ==, ACL_ERROR_RT_STREAM_CAPTURED);
    OK(rtStreamEndCapture(NULL, &model));
    g_assert_cmpint(*runs, ==, 0);

    start(LOG, log_tasks, sizeof log_tasks);
    for (int i = 0; i < 3; i++)
        OK(rtModelExecute(model, NULL, 0));
    OK(rtStreamSynchronize(NULL));
    g_autoptr(GByteArray) log = stop_and_read(LOG);
    g_assert_cmpint(*runs, ==, 3);
    unsigned edges = 0;
    for (size_t at = 0; at < log->len; at += 64) {
        edges += npuprof_u32(log->data, at + 4) == 3; /* Task 0 of the model's stream. */
        if (at)
            g_assert_cmpuint(npuprof_u64(log->data, at + 8), >=, npuprof_u64(log->data, at - 56));
    }
    g_assert_cmpuint(edges, ==, 6);
    OK(rtModelDestroy(model));
    close_device();
}

static void test_lost_record_and_device(void)
{
    uint32_t status;
    use_machine("FAULTS=drop@50#2,lost#3");
    open_device();
    start(LOG, log_tasks, sizeof log_tasks);
    run(VECTOR, 1);
    run(VECTOR, 1);
    OK(halProfDataFlush(0, LOG, &status));
    OK(try_launch(VECTOR, 1, NULL));
    g_assert_cmpint(rtStreamSynchronize(NULL), ==, ACL_ERROR_RT_LOST_HEARTBEAT);
    g_assert_cmpint(try_launch(VECTOR, 1, NULL), ==, ACL_ERROR_RT_LOST_HEARTBEAT);
    g_assert_true(drvDeviceStatus(0, &status) == 0 && status == DRV_STATUS_LINK_LOST);

    g_autoptr(GByteArray) log = stop_and_read(LOG);
    g_assert_cmpuint(log->len, ==, 3 * 64);
    g_assert_cmpuint((npuprof_u16(log->data, 64) - npuprof_u16(log->data, 0)) >> 6 & 15, ==, 2);
    close_device();
}

static void test_runtime_faults_and_log(void)
{
    g_autofree char *folder = test_folder();
    g_autofree char *setting = g_strdup_printf("LOG=%s/log", folder);
    void *memory;
    use_machine(setting, "FAULTS=malloc#2,launch#1,sync#1");
    open_device();
    g_assert_cmpint(rtMalloc(&memory, 8, 0, 0), ==, ACL_ERROR_RT_MEMORY_ALLOCATION);
    g_assert_cmpint(try_launch(VECTOR, 1, NULL), !=, 0);
    g_assert_cmpint(rtStreamSynchronize(NULL), ==, ACL_ERROR_RT_STREAM_SYNC_TIMEOUT);
    start(TRACK, "\x01\xab", 2);
    run(VECTOR, 4);
    OK(prof_stop(0, TRACK));
    close_device();

    g_autofree char *log = test_read(setting + strlen("LOG="), NULL);
    g_assert_cmpstr(log, ==,
                    "start device=0 channel=44 type=0 period=0 real_time=1 result=0 data=01ab\n"
                    "kernel device=0 name=vector_0 blocks=4 ns=10400 cycles=72000\n"
                    "stop device=0 channel=44 result=0 produced=0 read=0 overwritten=0 "
                    "discarded=0\n");
}

static void test_user_ids(void)
{
    int32_t logical;
    use_machine("DEVICES=3:7,5:2");
    g_assert_true(aclrtGetLogicDevIdByUserDevId(0, &logical) == 0 && logical == 3);
    g_setenv("ASCEND_RT_VISIBLE_DEVICES", "5", TRUE);
    g_assert_true(aclrtGetLogicDevIdByUserDevId(0, &logical) == 0 && logical == 5);
    g_assert_cmpint(aclrtSetDevice(1), ==, ACL_ERROR_RT_INVALID_DEVICEID);
    g_unsetenv("ASCEND_RT_VISIBLE_DEVICES");
}

static void test_memory(void)
{
    enum {
        SIZE = 1 << 16
    };
    char *range, copied[7] = "......";
    void *physical;
    use_machine();
    open_device();
    OK(aclrtReserveMemAddress((void **)&range, SIZE, 0, NULL, 0));
    OK(aclrtMallocPhysical(&physical, SIZE, NULL, 0));
    OK(aclrtMapMem(range, SIZE, 0, physical, 0));
    OK(aclrtMemsetAsync(range, SIZE, 'x', 3, NULL));
    OK(aclrtMemcpyAsync(range + 3, 3, "abc", 3, ACL_MEMCPY_HOST_TO_DEVICE, NULL));
    OK(aclrtSynchronizeDevice());
    OK(aclrtMemcpy2d(copied, 3, range, 4, 2, 2, ACL_MEMCPY_DEVICE_TO_HOST));
    g_assert_cmpstr(copied, ==, "xx.bc.");
    g_assert_cmpint(aclrtMemcpy(copied, 2, range, 3, ACL_MEMCPY_DEVICE_TO_HOST), !=, 0);
    g_assert_cmpint(aclrtFree(range), !=, 0);
    OK(aclrtUnmapMem(range));
    OK(aclrtFreePhysical(physical));
    OK(aclrtReleaseMemAddress(range));
    close_device();
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/sim/device/task-log", test_task_log);
    g_test_add_func("/sim/device/counter-records", test_counter_records);
    g_test_add_func("/sim/device/hwts", test_hwts);
    g_test_add_func("/sim/device/sampled-counters", test_sampled_counters);
    g_test_add_func("/sim/device/instruction-channels", test_instruction_channels);
    g_test_add_func("/sim/device/wrap-and-keypoint", test_wrap_and_keypoint);
    g_test_add_func("/sim/device/graph-replay", test_graph_replay);
    g_test_add_func("/sim/device/lost-record-and-device", test_lost_record_and_device);
    g_test_add_func("/sim/device/runtime-faults-and-log", test_runtime_faults_and_log);
    g_test_add_func("/sim/device/user-ids", test_user_ids);
    g_test_add_func("/sim/device/memory", test_memory);
    return g_test_run();
}
