/* What is read of a device once, before any pass: its flips, its clock speeds, where its steps are.
 */
#pragma once

#include "analysis/device/counters.h"
#include "analysis/device/info.h"
#include "analysis/filter.h"
#include "plugin/columns.h"

typedef struct {
    int64_t time_ns;
    uint32_t mhz;
} NpClockSpeed;

/* A range of the program's own whose two keypoints lie far apart in their stream. */
typedef struct {
    uint64_t id;
    int64_t end_ns;
} NpLongRange;

#define NP_LONG_RANGE_POINTS 8192

typedef struct {
    NpDeviceInfo info;
    NpDeviceInput input;
    NpColumns *columns; /* NULL if its counters are not read. */
    NpCounterOrder counter_order;

    GArray *flips;   /* NpFlip */
    bool lost_flips; /* Records are missing from the stream that has the flips. */
    GArray *speeds;  /* NpClockSpeed: at the start, and at each change. */
    bool has_block_counts;
    bool has_step_points; /* It has keypoints of steps or of iterations. */
    bool has_steps;
    bool has_mark_points;
    NpRowSet long_ranges;  /* NpLongRange, by id. */
    uint32_t chosen_model; /* The model that the filter names, or NP_NONE. */
    /* The span of the filter's steps. It ends before it starts if there are none. */
    NpSpan chosen_steps;
    NpSpan window; /* What the filter keeps of this device. */
} NpDeviceOutline;

/*
 * Whether the filter keeps what runs in that span for that model, which may be NP_NONE. The wait on
 * the user's stream for a model begins before the iteration, and is no part of it.
 */
static inline bool np_device_outline_keeps(const NpDeviceOutline *outline, NpSpan span,
                                           uint32_t model)
{
    return np_spans_overlap(span, outline->window) &&
           (outline->chosen_model == NP_NONE ||
            (model == outline->chosen_model && span.start_ns >= outline->chosen_steps.start_ns));
}

/* Reads a device's outline, except `window`, which the caller sets. Damage goes to the account. */
NpDeviceOutline *np_device_outline_new(const NpCapture *capture, const NpPlugin *plugin,
                                       const NpDeviceInfo *info, bool wide_stream_ids,
                                       const NpFilter *filter);
void np_device_outline_free(void *data);

/* The core frequency at that time: the rated one unless a change was recorded. */
uint32_t np_device_outline_mhz(const NpDeviceOutline *outline, int64_t time_ns, guint *hint);
