/*
 * Makes an ordinary capture of what a recorder holds, from outside: the job does nothing for it.
 * Readers find its trigger in NpCapture.snapshot, and the time when it was taken in `end_ns`.
 */
#pragma once

#include "recorder/recorders.h"

typedef struct {
    const char *trigger; /* One of NP_TRIGGER_*. */
    const char *reason;  /* A sentence without a capital or a full stop. */
    /*
     * How far to reach back from the devices' last records, so that a job that hangs still shows
     * what it was running. 0 for recorder.keep. The capture always ends now.
     */
    int64_t window_ns;
    /* It may be deleted to hold the limit of the folder that it is saved in. */
    bool may_be_deleted;
    const char *peer_trigger; /* As in NpSnapshotCause. */
} NpSnapshotRequest;

/* The records of a window. They stay as they are while the recorder goes on. */
typedef struct NpSnapshot NpSnapshot;

/* Takes a snapshot, which the recorder must outlive. The recorder's job may have died. */
NpSnapshot *np_snapshot_take(NpRecorder *recorder, const NpSnapshotRequest *request,
                             GError **error);
void np_snapshot_free(NpSnapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpSnapshot, np_snapshot_free)

/* The room that it needs on a disk, in bytes. */
uint64_t np_snapshot_size(const NpSnapshot *snapshot);

/* The `window_ns` that would give as much now. */
int64_t np_snapshot_reach_ns(const NpSnapshot *snapshot, const NpRecorder *recorder);

/*
 * Writes it as a new PROF_* folder in `folder`, whole or not at all, and returns that path. On the
 * file system of the recorder's ring, most of it is links and nothing is copied.
 */
char *np_snapshot_save(const NpSnapshot *snapshot, const char *folder, GError **error);
