/* Writes a capture's streams as numbered slices, and deletes those that age out. One thread. */
#pragma once

#include "capture/write/writer-state.h"

typedef enum {
    NP_SLICES_OF_HOST,
    NP_SLICES_OF_DEVICES,
    NP_SLICE_ORIGINS
} NpSliceOrigin;

/*
 * How much a capture keeps, and how far back it is whole. Times are of CLOCK_MONOTONIC_RAW. Other
 * threads and processes read it, and no member guards another.
 */
typedef struct {
    _Atomic uint64_t limit; /* In bytes, for the whole capture; 0 is none. It may change. */
    int64_t keep_ns;        /* How far back from `active_ns` to keep; 0 keeps any time. */
    _Atomic uint64_t stored;
    /* When a device's data last came. Ages count from it, so a hang leaves its beginning there. */
    _Atomic int64_t active_ns;
    _Atomic int64_t aged_ns[NP_SLICE_ORIGINS]; /* All that was recorded after this is kept. */
    _Atomic int64_t dropped_ns;                /* When the disk or the pool last lost records. */
} NpRetention;

/* A task is launched before it runs, so the host's records reach back further by a half. */
static inline int64_t np_retention_reach_ns(NpSliceOrigin origin, int64_t window_ns)
{
    return origin == NP_SLICES_OF_HOST ? window_ns + window_ns / 2 : window_ns;
}

/* The descriptions of a graph's nodes are reported within this time of its tasks. */
#define NP_GRAPH_MARGIN_NS INT64_C(5000000000)

NpSliceOrigin np_stream_origin(const char *stream);

/* False for what later records need: the dictionaries, and the descriptions of graphs. A ring
 * deletes some slices of such a stream too, from between those that it keeps. */
bool np_stream_ages(const char *stream);

/* The path of a stream's slice. The caller frees it. */
char *np_slice_path(const char *capture, const char *stream, uint32_t slice);

typedef struct NpSlices NpSlices;

/* The arguments are borrowed, and must outlive the result. */
NpSlices *np_slices_new(const char *capture, NpWriterState *writer_state, NpRetention *retention);
void np_slices_free(NpSlices *slices);

/* Deletes the slices that are too old, and more until `size` bytes fit. Only at a checkpoint. */
void np_slices_make_room(NpSlices *slices, size_t size);

/* Appends whole records and advances `position`; or changes nothing. */
gboolean np_slices_append(NpSlices *slices, uint32_t stream, NpStreamPosition *position,
                          const void *bytes, size_t size, GError **error);

/* Ends a slice that has been open for long, so that a slow stream ages too. */
void np_slices_end_if_old(NpSlices *slices, uint32_t stream, NpStreamPosition *position);

/* Marks the stream's last slice as done. */
gboolean np_slices_finish(NpSlices *slices, uint32_t stream, const NpStreamPosition *position,
                          GError **error);

/* Ends the slice and marks it, so that readers do not take the channel's restart for a loss. */
void np_slices_end_run(NpSlices *slices, uint32_t stream, NpStreamPosition *position);
