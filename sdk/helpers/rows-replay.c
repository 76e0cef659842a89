/*
 * The channels of a replay pass.
 *
 * Channels and start blocks: csrc/runtime/inject_helpers/ProfTask.cpp in Ascend/msopcom.
 */
#include <npuprof/chip/operator.h>

#include <stdio.h>

enum {
    BOTH_CORE_KINDS = 3,
    COUNT_TASKS_BY_BLOCK = 5,
    EVERY_CORE = 0,
};

const char *npuprof_replay_start(npuprof_task *task, const npuprof_row *const *rows,
                                 const npuprof_row *const *stop_order)
{
    const char *failure = npuprof_rows_start_all(task, rows);
    if (failure)
        npuprof_rows_stop(task, stop_order);
    return failure;
}

bool npuprof_replay_counts(const npuprof_task *task, npuprof_start *start)
{
    snprintf(start->name, sizeof start->name, NPUPROF_DUMP_COUNTERS, task->pass->number);
    return task->pass->kind == NPUPROF_PASS_COUNTERS;
}

npuprof_event_list npuprof_replay_events(const npuprof_task *task, npuprof_side side,
                                         uint32_t slots)
{
    npuprof_event_list list = {.count = slots};
    for (uint32_t slot = 0; slot < slots; slot++)
        list.events[slot] = task->pass->events[side][slot];
    return list;
}

bool npuprof_replay_stars_counters(npuprof_task *task, npuprof_start *start, uint32_t slots)
{
    npuprof_block_add(start, BOTH_CORE_KINDS);
    for (npuprof_side side = 0; side < NPUPROF_SIDE_COUNT; side++) {
        const npuprof_event_list list = npuprof_replay_events(task, side, slots);
        npuprof_block_add_core_part(start, COUNT_TASKS_BY_BLOCK, 0, EVERY_CORE, &list, slots);
    }
    return npuprof_replay_counts(task, start);
}

bool npuprof_replay_stars_task_log(npuprof_task *task, npuprof_start *start, uint32_t block_size)
{
    enum {
        TASKS_OFFSET = 0,
        ACCELERATORS_OFFSET = 4,
        SUBTASKS_OFFSET = 24
    };
    npuprof_put_u32(start->block, TASKS_OFFSET, 1);
    npuprof_put_u32(start->block, ACCELERATORS_OFFSET, 1);
    npuprof_put_u32(start->block, SUBTASKS_OFFSET, 1);
    start->channel.block_size = block_size;
    return task->pass->task_log;
}

static bool prepare_l2(npuprof_task *task, npuprof_start *start)
{
    npuprof_block_add(start, NPUPROF_L2_SLOTS);
    for (uint32_t slot = 0; slot < NPUPROF_L2_SLOTS; slot++)
        npuprof_block_add(start, task->pass->l2_events[slot]);
    return task->pass->kind == NPUPROF_PASS_L2 || task->pass->l2;
}

const npuprof_row npuprof_row_replay_l2 = {
    {47, PROF_TS_TYPE, 0, NPUPROF_REPLAY_FLAGS, NPUPROF_DUMP_L2, NPUPROF_L2_RECORD_SIZE},
    prepare_l2,
};
