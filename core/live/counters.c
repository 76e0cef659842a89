#include "live/counters.h"

#include "base/log.h"
#include "collect/host-clock.h"
#include "live/map.h"
#include "plugin/columns.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#define MOST_RECORDS (1 << 17)

typedef struct Record {
    struct Record *next;
    uint64_t read_at;              /* Host ticks. */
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
    bool is_passed; /* One of a later run follows them. */
} Claim;

struct NpLiveCounters {
    const NpServedDevice *device;
    const npuprof_traits *traits;
    size_t slots;
    GHashTable *described;
    NpColumns *columns; /* Set before the channel starts, and read only once a record has come. */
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

void np_live_counters_prepare(NpLiveCounters *counters)
{
    if (counters->columns)
        return;
    const npuprof_device *facts = &counters->device->facts;
    NpColumnSetup setup = {.cores = {facts->cube_cores, facts->vector_cores},
                           .rated_mhz = facts->cube_mhz,
                           .counter_mhz = facts->counter_khz / 1e3};
    for (int side = 0; side < NPUPROF_SIDE_COUNT; side++) {
        setup.group[side] = g_hash_table_lookup(counters->described, np_column_keys[side].group);
        setup.events[side] = g_hash_table_lookup(counters->described, np_column_keys[side].events);
    }
    counters->columns = np_columns_new(counters->device->plugin, &setup);
}

void np_live_counters_note_loss(NpLiveCounters *counters)
{
    counters->out_of_step = true;
}

static uint64_t key_of(const NpLiveCounters *counters, uint32_t stream, uint32_t task)
{
    return np_map_key(counters->traits->device_wide_task_ids ? 0 : stream, task);
}

static bool add_record(NpLiveCounters *counters, const npuprof_event *event, uint64_t now)
{
    if (counters->record_count == MOST_RECORDS)
        return false;
    Queue *queue = np_map_put(&counters->queues, key_of(counters, event->stream, event->task));
    size_t size = counters->slots * sizeof(uint64_t);
    Record *record = queue ? malloc(sizeof *record + size) : NULL;
    if (!record)
        return false;
    const npuprof_counters *given = &event->counters;
    *record = (Record){.read_at = now,
                       .start_tick = given->start_tick,
                       .end_tick = event->tick,
                       .cycles = given->cycles,
                       .side = given->side ? NPUPROF_SIDE_VECTOR : NPUPROF_SIDE_CUBE,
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
    for (const npuprof_event *event = events; event < events + count; event++) {
        bool is_needed =
            event->kind == NPUPROF_EVENT_TASK_COUNTERS ||
            (event->kind == NPUPROF_EVENT_BLOCK_COUNTERS && counters->traits->follower_from_blocks);
        if (is_needed && !add_record(counters, event, now)) {
            drop_all(counters); /* It is full of records that no task has claimed. */
            counters->out_of_step = true;
        }
    }
}

/* A replay may start on the tick at which the one before it ends. */
static bool is_of_earlier_run(const Record *record, Queue *queue, const NpRun *run)
{
    if (record->end_tick)
        return record->end_tick <= run->start_tick;
    if (!run->launch.repeats)
        return record->read_at < run->launch.time;
    bool is_late = queue->late > 0;
    queue->late -= is_late;
    return is_late;
}

static Claim claim_records(NpLiveCounters *counters, Queue *queue, const NpRun *run)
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

/* A mixed kernel's following side counts only when all of its `followers` records have come. */
static NpCoreWork evaluate(const NpLiveCounters *counters, const Record *record, Claim claim,
                           uint32_t blocks, size_t followers)
{
    const Record *leader = claim.leader;
    NpSideCounters sides[NPUPROF_SIDE_COUNT] = {0};
    sides[leader->side].blocks = blocks;
    for (size_t i = 0; i < claim.count; i++, record = record->next)
        if (record == leader || (record->side != leader->side && claim.count > followers))
            add_to_side(counters, record, &sides[record->side]);

    double values[NP_MAX_COLUMNS];
    np_columns_evaluate(counters->columns, sides, 0, values);
    NpCoreWork work = {0};
    size_t count;
    const NpColumn *columns = np_columns_list(counters->columns, &count);
    for (size_t i = 0; i < count; i++) {
        const char *name = columns[i].heading && columns[i].name ? columns[i].name : "";
        if (g_str_has_suffix(name, "cube_fops"))
            work.cube_operations = whole(values[i]);
        else if (g_str_has_suffix(name, "vector_fops"))
            work.vector_operations = whole(values[i]);
        else if (columns[i].side == leader->side && g_str_has_suffix(name, "total_time"))
            work.time_ns = whole(values[i]);
    }
    if (leader->end_tick) /* Unlike cycles, this holds whatever the cores' clock was. */
        work.time_ns = whole((double)(leader->end_tick - leader->start_tick) * 1e6 /
                             counters->device->facts.counter_khz);
    return work;
}

static size_t follower_records(const NpLiveCounters *counters, uint32_t blocks, uint32_t mix_ratio)
{
    if (!counters->traits->two_core_kinds)
        return 0;
    return counters->traits->follower_from_blocks ? (size_t)blocks * mix_ratio : mix_ratio > 0;
}

bool np_live_counters_take(NpLiveCounters *counters, const NpRun *run, uint32_t block_dim,
                           bool overdue, NpCoreWork *work)
{
    uint32_t blocks = block_dim & UINT16_MAX;
    size_t followers = follower_records(counters, blocks, block_dim >> 16);
    Queue *queue =
        np_map_put(&counters->queues, key_of(counters, run->launch.stream, run->launch.task));
    Claim claim = queue ? claim_records(counters, queue, run) : (Claim){.is_passed = true};
    if (!overdue && !claim.is_passed && !(claim.leader && claim.count > followers))
        return false;

    /* Without times, only the order tells one replay's record from another's. */
    bool is_sure =
        claim.leader && (claim.leader->end_tick || !run->launch.repeats || !counters->out_of_step);
    if (is_sure && counters->columns)
        *work = evaluate(counters, queue->first, claim, blocks, followers);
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
