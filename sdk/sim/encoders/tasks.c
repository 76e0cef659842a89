/* The task logs and the track of the schedulers with 16-bit task ids. */
#include "stars.h"

enum {
    KEYPOINTS_AT = 24, /* The switch in the track's start block. */
    FUNCTION_SUBTASK = 34,
    TRACK_RECORD_SIZE = 40,
};
enum {
    TAG_KEYPOINT = 10,
    TAG_TASK_STATE = 12,
    TAG_FLIP = 14
};

/* Queue entry types by the kind of task: for HWTS, and for STARS. */
// clang-format off
static const struct { uint8_t hwts, stars; } entry_types[NPUPROF_SIM_TASK_KIND_COUNT] = {
    [NPUPROF_SIM_TASK_AICPU]         = {1, 1},
    [NPUPROF_SIM_TASK_COPY]          = {9, 11},
    [NPUPROF_SIM_TASK_EVENT_RECORD]  = {4, 4},
    [NPUPROF_SIM_TASK_EVENT_WAIT]    = {5, 5},
    [NPUPROF_SIM_TASK_NOTIFY_RECORD] = {6, 6},
    [NPUPROF_SIM_TASK_NOTIFY_WAIT]   = {7, 7},
    [NPUPROF_SIM_TASK_MODEL_EXECUTE] = {3, 3},
    [NPUPROF_SIM_TASK_KEYPOINT]      = {3, 3},
    [NPUPROF_SIM_TASK_MAINTENANCE]   = {4, 4},
    [NPUPROF_SIM_TASK_CONDITION]     = {7, 20},
    [NPUPROF_SIM_TASK_PLACEHOLDER]   = {3, 3},
};
// clang-format on

static uint64_t edge_ticks(const npuprof_sim_channel *channel, const npuprof_sim_task *task,
                           bool end)
{
    return npuprof_sim_ticks(channel, end ? task->end : task->start);
}

static bool belongs_on_track(const npuprof_sim_channel *channel, const npuprof_sim_task *task)
{
    return task->kind == NPUPROF_SIM_TASK_AICPU && channel->argument;
}

static void log_hwts(npuprof_sim_channel *channel, const npuprof_sim_task *task, bool end)
{
    if (task->kind == NPUPROF_SIM_TASK_FLIP || belongs_on_track(channel, task))
        return;
    uint8_t record[64] = {end | channel->sequence << 4, entry_types[task->kind].hwts};
    npuprof_put_u16(record, 2, SIM_HWTS_MARK);
    npuprof_put_u16(record, 6, task->id);
    npuprof_put_u64(record, 8, edge_ticks(channel, task, end));
    npuprof_put_u32(record, 16, task->stream);
    npuprof_sim_emit(channel, record, sizeof record);
}

const npuprof_sim_encoder npuprof_sim_hwts_task_log = {.edge = log_hwts};

void sim_put_stars_header(uint8_t *record, const npuprof_sim_channel *channel, unsigned function,
                          const npuprof_sim_task *task)
{
    npuprof_sim_put_stars_mark(record, channel, function, entry_types[task->kind].stars);
    /* With wide stream ids, a mixed kernel exchanges its stream and task words. */
    if (channel->chip->wide_stream_ids && npuprof_sim_is_mixed(task)) {
        npuprof_put_u16(record, 4, 0x8000 | task->id);
        npuprof_put_u16(record, 6, (task->id & 0x8000) | task->stream);
    } else {
        npuprof_put_u16(record, 4, task->stream);
        npuprof_put_u16(record, 6, task->id);
    }
}

static void emit_stars(npuprof_sim_channel *channel, const npuprof_sim_task *task,
                       unsigned function, uint64_t ticks)
{
    uint8_t record[64] = {0};
    sim_put_stars_header(record, channel, function, task);
    npuprof_put_u64(record, 8, ticks);
    if (function >= FUNCTION_SUBTASK) {
        record[16] = 6;                       /* The subtask is a MIX_AIC, in context 0. */
        npuprof_put_u16(record, 20, 4 << 13); /* Its scheduler is FFTS+. */
    }
    npuprof_sim_emit(channel, record, sizeof record);
}

static void log_stars(npuprof_sim_channel *channel, const npuprof_sim_task *task, bool end)
{
    if (task->kind == NPUPROF_SIM_TASK_FLIP)
        return;
    uint64_t ticks = edge_ticks(channel, task, end);
    bool subtask = npuprof_sim_is_mixed(task) &&
                   npuprof_sim_is_switched_on(channel, NPUPROF_SIM_STARS_SUBTASKS_AT);
    if (end && subtask)
        emit_stars(channel, task, FUNCTION_SUBTASK + 1, ticks - 1);
    if (npuprof_sim_is_switched_on(channel, NPUPROF_SIM_STARS_TASKS_AT))
        emit_stars(channel, task, end, ticks);
    if (!end && subtask)
        emit_stars(channel, task, FUNCTION_SUBTASK, ticks + 1);
}

const npuprof_sim_encoder npuprof_sim_stars_task_log = {.edge = log_stars};

bool npuprof_sim_begin_keypoint(uint8_t *record, const npuprof_sim_channel *channel,
                                const npuprof_sim_task *task, bool end)
{
    if (end || task->kind != NPUPROF_SIM_TASK_KEYPOINT ||
        !npuprof_sim_is_switched_on(channel, KEYPOINTS_AT))
        return false;
    memcpy(record, (uint8_t[TRACK_RECORD_SIZE]){1, TAG_KEYPOINT, TRACK_RECORD_SIZE},
           TRACK_RECORD_SIZE);
    npuprof_put_u64(record, 8, npuprof_sim_ticks(channel, task->start));
    npuprof_put_u64(record, 16, task->index);
    npuprof_put_u64(record, 24, task->model);
    return true;
}

/* The states are 0, received; 1, started; and 2, ended. */
static void track_ai_cpu_state(npuprof_sim_channel *channel, const npuprof_sim_task *task, bool end)
{
    for (uint8_t state = end ? 2 : 0; state <= 1 + end; state++) {
        uint8_t record[TRACK_RECORD_SIZE] = {1, TAG_TASK_STATE,
                                             sizeof record, [20] = 1, [22] = state};
        npuprof_put_u64(record, 8, edge_ticks(channel, task, end) - (state == 0));
        npuprof_put_u16(record, 16, task->stream);
        npuprof_put_u16(record, 18, task->id);
        npuprof_sim_emit(channel, record, sizeof record);
    }
}

static void track_flip(npuprof_sim_channel *channel, const npuprof_sim_task *task)
{
    uint8_t record[TRACK_RECORD_SIZE] = {1, TAG_FLIP, sizeof record, [20] = 98};
    npuprof_put_u64(record, 8, npuprof_sim_ticks(channel, task->start));
    npuprof_put_u16(record, 16, task->stream);
    npuprof_put_u16(record, 18, task->point);
    npuprof_put_u16(record, 22, task->id);
    npuprof_sim_emit(channel, record, sizeof record);
}

static void track(npuprof_sim_channel *channel, const npuprof_sim_task *task, bool end)
{
    uint8_t record[TRACK_RECORD_SIZE];
    if (npuprof_sim_begin_keypoint(record, channel, task, end)) {
        npuprof_put_u16(record, 32, task->stream);
        npuprof_put_u16(record, 34, task->id);
        npuprof_put_u16(record, 36, task->point);
        npuprof_sim_emit(channel, record, sizeof record);
    }
    if (task->kind == NPUPROF_SIM_TASK_FLIP && !end)
        track_flip(channel, task);
    if (belongs_on_track(channel, task))
        track_ai_cpu_state(channel, task, end);
}

const npuprof_sim_encoder npuprof_sim_track = {.edge = track};

/* With no profiling library on the AI CPU, its channel carries only the turns of MC2 kernels. */
static void log_turn(npuprof_sim_channel *channel, const npuprof_sim_task *task, bool end)
{
    if (!end || task->kind != NPUPROF_SIM_TASK_AICPU)
        return;
    /* The record has type 4, and says that the kernel has one turn. */
    uint8_t record[256] = {0x5a, 0x5a, [4] = 4, [97] = 1};
    npuprof_put_u16(record, 2, 6000);
    npuprof_put_u64(record, 16, npuprof_sim_ticks(channel, task->end));
    for (size_t step = 0; step < 7; step++)
        npuprof_put_u64(record, 24 + 8 * step,
                        npuprof_sim_ticks(channel, task->start + task->duration * step / 6));
    npuprof_put_u32(record, 88, channel->device);
    npuprof_put_u16(record, 92, task->stream);
    npuprof_put_u16(record, 94, task->id);
    npuprof_sim_emit(channel, record, sizeof record);
}

const npuprof_sim_encoder npuprof_sim_aicpu_turns = {.edge = log_turn};
