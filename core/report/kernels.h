/* The launches of an operator dump, for a report. */
#pragma once

#include "export/operator/profile.h"
#include "report/json.h"

/* Appends each launch in `folder` to the list. */
gboolean np_report_kernels(json_object *kernels, const char *folder,
                           const NpOperatorReaderOptions *options, GError **error);

/* A launch as a row of a list of totals; NULL if its duration is unknown. */
json_object *np_kernel_row(json_object *kernel);
