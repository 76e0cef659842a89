/*
 * A collective is a node call with communication calls inside it. Its tasks are those launched
 * within these calls, and analysis/rules/calls.h says which of them bound it.
 */
#include "live/activity/assembly.h"

#include "live/activity/delivery.h"

static NpHistory *const history = &np_activity_feed.history;

/* Described, and without a record so far. Those of graphs are left out. */
static uint64_t unfinished;

void np_collectives_add_report(const NpPastReport *report)
{
    bool is_kept = np_history_add(history, report);
    if (report->kind != NP_PAST_COLLECTIVE)
        return;
    if (is_kept)
        unfinished += !report->lasting;
    else
        np_delivery_lose(1);
}

void np_collectives_add_launch(const NpLiveLaunch *launch)
{
    np_history_add(history, &(NpPastReport){launch->time, launch->time, launch->thread,
                                            NP_PAST_LAUNCH, launch->repeats,
                                            .launch = {launch->stream, (uint16_t)launch->task}});
}

static bool is_task(const NpPastReport *report, const NpLiveLaunch *launch)
{
    return report && report->launch.stream == launch->stream &&
           report->launch.task == (uint16_t)launch->task;
}

static bool is_first_task(const NpLiveLaunch *launch, const NpPastReport *node, NpPastKind calls)
{
    const NpPastReport *call = np_history_first_in(history, calls, node);
    NpPastReport span = {call ? call->begin : node->begin, node->end, node->thread};
    return is_task(np_history_first_in(history, NP_PAST_LAUNCH, &span), launch);
}

static bool is_last_task(const NpLiveLaunch *launch, const NpPastReport *node, NpPastKind calls)
{
    const NpPastReport *call = np_history_last_in(history, calls, node);
    NpPastReport span = {node->begin, call ? call->end : node->end, node->thread};
    return is_task(np_history_last_in(history, NP_PAST_LAUNCH, &span), launch);
}

static void add_record(const NpLiveDevice *device, const NpLiveRun *last, const NpPastReport *node,
                       const NpPastReport *description)
{
    msptiActivityCommunication *record = np_assembly_new_record(sizeof *record);
    record->kind = MSPTI_ACTIVITY_KIND_COMMUNICATION;
    record->dataType = (msptiCommunicationDataType)description->collective.data_type;
    record->count = description->collective.count;
    record->ds.deviceId = device->id;
    record->ds.streamId = last->launch.stream;
    record->start = (uint64_t)np_timebase_ns(&device->clock, node->node.start_tick);
    record->end = (uint64_t)np_timebase_ns(&device->clock, node->node.end_tick);
    record->algType = np_assembly_name(description->collective.algorithm);
    record->name = np_assembly_name(node->node.name);
    record->commName = np_assembly_name(description->collective.group);
    record->correlationId = node->node.correlation;
}

bool np_collectives_add_run(const NpLiveDevice *device, const NpLiveRun *run)
{
    const NpLiveLaunch *launch = &run->launch;
    NpPastReport *node = np_history_around(history, launch->thread, NP_PAST_NODE, launch->time);
    if (!node)
        return np_history_is_past(history, launch->thread, launch->time);
    NpPastKind calls = np_history_first_in(history, NP_PAST_MASTER_CALL, node) ? NP_PAST_MASTER_CALL
                                                                               : NP_PAST_SLAVE_CALL;
    if (np_history_around(history, launch->thread, calls, launch->time)) {
        /* A replay begins anew, in case the end of the one before it was lost. */
        bool begins =
            !node->node.end_tick || (launch->repeats && is_first_task(launch, node, calls));
        node->node.start_tick =
            begins ? run->start_tick : MIN(node->node.start_tick, run->start_tick);
        node->node.end_tick = MAX(node->node.end_tick, run->end_tick);
    }
    if (!node->node.end_tick || !is_last_task(launch, node, calls))
        return true;
    const NpPastReport *description = np_history_first_in(history, NP_PAST_COLLECTIVE, node);
    if (!description)
        return np_history_is_past(history, launch->thread, node->end);
    add_record(device, run, node, description);
    unfinished -= unfinished && !description->lasting;
    node->node.end_tick = 0; /* Reset for the graph's next replay. */
    return true;
}

void np_collectives_reset(void)
{
    np_delivery_lose(unfinished);
    unfinished = 0;
}
