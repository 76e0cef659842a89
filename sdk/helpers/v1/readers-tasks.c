/* The streams with a record for each task: the L2 cache's counters and the SMMU's. */
#include "readers.h"

#include <npuprof/chip/records.h>

#include <math.h>
#include <search.h>

#define UNKNOWN_RUN UINT32_MAX

enum {
    SLOTS = 8,
    SOC_RECORD_CACHE = 1,
    SOC_RECORD_SMMU = 2
};

typedef struct {
    uint64_t key;
    uint32_t count;
} Runs;

static int compare_runs(const void *a, const void *b)
{
    uint64_t left = ((const Runs *)a)->key;
    uint64_t right = ((const Runs *)b)->key;
    return (left > right) - (left < right);
}

/* Ids come again after a wrap and in a graph's replay, so `tree` counts each task's records. */
static uint32_t next_run(void **tree, npuprof_ids ids)
{
    Runs *fresh = malloc(sizeof *fresh);
    if (!fresh)
        return UNKNOWN_RUN;
    *fresh = (Runs){.key = (uint64_t)ids.stream << 32 | ids.task};
    Runs **found = tsearch(fresh, tree, compare_runs);
    if (!found || *found != fresh)
        free(fresh);
    return found ? (*found)->count++ : UNKNOWN_RUN;
}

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

/* A table of two rates, whose terms are masks of slots. */
typedef struct {
    const npuprof_v1_table *table;
    unsigned requests, first, second;
    void *runs;
} Rates;

static void add_rates(npuprof_v1_reading *reading, Rates *rates, npuprof_ids ids,
                      const uint8_t *counters)
{
    uint32_t nth = next_run(&rates->runs, ids);
    if (!reading->keeps_task(reading, ids.stream, ids.task, nth))
        return;
    double requests = sum_slots(counters, rates->requests);
    const npuprof_v1_cell cells[] = {
        npuprof_cell_integer(ids.stream),
        npuprof_cell_integer(ids.task),
        npuprof_cell_real(sum_slots(counters, rates->first) / requests, 6),
        npuprof_cell_real(sum_slots(counters, rates->second) / requests, 6),
        npuprof_cell_text(reading->operator_name(reading, ids.stream, ids.task, nth)),
    };
    reading->row(reading, rates->table, NPUPROF_NO_TIME, cells);
}

/* The list after `prefix` in a text such as "HA:0x1,0x2;SMMU:0x3"; or NULL. */
static const char *unit_events(const char *text, const char *prefix)
{
    const char *found = text ? strcasestr(text, prefix) : NULL;
    return found ? found + strlen(prefix) : NULL;
}

static Rates cache_rates(npuprof_v1_reading *reading)
{
    static const char *const columns[] = {"Stream Id",   "Task Id", "Hit Rate",
                                          "Victim Rate", "Op Name", NULL};
    static const npuprof_v1_table table = {"l2_cache", columns};
    const char *events = reading->metadata(reading, "l2CacheTaskProfilingEvents");
    const char *prefixed = unit_events(events, "HA:");
    events = prefixed ? prefixed : events;
    return (Rates){
        &table,
        find_slots(events, npuprof_part_manifest(NULL, "l2", "requests")),
        find_slots(events, npuprof_part_manifest(NULL, "l2", "hits")),
        find_slots(events, npuprof_part_manifest(NULL, "l2", "victims")),
    };
}

static Rates translation_rates(npuprof_v1_reading *reading)
{
    static const char *const columns[] = {"Stream Id",     "Task Id", "TLB Hit Rate",
                                          "TLB Miss Rate", "Op Name", NULL};
    static const npuprof_v1_table table = {"soc_pmu", columns};
    const char *events = unit_events(reading->metadata(reading, "npuEvents"), "SMMU:");
    return (Rates){&table, find_slots(events, "0x8a"), find_slots(events, "0x8c,0x8d"),
                   find_slots(events, "0x2")};
}

void npuprof_read_l2_cache(npuprof_v1_reading *reading)
{
    Rates cache = cache_rates(reading);
    uint8_t record[72];
    while (npuprof_read_record(reading, record, sizeof record))
        add_rates(reading, &cache, (npuprof_ids){npuprof_u16(record, 2), npuprof_u16(record, 4)},
                  record + 8);
    tdestroy(cache.runs, free);
}

void npuprof_read_soc_counters(npuprof_v1_reading *reading)
{
    bool long_ids = npuprof_plugin_descriptor.decoder->traits->device_wide_task_ids;
    Rates cache = cache_rates(reading);
    Rates translation = translation_rates(reading);
    uint8_t record[80];
    while (npuprof_read_record(reading, record, sizeof record)) {
        uint16_t unit = npuprof_u16(record, long_ids ? 6 : 14);
        npuprof_ids ids = {npuprof_u16(record, 10),
                           long_ids ? npuprof_u32(record, 12) : npuprof_u16(record, 12)};
        if (unit == SOC_RECORD_CACHE || unit == SOC_RECORD_SMMU)
            add_rates(reading, unit == SOC_RECORD_CACHE ? &cache : &translation, ids, record + 16);
    }
    tdestroy(cache.runs, free);
    tdestroy(translation.runs, free);
}
