#include "collect/record.h"

#include "base/guest.h"
#include "capture/write/ledger.h"
#include "collect/pool.h"

enum {
    TAPS_MAX = 4
};

_Thread_local NpLane np_lane;

/* For threads beyond those that the pool can give a chunk each. Taken before the pool's lock. */
static pthread_mutex_t shared_lock = PTHREAD_MUTEX_INITIALIZER;
static NpLane shared_lane;

static pthread_key_t exit_key;
static bool has_exit_key;

static pthread_mutex_t taps_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic NpTap taps[TAPS_MAX]; /* Stored before the gate's bit is released. */

static void seal_at_thread_exit(void *lane)
{
    NP_KEEP_ERRNO;
    if (!np_pool_is_inherited())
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
    return has_exit_key && pthread_setspecific(exit_key, &np_lane) == 0;
}

static NpRefill append_own(NpEntry header, const void *payload)
{
    if (!np_lane.base && (np_pool_is_crowded() || !watch_thread_exit()))
        return NP_REFILL_CROWDED;
    NpRefill result = np_pool_refill(&np_lane, NP_CHUNK_THREAD);
    if (result == NP_REFILLED)
        np_lane_append(&np_lane, header, payload);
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
    NpRefill result = np_pool_refill(&np_lane, NP_CHUNK_OVERSIZED);
    if (result == NP_REFILLED) {
        np_lane_append(&np_lane, header, payload);
        np_pool_seal(&np_lane);
    }
    return result;
}

void np_record_slowly(NpEntry header, const void *payload)
{
    NP_KEEP_ERRNO;
    if (np_pool_is_inherited())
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

int32_t np_report_slowly(bool aging, const void *record, uint32_t size, NpEntryKind kind,
                         uint32_t listeners)
{
    if ((NpAudience)listeners)
        np_record((NpAudience)listeners, kind, aging, record, size);
    for (size_t i = 0; (listeners & NP_GATE_TAPPED) && i < TAPS_MAX; i++) {
        NpTap tap = atomic_load_explicit(&taps[i], memory_order_acquire);
        if (tap)
            tap(kind, aging, record, size);
    }
    return 0;
}

/* Puts `replacement` in the place of `old`, unless it is there already. */
static bool replace_tap(NpTap old, NpTap replacement)
{
    pthread_mutex_lock(&taps_lock);
    bool done = false, any = false;
    for (size_t i = 0; i < TAPS_MAX; i++)
        done = done || (replacement && taps[i] == replacement);
    for (size_t i = 0; i < TAPS_MAX; i++) {
        if (!done && taps[i] == old) {
            taps[i] = replacement;
            done = true;
        }
        any = any || taps[i];
    }
    if (any)
        np_gate.listeners |= NP_GATE_TAPPED;
    else
        np_gate.listeners &= ~NP_GATE_TAPPED;
    pthread_mutex_unlock(&taps_lock);
    return done;
}

bool np_tap_add(NpTap tap)
{
    return replace_tap(NULL, tap);
}

void np_tap_remove(NpTap tap)
{
    replace_tap(tap, NULL);
}
