#include "live/counters.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/map.h"
#include "capture/layouts.h"
#include "collect/host-clock.h"
#include "plugin/columns.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#define MOST_RECORDS (1 << 17)
#define KEPT_SPEEDS 64
/* Changes of the cores' clock come on a channel of their own, whose period is half of this. */
#define SPEED_DELAY_NS (200 * NP_NS_PER_MS)

typedef struct Record {
    struct Record *next;
    uint64_t read_at;              /* Host ticks. */
    int64_t read_ns;               /* The same instant on the monotonic clock. */
    uint64_t start_tick, end_tick; /* 0 on a chip whose records have no time. */
    uint64_t cycles;
    uint8_t side;
    bool leading;
    uint64_t values[];
} Record;

/* The records of one task id, which a graph's replays share. */
typedef struct {
    Record *first, *last;
    uint32_t late; /* Runs that went without. Their records are skipped when they come. */
} Queue;

/* The records at the front of a queue that belong to one run. */
typedef struct {
    const Record *leader;
    size_t count;
    bool is_passed; /* A record of a later run follows them. */
} Claim;

/* The cores' measured clock, from this tick on. */
typedef struct {
    uint64_t tick;
    uint32_t mhz;
} Speed;

/* The places of the columns that a subscription's record has fields for, or NP_MAX_COLUMNS. */
typedef struct {
    size_t cube_operations, vector_operations;
    size_t time[NPUPROF_MAX_SIDES];
} Places;

struct NpLiveCounters {
    const NpServedDevice *device;
    const npuprof_traits *traits;
    size_t slots;
    GHashTable *described;
    NpColumns *columns; /* Set before the channel starts, and read only once a record has come. */
    Places places;
    Speed speeds[KEPT_SPEEDS]; /* A ring of the latest. */
    size_t speed_count;
    NpMap queues;
    size_t record_count;
    bool out_of_step;
    uint64_t runs_without;
};

NpLiveCounters *np_live_counters_new(const NpServedDevice *device)
{
    NpLiveCounters *counters = malloc(sizeof *counters);
    if (!counters)
        return NULL;
    const npuprof_traits *traits = np_plugin_decoder(device->plugin)->traits;
    *counters = (NpLiveCounters){
        .device = device,
        .traits = traits,
        .slots = MIN(traits->counter_slots, NPUPROF_MAX_COUNTERS),
        .described = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .queues = NP_MAP(Queue, MOST_RECORDS),
    };
    return counters;
}

static void drop_first(NpLiveCounters *counters, Queue *queue)
{
    Record *first = queue->first;
    queue->first = first->next;
    counters->record_count--;
    free(first);
}

static void drop_all(NpLiveCounters *counters)
{
    size_t cursor = 0;
    for (Queue *queue; (queue = np_map_next(&counters->queues, &cursor));)
        while (queue->first)
            drop_first(counters, queue);
    np_map_clear(&counters->queues);
}

void np_live_counters_free(NpLiveCounters *counters)
{
    if (!counters)
        return;
    if (counters->runs_without)
        np_log("device %u: %" PRIu64 " subscribed operators have no counters, so their execution "
               "time is given as 0",
               counters->device->facts.id, counters->runs_without);
    drop_all(counters);
    np_columns_free(counters->columns);
    g_hash_table_unref(counters->described);
    free(counters);
}

void np_live_counters_describe(NpLiveCounters *counters, const char *key, const char *value)
{
    g_hash_table_insert(counters->described, g_strdup(key), g_strdup(value));
}

/* The record's fields are defined as the vendor's columns of these names. */
static Places find_places(const NpColumns *columns)
{
    Places places = {NP_MAX_COLUMNS, NP_MAX_COLUMNS};
    for (size_t side = 0; side < NPUPROF_MAX_SIDES; side++)
        places.time[side] = NP_MAX_COLUMNS;
    size_t count;
    const NpColumn *list = np_columns_list(columns, &count);
    for (size_t i = 0; i < count; i++) {
        const char *name = list[i].heading && list[i].name ? list[i].name : "";
        if (g_str_has_suffix(name, "cube_fops"))
            places.cube_operations = i;
        else if (g_str_has_suffix(name, "vector_fops"))
            places.vector_operations = i;
        else if (g_str_has_suffix(name, "total_time"))
            places.time[list[i].side] = i;
    }
    return places;
}

void np_live_counters_prepare(NpLiveCounters *counters)
{
    if (counters->columns)
        return;
    const npuprof_device *facts = &counters->device->facts;
    NpColumnSetup setup = {.cores = {facts->cube_cores, facts->vector_cores},
                           .rated_mhz = facts->cube_mhz,
                           .counter_mhz = facts->counter_khz / 1e3,
                           .only = (const char *const[]){"cube_fops", "vector_fops", NULL}};
    for (int side = 0; side < NPUPROF_SIDE_COUNT; side++) {
        setup.group[side] = g_hash_table_lookup(counters->described, np_column_keys[side].group);
        setup.events[side] = g_hash_table_lookup(counters->described, np_column_keys[side].events);
    }
    counters->columns = np_columns_new(counters->device->plugin, &setup);
    if (counters->columns)
        counters->places = find_places(counters->columns);
}

void np_live_counters_note_loss(NpLiveCounters *counters)
{
    counters->out_of_step = true;
}

static bool add_record(NpLiveCounters *counters, const npuprof_event *event, uint64_t now,
                       int64_t now_ns)
{
    if (counters->record_count == MOST_RECORDS)
        return false;
    Queue *queue = np_map_put(&counters->queues, np_map_key(event->stream, event->task));
    size_t size = counters->slots * sizeof(uint64_t);
    Record *record = queue ? malloc(sizeof *record + size) : NULL;
    if (!record)
        return false;
    const npuprof_counters *given = &event->counters;
    *record = (Record){.read_at = now,
                       .read_ns = now_ns,
                       .start_tick = given->start_tick,
                       .end_tick = event->tick,
                       .cycles = given->cycles,
                       .side = MIN(given->side, NPUPROF_MAX_SIDES - 1),
                       .leading = given->leading};
    memcpy(record->values, given->values, size);
    *(queue->first ? &queue->last->next : &queue->first) = record;
    queue->last = record;
    counters->record_count++;
    return true;
}

void np_live_counters_add(NpLiveCounters *counters, const npuprof_event *events, size_t count)
{
    uint64_t now = np_host_ticks();
    int64_t now_ns = np_clock_ns(CLOCK_MONOTONIC);
    for (const npuprof_event *event = events; event < events + count; event++) {
        if (event->kind == NPUPROF_EVENT_FREQUENCY && event->frequency.mhz)
            counters->speeds[counters->speed_count++ % KEPT_SPEEDS] =
                (Speed){event->tick, event->frequency.mhz};
        bool is_needed =
            event->kind == NPUPROF_EVENT_TASK_COUNTERS ||
            (event->kind == NPUPROF_EVENT_BLOCK_COUNTERS && counters->traits->follower_from_blocks);
        if (is_needed && !add_record(counters, event, now, now_ns)) {
            drop_all(counters); /* The store is full of records that no task has claimed. */
            counters->out_of_step = true;
        }
    }
}

/* A replay may start on the tick at which the one before it ends. */
static bool is_of_earlier_run(const Record *record, Queue *queue, const NpLiveRun *run)
{
    if (record->end_tick)
        return record->end_tick <= run->start_tick;
    if (!run->launch.repeats)
        return record->read_at < run->launch.time;
    bool is_late = queue->late > 0;
    queue->late -= is_late;
    return is_late;
}

static Claim claim_records(NpLiveCounters *counters, Queue *queue, const NpLiveRun *run)
{
    while (queue->first && is_of_earlier_run(queue->first, queue, run))
        drop_first(counters, queue);
    Claim claim = {0};
    for (const Record *record = queue->first; record; record = record->next, claim.count++) {
        claim.is_passed = record->end_tick > run->end_tick || (record->leading && claim.leader);
        if (claim.is_passed)
            break;
        if (record->leading)
            claim.leader = record;
    }
    return claim;
}

static void add_to_side(const NpLiveCounters *counters, const Record *record, NpSideCounters *side)
{
    side->cycles += record->cycles;
    for (size_t i = 0; i < counters->slots; i++)
        side->values[i] += record->values[i];
}

static uint64_t whole(double value)
{
    return value > 0 && value < 0x1p63 ? (uint64_t)llround(value) : 0;
}

/* The cores' clock as last measured before `tick`, as in the exports; 0 for the rated one. */
static uint32_t mhz_at(const NpLiveCounters *counters, uint64_t tick)
{
    for (size_t age = 1; age <= MIN(counters->speed_count, KEPT_SPEEDS); age++) {
        const Speed *speed = &counters->speeds[(counters->speed_count - age) % KEPT_SPEEDS];
        if (speed->tick <= tick)
            return speed->mhz;
    }
    return 0;
}

/* A mixed kernel's second kind of core counts only once its `followers` records have all come. */
static NpCoreWork evaluate(const NpLiveCounters *counters, const Record *record, Claim claim,
                           uint32_t blocks, size_t followers, uint32_t mhz)
{
    const Record *leader = claim.leader;
    NpSideCounters sides[NPUPROF_MAX_SIDES] = {0};
    sides[leader->side].blocks = blocks;
    sides[leader->side].mhz = mhz;
    for (size_t i = 0; i < claim.count; i++, record = record->next)
        if (record == leader || (record->side != leader->side && claim.count > followers))
            add_to_side(counters, record, &sides[record->side]);

    double values[NP_MAX_COLUMNS + 1];
    values[NP_MAX_COLUMNS] = 0;
    np_columns_evaluate(counters->columns, sides, 0, values);
    const Places *places = &counters->places;
    NpCoreWork work = {.time_ns = whole(values[places->time[leader->side]]),
                       .cube_operations = whole(values[places->cube_operations]),
                       .vector_operations = whole(values[places->vector_operations])};
    if (leader->end_tick) /* Unlike cycles, this holds whatever the cores' clock was. */
        work.time_ns = whole((double)(leader->end_tick - leader->start_tick) * 1e6 /
                             counters->device->facts.counter_khz);
    return work;
}

bool np_live_counters_take(NpLiveCounters *counters, const NpLiveRun *run, uint32_t block_dim,
                           bool overdue, NpCoreWork *work)
{
    uint32_t blocks = np_block_count(block_dim);
    size_t followers = np_follower_records(counters->traits, blocks * np_mix_ratio(block_dim));
    Queue *queue = np_map_put(&counters->queues, np_map_key(run->key.stream, run->key.task));
    Claim claim = queue ? claim_records(counters, queue, run) : (Claim){.is_passed = true};
    if (!overdue && !claim.is_passed && !(claim.leader && claim.count > followers))
        return false;
    if (!overdue && claim.leader && !claim.leader->end_tick &&
        np_clock_ns(CLOCK_MONOTONIC) - claim.leader->read_ns < SPEED_DELAY_NS)
        return false;

    /* Without times, only the order tells one replay's record from another's. */
    bool is_sure =
        claim.leader && (claim.leader->end_tick || !run->launch.repeats || !counters->out_of_step);
    if (is_sure && counters->columns)
        *work = evaluate(counters, queue->first, claim, blocks, followers,
                         mhz_at(counters, run->end_tick));
    else
        counters->runs_without++;
    if (!queue)
        return true;
    for (size_t i = 0; i < claim.count; i++)
        drop_first(counters, queue);
    queue->late += !claim.leader && run->launch.repeats && counters->traits->counters_in_order;
    if (!queue->first && !queue->late)
        np_map_remove(&counters->queues, queue);
    return true;
}
