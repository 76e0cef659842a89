/* Captures that take many batches: what lies far apart in their files still finds each other. */
#include <inttypes.h>
#include <npuprof/bytes.h>

#include "analysis/check.h"
#include "derive/overlap.h"
#include "support/table-dump.h"

#define US INT64_C(1000)

enum {
    PERIOD_NS = 20000,
    LAG_NS = 3000000
};

static int64_t launch_ns(int task)
{
    return (int64_t)(task + 1) * PERIOD_NS;
}

static const char *kernel_name(int task)
{
    static const char *const names[] = {"a", "b", "c", "d", "e", "f", "g"};
    return names[task % G_N_ELEMENTS(names)];
}

static void run_kernel(Builder *builder, int task, TaskId id)
{
    NpSpan span = {launch_ns(task) + LAG_NS, launch_ns(task) + LAG_NS + 5000};
    builder_run(builder, span, id);
    builder_counters(builder, span, id, NP_NONE, 1000 + task, false);
}

static void launch_collective(Builder *builder, int64_t time, TaskId first, int tasks)
{
    uint64_t name = builder_hash(builder, "hcom_allReduce_");
    for (int i = 0; i < tasks; i++) {
        int64_t begin = time + 10 + INT64_C(100) * i;
        builder_call(builder, NP_LEVEL_COMMUNICATION, TYPE_MASTER, (NpSpan){begin, begin + 50},
                     name);
        builder_track(builder, begin + 10, (TaskId){first.stream, first.task + i},
                      TRACK_NOTIFY_WAIT);
        uint8_t *info =
            builder_record(builder, "additional.hccl_info", NP_LEVEL_COMMUNICATION, begin + 10);
        npuprof_put_u64(info, 40, 7042);
        npuprof_put_u32(info, 68, NP_NONE);
    }
    builder_call(builder, NP_LEVEL_NODE, TYPE_LAUNCH, (NpSpan){time, time + 900}, name);
}

/* Each thread keeps its records back for a while of its own, up to the whole capture. */
static void test_threads_in_batches(void)
{
    enum {
        TASKS = 20000,
        THREADS = 5
    };
    int next[THREADS] = {0, 1, 2, 3, 4};
    Builder builder = new_builder();
    for (int left = TASKS; left > 0;) {
        int thread = g_test_rand_int_range(0, THREADS);
        builder.thread = thread;
        for (int batch = 1 << g_test_rand_int_range(0, 12); batch > 0 && next[thread] < TASKS;
             batch--, left--) {
            builder_launch(&builder, launch_ns(next[thread]), (TaskId){1, next[thread]},
                           kernel_name(next[thread]));
            next[thread] += THREADS;
        }
    }
    for (int i = 0; i < TASKS; i++)
        run_kernel(&builder, i, (TaskId){1, i});
    g_autoptr(Dump) dump = close_and_analyse(&builder);
    assert_complete(dump);
    g_assert_cmpuint(count_rows(dump, "tasks"), ==, TASKS);
    for (int i = 0; i < TASKS; i++) {
        g_assert_cmpstr(name_of(dump, i), ==, kernel_name(i));
        g_assert_cmpstr(text_in(task_of(dump, i), "input_shapes"), ==, "8,64;64");
        g_assert_cmpint(number_in(task_of(dump, i), "aic_total_cycles"), ==, 1000 + i);
        g_assert_cmpint(number_in(row_of(dump, "calls", i), "start_ns"), ==, launch_ns(i));
    }
}

static void assert_all_is_communication(const char *path, int64_t start_ns, int64_t end_ns)
{
    g_autoptr(NpRegistry) plugins = np_registry_new(NULL);
    g_autoptr(NpPipeline) pipeline = np_pipeline_new();
    g_autoptr(GString) text = g_string_new(NULL);
    np_pipeline_add_overlap(pipeline,
                            np_reading_open(pipeline, np_capture_open(path, NULL),
                                            &(NpAnalysisOptions){.plugins = plugins}, NULL));
    np_pipeline_add_dump(pipeline, BUILDER_START_NS, text);
    np_pipeline_run(pipeline, 2);
    g_autofree char *row =
        g_strdup_printf("overlap start_ns=%" PRId64 " end_ns=%" PRId64 " device=0 share=%d",
                        start_ns, end_ns, NP_SHARE_COMMUNICATION);
    g_assert_nonnull(strstr(text->str, row));
}

/* A kernel, a collective and a hung task last while more tasks run than the join ever holds. */
static void test_long_and_hung_tasks(void)
{
    enum {
        TASKS = 45000
    };
    const int64_t end = launch_ns(TASKS) + LAG_NS;
    Builder builder = new_builder();
    builder_launch(&builder, 1 * US, (TaskId){2, 0}, "Long");
    builder_launch(&builder, 2 * US, (TaskId){2, 1}, "Queued");
    builder_launch(&builder, 3 * US, (TaskId){3, 0}, "Hung");
    launch_collective(&builder, 4 * US, (TaskId){4, 0}, 2);
    for (uint16_t stream = 2; stream <= 4; stream++)
        builder_edge(&builder, 10 * US + stream, (TaskId){stream, 0}, NP_NONE, false);
    for (int i = 0; i < TASKS; i++) {
        npuprof_put_u64(builder_track(&builder, launch_ns(i), (TaskId){1, i}, TRACK_AICORE), 40,
                        builder_hash(&builder, kernel_name(i)));
        run_kernel(&builder, i, (TaskId){1, i});
    }
    builder_edge(&builder, end, (TaskId){2, 0}, NP_NONE, true);
    builder_counters(&builder, (NpSpan){20 * US, end}, (TaskId){2, 0}, NP_NONE, 77, false);
    builder_edge(&builder, end, (TaskId){4, 0}, NP_NONE, true);
    builder_run(&builder, (NpSpan){end + US, end + 2 * US}, (TaskId){4, 1});
    builder_run(&builder, (NpSpan){end + 3 * US, end + 4 * US}, (TaskId){2, 1});
    g_autoptr(Dump) dump = close_and_analyse(&builder);

    assert_tasks_in_order(dump);
    g_assert_cmpuint(count_rows(dump, "tasks"), ==, TASKS + 4);
    assert_fields(task_of(dump, 0), "name=Long aic_total_cycles=77");
    g_assert_cmpint(number_in(task_of(dump, 0), "end_ns"), ==, end);
    assert_fields(task_of(dump, TASKS + 3), "name=Queued");
    g_assert_cmpuint(count_rows(dump, "collectives"), ==, 1);
    g_assert_cmpint(number_in(row_of(dump, "collectives", 0), "end_ns"), ==, end + 2 * US);
    assert_all_is_communication(dump->capture->path, 10 * US + 4, end + 2 * US);
    g_assert_cmpuint(count_rows(dump, "unfinished"), ==, 1);
    assert_fields(row_of(dump, "unfinished", 0), "name=Hung stream=3 start_ns=10003");
    g_assert_cmpint(counts_of(dump, "device_0/ffts_profile.data")->unmatched, ==, 0);
    g_assert_cmpint(counts_of(dump, "device_0/stars_soc.data")->unmatched, ==, 1);
}

/* The log goes back in time by many batches. Its tasks then come late, but they come. */
static void test_repeated_piece_of_log(void)
{
    enum {
        TASKS = 9000
    };
    Builder builder = new_builder();
    for (int i = 0; i < 3 * TASKS; i++) {
        int task = i < TASKS ? i : i - TASKS;
        builder_run(&builder, (NpSpan){launch_ns(task), launch_ns(task) + US}, (TaskId){1, task});
    }
    g_autoptr(Dump) dump = close_and_analyse(&builder);
    g_assert_cmpuint(count_rows(dump, "tasks"), ==, 3 * TASKS);
}

enum {
    STEPS = 1000,
    STEP_TASKS = 50,
    FIRST_ID = 40000 /* So that the ids wrap before the middle. */
};

typedef enum {
    PLAIN,
    WITH_GRAPH, /* Every step also replays a kernel that was launched once, at the very start. */
    WITH_LONG_TASK, /* One kernel and one call last from step 101 to step 901. */
} Variant;

static void add_long_task(Builder *builder, int task)
{
    const int first = 100 * STEP_TASKS, last = 900 * STEP_TASKS;
    builder->thread += 10;
    if (task == first)
        builder_launch(builder, launch_ns(first), (TaskId){3, 0}, "Long");
    if (task == first || task == last)
        builder_edge(builder, launch_ns(task) + LAG_NS, (TaskId){3, 0}, NP_NONE, task == last);
    if (task == last) {
        builder_counters(builder, (NpSpan){launch_ns(first) + LAG_NS, launch_ns(last) + LAG_NS},
                         (TaskId){3, 0}, NP_NONE, 77, false);
        builder_call(builder, NP_LEVEL_ACL, TYPE_ACL_NN,
                     (NpSpan){launch_ns(first) + US, launch_ns(last)}, 12345);
    }
    builder->thread -= 10;
}

static char *build_steps(Variant variant)
{
    bool graph = variant == WITH_GRAPH;
    Builder builder = new_builder();
    if (graph)
        builder_launch(&builder, 100, (TaskId){3, 0}, "Replayed");
    for (int i = 0; i < STEPS * STEP_TASKS; i++) {
        int64_t time = launch_ns(i);
        int step = i / STEP_TASKS + 1;
        TaskId id = {1, (FIRST_ID + i) % 65535};
        if (id.task == 0) {
            builder_host_flip(&builder, time - 1, id, 1);
            builder_device_flip(&builder, time + LAG_NS - 1, id, 1);
        }
        if (i % STEP_TASKS == 0)
            builder_keypoint(&builder, time + LAG_NS, 60000, step, NP_NONE);
        if (variant == WITH_LONG_TASK)
            add_long_task(&builder, i);
        builder_launch(&builder, time, id, kernel_name(i));
        run_kernel(&builder, i, id);
        if (i % STEP_TASKS != STEP_TASKS - 1)
            continue;
        launch_collective(&builder, time + US, (TaskId){2, step}, 1);
        builder_run(&builder, (NpSpan){time + LAG_NS + 6 * US, time + LAG_NS + 7 * US},
                    (TaskId){2, step});
        if (graph)
            builder_run(&builder, (NpSpan){time + LAG_NS + 8 * US, time + LAG_NS + 9 * US},
                        (TaskId){3, 0});
        builder_keypoint(&builder, time + LAG_NS + 10 * US, 60001, step, NP_NONE);
    }
    builder.thread = 2;
    builder_call(&builder, NP_LEVEL_ACL, TYPE_ACL_COPY,
                 (NpSpan){500, launch_ns(STEPS * STEP_TASKS) + LAG_NS}, 0);
    return builder_close(&builder);
}

static void assert_same_rows(const Dump *whole, const Dump *part, const char *table, int step)
{
    guint next = 0;
    for (guint i = 0; i < count_rows(whole, table); i++) {
        if (number_in(row_of(whole, table, i), "step") != step)
            continue;
        g_autofree char *expected = without_ids(row_of(whole, table, i));
        g_autofree char *found = without_ids(row_of(part, table, next++));
        g_assert_cmpstr(found, ==, expected);
    }
    g_assert_cmpuint(next, >, 0);
    g_assert_cmpuint(next, ==, count_rows(part, table));
}

static Dump *analyse_step(const char *path, const Dump *whole, int step)
{
    Dump *part =
        try_analyse(path, (NpFilter){.by_step = true, .first_step = step, .last_step = step}, NULL);
    assert_complete(part);
    assert_consistent(part);
    assert_same_rows(whole, part, "tasks", step);
    assert_same_rows(whole, part, "collectives", step);
    g_assert_cmpuint(count_rows(part, "steps"), ==, 1);
    assert_fields(find_row(part, "calls", "thread=2"), "start_ns=500");
    return part;
}

static void test_one_step(void)
{
    g_autofree char *path = build_steps(PLAIN);
    g_autoptr(Dump) whole = analyse(path);
    const int steps[] = {1, 511, g_test_rand_int_range(2, STEPS), STEPS};
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        g_autoptr(Dump) part = analyse_step(path, whole, steps[i]);
        g_assert_cmpuint(part->bytes_read, <, whole->bytes_read / 4);
    }
}

static void test_step_with_early_launch(void)
{
    g_autofree char *path = build_steps(WITH_GRAPH);
    g_autoptr(Dump) whole = analyse(path);
    g_autoptr(Dump) part = analyse_step(path, whole, 900);
    assert_fields(call_of(part, find_row(part, "tasks", "name=Replayed")), "start_ns=100");
}

static void test_step_within_long_task(void)
{
    g_autofree char *path = build_steps(WITH_LONG_TASK);
    for (int step = 300; step <= 700; step += 400) {
        g_autoptr(Dump) part = try_analyse(
            path, (NpFilter){.by_step = true, .first_step = step, .last_step = step}, NULL);
        assert_complete(part);
        assert_fields(find_row(part, "tasks", "name=Long"), "aic_total_cycles=77");
        g_assert_cmpint(number_in(find_row(part, "calls", "item=12345"), "end_ns"), ==,
                        launch_ns(900 * STEP_TASKS));
    }
}

/* The capture is large enough to be sought in, and its log ends long before the window. */
static void test_window_within_a_hang(void)
{
    enum {
        TASKS = 60000
    };
    Builder builder = new_builder();
    for (int i = 0; i < TASKS; i++) {
        builder_launch(&builder, launch_ns(i), (TaskId){1, i}, kernel_name(i));
        run_kernel(&builder, i, (TaskId){1, i});
    }
    builder_launch(&builder, launch_ns(TASKS), (TaskId){1, TASKS}, "Hung");
    builder_edge(&builder, launch_ns(TASKS) + LAG_NS, (TaskId){1, TASKS}, NP_NONE, false);
    g_autofree char *path = builder_close(&builder);
    g_autoptr(Dump) dump = try_analyse(path, (NpFilter){.from_ns = 90000000 * US}, NULL);
    g_assert_cmpuint(count_rows(dump, "tasks"), ==, 0);
    assert_fields(row_of(dump, "unfinished", 0), "name=Hung");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/streaming/threads-in-batches", test_threads_in_batches);
    g_test_add_func("/streaming/long-and-hung-tasks", test_long_and_hung_tasks);
    g_test_add_func("/streaming/repeated-piece-of-log", test_repeated_piece_of_log);
    g_test_add_func("/streaming/one-step", test_one_step);
    g_test_add_func("/streaming/step-with-early-launch", test_step_with_early_launch);
    g_test_add_func("/streaming/step-within-long-task", test_step_within_long_task);
    g_test_add_func("/streaming/window-within-a-hang", test_window_within_a_hang);
    return g_test_run();
}
