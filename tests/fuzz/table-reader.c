#include "fuzz/table-reader.h"

typedef struct {
    npuprof_reading api; /* First, so that the services find the rest. */
    const uint8_t *bytes;
    size_t size, position;
    uint8_t variant;
    gboolean damaged;
} Reading;

static size_t read_bytes(npuprof_reading *self, void *buffer, size_t size)
{
    Reading *reading = (Reading *)self;
    size = MIN(size, reading->size - reading->position);
    memcpy(buffer, reading->bytes + reading->position, size);
    reading->position += size;
    return size;
}

static void note_damage(npuprof_reading *self, size_t size, const char *why)
{
    Reading *reading = (Reading *)self;
    g_assert_cmpuint(size, <=, reading->position);
    g_assert_nonnull(why);
    reading->damaged = TRUE;
}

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
    return NULL;
}

static int64_t unix_ns(npuprof_reading *self G_GNUC_UNUSED, npuprof_clock clock G_GNUC_UNUSED,
                       uint64_t value)
{
    return (int64_t)(value >> 2);
}

static const char *operator_name(npuprof_reading *self G_GNUC_UNUSED, uint32_t stream G_GNUC_UNUSED,
                                 uint32_t task G_GNUC_UNUSED, uint32_t nth)
{
    return nth < 2 ? "MatMul" : NULL;
}

static void check_row(npuprof_reading *self G_GNUC_UNUSED, const npuprof_v1_table *table,
                      int64_t time_ns G_GNUC_UNUSED, const npuprof_v1_cell *cells)
{
    for (size_t i = 0; table->columns[i]; i++) {
        g_assert_cmpuint(cells[i].kind, <=, NPUPROF_CELL_DURATION);
        if (cells[i].kind == NPUPROF_CELL_TEXT && cells[i].text)
            g_assert_true(g_str_is_ascii(cells[i].text));
    }
}

static void check_sample(npuprof_reading *self G_GNUC_UNUSED, const npuprof_track *track,
                         int64_t time_ns G_GNUC_UNUSED, double value G_GNUC_UNUSED)
{
    g_assert_true(g_str_is_ascii(track->process) && g_str_is_ascii(track->name) &&
                  g_str_is_ascii(track->series));
}

static int keeps_any_time(npuprof_reading *self G_GNUC_UNUSED, int64_t time_ns G_GNUC_UNUSED)
{
    return TRUE;
}

static int keeps_any_task(npuprof_reading *self G_GNUC_UNUSED, uint32_t stream G_GNUC_UNUSED,
                          uint32_t task G_GNUC_UNUSED, uint32_t nth G_GNUC_UNUSED)
{
    return TRUE;
}

gboolean run_table_reader(const npuprof_stream_reader *reader, uint8_t variant,
                          const uint8_t *bytes, size_t size)
{
    Reading reading = {.bytes = bytes, .size = size, .variant = variant};
    reading.api = (npuprof_reading){
        .size = sizeof reading.api,
        .read = read_bytes,
        .damaged = note_damage,
        .metadata = metadata,
        .unix_ns = unix_ns,
        .operator_name = operator_name,
        .keeps_time = keeps_any_time,
        .keeps_task = keeps_any_task,
        .row = check_row,
        .sample = check_sample,
    };
    reader->read(&reading.api);
    return !reading.damaged;
}
