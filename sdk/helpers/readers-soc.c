/*
 * Samples of the SoC: the links between dies and chips, the accelerators, QoS and voltages.
 *
 * Samples: sio_bean.py, acc_pmu.py, stars_chip_trans_bean.py and inter_soc.py, under
 * analysis/profiling_bean/stars/ in Ascend/msprof.
 * QoS and voltages: msparser/hardware/qos_parser.py and
 * profiling_bean/struct_info/lpm_info_bean.py, under analysis/ in Ascend/msprof.
 */
#include "readers.h"

#include <npuprof/chip/soc-samples.h>

enum {
    SIO,
    ACCELERATORS,
    ACCELERATOR_PEAKS,
    LINKS,
    LEVELS,
    QOS
};

enum {
    MAX_DIES = 8,
    SIO_CHANNELS = 4, /* Requests, responses, snoops and data. */
    ACCELERATOR_LEVELS = 4,
    MAX_QOS_STREAMS = 10,
    LINK_PA = 63,
    LINK_PCIE = 34,
};

typedef struct {
    npuprof_cell qos_streams[MAX_QOS_STREAMS];
    size_t qos_stream_count;
    int64_t sio_ns[MAX_DIES]; /* The time of each die's last sample, or 0. */
    uint64_t sio_interval_ns;
    int64_t peak_ns; /* 0 while no accelerator's sample is waiting for those of the others. */
    uint64_t peaks[ACCELERATOR_LEVELS];
} Soc;

_Static_assert(sizeof(Soc) <= NPUPROF_SOC_STATE_SIZE, "the public size must hold the state");

bool npuprof_open_soc_samples(npuprof_reading *reading)
{
    Soc *soc = reading->state;
    const char *names = reading->metadata(reading, "qosEvents");
    while (names && *names && soc->qos_stream_count < MAX_QOS_STREAMS) {
        size_t length = strcspn(names, ",");
        soc->qos_streams[soc->qos_stream_count++] = reading->text(reading, names, length);
        names += length + (names[length] == ',');
    }
    return true;
}

size_t npuprof_measure_soc_sample(npuprof_reading *reading, const void *bytes, size_t available)
{
    (void)reading;
    return npuprof_measure_stars(bytes, available, NPUPROF_SOC_SAMPLE_SIZE);
}

int64_t npuprof_soc_sample_time(npuprof_reading *reading, const void *record)
{
    return reading->unix_ns(reading, NPUPROF_CLOCK_DEVICE_TICKS, npuprof_u64(record, 8));
}

const char *npuprof_add_sio_sample(npuprof_reading *reading, int64_t ns, unsigned die,
                                   const char *die_name, const void *received, const void *sent)
{
    Soc *soc = reading->state;
    if (die >= MAX_DIES || !die_name)
        return "an SIO sample has an impossible die";
    double seconds = npuprof_sample_seconds(reading, &soc->sio_interval_ns, soc->sio_ns[die], ns);
    npuprof_cell cells[3 + 2 * SIO_CHANNELS] = {npuprof_integer(ns), reading->device,
                                                npuprof_text(reading, die_name)};
    for (size_t i = 0; i < SIO_CHANNELS; i++) {
        cells[3 + i] = npuprof_real(npuprof_u32(received, 4 * i) / seconds);
        cells[3 + SIO_CHANNELS + i] = npuprof_real(npuprof_u32(sent, 4 * i) / seconds);
    }
    if (isfinite(seconds))
        reading->add_row(reading, SIO, cells);
    soc->sio_ns[die] = ns;
    return NULL;
}

void npuprof_add_qos_sample(npuprof_reading *reading, int64_t ns, npuprof_cell die,
                            const void *rates, size_t count)
{
    const Soc *soc = reading->state;
    for (size_t i = 0; i < count && i < soc->qos_stream_count; i++) {
        const npuprof_cell cells[] = {npuprof_integer(ns), reading->device, die,
                                      soc->qos_streams[i],
                                      npuprof_integer((int64_t)npuprof_u32(rates, 4 * i) << 20)};
        reading->add_row(reading, QOS, cells);
    }
}

static void add_peaks(npuprof_reading *reading)
{
    Soc *soc = reading->state;
    npuprof_cell cells[2 + ACCELERATOR_LEVELS] = {npuprof_integer(soc->peak_ns), reading->device};
    for (size_t i = 0; i < ACCELERATOR_LEVELS; i++)
        cells[2 + i] = npuprof_integer((int64_t)soc->peaks[i]);
    if (soc->peak_ns)
        reading->add_row(reading, ACCELERATOR_PEAKS, cells);
    soc->peak_ns = 0;
    memset(soc->peaks, 0, sizeof soc->peaks);
}

static void add_accelerator(npuprof_reading *reading, int64_t ns, const void *record)
{
    Soc *soc = reading->state;
    if (ns != soc->peak_ns)
        add_peaks(reading);
    soc->peak_ns = ns;
    npuprof_cell cells[3 + ACCELERATOR_LEVELS] = {npuprof_integer(ns), reading->device,
                                                  npuprof_integer(npuprof_u16(record, 18))};
    for (size_t i = 0; i < ACCELERATOR_LEVELS; i++) {
        uint64_t level = npuprof_u64(record, 32 + 8 * i);
        cells[3 + i] = npuprof_integer((int64_t)level);
        if (level > soc->peaks[i])
            soc->peaks[i] = level;
    }
    reading->add_row(reading, ACCELERATORS, cells);
}

static void add_link(npuprof_reading *reading, int64_t ns, const void *record)
{
    unsigned kind = npuprof_u16(record, 0) >> 10;
    if (kind != LINK_PA && kind != LINK_PCIE)
        return;
    const npuprof_cell cells[] = {
        npuprof_integer(ns),
        reading->device,
        npuprof_text(reading, kind == LINK_PA ? "PA" : "PCIe"),
        npuprof_integer(npuprof_u16(record, 18) & 0x3f),
        npuprof_integer((int64_t)npuprof_u64(record, 32)),
        npuprof_integer((int64_t)npuprof_u64(record, 40)),
    };
    reading->add_row(reading, LINKS, cells);
}

/* The vendor's decoder and its timeline name the two the other way round. This is the timeline's.
 */
static void add_levels(npuprof_reading *reading, int64_t ns, const void *record)
{
    unsigned bits = npuprof_u16(record, 32);
    const npuprof_cell cells[] = {npuprof_integer(ns), reading->device, npuprof_integer(bits & 7),
                                  npuprof_integer(bits >> 3 & 0xff)};
    reading->add_row(reading, LEVELS, cells);
}

const char *npuprof_feed_soc_sample(npuprof_reading *reading, const void *record, size_t size)
{
    (void)size;
    static const char *const dies[] = {"die 0", "die 1"};
    const uint8_t *bytes = record;
    int64_t ns = npuprof_soc_sample_time(reading, record);
    unsigned die = npuprof_u16(record, 18);
    switch (bytes[0] & 0x3f) {
    case NPUPROF_SOC_SIO:
        return npuprof_add_sio_sample(reading, ns, die, die < COUNT_OF(dies) ? dies[die] : NULL,
                                      bytes + 32, bytes + 48);
    case NPUPROF_SOC_ACCELERATOR:
        add_accelerator(reading, ns, record);
        return NULL;
    case NPUPROF_SOC_LINK:
        add_link(reading, ns, record);
        return NULL;
    case NPUPROF_SOC_LEVELS:
        add_levels(reading, ns, record);
        return NULL;
    default:
        return NULL;
    }
}

void npuprof_end_soc_samples(npuprof_reading *reading)
{
    Soc *soc = reading->state;
    add_peaks(reading);
    memset(soc->sio_ns, 0, sizeof soc->sio_ns);
}

// clang-format off
#define LEVEL_COLUMN(key) NPUPROF_COLUMN(key, UNSIGNED, NONE, MEASURE)
#define ACCELERATOR_COLUMNS \
    LEVEL_COLUMN("write_bandwidth"), LEVEL_COLUMN("read_bandwidth"), \
    LEVEL_COLUMN("write_ost"), LEVEL_COLUMN("read_ost")
#define SIO_FIGURES(X) \
    X(req_rx, "rxReq"), X(rsp_rx, "rxRsp"), X(snp_rx, "rxSnp"), X(dat_rx, "rxDat"), \
    X(req_tx, "txReq"), X(rsp_tx, "txRsp"), X(snp_tx, "txSnp"), X(dat_tx, "txDat")
#define SIO_COLUMN(key, name) RATE_COLUMN(#key)
#define SIO_FIELD(key, name) {name " NUMERIC", #key}
#define SIO_SERIES(key, name) key[] = {{"{die}", #key IN_MB}}
#define SIO_COUNTER(key, name) {NPUPROF_DEVICE_COUNTER("sio_samples", "'" #key "'", key, "SIO", LAYER_SIO)}
#define PEAK_COUNTER(key) \
    {NPUPROF_DEVICE_COUNTER("accelerator_peaks", "'" #key "'", key, "Acc PMU", LAYER_ACCELERATORS)}
#define LINK_COUNTER(name, fields, link) \
    {NPUPROF_DEVICE_COUNTER("chip_link_samples", "'" name "'", fields, "Stars Chip Trans", \
                    NPUPROF_LAYER_CHIP_LINKS), .where = "link='" link "'"}
#define LEVEL_COUNTER(name, fields) \
    {NPUPROF_DEVICE_COUNTER("soc_levels", "'" name "'", fields, "Stars Soc Info", LAYER_SOC_LEVELS)}
// clang-format on

static const npuprof_column sio_columns[] = {NPUPROF_TIME_COLUMN, NPUPROF_DEVICE_COLUMN,
                                             NPUPROF_COLUMN("die", TEXT, NONE, LANE),
                                             SIO_FIGURES(SIO_COLUMN)};
static const npuprof_column accelerator_columns[] = {
    NPUPROF_TIME_COLUMN, NPUPROF_DEVICE_COLUMN, NPUPROF_COLUMN("accelerator", INTEGER, NONE, LANE),
    ACCELERATOR_COLUMNS};
static const npuprof_column peak_columns[] = {NPUPROF_TIME_COLUMN, NPUPROF_DEVICE_COLUMN,
                                              ACCELERATOR_COLUMNS};
static const npuprof_column link_columns[] = {
    NPUPROF_TIME_COLUMN,
    NPUPROF_DEVICE_COLUMN,
    NPUPROF_COLUMN("link", TEXT, NONE, NAME),
    NPUPROF_COLUMN("id", INTEGER, NONE, LANE),
    LEVEL_COLUMN("rx_or_write"),
    LEVEL_COLUMN("tx_or_read"),
};
static const npuprof_column level_columns[] = {NPUPROF_TIME_COLUMN, NPUPROF_DEVICE_COLUMN,
                                               LEVEL_COLUMN("l2_buffer"), LEVEL_COLUMN("mata")};
static const npuprof_column qos_columns[] = {
    NPUPROF_TIME_COLUMN,
    NPUPROF_DEVICE_COLUMN,
    NPUPROF_COLUMN("die", INTEGER, NONE, NONE),
    NPUPROF_COLUMN("stream", TEXT, NONE, LANE),
    NPUPROF_COLUMN("bandwidth", INTEGER, BYTES_PER_S, MEASURE),
};

const npuprof_table npuprof_soc_sample_tables[] = {
    [SIO] = {NPUPROF_TABLE("sio_samples", sio_columns)},
    [ACCELERATORS] = {NPUPROF_TABLE("accelerator_samples", accelerator_columns)},
    [ACCELERATOR_PEAKS] = {NPUPROF_TABLE("accelerator_peaks", peak_columns)},
    [LINKS] = {NPUPROF_TABLE("chip_link_samples", link_columns)},
    [LEVELS] = {NPUPROF_TABLE("soc_levels", level_columns)},
    [QOS] = {NPUPROF_TABLE("qos_samples", qos_columns)},
};

static const npuprof_field sio_database[] = {{"deviceId NUMERIC", "device"},
                                             {"name NUMERIC", "die", NPUPROF_STYLE_STRING_ID},
                                             {"timestampNs NUMERIC", "time_ns"},
                                             SIO_FIGURES(SIO_FIELD)};
static const npuprof_field accelerator_database[] = {
    {"accId INTEGER", "accelerator"},
    {"readBwLevel INTEGER", "read_bandwidth"},
    {"writeBwLevel INTEGER", "write_bandwidth"},
    {"readOstLevel INTEGER", "read_ost"},
    {"writeOstLevel INTEGER", "write_ost"},
    {"timestampNs NUMERIC", "time_ns"},
    {"deviceId INTEGER", "device"},
};
static const npuprof_field level_database[] = {{"l2BufferBwLevel INTEGER", "l2_buffer"},
                                               {"mataBwLevel INTEGER", "mata"},
                                               {"timestampNs NUMERIC", "time_ns"},
                                               {"deviceId INTEGER", "device"}};
static const npuprof_field qos_database[] = {
    {"deviceId INTEGER", "device"},
    {"eventName NUMERIC", "'QoS {stream}'", NPUPROF_STYLE_STRING_ID},
    {"bandwidth NUMERIC", "bandwidth"},
    {"timestampNs NUMERIC", "time_ns"},
    {"dieId NUMERIC", "die | -1"},
};

static const npuprof_field SIO_FIGURES(SIO_SERIES);
static const npuprof_field read_bandwidth[] = {{"value", "read_bandwidth"}};
static const npuprof_field write_bandwidth[] = {{"value", "write_bandwidth"}};
static const npuprof_field read_ost[] = {{"value", "read_ost"}};
static const npuprof_field write_ost[] = {{"value", "write_ost"}};
static const npuprof_field pa_rx[] = {{"PA Link Rx", "rx_or_write"}, {"PA Link ID", "id"}};
static const npuprof_field pa_tx[] = {{"PA Link Tx", "tx_or_read"}, {"PA Link ID", "id"}};
static const npuprof_field pcie_write[] = {{"PCIE Write Bandwidth", "rx_or_write"},
                                           {"PCIE ID", "id"}};
static const npuprof_field pcie_read[] = {{"PCIE Read Bandwidth", "tx_or_read"}, {"PCIE ID", "id"}};
static const npuprof_field l2_level[] = {{"L2 Buffer Bw Level", "l2_buffer"}};
static const npuprof_field mata_level[] = {{"Mata Bw Level", "mata"}};
static const npuprof_field qos_series[] = {{"bandwidth(MB/s)", "bandwidth" IN_MB, .when = "!die?"},
                                           {"die {die}", "bandwidth" IN_MB, .when = "die?"}};

const npuprof_view npuprof_soc_sample_views[] = {
    {NPUPROF_WHOLE_TABLE(CSV, "sio_samples", "sio")},
    {NPUPROF_VIEW(DATABASE, "sio_samples", "SIO", sio_database)},
    SIO_FIGURES(SIO_COUNTER),

    {NPUPROF_WHOLE_TABLE(CSV, "accelerator_samples", "acc_pmu")},
    {NPUPROF_VIEW(DATABASE, "accelerator_samples", "ACC_PMU", accelerator_database)},
    PEAK_COUNTER(read_bandwidth),
    PEAK_COUNTER(write_bandwidth),
    PEAK_COUNTER(read_ost),
    PEAK_COUNTER(write_ost),

    {NPUPROF_WHOLE_TABLE(CSV, "chip_link_samples", "chip_trans")},
    {NPUPROF_WHOLE_TABLE(DATABASE, "chip_link_samples", "CHIP_TRANS")},
    LINK_COUNTER("PA Link Rx", pa_rx, "PA"),
    LINK_COUNTER("PA Link Tx", pa_tx, "PA"),
    LINK_COUNTER("PCIE Write Bandwidth", pcie_write, "PCIe"),
    LINK_COUNTER("PCIE Read Bandwidth", pcie_read, "PCIe"),

    {NPUPROF_WHOLE_TABLE(CSV, "soc_levels", "soc_bandwidth_level")},
    {NPUPROF_VIEW(DATABASE, "soc_levels", "SOC_BANDWIDTH_LEVEL", level_database)},
    LEVEL_COUNTER("L2 Buffer Bw Level", l2_level),
    LEVEL_COUNTER("Mata Bw Level", mata_level),

    {NPUPROF_WHOLE_TABLE(CSV, "qos_samples", "qos")},
    {NPUPROF_VIEW(DATABASE, "qos_samples", "QOS", qos_database)},
    {NPUPROF_DEVICE_COUNTER("qos_samples", "'QoS {stream}'", qos_series, "QoS", LAYER_QOS)},
};

const npuprof_reader npuprof_soc_sample_reader = {
    NPUPROF_SOC_SAMPLE_READER, .open = npuprof_open_soc_samples, .feed = npuprof_feed_soc_sample};

/* Where the scheduler does not sample QoS, it has a stream of its own. */

static int64_t qos_time(npuprof_reading *reading, const void *record)
{
    return reading->unix_ns(reading, NPUPROF_CLOCK_DEVICE_TICKS, npuprof_u64(record, 16));
}

/* Without their names the rates mean nothing, and the stream is listed as not decoded. */
static bool open_qos(npuprof_reading *reading)
{
    return npuprof_open_soc_samples(reading) && ((const Soc *)reading->state)->qos_stream_count;
}

static const char *feed_qos(npuprof_reading *reading, const void *record, size_t size)
{
    (void)size;
    npuprof_add_qos_sample(reading, qos_time(reading, record), npuprof_unknown(),
                           (const uint8_t *)record + 24, MAX_QOS_STREAMS);
    return NULL;
}

const npuprof_reader npuprof_qos_reader = {
    .size = sizeof(npuprof_reader),
    .stream = "qos.data",
    .record_size = 64,
    .state_size = sizeof(Soc),
    NPUPROF_TABLES(npuprof_soc_sample_tables),
    NPUPROF_VIEWS(npuprof_soc_sample_views),
    .open = open_qos,
    .feed = feed_qos,
    .time_of = qos_time,
};

/* Voltages share their stream with the core clock. A record lists the changes of one of them. */

static const char *feed_voltages(npuprof_reading *reading, const void *record, size_t size)
{
    static const char *const rails[] = {NULL, "Aicore Voltage", "Bus Voltage"};
    enum {
        ENTRY_SIZE = 16
    };
    uint32_t count = npuprof_u32(record, 0);
    uint32_t rail = npuprof_u32(record, 4);
    if (count > size / ENTRY_SIZE || rail >= COUNT_OF(rails))
        return "a frequency record has an impossible count or kind";
    for (size_t i = 0; rails[rail] && i < count; i++) {
        const uint8_t *entry = (const uint8_t *)record + 8 + ENTRY_SIZE * i;
        int64_t ns = reading->unix_ns(reading, NPUPROF_CLOCK_DEVICE_TICKS, npuprof_u64(entry, 0));
        /* Changes may long predate the capture. The last of those holds at its start. */
        if (i + 1 < count && reading->unix_ns(reading, NPUPROF_CLOCK_DEVICE_TICKS,
                                              npuprof_u64(entry, ENTRY_SIZE)) <= reading->begin_ns)
            continue;
        const npuprof_cell cells[] = {
            npuprof_integer(ns < reading->begin_ns ? reading->begin_ns : ns), reading->device,
            npuprof_text(reading, rails[rail]), npuprof_integer(npuprof_u32(entry, 8))};
        reading->add_row(reading, 0, cells);
    }
    return NULL;
}

static const npuprof_column voltage_columns[] = {
    NPUPROF_TIME_COLUMN, NPUPROF_DEVICE_COLUMN, NPUPROF_COLUMN("rail", TEXT, NONE, LANE),
    NPUPROF_COLUMN("millivolts", INTEGER, NONE, MEASURE)};
static const npuprof_table voltage_tables[] = {{NPUPROF_TABLE("voltages", voltage_columns)}};
static const npuprof_field voltage_series[] = {{"mV", "millivolts"}};
static const npuprof_view voltage_views[] = {
    {NPUPROF_WHOLE_TABLE(CSV, "voltages", "voltage")},
    {NPUPROF_WHOLE_TABLE(DATABASE, "voltages", "VOLTAGE")},
    {NPUPROF_DEVICE_COUNTER("voltages", "rail", voltage_series, "Voltage Info", LAYER_VOLTAGES)}};

const npuprof_reader npuprof_voltage_reader = {
    .size = sizeof(npuprof_reader),
    .stream = "lpmInfoConv.data",
    .record_size = 888,
    NPUPROF_TABLES(voltage_tables),
    NPUPROF_VIEWS(voltage_views),
    .feed = feed_voltages,
};
