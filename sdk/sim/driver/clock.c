/* The host's clock, and each device's own. */
#include "machine.h"

#include <time.h>

uint64_t sim_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    return now.tv_sec * 1000 * NPUPROF_SIM_MS + now.tv_nsec;
}

void sim_sleep(uint64_t nanoseconds)
{
    g_usleep((nanoseconds + NPUPROF_SIM_US - 1) / NPUPROF_SIM_US);
}

void sim_sleep_unlocked(uint64_t nanoseconds)
{
    sim_unlock();
    sim_sleep(nanoseconds);
    sim_lock();
}

void sim_fix_epoch(void)
{
    if (sim_machine.epoch_pending)
        sim_machine.epoch = sim_now();
    sim_machine.epoch_pending = false;
}

uint64_t sim_epoch(void)
{
    SIM_LOCK_SCOPE();
    sim_fix_epoch();
    return sim_machine.epoch;
}

/* What a device's oscillator has gained since the epoch. Both of its clocks run from that. */
static int64_t drift_ns(uint64_t time)
{
    return (__int128)(int64_t)(time - sim_machine.epoch) * sim_machine.drift_ppm / 1000000;
}

uint64_t sim_ticks(const SimDevice *device, uint64_t time)
{
    int64_t elapsed = (int64_t)(time - sim_machine.epoch) + drift_ns(time);
    return device->ticks_at_epoch + elapsed / 1000000 * sim_machine.counter_khz +
           elapsed % 1000000 * sim_machine.counter_khz / 1000000;
}

uint64_t sim_device_ticks(uint32_t device, uint64_t time)
{
    SIM_LOCK_SCOPE();
    return sim_ticks(sim_device(device), time);
}

uint64_t sim_device_monotonic(const SimDevice *device, uint64_t time)
{
    /* A reader checks the counter's frequency against this clock, so it too is the original's. */
    if (sim_machine.imitating)
        return device->monotonic_at_epoch + (time - sim_machine.epoch);
    return time + drift_ns(time) + (device->id + 1) * 37000 * NPUPROF_SIM_MS;
}

uint64_t npuprof_sim_ticks(const npuprof_sim_channel *channel, uint64_t time)
{
    return sim_ticks(((const SimChannel *)channel)->device, time);
}

uint64_t npuprof_sim_monotonic(const npuprof_sim_channel *channel, uint64_t time)
{
    return sim_device_monotonic(((const SimChannel *)channel)->device, time);
}

#if defined(__x86_64__)

uint64_t sim_host_counter(void)
{
    return __builtin_ia32_rdtsc();
}

uint64_t sim_host_counter_khz(void)
{
    static uint64_t khz;
    if (!khz) {
        uint64_t start = sim_now(), first = sim_host_counter();
        sim_sleep(50 * NPUPROF_SIM_MS);
        uint64_t end = sim_now(), last = sim_host_counter();
        khz = (last - first) * NPUPROF_SIM_MS / (end - start);
    }
    return khz;
}

#else

uint64_t sim_host_counter(void)
{
    uint64_t count;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(count));
    return count;
}

uint64_t sim_host_counter_khz(void)
{
    uint64_t hz;
    __asm__("mrs %0, cntfrq_el0" : "=r"(hz));
    return hz / 1000;
}

#endif
