/* The samples of one process: host_cpu_usage, host_mem_usage, host_disk_usage, host_network_usage.
 */
#include "../sample.h"
#include "../stat-line.h"
#include "reading.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define USAGE "Usage(%)"
#define MOST_CPUS 8192

enum {
    LAYER_CPU = 9,
    LAYER_MEMORY,
    LAYER_NETWORK,
    LAYER_DISK,
};

static void sum_up(npuprof_v1_reading *reading, const char *name, const char *const *columns,
                   const npuprof_v1_cell *cells)
{
    reading->row(reading, &(npuprof_v1_table){name, columns}, NPUPROF_NO_TIME, cells);
}

/* A sample of several lines, which begins with "time NS". A value is plotted at the one before. */
typedef struct {
    uint64_t round, ns, previous_ns;
} Rounds;

static bool starts_round(const char *line, uint64_t *ns)
{
    return sscanf(line, "time %" SCNu64, ns) == 1;
}

static void advance(Rounds *rounds, uint64_t ns)
{
    *rounds = (Rounds){.round = rounds->round + 1, .ns = ns, .previous_ns = rounds->ns};
}

/* Moves a growing counter on. Gives its growth, or NAN unless the sample before had it too. */
static double growth(Tally *tally, const Rounds *rounds, double count)
{
    bool follows = tally->round && tally->round + 1 == rounds->round && count >= tally->values[0];
    double grown = follows ? count - tally->values[0] : NAN;
    tally->round = rounds->round;
    tally->values[0] = count;
    return grown;
}

typedef struct {
    npuprof_v1_reading *reading;
    double cpu_count, ticks_per_second;
    Rounds rounds;
    double uptime, elapsed_ticks; /* Since the sample before; 0 if unknown. */
    Tallies threads;
    Tallies cpus; /* values: ticks in this sample, and in all. */
} CpuReader;

static void finish_cpu_sample(CpuReader *reader)
{
    double all = 0;
    npuprof_track track = {"CPU Usage", LAYER_CPU, NULL, USAGE};
    for (size_t i = 0; i < reader->cpus.count && reader->elapsed_ticks > 0; i++) {
        /* A thread's time goes to the CPU that it was last seen on, which can overfill that. */
        Tally *cpu = reader->cpus.all[i];
        track.name = cpu->name;
        plot(reader->reading, &track, reader->rounds.previous_ns,
             100 * fmin(cpu->values[0] / reader->elapsed_ticks, 1));
        all += cpu->values[0];
        cpu->values[0] = 0;
    }
    track.name = "CPU Avg";
    if (reader->elapsed_ticks > 0)
        plot(reader->reading, &track, reader->rounds.previous_ns,
             100 * all / reader->elapsed_ticks / reader->cpu_count);
    reader->elapsed_ticks = 0;
}

static bool take_thread(CpuReader *reader, const StatLine *stat)
{
    Tally *thread = stat->cpu < MOST_CPUS ? v1_tally_of(&reader->threads, stat->id) : NULL;
    if (!thread)
        return false;
    double ticks = growth(thread, &reader->rounds, (double)stat->ticks);
    if (isnan(ticks) || !(reader->elapsed_ticks > 0) ||
        !v1_is_kept(reader->reading, reader->rounds.previous_ns))
        return true;
    Tally *cpu = v1_tally_of(&reader->cpus, stat->cpu);
    if (!cpu)
        return false;
    snprintf(cpu->name, sizeof cpu->name, "CPU %" PRIu64, stat->cpu);
    cpu->values[0] += fmin(ticks, reader->elapsed_ticks);
    cpu->values[1] += ticks;
    return true;
}

static bool take_cpu_line(void *state, const char *line)
{
    CpuReader *reader = state;
    StatLine stat;
    uint64_t ns = 0;
    double uptime = 0;
    double idle = 0;
    if (starts_round(line, &ns)) {
        finish_cpu_sample(reader);
        advance(&reader->rounds, ns);
        return true;
    }
    if (stat_line_parse(line, &stat))
        return take_thread(reader, &stat);
    if (sscanf(line, "%lf %lf", &uptime, &idle) != 2)
        return false;
    if (reader->uptime > 0)
        reader->elapsed_ticks = round((uptime - reader->uptime) * reader->ticks_per_second);
    reader->uptime = uptime;
    return true;
}

void read_cpu(npuprof_v1_reading *reading)
{
    static const char *const columns[] = {"Total Cpu Numbers", "Occupied Cpu Numbers",
                                          "Recommend Cpu Numbers", NULL};
    CpuReader reader = {reading, v1_metadata_number(reading, "cpuNums"),
                        v1_metadata_number(reading, "sysClockFreq")};
    read_lines(reading, take_cpu_line, &reader);
    finish_cpu_sample(&reader);
    double occupied = reader.cpus.count ? (double)reader.cpus.count : NAN;
    double busy = reader.cpus.count ? 0 : NAN;
    for (size_t i = 0; i < reader.cpus.count; i++)
        busy += reader.cpus.all[i]->values[1] > 0;
    sum_up(reading, "host_cpu_usage", columns,
           (npuprof_v1_cell[]){npuprof_cell_real(reader.cpu_count, 0),
                               npuprof_cell_real(occupied, 0), npuprof_cell_real(busy, 0)});
    v1_tallies_clear(&reader.threads);
    v1_tallies_clear(&reader.cpus);
}

typedef struct {
    npuprof_v1_reading *reading;
    double total_kb;
    Series resident_kb;
} MemoryReader;

static bool take_memory_line(void *state, const char *line)
{
    static const npuprof_track track = {"Memory Usage", LAYER_MEMORY, "Memory Usage", USAGE};
    MemoryReader *reader = state;
    uint64_t ns = 0;
    uint64_t resident = 0;
    if (sscanf(line, "%" SCNu64 " %*s %" SCNu64, &ns, &resident) != 2)
        return false;
    double kb = (double)resident * MEMORY_UNIT_KB;
    plot(reader->reading, &track, ns, 100 * kb / reader->total_kb);
    return !v1_is_kept(reader->reading, ns) || v1_series_add(&reader->resident_kb, kb);
}

void read_memory(npuprof_v1_reading *reading)
{
    static const char *const columns[] = {"Total Memory(KB)", "Peak Used Memory(KB)",
                                          "Recommend Memory(KB)", NULL};
    MemoryReader reader = {reading, v1_metadata_number(reading, "memoryTotal")};
    read_lines(reading, take_memory_line, &reader);
    npuprof_v1_cell cells[3] = {npuprof_cell_real(reader.total_kb, 0)};
    v1_series_finish(&reader.resident_kb, &cells[1]);
    sum_up(reading, "host_mem_usage", columns, cells);
}

typedef struct {
    npuprof_v1_reading *reading;
    double period_ns;
    uint64_t next_ns; /* For iotop's own lines, whose time of day is too coarse. */
    Series rates[2];
} DiskReader;

static double in_kb(double rate, char unit)
{
    static const char units[] = "BKMG";
    const char *place = strchr(units, unit);
    return place ? rate * pow(1024, (double)(place - units - 1)) : NAN;
}

static bool take_disk_line(void *state, const char *line)
{
    static const npuprof_track tracks[] = {{"Disk Usage", LAYER_DISK, "Disk Read", "Read(KB/s)"},
                                           {"Disk Usage", LAYER_DISK, "Disk Write", "Write(KB/s)"},
                                           {"Disk Usage", LAYER_DISK, "Disk Usage", USAGE}};
    DiskReader *reader = state;
    char time[32];
    char units[2];
    double rates[2];
    double waiting = NAN;
    if (sscanf(line, "start_time %" SCNu64, &reader->next_ns) == 1)
        return true;
    if (sscanf(line, "%31s %*u %*s %*s %lf %c/s %lf %c/s %*f %% %lf", time, &rates[0], &units[0],
               &rates[1], &units[1], &waiting) < 5)
        return strstr(line, "DISK READ") != NULL; /* iotop's headings and totals. */
    uint64_t ns = strchr(time, ':') ? reader->next_ns : strtoull(time, NULL, 10);
    reader->next_ns +=
        reader->period_ns >= 1 && reader->period_ns <= NS_PER_S ? (uint64_t)reader->period_ns : 0;
    if (!v1_is_kept(reader->reading, ns))
        return true;
    for (size_t i = 0; i < 2; i++) {
        if (!v1_series_add(&reader->rates[i], in_kb(rates[i], units[i])))
            return false;
        plot(reader->reading, &tracks[i], ns, in_kb(rates[i], units[i]));
    }
    plot(reader->reading, &tracks[2], ns, waiting);
    return true;
}

void read_disk(npuprof_v1_reading *reading)
{
    static const char *const columns[] = {"Peak Disk Read(KB/s)", "Recommend Disk Read(KB/s)",
                                          "Peak Disk Write(KB/s)", "Recommend Disk Write(KB/s)",
                                          NULL};
    DiskReader reader = {reading, NS_PER_S / v1_metadata_number(reading, "host_disk_freq")};
    read_lines(reading, take_disk_line, &reader);
    npuprof_v1_cell cells[4];
    v1_series_finish(&reader.rates[0], &cells[0]);
    v1_series_finish(&reader.rates[1], &cells[2]);
    sum_up(reading, "host_disk_usage", columns, cells);
}

typedef struct {
    npuprof_v1_reading *reading;
    Rounds rounds;
    Tallies cards; /* values: bytes so far, bytes in this sample, and the speed in KB/s or 0. */
    double capacity_kb;
    Series rates;
} NetworkReader;

static Tally *card_named(NetworkReader *reader, const char *name)
{
    uint64_t key = 0;
    for (const char *letter = name; *letter; letter++)
        key = key * 257 + (unsigned char)*letter;
    return v1_tally_of(&reader->cards, key);
}

/* Where any card has a speed, only such cards count: the others mostly repeat their traffic. */
static void finish_network_sample(NetworkReader *reader)
{
    static const npuprof_track usage = {"Network Usage", LAYER_NETWORK, "Network Usage", USAGE};
    static const npuprof_track speed = {"Network Usage", LAYER_NETWORK, "Network Speed", "KB/s"};
    double capacity = 0;
    for (size_t i = 0; i < reader->cards.count; i++)
        capacity += reader->cards.all[i]->values[2];
    reader->capacity_kb = capacity > 0 ? capacity : NAN;

    double bytes = NAN;
    for (size_t i = 0; i < reader->cards.count; i++) {
        const Tally *card = reader->cards.all[i];
        if (card->round == reader->rounds.round && !isnan(card->values[1]) &&
            (card->values[2] > 0 || !(capacity > 0)))
            bytes = card->values[1] + (isnan(bytes) ? 0 : bytes);
    }
    double seconds = ((double)reader->rounds.ns - (double)reader->rounds.previous_ns) / NS_PER_S;
    double rate = bytes / 1024 / seconds;
    if (!v1_is_kept(reader->reading, reader->rounds.previous_ns) ||
        !v1_series_add(&reader->rates, rate))
        return;
    plot(reader->reading, &speed, reader->rounds.previous_ns, rate);
    plot(reader->reading, &usage, reader->rounds.previous_ns, 100 * rate / reader->capacity_kb);
}

static bool take_network_line(void *state, const char *line)
{
    NetworkReader *reader = state;
    char name[32];
    uint64_t first = 0;
    uint64_t sent = 0;
    if (starts_round(line, &first)) {
        finish_network_sample(reader);
        advance(&reader->rounds, first);
        return true;
    }
    bool is_speed = sscanf(line, "speed %31s %" SCNu64, name, &first) == 2;
    if (!is_speed && sscanf(line, " %31[^:]: %" SCNu64 " %*s %*s %*s %*s %*s %*s %*s %" SCNu64,
                            name, &first, &sent) != 3)
        return strchr(line, '|') != NULL; /* The headings of /proc/net/dev. */
    if (strcmp(name, "lo") == 0)
        return true;
    Tally *card = card_named(reader, name);
    if (card && is_speed)
        card->values[2] = (double)first * 1e6 / 8 / 1024;
    else if (card)
        card->values[1] = growth(card, &reader->rounds, (double)first + (double)sent);
    return card != NULL;
}

void read_network(npuprof_v1_reading *reading)
{
    static const char *const columns[] = {"Netcard Speed(KB/s)", "Peak Used Speed(KB/s)",
                                          "Recommend Speed(KB/s)", NULL};
    NetworkReader reader = {reading};
    read_lines(reading, take_network_line, &reader);
    finish_network_sample(&reader);
    npuprof_v1_cell cells[3] = {npuprof_cell_real(reader.capacity_kb, 3)};
    v1_series_finish(&reader.rates, &cells[1]);
    sum_up(reading, "host_network_usage", columns, cells);
    v1_tallies_clear(&reader.cards);
}

const npuprof_stream_reader v1_readers[] = {
    {STREAM_CPU, read_cpu},
    {STREAM_MEMORY, read_memory},
    {STREAM_DISK, read_disk},
    {STREAM_NETWORK, read_network},
    {STREAM_SYSTEM_CPU, read_system_cpu},
    {STREAM_SYSTEM_MEMORY, read_system_memory},
    {STREAM_ALL_CPU, read_all_cpu},
    {STREAM_ALL_MEMORY, read_all_memory},
};
