/* The 950's PC samples and pipe timeline: their frames, their split and their decoding. */
#include "runs.h"

#include "dump/instructions.h"
#include "dump/reader.h"

#include <json.h>
#include <npuprof/bytes.h>

#define MIB (1 << 20)

/* What the simulator says that the instruction channels made, in the first pass or the second. */
static uint64_t produced(const char *log, unsigned pass)
{
    uint64_t bytes = 0;
    for (unsigned stop = 0; stop < 18 * (pass + 1); stop++) {
        log = strstr(log, "produced=") + strlen("produced=");
        bytes += stop >= 18 * pass ? strtoull(log, NULL, 10) : 0;
    }
    return bytes;
}

static double busy_time(const char *folder, int lane, const char *pipe)
{
    g_autofree char *path = test_glob_one("%s/PipeTimeline.json", folder);
    json_object *trace = json_object_from_file(path);
    json_object *events = json_object_object_get(trace, "traceEvents");
    double sum = 0;
    for (size_t i = 0; i < json_object_array_length(events); i++) {
        json_object *event = json_object_array_get_idx(events, i);
        if (json_object_get_int(json_object_object_get(event, "pid")) == lane &&
            g_str_equal(json_object_get_string(json_object_object_get(event, "name")), pipe))
            sum += json_object_get_double(json_object_object_get(event, "dur"));
    }
    json_object_put(trace);
    return sum;
}

/* With `hold`, all of a pass's data arrives while its channels are stopping. */
static void test_data_in_flight(const void *mode)
{
    g_autofree char *flags = g_strconcat(
        "--aic-metrics=PcSampling,PipeTimeline --kernel-name=attention --replay-mode=", mode, NULL);
    g_auto(OpRun) op = op_run(CHIP_950, flags, NULL, "hold");
    test_assert_status(op.run, 0);
    test_assert_contains(op.run.out, "increment_in_place: ok");
    g_assert_cmpuint(op_frame_usage(&op, "pcSampling.bin", 511).payload, ==, produced(op.log, 0));
    g_assert_cmpuint(op_frame_usage(&op, "timeline.bin", 511).payload, ==, produced(op.log, 1));

    /* Eight vector cores each give count `i + stall` for instruction i. */
    g_autoptr(Table) stalls = table_read(op.folder, ".", "PcSampling");
    g_assert_cmpuint(stalls->rows->len, ==, 8);
    g_assert_cmpstr(table_cell(stalls, 3, "Offset"), ==, "0x18");
    g_assert_cmpfloat(table_number(stalls, 3, "IBuf_Empty"), ==, 8 * 3);
    g_assert_cmpfloat(table_number(stalls, 3, "Active"), ==, 8 * (3 + 8));
    g_assert_cmpfloat(table_number(stalls, 0, "Total"), ==, 8 * 36);

    /* Of 80,000 cycles at 1800 MHz. */
    g_assert_cmpfloat_with_epsilon(busy_time(op.folder, 3, "CUBE"), 0.70 * 80000 / 1800, 1e-4);
    g_assert_cmpfloat_with_epsilon(busy_time(op.folder, 5, "VECTOR"), 0.60 * 80000 / 1800, 1e-4);
    g_assert_cmpfloat(busy_time(op.folder, 5, "CUBE"), ==, 0);
}

static void test_in_place_kernel_survives(void)
{
    g_auto(OpRun) op = op_run(CHIP_950, "--aic-metrics=PcSampling,PipeTimeline", "named kernel");
    test_assert_status(op.run, 0);
    test_assert_contains(op.run.out, "results are right");
}

static void test_split_and_disk_use(void)
{
    g_auto(OpRun) op = op_run(CHIP_950, "--aic-metrics=PcSampling --split-size=5", "flooding 9");
    test_assert_status(op.run, 0);
    const FrameUsage usage = op_frame_usage(&op, "pcSampling.bin", 2);
    /* The flooded lane has four full frames and a part of one; its neighbour has a few samples. */
    g_assert_cmpuint(usage.frames, ==, 6);
    g_assert_cmpuint(usage.files, ==, 3);
    g_assert_cmpuint(usage.payload, ==, produced(op.log, 0));
    g_assert_cmpuint(usage.on_disk, <=, usage.allowed);

    g_autoptr(Table) stalls = table_read(op.folder, ".", "PcSampling");
    unsigned row = g_str_equal(table_cell(stalls, 0, "Address"), "0x55e6f78") ? 0 : 8;
    g_assert_cmpfloat(table_number(stalls, row, "Active"), ==, 9.0 * MIB / 16);
}

static void test_lost_trace_data(void)
{
    g_auto(OpRun) op =
        op_run(CHIP_950, "--aic-metrics=PipeTimeline", "named kernel", "stop@12=0x916");
    test_assert_contains(op.run.out, "results are right");
    g_assert_cmpint(op.run.status, ==, 3);
    test_assert_contains(op.run.err, "timeline pass is missing");
    g_auto(GStrv) files = test_glob("%s/dump/timeline*", op.folder);
    g_assert_null(files[0]);
}

static void test_unknown_core_count(void)
{
    g_auto(OpRun) op = op_run(CHIP_950, "--aic-metrics=PipeTimeline", "named kernel", "query");
    test_assert_status(op.run, 0);
    g_assert_cmpuint(op_frame_usage(&op, "timeline.bin", 511).payload, >, 0);
    test_assert_contains(op.log, "start device=0 channel=13 ");
    g_assert_null(strstr(op.log, "channel=14 "));
}

static void write_file(const char *launch, const char *name, const void *bytes, size_t size)
{
    g_autofree char *dump = g_build_filename(launch, "dump", NULL);
    g_assert_true(np_dump_write(dump, name, bytes, size, NULL));
}

/* One frame of lane 4, as the vendor would write it, though shorter. */
static char *foreign_launch(const char *name, const void *items, uint32_t size)
{
    static const char facts[] =
        "Op Name=k\nBlock Dim=1\nRun Soc Version=" CHIP_950 "\nDevice Id=0\n";
    char *launch = test_folder();
    g_autofree char *frame = g_malloc0(8 + size);
    npuprof_put_u16(frame, 0, 1);
    npuprof_put_u16(frame, 2, 1);
    npuprof_put_u32(frame, 4, size);
    memcpy(frame + 8, items, size);
    write_file(launch, name, frame, 8 + size);
    write_file(launch, "op_basic_info.txt", facts, strlen(facts));
    return launch;
}

static void print_slice(const NpPipeSlice *slice, void *text)
{
    static const char *const kinds[] = {"busy", "mark", "region"};
    g_string_append_printf(text, "%s %u/%u #%x %u-%u\n", kinds[slice->kind], slice->lane,
                           slice->pipe, slice->id, (unsigned)slice->start, (unsigned)slice->end);
}

#define STEP(cycles, code, value) ((uint32_t)(code) << 28 | (value) << 16 | (cycles))

static void test_marks_and_regions(void)
{
    static const uint32_t steps[] = {
        STEP(0, 15, 0x41),  STEP(5, 4, 0x405), STEP(900, 14, 0),  STEP(5, 15, 0x01),
        STEP(5, 10, 0x007), STEP(5, 4, 0xc05), STEP(1, 0, 0xd88), STEP(1, 0, 0x009),
        STEP(1, 0, 0xd88),  STEP(1, 0, 0xd99), STEP(1, 0, 0xdaa), STEP(1, 0, 0xdbb),
        STEP(1, 0, 0xdcc),  STEP(1, 0, 0xddd), STEP(1, 0, 0xdee), STEP(1, 0, 0xdff),
    };
    g_autofree char *launch = foreign_launch("timeline.bin.0", steps, sizeof steps);
    g_autoptr(NpRegistry) plugins = np_registry_new(NULL);
    g_autoptr(NpOperatorReader) reader =
        np_operator_reader_new(&(NpOperatorReaderOptions){plugins}, NULL);
    g_autoptr(NpOperatorProfile) profile = np_operator_profile_read(reader, launch);
    g_autoptr(GString) text = g_string_new(NULL);
    np_operator_timeline(profile, print_slice, text);
    g_assert_cmpstr(text->str, ==,
                    "mark 4/4 #405 5-5\nbusy 4/6 #0 0-10\nmark 4/6 #7 15-15\nmark 4/4 #c05 20-20\n"
                    "region 4/4 #5 5-20\nmark 4/0 #d88 21-21\nmark 4/0 #9 22-22\n"
                    "busy 4/0 #0 0-30\n");
    g_assert_cmpstr(profile->problems->pdata[profile->problems->len - 1], ==,
                    "timeline.bin.0 ends inside a frame, at offset 72");
}

static void test_offsets_in_an_instrumented_copy(void)
{
    static const uint8_t samples[32] = {0x30, 0x00, 0x80, 1, [16] = 0x01, 0x00, 0x80, 2};
    const uint64_t prologue = 0x40;
    g_autofree char *launch = foreign_launch("pcSampling.bin.0", samples, sizeof samples);
    write_file(launch, "pc_start_addr.txt", "0x1000", 6);
    write_file(launch, "pc_start_pcsampling.txt", "0x124404000100", 14);
    write_file(launch, "PcOffset.bin", &prologue, sizeof prologue);
    g_auto(TestRun) run = test_npuprof("export", launch);
    test_assert_status(run, 3);
    g_autoptr(Table) stalls = table_read(launch, ".", "PcSampling");
    g_assert_cmpstr(table_cell(stalls, 0, "Offset"), ==, "NA");
    g_assert_cmpstr(table_cell(stalls, 1, "Address"), ==, "0x4000180");
    g_assert_cmpstr(table_cell(stalls, 1, "Offset"), ==, "0x40");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_data_func("/instructions/in-flight/kernel", "kernel", test_data_in_flight);
    g_test_add_data_func("/instructions/in-flight/application", "application", test_data_in_flight);
    g_test_add_func("/instructions/in-place-kernel", test_in_place_kernel_survives);
    g_test_add_func("/instructions/split-and-disk-use", test_split_and_disk_use);
    g_test_add_func("/instructions/lost-trace-data", test_lost_trace_data);
    g_test_add_func("/instructions/unknown-core-count", test_unknown_core_count);
    g_test_add_func("/instructions/marks-and-regions", test_marks_and_regions);
    g_test_add_func("/instructions/instrumented-copy", test_offsets_in_an_instrumented_copy);
    return g_test_run();
}
