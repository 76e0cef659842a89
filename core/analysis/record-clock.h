/* Converts the times of records, and knows a time that cannot be true. Any thread. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "base/clock.h"
#include "capture/read/timebase.h"

#define NP_BAD_TIME "its time cannot be true"

typedef struct {
    NpTimebase base;
    bool anchored; /* If not, the first ticks that np_record_time is given count as `start_ns`. */
    int64_t start_ns;
    /* Those first ticks, or 0 until then. It is set once, and guards no other data. */
    _Atomic uint64_t first_ticks;
} NpRecordClock;

/* The clock's timebase. Without an anchor, it holds only once np_record_time has been called. */
static inline NpTimebase np_record_timebase(const NpRecordClock *clock)
{
    if (clock->anchored)
        return clock->base;
    return (NpTimebase){clock->start_ns,
                        atomic_load_explicit(&clock->first_ticks, memory_order_relaxed),
                        clock->base.ns_per_tick, clock->base.fraction};
}

static inline bool np_record_time_on(const NpTimebase *base, int64_t start_ns, uint64_t ticks,
                                     int64_t *time_ns)
{
    const uint64_t year = NP_NS_PER_S * 3600 * 24 * 366;
    *time_ns = np_timebase_ns(base, ticks);
    /* The first test keeps a wrong high bit from vanishing in the multiplication. */
    return ticks - base->ticks + (UINT64_C(1) << 59) < UINT64_C(1) << 60 &&
           (uint64_t)*time_ns - (uint64_t)start_ns + year < 2 * year;
}

/* Converts ticks to Unix time. False for 0, or a time over a year from the capture's start. */
static inline bool np_record_time(NpRecordClock *clock, uint64_t ticks, int64_t *time_ns)
{
    if (ticks == 0)
        return false;
    if (clock->anchored)
        return np_record_time_on(&clock->base, clock->start_ns, ticks, time_ns);
    uint64_t unset = 0;
    atomic_compare_exchange_strong(&clock->first_ticks, &unset, ticks);
    NpTimebase base = np_record_timebase(clock);
    return np_record_time_on(&base, clock->start_ns, ticks, time_ns);
}

/* The first ticks whose time is `time_ns` or later, for seeking. */
static inline uint64_t np_record_ticks(const NpRecordClock *clock, int64_t time_ns)
{
    NpTimebase base = np_record_timebase(clock);
    return np_timebase_ticks(&base, time_ns);
}
