#include "cli/summary.h"

#include "base/log.h"
#include "cli/command.h"
#include "plugin/registry.h"

#define TOP_OPERATORS 10

int np_summarize(const NpSettings *settings, char *const *captures, NpFormats formats)
{
    g_autoptr(NpRegistry) plugins = np_registry_new(np_settings_text(settings, "plugins.path"));
    NpExportOptions options = {
        .formats = formats,
        .plugins = plugins,
        .fallback = np_settings_text(settings, "soc.fallback"),
        .top_operators = TOP_OPERATORS,
    };
    gboolean complete = TRUE;
    g_autoptr(GError) error = NULL;
    if (np_export((const char *const *)captures, &options, &complete, &error))
        return complete ? NP_EXIT_OK : NP_EXIT_INCOMPLETE;
    np_log("%s", error->message);
    return NP_EXIT_FAILED;
}
