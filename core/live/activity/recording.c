/* On the program's threads: decides what is wanted at the time of the call, and copies it. */
#include "live/activity/entries.h"

#include "collect/names.h"
#include "control/runtime.h"
#include "control/thread-id.h"
#include "live/activity/delivery.h"
#include "marks/mstx.h"

#define DEVICE_KINDS (NP_KIND(KERNEL) | NP_KIND(COMMUNICATION))

static atomic_bool hidden_domains[NPUPROF_MARK_DOMAIN_MAX]; /* They guard no other data. */

/* A communication call has come since the thread's last node launch. */
static _Thread_local bool communicating;

static uint32_t kinds_of_call(const struct MsprofApi *call, uint32_t kinds)
{
    switch (call->level) {
    case MSPROF_REPORT_RUNTIME_LEVEL:
        return kinds & NP_KIND(RUNTIME_API);
    case MSPROF_REPORT_ACL_LEVEL:
        return kinds & NP_KIND(ACL_API);
    case MSPROF_REPORT_HCCL_NODE_LEVEL:
        communicating = true;
        return 0;
    case MSPROF_REPORT_NODE_LEVEL:
        if (call->type == MSPROF_REPORT_NODE_LAUNCH_TYPE) {
            if (communicating && (kinds & NP_KIND(COMMUNICATION)))
                np_activity_new_correlation();
            communicating = false;
        }
        return kinds & (NP_KIND(API) | NP_KIND(NODE_API));
    default:
        return 0;
    }
}

/* A recalled call was made before the client asked, so it only serves to find collectives. */
static void record_call(const struct MsprofApi *call, bool recalled)
{
    if (call->endTime == MSPROF_EVENT_FLAG)
        return;
    uint32_t kinds = kinds_of_call(call, np_activity_kinds());
    if (!kinds || recalled)
        return;
    NpCallEntry entry = {.thread = np_current_thread_id(),
                         .reported_thread = call->threadId,
                         .type = call->type,
                         .level = call->level,
                         .kinds = kinds,
                         .begin = call->beginTime,
                         .end = call->endTime,
                         .item = call->itemId,
                         .correlation = np_activity_last_correlation()};
    np_activity_record(NP_ENTRY_CALL, &entry, sizeof entry);
}

/* Unwanted launches are passed on too, or their tasks would hold the others up. */
static void record_launch(const NpLiveLaunch *launch)
{
    uint32_t kinds = np_activity_kinds();
    if (!(kinds & DEVICE_KINDS) && !np_activity_gate.uses_devices)
        return;
    NpLaunchEntry entry = {np_current_thread_id(), *launch};
    entry.launch.wanted = launch->traits & NP_TYPE_KERNEL && kinds & NP_KIND(KERNEL);
    entry.launch.communicates =
        kinds & NP_KIND(COMMUNICATION) && !(launch->traits & (NP_TYPE_MAINTENANCE | NP_TYPE_FLIP));
    if (entry.launch.wanted)
        entry.launch.correlation = np_activity_new_correlation();
    np_activity_record(NP_ENTRY_LAUNCH, &entry, sizeof entry);
}

static void record_past(const NpPastReport *report)
{
    if (!(np_activity_kinds() & NP_KIND(COMMUNICATION)) || report->kind == NP_PAST_MODEL ||
        report->kind == NP_PAST_OPERATOR)
        return;
    NpPastEntry entry = {np_current_thread_id(), *report};
    if (report->kind == NP_PAST_NODE)
        entry.report.node.correlation = np_activity_last_correlation();
    np_activity_record(NP_ENTRY_PAST, &entry, sizeof entry);
}

NpReportListener np_activity_listener = {
    .call = record_call, .launch = record_launch, .past = record_past};

bool np_activity_set_domain(const char *name, bool enabled)
{
    const npuprof_mark_domain *domain = np_mstx_domain(name);
    if (domain)
        hidden_domains[domain->index] = !enabled;
    return domain != NULL;
}

/* Never inside a UTF-8 character, which Python would refuse. */
static size_t kept_length(const npuprof_mark *mark)
{
    if (mark->length <= NP_MARKER_TEXT_MAX)
        return mark->length;
    size_t length = NP_MARKER_TEXT_MAX;
    while (length > NP_MARKER_TEXT_MAX - 3 && (mark->message[length] & 0xC0) == 0x80)
        length--;
    return length;
}

static inline void fill_mark(NpMarkEntry *entry, const npuprof_mark *mark, size_t length,
                             bool wanted)
{
    uint32_t thread = mark->kind == NPUPROF_MARK_END ? np_current_thread_id() : mark->thread;
    entry->thread = thread;
    entry->kind = mark->kind;
    entry->on_stream = mark->stream != NULL;
    entry->hidden = !wanted;
    entry->started_apart = thread != mark->thread;
    entry->time = mark->time;
    entry->id = mark->id;
    entry->domain = mark->domain->name;
    __asm__("" : "+r"(length)); /* Knowing a bound, GCC copies with a slow string instruction. */
    memcpy(entry->text, mark->message, length);
}

bool np_activity_mark(const npuprof_mark *mark)
{
    bool is_end = mark->kind == NPUPROF_MARK_END;
    bool wanted = (np_activity_kinds() & NP_KIND(MARKER)) && !hidden_domains[mark->domain->index];
    if (!wanted && !is_end)
        return false;
    if (mark->stream && !np_activity_gate.uses_devices)
        np_activity_gate.uses_devices = true;

    np_delivery_throttle();
    size_t length = is_end ? 0 : kept_length(mark);
    uint32_t size = offsetof(NpMarkEntry, text) + length;
    NpAudience audience = np_feed_audience(&np_activity_feed);
    NpLane *lane = np_own_lane();
    NpMarkEntry *entry = audience ? np_record_place(lane, size) : NULL;
    if (entry) {
        fill_mark(entry, mark, length, wanted);
        np_lane_commit(lane, (NpEntry){size, NP_ENTRY_MARK, true, audience});
    } else {
        NpMarkEntry copy;
        fill_mark(&copy, mark, length, wanted);
        np_feed_record(&np_activity_feed, NP_ENTRY_MARK, &copy, size);
    }
    return wanted;
}

void np_activity_record_memory(const msptiActivityMemory *record)
{
    NpRecordEntry entry = {np_current_thread_id(), {.memory = *record}};
    np_activity_record(NP_ENTRY_RECORD, &entry, sizeof entry);
}

void np_activity_record_memset(const msptiActivityMemset *record)
{
    NpRecordEntry entry = {np_current_thread_id(), {.set = *record}};
    np_activity_record(NP_ENTRY_RECORD, &entry, sizeof entry);
}

void np_activity_record_memcpy(const msptiActivityMemcpy *record)
{
    NpRecordEntry entry = {np_current_thread_id(), {.copy = *record}};
    np_activity_record(NP_ENTRY_RECORD, &entry, sizeof entry);
}

uint64_t np_activity_begin_hccl(const char *function, const char *group, uint64_t bytes,
                                void *stream)
{
    np_activity_gate.uses_devices = true;
    NpHcclEntry entry = {.thread = np_current_thread_id(),
                         .id = np_mstx_next_id(),
                         .bytes = bytes,
                         .group = np_name_intern(group, strlen(group)),
                         .function = function};
    np_activity_record(NP_ENTRY_HCCL, &entry, sizeof entry);
    return np_runtime_keypoint(entry.id, NP_TAG_RANGE, stream) ? entry.id : 0;
}

void np_activity_end_hccl(uint64_t id, void *stream)
{
    if (id)
        np_runtime_keypoint(id, NP_TAG_RANGE, stream);
}
