/* The main table of a result as CSV. Its columns are the members that its rows have in JSON. */
#pragma once

#include "report/model/comparison.h"
#include "report/model/report.h"

gboolean np_print_report_csv(const NpReport *report, NpListId list, GError **error);
gboolean np_print_comparison_csv(const NpComparison *comparison, GError **error);
