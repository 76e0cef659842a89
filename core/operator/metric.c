#include "operator/metric.h"

#include "base/error.h"

static const char *const instrumented_names[] = {"Source", "MemoryDetail", "TimelineDetail",
                                                 "InstrTimeline"};

bool np_metrics_have(char *const *names, const char *name)
{
    while (names && *names && g_ascii_strcasecmp(*names, name) != 0)
        names++;
    return names && *names;
}

gboolean np_metrics_parse(const char *text, GStrv *names, GError **error)
{
    g_auto(GStrv) words = g_strsplit(text, ",", -1);
    for (char **word = words; *word; word++)
        g_strstrip(*word);
    for (size_t i = 0; i < G_N_ELEMENTS(instrumented_names); i++)
        if (np_metrics_have(words, instrumented_names[i]))
            return np_fail(error, NP_ERROR_USAGE,
                           "%s needs an instrumented kernel, and npuprof does not change binaries",
                           instrumented_names[i]);
    if (!*words)
        return np_fail(error, NP_ERROR_USAGE, "no metric is named");
    g_strfreev(*names);
    *names = g_steal_pointer(&words);
    return TRUE;
}
