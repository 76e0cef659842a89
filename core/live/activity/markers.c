#include "live/activity/assembly.h"

#include "base/map.h"
#include "control/runtime.h"
#include "live/activity/delivery.h"

#define MOST_OPEN (1 << 20)
#define WITH_DEVICE(flag) ((flag) << 3)

/* The keypoints that a mark or a range on a stream has yet to give. */
typedef struct {
    msptiActivityFlag next;
    uint8_t awaited;
    bool closed; /* No more will be awaited. */
    uint64_t start_ns;
} DeviceMarker;

typedef struct {
    NpHcclEntry call;
    uint64_t start_tick;
    bool started;
} HcclRange;

/* These three maps are keyed by the mark's id. */
static NpMap open_ranges = NP_MAP(uint64_t, MOST_OPEN); /* The Unix time of the start. */
static NpMap device_markers = NP_MAP(DeviceMarker, MOST_OPEN);
static NpMap hccl_ranges = NP_MAP(HcclRange, MOST_OPEN);

bool np_markers_is_open(uint64_t id)
{
    return np_map_find(&open_ranges, id) != NULL;
}

static msptiActivityMarker *new_marker(msptiActivityFlag flag, uint64_t id, uint64_t time_ns)
{
    msptiActivityMarker *record = np_assembly_new_record(sizeof *record);
    record->kind = MSPTI_ACTIVITY_KIND_MARKER;
    record->flag = flag;
    record->timestamp = time_ns;
    record->id = id;
    record->name = record->domain = "";
    return record;
}

static msptiActivityMarker *new_host_marker(const NpMarkEntry *mark, msptiActivityFlag flag,
                                            uint64_t time_ns)
{
    msptiActivityMarker *record =
        new_marker(mark->on_stream ? WITH_DEVICE(flag) : flag, mark->id, time_ns);
    record->sourceKind = MSPTI_ACTIVITY_SOURCE_KIND_HOST;
    record->objectId.pt.processId = np_assembly_process_id();
    record->objectId.pt.threadId = mark->thread;
    return record;
}

static void add_end(const NpMarkEntry *mark)
{
    uint64_t *start_ns = np_map_find(&open_ranges, mark->id);
    if (!start_ns)
        return;
    /* The clock may have been set since the start. */
    uint64_t end_ns = np_assembly_unix_ns(mark->time);
    if (!mark->hidden)
        new_host_marker(mark, MSPTI_ACTIVITY_FLAG_MARKER_END, MAX(end_ns, *start_ns));
    np_map_remove(&open_ranges, start_ns);

    DeviceMarker *marker = mark->on_stream ? np_map_find(&device_markers, mark->id) : NULL;
    if (!marker)
        return;
    marker->closed = true;
    marker->awaited += !mark->hidden;
    if (!marker->awaited)
        np_map_remove(&device_markers, marker);
}

static void await_device_marker(uint64_t id, msptiActivityFlag flag, bool closed)
{
    DeviceMarker *marker = np_map_put(&device_markers, id);
    if (marker)
        *marker = (DeviceMarker){.next = WITH_DEVICE(flag), .awaited = 1, .closed = closed};
    else
        np_delivery_lose(closed ? 1 : 2);
}

void np_markers_add(const NpMarkEntry *mark, size_t text_length)
{
    if (mark->kind == NPUPROF_MARK_END) {
        add_end(mark);
        return;
    }
    bool instant = mark->kind == NPUPROF_MARK_INSTANT;
    const char *text = np_text_keep(mark->text, text_length);
    uint64_t *start_ns = text && !instant ? np_map_put(&open_ranges, mark->id) : NULL;
    if (!text || (!instant && !start_ns)) {
        np_delivery_lose((instant ? 1 : 2) << mark->on_stream);
        return;
    }
    msptiActivityFlag flag =
        instant ? MSPTI_ACTIVITY_FLAG_MARKER_INSTANTANEOUS : MSPTI_ACTIVITY_FLAG_MARKER_START;
    msptiActivityMarker *record = new_host_marker(mark, flag, np_assembly_unix_ns(mark->time));
    record->name = text;
    record->domain = mark->domain;
    if (start_ns)
        *start_ns = record->timestamp;
    if (mark->on_stream)
        await_device_marker(mark->id, flag, instant);
}

static void add_device_marker(DeviceMarker *marker, const NpLiveDevice *device,
                              const npuprof_event *event)
{
    uint64_t time_ns = (uint64_t)np_timebase_ns(&device->clock, event->tick);
    msptiActivityMarker *record =
        new_marker(marker->next, event->keypoint.index, MAX(time_ns, marker->start_ns));
    record->sourceKind = MSPTI_ACTIVITY_SOURCE_KIND_DEVICE;
    record->objectId.ds.deviceId = device->id;
    record->objectId.ds.streamId = event->stream;
    marker->next = MSPTI_ACTIVITY_FLAG_MARKER_END_WITH_DEVICE;
    marker->start_ns = time_ns;
    if (!--marker->awaited && marker->closed)
        np_map_remove(&device_markers, marker);
}

void np_markers_add_hccl(const NpHcclEntry *call)
{
    HcclRange *range = np_map_put(&hccl_ranges, call->id);
    if (range)
        range->call = *call;
    else
        np_delivery_lose(1);
}

static void add_hccl_edge(HcclRange *range, const NpLiveDevice *device, const npuprof_event *event)
{
    if (!range->started) {
        range->started = true;
        range->start_tick = event->tick;
        return;
    }
    msptiActivityHccl *record = np_assembly_new_record(sizeof *record);
    record->kind = MSPTI_ACTIVITY_KIND_HCCL;
    record->start = (uint64_t)np_timebase_ns(&device->clock, range->start_tick);
    record->end = (uint64_t)np_timebase_ns(&device->clock, event->tick);
    record->ds.deviceId = device->id;
    record->ds.streamId = event->stream;
    if (record->end > record->start)
        record->bandWidth = (double)range->call.bytes / (double)(record->end - record->start);
    record->name = range->call.function;
    record->commName = np_assembly_name(range->call.group);
    np_map_remove(&hccl_ranges, range);
}

void np_markers_add_keypoint(const NpLiveDevice *device, const npuprof_event *event)
{
    if (event->keypoint.point != NP_TAG_MARK && event->keypoint.point != NP_TAG_RANGE)
        return;
    DeviceMarker *marker = np_map_find(&device_markers, event->keypoint.index);
    HcclRange *range = np_map_find(&hccl_ranges, event->keypoint.index);
    if (marker && marker->awaited)
        add_device_marker(marker, device, event);
    else if (range)
        add_hccl_edge(range, device, event);
}

void np_markers_reset(void)
{
    size_t cursor = 0;
    for (const DeviceMarker *marker; (marker = np_map_next(&device_markers, &cursor));)
        np_delivery_lose(marker->awaited);
    np_delivery_lose(hccl_ranges.count);
    np_map_clear(&open_ranges);
    np_map_clear(&device_markers);
    np_map_clear(&hccl_ranges);
}
