/*
 * From the clocks of a capture's records to Unix nanoseconds, and back. A timebase does not change
 * once it is made, so any number of threads may convert with it, or with copies of it.
 */
#pragma once

#include "capture/write/anchors.h"

typedef struct NpTimebase NpTimebase;

struct NpTimebase {
    /* The straight line that the counter's stated frequency gives. */
    int64_t unix_ns; /* The same instant as `ticks`. */
    uint64_t ticks;
    uint64_t ns_per_tick; /* The whole nanoseconds in one tick. */
    uint64_t fraction;    /* The rest of a tick, in units of 2^-64 ns. */

    /*
     * Where the counter drifts: straight lines between its anchors, in order, which take the place
     * of the one above. The first and the last go on for ever. Copies share the array.
     */
    NpTimebase *segments;
    size_t segment_count;
};

/* The timebase of a counter that ticks `hz` times a second. */
NpTimebase np_timebase(int64_t unix_ns, uint64_t ticks, uint64_t hz);

/* The timebase of a counter that advances by `span_ticks`, which is not 0, in `span_ns`. */
NpTimebase np_timebase_at_rate(int64_t unix_ns, uint64_t ticks, uint64_t span_ns,
                               uint64_t span_ticks);

typedef enum {
    NP_CLOCK_HOST_MONOTONIC,
    NP_CLOCK_DEVICE_TICKS,
    NP_CLOCK_DEVICE_MONOTONIC,
} NpAnchoredClock;

/*
 * Makes `base`, a timebase of that clock, agree at each anchor with `host_clock`, the timebase of
 * host ticks. It stays a straight line if it does so within the anchors' own uncertainty.
 * Returns how many anchors were left out because they cannot be true.
 */
guint np_timebase_follow(NpTimebase *base, NpAnchoredClock clock, const GArray *anchors,
                         const NpTimebase *host_clock);

/* Frees what np_timebase_follow made, which no copy may use afterwards. */
void np_timebase_clear(NpTimebase *base);

/* The segment that holds `ticks`. The timebase must have segments. */
const NpTimebase *np_timebase_segment(const NpTimebase *base, uint64_t ticks) G_GNUC_PURE;

/*
 * Converts ticks to Unix time, to the nearest nanosecond. Absurd ticks give an absurd time, never
 * an overflow.
 */
static inline int64_t np_timebase_ns(const NpTimebase *base, uint64_t ticks)
{
    if (base->segments)
        base = base->segment_count == 1 ? base->segments : np_timebase_segment(base, ticks);
    int64_t elapsed = (int64_t)(ticks - base->ticks);
    __int128 part = ((__int128)elapsed * (base->fraction >> 1) + ((__int128)1 << 62)) >> 63;
    return (int64_t)((uint64_t)base->unix_ns + (uint64_t)elapsed * base->ns_per_tick +
                     (uint64_t)part);
}

/* The first tick whose time is `unix_ns` or later: 0 or UINT64_MAX beyond the counter's range. */
uint64_t np_timebase_ticks(const NpTimebase *base, int64_t unix_ns);

/* The whole nanoseconds in a number of ticks, at the stated frequency. */
static inline int64_t np_timebase_duration_ns(const NpTimebase *base, uint64_t ticks)
{
    /* The fraction was rounded down, which must not cost an exact result a nanosecond. */
    unsigned __int128 part = (unsigned __int128)ticks * base->fraction + ticks;
    return (int64_t)(ticks * base->ns_per_tick + (uint64_t)(part >> 64));
}

/*
 * When a task ends that runs from `start` to `end`. Without drift, its duration is the whole
 * nanoseconds in its ticks wherever it starts, as in the vendor's exports.
 */
static inline int64_t np_timebase_end_ns(const NpTimebase *base, uint64_t start, uint64_t end)
{
    if (base->segments)
        return np_timebase_ns(base, end);
    return (int64_t)((uint64_t)np_timebase_ns(base, start) +
                     (uint64_t)np_timebase_duration_ns(base, end - start));
}
