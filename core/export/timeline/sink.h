/* The sink that draws views of slices and counters in a trace. */
#pragma once

#include "export/target.h"
#include "export/timeline/trace.h"

typedef enum {
    NP_TIMELINE_JSON,
    NP_TIMELINE_PERFETTO,
} NpTimelineFormat;

/* A file that only repeats part of the main timeline is not made if that part is empty. */
void np_add_timeline_sink(const NpTarget *target, NpOutputFolder *folder, const NpViewFile *file,
                          NpTimelineFormat format);

/* Draws into a trace of the caller's, and closes it at the end. */
void np_add_trace_sink(const NpTarget *target, NpTrace *trace, const NpViewFile *file);
