/*
 * Runs work once for each pass. A pass that fails is recorded in the dumps as missing, and the
 * program goes on. The caller keeps other threads off the device meanwhile.
 */
#pragma once

#include "operator/companion.h"
#include "operator/subject.h"

typedef struct {
    const NpReplaySetup *setup;
    NpCall call; /* Puts a kernel, or the graph of a range, on the stream. */
    void *stream;
    /* One for each kernel that the call runs; NULL for one that is not profiled. */
    NpSubject *const *subjects;
    size_t subject_count;

    NpCompanion *companion; /* Of an MC2 kernel, or NULL. */
    void *communicator;
} NpWork;

/* Leaves device memory as it was, so that the program's own launch can follow. */
void np_replay(const NpWork *work);

/*
 * For a kernel that talks to other devices, after the program's own launch. Memory is not put
 * back, since its peers write there too.
 */
void np_replay_collective(const NpWork *work);

/* Makes the call once, as the pass of this run of the program, and returns its result. */
int np_replay_this_run(const NpWork *work);

/* Records why no pass can run. */
void np_replay_abandon(const NpWork *work, const char *reason);
