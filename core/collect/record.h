/*
 * Recording: a copy into the chunk that the calling thread owns. The inline paths take no lock,
 * make no call and keep errno. Not for signal handlers.
 */
#pragma once

#include "capture/write/entry.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

/* For what depends on seeing a constant size. */
#define NP_INLINE static inline __attribute__((always_inline))

#define NP_PREFETCH_DISTANCE 2048

/* The largest payload of one entry. */
#define NP_PAYLOAD_MAX (96 * 1024)

/* A thread's place in the pool. Only this folder looks inside. */
typedef struct {
    char *cursor;
    char *limit;
    char *base;
    _Atomic uint32_t *used; /* The chunk's count of committed bytes. */
    uint32_t epoch;
} NpLane;

typedef struct {
    /* The audience of host reports, plus NP_GATE_TAPPED. 0 when nobody listens. */
    _Alignas(64) _Atomic uint32_t listeners;
    /* Changes with every new pool. Stored before `listeners` is released. */
    _Atomic uint32_t epoch;
} NpGate;

#define NP_GATE_TAPPED (1u << 16)

typedef struct {
    NpLane lane;
    unsigned own_calls; /* How many NP_OWN_CALL_SCOPEs the thread is in. */
} NpReporter;

extern NpGate np_gate;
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
        np_reporter.own_calls++

static inline bool np_lane_has_room(const NpLane *lane, size_t size)
{
    return __builtin_expect(
               lane->epoch == atomic_load_explicit(&np_gate.epoch, memory_order_relaxed), 1) &&
           __builtin_expect((size_t)(lane->limit - lane->cursor) >= np_entry_extent(size), 1);
}

/* Publishes the entry whose payload has been put after the lane's cursor. */
static inline void np_lane_commit(NpLane *lane, NpEntry header)
{
    char *entry = lane->cursor;
    char *next = entry + np_entry_extent(header.size);
    _Atomic uint32_t *used = lane->used;
    uint32_t committed = (uint32_t)(next - lane->base);
    lane->cursor = next;
    memcpy(entry, &header, sizeof header);
    /* Pairs with the acquire in used_of, in pool.c. */
    atomic_store_explicit(used, committed, memory_order_release);
}

/*
 * The caller has just stored a record field by field. A load that is wider than those stores must
 * wait for them to reach the cache, so small records are copied by words.
 */
NP_INLINE void np_copy_payload(char *to, const char *from, size_t size)
{
    if (!__builtin_constant_p(size) || size > 64 || size % sizeof(uint64_t) != 0) {
        memcpy(to, from, size);
        return;
    }
#pragma GCC unroll 8
    for (size_t offset = 0; offset < size; offset += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, from + offset, sizeof word);
        __asm__("" : "+r"(word)); /* Or the compiler joins the words again. */
        memcpy(to + offset, &word, sizeof word);
    }
}

/* The writer read a chunk last, so its lines have to come from another core. */
NP_INLINE void np_prefetch_for_writing(const char *start, size_t size)
{
    for (size_t offset = 0; offset < size && offset < 256; offset += 64) {
#ifdef __x86_64__
        __asm__("prefetchw (%0)" : : "r"(start + offset)); /* Compilers need a CPU model for it. */
#else
        __builtin_prefetch(start + offset, 1);
#endif
    }
}

NP_INLINE void np_lane_append(NpLane *lane, NpEntry header, const void *payload)
{
    np_prefetch_for_writing(lane->cursor + NP_PREFETCH_DISTANCE, header.size);
    NpLane place = *lane; /* The copy might alias the lane, which would be read again. */
    np_copy_payload(place.cursor + sizeof header, payload, header.size);
    np_lane_commit(&place, header);
    lane->cursor = place.cursor;
}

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
    np_prefetch_for_writing(lane->cursor + NP_PREFETCH_DISTANCE, size);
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
    if (__builtin_expect(listeners >= NP_GATE_TAPPED || !aging ||
                             (kind == NP_ENTRY_API && reporter->own_calls) ||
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
    /* The rest is record.c's. */
    atomic_bool active;
    struct NpTap *_Atomic next;
} NpTap;

void np_tap_add(NpTap *tap);
void np_tap_remove(NpTap *tap);
