/* Runs the checks in their order. */
#include "conformance/check.h"

#include <npuprof/plugin.h>

void np_check_plugin(NpChecker *checker, NpPlugin *plugin)
{
    g_autoptr(GError) error = NULL;
    checker->begin("descriptor");
    gboolean loaded = np_plugin_load(plugin, &error);
    const npuprof_plugin *descriptor = np_plugin_descriptor(plugin);
    np_check_conclude(checker, "descriptor", error, "ABI %u, %u bytes", descriptor->abi_version,
                      descriptor->size);
    if (loaded)
        np_check_manifest(checker, plugin);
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
