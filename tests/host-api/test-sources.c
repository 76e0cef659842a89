/* An ACL program under each source of settings, and which source wins. */
#include "host-api/rig.h"

#include <devprof_pub.h>
#include <npuprof/sim/acl.h>
#include <npuprof/sim/ge.h>

static const npuprof_sim_kernel kernel = {"add_kernel", NPUPROF_SIM_VECTOR, 1000};
static const npuprof_sim_tensor tensor = {.shape = {8}};
static const npuprof_sim_op ops[] = {
    {"first", "Add", &kernel, 1, &tensor, 1},
    {"second", "Add", &kernel, 1, &tensor, 1},
};
static const npuprof_sim_model model = {"model", ops, G_N_ELEMENTS(ops)};

static void work(void)
{
    uint32_t id;
    g_assert_cmpint(aclmdlLoadFromMem(&model, sizeof model, &id), ==, 0);
    g_assert_cmpint(aclmdlExecute(id, NULL, NULL), ==, 0);
    g_assert_cmpint(npuprof_sim_op_execute(ops, NULL), ==, 0);
    g_assert_cmpint(aclrtSynchronizeStream(NULL), ==, 0);
    g_assert_cmpint(aclmdlUnload(id), ==, 0);
}

static void work_on_device(void)
{
    g_assert_cmpint(aclrtSetDevice(0), ==, 0);
    work();
    g_assert_cmpint(aclrtResetDevice(0), ==, 0);
}

static size_t count_records(const char *capture, const char *pattern, size_t size)
{
    g_autoptr(GByteArray) bytes = rig_stream(capture, pattern);
    g_assert_cmpuint(bytes->len % size, ==, 0);
    return bytes->len / size;
}

static size_t count_calls(const char *capture, uint16_t level, uint32_t first_type,
                          uint32_t last_type)
{
    g_autoptr(GByteArray) bytes = rig_stream(capture, "host/data/*aging.api_event.*");
    const struct MsprofApi *calls = (const void *)bytes->data;
    size_t count = 0;
    for (size_t i = 0; i < bytes->len / sizeof *calls; i++)
        count +=
            calls[i].level == level && calls[i].type >= first_type && calls[i].type <= last_type;
    return count;
}

/* What a capture holds. Calls are named without a count, which is the stand-ins' business. */
static void assert_contents(const char *capture, const char *expected)
{
    const uint32_t launch = MSPROF_REPORT_NODE_LAUNCH_TYPE;
    g_autofree char *contents = g_strdup_printf(
        "%s%slaunches=%zu nodes=%zu tensors=%zu counters=%zu",
        count_calls(capture, MSPROF_REPORT_ACL_LEVEL, 0, UINT32_MAX) ? "acl " : "",
        count_calls(capture, MSPROF_REPORT_RUNTIME_LEVEL, 0, UINT32_MAX) ? "runtime " : "",
        count_calls(capture, MSPROF_REPORT_NODE_LEVEL, launch, launch),
        count_records(capture, "host/data/*.compact.node_basic_info.*", 64),
        count_records(capture, "host/data/*.additional.tensor_info.*", 256),
        count_records(capture, "device_0/data/ffts_profile.data.*", 128));
    g_assert_cmpstr(contents, ==, expected);
    bool has_tasks = !strstr(expected, "launches=0");
    g_assert_cmpint(count_records(capture, "host/data/*.compact.task_track.*", 64) > 0, ==,
                    has_tasks);
    g_assert_cmpint(count_records(capture, "device_0/data/stars_soc.data.*", 64) > 0, ==,
                    has_tasks);
    g_assert_cmpuint(rig_count("%s/host/end_info", capture), ==, 1);
}

/* Ends the program, checks its one capture, and takes a pure-CPU capture in the same process. */
static void finish(const char *expected)
{
    g_assert_cmpint(aclFinalize(), ==, 0);
    g_autofree char *capture = test_glob_one("%s/PROF_*", rig_output);
    assert_contents(capture, expected);

    g_unsetenv("PROFILER_SAMPLECONFIG");
    rig_write_ini("");
    g_autofree char *output = test_folder();
    struct MsprofConfig config = rig_pure_cpu_config(output);
    g_assert_cmpint(MsprofStart(5, &config, sizeof config), ==, 0);
    uint32_t devices;
    g_assert_cmpint(aclrtGetDeviceCount(&devices), ==, 0);
    g_assert_cmpint(MsprofStop(5, &config, sizeof config), ==, 0);
    g_autofree char *pure = test_glob_one("%s/PROF_*", output);
    assert_contents(pure, "acl launches=0 nodes=0 tensors=0 counters=0");
    g_assert_cmpuint(rig_count("%s/device_*", pure), ==, 0);
}

static void init_with_acl_json(const char *profiler)
{
    g_autofree char *folder = test_folder();
    g_autofree char *path = g_build_filename(folder, "acl.json", NULL);
    g_autofree char *text = g_strdup_printf("{\"profiler\": %s}", profiler);
    test_write(path, text, -1);
    g_assert_cmpint(aclInit(path), ==, 0);
}

static void test_acl_json(void)
{
    init_with_acl_json("{\"switch\": \"on\"}");
    g_assert_cmpint(aclprofInit("x", 1), ==, 100042);
    work_on_device();
    finish("acl runtime launches=3 nodes=3 tensors=3 counters=3");
}

static void test_ge_options(void)
{
    g_assert_cmpint(aclInit(NULL), ==, 0);
    g_assert_cmpint(npuprof_sim_ge_initialize("1", "{\"task_time\": \"l0\"}"), ==, 0);
    work_on_device();
    finish("acl launches=3 nodes=0 tensors=0 counters=0");
}

static void test_sample_config(void)
{
    g_setenv("PROFILER_SAMPLECONFIG",
             "{\"acl\":\"off\",\"runtimeApi\":\"on\",\"prof_level\":\"l0\"}", TRUE);
    init_with_acl_json("{\"switch\": \"off\", \"this\": \"is not read\"}");
    work_on_device();
    finish("runtime launches=3 nodes=0 tensors=0 counters=3");
}

static void test_ini(void)
{
    rig_write_ini("[collect]\nenabled = on\nascendcl = off\nai_core = off");
    g_assert_cmpint(aclInit(NULL), ==, 0);
    g_assert_cmpint(aclrtSetDevice(0), ==, 0);
    g_assert_cmpint(npuprof_sim_ge_initialize(NULL, NULL), ==, 0);
    work();
    g_assert_cmpint(aclrtResetDevice(0), ==, 0);
    finish("launches=3 nodes=3 tensors=3 counters=0");
}

static void work_under_aclprof(uint64_t bits)
{
    aclprofConfig *config = aclprofCreateConfig((uint32_t[]){0}, 1, ACL_AICORE_NONE, NULL, bits);
    g_assert_cmpint(aclprofStart(config), ==, 0);
    work();
    g_assert_cmpint(aclprofStop(config), ==, 0);
    g_assert_cmpint(aclprofDestroyConfig(config), ==, 0);
}

static void test_aclprof(void)
{
    g_assert_cmpint(aclInit(NULL), ==, 0);
    g_assert_cmpint(aclprofInit(rig_output, strlen(rig_output)), ==, 0);
    g_assert_cmpint(aclrtSetDevice(0), ==, 0);
    work();
    work_under_aclprof(ACL_PROF_ACL_API | ACL_PROF_RUNTIME_API);
    work();
    g_assert_cmpint(aclprofFinalize(), ==, 0);
    g_assert_cmpint(aclrtResetDevice(0), ==, 0);
    finish("acl runtime launches=0 nodes=0 tensors=0 counters=0");
}

static void test_helper(void)
{
    struct MsprofCommandHandleParams params = {.profData = "{\"prof_level\":\"l0\"}"};
    g_strlcpy(params.path, rig_output, sizeof params.path);
    g_assert_cmpint(MsprofInit(MSPROF_CTRL_INIT_HELPER, &params, sizeof params), ==, 0);
    work_on_device();
    finish("acl launches=3 nodes=0 tensors=0 counters=3");
}

/* The program never calls MsprofInit. */
static void test_self_start(void)
{
    g_setenv("PROFILER_SAMPLECONFIG", "{}", TRUE);
    work_on_device();
    g_assert_cmpint(MsprofFinalize(), ==, 0);
    work_on_device();
    finish("acl launches=3 nodes=3 tensors=3 counters=3");
}

static void test_switched_off(void)
{
    rig_write_ini("[collect]\nenabled = on");
    init_with_acl_json("{\"switch\": \"off\"}");
    g_assert_cmpint(npuprof_sim_ge_initialize(NULL, NULL), ==, 0);
    work_on_device();
    g_assert_cmpint(MsprofFinalize(), ==, 0);

    /* The other way round. */
    g_assert_cmpint(MsprofInit(MSPROF_CTRL_INIT_DYNA, NULL, 0), ==, 0);
    g_assert_cmpint(rig_init_acl_json("{\"switch\": \"off\"}"), ==, 0);
    work_on_device();
    g_assert_cmpint(MsprofFinalize(), ==, 0);
    g_assert_cmpuint(rig_count("%s/*", rig_output), ==, 0);

    g_assert_cmpint(MsprofInit(MSPROF_CTRL_INIT_DYNA, NULL, 0), ==, 0);
    work_on_device();
    g_assert_cmpuint(rig_count("%s/PROF_*", rig_output), ==, 1);
}

static void test_change_of_folder(void)
{
    g_assert_no_errno(chdir(rig_output));
    g_assert_cmpint(rig_init_acl_json("{\"switch\":\"on\",\"output\":\"here\"}"), ==, 0);
    g_autofree char *elsewhere = test_folder();
    g_assert_no_errno(chdir(elsewhere));
    work_on_device();
    g_assert_cmpuint(rig_count("%s/here/PROF_*", rig_output), ==, 1);
}

static void test_misspelt_metrics(void)
{
    g_assert_cmpint(rig_init_acl_json("{\"switch\":\"on\",\"aic_metrics\":\"Memroy\"}"), ==, 3);
    rig_write_ini("[collect]\nenabled = on\naic_metrics = L2Cach");
    g_assert_cmpint(aclInit(NULL), ==, 0);
    work_on_device();
    g_assert_cmpuint(rig_count("%s/*", rig_output), ==, 0);
}

static void test_prof_json_filters_data(void)
{
    rig_write_prof_json("{'cann':{'modules':[{'module':'ACL','prof_switch':'off'}],"
                        "'reporters':[{'reporter':'ADDITIONAL','reporter_switch':'off'}]},"
                        "'device':{'channels':[{'channel':53,'prof_switch':'off'}]}}");
    init_with_acl_json("{\"switch\": \"on\"}");
    work_on_device();
    g_assert_cmpint(aclFinalize(), ==, 0);
    g_autofree char *capture = test_glob_one("%s/PROF_*", rig_output);
    assert_contents(capture, "runtime launches=3 nodes=3 tensors=0 counters=0");
}

/* Also while no capture has been made yet. */
static void test_prof_json_filters_callbacks(void)
{
    rig_write_prof_json("{'cann':{'modules':[{'module':'FRAMEWORK','prof_switch':'off'},"
                        "{'module':'DATA_PREPROCESS','prof_switch':'off'}]}}");
    rig_write_ini("[collect]\ndynamic = on\n[module.hccl]\nenabled = off");
    const uint32_t modules[] = {3, 36, 45, 48, 61};
    for (size_t i = 0; i < G_N_ELEMENTS(modules); i++)
        rig_listen(modules[i]);
    struct AicpuStartPara aicpu = {0, getpid(), 143, ADPROF_STARTED | ADPROF_AICPU_TRACE};
    g_assert_cmpint(MsprofInit(MSPROF_CTRL_INIT_AICPU, &aicpu, sizeof aicpu), ==, 0);
    g_assert_cmpint(aclrtSetDevice(0), ==, 0);
    rig_assert_heard("48:init");
    g_assert_cmpint(aclprofStart(NULL), ==, 0);
    rig_assert_heard("48:init 48:start:c000000084000807[0]");
}

static void take_over(void (*ask)(void), const char *expected)
{
    rig_write_ini("[collect]\nenabled = on");
    g_assert_cmpint(aclInit(NULL), ==, 0);
    g_assert_cmpint(aclrtSetDevice(0), ==, 0);
    work();
    ask();
    g_assert_cmpint(aclrtResetDevice(0), ==, 0);
    g_assert_cmpint(aclFinalize(), ==, 0);
    g_auto(GStrv) captures = test_glob("%s/PROF_*", rig_output);
    g_assert_cmpuint(g_strv_length(captures), ==, 2);
    assert_contents(captures[0], "acl launches=3 nodes=3 tensors=3 counters=3");
    assert_contents(captures[1], expected);
}

static void ask_by_aclprof(void)
{
    work_under_aclprof(ACL_PROF_TASK_TIME_L0);
}

static void ask_by_ge_options(void)
{
    g_assert_cmpint(npuprof_sim_ge_initialize("1", "{\"task_time\": \"l0\"}"), ==, 0);
    work();
}

static void test_takeover_by_aclprof(void)
{
    take_over(ask_by_aclprof, "launches=3 nodes=0 tensors=0 counters=0");
}

static void test_takeover_by_ge_options(void)
{
    take_over(ask_by_ge_options, "acl launches=3 nodes=0 tensors=0 counters=0");
}

static void test_bad_ini(void)
{
    rig_write_ini("[collect]\ntask_tme = l1");
    init_with_acl_json("{\"switch\": \"on\"}");
    g_assert_cmpint(aclrtSetDevice(0), ==, 0);
    work_under_aclprof(ACL_PROF_TASK_TIME);
    aclprofConfig *config = aclprofCreateConfig(NULL, 0, ACL_AICORE_NONE, NULL, ACL_PROF_MSPROFTX);
    g_assert_cmpint(aclprofStart(config), ==, 0);
    g_assert_cmpint(aclprofMark(aclprofCreateStamp()), ==, 0);
    g_assert_cmpint(aclprofFinalize(), ==, 0);
    g_assert_cmpint(aclprofDestroyConfig(config), ==, 0);
    g_assert_cmpint(aclrtResetDevice(0), ==, 0);
    g_assert_cmpuint(rig_count("%s/*", rig_output), ==, 0);
}

/* Only a program that asked for the capture hears of its failure. */
static void test_unusable_output(void)
{
    rig_write_ini("[collect]\nenabled = on");
    test_remove(rig_output);
    test_write(rig_output, "", 0);
    rig_open(0);
    g_assert_cmpint(rig_init_acl_json("{\"switch\":\"on\"}"), ==, 0);
    g_assert_cmpint(MsprofNotifySetDevice(0, 0, true), ==, 5);
    rig_open(0);
    g_assert_cmpint(rig_report(1), ==, 6);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    rig_add("/sources/acl-json", test_acl_json, "*being profiled already*");
    rig_add("/sources/ge-options", test_ge_options, NULL);
    rig_add("/sources/environment", test_sample_config, NULL);
    rig_add("/sources/ini", test_ini, NULL);
    rig_add("/sources/aclprof", test_aclprof, NULL);
    rig_add("/sources/helper", test_helper, NULL);
    rig_add("/sources/self-start", test_self_start, NULL);
    rig_add("/sources/switched-off", test_switched_off, NULL);
    rig_add("/sources/change-of-folder", test_change_of_folder, NULL);
    rig_add("/sources/misspelt-metrics", test_misspelt_metrics,
            "*acl.json: aic_metrics*'Memory'?*profiling is off: *case.ini:5*'L2Cache'?*");
    rig_add("/sources/prof-json-filters-data", test_prof_json_filters_data, NULL);
    rig_add("/sources/prof-json-filters-callbacks", test_prof_json_filters_callbacks, NULL);
    rig_add("/sources/takeover-by-aclprof", test_takeover_by_aclprof, NULL);
    rig_add("/sources/takeover-by-ge-options", test_takeover_by_ge_options, NULL);
    rig_add("/sources/bad-ini", test_bad_ini, "npuprof: profiling is off: *case.ini:4*task_time*");
    rig_add("/sources/unusable-output", test_unusable_output,
            "*profiling is off*profiling is off*");
    return g_test_run();
}
