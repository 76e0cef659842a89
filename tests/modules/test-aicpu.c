/* The aicpu module, and libascend_devprof.so on the simulated driver. */
#include "host-api/rig.h"

#include <devprof_pub.h>
#include <npuprof/hal.h>
#include <npuprof/sim/acl.h>
#include <npuprof/sim/control.h>
#include <npuprof/symbols.h>
#include <pthread.h>
#include <stdatomic.h>

#define FUNCTIONS(X)                                                                               \
    X(AdprofAicpuStartRegister)                                                                    \
    X(AdprofRegisterCallback)                                                                      \
    X(AdprofCheckFeatureIsOn) X(AdprofReportBatchAdditionalInfo) X(AdprofStr2Id) X(AdprofAicpuStop)
#define MEMBER(name) __typeof__(name) *(name);
#define ROW(name) NPUPROF_REQUIRED(DeviceSide, name),

typedef struct {
    FUNCTIONS(MEMBER)
} DeviceSide;

/* By handle, since the host's library has some of the same names. */
static DeviceSide load_device_side(void)
{
    static const npuprof_symbol symbols[] = {FUNCTIONS(ROW)};
    g_autofree char *path = test_installed("lib/npuprof/device/libascend_devprof.so");
    void *library = dlopen(path, RTLD_NOW);
    g_assert_nonnull(library);
    DeviceSide side;
    g_assert_null(npuprof_symbols_resolve(library, symbols, G_N_ELEMENTS(symbols), &side));
    return side;
}

static char commands[128];

static int32_t note_command(uint32_t kind G_GNUC_UNUSED, void *data, uint32_t size G_GNUC_UNUSED)
{
    const struct MsprofCommandHandle *command = data;
    size_t length = strlen(commands);
    g_snprintf(commands + length, sizeof commands - length, "%s:%x ",
               command->type == PROF_COMMANDHANDLE_TYPE_START ? "start" : "stop",
               (unsigned)command->profSwitch);
    return 0;
}

/* A model of one GetNext kernel. */
static void execute_on(uint32_t device)
{
    static const npuprof_sim_kernel kernel = {"GetNext", NPUPROF_SIM_AICPU, 50000};
    static const npuprof_sim_op op = {"fetch", "GetNext", &kernel, 1};
    static const npuprof_sim_model model = {"model", &op, 1};
    g_assert_cmpint(aclrtSetDevice((int32_t)device), ==, 0);
    uint32_t id;
    g_assert_cmpint(aclmdlLoadFromMem(&model, sizeof model, &id), ==, 0);
    g_assert_cmpint(aclmdlExecute(id, NULL, NULL), ==, 0);
    g_assert_cmpint(aclmdlUnload(id), ==, 0);
}

static void assert_types(const char *capture, uint32_t device, const char *expected)
{
    g_autofree char *pattern = g_strdup_printf("device_%u/data/aicpu.data.*", device);
    g_autoptr(GByteArray) bytes = rig_stream(capture, pattern);
    const struct MsprofAdditionalInfo *records = (const void *)bytes->data;
    g_autoptr(GString) types = g_string_new(NULL);
    for (size_t i = 0; i < bytes->len / sizeof *records; i++)
        g_string_append_printf(types, "%u", records[i].type);
    g_assert_cmpstr(types->str, ==, expected);
}

static void run_model(const char *acl_json, const char *expected_types)
{
    g_assert_cmpint(rig_init_acl_json(acl_json), ==, 0);
    execute_on(0);
    g_autofree char *capture = g_strdup(MsprofGetPath());
    g_assert_cmpint(MsprofFinalize(), ==, 0);
    g_assert_cmpint(aclrtResetDevice(0), ==, 0);
    assert_types(capture, 0, expected_types);
}

#define TRACE "{\"switch\":\"on\",\"aicpu\":\"on\"}"

static void test_records_arrive(void)
{
    DeviceSide side = load_device_side();
    g_assert_cmpint(side.AdprofRegisterCallback(3, note_command), ==, 0);
    run_model(TRACE, "20132");
    run_model("{\"switch\":\"on\",\"task_time\":\"l0\"}", "");
    run_model(TRACE, "20132");
    g_assert_cmpstr(commands, ==, "start:1001f stop:0 start:1000d stop:0 start:1001f stop:0 ");
}

static void test_two_devices(void)
{
    g_setenv("NPUPROF_SIM_DEVICES", "2", TRUE);
    npuprof_sim_reset();
    load_device_side();
    g_assert_cmpint(rig_init_acl_json(TRACE), ==, 0);
    execute_on(1);
    execute_on(0);
    execute_on(1);
    g_autofree char *capture = g_strdup(MsprofGetPath());
    g_assert_cmpint(MsprofFinalize(), ==, 0);
    assert_types(capture, 0, "20132");
    assert_types(capture, 1, "2013220132");
}

static void assert_never_called(void)
{
    DeviceSide side = load_device_side();
    g_assert_cmpint(side.AdprofRegisterCallback(3, note_command), ==, 0);
    g_assert_cmpint(rig_init_acl_json(TRACE), ==, 0);
    rig_open(0);
    g_assert_false(npuprof_sim_channel_is_on(0, 143));
    g_assert_cmpint(side.AdprofCheckFeatureIsOn(ADPROF_AICPU_TRACE), ==, 0);
    g_assert_cmpstr(commands, ==, "");
}

static void test_switched_off(void)
{
    rig_write_ini("[module.aicpu]\nenabled = off");
    assert_never_called();
}

static void test_filtered_out(void)
{
    rig_write_prof_json("{'cann':{'modules':[{'module':'DATA_PREPROCESS','prof_switch':'off'}]}}");
    assert_never_called();
}

static void assert_table(const char *output, const char *name, const char *heading, const char *row)
{
    g_autofree char *path = test_glob_one("%s/%s_2*.csv", output, name);
    g_autofree char *text = test_read(path, NULL);
    test_assert_contains(text, heading);
    test_assert_contains(text, row);
}

/* The whole microseconds in the second column of the first row. */
static int64_t first_time_us(const char *output, const char *name)
{
    g_autofree char *path = test_glob_one("%s/%s_2*.csv", output, name);
    g_autofree char *text = test_read(path, NULL);
    return g_ascii_strtoll(strchr(strchr(text, '\n'), ',') + 1, NULL, 10);
}

static void test_tables(void)
{
    load_device_side();
    run_model(TRACE, "20132");
    g_autofree char *output = test_folder();
    g_auto(TestRun) run = test_npuprof("export", rig_output, "-o", output, "--only", "summary");
    test_assert_status(run, 0);
    assert_table(output, "dp", "Timestamp(us),Action,Source,Cached Buffer Size",
                 ",Dequeue,sample_dataset,8");
    assert_table(output, "aicpu_mi", "Node Name,Start Time(us),End Time(us),Queue Size",
                 "0,GetNext_dequeue_wait,");
    /* The batch is dequeued by the kernel, which takes simulated microseconds. */
    int64_t after_start_us = first_time_us(output, "dp") - first_time_us(output, "aicpu");
    g_assert_cmpint(after_start_us, >, 0);
    g_assert_cmpint(after_start_us, <, 1000);
}

static int starts;

static int32_t count_start(void)
{
    return starts++;
}

static void read_channel(GByteArray *bytes)
{
    char buffer[65536];
    for (int size; (size = prof_channel_read(0, 144, buffer, sizeof buffer)) > 0;)
        g_byte_array_append(bytes, (const guint8 *)buffer, size);
}

static void *stop_channel(void *stopped)
{
    g_assert_cmpint(prof_stop(0, 144), ==, 0);
    *(atomic_bool *)stopped = true;
    return NULL;
}

/* This test is the host's collector. */
static void test_device_side(void)
{
    DeviceSide side = load_device_side();
    struct AicpuStartPara para = {0, getpid(), 145, ADPROF_STARTED | ADPROF_AICPU_TRACE};
    g_assert_cmpint(side.AdprofAicpuStartRegister(count_start, NULL), ==, -1);
    g_assert_cmpint(side.AdprofAicpuStartRegister(count_start, &para), ==, -1);
    para.channelId = 144;
    for (int i = 0; i < 2; i++)
        g_assert_cmpint(side.AdprofAicpuStartRegister(count_start, &para), ==, 0);
    g_assert_cmpint(starts, ==, 1);
    g_assert_cmpint(side.AdprofAicpuStop(), ==, -1);

    struct MsprofAdditionalInfo records[2] = {{.level = 6000, .type = 1},
                                              {.level = 6000, .type = 2}};
    g_assert_cmpint(side.AdprofReportBatchAdditionalInfo(0, records, 257), ==, -1);
    g_assert_cmpint(side.AdprofReportBatchAdditionalInfo(0, records, 256), ==, 0);
    g_assert_cmpint(prof_drv_start(0, 144, &(struct prof_start_para){PROF_PERIPHERAL_TYPE, 10, 1}),
                    ==, 0);
    g_assert_cmpint(side.AdprofRegisterCallback(3, note_command), ==, 0);
    g_assert_cmpstr(commands, ==, "start:3 ");
    g_assert_cmpint(side.AdprofReportBatchAdditionalInfo(0, records + 1, 256), ==, 0);
    g_assert_cmphex(side.AdprofStr2Id("MatMul", 6), ==, 0x626628205d1c5684);
    side.AdprofStr2Id("a", 1);

    g_autoptr(GByteArray) bytes = g_byte_array_new();
    atomic_bool stopped = false;
    pthread_t stopper;
    g_assert_cmpint(pthread_create(&stopper, NULL, stop_channel, &stopped), ==, 0);
    WAIT_FOR((read_channel(bytes), stopped));
    pthread_join(stopper, NULL);
    g_assert_cmpstr(commands, ==, "start:3 stop:3 ");
    g_assert_cmpint(side.AdprofCheckFeatureIsOn(ADPROF_AICPU_TRACE), ==, 0);
    g_assert_cmpuint(bytes->len, ==, 3 * sizeof *records);
    g_assert_cmpmem(bytes->data, sizeof records, records, sizeof records);
    const struct MsprofAdditionalInfo *names = (const void *)(bytes->data + sizeof records);
    g_assert_cmpuint(names->level, ==, 0);
    g_assert_cmpstr((const char *)names->data, ==, "###drv_hashdata###a,MatMul");
}

/* Far more than the driver's ring holds, as fast as it can be reported. */
static void test_burst(void)
{
    enum {
        BATCH = 512,
        BATCHES = 40
    };
    static struct MsprofAdditionalInfo batch[BATCH];
    g_setenv("NPUPROF_SIM_RING", "1048576", TRUE);
    npuprof_sim_reset();
    DeviceSide side = load_device_side();
    g_assert_cmpint(rig_init_acl_json(TRACE), ==, 0);
    rig_open(0);
    for (uint32_t sent = 0; sent < BATCH * BATCHES;) {
        for (size_t i = 0; i < BATCH; i++)
            batch[i] = (struct MsprofAdditionalInfo){0x5A5A, 6000, 14, .timeStamp = sent++};
        g_assert_cmpint(side.AdprofReportBatchAdditionalInfo(0, batch, sizeof batch), ==, 0);
    }
    g_assert_cmpint(MsprofFinalize(), ==, 0);
    g_autoptr(GByteArray) bytes = rig_stream(rig_output, "PROF_*/device_0/data/aicpu.data.*");
    g_assert_cmpuint(bytes->len, ==, sizeof batch * BATCHES);
    for (size_t i = 0; i < (size_t)BATCH * BATCHES; i++)
        g_assert_cmpuint(((const struct MsprofAdditionalInfo *)bytes->data)[i].timeStamp, ==, i);
}

static bool has_group(const char *name)
{
    struct esched_query_gid_input query = {getpid()};
    g_strlcpy(query.grp_name, name, sizeof query.grp_name);
    uint32_t id;
    return halEschedQueryInfo(0, QUERY_TYPE_REMOTE_GRP_ID,
                              &(struct esched_buffer){&query, sizeof query},
                              &(struct esched_buffer){&id, sizeof id}) == 0;
}

static int32_t expect_groups(uint32_t kind, void *data, uint32_t size G_GNUC_UNUSED)
{
    const struct MsprofCommandHandle *command = data;
    if (kind != PROF_CTRL_SWITCH || command->type != PROF_COMMANDHANDLE_TYPE_START ||
        !command->devNums)
        return 0;
    g_assert_true(has_group(PROF_AICPU_GROUP));
    g_assert_true(has_group(PROF_CUS_AICPU_GROUP));
    starts++;
    return 0;
}

static void test_groups_come_before_start(void)
{
    g_assert_cmpint(MsprofRegisterCallback(7, expect_groups), ==, 0);
    for (int captures = 1; captures <= 2; captures++) {
        g_assert_cmpint(rig_init_acl_json("{\"switch\":\"on\"}"), ==, 0);
        rig_open(0);
        g_assert_cmpint(MsprofFinalize(), ==, 0);
        g_assert_cmpint(starts, >=, captures);
        g_assert_false(has_group(PROF_AICPU_GROUP));
    }
}

/* The AI CPU's process comes up after the capture has started, and announces its channel. */
static void test_process_comes_late(void)
{
    g_assert_true(npuprof_sim_set_faults("unbound"));
    g_assert_cmpint(rig_init_acl_json(TRACE), ==, 0);
    rig_open(0);
    g_assert_false(has_group(PROF_CUS_AICPU_GROUP));
    g_assert_true(npuprof_sim_set_faults(""));
    WAIT_FOR(has_group(PROF_CUS_AICPU_GROUP));
    struct AicpuStartPara para = {0, getpid(), 144, ADPROF_STARTED | ADPROF_AICPU_TRACE};
    g_assert_cmpint(load_device_side().AdprofAicpuStartRegister(NULL, &para), ==, 0);
    WAIT_FOR(npuprof_sim_channel_is_on(0, 144));
}

static void test_group_refused(void)
{
    g_assert_true(npuprof_sim_set_faults("group"));
    load_device_side();
    g_assert_cmpint(rig_init_acl_json(TRACE), ==, 0);
    rig_open(0);
    g_assert_cmpint(MsprofFinalize(), ==, 0);
    g_autofree char *exported = test_folder();
    g_auto(TestRun) run = test_npuprof("export", rig_output, "-o", exported);
    test_assert_status(run, 3);
}

/* Without its event group the collector has to keep listing, here with answers that never come. */
static void test_slow_listing(void)
{
    enum {
        TASK_LOG = 50,
        PIECES = 40
    };
    static const char piece[256 << 10];
    g_assert_true(npuprof_sim_set_faults("unbound"));
    g_assert_cmpint(rig_init_acl_json(TRACE), ==, 0);
    rig_open(0);
    g_assert_true(npuprof_sim_set_faults("unbound,slow-list=600000"));
    for (size_t sent = 0; sent < PIECES; sent++) {
        g_assert_true(npuprof_sim_channel_produce(0, TASK_LOG, piece, sizeof piece));
        WAIT_FOR(npuprof_sim_channel_account(0, TASK_LOG).read > sent * sizeof piece);
        g_usleep(2000);
    }
    g_assert_cmpuint(npuprof_sim_channel_account(0, TASK_LOG).overwritten, ==, 0);
    g_assert_true(npuprof_sim_set_faults(""));
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    rig_add("/aicpu/records-arrive", test_records_arrive, NULL);
    rig_add("/aicpu/switched-off", test_switched_off, NULL);
    rig_add("/aicpu/filtered-out", test_filtered_out, NULL);
    rig_add("/aicpu/two-devices", test_two_devices, NULL);
    rig_add("/aicpu/tables", test_tables, NULL);
    rig_add("/aicpu/device-side", test_device_side, NULL);
    rig_add("/aicpu/burst", test_burst, NULL);
    rig_add("/aicpu/groups-come-before-start", test_groups_come_before_start, NULL);
    rig_add("/aicpu/process-comes-late", test_process_comes_late, NULL);
    rig_add("/aicpu/group-refused", test_group_refused, "*cannot make the event group*");
    rig_add("/aicpu/slow-listing", test_slow_listing, NULL);
    return g_test_run();
}
