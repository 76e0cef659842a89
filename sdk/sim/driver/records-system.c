/* Channels that a timer drives: memory traffic and use, and the clock of the cores. */
#include "records.h"

enum {
    MEMORY_UNITS = 4
}; /* Stacks, controllers or cache slices. */

#define MIB (UINT64_C(1) << 20)

static uint64_t microseconds_on(const SimChannel *channel, uint64_t now)
{
    return (now - channel->started) / SIM_US;
}

/* A figure that differs by unit, event and sample. */
static uint64_t traffic(const SimChannel *channel, unsigned unit, unsigned event)
{
    return 100000 * (unit + 1) / (event + 1) + 1000 * (channel->samples % 8);
}

static void emit_unit_count(SimChannel *channel, uint64_t now, unsigned unit, uint32_t event,
                            uint64_t count)
{
    uint8_t record[24];
    npuprof_put_u64(record, 0, microseconds_on(channel, now));
    npuprof_put_u64(record, 8, count);
    npuprof_put_u32(record, 16, event);
    npuprof_put_u32(record, 20, unit);
    sim_emit(channel, record, sizeof record);
}

static void sample_bandwidth(SimChannel *channel, uint64_t now)
{
    uint32_t master = npuprof_u32(channel->request, 4);
    uint32_t event_count = MIN(npuprof_u32(channel->request, 8), 2);
    for (unsigned i = 0; i < MEMORY_UNITS * event_count; i++) {
        uint32_t unit = i / event_count;
        uint32_t event = npuprof_u32(channel->request, 12 + 4 * (i % event_count));
        uint32_t count = traffic(channel, unit, event != 0);
        const uint32_t ddr[] = {microseconds_on(channel, now), count, event, unit, master};
        if (channel->id == SIM_CHANNEL_DDR)
            sim_emit(channel, ddr, sizeof ddr);
        else
            emit_unit_count(channel, now, unit, event, count);
    }
}

static void sample_llc(SimChannel *channel, uint64_t now)
{
    /* Two kinds each of accesses and of requests, and four of hits, which are the rarer. */
    static const struct {
        uint8_t read, write, rarity;
    } events[] = {{0x00, 0x00, 0}, {0x01, 0x01, 1}, {0x02, 0x03, 2}, {0x13, 0x14, 3},
                  {0x20, 0x21, 0}, {0x22, 0x23, 4}, {0x34, 0x35, 1}, {0x36, 0x37, 5}};
    bool writes = npuprof_u32(channel->request, 4) == 2;
    unsigned slices = sim_machine.part.family->cache_slices ?: MEMORY_UNITS;
    for (unsigned unit = 0; unit < slices; unit++)
        for (size_t i = 0; i < G_N_ELEMENTS(events); i++)
            emit_unit_count(channel, now, unit, writes ? events[i].write : events[i].read,
                            traffic(channel, unit, events[i].rarity));
}

static void sample_memory(SimChannel *channel, uint64_t now)
{
    uint32_t event = npuprof_u32(channel->request, 8);
    uint8_t record[32] = {0};
    npuprof_put_u32(record, 0, microseconds_on(channel, now));
    npuprof_put_u32(record, 4, event);
    npuprof_put_u64(record, 24, ((event ? 3072 : 512) + channel->samples % 8) * MIB);
    sim_emit(channel, record, sizeof record);
}

/* The host takes these samples, so they have the host's time. */
static void sample_module_memory(SimChannel *channel, uint64_t now)
{
    static const uint8_t modules[] = {3, 7, 33, 45};
    bool wants_counter = npuprof_u32(channel->request, 4) == 1;
    for (size_t i = 0; i < G_N_ELEMENTS(modules); i++) {
        uint8_t record[24] = {modules[i]};
        npuprof_put_u64(record, 8, wants_counter ? sim_host_counter() : now);
        npuprof_put_u64(record, 16, (i + 1) * 32 * MIB);
        sim_emit(channel, record, sizeof record);
    }
}

static const struct {
    void (*record)(SimChannel *channel, uint64_t now);
    uint64_t (*period)(SimChannel *channel); /* NULL: that of the start call. */
} samplers[PROF_CHANNEL_MAX] = {
    [SIM_CHANNEL_HBM] = {sample_bandwidth},
    [SIM_CHANNEL_PCIE] = {sim_record_pcie},
    [SIM_CHANNEL_NIC] = {sim_record_network},
    [SIM_CHANNEL_DVPP] = {sim_record_dvpp},
    [SIM_CHANNEL_DDR] = {sample_bandwidth},
    [SIM_CHANNEL_LLC] = {sample_llc},
    [SIM_CHANNEL_HCCS] = {sim_record_hccs},
    [SIM_CHANNEL_SCHEDULER_CPU] = {sim_record_scheduler_cpu},
    [SIM_CHANNEL_AICORE] = {sim_record_core_samples, sim_core_sample_period},
    [SIM_CHANNEL_SOC_SAMPLES] = {sim_record_soc_samples, sim_soc_sample_period},
    [SIM_CHANNEL_FFTS_SAMPLE] = {sim_record_core_samples, sim_core_sample_period},
    [SIM_CHANNEL_ROCE] = {sim_record_network},
    [SIM_CHANNEL_APP_MEMORY] = {sample_memory},
    [SIM_CHANNEL_DEVICE_MEMORY] = {sample_memory},
    [SIM_CHANNEL_QOS] = {sim_record_qos, sim_qos_period},
    [SIM_CHANNEL_MODULE_MEMORY] = {sample_module_memory},
    [SIM_CHANNEL_ADPROF] = {sim_record_device_system},
    [SIM_CHANNEL_UNIFIED_BUS] = {sim_record_unified_bus},
};

void sim_record_sample(SimChannel *channel, uint64_t now)
{
    channel->samples++;
    samplers[channel->id].record(channel, now);
}

/* The kinds are the core clock in MHz, and the voltages of the cores and of the bus in mV. */
static void record_change(SimDevice *device, uint64_t time, uint32_t kind, uint32_t value)
{
    SimChannel *channel = sim_producing(device, SIM_CHANNEL_FREQUENCY);
    if (!channel || kind >= sim_machine.part.family->low_power_kinds)
        return;
    uint8_t record[888] = {1};
    npuprof_put_u32(record, 4, kind);
    npuprof_put_u64(record, 8, sim_ticks(device, time));
    npuprof_put_u32(record, 16, value);
    sim_emit(channel, record, sizeof record);
}

void sim_record_frequency(SimDevice *device, uint64_t time)
{
    record_change(device, time, 0, device->mhz);
}

void sim_record_channel_start(SimChannel *channel)
{
    SimDevice *device = channel->device;
    const uint32_t first_values[] = {device->mhz, 775, 930};
    /* The first entries predate the capture. */
    for (uint32_t kind = 0;
         channel->id == SIM_CHANNEL_FREQUENCY && kind < G_N_ELEMENTS(first_values); kind++)
        record_change(device, channel->started - SIM_S, kind, first_values[kind]);
    if (samplers[channel->id].period)
        channel->period = samplers[channel->id].period(channel);
    if (samplers[channel->id].record == sim_record_core_samples)
        device->sampled_cycles = device->kernel_cycles;
    if (samplers[channel->id].record && channel->period)
        channel->next_sample = channel->started + channel->period;
}
