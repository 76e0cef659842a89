/* Count, sum and spread of durations, grouped by a pair of names. */
#pragma once

#include "analysis/model.h"

typedef struct {
    NpName name;
    NpName kind; /* A core type or a level. */
    uint64_t count;
    double total_ns;
    int64_t min_ns, max_ns;
    int64_t first_ns; /* Squares are summed about it, so that they keep their precision. */
    double squares;
} NpTotal;

typedef struct NpTotals NpTotals;

NpTotals *np_totals_new(void);
void np_totals_free(NpTotals *totals);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpTotals, np_totals_free)

void np_totals_add(NpTotals *totals, NpName name, NpName kind, int64_t duration_ns);

/* The host's calls, by name and level. */
NpTotals *np_totals_of_calls(const NpProfile *profile);

/* Of all groups. */
double np_totals_sum_ns(const NpTotals *totals);

/* Lists of NpTotal that point into `totals`: the largest first, or by name. */
GPtrArray *np_totals_by_time(const NpTotals *totals, const NpProfile *profile);
GPtrArray *np_totals_by_name(const NpTotals *totals, const NpProfile *profile);

double np_total_mean_ns(const NpTotal *total);

/* Of the population, in square nanoseconds. */
double np_total_variance(const NpTotal *total);
