/* One pass of the join: it merges the host's batches with the devices' by time, into chunks. */
#pragma once

#include "analysis/join/rows.h"

/* What stays the same from pass to pass. */
typedef struct {
    NpHostInput *input;
    GPtrArray *outlines; /* NpDeviceOutline, of the devices that are read. */
    NpFilter filter;
    NpSpan window;
    GArray *earlier_collectives; /* NpGroupCount, or NULL. */
} NpJoinSetup;

typedef struct NpMerge NpMerge;

/* Starts the readers' threads. `setup` must outlive it. */
NpMerge *np_merge_new(const NpJoinSetup *setup, const NpPass *pass);
void np_merge_free(NpMerge *merge);

/* Has the counter columns of the setup's nth device computed. See NpDeviceJoin. */
void np_merge_want_counters(NpMerge *merge, guint device, const size_t *columns);

/*
 * Reads a chunk, as a source's `read` does. With NP_END_OF_TIME, the capture's account has all that
 * the pass found.
 */
int64_t np_merge_read(NpMerge *merge, const NpRowWriter *writer);

const NpJoinState *np_merge_state(const NpMerge *merge);

/* The end of the capture, or of the last record so far if the job never stopped. */
int64_t np_merge_end_ns(const NpMerge *merge);
