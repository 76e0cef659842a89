/* The readers of the system streams, on samples whose rates are worked out by hand. */
#include "analysis/builder.h"
#include "chips.h"
#include "derive/readers.h"
#include "support/table-dump.h"

#include <npuprof/bytes.h>

enum {
    SECOND_US = 1000000,
    STEP_START = 60000,
    STEP_END = 60001,
    CHIP_310P = 4,
    CHIP_910B = 5,
    CHIP_310B = 7,
    CHIP_950 = 15,
};

/* Adds members, each with a comma after it, to the device's sample.json, and changes the chip. */
static void describe(const char *capture, int chip_id, const char *members)
{
    g_autofree char *script = g_strdup_printf("sed -i 's/version\":\"5\"/version\":\"%d\"/' "
                                              "*/info.json*; sed -i 's/^{/{%s/' */sample.json",
                                              chip_id, members);
    g_auto(TestRun) run = test_script(capture, script);
    test_assert_status(run, 0);
}

static char *new_capture(int chip_id, const char *members)
{
    g_autofree char *folder = test_folder();
    Builder builder = builder_open(folder);
    char *capture = builder_close(&builder);
    describe(capture, chip_id, members);
    return capture;
}

/* `written` is what its .done file says; 0 for none. */
static void put_slice(const char *capture, const char *stream, unsigned number, const void *bytes,
                      size_t size, size_t written)
{
    bool on_host = g_str_has_prefix(stream, "host_");
    g_autofree char *path =
        g_strdup_printf("%s/%s/data/%s%s.slice_%u", capture, on_host ? "host" : "device_0", stream,
                        on_host ? "" : ".0", number);
    test_write(path, bytes, (gssize)size);
    g_autofree char *done = g_strconcat(path, ".done", NULL);
    g_autofree char *text = g_strdup_printf("filesize:%zu\n", written);
    if (written)
        test_write(done, text, -1);
}

static void count_bytes(uint64_t bytes, void *total)
{
    __atomic_add_fetch((uint64_t *)total, bytes, __ATOMIC_RELAXED);
}

static uint64_t bytes_read;
static const char *plugin_path; /* A further folder of plugins, or NULL. */

static size_t most_rows; /* Of one table in one chunk of the last reading. */

static void note_most_rows(void *pipeline, const NpChunk *chunk, G_GNUC_UNUSED void *prepared)
{
    for (NpTableId table = 0; table < np_pipeline_table_count(pipeline); table++)
        most_rows = MAX(most_rows, np_chunk_rows(chunk, table).count);
}

/* The rows of the tables whose names match, then each problem and note with `about` in it. */
static char *read_tables(const char *path, NpFilter filter, const char *tables, const char *about)
{
    g_autoptr(NpRegistry) plugins = np_registry_new(plugin_path);
    g_autoptr(NpPipeline) pipeline = np_pipeline_new();
    g_autoptr(GError) error = NULL;
    NpCapture *capture = np_capture_open(path, &error);
    g_assert_no_error(error);
    bytes_read = 0;
    const NpAnalysisOptions options = {plugins, .filter = filter, .progress = count_bytes,
                                       .user = &bytes_read};
    const NpReading *reading = np_reading_open(pipeline, capture, &options, &error);
    g_assert_no_error(error);
    np_readers_add(pipeline, reading, &options, NULL);
    g_autoptr(GString) dump = g_string_new(NULL);
    np_pipeline_add_dump(pipeline, BUILDER_START_NS, dump);
    static const NpNodeOps row_counter = {.take = note_most_rows};
    most_rows = 0;
    np_pipeline_add(pipeline, &row_counter, pipeline);
    np_pipeline_run(pipeline, 3);

    GString *text = g_string_new(NULL);
    for (char *line = dump->str, *end; (end = memchr(line, '\n', dump->str + dump->len - line));
         line = end + 1) {
        if (strncmp(line, tables, strlen(tables)) == 0)
            g_string_append_len(text, line, end + 1 - line);
    }
    const GPtrArray *lists[] = {capture->completeness->problems, capture->completeness->notes};
    for (size_t l = 0; l < G_N_ELEMENTS(lists); l++) {
        for (guint i = 0; about && i < lists[l]->len; i++) {
            if (strstr(lists[l]->pdata[i], about))
                g_string_append_printf(text, "%s\n", (char *)lists[l]->pdata[i]);
        }
    }
    return g_string_free(text, FALSE);
}

static void assert_tables(const char *capture, const char *tables, const char *about,
                          const char *expected)
{
    g_autofree char *text = read_tables(capture, (NpFilter){0}, tables, about);
    g_assert_cmpstr(text, ==, expected);
}

static void assert_reads(int chip_id, const char *members, const char *stream, const void *bytes,
                         size_t size, const char *tables, const char *expected)
{
    g_autofree char *capture = new_capture(chip_id, members);
    put_slice(capture, stream, 0, bytes, size, size);
    assert_tables(capture, tables, stream, expected);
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
        {SECOND_US, 1000, 0, 0},
        {SECOND_US, 5, 1, 0},
        {2 * SECOND_US, 1000, 0, 1},
        {2 * SECOND_US, 1, 0, 900},
        {3 * SECOND_US, 1000, 0, 0},
        {0},
    };
    assert_reads(CHIP_910B, "", "hbm.data", samples, sizeof samples - 10, "hbm",
                 "hbm_samples time_ns=1000000000 device=0 unit=0 mode=\"read\" bandwidth=32000\n"
                 "hbm_samples time_ns=2000000000 device=0 unit=1 mode=\"read\" bandwidth=16000\n"
                 "hbm_summary device=0 read=24000\n"
                 "hbm_summary device=0 unit=0 read=32000\n"
                 "hbm_summary device=0 unit=1 read=16000\n"
                 "device_0/data/hbm.data.0.slice_0, offset 120: an HBM sample has an impossible "
                 "stack or event\n"
                 "device_0/data/hbm.data.0.slice_0, offset 168: a record is cut short\n");

    const uint64_t write_of_stack_2 = 1 | UINT64_C(2) << 32;
    const uint64_t second_version[][4] = {{0, write_of_stack_2, 5, BUILDER_START_NS},
                                          {0, write_of_stack_2, 10, BUILDER_START_NS + 500000000}};
    assert_reads(CHIP_950, "\"version\":\"2.0\",", "hbm.data", second_version,
                 sizeof second_version, "hbm_sa",
                 "hbm_samples time_ns=500000000 device=0 unit=2 mode=\"write\" bandwidth=640\n");
}

/* The second instant lies beyond the wrap of the 32-bit stamp. */
static void test_ddr(void)
{
    const uint32_t all = UINT32_MAX;
    const uint32_t samples[][5] = {
        {-SECOND_US, 9, 0, 0, all}, {0, 10, 0, 0, all}, {0, 10, 0, 1, all},
        {0, 10, 1, 0, all},         {0, 10, 1, 0, 4},
    };
    assert_reads(CHIP_310P, "", "ddr.data", samples, sizeof samples, "ddr",
                 "ddr_samples time_ns=4294967296000 device=0 read=640 write=320\n"
                 "ddr_summary device=0 read=640 write=320\n");
    assert_reads(CHIP_310B, "", "ddr.data", samples, sizeof samples, "ddr_su",
                 "ddr_summary device=0 read=320 write=160\n");
}

static void test_llc(void)
{
    const uint32_t events[] = {0x00, 0x01, 0x03, 0x14, 0x21, 0x23, 0x35, 0x37};
    const uint32_t counts[] = {4, 6, 1, 2, 30, 3, 10, 4};
    UnitSample samples[16];
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++)
        samples[i] = (UnitSample){i / 8 * SECOND_US, counts[i % 8], events[i % 8], 1};
    assert_reads(CHIP_910B, "\"llc_profiling\":\"write\",", "llc.data", samples, sizeof samples,
                 "llc",
                 "llc_samples time_ns=0 device=0 unit=1 mode=\"write\" hit_rate=25\n"
                 "llc_samples time_ns=1000000000 device=0 unit=1 mode=\"write\" hit_rate=25 "
                 "throughput=40960\n"
                 "llc_summary device=0 hit_rate=25 throughput=40960 mode=\"write\"\n"
                 "llc_summary device=0 unit=1 hit_rate=25 throughput=40960 mode=\"write\"\n");
}

static void test_memory(void)
{
    const uint32_t usage[8] = {5, 1, 0, 0, 1024, 0, 2560};
    assert_reads(CHIP_910B, "", "npu_mem.data", usage, sizeof usage, "memory",
                 "memory_samples time_ns=5000 device=0 owner=\"device\" ddr=1024 hbm=2560\n");
    const uint64_t modules[][3] = {{45, builder_ticks(5), 2048},
                                   {77, builder_ticks(6), -1},
                                   {26, builder_ticks(7), 0},
                                   {45, UINT64_C(1) << 60, 1}};
    assert_reads(
        CHIP_910B, "", "npu_module_mem.data", modules, sizeof modules, "module",
        "module_memory_samples time_ns=5 device=0 module_id=45 module=\"GE\" reserved=2048\n"
        "module_memory_samples time_ns=6 device=0 module_id=77 module=\"CUSTOM\"\n"
        "module_memory_samples time_ns=7 device=0 module_id=26 module=\"other\" reserved=0\n"
        "device_0/data/npu_module_mem.data.0.slice_0, offset 72: its time is more than a year "
        "from the capture's\n");
}

/* A sample each millisecond, at 32 MB/s. */
static UnitSample *steady_samples(size_t count)
{
    UnitSample *samples = g_new0(UnitSample, count);
    for (size_t i = 0; i < count; i++)
        samples[i] = (UnitSample){i * 1000, 1000};
    return samples;
}

static guint count_lines(const char *text, const char *part)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    guint count = 0;
    for (char **line = lines; *line; line++)
        count += strstr(*line, part) != NULL;
    return count;
}

/* However slices are cut, shortened or lost, a steady stream gives only its own rate. */
static void test_no_row_is_made_up(void)
{
    enum {
        SLICES = 5,
        RECORDS = 100,
        SIZE = sizeof(UnitSample)
    };
    g_autofree UnitSample *samples = steady_samples(SLICES * RECORDS);
    g_autofree char *capture = new_capture(CHIP_910B, "");
    g_autofree char *data = g_build_filename(capture, "device_0/data", NULL);
    for (unsigned round = 0; round < 60; round++) {
        bool splits = round % 3 == 1, marked = round % 3 != 2;
        unsigned harmed = g_test_rand_int_range(0, SLICES - 1);
        size_t start = 0, cut = g_test_rand_bit() ? g_test_rand_int_range(1, SIZE) : 0;
        for (unsigned i = 0; i < SLICES; i++) {
            size_t end = (i + 1) * RECORDS * SIZE -
                         (splits && i + 1 < SLICES ? g_test_rand_int_range(1, SIZE) : 0);
            if (i != harmed || cut)
                put_slice(capture, "hbm.data", i, (char *)samples + start,
                          end - start - (i == harmed ? cut : 0), marked ? end - start : 0);
            start = end;
        }
        g_autofree char *text = read_tables(capture, (NpFilter){0}, "hbm_samples", NULL);
        guint rows = count_lines(text, "hbm_samples");
        g_assert_cmpuint(count_lines(text, "unit=0 mode=\"read\" bandwidth=32000000"), ==, rows);
        g_assert_cmpuint(rows, >=, (SLICES - !cut) * RECORDS - 5);
        test_remove(data);
    }
}

static void test_host_lines_across_a_gap(void)
{
    g_autofree char *capture = new_capture(CHIP_910B, "");
    const char *slices[] = {"time 1000000000\neth0: 0 0 0 0 0 0 0 0 0\r\n"
                            "time 2000000000\neth0: 700 0 0 0 0 0 0 0 0\ntime 3000000000\n",
                            NULL,
                            "eth0: 9000 0 0 0 0 0 0 0 0\n"
                            "time 8000000000\neth0: 9700 0 0 0 0 0 0 0 0\n"
                            "time 9000000000\neth0: 10400 0 0 0 0 0 0 0 0\n"};
    for (unsigned i = 0; i < G_N_ELEMENTS(slices); i += 2)
        put_slice(capture, "host_network.data", i, slices[i], strlen(slices[i]), strlen(slices[i]));
    g_autofree char *text = read_tables(capture, (NpFilter){0}, "host_network_samples", NULL);
    g_assert_cmpuint(count_lines(text, "speed="), ==, 2);
    g_assert_cmpuint(count_lines(text, "speed=700"), ==, 2);
}

static void test_window_skips(void)
{
    const size_t count = 400000, size = count * sizeof(UnitSample);
    g_autofree UnitSample *samples = steady_samples(count);
    g_autofree char *capture = new_capture(CHIP_910B, "");
    const NpFilter window = {.from_ns = INT64_C(300000000000), .to_ns = INT64_C(300100000000)};
    put_slice(capture, "hbm.data", 0, samples, size, size);
    g_autofree char *text = read_tables(capture, window, "hbm_samples", "hbm");
    g_assert_cmpuint(count_lines(text, "bandwidth=32000000"), ==, 101);
    g_assert_cmpuint(bytes_read, <, size / 20);

    /* Zeros where the search looks first must not send it the wrong way. */
    memset(samples + count / 2 - 10, 0, 20 * sizeof *samples);
    put_slice(capture, "hbm.data", 0, samples, size, size);
    g_autofree char *early =
        read_tables(capture, (NpFilter){1000000, 5000000}, "hbm_samples", NULL);
    g_assert_cmpuint(count_lines(early, "bandwidth=32000000"), ==, 5);
}

#define L2_EVENTS "\"l2CacheTaskProfilingEvents\":\"0xfb,0xfc,0x9c\","

/* Kernel i is named Op<i / ids> and has the task id i % ids. Its record has i victims. */
static char *capture_of_laps(unsigned count, unsigned ids, unsigned first_record)
{
    g_autofree char *folder = test_folder();
    Builder builder = builder_open(folder);
    g_autofree uint64_t(*records)[9] = g_malloc0_n(count, sizeof *records);
    for (unsigned i = 0; i < count; i++) {
        const TaskId id = {2, i % ids};
        const int64_t ns = 1000 * (int64_t)(i + 1);
        if (i && id.task == 0) {
            builder_host_flip(&builder, ns - 100, id, i / ids);
            builder_device_flip(&builder, ns + 100, id, i / ids);
        }
        char name[16];
        g_snprintf(name, sizeof name, "Op%u", i / ids);
        builder_launch(&builder, ns, id, name);
        builder_run(&builder, (NpSpan){ns + 200, ns + 700}, id);
        npuprof_put_u16(records[i], 2, id.stream);
        npuprof_put_u16(records[i], 4, id.task);
        records[i][1] = 1;
        records[i][3] = i;
    }
    char *capture = builder_close(&builder);
    describe(capture, CHIP_910B, L2_EVENTS);
    size_t size = (count - first_record) * sizeof *records;
    put_slice(capture, "l2_cache.data", first_record > 0, records + first_record, size, size);
    return capture;
}

static void test_l2_cache(void)
{
    g_autofree char *whole = capture_of_laps(3, 2, 0);
    const char *last = "task_l2_cache start_ns=3200 end_ns=3700 device=0 stream=2 task_id=0 "
                       "name=\"Op1\" victim_rate=2\n";
    g_autofree char *all =
        g_strconcat("task_l2_cache start_ns=1200 end_ns=1700 device=0 stream=2 task_id=0 "
                    "name=\"Op0\" victim_rate=0\n"
                    "task_l2_cache start_ns=2200 end_ns=2700 device=0 stream=2 task_id=1 "
                    "name=\"Op0\" victim_rate=1\n",
                    last, NULL);
    assert_tables(whole, "task_l2", "l2_cache", all);
    g_autofree char *windowed = read_tables(whole, (NpFilter){.from_ns = 3000}, "task_l2", "l2_c");
    g_assert_cmpstr(windowed, ==, last);

    /* Counting from the start of what is left would name the last record Op0. */
    g_autofree char *aged = capture_of_laps(3, 2, 1);
    assert_tables(
        aged, "task_l2", "for certain",
        "task_l2_cache start_ns=2200 end_ns=2700 device=0 stream=2 task_id=1 "
        "name=\"Op0\" victim_rate=1\n"
        "task_l2_cache device=0 stream=2 task_id=0 victim_rate=2\n"
        "device_0/l2_cache.data: 1 records match no task for certain, and name no operator\n");
}

/* A second device runs the same step later, which must not widen the first one's rows. */
static void test_l2_cache_by_step(void)
{
    g_autofree char *folder = test_folder();
    Builder builder = builder_open(folder);
    uint64_t records[4][9] = {{0}};
    for (unsigned i = 0; i < G_N_ELEMENTS(records); i++) {
        const int64_t ns = 1000 * (int64_t)(i + 1);
        builder_keypoint(&builder, ns, STEP_START, i + 1, UINT32_MAX);
        builder_run(&builder, (NpSpan){ns + 200, ns + 700}, (TaskId){2, i});
        builder_launch(&builder, ns, (TaskId){2, i}, "Op");
        builder_keypoint(&builder, ns + 800, STEP_END, i + 1, UINT32_MAX);
        npuprof_put_u32(records[i], 2, 2 | i << 16);
    }
    g_autofree char *capture = builder_close(&builder);
    put_slice(capture, "l2_cache.data", 0, records, sizeof records, 0);
    g_auto(TestRun) run = test_script(
        capture, "cp -r device_0 device_1; cd device_1; for f in *.0; do mv $f ${f%0}1; done\n"
                 "for f in data/*; do mv $f ${f/.0./.1.}; done\n"
                 "n=$(sed -n 's/cntvct: //p' dev_start.log.1)\n"
                 "sed -i \"s/cntvct: .*/cntvct: $((n - 2000))/\" dev_start.log.1");
    test_assert_status(run, 0);
    const NpFilter step = {.by_step = true, .first_step = 1, .last_step = 1};
    g_autofree char *text = read_tables(capture, step, "task_l2", NULL);
    g_assert_cmpstr(
        text, ==,
        "task_l2_cache start_ns=1200 end_ns=1700 device=0 stream=2 task_id=0 name=\"Op\"\n");
}

/* More than the reader holds at once. Returns how many rows have a name, which must be right. */
static guint count_named_laps(unsigned count, unsigned first_record)
{
    g_autofree char *capture = capture_of_laps(count, 65535, first_record);
    g_autofree char *text = read_tables(capture, (NpFilter){0}, "task_l2", NULL);
    guint rows = 0, named = 0;
    for (char *line = text, *end; *line; line = end + 1, rows++) {
        end = rawmemchr(line, '\n');
        *end = '\0';
        const char *name = strstr(line, "\"Op");
        g_assert_cmpuint(strtoul(strstr(line, "rate=") + 5, NULL, 10), ==, first_record + rows);
        if (name)
            g_assert_cmpuint(strtoul(name + 3, NULL, 10), ==, (first_record + rows) / 65535);
        named += name != NULL;
    }
    g_assert_cmpuint(rows, ==, count - first_record);
    return named;
}

static void test_l2_cache_at_length(void)
{
    g_assert_cmpuint(count_named_laps(140000, 0), ==, 140000);
    g_assert_cmpuint(most_rows, <, 32768);
    g_assert_cmpuint(count_named_laps(140000, 40000), <, 100000);
}

static void test_soc_counters(void)
{
    const char *events = "\"l2CacheTaskProfilingEvents\":\"0x00,0x74,0x75\","
                         "\"npuEvents\":\"HA:0x0,0x74,0x75;SMMU:0x2,0x8a,0x8c,0x8d\",";
    const uint64_t ids = 2 << 16 | UINT64_C(0x10009) << 32;
    const uint64_t records[][10] = {{UINT64_C(1) << 48, ids, 40, 3, 7},
                                    {UINT64_C(2) << 48, ids, 1, 10, 4, 5}};
    assert_reads(CHIP_950, events, "socpmu.data", records, sizeof records, "task_",
                 "task_l2_cache device=0 stream=2 task_id=65545 victim_rate=0.25\n"
                 "task_tlb device=0 stream=2 task_id=65545 hit_rate=0.9 miss_rate=0.1\n");
    assert_reads(CHIP_910B, events, "socpmu.data", records, sizeof records[0], "task_",
                 "task_l2_cache device=0 stream=2 task_id=9\n");
}

static void append_note(GString *file, uint64_t hash, const char *text, uint32_t size)
{
    char header[14] = {0x7e, 0x7e};
    npuprof_put_u32(header, 2, size);
    npuprof_put_u64(header, 6, hash);
    g_string_append(g_string_append_len(file, header, sizeof header), text);
}

static void test_framework_file(void)
{
    g_autofree char *plugins = test_folder();
    place_fixture(plugins, "notes");
    test_write_in(plugins, "notes.ini", "[plugin]\nkind = module\n");
    g_autofree char *folder = test_folder();
    Builder builder = builder_open(folder);
    uint64_t hash = builder_hash(&builder, "aten::add");
    g_autofree char *capture = builder_close(&builder);

    g_autoptr(GString) file = g_string_new(NULL);
    append_note(file, hash, "ab", 16);
    append_note(file, 12, "long", 300000);
    while (file->len < 16 + 300000)
        g_string_append_c(file, '\0');
    append_note(file, hash, "its length is wrong", 5000);
    append_note(file, 0, "z", 15);
    g_autofree char *path = g_build_filename(folder, "FRAMEWORK/notes", NULL);
    test_write(path, file->str, (gssize)file->len);
    plugin_path = plugins;
    assert_tables(capture, "notes", "notes",
                  "notes name=\"aten::add\" text=\"ab\" size=16\n"
                  "notes name=\"12\" text=\"long\" size=300000\n"
                  "notes text=\"z\" size=15\n"
                  "notes_total bytes=300031\n"
                  "../FRAMEWORK/notes, offset 300016: a record is cut short\n"
                  "a reader of the plugin notes is left out: another table is named tasks\n");
    plugin_path = NULL;
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/tables/hbm", test_hbm);
    g_test_add_func("/tables/ddr", test_ddr);
    g_test_add_func("/tables/llc", test_llc);
    g_test_add_func("/tables/memory", test_memory);
    g_test_add_func("/tables/no-row-is-made-up", test_no_row_is_made_up);
    g_test_add_func("/tables/host-lines-across-a-gap", test_host_lines_across_a_gap);
    g_test_add_func("/tables/window-skips", test_window_skips);
    g_test_add_func("/tables/l2-cache", test_l2_cache);
    g_test_add_func("/tables/l2-cache-by-step", test_l2_cache_by_step);
    g_test_add_func("/tables/l2-cache-at-length", test_l2_cache_at_length);
    g_test_add_func("/tables/soc-counters", test_soc_counters);
    g_test_add_func("/tables/framework-file", test_framework_file);
    return g_test_run();
}
