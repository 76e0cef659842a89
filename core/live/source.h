/* A device's task log, keypoints and counters for a live consumer: channels, decoders and clock. */
#pragma once

#include "collect/consumer.h"
#include "live/join.h"

typedef struct NpLiveSource NpLiveSource;

/* Finds the device's plugin, and starts nothing. `metrics` names a counter group, or is NULL. */
NpLiveSource *np_source_new(uint32_t device, const char *metrics, const NpLiveJoinOps *ops,
                            GError **error);
void np_source_free(NpLiveSource *source);

/* The channels' side: one thread at a time. These wait for the reading side to make room. */
gboolean np_source_start(NpLiveSource *source, NpConsumer *consumer, GError **error);
void np_source_drain(NpLiveSource *source);
void np_source_stop(NpLiveSource *source);

/* The reading side: one thread at a time. */
NpLiveJoin *np_source_join(const NpLiveSource *source);
void np_source_decode(NpLiveSource *source, const NpEntry *entry, int64_t round);
/* Takes an anchor, and makes the device's times follow `host_clock`. Call it before decoding. */
void np_source_set_clock(NpLiveSource *source, const NpTimebase *host_clock);

/* Converts host ticks to the wall clock as it runs now. `latest` is the last anchor, or zeroed. */
NpTimebase np_live_host_clock(NpAnchor *latest);
