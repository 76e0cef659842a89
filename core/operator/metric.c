#include "operator/metric.h"

#include "base/error.h"

static const char *const names[NP_METRIC_COUNT] = {
    [NP_METRIC_PIPE] = "PipeUtilization",
    [NP_METRIC_ARITHMETIC] = "ArithmeticUtilization",
    [NP_METRIC_MEMORY] = "Memory",
    [NP_METRIC_MEMORY_L0] = "MemoryL0",
    [NP_METRIC_MEMORY_UB] = "MemoryUB",
    [NP_METRIC_L2_CACHE] = "L2Cache",
    [NP_METRIC_CONFLICTS] = "ResourceConflictRatio",
    [NP_METRIC_BASIC_INFO] = "BasicInfo",
    [NP_METRIC_OCCUPANCY] = "Occupancy",
    [NP_METRIC_KERNEL_SCALE] = "KernelScale",
    [NP_METRIC_PC_SAMPLING] = "PcSampling",
    [NP_METRIC_PIPE_TIMELINE] = "PipeTimeline",
    [NP_METRIC_HCCS] = "HCCS",
};

static const char *const default_names[] = {"Default", "Roofline", NULL};
static const char *const instrumented_names[] = {"Source", "MemoryDetail", "TimelineDetail",
                                                 "InstrTimeline", NULL};

const char *np_metric_name(NpMetric metric)
{
    return names[metric];
}

NpMetric np_metric_named(const char *name)
{
    NpMetric metric = 0;
    while (metric < NP_METRIC_COUNT && g_ascii_strcasecmp(name, names[metric]) != 0)
        metric++;
    return metric;
}

static const char *spelling_in(const char *const *list, const char *name)
{
    while (*list && g_ascii_strcasecmp(*list, name) != 0)
        list++;
    return *list;
}

static gboolean add_metric(const char *name, NpMetrics *metrics, GError **error)
{
    NpMetric metric = np_metric_named(name);
    if (metric < NP_METRIC_COUNT) {
        *metrics |= NP_METRIC_BIT(metric);
        return TRUE;
    }
    if (spelling_in(default_names, name)) {
        *metrics |= NP_METRICS_DEFAULT;
        return TRUE;
    }
    const char *refused = spelling_in(instrumented_names, name);
    if (refused)
        return np_fail(error, NP_ERROR_USAGE,
                       "%s needs an instrumented kernel, and npuprof does not change binaries",
                       refused);
    g_autofree char *known = np_metrics_text(NP_METRIC_BIT(NP_METRIC_COUNT) - 1);
    return np_fail(error, NP_ERROR_USAGE, "'%s' is no metric; choose from Default,Roofline,%s",
                   name, known);
}

gboolean np_metrics_parse(const char *text, NpMetrics *metrics, GError **error)
{
    g_auto(GStrv) words = g_strsplit(text, ",", -1);
    *metrics = 0;
    for (char **word = words; *word; word++)
        if (!add_metric(g_strstrip(*word), metrics, error))
            return FALSE;
    /* KernelScale only changes what the others count. */
    if (*metrics == NP_METRIC_BIT(NP_METRIC_KERNEL_SCALE))
        *metrics |= NP_METRICS_DEFAULT;
    return *metrics || np_fail(error, NP_ERROR_USAGE, "no metric is named");
}

char *np_metrics_text(NpMetrics metrics)
{
    GString *text = g_string_new(NULL);
    for (NpMetric metric = 0; metric < NP_METRIC_COUNT; metric++)
        if (metrics & NP_METRIC_BIT(metric))
            g_string_append_printf(text, "%s%s", text->len ? "," : "", names[metric]);
    return g_string_free(text, FALSE);
}
