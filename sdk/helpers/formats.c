/*
 * The records that chips lay out alike.
 *
 * The track: profiling_bean/struct_info/step_trace.py, profiling_bean/struct_info/block_num_bean.py
 * and msparser/step_trace/ts_binary_data_reader/task_flip_bean.py, under analysis/ in
 * Ascend/msprof.
 * The AI CPU: analysis/msparser/add_info/aicpu_add_info_bean.py in Ascend/msprof.
 * Frequencies: analysis/profiling_bean/struct_info/lpm_info_bean.py in Ascend/msprof.
 */
#include <npuprof/chip/records.h>

enum {
    TRACK_STREAMS = 2048,
    AICPU_LEVEL = 6000, /* The stream also carries names and collectives. */
    AICPU_KERNEL = 0,
    AICPU_COLLECTIVE = 10,
    AICPU_COLLECTIVE_EDGE = 12,
    AICPU_COLLECTIVE_TASKS = 13,
    COLLECTIVE_TASK_SIZE = 116,
    FREQUENCY_ENTRIES = 55,
};

enum {
    LOW_POWER_CORE_MHZ,
    LOW_POWER_CORE_VOLTAGE,
    LOW_POWER_BUS_VOLTAGE
};

static const char no_time[] = "a record has no time";

// clang-format off
#define TEN(tens) \
    tens "0", tens "1", tens "2", tens "3", tens "4", tens "5", tens "6", tens "7", tens "8", tens "9"
static const char numbers[][3] = {
    TEN(""), TEN("1"), TEN("2"), TEN("3"), TEN("4"), TEN("5"), "60", "61", "62", "63"};
// clang-format on

const char *npuprof_decode_edge(npuprof_batch *batch, const uint8_t *record, bool end,
                                npuprof_ids ids, uint32_t context, const npuprof_task_types types,
                                uint8_t type)
{
    uint64_t tick = npuprof_u64(record, 8);
    if (!tick)
        return no_time;
    npuprof_event *event =
        npuprof_emit(batch, end ? NPUPROF_EVENT_TASK_END : NPUPROF_EVENT_TASK_START, ids, tick);
    event->context = context;
    if (type >= NPUPROF_TASK_TYPES) {
        event->edge.type_name = "UNKNOWN";
        return NULL;
    }
    event->edge.type_name = types[type].type_name ? types[type].type_name : numbers[type];
    event->edge.task_class = types[type].task_class;
    return NULL;
}

const char *npuprof_decode_keypoint(npuprof_batch *batch, const uint8_t *record, npuprof_ids ids,
                                    uint16_t point)
{
    uint64_t tick = npuprof_u64(record, 8);
    if (!tick)
        return no_time;
    npuprof_event *event = npuprof_emit(batch, NPUPROF_EVENT_KEYPOINT, ids, tick);
    event->keypoint.index = npuprof_u64(record, 16);
    event->keypoint.model = npuprof_u64(record, 24);
    event->keypoint.point = point;
    return NULL;
}

const char *npuprof_decode_track(npuprof_batch *batch, const uint8_t *record,
                                 npuprof_id_reader read_ids)
{
    uint64_t tick = npuprof_u64(record, 8);
    npuprof_ids ids;
    switch (record[1]) {
    case NPUPROF_TRACK_KEYPOINT:
        ids = (npuprof_ids){npuprof_u16(record, 32) % TRACK_STREAMS, npuprof_u16(record, 34)};
        return npuprof_decode_keypoint(batch, record, ids, npuprof_u16(record, 36));
    case NPUPROF_TRACK_FLIP:
        if (!tick)
            return no_time;
        ids = (npuprof_ids){npuprof_u16(record, 16), npuprof_u16(record, 22)};
        npuprof_emit(batch, NPUPROF_EVENT_FLIP, ids, tick)->flip.count = npuprof_u16(record, 18);
        return NULL;
    case NPUPROF_TRACK_BLOCKS:
        npuprof_emit(batch, NPUPROF_EVENT_BLOCK_COUNT, read_ids(batch, record + 16), tick)->blocks =
            (npuprof_blocks){npuprof_u16(record, 20), npuprof_u16(record, 22)};
        return NULL;
    default:
        return NULL;
    }
}

const char *npuprof_decode_aicpu(npuprof_batch *batch, const uint8_t *record,
                                 npuprof_id_reader read_ids)
{
    if (npuprof_u16(record, 2) != AICPU_LEVEL || npuprof_u32(record, 4) != AICPU_KERNEL)
        return NULL;
    npuprof_event *event = npuprof_emit(batch, NPUPROF_EVENT_AICPU_KERNEL,
                                        read_ids(batch, record + 24), npuprof_u64(record, 40));
    event->aicpu.end_tick = npuprof_u64(record, 80);
    event->aicpu.total_ticks = npuprof_u64(record, 120) - npuprof_u64(record, 96);
    event->aicpu.compute_us = npuprof_u64(record, 56) - npuprof_u64(record, 48);
    event->aicpu.copy_us = npuprof_u64(record, 64) - npuprof_u64(record, 56);
    event->aicpu.dispatch_us = npuprof_u32(record, 132);
    return NULL;
}

/* Reads the ids of a record that has 16 bits of stream and 32 of task, each in its own place. */
static npuprof_ids long_ids(const npuprof_batch *batch, const uint8_t *stream, const uint8_t *task,
                            npuprof_id_reader read_ids)
{
    const uint8_t pair[] = {stream[0], stream[1], task[0], task[1]};
    return read_ids ? read_ids(batch, pair)
                    : (npuprof_ids){npuprof_u16(stream, 0), npuprof_u32(task, 0)};
}

static npuprof_ids short_ids(const npuprof_batch *batch, const uint8_t *ids,
                             npuprof_id_reader read_ids)
{
    return read_ids ? read_ids(batch, ids) : (npuprof_ids){NPUPROF_NO_STREAM, npuprof_u32(ids, 0)};
}

const char *npuprof_decode_expansion(npuprof_batch *batch, const uint8_t *record,
                                     npuprof_id_reader read_ids)
{
    uint32_t type = npuprof_u16(record, 2) == AICPU_LEVEL ? npuprof_u32(record, 4) : AICPU_KERNEL;
    uint64_t tick = npuprof_u64(record, 16);
    const uint8_t *payload = record + 24;
    if (type == AICPU_COLLECTIVE) {
        npuprof_ids kernel = long_ids(batch, payload + 30, payload + 32, read_ids);
        npuprof_emit(batch, NPUPROF_EVENT_COLLECTIVE, kernel, tick)->payload = payload;
    } else if (type == AICPU_COLLECTIVE_EDGE) {
        uint16_t which = npuprof_u16(payload, 8);
        if (which > 1)
            return "an edge of a collective is neither its first task nor its last";
        npuprof_ids edge = short_ids(batch, payload + 4, read_ids);
        npuprof_emit(batch, NPUPROF_EVENT_COLLECTIVE_EDGE, short_ids(batch, payload, read_ids),
                     tick)
            ->collective_edge = (npuprof_collective_edge){edge.stream, edge.task, which == 1};
    }
    /* A record has room for two tasks, each with its own time. One without a group is unused. */
    for (int i = 0; type == AICPU_COLLECTIVE_TASKS && i < 2; i++, payload += COLLECTIVE_TASK_SIZE) {
        if (npuprof_u64(payload, 16) != 0)
            npuprof_emit(batch, NPUPROF_EVENT_COLLECTIVE_TASK,
                         long_ids(batch, payload + 96, payload + 88, read_ids),
                         npuprof_u64(payload, 48))
                ->payload = payload;
    }
    return NULL;
}

static const char *decode_frequencies(npuprof_batch *batch, const uint8_t *record)
{
    uint32_t count = npuprof_u32(record, 0);
    uint32_t kind = npuprof_u32(record, 4);
    if (count > FREQUENCY_ENTRIES || kind > LOW_POWER_BUS_VOLTAGE)
        return "a frequency record has an impossible count or kind";
    for (uint32_t i = 0; kind == LOW_POWER_CORE_MHZ && i < count; i++) {
        const uint8_t *entry = record + 8 + 16 * i;
        uint32_t mhz = npuprof_u32(entry, 8);
        if (mhz)
            npuprof_emit(batch, NPUPROF_EVENT_FREQUENCY, (npuprof_ids){0}, npuprof_u64(entry, 0))
                ->frequency.mhz = mhz;
    }
    return NULL;
}

const npuprof_format npuprof_frequency_format = {.decode = decode_frequencies};
