/* The sinks of an export. Each writes one file, and knows a format and no entity. */
#pragma once

#include "export/target.h"
#include "export/timeline/trace.h"
#include "output/output.h"

void np_add_csv_sink(const NpTarget *target, NpOutputFolder *folder, const NpViewFile *file);
void np_add_text_sink(const NpTarget *target, NpOutputFolder *folder, const NpViewFile *file);
void np_add_database_sink(const NpTarget *target, NpOutputFolder *folder, const NpViewFile *file);
/* The file is not made if it has no row. */
void np_add_json_sink(const NpTarget *target, NpOutputFolder *folder, const NpViewFile *file);

typedef enum {
    NP_TIMELINE_JSON,
    NP_TIMELINE_PERFETTO,
} NpTimelineFormat;

/* A file that only repeats part of the main timeline is not made if that part is empty. */
void np_add_timeline_sink(const NpTarget *target, NpOutputFolder *folder, const NpViewFile *file,
                          NpTimelineFormat format);

/* Draws into a trace of the caller's, and closes it at the end. */
void np_add_trace_sink(const NpTarget *target, NpTrace *trace, const NpViewFile *file);
