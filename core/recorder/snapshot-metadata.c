#include "recorder/snapshot-metadata.h"

#include "capture/write/anchors.h"
#include "capture/write/entry.h"
#include "capture/write/files.h"
#include "capture/write/metadata.h"

enum {
    SIZE_LIMIT = 4 << 20
};

typedef struct {
    const char *ring_capture;
    uint32_t device; /* A device's id, or NP_HOST_DEVICE. */
    GHashTable *files;
} Folder;

static void put(const Folder *folder, const char *name, char *text)
{
    g_hash_table_replace(folder->files, np_metadata_path(folder->device, name), text);
}

static char *read_text(const Folder *folder, const char *relative)
{
    g_autofree char *path = g_build_filename(folder->ring_capture, relative, NULL);
    return np_file_read_small(path, SIZE_LIMIT, NULL);
}

/* Takes ownership of `relative`. */
static bool copy(const Folder *folder, char *relative)
{
    char *text = read_text(folder, relative);
    if (text)
        g_hash_table_replace(folder->files, relative, text);
    else
        g_free(relative);
    return text != NULL;
}

/*
 * The vendor's tools go by the clock logs alone, and after weeks of drift those of the job's start
 * would be wrong by seconds. So the logs become the last anchor before the window.
 */
static void move_clocks(const Folder *folder, int64_t start_ns)
{
    g_autofree char *relative = np_metadata_path(folder->device, NP_ANCHORS_FILE);
    g_autofree char *text = read_text(folder, relative);
    if (!text)
        return;
    int64_t damage;
    g_autoptr(GArray) anchors = np_anchors_parse(text, strlen(text), &damage);
    guint first = 0;
    while (first + 2 < anchors->len &&
           g_array_index(anchors, NpAnchor, first + 1).monotonic_raw_ns <= start_ns)
        first++;
    g_array_remove_range(anchors, 0, first);
    put(folder, NP_ANCHORS_FILE, np_anchors_format(anchors));
    if (first == 0)
        return;
    const NpAnchor *anchor = &g_array_index(anchors, NpAnchor, 0);
    put(folder, "host_start.log",
        np_metadata_host_clock(folder->device, anchor->monotonic_raw_ns, anchor->host_ticks));
    if (folder->device != NP_HOST_DEVICE)
        put(folder, "dev_start.log",
            np_metadata_device_clock(anchor->device_monotonic_ns, anchor->device_ticks));
}

static void add_folder(const Folder *folder, const NpSnapshotWindow *window)
{
    if (!copy(folder, np_metadata_path(folder->device, "info.json")))
        return;
    copy(folder, np_metadata_sample_path(folder->device));
    copy(folder, np_metadata_path(folder->device, "host_start.log"));
    copy(folder, np_metadata_path(folder->device, "dev_start.log"));
    move_clocks(folder, window->start_ns);
    int64_t start_unix_ns = window->end_unix_ns - (window->end_ns - window->start_ns);
    put(folder, "start_info", np_metadata_instant(false, start_unix_ns, window->start_ns));
    put(folder, "end_info", np_metadata_instant(true, window->end_unix_ns, window->end_ns));
}

GHashTable *np_snapshot_metadata(const char *ring_capture, const NpSnapshotWindow *window)
{
    GHashTable *files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (uint32_t device = 0; device <= NP_HOST_DEVICE; device++)
        add_folder(&(Folder){ring_capture, device, files}, window);
    return files;
}
