/* The files of a report. Each takes an open output, and closes it. */
#pragma once

#include "output/output.h"
#include "report/model/comparison.h"
#include "report/report.h"

/* One web page that needs nothing else. */
void np_write_page(NpOutput *output, const NpReport *report);
void np_write_comparison_page(NpOutput *output, const NpComparison *comparison);

/*
 * All ranks on one clock: Perfetto's format if the name ends in .pftrace, else JSON. A capture
 * that is still where the report says is drawn whole; of any other, only the steps.
 */
void np_write_merged_timeline(NpOutput *output, const NpReport *report,
                              const NpReportOptions *options);
