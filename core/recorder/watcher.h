/*
 * A ring's watcher: a process beside the job, which fires the triggers, writes the snapshots and at
 * last removes the ring. So the job does none of that work, and it is done for a job that is
 * killed.
 */
#pragma once

#include "recorder/recorders.h"

/* Returns when the job has ended. The caller holds the ring's claim. */
void np_watch(NpRecorder *recorder);

/* Takes the last snapshot of each of this user's jobs whose watcher died with it. */
void np_watch_orphans(void);
