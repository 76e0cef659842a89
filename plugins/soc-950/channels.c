/*
 * The 950's channels, in starting order.
 *
 * Channel ids and start blocks: inc/ai_drv_prof_api.h and channel/ai_drv_prof_api.cpp, under
 * src/dfx/msprof/collector/dvvp/driver/ in hicann/runtime.
 * What this chip offers: src/dfx/msprof/collector/dvvp/profimpl/platform/david_platform.cpp in
 * hicann/runtime.
 */
#include "parts.h"

#include <npuprof/chip/rows.h>

#include <stdio.h>

enum {
    COUNTER_SLOTS = 10,
    COUNTER_BLOCK_SIZE = 88,
    CHANNEL_SAMPLED_COUNTERS = 54,
    FIRST_INSTRUCTION_CHANNEL = 11,
    CORES_IN_GROUP = 3,
    GROUP_COUNT = 6,
    MOST_CORES_ON_ONE_DIE = 18,
};

enum {
    TRACE_PERIOD_CYCLES = 16,
    TRACE_PIPELINE = 0,
    TRACE_PC_SAMPLING = 1,
};

static bool prepare_counters(npuprof_task *task, npuprof_start *start)
{
    if (start->channel.id == CHANNEL_SAMPLED_COUNTERS)
        start->channel.period_ms = npuprof_sampling_period_ms(task);
    return npuprof_prepare_stars_counters(task, start, COUNTER_SLOTS, COUNTER_BLOCK_SIZE);
}

static bool prepare_aicpu(npuprof_task *task, npuprof_start *start)
{
    if (task->device->driver_version >= NPUPROF_DRIVER_FAST_AICPU)
        start->channel.period_ms = 5;
    return npuprof_prepare_aicpu(task, start);
}

static bool prepare_collective_unit(npuprof_task *task, npuprof_start *start)
{
    (void)start;
    return npuprof_setting_is(task, "collect.task_time", "l1") ||
           npuprof_setting_is(task, "collect.task_time", "l2");
}

/* The unified bus is both the chip's network and its link to other chips. */
static bool prepare_unified_bus(npuprof_task *task, npuprof_start *start)
{
    return npuprof_prepare_sampler(task, start, NPUPROF_SAMPLER_INTERCONNECT) ||
           npuprof_prepare_sampler(task, start, NPUPROF_SAMPLER_IO);
}

static bool prepare_soc_samplers(npuprof_task *task, npuprof_start *start)
{
    enum {
        POWER_OFFSET = 32,
        BLOCK_SIZE = 84
    };
    bool on = npuprof_fill_soc_samplers(task, start, 1);
    uint32_t power_us = npuprof_sampler_period_us(task, NPUPROF_SAMPLER_POWER);
    npuprof_put_u32(start->block, POWER_OFFSET, power_us != 0);
    npuprof_put_u32(start->block, POWER_OFFSET + 4, power_us);
    uint32_t memory_us = npuprof_sampler_period_us(task, NPUPROF_SAMPLER_MEMORY);
    if (memory_us)
        npuprof_add_qos_streams(task, start, memory_us);
    start->channel.block_size = BLOCK_SIZE;
    return on || power_us;
}

/* Each die's three groups watch its first, middle and last core. False for an unused group. */
static bool find_watched_core(uint32_t group, uint32_t cores, uint32_t *core)
{
    uint32_t half = cores / 2;
    const uint32_t one_die[] = {0, half, cores - 1};
    const uint32_t two_dies[] = {0, half / 2, half - 1, half, cores - half / 2, cores - 1};
    bool has_two = cores > MOST_CORES_ON_ONE_DIE;
    /* Where the driver gives no count, only core 0 is known to exist. */
    if ((!cores && group > 0) || (!has_two && group >= GROUP_COUNT / 2))
        return false;
    *core = has_two ? two_dies[group] : one_die[group];
    return true;
}

bool soc_950_prepare_trace(npuprof_task *task, npuprof_start *start, uint32_t period_cycles,
                           uint32_t mode)
{
    uint32_t index = start->channel.id - FIRST_INSTRUCTION_CHANNEL;
    uint32_t core;
    if (!find_watched_core(index / CORES_IN_GROUP, task->device->cube_cores, &core))
        return false;
    npuprof_block_add(start, period_cycles);
    npuprof_block_add(start, mode);
    npuprof_block_add(start, index % CORES_IN_GROUP);
    npuprof_block_add(start, core);
    if (task->device->driver_version >= NPUPROF_DRIVER_LOSS_REPORTS)
        start->block[start->channel.block_size++] = 1;
    return true;
}

static bool prepare_instructions(npuprof_task *task, npuprof_start *start)
{
    static const char *const kinds[CORES_IN_GROUP] = {"aic", "aiv0", "aiv1"};
    uint32_t index = start->channel.id - FIRST_INSTRUCTION_CHANNEL;
    uint32_t kind = index % CORES_IN_GROUP;
    bool traced = npuprof_setting_on(task, "collect.instr_profiling");
    bool sampled = npuprof_setting_on(task, "collect.pc_sampling");
    snprintf(start->name, sizeof start->name, "instr.%s_group%u_%s",
             sampled ? "pc_sampling" : "biu_perf", index / CORES_IN_GROUP, kinds[kind]);
    /* Only vector cores can be sampled. */
    return (sampled ? kind != 0 : traced) &&
           soc_950_prepare_trace(task, start, TRACE_PERIOD_CYCLES,
                                 sampled ? TRACE_PC_SAMPLING : TRACE_PIPELINE);
}

static const npuprof_row unified_bus = {
    {146, PROF_PERIPHERAL_TYPE, .name = "ub.data"},
    prepare_unified_bus,
};

static const npuprof_row aicpu = {
    {143, PROF_PERIPHERAL_TYPE, 10,
     NPUPROF_CHANNEL_LATE | NPUPROF_CHANNEL_FLUSH | NPUPROF_CHANNEL_SHARED | NPUPROF_CHANNEL_NAMES,
     "aicpu.data", 256},
    prepare_aicpu,
    .count = 2,
};

static const npuprof_row collective_units[] = {
    {{147, PROF_TS_TYPE, 0, NPUPROF_CHANNEL_SHARED, "ccu0.instr"}, prepare_collective_unit},
    {{149, PROF_TS_TYPE, 0, NPUPROF_CHANNEL_SHARED, "ccu1.instr"}, prepare_collective_unit},
    {{148, PROF_TS_TYPE, 0, NPUPROF_CHANNEL_SHARED, "ccu0.stat"}, prepare_collective_unit},
    {{151, PROF_TS_TYPE, 0, NPUPROF_CHANNEL_SHARED, "ccu1.stat"}, prepare_collective_unit},
};

static const npuprof_row track = {
    {44, PROF_TS_TYPE, 0, NPUPROF_CHANNEL_FLUSH | NPUPROF_CHANNEL_SHARED, "ts_track.data", 40},
    npuprof_prepare_track,
};

static const npuprof_row second_track = {
    {49, PROF_TS_TYPE, .name = "ts_track.aiv_data"},
    npuprof_prepare_second_track,
};

static const npuprof_row task_log = {
    {50, PROF_TS_TYPE, 0, NPUPROF_CHANNEL_FLUSH | NPUPROF_CHANNEL_SHARED, "stars_soc.data", 32},
    npuprof_prepare_stars_task_log,
    .provides = "task times",
};

static const npuprof_row soc_samplers = {
    {52, PROF_PERIPHERAL_TYPE, .name = "stars_soc_profile.data"},
    prepare_soc_samplers,
};

static const npuprof_row counters = {
    {53, PROF_TS_TYPE, .name = "ffts_profile.data"},
    prepare_counters,
    .count = 2,
    .provides = "counters",
};

static const npuprof_row instructions = {
    {FIRST_INSTRUCTION_CHANNEL, PROF_TS_TYPE},
    prepare_instructions,
    .count = GROUP_COUNT * CORES_IN_GROUP,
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
    &unified_bus,
    &npuprof_row_roce,
    &npuprof_row_app_memory,
    &npuprof_row_device_memory,
    &npuprof_row_module_memory,
    &npuprof_row_frequency,
    &npuprof_row_qos,
    &aicpu,
    &collective_units[0],
    &collective_units[1],
    &collective_units[2],
    &collective_units[3],
    &npuprof_row_scheduler_cpu,
    &track,
    &second_track,
    &npuprof_row_training_trace,
    &npuprof_row_soc_counters,
    &npuprof_row_l2_unless_soc_counters,
    &task_log,
    &soc_samplers,
    &counters,
    &instructions,
    &npuprof_row_device_system,
    NULL,
};

NPUPROF_DEFINE_CHANNEL_OPS(soc_950_collect, rows);
