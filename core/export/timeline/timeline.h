/* A profile as a timeline. */
#pragma once

#include "export/readings.h"
#include "export/timeline/trace.h"

/* Adds every layer to the trace, and closes it. */
void np_draw_profile(NpTrace *trace, const NpProfile *profile, const NpReadings *readings);

/* msprof_<stamp>.json, and the two files that repeat its steps and its marks. */
void np_write_json_timelines(const NpProfile *profile, const NpReadings *readings,
                             NpOutputFolder *folder);

/* msprof_<stamp>.pftrace, with the same events. */
void np_write_perfetto_timeline(const NpProfile *profile, const NpReadings *readings,
                                NpOutputFolder *folder);
