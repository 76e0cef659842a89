/* A program's own control of profiling, and its marks. */
#include "host-api/rig.h"

#include <dlfcn.h>
#include <pthread.h>

static aclprofConfig *config_of(uint32_t device_count, uint64_t bits)
{
    aclprofConfig *config = aclprofCreateConfig((uint32_t[]){0, 1}, device_count,
                                                ACL_AICORE_PIPE_UTILIZATION, NULL, bits);
    g_assert_nonnull(config);
    return config;
}

static void destroy_config(aclprofConfig *config)
{
    g_assert_cmpint(aclprofDestroyConfig(config), ==, 0);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(aclprofConfig, destroy_config)

static void test_life_cycle(void)
{
    rig_listen(7);
    g_autofree char *output = g_build_filename(rig_output, "made", "later", NULL);
    g_autoptr(aclprofConfig) config = config_of(2, ACL_PROF_TASK_TIME);
    g_autoptr(aclprofConfig) other = config_of(2, ACL_PROF_ACL_API);
    rig_open(1);
    g_assert_cmpint(aclprofStop(config), ==, 0);
    g_assert_cmpint(aclprofFinalize(), ==, 0);
    g_assert_cmpint(aclprofInit(output, strlen(output)), ==, 0);
    g_assert_cmpint(aclprofInit(output, strlen(output)), ==, 100002);
    g_assert_false(g_file_test(output, G_FILE_TEST_EXISTS));
    rig_assert_heard("");

    g_assert_cmpint(aclprofStart(config), ==, 0);
    g_assert_cmpint(aclprofStart(config), ==, 0);
    g_assert_cmpint(aclprofStart(other), ==, 100010);
    g_assert_cmpint(aclprofWarmup(config), ==, 148047);
    rig_open(2);
    rig_assert_heard("7:init 7:start:c000000084000842[1]");
    rig_open(0);
    g_assert_cmpint(aclprofStop(other), ==, 100010);
    g_assert_cmpint(aclprofStop(config), ==, 0);
    rig_assert_heard("7:init 7:start:c000000084000842[0] 7:stop:c000000084000842[0,1]");

    g_assert_cmpint(aclprofStart(other), ==, 0);
    g_assert_cmpint(aclprofFinalize(), ==, 0);
    rig_assert_heard("7:init 7:start:c000000080000001[0] 7:init 7:start:c000000080000001[1] "
                     "7:stop:c000000080000001[0,1] 7:finalize");
    g_assert_cmpuint(rig_count("%s/PROF_*/host/end_info", output), ==, 2);
}

static void test_implied_bits(void)
{
    static const uint64_t asked_and_sent[][2] = {
        {ACL_PROF_TASK_TIME_L0, 0xc000000084000840},
        {ACL_PROF_TASK_TIME_L2, 0xc000000084002842},
        {ACL_PROF_OP_ATTR, 0xc000000084004842},
        {ACL_PROF_TASK_TIME_L3, 0xc00000008400a842},
        {ACL_PROF_API_STATS | ACL_PROF_TASK_TIME, 0x8000000480000001},
    };
    rig_listen(7);
    rig_open(0);
    for (size_t i = 0; i < G_N_ELEMENTS(asked_and_sent); i++) {
        g_autoptr(aclprofConfig) config = config_of(1, asked_and_sent[i][0]);
        g_assert_cmpint(aclprofStart(config), ==, 0);
        g_assert_cmphex(rig_last_command().profSwitch, ==, asked_and_sent[i][1]);
        g_assert_cmpint(aclprofStop(NULL), ==, 0);
    }
    g_assert_cmpint(aclprofStart(NULL), ==, 0);
    g_assert_cmphex(rig_last_command().profSwitch, ==, 0xc000000084000807);
}

static void test_refusals(void)
{
    uint32_t twice[] = {1, 1}, absent = 3;
    g_assert_cmpint(aclprofInit(NULL, 1), ==, 100000);
    g_assert_cmpint(aclprofInit("abc", 2), ==, 100000);
    g_assert_cmpint(aclprofInit("", 0), ==, 100000);
    g_assert_cmpint(aclprofInit("a;b", 3), ==, 100003);
    g_assert_null(aclprofCreateConfig(twice, 2, 1, NULL, 1));
    g_assert_null(aclprofCreateConfig(&absent, 1, 1, NULL, 1));
    g_assert_null(aclprofCreateConfig(twice, 1, 1, (aclprofAicoreEvents *)twice, 1));
    g_assert_null(aclprofCreateConfig(NULL, 1, 1, NULL, 1));
    g_assert_null(aclprofCreateConfig(twice, 0, 1, NULL, 1));
    g_assert_cmpint(aclprofDestroyConfig(NULL), ==, 100000);

    g_autoptr(aclprofConfig) good = config_of(1, 1);
    g_autoptr(aclprofConfig) odd_bits = config_of(1, 1 << 20);
    g_autoptr(aclprofConfig) odd_metric = aclprofCreateConfig(twice, 1, 9, NULL, 4);
    g_autoptr(aclprofConfig) foreign_metric =
        aclprofCreateConfig(twice, 1, ACL_AICORE_PIPE_EXECUTE_UTILIZATION, NULL, 4);
    g_assert_cmpint(aclprofWarmup(NULL), ==, 100000);
    g_assert_cmpint(aclprofWarmup(good), ==, 100043);
    g_assert_cmpint(aclprofStart(odd_bits), ==, 200007);
    g_assert_cmpint(aclprofStart(odd_metric), ==, 100000);
    g_assert_cmpint(aclprofStart(foreign_metric), ==, 100000);

    g_autofree char *under_a_file = g_build_filename(g_getenv("NPUPROF_CONFIG"), "x", NULL);
    g_assert_cmpint(aclprofInit(under_a_file, strlen(under_a_file)), ==, 0);
    g_assert_cmpint(aclprofStart(good), ==, 500005);
    g_assert_cmpint(aclprofFinalize(), ==, 0);
    g_assert_cmpuint(rig_count("%s/*", rig_output), ==, 0);
}

static void test_set_config(void)
{
    g_autofree char *output = test_folder();
    g_assert_cmpint(aclprofSetConfig(ACL_PROF_PATH, output, strlen(output)), ==, 0);
    g_assert_cmpint(aclprofSetConfig(ACL_PROF_STORAGE_LIMIT, "300MB", 5), ==, 0);
    g_assert_cmpint(aclprofSetConfig(ACL_PROF_STORAGE_LIMIT, "3MB", 3), ==, 100010);
    g_assert_cmpint(aclprofSetConfig(ACL_PROF_STORAGE_LIMIT, "300MB", 4), ==, 100000);
    g_assert_cmpint(aclprofSetConfig(2, "1", 1), ==, 100010);
    g_assert_cmpint(aclprofSetConfig(ACL_PROF_ARGS_MAX, "1", 1), ==, 100000);
    rig_listen(7);
    rig_open(0);
    g_assert_cmpint(aclprofStart(NULL), ==, 0);
    g_assert_cmpuint(rig_last_command().params.storageLimit, ==, 300);
    g_assert_true(g_str_has_prefix(MsprofGetPath(), output));
}

static void test_what_the_chip_lacks(void)
{
    g_setenv("NPUPROF_SIM_SOC", "Ascend310P3", TRUE);
    void *simulator = dlopen("libascend_hal.so", RTLD_NOW | RTLD_NOLOAD);
    ((void (*)(void))dlsym(simulator, "npuprof_sim_reset"))();
    g_assert_cmpint(aclprofSetConfig(ACL_PROF_SYS_IO_FREQ, "10", 2), ==, 100010);
    g_assert_cmpint(aclprofSetConfig(ACL_PROF_NTS_METRICS, "PipeUtilization", 15), ==, 100000);
    g_assert_cmpint(aclprofSetConfig(ACL_PROF_DVPP_FREQ, "10", 2), ==, 0);
    g_autoptr(aclprofConfig) config = config_of(1, ACL_PROF_TASK_TIME_L3);
    g_assert_cmpint(aclprofStart(config), ==, 500005);
    g_assert_cmpuint(rig_count("%s/*", rig_output), ==, 0);
}

static void test_warm_up(void)
{
    g_autoptr(aclprofConfig) config = config_of(1, ACL_PROF_TASK_TIME);
    rig_listen(7);
    rig_open(0);
    g_assert_cmpint(aclprofInit(rig_output, strlen(rig_output)), ==, 0);
    g_assert_cmpint(aclprofWarmup(config), ==, 0);
    rig_assert_heard("7:init 7:start:c000000084000842[0]");
    g_assert_cmpint(rig_report(1), ==, 0);
    g_assert_cmpint(aclprofStart(config), ==, 0);
    rig_assert_heard("");
    g_assert_cmpint(rig_report(2), ==, 0);
    g_assert_cmpint(aclprofStop(config), ==, 0);
    g_autofree char *capture = test_glob_one("%s/PROF_*", rig_output);
    rig_assert_items(capture, "2");
}

static void test_unlisted_devices(void)
{
    g_autoptr(aclprofConfig) config = config_of(1, ACL_PROF_ACL_API);
    rig_listen(7);
    g_assert_cmpint(aclprofStart(config), ==, 0);
    g_assert_cmpint(aclprofRegisterDeviceCallback(), ==, 0);
    rig_open(2);
    rig_assert_heard("7:init 7:start:c000000080000001[2]");
}

static void test_features(void)
{
    size_t count;
    void *data = NULL;
    g_assert_cmpint(aclprofGetSupportedFeatures(&count, &data), ==, 0);
    g_assert_cmpuint(count, ==, 2);
    g_assert_cmpint(aclprofGetSupportedFeaturesV2(&count, &data), ==, 100000);
    data = NULL;
    g_assert_cmpint(aclprofGetSupportedFeaturesV2(&count, &data), ==, 0);
    g_assert_cmpuint(count, ==, 3);
    const char(*records)[272] = data;
    g_assert_cmpstr(records[0] + 8, ==, "ATTR");
    g_assert_cmpstr(records[1] + 8, ==, "AICORE_SHAPE");
    g_assert_cmpstr(records[2] + 8, ==, "MemoryAccess");
    g_assert_cmpstr(records[2] + 80, ==, "1");
    g_assert_cmpstr(records[2] + 96, ==, "2");
    g_assert_cmpstr(records[2] + 128, ==, "all");
}

static void *symbol(const char *name)
{
    void *address = dlsym(RTLD_DEFAULT, name);
    g_assert_nonnull(address);
    return address;
}

static void test_ge_equivalents(void)
{
    uint32_t (*init)(const char *, uint32_t) = symbol("_ZN2ge15aclgrphProfInitEPKcj");
    uint32_t (*finalize)(void) = symbol("_ZN2ge19aclgrphProfFinalizeEv");
    uint32_t (*start)(void *) = symbol("_ZN2ge16aclgrphProfStartEPNS_17aclgrphProfConfigE");
    uint32_t (*stop)(void *) = symbol("_ZN2ge15aclgrphProfStopEPNS_17aclgrphProfConfigE");
    uint32_t (*destroy)(void *) =
        symbol("_ZN2ge24aclgrphProfDestroyConfigEPNS_17aclgrphProfConfigE");
    void *(*create)(uint32_t *, uint32_t, int, void *, uint64_t) = symbol(
        "_ZN2ge23aclgrphProfCreateConfigEPjjNS_22ProfilingAicoreMetricsEPNS_16ProfAicoreEventsEm");
    rig_listen(45);
    rig_open(0);
    void *config = create((uint32_t[]){0}, 1, 1, NULL, 2);
    g_assert_cmpuint(init(rig_output, strlen(rig_output)), ==, 0);
    g_assert_cmpuint(init(rig_output, strlen(rig_output)), ==, 405091711);
    g_assert_cmpuint(start(config), ==, 0);
    g_assert_cmpuint(stop(config), ==, 0);
    g_assert_cmpuint(destroy(config), ==, 0);
    g_assert_cmpuint(finalize(), ==, 0);
    rig_assert_heard(
        "45:init 45:start:c000000084000802[0] 45:stop:c000000084000802[0] 45:finalize");
}

static void *stamp_with(const char *message)
{
    void *stamp = aclprofCreateStamp();
    g_assert_cmpint(aclprofSetStampTraceMessage(stamp, message, strlen(message)), ==, 0);
    return stamp;
}

static void *push_elsewhere(void *stamp)
{
    g_assert_cmpint(aclprofPush(stamp), ==, 0);
    return NULL;
}

static void make_stamps(void)
{
    void *mine = stamp_with("mine"), *theirs = stamp_with("theirs"), *range = stamp_with("range");
    g_assert_cmpint(aclprofSetStampCategory(mine, 7), ==, 0);
    g_assert_cmpint(aclprofSetCategoryName(7, "seven"), ==, 0);
    g_assert_cmpint(aclprofSetStampTraceMessage(mine, "x", 128), ==, -1);
    g_assert_cmpint(aclprofMark(mine), ==, 0);
    g_assert_cmpint(aclprofPush(NULL), ==, 100000);
    g_assert_cmpint(aclprofPush(mine), ==, 0);
    pthread_t thread;
    g_assert_cmpint(pthread_create(&thread, NULL, push_elsewhere, theirs), ==, 0);
    pthread_join(thread, NULL);
    g_assert_cmpint(aclprofPop(), ==, 0);
    g_assert_cmpint(aclprofPop(), ==, 0);
    g_assert_cmpint(aclprofPop(), ==, -1);
    uint32_t id;
    g_assert_cmpint(aclprofRangeStart(range, &id), ==, 0);
    g_assert_cmpint(aclprofRangeStop(id), ==, 0);
    g_assert_cmpint(aclprofRangeStop(id), ==, -1);

    for (int i = 3; i < 100; i++)
        g_assert_nonnull(aclprofCreateStamp());
    g_assert_null(aclprofCreateStamp());
    aclprofDestroyStamp(range);
    g_assert_nonnull(aclprofCreateStamp());
}

static void test_stamps(void)
{
    g_assert_null(aclprofCreateStamp());
    g_autoptr(aclprofConfig) config = config_of(0, ACL_PROF_MSPROFTX);
    g_assert_cmpint(aclprofStart(config), ==, 0);
    make_stamps();
    g_assert_cmpint(aclprofStop(config), ==, 0);
    g_assert_null(aclprofCreateStamp());

    g_autofree char *capture = test_glob_one("%s/PROF_*", rig_output);
    g_autoptr(GArray) marks = rig_marks(capture);
    g_autoptr(GString) seen = g_string_new(NULL);
    for (guint i = 0; i < marks->len; i++) {
        const struct MsprofStampInfo *stamp =
            &g_array_index(marks, struct MsprofTxInfo, i).value.stampInfo;
        g_string_append_printf(seen, "%s:%u:%u ", stamp->message, stamp->eventType,
                               stamp->category);
        g_assert_cmpuint(stamp->dataTag, ==, 120);
        g_assert_cmpuint(stamp->processId, ==, getpid());
        g_assert_cmpuint(stamp->startTime, >, 0);
        g_assert_cmpuint(stamp->startTime, <=, stamp->endTime);
    }
    g_assert_cmpstr(seen->str, ==, "mine:0:7 mine:1:7 theirs:1:0 range:2:0 ");
}

static void test_tensors(void)
{
    aclprofTensor tensors[7] = {[6] = {1, 2, 3, 2, {4, 5, 99}}};
    aclprofTensorInfo kernel = {aclprofStr2Id("kernel"), .tensorNum = 7, .tensors = tensors};
    aclprofEventAttributes attributes = {.messageType = 1, .message = {&kernel}};
    g_assert_cmpint(aclprofStart(NULL), ==, 0);
    g_assert_cmpint(aclprofRangePushEx(NULL), ==, 100000);
    g_assert_cmpint(aclprofRangePushEx(&attributes), ==, -1);
    attributes.messageType = 0;
    uint64_t before = MsprofSysCycleTime();
    g_assert_cmpint(aclprofRangePushEx(&attributes), ==, 0);
    g_assert_cmpint(aclprofRangePop(), ==, 0);
    uint64_t after = MsprofSysCycleTime();
    g_assert_cmpint(aclprofRangePop(), ==, 100000);
    g_assert_cmpint(aclprofStop(NULL), ==, 0);

    g_autoptr(GByteArray) bytes =
        rig_stream(rig_output, "*/host/data/unaging.additional.tensor_info.*");
    g_assert_cmpuint(bytes->len, ==, 512);
    const struct MsprofAdditionalInfo *second = (const void *)(bytes->data + 256);
    const struct MsprofTensorInfo *info = (const void *)second->data;
    g_assert_true(before <= second->timeStamp && second->timeStamp <= after);
    g_assert_cmpuint(info->opName, ==, kernel.opNameId);
    g_assert_cmpuint(info->tensorNum, ==, 2);
    const struct MsrofTensorData expected = {1, 2, 3, {4, 5}};
    g_assert_cmpmem(&info->tensorData[1], sizeof expected, &expected, sizeof expected);
}

static void test_tensors_in_a_graph(void)
{
    void *runtime = dlopen(CACHING_RUNTIME, RTLD_NOW);
    g_assert_nonnull(runtime);
    aclprofTensor tensor = {1, 2, 3, 1, {4, 99}};
    aclprofTensorInfo kernel = {11, 12, 0, 1, 13, 14, &kernel, &tensor};
    g_assert_cmpint(aclprofRangePushEx(&(aclprofEventAttributes){.message = {&kernel}}), ==, 0);
    g_assert_cmpint(aclprofRangePop(), ==, 0);
    const uint32_t expected[23] = {13, 14, 11, 0, 12, [11] = 1, 1, 2, 3, 4};
    const size_t *size = dlsym(runtime, "cached_size");
    g_assert_cmpmem(dlsym(runtime, "cached"), *size, expected, sizeof expected);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    rig_use_simulator("3");
    rig_add("/aclprof/life-cycle", test_life_cycle, NULL);
    rig_add("/aclprof/implied-bits", test_implied_bits, NULL);
    rig_add(
        "/aclprof/refusals", test_refusals,
        "*a;b*listed twice*no device 3*PipelineExecuteUtilization*profiling is off*case.ini/x*");
    rig_add("/aclprof/set-config", test_set_config, "*3MB*");
    rig_add("/aclprof/what-the-chip-lacks", test_what_the_chip_lacks,
            "*no sys_io_sampling_freq*no nts_metrics*no ACL_PROF_TASK_TIME_L3*");
    rig_add("/aclprof/warm-up", test_warm_up, NULL);
    rig_add("/aclprof/unlisted-devices", test_unlisted_devices, NULL);
    rig_add("/aclprof/features", test_features, NULL);
    rig_add("/aclprof/ge-equivalents", test_ge_equivalents, NULL);
    rig_add("/aclprof/stamps", test_stamps, NULL);
    rig_add("/aclprof/tensors", test_tensors, NULL);
    rig_add("/aclprof/tensors-in-a-graph", test_tensors_in_a_graph, NULL);
    return g_test_run();
}
