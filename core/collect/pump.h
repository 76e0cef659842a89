/*
 * The one thread that polls the driver and copies channel data into the pool. It goes on reading
 * while a channel stops, since the driver discards what is unread then.
 * It asks the device nothing, because a full ring is overwritten while an answer is awaited.
 * Calls come from channel.c, one at a time.
 */
#pragma once

#include "capture/write/entry.h"

#include <glib.h>
#include <npuprof/channels.h>

gboolean np_pump_start(GError **error);

/* Stops the thread. Every channel must have stopped, or this waits for a poll to time out. */
void np_pump_stop(void);

/* The channel is read from now on, and handed over in whole records. */
gboolean np_pump_add(uint32_t device, const npuprof_channel *channel);

void np_pump_set_audience(uint32_t device, uint32_t channel, NpAudience audience);

typedef struct {
    uint64_t bytes;
    int read_error; /* The first error of a read, or 0. */
    uint32_t torn;  /* Bytes of a record whose rest has not come. */
} NpPumpCounts;

/* Reads, on the calling thread, what the driver has of the channel now. */
NpPumpCounts np_pump_drain(uint32_t device, uint32_t channel);

void np_pump_remove(uint32_t device, uint32_t channel);
