/* Subscriptions, alone and beside the other consumers. */
#include "control/acl-codes.h"
#include "line.h"

#include <fcntl.h>
#include <prof_acl_api.h>
#include <prof_api.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PER_ITERATION (JOB_OPS + 1)

static void assert_op(const GArray *records, uint32_t index, const char *name, const char *type)
{
    char text[64];
    size_t size;
    for (int twice = 0; twice < 2; twice++) {
        OK(aclprofGetOpNameLen(BYTES(records), index, &size));
        OK(aclprofGetOpName(BYTES(records), index, text, size));
        g_assert_cmpstr(text, ==, name);
        OK(aclprofGetOpTypeLen(BYTES(records), index, &size));
        OK(aclprofGetOpType(BYTES(records), index, text, size));
        g_assert_cmpstr(text, ==, type);
    }
    g_assert_cmpint(aclprofGetOpType(BYTES(records), index, text, size - 1), ==,
                    NP_ACL_INVALID_PARAMETER);
    uint64_t duration = aclprofGetOpDuration(BYTES(records), index);
    g_assert_cmpuint(duration, >, 0);
    g_assert_cmpuint(aclprofGetOpStart(BYTES(records), index) + duration, ==,
                     aclprofGetOpEnd(BYTES(records), index));
    g_assert_cmpint(aclprofGetOpFlag(BYTES(records), index), ==, ACL_SUBSCRIBE_OP);
}

/* Operators and iterations come from two channels, so each has its own order. */
static void assert_iterations(const GArray *records, size_t model, unsigned iterations)
{
    unsigned ops = 0, seen = 0;
    for (guint i = 0; i < records->len; i++) {
        if (aclprofGetModelId(BYTES(records), i) != model)
            continue;
        const npuprof_sim_op *op = &job_ops[ops % JOB_OPS];
        bool is_op = OP(records, i).thread != 0;
        assert_op(records, i, is_op ? op->name : "keypoint_op", is_op ? op->type : "na");
        ops += is_op;
        seen += !is_op;
    }
    g_assert_cmpuint(ops, ==, iterations * JOB_OPS);
    g_assert_cmpuint(seen, ==, iterations);
}

static void test_models(gconstpointer soc)
{
    g_setenv("NPUPROF_SIM_FIRST_TASK", strstr(soc, "950") ? "70000" : "0", TRUE);
    job_use_machine(soc, 1);
    g_unsetenv("NPUPROF_SIM_FIRST_TASK");
    aclrtStream stream = job_open(0);
    uint32_t first = job_load(), second = job_load(), unwatched = job_load();
    Line line;
    open_line(&line, true, ACL_AICORE_NONE);
    OK(aclprofModelSubscribe(first, line.config));
    job_execute(second, 1, stream);
    OK(aclprofModelSubscribe(second, line.config));
    job_execute(first, 3, stream);
    job_execute(unwatched, 1, stream);
    job_run(stream, 3);
    OK(aclprofModelUnSubscribe(first));
    g_assert_cmpint(line.given, !=, -1);
    job_execute(first, 1, stream);
    job_execute(second, 2, stream);
    OK(aclprofModelUnSubscribe(second));

    g_autoptr(GArray) records = read_line(&line);
    g_assert_cmpuint(records->len, ==, 5 * PER_ITERATION);
    assert_iterations(records, first, 3);
    assert_iterations(records, second, 2);
    OK(aclmdlUnload(first) || aclmdlUnload(second) || aclmdlUnload(unwatched));
    job_close(0, stream);
}

static void test_graph(void)
{
    job_use_machine("Ascend910B3", 1);
    aclrtStream stream = job_open(0);
    uint32_t model = job_load(), graph = 4242;
    OK(MsprofSetDeviceIdByGeModelIdx(graph, 0));
    Line line;
    open_line(&line, true, ACL_AICORE_NONE);
    OK(aclgrphProfGraphSubscribe(graph, line.config));
    struct MsprofAdditionalInfo map = {.level = MSPROF_REPORT_MODEL_LEVEL,
                                       .type = MSPROF_REPORT_MODEL_GRAPH_ID_MAP_TYPE};
    memcpy(map.data, &(struct MsprofGraphIdInfo){0, graph, model},
           sizeof(struct MsprofGraphIdInfo));
    OK(MsprofReportAdditionalInfo(0, &map, sizeof map));
    job_execute(model, 2, stream);
    OK(aclgrphProfGraphUnSubscribe(graph));
    g_autoptr(GArray) records = read_line(&line);
    g_assert_cmpuint(aclprofGetGraphId(BYTES(records), 0), ==, graph);
    assert_iterations(records, graph, 2);
    OK(aclmdlUnload(model));
    job_close(0, stream);
}

static void *launch_elsewhere(void *unused)
{
    aclrtStream stream = job_open(0);
    job_run(stream, 3);
    g_assert_cmpint(ProfOpUnSubscribe(0), ==, NP_ACL_INVALID_MODEL);
    job_close(0, stream);
    return unused;
}

static void test_thread(void)
{
    job_use_machine("Ascend910B3", 1);
    aclrtStream stream = job_open(0);
    Line line;
    open_line(&line, true, ACL_AICORE_NONE);
    OK(ProfOpSubscribe(0, line.config));
    run_threads(1, launch_elsewhere);
    job_run(stream, 8);
    struct MsprofConfig same = {.devNums = 1,
                                .type = 2,
                                .cacheFlag = 1,
                                .metrics = ACL_AICORE_NONE,
                                .fd = (uintptr_t)&line.given};
    g_assert_cmpint(MsprofStart(7, &same, sizeof same), ==, NP_ACL_REPEATED_SUBSCRIPTION);
    int spare = dup(line.given);
    OK(MsprofStop(7, &same, sizeof same));
    line.given = spare;
    OK(MsprofStart(7, &same, sizeof same));
    job_run(stream, 4);
    OK(ProfOpUnSubscribe(0));
    g_autoptr(GArray) records = read_line(&line);
    g_assert_cmpuint(records->len, ==, 12);
    for (guint i = 0; i < records->len; i++) {
        assert_op(records, i, job_ops[i % JOB_OPS].name, job_ops[i % JOB_OPS].type);
        g_assert_cmpuint(OP(records, i).thread, ==, syscall(SYS_gettid));
    }
    job_close(0, stream);
}

static void test_refusals(void)
{
    job_use_machine("Ascend910B3", 1);
    aclrtStream stream = job_open(0);
    uint32_t model = job_load(), other = job_load();
    Line line;
    open_line(&line, true, ACL_AICORE_NONE);
    g_assert_null(aclprofCreateSubscribeConfig(1, ACL_AICORE_NONE, NULL));
    g_assert_null(aclprofCreateSubscribeConfig(2, ACL_AICORE_NONE, &line.given));
    aclprofSubscribeConfig *nothing = aclprofCreateSubscribeConfig(0, ACL_AICORE_NONE, &line.given);
    aclprofSubscribeConfig *unlike =
        aclprofCreateSubscribeConfig(1, ACL_AICORE_PIPE_UTILIZATION, &line.given);
    g_assert_cmpint(aclprofModelSubscribe(model, NULL), ==, NP_ACL_INVALID_PARAMETER);
    g_assert_cmpint(aclprofModelSubscribe(model, nothing), ==, NP_ACL_INVALID_PARAMETER);
    g_assert_cmpint(aclprofModelSubscribe(9999, line.config), ==, NP_ACL_INVALID_MODEL);
    g_assert_cmpint(ProfOpSubscribe(7, line.config), ==, NP_ACL_PROFILING_FAILURE);
    g_assert_cmpint(aclprofModelUnSubscribe(model), ==, NP_ACL_INVALID_MODEL);
    OK(aclprofModelSubscribe(model, line.config));
    g_assert_cmpint(aclprofModelSubscribe(model, line.config), ==, NP_ACL_REPEATED_SUBSCRIPTION);
    g_assert_cmpint(aclprofModelSubscribe(other, unlike), ==, NP_ACL_INVALID_CONFIG);
    OK(aclprofModelUnSubscribe(model));
    g_autoptr(GArray) records = read_line(&line);
    g_assert_cmpuint(records->len, ==, 0);
    OK(aclprofDestroySubscribeConfig(nothing) || aclprofDestroySubscribeConfig(unlike));
    OK(aclmdlUnload(model) || aclmdlUnload(other));
    job_close(0, stream);
}

static uint32_t crc32c_by_bits(const void *bytes, size_t size)
{
    uint32_t crc = UINT32_MAX;
    for (size_t bit = 0; bit < size * 8; bit++)
        crc =
            crc >> 1 ^ ((crc ^ ((const uint8_t *)bytes)[bit / 8] >> bit % 8) & 1 ? 0x82F63B78 : 0);
    return crc;
}

static void test_getters(void)
{
    g_assert_cmphex(crc32c_by_bits("123456789", 9), ==, 0x1CF96D7C);
    NpOpRecord record = {
        .model = 3, .flag = ACL_SUBSCRIBE_OP_THREAD, .thread = 12, .start = 5, .execution_time = 9};
    record.signature = crc32c_by_bits(&record.model, sizeof record - 4);
    size_t size;
    uint32_t count;
    OK(aclprofGetOpDescSize(&size));
    g_assert_cmpuint(size, ==, 80);
    g_assert_cmpuint(ProfGetOpExecutionTime(&record, 80, 0), ==, 9);
    g_assert_cmpstr(aclprofGetOpAttriValue(&record, 80, 0, ACL_SUBSCRIBE_ATTRI_THREADID), ==, "12");
    g_assert_cmpint(aclprofGetOpNameLen(&record, 80, 0, &size), ==, NP_ACL_INVALID_PARAMETER);
    g_assert_cmpint(aclprofGetOpNum(&record, 79, &count), ==, NP_ACL_INVALID_PARAMETER);
    g_assert_cmpuint(aclprofGetOpStart(&record, 80, 1), ==, 0);
    g_assert_cmpint(aclprofGetOpFlag(NULL, 80, 0), ==, ACL_SUBSCRIBE_NONE);
    record.end++;
    g_assert_cmpint(aclprofGetOpNum(&record, 80, &count), ==, NP_ACL_INVALID_PARAMETER);
    g_assert_cmpuint(aclprofGetModelId(&record, 80, 0), ==, NP_ACL_INVALID_PARAMETER);
}

static void test_idle_reader(gconstpointer leaves)
{
    job_use_machine("Ascend910B3", 1);
    aclrtStream stream = job_open(0);
    uint32_t model = job_load();
    Line line;
    open_line(&line, true, ACL_AICORE_NONE);
    OK(fcntl(line.given, F_SETFL, O_NONBLOCK));
    OK(aclprofModelSubscribe(model, line.config));
    if (leaves) {
        close(line.kept);
        line.kept = -1;
    }
    job_execute(model, 400, stream); /* More than a pipe holds. */
    OK(aclprofModelUnSubscribe(model));
    g_autoptr(GArray) records = read_line(&line);
    assert_iterations(records, model, leaves ? 0 : 400);
    OK(aclmdlUnload(model));
    job_close(0, stream);
}

/* The job gives the numbers of the pipe, its own and ours, to another file. */
static void test_reused_descriptors(void)
{
    job_use_machine("Ascend910B3", 1);
    aclrtStream stream = job_open(0);
    uint32_t model = job_load();
    Line line;
    open_line(&line, true, ACL_AICORE_NONE);
    OK(aclprofModelSubscribe(model, line.config));
    g_autofree char *path = test_new_file("result", "");
    g_autoptr(GArray) reused = g_array_new(FALSE, FALSE, sizeof(int));
    int file = open(path, O_WRONLY);
    struct stat pipe, other;
    OK(fstat(line.kept, &pipe));
    for (int fd = 0; fd < 256; fd++)
        if (fstat(fd, &other) == 0 && S_ISFIFO(other.st_mode) && other.st_ino == pipe.st_ino &&
            dup2(file, fd) == fd)
            g_array_append_val(reused, fd);
    g_assert_cmpuint(reused->len, ==, 3);
    job_execute(model, 3, stream);
    OK(aclprofModelUnSubscribe(model));
    g_assert_cmpint(lseek(file, 0, SEEK_END), ==, 0);
    for (guint i = 0; i < reused->len; i++)
        OK(close(g_array_index(reused, int, i)));
    OK(close(file));
    OK(aclprofDestroySubscribeConfig(line.config));
    OK(aclmdlUnload(model));
    job_close(0, stream);
}

/* Nanoseconds, in order, for each of two devices. */
typedef struct {
    unsigned counts[2];
    double durations[2][64];
} Seen;

static void see(Seen *seen, uint32_t device, double duration)
{
    g_assert_cmpuint(device, <, 2);
    g_assert_cmpuint(seen->counts[device], <, 64);
    seen->durations[device][seen->counts[device]++] = duration;
}

static Seen seen_in_capture(const char *folder)
{
    g_autofree char *output = test_folder();
    g_auto(TestRun) run = test_npuprof("export", folder, "-o", output, "--only", "summary");
    test_assert_status(run, 0);
    g_autofree char *path = test_glob_one("%s/op_summary_*.csv", output);
    g_autofree char *text = test_read(path, NULL);
    g_auto(GStrv) rows = g_strsplit(g_strchomp(text), "\n", 0);
    Seen seen = {0};
    for (char **row = rows + 1; *row; row++) {
        g_auto(GStrv) cells = g_strsplit(*row, ",", 0);
        see(&seen, g_ascii_strtoull(cells[0], NULL, 10), g_ascii_strtod(cells[9], NULL) * 1000);
    }
    return seen;
}

enum {
    CAPTURE,
    MSPTI,
    SUBSCRIPTION,
    CONSUMERS
};

static void assert_all_agree(const char *folder, Line *line, unsigned first_stopped)
{
    Seen seen[CONSUMERS] = {seen_in_capture(folder)};
    g_autoptr(GArray) kernels = client_records(KIND(KERNEL));
    for (guint i = 0; i < kernels->len; i++) {
        const msptiActivityKernel *kernel = &AT(kernels, i).kernel;
        see(&seen[MSPTI], kernel->ds.deviceId, (double)(kernel->end - kernel->start));
    }
    g_autoptr(GArray) ops = read_line(line);
    for (guint i = 0; i < ops->len; i++)
        if (OP(ops, i).thread)
            see(&seen[SUBSCRIPTION], OP(ops, i).device, (double)OP(ops, i).duration);

    const Seen *longest = &seen[(first_stopped + CONSUMERS - 1) % CONSUMERS];
    for (unsigned place = 0; place < CONSUMERS; place++) {
        const Seen *own = &seen[(first_stopped + place) % CONSUMERS];
        for (unsigned device = 0; device < 2; device++) {
            g_assert_cmpuint(own->counts[device], ==, (place + 1) * 2 * JOB_OPS);
            for (unsigned i = 0; i < own->counts[device]; i++)
                g_assert_cmpfloat_with_epsilon(own->durations[device][i],
                                               longest->durations[device][i], 1.5);
        }
    }
}

/* They stop one by one, with work in between. */
static void test_together(gconstpointer first_stopped)
{
    job_use_machine("Ascend910B3", 2);
    g_autofree char *folder = test_folder();
    aclrtStream streams[2];
    uint32_t models[2];
    Line line;
    open_line(&line, false, ACL_AICORE_NONE);
    client_start(MIB, KIND(KERNEL));
    for (int device = 0; device < 2; device++) {
        streams[device] = job_open(device);
        models[device] = job_load();
        OK(aclprofModelSubscribe(models[device], line.config));
    }
    OK(aclprofInit(folder, strlen(folder)));
    OK(aclprofStart(NULL));

    for (unsigned turn = 0; turn < CONSUMERS; turn++) {
        for (int device = 0; device < 2; device++)
            job_execute(models[device], 2, streams[device]);
        unsigned stopped = (GPOINTER_TO_UINT(first_stopped) + turn) % CONSUMERS;
        if (stopped == CAPTURE)
            OK(aclprofStop(NULL) || aclprofFinalize());
        else if (stopped == MSPTI)
            client_stop();
        else
            OK(aclprofModelUnSubscribe(models[0]) || aclprofModelUnSubscribe(models[1]));
    }
    for (int device = 0; device < 2; device++) {
        OK(aclmdlUnload(models[device]));
        job_close(device, streams[device]);
    }
    assert_all_agree(folder, &line, GPOINTER_TO_UINT(first_stopped));
}

void add_subscription_tests(void)
{
    g_test_add_data_func("/subscription/910b", "Ascend910B3", test_models);
    g_test_add_data_func("/subscription/310p", "Ascend310P3", test_models);
    g_test_add_data_func("/subscription/950", "Ascend950PR_9599", test_models);
    g_test_add_func("/subscription/graph", test_graph);
    g_test_add_func("/subscription/thread", test_thread);
    g_test_add_func("/subscription/refusals", test_refusals);
    g_test_add_func("/subscription/getters", test_getters);
    g_test_add_data_func("/subscription/stalled-reader", NULL, test_idle_reader);
    g_test_add_func("/subscription/reused-descriptors", test_reused_descriptors);
    g_test_add_data_func("/subscription/closed-reader", "", test_idle_reader);
    g_test_add_data_func("/together/capture-stops-first", GUINT_TO_POINTER(CAPTURE), test_together);
    g_test_add_data_func("/together/mspti-stops-first", GUINT_TO_POINTER(MSPTI), test_together);
    g_test_add_data_func("/together/subscription-stops-first", GUINT_TO_POINTER(SUBSCRIPTION),
                         test_together);
}
