/*
 * Keeps ranks in step. A kernel that talks to other devices must run equally often on each, so the
 * ranks agree on a replay, and the command checks their runs afterwards.
 */
#pragma once

#include "replay/selected-launch.h"

/* A launch of such a kernel, as all ranks name it. */
typedef struct {
    const char *kernel;
    unsigned number; /* What np_ranks_count_launch gave for it. */
} NpSharedLaunch;

/* Counts a device's launches of a kernel, from 1. Any thread, as are the next two. */
unsigned np_ranks_count_launch(uint32_t device, const char *kernel);

/*
 * Whether every rank of the job can replay the launch. Ranks vote in the command's folder, so one
 * under another command, or none, prevents a replay. Where no launcher tells the number of ranks,
 * each decides alone. The error is set only if this rank could have replayed it.
 */
gboolean np_ranks_agree(const char *folder, const NpSharedLaunch *launch, bool can_replay,
                        uint64_t wait_ms, GError **error);

/* Notes in the folder how often the launch ran. `selected` is NULL if it was not selected. */
void np_ranks_note_launch(const char *folder, const NpSharedLaunch *launch,
                          const NpSelectedLaunch *selected);

/*
 * In the command, once the ranks have ended: a sentence for each kernel that they ran unequally
 * often. Its dumps are marked, so that every later export says so too.
 */
GStrv np_ranks_check(const char *folder);
