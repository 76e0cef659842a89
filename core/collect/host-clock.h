/* The clock of host records. It is chosen at first use, from the driver, and never changes. */
#pragma once

#include "base/clock.h"
#include "capture/write/anchors.h"

#include <stdatomic.h>

/* The counter's kHz; 0 for CLOCK_MONOTONIC_RAW; -1 before the choice. It guards no other data. */
extern _Atomic int64_t np_host_clock_choice;

int64_t np_host_clock_choose(void);

/* The frequency of np_host_ticks, or 0 when those are CLOCK_MONOTONIC_RAW nanoseconds. */
static inline uint32_t np_host_counter_khz(void)
{
    int64_t khz = atomic_load_explicit(&np_host_clock_choice, memory_order_relaxed);
    return (uint32_t)(__builtin_expect(khz < 0, 0) ? np_host_clock_choose() : khz);
}

static inline uint64_t np_host_ticks(void)
{
    return np_host_counter_khz() ? np_cycle_counter() : (uint64_t)np_clock_ns(CLOCK_MONOTONIC_RAW);
}

/* Reads the host's clocks. The anchor's device fields are 0. */
NpAnchor np_host_anchor(void);

/* The fastest of several round trips to the device. device_ticks is 0 if it does not answer. */
NpAnchor np_device_anchor(uint32_t device);
