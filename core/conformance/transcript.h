/* What a decoder makes of some bytes, in a form that can be kept and compared. */
#pragma once

#include <glib.h>
#include <npuprof/decoder.h>

typedef struct {
    npuprof_event event; /* Without its pointer to the counters, which are below. */
    uint64_t counters[NPUPROF_MAX_COUNTERS];
} NpKeptEvent;

typedef struct {
    const npuprof_decoder *decoder;
    const npuprof_stream *stream;
    bool wide_stream_ids;
    bool live;
} NpDecoderSetup;

/*
 * Feeds `first` bytes and then the rest in pieces of `piece`, each from a buffer of its own, and
 * finishes. Returns an array of NpKeptEvent.
 */
GArray *np_transcribe(const NpDecoderSetup *setup, const uint8_t *bytes, size_t size, size_t first,
                      size_t piece);

gboolean np_kept_events_equal(const NpKeptEvent *a, const NpKeptEvent *b);
gboolean np_transcripts_equal(const GArray *a, const GArray *b);

/* Whether the event tells of damage or a gap. */
static inline gboolean np_is_loss(const npuprof_event *event)
{
    return event->kind == NPUPROF_EVENT_DAMAGE || event->kind == NPUPROF_EVENT_GAP;
}

/* Makes up `count` sound records, each of which gives an event. NULL when it finds none. */
uint8_t *np_make_up_records(const NpDecoderSetup *setup, size_t count, GRand *random);
