/*
 * The samples of the whole host: cpu_usage, sys_mem, process_cpu_usage and process_mem. The
 * columns are the vendor's; CPU shares are of the capture, where the vendor's are since boot.
 */
#include "reading.h"
#include "sample.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PID_BITS 22

/* The columns of /proc/stat. Those after them repeat parts of the first two. */
enum {
    USER,
    NICE,
    SYSTEM,
    IDLE,
    IO_WAIT,
    IRQ,
    SOFT_IRQ,
    STOLEN,
    CPU_STATES
};

typedef struct {
    uint64_t samples;
    double first[CPU_STATES], last[CPU_STATES];
} CpuTotals;

static bool starts_with(const char *line, const char *prefix)
{
    return strncmp(line, prefix, strlen(prefix)) == 0;
}

static bool is_heading(const char *line)
{
    return starts_with(line, "TimeStamp:") || starts_with(line, "Index:") ||
           starts_with(line, "DataLen:");
}

static const char *const memory_labels[] = {
    "MemTotal:",    "MemFree:",      "Buffers:",         "Cached:",         "Shmem:",
    "CommitLimit:", "Committed_AS:", "HugePages_Total:", "HugePages_Free:",
};
#define MEMORY_COLUMNS (sizeof memory_labels / sizeof *memory_labels)

/* The state of each of these readers. */
typedef struct {
    bool (*take)(void *state, const char *line); /* False for a damaged line. */
    bool skipping;                               /* The filters leave this sample out. */
    CpuTotals totals;
    double sums[MEMORY_COLUMNS], counts[MEMORY_COLUMNS];
    SumsTable processes;
} Samples;

static bool take_with(npuprof_reading *reading, bool (*take)(void *state, const char *line))
{
    ((Samples *)reading->state)->take = take;
    return true;
}

static const char *feed(npuprof_reading *reading, const void *line, size_t size)
{
    (void)size;
    Samples *samples = reading->state;
    uint64_t ns = 0;
    if (sscanf(line, "TimeStamp:%" SCNu64, &ns) == 1)
        samples->skipping = !is_kept(reading, ns);
    return damage_unless(samples->skipping || samples->take(samples, line));
}

/* The lines until the next stamp have no known time, so they are in no window. */
static void forget_time(npuprof_reading *reading)
{
    ((Samples *)reading->state)->skipping = !npuprof_keeps_time(reading, INT64_MIN);
}

static void close_samples(npuprof_reading *reading)
{
    sums_table_clear(&((Samples *)reading->state)->processes);
}

#define SAMPLE_READER(name, all_tables, all_views)                                                 \
    LINE_READER(name, Samples, all_tables, all_views), .feed = feed, .gap = forget_time,           \
                                                       .close = close_samples

/* Reads whole numbers that are separated by blanks. Returns the rest, or NULL if one is missing. */
static const char *scan_numbers(const char *text, double *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        char *end = NULL;
        numbers[i] = (double)strtoull(text, &end, 10);
        if (end == text || (*end && *end != ' '))
            return NULL;
        text = end;
    }
    return text;
}

static bool take_cpu_total(void *state, const char *line)
{
    CpuTotals *totals = &((Samples *)state)->totals;
    double ticks[CPU_STATES];
    if (!starts_with(line, "cpu "))
        return is_heading(line) || starts_with(line, "cpu");
    if (!scan_numbers(line + strlen("cpu"), ticks, CPU_STATES))
        return false;
    if (totals->samples++ == 0)
        memcpy(totals->first, ticks, sizeof ticks);
    memcpy(totals->last, ticks, sizeof ticks);
    return true;
}

static npuprof_cell share_of(const CpuTotals *totals, double ticks)
{
    double all = 0;
    for (int state = 0; state < CPU_STATES; state++)
        all += totals->last[state] - totals->first[state];
    return npuprof_real(100 * ticks / (all > 0 ? all : NAN));
}

static void finish_system_cpu(npuprof_reading *reading)
{
    static const int shown[] = {USER, SYSTEM, IO_WAIT, IRQ, SOFT_IRQ, IDLE};
    const CpuTotals *totals = &((const Samples *)reading->state)->totals;
    npuprof_cell cells[7] = {reading->device};
    for (size_t i = 0; i < sizeof shown / sizeof *shown; i++)
        cells[i + 1] = share_of(totals, totals->last[shown[i]] - totals->first[shown[i]]);
    reading->add_row(reading, 0, cells);
}

static const npuprof_column system_cpu_columns[] = {
    NPUPROF_DEVICE_COLUMN,           REAL_COLUMN("user", PERCENT), REAL_COLUMN("system", PERCENT),
    REAL_COLUMN("io_wait", PERCENT), REAL_COLUMN("irq", PERCENT),  REAL_COLUMN("soft_irq", PERCENT),
    REAL_COLUMN("idle", PERCENT)};
static const npuprof_table system_cpu_tables[] = {
    {NPUPROF_TABLE("host_system_cpu", system_cpu_columns)}};
static const npuprof_field system_cpu_csv[] = {
    NPUPROF_DEVICE_FIELD,     {"Cpu Type", "'host'"}, {"User(%)", "user"},     {"Sys(%)", "system"},
    {"IoWait(%)", "io_wait"}, {"Irq(%)", "irq"},      {"Soft(%)", "soft_irq"}, {"Idle(%)", "idle"},
};
static const npuprof_view system_cpu_views[] = {
    {NPUPROF_VIEW(CSV, "host_system_cpu", "cpu_usage", system_cpu_csv)}};

static bool open_system_cpu(npuprof_reading *reading)
{
    return take_with(reading, take_cpu_total);
}

const npuprof_reader system_cpu_reader = {
    SAMPLE_READER(STREAM_SYSTEM_CPU, system_cpu_tables, system_cpu_views), .open = open_system_cpu,
    .finish = finish_system_cpu};

static bool take_memory_total(void *state, const char *line)
{
    Samples *totals = state;
    const char *colon = strchr(line, ':');
    double amount = 0;
    if (!colon || !scan_numbers(colon + 1, &amount, 1))
        return false;
    for (size_t i = 0; i < MEMORY_COLUMNS; i++) {
        if (starts_with(line, memory_labels[i])) {
            totals->sums[i] += amount;
            totals->counts[i]++;
        }
    }
    return true;
}

static npuprof_cell whole_mean(double sum, double count)
{
    return npuprof_real(floor(sum / count));
}

static void finish_system_memory(npuprof_reading *reading)
{
    const Samples *totals = reading->state;
    npuprof_cell cells[1 + MEMORY_COLUMNS] = {reading->device};
    for (size_t i = 0; i < MEMORY_COLUMNS; i++)
        cells[1 + i] = whole_mean(totals->sums[i], totals->counts[i]);
    reading->add_row(reading, 0, cells);
}

static const npuprof_column system_memory_columns[] = {NPUPROF_DEVICE_COLUMN,
                                                       REAL_COLUMN("total_kb", COUNT),
                                                       REAL_COLUMN("free_kb", COUNT),
                                                       REAL_COLUMN("buffers_kb", COUNT),
                                                       REAL_COLUMN("cached_kb", COUNT),
                                                       REAL_COLUMN("shared_kb", COUNT),
                                                       REAL_COLUMN("commit_limit_kb", COUNT),
                                                       REAL_COLUMN("committed_kb", COUNT),
                                                       REAL_COLUMN("huge_pages", COUNT),
                                                       REAL_COLUMN("free_huge_pages", COUNT)};
static const npuprof_table system_memory_tables[] = {
    {NPUPROF_TABLE("host_system_memory", system_memory_columns)}};
static const npuprof_field system_memory_csv[] = {
    NPUPROF_DEVICE_FIELD,
    {"Memory Total(kB)", "total_kb", WHOLE},
    {"Memory Free(kB)", "free_kb", WHOLE},
    {"Buffers(kB)", "buffers_kb", WHOLE},
    {"Cached(kB)", "cached_kb", WHOLE},
    {"Share Memory(kB)", "shared_kb", WHOLE},
    {"Commit Limit(kB)", "commit_limit_kb", WHOLE},
    {"Committed AS(kB)", "committed_kb", WHOLE},
    {"Huge Pages Total(pages)", "huge_pages", WHOLE},
    {"Huge Pages Free(pages)", "free_huge_pages", WHOLE},
};
static const npuprof_view system_memory_views[] = {
    {NPUPROF_VIEW(CSV, "host_system_memory", "sys_mem", system_memory_csv)}};

static bool open_system_memory(npuprof_reading *reading)
{
    return take_with(reading, take_memory_total);
}

const npuprof_reader system_memory_reader = {
    SAMPLE_READER(STREAM_SYSTEM_MEMORY, system_memory_tables, system_memory_views),
    .open = open_system_memory, .finish = finish_system_memory};

#define PROCESS_COLUMNS                                                                            \
    NPUPROF_COLUMN("pid", INTEGER, NONE, NONE), NPUPROF_COLUMN("name", TEXT, NONE, NAME)

/* Counts a line of the form "PID START NUMBER... NAME" for its process. */
static Sums *take_process(Samples *reader, const char *line, double *numbers, size_t count)
{
    double identity[2];
    const char *rest = scan_numbers(line, identity, 2);
    const char *name = rest ? scan_numbers(rest, numbers, count) : NULL;
    if (!name || identity[0] >= 1 << PID_BITS || identity[1] >= 0x1p42)
        return NULL;
    Sums *process =
        sums_of(&reader->processes, (uint64_t)identity[1] << PID_BITS | (uint64_t)identity[0]);
    if (process) {
        snprintf(process->name, sizeof process->name, "%s", name + (*name == ' '));
        process->samples++;
    }
    return process;
}

static npuprof_cell pid_of(const Sums *process)
{
    return npuprof_integer((int64_t)(process->key & ((1 << PID_BITS) - 1)));
}

static int largest_first(const void *left, const void *right, void *weigh)
{
    const Sums *one = *(Sums *const *)left;
    const Sums *other = *(Sums *const *)right;
    double (*const *weight)(const Sums *) = weigh;
    double difference = (*weight)(other) - (*weight)(one);
    if (difference != 0)
        return difference > 0 ? 1 : -1;
    return (one->key > other->key) - (one->key < other->key);
}

static void rank(SumsTable *processes, double (*weight)(const Sums *))
{
    if (processes->count)
        qsort_r(processes->all, processes->count, sizeof(Sums *), largest_first, &weight);
}

/* values: the ticks at its first sample and at its last. */
static bool take_process_cpu(void *state, const char *line)
{
    Samples *reader = state;
    if (take_cpu_total(reader, line))
        return true;
    double ticks = 0;
    Sums *process = take_process(reader, line, &ticks, 1);
    if (process && process->samples == 1)
        process->values[0] = ticks;
    if (process)
        process->values[1] = ticks;
    return process != NULL;
}

static double ticks_used(const Sums *process)
{
    return process->values[1] - process->values[0];
}

static void finish_all_cpu(npuprof_reading *reading)
{
    Samples *reader = reading->state;
    rank(&reader->processes, ticks_used);
    for (size_t i = 0; i < reader->processes.count; i++) {
        const Sums *process = reader->processes.all[i];
        double ticks = process->samples > 1 ? ticks_used(process) : NAN;
        const npuprof_cell cells[] = {reading->device, pid_of(process),
                                      npuprof_text(reading, process->name),
                                      share_of(&reader->totals, ticks)};
        reading->add_row(reading, 0, cells);
    }
}

static const npuprof_column all_cpu_columns[] = {NPUPROF_DEVICE_COLUMN, PROCESS_COLUMNS,
                                                 REAL_COLUMN("usage", PERCENT)};
static const npuprof_table all_cpu_tables[] = {
    {NPUPROF_TABLE("host_process_cpu", all_cpu_columns)}};
static const npuprof_field all_cpu_csv[] = {
    NPUPROF_DEVICE_FIELD,
    {"PID", "pid"},
    {"Name", "name"},
    {"CPU(%)", "usage"},
};
static const npuprof_view all_cpu_views[] = {
    {NPUPROF_VIEW(CSV, "host_process_cpu", "process_cpu_usage", all_cpu_csv)}};

static bool open_all_cpu(npuprof_reading *reading)
{
    return take_with(reading, take_process_cpu);
}

const npuprof_reader all_cpu_reader = {SAMPLE_READER(STREAM_ALL_CPU, all_cpu_tables, all_cpu_views),
                                       .open = open_all_cpu, .finish = finish_all_cpu};

/* values: the sums of size, resident and shared. */
static bool take_process_memory(void *state, const char *line)
{
    if (is_heading(line))
        return true;
    double pages[3];
    Sums *process = take_process(state, line, pages, 3);
    for (size_t i = 0; process && i < 3; i++)
        process->values[i] += pages[i];
    return process != NULL;
}

static double pages_used(const Sums *process)
{
    return (process->values[0] + process->values[1] + process->values[2]) /
           (double)process->samples;
}

static void finish_all_memory(npuprof_reading *reading)
{
    Samples *reader = reading->state;
    rank(&reader->processes, pages_used);
    for (size_t i = 0; i < reader->processes.count; i++) {
        const Sums *process = reader->processes.all[i];
        npuprof_cell cells[6] = {reading->device, pid_of(process),
                                 npuprof_text(reading, process->name)};
        for (size_t kind = 0; kind < 3; kind++)
            cells[3 + kind] = whole_mean(process->values[kind], (double)process->samples);
        reading->add_row(reading, 0, cells);
    }
}

static const npuprof_column all_memory_columns[] = {
    NPUPROF_DEVICE_COLUMN, PROCESS_COLUMNS, REAL_COLUMN("size_pages", COUNT),
    REAL_COLUMN("resident_pages", COUNT), REAL_COLUMN("shared_pages", COUNT)};
static const npuprof_table all_memory_tables[] = {
    {NPUPROF_TABLE("host_process_memory", all_memory_columns)}};
static const npuprof_field all_memory_csv[] = {
    NPUPROF_DEVICE_FIELD,
    {"PID", "pid"},
    {"Name", "name"},
    {"Size(pages)", "size_pages", WHOLE},
    {"Resident(pages)", "resident_pages", WHOLE},
    {"Shared(pages)", "shared_pages", WHOLE},
};
static const npuprof_view all_memory_views[] = {
    {NPUPROF_VIEW(CSV, "host_process_memory", "process_mem", all_memory_csv)}};

static bool open_all_memory(npuprof_reading *reading)
{
    return take_with(reading, take_process_memory);
}

const npuprof_reader all_memory_reader = {
    SAMPLE_READER(STREAM_ALL_MEMORY, all_memory_tables, all_memory_views), .open = open_all_memory,
    .finish = finish_all_memory};
