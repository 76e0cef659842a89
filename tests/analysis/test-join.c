/* Launches and tasks find each other: through wraps, reuse, replay and lost flips. */
#include <math.h>
#include <npuprof/bytes.h>

#include "analysis/check.h"

#define US INT64_C(1000)
#define MS INT64_C(1000000)

static void test_described_kernel(void)
{
    Builder builder = new_builder();
    builder_launch(&builder, 1000, (TaskId){3, 9}, "Add");
    builder_call(&builder, NP_LEVEL_ACL, TYPE_ACL_NN, (NpSpan){900, 1200}, 0);
    builder_call(&builder, NP_LEVEL_NODE, 11, (NpSpan){1300, 1300},
                 1); /* A step's stamp has no name. */
    builder_run(&builder, (NpSpan){2000, 2700}, (TaskId){3, 9});
    builder_counters(&builder, (NpSpan){2000, 2700}, (TaskId){3, 9}, NP_NONE, 12000, false);
    g_autoptr(Dump) dump = close_and_analyse(&builder);
    assert_complete(dump);

    const char *task = task_of(dump, 0);
    assert_fields(task, "start_ns=2000 end_ns=2700 shown_type=AI_CORE op_state=dynamic hf32=NO "
                        "input_shapes=8,64;64 output_data_types=DT_BF16 output_formats=FRACTAL_NZ "
                        "launch_thread=1 launch_ns=1050 launched_ns=1100 aic_total_time=600");
    g_assert_true(has_flag(task, NP_TASK_OPERATOR));
    assert_fields(call_of(dump, task), "item=Add has_arrow=1");
    g_assert_cmpint(number_in(call_of(dump, task), "parent"), ==,
                    number_in(find_row(dump, "calls", "name=aclnnOperator"), "id"));
}

enum {
    WRAP = 65535,
    WRAPPED_TASKS = 3 * WRAP + 500,
    NAMES = 7
};

/* The device lags by 1,000 tasks, and each flip comes two tasks after the ids have wrapped. */
static char *build_wraps(void)
{
    Builder builder = new_builder();
    builder.slice_size = 1 << 20;
    uint64_t kernels[NAMES];
    for (int i = 0; i < NAMES; i++)
        kernels[i] = builder_hash(&builder, (char[]){(char)('a' + i), 0});
    for (int i = 0; i < WRAPPED_TASKS; i++) {
        TaskId id = {2, i % WRAP};
        int64_t time = (i + 1) * US;
        if (i > WRAP && id.task == 2) {
            builder_host_flip(&builder, time - 1, id, i / WRAP);
            builder_device_flip(&builder, time + MS - 1, id, i / WRAP);
        }
        npuprof_put_u64(builder_track(&builder, time, id, TRACK_AICORE), 40, kernels[i % NAMES]);
        builder_run(&builder, (NpSpan){time + MS, time + MS + 500}, id);
    }
    return builder_close(&builder);
}

/* Returns how many tasks at the start have no name. Every other has its own. */
static uint32_t check_wraps(const Dump *dump)
{
    g_assert_cmpuint(count_rows(dump, "tasks"), ==, WRAPPED_TASKS);
    uint32_t unnamed = 0;
    while (!name_of(dump, unnamed))
        unnamed++;
    for (uint32_t i = unnamed; i < WRAPPED_TASKS; i++) {
        g_assert_cmpint(name_of(dump, i)[0], ==, 'a' + i % NAMES);
        g_assert_false(has_flag(task_of(dump, i), NP_TASK_REPLAY));
    }
    return unnamed;
}

static void test_three_wraps(void)
{
    g_autofree char *path = build_wraps();
    g_autoptr(Dump) whole = analyse(path);
    assert_complete(whole);
    g_assert_cmpuint(check_wraps(whole), ==, 0);
    for (uint32_t i = 0; i < WRAPPED_TASKS; i++)
        g_assert_cmpint(number_in(task_of(whole, i), "batch"), ==, i / WRAP);

    /* A storage limit takes the host's first flip, and leaves the device's. */
    remove_files(path, "host/data/aging.compact.task_track.slice_[0-4]");
    g_autoptr(Dump) aged = analyse(path);
    assert_problem(aged, "slices 0 to 4 are missing; a storage limit");
    g_assert_cmpuint(check_wraps(aged), ==, 5 * (1 << 20) / 64 - 1);

    remove_files(path, "device_0/data/ts_track*");
    g_autoptr(Dump) flipless = analyse(path);
    g_assert_cmpuint(check_wraps(flipless), ==, 5 * (1 << 20) / 64 - 1);
}

/* A 950 has 32-bit ids, and no stream in its task log. */
static void test_device_wide_ids(void)
{
    const char *names[] = {"Low", "High", "Higher"};
    Builder builder = new_builder();
    for (uint32_t i = 0; i < 3; i++) {
        builder_node(&builder, (i + 1) * US, names[i], 1, 0);
        uint8_t *track = builder_track(&builder, (i + 1) * US + 50, (TaskId){7 + i}, TRACK_AICORE);
        npuprof_put_u32(track, 28, i << 16 | 5);
    }
    /* All three are in flight at once, and they end in reverse order. */
    for (uint32_t edge = 0; edge < 6; edge++) {
        uint8_t *record = builder_device_record(&builder, "stars_soc.data", 32);
        npuprof_put_u32(record, 0, 0x6BD30000 | edge << 6 | edge / 3);
        npuprof_put_u32(record, 4, MIN(edge, 5 - edge) << 16 | 5);
        npuprof_put_u64(record, 8, builder_ticks((10 + edge) * US));
    }
    g_autofree char *path = builder_close(&builder);
    run_script(path, "sed -i 's/version\":\"5/version\":\"15/' */info.json*");
    g_autoptr(Dump) dump = analyse(path);
    assert_complete(dump);
    for (uint32_t i = 0; i < 3; i++) {
        const char *task = task_of(dump, i);
        g_assert_cmpstr(name_of(dump, i), ==, names[i]);
        g_assert_cmpint(number_in(task, "task_id"), ==, i << 16 | 5);
        g_assert_cmpint(number_in(task, "stream"), ==, 7 + i);
        g_assert_cmpint(number_in(task, "end_ns") - number_in(task, "start_ns"), ==,
                        (5 - 2 * i) * US);
    }
}

/* The second device has the same ids as the first, and its launches other names. */
static void test_two_devices(void)
{
    Builder builder = new_builder();
    for (uint16_t device = 0; device < 2; device++) {
        builder_node(&builder, (device + 1) * US, device ? "Second" : "First", 1, 0);
        uint8_t *track =
            builder_track(&builder, (device + 1) * US + 50, (TaskId){1, 1}, TRACK_AICORE);
        npuprof_put_u16(track, 24, device);
    }
    builder_run(&builder, (NpSpan){5 * US, 6 * US}, (TaskId){1, 1});
    g_autofree char *path = builder_close(&builder);
    run_script(path, "cp -r device_0 device_1; cd device_1; for f in *.0; do mv $f ${f%0}1; done; "
                     "mv data/* data/stars_soc.data.1.slice_0");
    g_autoptr(Dump) dump = analyse(path);
    assert_complete(dump);
    const char *first = find_row(dump, "tasks", "device=0 name=First");
    const char *second = find_row(dump, "tasks", "device=1 name=Second");
    g_assert_cmpint(number_in(first, "global_id"), !=, number_in(second, "global_id"));
}

static void test_reused_stream(void)
{
    const char *names[] = {"First", "Second", "Third"};
    Builder builder = new_builder();
    for (int i = 0; i < 3; i++) {
        builder_launch(&builder, (i + 1) * US, (TaskId){4, 0}, names[i]);
        builder_host_flip(&builder, (i + 1) * US + 500, (TaskId){4, 65535}, 65535);
        /* All run after the last launch, so only the flips tell them apart. */
        builder_run(&builder, (NpSpan){(i + 9) * US, (i + 9) * US + 100}, (TaskId){4, 0});
        builder_device_flip(&builder, (i + 9) * US + 500, (TaskId){4, 65535}, 65535);
    }
    g_autoptr(Dump) dump = close_and_analyse(&builder);
    assert_complete(dump);
    for (uint32_t i = 0; i < 3; i++)
        g_assert_cmpstr(name_of(dump, i), ==, names[i]);
}

static void test_graph_replay(void)
{
    Builder builder = new_builder();
    builder.is_static = true;
    builder_launch(&builder, -5 * US, (TaskId){1, 0}, "Head");
    builder_launch(&builder, -4 * US, (TaskId){1, 1}, "Untaken");
    builder_launch(&builder, -3 * US, (TaskId){1, 2}, "Tail");
    builder_call(&builder, NP_LEVEL_MODEL, 2, (NpSpan){-6 * US, -2 * US}, 17);
    for (int i = 0; i < 200; i++) {
        NpSpan span = {(i + 1) * US, (i + 2) * US};
        builder_run(&builder, span, (TaskId){1, i % 2 * 2});
        builder_counters(&builder, span, (TaskId){1, i % 2 * 2}, NP_NONE, 1000 + i, false);
    }
    g_autoptr(Dump) dump = close_and_analyse(&builder);
    assert_complete(dump);
    g_assert_cmpuint(count_rows(dump, "calls"), ==, 4);
    const int64_t ids[] = {number_in(task_of(dump, 0), "global_id"),
                           number_in(task_of(dump, 1), "global_id")};
    g_assert_cmpint(ids[0], !=, ids[1]);
    for (uint32_t i = 0; i < 200; i++) {
        const char *task = task_of(dump, i);
        g_assert_cmpstr(name_of(dump, i), ==, i % 2 ? "Tail" : "Head");
        assert_fields(task, "model=17 op_state=static launched_ns=");
        g_assert_cmpint(number_in(task, "global_id"), ==, ids[i % 2]);
        g_assert_cmpint(has_flag(task, NP_TASK_REPLAY), ==, i >= 2);
        g_assert_cmpint(number_in(task, "aic_total_cycles"), ==, 1000 + i);
    }
}

static void launch_collective(Builder *builder, int64_t time, TaskId id)
{
    uint64_t name = builder_hash(builder, "hcom_send_");
    builder_track(builder, time + 50, id, TRACK_COPY);
    builder_call(builder, NP_LEVEL_COMMUNICATION, TYPE_MASTER, (NpSpan){time + 10, time + 90},
                 name);
    builder_call(builder, NP_LEVEL_NODE, TYPE_LAUNCH, (NpSpan){time, time + 100}, name);
}

/* Two graphs are built before an eager collective. One is replayed after it, and the other never.
 */
static void test_collectives_of_graphs(void)
{
    Builder builder = new_builder();
    builder.is_static = true;
    launch_collective(&builder, 1 * US, (TaskId){5, 1});
    launch_collective(&builder, 2 * US, (TaskId){6, 1});
    builder.is_static = false;
    launch_collective(&builder, 3 * US, (TaskId){1, 1});
    builder_run(&builder, (NpSpan){4 * US, 5 * US}, (TaskId){1, 1});
    builder_run(&builder, (NpSpan){6 * US, 7 * US}, (TaskId){6, 1});
    g_autoptr(Dump) dump = close_and_analyse(&builder);
    g_assert_cmpuint(count_rows(dump, "collectives"), ==, 2);
    assert_fields(row_of(dump, "collectives", 0), "start_ns=4000 sequence=1");
    assert_fields(row_of(dump, "collectives", 1), "start_ns=6000 sequence=0");
}

/* The kernel's stream 9 is a graph's copy of the group's stream 3. Its tasks run on stream 20. */
static void test_mc2_in_graph(void)
{
    Builder builder = new_builder();
    uint64_t group = builder_hash(&builder, "world");
    uint8_t *record = builder_record(&builder, "additional.mc2_comm_info", NP_LEVEL_NODE, 5);
    const uint32_t streams[] = {2, 0, 0, 3, 1, 20};
    npuprof_put_u64(record, 24, group);
    memcpy(record + 32, streams, sizeof streams);
    const uint16_t begin[] = {0, 9, 3, 23, 0};
    memcpy(builder_record(&builder, "compact.capture_stream_info", NP_LEVEL_RUNTIME, 10) + 24,
           begin, sizeof begin);
    builder_node(&builder, 100, "MatmulAllReduceMc2AicpuKernel", 1, 0);
    builder_track(&builder, 150, (TaskId){9, 1}, TRACK_AICPU);
    for (int64_t replay = 1; replay <= 2; replay++) {
        int64_t time = replay * 10 * US;
        builder_edge(&builder, time, (TaskId){9, 1}, NP_NONE, false);
        builder_run(&builder, (NpSpan){time + US, time + 2 * US}, (TaskId){20, 2 * replay});
        builder_run(&builder, (NpSpan){time + 2 * US, time + 4 * US}, (TaskId){20, 2 * replay + 1});
        builder_edge(&builder, time + 5 * US, (TaskId){9, 1}, NP_NONE, true);
    }
    g_autoptr(Dump) dump = close_and_analyse(&builder);
    assert_complete(dump);
    g_assert_cmpuint(count_rows(dump, "collectives"), ==, 2);
    assert_fields(row_of(dump, "collectives", 0),
                  "start_ns=11000 end_ns=14000 sequence=0 execution=1 model=23 is_fused=1");
    assert_fields(row_of(dump, "collectives", 1),
                  "start_ns=21000 end_ns=24000 sequence=0 execution=2 model=23 is_fused=1");
}

static void test_captured_stream(void)
{
    Builder builder = new_builder();
    const uint16_t begin[] = {0, 6, 2, 23, 0};
    memcpy(builder_record(&builder, "compact.capture_stream_info", NP_LEVEL_RUNTIME, 10) + 24,
           begin, sizeof begin);
    builder_track(&builder, 100, (TaskId){6, 1}, TRACK_AICORE);
    uint64_t name = builder_hash(&builder, "Captured");
    uint8_t *record = builder_record(&builder, "additional.capture_op_info", NP_LEVEL_RUNTIME, 100);
    const uint32_t fields[] = {23, 0, 6, 1, 2, 8};
    memcpy(record + 24, fields, sizeof fields);
    npuprof_put_u64(record, 48, name);
    builder_track(&builder, 200, (TaskId){6, 2}, TRACK_NOTIFY_WAIT);
    builder_run(&builder, (NpSpan){1000, 1100}, (TaskId){6, 1});
    builder_run(&builder, (NpSpan){1100, 1200}, (TaskId){6, 2});
    g_autoptr(Dump) dump = close_and_analyse(&builder);
    assert_fields(task_of(dump, 0), "name=Captured task_type=AI_VECTOR_CORE blocks=8");
    assert_fields(task_of(dump, 1), "model=23");
}

static void test_operators_of_one_node(void)
{
    Builder builder = new_builder();
    builder_node(&builder, 1000, "Graph", 1, 0);
    builder_track(&builder, 1050, (TaskId){1, 1}, TRACK_FFTS_PLUS);
    builder_edge(&builder, 2000, (TaskId){1, 1}, NP_NONE, false);
    for (uint32_t i = 0; i < 3; i++) {
        uint64_t name = builder_hash(&builder, (char[]){(char)('x' + i), 0});
        uint8_t *basic = builder_record(&builder, "compact.node_basic_info", NP_LEVEL_NODE, 1010);
        npuprof_put_u64(basic, 24, name);
        npuprof_put_u16(basic, 44, 10 + i);
        uint8_t *contexts =
            builder_record(&builder, "additional.context_id_info", NP_LEVEL_NODE, 1010);
        npuprof_put_u64(contexts, 24, name);
        npuprof_put_u32(contexts, 32, 1);
        npuprof_put_u32(contexts, 36, i);
        builder_edge(&builder, 2100 + 100 * i, (TaskId){1, 1}, i, false);
        builder_edge(&builder, 2150 + 100 * i, (TaskId){1, 1}, i, true);
    }
    builder_edge(&builder, 3000, (TaskId){1, 1}, NP_NONE, true);
    g_autoptr(Dump) dump = close_and_analyse(&builder);
    assert_complete(dump);
    g_assert_true(has_flag(task_of(dump, 0), NP_TASK_PARENT));
    g_assert_false(has_flag(task_of(dump, 0), NP_TASK_OPERATOR));
    for (uint32_t i = 0; i < 3; i++) {
        g_assert_cmpint(name_of(dump, i + 1)[0], ==, 'x' + i);
        g_assert_cmpint(number_in(task_of(dump, i + 1), "blocks"), ==, 10 + i);
    }
}

static void test_mixed_kernel_sums_blocks(void)
{
    const uint64_t large = UINT64_C(3) << 30; /* Two of these need more than 32 bits. */
    const TaskId id = {1, 1};
    Builder builder = new_builder();
    builder_node(&builder, 1000, "Attention", 2, 2);
    builder_track(&builder, 1050, id, TRACK_FFTS_PLUS);
    builder_edge(&builder, 2000, id, NP_NONE, false);
    builder_edge(&builder, 2010, id, 0, false);
    builder_edge(&builder, 2900, id, 0, true);
    builder_edge(&builder, 3000, id, NP_NONE, true);
    for (int block = 0; block < 4; block++)
        builder_counters(&builder, (NpSpan){2020, 2800}, id, 0, large + block, true);
    builder_counters(&builder, (NpSpan){2020, 2890}, id, 0, 1600, false);
    g_autofree char *path = builder_close(&builder);
    g_autoptr(Dump) dump = analyse(path);
    assert_complete(dump);
    g_assert_cmpint(number_in(task_of(dump, 1), "mix_blocks"), ==, 4);
    g_assert_cmpfloat(real_in(task_of(dump, 1), "aic_total_cycles"), ==, 1600);
    g_assert_cmpfloat(real_in(task_of(dump, 1), "aiv_total_cycles"), ==, (double)(4 * large + 6));

    g_autofree char *file = test_glob_one("%s/device_0/data/ffts_profile*", path);
    gsize size;
    g_autofree char *bytes = test_read(file, &size);
    memset(bytes + 128, 0, 128);
    test_write(file, bytes, size);
    g_autoptr(Dump) damaged = analyse(path);
    g_assert_cmpfloat(real_in(task_of(damaged, 1), "aic_total_cycles"), ==, 1600);
    g_assert_true(isnan(real_in(task_of(damaged, 1), "aiv_total_cycles")));
}

static void test_frequency_change(void)
{
    Builder builder = new_builder();
    const int64_t changes[][2] = {{-9 * MS, 300}, {-MS, 2000}, {5 * US, 500}};
    uint8_t *record = builder_device_record(&builder, "lpmFreqConv.data", 888);
    npuprof_put_u32(record, 0, 3);
    for (size_t i = 0; i < 3; i++) {
        npuprof_put_u64(record, 8 + 16 * i, builder_ticks(changes[i][0]));
        npuprof_put_u32(record, 16 + 16 * i, changes[i][1]);
    }
    for (int i = 0; i < 2; i++) {
        NpSpan span = {(2 + 4 * i) * US, (3 + 4 * i) * US};
        builder_launch(&builder, 100 + 200 * i, (TaskId){1, i}, "Same");
        builder_run(&builder, span, (TaskId){1, i});
        builder_counters(&builder, span, (TaskId){1, i}, NP_NONE, 20000, false);
    }
    g_autoptr(Dump) dump = close_and_analyse(&builder);
    g_assert_cmpfloat(real_in(task_of(dump, 0), "aic_total_time"), ==, 500);
    g_assert_cmpfloat(real_in(task_of(dump, 1), "aic_total_time"), ==, 2000);
    g_assert_cmpuint(count_rows(dump, "frequencies"), ==, 3);
    assert_fields(row_of(dump, "frequencies", 0), "time_ns=0 mhz=2000");
    assert_fields(row_of(dump, "frequencies", 2), "time_ns=100000000000 mhz=500");
}

static void test_ai_cpu_kernel(void)
{
    Builder builder = new_builder();
    uint64_t kernel = builder_hash(&builder, "Unique");
    npuprof_put_u64(builder_track(&builder, 100, (TaskId){5, 7}, TRACK_AICPU), 40, kernel);
    builder_run(&builder, (NpSpan){1000, 9000}, (TaskId){5, 7});
    uint8_t *record = builder_device_record(&builder, "aicpu.data", 256);
    const uint16_t header[] = {0x5A5A, MSPROF_REPORT_AICPU_LEVEL};
    memcpy(record, header, sizeof header);
    npuprof_put_u64(record, 16, builder_ticks(8000));
    npuprof_put_u32(record, 24, 5 | 7 << 16);
    npuprof_put_u64(record, 40, builder_ticks(2000));
    npuprof_put_u64(record, 80, builder_ticks(8000));
    g_autoptr(Dump) dump = close_and_analyse(&builder);
    assert_complete(dump);
    g_assert_true(has_flag(task_of(dump, 0), NP_TASK_AI_CPU));
    g_assert_cmpuint(count_rows(dump, "ai_cpu_kernels"), ==, 1);
    assert_fields(row_of(dump, "ai_cpu_kernels", 0), "start_ns=2000 end_ns=8000 name=Unique");
}

static void test_copy_in_parts(void)
{
    Builder builder = new_builder();
    builder_call(&builder, NP_LEVEL_ACL, TYPE_ACL_COPY, (NpSpan){100, 900}, 0);
    const uint64_t sizes[] = {250, 100, 1};
    memcpy(builder_record(&builder, "compact.memcpy_info", NP_LEVEL_RUNTIME, 101) + 24, sizes,
           sizeof sizes);
    for (int i = 0; i < 3; i++) {
        builder_track(&builder, 200 + i, (TaskId){1, i}, TRACK_COPY);
        builder_run(&builder, (NpSpan){(i + 1) * US, (i + 2) * US}, (TaskId){1, i});
    }
    g_autoptr(Dump) dump = close_and_analyse(&builder);
    for (int i = 0; i < 3; i++) {
        assert_fields(task_of(dump, i), i < 2 ? "copy_bytes=100" : "copy_bytes=50");
        assert_fields(call_of(dump, task_of(dump, i)), "has_arrow=1");
    }
}

/* The model's call lasts through many of the host's batches, and its record comes last. */
static void test_threads_and_long_calls(void)
{
    Builder builder = new_builder();
    for (int i = 0; i < 70000; i++)
        builder_call(&builder, NP_LEVEL_ACL, TYPE_ACL_NN, (NpSpan){10 + 2 * i, 11 + 2 * i}, 0);
    for (int thread = 50; thread > 0; thread--) {
        g_autofree char *name = g_strdup_printf("%d", thread);
        builder.thread = thread;
        builder_launch(&builder, MS, (TaskId){thread, 0}, name);
        builder_run(&builder, (NpSpan){2 * MS + thread, 3 * MS}, (TaskId){thread, 0});
    }
    /* The model's call is two events. */
    for (int i = 0; i < 2; i++) {
        uint8_t *event = builder_record(&builder, "api_event.data", NP_LEVEL_MODEL, 1 + 2 * MS * i);
        npuprof_put_u64(event, 24, UINT64_MAX);
        npuprof_put_u64(event, 32, 3);
    }
    g_autoptr(Dump) dump = close_and_analyse(&builder);
    assert_complete(dump);
    for (uint32_t i = 0; i < 50; i++) {
        const char *task = task_of(dump, i);
        g_assert_cmpint(number_in(task, "call_thread"), ==, i + 1);
        g_assert_cmpuint(g_ascii_strtoull(name_of(dump, i), NULL, 10), ==, i + 1);
        assert_fields(task, i == 0 ? "model=3" : "model=");
    }
}

/* Of tasks 0 to 9, `unlaunched` has no launch and `unrun` no edges. */
static Dump *analyse_holes(int unlaunched, int unrun)
{
    Builder builder = new_builder();
    for (int i = 0; i < 10; i++) {
        if (i != unlaunched)
            builder_launch(&builder, (i + 1) * US, (TaskId){1, i}, "Kernel");
        if (i != unrun)
            builder_run(&builder, (NpSpan){(i + 20) * US, (i + 21) * US}, (TaskId){1, i});
    }
    return close_and_analyse(&builder);
}

static void test_holes(void)
{
    g_autoptr(Dump) at_the_ends = analyse_holes(0, 9);
    assert_complete(at_the_ends);
    g_assert_cmpuint(at_the_ends->capture->completeness->notes->len, ==, 2);

    g_autoptr(Dump) inside = analyse_holes(3, 6);
    assert_problem(inside, "with no launch record: 1, first task 3 of stream 1");
    assert_problem(inside, "not in the task log: 1, first task 6 of stream 1");
    g_assert_cmpint(counts_of(inside, "host/aging.compact.task_track")->unmatched, ==, 1);
    g_assert_cmpint(counts_of(inside, "device_0/stars_soc.data")->unmatched, ==, 1);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/join/described-kernel", test_described_kernel);
    g_test_add_func("/join/three-wraps", test_three_wraps);
    g_test_add_func("/join/device-wide-ids", test_device_wide_ids);
    g_test_add_func("/join/two-devices", test_two_devices);
    g_test_add_func("/join/reused-stream", test_reused_stream);
    g_test_add_func("/join/graph-replay", test_graph_replay);
    g_test_add_func("/join/mc2-in-graph", test_mc2_in_graph);
    g_test_add_func("/join/collectives-of-graphs", test_collectives_of_graphs);
    g_test_add_func("/join/captured-stream", test_captured_stream);
    g_test_add_func("/join/operators-of-one-node", test_operators_of_one_node);
    g_test_add_func("/join/mixed-kernel-sums-blocks", test_mixed_kernel_sums_blocks);
    g_test_add_func("/join/frequency-change", test_frequency_change);
    g_test_add_func("/join/ai-cpu-kernel", test_ai_cpu_kernel);
    g_test_add_func("/join/copy-in-parts", test_copy_in_parts);
    g_test_add_func("/join/threads-and-long-calls", test_threads_and_long_calls);
    g_test_add_func("/join/holes", test_holes);
    return g_test_run();
}
