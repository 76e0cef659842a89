/* The metrics that a user can ask the operator profiler for. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef enum {
    /* The default set. Each has a table. */
    NP_METRIC_PIPE,
    NP_METRIC_ARITHMETIC,
    NP_METRIC_MEMORY,
    NP_METRIC_MEMORY_L0,
    NP_METRIC_MEMORY_UB,
    NP_METRIC_L2_CACHE,
    NP_METRIC_CONFLICTS,

    NP_METRIC_BASIC_INFO,
    NP_METRIC_OCCUPANCY,
    NP_METRIC_KERNEL_SCALE,
    NP_METRIC_PC_SAMPLING,
    NP_METRIC_PIPE_TIMELINE,
    NP_METRIC_HCCS,
    NP_METRIC_COUNT,
} NpMetric;

typedef uint32_t NpMetrics;
#define NP_METRIC_BIT(metric) ((NpMetrics)1 << (metric))
#define NP_METRICS_DEFAULT (NP_METRIC_BIT(NP_METRIC_BASIC_INFO) - 1)

const char *np_metric_name(NpMetric metric);

/* In any case. NP_METRIC_COUNT if there is none of that name. */
NpMetric np_metric_named(const char *name);

/* A list of names, separated by commas. */
gboolean np_metrics_parse(const char *text, NpMetrics *metrics, GError **error);
char *np_metrics_text(NpMetrics metrics);
