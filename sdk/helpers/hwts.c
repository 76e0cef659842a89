/*
 * The HWTS scheduler: its records, its channels, and the metrics of the cores that it runs.
 *
 * Records: hwts_log.py, aic_pmu.py and task_type.py, under analysis/profiling_bean/struct_info/ in
 * Ascend/msprof.
 * Channel ids and start blocks: inc/ai_drv_prof_api.h and channel/ai_drv_prof_api.cpp, under
 * src/dfx/msprof/collector/dvvp/driver/ in hicann/runtime.
 */
#include <npuprof/chip/hwts.h>

enum {
    LOG_START,
    LOG_END
};
/* Values in the track's records of a task's state. State 0, received, comes before these. */
enum {
    TAG_TASK_STATE = 12,
    TYPE_AI_CPU = 1,
    STATE_STARTED = 1,
    STATE_ENDED = 2
};
enum {
    STREAM_COUNT = 2048
};

static const npuprof_task_types task_types = {NPUPROF_COMMON_TASK_TYPES,
                                              {"SDMA_SQE", NPUPROF_TASK_COPY}};

static npuprof_ids hardware_ids(const uint8_t *record, size_t stream_offset)
{
    return (npuprof_ids){npuprof_u32(record, stream_offset) % STREAM_COUNT, npuprof_u16(record, 6)};
}

static npuprof_ids firmware_ids(const npuprof_batch *batch, const uint8_t *ids)
{
    (void)batch;
    return (npuprof_ids){npuprof_u16(ids, 0) % STREAM_COUNT, npuprof_u16(ids, 2)};
}

static const char *decode_task_log(npuprof_batch *batch, const uint8_t *record)
{
    unsigned kind = record[0] & 7;
    if (kind != LOG_START && kind != LOG_END)
        return NULL;
    return npuprof_decode_edge(batch, record, kind == LOG_END, hardware_ids(record, 16),
                               NPUPROF_NO_CONTEXT, task_types, record[1]);
}

static const char *decode_counters(npuprof_batch *batch, const uint8_t *record)
{
    npuprof_event *event =
        npuprof_emit(batch, NPUPROF_EVENT_TASK_COUNTERS, hardware_ids(record, 96), 0);
    event->counters.cycles = npuprof_u64(record, 16);
    event->counters.values = record + 32;
    event->counters.leading = true;
    return NULL;
}

static const char *decode_track(npuprof_batch *batch, const uint8_t *record)
{
    return npuprof_decode_track(batch, record, firmware_ids);
}

static const char *decode_aicpu(npuprof_batch *batch, const uint8_t *record)
{
    return npuprof_decode_aicpu(batch, record, firmware_ids);
}

static const char *decode_ai_cpu_edge(npuprof_batch *batch, const uint8_t *record)
{
    if (record[1] != TAG_TASK_STATE || npuprof_u16(record, 20) != TYPE_AI_CPU ||
        (record[22] != STATE_STARTED && record[22] != STATE_ENDED))
        return NULL;
    return npuprof_decode_edge(batch, record, record[22] == STATE_ENDED,
                               firmware_ids(batch, record + 16), NPUPROF_NO_CONTEXT, task_types,
                               TYPE_AI_CPU);
}

static void make_ai_cpu_edge(uint8_t *record)
{
    record[1] = TAG_TASK_STATE;
    npuprof_put_u16(record, 20, TYPE_AI_CPU);
    record[22] = record[22] & 1 ? STATE_STARTED : STATE_ENDED;
}

const npuprof_format npuprof_hwts_ai_cpu_log = {NPUPROF_MARK_TRACK, decode_ai_cpu_edge,
                                                make_ai_cpu_edge};
const npuprof_format npuprof_hwts_task_log = {NPUPROF_MARK_HWTS, decode_task_log};
const npuprof_format npuprof_hwts_counters = {NPUPROF_MARK_HWTS, decode_counters};
const npuprof_format npuprof_hwts_track = {NPUPROF_MARK_TRACK, decode_track};
const npuprof_format npuprof_hwts_aicpu = {NPUPROF_MARK_AICPU, decode_aicpu};

enum {
    COUNTER_SLOTS = 8,
    ALMOST_FULL = 26214
};

static bool prepare_task_log(npuprof_task *task, npuprof_start *start)
{
    npuprof_block_add(start, npuprof_late_tag(task));
    return npuprof_setting_on(task, "collect.task_time");
}

void npuprof_block_add_hwts_counters(npuprof_start *start, bool sampled, uint32_t cores,
                                     const npuprof_event_list *list, uint32_t tag)
{
    npuprof_block_add(start, sampled);
    npuprof_block_add(start, sampled ? ALMOST_FULL : 0);
    npuprof_block_add(start, start->channel.period_ms);
    npuprof_block_add(start, sampled ? npuprof_core_mask(cores) : 0);
    npuprof_block_add(start, list->count);
    for (uint32_t slot = 0; slot < COUNTER_SLOTS; slot++)
        npuprof_block_add(start, slot < list->count ? list->events[slot] : 0);
    npuprof_block_add(start, tag);
}

static bool prepare_counters(npuprof_task *task, npuprof_start *start)
{
    bool sampled = npuprof_counters_wanted(task, true);
    npuprof_event_list list;
    npuprof_event_list same;
    if (!(sampled || npuprof_counters_wanted(task, false)) ||
        !npuprof_choose_events(task, COUNTER_SLOTS, &list, &same))
        return false;
    if (sampled) {
        start->channel.period_ms = npuprof_sampling_period_ms(task);
        start->channel.record_size = 0;
    }
    npuprof_block_add_hwts_counters(start, sampled, task->device->cube_cores, &list,
                                    npuprof_late_tag(task));
    return true;
}

static bool prepare_vector_counters(npuprof_task *task, npuprof_start *start)
{
    return task->listed(task, start->channel.id) && npuprof_counters_wanted(task, false) &&
           prepare_counters(task, start);
}

const npuprof_row npuprof_row_hwts_counters = {
    {43, PROF_TS_TYPE, 0, NPUPROF_CHANNEL_FLUSH, "aicore.data", 128},
    prepare_counters,
    .provides = "counters",
};

const npuprof_row npuprof_row_hwts_vector_counters = {
    {85, PROF_TS_TYPE, 0, 0, "aiVectorCore.data", 128},
    prepare_vector_counters,
};

const npuprof_row npuprof_row_hwts_task_log = {
    {45, PROF_TS_TYPE, 0, NPUPROF_CHANNEL_FLUSH | NPUPROF_CHANNEL_SHARED, "hwts.data", 64},
    prepare_task_log,
    .provides = "task times",
};

const npuprof_row npuprof_row_hwts_vector_task_log = {
    {48, PROF_TS_TYPE, 0, NPUPROF_CHANNEL_SHARED, "hwts.aiv_data", 64},
    prepare_task_log,
};
