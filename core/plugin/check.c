#include "plugin/check.h"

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

void np_check_plugin(NpChecker *checker, NpPlugin *plugin)
{
    g_autoptr(GError) error = NULL;
    gboolean loaded = np_plugin_load(plugin, &error);
    const npuprof_plugin *descriptor = np_plugin_descriptor(plugin);
    np_check_conclude(checker, "descriptor", error, "ABI %u, %u bytes", descriptor->abi_version,
                      descriptor->size);
    if (!loaded || np_plugin_kind(plugin) != NP_PLUGIN_SOC)
        return;
    np_check_channels(checker, plugin);
    np_check_metrics(checker, plugin);
    for (size_t i = 0; i < descriptor->decoder->stream_count; i++)
        np_check_stream(checker, plugin, &descriptor->decoder->streams[i]);
}
