#include "conformance/check.h"

#include <npuprof/plugin.h>

void np_check_conclude(NpChecker *checker, const char *check, const GError *error,
                       const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *detail = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    checker->failures += error != NULL;
    checker->report(error ? NP_CHECK_FAILED : NP_CHECK_PASSED, check,
                    error ? error->message : detail, checker->data);
}

void np_check_skip(NpChecker *checker, const char *check, const char *reason)
{
    checker->skips++;
    checker->report(NP_CHECK_SKIPPED, check, reason, checker->data);
}

bool np_stream_repeats(const npuprof_decoder *decoder, const npuprof_stream *stream)
{
    for (const npuprof_stream *earlier = decoder->streams; earlier < stream; earlier++)
        if (g_str_equal(earlier->name, stream->name) && earlier->format == stream->format)
            return true;
    return false;
}

void np_check_plugin(NpChecker *checker, NpPlugin *plugin)
{
    g_autoptr(GError) error = NULL;
    checker->begin("descriptor");
    gboolean loaded = np_plugin_load(plugin, &error);
    const npuprof_plugin *descriptor = np_plugin_descriptor(plugin);
    np_check_conclude(checker, "descriptor", error, "ABI %u, %u bytes", descriptor->abi_version,
                      descriptor->size);
    if (loaded && np_plugin_kind(plugin) == NP_PLUGIN_MODULE)
        np_check_module_job(checker, plugin);
    if (!loaded || np_plugin_kind(plugin) != NP_PLUGIN_SOC)
        return;
    np_check_channels(checker, plugin);
    np_check_metrics(checker, plugin);
    for (size_t i = 0; i < descriptor->decoder->stream_count; i++)
        if (!np_stream_repeats(descriptor->decoder, &descriptor->decoder->streams[i]))
            np_check_stream(checker, plugin, &descriptor->decoder->streams[i]);

    checker->begin("samples");
    g_autoptr(NpSamples) samples = np_samples_read(plugin, &error);
    if (samples)
        np_check_samples(plugin, samples, &error);
    np_check_conclude(checker, "samples", error, "%u give the events that they should",
                      samples ? samples->samples->len : 0);
    np_check_jobs(checker, plugin, samples);
}
