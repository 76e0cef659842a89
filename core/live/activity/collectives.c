/*
 * A collective is a node launch with communication calls inside it. Its tasks are those launched
 * within these calls, and it is over when the last of them has run.
 */
#include "live/activity/assembly.h"

#include "live/activity/delivery.h"
#include "live/history.h"

/* The sorts of moment, and what their values are. */
enum {
    NODE,
    CALL,
    LAUNCH,
    DESCRIPTION
};
enum {
    NODE_NAME,
    NODE_CORRELATION,
    NODE_START_TICK,
    NODE_BEGUN
};
enum {
    LAUNCH_STREAM,
    LAUNCH_TASK
};
enum {
    DESCRIBED_TYPE,
    DESCRIBED_COUNT,
    DESCRIBED_ALGORITHM,
    DESCRIBED_GROUP
};

static NpHistory history = NP_HISTORY;
static uint64_t
    unfinished; /* Described, and without a record so far. Those of graphs are left out. */

void np_collectives_add_call(const NpCallEntry *call)
{
    NpMoment moment = {call->begin, call->end, {call->item, call->correlation}, call->lasting};
    np_history_add(&history, call->reported_thread,
                   call->level == MSPROF_REPORT_NODE_LEVEL ? NODE : CALL, &moment);
}

void np_collectives_add_launch(const NpLaunch *launch)
{
    NpMoment moment = {
        launch->time, launch->time, {launch->stream, (uint16_t)launch->task}, launch->repeats};
    np_history_add(&history, launch->thread, LAUNCH, &moment);
}

void np_collectives_add_description(const NpCollectiveEntry *entry)
{
    const struct MsprofCompactInfo *report = &entry->report;
    const struct MsprofHCCLOPInfo *info = &report->data.hcclopInfo;
    NpMoment moment = {report->timeStamp,
                       report->timeStamp,
                       {info->dataType, info->count, info->algType, info->groupName},
                       entry->lasting};
    if (!np_history_add(&history, report->threadId, DESCRIPTION, &moment))
        np_delivery_lose(1);
    else
        unfinished += !entry->lasting;
}

static bool is_task(const NpMoment *moment, const NpLaunch *launch)
{
    return moment && moment->values[LAUNCH_STREAM] == launch->stream &&
           moment->values[LAUNCH_TASK] == (uint16_t)launch->task;
}

static bool is_first_task(const NpLaunch *launch, const NpMoment *node)
{
    const NpMoment *call = np_history_first_in(&history, launch->thread, CALL, node);
    NpMoment span = {.begin = call ? call->begin : node->begin, .end = node->end};
    return is_task(np_history_first_in(&history, launch->thread, LAUNCH, &span), launch);
}

static bool is_last_task(const NpLaunch *launch, const NpMoment *node)
{
    const NpMoment *call = np_history_last_in(&history, launch->thread, CALL, node);
    NpMoment span = {.begin = node->begin, .end = call ? call->end : node->end};
    return is_task(np_history_last_in(&history, launch->thread, LAUNCH, &span), launch);
}

static void add_record(const NpLiveDevice *device, const NpRun *last, const NpMoment *node,
                       const NpMoment *description)
{
    msptiActivityCommunication *record = np_assembly_new_record(sizeof *record);
    record->kind = MSPTI_ACTIVITY_KIND_COMMUNICATION;
    record->dataType = (msptiCommunicationDataType)description->values[DESCRIBED_TYPE];
    record->count = description->values[DESCRIBED_COUNT];
    record->ds.deviceId = device->id;
    record->ds.streamId = last->launch.stream;
    record->start = (uint64_t)np_timebase_ns(&device->clock, node->values[NODE_START_TICK]);
    record->end = (uint64_t)np_timebase_ns(&device->clock, last->end_tick);
    record->algType = np_assembly_name(description->values[DESCRIBED_ALGORITHM]);
    record->name = np_assembly_name(node->values[NODE_NAME]);
    record->commName = np_assembly_name(description->values[DESCRIBED_GROUP]);
    record->correlationId = node->values[NODE_CORRELATION];
}

bool np_collectives_add_run(const NpLiveDevice *device, const NpRun *run)
{
    const NpLaunch *launch = &run->launch;
    NpMoment *node = np_history_around(&history, launch->thread, NODE, launch->time);
    if (!node)
        return np_history_is_past(&history, launch->thread, NODE, launch->time);
    if (!np_history_around(&history, launch->thread, CALL, launch->time))
        return true;

    uint64_t *start_tick = &node->values[NODE_START_TICK];
    if (launch->repeats && is_first_task(launch, node)) {
        if (node->values[NODE_BEGUN]) /* The previous replay's end was lost. */
            *start_tick = 0;
        node->values[NODE_BEGUN] = true;
    }
    if (!*start_tick || run->start_tick < *start_tick)
        *start_tick = run->start_tick;
    if (!is_last_task(launch, node))
        return true;
    const NpMoment *description = np_history_first_in(&history, launch->thread, DESCRIPTION, node);
    if (!description)
        return np_history_is_past(&history, launch->thread, NODE, node->end);
    add_record(device, run, node, description);
    unfinished -= unfinished && !description->lasting;
    *start_tick = node->values[NODE_BEGUN] = 0; /* For a graph's next replay. */
    return true;
}

void np_collectives_reset(void)
{
    np_delivery_lose(unfinished);
    unfinished = 0;
    np_history_clear(&history);
}
