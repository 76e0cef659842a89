#include "collect/host-clock.h"

#include "base/guest.h"
#include "driver/driver.h"

enum {
    WARM_UP_TRIPS = 2,
    TIMED_TRIPS = 5,
    FAILURES_MAX = 3,
};

_Atomic int64_t np_host_clock_choice = -1;

int64_t np_host_clock_choose(void)
{
    NP_KEEP_ERRNO;
    int64_t undecided = -1;
    atomic_compare_exchange_strong(&np_host_clock_choice, &undecided, np_driver_host_counter_khz());
    return np_host_clock_choice;
}

/*
 * The host's clocks are read on both sides of the device's, and the midpoints taken. `took_ns` is
 * the time of all of it, since a delay anywhere spoils one of the readings.
 */
static NpAnchor read_clocks(const uint32_t *device, int64_t *took_ns)
{
    NpAnchor anchor = {0};
    int64_t began_ns = np_clock_ns(CLOCK_MONOTONIC_RAW);
    if (device)
        anchor.device_monotonic_ns =
            np_driver_query(*device, MODULE_TYPE_SYSTEM, INFO_TYPE_MONOTONIC_RAW);
    uint64_t ticks_before = np_host_ticks();
    int64_t raw_before = np_clock_ns(CLOCK_MONOTONIC_RAW);
    int64_t unix_before = np_clock_ns(CLOCK_REALTIME);
    if (device)
        anchor.device_ticks = np_driver_query(*device, MODULE_TYPE_SYSTEM, INFO_TYPE_SYS_COUNT);
    int64_t unix_after = np_clock_ns(CLOCK_REALTIME);
    anchor.round_trip_ns = np_clock_ns(CLOCK_MONOTONIC_RAW) - raw_before;
    anchor.host_ticks = ticks_before + (np_host_ticks() - ticks_before) / 2;
    anchor.monotonic_ns = np_clock_ns(CLOCK_MONOTONIC) - anchor.round_trip_ns / 2;
    *took_ns = np_clock_ns(CLOCK_MONOTONIC_RAW) - began_ns;
    anchor.monotonic_raw_ns = raw_before + anchor.round_trip_ns / 2;
    anchor.unix_ns = unix_before + (unix_after - unix_before) / 2;
    /* That clock was read one round trip before the counter. */
    if (anchor.device_monotonic_ns)
        anchor.device_monotonic_ns += anchor.round_trip_ns;
    return anchor;
}

static NpAnchor fastest_reading(const uint32_t *device)
{
    NpAnchor best = {0};
    int64_t shortest = INT64_MAX;
    /* Each query of a device that is gone may wait for a time-out. */
    for (int trip = -WARM_UP_TRIPS, failures = 0; trip < TIMED_TRIPS && failures < FAILURES_MAX;
         trip++) {
        int64_t took_ns;
        NpAnchor anchor = read_clocks(device, &took_ns);
        bool failed = device && !anchor.device_ticks;
        failures += failed;
        if (failed ? !best.device_ticks : took_ns < shortest) {
            shortest = failed || trip < 0 ? INT64_MAX : took_ns;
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
