/*
 * A group-by over one whole-number value, usually a duration. Aggregates of the same layout merge,
 * whether they come from threads, captures or files, and give what one pass over all would.
 * One thread uses an aggregate at a time.
 */
#pragma once

#include <npuprof/table.h>
#include <stdbool.h>

#include "table/histogram.h"

typedef struct {
    uint32_t key_cells;
    uint32_t sums;    /* How many weighted sums each group has. */
    bool percentiles; /* Whether groups keep a histogram. */
} NpAggregateLayout;

/* The statistics of some values. All zeros is empty. It also serves alone, without an aggregate. */
typedef struct {
    uint64_t count;
    double total; /* Exact up to 2^53, which is 104 days in nanoseconds. */
    int64_t min, max;
    double squares;         /* The sum of the squared differences from the mean. */
    NpHistogram *histogram; /* Owned. It holds fewer than `count` if some values came without. */
} NpGroup;

void np_group_add(NpGroup *group, int64_t value, bool percentiles);
void np_group_merge(NpGroup *group, const NpGroup *more, bool percentiles);
void np_group_clear(NpGroup *group);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NpGroup, np_group_clear)

/* Each is NaN where it is not known. The variance divides by the count, as for a population. */
double np_group_mean(const NpGroup *group);
double np_group_variance(const NpGroup *group);
double np_group_median(const NpGroup *group);

/* The smallest value that at least `percent` of all do not exceed. */
double np_group_percentile(const NpGroup *group, unsigned percent);

typedef struct NpAggregate NpAggregate;

NpAggregate *np_aggregate_new(NpAggregateLayout layout);
void np_aggregate_free(NpAggregate *aggregate);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpAggregate, np_aggregate_free)

/*
 * These return the key's group, which stays where it is until the next group is added. Keys are
 * compared bit by bit. The first makes an empty group if there is none; the second gives NULL.
 */
NpGroup *np_aggregate_group(NpAggregate *aggregate, const npuprof_cell *key);
NpGroup *np_aggregate_find(const NpAggregate *aggregate, const npuprof_cell *key);
NpGroup *np_aggregate_add(NpAggregate *aggregate, const npuprof_cell *key, int64_t value);

/*
 * Adds a group of another aggregate under `key`, which is how groups become coarser or take other
 * numbers for their texts. `sums` are that group's, or NULL.
 */
NpGroup *np_aggregate_add_group(NpAggregate *aggregate, const npuprof_cell *key,
                                const NpGroup *more, const double *sums);

/* Groups are numbered in the order of their arrival. */
uint32_t np_aggregate_count(const NpAggregate *aggregate);
NpGroup *np_aggregate_at(const NpAggregate *aggregate, uint32_t number);
const npuprof_cell *np_aggregate_key(const NpAggregate *aggregate, const NpGroup *group);

/* A group's weighted sums. They start at 0, the caller adds to them, and merging adds them up. */
static inline double *np_group_sums(const NpGroup *group)
{
    return (double *)(group + 1);
}

/* The total of all groups. */
double np_aggregate_total(const NpAggregate *aggregate);

typedef int NpKeyOrder(const npuprof_cell *a, const npuprof_cell *b, void *user);

/*
 * Lists of NpGroup, which point into the aggregate. The first has the `most` largest totals, the
 * largest first, and equal ones in the keys' order. The second has all, in the keys' order.
 */
GPtrArray *np_aggregate_by_total(const NpAggregate *aggregate, size_t most, NpKeyOrder *order,
                                 void *user);
GPtrArray *np_aggregate_by_key(const NpAggregate *aggregate, NpKeyOrder *order, void *user);
