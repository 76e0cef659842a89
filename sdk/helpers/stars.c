/*
 * The records of the STARS scheduler with 16-bit task ids.
 *
 * Records and ids: acsq_task.py, ffts_plus_log.py, ffts_pmu.py, ffts_block_pmu.py and
 * stars_common.py, under analysis/profiling_bean/stars/ in Ascend/msprof.
 * Task types: analysis/msmodel/sqe_type_map.py in Ascend/msprof.
 */
#include <npuprof/chip/records.h>

enum {
    FUNCTION_TASK_START = 0,
    FUNCTION_TASK_END = 1,
    FUNCTION_SUBTASK_START = 34,
    FUNCTION_SUBTASK_END = 35,
    FUNCTION_TASK_COUNTERS = 40,
    FUNCTION_BLOCK_COUNTERS = 41,
};

enum {
    ENTRY_KERNEL = 0,
    ENTRY_PLACEHOLDER = 3,
    ENTRY_EVENT_RECORD = 4
};
enum {
    FFTS_CUBE = 0,
    FFTS_PLUS = 4
};
enum {
    SUBTASK_CUBE = 0,
    SUBTASK_MIX_CUBE = 6
};

// clang-format off
static const npuprof_task_types entry_types = {
    NPUPROF_COMMON_TASK_TYPES,
    {"VQ6_SQE"}, {"TOF_SQE"}, {"SDMA_SQE", NPUPROF_TASK_COPY}, {"VPC_SQE"}, {"JPEGE_SQE"},
    {"JPEGD_SQE"}, {"DSA_SQE"}, {"ROCCE_SQE"}, {"PCIE_DMA_SQE", NPUPROF_TASK_COPY},
    {"HOST_CPU_SQE"}, {"CDQM_SQE"}, {"C_CORE_SQE", NPUPROF_TASK_CONDITION},
};
// clang-format on

static const npuprof_task_types subtask_types = {
    [0] = {"AIC", NPUPROF_TASK_AI_CORE},
    [1] = {"AIV", NPUPROF_TASK_AI_CORE},
    [3] = {"Notify Wait"},
    [4] = {"Notify Record"},
    [5] = {"Write Value"},
    [6] = {"MIX_AIC", NPUPROF_TASK_AI_CORE},
    [7] = {"MIX_AIV", NPUPROF_TASK_AI_CORE},
    [8] = {"SDMA", NPUPROF_TASK_COPY},
    [9] = {"Data Context"},
    [10] = {"Invalidate Data Context"},
    [11] = {"Writeback Data Context"},
    [12] = {"AI_CPU", NPUPROF_TASK_AI_CPU},
    [13] = {"Load Context"},
    [15] = {"DSA"},
};

/* Flag bits of the stream field say that parts of the two ids have changed places. */
static inline npuprof_ids entry_ids(const npuprof_batch *batch, const uint8_t *ids, unsigned entry)
{
    uint32_t stream = npuprof_u16(ids, 0);
    uint32_t task = npuprof_u16(ids, 2);
    if (batch->decoding->wide_stream_ids) {
        if (!(stream & 0x8000) || entry == ENTRY_PLACEHOLDER || entry == ENTRY_EVENT_RECORD)
            return (npuprof_ids){stream & 0x7fff, task};
        return (npuprof_ids){task & 0x7fff, (task & 0x8000) | (stream & 0x7fff)};
    }
    if (stream & 0x1000)
        return (npuprof_ids){stream & 0x7ff, (task & 0x1fff) | (stream & 0xe000)};
    if (stream & 0x2000)
        return (npuprof_ids){task & 0x7ff, (task & 0xf000) | (stream & 0xfff)};
    return (npuprof_ids){stream & 0x7ff, task};
}

static npuprof_ids kernel_ids(const npuprof_batch *batch, const uint8_t *ids)
{
    return entry_ids(batch, ids, ENTRY_KERNEL);
}

static const char *decode_task_log(npuprof_batch *batch, const uint8_t *record)
{
    unsigned function = record[0] & 0x3f;
    unsigned entry = record[1] >> 2;
    npuprof_ids ids = entry_ids(batch, record + 4, entry);
    if (function == FUNCTION_TASK_START || function == FUNCTION_TASK_END)
        return npuprof_decode_edge(batch, record, function == FUNCTION_TASK_END, ids,
                                   NPUPROF_NO_CONTEXT, entry_types, entry);
    if (function == FUNCTION_SUBTASK_START || function == FUNCTION_SUBTASK_END)
        return npuprof_decode_edge(batch, record, function == FUNCTION_SUBTASK_END, ids,
                                   npuprof_u16(record, 18), subtask_types, record[16]);
    return NULL;
}

static npuprof_side leading_side(unsigned ffts_type, unsigned subtask)
{
    bool cube =
        ffts_type == FFTS_CUBE ||
        (ffts_type == FFTS_PLUS && (subtask == SUBTASK_CUBE || subtask == SUBTASK_MIX_CUBE));
    return cube ? NPUPROF_SIDE_CUBE : NPUPROF_SIDE_VECTOR;
}

static inline const char *decode_any_counters(npuprof_batch *batch, const uint8_t *record,
                                              bool two_core_kinds)
{
    unsigned function = record[0] & 0x3f;
    if (function != FUNCTION_TASK_COUNTERS && function != FUNCTION_BLOCK_COUNTERS)
        return NULL;
    bool block = function == FUNCTION_BLOCK_COUNTERS;
    unsigned ffts_type = record[21] >> 5;
    npuprof_event *event =
        npuprof_emit(batch, block ? NPUPROF_EVENT_BLOCK_COUNTERS : NPUPROF_EVENT_TASK_COUNTERS,
                     entry_ids(batch, record + 4, record[1] >> 2), npuprof_u64(record, 120));
    if (ffts_type == FFTS_PLUS)
        event->context = npuprof_u16(record, 18);

    npuprof_counters *counters = &event->counters;
    counters->values = record + 48;
    counters->cycles = npuprof_u64(record, 32);
    counters->start_tick = npuprof_u64(record, 112);
    counters->overflow = record[17] & 4;
    counters->leading = !block;
    if (two_core_kinds)
        counters->side = block ? record[20] & 1 : leading_side(ffts_type, record[16]);
    if (block) {
        counters->core = record[20] >> 1;
        counters->sub_block = npuprof_u16(record, 28);
        counters->block = npuprof_u16(record, 30);
    }
    return NULL;
}

static const char *decode_counters(npuprof_batch *batch, const uint8_t *record)
{
    return decode_any_counters(batch, record, true);
}

static const char *decode_core_counters(npuprof_batch *batch, const uint8_t *record)
{
    return decode_any_counters(batch, record, false);
}

static const char *decode_track(npuprof_batch *batch, const uint8_t *record)
{
    return npuprof_decode_track(batch, record, kernel_ids);
}

static const char *decode_aicpu(npuprof_batch *batch, const uint8_t *record)
{
    const char *damage = npuprof_decode_aicpu(batch, record, kernel_ids);
    return damage ? damage : npuprof_decode_expansion(batch, record, kernel_ids);
}

const npuprof_format npuprof_stars_task_log = {NPUPROF_MARK_STARS, decode_task_log};
const npuprof_format npuprof_stars_counters = {NPUPROF_MARK_STARS, decode_counters};
const npuprof_format npuprof_stars_core_counters = {NPUPROF_MARK_STARS, decode_core_counters};
const npuprof_format npuprof_stars_track = {NPUPROF_MARK_TRACK, decode_track};
const npuprof_format npuprof_stars_aicpu = {NPUPROF_MARK_AICPU, decode_aicpu};
