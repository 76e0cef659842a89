#include "collect/file-capture.h"

#include "base/clock.h"
#include "base/log.h"
#include "capture/write/account.h"
#include "capture/write/metadata.h"
#include "collect/channel.h"
#include "collect/clock-keeper.h"
#include "collect/device-task.h"
#include "collect/host-clock.h"
#include "collect/record.h"
#include "collect/writer.h"
#include "config/vendor.h"
#include "driver/driver.h"

#include <unistd.h>

/* Larger writes to a stream are cut into entries that a thread's own chunk can hold. */
enum {
    STREAM_PIECE_SIZE = 8192
};

typedef struct {
    NpDeviceTask *task;
    bool has_folder;
    bool refused; /* The user has been told why, once. */
} Device;

struct NpFileCapture {
    char *path;
    NpSettings *settings;
    NpWriter *writer;
    NpClockKeeper *clocks;
    json_object *parameters; /* The parameter JSON, with what the plugins add to it. */
    bool warming_up;
    bool names_chip; /* The host's info.json names the chip. */
    NpAnchor start;
    Device devices[PROF_DEVICE_MAX];
    _Atomic uint32_t next_stream; /* Only a counter: it guards no other data. */
};

static char *sample_text(NpFileCapture *capture, uint32_t device)
{
    g_autofree char *id = g_strdup_printf("%u", device);
    json_object_object_add(capture->parameters, "devices", json_object_new_string(id));
    return g_strdup(
        json_object_to_json_string_ext(capture->parameters, JSON_C_TO_STRING_NOSLASHESCAPE));
}

static char *info_text(const NpFileCapture *capture, const npuprof_device *device, bool for_host)
{
    return np_metadata_info(device, for_host, np_host_counter_khz(),
                            np_settings_lists(capture->settings, "collect.host_sys", "network"));
}

static void put(NpFileCapture *capture, uint32_t device, const char *name, char *text)
{
    np_writer_put_file(capture->writer, np_metadata_path(device, name), text);
}

static void put_anchors(void *capture, uint32_t device, char *text)
{
    put(capture, device, NP_ANCHORS_FILE, text);
}

static void put_sample(NpFileCapture *capture, uint32_t device)
{
    np_writer_put_file(capture->writer, np_metadata_sample_path(device),
                       sample_text(capture, device));
}

/* Writes the same instant into every folder, so that all are on one time line. */
static void put_instant(NpFileCapture *capture, const char *name, bool is_end, NpAnchor instant)
{
    for (uint32_t device = 0; device <= NP_HOST_DEVICE; device++)
        if (device == NP_HOST_DEVICE || capture->devices[device].has_folder)
            put(capture, device, name,
                np_metadata_instant(is_end, instant.unix_ns, instant.monotonic_raw_ns));
}

static GHashTable *host_files(NpFileCapture *capture)
{
    uint32_t ids[PROF_DEVICE_MAX];
    npuprof_device first;
    capture->names_chip = np_driver_devices(ids) > 0 && np_driver_describe(ids[0], &first, NULL);
    const NpAnchor *start = &capture->start;
    GHashTable *files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_hash_table_insert(files, np_metadata_path(NP_HOST_DEVICE, "info.json"),
                        info_text(capture, capture->names_chip ? &first : NULL, true));
    g_hash_table_insert(files, np_metadata_sample_path(NP_HOST_DEVICE),
                        sample_text(capture, NP_HOST_DEVICE));
    g_hash_table_insert(files, np_metadata_path(NP_HOST_DEVICE, "start_info"),
                        np_metadata_instant(false, start->unix_ns, start->monotonic_raw_ns));
    g_hash_table_insert(
        files, np_metadata_path(NP_HOST_DEVICE, "host_start.log"),
        np_metadata_host_clock(NP_HOST_DEVICE, start->monotonic_raw_ns, start->host_ticks));
    return files;
}

static void free_capture(NpFileCapture *capture)
{
    json_object_put(capture->parameters);
    np_settings_free(capture->settings);
    g_free(capture->path);
    g_free(capture);
}

static char *choose_path(const NpFileCaptureOptions *options)
{
    if (options->ring)
        return g_strdup(options->ring->capture);
    g_autofree char *output = np_settings_output_dir(options->settings);
    g_autofree char *name = np_metadata_capture_name(getpid());
    return g_build_filename(output, name, NULL);
}

NpFileCapture *np_file_capture_start(const NpFileCaptureOptions *options, GError **error)
{
    NpFileCapture *capture = g_new(NpFileCapture, 1);
    *capture = (NpFileCapture){
        .path = choose_path(options),
        .settings = np_settings_copy(options->settings),
        .parameters = np_settings_to_parameters(options->settings),
        .warming_up = options->warm_up,
        .start = np_host_anchor(),
        .next_stream = PROF_CHANNEL_MAX,
    };
    g_autoptr(GHashTable) files = host_files(capture);
    capture->writer = np_writer_start(capture->path, options, files, error);
    if (!capture->writer) {
        free_capture(capture);
        return NULL;
    }
    capture->clocks = np_clock_keeper_new(put_anchors, capture);
    if (np_host_counter_khz())
        np_clock_keeper_watch(capture->clocks, NP_HOST_DEVICE, &capture->start);
    return capture;
}

void np_file_capture_begin(NpFileCapture *capture)
{
    if (!capture->warming_up)
        return;
    capture->warming_up = false;
    np_file_capture_flush(capture);
    np_writer_end_warm_up(capture->writer);
    np_clock_keeper_anchor(capture->clocks);
    capture->start = np_host_anchor();
    put(capture, NP_HOST_DEVICE, "host_start.log",
        np_metadata_host_clock(NP_HOST_DEVICE, capture->start.monotonic_raw_ns,
                               capture->start.host_ticks));
    put_instant(capture, "start_info", false, capture->start);
}

const char *np_file_capture_path(const NpFileCapture *capture)
{
    return capture->path;
}

void np_file_capture_add_problem(NpFileCapture *capture, const char *sentence)
{
    np_writer_add_problem(capture->writer, sentence);
}

static void on_problem(void *capture, const char *sentence)
{
    np_file_capture_add_problem(capture, sentence);
}

static bool add_route(NpFileCapture *capture, uint32_t device, uint32_t channel, const char *name,
                      uint32_t record_size)
{
    if (np_writer_add_channel(capture->writer, device, channel, name, record_size))
        return true;
    g_autofree char *sentence = g_strdup_printf(
        "the stream %s is not recorded: its name is unfit for a file, or there are too many", name);
    np_log("%s", sentence);
    on_problem(capture, sentence);
    return false;
}

static void on_opening(void *capture, uint32_t device, const npuprof_channel *channel)
{
    add_route(capture, device, channel->id, channel->name, channel->record_size);
}

static void on_described(void *data, const char *key, const char *value)
{
    json_object_object_add(((NpFileCapture *)data)->parameters, key, json_object_new_string(value));
}

/* Before any of the device's data, so that a crash leaves none that cannot be read. */
static void make_device_folder(NpFileCapture *capture, const npuprof_device *facts, NpAnchor anchor)
{
    uint32_t id = facts->id;
    if (anchor.device_ticks == 0) {
        g_autofree char *sentence = g_strdup_printf(
            "device %u: its counter cannot be read, so its times have no origin", id);
        np_log("%s", sentence);
        on_problem(capture, sentence);
    }
    capture->devices[id].has_folder = true;
    if (!capture->names_chip)
        put(capture, NP_HOST_DEVICE, "info.json", info_text(capture, facts, true));
    capture->names_chip = true;
    put(capture, id, "info.json", info_text(capture, facts, false));
    put(capture, id, "start_info",
        np_metadata_instant(false, capture->start.unix_ns, capture->start.monotonic_raw_ns));
    put(capture, id, "host_start.log",
        np_metadata_host_clock(id, anchor.monotonic_raw_ns, anchor.host_ticks));
    put(capture, id, "dev_start.log",
        np_metadata_device_clock(anchor.device_monotonic_ns, anchor.device_ticks));
    put_sample(capture, id);
    np_writer_sync(capture->writer);
}

static gboolean start_device(NpFileCapture *capture, uint32_t id, GError **error)
{
    NpServedDevice served;
    if (!np_device_identify(id, capture->settings, &served, error))
        return FALSE;
    NpAnchor anchor = np_device_anchor(id);
    if (capture->devices[id].has_folder)
        np_writer_reopen_device(capture->writer, id);
    else
        make_device_folder(capture, &served.facts, anchor);
    NpDeviceTaskOptions options = {.consumer = np_writer_consumer(capture->writer),
                                   .device = &served,
                                   .settings = capture->settings,
                                   .data = capture,
                                   .opening = on_opening,
                                   .described = on_described,
                                   .problem = on_problem};
    capture->devices[id].task = np_device_task_start(&options, error);
    if (capture->devices[id].task)
        np_clock_keeper_watch(capture->clocks, id, &anchor);
    else
        on_problem(capture, (*error)->message);
    json_object_object_add(capture->parameters, NP_SAMPLE_CHANNELS_ON,
                           json_object_new_int64(np_clock_ns(CLOCK_MONOTONIC_RAW)));
    put_sample(capture, id);
    json_object_object_del(capture->parameters, NP_SAMPLE_CHANNELS_ON);
    np_writer_sync(capture->writer);
    put_sample(capture,
               NP_HOST_DEVICE); /* It only repeats the device's file, so nothing waits for it. */
    return capture->devices[id].task != NULL;
}

bool np_file_capture_open_device(NpFileCapture *capture, uint32_t id)
{
    if (id >= PROF_DEVICE_MAX || capture->devices[id].refused)
        return false;
    if (capture->devices[id].task) {
        np_channels_start_listed();
        return true;
    }
    g_autoptr(GError) error = NULL;
    if (start_device(capture, id, &error))
        return true;
    np_log("device %u: recording the host only: %s", id, error->message);
    capture->devices[id].refused = true;
    return false;
}

void np_file_capture_close_device(NpFileCapture *capture, uint32_t id)
{
    if (id >= PROF_DEVICE_MAX)
        return;
    g_clear_pointer(&capture->devices[id].task, np_device_task_free);
    np_clock_keeper_unwatch(capture->clocks, id);
}

void np_file_capture_flush(NpFileCapture *capture)
{
    for (uint32_t id = 0; id < PROF_DEVICE_MAX; id++)
        if (capture->devices[id].task)
            np_device_task_flush(capture->devices[id].task);
    np_writer_sync(capture->writer);
}

void np_file_capture_refresh(NpFileCapture *capture, bool anchor)
{
    np_channels_flush(np_consumer_audience(np_writer_consumer(capture->writer)));
    if (anchor)
        np_clock_keeper_anchor(capture->clocks);
    np_writer_sync(capture->writer);
}

void np_file_capture_stop(NpFileCapture *capture)
{
    for (uint32_t id = 0; id < PROF_DEVICE_MAX; id++)
        np_file_capture_close_device(capture, id);
    np_clock_keeper_free(capture->clocks);
    put_instant(capture, "end_info", true, np_host_anchor());
    np_writer_stop(capture->writer);
    free_capture(capture);
}

uint16_t np_file_capture_audience(const NpFileCapture *capture)
{
    return np_consumer_audience(np_writer_consumer(capture->writer));
}

NpCaptureStream np_file_capture_add_stream(NpFileCapture *capture, uint32_t device,
                                           const char *name, uint32_t record_size)
{
    NpCaptureStream stream = {device, capture->next_stream++, MAX(record_size, 1), 0};
    if (device <= NP_HOST_DEVICE && record_size <= STREAM_PIECE_SIZE &&
        add_route(capture, device, stream.channel, name, record_size))
        stream.audience = np_file_capture_audience(capture);
    return stream;
}

void np_capture_stream_write(NpCaptureStream stream, const void *bytes, size_t size)
{
    _Alignas(NpStreamData) char payload[sizeof(NpStreamData) + STREAM_PIECE_SIZE];
    NpStreamData *data = (NpStreamData *)payload;
    data->device = stream.device;
    data->channel = stream.channel;
    for (size_t done = 0, piece; stream.audience && done < size; done += piece) {
        piece = MIN(size - done, STREAM_PIECE_SIZE - STREAM_PIECE_SIZE % stream.record_size);
        memcpy(data->bytes, (const char *)bytes + done, piece);
        np_record(stream.audience, NP_ENTRY_STREAM, false, data, sizeof *data + piece);
    }
}
