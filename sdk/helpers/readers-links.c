/*
 * The links to other chips (HCCS) and to the host (PCIe).
 *
 * Layouts: hccs_parser.py and pcie_parser.py, under analysis/msparser/hardware/ in Ascend/msprof.
 */
#include "readers.h"

/* Each reader's tables. */
enum {
    SAMPLES,
    SUMMARY
};

static const npuprof_column summary_columns[] = {
    NPUPROF_DEVICE_COLUMN,
    NPUPROF_COLUMN("figure", TEXT, NONE, LANE), /* The vendor's name, which has the unit. */
    NPUPROF_COLUMN("least", REAL, NONE, NONE),
    NPUPROF_COLUMN("greatest", REAL, NONE, NONE),
    NPUPROF_COLUMN("mean", REAL, NONE, NONE),
};

static void add_summary(npuprof_reading *reading, const char *figure, double least, double greatest,
                        double mean)
{
    const npuprof_cell cells[] = {reading->device, npuprof_text(reading, figure),
                                  npuprof_real(least), npuprof_real(greatest), npuprof_real(mean)};
    reading->add_row(reading, SUMMARY, cells);
}

/* HCCS. A line has a time, and the running totals of the bytes sent and received. */

enum {
    SENT,
    RECEIVED,
    DIRECTION_COUNT
};

typedef struct {
    int64_t last_ns; /* 0 where no line came just before. */
    uint64_t totals[DIRECTION_COUNT];
    Mean rates[DIRECTION_COUNT];
    double least[DIRECTION_COUNT], greatest[DIRECTION_COUNT];
} Hccs;

static void add_hccs_rates(npuprof_reading *reading, int64_t ns, const uint64_t *totals)
{
    Hccs *hccs = reading->state;
    npuprof_cell cells[2 + DIRECTION_COUNT] = {npuprof_integer(ns), reading->device};
    for (int way = SENT; way < DIRECTION_COUNT; way++) {
        double rate =
            (double)(totals[way] - hccs->totals[way]) / seconds_between(hccs->last_ns, ns);
        cells[2 + way] = npuprof_real(rate);
        if (!npuprof_keeps_time(reading, ns))
            continue;
        if (!hccs->rates[way].count || rate < hccs->least[way])
            hccs->least[way] = rate;
        if (rate > hccs->greatest[way])
            hccs->greatest[way] = rate;
        mean_add(&hccs->rates[way], rate);
    }
    reading->add_row(reading, SAMPLES, cells);
}

/* The simulator of release 0.1.0 wrote microseconds since the start, which no device does. */
static bool read_hccs_time(npuprof_reading *reading, const char **line, int64_t *ns)
{
    if (strchr(*line, ':') || !reading->metadata(reading, "npuprof_simulated"))
        return npuprof_read_sampler_time(reading, line, ns);
    uint64_t elapsed_us;
    if (!npuprof_read_numbers(line, &elapsed_us, 1))
        return false;
    *ns = npuprof_sample_time(reading, elapsed_us);
    return true;
}

static const char *feed_hccs(npuprof_reading *reading, const void *record, size_t size)
{
    (void)size;
    Hccs *hccs = reading->state;
    const char *line = record;
    int64_t ns;
    uint64_t totals[DIRECTION_COUNT];
    if (npuprof_is_heading(line))
        return NULL;
    if (!read_hccs_time(reading, &line, &ns) ||
        npuprof_read_numbers(&line, totals, DIRECTION_COUNT) < DIRECTION_COUNT)
        return "an HCCS line is not a time and two totals";
    /* A total that falls was reset or has wrapped, and the bytes between are not known. */
    if (hccs->last_ns && ns > hccs->last_ns && totals[SENT] >= hccs->totals[SENT] &&
        totals[RECEIVED] >= hccs->totals[RECEIVED])
        add_hccs_rates(reading, ns, totals);
    hccs->last_ns = ns;
    memcpy(hccs->totals, totals, sizeof totals);
    return NULL;
}

static void forget_hccs_totals(npuprof_reading *reading)
{
    ((Hccs *)reading->state)->last_ns = 0;
}

static void finish_hccs(npuprof_reading *reading)
{
    static const char *const figures[] = {"Tx (MB/s)", "Rx (MB/s)"};
    const Hccs *hccs = reading->state;
    for (int way = SENT; way < DIRECTION_COUNT && hccs->rates[way].count; way++)
        add_summary(reading, figures[way], hccs->least[way] / MB, hccs->greatest[way] / MB,
                    mean_of(hccs->rates[way]) / MB);
}

static const npuprof_column hccs_columns[] = {NPUPROF_TIME_COLUMN, NPUPROF_DEVICE_COLUMN,
                                              RATE_COLUMN("tx"), RATE_COLUMN("rx")};
static const npuprof_table hccs_tables[] = {{NPUPROF_TABLE("hccs_samples", hccs_columns)},
                                            {NPUPROF_TABLE("hccs_summary", summary_columns)}};
static const npuprof_field hccs_csv[] = {NPUPROF_DEVICE_FIELD,
                                         {"Mode", "figure"},
                                         {"Max", "greatest"},
                                         {"Min", "least"},
                                         {"Average", "mean"}};
static const npuprof_field hccs_database[] = {
    DEVICE_AND_TIME_FIELDS, {"txThroughput NUMERIC", "tx"}, {"rxThroughput NUMERIC", "rx"}};
static const npuprof_field hccs_tx[] = {{"Tx(MB/s)", "tx" IN_MB}};
static const npuprof_field hccs_rx[] = {{"Rx(MB/s)", "rx" IN_MB}};
static const npuprof_view hccs_views[] = {
    {NPUPROF_VIEW(CSV, "hccs_summary", "hccs", hccs_csv)},
    {NPUPROF_VIEW(DATABASE, "hccs_samples", "HCCS", hccs_database)},
    {NPUPROF_DEVICE_COUNTER("hccs_samples", "'Tx'", hccs_tx, "HCCS", LAYER_HCCS)},
    {NPUPROF_DEVICE_COUNTER("hccs_samples", "'Rx'", hccs_rx, "HCCS", LAYER_HCCS)},
};

const npuprof_reader npuprof_hccs_reader = {
    .size = sizeof(npuprof_reader),
    .stream = "hccs.data",
    .flags = NPUPROF_READER_LINES,
    .state_size = sizeof(Hccs),
    NPUPROF_TABLES(hccs_tables),
    NPUPROF_VIEWS(hccs_views),
    .feed = feed_hccs,
    .gap = forget_hccs_totals,
    .finish = finish_hccs,
};

/* PCIe. A record has the least, the greatest and the mean of each of seven figures. */

enum {
    LEAST,
    GREATEST,
    MEAN,
    STATISTIC_COUNT
};
enum {
    PCIE_FIGURE_COUNT = 7,
    PCIE_VALUES_AT = 12,
    NO_LEAST = 0xfffff, /* What the device gives as the least value if nothing moved. */
};

/* Rates come in bytes a microsecond, and the latency in nanoseconds. */
static const struct {
    const char *name;
    double to_table, summary_unit;
} pcie_figures[PCIE_FIGURE_COUNT] = {
    {"Tx_p_avg(MB/s)", 1e6, MB},    {"Tx_np_avg(MB/s)", 1e6, MB}, {"Tx_cpl_avg(MB/s)", 1e6, MB},
    {"Tx_latency_avg(us)", 1, 1e3}, {"Rx_p_avg(MB/s)", 1e6, MB},  {"Rx_np_avg(MB/s)", 1e6, MB},
    {"Rx_cpl_avg(MB/s)", 1e6, MB},
};

typedef struct {
    bool summary_is_last;
    bool has_summary;
    Mean means[PCIE_FIGURE_COUNT][STATISTIC_COUNT];
} Pcie;

static bool open_pcie(npuprof_reading *reading)
{
    const char *summary = reading->manifest(reading, "links", "pcie_summary");
    ((Pcie *)reading->state)->summary_is_last = summary && strcmp(summary, "last") == 0;
    return true;
}

static int64_t pcie_time(npuprof_reading *reading, const void *record)
{
    return reading->unix_ns(reading, NPUPROF_CLOCK_DEVICE_MONOTONIC, npuprof_u64(record, 0));
}

static uint32_t pcie_value(const void *record, size_t figure, size_t statistic)
{
    return npuprof_u32(record, PCIE_VALUES_AT + 4 * (figure * STATISTIC_COUNT + statistic));
}

static const char *feed_pcie(npuprof_reading *reading, const void *record, size_t size)
{
    (void)size;
    Pcie *pcie = reading->state;
    int64_t ns = pcie_time(reading, record);
    bool measured = pcie_value(record, 0, GREATEST) >= pcie_value(record, 0, LEAST);
    bool counts = npuprof_keeps_time(reading, ns) && (measured || pcie->summary_is_last);
    if (counts && pcie->summary_is_last)
        memset(pcie->means, 0, sizeof pcie->means);
    pcie->has_summary |= counts;
    npuprof_cell cells[2 + PCIE_FIGURE_COUNT * STATISTIC_COUNT] = {npuprof_integer(ns),
                                                                   reading->device};
    npuprof_cell *cell = cells + 2;
    for (size_t figure = 0; figure < PCIE_FIGURE_COUNT; figure++) {
        for (size_t statistic = LEAST; statistic < STATISTIC_COUNT; statistic++) {
            uint32_t raw = pcie_value(record, figure, statistic);
            double value =
                statistic == LEAST && raw == NO_LEAST ? 0 : raw * pcie_figures[figure].to_table;
            *cell++ = npuprof_real(value);
            if (counts)
                mean_add(&pcie->means[figure][statistic], value);
        }
    }
    if (measured)
        reading->add_row(reading, SAMPLES, cells);
    return NULL;
}

static void finish_pcie(npuprof_reading *reading)
{
    const Pcie *pcie = reading->state;
    for (size_t figure = 0; pcie->has_summary && figure < PCIE_FIGURE_COUNT; figure++) {
        const Mean *means = pcie->means[figure];
        double unit = pcie_figures[figure].summary_unit;
        add_summary(reading, pcie_figures[figure].name, mean_of(means[LEAST]) / unit,
                    mean_of(means[GREATEST]) / unit, mean_of(means[MEAN]) / unit);
    }
}

// clang-format off
#define PCIE_FIGURES(X) \
    X("tx_posted", "txPost", BYTES_PER_S), \
    X("tx_non_posted", "txNonpost", BYTES_PER_S), \
    X("tx_completion", "txCpl", BYTES_PER_S), \
    X("tx_latency_ns", "txNonpostLatency", NONE), \
    X("rx_posted", "rxPost", BYTES_PER_S), \
    X("rx_non_posted", "rxNonpost", BYTES_PER_S), \
    X("rx_completion", "rxCpl", BYTES_PER_S)
#define PCIE_COLUMNS(key, name, unit) \
    NPUPROF_COLUMN("least_" key, REAL, unit, NONE), \
    NPUPROF_COLUMN("greatest_" key, REAL, unit, NONE), \
    NPUPROF_COLUMN(key, REAL, unit, MEASURE)
#define PCIE_FIELDS(key, name, unit) \
    {name "Min NUMERIC", "least_" key}, {name "Max NUMERIC", "greatest_" key}, \
    {name "Avg NUMERIC", key}
#define PCIE_SERIES(key) {{"Tx", "tx_" key IN_MB}, {"Rx", "rx_" key IN_MB}}
// clang-format on
#define PCIE_COUNTER(name, fields)                                                                 \
    NPUPROF_DEVICE_COUNTER("pcie_samples", name, fields, "PCIe", LAYER_PCIE)

static const npuprof_column pcie_columns[] = {NPUPROF_TIME_COLUMN, NPUPROF_DEVICE_COLUMN,
                                              PCIE_FIGURES(PCIE_COLUMNS)};
static const npuprof_table pcie_tables[] = {{NPUPROF_TABLE("pcie_samples", pcie_columns)},
                                            {NPUPROF_TABLE("pcie_summary", summary_columns)}};
static const npuprof_field pcie_csv[] = {NPUPROF_DEVICE_FIELD,
                                         {"Mode", "figure"},
                                         {"Min", "least"},
                                         {"Max", "greatest"},
                                         {"Avg", "mean"}};
static const npuprof_field pcie_database[] = {DEVICE_AND_TIME_FIELDS, PCIE_FIGURES(PCIE_FIELDS)};
static const npuprof_field posted[] = PCIE_SERIES("posted");
static const npuprof_field non_posted[] = PCIE_SERIES("non_posted");
static const npuprof_field completion[] = PCIE_SERIES("completion");
static const npuprof_field latency[] = {{"Tx", "tx_latency_ns / 1000"}};
static const npuprof_view pcie_views[] = {
    {NPUPROF_VIEW(CSV, "pcie_summary", "pcie", pcie_csv)},
    {NPUPROF_VIEW(DATABASE, "pcie_samples", "PCIE", pcie_database)},
    {PCIE_COUNTER("'PCIe_post'", posted)},
    {PCIE_COUNTER("'PCIe_nonpost'", non_posted)},
    {PCIE_COUNTER("'PCIe_cpl'", completion)},
    {PCIE_COUNTER("'PCIe_nonpost_latency'", latency)},
};

const npuprof_reader npuprof_pcie_reader = {
    .size = sizeof(npuprof_reader),
    .stream = "pcie.data",
    .record_size = 96,
    .state_size = sizeof(Pcie),
    NPUPROF_TABLES(pcie_tables),
    NPUPROF_VIEWS(pcie_views),
    .open = open_pcie,
    .feed = feed_pcie,
    .finish = finish_pcie,
    .time_of = pcie_time,
};
