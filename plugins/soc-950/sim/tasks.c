/* The task log, the track and the counters of the STARS scheduler with 32-bit task ids. */
#include "encoders.h"

enum {
    FUNCTION_FUSED_PART = 22,
    FUNCTION_BLOCK = 36,
    FUNCTION_BLOCK_COUNTERS = 41,
    FUNCTION_TASK_COUNTERS = 42,
};
enum {
    LOG_RECORD_SIZE = 32,
    FIRST_QUEUE = 61
};

static unsigned entry_type(const npuprof_sim_task *task)
{
    static const uint8_t types[NPUPROF_SIM_TASK_KIND_COUNT] = {
        [NPUPROF_SIM_TASK_AICPU] = 5,         [NPUPROF_SIM_TASK_COPY] = 11,
        [NPUPROF_SIM_TASK_EVENT_RECORD] = 6,  [NPUPROF_SIM_TASK_EVENT_WAIT] = 7,
        [NPUPROF_SIM_TASK_NOTIFY_RECORD] = 6, [NPUPROF_SIM_TASK_NOTIFY_WAIT] = 7,
        [NPUPROF_SIM_TASK_MODEL_EXECUTE] = 3, [NPUPROF_SIM_TASK_KEYPOINT] = 3,
        [NPUPROF_SIM_TASK_MAINTENANCE] = 6,   [NPUPROF_SIM_TASK_CCU] = 16,
        [NPUPROF_SIM_TASK_CONDITION] = 20,    [NPUPROF_SIM_TASK_PLACEHOLDER] = 3,
    };
    if (task->kind == NPUPROF_SIM_TASK_KERNEL)
        return task->fused ? 2 : task->kernel.kind == NPUPROF_SIM_VECTOR;
    return types[task->kind];
}

static void put_header(uint8_t *record, const npuprof_sim_channel *channel, unsigned function,
                       const npuprof_sim_task *task)
{
    npuprof_sim_put_stars_mark(record, channel, function, entry_type(task));
    npuprof_put_u32(record, 4, task->id);
}

static void log_task(npuprof_sim_channel *channel, const npuprof_sim_task *task, bool end,
                     uint64_t ticks)
{
    uint8_t record[LOG_RECORD_SIZE] = {0};
    put_header(record, channel, end, task);
    npuprof_put_u64(record, 8, ticks);
    /* The task's queue is numbered as in captures of a real 950. */
    npuprof_put_u16(record, 18, (FIRST_QUEUE + task->stream) % 1024 << 6);
    npuprof_sim_emit(channel, record, sizeof record);
}

static void log_blocks(npuprof_sim_channel *channel, const npuprof_sim_task *task,
                       npuprof_sim_side side)
{
    unsigned sub_blocks = npuprof_sim_sub_blocks(task, side);
    for (uint32_t i = 0; i < task->blocks * sub_blocks; i++) {
        uint32_t block = i / sub_blocks, sub_block = i % sub_blocks;
        uint64_t times[2];
        npuprof_sim_block_times(task, block, &times[0], &times[1]);
        for (int end = 0; end < 2; end++) {
            uint8_t record[LOG_RECORD_SIZE] = {
                [20] = side, [21] = npuprof_sim_core_of(task, side, block, sub_block)};
            put_header(record, channel, FUNCTION_BLOCK + end, task);
            npuprof_put_u64(record, 8, npuprof_sim_ticks(channel, times[end]));
            npuprof_put_u16(record, 24, sub_block);
            npuprof_put_u16(record, 26, block);
            npuprof_sim_emit(channel, record, sizeof record);
        }
    }
}

/* A bit says where each part runs: on the cores, and as mission 1 on die 0's CCU. */
static void log_fused_parts(npuprof_sim_channel *channel, const npuprof_sim_task *task, bool end,
                            uint64_t ticks)
{
    static const uint16_t parts[] = {1 << 2, 1 << 3 | 1 << 5};
    for (size_t i = 0; task->fused && i < sizeof parts / sizeof *parts; i++) {
        uint8_t record[LOG_RECORD_SIZE] = {0};
        put_header(record, channel, FUNCTION_FUSED_PART + end, task);
        npuprof_put_u64(record, 8, ticks);
        npuprof_put_u16(record, 16, parts[i]);
        npuprof_sim_emit(channel, record, sizeof record);
    }
}

static void log_edge(npuprof_sim_channel *channel, const npuprof_sim_task *task, bool end)
{
    uint64_t ticks = npuprof_sim_ticks(channel, end ? task->end : task->start);
    if (end && task->kind == NPUPROF_SIM_TASK_KERNEL &&
        npuprof_sim_is_switched_on(channel, NPUPROF_SIM_STARS_BLOCKS_AT)) {
        log_blocks(channel, task, NPUPROF_SIM_SIDE_CUBE);
        log_blocks(channel, task, NPUPROF_SIM_SIDE_VECTOR);
    }
    if (end)
        log_fused_parts(channel, task, true, ticks - 1);
    if (npuprof_sim_is_switched_on(channel, NPUPROF_SIM_STARS_TASKS_AT))
        log_task(channel, task, end, ticks);
    if (!end)
        log_fused_parts(channel, task, false, ticks + 1);
}

const npuprof_sim_encoder soc_950_task_log = {.edge = log_edge, .pull_size = LOG_RECORD_SIZE};

static void track(npuprof_sim_channel *channel, const npuprof_sim_task *task, bool end)
{
    uint8_t record[40];
    if (!npuprof_sim_begin_keypoint(record, channel, task, end))
        return;
    npuprof_put_u16(record, 32, task->point);
    npuprof_put_u16(record, 34, task->stream);
    npuprof_put_u32(record, 36, task->id);
    npuprof_sim_emit(channel, record, sizeof record);
}

const npuprof_sim_encoder soc_950_track = {.edge = track};

static void fill_counters(uint8_t *record, const npuprof_sim_channel *channel,
                          const npuprof_sim_task *task, npuprof_sim_side side, int block,
                          unsigned sub_block)
{
    bool whole = block == NPUPROF_SIM_WHOLE_TASK;
    put_header(record, channel, whole ? FUNCTION_TASK_COUNTERS : FUNCTION_BLOCK_COUNTERS, task);
    record[17] = (side == npuprof_sim_leading_side(task)) | npuprof_sim_is_mixed(task) << 1;
    record[20] = side;
    if (whole)
        return;
    record[21] = npuprof_sim_core_of(task, side, block, sub_block);
    npuprof_put_u16(record, 24, sub_block);
    npuprof_put_u16(record, 26, block);
}

static const npuprof_sim_counter_layout layout = {
    .slots = 10,
    .sums_both_sides = true,
    .samples_have_ticks = true,
    .fill = fill_counters,
    .cycles_at = 8,
    .values_at = 32,
};

static void count(npuprof_sim_channel *channel, const npuprof_sim_task *task)
{
    npuprof_sim_emit_stars_counters(channel, task, &layout);
}

static void sample_cores(npuprof_sim_channel *channel, uint64_t now)
{
    npuprof_sim_emit_core_samples(channel, now, &layout);
}

const npuprof_sim_encoder soc_950_counters = {.kernel = count, .pull_size = 128};
const npuprof_sim_encoder soc_950_core_samples = {.start = npuprof_sim_start_core_samples,
                                                  .sample = sample_cores};
