/* The event scheduler, as far as the AI CPU handshake uses it. */
#include "machine.h"

#include <unistd.h>

enum {
    DRV_ERROR_GROUP_EXIST = 66,
    DEVICE_PID = 4321,
};

static SimEventGroup *group_named(SimDevice *device, const char *name)
{
    for (uint32_t id = 0; id < device->group_count; id++)
        if (strncmp(device->groups[id].name, name, EVENT_MAX_GRP_NAME_LEN) == 0)
            return &device->groups[id];
    return NULL;
}

static SimEventGroup *group_with_id(uint32_t device_id, uint32_t id)
{
    SimDevice *device = sim_device(device_id);
    return device && id < device->group_count ? &device->groups[id] : NULL;
}

int halQueryDevpid(struct halQueryDevpidInfo query, int *pid)
{
    SIM_LOCK_SCOPE();
    if (!sim_device(query.devid) || !pid)
        return DRV_ERROR_INVALID_VALUE;
    if (query.hostpid != getpid() || sim_fault_locked("unbound", query.devid, SIM_ANY, NULL))
        return DRV_ERROR_NO_PROCESS;
    *pid = DEVICE_PID;
    return PROF_OK;
}

int halEschedAttachDevice(uint32_t device_id)
{
    SIM_LOCK_SCOPE();
    SimDevice *device = sim_device(device_id);
    if (!device)
        return DRV_ERROR_PARA_ERROR;
    if (sim_fault_locked("unbound", device_id, SIM_ANY, NULL))
        return DRV_ERROR_NO_PROCESS;
    device->attachments++;
    return PROF_OK;
}

int halEschedDettachDevice(uint32_t device_id)
{
    SIM_LOCK_SCOPE();
    SimDevice *device = sim_device(device_id);
    if (!device || !device->attachments)
        return DRV_ERROR_NO_PROCESS;
    if (--device->attachments == 0)
        device->group_count = 0;
    return PROF_OK;
}

int halEschedCreateGrpEx(uint32_t device_id, struct esched_grp_para *para, uint32_t *id)
{
    SIM_LOCK_SCOPE();
    SimDevice *device = sim_device(device_id);
    int fault;
    if (!device || !para || !id || !para->threadNum || para->rsv[0] || para->rsv[1] ||
        para->rsv[2] || !memchr(para->grp_name, '\0', sizeof para->grp_name))
        return DRV_ERROR_PARA_ERROR;
    if (!device->attachments)
        return DRV_ERROR_NO_PROCESS;
    if (sim_fault_locked("group", device_id, SIM_ANY, &fault))
        return fault;
    if (group_named(device, para->grp_name) || device->group_count == SIM_EVENT_GROUPS)
        return DRV_ERROR_GROUP_EXIST;
    *id = device->group_count++;
    device->groups[*id] = (SimEventGroup){0};
    memcpy(device->groups[*id].name, para->grp_name, sizeof para->grp_name);
    return PROF_OK;
}

int halEschedSubscribeEvent(uint32_t device, uint32_t id, uint32_t thread, uint64_t events)
{
    SIM_LOCK_SCOPE();
    SimEventGroup *group = group_with_id(device, id);
    if (!group || thread != 0)
        return DRV_ERROR_PARA_ERROR;
    group->subscribed = events;
    return PROF_OK;
}

/* Both sides are in this process, so a remote group is a local one. */
int halEschedQueryInfo(uint32_t device_id, uint32_t type G_GNUC_UNUSED, struct esched_buffer *input,
                       struct esched_buffer *output)
{
    SIM_LOCK_SCOPE();
    SimDevice *device = sim_device(device_id);
    if (!device || !input || input->size != sizeof(struct esched_query_gid_input) || !output ||
        output->size != sizeof(uint32_t))
        return DRV_ERROR_PARA_ERROR;
    const struct esched_query_gid_input *query = input->bytes;
    const SimEventGroup *group = group_named(device, query->grp_name);
    if (!group || query->pid != getpid())
        return DRV_ERROR_NO_PROCESS;
    *(uint32_t *)output->bytes = group - device->groups;
    return PROF_OK;
}

static int post(SimEventGroup *group, uint32_t event)
{
    if (!group || event >= 64 || !(group->subscribed >> event & 1))
        return DRV_ERROR_PARA_ERROR;
    group->posted |= UINT64_C(1) << event;
    return PROF_OK;
}

int halEschedSubmitEvent(uint32_t device, struct event_summary *event)
{
    SIM_LOCK_SCOPE();
    return event ? post(group_with_id(device, event->grp_id), event->event_id)
                 : DRV_ERROR_PARA_ERROR;
}

int halEschedWaitEvent(uint32_t device, uint32_t id, uint32_t thread, int timeout_ms,
                       struct event_info *event)
{
    SIM_LOCK_SCOPE();
    for (int waited_ms = 0;; waited_ms++) {
        SimEventGroup *group = group_with_id(device, id);
        if (!group || thread != 0 || !event)
            return DRV_ERROR_PARA_ERROR;
        if (group->posted) {
            *event = (struct event_info){__builtin_ctzll(group->posted), .grp_id = id};
            group->posted &= group->posted - 1;
            return PROF_OK;
        }
        if (waited_ms == timeout_ms)
            return timeout_ms ? DRV_ERROR_WAIT_TIMEOUT : DRV_ERROR_NO_EVENT;
        sim_sleep_unlocked(NPUPROF_SIM_MS);
    }
}

static SimEventGroup *group_of(const SimChannel *channel)
{
    return group_named(channel->device, channel->id == SIM_CHANNEL_CUSTOM_AICPU
                                            ? PROF_CUS_AICPU_GROUP
                                            : PROF_AICPU_GROUP);
}

void sim_channel_appears(SimChannel *channel)
{
    if (channel->id == SIM_CHANNEL_AICPU || channel->id == SIM_CHANNEL_CUSTOM_AICPU)
        channel->host_was_ready = group_of(channel) != NULL;
}

void sim_device_offer_channel(uint32_t device, uint32_t id)
{
    SIM_LOCK_SCOPE();
    SimChannel *channel = sim_channel(device, id);
    if (!channel || channel->offered)
        return;
    channel->offered = true;
    if (id == SIM_CHANNEL_AICPU || id == SIM_CHANNEL_CUSTOM_AICPU)
        post(group_of(channel), EVENT_USR_START);
}

/* The sampler ends at once if the host has no group to announce its channel to. */
void sim_device_run_sampler(uint32_t device, bool system, bool processes)
{
    SIM_LOCK_SCOPE();
    SimChannel *channel = sim_channel(device, SIM_CHANNEL_ADPROF);
    if (!channel)
        return;
    SimEventGroup *group = group_named(channel->device, PROF_ADPROF_GROUP);
    channel->device->samples_system = system;
    channel->device->samples_processes = processes;
    channel->offered = (system || processes) && group;
    sim_log("sampler device=%u system=%d processes=%d", device, system, processes);
    if (channel->offered)
        post(group, EVENT_USR_START);
}

bool sim_device_found_host(uint32_t device)
{
    SIM_LOCK_SCOPE();
    const SimChannel *channel = sim_channel(device, SIM_CHANNEL_AICPU);
    return channel && channel->host_was_ready;
}
