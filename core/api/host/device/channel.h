/* The AI CPU's end of its driver channel. There is one for each device. Any thread. */
#pragma once

#include <npuprof/compat/devprof_pub.h>

/* Callbacks for the host's start and stop of the channel. They come on a driver's thread. */
typedef struct {
    void (*started)(uint32_t device);
    void (*stopping)(uint32_t device); /* Reports are still taken until it returns. */
} ChannelEvents;

/* Registers the channel with the driver and tells the host. Call it once for a device. */
bool channel_offer(const struct AicpuStartPara *para, ChannelEvents events);

/*
 * Sends whole records, or keeps them until there is room. When too many are kept it waits, and
 * gives up after a second in which the host took none.
 */
bool channel_send(uint32_t device, const void *records, size_t size);
