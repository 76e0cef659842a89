/*
 * The flight recorder's side in the job: a session that records into a ring, beside whoever has the
 * main one. The triggers and the snapshots are the work of the ring's watcher, in core/recorder.
 */
#pragma once

#include "config/settings.h"

/* Call it under the control lock. It notes what the INI files say, for np_recorder_start. */
void np_recorder_configure(const NpSettings *files);

/*
 * Under the control lock, before the consumers hear of a device that opens. If the files ask for a
 * recorder, it runs from then until the process ends. A failure is logged, once.
 */
void np_recorder_start(void);

/* Any thread. Asks the watcher for a snapshot, and does not wait. False without a recorder. */
bool np_recorder_request_snapshot(const char *reason);

/* Any thread, also before the collector has started. Whether the INI files ask for a recorder. */
bool np_recorder_is_wanted(void);

/* Any thread. Tells the watcher of a step that left no mark in the records. */
void np_recorder_note_step(uint64_t optimizer, int64_t duration_ns);
