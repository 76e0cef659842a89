/* A reader of Perfetto traces that shares no code with the writer. */
#pragma once

#include "export/content.h"

/* slices(track, name, ts, dur, args, flow) and samples(track, ts, value). Tracks are names. */
sqlite3 *content_of_perfetto(const char *path);
