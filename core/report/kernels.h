/* The launches of an operator dump, for a report. */
#pragma once

#include "dump/reader.h"
#include "report/model/report.h"
#include "report/model/totals.h"

/* Appends each launch in `folder` to a list of NpKernel. */
gboolean np_report_kernels(GArray *kernels, const char *folder,
                           const NpOperatorReaderOptions *options, GError **error);

/* Counts a launch as one execution of an operator, unless its duration is unknown. */
void np_kernel_add_to(NpTotalsMerge *merge, const NpKernel *kernel);
