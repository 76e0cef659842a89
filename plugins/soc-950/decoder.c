/*
 * The records of the STARS scheduler with 32-bit task ids.
 *
 * Records: stars/acsq_task_v6_bean.py, stars/pmu_bean_v6.py and struct_info/step_trace.py, under
 * analysis/profiling_bean/ in Ascend/msprof.
 */
#include "parts.h"

#include <npuprof/chip/records.h>
#include <npuprof/chip/soc-samples.h>

enum {
    FUNCTION_TASK_START = 0,
    FUNCTION_TASK_END = 1,
    FUNCTION_BLOCK_COUNTERS = 41,
    FUNCTION_TASK_COUNTERS = 42,
};

enum {
    COUNTERS_LEADING = 1,
    COUNTERS_MIXED = 2,
    COUNTERS_OVERFLOW = 4
};

static const npuprof_task_types entry_types = {
    {"AI_CORE", NPUPROF_TASK_AI_CORE},
    {"AIV_SQE", NPUPROF_TASK_AI_CORE},
    {"FUSION", NPUPROF_TASK_AI_CORE},
    {"PLACE_HOLDER_SQE", NPUPROF_TASK_PLACEHOLDER},
    {"AICPU_H", NPUPROF_TASK_AI_CPU},
    {"AICPU_D", NPUPROF_TASK_AI_CPU},
    {"NOTIFY_RECORD_SQE"},
    {"NOTIFY_WAIT_SQE", NPUPROF_TASK_NOTIFY_WAIT},
    {"WRITE_VALUE_SQE"},
    {"UBDMA", NPUPROF_TASK_COPY},
    {"ASYNCDMA", NPUPROF_TASK_COPY},
    {"SDMA_SQE", NPUPROF_TASK_COPY},
    {"VPC_SQE"},
    {"JPEGE_SQE"},
    {"JPEGD_SQE"},
    {"CMO_SQE"},
    {"CCU_SQE"},
    [20] = {"CONDITION_SQE", NPUPROF_TASK_CONDITION},
    {"END_SQE"},
};

static npuprof_ids task_id(const npuprof_batch *batch, const uint8_t *ids)
{
    (void)batch;
    return (npuprof_ids){NPUPROF_NO_STREAM, npuprof_u32(ids, 0)};
}

static const char *decode_task_log(npuprof_batch *batch, const uint8_t *record)
{
    unsigned function = record[0] & 0x3f;
    if (function != FUNCTION_TASK_START && function != FUNCTION_TASK_END)
        return NULL;
    return npuprof_decode_edge(batch, record, function == FUNCTION_TASK_END,
                               task_id(batch, record + 4), NPUPROF_NO_CONTEXT, entry_types,
                               record[1] >> 2);
}

static const char *decode_counters(npuprof_batch *batch, const uint8_t *record)
{
    unsigned function = record[0] & 0x3f;
    if (function != FUNCTION_TASK_COUNTERS && function != FUNCTION_BLOCK_COUNTERS)
        return NULL;
    bool block = function == FUNCTION_BLOCK_COUNTERS;
    unsigned flags = record[17];
    npuprof_counters *counters =
        &npuprof_emit(batch, block ? NPUPROF_EVENT_BLOCK_COUNTERS : NPUPROF_EVENT_TASK_COUNTERS,
                      task_id(batch, record + 4), npuprof_u64(record, 120))
             ->counters;
    counters->values = record + 32;
    counters->cycles = npuprof_u64(record, 8);
    counters->start_tick = npuprof_u64(record, 112);
    counters->side = record[20] & 1;
    counters->core = record[21];
    counters->sub_block = npuprof_u16(record, 24);
    counters->block = npuprof_u16(record, 26);
    counters->leading = !block && ((flags & COUNTERS_LEADING) || !(flags & COUNTERS_MIXED));
    counters->overflow = flags & COUNTERS_OVERFLOW;
    return NULL;
}

/* The keypoint has the size and the tag of other chips', with its last fields in another order. */
static const char *decode_track(npuprof_batch *batch, const uint8_t *record)
{
    if (record[1] == NPUPROF_TRACK_FLIP)
        return NULL;
    if (record[1] != NPUPROF_TRACK_KEYPOINT)
        return npuprof_decode_track(batch, record, task_id);
    npuprof_ids ids = {npuprof_u16(record, 34), npuprof_u32(record, 36)};
    return npuprof_decode_keypoint(batch, record, ids, npuprof_u16(record, 32));
}

/* The AI CPU's records have kept their 16-bit fields. */
static npuprof_ids aicpu_ids(const npuprof_batch *batch, const uint8_t *ids)
{
    (void)batch;
    return (npuprof_ids){npuprof_u16(ids, 0), npuprof_u16(ids, 2)};
}

static const char *decode_aicpu(npuprof_batch *batch, const uint8_t *record)
{
    const char *damage = npuprof_decode_aicpu(batch, record, aicpu_ids);
    return damage ? damage : npuprof_decode_expansion(batch, record, NULL);
}

/* The device's clock is that of its slower die, so that the throttling of either shows. */
static const char *decode_clock(npuprof_batch *batch, const uint8_t *record)
{
    uint32_t mhz = (record[0] & 0x3f) == NPUPROF_SOC_POWER ? soc_950_die_mhz(record) : 0;
    if (!mhz)
        return NULL;
    batch->state[soc_950_die(record)] = mhz;
    for (size_t die = 0; die < SOC_950_CORE_DIES; die++)
        if (batch->state[die] && batch->state[die] < mhz)
            mhz = batch->state[die];
    uint32_t *told = &batch->state[SOC_950_CORE_DIES];
    if (mhz != *told)
        npuprof_emit(batch, NPUPROF_EVENT_FREQUENCY, (npuprof_ids){0}, npuprof_u64(record, 8))
            ->frequency.mhz = *told = mhz;
    return NULL;
}

static const npuprof_format clocks = {0xffff0000, 0x6bd30000, 0x3c0, 0x6bd30000 | NPUPROF_SOC_POWER,
                                      decode_clock};
static const npuprof_format task_log = {NPUPROF_MARK_STARS, decode_task_log};
static const npuprof_format counters = {NPUPROF_MARK_STARS, decode_counters};
static const npuprof_format track = {NPUPROF_MARK_TRACK, decode_track};
static const npuprof_format aicpu = {NPUPROF_MARK_AICPU, decode_aicpu};

static const npuprof_traits traits = {
    .size = sizeof traits,
    .product = "Ascend950",
    .counter_slots = 10,
    .two_core_kinds = true,
    .device_wide_task_ids = true,
    .mixed_kernel_columns = true,
    .counters_in_order = true,
};

static const npuprof_stream streams[] = {
    {"stars_soc.data", 50, NPUPROF_STREAM_TASK_LOG, 32, &task_log},
    {"ffts_profile.data", 53, NPUPROF_STREAM_COUNTERS, 128, &counters},
    {"ts_track.data", 44, NPUPROF_STREAM_TRACK, 40, &track},
    {"lpmFreqConv.data", 132, NPUPROF_STREAM_FREQUENCY, 888, &npuprof_frequency_format},
    {"stars_soc_profile.data", 52, NPUPROF_STREAM_FREQUENCY, NPUPROF_SOC_SAMPLE_SIZE, &clocks},
    {"aicpu.data", 143, NPUPROF_STREAM_AICPU, 256, &aicpu},
};

const npuprof_decoder soc_950_decoder = NPUPROF_RECORDS_DECODER(traits, streams);
