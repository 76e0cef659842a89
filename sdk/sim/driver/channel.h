/* A channel's way from the device, over the link, into the ring. All need the lock. */
#pragma once

#include "machine.h"

/* ring.c */

void sim_ring_open(SimChannel *channel);
void sim_ring_close(SimChannel *channel);

/* Writes to the ring and announces it. Like the driver, it silently overwrites unread data. */
void sim_ring_write(SimChannel *channel, const uint8_t *bytes, size_t size);
size_t sim_ring_read(SimChannel *channel, uint8_t *bytes, size_t room);

/* poll.c */

void sim_poll_announce(SimChannel *channel);

/* Adds to the number of started channels, and returns it. */
int sim_poll_count_started(int change);

/* link.c */

/* The channel, if the device is producing for it; else NULL. */
SimChannel *sim_producing(SimDevice *device, uint32_t channel);

bool sim_is_pulled(const SimChannel *channel);
void sim_link_flush(SimChannel *channel);

/* The device sends its last bytes and stops producing. */
void sim_link_finish(SimChannel *channel);

/* The thread that delivers. Stopping it releases the lock for a while. */
bool sim_link_start(void);
void sim_link_stop(void);
void sim_link_wake(void);

/* sampler.c: channels served by callbacks. These release the lock around a callback. */

int sim_sampler_start(SimChannel *channel);
void sim_sampler_sample(SimChannel *channel);
void sim_sampler_stop(SimChannel *channel);

static inline bool sim_channel_fault(const char *name, const SimChannel *channel, int *value)
{
    return sim_fault_locked(name, channel->device->id, channel->id, value);
}
