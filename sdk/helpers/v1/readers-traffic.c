/*
 * The traffic of HBM, DDR and the last-level cache. A sample counts since the one before, so a
 * stream's first has no known interval and gives no rate.
 */
#include "readers.h"

#include <math.h>
#include <stdio.h>

enum {
    READ,
    WRITE,
    DIRECTION_COUNT
};
enum {
    MAX_UNITS = 32,
    HBM_ACCESS_BYTES = 32,
    LLC_EVENT_COUNT = 8
};

/* What the vendor's analyzer multiplies a cache access by. */
enum {
    LLC_ACCESS_BYTES = 64 * 64
};

static const char *const directions[] = {"Read", "Write"};
static const char *const rate_series[] = {"Read(MB/s)", "Write(MB/s)"};
static const char *const bandwidth_columns[] = {"Metric", "Read(MB/s)", "Write(MB/s)", NULL};

typedef struct {
    double sum;
    uint64_t count;
} Mean;

static void mean_add(Mean *mean, double value)
{
    if (isfinite(value)) {
        mean->sum += value;
        mean->count++;
    }
}

static double mean_of(Mean mean)
{
    return mean.count ? mean.sum / mean.count : NAN;
}

/* `previous_ns` is 0 before the first sample. */
static double megabytes_per_second(double bytes, int64_t previous_ns, int64_t now_ns)
{
    if (!previous_ns || now_ns <= previous_ns)
        return NAN;
    return bytes / 0x1p20 * 1e9 / ((uint64_t)now_ns - (uint64_t)previous_ns);
}

static void plot(npuprof_v1_reading *reading, npuprof_track track, int64_t ns, double value,
                 Mean *mean)
{
    if (!isfinite(value) || !reading->keeps_time(reading, ns))
        return;
    reading->sample(reading, &track, ns, value);
    mean_add(mean, value);
}

/* Two figures for each of the units that a stream has, such as memory stacks. */
typedef struct {
    bool seen[MAX_UNITS];
    Mean figures[MAX_UNITS][2];
} Summary;

/* The average and then each unit. `mode` is a first cell for every row, or NULL. */
static void write_summary(npuprof_v1_reading *reading, const npuprof_v1_table *table,
                          const char *mode, const Summary *summary)
{
    Mean all[2] = {{0}};
    bool any = false;
    for (unsigned unit = 0; unit < MAX_UNITS; unit++) {
        mean_add(&all[0], mean_of(summary->figures[unit][0]));
        mean_add(&all[1], mean_of(summary->figures[unit][1]));
        any |= summary->seen[unit];
    }
    for (int unit = -1; any && unit < MAX_UNITS; unit++) {
        if (unit >= 0 && !summary->seen[unit])
            continue;
        const Mean *figures = unit < 0 ? all : summary->figures[unit];
        const npuprof_v1_cell cells[] = {
            npuprof_cell_text(mode),
            unit < 0 ? npuprof_cell_text("Average") : npuprof_cell_integer(unit),
            npuprof_cell_real(mean_of(figures[0]), 3),
            npuprof_cell_real(mean_of(figures[1]), 3),
        };
        reading->row(reading, table, NPUPROF_NO_TIME, mode ? cells : cells + 1);
    }
}

typedef struct {
    int64_t ns;
    uint64_t count;
    uint32_t event, unit;
} UnitSample;

/* The first layout of HBM and cache samples. */
static UnitSample elapsed_sample(const SampleClock *clock, const uint8_t *record)
{
    return (UnitSample){v1_npuprof_sample_time(clock, npuprof_u64(record, 0)),
                        npuprof_u64(record, 8), npuprof_u32(record, 16), npuprof_u32(record, 20)};
}

static UnitSample absolute_sample(const uint8_t *record, size_t size, uint64_t count)
{
    return (UnitSample){npuprof_u64(record, size - 8), count, npuprof_u32(record, 8),
                        npuprof_u32(record, 12)};
}

void npuprof_read_hbm(npuprof_v1_reading *reading)
{
    static const npuprof_v1_table table = {"hbm", bandwidth_columns};
    SampleClock clock = npuprof_sample_clock(reading);
    Summary summary = {0};
    int64_t previous_ns[MAX_UNITS][DIRECTION_COUNT] = {{0}};
    uint8_t record[32];
    size_t size = clock.absolute ? 32 : 24;
    while (npuprof_read_record(reading, record, size)) {
        UnitSample sample = clock.absolute ? absolute_sample(record, size, npuprof_u64(record, 16))
                                           : elapsed_sample(&clock, record);
        if (sample.unit >= MAX_UNITS || sample.event >= DIRECTION_COUNT) {
            reading->damaged(reading, size, "an HBM sample has an impossible stack or event");
            continue;
        }
        int64_t *previous = &previous_ns[sample.unit][sample.event];
        char name[32];
        snprintf(name, sizeof name, "HBM %u/%s", sample.unit, directions[sample.event]);
        plot(reading, (npuprof_track){"HBM", LAYER_HBM, name, rate_series[sample.event]}, sample.ns,
             megabytes_per_second((double)sample.count * HBM_ACCESS_BYTES, *previous, sample.ns),
             &summary.figures[sample.unit][sample.event]);
        *previous = sample.ns;
        summary.seen[sample.unit] = true;
    }
    write_summary(reading, &table, NULL, &summary);
}

/* The controllers' counts of one instant are added up. */
typedef struct {
    int64_t previous_ns, ns;
    double bytes[DIRECTION_COUNT];
    Mean means[DIRECTION_COUNT];
} Ddr;

static void end_ddr_instant(npuprof_v1_reading *reading, Ddr *ddr)
{
    static const char *const names[] = {"DDR/Read", "DDR/Write"};
    for (int way = READ; way < DIRECTION_COUNT; way++) {
        plot(reading, (npuprof_track){"DDR", LAYER_DDR, names[way], rate_series[way]}, ddr->ns,
             megabytes_per_second(ddr->bytes[way], ddr->previous_ns, ddr->ns), &ddr->means[way]);
        ddr->bytes[way] = 0;
    }
    ddr->previous_ns = ddr->ns;
}

void npuprof_read_ddr(npuprof_v1_reading *reading)
{
    static const npuprof_v1_table table = {"ddr", bandwidth_columns};
    const uint32_t every_master = UINT32_MAX;
    const char *bits = npuprof_part_manifest(NULL, "memory", "ddr_bits");
    double access_bytes = (bits ? strtoul(bits, NULL, 10) : 128) / 8.0;
    SampleClock clock = npuprof_sample_clock(reading);
    Ddr ddr = {0};
    uint8_t record[20];
    while (npuprof_read_record(reading, record, sizeof record)) {
        uint32_t event = npuprof_u32(record, 8);
        if (event >= DIRECTION_COUNT) {
            reading->damaged(reading, sizeof record, "a DDR sample has an impossible event");
            continue;
        }
        if (npuprof_u32(record, 16) != every_master)
            continue;
        int64_t ns = v1_npuprof_sample_time32(&clock, npuprof_u32(record, 0));
        if (ns != ddr.ns)
            end_ddr_instant(reading, &ddr);
        ddr.ns = ns;
        ddr.bytes[event] += npuprof_u32(record, 4) * access_bytes;
    }
    if (!ddr.ns)
        return;
    end_ddr_instant(reading, &ddr);
    const npuprof_v1_cell cells[] = {npuprof_cell_text("Average"),
                                     npuprof_cell_real(mean_of(ddr.means[READ]), 3),
                                     npuprof_cell_real(mean_of(ddr.means[WRITE]), 3)};
    reading->row(reading, &table, NPUPROF_NO_TIME, cells);
}

typedef enum {
    LLC_ACCESSES,
    LLC_HITS,
    LLC_REQUESTS,
    LLC_ROLE_COUNT
} LlcRole;

static const struct {
    uint8_t event[DIRECTION_COUNT];
    LlcRole role;
} llc_events[LLC_EVENT_COUNT] = {
    {{0x00, 0x00}, LLC_ACCESSES}, {{0x01, 0x01}, LLC_ACCESSES}, {{0x02, 0x03}, LLC_HITS},
    {{0x13, 0x14}, LLC_HITS},     {{0x20, 0x21}, LLC_REQUESTS}, {{0x22, 0x23}, LLC_HITS},
    {{0x34, 0x35}, LLC_REQUESTS}, {{0x36, 0x37}, LLC_HITS},
};

/* One slice of the cache, at the instant that is being read. */
typedef struct {
    int64_t previous_ns, ns;
    double counts[LLC_ROLE_COUNT];
    unsigned events_seen; /* A bit for each row of llc_events. */
} Slice;

static void end_llc_instant(npuprof_v1_reading *reading, int way, unsigned unit, Slice *slice,
                            Summary *summary)
{
    if (slice->events_seen == (1u << LLC_EVENT_COUNT) - 1) {
        char name[48];
        snprintf(name, sizeof name, "LLC %u %s/Hit Rate", unit, directions[way]);
        plot(reading, (npuprof_track){"LLC", LAYER_LLC, name, "Hit Rate(%)"}, slice->ns,
             100 * slice->counts[LLC_HITS] / slice->counts[LLC_REQUESTS],
             &summary->figures[unit][0]);
        snprintf(name, sizeof name, "LLC %u %s/Throughput", unit, directions[way]);
        plot(reading, (npuprof_track){"LLC", LAYER_LLC, name, "Throughput(MB/s)"}, slice->ns,
             megabytes_per_second(slice->counts[LLC_ACCESSES] * LLC_ACCESS_BYTES,
                                  slice->previous_ns, slice->ns),
             &summary->figures[unit][1]);
    }
    *slice = (Slice){.previous_ns = slice->ns};
}

static void count_llc_event(Slice *slice, int way, UnitSample sample)
{
    slice->ns = sample.ns;
    for (unsigned i = 0; i < LLC_EVENT_COUNT; i++)
        if (llc_events[i].event[way] == sample.event) {
            slice->counts[llc_events[i].role] += sample.count;
            slice->events_seen |= 1u << i;
        }
}

void npuprof_read_llc(npuprof_v1_reading *reading)
{
    static const char *const columns[] = {"Mode", "Task", "Hit Rate(%)", "Throughput(MB/s)", NULL};
    static const npuprof_v1_table table = {"llc_read_write", columns};
    const char *mode = reading->metadata(reading, "llc_profiling");
    int way = mode && strcmp(mode, "write") == 0 ? WRITE : READ;
    SampleClock clock = npuprof_sample_clock(reading);
    Summary summary = {0};
    Slice slices[MAX_UNITS] = {{0}};
    uint8_t record[24];
    while (npuprof_read_record(reading, record, sizeof record)) {
        UnitSample sample = clock.absolute
                                ? absolute_sample(record, sizeof record, npuprof_u32(record, 4))
                                : elapsed_sample(&clock, record);
        if (sample.unit >= MAX_UNITS) {
            reading->damaged(reading, sizeof record, "a cache sample has an impossible slice");
            continue;
        }
        if (slices[sample.unit].ns != sample.ns)
            end_llc_instant(reading, way, sample.unit, &slices[sample.unit], &summary);
        count_llc_event(&slices[sample.unit], way, sample);
        summary.seen[sample.unit] = true;
    }
    for (unsigned unit = 0; unit < MAX_UNITS; unit++)
        end_llc_instant(reading, way, unit, &slices[unit], &summary);
    write_summary(reading, &table, way == WRITE ? "write" : "read", &summary);
}
