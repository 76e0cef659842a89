/* MSPTI, a subscription and the export tell the same story of one job. */
#include "line.h"
#include "made-up.h"

#include "control/thread-id.h"

#include <npuprof/sim/hccl.h>
#include <npuprof/sim/playback.h>
#include <prof_api.h>

/* The first columns of op_summary, which have no commas in them. */
enum {
    STREAM = 3,
    NAME,
    TYPE,
    TASK_TYPE = 7,
    START_US,
    DURATION_US
};

static double ns_of(GStrv row, int column)
{
    return g_ascii_strtod(row[column], NULL) * 1000;
}

static int compare_rows(const void *a, const void *b)
{
    return strcmp((*(const GStrv *)a)[START_US], (*(const GStrv *)b)[START_US]);
}

/* The rows of collectives, or all the others, by their starts. */
static GPtrArray *read_rows(const char *path, bool collectives)
{
    g_autofree char *text = test_read(path, NULL);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", 0);
    GPtrArray *rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    for (char **line = lines + 1; *line; line++) {
        g_auto(GStrv) row = g_strsplit(*line, ",", 0);
        if (g_str_equal(row[TASK_TYPE], "COMMUNICATION") == collectives)
            g_ptr_array_add(rows, g_steal_pointer(&row));
    }
    g_ptr_array_sort(rows, compare_rows);
    return rows;
}

static int compare_kernels(const void *a, const void *b)
{
    uint64_t first = ((const Record *)a)->kernel.start, second = ((const Record *)b)->kernel.start;
    return (first > second) - (first < second);
}

static void assert_kernels_agree(const char *summary)
{
    g_autoptr(GPtrArray) rows = read_rows(summary, false);
    g_autoptr(GArray) records = client_records(KIND(KERNEL));
    g_array_sort(records, compare_kernels);
    g_assert_cmpuint(records->len, >, 0);
    g_assert_cmpuint(records->len, ==, rows->len);
    for (guint i = 0; i < rows->len; i++) {
        const msptiActivityKernel *kernel = &AT(records, i).kernel;
        GStrv row = rows->pdata[i];
        g_assert_cmpuint(kernel->ds.streamId, ==, g_ascii_strtoull(row[STREAM], NULL, 10));
        g_assert_cmpfloat_with_epsilon(kernel->end - kernel->start, ns_of(row, DURATION_US), 2.5);
    }
}

static void assert_collectives_agree(const char *summary)
{
    g_autoptr(GPtrArray) rows = read_rows(summary, true);
    g_autoptr(GArray) records = client_records(KIND(COMMUNICATION));
    g_assert_cmpuint(records->len, >, 0);
    g_assert_cmpuint(records->len, ==, rows->len);
    for (guint i = 0; i < rows->len; i++) {
        const msptiActivityCommunication *record = &AT(records, i).communication;
        GStrv row = rows->pdata[i];
        g_assert_true(g_str_has_prefix(row[NAME], record->name));
        /* Each consumer measures the rate of the device's clock for itself. */
        double duration = ns_of(row, DURATION_US);
        g_assert_cmpfloat_with_epsilon(record->end - record->start, duration, 2.5 + duration / 1e4);
    }
}

static void assert_operators_agree(const char *summary, Line *line)
{
    g_autoptr(GPtrArray) rows = read_rows(summary, false);
    g_autoptr(GArray) ops = read_line(line);
    g_assert_cmpuint(ops->len, ==, rows->len);
    for (guint i = 0; i < rows->len; i++) {
        GStrv row = rows->pdata[i];
        char text[64];
        OK(aclprofGetOpName(BYTES(ops), i, text, sizeof text));
        g_assert_cmpstr(text, ==, row[NAME]);
        OK(aclprofGetOpType(BYTES(ops), i, text, sizeof text));
        g_assert_cmpstr(text, ==, row[TYPE]);
        g_assert_cmpfloat_with_epsilon(OP(ops, i).duration, ns_of(row, DURATION_US), 1.5);
    }
}

static void start_capture(const char *folder)
{
    uint32_t device = 0;
    aclprofConfig *config = aclprofCreateConfig(&device, 1, ACL_AICORE_NONE, NULL,
                                                ACL_PROF_TASK_TIME | ACL_PROF_HCCL_TRACE);
    OK(aclprofInit(folder, strlen(folder)));
    OK(aclprofStart(config));
    OK(aclprofDestroyConfig(config));
}

static char *export_summary(const char *folder)
{
    g_autofree char *output = test_folder();
    g_auto(TestRun) run = test_npuprof("export", folder, "-o", output, "--only", "summary");
    test_assert_status(run, 0);
    return test_glob_one("%s/op_summary_*.csv", output);
}

/* Its task ids wrap, and each round's stream takes the ids of the one before. */
static void test_job(gconstpointer soc)
{
    g_setenv("NPUPROF_SIM_FIRST_TASK", "65525", TRUE);
    job_use_machine(soc, 1);
    g_unsetenv("NPUPROF_SIM_FIRST_TASK");
    g_autofree char *folder = test_folder();
    aclrtStream idle = job_open(0);
    start_capture(folder);
    client_start(MIB, KIND(KERNEL) | KIND(COMMUNICATION));
    Line line;
    open_line(&line, false, ACL_AICORE_NONE);
    OK(ProfOpSubscribe(0, line.config));
    HcclComm group;
    OK(HcclCommInitRootInfo(8, NULL, 0, &group));
    for (unsigned round = 1; round <= 4; round++) {
        aclrtStream stream;
        OK(aclrtCreateStream(&stream));
        job_run(stream, 5 * round);
        OK(HcclAllReduce(NULL, NULL, UINT64_C(10000) * round, MSPTI_ACTIVITY_COMMUNICATION_FP32, 0,
                         group, stream));
        job_run(stream, JOB_OPS);
        OK(aclrtDestroyStream(stream));
    }
    OK(HcclCommDestroy(group));
    OK(ProfOpUnSubscribe(0));
    client_stop();
    OK(aclprofFinalize());
    job_close(0, idle);

    g_autofree char *summary = export_summary(folder);
    assert_kernels_agree(summary);
    assert_collectives_agree(summary);
    assert_operators_agree(summary, &line);
    g_assert_cmpuint(client_lost(), ==, 0);
}

/* The judge is the vendor's export of a capture that is played to MSPTI. */
static void test_played(gconstpointer name)
{
    g_autofree char *folder = test_reference(name);
    if (!folder)
        return;
    g_autofree char *capture = test_glob_one("%s/PROF_*", folder);
    job_use_machine(strstr(name, "950") ? "Ascend950PR_9599" : "Ascend910B3", 1);
    client_start(MIB, KIND(KERNEL) | KIND(COMMUNICATION));
    g_assert_true(npuprof_sim_play(capture, NULL));
    client_stop();
    g_autofree char *summary = g_build_filename(folder, "expected/op_summary.csv", NULL);
    /* The other runs its mixed operators as FFTS+ tasks, which are no kernels to MSPTI. */
    if (strstr(name, "950"))
        assert_kernels_agree(summary);
    assert_collectives_agree(summary);
}

static void report_call(uint16_t level, uint32_t type, uint64_t begin)
{
    struct MsprofApi call = {.level = level,
                             .type = type,
                             .threadId = np_current_thread_id(),
                             .beginTime = begin,
                             .endTime = MsprofSysCycleTime()};
    MsprofReportApi(1, &call);
    WAIT_FOR(MsprofSysCycleTime() > call.endTime);
}

/* The tasks of the other streams start earlier and end later. */
static void test_main_stream_bounds_a_collective(void)
{
    static const struct {
        uint32_t call_type;
        uint16_t stream;
        uint64_t start_tick, end_tick;
    } tasks[] = {
        {MSPROF_REPORT_HCCL_SLAVE_TYPE, 101, 1000, 1100},
        {MSPROF_REPORT_HCCL_MASTER_TYPE, 100, 1200, 1300},
        {MSPROF_REPORT_HCCL_MASTER_TYPE, 100, 1400, 1500},
        {MSPROF_REPORT_HCCL_SLAVE_TYPE, 102, 1600, 1700},
    };
    job_use_machine("Ascend910B3", 1);
    made_up_reset();
    client_start(MIB, KIND(COMMUNICATION));
    aclrtStream stream = job_open(0);
    struct MsprofCompactInfo description = {.level = MSPROF_REPORT_NODE_LEVEL,
                                            .type = MSPROF_REPORT_NODE_HCCL_OP_INFO_TYPE,
                                            .threadId = np_current_thread_id(),
                                            .timeStamp = MsprofSysCycleTime()};
    for (uint32_t i = 0; i < G_N_ELEMENTS(tasks); i++) {
        uint64_t begin = MsprofSysCycleTime();
        made_up_launch(0, tasks[i].stream, i, 0);
        report_call(MSPROF_REPORT_HCCL_NODE_LEVEL, tasks[i].call_type, begin);
        LogRecord start = made_up_edge(tasks[i].stream, i, false, tasks[i].start_tick);
        LogRecord end = made_up_edge(tasks[i].stream, i, true, tasks[i].end_tick);
        g_assert_true(npuprof_sim_channel_produce(0, TASK_LOG_CHANNEL, &start, sizeof start));
        g_assert_true(npuprof_sim_channel_produce(0, TASK_LOG_CHANNEL, &end, sizeof end));
    }
    MsprofReportCompactInfo(1, &description, sizeof description);
    report_call(MSPROF_REPORT_NODE_LEVEL, MSPROF_REPORT_NODE_LAUNCH_TYPE, description.timeStamp);

    g_autoptr(GArray) records = client_records(KIND(COMMUNICATION));
    g_assert_cmpuint(records->len, ==, 1);
    const msptiActivityCommunication *record = &AT(records, 0).communication;
    g_assert_cmpuint(record->ds.streamId, ==, 100);
    g_assert_cmpfloat_with_epsilon(record->end - record->start, 6000, 10); /* 300 ticks. */
    job_close(0, stream);
    client_stop();
}

void add_agreement_tests(void)
{
    g_test_add_data_func("/agreement/910b", "Ascend910B3", test_job);
    g_test_add_data_func("/agreement/310p", "Ascend310P3", test_job);
    g_test_add_data_func("/agreement/950", "Ascend950PR_9599", test_job);
    g_test_add_func("/agreement/main-stream", test_main_stream_bounds_a_collective);
    g_test_add_data_func("/agreement/played-910b", "captures/synthetic/910B-training", test_played);
    g_test_add_data_func("/agreement/played-950", "captures/synthetic/950-training", test_played);
}
