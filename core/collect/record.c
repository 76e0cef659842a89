#include "collect/record.h"

#include "base/guest.h"
#include "base/wait.h"
#include "capture/write/writer-state.h"
#include "collect/descriptions.h"
#include "collect/pool.h"

_Thread_local NpReporter np_reporter;

/* For threads beyond those that the pool can give a chunk each. Taken before the pool's lock. */
static pthread_mutex_t shared_lock = PTHREAD_MUTEX_INITIALIZER;
static NpLane shared_lane;

static pthread_key_t exit_key;
static bool has_exit_key;

/* Every tap that was ever added. Reports walk the list without the lock, which is a leaf. */
static pthread_mutex_t taps_lock = PTHREAD_MUTEX_INITIALIZER;
static NpTap *_Atomic taps;

static void seal_at_thread_exit(void *lane)
{
    NP_KEEP_ERRNO;
    if (!np_in_forked_child())
        np_pool_seal(lane);
}

static void create_exit_key(void)
{
    has_exit_key = pthread_key_create(&exit_key, seal_at_thread_exit) == 0;
}

/* A thread may own a chunk only if its exit gives the chunk back. */
static bool watch_thread_exit(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_exit_key);
    return has_exit_key && pthread_setspecific(exit_key, &np_reporter.lane) == 0;
}

static NpRefill append_own(NpEntry header, const void *payload)
{
    if (!np_reporter.lane.base && (np_pool_is_crowded() || !watch_thread_exit()))
        return NP_REFILL_CROWDED;
    NpRefill result = np_pool_refill(&np_reporter.lane, NP_CHUNK_THREAD);
    if (result == NP_REFILLED)
        np_lane_append(&np_reporter.lane, header, payload);
    return result;
}

static NpRefill append_shared(NpEntry header, const void *payload)
{
    pthread_mutex_lock(&shared_lock);
    NpRefill result = NP_REFILLED;
    if (!np_lane_has_room(&shared_lane, header.size))
        result = np_pool_refill(&shared_lane, NP_CHUNK_SHARED);
    if (result == NP_REFILLED)
        np_lane_append(&shared_lane, header, payload);
    pthread_mutex_unlock(&shared_lock);
    return result;
}

/* The thread's own chunk is sealed by this, so its later entries come after the large one. */
static NpRefill append_oversized(NpEntry header, const void *payload)
{
    NpRefill result = np_pool_refill(&np_reporter.lane, NP_CHUNK_OVERSIZED);
    if (result == NP_REFILLED) {
        np_lane_append(&np_reporter.lane, header, payload);
        np_pool_seal(&np_reporter.lane);
    }
    return result;
}

void np_record_slowly(NpEntry header, const void *payload)
{
    NP_KEEP_ERRNO;
    if (np_in_forked_child())
        return;
    NpRefill result = NP_REFILL_NONE;
    if (np_entry_extent(header.size) <= NP_SMALL_CHUNK_SIZE)
        result = append_own(header, payload);
    else if (header.size <= NP_PAYLOAD_MAX)
        result = append_oversized(header, payload);
    if (result == NP_REFILL_CROWDED)
        result = append_shared(header, payload);
    if (result != NP_REFILLED)
        np_pool_drop(&header, payload);
}

int32_t np_report_slowly(bool aging, const void *record, uint32_t size, NpEntryKind kind)
{
    if (kind == NP_ENTRY_API && np_reporter.own_calls)
        return 0;
    /* Kept first: a consumer that starts now finds it there, or else is among the listeners. */
    if (!aging)
        np_descriptions_add(kind, record, size, np_now_ns());
    uint32_t listeners = np_gate.listeners;
    np_reporter.plain_listeners =
        listeners & NP_GATE_TAPPED || np_reporter.own_calls ? 0 : listeners;
    if ((NpAudience)listeners)
        np_record((NpAudience)listeners, kind, aging, record, size);
    for (NpTap *tap = listeners & NP_GATE_TAPPED ? taps : NULL; tap; tap = tap->next)
        if (tap->active)
            tap->see(kind, aging, record, size);
    return (NpAudience)listeners || !np_in_forked_child() ? 0 : NP_NOBODY_LISTENS;
}

static void set_tap(NpTap *tap, bool active)
{
    pthread_mutex_lock(&taps_lock);
    tap->active = active;
    NpTap *_Atomic *link = &taps;
    while (*link && *link != tap)
        link = &(*link)->next;
    *link = tap;

    bool any = false;
    for (const NpTap *each = taps; each; each = each->next)
        any = any || each->active;
    if (any)
        np_gate.listeners |= NP_GATE_TAPPED;
    else
        np_gate.listeners &= ~NP_GATE_TAPPED;
    pthread_mutex_unlock(&taps_lock);
}

void np_tap_add(NpTap *tap)
{
    set_tap(tap, true);
}

void np_tap_remove(NpTap *tap)
{
    set_tap(tap, false);
}

/* The pool's chunks are all free again in the child. */
static void forget_lanes(void)
{
    np_reporter.lane = shared_lane = (NpLane){0};
    pthread_mutex_init(&shared_lock, NULL);
    pthread_mutex_init(&taps_lock, NULL);
    for (NpTap *tap = taps; tap && np_in_forked_child(); tap = tap->next)
        np_tap_remove(tap);
}
NP_IN_FORKED_CHILD(forget_lanes)
