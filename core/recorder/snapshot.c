#include "recorder/snapshot.h"

#include "base/clock.h"
#include "base/error.h"
#include "capture/write/files.h"
#include "capture/write/folder-limit.h"
#include "capture/write/metadata.h"
#include "capture/write/unfinished.h"
#include "recorder/snapshot-metadata.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <unistd.h>

enum {
    /* Room in one stream for the launches of a few thousand tasks. */
    QUEUED_LAUNCH_BYTES = 1 << 20,
    BLOCK_SIZE = 4096 /* What a file takes beyond its bytes, at most. */
};

/* A slice of the ring. The descriptor keeps its bytes when the ring deletes it. */
typedef struct {
    int fd; /* -1 for what a dead job left in its pool. */
    NpSliceEnd end;
    bool is_finished;
    const uint8_t *bytes; /* Its data, if it has no descriptor. */
} Slice;

struct NpSnapshot {
    pid_t pid;
    bool may_be_deleted;
    NpSnapshotWindow window;
    NpAccount *account;
    GPtrArray *slices; /* For each of the account's streams, an array of Slice, newest first. */
    GHashTable *metadata;
    NpUnfinishedCapture *unfinished; /* NULL unless the job died and left its pool. */
};

static void close_slice(void *data)
{
    const Slice *slice = data;
    if (slice->fd >= 0)
        close(slice->fd);
}

/* A large ring has more slices than the usual limit allows descriptors. */
static void allow_many_descriptors(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static int descending(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a < b) - (a > b);
}

/* The numbers of the slices that are left, up to `position` and newest first. */
static GArray *list_slices(const char *capture, const char *stream, NpStreamPosition position)
{
    GArray *numbers = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autofree char *first = np_slice_path(capture, stream, 0);
    g_autofree char *folder = g_path_get_dirname(first);
    g_autofree char *prefix = g_path_get_basename(first);
    prefix[strlen(prefix) - 1] = '\0';
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        guint64 number;
        if (g_str_has_prefix(name, prefix) &&
            g_ascii_string_to_unsigned(name + strlen(prefix), 10, 0, position.slice, &number,
                                       NULL) &&
            (number < position.slice || position.size > 0))
            g_array_append_vals(numbers, &(uint32_t){(uint32_t)number}, 1);
    }
    g_array_sort(numbers, descending);
    return numbers;
}

/*
 * Adds the slices from `position` back to the last that ends after `since_ns`, or that is left. The
 * host can be a whole queue of tasks ahead, however long that takes, so it gets some more.
 */
static gboolean open_slices(GArray *slices, const char *capture, const char *stream,
                            NpStreamPosition position, int64_t since_ns, GError **error)
{
    uint64_t spare = np_stream_origin(stream) == NP_SLICES_OF_HOST ? QUEUED_LAUNCH_BYTES : 0;
    g_autoptr(GArray) numbers = list_slices(capture, stream, position);
    for (guint i = 0; i < numbers->len; i++) {
        uint32_t number = g_array_index(numbers, uint32_t, i);
        g_autofree char *path = np_slice_path(capture, stream, number);
        Slice slice = {.end = {position.size}, .is_finished = number < position.slice};
        if (slice.is_finished && !np_file_read_slice_end(path, &slice.end))
            continue; /* It has aged out meanwhile. */
        if (slice.is_finished && slice.end.written_ns < since_ns) {
            if (spare == 0)
                break;
            spare -= MIN(spare, slice.end.size);
        }
        slice.fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
        if (slice.fd >= 0)
            g_array_append_val(slices, slice);
        else if (errno != ENOENT)
            return np_fail_errno(error, "cannot read %s", path);
    }
    return TRUE;
}

static void add_pool_tail(GArray *slices, const NpUnfinishedCapture *unfinished, const char *stream)
{
    for (guint i = 0; unfinished && i < unfinished->streams->len; i++) {
        const NpUnfinishedStream *found =
            &g_array_index(unfinished->streams, NpUnfinishedStream, i);
        if (g_str_equal(found->name, stream) && found->tail->len > 0)
            g_array_append_vals(slices, &(Slice){-1, {found->tail->len}, false, found->tail->data},
                                1);
    }
}

/* The name becomes a path, and another process wrote it. */
static bool is_stream_name(const char *name)
{
    return !strstr(name, "/.") && (g_str_has_prefix(name, "host/data/") ||
                                   g_pattern_match_simple("device_*/data/*", name));
}

static gboolean add_stream(NpSnapshot *snapshot, const NpRing *ring, const char *name,
                           uint32_t record_size, NpStreamPosition position, int64_t since_ns,
                           GError **error)
{
    if (!is_stream_name(name))
        return np_fail(error, NP_ERROR_INVALID, "the recorder in %s is damaged", ring->folder);
    GArray *slices = g_array_new(FALSE, FALSE, sizeof(Slice));
    g_array_set_clear_func(slices, close_slice);
    g_ptr_array_add(snapshot->slices, slices);
    add_pool_tail(slices, snapshot->unfinished, name);
    gboolean opened = open_slices(slices, ring->capture, name, position, since_ns, error);
    NpAccountStream counts = {g_strdup(name), record_size};
    for (guint i = 0; i < slices->len; i++)
        counts.kept += g_array_index(slices, Slice, i).end.size;
    g_array_append_val(snapshot->account->streams, counts);
    return opened;
}

static gboolean add_streams(NpSnapshot *snapshot, const NpRing *ring, int64_t active_ns,
                            int64_t window_ns, GError **error)
{
    const NpWriterState *writer_state = &ring->state->writer_state;
    g_autofree NpCheckpoint *checkpoint = g_new0(NpCheckpoint, 1);
    np_ring_read_checkpoint(ring, checkpoint);
    /* A dead job's pool may have records of streams that its writer never met. */
    const GArray *known = snapshot->unfinished ? snapshot->unfinished->account->streams : NULL;
    bool lacks_lasting = writer_state->names_missing;
    for (guint i = 0; i < (known ? known->len : checkpoint->stream_count); i++) {
        const NpWriterStream *live = &writer_state->streams[i];
        const NpAccountStream *dead = known ? &g_array_index(known, NpAccountStream, i) : NULL;
        g_autofree char *name = g_strndup(dead ? dead->name : live->name, sizeof live->name);
        int64_t since_ns = active_ns - np_retention_reach_ns(np_stream_origin(name), window_ns);
        if (!add_stream(snapshot, ring, name, dead ? dead->record_size : live->record_size,
                        checkpoint->streams[i], np_stream_ages(name) ? since_ns : INT64_MIN, error))
            return FALSE;
        lacks_lasting |= i > NP_STREAM_TYPE_NAMES && !np_stream_ages(name) &&
                         (checkpoint->streams[i].unwritten || live->skipped);
    }
    if (lacks_lasting && ring->state->retention.dropped_ns)
        np_account_add_problem(snapshot->account,
                               "names or graphs are missing: the recorder had no room for them");
    return TRUE;
}

/* A job that died long ago ended when its writer last ran. */
static void end_window(NpSnapshotWindow *window, const NpRecorder *recorder)
{
    const NpWriterState *writer_state = &recorder->ring->state->writer_state;
    window->end_unix_ns = np_clock_ns(CLOCK_REALTIME);
    window->end_ns = np_clock_ns(CLOCK_MONOTONIC_RAW);
    if (!np_recorder_is_running(recorder) &&
        llabs(window->end_unix_ns - writer_state->unix_ns) > NP_NS_PER_S) {
        window->end_unix_ns = writer_state->unix_ns;
        window->end_ns = writer_state->monotonic_raw_ns;
    }
}

static NpAccount *new_account(const NpRing *ring, const NpSnapshotRequest *request)
{
    NpAccount *account = np_account_read(ring->capture, NULL) ?: np_account_new();
    g_array_set_size(account->streams, 0);
    account->ending = NP_ENDING_CLEAN;
    account->snapshot =
        (NpSnapshotCause){g_strdup(request->trigger), g_utf8_make_valid(request->reason, -1),
                          g_strdup(request->peer_trigger)};
    return account;
}

NpSnapshot *np_snapshot_take(NpRecorder *recorder, const NpSnapshotRequest *request, GError **error)
{
    const NpRing *ring = recorder->ring;
    const NpRetention *retention = &ring->state->retention;
    G_GNUC_UNUSED g_auto(NpFileIdentity) own = np_act_as_owner(ring->folder);
    allow_many_descriptors();
    g_autoptr(NpSnapshot) snapshot = g_new(NpSnapshot, 1);
    *snapshot = (NpSnapshot){
        .pid = recorder->pid,
        .may_be_deleted = request->may_be_deleted,
        .account = new_account(ring, request),
        .slices = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
    };
    if (!np_ring_job_is_alive(ring) && !ring->state->writer_state.stopped) {
        snapshot->unfinished = np_unfinished_of_ring(ring->capture, &ring->state->writer_state);
        snapshot->account->ending =
            snapshot->unfinished ? NP_ENDING_RECOVERED : NP_ENDING_POOL_LOST;
    }
    int64_t active_ns = retention->active_ns;
    int64_t window_ns = MIN(request->window_ns ?: INT64_MAX, recorder->keep_ns);
    if (!add_streams(snapshot, ring, active_ns, window_ns, error))
        return NULL;

    /* Only now is it known what the ring deleted before it could be opened. */
    NpSnapshotWindow *window = &snapshot->window;
    window->start_ns = MAX(active_ns - window_ns, ring->state->started_ns);
    for (size_t origin = 0; origin < NP_SLICE_ORIGINS; origin++)
        window->start_ns = MAX(window->start_ns, retention->aged_ns[origin]);
    end_window(window, recorder);
    if (retention->dropped_ns > active_ns - np_retention_reach_ns(NP_SLICES_OF_HOST, window_ns) &&
        retention->dropped_ns > retention->aged_ns[NP_SLICES_OF_HOST])
        np_account_add_problem(
            snapshot->account,
            "records were dropped, as the recorder's folder was full or stalled");
    snapshot->metadata = np_snapshot_metadata(ring->capture, window);
    if (g_hash_table_contains(snapshot->metadata, "host/info.json"))
        return g_steal_pointer(&snapshot);
    np_fail(error, NP_ERROR_FAILED, "process %d has no records now: it is starting, or has ended",
            (int)recorder->pid);
    return NULL;
}

void np_snapshot_free(NpSnapshot *snapshot)
{
    np_account_free(snapshot->account);
    g_ptr_array_unref(snapshot->slices);
    g_clear_pointer(&snapshot->metadata, g_hash_table_unref);
    g_clear_pointer(&snapshot->unfinished, np_unfinished_free);
    g_free(snapshot);
}

uint64_t np_snapshot_size(const NpSnapshot *snapshot)
{
    uint64_t bytes = 0, files = g_hash_table_size(snapshot->metadata);
    for (guint i = 0; i < snapshot->slices->len; i++) {
        bytes += g_array_index(snapshot->account->streams, NpAccountStream, i).kept;
        files += ((GArray *)snapshot->slices->pdata[i])->len;
    }
    return bytes + 2 * files * BLOCK_SIZE; /* Each has its ".done" file. */
}

int64_t np_snapshot_reach_ns(const NpSnapshot *snapshot, const NpRecorder *recorder)
{
    return recorder->ring->state->retention.active_ns - snapshot->window.start_ns;
}

/* It stops early where the ring's file is shorter, and the account then shows what is missing. */
static gboolean copy_slice(const Slice *slice, const char *path, GError **error)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, NP_FILE_MODE);
    ssize_t sent = fd < 0 ? -1 : 1;
    for (off_t offset = 0; sent > 0 && (uint64_t)offset < slice->end.size;)
        sent = sendfile(fd, slice->fd, &offset, slice->end.size - offset);
    gboolean copied = sent >= 0 || np_fail_errno(error, "cannot write %s", path);
    if (fd >= 0 && close(fd) != 0 && copied)
        return np_fail_errno(error, "cannot write %s", path);
    return copied;
}

static gboolean save_slice(const Slice *slice, const char *path, GError **error)
{
    /* This comes first, since it makes the folder. */
    if (!np_file_mark_slice(path, (NpSliceEnd){slice->end.size, 0, slice->end.channel_stopped},
                            error))
        return FALSE;
    if (slice->fd < 0)
        return np_file_write_at(path, 0, slice->bytes, slice->end.size, error);
    g_autofree char *source = g_strdup_printf("/proc/self/fd/%d", slice->fd);
    return (slice->is_finished &&
            linkat(AT_FDCWD, source, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0) ||
           copy_slice(slice, path, error);
}

/* Slices count from 0, as in any capture that began in a running job. */
static gboolean save_streams(const NpSnapshot *snapshot, const char *capture, GError **error)
{
    for (guint i = 0; i < snapshot->slices->len; i++) {
        const char *name = g_array_index(snapshot->account->streams, NpAccountStream, i).name;
        const GArray *slices = snapshot->slices->pdata[i];
        for (guint number = 0; number < slices->len; number++) {
            g_autofree char *path = np_slice_path(capture, name, number);
            if (!save_slice(&g_array_index(slices, Slice, slices->len - 1 - number), path, error))
                return FALSE;
        }
    }
    return TRUE;
}

static gboolean save_metadata(const NpSnapshot *snapshot, const char *capture, GError **error)
{
    GHashTableIter files;
    g_hash_table_iter_init(&files, snapshot->metadata);
    for (void *name, *text; g_hash_table_iter_next(&files, &name, &text);) {
        g_autofree char *path = g_build_filename(capture, name, NULL);
        if (!np_file_write_at(path, 0, text, strlen(text), error) ||
            !np_file_mark_published(path, strlen(text), error))
            return FALSE;
    }
    return np_account_write(snapshot->account, capture, error);
}

char *np_snapshot_save(const NpSnapshot *snapshot, const char *folder, GError **error)
{
    g_autofree char *draft = np_make_draft_folder(folder, error);
    if (!draft)
        return NULL;
    g_autofree char *name = np_metadata_capture_name(snapshot->pid);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    if (save_streams(snapshot, draft, error) && save_metadata(snapshot, draft, error) &&
        (!snapshot->may_be_deleted ||
         np_folder_limit_mark(draft, name, true, np_snapshot_size(snapshot), error)) &&
        (rename(draft, path) == 0 || np_fail_errno(error, "cannot make %s", path)))
        return g_steal_pointer(&path);
    np_remove_tree(draft);
    return NULL;
}
