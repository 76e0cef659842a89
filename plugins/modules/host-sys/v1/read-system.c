/*
 * The samples of the whole host: cpu_usage, sys_mem, process_cpu_usage and process_mem. The
 * columns are the vendor's; CPU shares are of the capture, where the vendor's are since boot.
 */
#include "reading.h"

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

typedef struct {
    npuprof_v1_reading *reading;
    bool (*take)(void *state, const char *line);
    void *state;
    bool kept; /* The sample that is being read. */
} Samples;

static bool take_if_kept(void *state, const char *line)
{
    Samples *samples = state;
    uint64_t ns = 0;
    if (sscanf(line, "TimeStamp:%" SCNu64, &ns) == 1)
        samples->kept = v1_is_kept(samples->reading, ns);
    return !samples->kept || samples->take(samples->state, line);
}

/* As read_lines, without the samples that the filters leave out. */
static void read_samples(npuprof_v1_reading *reading, bool (*take)(void *state, const char *line),
                         void *state)
{
    read_lines(reading, take_if_kept, &(Samples){reading, take, state, true});
}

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
    CpuTotals *totals = state;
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

static npuprof_v1_cell share_of(const CpuTotals *totals, double ticks)
{
    double all = 0;
    for (int state = 0; state < CPU_STATES; state++)
        all += totals->last[state] - totals->first[state];
    return npuprof_cell_real(all > 0 ? 100 * ticks / all : NAN, 3);
}

void read_system_cpu(npuprof_v1_reading *reading)
{
    static const char *const columns[] = {"Cpu Type", "User(%)", "Sys(%)",  "IoWait(%)",
                                          "Irq(%)",   "Soft(%)", "Idle(%)", NULL};
    static const npuprof_v1_table table = {"cpu_usage", columns};
    static const int shown[] = {USER, SYSTEM, IO_WAIT, IRQ, SOFT_IRQ, IDLE};
    CpuTotals totals = {0};
    read_samples(reading, take_cpu_total, &totals);
    npuprof_v1_cell cells[7] = {npuprof_cell_text("host")};
    for (size_t i = 0; i < sizeof shown / sizeof *shown; i++)
        cells[i + 1] = share_of(&totals, totals.last[shown[i]] - totals.first[shown[i]]);
    reading->row(reading, &table, NPUPROF_NO_TIME, cells);
}

static const char *const memory_labels[] = {
    "MemTotal:",    "MemFree:",      "Buffers:",         "Cached:",         "Shmem:",
    "CommitLimit:", "Committed_AS:", "HugePages_Total:", "HugePages_Free:",
};
#define MEMORY_COLUMNS (sizeof memory_labels / sizeof *memory_labels)

typedef struct {
    double sums[MEMORY_COLUMNS], counts[MEMORY_COLUMNS];
} MemoryTotals;

static bool take_memory_total(void *state, const char *line)
{
    MemoryTotals *totals = state;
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

static npuprof_v1_cell whole_mean(double sum, double count)
{
    return npuprof_cell_real(count > 0 ? floor(sum / count) : NAN, 0);
}

void read_system_memory(npuprof_v1_reading *reading)
{
    static const char *const columns[] = {
        "Memory Total(kB)",
        "Memory Free(kB)",
        "Buffers(kB)",
        "Cached(kB)",
        "Share Memory(kB)",
        "Commit Limit(kB)",
        "Committed AS(kB)",
        "Huge Pages Total(pages)",
        "Huge Pages Free(pages)",
        NULL,
    };
    static const npuprof_v1_table table = {"sys_mem", columns};
    MemoryTotals totals = {0};
    read_samples(reading, take_memory_total, &totals);
    npuprof_v1_cell cells[MEMORY_COLUMNS];
    for (size_t i = 0; i < MEMORY_COLUMNS; i++)
        cells[i] = whole_mean(totals.sums[i], totals.counts[i]);
    reading->row(reading, &table, NPUPROF_NO_TIME, cells);
}

typedef struct {
    CpuTotals totals;
    Tallies processes;
} ProcessReader;

/* Counts a line of the form "PID START NUMBER... NAME" for its process. */
static Tally *take_process(ProcessReader *reader, const char *line, double *numbers, size_t count)
{
    double identity[2];
    const char *rest = scan_numbers(line, identity, 2);
    const char *name = rest ? scan_numbers(rest, numbers, count) : NULL;
    if (!name || identity[0] >= 1 << PID_BITS || identity[1] >= 0x1p42)
        return NULL;
    Tally *process =
        v1_tally_of(&reader->processes, (uint64_t)identity[1] << PID_BITS | (uint64_t)identity[0]);
    if (process) {
        snprintf(process->name, sizeof process->name, "%s", name + (*name == ' '));
        process->samples++;
    }
    return process;
}

static npuprof_v1_cell pid_of(const Tally *process)
{
    return npuprof_cell_integer((int64_t)(process->key & ((1 << PID_BITS) - 1)));
}

static int largest_first(const void *left, const void *right, void *weigh)
{
    const Tally *one = *(Tally *const *)left;
    const Tally *other = *(Tally *const *)right;
    double (*const *weight)(const Tally *) = weigh;
    double difference = (*weight)(other) - (*weight)(one);
    if (difference != 0)
        return difference > 0 ? 1 : -1;
    return (one->key > other->key) - (one->key < other->key);
}

static void rank(Tallies *processes, double (*weight)(const Tally *))
{
    if (processes->count)
        qsort_r(processes->all, processes->count, sizeof(Tally *), largest_first, &weight);
}

/* values: the ticks at its first sample and at its last. */
static bool take_process_cpu(void *state, const char *line)
{
    ProcessReader *reader = state;
    if (take_cpu_total(&reader->totals, line))
        return true;
    double ticks = 0;
    Tally *process = take_process(reader, line, &ticks, 1);
    if (process && process->samples == 1)
        process->values[0] = ticks;
    if (process)
        process->values[1] = ticks;
    return process != NULL;
}

static double ticks_used(const Tally *process)
{
    return process->values[1] - process->values[0];
}

void read_all_cpu(npuprof_v1_reading *reading)
{
    static const char *const columns[] = {"PID", "Name", "CPU(%)", NULL};
    static const npuprof_v1_table table = {"process_cpu_usage", columns};
    ProcessReader reader = {0};
    read_samples(reading, take_process_cpu, &reader);
    rank(&reader.processes, ticks_used);
    for (size_t i = 0; i < reader.processes.count; i++) {
        const Tally *process = reader.processes.all[i];
        double ticks = process->samples > 1 ? ticks_used(process) : NAN;
        reading->row(reading, &table, NPUPROF_NO_TIME,
                     (npuprof_v1_cell[]){pid_of(process), npuprof_cell_text(process->name),
                                         share_of(&reader.totals, ticks)});
    }
    v1_tallies_clear(&reader.processes);
}

/* values: the sums of size, resident and shared. */
static bool take_process_memory(void *state, const char *line)
{
    if (is_heading(line))
        return true;
    double pages[3];
    Tally *process = take_process(state, line, pages, 3);
    for (size_t i = 0; process && i < 3; i++)
        process->values[i] += pages[i];
    return process != NULL;
}

static double pages_used(const Tally *process)
{
    return (process->values[0] + process->values[1] + process->values[2]) /
           (double)process->samples;
}

void read_all_memory(npuprof_v1_reading *reading)
{
    static const char *const columns[] = {"PID",           "Name", "Size(pages)", "Resident(pages)",
                                          "Shared(pages)", NULL};
    static const npuprof_v1_table table = {"process_mem", columns};
    ProcessReader reader = {0};
    read_samples(reading, take_process_memory, &reader);
    rank(&reader.processes, pages_used);
    for (size_t i = 0; i < reader.processes.count; i++) {
        const Tally *process = reader.processes.all[i];
        npuprof_v1_cell cells[5] = {pid_of(process), npuprof_cell_text(process->name)};
        for (size_t kind = 0; kind < 3; kind++)
            cells[2 + kind] = whole_mean(process->values[kind], (double)process->samples);
        reading->row(reading, &table, NPUPROF_NO_TIME, cells);
    }
    v1_tallies_clear(&reader.processes);
}
