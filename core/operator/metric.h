/*
 * What a user asks the operator profiler for: a list of names, in any case. A chip's plugin defines
 * those that are tables. The core itself serves these.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define NP_METRIC_DEFAULT "Default"
#define NP_METRIC_ROOFLINE "Roofline"
#define NP_METRIC_BASIC_INFO "BasicInfo"
#define NP_METRIC_KERNEL_SCALE "KernelScale"
#define NP_METRIC_PC_SAMPLING "PcSampling"
#define NP_METRIC_PIPE_TIMELINE "PipeTimeline"
#define NP_METRIC_HCCS "HCCS"

/* Splits a comma list, and replaces `*names`. Only a chip can tell whether they exist. */
gboolean np_metrics_parse(const char *text, GStrv *names, GError **error);

/* Whether a list of metrics, which may be NULL, has that name. */
bool np_metrics_have(char *const *names, const char *name);
