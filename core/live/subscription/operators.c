#include "live/subscription/operators.h"

#include "collect/descriptions.h"
#include "collect/names.h"
#include "live/counters.h"
#include "live/history.h"
#include "live/subscription/outlet.h"

#include <npuprof/compat/acl/acl_prof.h>
#include <npuprof/compat/prof_common.h>

#define MOST_MODELS 65536
#define POINT_MODEL_START 0
#define POINT_MODEL_END 1

/* Past the activity feed's kinds, whose late entries may reach a consumer in the same place. */
enum {
    ENTRY_LAUNCH = NP_ENTRY_PRIVATE + 32,
    ENTRY_MOMENT,
    ENTRY_GRAPH
};

/* The sorts of moment, and what their values are. */
enum {
    NODE,
    DESCRIPTION,
    MODEL
};
enum {
    NAME,
    TYPE,
    BLOCK_DIM
}; /* Of a description. A node has only the name. */
enum {
    MODEL_ID,
    MODEL_CALL
};

typedef struct {
    uint32_t thread;
    uint32_t sort;
    NpMoment moment; /* An event has an `end` of MSPROF_EVENT_FLAG: it opens a span or closes it. */
} MomentEntry;

/* The feed's side. */
static const NpOperatorSink *sink;
static NpHistory history = NP_HISTORY;
static NpMap graphs = NP_MAP(uint32_t, MOST_MODELS); /* By model. */
/* Start ticks, or 0 between iterations, by device and model. */
static NpMap iterations = NP_MAP(uint64_t, MOST_MODELS);
static _Atomic uint64_t lost; /* A count only: it orders nothing. */

static void record_moment(uint32_t thread, uint32_t sort, NpMoment moment)
{
    MomentEntry entry = {thread, sort, moment};
    np_feed_record(&np_operators_feed, ENTRY_MOMENT, &entry, sizeof entry);
}

static void record_call(const struct MsprofApi *call, bool aging)
{
    NpMoment moment = {call->beginTime, call->endTime, {call->itemId, call->type}, !aging};
    if (call->level == MSPROF_REPORT_NODE_LEVEL && call->type == MSPROF_REPORT_NODE_LAUNCH_TYPE)
        record_moment(call->threadId, NODE, moment);
    else if (call->level == MSPROF_REPORT_MODEL_LEVEL &&
             (call->type == MSPROF_REPORT_MODEL_LOAD_TYPE ||
              call->type == MSPROF_REPORT_MODEL_EXECUTE_TYPE))
        record_moment(call->threadId, MODEL, moment);
}

static void record_compact(const struct MsprofCompactInfo *report, bool aging)
{
    np_source_note_report(report);
    NpLaunch launch;
    if (np_launch_from_report(report, aging, &launch)) {
        launch.wanted = launch.kind == NP_LAUNCH_KERNEL;
        np_feed_record(&np_operators_feed, ENTRY_LAUNCH, &launch, sizeof launch);
    } else if (report->level == MSPROF_REPORT_NODE_LEVEL &&
               report->type == MSPROF_REPORT_NODE_BASIC_INFO_TYPE) {
        const struct MsprofNodeBasicInfo *info = &report->data.nodeBasicInfo;
        record_moment(report->threadId, DESCRIPTION,
                      (NpMoment){report->timeStamp,
                                 report->timeStamp,
                                 {info->opName, info->opType, info->blockDim},
                                 !aging});
    }
}

static void see_report(NpEntryKind kind, bool aging, const void *record, uint32_t size)
{
    (void)size;
    np_outlets_wait_for_room();
    const struct MsprofAdditionalInfo *additional = record;
    if (kind == NP_ENTRY_API)
        record_call(record, aging);
    else if (kind == NP_ENTRY_COMPACT)
        record_compact(record, aging);
    else if (kind == NP_ENTRY_ADDITIONAL && additional->level == MSPROF_REPORT_MODEL_LEVEL &&
             additional->type == MSPROF_REPORT_MODEL_GRAPH_ID_MAP_TYPE)
        np_feed_record(&np_operators_feed, ENTRY_GRAPH, additional->data,
                       sizeof(struct MsprofGraphIdInfo));
}

static NpTap tap = {.see = see_report};

static void recall_report(void *unused G_GNUC_UNUSED, NpEntryKind kind, const void *record,
                          uint32_t size)
{
    see_report(kind, false, record, size);
}

bool np_operators_recall_graphs(void)
{
    return np_descriptions_replay(recall_report, NULL);
}

static void read_moment(const MomentEntry *entry)
{
    const NpMoment *moment = &entry->moment;
    NpMoment *open = moment->end == MSPROF_EVENT_FLAG
                         ? np_history_around(&history, entry->thread, entry->sort, moment->begin)
                         : NULL;
    if (open && open->end == MSPROF_EVENT_FLAG &&
        memcmp(open->values, moment->values, sizeof open->values) == 0)
        open->end = moment->begin;
    else
        np_history_add(&history, entry->thread, entry->sort, moment);
}

static void read_graph(const struct MsprofGraphIdInfo *info)
{
    uint32_t *graph = info->graphId != UINT32_MAX ? np_map_put(&graphs, info->modelId) : NULL;
    if (graph)
        *graph = info->graphId;
}

static void read_entry(const NpEntry *entry)
{
    const void *payload = np_entry_payload(entry);
    if (entry->kind == ENTRY_MOMENT) {
        read_moment(payload);
    } else if (entry->kind == ENTRY_GRAPH) {
        read_graph(payload);
    } else if (entry->kind == ENTRY_LAUNCH) {
        const NpLaunch *launch = payload;
        if (np_operators_feed.devices & NP_DEVICE_SET(launch->device))
            np_feed_add_launch(&np_operators_feed, launch);
    }
}

static void count_lost(uint64_t count)
{
    lost += count;
}

static void pass_on(const NpLiveDevice *device, NpOpRecord record, NpOpNames names,
                    uint64_t start_tick, uint64_t end_tick)
{
    record.names = np_op_names_number(names);
    record.start = (uint64_t)np_timebase_ns(&device->uptime, start_tick);
    record.end = (uint64_t)np_timebase_ns(&device->uptime, end_tick);
    record.duration = record.end - record.start;
    record.device = device->id;
    const uint32_t *graph = np_map_find(&graphs, record.model);
    if (record.names)
        sink->add(&record, graph ? *graph : record.model);
    else
        count_lost(1);
}

static NpOpNames names_of(const NpLaunch *launch, const NpMoment *node, const NpMoment *description)
{
    const NpMoment *namer = description ? description : node;
    const char *name = np_name_lookup(namer ? namer->values[NAME] : launch->name);
    const char *type = np_name_lookup(description ? description->values[TYPE] : launch->name);
    return (NpOpNames){.type = type ? type : "", .name = name ? name : ""};
}

/* False while they may still come. */
static bool add_counters(const NpLiveDevice *device, const NpRun *run, const NpMoment *description,
                         bool overdue, NpOpRecord *record)
{
    if (record->flag != ACL_SUBSCRIBE_OP || strstr(run->launch.type, "AICPU"))
        return true;
    uint32_t block_dim = description ? (uint32_t)description->values[BLOCK_DIM] : 0;
    NpCoreWork work = {0};
    if (!np_live_counters_take(device->counters, run, block_dim, overdue, &work))
        return false;
    record->execution_time = work.time_ns;
    record->cube_fops = work.cube_operations;
    record->vector_fops = work.vector_operations;
    return true;
}

static bool read_run(const NpLiveDevice *device, const NpRun *run, bool overdue)
{
    const NpLaunch *launch = &run->launch;
    bool subgraph = strcmp(launch->type, "FFTS_PLUS") == 0;
    if (launch->kind != NP_LAUNCH_KERNEL && !subgraph)
        return true;
    const NpMoment *node = np_history_around(&history, launch->thread, NODE, launch->time);
    const NpMoment *description =
        node ? np_history_first_in(&history, launch->thread, DESCRIPTION, node) : NULL;
    if (!description && !overdue &&
        !np_history_is_past(&history, launch->thread, NODE, node ? node->end : launch->time))
        return false;
    if (subgraph && !description) /* A collective's. */
        return true;

    const NpMoment *model = np_history_around(&history, launch->thread, MODEL, launch->time);
    NpOpNames names = names_of(launch, node, description);
    NpOpRecord record = {.model = model ? (uint32_t)model->values[MODEL_ID] : NP_NO_MODEL,
                         .flag = strcmp(names.type, "FFTS_PLUS") == 0 ? ACL_SUBSCRIBE_SUBGRAPH
                                                                      : ACL_SUBSCRIBE_OP,
                         .thread = launch->thread};
    if (device->counters && !add_counters(device, run, description, overdue, &record))
        return false;
    pass_on(device, record, names, run->start_tick, run->end_tick);
    return true;
}

static void read_keypoint(const NpLiveDevice *device, const npuprof_event *event)
{
    static const NpOpNames iteration = {.type = "na", .name = "keypoint_op"};
    uint32_t model = (uint32_t)event->keypoint.model;
    uint64_t key = np_map_key(device->id, model);
    if (event->keypoint.point == POINT_MODEL_START) {
        uint64_t *start_tick = np_map_put(&iterations, key);
        count_lost(!start_tick || *start_tick); /* The previous one's end is missing. */
        if (start_tick)
            *start_tick = event->tick;
    } else if (event->keypoint.point == POINT_MODEL_END) {
        uint64_t *start_tick = np_map_find(&iterations, key);
        if (!start_tick) /* It began before the subscription. */
            return;
        if (*start_tick && *start_tick <= event->tick)
            pass_on(device, (NpOpRecord){.model = model}, iteration, *start_tick, event->tick);
        else
            count_lost(1);
        *start_tick = 0;
    }
}

static void publish(void)
{
    sink->publish();
}

static const NpFeedOps ops = {
    .entry = read_entry,
    .publish = publish,
    .join = {.run = read_run, .keypoint = read_keypoint, .lost = count_lost},
};

NpFeed np_operators_feed = NP_FEED(&ops);

gboolean np_operators_start(const NpOperatorSink *new_sink, GError **error)
{
    sink = new_sink;
    if (!np_feed_start(&np_operators_feed, error))
        return FALSE;
    np_tap_add(&tap);
    return TRUE;
}

uint64_t np_operators_stop(void)
{
    np_tap_remove(&tap);
    np_feed_stop(&np_operators_feed);
    np_history_clear(&history);
    np_map_clear(&graphs);
    np_map_clear(&iterations);
    return atomic_exchange(&lost, 0);
}
