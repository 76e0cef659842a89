/*
 * The device's network: its ports' Ethernet and RoCE traffic, and the totals of its adapter.
 *
 * Layouts: nic_parser.py, roce_parser.py and netdev_stats_parser.py, under
 * analysis/msparser/hardware/ in Ascend/msprof.
 */
#include "readers.h"

enum {
    SAMPLES,
    SUMMARY
};

/* A port's line has a time, the link's speed, these for each direction, and perhaps the port. */
enum {
    PACKET_RATE,
    BYTE_RATE,
    PACKETS,
    BYTES,
    ERRORS,
    DROPS,
    FIGURE_COUNT
};
enum {
    RECEIVED,
    SENT,
    DIRECTION_COUNT
};
enum {
    SPEED_AT = 0,
    FIGURES_AT = 1,
    PORT_AT = FIGURES_AT + DIRECTION_COUNT * FIGURE_COUNT,
    MAX_PORTS = 64,
    /* The share of the link's speed in use, and the shares of packets with errors and drops. */
    SHARE_COUNT = 3,
};

typedef struct {
    int64_t first_ns; /* The time of the first line that the window keeps; 0 if there was none. */
    int64_t last_ns;  /* 0 after a gap. */
    uint64_t last[PORT_AT + 1];
    /* Sums over the intervals in which no total fell. */
    double seconds;
    double increases[DIRECTION_COUNT][FIGURE_COUNT];
} Port;

typedef struct {
    Port ports[MAX_PORTS];
} Network;

/* The speed is in Mbit/s, which the vendor's analyzer takes as 2^20 bits. */
static double link_share(double bytes_per_s, uint64_t speed)
{
    return 8 * bytes_per_s / ((double)speed * MB);
}

static void add_interval(Port *port, int64_t ns, const uint64_t *numbers)
{
    double increases[DIRECTION_COUNT][FIGURE_COUNT] = {{0}};
    for (size_t way = 0; way < DIRECTION_COUNT; way++) {
        for (size_t figure = PACKETS; figure < FIGURE_COUNT; figure++) {
            size_t at = FIGURES_AT + way * FIGURE_COUNT + figure;
            if (numbers[at] < port->last[at])
                return;
            increases[way][figure] =
                port->increases[way][figure] + (double)(numbers[at] - port->last[at]);
        }
    }
    memcpy(port->increases, increases, sizeof increases);
    port->seconds += seconds_between(port->last_ns, ns);
}

static void add_port_sample(npuprof_reading *reading, int64_t ns, const uint64_t *numbers)
{
    npuprof_cell cells[4 + DIRECTION_COUNT * (FIGURE_COUNT + SHARE_COUNT)] = {
        npuprof_integer(ns), reading->device, npuprof_integer((int64_t)numbers[PORT_AT]),
        npuprof_real((double)numbers[SPEED_AT])};
    npuprof_cell *cell = cells + 4;
    for (size_t way = 0; way < DIRECTION_COUNT; way++) {
        const uint64_t *figures = numbers + FIGURES_AT + way * FIGURE_COUNT;
        for (size_t figure = 0; figure < FIGURE_COUNT; figure++)
            *cell++ = npuprof_integer((int64_t)figures[figure]);
        *cell++ = npuprof_real(link_share((double)figures[BYTE_RATE], numbers[SPEED_AT]));
        *cell++ = npuprof_real((double)figures[ERRORS] / (double)figures[PACKETS]);
        *cell++ = npuprof_real((double)figures[DROPS] / (double)figures[PACKETS]);
    }
    reading->add_row(reading, SAMPLES, cells);
}

static const char *feed_port(npuprof_reading *reading, const void *record, size_t size)
{
    (void)size;
    const char *line = record;
    int64_t ns;
    uint64_t numbers[PORT_AT + 1] = {0};
    if (npuprof_is_heading(line))
        return NULL;
    if (!npuprof_read_sampler_time(reading, &line, &ns) ||
        npuprof_read_numbers(&line, numbers, PORT_AT + 1) < PORT_AT ||
        numbers[PORT_AT] >= MAX_PORTS)
        return "a network line is not a time, 13 numbers and a port";
    add_port_sample(reading, ns, numbers);
    if (!npuprof_keeps_time(reading, ns))
        return NULL;
    Port *port = &((Network *)reading->state)->ports[numbers[PORT_AT]];
    if (port->last_ns && ns > port->last_ns)
        add_interval(port, ns, numbers);
    if (!port->first_ns)
        port->first_ns = ns;
    port->last_ns = ns;
    memcpy(port->last, numbers, sizeof numbers);
    return NULL;
}

static void forget_ports(npuprof_reading *reading)
{
    for (size_t i = 0; i < MAX_PORTS; i++)
        ((Network *)reading->state)->ports[i].last_ns = 0;
}

static void finish_ports(npuprof_reading *reading)
{
    for (int64_t id = 0; id < MAX_PORTS; id++) {
        const Port *port = &((const Network *)reading->state)->ports[id];
        npuprof_cell cells[4 + DIRECTION_COUNT * (1 + SHARE_COUNT)] = {
            npuprof_integer(port->first_ns), reading->device, npuprof_integer(id),
            npuprof_real((double)port->last[SPEED_AT])};
        npuprof_cell *cell = cells + 4;
        for (size_t way = 0; way < DIRECTION_COUNT; way++) {
            const double *sums = port->increases[way];
            *cell++ = npuprof_real(sums[PACKETS] / port->seconds);
            *cell++ = npuprof_real(link_share(sums[BYTES] / port->seconds, port->last[SPEED_AT]));
            *cell++ = npuprof_real(sums[ERRORS] / sums[PACKETS]);
            *cell++ = npuprof_real(sums[DROPS] / sums[PACKETS]);
        }
        if (port->first_ns)
            reading->add_row(reading, SUMMARY, cells);
    }
}

// clang-format off
#define PORT_COLUMNS \
    NPUPROF_DEVICE_COLUMN, NPUPROF_COLUMN("port", INTEGER, NONE, LANE), \
    NPUPROF_COLUMN("link_speed", REAL, NONE, NONE)
#define SHARE_COLUMNS(way) \
    NPUPROF_COLUMN(way "_utilization", REAL, RATIO, MEASURE), \
    NPUPROF_COLUMN(way "_error_rate", REAL, RATIO, MEASURE), \
    NPUPROF_COLUMN(way "_drop_rate", REAL, RATIO, MEASURE)
#define SAMPLE_COLUMNS(way) \
    NPUPROF_COLUMN(way "_packets_per_s", UNSIGNED, NONE, MEASURE), \
    NPUPROF_COLUMN(way "_bytes_per_s", UNSIGNED, BYTES_PER_S, MEASURE), \
    NPUPROF_COLUMN(way "_packets", UNSIGNED, COUNT, NONE), \
    NPUPROF_COLUMN(way "_bytes", UNSIGNED, BYTES, NONE), \
    NPUPROF_COLUMN(way "_errors", UNSIGNED, COUNT, NONE), \
    NPUPROF_COLUMN(way "_drops", UNSIGNED, COUNT, NONE), SHARE_COLUMNS(way)
#define SUMMARY_COLUMNS(way) \
    NPUPROF_COLUMN(way "_packets_per_s", REAL, NONE, MEASURE), SHARE_COLUMNS(way)
#define CSV_FIELDS(way, title) \
    {title " Bandwidth efficiency(%)", way "_utilization * 100"}, \
    {way "Packet/s", way "_packets_per_s"}, \
    {way "Error rate(%)", way "_error_rate * 100"}, \
    {way "Dropped rate(%)", way "_drop_rate * 100"}
#define DATABASE_FIELDS(way) \
    {way "PacketRate NUMERIC", way "_packets_per_s"}, {way "ByteRate NUMERIC", way "_bytes_per_s"}, \
    {way "Packets INTEGER", way "_packets"}, {way "Bytes INTEGER", way "_bytes"}, \
    {way "Errors INTEGER", way "_errors"}, {way "Dropped INTEGER", way "_drops"}
#define SERIES(way, title) { \
    {title " Bandwidth Efficiency", way "_utilization"}, {title " Packets", way "_packets_per_s"}, \
    {title " Error Rate", way "_error_rate"}, {title " Dropped Rate", way "_drop_rate"}}
#define PORT_TABLES(name) { \
    {NPUPROF_TABLE(name "_samples", sample_columns)}, \
    {NPUPROF_TABLE(name "_summary", summary_columns)}}
#define PORT_VIEWS(name, table, group, layer) { \
    {NPUPROF_VIEW(CSV, name "_summary", name, port_csv)}, \
    {NPUPROF_VIEW(DATABASE, name "_samples", table, port_database)}, \
    {NPUPROF_DEVICE_COUNTER(name "_samples", "'Port {port}/Rx'", received, group, layer)}, \
    {NPUPROF_DEVICE_COUNTER(name "_samples", "'Port {port}/Tx'", sent, group, layer)}}
// clang-format on

static const npuprof_column sample_columns[] = {NPUPROF_TIME_COLUMN, PORT_COLUMNS,
                                                SAMPLE_COLUMNS("rx"), SAMPLE_COLUMNS("tx")};
static const npuprof_column summary_columns[] = {NPUPROF_COLUMN("first_ns", INTEGER, UNIX_NS, NONE),
                                                 PORT_COLUMNS, SUMMARY_COLUMNS("rx"),
                                                 SUMMARY_COLUMNS("tx")};
static const npuprof_field port_csv[] = {
    NPUPROF_DEVICE_FIELD,
    {"Timestamp(us)", "first_ns", NPUPROF_STYLE_TIME},
    {"Bandwidth(MB/s)", "link_speed"},
    CSV_FIELDS("rx", "Rx"),
    CSV_FIELDS("tx", "Tx"),
    {"funcId", "port"},
};
static const npuprof_field port_database[] = {
    DEVICE_AND_TIME_FIELDS,     {"bandwidth INTEGER", "link_speed * 1048576"},
    DATABASE_FIELDS("rx"),      DATABASE_FIELDS("tx"),
    {"funcId INTEGER", "port"},
};
static const npuprof_field received[] = SERIES("rx", "Rx");
static const npuprof_field sent[] = SERIES("tx", "Tx");
static const npuprof_table nic_tables[] = PORT_TABLES("nic");
static const npuprof_table roce_tables[] = PORT_TABLES("roce");
static const npuprof_view nic_views[] = PORT_VIEWS("nic", "NIC", "NIC", LAYER_NIC);
static const npuprof_view roce_views[] = PORT_VIEWS("roce", "ROCE", "RoCE", LAYER_ROCE);

#define PORT_READER                                                                                \
    .size = sizeof(npuprof_reader), .flags = NPUPROF_READER_LINES, .state_size = sizeof(Network),  \
    .feed = feed_port, .gap = forget_ports, .finish = finish_ports

const npuprof_reader npuprof_nic_reader = {PORT_READER, .stream = "nic.data",
                                           NPUPROF_TABLES(nic_tables), NPUPROF_VIEWS(nic_views)};
const npuprof_reader npuprof_roce_reader = {PORT_READER, .stream = "roce.data",
                                            NPUPROF_TABLES(roce_tables), NPUPROF_VIEWS(roce_views)};

/* The adapter's running totals, which the vendor's collector reads on the host's clock. */

enum {
    TOTAL_COUNT = 15,
    /* A bit for each total whose column is followed by one for its rate. */
    TOTALS_WITH_RATE = 1 << 2 | 1 << 3 | 1 << 13 | 1 << 14,
};

// clang-format off
#define ADAPTER_FIGURES(TOTAL, RATE) \
    TOTAL("mac_tx_pauses", "macTxPfcPkt"), TOTAL("mac_rx_pauses", "macRxPfcPkt"), \
    TOTAL("mac_tx_bytes", "macTxByte"), RATE("mac_tx", "macTxBandwidth"), \
    TOTAL("mac_rx_bytes", "macRxByte"), RATE("mac_rx", "macRxBandwidth"), \
    TOTAL("mac_tx_bad_bytes", "macTxBadByte"), TOTAL("mac_rx_bad_bytes", "macRxBadByte"), \
    TOTAL("roce_tx_packets", "roceTxPkt"), TOTAL("roce_rx_packets", "roceRxPkt"), \
    TOTAL("roce_tx_errors", "roceTxErrPkt"), TOTAL("roce_rx_errors", "roceRxErrPkt"), \
    TOTAL("roce_tx_congestion", "roceTxCnpPkt"), TOTAL("roce_rx_congestion", "roceRxCnpPkt"), \
    TOTAL("roce_retries", "roceNewPktRty"), \
    TOTAL("nic_tx_bytes", "nicTxByte"), RATE("nic_tx", "nicTxBandwidth"), \
    TOTAL("nic_rx_bytes", "nicRxByte"), RATE("nic_rx", "nicRxBandwidth")
#define TOTAL_COLUMN(key, name) NPUPROF_COLUMN(key, UNSIGNED, COUNT, NONE)
#define ADAPTER_RATE_COLUMN(key, name) RATE_COLUMN(key)
#define TOTAL_FIELD(key, name) {name " INTEGER", key}
#define RATE_FIELD(key, name) {name " NUMERIC", key}
// clang-format on

static const npuprof_column adapter_columns[] = {
    NPUPROF_TIME_COLUMN, NPUPROF_DEVICE_COLUMN, ADAPTER_FIGURES(TOTAL_COLUMN, ADAPTER_RATE_COLUMN)};

typedef struct {
    int64_t last_ns;
    uint64_t totals[TOTAL_COUNT];
} Adapter;

static const char *feed_adapter(npuprof_reading *reading, const void *record, size_t size)
{
    (void)size;
    Adapter *adapter = reading->state;
    const char *line = record;
    uint64_t numbers[1 + TOTAL_COUNT];
    if (npuprof_is_heading(line))
        return NULL;
    if (npuprof_read_numbers(&line, numbers, 1 + TOTAL_COUNT) <= TOTAL_COUNT)
        return "an adapter's line is not a time and 15 totals";
    int64_t ns = reading->unix_ns(reading, NPUPROF_CLOCK_HOST_MONOTONIC, numbers[0]);
    npuprof_cell cells[COUNT_OF(adapter_columns)] = {npuprof_integer(ns), reading->device};
    npuprof_cell *cell = cells + 2;
    for (size_t i = 0; i < TOTAL_COUNT; i++) {
        uint64_t increase = numbers[1 + i] - adapter->totals[i];
        bool fell = numbers[1 + i] < adapter->totals[i];
        *cell++ = fell ? npuprof_unknown() : npuprof_integer((int64_t)increase);
        if (TOTALS_WITH_RATE >> i & 1)
            *cell++ =
                npuprof_real(fell ? NAN : (double)increase / seconds_between(adapter->last_ns, ns));
        adapter->totals[i] = numbers[1 + i];
    }
    if (adapter->last_ns && ns > adapter->last_ns)
        reading->add_row(reading, 0, cells);
    adapter->last_ns = ns;
    return NULL;
}

static void forget_adapter(npuprof_reading *reading)
{
    ((Adapter *)reading->state)->last_ns = 0;
}

static const npuprof_table adapter_tables[] = {{NPUPROF_TABLE("adapter_samples", adapter_columns)}};
static const npuprof_field adapter_database[] = {DEVICE_AND_TIME_FIELDS,
                                                 ADAPTER_FIGURES(TOTAL_FIELD, RATE_FIELD)};
static const npuprof_field adapter_series[] = {{"Tx(MB/s)", "mac_tx" IN_MB},
                                               {"Rx(MB/s)", "mac_rx" IN_MB}};
static const npuprof_view adapter_views[] = {
    {NPUPROF_WHOLE_TABLE(CSV, "adapter_samples", "netdev_stats")},
    {NPUPROF_VIEW(DATABASE, "adapter_samples", "NETDEV_STATS", adapter_database)},
    {NPUPROF_DEVICE_COUNTER("adapter_samples", "'MAC'", adapter_series, "NIC", LAYER_NIC)},
};

const npuprof_reader npuprof_adapter_reader = {
    .size = sizeof(npuprof_reader),
    .stream = "netdev_stats.data",
    .flags = NPUPROF_READER_LINES,
    .state_size = sizeof(Adapter),
    NPUPROF_TABLES(adapter_tables),
    NPUPROF_VIEWS(adapter_views),
    .feed = feed_adapter,
    .gap = forget_adapter,
};
