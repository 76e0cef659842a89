#include "conformance/samples.h"

#include "base/error.h"
#include "base/strv.h"
#include "config/ini.h"
#include "plugin/plugin.h"

#include <string.h>

typedef struct {
    const NpPlugin *plugin;
    NpSamples *samples;
} Parser;

static void sample_free(void *data)
{
    NpSample *sample = data;
    g_free(sample->title);
    g_byte_array_unref(sample->bytes);
    g_ptr_array_unref(sample->events);
    g_free(sample);
}

void np_samples_free(NpSamples *samples)
{
    g_free(samples->path);
    g_free(samples->soc);
    g_ptr_array_unref(samples->samples);
    g_free(samples);
}

static GStrv words_of(const char *text)
{
    /* Text that is copied from a specification may have no-break spaces. */
    g_auto(GStrv) pieces = g_regex_split_simple("[ \t]|\xc2\xa0", text, G_REGEX_RAW, 0);
    g_autoptr(GPtrArray) words = np_strv_new();
    for (char **piece = pieces; *piece; piece++)
        if (**piece)
            np_strv_add(words, *piece);
    return np_strv_end(words);
}

static gboolean add_record(NpSample *sample, const char *text, GError **error)
{
    size_t size = sample->stream->record_size, at = 0;
    g_autofree uint8_t *record = g_malloc0(size);
    g_auto(GStrv) words = words_of(text);
    for (char **word = words; *word; word++) {
        guint64 offset;
        if (**word == '@') {
            if (!g_ascii_string_to_unsigned(*word + 1, 10, at, size, &offset, NULL))
                return np_fail(error, NP_ERROR_INVALID, "'%.40s' must be an offset from %zu to %zu",
                               *word, at, size);
            at = offset;
            continue;
        }
        for (const char *digits = *word; *digits; digits += 2) {
            if (!g_ascii_isxdigit(digits[0]) || !g_ascii_isxdigit(digits[1]))
                return np_fail(error, NP_ERROR_INVALID,
                               "'%.40s' is neither pairs of hexadecimal digits nor @OFFSET", *word);
            if (at == size)
                return np_fail(error, NP_ERROR_INVALID, "a record of %s has only %zu bytes",
                               sample->stream->name, size);
            record[at++] = g_ascii_xdigit_value(digits[0]) << 4 | g_ascii_xdigit_value(digits[1]);
        }
    }
    g_byte_array_append(sample->bytes, record, size);
    return TRUE;
}

static gboolean begin_sample(Parser *parser, const NpIniEntry *entry, GError **error)
{
    const npuprof_stream *stream = np_plugin_stream_named(parser->plugin, entry->value);
    if (!stream)
        return np_fail(error, NP_ERROR_INVALID, "the decoder has no stream '%s'", entry->value);
    NpSample *sample = g_new(NpSample, 1);
    *sample = (NpSample){.title = g_strdup(entry->section),
                         .line = entry->line,
                         .stream = stream,
                         .bytes = g_byte_array_new(),
                         .events = g_ptr_array_new_with_free_func(g_free)};
    g_ptr_array_add(parser->samples->samples, sample);
    return TRUE;
}

static gboolean take_entry(const NpIniEntry *entry, void *data, GError **error)
{
    Parser *parser = data;
    GPtrArray *samples = parser->samples->samples;
    if (g_str_equal(entry->section, "job")) {
        if (!g_str_equal(entry->key, "soc"))
            return np_fail(error, NP_ERROR_INVALID, "[job] has only the key 'soc'");
        g_free(parser->samples->soc);
        parser->samples->soc = g_strdup(entry->value);
        return TRUE;
    }
    if (g_str_equal(entry->key, "stream"))
        return begin_sample(parser, entry, error);
    NpSample *sample = samples->len ? samples->pdata[samples->len - 1] : NULL;
    if (!sample || !g_str_equal(sample->title, entry->section))
        return np_fail(error, NP_ERROR_INVALID, "a sample begins with 'stream = NAME'");
    if (g_str_equal(entry->key, "record"))
        return add_record(sample, entry->value, error);
    if (g_str_equal(entry->key, "event")) {
        g_auto(GStrv) words = words_of(entry->value);
        g_ptr_array_add(sample->events, g_strjoinv(" ", words));
        return TRUE;
    }
    if (!g_str_equal(entry->key, "wide_stream_ids") || g_ascii_strcasecmp(entry->value, "yes") != 0)
        return np_fail(error, NP_ERROR_INVALID,
                       "a sample has only 'stream', 'record', 'event' and 'wide_stream_ids = yes'");
    sample->wide_stream_ids = true;
    return TRUE;
}

NpSamples *np_samples_read(const NpPlugin *plugin, GError **error)
{
    g_autoptr(NpSamples) samples = g_new0(NpSamples, 1);
    samples->path = np_plugin_file(plugin, NP_SAMPLES_SUFFIX);
    samples->samples = g_ptr_array_new_with_free_func(sample_free);
    if (!g_file_test(samples->path, G_FILE_TEST_EXISTS)) {
        np_fail(error, NP_ERROR_INVALID,
                "there is no %s; write down a record of each stream in it, with the events that it "
                "must give",
                samples->path);
        return NULL;
    }
    return np_ini_read(samples->path, take_entry, &(Parser){plugin, samples}, error)
               ? g_steal_pointer(&samples)
               : NULL;
}
