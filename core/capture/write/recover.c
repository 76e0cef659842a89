#include "capture/write/recover.h"

#include "base/clock.h"
#include "base/error.h"
#include "capture/write/files.h"
#include "capture/write/metadata.h"
#include "capture/write/pool-folder.h"
#include "capture/write/slices.h"
#include "capture/write/unfinished.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* A pool whose capture is not where it was may have been moved, or be another container's. */
    STRAY_POOLS_KEPT = 16,
    STRAY_POOL_SECONDS = 24 * 3600,
    /* A file that is not a pool yet is being made, or its job died while making it. */
    UNBORN_POOL_SECONDS = 60,
};

/* Writing at the checkpoint's offset is what makes this safe to repeat. */
static gboolean complete_stream(const char *capture, const NpUnfinishedStream *stream,
                                GError **error)
{
    g_autofree char *path = np_slice_path(capture, stream->name, stream->slice);
    /* A slice that was cut short is not padded with zeros. The account shows what it lacks. */
    struct stat status;
    uint64_t offset = stat(path, &status) == 0 ? MIN(stream->size, (uint64_t)status.st_size) : 0;
    uint64_t size = offset + stream->tail->len;
    if (size > 0 &&
        !(np_file_write_at(path, offset, stream->tail->data, stream->tail->len, error) &&
          np_file_mark_done(path, size, error)))
        return FALSE;
    for (uint32_t slice = stream->slice + (size > 0);; slice++) {
        g_autofree char *repeated = np_slice_path(capture, stream->name, slice);
        g_autofree char *done_path = g_strconcat(repeated, ".done", NULL);
        unlink(done_path);
        if (unlink(repeated) != 0)
            return TRUE;
    }
}

/* Without the pool, all that can be done is to cut off a record that was half written. */
static gboolean trim_stream(const char *capture, NpAccountStream *stream, GError **error)
{
    g_autofree char *prefix = g_strconcat(capture, "/", stream->name, ".slice_", NULL);
    g_autofree char *parent = g_path_get_dirname(prefix);
    g_autoptr(GDir) folder = strstr(stream->name, "..") ? NULL : g_dir_open(parent, 0, NULL);
    stream->kept = 0;
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_strconcat(parent, "/", name, NULL);
        struct stat status;
        if (!g_str_has_prefix(path, prefix) || g_str_has_suffix(path, ".done") ||
            lstat(path, &status) != 0 || !S_ISREG(status.st_mode))
            continue;
        uint64_t size = status.st_size - status.st_size % MAX(stream->record_size, 1);
        stream->kept += size;
        if (!np_file_write_at(path, size, NULL, 0, error) || !np_file_mark_done(path, size, error))
            return FALSE;
    }
    return TRUE;
}

/* The writer leaves the ".done" files of the metadata for a quiet time, which may not have come. */
static gboolean mark_metadata(const char *folder, GError **error)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        struct stat status;
        if (*name != '.' && !g_str_has_prefix(name, "npuprof_") &&
            !g_str_has_suffix(name, ".done") && lstat(path, &status) == 0 &&
            S_ISREG(status.st_mode) && !np_file_mark_published(path, status.st_size, error))
            return FALSE;
    }
    return TRUE;
}

/* `end_info` is NULL where the time of the end is not known. */
static gboolean complete_metadata(const char *capture, const char *end_info, GError **error)
{
    for (uint32_t device = 0; device <= NP_HOST_DEVICE; device++) {
        g_autofree char *name = np_metadata_path(device, "end_info");
        g_autofree char *path = g_build_filename(capture, name, NULL);
        g_autofree char *folder = g_path_get_dirname(path);
        if (g_file_test(folder, G_FILE_TEST_IS_DIR) &&
            ((end_info && !np_file_replace(path, end_info, error)) ||
             !mark_metadata(folder, error)))
            return FALSE;
    }
    return TRUE;
}

static gboolean is_capture_of(const char *capture, const NpWriterState *writer_state)
{
    g_autoptr(NpUnfinishedMark) mark = np_unfinished_mark_read(capture, NULL);
    return mark && mark->token == writer_state->token;
}

/* The last snapshot of a dead job's recorder needs the pool until its ring is gone. */
static void remove_unless_ring_needs(const char *pool)
{
    g_auto(GStrv) rings = np_ring_list();
    for (char **ring = rings; *ring; ring++) {
        g_autofree char *capture = g_build_filename(*ring, NP_RING_CAPTURE, NULL);
        g_autoptr(NpUnfinishedMark) mark = np_unfinished_mark_read(capture, NULL);
        if (mark && g_str_equal(mark->pool, pool))
            return;
    }
    unlink(pool);
}

static NpRecoverResult recover_from_pool(const char *capture, const NpUnfinishedCapture *unfinished,
                                         GError **error)
{
    for (guint i = 0; i < unfinished->streams->len; i++)
        if (!complete_stream(capture, &g_array_index(unfinished->streams, NpUnfinishedStream, i),
                             error))
            return NP_RECOVER_FAILED;
    g_autofree char *end_info =
        np_metadata_instant(true, unfinished->unix_ns, unfinished->monotonic_raw_ns);
    if (!complete_metadata(capture, end_info, error) ||
        !np_account_write(unfinished->account, capture, error) ||
        !np_unfinished_mark_remove(capture, error))
        return NP_RECOVER_FAILED;
    return NP_RECOVER_DONE;
}

static NpRecoverResult recover_without_pool(const char *capture, NpAccount *account,
                                            const NpUnfinishedMark *mark, GError **error)
{
    if (account->ending != NP_ENDING_POOL_LOST)
        return np_unfinished_mark_remove(capture, error) ? NP_RECOVER_NOT_NEEDED
                                                         : NP_RECOVER_FAILED;
    for (guint i = 0; i < account->streams->len; i++)
        if (!trim_stream(capture, &g_array_index(account->streams, NpAccountStream, i), error))
            return NP_RECOVER_FAILED;
    /* The job's own machine may still have the pool, and the mark lets it finish the work. */
    gboolean is_final = !*mark->pool || g_str_equal(mark->host, g_get_host_name());
    if (!complete_metadata(capture, NULL, error) || !np_account_write(account, capture, error) ||
        (is_final && !np_unfinished_mark_remove(capture, error)))
        return NP_RECOVER_FAILED;
    return NP_RECOVER_POOL_LOST;
}

NpRecoverResult np_recover(const char *capture, GError **error)
{
    g_autoptr(GError) unreadable = NULL;
    g_autoptr(NpUnfinishedMark) mark = np_unfinished_mark_read(capture, &unreadable);
    if (unreadable) {
        g_propagate_error(error, g_steal_pointer(&unreadable));
        return NP_RECOVER_FAILED;
    }
    if (!mark)
        return NP_RECOVER_NOT_NEEDED;

    g_auto(NpDeadPool) dead = {0};
    g_autoptr(NpUnfinishedCapture) unfinished = np_unfinished_claim(capture, mark, &dead, error);
    if (!unfinished)
        return NP_RECOVER_FAILED;
    if (unfinished->state == NP_UNFINISHED_RUNNING && mark->renewed_elsewhere && !mark->locked) {
        np_fail(error, NP_ERROR_FAILED,
                "%s may still be being written on %s; recover it there, or two minutes after its "
                "job has ended",
                capture, mark->host);
        return NP_RECOVER_FAILED;
    }
    if (unfinished->state == NP_UNFINISHED_RUNNING) {
        np_fail(error, NP_ERROR_FAILED,
                "%s is still being written; try again when its job has ended", capture);
        return NP_RECOVER_FAILED;
    }
    NpFileIdentity own = np_act_as_owner(capture);
    NpRecoverResult result = dead.pool
                                 ? recover_from_pool(capture, unfinished, error)
                                 : recover_without_pool(capture, unfinished->account, mark, error);
    np_file_identity_restore(&own);
    /* If this was a copy, the original still needs the pool. */
    if (result == NP_RECOVER_DONE &&
        !is_capture_of(dead.pool->writer_state.capture, &dead.pool->writer_state))
        remove_unless_ring_needs(mark->pool);
    return result;
}

static int64_t age_in_seconds(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? time(NULL) - status.st_mtime : 0;
}

static gboolean is_unborn(const char *path)
{
    uint64_t magic = 0;
    FILE *file = fopen(path, "rbe");
    if (!file)
        return FALSE;
    size_t found = fread(&magic, sizeof magic, 1, file);
    fclose(file);
    return found == 0 || magic == 0;
}

/* A dead job's pool that holds records of a capture. */
typedef struct {
    const char *pool;
    uint64_t token;
    int64_t age_seconds;
} Orphan;

/* Removes a dead pool that holds nothing. For one that does, fills `orphan` and gives its capture.
 */
static char *capture_waiting_for(const char *pool, Orphan *orphan)
{
    g_auto(NpDeadPool) dead = {0};
    NpPoolState state = np_pool_file_open(pool, NP_POOL_GLANCE, &dead, NULL);
    if (state == NP_POOL_DEAD && dead.pool->writer_state.token != 0) {
        const NpWriterState *writer_state = &dead.pool->writer_state;
        /* Stores to a mapping leave the file's time at the start of the job. */
        int64_t since_writing = time(NULL) - writer_state->unix_ns / NP_NS_PER_S;
        *orphan = (Orphan){pool, writer_state->token, MIN(since_writing, age_in_seconds(pool))};
        return g_strndup(writer_state->capture, PATH_MAX);
    }
    if (state == NP_POOL_DEAD || (state == NP_POOL_UNREADABLE &&
                                  age_in_seconds(pool) > UNBORN_POOL_SECONDS && is_unborn(pool)))
        remove_unless_ring_needs(pool);
    return NULL;
}

/* False if the capture is not there, or cannot be written. */
static gboolean hand_back(const Orphan *orphan, const char *capture)
{
    g_autoptr(NpUnfinishedMark) mark = np_unfinished_mark_read(capture, NULL);
    if (mark)
        return mark->token == orphan->token && np_recover(capture, NULL) != NP_RECOVER_FAILED;
    g_autoptr(NpAccount) account = np_account_read(capture, NULL);
    if (!account || account->ending == NP_ENDING_NONE)
        return FALSE;
    remove_unless_ring_needs(orphan->pool);
    return TRUE;
}

static int newest_first(const void *left, const void *right)
{
    int64_t a = ((const Orphan *)left)->age_seconds, b = ((const Orphan *)right)->age_seconds;
    return (a > b) - (a < b);
}

gboolean np_sweep_pools(gboolean recover)
{
    g_auto(GStrv) pools = np_pool_file_list();
    g_autoptr(GArray) strays = g_array_new(FALSE, FALSE, sizeof(Orphan));
    for (char **pool = pools; *pool; pool++) {
        Orphan orphan;
        g_autofree char *capture = capture_waiting_for(*pool, &orphan);
        if (capture && !(recover && hand_back(&orphan, capture)))
            g_array_append_val(strays, orphan);
    }
    if (!recover)
        return strays->len > 0;
    g_array_sort(strays, newest_first);
    for (guint i = 0; i < strays->len; i++) {
        const Orphan *stray = &g_array_index(strays, Orphan, i);
        if (i >= STRAY_POOLS_KEPT || stray->age_seconds > STRAY_POOL_SECONDS)
            unlink(stray->pool);
    }
    return FALSE;
}

void np_sweep_pool(const char *pool)
{
    NpDeadPool dead = {0};
    np_pool_file_wait_for_death(pool, &dead);
    np_dead_pool_clear(&dead);
    Orphan orphan;
    g_autofree char *capture = capture_waiting_for(pool, &orphan);
    if (capture)
        hand_back(&orphan, capture);
}
