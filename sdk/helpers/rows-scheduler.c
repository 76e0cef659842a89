/*
 * The channels that say what ran, and when.
 *
 * Channel ids and start blocks: inc/ai_drv_prof_api.h and channel/ai_drv_prof_api.cpp, under
 * src/dfx/msprof/collector/dvvp/driver/ in hicann/runtime.
 */
#include "internal.h"

#include <assert.h>

typedef struct {
    uint32_t tasks, accelerator_counters, cdqm, vpc_blocks, jpegd_blocks, jpege_blocks;
    uint32_t subtasks, blocks, sdma, tag, shrink_blocks;
} TaskLogBlock;
static_assert(sizeof(TaskLogBlock) == 44, "the firmware's layout");

typedef struct {
    uint32_t period, task_track, cpu_usage, core_status, timeline, vector_status;
    uint32_t keypoints, firmware_tasks, block_counts;
} TrackBlock;
static_assert(sizeof(TrackBlock) == 36, "the firmware's layout");

/* Words for TrackBlock.firmware_tasks. */
#define TRACK_COPIES_AND_AICPU 0x86000001u
#define TRACK_MANAGEMENT 0x81000001u

static void set_block(npuprof_start *start, const void *block, size_t size)
{
    memcpy(start->block, block, size);
    start->channel.block_size = size;
}

bool npuprof_prepare_stars_task_log(npuprof_task *task, npuprof_start *start)
{
    bool tasks = npuprof_setting_on(task, "collect.task_time");
    TaskLogBlock block = {
        .tasks = tasks,
        .subtasks = tasks,
        .blocks = npuprof_setting_on(task, "collect.task_block"),
        .tag = npuprof_late_tag(task),
        .shrink_blocks = npuprof_setting_is(task, "collect.task_block", "on"),
    };
    set_block(start, &block, sizeof block);
    /* A consumer that wants tasks must not join a log without them, or find an empty one running.
     */
    if (!tasks)
        start->channel.flags &= ~NPUPROF_CHANNEL_SHARED;
    return block.tasks || block.blocks;
}

static TrackBlock track_block(npuprof_task *task, const npuprof_start *start)
{
    /* No item of this list is part of another. */
    const char *reports = npuprof_setting(task, "collect.scheduler_reports");
    TrackBlock block = {
        .period = start->channel.period_ms,
        .task_track = strstr(reports, "tasks") != NULL,
        .cpu_usage = strstr(reports, "cpu") != NULL,
        .core_status = strstr(reports, "cores") != NULL,
        .timeline = strstr(reports, "timeline") != NULL,
        .vector_status = strstr(reports, "vectors") != NULL,
        .block_counts = 1,
    };
    if (npuprof_setting_on(task, "collect.task_time"))
        block.firmware_tasks |= TRACK_COPIES_AND_AICPU;
    if (npuprof_setting_on(task, "collect.task_tsfw"))
        block.firmware_tasks |= TRACK_MANAGEMENT;
    return block;
}

bool npuprof_prepare_track(npuprof_task *task, npuprof_start *start)
{
    TrackBlock block = track_block(task, start);
    block.keypoints = 1;
    set_block(start, &block, sizeof block);
    return true;
}

bool npuprof_prepare_second_track(npuprof_task *task, npuprof_start *start)
{
    TrackBlock block = track_block(task, start);
    set_block(start, &block, sizeof block);
    return block.task_track || block.cpu_usage || block.core_status || block.timeline;
}

static bool prepare_training_trace(npuprof_task *task, npuprof_start *start)
{
    npuprof_block_add(start, 0);
    return npuprof_setting_on(task, "collect.training_trace");
}

bool npuprof_prepare_aicpu(npuprof_task *task, npuprof_start *start)
{
    (void)start;
    const char *from = npuprof_manifest(task, "host", "aicpu_channel_from");
    /* The levels l0 to l3 sort as text. */
    bool by_level = from && npuprof_setting_on(task, "collect.task_time") &&
                    strcmp(npuprof_setting(task, "collect.task_time"), from) >= 0;
    return npuprof_has_device_processes(task) &&
           (npuprof_setting_on(task, "collect.aicpu") || by_level);
}

const npuprof_row npuprof_row_stars_task_log = {
    {50, PROF_TS_TYPE, 0, NPUPROF_CHANNEL_FLUSH | NPUPROF_CHANNEL_SHARED, "stars_soc.data", 64},
    npuprof_prepare_stars_task_log,
    .provides = "task times",
};

const npuprof_row npuprof_row_track = {
    {44, PROF_TS_TYPE, 20, NPUPROF_CHANNEL_FLUSH | NPUPROF_CHANNEL_SHARED, "ts_track.data", 40},
    npuprof_prepare_track,
};

const npuprof_row npuprof_row_second_track = {
    {49, PROF_TS_TYPE, 20, .name = "ts_track.aiv_data"},
    npuprof_prepare_second_track,
};

const npuprof_row npuprof_row_training_trace = {
    {46, PROF_TS_TYPE, 0, NPUPROF_CHANNEL_SHARED, "training_trace.data"},
    prepare_training_trace,
};

const npuprof_row npuprof_row_aicpu = {
    {143, PROF_PERIPHERAL_TYPE, 10,
     NPUPROF_CHANNEL_LATE | NPUPROF_CHANNEL_FLUSH | NPUPROF_CHANNEL_SHARED | NPUPROF_CHANNEL_NAMES,
     "aicpu.data", 256},
    npuprof_prepare_aicpu,
    .count = 2,
};
