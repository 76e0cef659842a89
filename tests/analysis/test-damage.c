/* Healthy captures raise no alarm, and damage costs only what it touches. */

#include <math.h>
#include <npuprof/bytes.h>

#include "analysis/check.h"
#include "capture/write/account.h"

#define TASK_LOG "device_0/data/stars_soc.data.0.slice_0"
#define COUNTERS "device_0/data/ffts_profile.data.0.slice_0"
#define ORDERED_COUNTERS "device_0/data/aicore.data.0.slice_0"
#define CALLS "host/data/aging.api_event.data.slice_0"
#define TRACKS "host/data/aging.compact.task_track.slice_0"
#define SMALL "real/910B-ascendc-matmul"

static void test_healthy(const void *name)
{
    g_autofree char *path = find_reference_capture(name);
    if (!path)
        return;
    g_autoptr(Dump) dump = analyse(path);
    assert_complete(dump);
    g_assert_cmpuint(count_rows(dump, "tasks"), >, 0);
    const NpCompleteness *completeness = dump->capture->completeness;
    g_assert_cmpuint(completeness->notes->len, ==, 0);
    for (guint i = 0; i < completeness->streams->len; i++) {
        const NpStreamCounts *counts = completeness->streams->pdata[i];
        g_assert_true(counts->decoded);
        g_assert_cmpint(counts->kept, >, 0);
        g_assert_cmpint(counts->unmatched, ==, 0);
    }
}

static void test_truly_incomplete(void)
{
    g_autofree char *hung = find_reference_capture("real/310B-lpnorm-no-pmu");
    g_autofree char *killed = find_reference_capture("real/310B-no-device-data");
    if (!hung)
        return;
    g_autoptr(Dump) first = analyse(hung);
    g_assert_cmpint(counts_of(first, "device_0/stars_soc.data")->unmatched, ==, 1);
    assert_problem(first, "counters were asked for, but the device delivered none");
    g_autoptr(Dump) second = analyse(killed);
    assert_problem(second, "there is no task log");
    assert_problem(second, "type_info_dic: missing");
    assert_problem(second, "end_info is missing");
    g_assert_cmpuint(count_rows(second, "calls"), ==, 35);
}

static bool is_same_task(const char *a, const char *b)
{
    const char *const keys[] = {"start_ns", "end_ns", "stream", "task_id", "context"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (number_in(a, keys[i]) != number_in(b, keys[i]))
            return false;
    return true;
}

/* The counter columns end a row, and begin with a side's total time or cycles. */
static const char *counters_in(const char *task)
{
    return strstr(task, "total_") ?: "";
}

static bool is_unharmed(const char *a, const char *b)
{
    const char *const keys[] = {"name", "shown_type", "blocks"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (text_in(a, keys[i]) != text_in(b, keys[i]))
            return false;
    return ((number_in(a, "flags") ^ number_in(b, "flags")) & ~NP_TASK_REPLAY) == 0 &&
           g_str_equal(counters_in(a), counters_in(b));
}

/* Executions whose tasks are gone or differ in anything. No task may be made up. */
static uint32_t count_harmed(const Dump *whole, const Dump *damaged)
{
    const char *last = NULL;
    uint32_t harmed = 0;
    uint32_t next = 0;
    for (uint32_t i = 0; i < count_rows(whole, "tasks"); i++) {
        const char *task = task_of(whole, i);
        bool present =
            next < count_rows(damaged, "tasks") && is_same_task(task, task_of(damaged, next));
        if (present && is_unharmed(task, task_of(damaged, next++)))
            continue;
        harmed += !last || number_in(last, "task_id") != number_in(task, "task_id") ||
                  number_in(last, "stream") != number_in(task, "stream") ||
                  number_in(last, "end_ns") < number_in(task, "start_ns");
        last = task;
    }
    g_assert_cmpuint(next, ==, count_rows(damaged, "tasks"));
    return harmed;
}

static int64_t duration_of(const char *task)
{
    return number_in(task, "end_ns") - number_in(task, "start_ns");
}

typedef enum {
    ZEROED,
    OVERWRITTEN,
    BAD_MAGIC,
    TORN,
    HARM_COUNT
} Harm;

static void write_harmed(const char *file, const char *bytes, size_t size, size_t at, size_t record,
                         Harm harm)
{
    g_autoptr(GByteArray) copy =
        g_byte_array_append(g_byte_array_new(), (const guint8 *)bytes, size);
    if (harm == TORN)
        g_byte_array_remove_range(copy, at + record - 10, 10);
    else
        memset(copy->data + at, harm == ZEROED ? 0 : 0xA7, harm == BAD_MAGIC ? 4 : record);
    test_write(file, copy->data, copy->len);
}

static void harm_each_record(const char *path, const Dump *whole, const char *name, size_t record,
                             size_t most)
{
    g_autofree char *file = g_build_filename(path, name, NULL);
    gsize size;
    g_autofree char *bytes = test_read(file, &size);
    size_t count = size / record;
    for (size_t i = 0; i < MIN(count, most); i++) {
        size_t at = record * (count <= most ? i : (size_t)g_test_rand_int_range(0, (int)count));
        write_harmed(file, bytes, size, at, record, g_test_rand_int_range(0, HARM_COUNT));
        g_autoptr(Dump) damaged = analyse(path);
        g_autofree char *place = g_strdup_printf("%s, offset %zu:", name, at);
        assert_problem(damaged, place);
        g_assert_cmpuint(count_harmed(whole, damaged), <=, 1);
        g_assert_cmpuint(count_rows(damaged, "calls") + 1, >=, count_rows(whole, "calls"));
    }
    test_write(file, bytes, size);
}

/* Every record of the small capture and a sample of the others; all with -m slow. */
static void test_one_record(const void *name)
{
    g_autofree char *path = copy_reference_capture(name);
    if (!path)
        return;
    remove_files(path, "*/data/*.done");
    g_autoptr(Dump) whole = analyse(path);
    size_t most = g_test_slow() || g_str_equal(name, SMALL) ? SIZE_MAX : 25;
    harm_each_record(path, whole, TASK_LOG, 64, most);
    harm_each_record(path, whole, COUNTERS, 128, most);
    harm_each_record(path, whole, CALLS, 40, most);
    harm_each_record(path, whole, TRACKS, 64, most);
}

enum {
    TASKS = 200,
    SLICE = 1280
};

static char *build_capture(void)
{
    Builder builder = new_builder();
    builder.slice_size = SLICE;
    for (int i = 0; i < TASKS; i++) {
        NpSpan span = {1000000 + 1000 * i, 1000500 + 1000 * i};
        builder_launch(&builder, 1000 + 1000 * i, (TaskId){1, i}, i % 2 ? "Odd" : "Even");
        builder_run(&builder, span, (TaskId){1, i});
        builder_counters(&builder, span, (TaskId){1, i}, NP_NONE, 5000 + i, false);
    }
    return builder_close(&builder);
}

typedef struct {
    const char *name;
    const char *script; /* Run in the capture's folder. */
    const char *problem;
    uint32_t harmed;
} Fault;

static const Fault faults[] = {
    {"cut-tail", "truncate -s -10 device_0/data/stars_soc.data.0.slice_19",
     "stars_soc.data.0.slice_19, offset 1216:", 1},
    {"cut-middle", "truncate -s -10 device_0/data/stars_soc.data.0.slice_3",
     "stars_soc.data.0.slice_3, offset 1216:", 1},
    {"cut-at-record",
     "f=host/data/aging.compact.task_track.slice_9; echo filesize:1280 > $f.done; truncate -s -64 "
     "$f",
     "task_track.slice_9, offset 1216: cut short; it had 1280 bytes", 1},
    {"zero-padded", "truncate -s +1001 device_0/data/stars_soc.data.0.slice_3 " CALLS,
     "api_event.data.slice_0, offset 1280: 1001 bytes", 0},
    {"missing-slice", "rm device_0/data/stars_soc.data.0.slice_3", "slice 3 is missing", 10},
    {"missing-last-slice", "f=device_0/data/stars_soc.data.0.slice_19; mv $f $f.done",
     "slice_19: missing", 10},
    {"lost-on-device", "f=" TASK_LOG "; (head -c 128 $f; tail -c +385 $f) > t; mv t $f",
     "offset 128: sequence numbers show that at least 4 records", 2},
    {"lost-sixteen", "f=" TASK_LOG "; (head -c 128 $f; tail -c +1153 $f) > t; mv t $f",
     "kernels launched but not in the task log: 8,", 8},
    {"calls-twice", "f=" CALLS "; cat $f $f > t; mv t $f", "calls are repeated", 0},
    {"no-task-in-the-log", "rm device_0/data/stars_soc*; echo torn > " TASK_LOG,
     "offset 0:", TASKS},
    {"no-tracks", "rm host/data/*task_track*", "task_track: missing", TASKS},
    {"no-calls-for-operators", "rm host/data/*api_event*", "api_event.data: missing", TASKS},
    {"no-names", "rm host/data/*hash_dic*", "missing, and show as numbers: 3", TASKS},
    {"torn-names", "echo 'junk' >> host/data/unaging.additional.hash_dic.slice_0", "is no entry",
     0},
    {"no-type-names", "rm host/data/*type_info_dic*", "type_info_dic: missing", 0},
    {"undecoded-33-GiB", "truncate -s 33G device_0/data/other.data.0.slice_1", "slice 0 is missing",
     0},
    {"no-device-info", "rm device_0/info.json.0", "device_0/info.json.0: cannot be read", 0},
    {"cut-sample", "truncate -s 50 device_0/sample.json",
     "device_0/sample.json, offset 50: no whole JSON", 0},
    {"pretty-printed", "sed -i 's/,\"/,\\n  \"/g' */info.json*",
     "host/info.json, offset 24: rewritten", 0},
    {"no-start", "rm device_0/start_info.0 host/host_start.log", "start_info.0: cannot be read", 0},
    {"no-end", "rm */end_info*", "end_info is missing", 0},
    {"pipe", "rm host/sample.json; mkfifo host/sample.json " CALLS "0.slice_0", "no regular file",
     0},
    {"no-device-folder", "rm -r device_0",
     "device_0: tasks were launched on it, but it has no folder"},
};

static void test_fault(const void *data)
{
    const Fault *fault = data;
    g_autofree char *path = build_capture();
    g_autoptr(Dump) whole = analyse(path);
    assert_complete(whole);
    run_script(path, fault->script);
    g_autoptr(Dump) damaged = analyse(path);
    assert_problem(damaged, fault->problem);
    assert_consistent(damaged);
    if (fault->harmed < TASKS)
        g_assert_cmpuint(count_rows(damaged, "calls"), ==, TASKS);
    if (damaged->reading->device_count > 0)
        g_assert_cmpuint(count_harmed(whole, damaged), ==, fault->harmed);
}

static void test_aged_partners(void)
{
    g_autofree char *path = build_capture();
    run_script(path, "rm host/data/aging.compact.task_track.slice_0");
    g_autoptr(Dump) dump = analyse(path);
    const GPtrArray *notes = dump->capture->completeness->notes;
    guint explained = 0;
    for (guint i = 0; i < notes->len; i++)
        explained += g_pattern_match_simple("*no launch record: *aged out", notes->pdata[i]);
    g_assert_cmpuint(explained, ==, 1);
}

/* The end of one replay and the start of the next are lost, so two wrong edges meet. */
static void test_loss_between_replays(void)
{
    Builder builder = new_builder();
    builder_launch(&builder, 100, (TaskId){1, 0}, "Replayed");
    builder_launch(&builder, 300, (TaskId){2, 0}, "Long");
    builder_edge(&builder, 900, (TaskId){2, 0}, NP_NONE, false);
    for (int64_t time = 1000; time <= 6000; time += 1000)
        builder_run(&builder, (NpSpan){time, time + 500}, (TaskId){1, 0});
    builder_edge(&builder, 7000, (TaskId){2, 0}, NP_NONE, true);
    g_autofree char *path = builder_close(&builder);
    run_script(path, "f=" TASK_LOG "; (head -c 256 $f; tail -c +385 $f) > t; mv t $f");
    g_autoptr(Dump) dump = analyse(path);
    assert_problem(dump, "at least 2 records were lost");
    g_assert_cmpuint(count_rows(dump, "tasks"), ==, 5);
    g_assert_cmpstr(name_of(dump, 0), ==, "Long");
    for (int i = 1; i < 5; i++)
        g_assert_cmpint(duration_of(task_of(dump, i)), ==, 500);
}

static void test_capture_of_a_running_job(void)
{
    Builder builder = new_builder();
    builder_edge(&builder, 500, (TaskId){1, 6}, NP_NONE, true);
    builder_run(&builder, (NpSpan){600, 700}, (TaskId){1, 7});
    for (int i = 8; i <= 10; i++)
        builder_launch(&builder, INT64_C(200) * i, (TaskId){1, i}, "Kernel");
    builder_run(&builder, (NpSpan){5000, 6000}, (TaskId){1, 8});
    builder_edge(&builder, 7000, (TaskId){1, 9}, NP_NONE, false);
    g_autofree char *path = builder_close(&builder);
    g_autoptr(Dump) maybe_cut = analyse(path);
    assert_problem(maybe_cut, "offset 320: task 9 of stream 1 has no end");

    run_script(path, "echo filesize:384 > " TASK_LOG ".done");
    g_autoptr(Dump) closed = analyse(path);
    assert_complete(closed);
    g_assert_cmpuint(closed->capture->completeness->notes->len, ==, 3);
    g_assert_cmpuint(count_rows(closed, "unfinished"), ==, 1);
    assert_fields(row_of(closed, "unfinished", 0), "start_ns=7000 stream=1 task_id=9 name=Kernel");
}

/* A 310P's counters have no time. Task 1 is replayed, and task 2 runs once. */
static void test_counters_by_order(void)
{
    const uint16_t tasks[] = {1, 1, 2, 1};
    Builder builder = new_builder();
    for (unsigned i = 0; i < 2 * G_N_ELEMENTS(tasks); i++) {
        uint8_t *edge = builder_device_record(&builder, "hwts.data", 64);
        npuprof_put_u32(edge, 0, 0x6BD30000 | i << 4 | i % 2);
        npuprof_put_u16(edge, 6, tasks[i / 2]);
        npuprof_put_u64(edge, 8, builder_ticks(1000 + i));
        if (i % 2 == 0)
            continue;
        uint8_t *counters = builder_device_record(&builder, "aicore.data", 128);
        npuprof_put_u32(counters, 0, 0x6BD30000 | i / 2 << 4);
        npuprof_put_u16(counters, 6, tasks[i / 2]);
        npuprof_put_u64(counters, 16, 100 + i / 2);
    }
    builder_track(&builder, 10, (TaskId){0, 1}, TRACK_AICORE);
    builder_track(&builder, 20, (TaskId){0, 2}, TRACK_AICORE);
    g_autofree char *path = builder_close(&builder);
    run_script(path, "sed -i 's/version\":\"5/version\":\"4/' */info.json*");
    g_autoptr(Dump) whole = analyse(path);
    assert_complete(whole);
    for (uint32_t i = 0; i < G_N_ELEMENTS(tasks); i++)
        g_assert_cmpfloat(real_in(task_of(whole, i), "total_cycles"), ==, 100 + i);

    harm_each_record(path, whole, ORDERED_COUNTERS, 128, SIZE_MAX);
    harm_each_record(path, whole, "device_0/data/hwts.data.0.slice_0", 64, SIZE_MAX);

    /* The last record is cut off too, which leaves no trace, so no end is sure. */
    run_script(path, "f=" ORDERED_COUNTERS "; rm -f $f.done; truncate -s -128 $f; "
                     "dd if=/dev/zero of=$f bs=128 count=1 conv=notrunc");
    g_autoptr(Dump) damaged = analyse(path);
    for (uint32_t i = 0; i < G_N_ELEMENTS(tasks); i++)
        g_assert_true(isnan(real_in(task_of(damaged, i), "total_cycles")) == (tasks[i] == 1));
}

static void test_metadata_from_an_editor(void)
{
    g_autofree char *path = build_capture();
    g_autoptr(Dump) whole = analyse(path);
    run_script(path, "for f in */info.json* */sample.json; do "
                     "printf '\\357\\273\\277%s\\r\\n' \"$(cat $f)\" > t; mv t $f; done");
    g_autoptr(Dump) saved = analyse(path);
    assert_complete(saved);
    g_assert_cmpuint(count_harmed(whole, saved), ==, 0);
}

static void test_graph_described_again(void)
{
    g_autofree char *path = copy_reference_capture("synthetic/910B-graph");
    if (!path)
        return;
    g_autoptr(Dump) once = analyse(path);
    run_script(path, "f=host/data/unaging.api_event.data.slice_0; cat $f $f > t; mv t $f");
    g_autoptr(Dump) twice = analyse(path);
    assert_complete(twice);
    g_assert_cmpuint(count_harmed(once, twice), ==, 0);
}

static void test_no_anchor(void)
{
    g_autofree char *path = build_capture();
    remove_files(path, "device_0/dev_start.log.0");
    g_autoptr(Dump) dump = analyse(path);
    assert_problem(dump, "its clock has no anchor");
    g_assert_cmpint(duration_of(task_of(dump, TASKS - 1)), ==, 500);
    g_assert_cmpstr(name_of(dump, TASKS - 1), ==, "Odd");
}

static void test_wrong_frequency(void)
{
    static const char *const frequencies[] = {"500", "48", "100"};
    for (size_t i = 0; i < G_N_ELEMENTS(frequencies); i++) {
        g_autofree char *path = copy_reference_capture(SMALL);
        if (!path)
            return;
        g_autofree char *script = g_strdup_printf(
            "sed -i 's/\"50.000000\"/\"%s\"/' device_*/info.json.?; rm -f */info.json*.done",
            frequencies[i]);
        run_script(path, script);
        g_autoptr(Dump) dump = analyse(path);
        assert_problem(dump, "but the chip and its clock readings say 50;");
    }
}

static void test_unknown_chip(void)
{
    g_autofree char *path = build_capture();
    run_script(path, "sed -i 's/version\":\"5/version\":\"99/' */info.json*");
    g_autoptr(Dump) dump = analyse(path);
    assert_problem(dump, "only the host's side can be read");
    assert_problem(dump, "99");
    g_assert_cmpuint(count_rows(dump, "calls"), ==, TASKS);
    g_assert_cmpuint(count_rows(dump, "tasks"), ==, 0);
    assert_consistent(dump);
    g_assert_false(counts_of(dump, "device_0/stars_soc.data")->decoded);
}

static void test_refusals(void)
{
    g_autofree char *path = build_capture();
    g_autoptr(GError) error = NULL;
    run_script(path, "rm */info.json*");
    g_assert_null(try_analyse(path, (NpFilter){0}, &error));
    test_assert_contains(error->message, "none of its folders has a readable info.json");
}

static void test_collector_counts(void)
{
    g_autofree char *path = build_capture();
    g_autoptr(NpAccount) account = np_account_new();
    NpAccountStream written = {g_strdup("host/data/aging.api_event.data"), 40, UINT64_C(40) * TASKS,
                               280};
    g_array_append_val(account->streams, written);
    g_ptr_array_add(account->problems, g_strdup("channel 53 was \033busy"));
    account->ending = NP_ENDING_RECOVERED;
    g_assert_true(np_account_write(account, path, NULL));
    g_autoptr(Dump) dump = analyse(path);
    const NpStreamCounts *counts = counts_of(dump, "host/aging.api_event.data");
    g_assert_cmpint(counts->kept, ==, TASKS);
    g_assert_cmpint(counts->dropped, ==, 7);
    g_assert_cmpint(counts->reported, ==, TASKS + 7);
    assert_problem(dump, "7 records were dropped");
    assert_problem(dump, "channel 53 was ?busy");
    assert_problem(dump, "the job died");
}

/* Bytes that no check can tell from true ones must still give tables that hold together. */
static void test_random_bytes(const void *name)
{
    g_autofree char *path = copy_reference_capture(name);
    if (!path)
        return;
    g_auto(GStrv) slices = test_glob("%s/*/data/*[0-9]", path);
    g_auto(GStrv) metadata = test_glob("%s/*/*[_.]*", path);
    for (int round = 0; round < (g_test_slow() ? 3000 : 60); round++) {
        char **files = round % 4 ? slices : metadata;
        const char *file = files[g_test_rand_int_range(0, (int)g_strv_length(files))];
        gsize size;
        g_autofree char *bytes = test_read(file, &size);
        g_autofree char *changed = g_memdup(bytes, size);
        for (size_t i = 0; i <= size / 50; i++)
            changed[g_test_rand_int_range(0, (int)size)] =
                (char)(g_test_rand_bit() ? g_test_rand_int() : '9');
        test_write(file, changed, size);
        g_autoptr(Dump) dump = analyse(path);
        assert_consistent(dump);
        test_write(file, bytes, size);
    }
}

static void add_tests(const char *prefix, const char *const *captures, GTestDataFunc test)
{
    for (; *captures; captures++) {
        g_autofree char *path = g_build_filename(prefix, *captures, NULL);
        g_test_add_data_func(path, *captures, test);
    }
}

int main(int argc, char **argv)
{
    const char *const with_counters[] = {SMALL,
                                         "real/910B-div",
                                         "real/910B-pypto-mul",
                                         "real/910B-torch-matmul",
                                         "real/310B-addcmul",
                                         NULL};
    const char *const synthetic[] = {"synthetic/910B-training", "synthetic/310P-inference",
                                     "synthetic/950-training", NULL};
    const char *const others[] = {"real/310B-spence-no-node-info", "synthetic/910B-memory", NULL};
    const char *const expanded[] = {"synthetic/910B-aicpu-collectives", "synthetic/910B-graph",
                                    NULL};
    test_init(&argc, &argv);
    add_tests("/healthy", with_counters, test_healthy);
    add_tests("/healthy", synthetic, test_healthy);
    add_tests("/healthy", others, test_healthy);
    add_tests("/one-record", with_counters, test_one_record);
    add_tests("/random-bytes", synthetic, test_random_bytes);
    add_tests("/random-bytes", expanded, test_random_bytes);
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        g_autofree char *path = g_build_filename("/fault", faults[i].name, NULL);
        g_test_add_data_func(path, &faults[i], test_fault);
    }
    g_test_add_func("/fault/loss-between-replays", test_loss_between_replays);
    g_test_add_func("/fault/aged-partners", test_aged_partners);
    g_test_add_func("/fault/counters-by-order", test_counters_by_order);
    g_test_add_func("/account/running-job", test_capture_of_a_running_job);
    g_test_add_func("/healthy/metadata-from-an-editor", test_metadata_from_an_editor);
    g_test_add_func("/healthy/graph-described-again", test_graph_described_again);
    g_test_add_func("/fault/no-anchor", test_no_anchor);
    g_test_add_func("/fault/wrong-frequency", test_wrong_frequency);
    g_test_add_func("/fault/unknown-chip", test_unknown_chip);
    g_test_add_func("/fault/refusals", test_refusals);
    g_test_add_func("/account/truly-incomplete", test_truly_incomplete);
    g_test_add_func("/account/collector-counts", test_collector_counts);
    return g_test_run();
}
