#include "fuzz/table-reader.h"

#include <math.h>

#include "derive/readers/framer.h"

enum {
    SOME_TEXT = 7
};

typedef struct {
    npuprof_reading api; /* First, so that the services find the rest. */
    const npuprof_reader *reader;
    size_t record_size;
    uint8_t variant;
    GPtrArray *types; /* A GByteArray for each table, with its columns' types. */
} Reading;

static const char *metadata(npuprof_reading *self, const char *key)
{
    static const struct {
        const char *key;
        const char *values[4];
    } choices[] = {
        {"version", {"2.0", "1.0", ""}},
        {"llc_profiling", {"read", "write", "capacity"}},
        {"l2CacheTaskProfilingEvents",
         {"0xF6,0xFB,0xFC,0xBF,0x90,0x91,0x9C,0x9D", "0x78,0x79,0x77,0x71,0x6a,0x6c,0x74,0x62",
          "0x00,0x81,0x82,0x83,0x74,0x75,1,2,3,,x"}},
        {"npuEvents", {"SMMU:0x2,0x8a,0x8b,0x8c,0x8d", "HA:0x1;SMMU:0x2;", "SMMU:"}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(choices); i++)
        if (g_str_equal(key, choices[i].key))
            return choices[i].values[((Reading *)self)->variant >> 2 * i & 3];
    /* Without these, some readers would find nothing to do. */
    static const char *const constants[][2] = {{"ai_core_profiling_mode", "sample-based"},
                                               {"aiv_profiling_mode", "sample-based"},
                                               {"aic_frequency", "1800"},
                                               {"qosEvents", "A,,B"},
                                               {"ai_cpu", "1,2,99"},
                                               {"ctrl_cpu", "0"},
                                               {"taskBlock", "on"}};
    for (size_t i = 0; i < G_N_ELEMENTS(constants); i++)
        if (g_str_equal(key, constants[i][0]))
            return constants[i][1];
    return NULL;
}

static int64_t unix_ns(npuprof_reading *self G_GNUC_UNUSED, npuprof_clock clock G_GNUC_UNUSED,
                       uint64_t value)
{
    return (int64_t)(value >> 2);
}

static const char *manifest(npuprof_reading *self G_GNUC_UNUSED, const char *section,
                            const char *key G_GNUC_UNUSED)
{
    return g_str_equal(section, "l2") ? "0x74" : NULL;
}

static npuprof_cell text(npuprof_reading *self G_GNUC_UNUSED, const char *bytes, size_t size)
{
    g_autofree char *copy = bytes && size != SIZE_MAX ? g_strndup(bytes, size) : g_strdup(bytes);
    return copy ? npuprof_integer(SOME_TEXT) : npuprof_unknown();
}

static npuprof_cell text_of_hash(npuprof_reading *self G_GNUC_UNUSED, uint64_t hash)
{
    return hash ? npuprof_integer(SOME_TEXT) : npuprof_unknown();
}

static const char *text_of(npuprof_reading *self G_GNUC_UNUSED, npuprof_cell cell)
{
    return npuprof_is_known(cell) ? "text" : NULL;
}

static const npuprof_table *any_table(npuprof_reading *self G_GNUC_UNUSED,
                                      const char *name G_GNUC_UNUSED)
{
    static const npuprof_table table = {sizeof table};
    return &table;
}

static void check_row(npuprof_reading *self, int number, const npuprof_cell *cells)
{
    const GPtrArray *tables = ((Reading *)self)->types;
    g_assert_cmpuint(number, <, tables->len);
    const GByteArray *types = tables->pdata[number];
    for (size_t i = 0; i < types->len; i++) {
        if (npuprof_is_known(cells[i]) && types->data[i] == NPUPROF_TYPE_TEXT)
            g_assert_cmpint(cells[i].integer, ==, SOME_TEXT);
        if (npuprof_is_known(cells[i]) && types->data[i] == NPUPROF_TYPE_REAL)
            g_assert_true(isfinite(cells[i].real));
    }
}

static int declare(npuprof_reading *self, const npuprof_table *table)
{
    GPtrArray *tables = ((Reading *)self)->types;
    GByteArray *types = g_byte_array_new();
    for (size_t i = 0; i < table->column_count; i++)
        g_byte_array_append(types, &(uint8_t){table->columns[i].type}, 1);
    g_ptr_array_add(tables, types);
    return (int)tables->len - 1;
}

static void ignore_view(npuprof_reading *self G_GNUC_UNUSED, const npuprof_view *view G_GNUC_UNUSED)
{
}

static void ignore_advance(npuprof_reading *self G_GNUC_UNUSED, int64_t ns G_GNUC_UNUSED)
{
}

static void ignore_record(npuprof_reading *self G_GNUC_UNUSED)
{
}

static size_t one_metric(npuprof_reading *self G_GNUC_UNUSED, int side G_GNUC_UNUSED,
                         uint64_t cycles, const uint64_t *counters, npuprof_core_metric *metrics,
                         size_t capacity G_GNUC_UNUSED)
{
    *metrics = (npuprof_core_metric){NPUPROF_COLUMN("ratio", REAL, NONE, COUNTER),
                                     (double)counters[0] / (double)cycles};
    return 1;
}

static void set_record_size(npuprof_reading *self, size_t size)
{
    ((Reading *)self)->record_size = size;
}

static int no_input(npuprof_reading *self G_GNUC_UNUSED, const char *name G_GNUC_UNUSED,
                    const char *const *keys G_GNUC_UNUSED, size_t *columns)
{
    columns[0] = 0;
    return NPUPROF_NO_TABLE;
}

static void check_sentence(npuprof_reading *self G_GNUC_UNUSED, const char *sentence)
{
    g_assert_true(g_str_is_ascii(sentence));
}

static gboolean feed_stream(Reading *reading, size_t gap, const uint8_t *bytes, size_t size)
{
    gap = MIN(gap, size);
    const NpSlice slices[] = {{.size = gap, .bytes = bytes},
                              {.size = size - gap, .bytes = bytes + gap, .after_gap = gap > 0}};
    NpFolder folder = {.completeness = np_completeness_new()};
    NpStream stream = {(char[]){"fuzzed"}, &folder, g_array_new(FALSE, FALSE, sizeof(NpSlice)),
                       np_completeness_counts(folder.completeness, "fuzzed")};
    g_array_append_vals(stream.slices, slices, G_N_ELEMENTS(slices));
    NpFramer *framer = np_framer_new(&stream, reading->reader, &reading->api, reading->record_size);
    while (np_framer_read(framer))
        continue;
    np_framer_account(framer, &stream);
    np_framer_free(framer);
    g_assert_cmpint(stream.counts->kept + stream.counts->damaged, <=, size);
    gboolean sound = np_is_complete(folder.completeness);
    g_array_unref(stream.slices);
    np_completeness_free(folder.completeness);
    return sound;
}

gboolean run_table_reader(const npuprof_reader *reader, uint8_t variant, size_t gap,
                          const uint8_t *bytes, size_t size)
{
    g_autofree void *state = g_malloc0(reader->state_size);
    Reading reading = {.reader = reader, .record_size = reader->record_size, .variant = variant};
    reading.types = g_ptr_array_new_with_free_func((GDestroyNotify)g_byte_array_unref);
    reading.api = (npuprof_reading){
        .size = sizeof reading.api,
        .state = state,
        .stream = reader->stream,
        .window_start_ns = INT64_MIN,
        .window_end_ns = INT64_MAX,
        .metadata = metadata,
        .manifest = manifest,
        .unix_ns = unix_ns,
        .text = text,
        .text_of = text_of,
        .find_table = any_table,
        .text_of_hash = text_of_hash,
        .add_row = check_row,
        .set_record_size = set_record_size,
        .declare = declare,
        .add_view = ignore_view,
        .advance = ignore_advance,
        .leave_undecoded = ignore_record,
        .core_metrics = one_metric,
        .input = no_input,
        .note = check_sentence,
        .problem = check_sentence,
    };
    for (size_t i = 0; i < reader->table_count; i++)
        declare(&reading.api, &reader->tables[i]);
    g_assert_true(!reader->open || reader->open(&reading.api));
    gboolean sound = feed_stream(&reading, gap, bytes, size);
    if (reader->finish)
        reader->finish(&reading.api);
    if (reader->close)
        reader->close(&reading.api);
    g_ptr_array_unref(reading.types);
    return sound;
}
