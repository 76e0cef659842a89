/* Converts the times of records, and knows a time that cannot be true. */
#pragma once

#include <stdbool.h>

#include "base/clock.h"
#include "capture/read/timebase.h"

#define NP_BAD_TIME "its time cannot be true"

typedef struct {
    NpTimebase base;
    bool anchored; /* If not, the first time that it is given becomes the anchor. */
    int64_t start_ns;
} NpRecordClock;

/* False for 0, and for a time that is more than a year from the start of the capture. */
static inline bool np_record_time(NpRecordClock *clock, uint64_t ticks, int64_t *time_ns)
{
    const uint64_t year = NP_NS_PER_S * 3600 * 24 * 366;
    if (ticks == 0)
        return false;
    if (!clock->anchored)
        *clock =
            (NpRecordClock){{clock->start_ns, ticks, clock->base.ns_per_tick, clock->base.fraction},
                            true,
                            clock->start_ns};
    *time_ns = np_timebase_ns(&clock->base, ticks);
    /* The first test keeps a wrong high bit from vanishing in the multiplication. */
    return ticks - clock->base.ticks + (UINT64_C(1) << 59) < UINT64_C(1) << 60 &&
           (uint64_t)*time_ns - (uint64_t)clock->start_ns + year < 2 * year;
}
