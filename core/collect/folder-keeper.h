/*
 * Holds a running capture to output.folder_limit, on a thread of its own: deleting another capture
 * takes too long for the writer. Finished captures go first, and running ones share the limit.
 */
#pragma once

#include "capture/write/slices.h"

typedef struct NpFolderKeeper NpFolderKeeper;

/* Sets the capture's limit, never above what it is now. The folder exists; both are borrowed. */
NpFolderKeeper *np_folder_keeper_start(const char *capture, uint64_t folder_limit,
                                       NpRetention *retention);

/* Call it when the capture's records are all written. */
void np_folder_keeper_stop(NpFolderKeeper *keeper);
