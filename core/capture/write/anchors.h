/*
 * Anchors are readings of all clocks at one instant. The clocks drift apart by some millionths, so
 * a capture keeps a series of anchors in each folder, and readers interpolate between them.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

/* The file lies beside host_start.log, and is numbered like it. The vendor's tools ignore it. */
#define NP_ANCHORS_FILE "npuprof_anchors"

/* The most anchors in one series, however long the job runs. */
#define NP_ANCHORS_MAX 512

/* The device's fields are 0 in an anchor of the host alone. */
typedef struct {
    uint64_t host_ticks;
    int64_t monotonic_raw_ns;
    uint64_t device_ticks;
    int64_t device_monotonic_ns;
    int64_t round_trip_ns; /* The instant of `device_ticks` is known to within half of this. */
    /* These two are not stored. */
    int64_t unix_ns;
    int64_t monotonic_ns; /* CLOCK_MONOTONIC, which has the wall clock's rate but not its steps. */
} NpAnchor;

/* An empty series: an array of NpAnchor, oldest first. */
GArray *np_anchors_new(void);

/*
 * Appends an anchor. A full series gives up the anchor that its neighbours predict best, by
 * preference an old one.
 */
void np_anchors_add(GArray *anchors, const NpAnchor *anchor);

/*
 * How long to wait for the next anchor, `elapsed_ns` after the first. The wait doubles up to a
 * limit, so that no time is extrapolated further than the rate has been measured.
 */
int64_t np_anchors_interval_ns(int64_t elapsed_ns);

/* The text of NP_ANCHORS_FILE. The caller frees it. */
char *np_anchors_format(const GArray *anchors);

/* The anchors of all sound lines. `damage` is set to the offset of the first other line, or -1. */
GArray *np_anchors_parse(const char *text, size_t size, int64_t *damage);
