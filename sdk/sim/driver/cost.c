/*
 * The cost model of kernels: how long their blocks take, and what the counters then read.
 *
 * Block b takes C = cycles + b * cycles_step cycles. Its counter for event e is the first of these
 * that applies, rounded down:
 *
 * 1. The value in NPUPROF_SIM_COUNTERS.
 * 2. The kernel's planted value + b * step.
 * 3. For the busy event of a pipe, C * busy / 100. A cube core has no vector pipe, and a vector
 *    core no cube, MTE1 or fixpipe.
 * 4. For misses, evictions and integer matrix cycles, C / 2000.
 * 5. C * (e mod 13 + 1) / 256.
 *
 * A record that covers a whole task holds the sums over its blocks.
 */
#include "machine.h"

enum {
    WHOLE_SHARE = 32000,
    SETUP_NS = 200, /* Before a kernel's first block, and after its last. */
};

static bool has_split_cores(void)
{
    return sim_machine.chip->split_cores;
}

bool npuprof_sim_is_mixed(const SimTask *task)
{
    return task->kind == NPUPROF_SIM_TASK_KERNEL && task->kernel.kind == NPUPROF_SIM_MIXED &&
           has_split_cores();
}

npuprof_sim_side npuprof_sim_leading_side(const SimTask *task)
{
    return task->kernel.kind == NPUPROF_SIM_VECTOR && has_split_cores() ? NPUPROF_SIM_SIDE_VECTOR
                                                                        : NPUPROF_SIM_SIDE_CUBE;
}

unsigned npuprof_sim_sub_blocks(const SimTask *task, npuprof_sim_side side)
{
    if (side == npuprof_sim_leading_side(task))
        return 1;
    return npuprof_sim_is_mixed(task) ? 2 : 0;
}

uint32_t npuprof_sim_core_count(npuprof_sim_side side)
{
    return side == NPUPROF_SIM_SIDE_CUBE ? sim_machine.part.cube_cores
                                         : sim_machine.part.vector_cores;
}

uint32_t npuprof_sim_core_of(const SimTask *task, npuprof_sim_side side, uint32_t block,
                             unsigned sub_block)
{
    return (block * npuprof_sim_sub_blocks(task, side) + sub_block) % npuprof_sim_core_count(side);
}

uint64_t npuprof_sim_block_cycles(const SimTask *task, uint32_t block)
{
    return task->kernel.cycles + (uint64_t)block * task->kernel.cycles_step;
}

/* Blocks run in waves, one on each core. Every wave lasts as long as the slowest block. */
static uint32_t wave_of(const SimTask *task, uint32_t block)
{
    return block / npuprof_sim_core_count(npuprof_sim_leading_side(task));
}

uint64_t sim_kernel_duration(const SimTask *task, uint32_t mhz)
{
    uint32_t last = task->blocks - 1;
    return 2 * SETUP_NS +
           (wave_of(task, last) + 1) * npuprof_sim_block_cycles(task, last) * NPUPROF_SIM_US / mhz;
}

void npuprof_sim_block_times(const SimTask *task, uint32_t block, uint64_t *start, uint64_t *end)
{
    uint32_t last = task->blocks - 1;
    uint64_t wave = (task->end - task->start - 2 * SETUP_NS) / (wave_of(task, last) + 1);
    *start = task->start + SETUP_NS + wave * wave_of(task, block);
    *end = *start + wave * npuprof_sim_block_cycles(task, block) /
                        MAX(npuprof_sim_block_cycles(task, last), 1);
}

unsigned npuprof_sim_pipe_busy(const SimTask *task, npuprof_sim_side side, npuprof_sim_pipe pipe)
{
    bool cube_only = pipe == NPUPROF_SIM_PIPE_CUBE || pipe == NPUPROF_SIM_PIPE_MTE1 ||
                     pipe == NPUPROF_SIM_PIPE_FIXPIPE;
    bool lacking = side == NPUPROF_SIM_SIDE_CUBE ? pipe == NPUPROF_SIM_PIPE_VECTOR : cube_only;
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

/* A counter reads base + block * step + cycles * share / WHOLE_SHARE. */
typedef struct {
    uint64_t base, step, share;
} CounterRule;

static CounterRule rule_of(const SimTask *task, npuprof_sim_side side, uint32_t event)
{
    if (sim_machine.counts_event_ids)
        return (CounterRule){.base = event};
    const GArray *everywhere = sim_machine.planted;
    const npuprof_sim_counter *planted =
        find_planted((const void *)everywhere->data, everywhere->len, event);
    if (!planted)
        planted = find_planted(task->kernel.counters, task->kernel.counter_count, event);
    if (planted)
        return (CounterRule){.base = planted->value, .step = planted->step};

    const npuprof_sim_events *events = sim_machine.chip->events;
    for (int pipe = 0; pipe < NPUPROF_SIM_PIPE_COUNT; pipe++)
        if (is_among(events->busy[pipe], event))
            return (CounterRule){.share =
                                     npuprof_sim_pipe_busy(task, side, pipe) * (WHOLE_SHARE / 100)};
    if (is_among(events->rare, event))
        return (CounterRule){.share = WHOLE_SHARE / 2000};
    return (CounterRule){.share = (event % 13 + 1) * (WHOLE_SHARE / 256)};
}

static uint64_t apply(const CounterRule *rule, uint32_t block, uint64_t cycles)
{
    return rule->base + block * rule->step + cycles * rule->share / WHOLE_SHARE;
}

uint64_t npuprof_sim_count_over(const SimTask *task, npuprof_sim_side side, uint16_t event,
                                uint64_t cycles)
{
    const CounterRule rule = rule_of(task, side, event);
    return apply(&rule, 0, cycles);
}

uint64_t npuprof_sim_count(const SimTask *task, npuprof_sim_side side, int block,
                           const uint16_t *events, size_t count, uint64_t *values)
{
    bool whole = block == NPUPROF_SIM_WHOLE_TASK;
    uint32_t first = whole ? 0 : block, end = whole ? task->blocks : first + 1;
    uint64_t copies = whole ? npuprof_sim_sub_blocks(task, side) : 1, cycles = 0;
    for (uint32_t each = first; each < end; each++)
        cycles += copies * npuprof_sim_block_cycles(task, each);
    for (size_t slot = 0; slot < count; slot++) {
        const CounterRule rule = rule_of(task, side, events[slot]);
        values[slot] = 0;
        for (uint32_t each = first; each < end; each++)
            values[slot] += copies * apply(&rule, each, npuprof_sim_block_cycles(task, each));
    }
    return cycles;
}
