/* The export of one PROF_* folder. */
#pragma once

#include "export/plan.h"
#include "export/timeline/trace.h"
#include "output/progress.h"

/* Fills in what came of the item. It has no results if the filter takes none of its devices. */
void np_export_capture(NpExportItem *item, const NpExportOptions *options, unsigned threads,
                       NpProgress *progress);

/* Takes over the capture and draws its main timeline. Unless that fails, closes the trace. */
gboolean np_export_draw(NpTrace *trace, NpCapture *capture, const NpAnalysisOptions *options,
                        unsigned threads, GError **error);
