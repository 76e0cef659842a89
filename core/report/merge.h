/* One list of totals from those of many captures. */
#pragma once

#include "report/json.h"

typedef struct NpMerge NpMerge;

NpMerge *np_merge_new(void);
void np_merge_free(NpMerge *merge);

/* Adds a list of totals: an object with count, total_ns, truncated and rows. It may be changed. */
void np_merge_add(NpMerge *merge, json_object *list);

/* Adds one row. Medians do not add up: those of a row that comes twice become null. */
void np_merge_add_row(NpMerge *merge, json_object *row);

/* The list, longest total first, for the caller to free. */
json_object *np_merge_result(NpMerge *merge);

/* What tells a row from the others of its list. The caller frees it. */
char *np_row_key(json_object *row);

/* Adds the count, total_ns and spread_ns of `more` to those of `row`, and sets its mean_ns. */
void np_row_pool(json_object *row, json_object *more);
