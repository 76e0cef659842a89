/*
 * The 910B's channels, in starting order.
 *
 * Channel ids and start blocks: inc/ai_drv_prof_api.h and channel/ai_drv_prof_api.cpp, under
 * src/dfx/msprof/collector/dvvp/driver/ in hicann/runtime.
 * What this chip offers: src/dfx/msprof/collector/dvvp/profimpl/platform/cloud_v2_platform.cpp in
 * hicann/runtime.
 */
#include "parts.h"

#include <npuprof/chip/rows.h>

#include <stdio.h>

enum {
    CORES_IN_GROUP = 3
};

/* The 75 instruction channels fill three ranges of ids, around the other channels. */
static uint32_t instruction_index(uint32_t id)
{
    return id < 55 ? id - 11 : id < 86 ? id - 55 + 32 : id - 86 + 62;
}

static bool prepare_instructions(npuprof_task *task, npuprof_start *start)
{
    static const char *const cores[CORES_IN_GROUP] = {"aic", "aiv0", "aiv1"};
    uint32_t index = instruction_index(start->channel.id);
    snprintf(start->name, sizeof start->name, "instr.group_%u_%s", index / CORES_IN_GROUP,
             cores[index % CORES_IN_GROUP]);
    npuprof_block_add(start, npuprof_setting_number(task, "collect.instr_profiling_freq"));
    npuprof_block_add(start, 0);
    return npuprof_setting_on(task, "collect.instr_profiling");
}

/* The vendor's collector runs it on this chip even with every sampler off. */
static bool prepare_soc_samplers(npuprof_task *task, npuprof_start *start)
{
    const uint32_t millisecond_us = 1000;
    npuprof_fill_soc_samplers(task, start, millisecond_us);
    return true;
}

static const npuprof_row frequency = {
    {132, PROF_PERIPHERAL_TYPE, 100, NPUPROF_CHANNEL_SHARED, "lpmInfoConv.data", 888},
    npuprof_prepare_frequency,
};

static const npuprof_row soc_samplers = {
    {52, PROF_PERIPHERAL_TYPE, .name = "stars_soc_profile.data"},
    prepare_soc_samplers,
};

static const npuprof_row instructions[] = {
    {{11, PROF_TS_TYPE}, prepare_instructions, .count = 32},
    {{55, PROF_TS_TYPE}, prepare_instructions, .count = 30},
    {{86, PROF_TS_TYPE}, prepare_instructions, .count = 13},
};

static const npuprof_row *const rows[] = {
    &npuprof_row_ddr,
    &npuprof_row_hbm,
    &npuprof_row_llc,
    &npuprof_row_dvpp,
    &npuprof_row_dvpp_engines,
    &npuprof_row_nic,
    &npuprof_row_pcie,
    &npuprof_row_hccs,
    &npuprof_row_roce,
    &npuprof_row_app_memory,
    &npuprof_row_device_memory,
    &npuprof_row_module_memory,
    &frequency,
    &npuprof_row_qos,
    &npuprof_row_aicpu,
    &npuprof_row_scheduler_cpu,
    &npuprof_row_track,
    &npuprof_row_second_track,
    &npuprof_row_training_trace,
    &npuprof_row_soc_counters,
    &npuprof_row_l2_unless_soc_counters,
    &npuprof_row_stars_task_log,
    &soc_samplers,
    &npuprof_row_stars_counters,
    &instructions[0],
    &instructions[1],
    &instructions[2],
    &npuprof_row_device_system,
    NULL,
};

NPUPROF_DEFINE_CHANNEL_OPS(soc_910b_collect, rows);
