/* From the clocks of a capture's records to Unix nanoseconds. */
#pragma once

#include <stdint.h>

typedef struct {
    int64_t unix_ns; /* The same instant as `ticks`. */
    uint64_t ticks;
    uint64_t ns_per_tick; /* The whole part, */
    uint64_t fraction;    /* and the rest in units of 2^-64. */
} NpTimebase;

/* A counter that ticks `hz` times a second. */
NpTimebase np_timebase(int64_t unix_ns, uint64_t ticks, uint64_t hz);

/* To the nearest nanosecond. Absurd ticks give an absurd time, never an overflow. */
static inline int64_t np_timebase_ns(const NpTimebase *base, uint64_t ticks)
{
    int64_t elapsed = (int64_t)(ticks - base->ticks);
    __int128 part = ((__int128)elapsed * (base->fraction >> 1) + ((__int128)1 << 62)) >> 63;
    return (int64_t)((uint64_t)base->unix_ns + (uint64_t)elapsed * base->ns_per_tick +
                     (uint64_t)part);
}

/* The whole nanoseconds in a number of ticks, which do not depend on the anchor. */
static inline int64_t np_timebase_duration_ns(const NpTimebase *base, uint64_t ticks)
{
    /* The fraction was rounded down, which must not cost an exact result a nanosecond. */
    unsigned __int128 part = (unsigned __int128)ticks * base->fraction + ticks;
    return (int64_t)(ticks * base->ns_per_tick + (uint64_t)(part >> 64));
}
