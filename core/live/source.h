/* A device's task log and keypoints for a live consumer: its channels, decoders and clock. */
#pragma once

#include "collect/consumer.h"
#include "config/settings.h"
#include "live/join.h"

typedef struct NpSource NpSource;

/* The settings that open just the channels which a source reads. */
NpSettings *np_source_settings_new(void);

/* Finds the device's plugin, and starts nothing. */
NpSource *np_source_new(uint32_t device, const NpSettings *settings, const NpJoinOps *ops,
                        GError **error);
void np_source_free(NpSource *source);

/* The channels' side: one thread at a time. These wait for the reading side to make room. */
gboolean np_source_start(NpSource *source, NpConsumer *consumer, GError **error);
void np_source_drain(NpSource *source);
void np_source_stop(NpSource *source);

/* The reading side: one thread at a time. */
NpJoin *np_source_join(const NpSource *source);
void np_source_decode(NpSource *source, const NpEntry *entry, int64_t round);
void np_source_set_clock(NpSource *source);

/* Sees each compact report, for the one that changes how devices write ids. Any thread. */
void np_source_note_report(const void *report);

NpTimebase np_live_host_clock(void);
