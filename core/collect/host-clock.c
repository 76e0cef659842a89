#include "collect/host-clock.h"

#include "base/guest.h"
#include "driver/driver.h"

enum {
    WARM_UP_TRIPS = 2,
    TIMED_TRIPS = 5
};

_Atomic int64_t np_host_clock_choice = -1;

int64_t np_host_clock_choose(void)
{
    NP_KEEP_ERRNO;
    int64_t undecided = -1;
    atomic_compare_exchange_strong(&np_host_clock_choice, &undecided, np_driver_host_counter_khz());
    return np_host_clock_choice;
}

/* The host's clocks are read on both sides of the device's, and the midpoints taken. */
static NpAnchor read_clocks(const uint32_t *device, int64_t *trip_ns)
{
    NpAnchor anchor = {0};
    if (device)
        anchor.device_monotonic_ns =
            np_driver_query(*device, MODULE_TYPE_SYSTEM, INFO_TYPE_MONOTONIC_RAW);
    uint64_t ticks_before = np_host_ticks();
    int64_t raw_before = np_clock_ns(CLOCK_MONOTONIC_RAW);
    int64_t unix_before = np_clock_ns(CLOCK_REALTIME);
    if (device)
        anchor.device_ticks = np_driver_query(*device, MODULE_TYPE_SYSTEM, INFO_TYPE_SYS_COUNT);
    int64_t unix_after = np_clock_ns(CLOCK_REALTIME);
    *trip_ns = np_clock_ns(CLOCK_MONOTONIC_RAW) - raw_before;
    anchor.host_ticks = ticks_before + (np_host_ticks() - ticks_before) / 2;
    anchor.monotonic_raw_ns = raw_before + *trip_ns / 2;
    anchor.unix_ns = unix_before + (unix_after - unix_before) / 2;
    /* That clock was read one round trip before the counter. */
    if (anchor.device_monotonic_ns)
        anchor.device_monotonic_ns += *trip_ns;
    return anchor;
}

static NpAnchor fastest_reading(const uint32_t *device)
{
    NpAnchor best = {0};
    int64_t shortest = INT64_MAX;
    for (int trip = -WARM_UP_TRIPS; trip < TIMED_TRIPS; trip++) {
        int64_t trip_ns;
        NpAnchor anchor = read_clocks(device, &trip_ns);
        gboolean failed_after_success = best.device_ticks && !anchor.device_ticks;
        if (trip >= 0 && trip_ns < shortest && !failed_after_success) {
            shortest = device && !anchor.device_ticks ? INT64_MAX : trip_ns;
            best = anchor;
        }
    }
    return best;
}

NpAnchor np_host_anchor(void)
{
    return fastest_reading(NULL);
}

NpAnchor np_device_anchor(uint32_t device)
{
    return fastest_reading(&device);
}
