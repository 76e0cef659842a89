#include "live/feed.h"

#include "base/error.h"
#include "base/guest.h"
#include "base/log.h"
#include "base/wait.h"
#include "bus/devices.h"
#include "collect/drain.h"
#include "collect/host-clock.h"

#define IDLE_NS (50 * NP_NS_PER_MS)

static void read_entry(void *data, const NpEntry *entry)
{
    NpFeed *feed = data;
    if (entry->kind >= NP_ENTRY_PRIVATE) {
        feed->ops->entry(entry);
    } else if (entry->kind == NP_ENTRY_STREAM) {
        const NpStreamData *stream = np_entry_payload(entry);
        if (stream->device < MSPROF_MAX_DEV_NUM && feed->sources[stream->device])
            np_source_decode(feed->sources[stream->device], entry, feed->round);
    }
}

static void set_clocks(NpFeed *feed)
{
    feed->clocks_set = np_now_ns();
    feed->host_clock = np_live_host_clock(&feed->host_anchor);
    for (NpDeviceSet left = feed->devices; left;)
        np_source_set_clock(feed->sources[np_device_set_take(&left)], &feed->host_clock);
}

/* Reads all that has been recorded so far. Returns whether a flush needs another round. */
static bool read_round(NpFeed *feed, bool flush)
{
    feed->round = MAX(np_now_ns(), feed->round + 1);
    if (feed->round - feed->clocks_set >
        np_anchors_interval_ns(feed->clocks_set - feed->newest_clock))
        set_clocks(feed);
    uint64_t began = np_host_ticks();
    np_consumer_drain_entries(feed->consumer, read_entry, feed);
    if (feed->ops->host_read)
        feed->ops->host_read(began);

    bool waiting = false;
    for (NpDeviceSet left = feed->devices; left;) {
        NpLiveJoin *join = np_source_join(feed->sources[np_device_set_take(&left)]);
        np_join_settle(join, feed->round, flush);
        waiting |= np_join_is_waiting(join);
    }
    feed->ops->publish();
    return waiting;
}

static void *run_feed(void *data)
{
    NpFeed *feed = data;
    for (bool stopping = false; !stopping;) {
        np_consumer_wait(feed->consumer, NP_FROM_ALL, IDLE_NS);
        pthread_mutex_lock(&feed->reading);
        read_round(feed, false);
        stopping = feed->stopping;
        pthread_mutex_unlock(&feed->reading);
    }
    return NULL;
}

/* Lost device records show later, as launches that never ran. */
static void count_dropped(void *data, const NpEntry *header, const void *payload)
{
    (void)payload;
    const NpFeed *feed = data;
    if (header->kind >= NP_ENTRY_PRIVATE)
        feed->ops->join.lost(1);
}

static void set_consumer(NpFeed *feed, NpConsumer *consumer)
{
    pthread_mutex_lock(&feed->reading);
    feed->consumer = consumer;
    feed->stopping = false;
    pthread_mutex_unlock(&feed->reading);
}

gboolean np_feed_start(NpFeed *feed, GError **error)
{
    NpConsumer *consumer = np_consumer_new(count_dropped, feed, error);
    if (!consumer)
        return FALSE;
    feed->newest_clock = np_now_ns();
    set_clocks(feed);
    set_consumer(feed, consumer);
    if (!np_thread_start(&feed->thread, "npuprof-live", run_feed, feed)) {
        np_fail_errno(error, "cannot start a thread");
        set_consumer(feed, NULL);
        np_consumer_free(consumer);
        return FALSE;
    }
    atomic_store_explicit(&feed->audience, np_consumer_audience(consumer), memory_order_release);
    return TRUE;
}

void np_feed_stop(NpFeed *feed)
{
    for (NpDeviceSet left = feed->devices; left;)
        np_feed_close_device(feed, np_device_set_take(&left));
    feed->audience = 0;

    NpConsumer *consumer = feed->consumer;
    pthread_mutex_lock(&feed->reading);
    feed->stopping = true;
    np_consumer_wake(consumer);
    pthread_mutex_unlock(&feed->reading);
    pthread_join(feed->thread, NULL);
    set_consumer(feed, NULL);
    np_consumer_free(consumer);
    np_history_clear(&feed->history);
}

static void set_source(NpFeed *feed, uint32_t device, NpLiveSource *source)
{
    pthread_mutex_lock(&feed->reading);
    feed->sources[device] = source;
    if (source) {
        feed->devices |= NP_DEVICE_SET(device);
        feed->newest_clock = np_now_ns();
        np_source_set_clock(source, &feed->host_clock);
    } else {
        feed->devices &= ~NP_DEVICE_SET(device);
    }
    pthread_mutex_unlock(&feed->reading);
}

bool np_feed_open_device(NpFeed *feed, uint32_t device, const char *metrics)
{
    if (feed->sources[device])
        return true;

    g_autoptr(GError) error = NULL;
    NpLiveSource *source = np_source_new(device, metrics, &feed->ops->join, &error);
    if (source) {
        pthread_mutex_lock(&feed->channels);
        set_source(feed, device, source);
        if (!np_source_start(source, feed->consumer, &error)) {
            set_source(feed, device, NULL);
            np_source_free(source);
        }
        pthread_mutex_unlock(&feed->channels);
    }
    if (error)
        np_log("no live records from device %u: %s", device, error->message);
    return !error;
}

void np_feed_close_device(NpFeed *feed, uint32_t device)
{
    NpLiveSource *source = feed->sources[device];
    if (!source)
        return;
    pthread_mutex_lock(&feed->channels);
    np_source_stop(source);
    np_feed_flush(feed);
    set_source(feed, device, NULL);
    pthread_mutex_unlock(&feed->channels);
    np_source_free(source);
}

void np_feed_add_launch(NpFeed *feed, const NpLiveLaunch *launch)
{
    const NpLiveSource *source = feed->sources[launch->device];
    if (source)
        np_join_add_launch(np_source_join(source), launch);
    else if (launch->wanted)
        feed->ops->join.lost(1);
}

void np_feed_drain_devices(NpFeed *feed)
{
    pthread_mutex_lock(&feed->channels);
    for (NpDeviceSet left = feed->devices; left;)
        np_source_drain(feed->sources[np_device_set_take(&left)]);
    pthread_mutex_unlock(&feed->channels);
}

void np_feed_flush(NpFeed *feed)
{
    pthread_mutex_lock(&feed->reading);
    /* The first round may read device records that are newer than the host's that it reads. */
    if (feed->consumer && read_round(feed, true))
        read_round(feed, true);
    pthread_mutex_unlock(&feed->reading);
}

void np_feed_reset_locks(NpFeed *feed)
{
    pthread_mutex_init(&feed->channels, NULL);
    pthread_mutex_init(&feed->reading, NULL);
}
