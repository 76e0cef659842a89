/* The scheduler's samples of the SoC, and the bandwidth of the memory's QoS streams. */
#include "records.h"

/* Where a start request has each sampler's switch, which its period follows. */
enum {
    ACCELERATORS_AT = 0,
    ON_CHIP_AT = 8,
    BETWEEN_DIES_AT = 16,
    BETWEEN_CHIPS_AT = 24,
    POWER_AT = 32,
    QOS_STREAM_COUNT_AT = 60,
};

typedef struct {
    size_t switch_at;
    uint64_t period_unit;
    unsigned function;
    /* A record is made for each of these, with it in the high bits of the first word. */
    uint8_t unit_count, units[4];
    void (*fill)(uint8_t *record, const SimChannel *channel, unsigned index);
} Sampler;

static void put_counts(uint8_t *record, size_t offset, size_t count, uint32_t first)
{
    for (uint32_t i = 0; i < count; i++)
        npuprof_put_u32(record, offset + sizeof i * i, first * (i + 1));
}

static void fill_accelerator(uint8_t *record, const SimChannel *channel, unsigned index)
{
    npuprof_put_u16(record, 18, index);
    for (size_t level = 0; level < 4; level++)
        npuprof_put_u64(record, 32 + 8 * level, (channel->samples + index + level) % 8);
}

static void fill_levels(uint8_t *record, const SimChannel *channel, unsigned index G_GNUC_UNUSED)
{
    npuprof_put_u16(record, 32, channel->samples % 8 | 40 << 3);
}

static void fill_sio(uint8_t *record, const SimChannel *channel G_GNUC_UNUSED, unsigned index)
{
    npuprof_put_u16(record, 18, index);
    put_counts(record, 32, 8, (index + 1) << 20);
}

static void fill_sio_v6(uint8_t *record, const SimChannel *channel G_GNUC_UNUSED, unsigned index)
{
    put_counts(record, 28, 4, (index + 1) << 20);
    put_counts(record, 48, 4, (index + 1) << 21);
}

static void fill_link(uint8_t *record, const SimChannel *channel, unsigned index)
{
    npuprof_put_u16(record, 18, 1);
    npuprof_put_u64(record, 32, 1000 * (index + 1) + channel->samples % 8);
    npuprof_put_u64(record, 40, 3000 * (index + 1) + channel->samples % 8);
}

static void fill_link_v6(uint8_t *record, const SimChannel *channel, unsigned index)
{
    npuprof_put_u64(record, 16, 1000 * (index + 1) + channel->samples % 8);
    npuprof_put_u64(record, 24, 3000 * (index + 1) + channel->samples % 8);
}

static void fill_qos_v6(uint8_t *record, const SimChannel *channel, unsigned index)
{
    put_counts(record, 32, MIN(npuprof_u16(channel->request, QOS_STREAM_COUNT_AT), 8),
               1000 * (index + 1));
}

/* As on a real 950: a second time, and a clock only on the two dies that have cores. */
static void fill_power(uint8_t *record, const SimChannel *channel, unsigned index G_GNUC_UNUSED)
{
    npuprof_put_u64(record, 16, npuprof_u64(record, 8) + 89);
    if (npuprof_u16(record, 0) >> 10 < 2)
        npuprof_put_u16(record, 46, channel->device->mhz);
}

/* Each list ends with zeros. */
static const Sampler samplers[][6] = {
    [SIM_LOG_STARS] =
        {
            {ACCELERATORS_AT, SIM_MS, 26, 2, {0, 0}, fill_accelerator},
            {ON_CHIP_AT, SIM_MS, 28, 1, {0}, fill_levels},
            {BETWEEN_DIES_AT, SIM_MS, 25, 2, {0, 0}, fill_sio},
            {BETWEEN_CHIPS_AT, SIM_MS, 27, 2, {63, 34}, fill_link},
        },
    [SIM_LOG_STARS_V6] =
        {
            {POWER_AT, SIM_US, 29, 4, {0, 2, 1, 3}, fill_power},
            {ACCELERATORS_AT, SIM_MS, 26, 2, {0, 0}, fill_accelerator},
            {ON_CHIP_AT, SIM_US, 24, 2, {0, 1}, fill_qos_v6},
            {BETWEEN_DIES_AT, SIM_US, 25, 3, {0, 2, 3}, fill_sio_v6},
            {BETWEEN_CHIPS_AT, SIM_US, 27, 2, {0, 1}, fill_link_v6},
        },
};

/* 0 when it is off. */
static uint64_t period_of(const SimChannel *channel, const Sampler *sampler)
{
    bool on = npuprof_u32(channel->request, sampler->switch_at) == 1;
    return on ? npuprof_u32(channel->request, sampler->switch_at + 4) * sampler->period_unit : 0;
}

uint64_t sim_soc_sample_period(SimChannel *channel)
{
    uint64_t shortest = 0;
    for (const Sampler *sampler = samplers[sim_machine.part.family->log]; sampler->fill;
         sampler++) {
        uint64_t period = period_of(channel, sampler);
        if (period && (!shortest || period < shortest))
            shortest = period;
    }
    return shortest;
}

/* The timer runs at the shortest period, and the slower samplers take every so many of its turns.
 */
void sim_record_soc_samples(SimChannel *channel, uint64_t now)
{
    for (const Sampler *sampler = samplers[sim_machine.part.family->log]; sampler->fill;
         sampler++) {
        uint64_t turns = period_of(channel, sampler) / channel->period;
        for (unsigned i = 0; turns && channel->samples % turns == 0 && i < sampler->unit_count;
             i++) {
            uint8_t record[64] = {0};
            npuprof_put_u16(record, 0,
                            sampler->function | (channel->sequence & 15) << 6 |
                                sampler->units[i] << 10);
            npuprof_put_u16(record, 2, SIM_RECORD_MAGIC);
            npuprof_put_u64(record, 8, sim_ticks(channel->device, now));
            sampler->fill(record, channel, i);
            sim_emit(channel, record, sizeof record);
        }
    }
}

uint64_t sim_qos_period(SimChannel *channel)
{
    return npuprof_u32(channel->request, 0) * SIM_MS;
}

void sim_record_qos(SimChannel *channel, uint64_t now)
{
    uint8_t record[64] = {0};
    npuprof_put_u64(record, 16, sim_ticks(channel->device, now));
    put_counts(record, 24, MIN(npuprof_u16(channel->request, 4), 10), 1000 + channel->samples % 8);
    sim_emit(channel, record, sizeof record);
}

/* A query has the device, a count, the question, 20 ids and a name. */
int sim_answer_qos_query(uint8_t *query, size_t size)
{
    static const char *const streams[] = {"OTHERS", "AIC_DAT", "SDMA"};
    enum {
        COUNT_AT = 4,
        QUESTION_AT = 6,
        IDS_AT = 8,
        NAME_AT = 28,
        NAME_SIZE = 256
    };
    enum {
        ALL_IDS,
        NAME_OF_ID,
        ID_OF_NAME
    };
    if (size < NAME_AT + NAME_SIZE)
        return DRV_ERROR_INVALID_VALUE;
    uint16_t question = npuprof_u16(query, QUESTION_AT), found = 0;
    char *name = (char *)query + NAME_AT;
    for (size_t id = 0; id < G_N_ELEMENTS(streams); id++) {
        if (question == NAME_OF_ID && query[IDS_AT] == id)
            found = g_strlcpy(name, streams[id], NAME_SIZE) > 0;
        if (question == ALL_IDS ||
            (question == ID_OF_NAME && !strncmp(name, streams[id], NAME_SIZE)))
            query[IDS_AT + found++] = id;
    }
    npuprof_put_u16(query, COUNT_AT, found);
    return found ? PROF_OK : DRV_ERROR_INVALID_VALUE;
}
