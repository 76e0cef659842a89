#include "driver/event-group.h"

#include "driver/driver.h"

#include <string.h>
#include <unistd.h>

static const struct {
    uint32_t channel;
    const char *name;
} groups[] = {
    {PROF_CHANNEL_AICPU, PROF_AICPU_GROUP},
    {PROF_CHANNEL_CUS_AICPU, PROF_CUS_AICPU_GROUP},
    {PROF_CHANNEL_ADPROF, PROF_ADPROF_GROUP},
};

/* Whether the AI CPU's process is up. The vendor's collector attaches only once it is. */
static bool is_bound(const NpDriver *driver, uint32_t device)
{
    struct halQueryDevpidInfo query = {getpid(), device, .proc_type = DEVDRV_PROCESS_CP1};
    int pid;
    int result = driver->halQueryDevpid ? driver->halQueryDevpid(query, &pid) : 0;
    return result == 0 || result == DRV_ERROR_NOT_SUPPORT;
}

/* A group cannot be deleted, so that of an earlier capture may still be there. */
static int find_or_create(const NpDriver *driver, NpEventGroup *group)
{
    struct esched_query_gid_input query = {getpid()};
    g_strlcpy(query.grp_name, group->name, sizeof query.grp_name);
    if (driver->halEschedQueryInfo(group->device, QUERY_TYPE_LOCAL_GRP_ID,
                                   &(struct esched_buffer){&query, sizeof query},
                                   &(struct esched_buffer){&group->id, sizeof group->id}) == 0)
        return 0;
    struct esched_grp_para para = {GRP_TYPE_BIND_CP_CPU, .threadNum = 1};
    g_strlcpy(para.grp_name, group->name, sizeof para.grp_name);
    return driver->halEschedCreateGrpEx(group->device, &para, &group->id)
               ?: driver->halEschedSubscribeEvent(group->device, group->id, 0,
                                                  UINT64_C(1) << EVENT_USR_START);
}

static void open_if_bound(const NpDriver *driver, NpEventGroup *group)
{
    /* The system sampler runs without an AI CPU process. */
    if (strcmp(group->name, PROF_ADPROF_GROUP) != 0 && !is_bound(driver, group->device))
        return;
    group->failure = driver->halEschedAttachDevice(group->device);
    if (!group->failure) {
        group->failure = find_or_create(driver, group);
        if (group->failure)
            driver->halEschedDettachDevice(group->device);
    }
    group->state = group->failure ? NP_GROUP_FAILED : NP_GROUP_OPEN;
}

NpEventGroup np_event_group_open(uint32_t device, uint32_t channel)
{
    const NpDriver *driver = np_driver(NULL);
    NpEventGroup group = {.device = device};
    for (size_t i = 0; i < G_N_ELEMENTS(groups); i++)
        if (groups[i].channel == channel)
            group.name = groups[i].name;
    if (group.name && driver->halEschedAttachDevice && driver->halEschedDettachDevice &&
        driver->halEschedQueryInfo && driver->halEschedCreateGrpEx &&
        driver->halEschedSubscribeEvent && driver->halEschedWaitEvent) {
        group.state = NP_GROUP_PENDING;
        open_if_bound(driver, &group);
    }
    return group;
}

void np_event_group_close(NpEventGroup *group)
{
    if (group->state == NP_GROUP_OPEN)
        np_driver(NULL)->halEschedDettachDevice(group->device);
    group->state = NP_GROUP_NONE;
}

bool np_event_group_poll(NpEventGroup *group)
{
    const NpDriver *driver = np_driver(NULL);
    if (group->state == NP_GROUP_PENDING) {
        open_if_bound(driver, group);
        return group->state != NP_GROUP_PENDING;
    }
    if (group->state != NP_GROUP_OPEN)
        return false;
    struct event_info event;
    int result = driver->halEschedWaitEvent(group->device, group->id, 0, 0, &event);
    /* After any other result, only the driver's list of channels can tell. */
    return result != DRV_ERROR_NO_EVENT && result != DRV_ERROR_WAIT_TIMEOUT;
}
