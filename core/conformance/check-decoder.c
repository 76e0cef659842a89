/* The checks of one stream's decoder, on records that are made up with a fixed seed. */
#include "base/error.h"
#include "conformance/check.h"
#include "conformance/transcript.h"

#include <string.h>

enum {
    SEED = 1,
    INPUT_BYTES = 1536,
    FEWEST_RECORDS = 4,
    BROKEN_RECORD = 1
};

static gboolean check_every_split(const NpDecoderSetup *setup, const uint8_t *bytes, size_t size,
                                  const char *input, GError **error)
{
    g_autoptr(GArray) whole = np_transcribe(setup, bytes, size, size, size);
    g_autoptr(GArray) bytewise = np_transcribe(setup, bytes, size, 1, 1);
    for (size_t split = 1; split < size; split++) {
        g_autoptr(GArray) halves = np_transcribe(setup, bytes, size, split, size);
        if (!np_transcripts_equal(whole, halves))
            return np_fail(error, NP_ERROR_INVALID, "%s give other events when cut at byte %zu",
                           input, split);
    }
    return np_transcripts_equal(whole, bytewise) ||
           np_fail(error, NP_ERROR_INVALID, "%s give other events when fed byte by byte", input);
}

/* Whether damage is reported at the offset of one record, and the others' events are intact. */
static bool loses_only(const GArray *sound, const GArray *damaged, uint64_t offset)
{
    g_autoptr(GArray) expected = g_array_new(FALSE, FALSE, sizeof(NpKeptEvent));
    g_autoptr(GArray) kept = g_array_new(FALSE, FALSE, sizeof(NpKeptEvent));
    bool reported = false;
    for (guint i = 0; i < sound->len; i++)
        if (g_array_index(sound, NpKeptEvent, i).event.offset != offset)
            g_array_append_val(expected, g_array_index(sound, NpKeptEvent, i));
    for (guint i = 0; i < damaged->len; i++) {
        const NpKeptEvent *event = &g_array_index(damaged, NpKeptEvent, i);
        if (event->event.kind == NPUPROF_EVENT_DAMAGE && event->event.offset == offset)
            reported = true;
        else
            g_array_append_vals(kept, event, 1);
    }
    return reported && np_transcripts_equal(expected, kept);
}

static gboolean check_records(const NpDecoderSetup *setup, const uint8_t *bytes, size_t size,
                              GError **error)
{
    size_t record_size = setup->stream->record_size;
    g_autoptr(GArray) sound = np_transcribe(setup, bytes, size, size, size);
    for (guint i = 0; i < sound->len; i++)
        if (np_is_loss(&g_array_index(sound, NpKeptEvent, i).event))
            return np_fail(error, NP_ERROR_INVALID, "sound records are reported as lost");
    if (!check_every_split(setup, bytes, size, "sound records", error))
        return FALSE;

    g_autoptr(GArray) torn = np_transcribe(setup, bytes, size - 1, size, size);
    if (!loses_only(sound, torn, size - record_size))
        return np_fail(error, NP_ERROR_INVALID,
                       "a last record that is cut short must be damage, and cost no other");

    g_autofree uint8_t *broken = g_memdup(bytes, size);
    memset(broken + BROKEN_RECORD * record_size, 0xff, record_size);
    g_autoptr(GArray) overwritten = np_transcribe(setup, broken, size, size, size);
    if (!loses_only(sound, overwritten, BROKEN_RECORD * record_size))
        return np_fail(error, NP_ERROR_INVALID,
                       "a record that is overwritten must be damage, and cost no other");

    /* Nothing is aligned after this. */
    memmove(broken + record_size / 2, broken + record_size, size - record_size);
    return check_every_split(setup, broken, size, "damaged records", error);
}

void np_check_stream(NpChecker *checker, const NpPlugin *plugin, const npuprof_stream *stream)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    g_autoptr(GError) error = NULL;
    NpDecoderSetup setup = {np_plugin_decoder(plugin), stream};
    size_t count = MAX(INPUT_BYTES / stream->record_size, FEWEST_RECORDS);
    size_t size = count * stream->record_size;
    checker->begin(stream->name);
    g_autofree uint8_t *records = np_make_up_records(&setup, count, random);
    g_autofree uint8_t *noise = g_malloc(size);
    for (size_t i = 0; i < size; i++)
        noise[i] = g_rand_int(random);

    for (int live = 0; live < 2 && !error; live++) {
        setup.live = live;
        if (check_every_split(&setup, noise, size, "random bytes", &error) && records)
            check_records(&setup, records, size, &error);
    }
    if (!error && !records && setup.decoder->stamp)
        np_fail(&error, NP_ERROR_INVALID, "no stamped record gives an event");
    if (error || records)
        np_check_conclude(checker, stream->name, error,
                          "%zu sound and damaged records, cut at every byte", count);
    else
        np_check_skip(checker, stream->name,
                      "only random bytes were tried, as the decoder has no stamp");
}
