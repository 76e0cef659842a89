/* A device's task log, keypoints and counters for a live consumer: channels, decoders and clock. */
#pragma once

#include "collect/consumer.h"
#include "live/join.h"

typedef struct NpSource NpSource;

/* Finds the device's plugin, and starts nothing. `metrics` names a counter group, or is NULL. */
NpSource *np_source_new(uint32_t device, const char *metrics, const NpJoinOps *ops, GError **error);
void np_source_free(NpSource *source);

/* The channels' side: one thread at a time. These wait for the reading side to make room. */
gboolean np_source_start(NpSource *source, NpConsumer *consumer, GError **error);
void np_source_drain(NpSource *source);
void np_source_stop(NpSource *source);

/* The reading side: one thread at a time. */
NpJoin *np_source_join(const NpSource *source);
void np_source_decode(NpSource *source, const NpEntry *entry, int64_t round);
/* Takes an anchor, and makes the device's times follow `host_clock`. Due before any decoding. */
void np_source_set_clock(NpSource *source, const NpTimebase *host_clock);

/* Sees each compact report, for the one that changes how devices write ids. Any thread. */
void np_source_note_report(const void *report);

/* From host ticks to the wall clock as it runs now. `latest` is the previous anchor, or zeroed. */
NpTimebase np_live_host_clock(NpAnchor *latest);
