/* A profile as a timeline. */
#pragma once

#include "export/output.h"
#include "export/readings.h"

/* msprof_<stamp>.json, and the two files that repeat its steps and its marks. */
void np_write_json_timelines(const NpProfile *profile, const NpReadings *readings, NpOutputFolder *folder);

/* msprof_<stamp>.pftrace, with the same events. */
void np_write_perfetto_timeline(const NpProfile *profile, const NpReadings *readings, NpOutputFolder *folder);
