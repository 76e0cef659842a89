/* The export of one PROF_* folder. */
#pragma once

#include "export/plan.h"
#include "export/progress.h"

/* Prints nothing: all that there is to say goes into `item`. A capture that has none of the devices
 * asked for is passed over in silence. */
void np_export_capture(NpExportItem *item, const NpExportOptions *options, unsigned threads,
                       NpProgress *progress);
