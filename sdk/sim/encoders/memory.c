/* Channels that a timer drives: memory traffic and use, and the clock of the cores. */
#include "../driver/machine.h"

#include <npuprof/sim/encoders.h>

/* How many stacks the HBM has, and how many controllers the DDR. */
enum {
    MEMORY_UNITS = 4
};

#define MIB (UINT64_C(1) << 20)

static uint64_t microseconds_on(const npuprof_sim_channel *channel, uint64_t now)
{
    return (now - channel->started) / NPUPROF_SIM_US;
}

/* A figure that differs by unit, event and sample. */
static uint64_t traffic(const npuprof_sim_channel *channel, unsigned unit, unsigned event)
{
    return 100000 * (unit + 1) / (event + 1) + 1000 * (channel->samples % 8);
}

static void emit_unit_count(npuprof_sim_channel *channel, uint64_t now, unsigned unit,
                            uint32_t event, uint64_t count)
{
    uint8_t record[24];
    npuprof_put_u64(record, 0, microseconds_on(channel, now));
    npuprof_put_u64(record, 8, count);
    npuprof_put_u32(record, 16, event);
    npuprof_put_u32(record, 20, unit);
    npuprof_sim_emit(channel, record, sizeof record);
}

static void sample_bandwidth(npuprof_sim_channel *channel, uint64_t now, bool is_ddr)
{
    uint32_t master = npuprof_u32(channel->request, 4);
    uint32_t event_count = MIN(npuprof_u32(channel->request, 8), 2);
    for (unsigned i = 0; i < MEMORY_UNITS * event_count; i++) {
        uint32_t unit = i / event_count;
        uint32_t event = npuprof_u32(channel->request, 12 + 4 * (i % event_count));
        uint32_t count = traffic(channel, unit, event != 0);
        const uint32_t ddr[] = {microseconds_on(channel, now), count, event, unit, master};
        if (is_ddr)
            npuprof_sim_emit(channel, ddr, sizeof ddr);
        else
            emit_unit_count(channel, now, unit, event, count);
    }
}

static void sample_hbm(npuprof_sim_channel *channel, uint64_t now)
{
    sample_bandwidth(channel, now, false);
}

static void sample_ddr(npuprof_sim_channel *channel, uint64_t now)
{
    sample_bandwidth(channel, now, true);
}

static void sample_llc(npuprof_sim_channel *channel, uint64_t now)
{
    /* Two kinds each of accesses and of requests, and four of hits, which are the rarer. */
    static const struct {
        uint8_t read, write, rarity;
    } events[] = {{0x00, 0x00, 0}, {0x01, 0x01, 1}, {0x02, 0x03, 2}, {0x13, 0x14, 3},
                  {0x20, 0x21, 0}, {0x22, 0x23, 4}, {0x34, 0x35, 1}, {0x36, 0x37, 5}};
    bool writes = npuprof_u32(channel->request, 4) == 2;
    for (unsigned unit = 0; unit < channel->argument; unit++)
        for (size_t i = 0; i < G_N_ELEMENTS(events); i++)
            emit_unit_count(channel, now, unit, writes ? events[i].write : events[i].read,
                            traffic(channel, unit, events[i].rarity));
}

static void sample_memory(npuprof_sim_channel *channel, uint64_t now)
{
    uint32_t event = npuprof_u32(channel->request, 8);
    uint8_t record[32] = {0};
    npuprof_put_u32(record, 0, microseconds_on(channel, now));
    npuprof_put_u32(record, 4, event);
    npuprof_put_u64(record, 24, ((event ? 3072 : 512) + channel->samples % 8) * MIB);
    npuprof_sim_emit(channel, record, sizeof record);
}

/* The host takes these samples, so they have the host's time. */
static void sample_module_memory(npuprof_sim_channel *channel, uint64_t now)
{
    static const uint8_t modules[] = {3, 7, 33, 45};
    bool wants_counter = npuprof_u32(channel->request, 4) == 1;
    for (size_t i = 0; i < G_N_ELEMENTS(modules); i++) {
        uint8_t record[24] = {modules[i]};
        npuprof_put_u64(record, 8, wants_counter ? sim_host_counter() : now);
        npuprof_put_u64(record, 16, (i + 1) * 32 * MIB);
        npuprof_sim_emit(channel, record, sizeof record);
    }
}

const npuprof_sim_encoder npuprof_sim_hbm = {.sample = sample_hbm};
const npuprof_sim_encoder npuprof_sim_ddr = {.sample = sample_ddr};
const npuprof_sim_encoder npuprof_sim_llc = {.sample = sample_llc};
const npuprof_sim_encoder npuprof_sim_memory = {.sample = sample_memory};
const npuprof_sim_encoder npuprof_sim_module_memory = {.sample = sample_module_memory};

/* The kinds are the core clock in MHz, and the voltages of the cores and of the bus in mV. */
static void emit_change(npuprof_sim_channel *channel, uint64_t time, uint32_t kind, uint32_t value)
{
    uint8_t record[888] = {1};
    npuprof_put_u32(record, 4, kind);
    npuprof_put_u64(record, 8, npuprof_sim_ticks(channel, time));
    npuprof_put_u32(record, 16, value);
    npuprof_sim_emit(channel, record, sizeof record);
}

/* The first entries predate the capture. */
static void start_frequency(npuprof_sim_channel *channel)
{
    const uint32_t values[] = {npuprof_sim_core_mhz(channel), 775, 930};
    for (uint32_t kind = 0; kind < MIN(channel->argument, G_N_ELEMENTS(values)); kind++)
        emit_change(channel, channel->started - NPUPROF_SIM_S, kind, values[kind]);
}

static void change_frequency(npuprof_sim_channel *channel, uint64_t now)
{
    emit_change(channel, now, 0, npuprof_sim_core_mhz(channel));
}

const npuprof_sim_encoder npuprof_sim_frequency = {
    .start = start_frequency, .clock = change_frequency, .kept_until_stop = true};
