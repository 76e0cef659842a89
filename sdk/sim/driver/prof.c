/*
 * The driver's channel calls.
 *
 * Their results and states: src/ascend_hal/dmc/prof/core/ in hicann/driver.
 */
#include "channel.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <unistd.h>

enum {
    DRV_ERROR_MALLOC_FAIL = 40,
    STOP_PATIENCE_MS = 1000
};

static bool is_listed(const SimChannel *channel)
{
    const npuprof_sim_row *row = channel->row;
    bool listed = channel->offered || channel->registered ||
                  (row && !row->on_demand && sim_machine.api_version >= row->since_api);
    return listed && !sim_channel_fault("unlisted", channel, NULL);
}

static void answer_slowly(const char *fault, const SimChannel *channel)
{
    int milliseconds;
    if (!sim_channel_fault(fault, channel, &milliseconds))
        return;
    uint64_t end = sim_now() + MAX(milliseconds, 0) * NPUPROF_SIM_MS;
    for (unsigned faults = sim_machine.fault_lists;
         faults == sim_machine.fault_lists && sim_now() < end;)
        sim_sleep_unlocked(NPUPROF_SIM_MS);
}

int prof_drv_get_channels(uint32_t device_id, struct channel_list *channels)
{
    SIM_LOCK_SCOPE();
    SimDevice *device = sim_device(device_id);
    int fault;
    if (!device || !channels)
        return DRV_ERROR_INVALID_VALUE;
    if (device->lost)
        return DRV_ERROR_WAIT_TIMEOUT;
    if (sim_fault_locked("list", device_id, SIM_ANY, &fault))
        return fault;
    answer_slowly("slow-list", &device->channels[0]);
    channels->channel_num = 0;
    for (uint32_t channel = 0; channel < PROF_CHANNEL_MAX; channel++)
        if (is_listed(&device->channels[channel]))
            channels->channel[channels->channel_num++].channel_id = channel;
    return PROF_OK;
}

static int check_period(const SimChannel *channel, uint32_t period)
{
    bool aicpu = channel->id == SIM_CHANNEL_AICPU || channel->id == SIM_CHANNEL_CUSTOM_AICPU;
    bool pulled = aicpu && sim_machine.chip->host_pull;
    if (!pulled && !channel->registered && channel->id != SIM_CHANNEL_MODULE_MEMORY)
        return PROF_OK;
    if (period == 0)
        return pulled ? DRV_ERROR_PARA_ERROR : PROF_OK;
    uint32_t shortest = !pulled ? 10 : sim_machine.api_version >= 0x072419 ? 5 : 7;
    return period >= shortest && period <= 10000 ? PROF_OK : DRV_ERROR_INVALID_VALUE;
}

static int check_start(const SimChannel *channel, const struct prof_start_para *para)
{
    bool device_process = channel->id >= SIM_CHANNEL_AICPU && channel->id <= SIM_CHANNEL_ADPROF &&
                          !sim_machine.chip->host_pull;
    int fault;
    if (channel->state != SIM_OFF)
        return DRV_ERROR_STATUS_FAIL;
    if (sim_channel_fault("start", channel, &fault) && fault)
        return fault;
    if (!is_listed(channel))
        return DRV_ERROR_NOT_SUPPORT;
    if (para->user_data_size > (device_process ? 8 : PROF_USER_DATA_MAX))
        return DRV_ERROR_MEMORY_OPT_FAIL;
    if (channel->device->lost)
        return DRV_ERROR_WAIT_TIMEOUT;
    return check_period(channel, para->sample_period);
}

static bool claim(SimChannel *channel)
{
    if (!sim_machine.claims_folder)
        return true;
    g_autofree char *path = g_strdup_printf("%s/channel-%u-%u", sim_machine.claims_folder,
                                            channel->device->physical_id, channel->id);
    channel->claim = open(path, O_RDONLY | O_CREAT | O_CLOEXEC, 0640);
    if (channel->claim < 0)
        sim_complain("cannot create %s: NPUPROF_SIM_MACHINE must be a writable folder", path);
    return channel->claim >= 0 && flock(channel->claim, LOCK_EX | LOCK_NB) == 0;
}

static void turn_off(SimChannel *channel)
{
    g_clear_pointer(&channel->held, g_byte_array_unref);
    sim_ring_close(channel);
    if (channel->claim >= 0)
        close(channel->claim);
    channel->claim = -1;
    channel->state = SIM_OFF;
}

static void accept_request(SimChannel *channel, const struct prof_start_para *para)
{
    channel->run = (npuprof_sim_channel){
        .chip = sim_machine.chip,
        .device = channel->device->id,
        .id = channel->id,
        .argument = channel->row ? channel->row->argument : 0,
        .request_size = para->user_data_size,
        .period = para->sample_period * NPUPROF_SIM_MS,
        .sequence = channel->id,
    };
    if (para->user_data_size)
        memcpy(channel->run.request, para->user_data, para->user_data_size);
    channel->account = (npuprof_sim_account){0};
    channel->next_sample = channel->kept = 0;
    channel->hold = sim_channel_fault("hold", channel, NULL);
}

static void start_encoder(SimChannel *channel)
{
    if (channel->encoder->start)
        channel->encoder->start(&channel->run);
    if (channel->encoder->sample && channel->run.period)
        channel->next_sample = channel->run.started + channel->run.period;
}

static int turn_on(SimChannel *channel)
{
    if (!claim(channel))
        return PROF_NOT_ENOUGH_SUB_CHANNEL_RESOURCE;
    sim_ring_open(channel);
    if (!channel->ring)
        return DRV_ERROR_MALLOC_FAIL;
    answer_slowly("slow-start", channel);

    channel->run.started = sim_now();
    channel->next_pull = channel->run.started + 7 * NPUPROF_SIM_MS;
    sim_device_advance(channel->device, channel->run.started);
    channel->held = g_byte_array_sized_new(4096);
    if (channel->registered && sim_sampler_start(channel) != 0)
        return DRV_ERROR_INVALID_HANDLE;
    if (!channel->registered && !sim_machine.imitating)
        start_encoder(channel);

    if (sim_poll_count_started(+1) == 1 && !sim_link_start()) {
        sim_poll_count_started(-1);
        return DRV_ERROR_INNER_ERR;
    }
    channel->state = SIM_ON;
    sim_link_wake();
    return PROF_OK;
}

static void log_start(uint32_t device, uint32_t id, const struct prof_start_para *para, int result)
{
    if (!sim_log_is_on())
        return;
    g_autoptr(GString) data = g_string_new(NULL);
    for (uint32_t i = 0; i < para->user_data_size; i++)
        g_string_append_printf(data, "%02x", ((const uint8_t *)para->user_data)[i]);
    sim_log("start device=%u channel=%u type=%u period=%u real_time=%u result=%d data=%s", device,
            id, para->channel_type, para->sample_period, para->real_time, result, data->str);
}

int prof_drv_start(uint32_t device, uint32_t channel_id, struct prof_start_para *para)
{
    SIM_LOCK_SCOPE();
    SimChannel *channel = sim_channel(device, channel_id);
    if (!channel || !para || (!para->user_data && para->user_data_size))
        return DRV_ERROR_INVALID_VALUE;
    int result = check_start(channel, para);
    if (result == PROF_OK) {
        channel->state = SIM_STARTING;
        accept_request(channel, para);
        result = turn_on(channel);
        if (result != PROF_OK)
            turn_off(channel);
    }
    log_start(device, channel_id, para, result);
    return result;
}

static void wait_for_reader(SimChannel *channel)
{
    if (channel->unread)
        sim_poll_announce(channel);
    for (int waited = 0; channel->unread && waited < STOP_PATIENCE_MS; waited++)
        sim_sleep_unlocked(NPUPROF_SIM_MS);
}

int prof_stop(uint32_t device, uint32_t channel_id)
{
    SIM_LOCK_SCOPE();
    SimChannel *channel = sim_channel(device, channel_id);
    if (!channel)
        return DRV_ERROR_INVALID_VALUE;
    if (channel->state != SIM_ON) {
        sim_log("stop device=%u channel=%u result=%d", device, channel_id, DRV_ERROR_STATUS_FAIL);
        return DRV_ERROR_STATUS_FAIL;
    }
    channel->state = SIM_STOPPING;
    answer_slowly("slow-stop", channel);
    if (channel->registered)
        sim_sampler_stop(channel);
    sim_link_finish(channel);
    wait_for_reader(channel);
    turn_off(channel);

    int result = PROF_OK;
    sim_channel_fault("stop", channel, &result);
    const npuprof_sim_account *account = &channel->account;
    sim_log("stop device=%u channel=%u result=%d produced=%" PRIu64 " read=%" PRIu64
            " overwritten=%" PRIu64 " discarded=%" PRIu64,
            device, channel_id, result, account->produced, account->read, account->overwritten,
            account->discarded);
    if (sim_poll_count_started(-1) == 0)
        sim_link_stop();
    return result;
}

int prof_channel_read(uint32_t device, uint32_t channel_id, char *buffer, uint32_t size)
{
    SIM_LOCK_SCOPE();
    SimChannel *channel = sim_channel(device, channel_id);
    int fault;
    if (!channel || !buffer)
        return PROF_ERROR;
    if (channel->state == SIM_OFF)
        return PROF_STOPPED_ALREADY;
    if (sim_channel_fault("read", channel, &fault))
        return fault;
    if (!size && channel->unread)
        return PROF_ERROR;
    return sim_ring_read(channel, (uint8_t *)buffer, size);
}

static int flush(SimChannel *channel, uint32_t *pending)
{
    int fault;
    if (channel->state == SIM_OFF)
        return PROF_STOPPED_ALREADY;
    if (channel->state != SIM_ON)
        return DRV_ERROR_STATUS_FAIL;
    if (channel->device->lost)
        return DRV_ERROR_WAIT_TIMEOUT;
    if (sim_channel_fault("flush", channel, &fault))
        return fault;
    channel->state = SIM_FLUSHING;
    answer_slowly("slow-flush", channel);
    sim_link_flush(channel);
    *pending = channel->unread;
    channel->state = SIM_ON;
    return PROF_OK;
}

int halProfDataFlush(uint32_t device, uint32_t channel_id, uint32_t *pending)
{
    SIM_LOCK_SCOPE();
    SimChannel *channel = sim_channel(device, channel_id);
    if (!channel || !pending)
        return DRV_ERROR_INVALID_VALUE;
    int result = flush(channel, pending);
    sim_log("flush device=%u channel=%u result=%d", device, channel_id, result);
    return result;
}

npuprof_sim_account npuprof_sim_channel_account(uint32_t device, uint32_t channel_id)
{
    SIM_LOCK_SCOPE();
    const SimChannel *channel = sim_channel(device, channel_id);
    return channel ? channel->account : (npuprof_sim_account){0};
}

static SimChannelState state_of(uint32_t device, uint32_t id)
{
    SIM_LOCK_SCOPE();
    const SimChannel *channel = sim_channel(device, id);
    return channel ? channel->state : SIM_OFF;
}

bool npuprof_sim_channel_is_on(uint32_t device, uint32_t channel_id)
{
    SimChannelState state = state_of(device, channel_id);
    return state == SIM_ON || state == SIM_FLUSHING;
}

bool npuprof_sim_channel_is_flushing(uint32_t device, uint32_t channel_id)
{
    return state_of(device, channel_id) == SIM_FLUSHING;
}
