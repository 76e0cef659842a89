/*
 * Detects ranks that fall out of step. A kernel that talks to other devices must run equally often
 * on each, but every rank decides by itself whether it can replay one.
 */
#pragma once

#include "replay/selected-launch.h"

/*
 * In a rank: notes in the folder how often a launch of such a kernel ran. `selected` is NULL for a
 * launch that was not selected. Any thread.
 */
void np_ranks_note_launch(const char *folder, uint32_t device, const char *kernel,
                          const NpSelectedLaunch *selected);

/*
 * In the command, once the ranks have ended: a sentence for each kernel that they ran unequally
 * often. Its dumps are marked, so that every later export says so too.
 */
GStrv np_ranks_check(const char *folder);
