/*
 * The example chip with one fault, which the variable BROKEN_CHIP names. The choice is made at
 * load, since the core copies a plugin's tables before it calls anything.
 */
#include <npuprof/plugin.h>

#define npuprof_plugin_descriptor sound_descriptor
#include "../../sdk/examples/soc-x1/soc-x1.c" // NOLINT(bugprone-suspicious-include)
#undef npuprof_plugin_descriptor

static bool has(const char *fault)
{
    const char *chosen = getenv("BROKEN_CHIP");
    return chosen && strcmp(chosen, fault) == 0;
}

/* Changes the event that a sound decoding has just given. */
static const char *spoil(npuprof_batch *batch, const uint8_t *record, const char *damage)
{
    if (damage)
        return damage;
    npuprof_event *event = &batch->events[batch->count - 1];
    if (event->kind == NPUPROF_EVENT_TASK_END &&
        (has("never-ends") || (has("never-ends-live") && batch->decoding->live)))
        batch->count--;
    if (has("crashes"))
        abort();
    if (has("short-ids"))
        event->task &= UINT16_MAX;
    if (has("shifted-counters") && record[0] == COUNTERS)
        event->counters.values = record + 16;
    /* The samples' ticks are smaller than any device's. */
    if (has("long-kernels") && event->kind == NPUPROF_EVENT_TASK_END && event->tick >> 32)
        event->tick += 2000;
    if (has("halved-cycles") && record[0] == COUNTERS && event->tick >> 32)
        event->counters.cycles /= 2;
    return NULL;
}

static const char *decode_broken_log(npuprof_batch *batch, const uint8_t *record)
{
    return spoil(batch, record, decode_log(batch, record));
}

static const char *decode_broken_counters(npuprof_batch *batch, const uint8_t *record)
{
    return spoil(batch, record, decode_counters(batch, record));
}

static void feed_broken(void *state, const void *bytes, size_t size)
{
    npuprof_records_feed(state, bytes, size);
    if (has("forgets-cut-records"))
        npuprof_records_finish(state);
}

static bool prepare_broken_log(npuprof_task *task, npuprof_start *start)
{
    bool wanted = prepare_log(task, start);
    if (has("wrong-start-block"))
        start->block[0] = 0;
    if (has("needs-l1") && npuprof_setting_is(task, "collect.task_time", "l0"))
        return false;
    return wanted;
}

static void swap_slots(npuprof_start *start)
{
    uint32_t first = npuprof_u32(start->block, 0);
    npuprof_put_u32(start->block, 0, npuprof_u32(start->block, 4));
    npuprof_put_u32(start->block, 4, first);
}

static bool prepare_swapped_counters(npuprof_task *task, npuprof_start *start)
{
    bool wanted = (task->pass ? prepare_pass_counters : prepare_counters)(task, start);
    swap_slots(start);
    return wanted;
}

static npuprof_row broken_log_row, broken_counter_row;
static const npuprof_row *const broken_rows[] = {&broken_log_row, &broken_counter_row, &thermal_row,
                                                 NULL};

static const char *start_broken(npuprof_task *task)
{
    return (has("no-rollback") ? npuprof_rows_start_all : npuprof_rows_start)(task, broken_rows);
}

static void stop_broken(npuprof_task *task)
{
    npuprof_rows_stop(task, broken_rows + has("leaks-channel"));
}

static const char *start_untimed_pass(npuprof_task *task)
{
    static const npuprof_row *const counters_alone[] = {&pass_counter_row, NULL};
    return npuprof_replay_start(task, counters_alone, counters_alone);
}

static const char *start_swapped_pass(npuprof_task *task)
{
    npuprof_row swapped = pass_counter_row;
    swapped.prepare = prepare_swapped_counters;
    return npuprof_replay_start(task, (const npuprof_row *[]){&swapped, &pass_log_row, NULL},
                                pass_rows);
}

static const char *feed_broken_thermal(npuprof_reading *reading, const void *record, size_t size)
{
    uint8_t moved[THERMAL_SIZE];
    memcpy(moved, record, size);
    /* A second at the counter's 250 MHz, which is too little to count as damage. */
    npuprof_put_u64(moved, 0, npuprof_u64(record, 0) + 250000000);
    return has("reader-without-rows") ? NULL : feed_thermal(reading, moved, size);
}

__attribute__((visibility("default"))) npuprof_plugin broken __asm__("npuprof_plugin_descriptor");

__attribute__((constructor)) static void break_plugin(void)
{
    static const npuprof_channel_ops broken_collect = {sizeof collect, start_broken, stop_broken};
    static const npuprof_channel_ops untimed_replay = {sizeof replay, start_untimed_pass,
                                                       stop_pass};
    static const npuprof_channel_ops swapped_replay = {sizeof replay, start_swapped_pass,
                                                       stop_pass};
    static npuprof_reader broken_reader;
    static const npuprof_reader *const broken_readers[] = {&broken_reader, NULL};
    static const npuprof_table_ops broken_tables = {sizeof tables, broken_readers};
    static const npuprof_format formats[] = {
        {MARK, .decode = decode_broken_log},
        {MARK, .example = 0xa1000000 | COUNTERS, .decode = decode_broken_counters},
    };
    static npuprof_stream broken_streams[sizeof streams / sizeof *streams];
    static npuprof_traits broken_traits;
    static npuprof_decoder broken_decoder;

    for (size_t i = 0; i < decoder.stream_count; i++) {
        broken_streams[i] = streams[i];
        broken_streams[i].format = &formats[streams[i].role == NPUPROF_STREAM_COUNTERS];
    }
    broken_traits = traits;
    if (has("wrong-id-trait"))
        broken_traits.task_id_bits = 16;
    broken_decoder = decoder;
    broken_decoder.traits = &broken_traits;
    broken_decoder.streams = broken_streams;
    broken_decoder.feed = feed_broken;
    broken_log_row = log_row;
    broken_log_row.prepare = prepare_broken_log;
    if (has("wrong-record-size"))
        broken_log_row.channel.record_size = 32;
    if (has("unflushed-log"))
        broken_log_row.channel.flags &= ~NPUPROF_CHANNEL_FLUSH;
    broken_counter_row = counter_row;
    if (has("swapped-slots"))
        broken_counter_row.prepare = prepare_swapped_counters;
    broken_reader = thermal_reader;
    if (has("misnamed-reader"))
        broken_reader.stream = "x1_heat.data";
    if (has("wrong-reader-size"))
        broken_reader.record_size = 1001;
    if (has("reader-without-rows") || has("reader-with-wrong-clock"))
        broken_reader.feed = feed_broken_thermal;
    broken = sound_descriptor;
    broken.tables = &broken_tables;
    if (has("swapped-pass-slots"))
        broken.replay = &swapped_replay;
    broken.collect = &broken_collect;
    broken.decoder = &broken_decoder;
    if (has("untimed-replay"))
        broken.replay = &untimed_replay;
}
