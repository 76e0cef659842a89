/* Each chip's record layouts, on records that are written here field by field, and on real ones. */
#include "chips.h"
#include "conformance/transcript.h"

#include <npuprof/bytes.h>

static NpDecoderSetup setup_for(const char *chip, const char *stream)
{
    NpPlugin *plugin = chip_plugin(chip);
    return (NpDecoderSetup){np_plugin_decoder(plugin), np_plugin_stream_named(plugin, stream)};
}

static NpKeptEvent decode_with(NpDecoderSetup setup, const uint8_t *record)
{
    size_t size = setup.stream->record_size;
    g_autoptr(GArray) events = np_transcribe(&setup, record, size, size, size);
    g_assert_cmpuint(events->len, ==, 1);
    return g_array_index(events, NpKeptEvent, 0);
}

static npuprof_event decode(const char *chip, const char *stream, const uint8_t *record)
{
    return decode_with(setup_for(chip, stream), record).event;
}

static void put_header(uint8_t *record, unsigned function, unsigned entry, uint32_t ids)
{
    npuprof_put_u16(record, 0, function | entry << 10);
    npuprof_put_u16(record, 2, 0x6bd3);
    npuprof_put_u32(record, 4, ids);
}

#define assert_event(event, expected_kind, expected_stream, expected_task, expected_tick)          \
    do {                                                                                           \
        g_assert_cmpuint((event).kind, ==, NPUPROF_EVENT_##expected_kind);                         \
        g_assert_cmpuint((event).stream, ==, expected_stream);                                     \
        g_assert_cmpuint((event).task, ==, expected_task);                                         \
        g_assert_cmpuint((event).tick, ==, expected_tick);                                         \
    } while (0)

static void test_stars_ids(void)
{
    static const struct {
        bool wide;
        unsigned entry;
        uint32_t raw_stream, raw_task, stream, task;
    } cases[] = {
        {true, 0, 0x1831, 0xfedc, 0x1831, 0xfedc}, {true, 0, 0x8001, 0x802e, 0x2e, 0x8001},
        {true, 3, 0x8001, 0x002e, 0x1, 0x2e},      {true, 4, 0x8001, 0x002e, 0x1, 0x2e},
        {false, 0, 0xb005, 0xf234, 0x5, 0xb234},   {false, 0, 0x2abc, 0x5807, 0x7, 0x5abc},
        {false, 0, 0x8805, 0xfedc, 0x5, 0xfedc},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        uint8_t record[64] = {[8] = 77};
        put_header(record, 1, cases[i].entry, cases[i].raw_stream | cases[i].raw_task << 16);
        NpDecoderSetup setup = setup_for("soc-910b", "stars_soc.data");
        setup.wide_stream_ids = cases[i].wide;
        npuprof_event event = decode_with(setup, record).event;
        assert_event(event, TASK_END, cases[i].stream, cases[i].task, 77);
        g_assert_cmpuint(event.context, ==, NPUPROF_NO_CONTEXT);
    }
}

static void test_stars_edges(void)
{
    uint8_t record[64] = {[8] = 77, [16] = 7, [18] = 3};
    put_header(record, 34, 0, 2 | 9 << 16);
    npuprof_event event = decode("soc-910b", "stars_soc.data", record);
    assert_event(event, TASK_START, 2, 9, 77);
    g_assert_cmpuint(event.context, ==, 3);
    g_assert_cmpstr(event.edge.type_name, ==, "MIX_AIV");
    g_assert_cmpuint(event.edge.task_class, ==, NPUPROF_TASK_AI_CORE);

    put_header(record, 0, 20, 0);
    g_assert_cmpstr(decode("soc-910b", "stars_soc.data", record).edge.type_name, ==, "C_CORE_SQE");
    g_assert_cmpstr(decode("soc-950", "stars_soc.data", record).edge.type_name, ==,
                    "CONDITION_SQE");
    put_header(record, 0, 47, 0);
    g_assert_cmpstr(decode("soc-910b", "stars_soc.data", record).edge.type_name, ==, "47");
}

static void test_stars_counters(void)
{
    uint8_t record[128] = {
        [16] = 6,  [17] = 4,   [18] = 2,  [20] = 5 << 1 | 1, [21] = 4 << 5, [28] = 1,
        [30] = 13, [32] = 200, [48] = 11, [104] = 18,        [112] = 70,    [120] = 77};
    put_header(record, 40, 0, 2 | 9 << 16);
    NpKeptEvent task = decode_with(setup_for("soc-910b", "ffts_profile.data"), record);
    const npuprof_counters *counters = &task.event.counters;
    assert_event(task.event, TASK_COUNTERS, 2, 9, 77);
    g_assert_cmpuint(task.event.context, ==, 2);
    g_assert_true(counters->side == NPUPROF_SIDE_CUBE && counters->leading && counters->overflow);
    g_assert_true(counters->cycles == 200 && counters->start_tick == 70);
    g_assert_true(task.counters[0] == 11 && task.counters[7] == 18);

    put_header(record, 41, 0, 2 | 9 << 16);
    npuprof_counters block = decode("soc-910b", "ffts_profile.data", record).counters;
    g_assert_true(block.side == NPUPROF_SIDE_VECTOR && !block.leading);
    g_assert_true(block.core == 5 && block.block == 13 && block.sub_block == 1);

    put_header(record, 40, 0, 0);
    record[21] = 5 << 5;
    npuprof_event single = decode("soc-310b", "ffts_profile.data", record);
    g_assert_true(single.counters.side == NPUPROF_SIDE_CUBE &&
                  single.context == NPUPROF_NO_CONTEXT);
}

static void test_950_ids_have_32_bits(void)
{
    for (uint32_t id = 0xb005; id < 0x40000; id += 0x10000) {
        uint8_t record[128] = {[8] = 77, [17] = 2, [20] = 1, [32] = 11, [104] = 20, [120] = 78};
        put_header(record, 0, 0, id);
        npuprof_event edge = decode("soc-950", "stars_soc.data", record);
        assert_event(edge, TASK_START, NPUPROF_NO_STREAM, id, 77);

        put_header(record, 42, 0, id);
        NpKeptEvent task = decode_with(setup_for("soc-950", "ffts_profile.data"), record);
        assert_event(task.event, TASK_COUNTERS, NPUPROF_NO_STREAM, id, 78);
        g_assert_true(task.event.counters.side == NPUPROF_SIDE_VECTOR);
        g_assert_true(!task.event.counters.leading && task.event.counters.cycles == 77);
        g_assert_true(task.counters[0] == 11 && task.counters[9] == 20);
    }
}

static void test_hwts(void)
{
    uint8_t record[128] = {
        0x51, 9, 0xd3, 0x6b, [6] = 9, [8] = 77, [16] = 2, 8, [32] = 11, [96] = 3, 8};
    npuprof_event edge = decode("soc-310p", "hwts.data", record);
    assert_event(edge, TASK_END, 2, 9, 77);
    g_assert_cmpstr(edge.edge.type_name, ==, "SDMA_SQE");
    NpKeptEvent task = decode_with(setup_for("soc-310p", "aicore.data"), record);
    assert_event(task.event, TASK_COUNTERS, 3, 9, 0);
    g_assert_true(task.event.counters.cycles == 0x802 && task.counters[0] == 11);
}

static void test_two_keypoint_layouts(void)
{
    uint8_t record[40] = {1, 10, 40, [8] = 77, [16] = 5, [24] = 6, [32] = 4, 8, 2, 0, 3, 0, 1};
    for (const char *const *chip = chip_names; *chip; chip++) {
        npuprof_event event = decode(*chip, "ts_track.data", record);
        bool long_ids = g_str_equal(*chip, "soc-950");
        assert_event(event, KEYPOINT, long_ids ? 2 : 4, long_ids ? 0x10003 : 2, 77);
        g_assert_cmpuint(event.keypoint.point, ==, long_ids ? 0x804 : 3);
        g_assert_true(event.keypoint.index == 5 && event.keypoint.model == 6);

        uint8_t wrong_size[40] = {1, 10, 48, [8] = 77};
        uint8_t no_time[40] = {1, 10, 40};
        g_assert_cmpuint(decode(*chip, "ts_track.data", wrong_size).kind, ==, NPUPROF_EVENT_DAMAGE);
        g_assert_cmpuint(decode(*chip, "ts_track.data", no_time).kind, ==, NPUPROF_EVENT_DAMAGE);
    }
}

static void test_flips_and_block_counts(void)
{
    uint8_t record[40] = {1, 14, 40, [8] = 77, [16] = 46, [18] = 3, [20] = 98, [22] = 2};
    npuprof_event flip = decode("soc-910b", "ts_track.data", record);
    assert_event(flip, FLIP, 46, 2, 77);
    g_assert_cmpuint(flip.flip.count, ==, 3);
    record[1] = 15;
    npuprof_event blocks = decode("soc-910b", "ts_track.data", record);
    assert_event(blocks, BLOCK_COUNT, 46, 3, 77);
    g_assert_true(blocks.blocks.count == 98 && blocks.blocks.mix_ratio == 2);
}

static void test_frequency_and_aicpu(void)
{
    uint8_t clock[888] = {1, [8] = 77, [16] = 0x72, 6};
    npuprof_event change = decode("soc-910b", "lpmInfoConv.data", clock);
    g_assert_true(change.kind == NPUPROF_EVENT_FREQUENCY && change.frequency.mhz == 1650);

    uint8_t record[256] = {
        0x5a,      0x5a,      0x70,      0x17,      [24] = 2,  [26] = 9,   [40] = 77,
        [48] = 10, [56] = 14, [64] = 19, [80] = 90, [96] = 70, [120] = 95, [132] = 3};
    npuprof_event event = decode("soc-910b", "aicpu.data", record);
    assert_event(event, AICPU_KERNEL, 2, 9, 77);
    g_assert_true(event.aicpu.end_tick == 90 && event.aicpu.total_ticks == 25);
    g_assert_true(event.aicpu.compute_us == 4 && event.aicpu.copy_us == 5);
    g_assert_cmpuint(event.aicpu.dispatch_us, ==, 3);

    /* Voltages and the AI CPU's names are sound, and give nothing. */
    clock[4] = 1;
    npuprof_put_u16(record, 2, 0);
    NpDecoderSetup voltages = setup_for("soc-910b", "lpmInfoConv.data");
    NpDecoderSetup names = setup_for("soc-910b", "aicpu.data");
    g_autoptr(GArray) first = np_transcribe(&voltages, clock, sizeof clock, 1, sizeof clock);
    g_autoptr(GArray) second = np_transcribe(&names, record, sizeof record, 1, sizeof record);
    g_assert_cmpuint(first->len + second->len, ==, 0);
}

static void test_real_streams_are_sound(void)
{
    g_autofree char *captures = test_reference("captures/real");
    if (!captures)
        return;
    g_auto(GStrv) files = test_glob("%s/*/PROF_*/device_0/data/*.0.slice_0", captures);
    g_assert_cmpuint(g_strv_length(files), >=, 20);
    for (char **file = files; *file; file++) {
        g_autofree char *name = g_path_get_basename(*file);
        *g_strrstr(name, ".0.slice_0") = '\0';
        NpDecoderSetup setup = setup_for(strstr(*file, "/310B-") ? "soc-310b" : "soc-910b", name);
        g_assert_nonnull(setup.stream);
        gsize size;
        g_autofree uint8_t *bytes = (uint8_t *)test_read(*file, &size);
        g_autoptr(GArray) events = np_transcribe(&setup, bytes, size, 1, 1000);
        for (guint i = 0; i < events->len; i++)
            g_assert_false(np_is_loss(&g_array_index(events, NpKeptEvent, i).event));
        if (setup.stream->role != NPUPROF_STREAM_FREQUENCY)
            g_assert_cmpuint(events->len, ==, size / setup.stream->record_size);
    }
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/decoders/stars-ids", test_stars_ids);
    g_test_add_func("/decoders/stars-edges", test_stars_edges);
    g_test_add_func("/decoders/stars-counters", test_stars_counters);
    g_test_add_func("/decoders/950-ids-have-32-bits", test_950_ids_have_32_bits);
    g_test_add_func("/decoders/hwts", test_hwts);
    g_test_add_func("/decoders/two-keypoint-layouts", test_two_keypoint_layouts);
    g_test_add_func("/decoders/flips-and-block-counts", test_flips_and_block_counts);
    g_test_add_func("/decoders/frequency-and-aicpu", test_frequency_and_aicpu);
    g_test_add_func("/decoders/real-streams-are-sound", test_real_streams_are_sound);
    return g_test_run();
}
