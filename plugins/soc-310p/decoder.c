/* The records of the HWTS scheduler. */
#include "parts.h"

#include <npuprof/chip/records.h>

enum {
    LOG_START,
    LOG_END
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

static const npuprof_format task_log = {NPUPROF_MARK_HWTS, decode_task_log};
static const npuprof_format counters = {NPUPROF_MARK_HWTS, decode_counters};
static const npuprof_format track = {NPUPROF_MARK_TRACK, decode_track};
static const npuprof_format aicpu = {NPUPROF_MARK_AICPU, decode_aicpu};

static const npuprof_traits traits = {
    .size = sizeof traits,
    .product = "Ascend310P",
    .counter_slots = 8,
    .counters_in_order = true,
    .api_summary_names_device = true,
};

static const npuprof_stream streams[] = {
    {"hwts.data", 45, NPUPROF_STREAM_TASK_LOG, 64, &task_log},
    {"hwts.aiv_data", 48, NPUPROF_STREAM_TASK_LOG, 64, &task_log},
    {"aicore.data", 43, NPUPROF_STREAM_COUNTERS, 128, &counters},
    {"aiVectorCore.data", 85, NPUPROF_STREAM_COUNTERS, 128, &counters},
    {"ts_track.data", 44, NPUPROF_STREAM_TRACK, 40, &track},
    {"lpmFreqConv.data", 132, NPUPROF_STREAM_FREQUENCY, 888, &npuprof_frequency_format},
    {"aicpu.data", 143, NPUPROF_STREAM_AICPU, 256, &aicpu},
};

const npuprof_decoder soc_310p_decoder = NPUPROF_RECORDS_DECODER(traits, streams);
