/* Records that once gave a wrong result, or none, in a capture that was called complete. */
#include <npuprof/bytes.h>

#include "analysis/check.h"

#define US INT64_C(1000)
#define SECOND INT64_C(1000000000)

/* A node call and its track, with nothing that describes them. */
static void launch_undescribed(Builder *builder, int64_t time, TaskId id, const char *name)
{
    builder_call(builder, NP_LEVEL_NODE, TYPE_LAUNCH, (NpSpan){time, time + 100},
                 builder_hash(builder, name));
    builder_track(builder, time + 50, id, TRACK_AICORE);
}

static void run_all(Builder *builder, int64_t time, int count)
{
    for (int i = 0; i < count; i++)
        builder_run(builder, (NpSpan){time + i * US, time + i * US + 500}, (TaskId){1, i});
}

static void test_kernel_without_description(void)
{
    Builder builder = new_builder();
    builder_launch(&builder, 1 * US, (TaskId){1, 0}, "Described");
    launch_undescribed(&builder, 2 * US, (TaskId){1, 1}, "Bare");
    run_all(&builder, 10 * US, 2);
    g_autofree char *path = builder_close(&builder);
    g_autoptr(Dump) dump = analyse(path);
    assert_fields(task_of(dump, 1), "name=Bare type= input_shapes=");
    g_assert_true(has_flag(task_of(dump, 1), NP_TASK_OPERATOR));
    test_assert_contains(dump->capture->completeness->notes->pdata[0], "with no description: 1,");

    run_script(path, "sed -i 's/\"l1\"/\"l0\"/' */sample.json");
    g_autoptr(Dump) level_0 = analyse(path);
    g_assert_true(has_flag(task_of(level_0, 1), NP_TASK_OPERATOR));
    g_assert_cmpuint(level_0->capture->completeness->notes->len, ==, 0);
}

static void test_hf32_flag(void)
{
    const uint32_t flags[] = {0, 1, 0x7B5FC4AA, 0x7B5FC4AB};
    const char *const shown[] = {"hf32=NO", "hf32=YES", "hf32=", "hf32="};
    Builder builder = new_builder();
    for (int i = 0; i < 4; i++) {
        launch_undescribed(&builder, (i + 1) * US, (TaskId){1, i}, "Kernel");
        uint64_t name = builder_hash(&builder, "Kernel");
        uint8_t *basic =
            builder_record(&builder, "compact.node_basic_info", NP_LEVEL_NODE, (i + 1) * US + 1);
        npuprof_put_u64(basic, 24, name);
        npuprof_put_u32(basic, 48, flags[i]);
    }
    run_all(&builder, 10 * US, 4);
    g_autoptr(Dump) dump = close_and_analyse(&builder);
    for (int i = 0; i < 4; i++)
        assert_fields(task_of(dump, i), shown[i]);
}

/* Ranges follow each other closely, and the launch lies anywhere in its own. One in four has none.
 */
static void test_annotated_shapes(void)
{
    enum {
        RANGES = 300
    };
    Builder builder = new_builder();
    uint64_t name = builder_hash(&builder, "my_op");
    for (uint32_t i = 0; i < RANGES; i++) {
        int64_t push = (i + 1) * 200 * US;
        int64_t time = push + g_test_rand_int_range(1, 198) * US;
        if (i % 2)
            launch_undescribed(&builder, time, (TaskId){1, i}, "my_op");
        else
            npuprof_put_u64(builder_track(&builder, time, (TaskId){1, i}, TRACK_AICORE), 40, name);
        if (i % 4 == 3)
            continue;
        builder.is_static = true;
        uint8_t *list = builder_record(&builder, "additional.tensor_info", NP_LEVEL_NODE,
                                       push + 100 * US - 500);
        const uint32_t tensors[] = {1, 0, 2, 1, i + 1};
        npuprof_put_u64(list, 24, name);
        memcpy(list + 32, tensors, sizeof tensors);
        builder.is_static = false;
    }
    run_all(&builder, SECOND, RANGES);
    g_autoptr(Dump) dump = close_and_analyse(&builder);
    for (uint32_t i = 0; i < RANGES; i++) {
        g_autofree char *shape = i % 4 == 3 ? NULL : g_strdup_printf("%u", i + 1);
        g_assert_cmpstr(text_in(task_of(dump, i), "input_shapes"), ==, shape);
    }
    g_assert_cmpint(counts_of(dump, "host/unaging.additional.tensor_info")->unmatched, ==, 0);
}

static void test_maintenance_takes_an_id(void)
{
    Builder builder = new_builder();
    builder_launch(&builder, 1 * US, (TaskId){1, 0}, "Kernel");
    builder_track(&builder, 20 * US, (TaskId){1, 0}, TRACK_MAINTENANCE);
    run_all(&builder, 2 * US, 1);
    run_all(&builder, 21 * US, 1);
    g_autoptr(Dump) dump = close_and_analyse(&builder);
    assert_complete(dump);
    g_assert_cmpuint(dump->capture->completeness->notes->len, ==, 0);
    assert_fields(task_of(dump, 0), "name=Kernel");
    assert_fields(task_of(dump, 1), "name= flags=0");
}

static void test_replaying_call(void)
{
    Builder builder = new_builder();
    builder.is_static = true;
    builder_launch(&builder, -5 * US, (TaskId){1, 0}, "InGraph");
    builder.is_static = false;
    builder.thread = 8;
    for (int i = 0; i < 2; i++) {
        builder_call(&builder, NP_LEVEL_ACL, TYPE_ACL_NN,
                     (NpSpan){(i + 1) * US, (i + 1) * US + 300}, 0);
        builder_track(&builder, (i + 1) * US + 100, (TaskId){2, i}, TRACK_MODEL_EXECUTE);
        builder_run(&builder, (NpSpan){(i + 1) * 10 * US, (i + 1) * 10 * US + 100}, (TaskId){2, i});
        run_all(&builder, (i + 1) * 10 * US + 200, 1);
    }
    g_autoptr(Dump) dump = close_and_analyse(&builder);
    assert_fields(task_of(dump, 1),
                  "name=InGraph launch_ns=-4950 replay_thread=8 replay_ns=1100 launched_ns=1300");
    assert_fields(task_of(dump, 3), "name=InGraph replay_ns=2100 launched_ns=2300");
    g_assert_cmpint(number_in(task_of(dump, 3), "replay_call"), ==,
                    number_in(task_of(dump, 2), "call"));
}

/* The capture lasts 100 s. One edge, call or keypoint among sound ones is an hour off. */
static void test_times_that_cannot_be_true(void)
{
    const int64_t hour = 3600 * SECOND;
    Builder builder = new_builder();
    for (int i = 0; i < 20; i++) {
        int64_t time = (i + 1) * 10 * US;
        builder_launch(&builder, time, (TaskId){1, i}, "Kernel");
        builder_call(&builder, NP_LEVEL_ACL, TYPE_ACL_NN,
                     (NpSpan){time - (i == 4) * hour, time + 200 + (i == 5) * hour}, 0);
        builder_run(&builder,
                    (NpSpan){time + US - (i == 7) * hour, time + 2 * US + (i == 9) * hour},
                    (TaskId){1, i});
        builder_keypoint(&builder, time + (i == 11) * hour, 60000 + i % 2, i / 2, NP_NONE);
    }
    g_autoptr(Dump) dump = close_and_analyse(&builder);
    assert_problem(dump, "stars_soc.data.0.slice_0, offset 896: its time cannot be true");
    g_assert_cmpint(counts_of(dump, "device_0/stars_soc.data")->damaged, ==, 2);
    g_assert_cmpint(counts_of(dump, "device_0/ts_track.data")->damaged, ==, 1);
    g_assert_cmpint(counts_of(dump, "host/aging.api_event.data")->damaged, ==, 2);
    g_assert_cmpuint(count_rows(dump, "tasks"), ==, 18);
    g_assert_cmpuint(count_rows(dump, "calls"), ==, 38);
    g_assert_cmpuint(count_rows(dump, "steps"), ==, 9);
}

/* A thread that is blocked from a warm-up on has no other call before that one ends. */
static void test_call_from_long_before(void)
{
    Builder builder = new_builder();
    for (uint32_t thread = 1; thread <= 2; thread++) {
        builder.thread = thread;
        builder_call(&builder, thread == 1 ? NP_LEVEL_RUNTIME : NP_LEVEL_ACL, TYPE_ACL_NN,
                     (NpSpan){US, 2 * US}, 0);
        builder_call(&builder, NP_LEVEL_ACL, TYPE_ACL_NN, (NpSpan){-60 * SECOND, 3 * US}, 0);
    }
    g_autoptr(Dump) dump = close_and_analyse(&builder);
    assert_fields(find_row(dump, "calls", "end_ns=3000"), "thread=1 start_ns=-60000000000");
    g_assert_cmpint(counts_of(dump, "host/aging.api_event.data")->damaged, ==, 1);
}

/* The wall clock is set while the job runs. The monotonic clock, 100 s on at the end, is not. */
static void test_clock_step(const void *script)
{
    Builder builder = new_builder();
    builder_launch(&builder, 1 * US, (TaskId){1, 0}, "Kernel");
    run_all(&builder, 100 * SECOND - 500, 1);
    g_autofree char *path = builder_close(&builder);
    run_script(path, script);
    g_autoptr(Dump) dump = analyse(path);
    assert_complete(dump);
    g_assert_cmpint(dump->capture->start_ns, ==, BUILDER_START_NS);
    g_assert_cmpint(dump->reading->end_ns, ==, BUILDER_START_NS + 100 * SECOND);
    assert_fields(task_of(dump, 0), "name=Kernel end_ns=100000000000");
    assert_fields(row_of(dump, "frequencies", 1), "time_ns=100000000000");
}

/* The device is closed after a second, and the host's own end is lost. Its late call is sound. */
static void test_lost_end_of_the_host(void)
{
    Builder builder = new_builder();
    builder_call(&builder, NP_LEVEL_ACL, TYPE_ACL_NN, (NpSpan){US, 2 * US}, 0);
    builder_call(&builder, NP_LEVEL_ACL, TYPE_ACL_NN, (NpSpan){50 * SECOND, 51 * SECOND}, 0);
    builder.thread = 2;
    for (int64_t i = 1; i <= 1000; i++)
        builder_call(&builder, NP_LEVEL_ACL, TYPE_ACL_NN, (NpSpan){i * US, i * US + 1}, 0);
    g_autofree char *path = builder_close(&builder);
    run_script(path, "rm host/end_info; sed -i s/1767225700/1767225601/ device_0/end_info.0");
    g_autoptr(Dump) dump = analyse(path);
    assert_complete(dump);
    g_assert_cmpuint(count_rows(dump, "calls"), ==, 1002);
}

#define END_AT(time) "sed -i 's/1767225700000000\"/" time "/' */end_info*"
#define MONOTONIC_END "\",\"clockMonotonicRaw\":\"5100000000000\""

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/misreads/kernel-without-description", test_kernel_without_description);
    g_test_add_func("/misreads/hf32-flag", test_hf32_flag);
    g_test_add_func("/misreads/annotated-shapes", test_annotated_shapes);
    g_test_add_func("/misreads/maintenance-takes-an-id", test_maintenance_takes_an_id);
    g_test_add_func("/misreads/replaying-call", test_replaying_call);
    g_test_add_func("/misreads/times-that-cannot-be-true", test_times_that_cannot_be_true);
    g_test_add_func("/misreads/call-from-long-before", test_call_from_long_before);
    g_test_add_func("/misreads/lost-end-of-the-host", test_lost_end_of_the_host);
    g_test_add_data_func("/misreads/clock-step/back", END_AT("1767222000000000" MONOTONIC_END),
                         test_clock_step);
    g_test_add_data_func("/misreads/clock-step/forward", END_AT("1767229000000000" MONOTONIC_END),
                         test_clock_step);
    g_test_add_data_func("/misreads/clock-step/no-monotonic-end", END_AT("1767222000000000\""),
                         test_clock_step);
    g_test_add_data_func("/misreads/clock-step/before-the-device",
                         "sed -i s/1767225600000000/1767222000000000/ device_0/start_info.0",
                         test_clock_step);
    return g_test_run();
}
