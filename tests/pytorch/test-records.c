/* Folders with known records and no PROF_* folder: the layouts, the joins on the host, damage. */
#include "framework-writer.h"
#include "pytorch/outputs.h"

enum {
    PID = 700,
    MAIN = 700,
    BACKWARD = 701,
    QUEUE = 702,
    INCOMPLETE = 3,
};

#define START UINT64_C(5000000000000)
#define AT(us) (START + UINT64_C(1000) * (us))
#define START_UNIX_US 1767225600000000
#define STACK "torch/nn/modules/linear.py(124): forward;model.py(31): forward"
#define MIB (1 << 20)

static char *new_folder(void)
{
    g_autofree char *parent = test_folder();
    return g_build_filename(parent, "host_700_20260101000000000_ascend_pt", NULL);
}

static void finish(FrameworkWriter *writer, int rank)
{
    framework_writer_close(writer, AT(1000), (START_UNIX_US + 1000) * INT64_C(1000), rank);
}

static void range(FrameworkWriter *writer, const char *name, uint32_t thread, int start, int end)
{
    write_range(writer, &(FrameworkRange){name, AT(start), AT(end), thread});
}

static void memory(FrameworkWriter *writer, BlockAction action, int us, int64_t allocated)
{
    write_memory(writer, &(FrameworkMemory){action, AT(us), 0x1000, MIB, allocated, 8 * MIB, MAIN});
}

/* One step with a linear layer and its backward node, in the order that torch_npu writes. */
static char *write_step(FrameworkLayout layout)
{
    char *folder = new_folder();
    FrameworkWriter *writer = framework_writer_new(folder, layout, PID, START);
    write_call(writer, AT(8), MAIN, "Linear", 4096);
    write_call(writer, AT(9), MAIN, "linear.py(124): forward", 0);
    memory(writer, BLOCK_ALLOCATED, 13, MIB);
    range(writer, "empty_tensor", MAIN, 12, 14);
    write_mark(writer, ENQUEUE_START, AT(16), MAIN, 9, "aclnnMm");
    write_mark(writer, ENQUEUE_END, AT(17), MAIN, 9, "aclnnMm");
    range(writer, "aclnnMm", MAIN, 15, 18);
    write_range(writer, &(FrameworkRange){"aten::mm", AT(10), AT(20), MAIN, "2,3;3,4",
                                          "float;float", STACK, 41});
    write_return(writer, AT(21), MAIN);
    write_return(writer, AT(22), MAIN);
    write_mark(writer, DEQUEUE_START, AT(30), QUEUE, 9, "aclnnMm");
    for (BlockAction action = BLOCK_ALLOCATED; action <= BLOCK_FREED; action++)
        write_memory(writer, &(FrameworkMemory){action, AT(31 + action), 0x9000, 2 * MIB, 0, 0,
                                                QUEUE, true});
    write_mark(writer, DEQUEUE_END, AT(35), QUEUE, 9, "aclnnMm");
    write_range(writer, &(FrameworkRange){"MmBackward0", AT(40), AT(50), BACKWARD, .sequence = 41,
                                          .is_backward = true, .shapes = "", .types = "float"});
    memory(writer, BLOCK_RETURNED, 60, MIB);
    memory(writer, BLOCK_FREED, 61, 0);
    write_collection(writer, AT(70), AT(75));
    range(writer, "ProfilerStep#7", MAIN, 5, 100);
    finish(writer, 3);
    return folder;
}

static void assert_trace_of_step(const char *output, FrameworkLayout layout)
{
    g_autoptr(sqlite3) trace = content_of_trace(output);
    content_assert_valid_timeline(trace);
    assert_query(trace, "SELECT name, tid, dur FROM events WHERE cat LIKE '%queue' AND ph = 'X'",
                 "Enqueue@aclnnMm|700|1000\nDequeue@aclnnMm|702|5000\n");
    assert_query(trace, "SELECT cat, ph, tid FROM events WHERE ph IN ('s', 'f') ORDER BY ts",
                 "fwdbwd|s|700\nasync_task_queue|s|700\nasync_task_queue|f|702\nfwdbwd|f|701\n");
    assert_query(
        trace, "SELECT name, dur FROM events WHERE cat = 'python_function'",
        layout == LAYOUT_5_0 ? "" : "nn.Module: Linear_0|14000\nlinear.py(124): forward|12000\n");
    assert_query(trace, "SELECT dur FROM events WHERE cat = 'GC'",
                 layout < LAYOUT_6_RC3 ? "" : "5000\n");
}

static void test_layout(const void *data)
{
    FrameworkLayout layout = GPOINTER_TO_INT(data);
    g_autofree char *folder = write_step(layout);
    g_autofree char *output = export_pytorch(folder, NULL, 0, NULL);
    g_autofree char *details = output_file(output, "operator_details.csv");
    g_assert_cmpstr(strchr(details, '\n') + 1, ==,
                    "aten::mm,\"2,3;\r\n3,4\",\"torch/nn/modules/linear.py(124): forward;\r\n"
                    "model.py(31): forward\",5.0,10.0,0,0,0,0\r\n"
                    "empty_tensor,,,2.0,2.0,0,0,0,0\r\n"
                    "aclnnMm,,,3.0,3.0,0,0,0,0\r\n"
                    "MmBackward0,,,10.0,10.0,0,0,0,0\r\n");
    g_autofree char *stacks = output_file(output, "stacks_cpu.log");
    g_assert_cmpstr(stacks, ==, "model.py(31): forward;torch/nn/modules/linear.py(124): forward 5");

    g_autoptr(sqlite3) tables = content_of_tables(output);
    assert_query(tables,
                 "SELECT Name, [Size(KB)], [Allocation Time(us)] - " G_STRINGIFY(
                     START_UNIX_US) ", "
                                    "[Duration(us)], ifnull([Active Duration(us)], '-') FROM "
                                    "operator_memory",
                 layout == LAYOUT_5_0 ? "aten::mm|1024|13|48|-\naten::mm|2048|31|1|-\n"
                                      : "aten::mm|1024|13|48|47\naten::mm|2048|31|1|-\n");
    assert_query(tables, "SELECT count(*) FROM memory_record WHERE Component = 'WORKSPACE'",
                 layout == LAYOUT_7_1 ? "2\n" : "0\n");
    assert_trace_of_step(output, layout);

    g_autofree char *path = g_build_filename(output, "ascend_pytorch_profiler_3.db", NULL);
    g_autoptr(sqlite3) database = content_of_database(path);
    assert_query(database, "SELECT id, endNs - startNs FROM STEP_TIME", "7|95000\n");
    /* A scalar has a type, and no shape. */
    assert_query(database, "SELECT count(inputShapes), count(inputDtypes) FROM PYTORCH_API",
                 "1|2\n");
    assert_query(
        database,
        "SELECT group_concat(value) FROM (SELECT value, c.connectionId link FROM PYTORCH_API a "
        "JOIN CONNECTION_IDS c ON c.id = a.connectionId JOIN STRING_IDS s ON s.id = name "
        "ORDER BY startNs) GROUP BY link",
        "Enqueue@aclnnMm,Dequeue@aclnnMm\naten::mm,MmBackward0\n");
    g_assert_true(has_output(output, "analyse.done"));
    g_assert_false(has_output(output, "analysis.db") || has_output(output, "kernel_details.csv"));
}

/* torch_npu's parser gives negative times for each of these. */
static void test_tree(void)
{
    g_autofree char *folder = new_folder();
    FrameworkWriter *writer = framework_writer_new(folder, LAYOUT_7_1, PID, START);
    range(writer, "same start", MAIN, 10, 12);
    range(writer, "same range", MAIN, 10, 30);
    range(writer, "outer", MAIN, 10, 30);
    range(writer, "other thread", BACKWARD, 15, 90);
    range(writer, "first", MAIN, 41, 50);
    range(writer, "overlapping", MAIN, 45, 55);
    range(writer, "around both", MAIN, 40, 60);
    finish(writer, -1);
    g_autofree char *output = export_pytorch(folder, NULL, 0, NULL);
    g_autoptr(sqlite3) tables = content_of_tables(output);
    assert_query(tables, "SELECT Name, [Host Self Duration(us)] FROM operator_details",
                 "outer|0\nsame range|18\nsame start|2\nother thread|75\naround both|6\nfirst|9\n"
                 "overlapping|10\n");
    g_autoptr(sqlite3) trace = content_of_trace(output);
    content_assert_valid_timeline(trace);
}

/* A step begins inside the frame of __enter__, and outlasts it. */
static void test_range_across_frames(void)
{
    g_autofree char *folder = new_folder();
    FrameworkWriter *writer = framework_writer_new(folder, LAYOUT_7_1, PID, START);
    write_call(writer, AT(1), MAIN, "profiler.py(1): __enter__", 0);
    write_return(writer, AT(3), MAIN);
    write_mark(writer, ENQUEUE_START, AT(4), MAIN, 9, "aclnnMm");
    write_mark(writer, ENQUEUE_END, AT(5), MAIN, 9, "aclnnMm");
    range(writer, "ProfilerStep#1", MAIN, 2, 9);
    finish(writer, -1);
    g_autofree char *output = export_pytorch(folder, NULL, 0, NULL);
    g_autoptr(sqlite3) trace = content_of_trace(output);
    assert_query(trace, "SELECT tid FROM events WHERE ph = 'X'", "700\n700\n700\n");
    g_autofree char *json = output_file(output, "trace_view.json");
    test_assert_contains(json, "\"id\":9,\"bp\":\"e\",\"ph\":\"s\"}");
}

static void test_names_stay_text(void)
{
    g_autofree char *folder = new_folder();
    FrameworkWriter *writer = framework_writer_new(folder, LAYOUT_7_1, PID, START);
    write_range(writer, &(FrameworkRange){"=1+1,\"</script>\xff", AT(1), AT(3), MAIN,
                                          .stack = "a\nb.py(1): f;\xe6\xa8\xa1.py(2): g"});
    finish(writer, -1);
    g_autofree char *output = export_pytorch(folder, NULL, 0, NULL);
    g_autofree char *details = output_file(output, "operator_details.csv");
    test_assert_contains(details, "\r\n\"'=1+1,\"\"</script>");
    g_autofree char *stacks = output_file(output, "stacks_cpu.log");
    g_assert_true(g_str_has_prefix(stacks, "\xe6\xa8\xa1.py(2): g;a") && !strchr(stacks, '\n'));
    g_autofree char *json = output_file(output, "trace_view.json");
    g_assert_true(g_utf8_validate(json, -1, NULL) && !strchr(json, '<'));
    g_autoptr(sqlite3) trace = content_of_trace(output);
    assert_query(trace, "SELECT value FROM args WHERE key = 'Call stack'",
                 "a\nb.py(1): f;\r\n\xe6\xa8\xa1.py(2): g\n");
}

static void test_killed(void)
{
    g_autofree char *folder = new_folder();
    FrameworkWriter *writer = framework_writer_new(folder, LAYOUT_7_1, PID, START);
    range(writer, "aten::add", MAIN, 10, 30);
    framework_writer_close(writer, 0, 0, -1);
    test_write_in(folder, "FRAMEWORK/torch.of_the_future", "x");
    g_autofree char *messages = NULL;
    g_autofree char *output = export_pytorch(folder, NULL, INCOMPLETE, &messages);
    test_assert_contains(messages, "no profiler_info.json");
    test_assert_contains(messages, "no clock reading");
    test_assert_contains(messages, "torch.of_the_future");
    g_autoptr(sqlite3) tables = content_of_tables(output);
    assert_query(tables, "SELECT Name, [Host Total Duration(us)], Remark FROM operator_details",
                 "aten::add|20|incomplete\n");
}

static void test_info_as_saved(void)
{
    g_autofree char *folder = write_step(LAYOUT_7_1);
    g_autofree char *path = g_build_filename(folder, "profiler_info_3.json", NULL);
    g_autofree char *text = test_read(path, NULL);
    g_autofree char *marked = g_strconcat("\xEF\xBB\xBF", text, "\r\n", NULL);
    test_write(path, marked, -1);
    g_autofree char *output = export_pytorch(folder, NULL, 0, NULL);
    g_assert_true(has_output(output, "ascend_pytorch_profiler_3.db"));

    test_write(path, text, 40);
    g_autofree char *messages = NULL;
    g_free(export_pytorch(folder, NULL, INCOMPLETE, &messages));
    test_assert_contains(messages, "profiler_info_3.json is left out");
}

/* More than the sorters hold, inside one range that is written last. */
static char *write_many(int count, FrameworkLayout layout)
{
    char *folder = new_folder();
    FrameworkWriter *writer = framework_writer_new(folder, layout, PID, START);
    for (int i = 0; i < count; i++) {
        int us = 10 + 10 * i;
        write_call(writer, AT(us), MAIN, "model.py(1): forward", 0);
        write_mark(writer, ENQUEUE_START, AT(us + 2), MAIN, i, "aclnnAdd");
        write_mark(writer, ENQUEUE_END, AT(us + 3), MAIN, i, "aclnnAdd");
        memory(writer, BLOCK_ALLOCATED, us + 4, MIB);
        write_range(writer, &(FrameworkRange){"aten::add", AT(us + 1), AT(us + 5), MAIN, "8;8",
                                              "float;float"});
        write_return(writer, AT(us + 6), MAIN);
        write_collection(writer, AT(us + 7), AT(us + 8));
    }
    range(writer, "whole", MAIN, 1, 10 + 10 * count);
    finish(writer, -1);
    return folder;
}

static void test_spilling(void)
{
    g_autofree char *folder = write_many(70000, LAYOUT_7_1);
    g_autofree char *output = export_pytorch(folder, "--only=summary", 0, NULL);
    g_autofree char *details = output_file(output, "operator_details.csv");
    g_assert_true(g_str_has_prefix(strchr(details, '\n'), "\nwhole,,,420009.0,700009.0,"));

    g_autofree char *npuprof = test_installed("bin/npuprof");
    g_autofree char *elsewhere = test_folder();
    g_autofree char *variable = g_strconcat("TMPDIR=", elsewhere, "/missing", NULL);
    g_auto(TestRun) run = test_run(
        (const char *[]){variable, NULL},
        (const char *[]){npuprof, "export", folder, "-o", elsewhere, "--only=summary", NULL});
    test_assert_status(run, INCOMPLETE);
    test_assert_contains(run.err, "set TMPDIR");
}

/* Bytes are put in, taken out or overwritten where a record begins. Only that record may go. */
static void test_damage(const void *data)
{
    enum {
        COUNT = 40
    };
    static const struct {
        const char *file, *count;
    } files[] = {
        {"op_range", "SELECT count(*) FROM PYTORCH_API WHERE type = 50001 AND inputShapes"},
        {"op_mark", "SELECT count(*) FROM PYTORCH_API WHERE type = 50002"},
        {"memory_usage", "SELECT count(*) FROM OP_MEMORY"},
        {"python_tracer_func", "SELECT count(*) FROM PYTORCH_API WHERE type = 50003"},
        {"python_func_call", "SELECT count(*) FROM PYTORCH_API WHERE type = 50003"},
        {"gc_record", "SELECT count(*) FROM GC_RECORD"},
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(GPOINTER_TO_INT(data));
    g_autofree char *folder = write_many(COUNT, GPOINTER_TO_INT(data));
    for (size_t trial = 0; trial < 3 * G_N_ELEMENTS(files); trial++) {
        size_t kind = trial / 3;
        g_autofree char *path = g_strdup_printf("%s/FRAMEWORK/torch.%s", folder, files[kind].file);
        if (!g_file_test(path, G_FILE_TEST_EXISTS))
            continue;
        gsize size;
        g_autofree char *sound = test_read(path, &size);
        g_autoptr(GString) bytes = g_string_new_len(sound, (gssize)size);
        /* Records of a file are alike, but for the last of op_range and the two of a Python call.
         */
        size_t stride = kind == 0 ? 6U + (uint8_t)sound[2] : size / COUNT;
        size_t at = stride * g_rand_int_range(random, 1, COUNT - 1);
        if (trial % 3 == 0)
            g_string_insert_len(bytes, (gssize)at, "\xff\xfe\xfd\xfc\xfb\xfa\xf9",
                                g_rand_int_range(random, 1, 8));
        else if (trial % 3 == 1)
            g_string_erase(bytes, (gssize)at, g_rand_int_range(random, 7, 20));
        else
            memset(bytes->str + at + 2, 0xEE, 6);
        test_write(path, bytes->str, (gssize)bytes->len);

        g_autofree char *messages = NULL;
        g_autofree char *output = export_pytorch(folder, "--only=db", INCOMPLETE, &messages);
        g_autofree char *place = g_strdup_printf("torch.%s, offset %zu", files[kind].file, at);
        test_assert_contains(messages, place);
        g_autofree char *database_path =
            g_build_filename(output, "ascend_pytorch_profiler.db", NULL);
        g_autoptr(sqlite3) database = content_of_database(database_path);
        assert_query(database, files[kind].count, trial % 3 == 0 ? "40\n" : "39\n");
        test_write(path, sound, (gssize)size);
    }
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    for (int layout = 0; layout < LAYOUT_COUNT; layout++) {
        g_autofree char *name = g_strdup_printf("/pytorch/layout/%c", 'A' + layout);
        g_test_add_data_func(name, GINT_TO_POINTER(layout), test_layout);
    }
    g_test_add_func("/pytorch/tree", test_tree);
    g_test_add_func("/pytorch/range-across-frames", test_range_across_frames);
    g_test_add_func("/pytorch/names-stay-text", test_names_stay_text);
    g_test_add_func("/pytorch/killed", test_killed);
    g_test_add_func("/pytorch/info-as-saved", test_info_as_saved);
    g_test_add_func("/pytorch/spilling", test_spilling);
    g_test_add_data_func("/pytorch/damage/old", GINT_TO_POINTER(LAYOUT_6_RC1), test_damage);
    g_test_add_data_func("/pytorch/damage/latest", GINT_TO_POINTER(LAYOUT_7_1), test_damage);
    return g_test_run();
}
