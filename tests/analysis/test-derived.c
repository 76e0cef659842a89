/* What follows from the tasks: collectives, iterations, marks, and the filters. */
#include <npuprof/bytes.h>

#include "analysis/check.h"

#define US INT64_C(1000)

typedef struct {
    uint32_t call_type;
    unsigned track_type;
    uint64_t payload; /* Bytes of an RDMA payload, or 0. */
} Step;

/* Task i is launched in its own communication call, and has plane 1 if it is no master. */
static void launch_collective(Builder *builder, int64_t time, uint16_t stream, const Step *steps,
                              int count)
{
    uint64_t name = builder_hash(builder, "hcom_allReduce_");
    builder_call(builder, NP_LEVEL_NODE, TYPE_LAUNCH, (NpSpan){time, time + 900}, name);
    for (int i = 0; i < count; i++) {
        int64_t begin = time + 10 + INT64_C(100) * i;
        builder_call(builder, NP_LEVEL_COMMUNICATION, steps[i].call_type,
                     (NpSpan){begin, begin + 50}, name);
        builder_track(builder, begin + 10, (TaskId){stream, i}, steps[i].track_type);
        uint8_t *info =
            builder_record(builder, "additional.hccl_info", NP_LEVEL_COMMUNICATION, begin + 10);
        npuprof_put_u64(info, 40, 7042);
        npuprof_put_u32(info, 64, steps[i].call_type == TYPE_SLAVE);
        npuprof_put_u32(info, 68, NP_NONE);
        npuprof_put_u64(info, 112, steps[i].payload);
        npuprof_put_u32(info, 136, steps[i].payload ? 1 : NP_NONE);
    }
}

static void run_in_a_row(Builder *builder, int64_t time, uint16_t stream, int count)
{
    for (int i = 0; i < count; i++)
        builder_run(builder, (NpSpan){time + i * US, time + (i + 1) * US}, (TaskId){stream, i});
}

static void test_collectives(void)
{
    const Step wait = {TYPE_MASTER, TRACK_NOTIFY_WAIT};
    const Step send = {TYPE_MASTER, TRACK_COPY, 6000};
    const Step steps[] = {{TYPE_SLAVE, TRACK_COPY}, send, send, wait, wait, wait, wait};
    Builder builder = new_builder();
    launch_collective(&builder, 1 * US, 1, steps, 7);
    launch_collective(&builder, 2 * US, 2, &wait, 1);
    run_in_a_row(&builder, 10 * US, 1, 7);
    run_in_a_row(&builder, 20 * US, 2, 1);
    run_in_a_row(&builder, 30 * US, 1, 7);
    g_autoptr(Dump) dump = close_and_analyse(&builder);
    assert_complete(dump);

    const char *names[] = {"hcom_allReduce__042_0_1", "hcom_allReduce__042_1_1",
                           "hcom_allReduce__042_0_2"};
    g_assert_cmpuint(count_rows(dump, "collectives"), ==, 3);
    for (guint i = 0; i < 3; i++)
        g_assert_cmpstr(text_in(row_of(dump, "collectives", i), "name"), ==, names[i]);
    /* The first one's four waits confirm its RDMA payload, so they are transit. */
    assert_fields(row_of(dump, "collectives", 0), "start_ns=11000 end_ns=17000 wait_ns=0");
    assert_fields(row_of(dump, "collectives", 1), "start_ns=20000 end_ns=21000 wait_ns=1000");
    g_assert_cmpuint(count_rows(dump, "transfers"), ==, 15);
    assert_fields(row_of(dump, "transfers", 1), "bandwidth=2000000000");
    assert_fields(row_of(dump, "transfers", 2), "bandwidth=2000000000");
}

static void test_iterations(void)
{
    /* The first iteration is opened by the model's start; the last is never closed. */
    const uint16_t points[] = {0, 2, 10000, 10001, 3, 4, 20000, 20001, 2, 3, 4, 1, 2};
    Builder builder = new_builder();
    for (size_t i = 0; i < G_N_ELEMENTS(points); i++)
        builder_keypoint(&builder, (int64_t)(i + 1) * US, points[i], 0, 9);
    g_autoptr(Dump) dump = close_and_analyse(&builder);
    g_assert_cmpuint(count_rows(dump, "steps"), ==, 2);
    assert_fields(row_of(dump, "steps", 0), "start_ns=1000 end_ns=6000 forward_ns=2000 "
                                            "backward_ns=5000 previous_end_ns= reduces=1");
    assert_fields(row_of(dump, "step_spans", 0), "start_ns=3000 step=1 is_reduce=1");
    assert_fields(row_of(dump, "steps", 1),
                  "id=2 model=9 forward_ns=9000 previous_end_ns=6000 reduces=0 get_nexts=1");
}

static void test_long_mark_with_device_times(void)
{
    Builder builder = new_builder();
    for (int segment = 2; segment >= 0; segment--) {
        uint8_t *record = builder_record(&builder, "additional.msproftx", 20500, 100);
        npuprof_put_u16(record, 24, 1);
        npuprof_put_u16(record, 26, segment);
        npuprof_put_u64(record, 64, builder_ticks(100));
        npuprof_put_u64(record, 72, builder_ticks(300));
        npuprof_put_u64(record, 80, 77);
        memset(record + 100, 'a' + segment, 2);
    }
    builder_keypoint(&builder, 1000, 12, 77, NP_NONE);
    builder_keypoint(&builder, 1500, 11, 78, NP_NONE);
    builder_keypoint(&builder, 4000, 12, 77, NP_NONE);
    g_autoptr(Dump) dump = close_and_analyse(&builder);
    g_assert_cmpuint(count_rows(dump, "marks"), ==, 1);
    assert_fields(row_of(dump, "marks", 0), "message=aabbcc start_ns=100 end_ns=300 "
                                            "device_start_ns=1000 device_end_ns=4000");
}

/* The task log has these tasks in no order at all. The stages after the join rely on one. */
static void test_order(void)
{
    const Step wait = {TYPE_MASTER, TRACK_NOTIFY_WAIT};
    Builder builder = new_builder();
    for (uint16_t i = 1; i <= 40; i++) {
        int64_t start = 1000 * US + g_test_rand_int_range(1, 380);
        if (i % 2)
            builder_launch(&builder, i * US, (TaskId){i, 0}, "Kernel");
        else
            launch_collective(&builder, i * US, i, &wait, 1);
        builder_run(&builder, (NpSpan){start, start + g_test_rand_int_range(1, 20)},
                    (TaskId){i, 0});
    }
    g_autoptr(Dump) dump = close_and_analyse(&builder);
    assert_tasks_in_order(dump);
    for (guint i = 0; i < 40; i++)
        g_assert_true(has_flag(task_of(dump, i), NP_TASK_COMPUTING) ==
                      number_in(task_of(dump, i), "stream") % 2);
    for (guint i = 1; i < 20; i++)
        g_assert_cmpint(number_in(row_of(dump, "collectives", i - 1), "start_ns"), <=,
                        number_in(row_of(dump, "collectives", i), "start_ns"));
}

/* Step n lasts from n x 100 us, and holds a kernel named n, launched early, and a collective. */
static char *build_steps(void)
{
    const Step wait = {TYPE_MASTER, TRACK_NOTIFY_WAIT};
    Builder builder = new_builder();
    for (uint16_t step = 1; step <= 5; step++) {
        int64_t time = 100 * US * step;
        builder_launch(&builder, US * 2 * step, (TaskId){9, step}, (char[]){(char)('0' + step), 0});
        launch_collective(&builder, US * 2 * step + 500, step, &wait, 1);
        builder_keypoint(&builder, time, 60000, step, NP_NONE);
        builder_run(&builder, (NpSpan){time + US, time + 2 * US}, (TaskId){9, step});
        run_in_a_row(&builder, time + 3 * US, step, 1);
        builder_keypoint(&builder, time + 100 * US, 60001, step, NP_NONE);
    }
    return builder_close(&builder);
}

static void assert_steps_3_and_4(const char *path, NpFilter filter)
{
    g_autoptr(Dump) dump = try_analyse(path, filter, NULL);
    assert_complete(dump);
    g_assert_cmpuint(count_rows(dump, "tasks"), ==, 4);
    g_assert_cmpuint(count_rows(dump, "steps"), ==, 2);
    g_assert_cmpuint(count_rows(dump, "calls"), ==, 4);
    assert_fields(call_of(dump, task_of(dump, 2)), "item=4");
    assert_fields(task_of(dump, 2), "step=4");
    const char *collective = row_of(dump, "collectives", 1);
    const char *transfer = row_of(dump, "transfers", 1);
    assert_fields(collective, "name=hcom_allReduce__042_3_1 step=4");
    g_assert_cmpint(number_in(transfer, "collective"), ==, number_in(collective, "id"));
    g_assert_cmpint(number_in(transfer, "global_id"), ==, number_in(task_of(dump, 3), "global_id"));
    g_assert_cmpint(number_in(collective, "call"), ==, number_in(task_of(dump, 3), "call"));
}

static void test_filters(void)
{
    g_autofree char *path = build_steps();
    assert_steps_3_and_4(path, (NpFilter){.by_step = true, .first_step = 3, .last_step = 4});
    assert_steps_3_and_4(path, (NpFilter){.from_ns = 301 * US + 500, .to_ns = 403 * US + 500});

    g_autoptr(Dump) other =
        try_analyse(path, (NpFilter){.devices = &(uint32_t){1}, .device_count = 1}, NULL);
    g_assert_cmpuint(other->reading->device_count, ==, 0);
    assert_complete(other);

    g_autoptr(GError) error = NULL;
    g_assert_null(
        try_analyse(path, (NpFilter){.by_step = true, .first_step = 6, .last_step = 6}, &error));
    test_assert_contains(error->message, "has no step from 6 to 6");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/derived/collectives", test_collectives);
    g_test_add_func("/derived/iterations", test_iterations);
    g_test_add_func("/derived/long-mark-with-device-times", test_long_mark_with_device_times);
    g_test_add_func("/derived/order", test_order);
    g_test_add_func("/derived/filters", test_filters);
    return g_test_run();
}
