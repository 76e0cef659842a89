/*
 * The ExampleX1 for the simulator: it writes the records of README.md. It shares nothing with
 * soc-x1.c, so that the two agree only where both follow that description.
 */
#include <npuprof/sim/chip.h>

enum {
    SLOTS = 4
};

/* Every record of the scheduler begins with these eight bytes. */
static void put_header(uint8_t *record, const npuprof_sim_channel *channel, uint8_t what,
                       const npuprof_sim_task *task)
{
    static const uint8_t engines[NPUPROF_SIM_TASK_KIND_COUNT] = {
        [NPUPROF_SIM_TASK_KERNEL] = 1,
        [NPUPROF_SIM_TASK_AICPU] = 2,
        [NPUPROF_SIM_TASK_COPY] = 3,
        [NPUPROF_SIM_TASK_NOTIFY_WAIT] = 4,
    };
    record[0] = what;
    record[1] = engines[task->kind];
    record[2] = (uint8_t)channel->sequence;
    record[3] = 0xa1;
    npuprof_put_u32(record, 4, (uint32_t)task->stream << 20 | task->id);
}

static void log_edge(npuprof_sim_channel *channel, const npuprof_sim_task *task, bool end)
{
    if (npuprof_u32(channel->request, 0) != 1)
        return;
    uint8_t record[40] = {0};
    put_header(record, channel, end ? 2 : 1, task);
    npuprof_put_u64(record, 32, npuprof_sim_ticks(channel, end ? task->end : task->start));
    npuprof_sim_emit(channel, record, sizeof record);
    if (end || task->kind != NPUPROF_SIM_TASK_KEYPOINT)
        return;
    put_header(record, channel, 3, task);
    npuprof_put_u64(record, 8, task->index);
    npuprof_put_u64(record, 16, task->model);
    npuprof_put_u16(record, 24, task->point);
    npuprof_sim_emit(channel, record, sizeof record);
}

static void count_kernel(npuprof_sim_channel *channel, const npuprof_sim_task *task)
{
    uint16_t events[SLOTS];
    uint64_t values[SLOTS];
    for (size_t slot = 0; slot < SLOTS; slot++)
        events[slot] = (uint16_t)npuprof_u32(channel->request, 4 * slot);
    uint64_t cycles = npuprof_sim_count(task, NPUPROF_SIM_SIDE_CUBE, NPUPROF_SIM_WHOLE_TASK, events,
                                        SLOTS, values);

    uint8_t record[56] = {0};
    put_header(record, channel, 4, task);
    memcpy(record + 8, values, sizeof values);
    npuprof_put_u64(record, 40, cycles);
    npuprof_put_u64(record, 48, npuprof_sim_ticks(channel, task->end) - 1);
    npuprof_sim_emit(channel, record, sizeof record);
}

/* The die starts at 40 degrees, and warms by a quarter of a degree with each sample up to 80. */
static void sample_temperature(npuprof_sim_channel *channel, uint64_t now)
{
    uint8_t record[16] = {0};
    npuprof_put_u64(record, 0, npuprof_sim_ticks(channel, now));
    npuprof_put_u32(record, 8, channel->samples < 160 ? 40000 + 250 * channel->samples : 80000);
    npuprof_sim_emit(channel, record, sizeof record);
}

static const npuprof_sim_encoder task_log = {.edge = log_edge};
static const npuprof_sim_encoder counters = {.kernel = count_kernel};
static const npuprof_sim_encoder temperature = {.sample = sample_temperature};

static const npuprof_sim_row channels[] = {
    {100, &task_log}, {101, &counters}, {102, &temperature}, {0}};

static const npuprof_sim_part parts[] = {{"ExampleX1", .cube_cores = 16, .mhz = 2000}, {NULL}};

/* Any other event, such as 0x21, counts a fixed share of the cycles. */
static const npuprof_sim_events events = {
    .busy = {[NPUPROF_SIM_PIPE_CUBE] = {0x11},
             [NPUPROF_SIM_PIPE_VECTOR] = {0x12},
             [NPUPROF_SIM_PIPE_MTE2] = {0x13}},
};

const npuprof_sim_chip npuprof_sim_chip_model = {
    .abi_version = NPUPROF_SIM_ABI_VERSION,
    .chip_id = 201,
    .counter_khz = 250000,
    .parts = parts,
    .channels = channels,
    .events = &events,
    .task_id_bits = 20,
    .knows_soc_string = true,
};
