/* A collective on die 0's CCU: it waits for the peers, and then moves the data in one loop. */
#include "encoders.h"

enum {
    RANKS = 16,
    TICKS_IN_DELAY = 4
};

static void emit_instructions(npuprof_sim_channel *channel, const npuprof_sim_task *task,
                              bool ended)
{
    if (!ended || task->kind != NPUPROF_SIM_TASK_CCU)
        return;
    uint64_t start = npuprof_sim_ticks(channel, task->start),
             end = npuprof_sim_ticks(channel, task->end);
    uint16_t delay = MIN((end - start) / 4 / TICKS_IN_DELAY, UINT16_MAX);
    uint8_t wait[64] = {0}, loop[64] = {0};
    npuprof_put_u16(wait, 2 * (RANKS - 1 - 0), delay / 2); /* The ranks count down. */
    npuprof_put_u16(wait, 2 * (RANKS - 1 - 1), delay);
    npuprof_put_u64(wait, 32, start + 1);
    npuprof_put_u16(wait, 40, NPUPROF_SIM_CCU_WAIT);
    npuprof_put_u32(wait, 60, task->id);
    npuprof_sim_emit(channel, wait, sizeof wait);
    npuprof_put_u64(loop, 42, end - 1);
    npuprof_put_u64(loop, 50, (start + end) / 2);
    npuprof_put_u16(loop, 58, NPUPROF_SIM_CCU_LOOP);
    npuprof_put_u32(loop, 60, task->id);
    npuprof_sim_emit(channel, loop, sizeof loop);
}

/* For each channel in use: a time, and a packet's mean, least and greatest delay in ticks. */
static void emit_channels(npuprof_sim_channel *channel, const npuprof_sim_task *task, bool ended)
{
    if (!ended || task->kind != NPUPROF_SIM_TASK_CCU)
        return;
    uint8_t record[2816] = {0};
    for (size_t id = NPUPROF_SIM_CCU_FIRST_CHANNEL;
         id < NPUPROF_SIM_CCU_FIRST_CHANNEL + NPUPROF_SIM_CCU_CHANNELS; id++) {
        const uint32_t delays[] = {200 * id, 100 * id, 400 * id};
        npuprof_put_u64(record, 20 * id, npuprof_sim_ticks(channel, task->start));
        memcpy(record + 20 * id + 8, delays, sizeof delays);
    }
    npuprof_sim_emit(channel, record, sizeof record);
}

const npuprof_sim_encoder soc_950_ccu_instructions = {.edge = emit_instructions};
const npuprof_sim_encoder soc_950_ccu_channels = {.edge = emit_channels};
