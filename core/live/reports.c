#include "live/reports.h"

#include "analysis/rules/calls.h"
#include "capture/layouts.h"
#include "collect/descriptions.h"
#include "collect/names.h"
#include "collect/record.h"

#include <glib.h>

#define CACHED_TYPES 256

/* Every listener that was ever added. Reports walk the list without a lock. */
static struct {
    _Alignas(64) NpReportListener *_Atomic first; /* On a cache line that nobody else writes. */
} listeners;

/* The runtime reports it before its first task. The pool orders it before that task's records. */
static atomic_bool wide_stream_ids;

/* What a report holds for the listeners. Each pointer may be NULL. */
typedef struct {
    const struct MsprofApi *call;
    const struct MsprofGraphIdInfo *graph;
    bool is_launch;
    bool is_past;
    union {
        NpLiveLaunch launch;
        NpPastReport past;
    };
} Parsed;

/* A name never moves, so a word of the cache holds the low bits of its address, and its traits. */
static uint16_t traits_of(uint32_t number, const char *name)
{
    static _Atomic uint64_t cache[CACHED_TYPES];
    _Atomic uint64_t *slot = &cache[number % CACHED_TYPES];
    uint64_t tag = (uint64_t)(uintptr_t)name << 16;
    uint64_t word = atomic_load_explicit(slot, memory_order_relaxed);
    if ((word ^ tag) > UINT16_MAX) {
        word = tag | np_task_type(name).traits;
        atomic_store_explicit(slot, word, memory_order_relaxed);
    }
    return (uint16_t)word;
}

static void parse_track(const NpTrackRecord *record, bool aging, Parsed *parsed)
{
    uint32_t number = (uint32_t)record->track.taskType;
    const char *type = np_type_lookup(MSPROF_REPORT_RUNTIME_LEVEL, number);
    if (!type)
        type = np_task_type_default_name(number) ?: "";
    parsed->is_launch = record->track.deviceId < MSPROF_MAX_DEV_NUM;
    parsed->launch = (NpLiveLaunch){
        .time = record->header.ticks,
        .name = np_track_kernel_name(record),
        .type = type,
        .thread = record->header.thread,
        .task = record->track.taskId,
        .stream = record->track.streamId,
        .traits = traits_of(number, type),
        .device = (uint8_t)record->track.deviceId,
        .repeats = !aging,
    };
}

static NpPastReport *add_description(const NpRecordHeader *header, NpPastKind kind, bool aging,
                                     Parsed *parsed)
{
    parsed->is_past = true;
    parsed->past = (NpPastReport){header->ticks, header->ticks, header->thread, kind, !aging};
    return &parsed->past;
}

static G_GNUC_NO_INLINE void parse_compact(const void *record, bool aging, Parsed *parsed)
{
    const NpRecordHeader *header = record;
    if (header->level == MSPROF_REPORT_RUNTIME_LEVEL) {
        if (header->type == NP_TRACK_TYPE)
            parse_track(record, aging, parsed);
        else if (header->type == NP_STREAM_SPEC_TYPE)
            wide_stream_ids = ((const NpStreamSpecRecord *)record)->info.expandStatus == 1;
    } else if (header->level != MSPROF_REPORT_NODE_LEVEL) {
        return;
    } else if (header->type == MSPROF_REPORT_NODE_BASIC_INFO_TYPE) {
        const NpBasicInfoRecord *basic = record;
        NpPastReport *past = add_description(header, NP_PAST_OPERATOR, aging, parsed);
        past->op.name = basic->info.opName;
        past->op.type = basic->info.opType;
        past->op.block_dim = basic->info.blockDim;
    } else if (header->type == MSPROF_REPORT_NODE_HCCL_OP_INFO_TYPE) {
        const NpCollectiveRecord *collective = record;
        NpPastReport *past = add_description(header, NP_PAST_COLLECTIVE, aging, parsed);
        past->collective.count = collective->info.count;
        past->collective.algorithm = collective->info.algType;
        past->collective.group = collective->info.groupName;
        past->collective.data_type = collective->info.dataType;
    }
}

static void parse_call(const struct MsprofApi *call, bool aging, Parsed *parsed)
{
    parsed->call = call;
    NpPastKind kind;
    if (call->level == MSPROF_REPORT_NODE_LEVEL && call->type == MSPROF_REPORT_NODE_LAUNCH_TYPE)
        kind = NP_PAST_NODE;
    else if (call->level == MSPROF_REPORT_HCCL_NODE_LEVEL)
        kind = np_is_master_call(call->type, np_type_lookup(call->level, call->type))
                   ? NP_PAST_MASTER_CALL
                   : NP_PAST_SLAVE_CALL;
    else if (call->level == MSPROF_REPORT_MODEL_LEVEL &&
             (call->type == MSPROF_REPORT_MODEL_LOAD_TYPE ||
              call->type == MSPROF_REPORT_MODEL_EXECUTE_TYPE))
        kind = NP_PAST_MODEL;
    else
        return;
    parsed->is_past = true;
    parsed->past = (NpPastReport){call->beginTime, call->endTime,
                                  call->threadId,  kind,
                                  !aging,          .node = {.name = call->itemId}};
    if (kind == NP_PAST_MODEL)
        parsed->past.model.call_type = call->type;
}

static inline void parse(NpEntryKind kind, bool aging, const void *record, Parsed *parsed)
{
    parsed->call = NULL;
    parsed->graph = NULL;
    parsed->is_launch = parsed->is_past = false;
    const struct MsprofAdditionalInfo *additional = record;
    if (kind == NP_ENTRY_API)
        parse_call(record, aging, parsed);
    else if (kind == NP_ENTRY_COMPACT)
        parse_compact(record, aging, parsed);
    else if (kind == NP_ENTRY_ADDITIONAL && additional->level == MSPROF_REPORT_MODEL_LEVEL &&
             additional->type == MSPROF_REPORT_MODEL_GRAPH_ID_MAP_TYPE)
        parsed->graph = (const void *)additional->data;
}

static inline void show(const NpReportListener *listener, const Parsed *parsed, bool recalled)
{
    if (parsed->call && listener->call)
        listener->call(parsed->call, recalled);
    if (parsed->is_launch)
        listener->launch(&parsed->launch);
    else if (parsed->is_past)
        listener->past(&parsed->past);
    else if (parsed->graph && listener->graph)
        listener->graph(parsed->graph);
}

static void see_report(NpEntryKind kind, bool aging, const void *record,
                       uint32_t size G_GNUC_UNUSED)
{
    Parsed parsed;
    parse(kind, aging, record, &parsed);
    for (const NpReportListener *each = listeners.first; each; each = each->next)
        if (each->active)
            show(each, &parsed, false);
}

static void set_listener(NpReportListener *listener, bool active)
{
    static _Alignas(64) NpTap tap = {.see = see_report};
    listener->active = active;
    NpReportListener *_Atomic *link = &listeners.first;
    while (*link && *link != listener)
        link = &(*link)->next;
    *link = listener;

    bool any = false;
    for (const NpReportListener *each = listeners.first; each; each = each->next)
        any = any || each->active;
    (any ? np_tap_add : np_tap_remove)(&tap);
}

void np_reports_add_listener(NpReportListener *listener)
{
    set_listener(listener, true);
}

void np_reports_remove_listener(NpReportListener *listener)
{
    set_listener(listener, false);
}

static void recall_report(void *listener, NpEntryKind kind, const void *record,
                          uint32_t size G_GNUC_UNUSED)
{
    Parsed parsed;
    parse(kind, false, record, &parsed);
    show(listener, &parsed, true);
}

bool np_reports_recall_graphs(NpReportListener *listener)
{
    return np_descriptions_replay(recall_report, listener);
}

bool np_reports_have_wide_stream_ids(void)
{
    return wide_stream_ids;
}
