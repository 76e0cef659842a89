/* What the sections share. */
#pragma once

#include <math.h>

#include "report/display/display.h"
#include "report/model/grouping.h"
#include "report/model/report.h"
#include "report/sections/options.h"
#include "report/words.h"

/* Shows one section, or nothing where it does not apply. */
typedef void NpSection(NpDisplay *display, const NpReport *report, const NpShowOptions *options);

NpSection np_show_header, np_show_findings, np_show_runs, np_show_ranks, np_show_devices,
    np_show_operators, np_show_kernels, np_show_gaps, np_show_collectives, np_show_host_apis,
    np_show_completeness, np_show_hints;

NpSection np_show_hang, np_show_framework_operators, np_show_memory, np_show_straggler,
    np_show_efficiency;

/* Shows what triggered the captures that are snapshots. */
void np_show_triggers(NpDisplay *display, const NpReport *report);

/* The name of the report's framework, such as "PyTorch". */
const char *np_framework_of(const NpReport *report);

/* Both set a step against the usual one. The second does so only if it is much slower. */
void np_show_step(NpDisplay *display, const char *kind, const NpStepDetail *step,
                  const NpStepDetail *usual);
void np_show_slowest_step(NpDisplay *display, const NpSteps *steps);

/* The label of the run that the capture belongs to. */
const char *np_run_label(const NpReport *report, const NpDigest *capture);

/* A label such as "Rank 3". The caller frees it. */
char *np_rank_label(const NpRank *rank);

/* A note below the metrics of operator dumps. */
void np_show_metric_units(NpDisplay *display);

/* The shares of a device's time, with their figures unless `time` is NULL. */
void np_show_time_split(NpDisplay *display, const NpDeviceTime *time);

/* One device's lane in a chart of activity over time. */
typedef struct {
    char *label; /* May be NULL. */
    bool marked;
    double start_ns; /* On the clock that all lanes share. */
    const NpDeviceDigest *device;
} NpChartLane;

/* Draws that chart, from `origin_ns` on. Each device must have its time and activity. */
void np_show_lanes(NpDisplay *display, const NpChartLane *lanes, size_t count, double origin_ns);
void np_show_step_chart(NpDisplay *display, const NpSteps *steps);

/* A kernel under the two peaks that limit it. */
typedef struct {
    const char *label;
    double flops_per_byte, flops_per_s, peak_flops_per_s, peak_bytes_per_s;
} NpRooflinePoint;

/* Draws a roofline chart on a page, without the points whose figures are not all above 0. */
void np_show_roofline(NpDisplay *display, const NpRooflinePoint *points, size_t count);
