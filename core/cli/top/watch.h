/* Makes frames of the running recorders: a report on a capture of each one's last seconds. */
#pragma once

#include "cli/processes.h"
#include "cli/top/frame.h"
#include "config/settings.h"

typedef struct NpTopWatch NpTopWatch;

/* Both must outlive it. With a window of 0, each rank's follows the length of its steps. */
NpTopWatch *np_top_watch_new(const NpProcessList *processes, const NpSettings *settings,
                             int64_t window_ns);
void np_top_watch_free(NpTopWatch *watch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpTopWatch, np_top_watch_free)

/*
 * Makes a new frame, and keeps no file open afterwards. A recorder that cannot be read has a row
 * that says why.
 */
NpTopFrame *np_top_watch_refresh(NpTopWatch *watch);
