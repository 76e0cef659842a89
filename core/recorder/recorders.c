#include "recorder/recorders.h"

#include "base/wait.h"
#include "capture/write/pool-folder.h"

NpRecorder *np_recorder_open(const char *folder, GError **error)
{
    NpRing *ring = np_ring_open(folder, error);
    if (!ring)
        return NULL;
    const NpRingState *state = ring->state;
    NpRecorder *recorder = g_new(NpRecorder, 1);
    *recorder = (NpRecorder){state->pid, state->rank, state->settings.keep_ns,
                             g_strndup(state->settings.output, PATH_MAX), ring};
    return recorder;
}

void np_recorder_free(NpRecorder *recorder)
{
    np_ring_free(recorder->ring);
    g_free(recorder->output);
    g_free(recorder);
}

bool np_recorder_is_running(const NpRecorder *recorder)
{
    return !recorder->ring->state->exited && np_ring_job_is_alive(recorder->ring);
}

bool np_recorder_is_suspended(const NpRecorder *recorder)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/stat", (int)recorder->pid);
    g_autofree char *text = NULL;
    const char *name_end = g_file_get_contents(path, &text, NULL, NULL) ? strrchr(text, ')') : NULL;
    return name_end && g_ascii_tolower(name_end[2]) == 't';
}

static NpRecorder *open_running(const char *folder)
{
    g_autoptr(NpRecorder) recorder = np_recorder_open(folder, NULL);
    return recorder && np_recorder_is_running(recorder) ? g_steal_pointer(&recorder) : NULL;
}

/* The job's own environment chose the folder, and its map of memory names it. */
static NpRecorder *find_in_process(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/maps", (int)pid);
    g_autofree char *maps = NULL;
    const char *found =
        g_file_get_contents(path, &maps, NULL, NULL) ? strstr(maps, "/" NP_RING_NAME_PREFIX) : NULL;
    if (!found)
        return NULL;
    const char *line = memrchr(maps, '\n', found - maps) ?: maps;
    const char *start = strchr(line, '/');
    g_autofree char *file = g_strndup(start, strcspn(start, "\n"));
    g_autofree char *folder = np_ring_folder_of(file);
    NpRecorder *recorder = folder ? open_running(folder) : NULL;
    /* Watchers and commands map rings too. */
    if (recorder && (recorder->pid != pid || !np_ring_shares_our_pids(recorder->ring)))
        g_clear_pointer(&recorder, np_recorder_free);
    return recorder;
}

static int by_rank_and_pid(const void *left, const void *right)
{
    const NpRecorder *a = *(void *const *)left, *b = *(void *const *)right;
    return a->rank != b->rank ? (a->rank > b->rank) - (a->rank < b->rank) : a->pid - b->pid;
}

GPtrArray *np_recorders_find(const GArray *pids)
{
    GPtrArray *found = g_ptr_array_new_with_free_func((GDestroyNotify)np_recorder_free);
    for (guint i = 0; pids && i < pids->len; i++) {
        NpRecorder *recorder = find_in_process(g_array_index(pids, pid_t, i));
        if (recorder)
            g_ptr_array_add(found, recorder);
    }
    g_auto(GStrv) folders = pids ? NULL : np_ring_list();
    for (char **folder = folders; folder && *folder; folder++) {
        g_autoptr(NpRecorder) recorder = open_running(*folder);
        if (recorder && np_ring_shares_our_pids(recorder->ring))
            g_ptr_array_add(found, g_steal_pointer(&recorder));
    }
    g_ptr_array_sort(found, by_rank_and_pid);
    return found;
}

uint32_t np_recorder_ask_for_flush(NpRecorder *recorder)
{
    return np_shared_count_raise(&recorder->ring->state->flushes_asked);
}

bool np_recorder_wait_for_flush(NpRecorder *recorder, uint32_t request, int64_t deadline_ns)
{
    NpSharedCount *done = &recorder->ring->state->flushes_done;
    for (uint32_t seen; (int32_t)((seen = *done) - request) < 0;) {
        if (!np_recorder_is_running(recorder))
            return true;
        if (np_now_ns() >= deadline_ns)
            return false;
        np_shared_count_wait(done, seen, MIN(deadline_ns - np_now_ns(), 10 * NP_NS_PER_MS));
    }
    return true;
}
