#include "analysis/analysis.h"

#include <inttypes.h>
#include <stdatomic.h>

#include "analysis/filter.h"
#include "analysis/join.h"
#include "base/error.h"
#include "capture/write/account.h"

/* It keeps every index within 32 bits. */
#define MAX_CAPTURE_GIB 32

/* The devices that are yet to be read. Any thread takes the next. */
typedef struct {
    NpDeviceReader *readers;
    uint32_t count;
    atomic_uint next; /* Relaxed: starting and joining the thread order all else. */
} DeviceQueue;

static bool is_wanted(const NpFilter *filter, uint32_t device)
{
    for (size_t i = 0; i < filter->device_count; i++)
        if (filter->devices[i] == device)
            return true;
    return filter->device_count == 0;
}

static NpDevice new_device(const NpFolder *folder)
{
    return (NpDevice){
        .id = (uint32_t)folder->device,
        .folder = folder,
        .tasks = g_new(NpTask, 1),
        .rated_mhz = (uint32_t)np_folder_info_number(folder, "aic_frequency"),
        .cube_cores = (uint32_t)np_folder_info_number(folder, "ai_core_num"),
        .vector_cores = (uint32_t)np_folder_info_number(folder, "aiv_num"),
        .collectives = g_array_new(FALSE, FALSE, sizeof(NpCollective)),
        .collective_tasks = g_array_new(FALSE, FALSE, sizeof(NpCollectiveTask)),
        .iterations = g_array_new(FALSE, FALSE, sizeof(NpIteration)),
        .iteration_spans = g_array_new(FALSE, FALSE, sizeof(NpSpan)),
        .frequencies = g_array_new(FALSE, FALSE, sizeof(NpFrequency)),
        .ai_cpu_kernels = g_array_new(FALSE, FALSE, sizeof(NpAiCpuKernel)),
        .earlier_tasks = g_array_new(FALSE, FALSE, sizeof(NpEarlierTask)),
    };
}

static NpProfile *new_profile(NpCapture *capture, const NpFilter *filter)
{
    NpProfile *profile = g_new(NpProfile, 1);
    *profile = (NpProfile){
        .capture = capture,
        .names = np_names_new(),
        .start_ns = capture->start_ns,
        .end_ns = capture->end_ns,
        .transfers = g_array_new(FALSE, FALSE, sizeof(NpTransfer)),
        .copies = g_array_new(FALSE, FALSE, sizeof(NpCopy)),
        .marks = g_array_new(FALSE, FALSE, sizeof(NpMark)),
        .logical_streams = g_hash_table_new(NULL, NULL),
        .devices = g_new(NpDevice, MAX(capture->devices->len, 1)),
    };
    for (guint i = 0; i < capture->devices->len; i++) {
        const NpFolder *folder = capture->devices->pdata[i];
        if (is_wanted(filter, (uint32_t)folder->device))
            profile->devices[profile->device_count++] = new_device(folder);
    }
    return profile;
}

void np_profile_free(NpProfile *profile)
{
    if (!profile)
        return;
    for (uint32_t i = 0; i < profile->device_count; i++) {
        NpDevice *device = &profile->devices[i];
        np_counters_free(device->counters);
        g_free(device->tasks);
        g_array_unref(device->collectives);
        g_array_unref(device->collective_tasks);
        g_array_unref(device->iterations);
        g_array_unref(device->iteration_spans);
        g_array_unref(device->frequencies);
        g_array_unref(device->ai_cpu_kernels);
        g_array_unref(device->earlier_tasks);
    }
    for (uint32_t i = 0; i < profile->thread_count; i++)
        g_free(profile->threads[i].calls);
    g_free(profile->devices);
    g_free(profile->threads);
    g_free(profile->apis);
    g_free(profile->infos);
    g_array_unref(profile->transfers);
    g_array_unref(profile->copies);
    g_array_unref(profile->marks);
    g_hash_table_unref(profile->logical_streams);
    np_names_free(profile->names);
    np_capture_free(profile->capture);
    g_free(profile);
}

static gboolean check_size(const NpCapture *capture, GError **error)
{
    uint64_t left = (uint64_t)MAX_CAPTURE_GIB << 30;
    for (guint i = 0; i < capture->completeness->tallies->len; i++) {
        const NpTally *tally = capture->completeness->tallies->pdata[i];
        if (tally->bytes > left)
            return np_fail(error, NP_ERROR_UNSUPPORTED,
                           "%s holds more than %d GiB of records; record a shorter time, or set "
                           "output.storage_limit",
                           capture->path, MAX_CAPTURE_GIB);
        left -= tally->bytes;
    }
    return TRUE;
}

static const NpPlugin *find_plugin(const NpCapture *capture, const NpAnalysisOptions *options)
{
    bool host_only = capture->devices->len == 0;
    if (host_only && capture->chip_id < 0)
        return NULL;
    g_autoptr(GError) error = NULL;
    const char *soc =
        np_folder_info(host_only ? capture->host : capture->devices->pdata[0], NP_INFO_SOC);
    const NpPlugin *plugin =
        np_registry_find_soc(options->plugins, soc, capture->chip_id, options->fallback, &error);
    if (!plugin && host_only)
        np_completeness_note(capture->completeness, "only the host was recorded: %s",
                             error->message);
    else if (!plugin)
        np_completeness_problem(capture->completeness, "only the host's side can be read: %s",
                                error->message);
    return plugin;
}

static bool can_read_device(const NpFolder *folder)
{
    if (folder->device_hz == 0)
        np_completeness_problem(
            folder->completeness,
            "%s/info.json.%d: no hwts_frequency, so the device's times have no unit", folder->name,
            folder->device);
    else if (!folder->device_anchored)
        np_completeness_problem(folder->completeness,
                                "%s: its clock has no anchor: durations are true, but its first "
                                "record is placed at the start of the capture",
                                folder->name);
    return folder->device_hz != 0;
}

static DeviceQueue queue_devices(NpProfile *profile, NpHost *host)
{
    bool wide_stream_ids = np_host_has_wide_stream_ids(host);
    DeviceQueue queue = {g_new(NpDeviceReader, profile->device_count)};
    for (uint32_t i = 0; profile->plugin && i < profile->device_count; i++)
        if (can_read_device(profile->devices[i].folder))
            queue.readers[queue.count++] =
                np_device_reader(&profile->devices[i], profile->plugin, wide_stream_ids);
    return queue;
}

static void *read_devices(void *user)
{
    DeviceQueue *queue = user;
    for (unsigned i;
         (i = atomic_fetch_add_explicit(&queue->next, 1, memory_order_relaxed)) < queue->count;)
        np_device_read(&queue->readers[i]);
    return NULL;
}

/* The two sides share nothing until the join, so a second thread reads the devices. */
static void read_and_join(NpProfile *profile, bool one_thread)
{
    NpHost *host =
        np_host_new(profile, profile->plugin ? np_plugin_decoder(profile->plugin)->traits : NULL);
    DeviceQueue queue = queue_devices(profile, host);
    GThread *helper = one_thread ? NULL : g_thread_try_new("devices", read_devices, &queue, NULL);
    np_host_read(host);
    read_devices(&queue);
    if (helper)
        g_thread_join(helper);

    NpJoin join = np_join(host);
    for (uint32_t i = 0; i < queue.count; i++) {
        np_join_device(&join, &queue.readers[i]);
        np_device_reader_clear(&queue.readers[i]);
    }
    np_join_account_for_absent_devices(&join);
    np_join_finish(&join);
    np_host_free(host);
    g_free(queue.readers);
}

static int64_t last_record_ns(const NpProfile *profile)
{
    int64_t last_ns = profile->start_ns;
    for (uint32_t t = 0; t < profile->thread_count; t++)
        for (uint32_t i = 0; i < profile->threads[t].call_count; i++)
            last_ns = MAX(last_ns, profile->threads[t].calls[i].end_ns);
    for (uint32_t d = 0; d < profile->device_count; d++)
        for (uint32_t i = 0; i < profile->devices[d].task_count; i++)
            last_ns = MAX(last_ns, profile->devices[d].tasks[i].end_ns);
    for (guint i = 0; i < profile->marks->len; i++)
        last_ns = MAX(last_ns, g_array_index(profile->marks, NpMark, i).end_ns);
    return last_ns;
}

NpProfile *np_analyse(NpCapture *capture, const NpAnalysisOptions *options, GError **error)
{
    g_autoptr(NpProfile) profile = new_profile(capture, &options->filter);
    if (!check_size(capture, error))
        return NULL;
    if (options->filter.device_count > 0 && profile->device_count == 0)
        np_completeness_note(capture->completeness,
                             "it has none of the devices that were asked for");
    capture->progress = (NpReadProgress){options->progress, options->user};
    profile->plugin = find_plugin(capture, options);
    read_and_join(profile, options->one_thread);
    if (profile->end_ns == 0)
        profile->end_ns = last_record_ns(profile);
    np_completeness_sort(capture->completeness);
    if (!np_profile_filter(profile, &options->filter, error))
        return NULL;
    return g_steal_pointer(&profile);
}
