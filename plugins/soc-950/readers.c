/*
 * The samples of each die, the ports of the unified bus, and the list of all the chip's readers.
 *
 * Samples: stars_qos_bean.py, sio_bean.py, stars_chip_trans_v6_bean.py and low_power_bean.py, under
 * analysis/profiling_bean/stars/ in Ascend/msprof.
 * Ports: analysis/msparser/hardware/ub_parser.py in Ascend/msprof.
 */
#include "readers.h"
#include "parts.h"

#include <npuprof/chip/soc-samples.h>

enum {
    DIE_CLOCKS = NPUPROF_SOC_TABLE_COUNT,
    DIE_LINKS
};

static const npuprof_column clock_columns[] = {NPUPROF_TIME_COLUMN, NPUPROF_DEVICE_COLUMN,
                                               NPUPROF_COLUMN("die", INTEGER, NONE, LANE),
                                               NPUPROF_COLUMN("mhz", INTEGER, MHZ, MEASURE)};
static const npuprof_column link_columns[] = {NPUPROF_TIME_COLUMN, NPUPROF_DEVICE_COLUMN,
                                              NPUPROF_COLUMN("die", INTEGER, NONE, LANE),
                                              NPUPROF_COLUMN("write", UNSIGNED, NONE, MEASURE),
                                              NPUPROF_COLUMN("read", UNSIGNED, NONE, MEASURE)};
static const npuprof_table die_tables[] = {{NPUPROF_TABLE("die_frequencies", clock_columns)},
                                           {NPUPROF_TABLE("die_link_samples", link_columns)}};

static const npuprof_field clock_database[] = {{"deviceId INTEGER", "device"},
                                               {"timestampNs NUMERIC", "time_ns"},
                                               {"freq INTEGER", "mhz"},
                                               {"dieId NUMERIC", "die"}};
static const npuprof_field clock_series[] = {{"MHz", "mhz"}};
static const npuprof_field link_writes[] = {{"U-Die{die}", "write"}};
static const npuprof_field link_reads[] = {{"U-Die{die}", "read"}};

#define LINK_COUNTER(name, fields)                                                                 \
    NPUPROF_DEVICE_COUNTER("die_link_samples", name, fields, "Stars Chip Trans",                   \
                           NPUPROF_LAYER_CHIP_LINKS)

static const npuprof_view die_views[] = {
    {NPUPROF_WHOLE_TABLE(CSV, "die_frequencies", "die_frequency")},
    {NPUPROF_VIEW(DATABASE, "die_frequencies", "AICORE_FREQ", clock_database)},
    {NPUPROF_DEVICE_COUNTER("die_frequencies", "'AI Core Freq Die {die}'", clock_series,
                            "AI Core Freq", LAYER_CORE_CLOCK)},
    {NPUPROF_WHOLE_TABLE(CSV, "die_link_samples", "die_trans")},
    {NPUPROF_WHOLE_TABLE(DATABASE, "die_link_samples", "DIE_TRANS")},
    {LINK_COUNTER("'PCIE Write Bandwidth'", link_writes)},
    {LINK_COUNTER("'PCIE Read Bandwidth'", link_reads)},
};

static bool open_die_samples(npuprof_reading *reading)
{
    for (size_t i = 0; i < sizeof die_tables / sizeof *die_tables; i++)
        reading->declare(reading, &die_tables[i]);
    for (size_t i = 0; i < sizeof die_views / sizeof *die_views; i++)
        reading->add_view(reading, &die_views[i]);
    return npuprof_open_soc_samples(reading);
}

static npuprof_cell unless_all_ones(uint64_t value)
{
    return value == UINT64_MAX ? npuprof_unknown() : npuprof_integer((int64_t)value);
}

static const char *feed_die_sample(npuprof_reading *reading, const void *record, size_t size)
{
    static const char *const sio_dies[] = {"D-DIE0", "D-DIE1", "U-DIE0", "U-DIE1"};
    const uint8_t *bytes = record;
    int64_t ns = npuprof_soc_sample_time(reading, record);
    unsigned die = soc_950_die(record);
    npuprof_cell cells[5] = {npuprof_integer(ns), reading->device, npuprof_integer(die)};
    switch (bytes[0] & 0x3f) {
    case NPUPROF_SOC_QOS:
        npuprof_add_qos_sample(reading, ns, cells[2], bytes + 32, 8);
        return NULL;
    case NPUPROF_SOC_SIO:
        return npuprof_add_sio_sample(reading, ns, die, die < 4 ? sio_dies[die] : NULL, bytes + 28,
                                      bytes + 48);
    case NPUPROF_SOC_LINK:
        cells[3] = unless_all_ones(npuprof_u64(record, 16));
        cells[4] = unless_all_ones(npuprof_u64(record, 24));
        reading->add_row(reading, DIE_LINKS, cells);
        return NULL;
    case NPUPROF_SOC_POWER:
        cells[3] = npuprof_integer(soc_950_die_mhz(record));
        if (cells[3].integer)
            reading->add_row(reading, DIE_CLOCKS, cells);
        return NULL;
    default:
        return npuprof_feed_soc_sample(reading, record, size);
    }
}

static const npuprof_reader die_sample_reader = {NPUPROF_SOC_SAMPLE_READER,
                                                 .open = open_die_samples, .feed = feed_die_sample};

/* A port's record has its rates in MB/s. */

static int64_t port_time(npuprof_reading *reading, const void *record)
{
    return reading->unix_ns(reading, NPUPROF_CLOCK_DEVICE_ELAPSED, npuprof_u64(record, 8) * 1000);
}

static const char *feed_port(npuprof_reading *reading, const void *record, size_t size)
{
    (void)size;
    const npuprof_cell cells[] = {
        npuprof_integer(port_time(reading, record)),
        reading->device,
        npuprof_integer(npuprof_u16(record, 4)),
        npuprof_integer((int64_t)npuprof_u64(record, 16)),
        npuprof_integer((int64_t)npuprof_u64(record, 24)),
    };
    reading->add_row(reading, 0, cells);
    return NULL;
}

static const npuprof_column port_columns[] = {
    NPUPROF_TIME_COLUMN,
    NPUPROF_DEVICE_COLUMN,
    NPUPROF_COLUMN("port", INTEGER, NONE, LANE),
    NPUPROF_COLUMN("rx_mb_per_s", UNSIGNED, NONE, MEASURE),
    NPUPROF_COLUMN("tx_mb_per_s", UNSIGNED, NONE, MEASURE),
};
static const npuprof_table port_tables[] = {{NPUPROF_TABLE("ub_samples", port_columns)}};
static const npuprof_field port_csv[] = {
    NPUPROF_DEVICE_FIELD,
    {"PortId", "port"},
    {"TimeStamp", "time_ns", NPUPROF_STYLE_TIME},
    {"UBRxPortBandWidth(MB/s)", "rx_mb_per_s"},
    {"UBTxPortBandWidth(MB/s)", "tx_mb_per_s"},
};
static const npuprof_field port_database[] = {
    {"deviceId NUMERIC", "device"},        {"portId NUMERIC", "port"},
    {"timestampNs NUMERIC", "time_ns"},    {"rxUdmaBind NUMERIC", "rx_mb_per_s"},
    {"txUdmaBind NUMERIC", "tx_mb_per_s"},
};
static const npuprof_field port_series[] = {{"bandwidth_rx(MB/s)", "rx_mb_per_s"},
                                            {"bandwidth_tx(MB/s)", "tx_mb_per_s"}};
static const npuprof_view port_views[] = {
    {NPUPROF_VIEW(CSV, "ub_samples", "ub", port_csv)},
    {NPUPROF_VIEW(DATABASE, "ub_samples", "UB", port_database)},
    {NPUPROF_DEVICE_COUNTER(
        "ub_samples",
        "'UB Port00{port}' if port<10 | 'UB Port0{port}' if port<100 | 'UB Port{port}'",
        port_series, "Ub", LAYER_UNIFIED_BUS)},
};

static const npuprof_reader port_reader = {
    .size = sizeof(npuprof_reader),
    .stream = "ub.data",
    .record_size = 128,
    NPUPROF_TABLES(port_tables),
    NPUPROF_VIEWS(port_views),
    .feed = feed_port,
    .time_of = port_time,
};

static const npuprof_reader *const readers[] = {
    NPUPROF_CHIP_READERS,
    &die_sample_reader,
    &port_reader,
    &ccu_instruction_reader,
    &ccu_channel_reader,
    &ccu_launch_reader,
    &ccu_wait_reader,
    &ccu_group_reader,
    &ccu_step_reader,
    &task_part_reader,
    &outer_block_reader,
    &pipe_reader,
    NULL,
};

const npuprof_table_ops soc_950_tables = {sizeof soc_950_tables, readers};
