/*
 * The streams with a record for each task: the L2 cache's counters, and the SMMU's.
 *
 * Layouts: l2_cache.py and soc_pmu.py, under analysis/profiling_bean/struct_info/ in Ascend/msprof.
 */
#include "readers.h"
#include "task-records.h"

#include <math.h>

enum {
    SLOTS = 8,
    SOC_RECORD_CACHE = 1,
    SOC_RECORD_SMMU = 2,
    SOC_RECORD_PAGE_FAULTS = 4
};

/* A bit for each slot that holds one of the `wanted` events; 0 unless all were collected. */
static unsigned find_slots(const char *collected, const char *wanted)
{
    npuprof_event_list slots;
    npuprof_event_list terms;
    unsigned found = 0;
    npuprof_read_events(collected, SLOTS, &slots);
    npuprof_read_events(wanted, SLOTS, &terms);
    for (uint32_t term = 0; term < terms.count; term++) {
        uint32_t slot = 0;
        while (slot < slots.count && slots.events[slot] != terms.events[term])
            slot++;
        if (slot == slots.count)
            return 0;
        found |= 1u << slot;
    }
    return found;
}

static double sum_slots(const uint8_t *counters, unsigned slots)
{
    double sum = slots ? 0 : NAN;
    for (unsigned slot = 0; slot < SLOTS; slot++)
        if (slots >> slot & 1)
            sum += npuprof_u64(counters, 8 * slot);
    return sum;
}

/* The list after `prefix` in a text such as "HA:0x1,0x2;SMMU:0x3"; or NULL. */
static const char *unit_events(const char *text, const char *prefix)
{
    const char *found = text ? strcasestr(text, prefix) : NULL;
    return found ? found + strlen(prefix) : NULL;
}

/* The tables. The first two have two rates each, whose terms are masks of slots. */
enum {
    CACHE,
    TRANSLATION,
    PAGE_FAULTS,
    KIND_COUNT
};

typedef struct {
    unsigned requests, first, second;
    TaskRecords held;
} Rates;

enum {
    TASK_START,
    TASK_END,
    TASK_DEVICE,
    TASK_STREAM,
    TASK_ID,
    TASK_FLAGS,
    TASK_NAME,
    TASK_KEY_COUNT
};

typedef struct {
    Rates rates[KIND_COUNT];
    int tasks;
    size_t columns[TASK_KEY_COUNT];
} TaskRates;

static bool open_rates(npuprof_reading *reading)
{
    static const char *const keys[] = {"start_ns", "end_ns", "device", "stream",
                                       "task_id",  "flags",  "name",   NULL};
    TaskRates *state = reading->state;
    const char *events = reading->metadata(reading, "l2CacheTaskProfilingEvents");
    const char *prefixed = unit_events(events, "HA:");
    events = prefixed ? prefixed : events;
    state->rates[CACHE] = (Rates){
        find_slots(events, reading->manifest(reading, "l2", "requests")),
        find_slots(events, reading->manifest(reading, "l2", "hits")),
        find_slots(events, reading->manifest(reading, "l2", "victims")),
        {.table = CACHE},
    };
    events = unit_events(reading->metadata(reading, "npuEvents"), "SMMU:");
    state->rates[TRANSLATION] = (Rates){find_slots(events, "0x8a"),
                                        find_slots(events, "0x8c,0x8d"),
                                        find_slots(events, "0x2"),
                                        {.table = TRANSLATION}};
    state->rates[PAGE_FAULTS].held.table = PAGE_FAULTS;
    state->tasks = reading->input(reading, "tasks", keys, state->columns);
    return true;
}

static void add_rates(npuprof_reading *reading, int kind, npuprof_ids ids, const uint8_t *counters)
{
    Rates *rates = &((TaskRates *)reading->state)->rates[kind];
    double requests = sum_slots(counters, rates->requests);
    const double values[] = {sum_slots(counters, rates->first) / requests,
                             sum_slots(counters, rates->second) / requests};
    npuprof_add_task_record(reading, &rates->held, ids, values);
}

static const char *feed_l2_cache(npuprof_reading *reading, const void *record, size_t size)
{
    (void)size;
    add_rates(reading, CACHE, (npuprof_ids){npuprof_u16(record, 2), npuprof_u16(record, 4)},
              (const uint8_t *)record + 8);
    return NULL;
}

static const char *feed_soc_counters(npuprof_reading *reading, const void *record, size_t size)
{
    (void)size;
    bool long_ids = npuprof_plugin_descriptor.decoder->traits->device_wide_task_ids;
    uint16_t unit = npuprof_u16(record, long_ids ? 6 : 14);
    npuprof_ids ids = {npuprof_u16(record, 10),
                       long_ids ? npuprof_u32(record, 12) : npuprof_u16(record, 12)};
    if (unit == SOC_RECORD_CACHE || unit == SOC_RECORD_SMMU)
        add_rates(reading, unit == SOC_RECORD_CACHE ? CACHE : TRANSLATION, ids,
                  (const uint8_t *)record + 16);
    if (unit == SOC_RECORD_PAGE_FAULTS)
        npuprof_add_task_record(reading, &((TaskRates *)reading->state)->rates[PAGE_FAULTS].held,
                                ids, (const double[2]){(double)npuprof_u64(record, 16)});
    return NULL;
}

static void note_loss(npuprof_reading *reading)
{
    for (int kind = 0; kind < KIND_COUNT; kind++)
        ((TaskRates *)reading->state)->rates[kind].held.lossy = true;
}

static size_t count_released(const TaskRates *state)
{
    size_t count = 0;
    for (int kind = 0; kind < KIND_COUNT; kind++)
        count += state->rates[kind].held.released;
    return count;
}

/* Adds a few of the rows that are left when all tasks have come. */
static void drain_rates(npuprof_reading *reading)
{
    TaskRates *state = reading->state;
    size_t released = count_released(state);
    while (reading->read_on(reading))
        if (count_released(state) > released)
            return;
    for (int kind = 0; kind < KIND_COUNT; kind++)
        npuprof_drain_task_records(reading, &state->rates[kind].held);
}

static void take_tasks(npuprof_reading *reading, int64_t until_ns)
{
    const int64_t has_record = NPUPROF_TASK_IS_OPERATOR | NPUPROF_TASK_IS_AI_CORE;
    TaskRates *state = reading->state;
    const size_t *at = state->columns;
    /* The stream's first records show which kinds it has. Only those need the tasks. */
    if (!state->rates[CACHE].held.records && !state->rates[TRANSLATION].held.records &&
        !state->rates[PAGE_FAULTS].held.records)
        reading->read_on(reading);
    npuprof_rows tasks = reading->rows(reading, state->tasks);
    for (size_t i = 0; i < tasks.count; i++) {
        const npuprof_cell *task = npuprof_row_at(tasks, i);
        if (task[at[TASK_DEVICE]].integer != reading->device.integer ||
            (task[at[TASK_FLAGS]].integer & has_record) != has_record)
            continue;
        npuprof_ids ids = {task[at[TASK_STREAM]].integer, task[at[TASK_ID]].integer};
        TaskExecution execution = {0, task[at[TASK_START]], task[at[TASK_END]],
                                   task[at[TASK_NAME]]};
        for (int kind = 0; kind < KIND_COUNT; kind++) {
            TaskRecords *held = &state->rates[kind].held;
            if (held->records)
                npuprof_add_execution(reading, held, ids, execution);
            else
                held->lossy = true;
        }
    }
    if (until_ns == NPUPROF_AFTER_ALL_SOURCES)
        drain_rates(reading);
}

static void finish_rates(npuprof_reading *reading)
{
    for (int kind = 0; kind < KIND_COUNT; kind++)
        npuprof_finish_task_records(reading, &((TaskRates *)reading->state)->rates[kind].held);
}

static void close_rates(npuprof_reading *reading)
{
    for (int kind = 0; kind < KIND_COUNT; kind++)
        npuprof_free_task_records(&((TaskRates *)reading->state)->rates[kind].held);
}

#define TASK_COLUMNS                                                                               \
    NPUPROF_COLUMN("start_ns", INTEGER, UNIX_NS, START),                                           \
        NPUPROF_COLUMN("end_ns", INTEGER, UNIX_NS, END), NPUPROF_DEVICE_COLUMN,                    \
        NPUPROF_COLUMN("stream", INTEGER, NONE, LANE),                                             \
        NPUPROF_COLUMN("task_id", INTEGER, NONE, NONE), NPUPROF_COLUMN("name", TEXT, NONE, NAME)
#define RATE_COLUMNS(first, second)                                                                \
    TASK_COLUMNS, NPUPROF_COLUMN(first, REAL, RATIO, NONE),                                        \
        NPUPROF_COLUMN(second, REAL, RATIO, NONE)

static const npuprof_column cache_columns[] = {RATE_COLUMNS("hit_rate", "victim_rate")};
static const npuprof_column translation_columns[] = {RATE_COLUMNS("hit_rate", "miss_rate")};
static const npuprof_column fault_columns[] = {TASK_COLUMNS,
                                               NPUPROF_COLUMN("faults", REAL, COUNT, NONE)};
static const npuprof_table tables[] = {{NPUPROF_TABLE("task_l2_cache", cache_columns)},
                                       {NPUPROF_TABLE("task_tlb", translation_columns)},
                                       {NPUPROF_TABLE("task_page_faults", fault_columns)}};
static const npuprof_field cache_csv[] = {
    NPUPROF_DEVICE_FIELD,
    {"Stream Id", "stream"},
    {"Task Id", "task_id"},
    {"Hit Rate", "hit_rate", NPUPROF_STYLE_ROUNDED, 6},
    {"Victim Rate", "victim_rate", NPUPROF_STYLE_ROUNDED, 6},
    {"Op Name", "name"},
};
static const npuprof_field translation_csv[] = {
    NPUPROF_DEVICE_FIELD,
    {"Stream Id", "stream"},
    {"Task Id", "task_id"},
    {"TLB Hit Rate", "hit_rate", NPUPROF_STYLE_ROUNDED, 6},
    {"TLB Miss Rate", "miss_rate", NPUPROF_STYLE_ROUNDED, 6},
    {"Op Name", "name"},
};
static const npuprof_field fault_csv[] = {
    {"Device Id", "device"},
    {"Stream Id", "stream"},
    {"Task Id", "task_id"},
    {"Page Fault Num", "faults", NPUPROF_STYLE_ROUNDED, 0, NPUPROF_ZEROS_NONE},
    {"Op Name", "name"},
};
static const npuprof_field fault_series[] = {{"count", "faults"}};
static const npuprof_view views[] = {
    {NPUPROF_VIEW(CSV, "task_page_faults", "page_fault", fault_csv)},
    {NPUPROF_WHOLE_TABLE(DATABASE, "task_page_faults", "PAGE_FAULT")},
    {NPUPROF_VIEW(COUNTER, "task_page_faults", "'Page Faults'", fault_series),
     .process = "'NPU MEM'", .layer = LAYER_NPU_MEMORY, .device = "device", .start = "start_ns"},
    {NPUPROF_VIEW(CSV, "task_l2_cache", "l2_cache", cache_csv)},
    {NPUPROF_VIEW(CSV, "task_tlb", "soc_pmu", translation_csv)},
};

#define RATE_READER                                                                                \
    .size = sizeof(npuprof_reader),                                                                \
    .flags = NPUPROF_READER_WHOLE_CAPTURE | NPUPROF_READER_NEVER_ZEROS,                            \
    .state_size = sizeof(TaskRates), NPUPROF_TABLES(tables), NPUPROF_VIEWS(views),                 \
    .open = open_rates, .gap = note_loss, .take = take_tasks, .finish = finish_rates,              \
    .close = close_rates

const npuprof_reader npuprof_l2_cache_reader = {RATE_READER, .stream = "l2_cache.data",
                                                .record_size = 72, .feed = feed_l2_cache};
const npuprof_reader npuprof_soc_counter_reader = {RATE_READER, .stream = "socpmu.data",
                                                   .record_size = 80, .feed = feed_soc_counters};
