/* Counters of the cores and of the L2 cache, in the slots that the start block gives. */
#include "stars.h"

#include <glib.h>

/* The bits of a request's type. */
enum {
    PER_TASK = 1,
    SAMPLED = 2,
    PER_BLOCK = 4,
    PER_SUBTASK = 8
};
enum {
    FUNCTION_TASK = 40,
    FUNCTION_BLOCK = 41
};
enum {
    RECORD_SIZE = 128,
    SLOTS = 8,
    MOST_SLOTS = 16,
};

const npuprof_sim_events npuprof_sim_eight_slot_events = {
    .busy = {[NPUPROF_SIM_PIPE_SCALAR] = {0x9},
             [NPUPROF_SIM_PIPE_VECTOR] = {0x8, 0x12c},
             [NPUPROF_SIM_PIPE_CUBE] = {0xa, 0x49, 0x416},
             [NPUPROF_SIM_PIPE_MTE1] = {0xb, 0x302},
             [NPUPROF_SIM_PIPE_MTE2] = {0xc},
             [NPUPROF_SIM_PIPE_MTE3] = {0xd},
             [NPUPROF_SIM_PIPE_FIXPIPE] = {0x303}},
    .rare = {0x4a, 0x55, 0x71, 0x9c, 0x417},
};

/* The counters that a start block asks of one kind of core. */
typedef struct {
    npuprof_sim_side side;
    uint32_t type, period_ms, count;
    uint16_t events[MOST_SLOTS];
} CoreRequest;

/* A list has its length as a u32 at `offset`, and then events of `width` bytes. */
static void read_events(CoreRequest *request, const npuprof_sim_channel *channel, size_t offset,
                        size_t width, size_t slots)
{
    request->count = MIN(npuprof_u32(channel->request, offset), MIN(slots, MOST_SLOTS));
    for (uint32_t slot = 0; slot < request->count; slot++)
        request->events[slot] = npuprof_u16(channel->request, offset + 4 + slot * width);
}

static CoreRequest stars_request(const npuprof_sim_channel *channel, npuprof_sim_side side,
                                 size_t slots)
{
    CoreRequest request = {side};
    size_t part = 4 + side * (16 + 2 * slots);
    if (npuprof_u32(channel->request, 0) & 1U << side) {
        request.type = npuprof_u32(channel->request, part);
        request.period_ms = npuprof_u32(channel->request, part + 4);
        read_events(&request, channel, part + 12, 2, slots);
    }
    return request;
}

static CoreRequest hwts_request(const npuprof_sim_channel *channel)
{
    CoreRequest request = {.type = npuprof_u32(channel->request, 0) ? SAMPLED : PER_TASK,
                           .period_ms = npuprof_u32(channel->request, 8)};
    read_events(&request, channel, 16, 4, SLOTS);
    return request;
}

/* Returns the cycles. */
static uint64_t put_counters(uint8_t *place, const npuprof_sim_task *task,
                             const CoreRequest *request, int block)
{
    uint64_t values[MOST_SLOTS];
    uint64_t cycles =
        npuprof_sim_count(task, request->side, block, request->events, request->count, values);
    memcpy(place, values, request->count * sizeof *values);
    return cycles;
}

static void emit_stars(npuprof_sim_channel *channel, const npuprof_sim_task *task,
                       const npuprof_sim_counter_layout *layout, const CoreRequest *request,
                       int block, unsigned sub_block)
{
    uint8_t record[RECORD_SIZE] = {0};
    uint64_t start, end, unused;
    layout->fill(record, channel, task, request->side, block, sub_block);
    npuprof_put_u64(record, layout->cycles_at,
                    put_counters(record + layout->values_at, task, request, block));
    npuprof_sim_block_times(task, MAX(block, 0), &start, &end);
    if (block == NPUPROF_SIM_WHOLE_TASK)
        npuprof_sim_block_times(task, task->blocks - 1, &unused, &end);
    npuprof_put_u64(record, 112, npuprof_sim_ticks(channel, start));
    npuprof_put_u64(record, 120, npuprof_sim_ticks(channel, end));
    npuprof_sim_emit(channel, record, sizeof record);
}

static void emit_side(npuprof_sim_channel *channel, const npuprof_sim_task *task,
                      const npuprof_sim_counter_layout *layout, npuprof_sim_side side)
{
    unsigned sub_blocks = npuprof_sim_sub_blocks(task, side);
    CoreRequest request = stars_request(channel, side, layout->slots);
    if (!sub_blocks || !(request.type & PER_TASK))
        return;
    bool has_sum = layout->sums_both_sides || side == npuprof_sim_leading_side(task);
    if (request.type & PER_BLOCK || !has_sum)
        for (uint32_t i = 0; i < task->blocks * sub_blocks; i++)
            emit_stars(channel, task, layout, &request, i / sub_blocks, i % sub_blocks);
    if (has_sum && (request.type & PER_SUBTASK || !(request.type & PER_BLOCK)))
        emit_stars(channel, task, layout, &request, NPUPROF_SIM_WHOLE_TASK, 0);
}

void npuprof_sim_emit_stars_counters(npuprof_sim_channel *channel, const npuprof_sim_task *task,
                                     const npuprof_sim_counter_layout *layout)
{
    emit_side(channel, task, layout, NPUPROF_SIM_SIDE_VECTOR);
    emit_side(channel, task, layout, NPUPROF_SIM_SIDE_CUBE);
}

static void fill_stars(uint8_t *record, const npuprof_sim_channel *channel,
                       const npuprof_sim_task *task, npuprof_sim_side side, int block,
                       unsigned sub_block)
{
    bool mixed = npuprof_sim_is_mixed(task), whole = block == NPUPROF_SIM_WHOLE_TASK;
    unsigned ffts_type = !channel->chip->split_cores ? 5 : mixed ? 4 : side;
    sim_put_stars_header(record, channel, whole ? FUNCTION_TASK : FUNCTION_BLOCK, task);
    record[16] = mixed ? 6 : 0;
    record[21] = ffts_type << 5;
    if (whole)
        return;
    record[20] = side | npuprof_sim_core_of(task, side, block, sub_block) << 1;
    npuprof_put_u16(record, 28, sub_block);
    npuprof_put_u16(record, 30, block);
}

static const npuprof_sim_counter_layout stars_layout = {
    .slots = SLOTS, .fill = fill_stars, .cycles_at = 32, .values_at = 48};

static void count_stars(npuprof_sim_channel *channel, const npuprof_sim_task *task)
{
    npuprof_sim_emit_stars_counters(channel, task, &stars_layout);
}

const npuprof_sim_encoder npuprof_sim_stars_counters = {.kernel = count_stars};

/* A sampling channel's state is the core time that its samples have covered. */
static void start_samples(npuprof_sim_channel *channel, const CoreRequest *request)
{
    channel->period = request->type & SAMPLED ? request->period_ms * NPUPROF_SIM_MS : 0;
    npuprof_sim_latest_kernel(channel, &channel->state);
}

/* Every core is taken to have run the latest kernel for as long as any kernel ran. */
static void emit_samples(npuprof_sim_channel *channel, const CoreRequest *requests, size_t sides,
                         size_t slots, uint64_t time)
{
    uint64_t covered = channel->state;
    const npuprof_sim_task *task = npuprof_sim_latest_kernel(channel, &channel->state);
    uint64_t cycles = channel->state - covered;
    size_t tail = 8 + 8 * slots;
    for (const CoreRequest *request = requests; request < requests + sides; request++) {
        if (!(request->type & SAMPLED))
            continue;
        uint8_t record[8 + 8 * MOST_SLOTS + 24] = {1};
        for (uint32_t slot = 0; slot < request->count; slot++)
            npuprof_put_u64(
                record, 8 + 8 * slot,
                npuprof_sim_count_over(task, request->side, request->events[slot], cycles));
        npuprof_put_u64(record, tail, cycles);
        npuprof_put_u64(record, tail + 8, time);
        record[tail + 16] = request->count;
        for (uint32_t core = 0; core < npuprof_sim_core_count(request->side); core++) {
            record[tail + 17] = core + request->side * channel->argument;
            npuprof_sim_emit(channel, record, tail + 24);
        }
    }
}

void npuprof_sim_start_core_samples(npuprof_sim_channel *channel)
{
    const CoreRequest request = stars_request(channel, NPUPROF_SIM_SIDE_CUBE, 0);
    start_samples(channel, &request);
}

void npuprof_sim_emit_core_samples(npuprof_sim_channel *channel, uint64_t now,
                                   const npuprof_sim_counter_layout *layout)
{
    const CoreRequest requests[] = {stars_request(channel, NPUPROF_SIM_SIDE_CUBE, layout->slots),
                                    stars_request(channel, NPUPROF_SIM_SIDE_VECTOR, layout->slots)};
    emit_samples(
        channel, requests, 1 + channel->chip->split_cores, layout->slots,
        (layout->samples_have_ticks ? npuprof_sim_ticks : npuprof_sim_monotonic)(channel, now));
}

static void sample_stars(npuprof_sim_channel *channel, uint64_t now)
{
    npuprof_sim_emit_core_samples(channel, now, &stars_layout);
}

const npuprof_sim_encoder npuprof_sim_stars_core_samples = {.start = npuprof_sim_start_core_samples,
                                                            .sample = sample_stars};

static void start_hwts(npuprof_sim_channel *channel)
{
    const CoreRequest request = hwts_request(channel);
    start_samples(channel, &request);
}

static void sample_hwts(npuprof_sim_channel *channel, uint64_t now)
{
    const CoreRequest request = hwts_request(channel);
    emit_samples(channel, &request, 1, SLOTS, npuprof_sim_monotonic(channel, now));
}

static void count_hwts(npuprof_sim_channel *channel, const npuprof_sim_task *task)
{
    const CoreRequest request = hwts_request(channel);
    if (request.type != PER_TASK)
        return;
    uint8_t record[RECORD_SIZE] = {channel->sequence << 4};
    npuprof_put_u16(record, 2, SIM_HWTS_MARK);
    npuprof_put_u16(record, 6, task->id);
    npuprof_put_u64(record, 16, put_counters(record + 32, task, &request, NPUPROF_SIM_WHOLE_TASK));
    npuprof_put_u32(record, 96, task->stream);
    npuprof_sim_emit(channel, record, sizeof record);
}

const npuprof_sim_encoder npuprof_sim_hwts_counters = {
    .start = start_hwts, .kernel = count_hwts, .sample = sample_hwts};

static void count_l2(npuprof_sim_channel *channel, const npuprof_sim_task *task)
{
    CoreRequest request = {npuprof_sim_leading_side(task)};
    read_events(&request, channel, 0, 4, SLOTS);
    uint8_t record[72] = {0};
    npuprof_put_u16(record, 2, task->stream);
    npuprof_put_u16(record, 4, task->id);
    put_counters(record + 8, task, &request, NPUPROF_SIM_WHOLE_TASK);
    npuprof_sim_emit(channel, record, sizeof record);
}

const npuprof_sim_encoder npuprof_sim_l2 = {.kernel = count_l2};

/* The start block is a list of items. Each gets a record, but for the network on the chip. */
static void count_soc(npuprof_sim_channel *channel, const npuprof_sim_task *task)
{
    enum {
        HEADER_SIZE = 4,
        ITEM_NOC = 3,
        ITEM_PAGE_FAULTS = 4
    };
    for (size_t at = HEADER_SIZE; at + HEADER_SIZE < channel->request_size;
         at += HEADER_SIZE + npuprof_u16(channel->request, at + 2)) {
        uint16_t type = npuprof_u16(channel->request, at);
        uint8_t record[80] = {0};
        npuprof_put_u16(record, 10, task->stream);
        npuprof_put_u32(record, 12, task->id);
        npuprof_put_u16(record, channel->argument, type);
        if (type == ITEM_PAGE_FAULTS) {
            npuprof_put_u64(record, 16, task->blocks);
        } else if (type < ITEM_NOC && at + 24 <= channel->request_size) {
            CoreRequest request = {npuprof_sim_leading_side(task)};
            read_events(&request, channel, at + 4, 2, SLOTS);
            put_counters(record + 16, task, &request, NPUPROF_SIM_WHOLE_TASK);
        } else {
            continue;
        }
        npuprof_sim_emit(channel, record, sizeof record);
    }
}

const npuprof_sim_encoder npuprof_sim_soc_counters = {.kernel = count_soc};
