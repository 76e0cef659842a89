#include "live/activity/assembly.h"

#include "collect/names.h"

static void read_call(const NpCallEntry *call)
{
    const char *name = call->level == MSPROF_REPORT_NODE_LEVEL
                           ? np_name_lookup(call->item)
                           : np_type_lookup(call->level, call->type);
    for (uint32_t kinds = call->kinds; kinds && name && *name; kinds &= kinds - 1) {
        msptiActivityApi *record = np_assembly_new_record(sizeof *record);
        record->kind = __builtin_ctz(kinds);
        record->start = np_assembly_unix_ns(call->begin);
        record->end = np_assembly_unix_ns(call->end);
        record->pt.processId = np_assembly_process_id();
        record->pt.threadId = call->reported_thread;
        record->correlationId = call->correlation;
        record->name = name;
    }
}

static void read_launch(const NpLiveLaunch *launch)
{
    if (launch->communicates)
        np_collectives_add_launch(launch);
    np_feed_add_launch(&np_activity_feed, launch);
}

static void read_record(const NpRecordEntry *entry)
{
    size_t size = np_activity_record_size(&entry->record);
    void *record = memcpy(np_assembly_new_record(size), &entry->record, size);
    if (entry->record.any.kind == MSPTI_ACTIVITY_KIND_MEMORY) {
        msptiActivityMemory *memory = record;
        memory->start = np_assembly_unix_ns(memory->start);
        memory->end = np_assembly_unix_ns(memory->end);
        memory->processId = np_assembly_process_id();
    } else if (entry->record.any.kind == MSPTI_ACTIVITY_KIND_MEMSET) {
        msptiActivityMemset *set = record;
        set->start = np_assembly_unix_ns(set->start);
        set->end = np_assembly_unix_ns(set->end);
    } else if (entry->record.any.kind == MSPTI_ACTIVITY_KIND_MEMCPY) {
        msptiActivityMemcpy *copy = record;
        copy->start = np_assembly_unix_ns(copy->start);
        copy->end = np_assembly_unix_ns(copy->end);
    }
}

void np_assembly_read(const NpEntry *entry)
{
    const void *payload = np_entry_payload(entry);
    switch (entry->kind) {
    case NP_ENTRY_MARK:
        np_markers_add(payload, entry->size - offsetof(NpMarkEntry, text));
        break;
    case NP_ENTRY_CALL:
        read_call(payload);
        break;
    case NP_ENTRY_LAUNCH:
        read_launch(&((const NpLaunchEntry *)payload)->launch);
        break;
    case NP_ENTRY_PAST:
        np_collectives_add_report(&((const NpPastEntry *)payload)->report);
        break;
    case NP_ENTRY_HCCL:
        np_markers_add_hccl(payload);
        break;
    case NP_ENTRY_RECORD:
        read_record(payload);
        break;
    default:
        break;
    }
}

static void add_kernel(const NpLiveDevice *device, const NpLiveRun *run)
{
    msptiActivityKernel *record = np_assembly_new_record(sizeof *record);
    record->kind = MSPTI_ACTIVITY_KIND_KERNEL;
    record->start = (uint64_t)np_timebase_ns(&device->clock, run->start_tick);
    record->end = (uint64_t)np_timebase_ns(&device->clock, run->end_tick);
    record->ds.deviceId = device->id;
    record->ds.streamId = run->launch.stream;
    record->correlationId = run->launch.correlation;
    record->type = run->launch.type;
    record->name = np_assembly_name(run->launch.name);
}

bool np_assembly_read_run(const NpLiveDevice *device, const NpLiveRun *run, bool overdue)
{
    const NpLiveLaunch *launch = &run->launch;
    bool wanted = launch->wanted;
    bool communication = launch->communicates;
    if (launch->repeats) { /* A replay makes no call of its own, so it goes by the present. */
        uint32_t kinds = np_activity_kinds();
        wanted = launch->traits & NP_TYPE_KERNEL && (kinds & NP_KIND(KERNEL));
        communication = communication && (kinds & NP_KIND(COMMUNICATION));
    }
    if (communication && !np_collectives_add_run(device, run) && !(wanted && overdue))
        return false;
    if (wanted)
        add_kernel(device, run);
    return true;
}
