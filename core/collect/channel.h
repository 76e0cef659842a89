/* Driver channels, each started once and shared by all who use it. Any thread. */
#pragma once

#include "capture/write/entry.h"

#include <npuprof/channels.h>

typedef struct NpChannelUse NpChannelUse;

typedef struct {
    NpAudience audience;
    /* Reports that data is missing. Called under the channels' lock, on any thread. */
    void (*problem)(void *data, const char *sentence);
    void *data;
} NpChannelUser;

/*
 * Starts the channel or joins it. Unless `listed`, it is started when the driver lists it.
 * An AI CPU channel must be open before the runtime is sent START: see driver/event-group.h.
 * NULL after a call of `problem`.
 */
NpChannelUse *np_channel_open(uint32_t device, const npuprof_channel *spec, bool listed,
                              NpChannelUser user);

/* Returns when what the device has produced so far is in the pool. */
void np_channel_flush(NpChannelUse *use);

/* Flushes every channel that this audience uses. */
void np_channels_flush(NpAudience audience);

/* Flushes, and stops the channel if this was its last use. */
void np_channel_close(NpChannelUse *use);

/* Starts the awaited channels that the driver lists by now. A thread does this too, in time. */
void np_channels_start_listed(void);
