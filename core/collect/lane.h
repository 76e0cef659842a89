/* A producer's place in the pool, and how it appends an entry there. */
#pragma once

#include "capture/write/entry.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

/* For what depends on seeing a constant size. */
#define NP_INLINE static inline __attribute__((always_inline))

/* The largest payload of one entry. */
#define NP_PAYLOAD_MAX (96 * 1024)

/* A thread's place in the pool. Only this folder looks inside. */
typedef struct {
    char *cursor;
    char *limit;
    char *base;
    _Atomic uint32_t *used; /* The chunk's count of committed bytes. */
    uint32_t epoch;
    int32_t to_next; /* Bytes from this chunk to the one that is kept for the lane next, or 0. */
} NpLane;

typedef struct {
    /* The audience of host reports, plus NP_GATE_TAPPED. 0 when nobody listens. */
    _Alignas(64) _Atomic uint32_t listeners;
    /* Changes with every new pool. Stored before `listeners` is released. */
    _Atomic uint32_t epoch;
} NpGate;

#define NP_GATE_TAPPED (1u << 16)

extern NpGate np_gate;

static inline bool np_lane_has_room(const NpLane *lane, size_t size)
{
    return __builtin_expect(
               lane->epoch == atomic_load_explicit(&np_gate.epoch, memory_order_relaxed), 1) &&
           __builtin_expect(
               (uintptr_t)lane->cursor + np_entry_extent(size) <= (uintptr_t)lane->limit, 1);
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

/*
 * A free chunk has usually left the caches and the TLB, and fetching it takes longer than many
 * entries do. So each entry asks for the same place in the lane's next chunk.
 */
NP_INLINE void np_lane_prefetch(const NpLane *lane, size_t size)
{
    const char *start = lane->cursor + lane->to_next;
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
    np_lane_prefetch(lane, header.size);
    NpLane place = *lane; /* The copy might alias the lane, which would be read again. */
    np_copy_payload(place.cursor + sizeof header, payload, header.size);
    np_lane_commit(&place, header);
    lane->cursor = place.cursor;
}
