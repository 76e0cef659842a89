/*
 * Runs work once for each pass. A pass that fails is recorded in the dumps as missing, and the
 * program goes on. The caller keeps other threads off the device meanwhile.
 */
#pragma once

#include "replay/aicpu-half.h"
#include "replay/ranks.h"
#include "replay/selected-launch.h"

typedef struct {
    const NpReplaySetup *setup;
    NpCall call; /* Puts a kernel, or the graph of a range, on the stream. */
    void *stream;
    /* One for each kernel that the call runs; NULL for one that is not profiled. */
    NpSelectedLaunch *const *launches;
    size_t launch_count;

    NpAicpuHalf *aicpu_half; /* Set for an MC2 kernel; else NULL. */
    void *communicator;
    NpSharedLaunch shared;          /* Set for a kernel that talks to other devices. */
    const NpArgumentSet *arguments; /* The arguments of every kernel that the call runs. */
} NpReplayWork;

/*
 * Runs the passes, puts device memory back, and then makes `own`, the program's launch, whose
 * result it returns. Where the kernels may write memory that cannot be put back, `own` is the only
 * run, and counts as the last pass.
 */
int np_replay(const NpReplayWork *work, const NpCall *own);

/*
 * For a kernel that talks to other devices. Makes `own`, the program's launch, and returns its
 * result. The passes follow it, and only the kernel's operands are put back. Where any rank cannot
 * save those, `own` is the only run, and counts as the last pass.
 */
int np_replay_collective(const NpReplayWork *work, const NpCall *own);

/* Makes `own` once, as the pass of this run of the program, and returns its result. */
int np_replay_this_run(const NpReplayWork *work, const NpCall *own);

/* Records why no pass can run. */
void np_replay_abandon(const NpReplayWork *work, const char *reason);
