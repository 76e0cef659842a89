/*
 * Recording: a copy into the chunk that the calling thread owns. The inline paths take no lock,
 * make no call and keep errno. Not for signal handlers.
 */
#pragma once

#include "collect/lane.h"

typedef struct {
    NpLane lane;
    unsigned own_calls; /* How many NP_OWN_CALL_SCOPEs the thread is in. */
    /*
     * The listeners at the thread's last slow report, if no tap or own call needed the slow path.
     * Otherwise 0. While the gate has this value, one comparison stands for those checks.
     */
    uint32_t plain_listeners;
} NpReporter;

extern _Thread_local NpReporter np_reporter;

void np_record_slowly(NpEntry header, const void *payload);
int32_t np_report_slowly(bool aging, const void *record, uint32_t size, NpEntryKind kind);

static inline NpReporter *np_own_reporter(void)
{
    NpReporter *reporter = &np_reporter;
    /* Finds the thread's storage once; the compiler would ask the loader again for each field. */
    __asm__("" : "+r"(reporter));
    return reporter;
}

static inline NpLane *np_own_lane(void)
{
    return &np_own_reporter()->lane;
}

static inline unsigned np_enter_own_call(void)
{
    np_reporter.plain_listeners = 0;
    return np_reporter.own_calls++;
}

static inline void np_leave_own_call(const unsigned *unused)
{
    (void)unused;
    np_reporter.own_calls--;
}

/*
 * Until the end of the block, this thread's calls to ACL and the runtime are ours, so no consumer
 * gets them as the job's. The tasks that they launch are still recorded, since those do run.
 */
#define NP_OWN_CALL_SCOPE                                                                          \
    __attribute__((cleanup(np_leave_own_call), unused)) unsigned np_own_call_scope =               \
        np_enter_own_call()

/*
 * Appends an entry for these consumers. When it returns, the entry is in the pool, or has been
 * counted as dropped by a consumer that is stalled. It waits for one that is merely slow.
 */
NP_INLINE void np_record(NpAudience audience, uint8_t kind, bool aging, const void *payload,
                         uint32_t size)
{
    NpEntry header = {size, kind, aging, audience};
    NpLane *lane = np_own_lane();
    if (__builtin_expect(np_lane_has_room(lane, size), 1))
        np_lane_append(lane, header, payload);
    else
        np_record_slowly(header, payload);
}

/*
 * For a payload that is put together in place, which spares a copy. NULL when only np_record will
 * do. Otherwise np_lane_commit must be the thread's next use of the pool.
 */
NP_INLINE void *np_record_place(NpLane *lane, uint32_t size)
{
    if (__builtin_expect(!np_lane_has_room(lane, size), 0))
        return NULL;
    np_lane_prefetch(lane, size);
    return lane->cursor + sizeof(NpEntry);
}

/* The vendor's result for a report outside profiling. */
#define NP_NOBODY_LISTENS 6

/*
 * Hands a host report to all who listen, and returns 0; or NP_NOBODY_LISTENS, as in a forked child.
 * All that is not the usual case is one tail call, so that the usual case saves no registers.
 */
NP_INLINE int32_t np_report(NpEntryKind kind, bool aging, const void *record, uint32_t size)
{
    /* Pairs with the release in np_consumer_hear_reports and np_tap_add. */
    uint32_t listeners = atomic_load_explicit(&np_gate.listeners, memory_order_acquire);
    if (__builtin_expect_with_probability(!listeners, 1, 0.6)) /* Idle programs pay no jump. */
        return NP_NOBODY_LISTENS;
    NpReporter *reporter = np_own_reporter();
    if (__builtin_expect(listeners != reporter->plain_listeners || !aging ||
                             !np_lane_has_room(&reporter->lane, size),
                         0))
        return np_report_slowly(aging, record, size, kind);
    np_lane_append(&reporter->lane, (NpEntry){size, kind, aging, (NpAudience)listeners}, record);
    return 0;
}

/*
 * A tap sees each host report on the reporting thread, for what must be decided at the time of
 * the call; it usually passes an entry of its own to np_record. A call that has begun may still
 * run after np_tap_remove, so a tap is in static storage. Adding one twice does nothing.
 */
typedef struct NpTap {
    void (*see)(NpEntryKind kind, bool aging, const void *record, uint32_t size);
    /* The remaining fields are private to record.c. */
    atomic_bool active;
    struct NpTap *_Atomic next;
} NpTap;

void np_tap_add(NpTap *tap);
void np_tap_remove(NpTap *tap);
