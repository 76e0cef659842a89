/* Keeps the feed, the channels and the switch bits in line with what the client has asked for. */
#include "live/activity/activity.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/guest.h"
#include "base/log.h"
#include "control/bus/devices.h"
#include "control/lock.h"
#include "control/marks/mstx.h"
#include "live/activity/assembly.h"
#include "live/activity/delivery.h"

#include <inttypes.h>
#include <stdlib.h>

#define INTERPOSED_KINDS                                                                           \
    (NP_KIND(MEMORY) | NP_KIND(MEMSET) | NP_KIND(MEMCPY) | NP_KIND(EXTERNAL_CORRELATION))
#define TASK_KINDS (NP_KIND(KERNEL) | NP_KIND(COMMUNICATION))
#define CHANNEL_KINDS (TASK_KINDS | NP_KIND(MARKER) | NP_KIND(HCCL))

/* Long enough for any callback that is merely slow. Python's may wait for the flusher's GIL. */
#define FLUSH_PATIENCE_NS (10 * NP_NS_PER_S)
#define EXIT_PATIENCE_MS 1000

_Alignas(64) NpFeed np_activity_feed = NP_FEED(&np_assembly_ops);
NpActivityGate np_activity_gate;

static _Atomic uint32_t enabled_kinds; /* Written under the control lock. It orders nothing. */

/* Under the control lock. */
static struct {
    bool subscribed;
    bool exiting;
    /*
     * Every kind that has been on since the feed started. Their channels and bits stay on, so that
     * a task which was launched before a kind went off is still seen to end.
     */
    uint32_t served;
    NpDeviceSet switched; /* The open devices that have been told of `served`. */
    NpBusClient bus;
} session;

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

static void watch_device(uint32_t device, bool open)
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
            np_bus_start(&session.bus, set, bits_of(session.served));
    }
}

static void gather(void)
{
    if (np_activity_gate.uses_devices)
        np_feed_drain_devices(&np_activity_feed);
    np_feed_flush(&np_activity_feed);
}

static void stop(void)
{
    np_devices_unwatch(watch_device);
    NpDeviceSet devices = np_bus_devices(&session.bus);
    if (devices && !session.exiting)
        np_bus_stop(&session.bus, devices, NP_ALL_BITS);
    np_mstx_remove_sink(np_activity_mark);
    np_tap_remove(np_activity_tap);
    np_feed_stop(&np_activity_feed);
    np_delivery_stop();
    np_assembly_reset();
    session.served = 0;
    session.switched = 0;
    np_activity_gate.uses_devices = false;
}

static void flush_at_exit(void);

static bool start(void)
{
    g_autoptr(GError) error = NULL;
    np_assembly_reset();
    if (!np_delivery_start(gather))
        np_fail_errno(&error, "cannot start a thread");
    else if (!np_feed_start(&np_activity_feed, &error))
        np_delivery_stop();
    if (error) {
        np_log("MSPTI records nothing: %s", error->message);
        return false;
    }
    np_devices_watch(watch_device);
    /* The driver is loaded by now, so this runs before its destructors. */
    static bool hooked;
    hooked = hooked || atexit(flush_at_exit) == 0;
    return true;
}

static void serve(uint32_t kinds)
{
    uint32_t added = kinds & ~session.served;
    session.served |= kinds;
    if (added & TASK_KINDS)
        np_activity_gate.uses_devices = true;
    if (added & NP_KIND(MARKER))
        np_mstx_add_sink(np_activity_mark);
    if (bits_of(added))
        np_tap_add(np_activity_tap);
    /* Channels first, so that each wanted launch is seen to run; modules last, as they report. */
    for (NpDeviceSet open = added & CHANNEL_KINDS ? np_devices_open() : 0; open;)
        np_feed_open_device(&np_activity_feed, np_device_set_take(&open), NULL);
    np_activity_gate.kinds = kinds;
    if (bits_of(added) && session.switched)
        np_bus_start(&session.bus, session.switched, bits_of(session.served));
}

static bool reconcile(void)
{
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
        serve(kinds);
    else
        np_activity_gate.kinds = 0;
    return running;
}

bool np_activity_set_kind(msptiActivityKind kind, bool enabled)
{
    NP_CONTROL_SCOPE;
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

bool np_activity_set_subscribed(bool subscribed)
{
    NP_CONTROL_SCOPE;
    session.subscribed = subscribed;
    if (reconcile() || !subscribed)
        return true;
    session.subscribed = false;
    return false;
}

bool np_activity_flush(void)
{
    bool done = np_delivery_flush(gather, FLUSH_PATIENCE_NS);
    if (!done)
        np_log("an MSPTI flush gave up on a buffer callback that does not return");
    return done;
}

/* It is registered twice, and the earlier call does the work. */
static void flush_at_exit(void)
{
    static atomic_flag done = ATOMIC_FLAG_INIT; /* It orders nothing. */
    if (!np_control_is_usable() || atomic_flag_test_and_set(&done))
        return;
    if (np_control_try_lock(EXIT_PATIENCE_MS)) {
        session.exiting = true;
        reconcile();
        np_control_unlock();
    }
    np_delivery_flush(gather, EXIT_PATIENCE_MS * NP_NS_PER_MS);
    if (np_activity_lost())
        np_log("MSPTI lost %" PRIu64 " records", np_activity_lost());
}

void np_activity_set_client(msptiBuffersCallbackRequestFunc request,
                            msptiBuffersCallbackCompleteFunc complete)
{
    /* From here, it runs before the destructors of what the client has set up so far. */
    static atomic_flag hooked = ATOMIC_FLAG_INIT; /* It orders nothing. */
    if (!atomic_flag_test_and_set(&hooked))
        atexit(flush_at_exit);
    np_delivery_set_client(request, complete);
}

static void leave_parent(void)
{
    np_activity_gate.kinds = 0;
    np_activity_gate.congested = false;
    if (np_in_forked_child()) {
        np_activity_feed.audience = 0;
        return;
    }
    np_feed_reset_locks(&np_activity_feed);
    np_delivery_reset_after_fork();
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, leave_parent);
}
