/* Snapshots that go to a recorder's own output folder, and so count towards its limit. */
#pragma once

#include "recorder/snapshot.h"

/*
 * Saves `*snapshot`, which was taken for `request` with `may_be_deleted`, in the output folder or
 * in its subfolder `incident`. Older ones make room. If that is not enough, it is replaced by one
 * of a shorter window. Returns its path.
 */
char *np_snapshot_keep(NpSnapshot **snapshot, NpRecorder *recorder,
                       const NpSnapshotRequest *request, const char *incident, GError **error);
