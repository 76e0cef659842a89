/* The host's clocks, in integers. */
#pragma once

#include <stdint.h>
#include <time.h>

#define NP_NS_PER_US INT64_C(1000)
#define NP_NS_PER_MS INT64_C(1000000)
#define NP_NS_PER_S INT64_C(1000000000)

static inline int64_t np_clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * NP_NS_PER_S + now.tv_nsec;
}

static inline struct timespec np_timespec(int64_t ns)
{
    return (struct timespec){.tv_sec = ns / NP_NS_PER_S, .tv_nsec = ns % NP_NS_PER_S};
}

/* The counter whose frequency the driver measures. */
static inline uint64_t np_cycle_counter(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#else
#error "npuprof supports x86-64 and aarch64"
#endif
}
