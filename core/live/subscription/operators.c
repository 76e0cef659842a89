#include "live/subscription/operators.h"

#include "collect/names.h"
#include "live/counters.h"
#include "live/subscription/outlet.h"

#include <npuprof/compat/acl/acl_prof.h>
#include <npuprof/compat/prof_common.h>

#define MOST_MODELS 65536
#define POINT_MODEL_START 0
#define POINT_MODEL_END 1

/* Past the activity feed's kinds, whose late entries may reach a consumer in the same place. */
enum {
    ENTRY_LAUNCH = NP_ENTRY_PRIVATE + 32,
    ENTRY_PAST,
    ENTRY_GRAPH
};

/* The state of the feed's operations. */
static const NpOperatorSink *sink;
static NpHistory *const history = &np_operators_feed.history;
static NpMap graphs = NP_MAP(uint32_t, MOST_MODELS); /* The graph id of each model. */
/* Start ticks, or 0 between iterations, by device and model. */
static NpMap iterations = NP_MAP(uint64_t, MOST_MODELS);
static _Atomic uint64_t lost; /* Only a counter: it guards no other data. */

static void record_entry(uint8_t kind, const void *payload, uint32_t size)
{
    np_outlets_wait_for_room();
    np_feed_record(&np_operators_feed, kind, payload, size);
}

static void record_launch(const NpLiveLaunch *launch)
{
    NpLiveLaunch entry = *launch;
    entry.wanted = launch->traits & NP_TYPE_KERNEL;
    record_entry(ENTRY_LAUNCH, &entry, sizeof entry);
}

static void record_past(const NpPastReport *report)
{
    if (report->kind == NP_PAST_MODEL || report->kind == NP_PAST_NODE ||
        report->kind == NP_PAST_OPERATOR)
        record_entry(ENTRY_PAST, report, sizeof *report);
}

static void record_graph(const struct MsprofGraphIdInfo *info)
{
    record_entry(ENTRY_GRAPH, info, sizeof *info);
}

static NpReportListener listener = {
    .launch = record_launch, .past = record_past, .graph = record_graph};

bool np_operators_recall_graphs(void)
{
    return np_reports_recall_graphs(&listener);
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
    if (entry->kind == ENTRY_PAST) {
        np_history_add(history, payload);
    } else if (entry->kind == ENTRY_GRAPH) {
        read_graph(payload);
    } else if (entry->kind == ENTRY_LAUNCH) {
        const NpLiveLaunch *launch = payload;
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

static NpOpNames names_of(const NpLiveLaunch *launch, const NpPastReport *node,
                          const NpPastReport *description)
{
    uint64_t bare_name = node ? node->node.name : launch->name;
    const char *name = np_name_lookup(description ? description->op.name : bare_name);
    const char *type = np_name_lookup(description ? description->op.type : launch->name);
    return (NpOpNames){.type = type ? type : "", .name = name ? name : ""};
}

/* False while they may still come. */
static bool add_counters(const NpLiveDevice *device, const NpLiveRun *run,
                         const NpPastReport *description, bool overdue, NpOpRecord *record)
{
    if (record->flag != ACL_SUBSCRIBE_OP || run->launch.traits & NP_TYPE_AI_CPU ||
        !(run->launch.traits & (NP_TYPE_KERNEL | NP_TYPE_SUBTASKS)))
        return true;
    uint32_t block_dim = description ? description->op.block_dim : 0;
    NpCoreWork work = {0};
    if (!np_live_counters_take(device->counters, run, block_dim, overdue, &work))
        return false;
    record->execution_time = work.time_ns;
    record->cube_fops = work.cube_operations;
    record->vector_fops = work.vector_operations;
    return true;
}

static bool read_run(const NpLiveDevice *device, const NpLiveRun *run, bool overdue)
{
    const NpLiveLaunch *launch = &run->launch;
    if (!(launch->traits & NP_TYPE_COMPUTES))
        return true;
    const NpPastReport *node =
        np_history_around(history, launch->thread, NP_PAST_NODE, launch->time);
    const NpPastReport *description =
        node ? np_history_first_in(history, NP_PAST_OPERATOR, node) : NULL;
    if (!description && !overdue &&
        !np_history_is_past(history, launch->thread, node ? node->end : launch->time))
        return false;
    /* Not an operator: a collective's task, for example. */
    if (!(launch->traits & NP_TYPE_KERNEL) && !description)
        return true;

    const NpPastReport *model =
        np_history_around(history, launch->thread, NP_PAST_MODEL, launch->time);
    NpOpNames names = names_of(launch, node, description);
    NpOpRecord record = {.model = model ? (uint32_t)model->model.id : NP_NO_MODEL,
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
    np_reports_add_listener(&listener);
    return TRUE;
}

uint64_t np_operators_stop(void)
{
    np_reports_remove_listener(&listener);
    np_feed_stop(&np_operators_feed);
    np_map_clear(&graphs);
    np_map_clear(&iterations);
    return atomic_exchange(&lost, 0);
}
