/*
 * The device's own Linux: its CPUs, its memory and its processes. Each stream is a series of
 * blocks, which begin with "TimeStamp:<ns>" and hold text from /proc.
 *
 * Layouts: sys_usage_parser.py and sys_mem_parser.py, under analysis/msparser/hardware/ in
 * Ascend/msprof.
 */
#include "readers.h"

enum {
    SAMPLES,
    SUMMARY
};

/* The first times of a line of /proc/stat. Those after them are already counted in these. */
enum {
    CPU_USER,
    CPU_NICE,
    CPU_SYSTEM,
    CPU_IDLE,
    CPU_IO_WAIT,
    CPU_IRQ,
    CPU_SOFT_IRQ,
    CPU_STEAL,
    CPU_TIME_COUNT
};

enum {
    AI_CPU,
    CONTROL_CPU,
    CPU_KIND_COUNT
};

enum {
    MAX_CPUS = 64,
    MEMORY_FIGURE_COUNT = 9,
    PROCESS_MEMORY_FIGURES = 3,
    /* In a process's stat line, after its name: its own times, and its children's. */
    FIELDS_BEFORE_TIMES = 11,
    PROCESS_TIME_COUNT = 4,
};

typedef struct System System;

/* What differs between the four streams. */
typedef struct {
    /* A line of a block. Returns as `feed` does. */
    const char *(*read_line)(System *system, const char *line);
    void (*end_block)(npuprof_reading *reading);
} Format;

typedef struct {
    bool known;
    uint64_t times[CPU_TIME_COUNT];
} CpuTimes;

struct System {
    const Format *format;
    int64_t ns; /* The time of the current block. 0 before the first, and after a gap. */
    npuprof_cell pid, name;

    /* The figures of a memory stream. A figure that the block lacks is NAN. */
    double figures[MEMORY_FIGURE_COUNT];
    Mean means[MEMORY_FIGURE_COUNT];

    /*
     * The times of a CPU stream, in the current block and in the one before. For a process, the
     * first CPU stands for all.
     */
    uint64_t cpus_of_kind[CPU_KIND_COUNT];
    CpuTimes cpus[MAX_CPUS], last_cpus[MAX_CPUS];
    CpuTimes process, last_process;
    double spent[CPU_KIND_COUNT][CPU_TIME_COUNT]; /* Sums over the window. */
    double process_spent;
};

static bool skip_prefix(const char **line, const char *prefix)
{
    size_t length = strlen(prefix);
    if (strncmp(*line, prefix, length) != 0)
        return false;
    *line += length;
    return true;
}

static void clear_block(System *system)
{
    system->ns = 0;
    for (size_t i = 0; i < MEMORY_FIGURE_COUNT; i++)
        system->figures[i] = NAN;
    memcpy(system->last_cpus, system->cpus, sizeof system->cpus);
    memset(system->cpus, 0, sizeof system->cpus);
    system->last_process = system->process;
    system->process.known = false;
}

static void end_block(npuprof_reading *reading)
{
    System *system = reading->state;
    if (system->ns)
        system->format->end_block(reading);
    clear_block(system);
}

/* Each line that was read is sound, but no later one is of this block or follows on it. */
static void end_block_at_gap(npuprof_reading *reading)
{
    end_block(reading);
    clear_block(reading->state);
}

static const char *feed_line(npuprof_reading *reading, const void *record, size_t size)
{
    (void)size;
    System *system = reading->state;
    const char *line = record;
    uint64_t stamp;
    if (skip_prefix(&line, "TimeStamp:")) {
        if (!npuprof_read_numbers(&line, &stamp, 1))
            return "a time stamp is not a number";
        end_block(reading);
        system->ns = reading->unix_ns(reading, NPUPROF_CLOCK_DEVICE_MONOTONIC, stamp);
        return NULL;
    }
    if (skip_prefix(&line, "ProcessName:")) {
        system->name = npuprof_text(reading, line);
        return NULL;
    }
    if (skip_prefix(&line, "Index:") || skip_prefix(&line, "DataLen:") || !system->ns)
        return NULL;
    return system->format->read_line(system, line);
}

static bool open_system(npuprof_reading *reading, const Format *format)
{
    System *system = reading->state;
    system->format = format;
    system->name = npuprof_unknown();
    /* A process's streams are named after its pid. */
    char *end;
    system->pid = npuprof_integer(strtoll(reading->stream, &end, 10));
    if (*end != '-')
        system->pid = npuprof_unknown();
    return true;
}

static const char *read_cpu_times(const char *text, CpuTimes *cpu)
{
    cpu->known = npuprof_read_numbers(&text, cpu->times, CPU_TIME_COUNT) > CPU_SOFT_IRQ;
    return cpu->known ? NULL : "a CPU's line has too few times";
}

/* Adds the time that passed in each state, if both samples are there and none went back. */
static bool add_spent(const CpuTimes *before, const CpuTimes *now, double *spent)
{
    if (!before->known || !now->known)
        return false;
    for (size_t i = 0; i < CPU_TIME_COUNT; i++)
        /* By proc(5), the time of waiting for I/O may go back. */
        if (now->times[i] < before->times[i] && i != CPU_IO_WAIT)
            return false;
    for (size_t i = 0; i < CPU_TIME_COUNT; i++)
        spent[i] +=
            now->times[i] < before->times[i] ? 0 : (double)(now->times[i] - before->times[i]);
    return true;
}

static double total_of(const double *spent)
{
    double total = 0;
    for (size_t i = 0; i < CPU_TIME_COUNT; i++)
        total += spent[i];
    return total;
}

/* The CPUs, by kind */

static const struct {
    const char *name, *list_key;
} cpu_kinds[CPU_KIND_COUNT] = {{"aicpu", "ai_cpu"}, {"ctrlcpu", "ctrl_cpu"}};

static const char *read_cpu_line(System *system, const char *line)
{
    uint64_t id;
    if (!skip_prefix(&line, "cpu") || *line == ' ')
        return NULL;
    if (!npuprof_read_numbers(&line, &id, 1) || id >= MAX_CPUS)
        return "a CPU's line has an impossible number";
    return read_cpu_times(line, &system->cpus[id]);
}

/* A summary's row is a sample's without the time. */
static void add_cpu_row(npuprof_reading *reading, int table, int kind, const double *spent)
{
    static const int shown[] = {CPU_USER, CPU_SYSTEM, CPU_IO_WAIT, CPU_IRQ, CPU_SOFT_IRQ, CPU_IDLE};
    double total = total_of(spent);
    npuprof_cell cells[3 + COUNT_OF(shown)] = {npuprof_integer(((System *)reading->state)->ns),
                                               reading->device,
                                               npuprof_text(reading, cpu_kinds[kind].name)};
    for (size_t i = 0; i < COUNT_OF(shown); i++)
        cells[3 + i] = npuprof_real(100 * spent[shown[i]] / total);
    if (total > 0)
        reading->add_row(reading, table, cells + (table == SUMMARY));
}

static void end_cpu_block(npuprof_reading *reading)
{
    System *system = reading->state;
    for (int kind = 0; kind < CPU_KIND_COUNT && npuprof_keeps_time(reading, system->ns); kind++) {
        double spent[CPU_TIME_COUNT] = {0};
        for (size_t id = 0; id < MAX_CPUS; id++)
            if (system->cpus_of_kind[kind] >> id & 1)
                add_spent(&system->last_cpus[id], &system->cpus[id], spent);
        for (size_t i = 0; i < CPU_TIME_COUNT; i++)
            system->spent[kind][i] += spent[i];
        add_cpu_row(reading, SAMPLES, kind, spent);
    }
}

/* Without the lists no CPU has a kind, and the stream is named as not decoded. */
static bool open_cpus(npuprof_reading *reading)
{
    static const Format format = {read_cpu_line, end_cpu_block};
    System *system = reading->state;
    for (int kind = 0; kind < CPU_KIND_COUNT; kind++) {
        const char *list = reading->metadata(reading, cpu_kinds[kind].list_key);
        uint32_t ids[MAX_CPUS];
        for (int i = list ? npuprof_parse_events(list, ids, MAX_CPUS) : 0; i > 0; i--)
            system->cpus_of_kind[kind] |= ids[i - 1] < MAX_CPUS ? UINT64_C(1) << ids[i - 1] : 0;
    }
    return (system->cpus_of_kind[AI_CPU] | system->cpus_of_kind[CONTROL_CPU]) &&
           open_system(reading, &format);
}

static void finish_cpus(npuprof_reading *reading)
{
    end_block(reading);
    for (int kind = 0; kind < CPU_KIND_COUNT; kind++)
        add_cpu_row(reading, SUMMARY, kind, ((const System *)reading->state)->spent[kind]);
}

/* A process's share of all the CPUs */

static const char *read_process_line(System *system, const char *line)
{
    if (skip_prefix(&line, "cpu "))
        return read_cpu_times(line, &system->cpus[0]);
    if (*line < '0' || *line > '9') /* The rest of /proc/stat. */
        return NULL;
    const char *field = strrchr(line, ')'); /* The process's name may hold brackets too. */
    for (int i = 0; field && i <= FIELDS_BEFORE_TIMES; i++)
        field = strchr(field + 1, ' ');
    system->process.known = field && npuprof_read_numbers(&field, system->process.times,
                                                          PROCESS_TIME_COUNT) == PROCESS_TIME_COUNT;
    return system->process.known ? NULL : "a process's line has too few times";
}

static void add_process_row(npuprof_reading *reading, int table, double own, double all)
{
    const System *system = reading->state;
    const npuprof_cell cells[] = {npuprof_integer(system->ns), reading->device, system->pid,
                                  system->name, npuprof_real(100 * own / all)};
    if (all > 0)
        reading->add_row(reading, table, cells + (table == SUMMARY));
}

static void end_process_block(npuprof_reading *reading)
{
    System *system = reading->state;
    double own[CPU_TIME_COUNT] = {0}, all[CPU_TIME_COUNT] = {0};
    if (!npuprof_keeps_time(reading, system->ns) ||
        !add_spent(&system->last_process, &system->process, own) ||
        !add_spent(system->last_cpus, system->cpus, all))
        return;
    system->process_spent += total_of(own);
    add_spent(system->last_cpus, system->cpus, system->spent[0]);
    add_process_row(reading, SAMPLES, total_of(own), total_of(all));
}

static bool open_process(npuprof_reading *reading)
{
    static const Format format = {read_process_line, end_process_block};
    return open_system(reading, &format);
}

static void finish_process(npuprof_reading *reading)
{
    const System *system = reading->state;
    end_block(reading);
    add_process_row(reading, SUMMARY, system->process_spent, total_of(system->spent[0]));
}

/* Memory, of the system and of a process */

// clang-format off
#define MEMORY_FIGURES(X) \
    X("MemTotal:", "total_kb", "Memory Total(kB)"), \
    X("MemFree:", "free_kb", "Memory Free(kB)"), \
    X("Buffers:", "buffers_kb", "Buffers(kB)"), \
    X("Cached:", "cached_kb", "Cached(kB)"), \
    X("Shmem:", "shared_kb", "Share Memory(kB)"), \
    X("CommitLimit:", "commit_limit_kb", "Commit Limit(kB)"), \
    X("Committed_AS:", "committed_kb", "Committed AS(kB)"), \
    X("HugePages_Total:", "huge_pages", "Huge Pages Total(pages)"), \
    X("HugePages_Free:", "free_huge_pages", "Huge Pages Free(pages)")
#define PROCESS_FIGURES(X) \
    X(, "size_pages", "Size(pages)"), X(, "resident_pages", "Resident(pages)"), \
    X(, "shared_pages", "Shared(pages)")
#define FIGURE_LABEL(label, key, heading) label
#define FIGURE_COLUMN(label, key, heading) NPUPROF_COLUMN(key, REAL, NONE, MEASURE)
#define FIGURE_FIELD(label, key, heading) {heading, key, NPUPROF_STYLE_ROUNDED, 3, NPUPROF_ZEROS_NONE}
// clang-format on

static const char *read_memory_line(System *system, const char *line)
{
    static const char *const labels[MEMORY_FIGURE_COUNT] = {MEMORY_FIGURES(FIGURE_LABEL)};
    for (size_t i = 0; i < MEMORY_FIGURE_COUNT; i++) {
        uint64_t value;
        if (!skip_prefix(&line, labels[i]))
            continue;
        if (!npuprof_read_numbers(&line, &value, 1))
            return "a line about memory has no number";
        system->figures[i] = (double)value;
        break;
    }
    return NULL;
}

static const char *read_process_memory_line(System *system, const char *line)
{
    uint64_t pages[PROCESS_MEMORY_FIGURES];
    if (npuprof_read_numbers(&line, pages, PROCESS_MEMORY_FIGURES) < PROCESS_MEMORY_FIGURES)
        return "a process's line has too few sizes";
    for (size_t i = 0; i < PROCESS_MEMORY_FIGURES; i++)
        system->figures[i] = (double)pages[i];
    return NULL;
}

/* A process's rows have its pid and name before the figures, and only the first three of these. */
static void add_memory_row(npuprof_reading *reading, int table, const double *figures)
{
    const System *system = reading->state;
    npuprof_cell cells[4 + MEMORY_FIGURE_COUNT] = {npuprof_integer(system->ns), reading->device,
                                                   system->pid, system->name};
    size_t first = system->format->read_line == read_memory_line ? 2 : 4;
    for (size_t i = 0; i < MEMORY_FIGURE_COUNT; i++)
        cells[first + i] = npuprof_real(figures[i]);
    reading->add_row(reading, table, cells + (table == SUMMARY));
}

static void end_memory_block(npuprof_reading *reading)
{
    System *system = reading->state;
    if (isnan(system->figures[0]) || !npuprof_keeps_time(reading, system->ns))
        return;
    for (size_t i = 0; i < MEMORY_FIGURE_COUNT; i++)
        mean_add(&system->means[i], system->figures[i]);
    add_memory_row(reading, SAMPLES, system->figures);
}

static bool open_memory(npuprof_reading *reading)
{
    static const Format format = {read_memory_line, end_memory_block};
    return open_system(reading, &format);
}

static bool open_process_memory(npuprof_reading *reading)
{
    static const Format format = {read_process_memory_line, end_memory_block};
    return open_system(reading, &format);
}

/* The vendor's means are whole kilobytes and pages. */
static double whole_part(double value)
{
    return value < 0x1p63 ? (double)(int64_t)value : value;
}

static void finish_memory(npuprof_reading *reading)
{
    const System *system = reading->state;
    end_block(reading);
    double means[MEMORY_FIGURE_COUNT];
    for (size_t i = 0; i < MEMORY_FIGURE_COUNT; i++)
        means[i] = whole_part(mean_of(system->means[i]));
    if (system->means[0].count)
        add_memory_row(reading, SUMMARY, means);
}

// clang-format off
#define SHARE_COLUMN(key) NPUPROF_COLUMN(key, REAL, PERCENT, MEASURE)
#define PROCESS_COLUMNS \
    NPUPROF_COLUMN("pid", INTEGER, NONE, LANE), NPUPROF_COLUMN("name", TEXT, NONE, NAME)
#define PROCESS_FIELDS NPUPROF_DEVICE_FIELD, {"PID", "pid"}, {"Name", "name"}

/* The summary has the samples' columns but for the first. */
#define SYSTEM_READER(prefix, pattern, csv, database, counter, group, layer) \
    static const npuprof_table prefix##_tables[] = { \
        {NPUPROF_TABLE("device_" #prefix "_samples", prefix##_columns)}, \
        {sizeof(npuprof_table), "device_" #prefix "_summary", prefix##_columns + 1, \
         COUNT_OF(prefix##_columns) - 1, sizeof(npuprof_column)}}; \
    static const npuprof_view prefix##_views[] = { \
        {NPUPROF_VIEW(CSV, "device_" #prefix "_summary", csv, prefix##_csv)}, \
        {NPUPROF_WHOLE_TABLE(DATABASE, "device_" #prefix "_samples", database)}, \
        {NPUPROF_DEVICE_COUNTER("device_" #prefix "_samples", counter, prefix##_series, group, layer)}}; \
    const npuprof_reader npuprof_device_##prefix##_reader = { \
        .size = sizeof(npuprof_reader), .stream = (pattern), .flags = NPUPROF_READER_LINES, \
        .state_size = sizeof(System), NPUPROF_TABLES(prefix##_tables), \
        NPUPROF_VIEWS(prefix##_views), .open = open_##prefix, .feed = feed_line, \
        .gap = end_block_at_gap, .finish = finish_##prefix}
// clang-format on

static const npuprof_column cpus_columns[] = {
    NPUPROF_TIME_COLUMN,  NPUPROF_DEVICE_COLUMN,    NPUPROF_COLUMN("kind", TEXT, NONE, LANE),
    SHARE_COLUMN("user"), SHARE_COLUMN("system"),   SHARE_COLUMN("io_wait"),
    SHARE_COLUMN("irq"),  SHARE_COLUMN("soft_irq"), SHARE_COLUMN("idle")};
static const npuprof_field cpus_csv[] = {
    NPUPROF_DEVICE_FIELD,     {"Cpu Type", "kind"}, {"User(%)", "user"},     {"Sys(%)", "system"},
    {"IoWait(%)", "io_wait"}, {"Irq(%)", "irq"},    {"Soft(%)", "soft_irq"}, {"Idle(%)", "idle"}};
static const npuprof_field cpus_series[] = {{"Usage(%)", "100 - idle - io_wait"}};
SYSTEM_READER(cpus, "SystemCpuUsage.data", "cpu_usage", "DEVICE_CPU_USAGE", "kind",
              "Device CPU Usage", LAYER_CPU_USAGE);

static const npuprof_column process_columns[] = {NPUPROF_TIME_COLUMN, NPUPROF_DEVICE_COLUMN,
                                                 PROCESS_COLUMNS, SHARE_COLUMN("usage")};
static const npuprof_field process_csv[] = {PROCESS_FIELDS, {"CPU(%)", "usage"}};
static const npuprof_field process_series[] = {{"Usage(%)", "usage"}};
SYSTEM_READER(process, "*-CpuUsage.data", "process_cpu_usage", "DEVICE_PROCESS_CPU_USAGE",
              "'{name} {pid}'", "Device CPU Usage", LAYER_CPU_USAGE);

static const npuprof_column memory_columns[] = {NPUPROF_TIME_COLUMN, NPUPROF_DEVICE_COLUMN,
                                                MEMORY_FIGURES(FIGURE_COLUMN)};
static const npuprof_field memory_csv[] = {NPUPROF_DEVICE_FIELD, MEMORY_FIGURES(FIGURE_FIELD)};
static const npuprof_field memory_series[] = {{"Used(kB)", "total_kb - free_kb"}};
SYSTEM_READER(memory, "Memory.data", "sys_mem", "DEVICE_MEM_USAGE", "'System'",
              "Device Memory Usage", LAYER_MEMORY_USAGE);

#define finish_process_memory finish_memory
static const npuprof_column process_memory_columns[] = {
    NPUPROF_TIME_COLUMN, NPUPROF_DEVICE_COLUMN, PROCESS_COLUMNS, PROCESS_FIGURES(FIGURE_COLUMN)};
static const npuprof_field process_memory_csv[] = {PROCESS_FIELDS, PROCESS_FIGURES(FIGURE_FIELD)};
static const npuprof_field process_memory_series[] = {{"Resident(pages)", "resident_pages"}};
SYSTEM_READER(process_memory, "*-Memory.data", "process_mem", "DEVICE_PROCESS_MEM_USAGE",
              "'{name} {pid}'", "Device Memory Usage", LAYER_MEMORY_USAGE);
