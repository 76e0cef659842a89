/* What changed between two reports. docs/reports.md has the rules and the schema. */
#pragma once

#include "report/json.h"

/* `fail_over` is a share, such as 0.05; NaN for no threshold. */
json_object *np_compare(json_object *before, json_object *after, bool by_name, double fail_over);
