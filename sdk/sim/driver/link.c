/* Brings what the devices produce to the rings: late, from another thread and cut anywhere. */
#include "channel.h"

#include <signal.h>

#define DELIVERY_PERIOD NPUPROF_SIM_MS
#define PULL_PERIOD (7 * NPUPROF_SIM_MS)
#define NEVER UINT64_MAX

enum {
    PULL_LIMIT = 512 << 10,
    LONGEST_TAIL = 96
};

static pthread_t thread;
static uintptr_t generation; /* A thread ends when this is no longer its own. */
static pthread_cond_t woken;
static bool idle;

SimChannel *sim_producing(SimDevice *device, uint32_t channel)
{
    return device->channels[channel].held && !device->lost ? &device->channels[channel] : NULL;
}

void sim_link_wake(void)
{
    if (idle)
        pthread_cond_broadcast(&woken);
    idle = false;
}

static void produce(SimChannel *channel, const void *bytes, size_t size)
{
    g_byte_array_append(channel->held, bytes, size);
    channel->account.produced += size;
    sim_link_wake();
}

void npuprof_sim_emit(npuprof_sim_channel *channel, const void *record, size_t size)
{
    SimChannel *whole = (SimChannel *)channel;
    channel->sequence++;
    if (!sim_channel_fault("drop", whole, NULL))
        produce(whole, record, size);
}

bool npuprof_sim_channel_produce(uint32_t device, uint32_t channel_id, const void *bytes,
                                 size_t size)
{
    SIM_LOCK_SCOPE();
    SimChannel *channel = sim_channel(device, channel_id);
    if (!channel || !sim_producing(channel->device, channel_id))
        return false;
    produce(channel, bytes, size);
    return true;
}

static void deliver(SimChannel *channel, size_t size)
{
    if (channel->device->lost)
        return;
    sim_ring_write(channel, channel->held->data, size);
    g_byte_array_remove_range(channel->held, 0, size);
    channel->kept = channel->held->len;
}

bool sim_is_pulled(const SimChannel *channel)
{
    return channel->encoder->pull_size;
}

static size_t whole_units_held(const SimChannel *channel)
{
    size_t unit = channel->encoder->pull_size;
    return channel->held->len / unit * unit;
}

static void pull(SimChannel *channel)
{
    size_t size = whole_units_held(channel);
    deliver(channel, MIN(size, PULL_LIMIT));
}

/* A few bytes stay behind until more come, or until a flush or the stop. */
static void push(SimChannel *channel)
{
    size_t held = channel->held->len;
    size_t tail = 1 + channel->account.produced * 2654435761U / 128 % LONGEST_TAIL;
    if (held > channel->kept)
        deliver(channel, held - MIN(held, tail));
}

static bool waits_for_stop(const SimChannel *channel)
{
    return channel->hold || channel->encoder->kept_until_stop;
}

void sim_link_flush(SimChannel *channel)
{
    sim_device_advance(channel->device, sim_now());
    if (waits_for_stop(channel))
        return;
    if (sim_is_pulled(channel))
        pull(channel);
    else if (channel->encoder->ignores_flush)
        push(channel);
    else
        deliver(channel, channel->held->len);
}

static void encode_sample(SimChannel *channel, uint64_t now)
{
    channel->run.samples++;
    channel->encoder->sample(&channel->run, now);
}

void sim_link_finish(SimChannel *channel)
{
    uint64_t now = sim_now();
    sim_device_advance(channel->device, now);
    if (channel->next_sample && !channel->registered)
        encode_sample(channel, now);
    if (sim_is_pulled(channel)) {
        pull(channel);
        pull(channel);
    } else {
        deliver(channel, channel->held->len);
    }
    channel->account.discarded += channel->held->len;
    g_clear_pointer(&channel->held, g_byte_array_unref);
}

/* These return the time at which there is more to do. */

static uint64_t serve_samples(SimChannel *channel, uint64_t now)
{
    if (channel->next_sample && channel->next_sample <= now) {
        channel->next_sample = now + channel->run.period;
        if (channel->registered)
            sim_sampler_sample(channel);
        else
            encode_sample(channel, now);
    }
    return channel->next_sample ? channel->next_sample : NEVER;
}

static uint64_t serve_delivery(SimChannel *channel, uint64_t now)
{
    if (!channel->held || waits_for_stop(channel))
        return NEVER;
    if (!sim_is_pulled(channel)) {
        push(channel);
        return NEVER;
    }
    if (channel->next_pull <= now) {
        channel->next_pull = now + PULL_PERIOD;
        pull(channel);
    }
    return channel->next_pull;
}

static uint64_t serve_device(SimDevice *device, uint64_t now)
{
    sim_device_advance(device, now);
    uint64_t next = device->edge_count ? now + DELIVERY_PERIOD : NEVER;
    for (uint32_t id = 0; id < PROF_CHANNEL_MAX; id++) {
        SimChannel *channel = sim_producing(device, id);
        if (!channel || (channel->state != SIM_ON && channel->state != SIM_FLUSHING))
            continue;
        uint64_t sample = serve_samples(channel, now);
        uint64_t delivery = serve_delivery(channel, now);
        next = MIN(next, MIN(sample, delivery));
    }
    return next;
}

__attribute__((constructor)) static void wait_on_monotonic_clock(void)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&woken, &attributes);
}

static void rest(uint64_t nanoseconds)
{
    uint64_t until = g_get_monotonic_time() * NPUPROF_SIM_US + nanoseconds;
    struct timespec deadline = {until / (1000 * NPUPROF_SIM_MS), until % (1000 * NPUPROF_SIM_MS)};
    pthread_cond_timedwait(&woken, &sim_mutex, &deadline);
}

static void *run(void *own_generation)
{
    SIM_LOCK_SCOPE();
    while (generation == (uintptr_t)own_generation) {
        uint64_t now = sim_now(), next = now + 60000 * NPUPROF_SIM_MS;
        idle = true; /* Any data that arrives from here on clears this again. */
        for (uint32_t i = 0; i < sim_machine.device_count; i++) {
            uint64_t due = serve_device(&sim_machine.devices[i], now);
            next = MIN(next, due);
        }
        if (generation != (uintptr_t)own_generation)
            break;
        idle = idle && next > now + DELIVERY_PERIOD;
        rest(idle ? next - now : DELIVERY_PERIOD);
    }
    return NULL;
}

bool sim_link_start(void)
{
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    bool started = pthread_create(&thread, NULL, run, (void *)++generation) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (started)
        pthread_setname_np(thread, "sim-link");
    return started;
}

void sim_link_stop(void)
{
    pthread_t ending = thread;
    generation++;
    pthread_cond_broadcast(&woken);
    sim_unlock();
    pthread_join(ending, NULL);
    sim_lock();
}

/* Whether any channel is far behind. Adds up what was read, by which a caller sees progress. */
static bool readers_lag(uint64_t *read)
{
    bool lag = false;
    *read = 0;
    for (uint32_t i = 0; i < sim_machine.device_count; i++) {
        for (uint32_t id = 0; id < PROF_CHANNEL_MAX; id++) {
            SimChannel *channel = sim_producing(&sim_machine.devices[i], id);
            if (!channel || waits_for_stop(channel))
                continue;
            size_t limit = sim_is_pulled(channel) ? MIN(channel->capacity / 4, PULL_LIMIT)
                                                  : channel->capacity / 4;
            if (channel->unread + channel->held->len <= limit + LONGEST_TAIL)
                continue;
            lag = true;
            *read += channel->account.read;
        }
    }
    return lag;
}

bool npuprof_sim_wait_for_readers(void)
{
    SIM_LOCK_SCOPE();
    uint64_t read, last_read = 0;
    for (int quiet_ms = 0; readers_lag(&read); last_read = read) {
        quiet_ms = read == last_read ? quiet_ms + 1 : 0;
        if (quiet_ms > 1000)
            return false;
        sim_sleep_unlocked(NPUPROF_SIM_MS);
    }
    return true;
}
