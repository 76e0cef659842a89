/*
 * The channels of the 310P's replay passes.
 *
 * Channels and start blocks: csrc/runtime/inject_helpers/ProfTask.cpp in Ascend/msopcom.
 */
#include "../parts.h"

#include <npuprof/chip/operator.h>

enum {
    COUNTER_SLOTS = 8
};

static bool prepare_counters(npuprof_task *task, npuprof_start *start)
{
    const npuprof_event_list list = npuprof_replay_events(task, NPUPROF_SIDE_CUBE, COUNTER_SLOTS);
    npuprof_block_add_hwts_counters(start, false, 0, &list, 0);
    return npuprof_replay_counts(task, start);
}

static bool prepare_task_log(npuprof_task *task, npuprof_start *start)
{
    npuprof_block_add(start, 0);
    return task->pass->task_log;
}

static const npuprof_row counters = {NPUPROF_REPLAY_COUNTERS(43), prepare_counters};
static const npuprof_row task_log = {NPUPROF_REPLAY_TASK_LOG(45, 64), prepare_task_log};

static const npuprof_row *const rows[] = {&counters, &task_log, &npuprof_row_replay_l2, NULL};

static const char *start_pass(npuprof_task *task)
{
    return npuprof_replay_start(task, rows, rows);
}

static void stop_pass(npuprof_task *task)
{
    npuprof_rows_stop(task, rows);
}

const npuprof_channel_ops soc_310p_replay = {sizeof soc_310p_replay, start_pass, stop_pass, NULL};
