/* Lists of totals: made from an aggregate, and merged through one. */
#pragma once

#include "report/model/digest.h"
#include "table/aggregate.h"
#include "table/names.h"

/* The key of an aggregate that becomes a list. Both cells are texts. */
enum {
    NP_KEY_NAME,
    NP_KEY_KIND,
    NP_KEY_CELLS
};

/*
 * Fills a new list with the largest groups. Returns them, in the order of the rows, for the caller
 * to free.
 */
GPtrArray *np_totals_fill(NpTotals *totals, const NpAggregate *aggregate, const NpNames *names);

/* Sets the median, the p99 and the histogram. */
void np_totals_row_set_distribution(NpTotalsRow *row, const NpGroup *group);

/* How many of a group's sums are used to work out its rates. */
#define NP_RATE_SUMS (2 * NP_RATES)

/* Adds executions that took `ns` at that rate, unless it is NaN or 0, which both mean unknown. */
void np_rate_sums_add(double *sums, NpRate rate, double value, double ns);

/* Sets a row's rates from its sums, where a rate is known for nearly all of the row's time. */
void np_totals_row_set_rates(NpTotalsRow *row, const double *sums);

/* Rebuilds a group, without a histogram, from stored figures. */
NpGroup np_group_of(double count, double total_ns, double spread_ns);

/* The standard deviation of a sample; unknown for a single value. */
double np_group_spread(const NpGroup *group);

typedef struct NpTotalsMerge NpTotalsMerge;

/* `by_name_only` adds up the rows that differ only in their kind. */
NpTotalsMerge *np_totals_merge_new(bool by_name_only);
void np_totals_merge_free(NpTotalsMerge *merge);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpTotalsMerge, np_totals_merge_free)

void np_totals_merge_add(NpTotalsMerge *merge, const NpTotals *totals);
void np_totals_merge_add_row(NpTotalsMerge *merge, const NpTotalsRow *row);

/* Fills a new list. A median is unknown if one of several rows came without a histogram. */
void np_totals_merge_finish(const NpTotalsMerge *merge, NpTotals *totals);
