#include "cost.h"

enum {
    WHOLE_SHARE = 32000,
    SETUP_NS = 200, /* Before a kernel's first block, and after its last. */
};

static bool has_split_cores(void)
{
    return sim_machine.part.family->split_cores;
}

bool sim_is_mixed(const SimTask *task)
{
    return task->kind == SIM_TASK_KERNEL && task->kernel.kind == NPUPROF_SIM_MIXED &&
           has_split_cores();
}

SimSide sim_leading_side(const SimTask *task)
{
    return task->kernel.kind == NPUPROF_SIM_VECTOR && has_split_cores() ? SIM_SIDE_VECTOR
                                                                        : SIM_SIDE_CUBE;
}

unsigned sim_sub_blocks(const SimTask *task, SimSide side)
{
    if (side == sim_leading_side(task))
        return 1;
    return sim_is_mixed(task) ? 2 : 0;
}

uint32_t sim_core_count(SimSide side)
{
    return side == SIM_SIDE_CUBE ? sim_machine.part.cube_cores : sim_machine.part.vector_cores;
}

uint32_t sim_core_of(const SimTask *task, SimSide side, uint32_t block, unsigned sub_block)
{
    return (block * sim_sub_blocks(task, side) + sub_block) % sim_core_count(side);
}

uint64_t sim_block_cycles(const SimTask *task, uint32_t block)
{
    return task->kernel.cycles + (uint64_t)block * task->kernel.cycles_step;
}

/* Blocks run in waves, one on each core. Every wave lasts as long as the slowest block. */
static uint32_t wave_of(const SimTask *task, uint32_t block)
{
    return block / sim_core_count(sim_leading_side(task));
}

uint64_t sim_kernel_duration(const SimTask *task, uint32_t mhz)
{
    uint32_t last = task->blocks - 1;
    return 2 * SETUP_NS + (wave_of(task, last) + 1) * sim_block_cycles(task, last) * SIM_US / mhz;
}

void sim_block_times(const SimTask *task, uint32_t block, uint64_t *start, uint64_t *end)
{
    uint32_t last = task->blocks - 1;
    uint64_t wave = (task->end - task->start - 2 * SETUP_NS) / (wave_of(task, last) + 1);
    *start = task->start + SETUP_NS + wave * wave_of(task, block);
    *end = *start + wave * sim_block_cycles(task, block) / MAX(sim_block_cycles(task, last), 1);
}

unsigned sim_pipe_busy(const SimTask *task, SimSide side, npuprof_sim_pipe pipe)
{
    bool cube_only = pipe == NPUPROF_SIM_PIPE_CUBE || pipe == NPUPROF_SIM_PIPE_MTE1 ||
                     pipe == NPUPROF_SIM_PIPE_FIXPIPE;
    bool lacking = side == SIM_SIDE_CUBE ? pipe == NPUPROF_SIM_PIPE_VECTOR : cube_only;
    return lacking && has_split_cores() ? 0 : task->kernel.busy[pipe];
}

static const npuprof_sim_counter *find_planted(const npuprof_sim_counter *counters, size_t count,
                                               uint32_t event)
{
    for (size_t i = 0; i < count; i++)
        if (counters[i].event == event)
            return &counters[i];
    return NULL;
}

static bool is_among(const uint16_t *events, uint32_t event)
{
    while (*events && *events != event)
        events++;
    return *events != 0;
}

SimRule sim_counter_rule(const SimTask *task, SimSide side, uint32_t event)
{
    const GArray *everywhere = sim_machine.planted;
    const npuprof_sim_counter *planted =
        find_planted((const void *)everywhere->data, everywhere->len, event);
    if (!planted)
        planted = find_planted(task->kernel.counters, task->kernel.counter_count, event);
    if (planted)
        return (SimRule){.base = planted->value, .step = planted->step};

    const SimEvents *events = sim_machine.part.family->events;
    for (int pipe = 0; pipe < NPUPROF_SIM_PIPE_COUNT; pipe++)
        if (is_among(events->busy[pipe], event))
            return (SimRule){.share = sim_pipe_busy(task, side, pipe) * (WHOLE_SHARE / 100)};
    if (is_among(events->rare, event))
        return (SimRule){.share = WHOLE_SHARE / 2000};
    return (SimRule){.share = (event % 13 + 1) * (WHOLE_SHARE / 256)};
}

uint64_t sim_rule_apply(const SimRule *rule, uint32_t block, uint64_t cycles)
{
    return rule->base + block * rule->step + cycles * rule->share / WHOLE_SHARE;
}
