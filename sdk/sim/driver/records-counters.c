/* Counters of the cores and of the L2 cache, in the slots that the start request gives. */
#include "records.h"

enum {
    PER_TASK = 1,
    SAMPLED = 2,
    PER_BLOCK = 4,
    PER_SUBTASK = 8
};
enum {
    FUNCTION_TASK = 40,
    FUNCTION_BLOCK = 41,
    FUNCTION_TASK_V6 = 42
};
enum {
    RECORD_SIZE = 128,
    WHOLE_TASK = -1
};

/* What was asked of one kind of core, and how a kernel would answer. */
typedef struct {
    SimChannel *channel;
    const SimTask *task;
    SimSide side;
    uint32_t type, period, count;
    SimRule rules[SIM_MOST_COUNTERS];
} Request;

static bool is_v6(void)
{
    return sim_machine.part.family->log == SIM_LOG_STARS_V6;
}

static void read_events(Request *request, size_t offset, size_t width, uint32_t count, size_t most)
{
    request->count = MIN(count, most);
    for (uint32_t slot = 0; slot < request->count; slot++) {
        uint32_t event = npuprof_u16(request->channel->request, offset + slot * width);
        request->rules[slot] = sim_counter_rule(request->task, request->side, event);
    }
}

static Request core_request(SimChannel *channel, const SimTask *task, SimSide side)
{
    Request request = {channel, task, side};
    const uint8_t *bytes = channel->request;
    if (channel->id == SIM_CHANNEL_AICORE) {
        request.type = side == SIM_SIDE_VECTOR ? 0 : npuprof_u32(bytes, 0) ? SAMPLED : PER_TASK;
        request.period = npuprof_u32(bytes, 8);
        read_events(&request, 20, 4, npuprof_u32(bytes, 16), 8);
    } else if (npuprof_u32(bytes, 0) & 1U << side) {
        size_t slots = is_v6() ? 10 : 8;
        size_t part = 4 + side * (16 + 2 * slots);
        request.type = npuprof_u32(bytes, part);
        request.period = npuprof_u32(bytes, part + 4);
        read_events(&request, part + 16, 2, npuprof_u32(bytes, part + 12), slots);
    }
    return request;
}

/* Writes the counters of one sub-block, or their sums over the task. Returns the cycles. */
static uint64_t put_counters(uint8_t *record, size_t offset, const Request *request, int block)
{
    const SimTask *task = request->task;
    uint32_t first = block == WHOLE_TASK ? 0 : block;
    uint32_t end = block == WHOLE_TASK ? task->blocks : first + 1;
    uint64_t copies = block == WHOLE_TASK ? sim_sub_blocks(task, request->side) : 1;
    uint64_t total = 0, sums[SIM_MOST_COUNTERS] = {0};
    for (uint32_t each = first; each < end; each++) {
        uint64_t cycles = sim_block_cycles(task, each);
        total += copies * cycles;
        for (uint32_t slot = 0; slot < request->count; slot++)
            sums[slot] += copies * sim_rule_apply(&request->rules[slot], each, cycles);
    }
    memcpy(record + offset, sums, request->count * sizeof *sums);
    return total;
}

static void fill_ffts(uint8_t *record, const Request *request, int block, unsigned sub_block)
{
    const SimTask *task = request->task;
    bool mixed = sim_is_mixed(task);
    unsigned ffts_type = !sim_machine.part.family->split_cores ? 5 : mixed ? 4 : request->side;
    sim_put_stars_header(record, request->channel,
                         block == WHOLE_TASK ? FUNCTION_TASK : FUNCTION_BLOCK, task);
    record[16] = mixed ? 6 : 0;
    record[21] = ffts_type << 5;
    npuprof_put_u64(record, 32, put_counters(record, 48, request, block));
    if (block == WHOLE_TASK)
        return;
    record[20] = request->side | sim_core_of(task, request->side, block, sub_block) << 1;
    npuprof_put_u16(record, 28, sub_block);
    npuprof_put_u16(record, 30, block);
}

static void fill_ffts_v6(uint8_t *record, const Request *request, int block, unsigned sub_block)
{
    const SimTask *task = request->task;
    sim_put_stars_header(record, request->channel,
                         block == WHOLE_TASK ? FUNCTION_TASK_V6 : FUNCTION_BLOCK, task);
    npuprof_put_u64(record, 8, put_counters(record, 32, request, block));
    record[17] = (request->side == sim_leading_side(task)) | sim_is_mixed(task) << 1;
    record[20] = request->side;
    if (block == WHOLE_TASK)
        return;
    record[21] = sim_core_of(task, request->side, block, sub_block);
    npuprof_put_u16(record, 24, sub_block);
    npuprof_put_u16(record, 26, block);
}

static void emit_ffts(const Request *request, int block, unsigned sub_block)
{
    uint8_t record[RECORD_SIZE] = {0};
    uint64_t start, end, unused;
    (is_v6() ? fill_ffts_v6 : fill_ffts)(record, request, block, sub_block);
    sim_block_times(request->task, MAX(block, 0), &start, &end);
    if (block == WHOLE_TASK)
        sim_block_times(request->task, request->task->blocks - 1, &unused, &end);
    npuprof_put_u64(record, 112, sim_ticks(request->channel->device, start));
    npuprof_put_u64(record, 120, sim_ticks(request->channel->device, end));
    sim_emit(request->channel, record, sizeof record);
}

static void record_ffts_side(SimChannel *channel, const SimTask *task, SimSide side)
{
    unsigned sub_blocks = sim_sub_blocks(task, side);
    if (!sub_blocks)
        return;
    Request request = core_request(channel, task, side);
    if (!(request.type & PER_TASK))
        return;
    /* The following side of a mixed kernel has no sum of its own on the older scheduler. */
    bool has_sum = is_v6() || side == sim_leading_side(task);
    if (request.type & PER_BLOCK || !has_sum)
        for (uint32_t i = 0; i < task->blocks * sub_blocks; i++)
            emit_ffts(&request, i / sub_blocks, i % sub_blocks);
    if (has_sum && (request.type & PER_SUBTASK || !(request.type & PER_BLOCK)))
        emit_ffts(&request, WHOLE_TASK, 0);
}

static void record_ffts(SimChannel *channel, const SimTask *task)
{
    record_ffts_side(channel, task, SIM_SIDE_VECTOR);
    record_ffts_side(channel, task, SIM_SIDE_CUBE);
}

static void record_aicore(SimChannel *channel, const SimTask *task)
{
    Request request = core_request(channel, task, SIM_SIDE_CUBE);
    if (request.type != PER_TASK)
        return;
    uint8_t record[RECORD_SIZE] = {channel->sequence << 4};
    npuprof_put_u16(record, 2, SIM_RECORD_MAGIC);
    npuprof_put_u16(record, 6, task->id);
    npuprof_put_u64(record, 16, put_counters(record, 32, &request, WHOLE_TASK));
    npuprof_put_u32(record, 96, task->stream);
    sim_emit(channel, record, sizeof record);
}

static void record_l2(SimChannel *channel, const SimTask *task)
{
    Request request = {channel, task, sim_leading_side(task)};
    read_events(&request, 4, 4, npuprof_u32(channel->request, 0), 8);
    uint8_t record[72] = {0};
    npuprof_put_u16(record, 2, task->stream);
    npuprof_put_u16(record, 4, task->id);
    put_counters(record, 8, &request, WHOLE_TASK);
    sim_emit(channel, record, sizeof record);
}

/* The request is a list of items. Each gets a record, but for the network on the chip. */
static void record_soc_pmu(SimChannel *channel, const SimTask *task)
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
        npuprof_put_u16(record, is_v6() ? 6 : 14, type);
        if (type == ITEM_PAGE_FAULTS) {
            npuprof_put_u64(record, 16, task->blocks);
        } else if (type < ITEM_NOC && at + 24 <= channel->request_size) {
            Request request = {channel, task, sim_leading_side(task)};
            read_events(&request, at + 8, 2, npuprof_u32(channel->request, at + 4), 8);
            put_counters(record, 16, &request, WHOLE_TASK);
        } else {
            continue;
        }
        sim_emit(channel, record, sizeof record);
    }
}

void sim_record_counters(SimDevice *device, const SimTask *task)
{
    static const struct {
        uint32_t channel;
        void (*record)(SimChannel *channel, const SimTask *task);
    } recorders[] = {
        {SIM_CHANNEL_AICORE, record_aicore},
        {SIM_CHANNEL_FFTS_TASK, record_ffts},
        {SIM_CHANNEL_L2, record_l2},
        {SIM_CHANNEL_SOC_PMU, record_soc_pmu},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(recorders); i++) {
        SimChannel *channel = sim_producing(device, recorders[i].channel);
        if (channel && channel->started <= task->start)
            recorders[i].record(channel, task);
    }
}

uint64_t sim_core_sample_period(SimChannel *channel)
{
    Request request = core_request(channel, &channel->device->latest_kernel, SIM_SIDE_CUBE);
    return request.type & SAMPLED ? request.period * SIM_MS : 0;
}

static void sample_side(const Request *request, uint64_t cycles, uint64_t time)
{
    size_t tail = 8 + 8 * (is_v6() ? 10 : 8);
    uint8_t record[112] = {1};
    for (uint32_t slot = 0; slot < request->count; slot++)
        npuprof_put_u64(record, 8 + 8 * slot, sim_rule_apply(&request->rules[slot], 0, cycles));
    npuprof_put_u64(record, tail, cycles);
    npuprof_put_u64(record, tail + 8, time);
    record[tail + 16] = request->count;
    for (uint32_t core = 0; core < sim_core_count(request->side); core++) {
        record[tail + 17] = core + request->side * sim_machine.part.family->first_vector_core;
        sim_emit(request->channel, record, tail + 24);
    }
}

/* Every core is taken to have run the latest kernel for as long as any kernel ran. */
void sim_record_core_samples(SimChannel *channel, uint64_t now)
{
    SimDevice *device = channel->device;
    uint64_t cycles = device->kernel_cycles - device->sampled_cycles;
    uint64_t time = is_v6() ? sim_ticks(device, now) : sim_device_monotonic(device, now);
    device->sampled_cycles = device->kernel_cycles;
    for (unsigned side = 0; side <= sim_machine.part.family->split_cores; side++) {
        Request request = core_request(channel, &device->latest_kernel, side);
        if (request.type & SAMPLED)
            sample_side(&request, cycles, time);
    }
}
