#include "analysis/device.h"

#include "analysis/sort.h"
#include "capture/read/stream.h"

NpDeviceReader np_device_reader(NpDevice *device, const NpPlugin *plugin, bool wide_stream_ids)
{
    const NpFolder *folder = device->folder;
    return (NpDeviceReader){
        .device = device,
        .plugin = plugin,
        .traits = np_plugin_decoder(plugin)->traits,
        .wide_stream_ids = wide_stream_ids,
        .clock = {folder->device_clock, folder->device_anchored, folder->start_ns},
        .logged = {INT64_MAX, INT64_MIN},
        .lost_edges = {INT64_MAX, INT64_MIN},
        .types = np_row_set(sizeof(NpDeviceType), offsetof(NpDeviceType, name_in_profile)),
        .batches = np_batches(),
        .keypoints = g_array_new(FALSE, FALSE, sizeof(NpKeypoint)),
        .block_counts = np_links_new(),
    };
}

void np_device_reader_clear(NpDeviceReader *reader)
{
    np_row_set_clear(&reader->types);
    np_batches_clear(&reader->batches);
    g_array_unref(reader->keypoints);
    g_array_unref(reader->block_counts);
}

uint32_t np_device_find_task(const NpDeviceReader *reader, NpTaskKey key, int64_t time_ns)
{
    NpKeyGroup group = np_key_index_find(&reader->index, key);
    uint32_t count =
        np_key_group_count_up_to(group, reader->device->tasks, sizeof(NpTask), time_ns);
    return count > 0 ? group.items[count - 1] : NP_NONE;
}

static const char *read_track(const npuprof_event *event, void *user)
{
    NpDeviceReader *reader = user;
    int64_t time_ns;
    if (!np_record_time(&reader->clock, event->tick, &time_ns))
        return NP_BAD_TIME;
    if (event->kind == NPUPROF_EVENT_KEYPOINT) {
        NpKeypoint keypoint = {time_ns, event->keypoint, event->stream, event->task};
        g_array_append_val(reader->keypoints, keypoint);
    } else if (event->kind == NPUPROF_EVENT_FLIP) {
        np_batches_add_flip(&reader->batches,
                            (NpFlip){time_ns, event->stream, event->task,
                                     event->flip.count == NPUPROF_STREAM_DESTROYED});
    } else if (event->kind == NPUPROF_EVENT_BLOCK_COUNT) {
        np_links_add(reader->block_counts,
                     (NpLink){event->stream, event->task, time_ns,
                              (uint32_t)event->blocks.mix_ratio << 16 | event->blocks.count});
    }
    return NULL;
}

static const char *read_frequency(const npuprof_event *event, void *user)
{
    NpDeviceReader *reader = user;
    if (event->kind == NPUPROF_EVENT_FREQUENCY && event->frequency.mhz > 0) {
        NpFrequency change = {.mhz = event->frequency.mhz};
        /* An entry may be as old as the device's boot. */
        if (!np_record_time(&reader->clock, event->tick, &change.time_ns))
            change.time_ns = reader->clock.start_ns;
        g_array_append_val(reader->device->frequencies, change);
    }
    return NULL;
}

/* Of the entries from before the device's clock was read, the last gives the starting value. */
static void read_frequencies(NpDeviceReader *reader)
{
    GArray *changes = reader->device->frequencies;
    NpFrequency first = {reader->clock.start_ns, reader->device->rated_mhz};
    np_device_decode(reader, NPUPROF_STREAM_FREQUENCY, read_frequency, reader);
    np_sort_array(changes, np_is_earlier);
    int64_t anchor_ns = MAX(np_record_timebase(&reader->clock).unix_ns, first.time_ns);
    guint old = 0;
    while (old < changes->len && g_array_index(changes, NpFrequency, old).time_ns <= anchor_ns)
        first.mhz = g_array_index(changes, NpFrequency, old++).mhz;
    if (old > 0) {
        g_array_remove_range(changes, 0, old - 1);
        g_array_index(changes, NpFrequency, 0).time_ns = anchor_ns;
    }
    if (first.mhz > 0)
        g_array_prepend_val(changes, first);
}

static const char *read_ai_cpu_kernel(const npuprof_event *event, void *user)
{
    NpDeviceReader *reader = user;
    if (event->kind != NPUPROF_EVENT_AICPU_KERNEL)
        return NULL;
    NpTimebase durations = np_timebase(0, 0, reader->device->folder->device_hz);
    NpAiCpuKernel kernel = {
        .compute_ns = event->aicpu.compute_us * NP_NS_PER_US,
        .copy_ns = event->aicpu.copy_us * NP_NS_PER_US,
        .dispatch_ns = event->aicpu.dispatch_us * NP_NS_PER_US,
        .total_ns = np_timebase_ns(&durations, event->aicpu.total_ticks),
        .stream = event->stream,
        .id = event->task,
    };
    if (!np_record_time(&reader->clock, event->tick, &kernel.start_ns) ||
        !np_record_time(&reader->clock, event->aicpu.end_tick, &kernel.end_ns))
        return NP_BAD_TIME;
    uint32_t stream = reader->traits->device_wide_task_ids ? NPUPROF_NO_STREAM : kernel.stream;
    kernel.task =
        np_device_find_task(reader, (NpTaskKey){stream, kernel.id, NP_NONE}, kernel.end_ns);
    if (kernel.task != NP_NONE && reader->device->tasks[kernel.task].end_ns < kernel.start_ns)
        kernel.task = NP_NONE;
    g_array_append_val(reader->device->ai_cpu_kernels, kernel);
    return NULL;
}

static void assign_batches_and_parents(NpDeviceReader *reader)
{
    NpTask *tasks = reader->device->tasks;
    np_batches_close(&reader->batches);
    for (uint32_t i = reader->device->task_count; i-- > 0;) {
        NpTask *task = &tasks[i];
        task->batch =
            np_batches_step_back(&reader->batches, task->stream, task->id, task->start_ns);
        if (task->context == NP_NONE)
            continue;
        uint32_t parent = np_device_find_task(reader, (NpTaskKey){task->stream, task->id, NP_NONE},
                                              task->start_ns);
        if (parent != NP_NONE && task->start_ns <= tasks[parent].end_ns)
            tasks[parent].parent = true;
    }
}

void np_device_read(NpDeviceReader *reader)
{
    NpDevice *device = reader->device;
    np_device_read_tasks(reader);
    reader->index = np_key_index(device->tasks ? &device->tasks->stream : NULL, sizeof(NpTask),
                                 device->task_count);
    reader->lost_flips =
        np_stream_has_losses(np_device_decode(reader, NPUPROF_STREAM_TRACK, read_track, reader));
    np_sort_array(reader->keypoints, np_is_earlier);
    np_links_sort(reader->block_counts);
    assign_batches_and_parents(reader);
    np_device_read_counters(reader);
    read_frequencies(reader);
    np_device_decode(reader, NPUPROF_STREAM_AICPU, read_ai_cpu_kernel, reader);
    np_sort_array(device->ai_cpu_kernels, np_is_earlier);
    np_key_index_clear(&reader->index);
    np_device_find_iterations(device, reader->keypoints);
}
