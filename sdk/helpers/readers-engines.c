/*
 * The video and image engines (DVPP), and the processor that runs the scheduler's firmware.
 *
 * Layouts: msparser/hardware/dvpp_parser.py, profiling_bean/hardware/tscpu.py and
 * profiling_bean/hardware/mdc_tscpu.py, under analysis/ in Ascend/msprof.
 */
#include "readers.h"

#include <inttypes.h>
#include <search.h>
#include <stdio.h>

/*
 * A line has a time, on most chips the unit, then the engine's type and number, its total time and
 * frames, its utilization, and five more fields.
 */

enum {
    SAMPLES,
    SUMMARY
};
enum {
    UNIT,
    TYPE,
    ENGINE,
    BUSY_US,
    FRAMES,
    NUMBER_COUNT
};
enum {
    FIELDS_WITH_UNIT = 11,
    MAX_ENGINES = 256
};

typedef struct {
    uint64_t first[NUMBER_COUNT], last[NUMBER_COUNT];
    double utilization;
} Engine;

typedef struct {
    size_t count;
    Engine engines[MAX_ENGINES];
} Engines;

static size_t count_fields(const char *text)
{
    size_t count = 0;
    for (; *(text += strspn(text, " \t")); text += strcspn(text, " \t"))
        count++;
    return count;
}

/* Reads a number such as "12%" or "12.5%". strtod would go by the locale. */
static double read_percentage(const char *text)
{
    char *end;
    double value = (double)strtoul(text, &end, 10), place = 1;
    if (end == text)
        return NAN;
    for (end += *end == '.'; *end >= '0' && *end <= '9'; end++)
        value += (*end - '0') * (place /= 10);
    return value;
}

/* A summary's row is a sample's without the time. */
static void add_engine_row(npuprof_reading *reading, int table, int64_t ns, const uint64_t *numbers,
                           double utilization)
{
    static const char *const types[] = {"VDEC", "JPEGD", "PNGD", "JPEGE", "VPC", "VENC", "SCD"};
    const npuprof_cell cells[] = {
        npuprof_integer(ns),
        reading->device,
        npuprof_integer((int64_t)numbers[UNIT]),
        npuprof_text(reading, numbers[TYPE] < COUNT_OF(types) ? types[numbers[TYPE]] : NULL),
        npuprof_integer((int64_t)numbers[ENGINE]),
        npuprof_real((double)numbers[BUSY_US]),
        npuprof_real((double)numbers[FRAMES]),
        npuprof_real(utilization),
    };
    reading->add_row(reading, table, cells + (table == SUMMARY));
}

static int compare_engines(const void *a, const void *b)
{
    return memcmp(((const Engine *)a)->first, ((const Engine *)b)->first,
                  BUSY_US * sizeof(uint64_t));
}

static const char *feed_engine(npuprof_reading *reading, const void *record, size_t size)
{
    (void)size;
    Engines *all = reading->state;
    const char *line = record;
    int64_t ns;
    Engine sample = {0};
    if (npuprof_is_heading(line))
        return NULL;
    bool timed = npuprof_read_sampler_time(reading, &line, &ns);
    size_t first = count_fields(line) >= FIELDS_WITH_UNIT ? UNIT : TYPE;
    if (!timed || count_fields(line) < FIELDS_WITH_UNIT - 1 ||
        npuprof_read_numbers(&line, sample.first + first, NUMBER_COUNT - first) <
            NUMBER_COUNT - first)
        return "a DVPP line is not a time, an engine and its figures";
    double utilization = read_percentage(line);
    add_engine_row(reading, SAMPLES, ns, sample.first, utilization);
    if (!npuprof_keeps_time(reading, ns))
        return NULL;
    Engine *engine =
        (all->count < MAX_ENGINES
             ? lsearch(&sample, all->engines, &all->count, sizeof sample, compare_engines)
             : lfind(&sample, all->engines, &all->count, sizeof sample, compare_engines));
    if (!engine)
        return "there are more DVPP engines than a chip has";
    for (size_t i = 0; i < NUMBER_COUNT; i++) {
        engine->first[i] = sample.first[i] < engine->first[i] ? sample.first[i] : engine->first[i];
        engine->last[i] = sample.first[i] > engine->last[i] ? sample.first[i] : engine->last[i];
    }
    engine->utilization = utilization;
    return NULL;
}

static void finish_engines(npuprof_reading *reading)
{
    Engines *all = reading->state;
    for (Engine *engine = all->engines; engine < all->engines + all->count; engine++) {
        engine->last[BUSY_US] -= engine->first[BUSY_US];
        engine->last[FRAMES] -= engine->first[FRAMES];
        add_engine_row(reading, SUMMARY, 0, engine->last, engine->utilization);
    }
}

#define ENGINE_COLUMNS                                                                             \
    NPUPROF_DEVICE_COLUMN, NPUPROF_COLUMN("unit", INTEGER, NONE, NONE),                            \
        NPUPROF_COLUMN("type", TEXT, NONE, NAME), NPUPROF_COLUMN("engine", INTEGER, NONE, LANE),   \
        NPUPROF_COLUMN("busy_us", REAL, NONE, NONE), NPUPROF_COLUMN("frames", REAL, COUNT, NONE),  \
        NPUPROF_COLUMN("utilization", REAL, PERCENT, MEASURE)

static const npuprof_column engine_samples[] = {NPUPROF_TIME_COLUMN, ENGINE_COLUMNS};
static const npuprof_column engine_summary[] = {ENGINE_COLUMNS};
static const npuprof_table engine_tables[] = {{NPUPROF_TABLE("dvpp_samples", engine_samples)},
                                              {NPUPROF_TABLE("dvpp_summary", engine_summary)}};
static const npuprof_field engine_csv[] = {
    NPUPROF_DEVICE_FIELD,
    {"Dvpp Id", "unit"},
    {"Engine Type", "type"},
    {"Engine ID", "engine"},
    {"All Time(us)", "busy_us"},
    {"All Frame", "frames", NPUPROF_STYLE_ROUNDED, 0, NPUPROF_ZEROS_NONE},
    {"All Utilization(%)", "utilization"},
};
static const npuprof_field engine_series[] = {{"Utilization(%)", "utilization"}};
static const npuprof_view engine_views[] = {
    {NPUPROF_VIEW(CSV, "dvpp_summary", "dvpp", engine_csv)},
    {NPUPROF_WHOLE_TABLE(DATABASE, "dvpp_samples", "DVPP")},
    {NPUPROF_DEVICE_COUNTER("dvpp_samples", "'DVPP {unit}/{type} {engine}'", engine_series, "DVPP",
                            LAYER_DVPP)},
};

const npuprof_reader npuprof_dvpp_reader = {
    .size = sizeof(npuprof_reader),
    .stream = "dvpp.data",
    .flags = NPUPROF_READER_LINES,
    .state_size = sizeof(Engines),
    NPUPROF_TABLES(engine_tables),
    NPUPROF_VIEWS(engine_views),
    .feed = feed_engine,
    .finish = finish_engines,
};

/*
 * The scheduler's processor. A sample has a mark, a call stack, the address of the instruction, a
 * time whose clock is not known, and pairs of an event and its count.
 */

enum {
    EVENTS,
    FUNCTIONS
};
enum {
    MAX_EVENT = 0xec,
    EVENT_INSTRUCTIONS = 0x8,
    EVENT_CYCLES = 0x11,
    MAX_ADDRESSES = 1 << 18, /* The firmware has fewer instructions than this. */
    TOP_FUNCTIONS = 5,
};

#define SCHEDULER_SAMPLE_MARK 0xabababab

/* The layouts for a 64-bit processor and for a 32-bit one. */
static const struct {
    size_t size, address_at, address_size, events_at;
} scheduler_layouts[] = {{304, 176, 8, 192}, {184, 92, 4, 104}};

typedef struct {
    uint64_t address, cycles;
} Address;

typedef struct {
    size_t layout;
    bool layout_known;
    bool seen[MAX_EVENT + 1];
    uint64_t counts[MAX_EVENT + 1];
    void *tree; /* A tree of `addresses`, for tsearch. */
    size_t address_count;
    Address addresses[MAX_ADDRESSES];
} Scheduler;

/* The layout is the one in which a second mark follows the first. */
static size_t measure_scheduler_sample(npuprof_reading *reading, const void *bytes,
                                       size_t available)
{
    Scheduler *scheduler = reading->state;
    const size_t shorter = scheduler_layouts[1].size;
    if (available < sizeof(uint32_t))
        return 0;
    if (npuprof_u32(bytes, 0) != SCHEDULER_SAMPLE_MARK)
        return NPUPROF_NO_RECORD;
    if (!scheduler->layout_known && available >= shorter + sizeof(uint32_t)) {
        scheduler->layout = npuprof_u32(bytes, shorter) == SCHEDULER_SAMPLE_MARK;
        scheduler->layout_known = true;
    }
    return scheduler_layouts[scheduler->layout].size;
}

static int compare_addresses(const void *left, const void *right)
{
    const Address *a = left, *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

static void add_cycles(Scheduler *scheduler, uint64_t address, uint64_t cycles)
{
    Address *unused = &scheduler->addresses[scheduler->address_count];
    *unused = (Address){address};
    Address **found = scheduler->address_count + 1 < MAX_ADDRESSES
                          ? tsearch(unused, &scheduler->tree, compare_addresses)
                          : tfind(unused, &scheduler->tree, compare_addresses);
    if (!found)
        return;
    scheduler->address_count += *found == unused;
    (*found)->cycles += cycles;
}

static const char *feed_scheduler_sample(npuprof_reading *reading, const void *record, size_t size)
{
    Scheduler *scheduler = reading->state;
    const size_t events_at = scheduler_layouts[scheduler->layout].events_at;
    uint64_t address = 0;
    memcpy(&address, (const char *)record + scheduler_layouts[scheduler->layout].address_at,
           scheduler_layouts[scheduler->layout].address_size);
    for (size_t at = events_at; at < size; at += 16)
        if (npuprof_u64(record, at) > MAX_EVENT)
            return "a sample of the scheduler has an impossible event";
    for (size_t at = events_at; at < size; at += 16) {
        uint64_t event = npuprof_u64(record, at), count = npuprof_u64(record, at + 8);
        scheduler->seen[event] |= event || count; /* An unused pair is zeros. */
        scheduler->counts[event] += count;
        if (event == EVENT_CYCLES)
            add_cycles(scheduler, address, count);
    }
    return NULL;
}

static int most_cycles_first(const void *left, const void *right)
{
    const Address *a = left, *b = right;
    return a->cycles != b->cycles ? (a->cycles < b->cycles) - (a->cycles > b->cycles)
                                  : compare_addresses(a, b);
}

static npuprof_cell hexadecimal(npuprof_reading *reading, uint64_t number)
{
    char text[24];
    snprintf(text, sizeof text, "0x%" PRIx64, number);
    return npuprof_text(reading, text);
}

static void keep_node(void *node)
{
    (void)node;
}

static void close_scheduler(npuprof_reading *reading)
{
    tdestroy(((Scheduler *)reading->state)->tree, keep_node);
}

static void finish_scheduler(npuprof_reading *reading)
{
    static const char *const names[MAX_EVENT + 1] = {
        [EVENT_INSTRUCTIONS] = "Inst_retired", [EVENT_CYCLES] = "Cpu_cycles"};
    Scheduler *scheduler = reading->state;
    if (reading->window_start_ns != INT64_MIN)
        reading->note(reading, "its samples have no known time, so its tables are of them all");
    for (size_t event = 0; event <= MAX_EVENT; event++) {
        const npuprof_cell cells[] = {reading->device, hexadecimal(reading, event),
                                      npuprof_text(reading, names[event]),
                                      npuprof_integer((int64_t)scheduler->counts[event])};
        if (scheduler->seen[event])
            reading->add_row(reading, EVENTS, cells);
    }
    qsort(scheduler->addresses, scheduler->address_count, sizeof(Address), most_cycles_first);
    for (size_t i = 0; i < scheduler->address_count && i < TOP_FUNCTIONS; i++) {
        const Address *top = &scheduler->addresses[i];
        const npuprof_cell cells[] = {
            reading->device, hexadecimal(reading, top->address),
            npuprof_integer((int64_t)top->cycles),
            npuprof_real(100 * (double)top->cycles / (double)scheduler->counts[EVENT_CYCLES])};
        reading->add_row(reading, FUNCTIONS, cells);
    }
}

static const npuprof_column event_columns[] = {
    NPUPROF_DEVICE_COLUMN,
    {"event", NPUPROF_TYPE_TEXT, .heading = "Event"},
    {"name", NPUPROF_TYPE_TEXT, .heading = "Name"},
    {"count", NPUPROF_TYPE_UNSIGNED, NPUPROF_UNIT_COUNT, .heading = "Count"},
};
static const npuprof_column function_columns[] = {
    NPUPROF_DEVICE_COLUMN,
    {"address", NPUPROF_TYPE_TEXT, .heading = "Function"},
    {"cycles", NPUPROF_TYPE_UNSIGNED, NPUPROF_UNIT_COUNT, .heading = "Cycles"},
    {"share", NPUPROF_TYPE_REAL, NPUPROF_UNIT_PERCENT, .heading = "Cycles(%)"},
};
/* They get the default views, which are named after them. */
static const npuprof_table scheduler_tables[] = {
    {NPUPROF_TABLE("ts_cpu_pmu_events", event_columns)},
    {NPUPROF_TABLE("ts_cpu_top_function", function_columns)}};

const npuprof_reader npuprof_scheduler_cpu_reader = {
    .size = sizeof(npuprof_reader),
    .stream = "tscpu.data",
    .state_size = sizeof(Scheduler),
    NPUPROF_TABLES(scheduler_tables),
    .measure = measure_scheduler_sample,
    .feed = feed_scheduler_sample,
    .finish = finish_scheduler,
    .close = close_scheduler,
};
