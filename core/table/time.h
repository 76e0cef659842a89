/* Arithmetic on the times in cells. */
#pragma once

#include <stdint.h>

/* The time from start to end. It wraps and never overflows, as a damaged time can be anything. */
static inline int64_t np_elapsed(int64_t start_ns, int64_t end_ns)
{
    return (int64_t)((uint64_t)end_ns - (uint64_t)start_ns);
}
