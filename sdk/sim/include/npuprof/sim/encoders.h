/* The encoders that Ascend chips share, for the rows of their models. In libascend_hal.so. */
#ifndef NPUPROF_SIM_ENCODERS_H
#define NPUPROF_SIM_ENCODERS_H

#include <npuprof/sim/chip.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The events of the chips with eight counter slots. */
extern const npuprof_sim_events npuprof_sim_eight_slot_events;

/*
 * Encoders for the schedulers with 16-bit task ids. With an argument of 1, these two move the AI
 * CPU's tasks from the log to the track.
 */
extern const npuprof_sim_encoder npuprof_sim_track, npuprof_sim_hwts_task_log;
extern const npuprof_sim_encoder npuprof_sim_hwts_counters;
extern const npuprof_sim_encoder npuprof_sim_stars_task_log, npuprof_sim_stars_counters;
extern const npuprof_sim_encoder npuprof_sim_stars_soc_samples;
/* The argument is the number of the first vector core. */
extern const npuprof_sim_encoder npuprof_sim_stars_core_samples;

/* Encoders for any chip. */
extern const npuprof_sim_encoder npuprof_sim_hbm, npuprof_sim_ddr, npuprof_sim_memory,
    npuprof_sim_module_memory, npuprof_sim_qos, npuprof_sim_l2, npuprof_sim_pcie, npuprof_sim_hccs,
    npuprof_sim_dvpp, npuprof_sim_scheduler_cpu, npuprof_sim_aicpu_turns, npuprof_sim_device_system;
/* The argument is the number of cache slices, as the vendor's analyzer counts them. */
extern const npuprof_sim_encoder npuprof_sim_llc;
/* The argument is the packets that arrive in a millisecond. */
extern const npuprof_sim_encoder npuprof_sim_network;
/* The argument is 1 for the core clock alone, or 3 for two voltages too. */
extern const npuprof_sim_encoder npuprof_sim_frequency;
/* The argument is the offset of a record's type. */
extern const npuprof_sim_encoder npuprof_sim_soc_counters;

/* The last rows of a chip that has an AI CPU, and CANN's system sampler. */
// clang-format off
#define NPUPROF_SIM_DEVICE_PROCESSES \
    {143, &npuprof_sim_aicpu_turns, .on_demand = true}, \
    {145, &npuprof_sim_device_system, .on_demand = true}
// clang-format on

/* For `query`: the answers about the memory's QoS streams. */
int npuprof_sim_answer_qos(int32_t module, int32_t info, void *buffer, size_t size);

/* Building blocks for a later STARS scheduler. */

enum {
    /* The switches in the start block of the task log. */
    NPUPROF_SIM_STARS_TASKS_AT = 0,
    NPUPROF_SIM_STARS_SUBTASKS_AT = 24,
    NPUPROF_SIM_STARS_BLOCKS_AT = 28,
    /* The instructions and the channels of every collective on a CCU, which the host names too. */
    NPUPROF_SIM_CCU_WAIT = 104,
    NPUPROF_SIM_CCU_LOOP = 120,
    NPUPROF_SIM_CCU_FIRST_CHANNEL = 4,
    NPUPROF_SIM_CCU_CHANNELS = 2,
};

static inline bool npuprof_sim_is_switched_on(const npuprof_sim_channel *channel, size_t offset)
{
    return npuprof_u32(channel->request, offset) == 1;
}

/* A record's first four bytes: its function, sequence number, six high bits and mark. */
static inline void npuprof_sim_put_stars_mark(uint8_t *record, const npuprof_sim_channel *channel,
                                              unsigned function, unsigned high)
{
    npuprof_put_u32(record, 0, 0x6bd30000 | high << 10 | (channel->sequence & 15) << 6 | function);
}

/* Whether the track wants a record now. If so, fills its 40 bytes but for the ids and the point. */
bool npuprof_sim_begin_keypoint(uint8_t *record, const npuprof_sim_channel *channel,
                                const npuprof_sim_task *task, bool end);

/* How one scheduler lays out its counters. */
typedef struct npuprof_sim_counter_layout {
    uint32_t slots; /* At most 16. */
    /* Otherwise a mixed kernel's second kind of core has only block records. */
    bool sums_both_sides;
    bool samples_have_ticks;
    /* Fills a record of 128 bytes, but for its counters and times. */
    void (*fill)(uint8_t *record, const npuprof_sim_channel *channel, const npuprof_sim_task *task,
                 npuprof_sim_side side, int block, unsigned sub_block);
    size_t cycles_at, values_at;
} npuprof_sim_counter_layout;

/* An encoder's `kernel`, `start` and `sample`, for such a layout. */
void npuprof_sim_emit_stars_counters(npuprof_sim_channel *channel, const npuprof_sim_task *task,
                                     const npuprof_sim_counter_layout *layout);
void npuprof_sim_start_core_samples(npuprof_sim_channel *channel);
void npuprof_sim_emit_core_samples(npuprof_sim_channel *channel, uint64_t now,
                                   const npuprof_sim_counter_layout *layout);

/* One of the samplers that share the channel of the SoC's samples. A list ends with zeros. */
typedef struct npuprof_sim_soc_sampler {
    size_t switch_at; /* In the start block. The period follows it. */
    uint64_t period_unit;
    unsigned function;
    /* A record is made for each of these, with it in the high bits of the first word. */
    uint8_t unit_count, units[4];
    void (*fill)(uint8_t *record, const npuprof_sim_channel *channel, unsigned index);
} npuprof_sim_soc_sampler;

void npuprof_sim_start_soc_samples(npuprof_sim_channel *channel,
                                   const npuprof_sim_soc_sampler *samplers);
void npuprof_sim_emit_soc_samples(npuprof_sim_channel *channel, uint64_t now,
                                  const npuprof_sim_soc_sampler *samplers);
void npuprof_sim_fill_accelerator(uint8_t *record, const npuprof_sim_channel *channel,
                                  unsigned index);

/* Writes `count` u32: `first`, twice that, and so on. */
static inline void npuprof_sim_put_counts(uint8_t *record, size_t offset, size_t count,
                                          uint32_t first)
{
    for (uint32_t i = 0; i < count; i++)
        npuprof_put_u32(record, offset + sizeof i * i, first * (i + 1));
}

#ifdef __cplusplus
}
#endif

#endif
