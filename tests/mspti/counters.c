/* The execution time and the operation counts in a subscription's records. */
#include "bus/devices.h"
#include "bus/lock.h"
#include "control/lifecycle.h"
#include "line.h"
#include "live/subscription/operators.h"

#include <npuprof/sim/playback.h>

#define ARITHMETIC ACL_AICORE_ARITHMETIC_UTILIZATION
#define ROUNDS 3

enum {
    CUBE,
    VECTOR,
    MIXED,
    CPU
};

/* The operators of a model that runs ROUNDS times. */
static GArray *subscribe_to_job(aclrtStream stream, aclprofAicoreMetrics metrics)
{
    uint32_t model = job_load();
    Line line;
    open_line(&line, false, metrics);
    OK(aclprofModelSubscribe(model, line.config));
    job_execute(model, ROUNDS, stream);
    OK(aclprofModelUnSubscribe(model));
    OK(aclmdlUnload(model));
    GArray *records = read_line(&line);
    for (guint i = records->len; i-- > 0;)
        if (!OP(records, i).thread)
            g_array_remove_index(records, i);
    g_assert_cmpuint(records->len, ==, ROUNDS * JOB_OPS);
    return records;
}

static aclrtStream start_capture(const char *soc, const char *folder, aclprofAicoreMetrics metrics)
{
    job_use_machine(soc, 1);
    aclrtStream stream = job_open(0);
    uint32_t device = 0;
    aclprofConfig *config = aclprofCreateConfig(&device, 1, metrics, NULL,
                                                ACL_PROF_TASK_TIME | ACL_PROF_AICORE_METRICS);
    OK(aclprofInit(folder, strlen(folder)));
    OK(aclprofStart(config));
    OK(aclprofDestroyConfig(config));
    return stream;
}

/* The lines of its op_summary. */
static GStrv stop_capture(const char *folder, aclrtStream stream)
{
    OK(aclprofFinalize());
    job_close(0, stream);
    g_autofree char *output = test_folder();
    g_auto(TestRun) run = test_npuprof("export", folder, "-o", output, "--only", "summary");
    test_assert_status(run, 0);
    g_autofree char *path = test_glob_one("%s/op_summary_*.csv", output);
    g_autofree char *text = test_read(path, NULL);
    return g_strsplit(g_strchomp(text), "\n", 0);
}

/* 0 if there is no such column. Counters are the last columns, and have no quoted commas. */
static double counter_cell(GStrv lines, guint row, const char *heading_end)
{
    g_auto(GStrv) headings = g_strsplit(lines[0], ",", 0);
    g_auto(GStrv) cells = g_strsplit(lines[row + 1], ",", 0);
    guint shift = g_strv_length(cells) - g_strv_length(headings);
    for (guint i = 0; headings[i]; i++)
        if (g_str_has_suffix(g_strchomp(headings[i]), heading_end))
            return g_ascii_strtod(cells[i + shift], NULL);
    return 0;
}

static void test_beside_a_capture(gconstpointer soc)
{
    g_autofree char *folder = test_folder();
    aclrtStream stream = start_capture(soc, folder, ARITHMETIC);
    g_autoptr(GArray) ops = subscribe_to_job(stream, ARITHMETIC);
    g_auto(GStrv) lines = stop_capture(folder, stream);
    g_assert_cmpuint(g_strv_length(lines), ==, ops->len + 1);
    g_assert_cmpuint(OP(ops, CUBE).cube_fops, >, 0);
    for (guint i = 0; i < ops->len; i++) {
        g_assert_cmpfloat(OP(ops, i).cube_fops, ==, counter_cell(lines, i, "cube_fops"));
        g_assert_cmpfloat(OP(ops, i).vector_fops, ==, counter_cell(lines, i, "vector_fops"));
        double time_us =
            MAX(counter_cell(lines, i, "aicore_time(us)"), counter_cell(lines, i, "aiv_time(us)"));
        g_assert_cmpfloat_with_epsilon(ProfGetOpExecutionTime(BYTES(ops), i), time_us * 1000, 50);
        g_assert_true((time_us > 0) == (i % JOB_OPS != CPU));
    }
}

/* This chip's records have no times, so cycles must be divided by the measured clock. */
static void test_slowed_cores(void)
{
    job_use_machine("Ascend310P3", 1);
    aclrtStream stream = job_open(0);
    npuprof_sim_set_core_mhz(0, 800);
    g_autoptr(GArray) fast = subscribe_to_job(stream, ARITHMETIC);
    npuprof_sim_set_core_mhz(0, 400);
    g_autoptr(GArray) slow = subscribe_to_job(stream, ARITHMETIC);
    g_assert_cmpuint(OP(fast, CUBE).execution_time, >, 0);
    g_assert_cmpfloat_with_epsilon(OP(slow, CUBE).execution_time,
                                   2.0 * OP(fast, CUBE).execution_time, 2);
    job_close(0, stream);
}

/* The capture keeps its counters, and the subscription its times. */
static void test_other_events(void)
{
    g_autofree char *folder = test_folder();
    aclrtStream stream = start_capture("Ascend910B3", folder, ACL_AICORE_PIPE_UTILIZATION);
    g_autoptr(GArray) ops = subscribe_to_job(stream, ARITHMETIC);
    g_auto(GStrv) lines = stop_capture(folder, stream);
    g_assert_cmpfloat(counter_cell(lines, CUBE, "aic_total_cycles"), >, 0);
    for (guint i = 0; i < ops->len; i++) {
        g_assert_cmpuint(OP(ops, i).duration, >, 0);
        g_assert_cmpuint(OP(ops, i).execution_time + OP(ops, i).cube_fops, ==, 0);
    }
}

static void test_planted(void)
{
    g_setenv("NPUPROF_SIM_COUNTERS", "0x49=3,0x4a=1,0x4b=1,0x4c=1,0x4d=1,0x4e=1,0x4f=1", TRUE);
    job_use_machine("Ascend910B3", 1);
    g_unsetenv("NPUPROF_SIM_COUNTERS");
    aclrtStream stream = job_open(0);
    g_autoptr(GArray) ops = subscribe_to_job(stream, ARITHMETIC);
    const uint64_t blocks = 2;
    g_assert_cmpuint(OP(ops, CUBE).cube_fops, ==, blocks * (3 * 8192 + 16384));
    g_assert_cmpuint(OP(ops, VECTOR).vector_fops, ==, blocks * (64 + 128 + 64 + 64 + 32));
    g_assert_cmpuint(OP(ops, MIXED).cube_fops, ==, OP(ops, CUBE).cube_fops);

    g_autoptr(GArray) timed = subscribe_to_job(stream, ACL_AICORE_PIPE_UTILIZATION);
    g_assert_cmpuint(OP(timed, CUBE).execution_time, >, 0);
    g_assert_cmpuint(OP(timed, CUBE).cube_fops, ==, 0);
    job_close(0, stream);
}

/* The second record is lost, and no later replay's takes its place. */
static void test_lost_record(gconstpointer soc)
{
    job_use_machine(soc, 1);
    g_assert_true(npuprof_sim_set_faults("drop@53#2,drop@43#2"));
    aclrtStream stream = job_open(0);
    g_autoptr(GArray) ops = subscribe_to_job(stream, ARITHMETIC);
    g_assert_cmpuint(OP(ops, VECTOR).execution_time, ==, 0);
    bool has_times = strstr(soc, "910B");
    for (guint i = JOB_OPS; i < ops->len; i++)
        g_assert_true((OP(ops, i).execution_time > 0) == (has_times && i % JOB_OPS != CPU));
    job_close(0, stream);
}

static GArray *played;

static void keep_played(const NpOpRecord *record, uint32_t graph)
{
    (void)graph;
    if (record->thread)
        g_array_append_val(played, *record);
}

static void do_nothing(void)
{
}

static void read_device(NpLifecycle *self G_GNUC_UNUSED, uint32_t device, bool open)
{
    if (open)
        g_assert_true(np_feed_open_device(&np_operators_feed, device, "PipeUtilization"));
    else
        np_feed_close_device(&np_operators_feed, device);
}

/* No subscription names the threads of another run, so this listens below them. */
static void play_to_operators(const char *capture)
{
    static const NpOperatorSink sink = {keep_played, do_nothing};
    job_use_machine("Ascend910B3", 1);
    np_control_lock();
    g_assert_true(np_operators_start(&sink, NULL));
    static NpLifecycle lifecycle = {.device = read_device};
    np_lifecycle_start(&lifecycle);
    np_control_unlock();
    g_assert_true(npuprof_sim_play(capture, NULL));
    NP_CONTROL_SCOPE;
    np_lifecycle_stop(&lifecycle);
    g_assert_cmpuint(np_operators_stop(), ==, 0);
}

static void test_real_capture(gconstpointer name)
{
    g_autofree char *folder = test_reference(name);
    if (!folder)
        return;
    g_autofree char *capture = test_glob_one("%s/PROF_*", folder);
    g_autoptr(GArray) ops = played = g_array_new(FALSE, FALSE, sizeof(NpOpRecord));
    play_to_operators(capture);

    g_autofree char *path = g_build_filename(folder, "expected/op_summary.csv", NULL);
    g_autofree char *text = test_read(path, NULL);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", 0);
    g_assert_cmpuint(ops->len + 1, ==, g_strv_length(lines));
    for (guint i = 0; i < ops->len; i++) {
        /* The scheduler adds a little to each task. */
        g_assert_cmpuint(OP(ops, i).execution_time, >, 0);
        g_assert_cmpuint(OP(ops, i).duration - OP(ops, i).execution_time, <, 500);
    }
}

void add_counter_tests(void)
{
    g_test_add_data_func("/counters/real-cube", "captures/real/910B-torch-matmul",
                         test_real_capture);
    g_test_add_data_func("/counters/real-vector", "captures/real/910B-div", test_real_capture);
    g_test_add_data_func("/counters/real-mixed", "captures/real/910B-ascendc-matmul",
                         test_real_capture);
    g_test_add_data_func("/counters/910b", "Ascend910B3", test_beside_a_capture);
    g_test_add_data_func("/counters/310p", "Ascend310P3", test_beside_a_capture);
    g_test_add_data_func("/counters/950", "Ascend950PR_9599", test_beside_a_capture);
    g_test_add_func("/counters/slowed-cores", test_slowed_cores);
    g_test_add_func("/counters/other-events", test_other_events);
    g_test_add_func("/counters/planted", test_planted);
    g_test_add_data_func("/counters/lost-on-910b", "Ascend910B3", test_lost_record);
    g_test_add_data_func("/counters/lost-on-310p", "Ascend310P3", test_lost_record);
}
