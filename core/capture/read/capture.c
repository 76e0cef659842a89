#include <sys/stat.h>

#include "base/clock.h"
#include "base/error.h"
#include "capture/read/capture.h"
#include "capture/read/folder.h"

#define MAX_DEVICES 256

static NpFolder *new_folder(NpCapture *capture, const char *name, int device)
{
    NpFolder *folder = g_new(NpFolder, 1);
    *folder = (NpFolder){
        .path = g_build_filename(capture->path, name, NULL),
        .name = g_strdup(name),
        .device = device,
        .completeness = capture->completeness,
        .streams = g_ptr_array_new_with_free_func(np_stream_free),
        .progress = &capture->progress,
    };
    if (!capture->is_empty)
        np_folder_list_streams(folder);
    return folder;
}

static void free_folder(void *data)
{
    NpFolder *folder = data;
    g_free(folder->path);
    g_free(folder->name);
    g_ptr_array_unref(folder->streams);
    g_clear_pointer(&folder->info, g_hash_table_unref);
    g_clear_pointer(&folder->sample, g_hash_table_unref);
    np_timebase_clear(&folder->monotonic_clock);
    np_timebase_clear(&folder->device_clock);
    np_timebase_clear(&folder->sampler_clock);
    g_free(folder);
}

static bool is_empty_folder(const NpCapture *capture, const char *name)
{
    g_autofree char *path = g_build_filename(capture->path, name, NULL);
    g_autoptr(GPtrArray) entries = np_list_folder(path);
    return entries && entries->len == 0;
}

static gboolean add_devices(NpCapture *capture, GError **error)
{
    g_autoptr(GPtrArray) names = np_list_folder(capture->path);
    if (!names)
        return np_fail_errno(error, "cannot read the capture %s", capture->path);
    for (guint i = 0; i < names->len; i++) {
        int device;
        if (!np_folder_parse_name(names->pdata[i], &device) || device == NP_HOST_FOLDER)
            continue;
        if (is_empty_folder(capture, names->pdata[i])) {
            np_completeness_problem(capture->completeness, "%s: the folder is empty; copy it again",
                                    (char *)names->pdata[i]);
            continue;
        }
        if (capture->devices->len == MAX_DEVICES)
            return np_fail(error, NP_ERROR_INVALID, "%s: more than %d device folders",
                           capture->path, MAX_DEVICES);
        g_ptr_array_add(capture->devices, new_folder(capture, names->pdata[i], device));
    }
    return TRUE;
}

static NpCapture *new_capture(const char *path, bool is_empty)
{
    NpCapture *capture = g_new0(NpCapture, 1);
    capture->is_empty = is_empty;
    capture->path = g_strdup(path);
    capture->completeness = np_completeness_new();
    capture->devices = g_ptr_array_new_with_free_func(free_folder);
    capture->pool_bytes = g_ptr_array_new_with_free_func((GDestroyNotify)g_byte_array_unref);
    capture->host = new_folder(capture, "host", NP_HOST_FOLDER);
    return capture;
}

NpCapture *np_capture_new_empty(const char *path)
{
    NpCapture *capture = new_capture(path, true);
    capture->chip_id = capture->rank = -1;
    NpFolder *host = capture->host;
    host->info = g_hash_table_new(g_str_hash, g_str_equal);
    host->sample = g_hash_table_ref(host->info);
    host->host_clock = host->monotonic_clock = np_timebase(0, 0, NP_NS_PER_S);
    return capture;
}

const NpFolder *np_capture_add_empty_device(NpCapture *capture, int device)
{
    g_autofree char *name = g_strdup_printf("device_%d", device);
    NpFolder *folder = new_folder(capture, name, device);
    folder->info = g_hash_table_ref(capture->host->info);
    folder->sample = g_hash_table_ref(capture->host->info);
    g_ptr_array_add(capture->devices, folder);
    return folder;
}

NpCapture *np_capture_open(const char *path, GError **error)
{
    g_autoptr(NpCapture) capture = new_capture(path, false);
    if (!add_devices(capture, error))
        return NULL;
    const GPtrArray *problems = capture->completeness->problems;
    guint first_stray = problems->len;
    np_capture_check_strays(capture);
    bool renamed = problems->len > first_stray;
    if (!np_capture_read_metadata(capture, renamed ? NULL : error)) {
        if (renamed)
            np_fail(error, NP_ERROR_INVALID, "%s/%s", path, (char *)problems->pdata[first_stray]);
        return NULL;
    }
    np_capture_read_collector(capture);
    return g_steal_pointer(&capture);
}

NpStream *np_capture_file_stream(NpCapture *capture, const char *folder, const char *relative)
{
    g_autofree char *path = g_build_filename(folder, relative, NULL);
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    NpStream *stream = np_folder_add_stream(capture->host, relative);
    if (stream && stream->slices->len == 0) {
        NpSlice slice = {g_steal_pointer(&path), .size = status.st_size, .closed = TRUE};
        g_array_append_val(stream->slices, slice);
        stream->counts->bytes = slice.size;
    }
    return stream;
}

void np_capture_free(NpCapture *capture)
{
    if (!capture)
        return;
    g_free(capture->path);
    g_free(capture->input_folder);
    g_free(capture->snapshot.trigger);
    g_free(capture->snapshot.reason);
    g_free(capture->snapshot.peer_trigger);
    free_folder(capture->host);
    g_ptr_array_unref(capture->devices);
    g_ptr_array_unref(capture->pool_bytes);
    np_completeness_free(capture->completeness);
    g_free(capture);
}
