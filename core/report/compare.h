/* What changed between two reports. docs/reports.md has the rules. */
#pragma once

#include "report/model/comparison.h"
#include "report/model/grouping.h"
#include "report/model/report.h"

typedef struct {
    const NpGrouping *by; /* How to group operators; NULL groups them by type. */
    double fail_over;     /* A share, such as 0.05; NaN for no threshold. */
    bool of_one_job;      /* The two sides are ranks or steps of one job. */
} NpCompareOptions;

NpComparison *np_compare(const NpReport *before, const NpReport *after,
                         const NpCompareOptions *options);

/* The part of np_compare that compares the metrics of operator dumps. */
void np_compare_metrics(NpComparison *comparison, const NpReport *before, const NpReport *after);
