/* Keeps the feed, the channels and the switch bits in line with what the client has asked for. */
#include "live/activity/activity.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/guest.h"
#include "base/log.h"
#include "bus/devices.h"
#include "bus/lock.h"
#include "collect/descriptions.h"
#include "control/lifecycle.h"
#include "live/activity/assembly.h"
#include "live/activity/delivery.h"
#include "live/activity/python.h"
#include "marks/mstx.h"
#include "ownership/unrecorded.h"

#include <inttypes.h>

#define INTERPOSED_KINDS                                                                           \
    (NP_KIND(MEMORY) | NP_KIND(MEMSET) | NP_KIND(MEMCPY) | NP_KIND(EXTERNAL_CORRELATION))
#define TASK_KINDS (NP_KIND(KERNEL) | NP_KIND(COMMUNICATION))
#define CHANNEL_KINDS (TASK_KINDS | NP_KIND(MARKER) | NP_KIND(HCCL))

/* Long enough for any callback that is merely slow. Python's may wait for the flusher's GIL. */
#define FLUSH_PATIENCE_NS (10 * NP_NS_PER_S)
#define EXIT_PATIENCE_NS NP_NS_PER_S

/* Written under the control lock. It guards no other data. */
static _Atomic uint32_t enabled_kinds;

static _Atomic uint64_t dropped_ranges; /* The router's count, as far as we have taken it in. */

/* The session's state, guarded by the control lock. */
static struct {
    bool subscribed;
    bool exiting;
    /*
     * Every kind that has been on since the feed started. Their channels and bits stay on, so that
     * a task which was launched before a kind went off is still seen to end.
     */
    uint32_t served;
    NpDeviceSet switched; /* The open devices that have been told of `served`. */
} session;

static const NpFeedOps assembly = {
    .entry = np_order_admit,
    .host_read = np_order_resume,
    .publish = np_assembly_publish,
    .join = {.run = np_assembly_read_run,
             .keypoint = np_markers_add_keypoint,
             .lost = np_delivery_lose,
             .unfinished = np_delivery_lose},
};

/* While the feed is stopped: forgets the last run's state. */
static void reset_assembly(void)
{
    np_assembly_begin();
    np_order_reset();
    np_markers_reset();
    np_collectives_reset();
}

/* How many records the module would have made is not known, so a refusal counts as one. */
static void count_refusal(NpBusClient *client G_GNUC_UNUSED, const char *sentence G_GNUC_UNUSED)
{
    np_delivery_lose(1);
}

static NpBusClient bus = {.refused = count_refusal};
static NpLifecycle lifecycle;

static uint64_t bits_of(uint32_t kinds)
{
    static const uint64_t node = PROF_TASK_TIME_MASK | PROF_ACL_API_MASK;
    static const uint64_t task = PROF_TASK_TIME_MASK | PROF_RUNTIME_TRACE_MASK;
    static const uint64_t bits[MSPTI_ACTIVITY_KIND_COUNT] = {
        [MSPTI_ACTIVITY_KIND_KERNEL] = task,
        [MSPTI_ACTIVITY_KIND_API] = node,
        [MSPTI_ACTIVITY_KIND_COMMUNICATION] = node | task | PROF_HCCL_TRACE_MASK,
        [MSPTI_ACTIVITY_KIND_ACL_API] = node,
        [MSPTI_ACTIVITY_KIND_NODE_API] = node,
        [MSPTI_ACTIVITY_KIND_RUNTIME_API] = PROF_RUNTIME_API_MASK,
    };
    uint64_t all = 0;
    for (; kinds; kinds &= kinds - 1)
        all |= bits[__builtin_ctz(kinds)];
    return all;
}

static void watch_device(NpLifecycle *self G_GNUC_UNUSED, uint32_t device, bool open)
{
    NpDeviceSet set = NP_DEVICE_SET(device);
    if (!open) {
        np_feed_close_device(&np_activity_feed, device);
        session.switched &= ~set;
    } else if (!(session.switched & set)) {
        session.switched |= set;
        if (session.served & CHANNEL_KINDS)
            np_feed_open_device(&np_activity_feed, device, NULL);
        if (bits_of(session.served))
            np_bus_start(&bus, set, bits_of(session.served));
    }
}

static void count_dropped_ranges(void)
{
    uint64_t now = np_mstx_dropped_ranges(), before = atomic_exchange(&dropped_ranges, now);
    if (now > before && np_activity_kinds() & NP_KIND(MARKER))
        np_delivery_lose(2 * (now - before)); /* A start and an end. */
}

static void gather(void)
{
    count_dropped_ranges();
    if (np_activity_gate.uses_devices)
        np_feed_drain_devices(&np_activity_feed);
    np_feed_flush(&np_activity_feed);
}

static void stop(void)
{
    np_lifecycle_stop(&lifecycle);
    NpDeviceSet devices = np_bus_devices(&bus);
    if (devices && !session.exiting)
        np_bus_stop(&bus, devices, NP_ALL_BITS);
    np_mstx_remove_sink(np_activity_mark);
    np_reports_remove_listener(&np_activity_listener);
    np_feed_stop(&np_activity_feed);
    np_delivery_stop();
    reset_assembly();
    session.served = 0;
    session.switched = 0;
    np_activity_gate.uses_devices = false;
}

static bool start(void)
{
    g_autoptr(GError) error = NULL;
    np_activity_feed.ops = &assembly;
    reset_assembly();
    if (!np_delivery_start(gather))
        np_fail_errno(&error, "cannot start a thread");
    else if (!np_feed_start(&np_activity_feed, &error))
        np_delivery_stop();
    if (error) {
        np_log("MSPTI records nothing: %s", error->message);
        return false;
    }
    np_lifecycle_start(&lifecycle);
    return true;
}

static bool serve(uint32_t kinds)
{
    uint32_t added = kinds & ~session.served;
    if (added & NP_KIND(MARKER) && !np_mstx_add_sink(np_activity_mark)) {
        np_log("MSPTI gets no marks: too many take them");
        return false;
    }
    session.served |= kinds;
    if (added & TASK_KINDS)
        np_activity_gate.uses_devices = true;
    if (bits_of(added))
        np_reports_add_listener(&np_activity_listener);
    /* Channels first, so that each wanted launch is seen to run; modules last, as they report. */
    for (NpDeviceSet open = added & CHANNEL_KINDS ? np_devices_open() : 0; open;)
        np_feed_open_device(&np_activity_feed, np_device_set_take(&open), NULL);
    np_activity_gate.kinds = kinds;
    if (added & TASK_KINDS && !np_reports_recall_graphs(&np_activity_listener)) {
        np_log(NP_DESCRIPTIONS_MISSING);
        np_delivery_lose(1);
    }
    if (bits_of(added) && session.switched)
        np_bus_start(&bus, session.switched, bits_of(session.served));
    return true;
}

static bool reconcile(void)
{
    count_dropped_ranges();
    uint32_t kinds = enabled_kinds & (session.subscribed ? UINT32_MAX : INTERPOSED_KINDS);
    if (session.exiting)
        kinds = 0;
    bool ends =
        session.exiting || (!session.subscribed && (!kinds || session.served & ~INTERPOSED_KINDS));
    if (np_feed_is_running(&np_activity_feed)) {
        if (ends)
            stop();
        else if ((kinds ^ np_activity_kinds()) & TASK_KINDS)
            gather(); /* Graph replays go by the kinds that are on when they are read. */
    }
    bool running = np_feed_is_running(&np_activity_feed) || !kinds || start();
    if (running && kinds)
        return serve(kinds);
    np_activity_gate.kinds = 0;
    return running;
}

bool np_activity_set_kind(msptiActivityKind kind, bool enabled)
{
    NP_CONTROL_SCOPE;
    if (enabled)
        np_delivery_detach(false);
    uint32_t before = enabled_kinds;
    enabled_kinds = enabled ? before | 1u << kind : before & ~(1u << kind);
    if (reconcile() || !enabled)
        return true;
    enabled_kinds = before;
    return false;
}

bool np_activity_is_enabled(msptiActivityKind kind)
{
    return enabled_kinds >> kind & 1;
}

/* The last time at which a client in Python can be called. */
static void flush_before_python_ends(void)
{
    if (np_in_forked_child())
        return;
    np_delivery_flush(gather, EXIT_PATIENCE_NS, false);
    np_delivery_detach(true);
    np_activity_await_detached();
}

bool np_activity_set_subscribed(bool subscribed)
{
    if (subscribed)
        np_python_watch(flush_before_python_ends);
    NP_CONTROL_SCOPE;
    np_delivery_detach(!subscribed);
    session.subscribed = subscribed;
    if (reconcile() || !subscribed)
        return true;
    session.subscribed = false;
    return false;
}

bool np_activity_flush(void)
{
    bool done = np_delivery_flush(gather, FLUSH_PATIENCE_NS, true);
    if (!done)
        np_log("an MSPTI flush gave up on a buffer callback that does not return");
    return done;
}

static void stop_at_exit(NpLifecycle *self G_GNUC_UNUSED)
{
    session.exiting = true;
    reconcile();
}

static void flush_at_exit(NpLifecycle *self G_GNUC_UNUSED)
{
    static atomic_flag done = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&done))
        return;
    np_delivery_flush(gather, EXIT_PATIENCE_NS, false);
    uint64_t waiting = np_delivery_count_waiting();
    if (waiting)
        np_log("%" PRIu64 " MSPTI records were never delivered; a client should end with "
               "msptiActivityFlushAll",
               waiting);
    if (np_activity_lost())
        np_log("MSPTI lost %" PRIu64 " records", np_activity_lost());
}

void np_activity_set_client(msptiBuffersCallbackRequestFunc request,
                            msptiBuffersCallbackCompleteFunc complete)
{
    np_lifecycle_enrol(&lifecycle);
    np_python_watch(flush_before_python_ends);
    np_delivery_set_client(request, complete);
}

static void leave_parent(NpLifecycle *self G_GNUC_UNUSED)
{
    np_activity_gate.kinds = 0;
    np_activity_gate.congested = false;
    if (np_in_forked_child()) {
        if (atomic_exchange(&np_activity_feed.audience, 0))
            np_unrecorded_watch("");
        return;
    }
    np_feed_reset_locks(&np_activity_feed);
    np_delivery_reset_after_fork();
}

static NpLifecycle lifecycle = {
    .device = watch_device, .exit = stop_at_exit, .flush = flush_at_exit, .fork = leave_parent};
