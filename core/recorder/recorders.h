/* The running flight recorders, as a command outside the job sees them. */
#pragma once

#include "capture/write/ring.h"

/* One process's recorder. It stays usable, though without new records, when its job has ended. */
typedef struct {
    pid_t pid;
    int rank;        /* -1 if not known. */
    int64_t keep_ns; /* The setting recorder.keep. */
    char *output;    /* The folder that its own snapshots go to. */
    NpRing *ring;    /* ring->folder holds its records. */
} NpRecorder;

/*
 * This user's running recorders, as NpRecorder by rank and then pid. `pids`, an array of pid_t,
 * limits them to those processes. With NULL, it lists those in the folders that a job with our
 * environment would use, which is cheaper.
 */
GPtrArray *np_recorders_find(const GArray *pids);

/* The recorder in a ring's folder, whether its job runs or not. */
NpRecorder *np_recorder_open(const char *folder, GError **error);
void np_recorder_free(NpRecorder *recorder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpRecorder, np_recorder_free)

bool np_recorder_is_running(const NpRecorder *recorder);

/* Whether a debugger or job control has stopped the job, which then collects nothing. */
bool np_recorder_is_suspended(const NpRecorder *recorder);

/*
 * Asks the job to collect what its devices hold, which it otherwise does once a second. Ask several
 * and then wait for each. The wait is false at the deadline, on CLOCK_MONOTONIC: the job is
 * stopped, or its device does not answer.
 */
uint32_t np_recorder_ask_for_flush(NpRecorder *recorder);
bool np_recorder_wait_for_flush(NpRecorder *recorder, uint32_t request, int64_t deadline_ns);
