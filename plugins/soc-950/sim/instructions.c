/*
 * The pipe trace and the program counter samples of the watched cores. Instruction group g watches
 * block g. In its trace, every pipe is busy from the start of the block for its share of the
 * cycles. The samples are of the kernel's first eight addresses, 8 bytes apart, and address i has
 * the count i + r for stall reason r.
 */
#include "encoders.h"

enum {
    MODE_AT = 4,
    MODE_PC_SAMPLING = 1
};
enum {
    KIND_TIME = 14,
    KIND_BUSY = 15
};
enum {
    SAMPLED_INSTRUCTIONS = 8,
    STALL_REASONS = 9
};

static void emit_word(npuprof_sim_channel *channel, unsigned kind, unsigned value, uint16_t low)
{
    uint32_t word = kind << 28 | value << 16 | low;
    npuprof_sim_emit(channel, &word, sizeof word);
}

/* Every pipe works from the block's start for its share of the cycles. */
static unsigned busy_mask(const npuprof_sim_task *task, npuprof_sim_side side, unsigned percent)
{
    unsigned mask = 0;
    for (int pipe = 0; pipe < NPUPROF_SIM_PIPE_COUNT; pipe++)
        mask |= (percent < MIN(npuprof_sim_pipe_busy(task, side, pipe), 100)) << pipe;
    return mask;
}

static void trace_pipes(npuprof_sim_channel *channel, const npuprof_sim_task *task,
                        npuprof_sim_side side, uint32_t block)
{
    uint64_t start, end;
    npuprof_sim_block_times(task, block, &start, &end);
    uint64_t ticks = npuprof_sim_ticks(channel, start);
    for (int i = 0; i < 4; i++)
        emit_word(channel, KIND_TIME, block >> 8 * i & 0xff, ticks >> 16 * i);

    unsigned mask = busy_mask(task, side, 0);
    uint64_t told = 0;
    emit_word(channel, KIND_BUSY, mask, 0);
    for (unsigned percent = 1; mask; percent++) {
        unsigned next = busy_mask(task, side, percent);
        if (next == mask)
            continue;
        uint64_t cycle = npuprof_sim_block_cycles(task, block) * percent / 100;
        for (; cycle - told > UINT16_MAX; told += UINT16_MAX)
            emit_word(channel, KIND_BUSY, mask, UINT16_MAX);
        emit_word(channel, KIND_BUSY, next, cycle - told);
        told = cycle;
        mask = next;
    }
}

static void sample_addresses(npuprof_sim_channel *channel, const npuprof_sim_task *task)
{
    for (unsigned i = 0; i < SAMPLED_INSTRUCTIONS; i++) {
        uint8_t item[16] = {0};
        npuprof_put_u32(item, 0, (task->code_address / 8 + i) & 0xffffff);
        for (unsigned reason = 0; reason < STALL_REASONS; reason++)
            item[3 + reason] = i + reason;
        npuprof_sim_emit(channel, item, sizeof item);
    }
}

/* Group g sees block g: its cube core on the first channel, its vector cores on the next two. */
static void watch(npuprof_sim_channel *channel, const npuprof_sim_task *task)
{
    uint32_t lane = channel->id - SOC_950_FIRST_TRACE_CHANNEL, group = lane / 3;
    npuprof_sim_side side = lane % 3 ? NPUPROF_SIM_SIDE_VECTOR : NPUPROF_SIM_SIDE_CUBE;
    if (group >= task->blocks || !npuprof_sim_sub_blocks(task, side))
        return;
    if (npuprof_u32(channel->request, MODE_AT) != MODE_PC_SAMPLING)
        trace_pipes(channel, task, side, group);
    else if (side == NPUPROF_SIM_SIDE_VECTOR)
        sample_addresses(channel, task);
}

const npuprof_sim_encoder soc_950_instructions = {.kernel = watch, .ignores_flush = true};
