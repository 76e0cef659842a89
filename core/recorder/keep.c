#include "recorder/keep.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "capture/write/folder-limit.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define DEFAULT_LIMIT (UINT64_C(10) << 30)
#define SHORTEST_WINDOW_NS NP_NS_PER_MS

/* The job may need the disk too, so a snapshot takes at most half of what is free. */
static uint64_t room_on_disk(const char *folder)
{
    struct statvfs system;
    return statvfs(folder, &system) == 0 && system.f_blocks > 0
               ? (uint64_t)system.f_bavail * system.f_frsize / 2
               : UINT64_MAX;
}

static gboolean shorten_to(uint64_t room, NpSnapshot **snapshot, NpRecorder *recorder,
                           NpSnapshotRequest request, GError **error)
{
    request.window_ns = np_snapshot_reach_ns(*snapshot, recorder);
    while (np_snapshot_size(*snapshot) > room) {
        request.window_ns /= 2;
        if (request.window_ns < SHORTEST_WINDOW_NS)
            return np_fail(error, NP_ERROR_FAILED,
                           "%s has no room for it; free its disk, or raise output.folder_limit",
                           recorder->output);
        NpSnapshot *shorter = np_snapshot_take(recorder, &request, error);
        if (!shorter)
            return FALSE;
        np_snapshot_free(*snapshot);
        *snapshot = shorter;
    }
    return TRUE;
}

static char *keep_locked(NpSnapshot **snapshot, NpRecorder *recorder,
                         const NpSnapshotRequest *request, const char *incident, GError **error)
{
    uint64_t given = recorder->ring->state->settings.folder_limit;
    NpFolderLimit limit = {recorder->output, given ?: DEFAULT_LIMIT, given == 0, incident};
    uint64_t fixed = np_folder_limit_survey(&limit).fixed;
    if (!shorten_to(limit.limit - MIN(fixed, limit.limit), snapshot, recorder, *request, error))
        return NULL;
    np_folder_limit_make_room(&limit, np_snapshot_size(*snapshot));
    if (!shorten_to(room_on_disk(recorder->output), snapshot, recorder, *request, error))
        return NULL;
    g_autofree char *folder = g_build_filename(recorder->output, incident, NULL);
    return np_snapshot_save(*snapshot, folder, error);
}

char *np_snapshot_keep(NpSnapshot **snapshot, NpRecorder *recorder,
                       const NpSnapshotRequest *request, const char *incident, GError **error)
{
    G_GNUC_UNUSED g_auto(NpFileIdentity) own = np_act_as_owner(recorder->ring->folder);
    g_mkdir_with_parents(recorder->output, NP_FOLDER_MODE);
    int lock = open(recorder->output, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock < 0) {
        np_fail_errno(error, "cannot use the folder %s; set output.dir", recorder->output);
        return NULL;
    }
    /* The ranks take turns, or each would count on the same room. NFS has no such lock. */
    TEMP_FAILURE_RETRY(flock(lock, LOCK_EX));
    char *path = keep_locked(snapshot, recorder, request, incident, error);
    close(lock);
    return path;
}
