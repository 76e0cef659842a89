/* The metadata of a snapshot: the ring's, moved to the time of the window. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    int64_t start_ns, end_ns; /* Times of CLOCK_MONOTONIC_RAW. */
    int64_t end_unix_ns;
} NpSnapshotWindow;

/* Returns a table from each file's path in the snapshot to its text. */
GHashTable *np_snapshot_metadata(const char *ring_capture, const NpSnapshotWindow *window);
