#include "capture/read/timebase.h"

#include "base/clock.h"

NpTimebase np_timebase(int64_t unix_ns, uint64_t ticks, uint64_t hz)
{
    uint64_t second = NP_NS_PER_S;
    return (NpTimebase){
        .unix_ns = unix_ns,
        .ticks = ticks,
        .ns_per_tick = second / hz,
        .fraction = (uint64_t)(((unsigned __int128)(second % hz) << 64) / hz),
    };
}
