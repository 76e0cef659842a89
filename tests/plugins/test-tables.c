/* The readers of the system streams, on samples whose rates are worked out by hand. */
#include "chips.h"

#include <npuprof/plugin.h>
#include <npuprof/tables.h>

#include <math.h>

enum {
    ANCHOR_NS = 1000,
    MIB = 1 << 20,
    SECOND_US = 1000000
};

typedef struct {
    npuprof_reading reading; /* First, so that a service finds its stream. */
    const uint8_t *next, *end;
    const char *const *metadata; /* Keys and values in turn. */
    GString *output;
    char name[32];
} Stream;

static size_t serve_read(npuprof_reading *reading, void *buffer, size_t size)
{
    Stream *stream = (Stream *)reading;
    size = MIN(size, (size_t)(stream->end - stream->next));
    memcpy(buffer, stream->next, size);
    stream->next += size;
    return size;
}

static void serve_damaged(npuprof_reading *reading, size_t size, const char *why)
{
    g_string_append_printf(((Stream *)reading)->output, "damaged %zu: %s\n", size, why);
}

static const char *serve_metadata(npuprof_reading *reading, const char *key)
{
    for (const char *const *pair = ((Stream *)reading)->metadata; pair && *pair; pair += 2)
        if (g_str_equal(pair[0], key))
            return pair[1];
    return NULL;
}

static int64_t serve_time(G_GNUC_UNUSED npuprof_reading *reading, G_GNUC_UNUSED npuprof_clock clock,
                          uint64_t value)
{
    return ANCHOR_NS + value;
}

static const char *serve_name(npuprof_reading *reading, G_GNUC_UNUSED uint32_t stream,
                              uint32_t task, uint32_t nth)
{
    char *name = ((Stream *)reading)->name;
    g_snprintf(name, sizeof((Stream *)reading)->name, "op%u#%u", task, nth);
    return name;
}

static void serve_row(npuprof_reading *reading, const npuprof_v1_table *table,
                      G_GNUC_UNUSED int64_t unix_ns, const npuprof_v1_cell *cells)
{
    GString *output = ((Stream *)reading)->output;
    g_string_append_printf(output, "%s:", table->name);
    for (size_t i = 0; table->columns[i]; i++)
        if (cells[i].kind == NPUPROF_CELL_TEXT)
            g_string_append_printf(output, " %s", cells[i].text);
        else if (cells[i].kind == NPUPROF_CELL_MISSING || !isfinite(cells[i].real))
            g_string_append(output, " N/A");
        else
            g_string_append_printf(output, " %.15g", cells[i].real + cells[i].integer);
    g_string_append_c(output, '\n');
}

static void serve_sample(npuprof_reading *reading, const npuprof_track *track, int64_t unix_ns,
                         double value)
{
    g_string_append_printf(((Stream *)reading)->output, "%s at %" G_GINT64_FORMAT ": %g\n",
                           track->name, unix_ns, value);
}

static int keeps_any_time(npuprof_reading *self G_GNUC_UNUSED, int64_t time_ns G_GNUC_UNUSED)
{
    return true;
}

static int keeps_any_task(npuprof_reading *self G_GNUC_UNUSED, uint32_t stream G_GNUC_UNUSED,
                          uint32_t task G_GNUC_UNUSED, uint32_t nth G_GNUC_UNUSED)
{
    return true;
}

static char *run_reader(const char *chip, const npuprof_stream_reader *reader, const void *bytes,
                        size_t size, const char *const *metadata)
{
    g_test_message("%s %s", chip, reader->stream);
    Stream stream = {
        .reading = {.size = sizeof(npuprof_reading),
                    .device = 3,
                    .read = serve_read,
                    .damaged = serve_damaged,
                    .metadata = serve_metadata,
                    .unix_ns = serve_time,
                    .operator_name = serve_name,
                    .keeps_time = keeps_any_time,
                    .keeps_task = keeps_any_task,
                    .row = serve_row,
                    .sample = serve_sample},
        .next = bytes,
        .end = (const uint8_t *)bytes + size,
        .metadata = metadata,
        .output = g_string_new(""),
    };
    reader->read(&stream.reading);
    return g_string_free(stream.output, FALSE);
}

static void assert_reads(const char *chip, const char *name, const void *bytes, size_t size,
                         const char *const *metadata, const char *expected)
{
    const npuprof_stream_reader *reader = np_plugin_descriptor(chip_plugin(chip))->tables->readers;
    while (!g_str_equal(reader->stream, name))
        reader++;
    g_autofree char *output = run_reader(chip, reader, bytes, size, metadata);
    g_assert_cmpstr(output, ==, expected);
}

typedef struct {
    uint64_t us, count;
    uint32_t event, unit;
} UnitSample;

static void test_hbm(void)
{
    const UnitSample samples[] = {
        {0, 5, 0, 0},
        {0, 5, 0, 1},
        {SECOND_US, MIB, 0, 0},
        {SECOND_US, 5, 1, 0},
        {SECOND_US, 1, 0, 900},
        {2 * SECOND_US, MIB, 0, 1},
        {0},
    };
    assert_reads("soc-910b", "hbm.data", samples, sizeof samples - 10, NULL,
                 "HBM 0/Read at 1000001000: 32\n"
                 "damaged 24: an HBM sample has an impossible stack or event\n"
                 "HBM 1/Read at 2000001000: 16\n"
                 "damaged 14: a record is cut short\n"
                 "hbm: Average 24 N/A\nhbm: 0 32 N/A\nhbm: 1 16 N/A\n");

    const uint32_t second_version[][8] = {{0, 0, 1, 2, 5, 0, 7}, {0, 0, 1, 2, MIB, 0, 500000007}};
    assert_reads("soc-950", "hbm.data", second_version, sizeof second_version,
                 (const char *[]){"version", "2.0", NULL},
                 "HBM 2/Write at 500000007: 64\nhbm: Average N/A 64\nhbm: 2 N/A 64\n");
}

/* The second instant lies beyond the wrap of the 32-bit stamp. */
static void test_ddr(void)
{
    const uint32_t all = UINT32_MAX;
    const uint32_t samples[][5] = {
        {-SECOND_US, 9, 0, 0, all}, {0, MIB, 0, 0, all}, {0, MIB, 0, 1, all},
        {0, MIB, 1, 0, all},        {0, MIB, 1, 0, 4},
    };
    assert_reads("soc-310p", "ddr.data", samples, sizeof samples, NULL,
                 "DDR/Read at 4294967297000: 64\nDDR/Write at 4294967297000: 32\n"
                 "ddr: Average 64 32\n");
    assert_reads("soc-310b", "ddr.data", samples, sizeof samples, NULL,
                 "DDR/Read at 4294967297000: 32\nDDR/Write at 4294967297000: 16\n"
                 "ddr: Average 32 16\n");
}

static void test_llc(void)
{
    const uint32_t events[] = {0x00, 0x01, 0x03, 0x14, 0x21, 0x23, 0x35, 0x37};
    const uint32_t counts[] = {256, 512, 1, 2, 30, 3, 10, 4};
    UnitSample samples[16];
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++)
        samples[i] = (UnitSample){i / 8 * SECOND_US, counts[i % 8], events[i % 8], 1};
    assert_reads("soc-910b", "llc.data", samples, sizeof samples,
                 (const char *[]){"llc_profiling", "write", NULL},
                 "LLC 1 Write/Hit Rate at 1000: 25\nLLC 1 Write/Hit Rate at 1000001000: 25\n"
                 "LLC 1 Write/Throughput at 1000001000: 3\n"
                 "llc_read_write: write Average 25 3\nllc_read_write: write 1 25 3\n");
}

static void test_memory(void)
{
    const uint32_t usage[8] = {5, 1, 0, 0, 1024, 0, 2560};
    assert_reads("soc-910b", "npu_mem.data", usage, sizeof usage, NULL,
                 "Device/DDR at 6000: 1\nDevice/HBM at 6000: 2.5\nDevice/Memory at 6000: 3.5\n"
                 "npu_mem: Device 1 2.5 3.5 6000\n");
    const int64_t modules[][3] = {{45, 5, 2048}, {77, 6, -1}, {26, 7, 0}};
    assert_reads("soc-910b", "npu_module_mem.data", modules, sizeof modules, NULL,
                 "npu_module_mem: GE 1005 2 NPU:3\nnpu_module_mem: CUSTOM 1006 N/A NPU:3\n"
                 "npu_module_mem: other 1007 0 NPU:3\n");
}

static void test_l2_cache(void)
{
    const uint64_t ids = 2 << 16 | UINT64_C(9) << 32;
    const uint64_t records[][9] = {{ids, 30, 10, 0, 4, 20}, {ids}};
    assert_reads("soc-310p", "l2_cache.data", records, sizeof records,
                 (const char *[]){"l2CacheTaskProfilingEvents", "0x78,0x79,0x77,0x71,0x6a", NULL},
                 "l2_cache: 2 9 0.5 0.1 op9#0\nl2_cache: 2 9 N/A N/A op9#1\n");
}

static void test_soc_counters(void)
{
    const char *metadata[] = {"l2CacheTaskProfilingEvents", "0x00,0x74,0x75", "npuEvents",
                              "HA:0x0,0x74,0x75;SMMU:0x2,0x8a,0x8c,0x8d", NULL};
    const uint64_t ids = 2 << 16 | UINT64_C(0x10009) << 32;
    const uint64_t records[][10] = {{UINT64_C(1) << 48, ids, 40, 3, 7},
                                    {UINT64_C(2) << 48, ids, 1, 10, 4, 5}};
    assert_reads("soc-950", "socpmu.data", records, sizeof records, metadata,
                 "l2_cache: 2 65545 N/A 0.25 op65545#0\nsoc_pmu: 2 65545 0.9 0.1 op65545#0\n");
    assert_reads("soc-910b", "socpmu.data", records, sizeof records[0], metadata,
                 "l2_cache: 2 9 N/A N/A op9#0\n");
}

static void test_random_bytes(void)
{
    uint8_t bytes[4099];
    const npuprof_table_ops *tables = np_plugin_descriptor(chip_plugin("soc-950"))->tables;
    for (size_t i = 0; i < 2 * tables->reader_count; i++) {
        for (size_t j = 0; j < sizeof bytes; j++)
            bytes[j] = g_test_rand_int_range(0, 4) ? 0 : g_test_rand_int();
        const char *metadata[] = {"version", i % 2 ? "2.0" : "1.0", NULL};
        g_autofree char *output =
            run_reader("soc-950", &tables->readers[i / 2], bytes, sizeof bytes, metadata);
        test_assert_contains(output, "a record is cut short");
    }
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/tables/hbm", test_hbm);
    g_test_add_func("/tables/ddr", test_ddr);
    g_test_add_func("/tables/llc", test_llc);
    g_test_add_func("/tables/memory", test_memory);
    g_test_add_func("/tables/l2-cache", test_l2_cache);
    g_test_add_func("/tables/soc-counters", test_soc_counters);
    g_test_add_func("/tables/random-bytes", test_random_bytes);
    return g_test_run();
}
