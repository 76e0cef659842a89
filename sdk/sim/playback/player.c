/* Makes the simulator the machine of a capture, and runs the capture's session again. */
#include "player.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/log.h"
#include "capture/read/capture.h"
#include "capture/read/folder.h"
#include "capture/write/files.h"
#include "capture/write/metadata.h"
#include "config/vendor.h"
#include "plugin/registry.h"

#include <npuprof/sim/control.h>
#include <npuprof/sim/playback.h>
#include <prof_api.h>

/* The new capture begins a little after the epoch, and its first record must come later still. */
#define LEAD_NS (NP_NS_PER_S / 10)

static uint32_t at_least_one(const NpFolder *folder, const char *key)
{
    uint64_t number = np_folder_info_number(folder, key);
    return CLAMP(number, 1, UINT16_MAX);
}

/* The Unix time that the simulator's epoch stands for. */
static int64_t epoch_ns(const NpCapture *capture)
{
    return capture->start_ns - LEAD_NS;
}

static gboolean imitate(const NpCapture *capture, GError **error)
{
    if (capture->devices->len == 0)
        return np_fail(error, NP_ERROR_UNSUPPORTED, "it has no device folder");
    const NpFolder *first = capture->devices->pdata[0];
    SimOriginal original = {
        .chip_id = capture->chip_id,
        .api_version = np_folder_info_number(first, "drvVersion"),
        .counter_khz = (first->device_hz + 500) / 1000,
        .cube_cores = at_least_one(first, "ai_core_num"),
        .vector_cores = np_folder_info_number(first, "aiv_num"),
        .mhz = at_least_one(first, "aic_frequency"),
    };
    for (guint i = 0; i < capture->devices->len; i++) {
        const NpFolder *device = capture->devices->pdata[i];
        if (MAX(i, (guint)device->device) >= PROF_DEVICE_MAX || !device->device_hz ||
            !device->device_anchored)
            return np_fail(error, NP_ERROR_INVALID, "%s has no usable id or clock", device->name);
        __int128 ahead_ns = (__int128)device->device_clock.unix_ns - epoch_ns(capture);
        original.ids[original.device_count] = device->device;
        original.monotonic_at_epoch[original.device_count] =
            MAX(device->sampler_clock.ticks - ahead_ns, 0);
        original.ticks_at_epoch[original.device_count++] =
            device->device_clock.ticks - ahead_ns * device->device_hz / NP_NS_PER_S;
    }
    return sim_imitate(&original) ||
           np_fail(error, NP_ERROR_UNSUPPORTED, "the simulator has no chip with id %d",
                   capture->chip_id);
}

/* The original's options, without those about its place, time and host, and the derived ones. */
static char *original_parameters(const NpCapture *capture, const char *output, GError **error)
{
    static const char *const left_out[] = {
        "result_dir",    "storageLimit",
        "delayTime",     "durationTime",
        "msprofBinPid",  "job_id",
        "aiv_profiling", "aiv_profiling_mode",
        "aiv_metrics",   "aiv_sampling_interval",
    };
    const NpFolder *device = capture->devices->pdata[0];
    g_autofree char *path = g_build_filename(device->path, "sample.json", NULL);
    g_autofree char *stored = np_file_read_small(path, NP_METADATA_SIZE_MAX, NULL);
    json_object *sample = stored ? json_tokener_parse(stored) : NULL;
    if (!json_object_is_type(sample, json_type_object)) {
        json_object_put(sample);
        np_fail(error, NP_ERROR_INVALID, "%s/sample.json holds no options", device->name);
        return NULL;
    }
    /* The cube cores may have got a substitute, so the vector cores' group is the one asked for. */
    const char *group = np_folder_sample(device, "aiv_metrics");
    if (group && *group)
        json_object_object_add(sample, "ai_core_metrics", json_object_new_string(group));
    for (size_t i = 0; i < G_N_ELEMENTS(left_out); i++)
        json_object_object_del(sample, left_out[i]);
    g_autofree char *text = g_strdup(json_object_to_json_string(sample));
    json_object_put(sample);

    const char level[] = {'l', '0' + capture->level, '\0'};
    g_autoptr(NpSettings) settings = np_settings_load_plugin_path(NULL);
    if (!np_settings_apply_parameters(settings, text, strlen(text), error) ||
        !np_settings_set(settings, "collect.task_time", level, "replay", error) ||
        !np_settings_set(settings, "output.dir", output, "replay", error))
        return NULL;
    np_settings_stop_samplers(settings, false);
    return np_settings_to_parameter_text(settings);
}

static gboolean start_recording(const NpCapture *capture, const char *output, GError **error)
{
    g_autofree char *folder = g_canonicalize_filename(output, NULL);
    g_autofree char *parameters = original_parameters(capture, folder, error);
    if (!parameters)
        return FALSE;
    struct MsprofCommandHandleParams block = {strlen(folder), 0, strlen(parameters)};
    if (g_strlcpy(block.path, folder, sizeof block.path) >= sizeof block.path ||
        g_strlcpy(block.profData, parameters, sizeof block.profData) >= sizeof block.profData)
        return np_fail(error, NP_ERROR_INVALID, "the output's path is too long");
    return MsprofInit(MSPROF_CTRL_INIT_HELPER, &block, sizeof block) == 0 ||
           np_fail(error, NP_ERROR_FAILED, "the collector does not start");
}

static void notify_devices(const NpCapture *capture, bool open)
{
    for (guint i = 0; i < capture->devices->len; i++) {
        const NpFolder *device = capture->devices->pdata[i];
        if (open)
            sim_offer_streams(device);
        MsprofNotifySetDevice(0, device->device, open);
    }
}

static void note_unplayed_streams(const NpFolder *folder)
{
    for (guint i = 0; i < folder->streams->len; i++) {
        const NpStreamCounts *counts = ((NpStream *)folder->streams->pdata[i])->counts;
        if (!counts->decoded && counts->bytes)
            np_completeness_problem(folder->completeness, "%s was not played back", counts->stream);
    }
}

/* The plugin chooses the events by the group's name, and the lists change between releases. */
static void note_changed_events(const NpCapture *original, const NpCapture *copy)
{
    static const char *const keys[] = {"ai_core_profiling_events", "aiv_profiling_events"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys) && copy->devices->len; i++) {
        const char *was = np_folder_sample(original->devices->pdata[0], keys[i]);
        const char *is = np_folder_sample(copy->devices->pdata[0], keys[i]);
        if (was && *was && is && *is && g_ascii_strcasecmp(was, is) != 0)
            np_completeness_problem(original->completeness,
                                    "%s was %s, but the new capture names the counters %s", keys[i],
                                    was, is);
    }
}

/*
 * Gives a folder of the new capture the original's start and end, moved as its records were.
 * Readers then leave out what they leave out of the original, such as a warm-up.
 */
static gboolean move_bounds(const NpFolder *folder, const NpCapture *original, GError **error)
{
    static const char *const files[] = {"start_info", "end_info"};
    const int64_t bounds_ns[] = {original->start_ns, original->end_ns};
    for (size_t i = 0; i < G_N_ELEMENTS(files) && bounds_ns[i]; i++) {
        int64_t monotonic_ns = (int64_t)sim_epoch() + bounds_ns[i] - epoch_ns(original);
        int64_t unix_ns = np_timebase_ns(&folder->monotonic_clock, (uint64_t)monotonic_ns);
        g_autofree char *path = np_folder_file(folder->path, ".", folder->device, files[i]);
        g_autofree char *text = np_metadata_instant(i == 1, unix_ns, monotonic_ns);
        if (!np_file_replace(path, text, error) ||
            !np_file_mark_published(path, strlen(text), error))
            return FALSE;
    }
    return TRUE;
}

/*
 * The simulator's counter runs at the stated rate, but the played ticks drifted as the original's
 * did. So the new capture gets the original's anchors, moved as the host's records were.
 */
static gboolean move_anchors(const NpFolder *copy, const NpFolder *device,
                             const NpCapture *original, GError **error)
{
    g_autofree char *from = np_folder_file(device->path, ".", device->device, NP_ANCHORS_FILE);
    g_autofree char *stored = np_file_read_small(from, NP_METADATA_SIZE_MAX, NULL);
    if (!stored || !device->device_clock.segments)
        return TRUE;
    g_autoptr(GArray) anchors = np_anchors_parse(stored, strlen(stored), &(int64_t){0});
    for (guint i = 0; i < anchors->len; i++) {
        NpAnchor *anchor = &g_array_index(anchors, NpAnchor, i);
        int64_t was_ns = np_timebase_ns(&original->host->host_clock, anchor->host_ticks);
        anchor->host_ticks = sim_epoch() + was_ns - epoch_ns(original);
        anchor->monotonic_raw_ns = (int64_t)anchor->host_ticks;
        anchor->device_monotonic_ns = (int64_t)np_timebase_ticks(
            &copy->sampler_clock, np_timebase_ns(&copy->monotonic_clock, anchor->host_ticks));
    }
    g_autofree char *to = np_folder_file(copy->path, ".", copy->device, NP_ANCHORS_FILE);
    g_autofree char *text = np_anchors_format(anchors);
    return np_file_replace(to, text, error);
}

static gboolean finish_recording(NpCapture *capture, const char *recorded, GError **error)
{
    if (!*recorded)
        return np_fail(error, NP_ERROR_FAILED, "nothing was recorded");
    g_autoptr(NpCapture) copy = np_capture_open(recorded, error);
    if (!copy || !move_bounds(copy->host, capture, error))
        return FALSE;
    for (guint i = 0; i < MIN(copy->devices->len, capture->devices->len); i++) {
        const NpFolder *device = copy->devices->pdata[i];
        if (!move_bounds(device, capture, error) ||
            !move_anchors(device, capture->devices->pdata[i], capture, error))
            return FALSE;
    }
    note_unplayed_streams(capture->host);
    for (guint i = 0; i < capture->devices->len; i++)
        note_unplayed_streams(capture->devices->pdata[i]);
    note_changed_events(capture, copy);
    if (!np_is_complete(copy->completeness))
        np_completeness_problem(capture->completeness, "the new capture is incomplete");
    return TRUE;
}

static const npuprof_decoder *find_decoder(const NpCapture *capture)
{
    g_autoptr(NpSettings) settings = np_settings_load_plugin_path(NULL);
    NpRegistry *registry = np_registry_shared(np_settings_text(settings, "plugins.path"));
    const NpPlugin *plugin = np_registry_find_soc(registry, NULL, capture->chip_id, NULL, NULL);
    return plugin ? np_plugin_decoder(plugin) : NULL;
}

static gboolean play(NpCapture *capture, const char *output, char **recorded, GError **error)
{
    if (!imitate(capture, error) || (output && !start_recording(capture, output, error)))
        return FALSE;
    notify_devices(capture, true);
    *recorded = output ? g_strdup(MsprofGetPath()) : NULL;
    sim_play_host(capture, sim_epoch() - epoch_ns(capture));
    for (guint i = 0; i < capture->devices->len; i++)
        sim_play_device(capture->devices->pdata[i], find_decoder(capture));
    npuprof_sim_wait_for_readers();
    notify_devices(capture, false);
    if (!output)
        return TRUE;
    MsprofFinalize();
    return finish_recording(capture, *recorded, error);
}

SimPlayResult sim_play(const char *path, const char *output, char **recorded)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(NpCapture) capture = np_capture_open(path, &error);
    *recorded = NULL;
    if (!capture || !play(capture, output, recorded, &error)) {
        np_log("cannot replay %s: %s", path, error->message);
        g_clear_pointer(recorded, g_free);
        return SIM_PLAY_FAILED;
    }
    const GPtrArray *problems = capture->completeness->problems;
    for (guint i = 0; i < problems->len; i++)
        np_log("%s: %s", path, (const char *)problems->pdata[i]);
    return np_is_complete(capture->completeness) ? SIM_PLAYED : SIM_PLAYED_IN_PART;
}

bool npuprof_sim_play(const char *capture, const char *output)
{
    g_autofree char *recorded = NULL;
    return sim_play(capture, output, &recorded) != SIM_PLAY_FAILED;
}
