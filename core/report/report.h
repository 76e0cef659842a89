/* Makes a report of what the user named. */
#pragma once

#include "report/model/report.h"
#include "report/options.h"

/* Makes a report of the captures, operator dumps or exports at or below `paths`, which ends with
 * NULL; or a saved report, if that is the one path. Fails if nothing can be read. */
NpReport *np_report_new(const char *const *paths, const NpReportOptions *options, GError **error);
