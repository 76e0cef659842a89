/* Reports and comparisons on a terminal. */
#pragma once

#include "report/sections/sections.h"

gboolean np_print_report(const NpReport *report, const NpShowOptions *options, GError **error);
gboolean np_print_comparison(const NpComparison *comparison, const NpShowOptions *options,
                             GError **error);
