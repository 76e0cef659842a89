/* The cost model of kernels: how long their blocks take, and what the counters then read. */
#pragma once

#include "machine.h"

typedef enum {
    SIM_SIDE_CUBE,
    SIM_SIDE_VECTOR
} SimSide;

enum {
    SIM_MOST_COUNTERS = 10
};

/* A counter reads base + block * step + cycles * share / 32000. */
typedef struct {
    uint64_t base, step, share;
} SimRule;

/* How many cores of that side work on each block: 0, 1 or 2. */
unsigned sim_sub_blocks(const SimTask *task, SimSide side);
SimSide sim_leading_side(const SimTask *task);
bool sim_is_mixed(const SimTask *task);

uint32_t sim_core_count(SimSide side);
uint32_t sim_core_of(const SimTask *task, SimSide side, uint32_t block, unsigned sub_block);

uint64_t sim_block_cycles(const SimTask *task, uint32_t block);
uint64_t sim_kernel_duration(const SimTask *task, uint32_t mhz);

/* Of a task that has its times. */
void sim_block_times(const SimTask *task, uint32_t block, uint64_t *start, uint64_t *end);

/* Percent, with 0 for the pipes that cores of this side lack. */
unsigned sim_pipe_busy(const SimTask *task, SimSide side, npuprof_sim_pipe pipe);

SimRule sim_counter_rule(const SimTask *task, SimSide side, uint32_t event);
uint64_t sim_rule_apply(const SimRule *rule, uint32_t block, uint64_t cycles);
