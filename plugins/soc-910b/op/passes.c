/*
 * The channels of the 910B's replay passes.
 *
 * Channels and start blocks: csrc/runtime/inject_helpers/ProfTask.cpp in Ascend/msopcom.
 */
#include "../parts.h"

#include <npuprof/chip/operator.h>

enum {
    COUNTER_SLOTS = 8,
    TASK_LOG_BLOCK_SIZE = 36,
};

static bool prepare_counters(npuprof_task *task, npuprof_start *start)
{
    bool wanted = npuprof_replay_stars_counters(task, start, COUNTER_SLOTS);
    /* The tag and the scale have 16 bits each. */
    npuprof_block_add(start, (uint32_t)task->pass->kernel_scale << 16);
    return wanted;
}

static bool prepare_task_log(npuprof_task *task, npuprof_start *start)
{
    return npuprof_replay_stars_task_log(task, start, TASK_LOG_BLOCK_SIZE);
}

static bool prepare_aicpu(npuprof_task *task, npuprof_start *start)
{
    (void)start;
    return task->pass->aicpu;
}

static bool prepare_hccs(npuprof_task *task, npuprof_start *start)
{
    (void)start;
    return task->pass->hccs;
}

static const npuprof_row counters = {NPUPROF_REPLAY_COUNTERS(53), prepare_counters};
static const npuprof_row task_log = {NPUPROF_REPLAY_TASK_LOG(50, 64), prepare_task_log};

static const npuprof_row aicpu = {
    {143, PROF_PERIPHERAL_TYPE, 100, NPUPROF_REPLAY_FLAGS | NPUPROF_CHANNEL_SHARED, "aicpu.bin",
     256},
    prepare_aicpu,
};

static const npuprof_row hccs = {
    {9, PROF_PERIPHERAL_TYPE, 10, NPUPROF_CHANNEL_UNLISTED, "hccs.bin"},
    prepare_hccs,
};

static const npuprof_row *const start_order[] = {
    &counters, &aicpu, &task_log, &npuprof_row_replay_l2, &hccs, NULL,
};

static const npuprof_row *const stop_order[] = {
    &counters, &task_log, &aicpu, &npuprof_row_replay_l2, &hccs, NULL,
};

static const char *start_pass(npuprof_task *task)
{
    return npuprof_replay_start(task, start_order, stop_order);
}

static void stop_pass(npuprof_task *task)
{
    npuprof_rows_stop(task, stop_order);
}

const npuprof_channel_ops soc_910b_replay = {sizeof soc_910b_replay, start_pass, stop_pass, NULL};
