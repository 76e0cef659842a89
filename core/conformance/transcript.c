#include "conformance/transcript.h"

#include "plugin/decoding.h"

#include <string.h>

typedef struct {
    GArray *events;
    uint32_t counter_slots;
} Listener;

static bool has_counters(const npuprof_event *event)
{
    return event->kind == NPUPROF_EVENT_TASK_COUNTERS ||
           event->kind == NPUPROF_EVENT_BLOCK_COUNTERS;
}

static void keep_events(void *user, const npuprof_event *events, size_t count)
{
    Listener *listener = user;
    for (size_t i = 0; i < count; i++) {
        NpKeptEvent kept = {0};
        memcpy(&kept.event, &events[i], sizeof kept.event);
        if (has_counters(&events[i]) && events[i].counters.values) {
            memcpy(kept.counters, events[i].counters.values,
                   listener->counter_slots * sizeof *kept.counters);
            kept.event.counters.values = NULL;
        }
        if (events[i].kind == NPUPROF_EVENT_COLLECTIVE ||
            events[i].kind == NPUPROF_EVENT_COLLECTIVE_TASK)
            kept.event.payload = NULL;
        g_array_append_val(listener->events, kept);
    }
}

GArray *np_transcribe(const NpDecoderSetup *setup, const uint8_t *bytes, size_t size, size_t first,
                      size_t piece)
{
    const npuprof_decoder *decoder = setup->decoder;
    Listener listener = {g_array_new(FALSE, FALSE, sizeof(NpKeptEvent)),
                         decoder->traits->counter_slots};
    const npuprof_decoding options = {keep_events, &listener, setup->wide_stream_ids, setup->live};
    NpDecoding decoding;
    if (!np_decoding_open(&decoding, decoder, setup->stream, options))
        return listener.events;
    for (size_t done = 0, next = first; done < size; done += next, next = piece) {
        next = MIN(next, size - done);
        /* Wiped afterwards, to expose a decoder that keeps a pointer into it. */
        g_autofree uint8_t *copy = memcpy(g_malloc(MAX(next, 1)), bytes + done, next);
        np_decoding_feed(&decoding, copy, next);
        explicit_bzero(copy, next);
    }
    np_decoding_finish(&decoding);
    np_decoding_close(&decoding);
    return listener.events;
}

gboolean np_kept_events_equal(const NpKeptEvent *a, const NpKeptEvent *b)
{
    /* The ABI has every unused byte of an event be zero. */
    return memcmp((const char *)a, (const char *)b, sizeof *a) == 0;
}

gboolean np_transcripts_equal(const GArray *a, const GArray *b)
{
    for (guint i = 0; a->len == b->len && i < a->len; i++)
        if (!np_kept_events_equal(&g_array_index(a, NpKeptEvent, i),
                                  &g_array_index(b, NpKeptEvent, i)))
            return FALSE;
    return a->len == b->len;
}

/* Real records are mostly zeros and small numbers, in proportions that differ by stream. */
static void fill_sparsely(uint8_t *record, size_t size, GRand *random)
{
    uint32_t zeros = g_rand_int_range(random, 0, 256);
    for (size_t i = 0; i < size; i++) {
        uint32_t dice = g_rand_int(random);
        record[i] = (dice & 0xff) < zeros ? 0 : (dice >> 8 & 0xff) >> (dice >> 16 & 3);
    }
}

static bool gives_sound_events(const NpDecoderSetup *setup, const uint8_t *record)
{
    size_t size = setup->stream->record_size;
    g_autoptr(GArray) events = np_transcribe(setup, record, size, size, size);
    for (guint i = 0; i < events->len; i++)
        if (np_is_loss(&g_array_index(events, NpKeptEvent, i).event))
            return false;
    return events->len;
}

uint8_t *np_make_up_records(const NpDecoderSetup *setup, size_t count, GRand *random)
{
    const unsigned most_tries = 100000;
    size_t size = setup->stream->record_size;
    g_autofree uint8_t *records = g_malloc_n(count, size);
    for (size_t made = 0, tries = 0; made < count; tries++) {
        uint8_t *record = records + made * size;
        if (!setup->decoder->stamp || tries == most_tries)
            return NULL;
        fill_sparsely(record, size, random);
        setup->decoder->stamp(setup->stream, made, record);
        if (gives_sound_events(setup, record)) {
            made++;
            tries = 0;
        }
    }
    return g_steal_pointer(&records);
}
