/*
 * What each core's bus interface unit (BIU) samples under instr_profiling: the cycles in which its
 * pipes were busy and, for a cube core, its group's traffic. The layouts are those of
 * msparser/biu_perf/biu_core_parser.py in Ascend/msprof.
 */
#include "parts.h"

#include <npuprof/bytes.h>
#include <npuprof/chip/readers.h>
#include <stdlib.h>
#include <string.h>

enum {
    CYCLES_TABLE,
    FLOW_TABLE
};

enum {
    HEADER_SIZE = 32,
    MONITOR_SIZE = 32,
    WORD_SIZE = 8,
    COUNTER_BITS = 12,
    COUNTER_MASK = (1 << COUNTER_BITS) - 1,
    LAYER_BUS_MONITORS = 32,
};

/* The first counters of a monitor of cycles. */
enum {
    PIPE_VECTOR,
    PIPE_SCALAR,
    PIPE_CUBE,
    PIPE_COUNT = 6
};

typedef struct {
    npuprof_cell group, core;
    bool is_cube;
    npuprof_cell period; /* In core cycles. */
    int64_t samples;
    bool follows_gap;
    uint32_t totals[PIPE_COUNT]; /* Each pipe's running count, which starts at 0 and wraps. */
} Core;

/* The stream is named as instr.group_2_aiv0. */
static bool open_core(npuprof_reading *reading)
{
    Core *core = reading->state;
    char *kind;
    core->group.integer = strtol(reading->stream + strlen("instr.group_"), &kind, 10) & 0xff;
    kind += *kind == '_';
    core->core = npuprof_text(reading, kind);
    core->is_cube = strcmp(kind, "aic") == 0;
    const char *period = reading->metadata(reading, "instrProfilingFreq")
                             ?: reading->metadata(reading, "instr_profiling_freq");
    core->period = period ? npuprof_integer(strtol(period, NULL, 10)) : npuprof_unknown();
    reading->set_record_size(reading, HEADER_SIZE + (core->is_cube ? 2 : 1) * MONITOR_SIZE);
    return true;
}

static uint32_t u24(const uint8_t *bytes, size_t offset)
{
    return npuprof_u16(bytes, offset) | (uint32_t)bytes[offset + 2] << 16;
}

static uint32_t counter(const uint8_t *monitor, size_t number)
{
    return u24(monitor, number / 2 * 3) >> number % 2 * COUNTER_BITS & COUNTER_MASK;
}

static uint64_t stamp_of_cycles(const uint8_t *monitor)
{
    static const size_t parts[] = {15, 14, 8, 7};
    uint64_t stamp = npuprof_u16(monitor, 30);
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        stamp = stamp << COUNTER_BITS | counter(monitor, parts[i]);
    return stamp;
}

/* No source says that a stamp is in the device's ticks, so one that does not fit is no damage. */
static npuprof_cell time_of_stamp(npuprof_reading *reading, uint64_t stamp)
{
    const uint64_t month_ns = UINT64_C(31) * 86400 * 1000000000;
    int64_t ns = reading->unix_ns(reading, NPUPROF_CLOCK_DEVICE_TICKS, stamp);
    bool fits = (uint64_t)ns - (uint64_t)reading->begin_ns < month_ns;
    return fits ? npuprof_integer(ns) : npuprof_unknown();
}

static void add_cycles(npuprof_reading *reading, const uint8_t *monitor, npuprof_cell time)
{
    Core *core = reading->state;
    npuprof_cell cells[6 + PIPE_COUNT] = {time,       reading->device, core->group,
                                          core->core, {core->samples}, core->period};
    /* In a longer period, a counter may have wrapped any number of times. */
    bool is_known = !core->follows_gap && core->period.integer <= COUNTER_MASK;
    for (size_t pipe = 0; pipe < PIPE_COUNT; pipe++) {
        uint32_t total = counter(monitor, pipe);
        bool exists = pipe != (core->is_cube ? PIPE_VECTOR : PIPE_CUBE);
        cells[6 + pipe].integer =
            is_known && exists ? (total - core->totals[pipe]) & COUNTER_MASK : NPUPROF_UNKNOWN;
        core->totals[pipe] = total;
    }
    reading->add_row(reading, CYCLES_TABLE, cells);
}

static void add_flow(npuprof_reading *reading, const uint8_t *monitor, npuprof_cell time)
{
    const Core *core = reading->state;
    const npuprof_cell cells[] = {
        time,
        reading->device,
        core->group,
        {core->samples},
        {u24(monitor, 4)},
        {u24(monitor, 7)},
        {u24(monitor, 10)},
        {u24(monitor, 13)},
    };
    reading->add_row(reading, FLOW_TABLE, cells);
}

/* A cube core's two monitors take turns word by word, and only that of the flow has a stamp. */
static const char *feed_sample(npuprof_reading *reading, const void *record, size_t size)
{
    (void)size;
    Core *core = reading->state;
    const uint8_t *body = (const uint8_t *)record + HEADER_SIZE;
    if (core->is_cube) {
        uint8_t flow[MONITOR_SIZE], cycles[MONITOR_SIZE];
        for (size_t at = 0; at < MONITOR_SIZE; at += WORD_SIZE) {
            memcpy(flow + at, body + 2 * at, WORD_SIZE);
            memcpy(cycles + at, body + 2 * at + WORD_SIZE, WORD_SIZE);
        }
        npuprof_cell time = time_of_stamp(reading, npuprof_u64(flow, 22));
        add_flow(reading, flow, time);
        add_cycles(reading, cycles, time);
    } else {
        add_cycles(reading, body, time_of_stamp(reading, stamp_of_cycles(body)));
    }
    core->samples++;
    core->follows_gap = false;
    return NULL;
}

static void note_gap(npuprof_reading *reading)
{
    ((Core *)reading->state)->follows_gap = true;
}

#define NUMBER(key) NPUPROF_COLUMN(key, INTEGER, NONE, NONE)
#define MEASURE(key) NPUPROF_COLUMN(key, INTEGER, NONE, MEASURE)

static const npuprof_column cycle_columns[] = {
    NPUPROF_TIME_COLUMN,  NPUPROF_DEVICE_COLUMN,
    NUMBER("core_group"), NPUPROF_COLUMN("core", TEXT, NONE, LANE),
    NUMBER("sample"),     NUMBER("period_cycles"),
    MEASURE("vector"),    MEASURE("scalar"),
    MEASURE("cube"),      MEASURE("mte1"),
    MEASURE("mte2"),      MEASURE("mte3"),
};
static const npuprof_column flow_columns[] = {
    NPUPROF_TIME_COLUMN,     NPUPROF_DEVICE_COLUMN,    NUMBER("core_group"),
    NUMBER("sample"),        MEASURE("read_latency"),  MEASURE("write_latency"),
    MEASURE("read_traffic"), MEASURE("write_traffic"),
};
static const npuprof_table tables[] = {
    [CYCLES_TABLE] = {NPUPROF_TABLE("pipe_cycles", cycle_columns)},
    [FLOW_TABLE] = {NPUPROF_TABLE("bus_flows", flow_columns)},
};

static const npuprof_field cycle_series[] = {
    {"Vector", "vector / period_cycles"}, {"Scalar", "scalar / period_cycles"},
    {"Cube", "cube / period_cycles"},     {"Mte1", "mte1 / period_cycles"},
    {"Mte2", "mte2 / period_cycles"},     {"Mte3", "mte3 / period_cycles"},
};
static const npuprof_field flow_series[] = {
    {"Latency Read", "read_latency"},
    {"Latency Write", "write_latency"},
    {"Bandwidth Read", "read_traffic"},
    {"Bandwidth Write", "write_traffic"},
};
static const npuprof_view views[] = {
    {NPUPROF_WHOLE_TABLE(CSV, "pipe_cycles", "biu_cycles")},
    {NPUPROF_WHOLE_TABLE(CSV, "bus_flows", "biu_flow")},
    {NPUPROF_WHOLE_TABLE(DATABASE, "pipe_cycles", "BIU_CYCLES")},
    {NPUPROF_WHOLE_TABLE(DATABASE, "bus_flows", "BIU_FLOW")},
    {NPUPROF_DEVICE_COUNTER("pipe_cycles", "'Group{core_group}-{core}'", cycle_series, "Biu Perf",
                            LAYER_BUS_MONITORS)},
    {NPUPROF_DEVICE_COUNTER("bus_flows", "'Group{core_group}'", flow_series, "Biu Perf",
                            LAYER_BUS_MONITORS)},
};

static const npuprof_reader bus_monitor_reader = {
    .size = sizeof(npuprof_reader),
    .stream = "instr.group_*",
    .state_size = sizeof(Core),
    NPUPROF_TABLES(tables),
    NPUPROF_VIEWS(views),
    .open = open_core,
    .feed = feed_sample,
    .gap = note_gap,
};

static const npuprof_reader *const readers[] = {NPUPROF_CHIP_READERS, &npuprof_soc_sample_reader,
                                                &bus_monitor_reader, NULL};

const npuprof_table_ops soc_910b_tables = {sizeof soc_910b_tables, readers};
