#include "collect/folder-keeper.h"

#include "base/fd.h"
#include "base/guest.h"
#include "base/log.h"
#include "base/wait.h"
#include "capture/write/folder-limit.h"

#define CHECK_NS (20 * NP_NS_PER_MS)
#define SURVEY_NS NP_NS_PER_S
/* Below this, the open slices of a capture's streams would leave it no room to write. */
#define SMALLEST_SHARE (UINT64_C(4) << 20)

enum {
    STEPS_IN_SHARE = 4 /* A capture claims its share in steps, each ahead of its need. */
};

struct NpFolderKeeper {
    const char *capture;
    char *folder, *name;
    NpFolderLimit limit;
    uint64_t storage_limit;
    NpRetention *retention;
    pthread_t thread;
    bool has_thread;

    pthread_mutex_t lock; /* Guards `stopping`. Nothing is taken under it. */
    pthread_cond_t changed;
    bool stopping;
};

static void claim(NpFolderKeeper *keeper, uint64_t bytes)
{
    np_folder_limit_mark(keeper->capture, keeper->name, false, bytes, NULL);
    np_folder_limit_make_room(&keeper->limit, 0);
}

/* Returns how much may be stored before the claim must be renewed. */
static uint64_t renew_claim(NpFolderKeeper *keeper)
{
    uint64_t share = keeper->limit.limit / (np_folder_limit_survey(&keeper->limit).running + 1);
    share = MIN(MAX(share, SMALLEST_SHARE), keeper->storage_limit);
    keeper->retention->limit = share;
    uint64_t stored = keeper->retention->stored, step = share / STEPS_IN_SHARE;
    claim(keeper, MIN(stored + step, MAX(share, stored)));
    return stored + step < share ? stored + step / 2 : UINT64_MAX;
}

static bool pause_unless_stopping(NpFolderKeeper *keeper)
{
    pthread_mutex_lock(&keeper->lock);
    np_thread_begin_idle();
    if (!keeper->stopping)
        np_wait_until(&keeper->changed, &keeper->lock, np_now_ns() + CHECK_NS);
    np_thread_end_idle();
    bool goes_on = !keeper->stopping;
    pthread_mutex_unlock(&keeper->lock);
    return goes_on;
}

static void *run(void *data)
{
    NpFolderKeeper *keeper = data;
    np_thread_own_descriptors(); /* In a shared table, our close would drop the writer's lock. */
    uint64_t threshold = 0;
    int64_t due_ns = 0;
    do {
        if (keeper->retention->stored < threshold && np_now_ns() < due_ns)
            continue;
        threshold = renew_claim(keeper);
        due_ns = np_now_ns() + SURVEY_NS;
    } while (pause_unless_stopping(keeper));
    claim(keeper, keeper->retention->stored);
    return NULL;
}

NpFolderKeeper *np_folder_keeper_start(const char *capture, uint64_t folder_limit,
                                       NpRetention *retention)
{
    NpFolderKeeper *keeper = g_new(NpFolderKeeper, 1);
    *keeper = (NpFolderKeeper){
        .capture = capture,
        .folder = g_path_get_dirname(capture),
        .name = g_path_get_basename(capture),
        .storage_limit = MIN(retention->limit ?: folder_limit, folder_limit),
        .retention = retention,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    keeper->limit = (NpFolderLimit){keeper->folder, folder_limit, .own = keeper->name};
    retention->limit = keeper->storage_limit;
    np_condition_init(&keeper->changed);
    keeper->has_thread = np_thread_start_restartable(&keeper->thread, "npuprof-limit", run, keeper);
    if (!keeper->has_thread)
        np_log("cannot start a thread, so %s is held to the folder's limit by itself", capture);
    return keeper;
}

void np_folder_keeper_stop(NpFolderKeeper *keeper)
{
    pthread_mutex_lock(&keeper->lock);
    keeper->stopping = true;
    pthread_cond_signal(&keeper->changed);
    pthread_mutex_unlock(&keeper->lock);
    if (keeper->has_thread)
        pthread_join(keeper->thread, NULL);
    pthread_cond_destroy(&keeper->changed);
    pthread_mutex_destroy(&keeper->lock);
    g_free(keeper->folder);
    g_free(keeper->name);
    g_free(keeper);
}
