/* What follows from the tasks: collectives, iterations, marks, overlap, and the filters. */
#include <npuprof/bytes.h>

#include "analysis/check.h"
#include "analysis/overlap.h"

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
    g_autoptr(NpProfile) profile = close_and_analyse(&builder);
    assert_complete(profile);

    const NpDevice *device = profile->devices;
    const char *names[] = {"hcom_allReduce__042_0_1", "hcom_allReduce__042_1_1",
                           "hcom_allReduce__042_0_2"};
    g_assert_cmpuint(device->collectives->len, ==, 3);
    for (guint i = 0; i < 3; i++)
        g_assert_cmpstr(np_name(profile, g_array_index(device->collectives, NpCollective, i).name),
                        ==, names[i]);
    const NpCollective *first = &g_array_index(device->collectives, NpCollective, 0);
    g_assert_cmpint(first->start_ns, ==, BUILDER_START_NS + 11 * US);
    g_assert_cmpint(first->end_ns, ==, BUILDER_START_NS + 17 * US);
    g_assert_cmpint(first->wait_ns, ==, 4 * US);
    g_assert_cmpuint(device->collective_tasks->len, ==, 15);
    g_assert_cmpfloat(g_array_index(device->collective_tasks, NpCollectiveTask, 1).gb_per_s, ==, 2);
    g_assert_cmpfloat(g_array_index(device->collective_tasks, NpCollectiveTask, 2).gb_per_s, ==, 2);
}

static void test_iterations(void)
{
    /* The first iteration is opened by the model's start; the last is never closed. */
    const uint16_t points[] = {0, 2, 10000, 10001, 3, 4, 20000, 20001, 2, 3, 4, 1, 2};
    Builder builder = new_builder();
    for (size_t i = 0; i < G_N_ELEMENTS(points); i++)
        builder_keypoint(&builder, (int64_t)(i + 1) * US, points[i], 0, 9);
    g_autoptr(NpProfile) profile = close_and_analyse(&builder);
    const NpDevice *device = profile->devices;
    g_assert_cmpuint(device->iterations->len, ==, 2);
    const NpIteration *first = &g_array_index(device->iterations, NpIteration, 0);
    const NpIteration *second = first + 1;
    g_assert_cmpint(first->end_ns - first->start_ns, ==, 5 * US);
    g_assert_cmpint(first->backward_ns - first->forward_ns, ==, 3 * US);
    g_assert_cmpint(first->previous_end_ns, ==, NP_NO_TIME);
    g_assert_cmpuint(first->reduce_count, ==, 1);
    g_assert_cmpint(g_array_index(device->iteration_spans, NpSpan, first->first_reduce).start_ns,
                    ==, BUILDER_START_NS + 3 * US);
    g_assert_cmpuint(second->id, ==, 2);
    g_assert_cmpuint(second->model, ==, 9);
    g_assert_cmpint(second->forward_ns - second->previous_end_ns, ==, 3 * US);
    g_assert_cmpuint(second->reduce_count, ==, 0);
    g_assert_cmpuint(second->get_next_count, ==, 1);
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
    g_autoptr(NpProfile) profile = close_and_analyse(&builder);
    g_assert_cmpuint(profile->marks->len, ==, 1);
    const NpMark *mark = &g_array_index(profile->marks, NpMark, 0);
    g_assert_cmpstr(np_name(profile, mark->message), ==, "aabbcc");
    g_assert_cmpint(mark->end_ns - mark->start_ns, ==, 200);
    g_assert_cmpint(mark->device_end_ns - mark->device_start_ns, ==, 3000);
}

enum {
    SLOTS = 400,
    FIRST_SLOT_NS = 1000000
};

static void paint(uint8_t *slots, NpSpan span, int kind)
{
    for (int64_t time = span.start_ns; time < span.end_ns; time++)
        slots[time - FIRST_SLOT_NS] |= 1 << kind;
}

static void paint_visited(NpOverlapKind kind, NpSpan span, void *user)
{
    uint8_t *slots = user;
    span = (NpSpan){span.start_ns - BUILDER_START_NS, span.end_ns - BUILDER_START_NS};
    /* Spans of a kind neither touch nor come out of order. */
    for (int64_t slot = span.start_ns - FIRST_SLOT_NS - 1; slot < SLOTS; slot++)
        g_assert_false(slots[slot] & 1 << kind);
    paint(slots, span, kind);
}

static void test_overlap(void)
{
    const Step wait = {TYPE_MASTER, TRACK_NOTIFY_WAIT};
    uint8_t expected[SLOTS] = {0};
    NpSpan window = {INT64_MAX, 0};
    Builder builder = new_builder();
    for (uint16_t i = 1; i <= 40; i++) {
        int64_t start = FIRST_SLOT_NS + g_test_rand_int_range(1, SLOTS - 20);
        NpSpan span = {start, start + g_test_rand_int_range(1, 20)};
        if (i % 2)
            builder_launch(&builder, i * US, (TaskId){i, 0}, "Kernel");
        else
            launch_collective(&builder, i * US, i, &wait, 1);
        builder_run(&builder, span, (TaskId){i, 0});
        paint(expected, span, i % 2 ? NP_OVERLAP_COMPUTING : NP_OVERLAP_COMMUNICATION);
        window = (NpSpan){MIN(window.start_ns, span.start_ns), MAX(window.end_ns, span.end_ns)};
    }
    for (int64_t time = window.start_ns; time < window.end_ns; time++) {
        uint8_t *slot = &expected[time - FIRST_SLOT_NS];
        if (!(*slot & 1 << NP_OVERLAP_COMPUTING))
            *slot |= 1 << (*slot ? NP_OVERLAP_EXPOSED : NP_OVERLAP_FREE);
    }
    g_autoptr(NpProfile) profile = close_and_analyse(&builder);
    uint8_t visited[SLOTS] = {0};
    np_overlap_visit(profile, profile->devices, paint_visited, visited);
    g_assert_cmpmem(visited, SLOTS, expected, SLOTS);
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
    g_autoptr(NpProfile) profile = try_analyse(path, filter, NULL);
    const NpDevice *device = profile->devices;
    assert_complete(profile);
    g_assert_cmpuint(device->task_count, ==, 4);
    g_assert_cmpuint(device->iterations->len, ==, 2);
    g_assert_cmpuint(profile->call_count, ==, 4);
    g_assert_cmpstr(np_name(profile, np_profile_call(profile, device->tasks[2].call, NULL)->item),
                    ==, "4");
    const NpCollectiveTask *member = &g_array_index(device->collective_tasks, NpCollectiveTask, 1);
    const NpCollective *collective =
        &g_array_index(device->collectives, NpCollective, member->collective);
    g_assert_cmpstr(np_name(profile, collective->name), ==, "hcom_allReduce__042_3_1");
    g_assert_cmpuint(member->task, ==, 3);
    g_assert_cmpuint(collective->call, ==, device->tasks[3].call);
}

static void test_filters(void)
{
    g_autofree char *path = build_steps();
    assert_steps_3_and_4(path, (NpFilter){.by_step = true, .first_step = 3, .last_step = 4});
    assert_steps_3_and_4(path, (NpFilter){.from_ns = 301 * US + 500, .to_ns = 403 * US + 500});

    g_autoptr(NpProfile) other =
        try_analyse(path, (NpFilter){.devices = &(uint32_t){1}, .device_count = 1}, NULL);
    g_assert_cmpuint(other->device_count, ==, 0);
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
    g_test_add_func("/derived/overlap", test_overlap);
    g_test_add_func("/derived/filters", test_filters);
    return g_test_run();
}
