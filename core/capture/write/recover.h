/* Finishes what a dead job left, so that the vendor's tools read it too. */
#pragma once

#include <glib.h>

typedef enum {
    NP_RECOVER_FAILED, /* With an error. A capture that is still being written is refused. */
    NP_RECOVER_NOT_NEEDED,
    NP_RECOVER_DONE,
    NP_RECOVER_POOL_LOST, /* The files are in order, but the unwritten records are gone. */
} NpRecoverResult;

/* `capture` is one PROF_* folder. Safe to interrupt and to repeat. */
NpRecoverResult np_recover(const char *capture, GError **error);

/*
 * Removes the pools that this user's dead jobs left and that hold nothing of a capture. With
 * `recover`, also recovers the others' captures, which may wait on their disks. Returns whether
 * it left one that could be recovered.
 */
gboolean np_sweep_pools(gboolean recover);

/*
 * Removes the pool of a job that is dying or dead, or recovers from it the capture that needs it. A
 * sweep may not come to it, as it ends at the first folder that has room.
 */
void np_sweep_pool(const char *pool);
