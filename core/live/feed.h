/*
 * A live consumer's end of the engine: a thread that reads the pool in rounds, decodes the devices'
 * records and joins them to their launches. It never waits for a client.
 *
 * Lock order: the control lock, `channels`, `reading`. The operations run under `reading`, on the
 * feed's thread or on one that flushes.
 */
#pragma once

#include "bus/bus.h"
#include "collect/record.h"
#include "live/reports.h"
#include "live/source.h"

#include <pthread.h>

typedef struct {
    /* Receives an entry that was passed to np_feed_record. */
    void (*entry)(const NpEntry *entry);
    /* Optional. Tells that all has been read that was recorded before host time `ticks`. */
    void (*host_read)(uint64_t ticks);
    /* A round is over: time to pass on what it gave. */
    void (*publish)(void);
    NpLiveJoinOps join;
} NpFeedOps;

typedef struct {
    const NpFeedOps *ops;
    /* 0 while stopped. Released once the consumer exists; acquired before recording. */
    _Atomic NpAudience audience;
    /* The operations may use these two. Each feed has its own history, as it has its own pace. */
    NpTimebase host_clock;
    NpHistory history;

    /*
     * The remaining fields are private to the feed. What changes often is last, far from what
     * recording reads.
     */
    NpConsumer *consumer; /* Written under the control lock and `reading`, like `sources`. */
    NpLiveSource *sources[MSPROF_MAX_DEV_NUM];
    _Atomic NpDeviceSet devices; /* The devices with a source. It guards no other data. */
    pthread_t thread;
    /* Guards starting, draining and stopping the channels, and `sources` too. */
    pthread_mutex_t channels;
    pthread_mutex_t reading;
    bool stopping;
    int64_t round;
    int64_t clocks_set;   /* When the clocks were last anchored. */
    int64_t newest_clock; /* When the clock with the shortest history was first anchored. */
    NpAnchor host_anchor;
} NpFeed;

// clang-format off
#define NP_FEED(operations) \
    {.ops = (operations), .history = NP_HISTORY, .channels = PTHREAD_MUTEX_INITIALIZER, \
     .reading = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP}
// clang-format on

/* These four need the control lock. Closing and stopping read all that was recorded first. */
gboolean np_feed_start(NpFeed *feed, GError **error);
void np_feed_stop(NpFeed *feed);
/*
 * Starts reading a device, unless it is open already. A failure is logged. `metrics` names a
 * counter group, or is NULL.
 */
bool np_feed_open_device(NpFeed *feed, uint32_t device, const char *metrics);
void np_feed_close_device(NpFeed *feed, uint32_t device);

static inline bool np_feed_is_running(const NpFeed *feed)
{
    return feed->audience != 0;
}

/* The feed's audience bit, or 0 while it is stopped. */
static inline NpAudience np_feed_audience(NpFeed *feed)
{
    return atomic_load_explicit(&feed->audience, memory_order_acquire);
}

/*
 * Puts an entry into the pool. `kind` is NP_ENTRY_PRIVATE or above. Any thread; it does nothing
 * while the feed is stopped.
 */
static inline void np_feed_record(NpFeed *feed, uint8_t kind, const void *payload, uint32_t size)
{
    NpAudience audience = np_feed_audience(feed);
    if (audience)
        np_record(audience, kind, true, payload, size);
}

/* Passes a launch to its device's join. Call it from the `entry` operation. */
void np_feed_add_launch(NpFeed *feed, const NpLiveLaunch *launch);

/* Any thread. Brings what the devices hold into the pool. */
void np_feed_drain_devices(NpFeed *feed);

/* Any thread. Returns when all that is in the pool has been through the operations. */
void np_feed_flush(NpFeed *feed);

/* Call it in a child that was forked while the feed was stopped. */
void np_feed_reset_locks(NpFeed *feed);
