/* A folder in which scripts run simulated jobs under an INI file. */
#pragma once

#include "support/support.h"

/*
 * Makes the folder, with `settings` after a [recorder] line in its INI file. Captures go to its
 * `out`, and rings and pools to its `pools`.
 */
char *deployment_new(const char *settings);

/*
 * Runs a script there, which must succeed, and returns what it prints. It has these:
 *
 *   sim PROGRAM...      becomes the program, on the simulator. Run it in a subshell.
 *   $TRAIN, $JOB        sample-train, and job.c.
 *   await COMMAND...    repeats the command until it succeeds.
 *   has_records         whether a ring has a device's tasks.
 *   is_tidy             whether no ring or pool is left.
 *   watcher_of PID      the pid of that job's watcher.
 *   causes [FOLDER]     "TRIGGER: REASON" of each snapshot in `out` or there, sorted.
 *   sql INPUT QUERY     its rows. It fails unless the input is complete.
 */
char *deployment_run(const char *folder, const char *script);

/* Asserts that a snapshot of sample-train is complete, and has all of each step in its window. */
void assert_window_is_whole(const char *folder, const char *snapshot);
