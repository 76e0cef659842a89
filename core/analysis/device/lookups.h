/*
 * Two things that the join looks up in a device's track stream, as its time goes on. Neither adds
 * to the capture's account.
 */
#pragma once

#include "analysis/device/event-queue.h"
#include "analysis/device/outline.h"

/* The counts of blocks that the device measured, which override the host's. */
typedef struct NpBlockCounts NpBlockCounts;

NpBlockCounts *np_block_counts_new(const NpDeviceInput *input, const NpPass *pass);
void np_block_counts_free(NpBlockCounts *counts);

/* The block dimension that is nearest in time, or NP_NONE. */
uint32_t np_block_counts_find(NpBlockCounts *counts, uint32_t stream, uint32_t task,
                              int64_t time_ns);

/* Where a mark of the program's passed the device. */
typedef struct {
    uint64_t id;
    NpSpan span;
    uint32_t stream;
    uint32_t task;
} NpMarkPassage;

typedef struct NpMarkPoints NpMarkPoints;

NpMarkPoints *np_mark_points_new(const NpDeviceOutline *outline);
void np_mark_points_free(NpMarkPoints *points);

/* Where a mark made at that time passed, valid until the next call; NULL if it never did. */
const NpMarkPassage *np_mark_points_find(NpMarkPoints *points, uint64_t id, int64_t time_ns);
