/*
 * The samples of one process: host_cpu_usage, host_mem_usage, host_disk_usage, host_network_usage.
 *
 * Layouts: the presenters under analysis/host_prof/ in Ascend/msprof.
 */
#include "reading.h"
#include "sample.h"
#include "stat-line.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MOST_CPUS 8192

enum {
    LAYER_CPU = 9,
    LAYER_MEMORY,
    LAYER_NETWORK,
    LAYER_DISK,
};

/* Each reader's tables. */
enum {
    SAMPLES,
    SUMMARY
};

#define USAGE_COLUMN NPUPROF_COLUMN("usage", REAL, PERCENT, MEASURE)
#define RATE_COLUMN(key) NPUPROF_COLUMN(key, REAL, BYTES_PER_S, MEASURE)
#define PLOTTED NPUPROF_STYLE_ROUNDED, 6
#define HOST_COUNTER(table, name, fields, group, place)                                            \
    NPUPROF_VIEW(COUNTER, table, name, fields), .process = "'" group "'", .layer = (place),        \
                                                .start = "time_ns"

static const npuprof_field usage_series[] = {{"Usage(%)", "usage", PLOTTED}};

/* A sample of several lines, which begins with "time NS". A value is plotted at the one before. */
typedef struct {
    uint64_t round, ns, previous_ns;
    bool begun; /* False after a gap, until the next sample begins. */
} Rounds;

static bool starts_round(const char *line, uint64_t *ns)
{
    return sscanf(line, "time %" SCNu64, ns) == 1;
}

static void advance(Rounds *rounds, uint64_t ns)
{
    *rounds =
        (Rounds){.round = rounds->round + 1, .ns = ns, .previous_ns = rounds->ns, .begun = true};
}

/* The sample before a gap may lack lines, and none follows on it. */
static void skip_round(Rounds *rounds)
{
    *rounds = (Rounds){.round = rounds->round + 1};
}

/* Moves a growing counter on. Gives its growth, or NAN unless the sample before had it too. */
static double growth(Sums *sums, const Rounds *rounds, double count)
{
    bool follows = sums->round && sums->round + 1 == rounds->round && count >= sums->values[0];
    double grown = follows ? count - sums->values[0] : NAN;
    sums->round = rounds->round;
    sums->values[0] = count;
    return grown;
}

/* CPU */

typedef struct {
    double cpu_count, ticks_per_second;
    Rounds rounds;
    double uptime, elapsed_ticks; /* The ticks since the sample before; 0 if unknown. */
    SumsTable threads;
    SumsTable cpus; /* values: ticks in this sample, and in all. */
} CpuReader;

static bool open_cpu(npuprof_reading *reading)
{
    *(CpuReader *)reading->state =
        (CpuReader){metadata_number(reading, "cpuNums"), metadata_number(reading, "sysClockFreq")};
    return true;
}

static void add_cpu_usage(npuprof_reading *reading, npuprof_cell cpu, double usage)
{
    const CpuReader *reader = reading->state;
    const npuprof_cell cells[] = {time_cell(reading, reader->rounds.previous_ns), cpu,
                                  npuprof_real(usage)};
    if (isfinite(usage))
        reading->add_row(reading, SAMPLES, cells);
}

static void finish_cpu_sample(npuprof_reading *reading)
{
    CpuReader *reader = reading->state;
    double all = 0;
    for (size_t i = 0; i < reader->cpus.count && reader->elapsed_ticks > 0; i++) {
        /* A thread's time goes to the CPU that it was last seen on, which can overfill that. */
        Sums *cpu = reader->cpus.all[i];
        add_cpu_usage(reading, npuprof_integer((int64_t)cpu->key),
                      100 * fmin(cpu->values[0] / reader->elapsed_ticks, 1));
        all += cpu->values[0];
        cpu->values[0] = 0;
    }
    if (reader->elapsed_ticks > 0)
        add_cpu_usage(reading, npuprof_unknown(),
                      100 * all / reader->elapsed_ticks / reader->cpu_count);
    reader->elapsed_ticks = 0;
}

static void drop_cpu_sample(npuprof_reading *reading)
{
    CpuReader *reader = reading->state;
    for (size_t i = 0; i < reader->cpus.count; i++)
        reader->cpus.all[i]->values[0] = 0;
    reader->uptime = reader->elapsed_ticks = 0;
    skip_round(&reader->rounds);
}

static bool take_thread(npuprof_reading *reading, const StatLine *stat)
{
    CpuReader *reader = reading->state;
    Sums *thread = stat->cpu < MOST_CPUS ? sums_of(&reader->threads, stat->id) : NULL;
    if (!thread)
        return false;
    double ticks = growth(thread, &reader->rounds, (double)stat->ticks);
    if (isnan(ticks) || !(reader->elapsed_ticks > 0) ||
        !is_kept(reading, reader->rounds.previous_ns))
        return true;
    Sums *cpu = sums_of(&reader->cpus, stat->cpu);
    if (!cpu)
        return false;
    cpu->values[0] += fmin(ticks, reader->elapsed_ticks);
    cpu->values[1] += ticks;
    return true;
}

static const char *feed_cpu(npuprof_reading *reading, const void *line, size_t size)
{
    (void)size;
    CpuReader *reader = reading->state;
    StatLine stat;
    uint64_t ns = 0;
    double uptime = 0;
    double idle = 0;
    if (starts_round(line, &ns)) {
        finish_cpu_sample(reading);
        advance(&reader->rounds, ns);
        return NULL;
    }
    if (stat_line_parse(line, &stat))
        return damage_unless(take_thread(reading, &stat));
    if (sscanf(line, "%lf %lf", &uptime, &idle) != 2)
        return damage_unless(false);
    if (reader->uptime > 0)
        reader->elapsed_ticks = round((uptime - reader->uptime) * reader->ticks_per_second);
    reader->uptime = reader->rounds.begun ? uptime : 0;
    return NULL;
}

static void finish_cpu(npuprof_reading *reading)
{
    const CpuReader *reader = reading->state;
    finish_cpu_sample(reading);
    double occupied = reader->cpus.count ? (double)reader->cpus.count : NAN;
    double busy = reader->cpus.count ? 0 : NAN;
    for (size_t i = 0; i < reader->cpus.count; i++)
        busy += reader->cpus.all[i]->values[1] > 0;
    const npuprof_cell cells[] = {reading->device, npuprof_real(reader->cpu_count),
                                  npuprof_real(occupied), npuprof_real(busy)};
    reading->add_row(reading, SUMMARY, cells);
}

static void close_cpu(npuprof_reading *reading)
{
    sums_table_clear(&((CpuReader *)reading->state)->threads);
    sums_table_clear(&((CpuReader *)reading->state)->cpus);
}

/* The mean of all CPUs has an unknown `cpu`. */
static const npuprof_column cpu_samples[] = {
    NPUPROF_TIME_COLUMN, NPUPROF_COLUMN("cpu", INTEGER, NONE, LANE), USAGE_COLUMN};
static const npuprof_column cpu_summary[] = {NPUPROF_DEVICE_COLUMN, REAL_COLUMN("cpus", COUNT),
                                             REAL_COLUMN("occupied", COUNT),
                                             REAL_COLUMN("busy", COUNT)};
static const npuprof_table cpu_tables[] = {{NPUPROF_TABLE("host_cpu_samples", cpu_samples)},
                                           {NPUPROF_TABLE("host_cpu_summary", cpu_summary)}};
static const npuprof_field cpu_csv[] = {NPUPROF_DEVICE_FIELD,
                                        {"Total Cpu Numbers", "cpus", WHOLE},
                                        {"Occupied Cpu Numbers", "occupied", WHOLE},
                                        {"Recommend Cpu Numbers", "busy", WHOLE}};
static const npuprof_field cpu_database[] = {
    {"timestampNs NUMERIC", "time_ns"}, {"cpuId NUMERIC", "cpu"}, {"usage REAL", "usage"}};
static const npuprof_view cpu_views[] = {
    {NPUPROF_VIEW(CSV, "host_cpu_summary", "host_cpu_usage", cpu_csv)},
    {NPUPROF_VIEW(DATABASE, "host_cpu_samples", "CPU_USAGE", cpu_database), .where = "cpu?"},
    {HOST_COUNTER("host_cpu_samples", "'CPU {cpu}' if cpu? | 'CPU Avg'", usage_series, "CPU Usage",
                  LAYER_CPU)},
};

const npuprof_reader cpu_reader = {
    LINE_READER(STREAM_CPU, CpuReader, cpu_tables, cpu_views),
    .open = open_cpu,
    .feed = feed_cpu,
    .gap = drop_cpu_sample,
    .finish = finish_cpu,
    .close = close_cpu,
};

/* Memory */

typedef struct {
    double total_kb;
    Series resident_kb;
} MemoryReader;

static bool open_memory(npuprof_reading *reading)
{
    ((MemoryReader *)reading->state)->total_kb = metadata_number(reading, "memoryTotal");
    return true;
}

static const char *feed_memory(npuprof_reading *reading, const void *line, size_t size)
{
    (void)size;
    MemoryReader *reader = reading->state;
    uint64_t ns = 0;
    uint64_t resident = 0;
    if (sscanf(line, "%" SCNu64 " %*s %" SCNu64, &ns, &resident) != 2)
        return damage_unless(false);
    double kb = (double)resident * MEMORY_UNIT_KB;
    const npuprof_cell cells[] = {time_cell(reading, ns),
                                  npuprof_real(100 * kb / reader->total_kb)};
    reading->add_row(reading, SAMPLES, cells);
    return damage_unless(!is_kept(reading, ns) || series_add(&reader->resident_kb, kb));
}

static void finish_memory(npuprof_reading *reading)
{
    MemoryReader *reader = reading->state;
    npuprof_cell cells[4] = {reading->device, npuprof_real(reader->total_kb)};
    series_finish(&reader->resident_kb, &cells[2]);
    reading->add_row(reading, SUMMARY, cells);
}

static void close_memory(npuprof_reading *reading)
{
    series_clear(&((MemoryReader *)reading->state)->resident_kb);
}

static const npuprof_column memory_samples[] = {NPUPROF_TIME_COLUMN, USAGE_COLUMN};
static const npuprof_column memory_summary[] = {
    NPUPROF_DEVICE_COLUMN, REAL_COLUMN("total_kb", NONE), REAL_COLUMN("peak_kb", NONE),
    REAL_COLUMN("recommended_kb", NONE)};
static const npuprof_table memory_tables[] = {
    {NPUPROF_TABLE("host_memory_samples", memory_samples)},
    {NPUPROF_TABLE("host_memory_summary", memory_summary)}};
static const npuprof_field memory_csv[] = {NPUPROF_DEVICE_FIELD,
                                           {"Total Memory(KB)", "total_kb", WHOLE},
                                           {"Peak Used Memory(KB)", "peak_kb"},
                                           {"Recommend Memory(KB)", "recommended_kb"}};
static const npuprof_field memory_database[] = {{"timestampNs NUMERIC", "time_ns"},
                                                {"usage REAL", "usage"}};
static const npuprof_view memory_views[] = {
    {NPUPROF_VIEW(CSV, "host_memory_summary", "host_mem_usage", memory_csv)},
    {NPUPROF_VIEW(DATABASE, "host_memory_samples", "HOST_MEM_USAGE", memory_database)},
    {HOST_COUNTER("host_memory_samples", "'Memory Usage'", usage_series, "Memory Usage",
                  LAYER_MEMORY)},
};

const npuprof_reader memory_reader = {
    LINE_READER(STREAM_MEMORY, MemoryReader, memory_tables, memory_views),
    .open = open_memory,
    .feed = feed_memory,
    .finish = finish_memory,
    .close = close_memory,
};

/* Disk */

typedef struct {
    double period_ns;
    /* The next sample's time, or 0. iotop's own times are too coarse, so its lines are counted. */
    uint64_t next_ns;
    Series rates[2];
} DiskReader;

static bool open_disk(npuprof_reading *reading)
{
    ((DiskReader *)reading->state)->period_ns =
        NS_PER_S / metadata_number(reading, "host_disk_freq");
    return true;
}

static double in_kb(double rate, char unit)
{
    static const char units[] = "BKMG";
    const char *place = strchr(units, unit);
    return place ? rate * pow(1024, (double)(place - units - 1)) : NAN;
}

static const char *feed_disk(npuprof_reading *reading, const void *line, size_t size)
{
    (void)size;
    DiskReader *reader = reading->state;
    char time[32];
    char units[2];
    double rates[2];
    double waiting = NAN;
    if (sscanf(line, "start_time %" SCNu64, &reader->next_ns) == 1)
        return NULL;
    if (sscanf(line, "%31s %*u %*s %*s %lf %c/s %lf %c/s %*f %% %lf", time, &rates[0], &units[0],
               &rates[1], &units[1], &waiting) < 5)
        return damage_unless(strstr(line, "DISK READ")); /* iotop's headings and totals. */
    uint64_t ns = strchr(time, ':') ? reader->next_ns : strtoull(time, NULL, 10);
    if (reader->next_ns && reader->period_ns >= 1 && reader->period_ns <= NS_PER_S)
        reader->next_ns += (uint64_t)reader->period_ns;
    if (!is_kept(reading, ns))
        return NULL;
    npuprof_cell cells[4] = {time_cell(reading, ns), [3] = npuprof_real(waiting)};
    for (size_t i = 0; i < 2; i++) {
        if (!series_add(&reader->rates[i], in_kb(rates[i], units[i])))
            return damage_unless(false);
        cells[1 + i] = npuprof_real(1024 * in_kb(rates[i], units[i]));
    }
    if (ns)
        reading->add_row(reading, SAMPLES, cells);
    return NULL;
}

static void lose_count_of_lines(npuprof_reading *reading)
{
    ((DiskReader *)reading->state)->next_ns = 0;
}

static void finish_disk(npuprof_reading *reading)
{
    DiskReader *reader = reading->state;
    npuprof_cell cells[5] = {reading->device};
    series_finish(&reader->rates[0], &cells[1]);
    series_finish(&reader->rates[1], &cells[3]);
    reading->add_row(reading, SUMMARY, cells);
}

static void close_disk(npuprof_reading *reading)
{
    for (size_t i = 0; i < 2; i++)
        series_clear(&((DiskReader *)reading->state)->rates[i]);
}

static const npuprof_column disk_samples[] = {NPUPROF_TIME_COLUMN, RATE_COLUMN("read"),
                                              RATE_COLUMN("write"), USAGE_COLUMN};
static const npuprof_column disk_summary[] = {
    NPUPROF_DEVICE_COLUMN, REAL_COLUMN("peak_read_kb", NONE),
    REAL_COLUMN("recommended_read_kb", NONE), REAL_COLUMN("peak_write_kb", NONE),
    REAL_COLUMN("recommended_write_kb", NONE)};
static const npuprof_table disk_tables[] = {{NPUPROF_TABLE("host_disk_samples", disk_samples)},
                                            {NPUPROF_TABLE("host_disk_summary", disk_summary)}};
static const npuprof_field disk_csv[] = {NPUPROF_DEVICE_FIELD,
                                         {"Peak Disk Read(KB/s)", "peak_read_kb"},
                                         {"Recommend Disk Read(KB/s)", "recommended_read_kb"},
                                         {"Peak Disk Write(KB/s)", "peak_write_kb"},
                                         {"Recommend Disk Write(KB/s)", "recommended_write_kb"}};
static const npuprof_field disk_database[] = {{"timestampNs NUMERIC", "time_ns"},
                                              {"readRate NUMERIC", "read"},
                                              {"writeRate NUMERIC", "write"},
                                              {"usage REAL", "usage"}};
static const npuprof_field read_series[] = {{"Read(KB/s)", "read / 1024", PLOTTED}};
static const npuprof_field write_series[] = {{"Write(KB/s)", "write / 1024", PLOTTED}};
static const npuprof_view disk_views[] = {
    {NPUPROF_VIEW(CSV, "host_disk_summary", "host_disk_usage", disk_csv)},
    {NPUPROF_VIEW(DATABASE, "host_disk_samples", "HOST_DISK_USAGE", disk_database)},
    {HOST_COUNTER("host_disk_samples", "'Disk Read'", read_series, "Disk Usage", LAYER_DISK)},
    {HOST_COUNTER("host_disk_samples", "'Disk Write'", write_series, "Disk Usage", LAYER_DISK)},
    {HOST_COUNTER("host_disk_samples", "'Disk Usage'", usage_series, "Disk Usage", LAYER_DISK)},
};

const npuprof_reader disk_reader = {
    LINE_READER(STREAM_DISK, DiskReader, disk_tables, disk_views),
    .open = open_disk,
    .feed = feed_disk,
    .gap = lose_count_of_lines,
    .finish = finish_disk,
    .close = close_disk,
};

/* Network */

typedef struct {
    Rounds rounds;
    SumsTable cards; /* values: bytes so far, bytes in this sample, and the speed in KB/s or 0. */
    double capacity_kb;
    Series rates;
} NetworkReader;

static Sums *card_named(NetworkReader *reader, const char *name)
{
    uint64_t key = 0;
    for (const char *letter = name; *letter; letter++)
        key = key * 257 + (unsigned char)*letter;
    return sums_of(&reader->cards, key);
}

/* Where any card has a speed, only such cards count: the others mostly repeat their traffic. */
static void finish_network_sample(npuprof_reading *reading)
{
    NetworkReader *reader = reading->state;
    double capacity = 0;
    for (size_t i = 0; i < reader->cards.count; i++)
        capacity += reader->cards.all[i]->values[2];
    reader->capacity_kb = capacity > 0 ? capacity : NAN;

    double bytes = NAN;
    for (size_t i = 0; i < reader->cards.count; i++) {
        const Sums *card = reader->cards.all[i];
        if (card->round == reader->rounds.round && !isnan(card->values[1]) &&
            (card->values[2] > 0 || !(capacity > 0)))
            bytes = card->values[1] + (isnan(bytes) ? 0 : bytes);
    }
    double seconds = ((double)reader->rounds.ns - (double)reader->rounds.previous_ns) / NS_PER_S;
    double rate = bytes / 1024 / seconds;
    if (!reader->rounds.previous_ns || !is_kept(reading, reader->rounds.previous_ns) ||
        !series_add(&reader->rates, rate))
        return;
    const npuprof_cell cells[] = {time_cell(reading, reader->rounds.previous_ns),
                                  npuprof_real(1024 * rate),
                                  npuprof_real(100 * rate / reader->capacity_kb)};
    reading->add_row(reading, SAMPLES, cells);
}

static const char *feed_network(npuprof_reading *reading, const void *line, size_t size)
{
    (void)size;
    NetworkReader *reader = reading->state;
    char name[32];
    uint64_t first = 0;
    uint64_t sent = 0;
    if (starts_round(line, &first)) {
        finish_network_sample(reading);
        advance(&reader->rounds, first);
        return NULL;
    }
    bool is_speed = sscanf(line, "speed %31s %" SCNu64, name, &first) == 2;
    if (!is_speed && sscanf(line, " %31[^:]: %" SCNu64 " %*s %*s %*s %*s %*s %*s %*s %" SCNu64,
                            name, &first, &sent) != 3)
        return damage_unless(strchr(line, '|')); /* The headings of /proc/net/dev. */
    if (strcmp(name, "lo") == 0)
        return NULL;
    Sums *card = card_named(reader, name);
    if (card && is_speed)
        card->values[2] = (double)first * 1e6 / 8 / 1024;
    else if (card)
        card->values[1] = growth(card, &reader->rounds, (double)first + (double)sent);
    return damage_unless(card);
}

static void drop_network_sample(npuprof_reading *reading)
{
    skip_round(&((NetworkReader *)reading->state)->rounds);
}

static void finish_network(npuprof_reading *reading)
{
    NetworkReader *reader = reading->state;
    finish_network_sample(reading);
    npuprof_cell cells[4] = {reading->device, npuprof_real(reader->capacity_kb)};
    series_finish(&reader->rates, &cells[2]);
    reading->add_row(reading, SUMMARY, cells);
}

static void close_network(npuprof_reading *reading)
{
    sums_table_clear(&((NetworkReader *)reading->state)->cards);
    series_clear(&((NetworkReader *)reading->state)->rates);
}

static const npuprof_column network_samples[] = {NPUPROF_TIME_COLUMN, RATE_COLUMN("speed"),
                                                 USAGE_COLUMN};
static const npuprof_column network_summary[] = {
    NPUPROF_DEVICE_COLUMN, REAL_COLUMN("capacity_kb", NONE), REAL_COLUMN("peak_kb", NONE),
    REAL_COLUMN("recommended_kb", NONE)};
static const npuprof_table network_tables[] = {
    {NPUPROF_TABLE("host_network_samples", network_samples)},
    {NPUPROF_TABLE("host_network_summary", network_summary)}};
static const npuprof_field network_csv[] = {NPUPROF_DEVICE_FIELD,
                                            {"Netcard Speed(KB/s)", "capacity_kb"},
                                            {"Peak Used Speed(KB/s)", "peak_kb"},
                                            {"Recommend Speed(KB/s)", "recommended_kb"}};
static const npuprof_field network_database[] = {
    {"timestampNs NUMERIC", "time_ns"}, {"usage REAL", "usage"}, {"speed NUMERIC", "speed"}};
static const npuprof_field speed_series[] = {{"KB/s", "speed / 1024", PLOTTED}};
static const npuprof_view network_views[] = {
    {NPUPROF_VIEW(CSV, "host_network_summary", "host_network_usage", network_csv)},
    {NPUPROF_VIEW(DATABASE, "host_network_samples", "HOST_NETWORK_USAGE", network_database)},
    {HOST_COUNTER("host_network_samples", "'Network Speed'", speed_series, "Network Usage",
                  LAYER_NETWORK)},
    {HOST_COUNTER("host_network_samples", "'Network Usage'", usage_series, "Network Usage",
                  LAYER_NETWORK)},
};

const npuprof_reader network_reader = {
    LINE_READER(STREAM_NETWORK, NetworkReader, network_tables, network_views),
    .feed = feed_network,
    .gap = drop_network_sample,
    .finish = finish_network,
    .close = close_network,
};
