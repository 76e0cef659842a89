/* The commands that modules get, and their order. */
#include "bus/bus.h"
#include "bus/devices.h"
#include "host-api/rig.h"

#include <devprof_pub.h>
#include <pthread.h>

#define ON "{\"switch\":\"on\"}"
#define BITS "c0000000a4000947"
#define STOP_BITS "c000000024000947"

static void test_order(void)
{
    const uint32_t modules[] = {61, 45, 36, 3, 48, 7, 7};
    for (size_t i = 0; i < G_N_ELEMENTS(modules); i++)
        rig_listen(modules[i]);
    g_assert_cmpint(rig_init_acl_json(ON), ==, 0);
    rig_assert_heard("");
    rig_open(0);
    rig_assert_heard("7:init 48:init 45:init 3:init 61:init 7:start:" BITS "[0] 48:start:" BITS
                     "[0] 45:start:" BITS "[0] 3:start:" BITS "[0] 61:start:" BITS "[0]");
    struct MsprofCommandHandle start = rig_last_command();
    g_assert_cmphex(start.profSwitchHi, ==, UINT64_C(1) << 48);
    g_assert_cmphex(start.modelId, ==, UINT32_MAX);
    g_assert_cmpstr(start.params.path, ==, MsprofGetPath());
    g_assert_cmpuint(start.params.profDataLen, ==, strlen(start.params.profData));
    test_assert_contains(start.params.profData, "\"prof_level\":\"level1\"");
    g_assert_true(g_str_has_suffix(start.params.profData, "}"));

    g_assert_cmpint(MsprofFinalize(), ==, 0);
    rig_assert_heard("45:stop:" STOP_BITS "[0] 48:stop:" STOP_BITS "[0] 7:stop:" STOP_BITS
                     "[0] 3:stop:" STOP_BITS "[0] 61:stop:" STOP_BITS
                     "[0] 45:finalize 48:finalize 7:finalize 3:finalize 61:finalize");
}

static void test_devices(void)
{
    rig_listen(7);
    rig_open(1);
    g_assert_cmpint(rig_init_ge_options("{}"), ==, 0);
    g_assert_cmpint(rig_init_acl_json(ON), ==, 0);
    rig_open(1U << 31);
    rig_assert_heard("");
    rig_open(1);
    rig_open(1);
    rig_open(0);
    rig_assert_heard("7:init 7:start:c000000084000803[1] 7:init 7:start:c000000084000803[0]");
    g_assert_cmpint(MsprofNotifySetDevice(0, 1, false), ==, 0);
    rig_assert_heard("");
    rig_open(1);
    g_assert_cmpint(MsprofNotifySetDevice(0, 0, false), ==, 0);
    g_assert_cmpint(MsprofFinalize(), ==, 0);
    rig_assert_heard("7:init 7:start:c000000084000803[1] 7:stop:c000000004000803[0] "
                     "7:stop:c000000004000803[1] 7:finalize");
    g_assert_cmpuint(rig_count("%s/PROF_*/device_[01]", rig_output), ==, 2);
}

static void test_listed_devices(void)
{
    rig_listen(7);
    rig_open(0);
    rig_open(1);
    g_assert_cmpint(rig_init_acl_json(ON), ==, 0);
    struct MsprofConfig config = {.devNums = 1, .devIdList = {1}};
    g_assert_cmpint(MsprofStart(1, &config, sizeof config), ==, 0);
    rig_assert_heard("7:init 7:start:" BITS "[1]");
}

static void test_pure_cpu(void)
{
    rig_listen(45);
    g_autofree char *output = test_folder();
    struct MsprofConfig config = rig_pure_cpu_config("64");
    g_snprintf(config.sampleConfig, sizeof config.sampleConfig,
               "{\"result_dir\":\"%s/PROF_000001_x/device_0\"}", output);
    for (int i = 0; i < 2; i++)
        g_assert_cmpint(MsprofStart(5, &config, sizeof config), ==, 0);
    rig_open(0);
    rig_assert_heard("45:init 45:start:c000000006000843[]");
    g_assert_cmpint(rig_report(1), ==, 0);
    for (int i = 0; i < 2; i++)
        g_assert_cmpint(MsprofStop(5, &config, sizeof config), ==, 0);
    rig_assert_heard("45:stop:c000000006000843[] 45:finalize");
    g_autofree char *capture = test_glob_one("%s/PROF_*", output);
    rig_assert_items(capture, "1");
    g_assert_cmpuint(rig_count("%s/device_*", capture), ==, 0);

    struct MsprofCommandHandleParams params = {.profData = "{}"};
    g_assert_cmpint(MsprofInit(MSPROF_CTRL_INIT_PURE_CPU, &params, sizeof params), ==, 0);
    rig_assert_heard("45:init 45:start:c000000006000843[]");
}

static void test_union(void)
{
    rig_listen(7);
    NpBusClient first = {0}, second = {.cache_flag = 1};
    np_bus_start(&first, 3, 0x11);
    np_bus_start(&second, 6, 0x30);
    rig_assert_heard("7:start:11[0,1] 7:start:30[2] 7:start:31[1]");
    g_assert_cmpuint(rig_last_command().cacheFlag, ==, 1);
    np_bus_stop(&first, 3, NP_ALL_BITS);
    np_bus_finalize(&first);
    rig_assert_heard("7:stop:1[1] 7:stop:11[0] 7:start:30[1,2]");

    struct MsprofCommandHandle command = {
        .type = PROF_COMMANDHANDLE_TYPE_START, .profSwitch = 0x120, .devNums = 1, .devIdList = {1}};
    g_assert_cmpint(profSetProfCommand(&command, sizeof command), ==, 0);
    np_bus_stop(&second, 2, 0x20);
    command.type = PROF_COMMANDHANDLE_TYPE_STOP;
    command.profSwitch |= 0x10;
    g_assert_cmpint(profSetProfCommand(&command, sizeof command), ==, 0);
    np_bus_stop(&second, 6, NP_ALL_BITS);
    np_bus_finalize(&second);
    rig_assert_heard("7:start:130[1] 7:stop:120[1] 7:start:10[1] 7:start:30[2] 7:stop:10[1] "
                     "7:stop:30[2] 7:finalize");
}

enum {
    DEVICES = 4,
    CLIENTS = 3
};
static uint64_t switched_on[DEVICES];
static uint64_t since_last_stop; /* What a module has that clears all on any STOP, as aclnn does. */

static int32_t follow_switches(uint32_t kind G_GNUC_UNUSED, void *data, uint32_t size G_GNUC_UNUSED)
{
    const struct MsprofCommandHandle *command = data;
    since_last_stop =
        command->type == PROF_COMMANDHANDLE_TYPE_START ? since_last_stop | command->profSwitch : 0;
    for (uint32_t i = 0; i < command->devNums; i++) {
        uint64_t *bits = &switched_on[command->devIdList[i]];
        *bits = command->type == PROF_COMMANDHANDLE_TYPE_START ? *bits | command->profSwitch
                                                               : *bits & ~command->profSwitch;
    }
    return 0;
}

/* Whatever the clients do, a module that obeys has exactly the bits that someone wants. */
static void test_union_property(void)
{
    static NpBusClient clients[CLIENTS];
    uint64_t wanted[CLIENTS][DEVICES] = {0};
    g_assert_cmpint(MsprofRegisterCallback(7, follow_switches), ==, 0);
    for (int round = 0; round < 2000; round++) {
        int client = g_test_rand_int_range(0, CLIENTS);
        NpDeviceSet devices = g_test_rand_int_range(1, 1 << DEVICES);
        uint64_t bits = g_test_rand_int_range(1, 16);
        bool start = g_test_rand_int_range(0, 3) == 0;
        (start ? np_bus_start : np_bus_stop)(&clients[client], devices, bits);
        while (devices) {
            uint64_t *word = &wanted[client][np_device_set_take(&devices)];
            *word = start ? *word | bits : *word & ~bits;
        }
        uint64_t anywhere = 0;
        for (int i = 0; i < DEVICES; i++) {
            g_assert_cmphex(switched_on[i], ==, wanted[0][i] | wanted[1][i] | wanted[2][i]);
            anywhere |= switched_on[i];
        }
        g_assert_cmphex(since_last_stop, ==, anywhere);
    }
}

static void test_shapes(void)
{
    rig_listen(7);
    rig_listen(45);
    rig_listen(61);
    static NpBusClient client;
    np_bus_start(&client, 1, PROF_AICORE_SHAPE_MASK | PROF_TASK_TIME_MASK);
    rig_assert_heard("7:start:800[0] 45:start:802[0] 61:start:802[0]");
}

static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_int locked_calls;

static int32_t take_library_lock(uint32_t kind G_GNUC_UNUSED, void *data G_GNUC_UNUSED,
                                 uint32_t size G_GNUC_UNUSED)
{
    pthread_mutex_lock(&library_lock);
    locked_calls++;
    pthread_mutex_unlock(&library_lock);
    return 0;
}

static void test_late_registration(void)
{
    g_assert_cmpint(rig_init_acl_json(ON), ==, 0);
    rig_listen(7);
    rig_assert_heard("");
    rig_open(0);
    rig_open(1);
    rig_assert_heard("7:init 7:start:" BITS "[0] 7:init 7:start:" BITS "[1]");
    rig_listen(3);
    rig_assert_heard("3:init 3:start:" BITS "[0,1]");

    pthread_mutex_lock(&library_lock);
    g_assert_cmpint(MsprofRegisterCallback(99, take_library_lock), ==, 0);
    pthread_mutex_unlock(&library_lock);
    WAIT_FOR(locked_calls == 2);

    g_assert_cmpint(MsprofFinalize(), ==, 0);
    rig_assert_heard("7:stop:" STOP_BITS "[0] 3:stop:" STOP_BITS "[0] 7:stop:" STOP_BITS
                     "[1] 3:stop:" STOP_BITS "[1] 7:finalize 3:finalize");
    rig_listen(45);
    rig_assert_heard("");

    struct MsprofCommandHandle command = {.type = PROF_COMMANDHANDLE_TYPE_MODEL_SUBSCRIBE};
    g_assert_cmpint(profSetProfCommand(&command, sizeof command), ==, 0);
    rig_listen(48);
    rig_assert_heard("7:subscribe 45:subscribe 3:subscribe 48:subscribe");
}

static int32_t call_back_in(uint32_t kind G_GNUC_UNUSED, void *data, uint32_t size G_GNUC_UNUSED)
{
    uint32_t type = ((struct MsprofCommandHandle *)data)->type;
    g_assert_cmpint(MsprofRegTypeInfo(30000, 1, "inner"), ==, 0);
    g_assert_cmpint(rig_report(type), ==, 0);
    g_assert_cmpint(rig_init_acl_json(ON), ==, 0);
    g_assert_cmpint(MsprofFinalize(), ==, 0);
    rig_open(0);
    if (type == PROF_COMMANDHANDLE_TYPE_START)
        rig_listen(3);
    return 0;
}

static void test_reentry(void)
{
    g_assert_cmpint(MsprofRegisterCallback(7, call_back_in), ==, 0);
    g_assert_cmpint(rig_init_acl_json(ON), ==, 0);
    rig_open(0);
    rig_assert_heard("3:init 3:start:" BITS "[0]");
    g_assert_cmpint(MsprofFinalize(), ==, 0);
    g_autofree char *capture = test_glob_one("%s/PROF_*", rig_output);
    rig_assert_items(capture, "0 1 2 3");
}

static void test_filter(void)
{
    rig_write_ini("[module.ge]\nenabled = off\n[module.aicpu]\nenabled = off");
    rig_listen(45);
    rig_listen(36);
    rig_listen(7);
    g_assert_cmpint(rig_init_acl_json(ON), ==, 0);
    rig_open(0);
    struct AicpuStartPara para = {0, getpid(), 143, 3};
    g_assert_cmpint(MsprofInit(MSPROF_CTRL_INIT_AICPU, &para, sizeof para), ==, 0);
    rig_assert_heard("7:init 7:start:" BITS "[0]");
}

static void test_host_scheduler(void)
{
    rig_listen(36);
    struct MsprofConfig config = rig_pure_cpu_config(rig_output);
    g_assert_cmpint(MsprofStart(5, &config, sizeof config), ==, 0);
    struct MsprofAdditionalInfo records[3] = {
        {.level = 6000}, {.level = 6000}, {.level = 6000, .type = 3}};
    g_assert_cmpint(AdprofReportAdditionalInfo(0, records, 256), ==, 6);

    struct AicpuStartPara para = {0, getpid() + 1, 143, 3};
    g_assert_cmpint(MsprofInit(MSPROF_CTRL_INIT_AICPU, &para, sizeof para), ==, 0);
    rig_assert_heard("");
    para.hostPid--;
    g_assert_cmpint(MsprofInit(MSPROF_CTRL_INIT_AICPU, &para, sizeof para), ==, 0);
    g_assert_cmpint(AdprofCheckFeatureIsOn(ADPROF_AICPU_TRACE), ==, 1);
    g_assert_cmpint(AdprofCheckFeatureIsOn(ADPROF_AICPU_MODEL), ==, 0);
    g_assert_cmpint(AdprofReportAdditionalInfo(0, records, 256), ==, 0);
    g_assert_cmpint(AdprofReportBatchAdditionalInfo(0, records + 1, 512), ==, 0);
    para.profConfig = 2;
    g_assert_cmpint(MsprofInit(MSPROF_CTRL_INIT_AICPU, &para, sizeof para), ==, 0);
    rig_assert_heard("36:start:3[0] 36:stop:2[0]");
    g_assert_cmpint(AdprofCheckFeatureIsOn(ADPROF_AICPU_TRACE), ==, 0);

    g_assert_cmpint(MsprofFinalize(), ==, 0);
    g_autoptr(GByteArray) bytes = rig_stream(rig_output, "PROF_*/device_0/data/aicpu.data.0.*");
    g_assert_cmpmem(bytes->data, bytes->len, records, sizeof records);
}

static char hooked[256];

static void note_hook(const char *what)
{
    g_strlcat(hooked, what, sizeof hooked);
}

#define HOOK(name, parameters, note)                                                               \
    static int32_t name parameters                                                                 \
    {                                                                                              \
        note_hook(note);                                                                           \
        return 0;                                                                                  \
    }
#define U G_GNUC_UNUSED
HOOK(on_api, (uint32_t aging U, const void *record U), "api ")
HOOK(on_event, (uint32_t aging U, const void *record U), "event ")
HOOK(on_compact, (uint32_t aging U, const void *record U, uint32_t size U), "compact ")
HOOK(on_type, (uint16_t level U, uint32_t type U, const char *name, size_t size U), name)
HOOK(on_device, (struct ProfSetDevPara * state, uint32_t size U),
     state->isOpen ? "open " : "close ")
HOOK(on_raw, (MsprofRawData * raw), raw->chunkSize == 40 && raw->isLastChunk ? "raw " : "? ")

static uint64_t on_hash(const char *text, size_t length U)
{
    note_hook(text);
    return 0;
}

static void test_hooks(void)
{
    g_assert_cmpint(rig_init_acl_json(ON), ==, 0);
    rig_open(0);
    void *const hooks[] = {[4] = on_compact, [9] = on_api,   [10] = on_event,
                           [11] = on_type,   [12] = on_hash, [16] = on_device};
    for (int32_t kind = 0; kind < (int32_t)G_N_ELEMENTS(hooks); kind++)
        g_assert_cmpint(MsprofRegisterProfileCallback(kind, hooks[kind], 8), ==, 0);
    rig_report(1);
    MsprofReportEvent(
        1, &(struct MsprofEvent){.level = 1, .eventFlag = MSPROF_EVENT_FLAG, .itemId = 2});
    MsprofReportCompactInfo(0, &(struct MsprofCompactInfo){.level = 10000}, 64);
    MsprofRegTypeInfo(1, 1, "type ");
    g_assert_cmphex(MsprofGetHashId("a ", 1), ==, 0x0000006100000061);
    MsprofNotifySetDevice(0, 0, false);
    for (int32_t kind = 0; kind < (int32_t)G_N_ELEMENTS(hooks); kind++)
        g_assert_cmpint(MsprofRegisterProfileCallback(kind, NULL, 8), ==, 0);
    g_assert_cmpint(MsprofSubscribeRawData(on_raw), ==, 0);
    rig_report(3);
    g_assert_cmpint(MsprofUnSubscribeRawData(), ==, 0);
    rig_report(4);
    g_assert_cmpstr(hooked, ==, "open api event compact type a close raw ");

    g_assert_cmpint(MsprofFinalize(), ==, 0);
    g_autofree char *capture = test_glob_one("%s/PROF_*", rig_output);
    rig_assert_items(capture, "1 2 3 4");
}

static void test_model_map(void)
{
    uint32_t device;
    g_assert_cmpint(MsprofSetDeviceIdByGeModelIdx(0, 3), ==, 0);
    g_assert_cmpint(MsprofSetDeviceIdByGeModelIdx(0, 4), ==, 0);
    g_assert_true(np_model_device(0, &device));
    g_assert_cmpuint(device, ==, 3);
    g_assert_cmpint(MsprofUnsetDeviceIdByGeModelIdx(0, 9), ==, 0);
    g_assert_false(np_model_device(0, &device));
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    rig_use_simulator("2");
    rig_add("/bus/order", test_order, NULL);
    rig_add("/bus/devices", test_devices, NULL);
    rig_add("/bus/listed-devices", test_listed_devices, NULL);
    rig_add("/bus/pure-cpu", test_pure_cpu, NULL);
    rig_add("/bus/union", test_union, NULL);
    rig_add("/bus/union-property", test_union_property, NULL);
    rig_add("/bus/shapes", test_shapes, NULL);
    rig_add("/bus/late-registration", test_late_registration, NULL);
    rig_add("/bus/reentry", test_reentry, NULL);
    rig_add("/bus/filter", test_filter, NULL);
    rig_add("/bus/host-scheduler", test_host_scheduler, NULL);
    rig_add("/bus/hooks", test_hooks, NULL);
    g_test_add_func("/bus/model-map", test_model_map);
    return g_test_run();
}
