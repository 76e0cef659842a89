/* Channels whose data comes from callbacks, or from reports, in this process. */
#include "channel.h"

#include <unistd.h>

enum {
    SAMPLE_BUFFER_SIZE = 100 << 10,
    SAMPLING_ENDED = 98
};

static int register_sampler(SimChannel *channel, const struct prof_sample_register_para *para)
{
    bool host_pull = sim_machine.chip->host_pull;
    /* The real driver registers these channels for its own samplers. */
    if (channel->id == SIM_CHANNEL_MODULE_MEMORY || sim_is_pulled(channel) ||
        (channel->id == SIM_CHANNEL_APP_MEMORY && host_pull) || channel->registered)
        return DRV_ERROR_REPEATED_INIT;
    if (channel->id < SIM_CHANNEL_AICPU || channel->id > SIM_CHANNEL_ADPROF)
        return DRV_ERROR_NOT_SUPPORT;
    if (channel->state != SIM_OFF)
        return DRV_ERROR_STATUS_FAIL;
    channel->sampler = *para;
    channel->registered = true;
    sim_channel_appears(channel);
    return PROF_OK;
}

int halProfSampleRegister(uint32_t device, uint32_t channel_id,
                          struct prof_sample_register_para *para)
{
    SIM_LOCK_SCOPE();
    SimChannel *channel = sim_channel(device, channel_id);
    if (!channel || !para)
        return DRV_ERROR_INVALID_VALUE;
    return sim_is_pulled(channel) ? DRV_ERROR_NOT_SUPPORT : register_sampler(channel, para);
}

int halProfSampleRegisterEx(uint32_t device, uint32_t channel_id,
                            struct prof_sample_register_para *para)
{
    SIM_LOCK_SCOPE();
    SimChannel *channel = sim_channel(device, channel_id);
    if (channel && !sim_machine.chip->host_pull)
        return DRV_ERROR_NOT_SUPPORT;
    if (!channel || !para || !para->start_func || !para->sample_func || !para->stop_func)
        return DRV_ERROR_INVALID_VALUE;
    return register_sampler(channel, para);
}

static int check_reporting(const SimChannel *channel)
{
    if (!channel)
        return DRV_ERROR_INVALID_VALUE;
    if (!channel->registered)
        return DRV_ERROR_NOT_SUPPORT;
    return channel->state == SIM_OFF ? DRV_ERROR_STATUS_FAIL : PROF_OK;
}

static void report(SimChannel *channel, const void *bytes, size_t size)
{
    channel->account.produced += size;
    sim_ring_write(channel, bytes, size);
}

int halProfSampleDataReport(uint32_t device, uint32_t channel_id,
                            uint32_t sub_channel G_GNUC_UNUSED, struct prof_data_report_para *para)
{
    if (!para || !para->data || !para->data_len)
        return DRV_ERROR_INVALID_VALUE;
    SIM_LOCK_SCOPE();
    SimChannel *channel = sim_channel(device, channel_id);
    int result = check_reporting(channel);
    if (result == PROF_OK)
        report(channel, para->data, para->data_len);
    return result;
}

int halProfQueryAvailBufLen(uint32_t device, uint32_t channel_id, uint32_t *free_bytes)
{
    SIM_LOCK_SCOPE();
    const SimChannel *channel = sim_channel(device, channel_id);
    int result = free_bytes ? check_reporting(channel) : DRV_ERROR_INVALID_VALUE;
    if (result == PROF_OK)
        *free_bytes = channel->capacity - channel->unread - 1;
    return result;
}

int sim_sampler_start(SimChannel *channel)
{
    if (channel->run.period)
        channel->next_sample = channel->run.started + channel->run.period;
    if (!channel->sampler.start_func)
        return 0;
    struct prof_sample_start_para para = {
        .dev_id = channel->device->id,
        .target_pid = getpid(),
        .user_data = channel->run.request,
        .user_data_len = channel->run.request_size,
    };
    sim_unlock();
    int result = channel->sampler.start_func(&para);
    sim_lock();
    return result;
}

void sim_sampler_sample(SimChannel *channel)
{
    if (!channel->sampler.sample_func)
        return;
    g_autofree void *buffer = g_malloc(SAMPLE_BUFFER_SIZE);
    struct prof_sample_para para = {
        .dev_id = channel->device->id,
        .target_pid = getpid(),
        .sample_flag = channel->run.samples++ == 0,
        .buff = buffer,
        .buff_len = SAMPLE_BUFFER_SIZE,
    };
    channel->sampling = true;
    sim_unlock();
    int result = channel->sampler.sample_func(&para);
    sim_lock();
    channel->sampling = false;
    if (result == 0)
        report(channel, buffer, MIN(para.report_len, SAMPLE_BUFFER_SIZE));
    if (result == SAMPLING_ENDED)
        channel->next_sample = 0;
}

void sim_sampler_stop(SimChannel *channel)
{
    while (channel->sampling)
        sim_sleep_unlocked(100 * NPUPROF_SIM_US);
    if (channel->next_sample)
        sim_sampler_sample(channel);
    if (!channel->sampler.stop_func)
        return;
    struct prof_sample_stop_para para = {.dev_id = channel->device->id};
    sim_unlock();
    channel->sampler.stop_func(&para);
    sim_lock();
}
