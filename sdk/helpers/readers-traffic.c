/*
 * The traffic of HBM, DDR and the last-level cache. A sample counts since the one before, so the
 * first of a stream, or after a gap, has no known interval and gives no rate.
 *
 * Layouts: hbm_parser.py, ddr_parser.py and llc_parser.py, under analysis/msparser/hardware/ in
 * Ascend/msprof.
 * The cache's events: analysis/msmodel/hardware/llc_model.py in Ascend/msprof.
 */
#include "readers.h"

enum {
    READ,
    WRITE,
    DIRECTION_COUNT
};
enum {
    MAX_UNITS = 32,
    HBM_ACCESS_BYTES = 32,
    LLC_EVENT_COUNT = 8,
    LLC_ACCESS_BYTES = 64 * 64, /* What the vendor's analyzer multiplies a cache access by. */
};

/* Each reader's tables. */
enum {
    SAMPLES,
    SUMMARY
};

#define UNIT_COLUMN NPUPROF_COLUMN("unit", INTEGER, NONE, LANE)
#define MODE_COLUMN NPUPROF_COLUMN("mode", TEXT, NONE, LANE)

typedef enum {
    LLC_ACCESSES,
    LLC_HITS,
    LLC_REQUESTS,
    LLC_ROLE_COUNT
} LlcRole;

/* What is being added up for one instant: DDR's controllers, or the events of a cache slice. */
typedef struct {
    int64_t previous_ns, ns; /* 0 where there was none. */
    double counts[LLC_ROLE_COUNT];
    unsigned events_seen; /* A bit for each row of llc_events. */
} Instant;

/* A unit is a memory stack or a slice of the cache. Each has two figures, such as read and write.
 */
typedef struct {
    bool absolute;
    uint64_t last_us;
    uint64_t interval_ns; /* The last interval that gave a rate. */
    npuprof_cell modes[DIRECTION_COUNT];
    int way;             /* READ or WRITE, whichever the cache was set to count. */
    double access_bytes; /* The bytes of one DDR access. */

    bool seen[MAX_UNITS];
    Mean figures[MAX_UNITS][2];
    /* The time of each HBM unit's previous sample. */
    int64_t previous_ns[MAX_UNITS][DIRECTION_COUNT];
    Instant instants[MAX_UNITS];
} Traffic;

static bool open_traffic(npuprof_reading *reading)
{
    Traffic *traffic = reading->state;
    traffic->absolute = npuprof_has_absolute_stamps(reading);
    traffic->modes[READ] = npuprof_text(reading, "read");
    traffic->modes[WRITE] = npuprof_text(reading, "write");
    return true;
}

static void forget_last_samples(npuprof_reading *reading)
{
    Traffic *traffic = reading->state;
    memset(traffic->previous_ns, 0, sizeof traffic->previous_ns);
    memset(traffic->instants, 0, sizeof traffic->instants);
}

/* A rate, or NAN without an interval. */
static double bytes_per_second(npuprof_reading *reading, double bytes, int64_t previous_ns,
                               int64_t now_ns)
{
    Traffic *traffic = reading->state;
    return bytes / npuprof_sample_seconds(reading, &traffic->interval_ns, previous_ns, now_ns);
}

/* A figure's cell. It counts in the summary if the window keeps it. */
static npuprof_cell figure(npuprof_reading *reading, int64_t ns, double value, Mean *mean)
{
    if (npuprof_keeps_time(reading, ns))
        mean_add(mean, value);
    return npuprof_real(value);
}

/* The average, whose unit is unknown, and then each unit. A table may lack the last cell. */
static void add_summary(npuprof_reading *reading, bool with_units)
{
    const Traffic *traffic = reading->state;
    Mean all[2] = {{0}};
    bool any = false;
    for (unsigned unit = 0; unit < MAX_UNITS; unit++) {
        mean_add(&all[0], mean_of(traffic->figures[unit][0]));
        mean_add(&all[1], mean_of(traffic->figures[unit][1]));
        any |= traffic->seen[unit];
    }
    for (int unit = -1; any && unit < (with_units ? MAX_UNITS : 0); unit++) {
        if (unit >= 0 && !traffic->seen[unit])
            continue;
        const Mean *figures = unit < 0 ? all : traffic->figures[unit];
        const npuprof_cell cells[] = {
            reading->device,
            unit < 0 ? npuprof_unknown() : npuprof_integer(unit),
            npuprof_real(mean_of(figures[0])),
            npuprof_real(mean_of(figures[1])),
            traffic->modes[traffic->way],
        };
        reading->add_row(reading, SUMMARY, cells);
    }
}

static const npuprof_column bandwidth_summary[] = {NPUPROF_DEVICE_COLUMN, UNIT_COLUMN,
                                                   RATE_COLUMN("read"), RATE_COLUMN("write")};
static const npuprof_field bandwidth_csv[] = {NPUPROF_DEVICE_FIELD,
                                              {"Metric", "unit | 'Average'"},
                                              {"Read(MB/s)", "read" IN_MB},
                                              {"Write(MB/s)", "write" IN_MB}};

/* A sample of HBM or the cache. Their layouts differ only in version 2.0. */
typedef struct {
    int64_t ns;
    uint64_t count;
    uint32_t event, unit;
} UnitSample;

static UnitSample unit_sample(npuprof_reading *reading, const void *record, bool of_hbm)
{
    if (!((const Traffic *)reading->state)->absolute)
        return (UnitSample){npuprof_sample_time(reading, npuprof_u64(record, 0)),
                            npuprof_u64(record, 8), npuprof_u32(record, 16),
                            npuprof_u32(record, 20)};
    return (UnitSample){npuprof_u64(record, of_hbm ? 24 : 16),
                        of_hbm ? npuprof_u64(record, 16) : npuprof_u32(record, 4),
                        npuprof_u32(record, 8), npuprof_u32(record, 12)};
}

/* HBM */

static bool open_hbm(npuprof_reading *reading)
{
    reading->set_record_size(reading, npuprof_has_absolute_stamps(reading) ? 32 : 24);
    return open_traffic(reading);
}

static int64_t hbm_time(npuprof_reading *reading, const void *record)
{
    return unit_sample(reading, record, true).ns;
}

static const char *feed_hbm(npuprof_reading *reading, const void *record, size_t size)
{
    (void)size;
    Traffic *traffic = reading->state;
    UnitSample sample = unit_sample(reading, record, true);
    if (sample.unit >= MAX_UNITS || sample.event >= DIRECTION_COUNT)
        return "an HBM sample has an impossible stack or event";
    int64_t *previous = &traffic->previous_ns[sample.unit][sample.event];
    double rate =
        bytes_per_second(reading, (double)sample.count * HBM_ACCESS_BYTES, *previous, sample.ns);
    const npuprof_cell cells[] = {
        npuprof_integer(sample.ns),
        reading->device,
        npuprof_integer(sample.unit),
        traffic->modes[sample.event],
        figure(reading, sample.ns, rate, &traffic->figures[sample.unit][sample.event]),
    };
    if (isfinite(rate))
        reading->add_row(reading, SAMPLES, cells);
    *previous = sample.ns;
    traffic->seen[sample.unit] = true;
    return NULL;
}

static void finish_hbm(npuprof_reading *reading)
{
    add_summary(reading, true);
}

static const npuprof_column hbm_samples[] = {NPUPROF_TIME_COLUMN, NPUPROF_DEVICE_COLUMN,
                                             UNIT_COLUMN, MODE_COLUMN, RATE_COLUMN("bandwidth")};
static const npuprof_table hbm_tables[] = {{NPUPROF_TABLE("hbm_samples", hbm_samples)},
                                           {NPUPROF_TABLE("hbm_summary", bandwidth_summary)}};
static const npuprof_field hbm_series[] = {
    {"Read(MB/s)", "bandwidth" IN_MB, .when = "mode='read'"},
    {"Write(MB/s)", "bandwidth" IN_MB, .when = "mode='write'"},
};
static const npuprof_field hbm_database[] = {
    {"deviceId INTEGER", "device"},
    {"timestampNs NUMERIC", "time_ns"},
    {"bandwidth NUMERIC", "bandwidth"},
    {"hbmId INTEGER", "unit"},
    {"type INTEGER", "mode", NPUPROF_STYLE_STRING_ID},
};
static const npuprof_view hbm_views[] = {
    {NPUPROF_VIEW(CSV, "hbm_summary", "hbm", bandwidth_csv)},
    {NPUPROF_VIEW(DATABASE, "hbm_samples", "HBM", hbm_database)},
    {NPUPROF_DEVICE_COUNTER("hbm_samples", "'HBM {unit}/Read' if mode='read' | 'HBM {unit}/Write'",
                            hbm_series, "HBM", LAYER_HBM)},
};

const npuprof_reader npuprof_hbm_reader = {
    .size = sizeof(npuprof_reader),
    .stream = "hbm.data",
    .state_size = sizeof(Traffic),
    NPUPROF_TABLES(hbm_tables),
    NPUPROF_VIEWS(hbm_views),
    .open = open_hbm,
    .feed = feed_hbm,
    .gap = forget_last_samples,
    .finish = finish_hbm,
    .time_of = hbm_time,
};

/* DDR, which counts as one unit. */

static bool open_ddr(npuprof_reading *reading)
{
    const char *bits = reading->manifest(reading, "memory", "ddr_bits");
    ((Traffic *)reading->state)->access_bytes = (bits ? strtoul(bits, NULL, 10) : 128) / 8.0;
    return open_traffic(reading);
}

static void end_ddr_instant(npuprof_reading *reading)
{
    Traffic *traffic = reading->state;
    Instant *instant = traffic->instants;
    npuprof_cell cells[2 + DIRECTION_COUNT] = {npuprof_integer(instant->ns), reading->device};
    for (int way = READ; way < DIRECTION_COUNT; way++)
        cells[2 + way] = figure(
            reading, instant->ns,
            bytes_per_second(reading, instant->counts[way], instant->previous_ns, instant->ns),
            &traffic->figures[0][way]);
    if (npuprof_is_known(cells[2]))
        reading->add_row(reading, SAMPLES, cells);
    *instant = (Instant){.previous_ns = instant->ns};
}

static const char *feed_ddr(npuprof_reading *reading, const void *record, size_t size)
{
    (void)size;
    const uint32_t every_master = UINT32_MAX;
    Traffic *traffic = reading->state;
    uint32_t event = npuprof_u32(record, 8);
    if (event >= DIRECTION_COUNT)
        return "a DDR sample has an impossible event";
    if (npuprof_u32(record, 16) != every_master)
        return NULL;
    int64_t ns = npuprof_sample_time32(reading, &traffic->last_us, npuprof_u32(record, 0));
    if (ns != traffic->instants[0].ns)
        end_ddr_instant(reading);
    traffic->instants[0].ns = ns;
    traffic->instants[0].counts[event] += npuprof_u32(record, 4) * traffic->access_bytes;
    traffic->seen[0] = true;
    return NULL;
}

static void finish_ddr(npuprof_reading *reading)
{
    end_ddr_instant(reading);
    add_summary(reading, false);
}

static const npuprof_column ddr_samples[] = {NPUPROF_TIME_COLUMN, NPUPROF_DEVICE_COLUMN,
                                             RATE_COLUMN("read"), RATE_COLUMN("write")};
static const npuprof_table ddr_tables[] = {{NPUPROF_TABLE("ddr_samples", ddr_samples)},
                                           {NPUPROF_TABLE("ddr_summary", bandwidth_summary)}};
static const npuprof_field ddr_read[] = {{"Read(MB/s)", "read" IN_MB}};
static const npuprof_field ddr_write[] = {{"Write(MB/s)", "write" IN_MB}};
static const npuprof_field ddr_database[] = {{"deviceId INTEGER", "device"},
                                             {"timestampNs NUMERIC", "time_ns"},
                                             {"read NUMERIC", "read"},
                                             {"write NUMERIC", "write"}};
static const npuprof_view ddr_views[] = {
    {NPUPROF_VIEW(CSV, "ddr_summary", "ddr", bandwidth_csv)},
    {NPUPROF_VIEW(DATABASE, "ddr_samples", "DDR", ddr_database)},
    {NPUPROF_DEVICE_COUNTER("ddr_samples", "'DDR/Read'", ddr_read, "DDR", LAYER_DDR)},
    {NPUPROF_DEVICE_COUNTER("ddr_samples", "'DDR/Write'", ddr_write, "DDR", LAYER_DDR)},
};

const npuprof_reader npuprof_ddr_reader = {
    .size = sizeof(npuprof_reader),
    .stream = "ddr.data",
    .record_size = 20,
    .state_size = sizeof(Traffic),
    NPUPROF_TABLES(ddr_tables),
    NPUPROF_VIEWS(ddr_views),
    .open = open_ddr,
    .feed = feed_ddr,
    .gap = forget_last_samples,
    .finish = finish_ddr,
};

/* The last-level cache */

static const struct {
    uint8_t event[DIRECTION_COUNT];
    LlcRole role;
} llc_events[LLC_EVENT_COUNT] = {
    {{0x00, 0x00}, LLC_ACCESSES}, {{0x01, 0x01}, LLC_ACCESSES}, {{0x02, 0x03}, LLC_HITS},
    {{0x13, 0x14}, LLC_HITS},     {{0x20, 0x21}, LLC_REQUESTS}, {{0x22, 0x23}, LLC_HITS},
    {{0x34, 0x35}, LLC_REQUESTS}, {{0x36, 0x37}, LLC_HITS},
};

static bool open_llc(npuprof_reading *reading)
{
    const char *mode = reading->metadata(reading, "llc_profiling");
    ((Traffic *)reading->state)->way = mode && strcmp(mode, "write") == 0 ? WRITE : READ;
    return open_traffic(reading);
}

static int64_t llc_time(npuprof_reading *reading, const void *record)
{
    return unit_sample(reading, record, false).ns;
}

static void end_llc_instant(npuprof_reading *reading, unsigned unit)
{
    Traffic *traffic = reading->state;
    Instant *instant = &traffic->instants[unit];
    if (instant->events_seen == (1u << LLC_EVENT_COUNT) - 1) {
        const double *counts = instant->counts;
        double rate = bytes_per_second(reading, counts[LLC_ACCESSES] * LLC_ACCESS_BYTES,
                                       instant->previous_ns, instant->ns);
        const npuprof_cell cells[] = {
            npuprof_integer(instant->ns),
            reading->device,
            npuprof_integer(unit),
            traffic->modes[traffic->way],
            figure(reading, instant->ns, 100 * counts[LLC_HITS] / counts[LLC_REQUESTS],
                   &traffic->figures[unit][0]),
            figure(reading, instant->ns, rate, &traffic->figures[unit][1]),
        };
        reading->add_row(reading, SAMPLES, cells);
    }
    *instant = (Instant){.previous_ns = instant->ns};
}

static const char *feed_llc(npuprof_reading *reading, const void *record, size_t size)
{
    (void)size;
    Traffic *traffic = reading->state;
    UnitSample sample = unit_sample(reading, record, false);
    if (sample.unit >= MAX_UNITS)
        return "a cache sample has an impossible slice";
    Instant *instant = &traffic->instants[sample.unit];
    if (instant->ns != sample.ns)
        end_llc_instant(reading, sample.unit);
    instant->ns = sample.ns;
    for (unsigned i = 0; i < LLC_EVENT_COUNT; i++)
        if (llc_events[i].event[traffic->way] == sample.event) {
            instant->counts[llc_events[i].role] += sample.count;
            instant->events_seen |= 1u << i;
        }
    traffic->seen[sample.unit] = true;
    return NULL;
}

/* An instant counts only with all its events, so those before a gap are sound. */
static void end_llc_instants(npuprof_reading *reading)
{
    for (unsigned unit = 0; unit < MAX_UNITS; unit++)
        end_llc_instant(reading, unit);
    forget_last_samples(reading);
}

static void finish_llc(npuprof_reading *reading)
{
    end_llc_instants(reading);
    add_summary(reading, true);
}

#define HIT_RATE_COLUMN NPUPROF_COLUMN("hit_rate", REAL, PERCENT, MEASURE)
#define LLC_TRACK(figure)                                                                          \
    "'LLC {unit} Read/" figure "' if mode='read' | 'LLC {unit} Write/" figure "'"

static const npuprof_column llc_samples[] = {NPUPROF_TIME_COLUMN, NPUPROF_DEVICE_COLUMN,
                                             UNIT_COLUMN,         MODE_COLUMN,
                                             HIT_RATE_COLUMN,     RATE_COLUMN("throughput")};
static const npuprof_column llc_summary[] = {NPUPROF_DEVICE_COLUMN, UNIT_COLUMN, HIT_RATE_COLUMN,
                                             RATE_COLUMN("throughput"), MODE_COLUMN};
static const npuprof_table llc_tables[] = {{NPUPROF_TABLE("llc_samples", llc_samples)},
                                           {NPUPROF_TABLE("llc_summary", llc_summary)}};
static const npuprof_field llc_csv[] = {NPUPROF_DEVICE_FIELD,
                                        {"Mode", "mode"},
                                        {"Task", "unit | 'Average'"},
                                        {"Hit Rate(%)", "hit_rate"},
                                        {"Throughput(MB/s)", "throughput" IN_MB}};
static const npuprof_field llc_hits[] = {{"Hit Rate(%)", "hit_rate"}};
static const npuprof_field llc_throughput[] = {{"Throughput(MB/s)", "throughput" IN_MB}};
static const npuprof_field llc_database[] = {
    {"deviceId INTEGER", "device"},       {"llcId INTEGER", "unit"},
    {"timestampNs NUMERIC", "time_ns"},   {"hitRate REAL", "hit_rate"},
    {"throughput NUMERIC", "throughput"}, {"mode INTEGER", "mode", NPUPROF_STYLE_STRING_ID},
};
static const npuprof_view llc_views[] = {
    {NPUPROF_VIEW(CSV, "llc_summary", "llc_read_write", llc_csv)},
    {NPUPROF_VIEW(DATABASE, "llc_samples", "LLC", llc_database)},
    {NPUPROF_DEVICE_COUNTER("llc_samples", LLC_TRACK("Hit Rate"), llc_hits, "LLC", LAYER_LLC)},
    {NPUPROF_DEVICE_COUNTER("llc_samples", LLC_TRACK("Throughput"), llc_throughput, "LLC",
                            LAYER_LLC)},
};

const npuprof_reader npuprof_llc_reader = {
    .size = sizeof(npuprof_reader),
    .stream = "llc.data",
    .record_size = 24,
    .state_size = sizeof(Traffic),
    NPUPROF_TABLES(llc_tables),
    NPUPROF_VIEWS(llc_views),
    .open = open_llc,
    .feed = feed_llc,
    .gap = end_llc_instants,
    .finish = finish_llc,
    .time_of = llc_time,
};
