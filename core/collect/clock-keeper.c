#include "collect/clock-keeper.h"

#include "base/guest.h"
#include "base/log.h"
#include "base/wait.h"
#include "capture/write/entry.h"
#include "collect/host-clock.h"

typedef struct {
    GArray *anchors; /* NULL until it is first watched. */
    bool watched;
    int64_t due_ns;
} Series;

struct NpClockKeeper {
    NpStoreAnchors *store;
    void *data;
    pthread_t thread;
    bool has_thread;

    /* Guards what follows. It is held while a device is asked, and taken before the writer's. */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    Series series[NP_HOST_DEVICE + 1];
    bool stopping;
};

NpClockKeeper *np_clock_keeper_new(NpStoreAnchors *store, void *data)
{
    NpClockKeeper *keeper = g_new(NpClockKeeper, 1);
    *keeper = (NpClockKeeper){store, data, .lock = PTHREAD_MUTEX_INITIALIZER};
    np_condition_init(&keeper->changed);
    return keeper;
}

static void add(NpClockKeeper *keeper, uint32_t device, const NpAnchor *anchor)
{
    Series *series = &keeper->series[device];
    if (device == NP_HOST_DEVICE || anchor->device_ticks) {
        np_anchors_add(series->anchors, anchor);
        /* The first says no more than the vendor's clock logs, and a file costs the start time. */
        if (series->anchors->len > 1)
            keeper->store(keeper->data, device, np_anchors_format(series->anchors));
    }
    int64_t now = np_now_ns();
    int64_t first_ns =
        series->anchors->len ? g_array_index(series->anchors, NpAnchor, 0).monotonic_ns : 0;
    series->due_ns = now + np_anchors_interval_ns(now - first_ns);
}

static void take(NpClockKeeper *keeper, uint32_t device)
{
    if (!keeper->series[device].watched)
        return;
    NpAnchor anchor = device == NP_HOST_DEVICE ? np_host_anchor() : np_device_anchor(device);
    add(keeper, device, &anchor);
}

static void *run(void *data)
{
    NpClockKeeper *keeper = data;
    pthread_mutex_lock(&keeper->lock);
    while (!keeper->stopping) {
        int64_t next_ns = np_now_ns() + 3600 * NP_NS_PER_S;
        for (uint32_t device = 0; device <= NP_HOST_DEVICE; device++) {
            const Series *series = &keeper->series[device];
            if (series->watched && series->due_ns <= np_now_ns())
                take(keeper, device);
            if (series->watched)
                next_ns = MIN(next_ns, series->due_ns);
        }
        np_thread_begin_idle();
        np_wait_until(&keeper->changed, &keeper->lock, next_ns);
        np_thread_end_idle();
    }
    pthread_mutex_unlock(&keeper->lock);
    return NULL;
}

void np_clock_keeper_watch(NpClockKeeper *keeper, uint32_t device, const NpAnchor *anchor)
{
    pthread_mutex_lock(&keeper->lock);
    Series *series = &keeper->series[device];
    series->anchors = series->anchors ?: np_anchors_new();
    series->watched = true;
    add(keeper, device, anchor);
    pthread_cond_signal(&keeper->changed);
    pthread_mutex_unlock(&keeper->lock);

    if (!keeper->has_thread)
        keeper->has_thread =
            np_thread_start_restartable(&keeper->thread, "npuprof-clock", run, keeper);
    if (!keeper->has_thread)
        np_log("cannot start a thread, so the clocks are compared only at the start and the stop");
}

void np_clock_keeper_unwatch(NpClockKeeper *keeper, uint32_t device)
{
    pthread_mutex_lock(&keeper->lock);
    take(keeper, device);
    keeper->series[device].watched = false;
    pthread_mutex_unlock(&keeper->lock);
}

void np_clock_keeper_anchor(NpClockKeeper *keeper)
{
    pthread_mutex_lock(&keeper->lock);
    for (uint32_t device = 0; device <= NP_HOST_DEVICE; device++)
        take(keeper, device);
    pthread_mutex_unlock(&keeper->lock);
}

void np_clock_keeper_free(NpClockKeeper *keeper)
{
    pthread_mutex_lock(&keeper->lock);
    keeper->stopping = true;
    pthread_cond_signal(&keeper->changed);
    pthread_mutex_unlock(&keeper->lock);
    if (keeper->has_thread)
        pthread_join(keeper->thread, NULL);

    np_clock_keeper_anchor(keeper);
    for (uint32_t device = 0; device <= NP_HOST_DEVICE; device++)
        g_clear_pointer(&keeper->series[device].anchors, g_array_unref);
    pthread_cond_destroy(&keeper->changed);
    pthread_mutex_destroy(&keeper->lock);
    g_free(keeper);
}
