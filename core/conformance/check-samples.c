/* Holds a decoder against the samples, and the samples against what a chip must give. */
#include "base/error.h"
#include "conformance/check.h"
#include "conformance/event-text.h"

#include <string.h>

/* What the samples have shown so far. */
typedef struct {
    const npuprof_decoder *decoder;
    uint32_t kinds;      /* A bit for each kind of event. */
    GHashTable *formats; /* The formats that gave an event. */
} Coverage;

static GPtrArray *decode(Coverage *coverage, const NpSample *sample, bool live)
{
    const npuprof_decoder *decoder = coverage->decoder;
    GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);
    size_t size = sample->bytes->len;
    for (size_t i = 0; i < decoder->stream_count; i++) {
        const NpDecoderSetup setup = {decoder, &decoder->streams[i], sample->wide_stream_ids, live};
        if (!g_str_equal(setup.stream->name, sample->stream->name) ||
            np_stream_repeats(decoder, setup.stream))
            continue;
        g_autoptr(GArray) events = np_transcribe(&setup, sample->bytes->data, size, size, size);
        for (guint j = 0; j < events->len; j++) {
            const NpKeptEvent *kept = &g_array_index(events, NpKeptEvent, j);
            g_ptr_array_add(texts, np_event_text(kept));
            if (np_is_loss(&kept->event))
                continue;
            coverage->kinds |= 1U << MIN(kept->event.kind, 31);
            g_hash_table_add(coverage->formats, (void *)setup.stream->format);
        }
    }
    return texts;
}

static gboolean compare(const GPtrArray *expected, const GPtrArray *given, GError **error)
{
    for (guint i = 0; i < MAX(expected->len, given->len); i++) {
        if (i == given->len)
            return np_fail(error, NP_ERROR_INVALID, "the decoder never gives '%s'",
                           (char *)expected->pdata[i]);
        if (i == expected->len)
            return np_fail(error, NP_ERROR_INVALID, "the decoder also gives '%s'",
                           (char *)given->pdata[i]);
        if (!np_event_texts_agree(expected->pdata[i], given->pdata[i]))
            return np_fail(error, NP_ERROR_INVALID, "the decoder gives '%s' in place of '%s'",
                           (char *)given->pdata[i], (char *)expected->pdata[i]);
    }
    return TRUE;
}

static gboolean check_coverage(const Coverage *coverage, GError **error)
{
    if (!(coverage->kinds & 1U << NPUPROF_EVENT_TASK_START))
        return np_fail(error, NP_ERROR_INVALID, "no sample starts a task (task_start)");
    if (!(coverage->kinds & 1U << NPUPROF_EVENT_TASK_END))
        return np_fail(error, NP_ERROR_INVALID, "no sample ends a task (task_end)");
    for (size_t i = 0; i < coverage->decoder->stream_count; i++)
        if (!g_hash_table_contains(coverage->formats, coverage->decoder->streams[i].format))
            return np_fail(error, NP_ERROR_INVALID, "no sample gives an event of %s",
                           coverage->decoder->streams[i].name);
    return TRUE;
}

gboolean np_check_samples(const NpPlugin *plugin, const NpSamples *samples, GError **error)
{
    g_autoptr(GHashTable) formats = g_hash_table_new(NULL, NULL);
    Coverage coverage = {np_plugin_decoder(plugin), .formats = formats};
    for (int live = 0; live < 2; live++) {
        for (guint i = 0; i < samples->samples->len; i++) {
            const NpSample *sample = samples->samples->pdata[i];
            g_autoptr(GPtrArray) given = decode(&coverage, sample, live);
            if (compare(sample->events, given, error))
                continue;
            g_prefix_error(error, "%s:%d: [%s]%s: ", samples->path, sample->line, sample->title,
                           live ? ", decoded live" : "");
            return FALSE;
        }
    }
    return check_coverage(&coverage, error);
}
