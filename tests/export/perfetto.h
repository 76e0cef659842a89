/* A reader of Perfetto traces that shares no code with the writer. */
#pragma once

#include "export/content.h"

/*
 * slices(track, name, ts, dur, args, flow), samples(track, ts, value) and arrows(start, end).
 * Tracks are names.
 */
sqlite3 *content_of_perfetto(const char *path);
