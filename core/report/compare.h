/* What changed between two reports. docs/reports.md has the rules. */
#pragma once

#include "report/model/comparison.h"
#include "report/model/report.h"

/* `list` is one of operators. `fail_over` is a share, such as 0.05; NaN for no threshold. */
NpComparison *np_compare(const NpReport *before, const NpReport *after, NpListId list,
                         double fail_over);
