/*
 * The process's one poll queue. Entries and wake-ups are counted apart, and outlive a stop.
 *
 * It follows src/ascend_hal/dmc/prof/core/prof_poll.c in hicann/driver.
 */
#include "channel.h"

#include <semaphore.h>
#include <time.h>

enum {
    QUEUE_SIZE = 512,
    LONGEST_WAIT_S = 5
};

static struct prof_poll_info queue[QUEUE_SIZE];
static size_t head, length;
static sem_t wakeups;
static int started;

__attribute__((constructor)) static void create_semaphore(void)
{
    sem_init(&wakeups, 0, 0);
}

void sim_poll_announce(SimChannel *channel)
{
    if (channel->announced || length == QUEUE_SIZE)
        return;
    channel->announced = true;
    queue[(head + length++) % QUEUE_SIZE] =
        (struct prof_poll_info){channel->device->id, channel->id};
    sem_post(&wakeups);
}

int sim_poll_count_started(int change)
{
    started += change;
    if (!started)
        sem_post(&wakeups);
    return started;
}

static bool wait_for_wakeup(int seconds)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += seconds >= 1 && seconds <= LONGEST_WAIT_S ? seconds : LONGEST_WAIT_S;
    sim_unlock();
    bool woken = sem_timedwait(&wakeups, &deadline) == 0;
    sim_lock();
    return woken;
}

int prof_channel_poll(struct prof_poll_info *ready, int capacity, int timeout_s)
{
    if (!ready || capacity < 1 || capacity > PROF_CHANNEL_MAX)
        return PROF_ERROR;
    SIM_LOCK_SCOPE();
    int fault;
    if (!started)
        return PROF_STOPPED_ALREADY;
    if (sim_fault_locked("poll", SIM_ANY, SIM_ANY, &fault))
        return fault;
    if (!wait_for_wakeup(timeout_s))
        return 0;

    int count = 0;
    for (; count < capacity && length; count++, length--) {
        ready[count] = queue[head];
        head = (head + 1) % QUEUE_SIZE;
        SimChannel *channel = sim_channel(ready[count].device_id, ready[count].channel_id);
        if (channel)
            channel->announced = false;
    }
    return count;
}
