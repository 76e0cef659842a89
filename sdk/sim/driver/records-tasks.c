/* The task log and the scheduler's track. */
#include "records.h"

/* Switches in start requests. */
enum {
    STARS_TASKS_AT = 0,
    STARS_SUBTASKS_AT = 24,
    STARS_BLOCKS_AT = 28,
    KEYPOINTS_AT = 24
};

enum {
    FUNCTION_FUSED_PART = 22,
    FUNCTION_SUBTASK = 34,
    FUNCTION_BLOCK = 36
};
enum {
    FIRST_QUEUE = 61
};
enum {
    TAG_KEYPOINT = 10,
    TAG_TASK_STATE = 12,
    TAG_FLIP = 14
};

/* Queue entry types, by task kind and log format. */
// clang-format off
static const uint8_t entry_types[SIM_TASK_KIND_COUNT][3] = {
    [SIM_TASK_AICPU]         = {1, 1,  5},
    [SIM_TASK_COPY]          = {9, 11, 11},
    [SIM_TASK_EVENT_RECORD]  = {4, 4,  6},
    [SIM_TASK_EVENT_WAIT]    = {5, 5,  7},
    [SIM_TASK_NOTIFY_RECORD] = {6, 6,  6},
    [SIM_TASK_NOTIFY_WAIT]   = {7, 7,  7},
    [SIM_TASK_MODEL_EXECUTE] = {3, 3,  3},
    [SIM_TASK_KEYPOINT]      = {3, 3,  3},
    [SIM_TASK_MAINTENANCE]   = {4, 4,  6},
    [SIM_TASK_CCU]           = {0, 0,  16},
    [SIM_TASK_CONDITION]     = {7, 20, 20},
};
// clang-format on

static unsigned entry_type(const SimTask *task)
{
    SimLogFormat log = sim_machine.part.family->log;
    if (task->kind == SIM_TASK_KERNEL && log == SIM_LOG_STARS_V6)
        return task->fused ? 2 : task->kernel.kind == NPUPROF_SIM_VECTOR;
    return entry_types[task->kind][log];
}

static bool is_switched_on(const SimChannel *channel, size_t offset)
{
    return npuprof_u32(channel->request, offset) == 1;
}

void sim_put_stars_header(uint8_t *record, const SimChannel *channel, unsigned function,
                          const SimTask *task)
{
    const SimFamily *family = sim_machine.part.family;
    npuprof_put_u16(record, 0, function | (channel->sequence & 15) << 6 | entry_type(task) << 10);
    npuprof_put_u16(record, 2, SIM_RECORD_MAGIC);
    if (family->log == SIM_LOG_STARS_V6) {
        npuprof_put_u32(record, 4, task->id);
    } else if (family->wide_ids && sim_is_mixed(task)) {
        npuprof_put_u16(record, 4, 0x8000 | task->id);
        npuprof_put_u16(record, 6, (task->id & 0x8000) | task->stream);
    } else {
        npuprof_put_u16(record, 4, task->stream);
        npuprof_put_u16(record, 6, task->id);
    }
}

static void log_hwts(SimChannel *channel, const SimTask *task, bool end, uint64_t ticks)
{
    uint8_t record[64] = {end | channel->sequence << 4, entry_type(task)};
    npuprof_put_u16(record, 2, SIM_RECORD_MAGIC);
    npuprof_put_u16(record, 6, task->id);
    npuprof_put_u64(record, 8, ticks);
    npuprof_put_u32(record, 16, task->stream);
    sim_emit(channel, record, sizeof record);
}

static void log_stars(SimChannel *channel, const SimTask *task, unsigned function, uint64_t ticks)
{
    uint8_t record[64] = {0};
    sim_put_stars_header(record, channel, function, task);
    npuprof_put_u64(record, 8, ticks);
    if (sim_machine.part.family->log == SIM_LOG_STARS_V6) /* Its queue, as a real 950 numbers it. */
        npuprof_put_u16(record, 18, (FIRST_QUEUE + task->stream) % 1024 << 6);
    if (function >= FUNCTION_SUBTASK) {
        record[16] = 6;                       /* MIX_AIC, in context 0 */
        npuprof_put_u16(record, 20, 4 << 13); /* FFTS+ */
    }
    sim_emit(channel, record, sim_machine.part.family->log == SIM_LOG_STARS ? 64 : 32);
}

static void log_blocks(SimChannel *channel, const SimTask *task)
{
    SimSide side = sim_leading_side(task);
    for (uint32_t block = 0; block < task->blocks; block++) {
        uint64_t times[2];
        sim_block_times(task, block, &times[0], &times[1]);
        for (int end = 0; end < 2; end++) {
            uint8_t record[32] = {[20] = side, [21] = sim_core_of(task, side, block, 0)};
            sim_put_stars_header(record, channel, FUNCTION_BLOCK + end, task);
            npuprof_put_u64(record, 8, sim_ticks(channel->device, times[end]));
            npuprof_put_u16(record, 26, block);
            sim_emit(channel, record, sizeof record);
        }
    }
}

/* A bit says where each part runs: on the cores, and as mission 1 on die 0's CCU. */
static void log_fused_parts(SimChannel *channel, const SimTask *task, bool end, uint64_t ticks)
{
    static const uint16_t parts[] = {1 << 2, 1 << 3 | 1 << 5};
    for (size_t i = 0; task->fused && i < G_N_ELEMENTS(parts); i++) {
        uint8_t record[32] = {0};
        sim_put_stars_header(record, channel, FUNCTION_FUSED_PART + end, task);
        npuprof_put_u64(record, 8, ticks);
        npuprof_put_u16(record, 16, parts[i]);
        sim_emit(channel, record, sizeof record);
    }
}

static void log_stars_edge(SimChannel *channel, const SimTask *task, bool end, uint64_t ticks)
{
    bool v6 = sim_machine.part.family->log == SIM_LOG_STARS_V6;
    bool subtask = !v6 && sim_is_mixed(task) && is_switched_on(channel, STARS_SUBTASKS_AT);
    if (end && subtask)
        log_stars(channel, task, FUNCTION_SUBTASK + 1, ticks - 1);
    if (end && v6 && task->kind == SIM_TASK_KERNEL && is_switched_on(channel, STARS_BLOCKS_AT))
        log_blocks(channel, task);
    if (end)
        log_fused_parts(channel, task, true, ticks - 1);
    if (is_switched_on(channel, STARS_TASKS_AT))
        log_stars(channel, task, end, ticks);
    if (!end)
        log_fused_parts(channel, task, false, ticks + 1);
    if (!end && subtask)
        log_stars(channel, task, FUNCTION_SUBTASK, ticks + 1);
}

static void track_keypoint(SimChannel *channel, const SimTask *task, uint64_t ticks)
{
    uint8_t record[40] = {1, TAG_KEYPOINT, sizeof record};
    npuprof_put_u64(record, 8, ticks);
    npuprof_put_u64(record, 16, task->index);
    npuprof_put_u64(record, 24, task->model);
    if (sim_machine.part.family->log == SIM_LOG_STARS_V6) {
        npuprof_put_u16(record, 32, task->point);
        npuprof_put_u16(record, 34, task->stream);
        npuprof_put_u32(record, 36, task->id);
    } else {
        npuprof_put_u16(record, 32, task->stream);
        npuprof_put_u16(record, 34, task->id);
        npuprof_put_u16(record, 36, task->point);
    }
    sim_emit(channel, record, sizeof record);
}

/* The states are 0, received; 1, started; and 2, ended. */
static void track_ai_cpu_state(SimChannel *channel, const SimTask *task, bool end, uint64_t ticks)
{
    for (uint8_t state = end ? 2 : 0; state <= 1 + end; state++) {
        uint8_t record[40] = {1, TAG_TASK_STATE, sizeof record, [20] = 1, [22] = state};
        npuprof_put_u64(record, 8, ticks - (state == 0));
        npuprof_put_u16(record, 16, task->stream);
        npuprof_put_u16(record, 18, task->id);
        sim_emit(channel, record, sizeof record);
    }
}

static void track_flip(SimChannel *channel, const SimTask *task, uint64_t ticks)
{
    uint8_t record[40] = {1, TAG_FLIP, sizeof record, [20] = 98};
    npuprof_put_u64(record, 8, ticks);
    npuprof_put_u16(record, 16, task->stream);
    npuprof_put_u16(record, 18, task->point);
    npuprof_put_u16(record, 22, task->id);
    sim_emit(channel, record, sizeof record);
}

/* With no profiling library on the AI CPU, its channel carries only the turns of MC2 kernels. */
static void log_turn(SimChannel *channel, const SimTask *task, uint64_t ticks)
{
    uint8_t record[256] = {0x5a, 0x5a, [4] = 4, [97] = 1}; /* Type 4; the only turn. */
    npuprof_put_u16(record, 2, 6000);
    npuprof_put_u64(record, 16, ticks);
    for (size_t step = 0; step < 7; step++)
        npuprof_put_u64(record, 24 + 8 * step,
                        sim_ticks(channel->device, task->start + task->duration * step / 6));
    npuprof_put_u32(record, 88, channel->device->id);
    npuprof_put_u16(record, 92, task->stream);
    npuprof_put_u16(record, 94, task->id);
    sim_emit(channel, record, sizeof record);
}

void sim_record_task_edge(SimDevice *device, const SimTask *task, bool end)
{
    uint64_t ticks = sim_ticks(device, end ? task->end : task->start);
    SimChannel *scheduler = end ? NULL : sim_producing(device, SIM_CHANNEL_SCHEDULER);
    if (task->kind == SIM_TASK_FLIP) {
        if (scheduler)
            track_flip(scheduler, task, ticks);
        return;
    }
    if (task->kind == SIM_TASK_KEYPOINT && scheduler && is_switched_on(scheduler, KEYPOINTS_AT))
        track_keypoint(scheduler, task, ticks);

    SimChannel *hwts = sim_producing(device, SIM_CHANNEL_HWTS_LOG);
    SimChannel *stars = sim_producing(device, SIM_CHANNEL_STARS_LOG);
    SimChannel *aicpu = sim_producing(device, SIM_CHANNEL_AICPU);
    SimChannel *track = sim_producing(device, SIM_CHANNEL_SCHEDULER);
    bool on_track = task->kind == SIM_TASK_AICPU && sim_machine.part.family->ai_cpu_on_track;
    if (on_track && track)
        track_ai_cpu_state(track, task, end, ticks);
    if (hwts && !on_track)
        log_hwts(hwts, task, end, ticks);
    if (stars)
        log_stars_edge(stars, task, end, ticks);
    if (end && task->kind == SIM_TASK_AICPU && aicpu && !aicpu->registered)
        log_turn(aicpu, task, ticks);
}
