/*
 * Notices when a job writes files. To its device, a host that saves a checkpoint looks the same as
 * one that hangs.
 */
#pragma once

#include "recorder/recorders.h"

/* The reason of a snapshot ends with this if the job wrote files when it, or a peer, seemed hung.
 */
#define NP_WRITING_FILES "was writing files, as for a checkpoint"

/* The watcher's latest look at the job. It begins as zeros. */
typedef struct {
    int64_t time_ns;
    uint64_t process_bytes, ring_bytes;
} NpFileWrites;

/* For the watcher, at each of its rounds. It keeps the result in the ring's state. */
void np_file_writes_update(NpFileWrites *earlier, const NpRecorder *recorder);

/* Whether the job has written a megabyte in one of the last ten seconds, apart from our records. */
bool np_recorder_writes_files(const NpRecorder *recorder);
