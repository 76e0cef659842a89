/* The plugin of the ExampleX1, an invented chip. README.md describes its channels and records. */
#include <npuprof/chip/operator.h>
#include <npuprof/chip/records.h>
#include <npuprof/reader.h>

#define LOG_STREAM "x1_tasks.data"
#define COUNTER_STREAM "x1_counters.data"
#define THERMAL_STREAM "x1_thermal.data"

enum {
    LOG_CHANNEL = 100,
    COUNTER_CHANNEL = 101,
    THERMAL_CHANNEL = 102
};
enum {
    LOG_SIZE = 40,
    COUNTER_SIZE = 56,
    THERMAL_SIZE = 16
};
enum {
    SLOTS = 4,
    TASK_ID_BITS = 20
};

/* The channels. Each function fills a start block, and says whether the channel is wanted. */

static bool prepare_log(npuprof_task *task, npuprof_start *start)
{
    npuprof_block_add(start, 1);
    return task->pass ? task->pass->task_log : npuprof_setting_on(task, "collect.task_time");
}

static void add_events(npuprof_start *start, const npuprof_event_list *list)
{
    for (uint32_t slot = 0; slot < SLOTS; slot++)
        npuprof_block_add(start, slot < list->count ? list->events[slot] : 0);
}

static bool prepare_counters(npuprof_task *task, npuprof_start *start)
{
    npuprof_event_list events, unused;
    if (!npuprof_counters_wanted(task, false) ||
        !npuprof_choose_events(task, SLOTS, &events, &unused))
        return false;
    add_events(start, &events);
    return true;
}

static bool prepare_thermal(npuprof_task *task, npuprof_start *start)
{
    uint32_t hertz = npuprof_setting_number(task, "collect.x1_thermal_freq");
    start->channel.period_ms = hertz ? 1000 / hertz : 0;
    return hertz > 0;
}

static const npuprof_row log_row = {
    {LOG_CHANNEL, PROF_TS_TYPE, 0, NPUPROF_CHANNEL_FLUSH | NPUPROF_CHANNEL_SHARED, LOG_STREAM,
     LOG_SIZE},
    prepare_log,
    .provides = "task times",
};
static const npuprof_row counter_row = {
    {COUNTER_CHANNEL, PROF_TS_TYPE, 0, NPUPROF_CHANNEL_FLUSH, COUNTER_STREAM, COUNTER_SIZE},
    prepare_counters,
    .provides = "counters",
};
static const npuprof_row thermal_row = {
    {THERMAL_CHANNEL, PROF_PERIPHERAL_TYPE, 0, 0, THERMAL_STREAM, THERMAL_SIZE},
    prepare_thermal,
    .provides = "temperatures",
};

static const npuprof_row *const rows[] = {&log_row, &counter_row, &thermal_row, NULL};

NPUPROF_DEFINE_CHANNEL_OPS(collect, rows);

/* The same channels for a pass of `npuprof op`, which chooses the events and names the files. */

static bool prepare_pass_counters(npuprof_task *task, npuprof_start *start)
{
    const npuprof_event_list events = npuprof_replay_events(task, NPUPROF_SIDE_CUBE, SLOTS);
    add_events(start, &events);
    return npuprof_replay_counts(task, start);
}

static const npuprof_row pass_log_row = {NPUPROF_REPLAY_TASK_LOG(LOG_CHANNEL, LOG_SIZE),
                                         prepare_log};
static const npuprof_row pass_counter_row = {
    {COUNTER_CHANNEL, PROF_TS_TYPE, 0, NPUPROF_REPLAY_FLAGS, NULL, COUNTER_SIZE},
    prepare_pass_counters,
};

static const npuprof_row *const pass_rows[] = {&pass_counter_row, &pass_log_row, NULL};

static const char *start_pass(npuprof_task *task)
{
    return npuprof_replay_start(task, pass_rows, pass_rows);
}

static void stop_pass(npuprof_task *task)
{
    npuprof_rows_stop(task, pass_rows);
}

static const npuprof_channel_ops replay = {sizeof replay, start_pass, stop_pass};

/* The decoder. Each function turns one whole record into events, or says how it is damaged. */

enum {
    TASK_START = 1,
    TASK_END,
    KEYPOINT,
    COUNTERS
};

static npuprof_ids ids_of(const uint8_t *record)
{
    uint32_t word = npuprof_u32(record, 4);
    return (npuprof_ids){word >> TASK_ID_BITS, word & ((1 << TASK_ID_BITS) - 1)};
}

static const char *decode_log(npuprof_batch *batch, const uint8_t *record)
{
    static const npuprof_edge engines[] = {
        {"CONTROL", NPUPROF_TASK_OTHER},    {"AI_CORE", NPUPROF_TASK_AI_CORE},
        {"AI_CPU", NPUPROF_TASK_AI_CPU},    {"DMA", NPUPROF_TASK_COPY},
        {"WAIT", NPUPROF_TASK_NOTIFY_WAIT},
    };
    uint64_t tick = npuprof_u64(record, 32);
    if (record[0] < TASK_START || record[0] > KEYPOINT ||
        record[1] >= sizeof engines / sizeof *engines)
        return "a record has an impossible kind or engine";
    if (record[0] == KEYPOINT) {
        npuprof_event *event = npuprof_emit(batch, NPUPROF_EVENT_KEYPOINT, ids_of(record), tick);
        event->keypoint.index = npuprof_u64(record, 8);
        event->keypoint.model = npuprof_u64(record, 16);
        event->keypoint.point = npuprof_u16(record, 24);
        return NULL;
    }
    npuprof_event *event = npuprof_emit(
        batch, record[0] == TASK_END ? NPUPROF_EVENT_TASK_END : NPUPROF_EVENT_TASK_START,
        ids_of(record), tick);
    event->edge.type_name = engines[record[1]].type_name;
    event->edge.task_class = engines[record[1]].task_class;
    return NULL;
}

static const char *decode_counters(npuprof_batch *batch, const uint8_t *record)
{
    if (record[0] != COUNTERS)
        return "a record has an impossible kind";
    npuprof_event *event =
        npuprof_emit(batch, NPUPROF_EVENT_TASK_COUNTERS, ids_of(record), npuprof_u64(record, 48));
    event->counters.values = record + 8;
    event->counters.cycles = npuprof_u64(record, 40);
    event->counters.leading = true;
    return NULL;
}

/* In a record's first u32, the top byte is the mark and the next counts the records. */
#define MARK .mark_mask = 0xff000000, .mark = 0xa1000000, .sequence_mask = 0x00ff0000

static const npuprof_format log_format = {MARK, .decode = decode_log};
static const npuprof_format counter_format = {MARK, .example = 0xa1000000 | COUNTERS,
                                              .decode = decode_counters};

/* The log has two roles, since it holds the time marks too. */
static const npuprof_stream streams[] = {
    {LOG_STREAM, LOG_CHANNEL, NPUPROF_STREAM_TASK_LOG, LOG_SIZE, &log_format},
    {LOG_STREAM, LOG_CHANNEL, NPUPROF_STREAM_TRACK, LOG_SIZE, &log_format},
    {COUNTER_STREAM, COUNTER_CHANNEL, NPUPROF_STREAM_COUNTERS, COUNTER_SIZE, &counter_format},
};

static const npuprof_traits traits = {
    .size = sizeof traits,
    .product = "ExampleX1",
    .counter_slots = SLOTS,
    .task_id_bits = TASK_ID_BITS,
};

static const npuprof_decoder decoder = NPUPROF_RECORDS_DECODER(traits, streams);

/* The sampler's stream becomes a table, which every export and `npuprof query` then hold. */

static const npuprof_column thermal_columns[] = {
    NPUPROF_TIME_COLUMN,
    NPUPROF_DEVICE_COLUMN,
    NPUPROF_COLUMN("celsius", REAL, NONE, MEASURE),
};
static const npuprof_table thermal_tables[] = {{NPUPROF_TABLE("x1_thermal", thermal_columns)}};

static const char *feed_thermal(npuprof_reading *reading, const void *record, size_t size)
{
    (void)size;
    const npuprof_cell cells[] = {
        npuprof_integer(
            reading->unix_ns(reading, NPUPROF_CLOCK_DEVICE_TICKS, npuprof_u64(record, 0))),
        reading->device,
        npuprof_real(npuprof_u32(record, 8) / 1000.0),
    };
    reading->add_row(reading, 0, cells);
    return NULL;
}

static const npuprof_reader thermal_reader = {
    .size = sizeof thermal_reader,
    .stream = THERMAL_STREAM,
    .record_size = THERMAL_SIZE,
    NPUPROF_TABLES(thermal_tables),
    .feed = feed_thermal,
};

static const npuprof_reader *const readers[] = {&thermal_reader, NULL};
static const npuprof_table_ops tables = {sizeof tables, readers};

const npuprof_plugin npuprof_plugin_descriptor = {
    .abi_version = NPUPROF_ABI_VERSION,
    .size = sizeof(npuprof_plugin),
    .name = "soc-x1",
    .init = npuprof_chip_init,
    .collect = &collect,
    .decoder = &decoder,
    .tables = &tables,
    .replay = &replay,
};
