/* The cost of a call, from several threads at once. */
#pragma once

#include "bench/bench.h"

enum {
    BURSTS = 11,
    BURST_CALLS = 10000,
    SUSTAINED_CALLS = 2000000
};

typedef void (*Calls)(size_t count);

/* Thread CPU nanoseconds a call, for one round of `count` calls on each thread. */
double measure_round(Calls calls, int threads, size_t count);

/* The median of many bursts, each on new threads and after a pause in which the writer catches up.
 */
double measure_burst(Calls calls, int threads);

/* A 256-byte record whose times change with each call, as a framework's would. */
typedef struct {
    uint16_t magic, level;
    uint32_t type, thread, size;
    uint64_t begin, end, item;
    uint8_t rest[216];
} Record;

#define RECORD                                                                                     \
    {                                                                                              \
        .magic = 0x5a5a, .level = 4500, .type = 77, .thread = 1                                    \
    }
