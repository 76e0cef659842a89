/*
 * The chip goes from PC sampling through the timeline to its counters. The state is the kind of
 * the pass, so data that is still in flight at a stop cannot land in the next state's file.
 *
 * Channels and start blocks: csrc/runtime/inject_helpers/ProfTask.cpp in Ascend/msopcom.
 */
#include "../parts.h"
#include "instructions.h"

#include <npuprof/chip/operator.h>

#include <stdio.h>

enum {
    COUNTER_SLOTS = 10,
    TASK_LOG_BLOCK_SIZE = 44,
    SHRINK_OFF = 2,
    TRACE_PERIOD_CYCLES = 32,
    TRACE_PIPELINE = 0,
    TRACE_SAMPLES = 1,
};

static bool prepare_counters(npuprof_task *task, npuprof_start *start)
{
    const uint32_t tag = 0;
    bool wanted = npuprof_replay_stars_counters(task, start, COUNTER_SLOTS);
    npuprof_block_add(start, tag);
    npuprof_block_add(start, SHRINK_OFF);
    npuprof_block_add(start, task->pass->kernel_scale);
    return wanted;
}

static bool prepare_task_log(npuprof_task *task, npuprof_start *start)
{
    return npuprof_replay_stars_task_log(task, start, TASK_LOG_BLOCK_SIZE);
}

static bool prepare_instructions(npuprof_task *task, npuprof_start *start)
{
    bool sampling = task->pass->kind == NPUPROF_PASS_PC_SAMPLING;
    snprintf(start->name, sizeof start->name, "%s",
             sampling ? NPUPROF_DUMP_SAMPLES : NPUPROF_DUMP_TIMELINE);
    start->channel.record_size =
        sampling ? soc_950_instructions.sample_size : soc_950_instructions.step_size;
    return (sampling || task->pass->kind == NPUPROF_PASS_TIMELINE) &&
           soc_950_prepare_trace(task, start, TRACE_PERIOD_CYCLES,
                                 sampling ? TRACE_SAMPLES : TRACE_PIPELINE);
}

static const npuprof_row counters = {NPUPROF_REPLAY_COUNTERS(53), prepare_counters};
static const npuprof_row task_log = {NPUPROF_REPLAY_TASK_LOG(50, 32), prepare_task_log};

static const npuprof_row instructions = {
    {SOC_950_FIRST_LANE_CHANNEL, PROF_TS_TYPE, 0, NPUPROF_CHANNEL_UNLISTED | NPUPROF_CHANNEL_INSTR},
    prepare_instructions,
    .count = SOC_950_LANES,
};

static const npuprof_row *const rows[] = {&counters, &task_log, &instructions, NULL};

static const char *start_pass(npuprof_task *task)
{
    return npuprof_replay_start(task, rows, rows);
}

static void stop_pass(npuprof_task *task)
{
    npuprof_rows_stop(task, rows);
}

const npuprof_channel_ops soc_950_replay = {sizeof soc_950_replay, start_pass, stop_pass,
                                            soc_950_write_frames};
