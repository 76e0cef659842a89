/* The scheduler's samples of the SoC, and the ports of the unified bus. */
#include "encoders.h"

/* Where the start block has each sampler's switch. */
enum {
    ACCELERATORS_AT = 0,
    ON_CHIP_AT = 8,
    BETWEEN_DIES_AT = 16,
    BETWEEN_CHIPS_AT = 24,
    POWER_AT = 32,
    QOS_STREAM_COUNT_AT = 60,
};

static void fill_sio(uint8_t *record, const npuprof_sim_channel *channel __attribute__((unused)),
                     unsigned index)
{
    npuprof_sim_put_counts(record, 28, 4, (index + 1) << 20);
    npuprof_sim_put_counts(record, 48, 4, (index + 1) << 21);
}

static void fill_link(uint8_t *record, const npuprof_sim_channel *channel, unsigned index)
{
    npuprof_put_u64(record, 16, 1000 * (index + 1) + channel->samples % 8);
    npuprof_put_u64(record, 24, 3000 * (index + 1) + channel->samples % 8);
}

static void fill_qos(uint8_t *record, const npuprof_sim_channel *channel, unsigned index)
{
    npuprof_sim_put_counts(record, 32, MIN(npuprof_u16(channel->request, QOS_STREAM_COUNT_AT), 8),
                           1000 * (index + 1));
}

/* As on a real 950: a second time, and a clock only on the two dies that have cores. */
static void fill_power(uint8_t *record, const npuprof_sim_channel *channel,
                       unsigned index __attribute__((unused)))
{
    npuprof_put_u64(record, 16, npuprof_u64(record, 8) + 89);
    if (npuprof_u16(record, 0) >> 10 < 2)
        npuprof_put_u16(record, 46, npuprof_sim_core_mhz(channel));
}

static const npuprof_sim_soc_sampler samplers[] = {
    {POWER_AT, NPUPROF_SIM_US, 29, 4, {0, 2, 1, 3}, fill_power},
    {ACCELERATORS_AT, NPUPROF_SIM_MS, 26, 2, {0, 0}, npuprof_sim_fill_accelerator},
    {ON_CHIP_AT, NPUPROF_SIM_US, 24, 2, {0, 1}, fill_qos},
    {BETWEEN_DIES_AT, NPUPROF_SIM_US, 25, 3, {0, 2, 3}, fill_sio},
    {BETWEEN_CHIPS_AT, NPUPROF_SIM_US, 27, 2, {0, 1}, fill_link},
    {0},
};

static void start_soc(npuprof_sim_channel *channel)
{
    npuprof_sim_start_soc_samples(channel, samplers);
}

static void sample_soc(npuprof_sim_channel *channel, uint64_t now)
{
    npuprof_sim_emit_soc_samples(channel, now, samplers);
}

const npuprof_sim_encoder soc_950_soc_samples = {.start = start_soc, .sample = sample_soc};

static void sample_unified_bus(npuprof_sim_channel *channel, uint64_t now)
{
    for (uint16_t port = 0; port < 2; port++) {
        uint8_t record[128] = {0};
        npuprof_put_u16(record, 4, port);
        npuprof_put_u64(record, 8, (now - channel->started) / NPUPROF_SIM_US);
        npuprof_put_u64(record, 16, 20000 + 1000 * port + channel->samples % 8);
        npuprof_put_u64(record, 24, 30000 + 1000 * port + channel->samples % 8);
        npuprof_sim_emit(channel, record, sizeof record);
    }
}

const npuprof_sim_encoder soc_950_unified_bus = {.sample = sample_unified_bus};
