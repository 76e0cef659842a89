#include "analysis/counters.h"

#include <math.h>
#include <npuprof/bytes.h>

#include "analysis/counter-order.h"
#include "capture/read/stream.h"

/*
 * Counters are most of a profile's memory and seldom need 64 bits. So a task has a chain of rows
 * of 32-bit words: one for each side and source, and another with the high halves if any is set.
 */
enum {
    ROW_LINK,
    ROW_EXTENT,
    ROW_CYCLES,
    ROW_VALUES
};

/* ROW_LINK holds these bits, and above them the next row plus one. */
enum {
    KIND_VECTOR = 1,
    KIND_BLOCKS = 2,
    KIND_HIGH = 4,
    KIND_BITS = 3
};

/* A task begins and ends within this of its counters, and the clocks agree as well at the start. */
#define EDGE_MARGIN_NS NP_NS_PER_MS

#define MAX_WORDS (ROW_VALUES + NPUPROF_MAX_COUNTERS)

struct NpCounters {
    NpColumns *columns;
    GArray *rows;
    size_t words; /* In a row. */
    bool follower_from_blocks;
    bool has_losses;
    uint64_t most_blocks; /* Of any task's sum. */
};

typedef struct {
    NpDeviceReader *reader;
    NpCounters *counters;
    uint32_t *next_in_order; /* For each key and side: how many executions are used up. */
    GArray *ordered; /* NpOrderedCounters. These two are NULL unless the chip goes by order. */
    uint32_t losses; /* Places of loss so far. */
    uint32_t orphans;
    uint64_t first_orphan_offset;
    NpTaskKey last_key; /* The records of a task's blocks come together. */
    uint32_t last_task;
    NpTask *last_stored;
} Reading;

static uint32_t *row_at(const NpCounters *counters, uint32_t row)
{
    return (uint32_t *)(void *)counters->rows->data + row * counters->words;
}

static uint32_t *find_row(const NpCounters *counters, const NpTask *task, uint32_t kind)
{
    for (uint32_t next = task->counters; next != NP_NONE;) {
        uint32_t *row = row_at(counters, next);
        if ((row[ROW_LINK] & ((1U << KIND_BITS) - 1)) == kind)
            return row;
        next = (row[ROW_LINK] >> KIND_BITS) - 1;
    }
    return NULL;
}

static uint32_t *get_row(NpCounters *counters, NpTask *task, uint32_t kind)
{
    uint32_t *row = find_row(counters, task, kind);
    if (row)
        return row;
    uint32_t number = counters->rows->len;
    g_array_set_size(counters->rows, number + 1);
    row = row_at(counters, number);
    row[ROW_LINK] = (task->counters + 1) << KIND_BITS | kind;
    task->counters = number;
    return row;
}

/* Adds what is stored to `words`. False if nothing is. */
static bool add_stored(const NpCounters *counters, const NpTask *task, uint32_t kind,
                       uint64_t *words)
{
    const uint32_t *low = find_row(counters, task, kind);
    if (!low)
        return false;
    for (size_t i = ROW_EXTENT; i < counters->words; i++)
        words[i] += low[i];
    const uint32_t *high = find_row(counters, task, kind | KIND_HIGH);
    for (size_t i = ROW_EXTENT; high && i < counters->words; i++)
        words[i] += (uint64_t)high[i] << 32;
    return true;
}

static void store(NpCounters *counters, NpTask *task, uint32_t kind, const uint64_t *words)
{
    uint32_t *low = get_row(counters, task, kind);
    uint64_t all = 0;
    for (size_t i = ROW_EXTENT; i < counters->words; i++) {
        low[i] = (uint32_t)words[i];
        all |= words[i];
    }
    uint32_t *high = all >> 32 ? get_row(counters, task, kind | KIND_HIGH)
                               : find_row(counters, task, kind | KIND_HIGH);
    for (size_t i = ROW_EXTENT; high && i < counters->words; i++)
        high[i] = (uint32_t)(words[i] >> 32);
}

/* A task's duration is rounded down, so the tick of its end may lie a nanosecond after it. */
static bool lies_in(const NpTask *task, int64_t time_ns)
{
    return task->start_ns <= time_ns && time_ns <= task->end_ns + 1;
}

static uint32_t match_by_time(Reading *reading, NpTaskKey key, int64_t end_ns)
{
    const NpTask *tasks = reading->reader->device->tasks;
    if (reading->last_task == NP_NONE || memcmp(&key, &reading->last_key, sizeof key) != 0 ||
        !lies_in(&tasks[reading->last_task], end_ns)) {
        /* A replay may start on the tick at which the one before it ends. */
        uint32_t found = np_device_find_task(reading->reader, key, end_ns - 1);
        if (found == NP_NONE || !lies_in(&tasks[found], end_ns))
            found = np_device_find_task(reading->reader, key, end_ns);
        reading->last_key = key;
        reading->last_task = found != NP_NONE && lies_in(&tasks[found], end_ns) ? found : NP_NONE;
    }
    return reading->last_task;
}

/* A record's time may lie in no execution. It still belongs to the only one with its key. */
static uint32_t match_alone(const Reading *reading, NpTaskKey key, uint32_t side)
{
    NpKeyGroup group = np_key_index_find(&reading->reader->index, key);
    if (group.count != 1 ||
        find_row(reading->counters, &reading->reader->device->tasks[group.items[0]], side))
        return NP_NONE;
    return group.items[0];
}

/* A record that is left over is kept too: the task log may have lost an earlier execution. */
static void store_in_order(Reading *reading, NpTaskKey key, uint32_t side, const uint64_t *words)
{
    NpDeviceReader *reader = reading->reader;
    NpKeyGroup group = np_key_index_find(&reader->index, key);
    uint32_t found = NP_NONE;
    if (group.count > 0) {
        size_t turn = (size_t)group.items[0] * NPUPROF_SIDE_COUNT + side;
        found = np_next_counted_task(reader, group, &reading->next_in_order[turn]);
        NpTask spare = {.counters = NP_NONE};
        NpTask *task = found == NP_NONE ? &spare : &reader->device->tasks[found];
        store(reading->counters, task, side, words);
        NpOrderedCounters record = {group.items[0], task->counters, reading->losses};
        g_array_append_val(reading->ordered, record);
    }
    reader->stream->tally->unmatched += found == NP_NONE;
}

/* They prove that their task ran, even where a lap of the driver's ring left no gap in its log. */
static void note_orphan(Reading *reading, const npuprof_event *event, int64_t end_ns)
{
    NpDeviceReader *reader = reading->reader;
    int64_t start_ns;
    reader->stream->tally->unmatched++;
    if (event->kind == NPUPROF_EVENT_TASK_COUNTERS &&
        np_record_time(&reader->clock, event->counters.start_tick, &start_ns) &&
        start_ns - EDGE_MARGIN_NS > reader->logged.start_ns &&
        end_ns + EDGE_MARGIN_NS < reader->logged.end_ns && reading->orphans++ == 0)
        reading->first_orphan_offset = event->offset;
}

static void report_orphans(const Reading *reading)
{
    g_autofree char *cause = g_strdup_printf(
        "counters of tasks that are not in the task log: %u, first this one", reading->orphans);
    np_stream_problem(reading->reader->counter_log, reading->first_orphan_offset, cause);
}

/* `task` is of the record after the loss, or NULL. */
static void note_loss(Reading *reading, NpTask *task)
{
    if (!reading->reader->after_loss)
        return;
    reading->reader->after_loss = false;
    reading->losses++;
    if (reading->last_stored)
        reading->last_stored->beside_loss = true;
    if (task)
        task->beside_loss = true;
}

static const char *read_counters(const npuprof_event *event, void *user)
{
    Reading *reading = user;
    NpDeviceReader *reader = reading->reader;
    NpCounters *counters = reading->counters;
    bool is_block = event->kind == NPUPROF_EVENT_BLOCK_COUNTERS;
    if (is_block ? !counters->follower_from_blocks : event->kind != NPUPROF_EVENT_TASK_COUNTERS)
        return NULL;
    NpTaskKey key = {event->stream, event->task, event->context};
    uint32_t kind = (event->counters.side ? KIND_VECTOR : 0) | (is_block ? KIND_BLOCKS : 0);
    uint64_t words[MAX_WORDS];
    words[ROW_EXTENT] = is_block ? 1 : event->tick - event->counters.start_tick;
    words[ROW_CYCLES] = event->counters.cycles;
    memcpy(&words[ROW_VALUES], event->counters.values,
           (counters->words - ROW_VALUES) * sizeof *words);
    if (reading->ordered && event->tick == 0) {
        note_loss(reading, NULL);
        store_in_order(reading, key, kind & KIND_VECTOR, words);
        return NULL;
    }

    int64_t end_ns;
    if (!np_record_time(&reader->clock, event->tick, &end_ns))
        return NP_BAD_TIME;
    uint32_t found = match_by_time(reading, key, end_ns);
    if (found == NP_NONE && reading->ordered)
        found = match_alone(reading, key, kind & KIND_VECTOR);
    if (found == NP_NONE) {
        note_orphan(reading, event, end_ns);
        return NULL;
    }
    NpTask *task = &reader->device->tasks[found];
    if (is_block) {
        add_stored(counters, task, kind, words);
        counters->most_blocks = MAX(counters->most_blocks, words[ROW_EXTENT]);
    }
    store(counters, task, kind, words);
    note_loss(reading, task);
    reading->last_stored = task;
    return NULL;
}

static bool is_setting(const NpFolder *folder, const char *key, const char *value)
{
    return g_strcmp0(np_folder_sample(folder, key), value) == 0;
}

static NpColumns *new_columns(const NpDeviceReader *reader)
{
    const NpDevice *device = reader->device;
    const NpFolder *folder = device->folder;
    NpColumnSetup setup = {
        .cores = {device->cube_cores, device->vector_cores},
        .rated_mhz = device->rated_mhz,
        .counter_mhz = (double)folder->device_hz / 1e6,
    };
    for (int side = 0; side < NPUPROF_SIDE_COUNT; side++) {
        setup.group[side] = np_folder_sample(folder, np_column_keys[side].group);
        setup.events[side] = np_folder_sample(folder, np_column_keys[side].events);
    }
    return np_columns_new(reader->plugin, &setup);
}

void np_device_read_counters(NpDeviceReader *reader)
{
    NpDevice *device = reader->device;
    if (is_setting(device->folder, "ai_core_profiling_mode", "sample-based"))
        return;
    NpColumns *columns = new_columns(reader);
    if (!columns)
        return;
    reader->counters_asked = is_setting(device->folder, "ai_core_profiling", "on");
    size_t words = ROW_VALUES + MIN(reader->traits->counter_slots, NPUPROF_MAX_COUNTERS);
    NpCounters *counters = g_new(NpCounters, 1);
    *counters = (NpCounters){columns, g_array_new(FALSE, TRUE, words * sizeof(uint32_t)), words,
                             reader->traits->follower_from_blocks};
    Reading reading = {reader, counters, .last_task = NP_NONE};
    if (reader->traits->counters_in_order) {
        reading.next_in_order =
            g_new0(uint32_t, ((size_t)device->task_count + 1) * NPUPROF_SIDE_COUNT);
        reading.ordered = g_array_new(FALSE, FALSE, sizeof(NpOrderedCounters));
    }
    reader->counter_log =
        np_device_decode(reader, NPUPROF_STREAM_COUNTERS, read_counters, &reading);
    note_loss(&reading, NULL);
    counters->has_losses = np_stream_has_losses(reader->counter_log);
    bool log_has_losses = np_stream_has_losses(reader->task_log);
    if (reading.orphans > 0 && !log_has_losses)
        report_orphans(&reading);
    if (reading.ordered && reading.ordered->len > 0 && (counters->has_losses || log_has_losses))
        np_counters_realign(reader, reading.ordered, reading.losses);
    g_clear_pointer(&reading.ordered, g_array_unref);
    g_free(reading.next_in_order);
    if (counters->rows->len > 0)
        device->counters = counters;
    else
        np_counters_free(counters);
}

void np_counters_free(NpCounters *counters)
{
    if (!counters)
        return;
    np_columns_free(counters->columns);
    g_array_unref(counters->rows);
    g_free(counters);
}

const NpColumn *np_counter_columns(const NpDevice *device, size_t *count)
{
    *count = 0;
    return device->counters ? np_columns_list(device->counters->columns, count) : NULL;
}

uint32_t np_device_mhz(const NpDevice *device, int64_t time_ns)
{
    const GArray *changes = device->frequencies;
    guint low = 0;
    for (guint high = changes->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(changes, NpFrequency, middle).time_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 ? g_array_index(changes, NpFrequency, low - 1).mhz : device->rated_mhz;
}

static void fill_side(const NpCounters *counters, const uint64_t *words, NpSideCounters *side)
{
    side->cycles = words[ROW_CYCLES];
    memcpy(side->values, &words[ROW_VALUES], (counters->words - ROW_VALUES) * sizeof *words);
}

/* Returns how many records the side's counters come from. */
static uint64_t load_side(const NpCounters *counters, const NpTask *task, uint32_t side,
                          bool may_follow, NpSideCounters *into)
{
    uint64_t words[MAX_WORDS] = {0};
    if (add_stored(counters, task, side, words)) {
        fill_side(counters, words, into);
        into->ticks = words[ROW_EXTENT];
        return 1;
    }
    if (!may_follow || !add_stored(counters, task, side | KIND_BLOCKS, words))
        return 0;
    fill_side(counters, words, into);
    return words[ROW_EXTENT];
}

static void forget_side(const NpCounters *counters, npuprof_side side, double *values)
{
    size_t count;
    const NpColumn *columns = np_columns_list(counters->columns, &count);
    for (size_t i = 0; i < count; i++)
        if (columns[i].side == side)
            values[i] = NAN;
}

/* Whether damage may have taken some of the following side's records. */
static bool may_lack_records(const NpCounters *counters, const NpTask *task, uint32_t mix_blocks,
                             uint64_t records)
{
    if (!counters->has_losses)
        return false;
    if (mix_blocks == NP_NONE)
        return task->beside_loss && task->context != NP_NONE && records < counters->most_blocks;
    return records < (counters->follower_from_blocks ? mix_blocks : MIN(mix_blocks, 1));
}

bool np_task_counters(const NpProfile *profile, const NpDevice *device, const NpTask *task,
                      double values[NP_MAX_COLUMNS])
{
    const NpCounters *counters = device->counters;
    if (!counters || task->counters == NP_NONE)
        return false;
    const NpTaskInfo *info = np_task_info(profile, task);
    npuprof_side leader = find_row(counters, task, 0) ? NPUPROF_SIDE_CUBE : NPUPROF_SIDE_VECTOR;
    npuprof_side follower = leader == NPUPROF_SIDE_CUBE ? NPUPROF_SIDE_VECTOR : NPUPROF_SIDE_CUBE;
    NpSideCounters sides[NPUPROF_SIDE_COUNT] = {0};
    if (!load_side(counters, task, leader, false, &sides[leader]))
        return false;
    uint64_t records = load_side(counters, task, follower, info->mix_blocks != 0, &sides[follower]);
    sides[leader].blocks = info->blocks == NP_NONE ? 0 : info->blocks;
    if (records > 0)
        sides[follower].blocks = info->mix_blocks == NP_NONE ? 0 : info->mix_blocks;
    sides[leader].mhz = sides[follower].mhz = np_device_mhz(device, task->end_ns);
    np_columns_evaluate(counters->columns, sides, task->end_ns - task->start_ns, values);
    if (may_lack_records(counters, task, info->mix_blocks, records))
        forget_side(counters, follower, values);
    return true;
}
