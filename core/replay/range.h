/* The program's mstx ranges, and the launches that a thread has captured in one. */
#pragma once

#include "replay/arguments.h"
#include "replay/selected-launch.h"

#include <npuprof/module.h>

/* Takes the start or the end of a range. Any thread. */
void np_range_note(const NpOpRequest *request, const npuprof_mark *mark);

/* Whether the calling thread has started a wanted range that is still open. */
bool np_range_is_open(void);

/* The rest concerns the calling thread's capture. */

/* Begins a capture, and takes its first launch. */
bool np_range_capture(const NpReplaySetup *setup, void *stream, NpSelectedLaunch *selected);

/* Whether a launch on this stream now goes into the capture. */
bool np_range_captures(uint32_t device, const void *stream);

/* Takes a further launch, or NULL for one that is not profiled. */
void np_range_add(NpSelectedLaunch *selected);

/* Keeps the arguments of a launch that the runtime has taken into the capture. */
void np_range_add_arguments(const NpArguments *arguments, const void *function);

/* Takes back the last launch, which the runtime has refused. */
void np_range_drop_last(void);

/* Ends the capture, if there is one: replays it, and then runs it for the program. */
void np_range_finish(void);
