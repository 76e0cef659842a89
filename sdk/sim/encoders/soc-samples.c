/* The scheduler's samples of the SoC, and the bandwidth of the memory's QoS streams. */
#include <glib.h>
#include <npuprof/sim/encoders.h>

/* Where a start request has each sampler's switch, which its period follows. */
enum {
    ACCELERATORS_AT = 0,
    ON_CHIP_AT = 8,
    BETWEEN_DIES_AT = 16,
    BETWEEN_CHIPS_AT = 24,
};

void npuprof_sim_fill_accelerator(uint8_t *record, const npuprof_sim_channel *channel,
                                  unsigned index)
{
    npuprof_put_u16(record, 18, index);
    for (size_t level = 0; level < 4; level++)
        npuprof_put_u64(record, 32 + 8 * level, (channel->samples + index + level) % 8);
}

static void fill_levels(uint8_t *record, const npuprof_sim_channel *channel,
                        unsigned index G_GNUC_UNUSED)
{
    npuprof_put_u16(record, 32, channel->samples % 8 | 40 << 3);
}

static void fill_sio(uint8_t *record, const npuprof_sim_channel *channel G_GNUC_UNUSED,
                     unsigned index)
{
    npuprof_put_u16(record, 18, index);
    npuprof_sim_put_counts(record, 32, 8, (index + 1) << 20);
}

static void fill_link(uint8_t *record, const npuprof_sim_channel *channel, unsigned index)
{
    npuprof_put_u16(record, 18, 1);
    npuprof_put_u64(record, 32, 1000 * (index + 1) + channel->samples % 8);
    npuprof_put_u64(record, 40, 3000 * (index + 1) + channel->samples % 8);
}

static const npuprof_sim_soc_sampler stars_samplers[] = {
    {ACCELERATORS_AT, NPUPROF_SIM_MS, 26, 2, {0, 0}, npuprof_sim_fill_accelerator},
    {ON_CHIP_AT, NPUPROF_SIM_MS, 28, 1, {0}, fill_levels},
    {BETWEEN_DIES_AT, NPUPROF_SIM_MS, 25, 2, {0, 0}, fill_sio},
    {BETWEEN_CHIPS_AT, NPUPROF_SIM_MS, 27, 2, {63, 34}, fill_link},
    {0},
};

/* 0 when it is off. */
static uint64_t period_of(const npuprof_sim_channel *channel,
                          const npuprof_sim_soc_sampler *sampler)
{
    bool on = npuprof_u32(channel->request, sampler->switch_at) == 1;
    return on ? npuprof_u32(channel->request, sampler->switch_at + 4) * sampler->period_unit : 0;
}

void npuprof_sim_start_soc_samples(npuprof_sim_channel *channel,
                                   const npuprof_sim_soc_sampler *samplers)
{
    uint64_t shortest = 0;
    for (const npuprof_sim_soc_sampler *sampler = samplers; sampler->fill; sampler++) {
        uint64_t period = period_of(channel, sampler);
        if (period && (!shortest || period < shortest))
            shortest = period;
    }
    channel->period = shortest;
}

/* The timer runs at the shortest period, and a slower sampler skips some of its turns. */
void npuprof_sim_emit_soc_samples(npuprof_sim_channel *channel, uint64_t now,
                                  const npuprof_sim_soc_sampler *samplers)
{
    for (const npuprof_sim_soc_sampler *sampler = samplers; sampler->fill; sampler++) {
        uint64_t turns = period_of(channel, sampler) / channel->period;
        for (unsigned i = 0; turns && channel->samples % turns == 0 && i < sampler->unit_count;
             i++) {
            uint8_t record[64] = {0};
            npuprof_sim_put_stars_mark(record, channel, sampler->function, sampler->units[i]);
            npuprof_put_u64(record, 8, npuprof_sim_ticks(channel, now));
            sampler->fill(record, channel, i);
            npuprof_sim_emit(channel, record, sizeof record);
        }
    }
}

static void start_soc(npuprof_sim_channel *channel)
{
    npuprof_sim_start_soc_samples(channel, stars_samplers);
}

static void sample_soc(npuprof_sim_channel *channel, uint64_t now)
{
    npuprof_sim_emit_soc_samples(channel, now, stars_samplers);
}

const npuprof_sim_encoder npuprof_sim_stars_soc_samples = {.start = start_soc,
                                                           .sample = sample_soc};

static void start_qos(npuprof_sim_channel *channel)
{
    channel->period = npuprof_u32(channel->request, 0) * NPUPROF_SIM_MS;
}

static void sample_qos(npuprof_sim_channel *channel, uint64_t now)
{
    uint8_t record[64] = {0};
    npuprof_put_u64(record, 16, npuprof_sim_ticks(channel, now));
    npuprof_sim_put_counts(record, 24, MIN(npuprof_u16(channel->request, 4), 10),
                           1000 + channel->samples % 8);
    npuprof_sim_emit(channel, record, sizeof record);
}

const npuprof_sim_encoder npuprof_sim_qos = {.start = start_qos, .sample = sample_qos};

/* A query has the device, a count, the question, 20 ids and a name. */
int npuprof_sim_answer_qos(int32_t module, int32_t info, void *buffer, size_t size)
{
    uint8_t *query = buffer;
    static const char *const streams[] = {"OTHERS", "AIC_DAT", "SDMA"};
    enum {
        MODULE_QOS = 9,
        INFO_QOS_CONFIG = 33,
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
    if (module != MODULE_QOS || info != INFO_QOS_CONFIG)
        return DRV_ERROR_NOT_SUPPORT;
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
