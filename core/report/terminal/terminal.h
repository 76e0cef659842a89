/* Reports and comparisons on a terminal. */
#pragma once

#include "report/json.h"
#include "report/terminal/screen.h"

#define NP_DEFAULT_TOP 10

typedef struct {
    int top;      /* Rows of operators. Other tables get fewer. */
    bool by_name; /* Operators by name, not by type. */
} NpView;

gboolean np_print_report(json_object *report, NpView view, GError **error);
gboolean np_print_comparison(json_object *comparison, int top, GError **error);
