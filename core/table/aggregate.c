#include "table/aggregate.h"

#include <math.h>

#include "table/row-set.h"

/* A row of the hash table is a key, its NpGroup and its sums. */
struct NpAggregate {
    NpAggregateLayout layout;
    NpRowSet groups;
};

void np_group_add(NpGroup *group, int64_t value, bool percentiles)
{
    if (G_UNLIKELY(group->count == 0)) {
        group->min = group->max = value;
    } else {
        /* Youngs and Cramer's update, which keeps its precision when the values are close. */
        double count = (double)group->count, offset = count * (double)value - group->total;
        group->squares += offset * offset / (count * (count + 1));
        group->min = MIN(group->min, value);
        group->max = MAX(group->max, value);
    }
    group->count++;
    group->total += (double)value;
    if (percentiles)
        np_histogram_add(&group->histogram, value);
}

void np_group_merge(NpGroup *group, const NpGroup *more, bool percentiles)
{
    if (more->count == 0)
        return;
    if (group->count == 0) {
        group->min = more->min;
        group->max = more->max;
    } else {
        double count = (double)group->count, added = (double)more->count;
        double between = np_group_mean(group) - np_group_mean(more);
        group->squares += between * between * count * added / (count + added);
        group->min = MIN(group->min, more->min);
        group->max = MAX(group->max, more->max);
    }
    group->count += more->count;
    group->total += more->total;
    group->squares += more->squares;
    if (percentiles)
        np_histogram_merge(&group->histogram, more->histogram);
}

void np_group_clear(NpGroup *group)
{
    np_histogram_free(group->histogram);
    *group = (NpGroup){0};
}

double np_group_mean(const NpGroup *group)
{
    return group->count ? group->total / (double)group->count : NAN;
}

double np_group_variance(const NpGroup *group)
{
    return group->count ? group->squares / (double)group->count : NAN;
}

static double value_at(const NpGroup *group, uint64_t rank)
{
    if (group->count == 0 || np_histogram_count(group->histogram) != group->count)
        return NAN;
    int64_t value = np_histogram_at(group->histogram, rank);
    return (double)CLAMP(value, group->min, group->max);
}

double np_group_median(const NpGroup *group)
{
    double upper = value_at(group, group->count / 2);
    return group->count % 2 ? upper : (upper + value_at(group, group->count / 2 - 1)) / 2;
}

double np_group_percentile(const NpGroup *group, unsigned percent)
{
    return value_at(group, MAX((group->count * percent + 99) / 100, 1) - 1);
}

NpAggregate *np_aggregate_new(NpAggregateLayout layout)
{
    size_t key_size = layout.key_cells * sizeof(npuprof_cell);
    NpAggregate *aggregate = g_new(NpAggregate, 1);
    *aggregate = (NpAggregate){
        .layout = layout,
        .groups = np_row_set(key_size + sizeof(NpGroup) + layout.sums * sizeof(double), key_size),
    };
    return aggregate;
}

void np_aggregate_free(NpAggregate *aggregate)
{
    if (!aggregate)
        return;
    for (uint32_t i = 0; i < np_aggregate_count(aggregate); i++)
        np_histogram_free(np_aggregate_at(aggregate, i)->histogram);
    np_row_set_clear(&aggregate->groups);
    g_free(aggregate);
}

uint32_t np_aggregate_count(const NpAggregate *aggregate)
{
    return aggregate->groups.rows->len;
}

NpGroup *np_aggregate_at(const NpAggregate *aggregate, uint32_t number)
{
    npuprof_cell *key = np_row_set_row(&aggregate->groups, number);
    return (NpGroup *)(key + aggregate->layout.key_cells);
}

const npuprof_cell *np_aggregate_key(const NpAggregate *aggregate, const NpGroup *group)
{
    return (const npuprof_cell *)group - aggregate->layout.key_cells;
}

NpGroup *np_aggregate_group(NpAggregate *aggregate, const npuprof_cell *key)
{
    return np_aggregate_at(aggregate, np_row_set_add(&aggregate->groups, key));
}

NpGroup *np_aggregate_find(const NpAggregate *aggregate, const npuprof_cell *key)
{
    uint32_t number = np_row_set_find(&aggregate->groups, key);
    return number == NP_NO_ROW ? NULL : np_aggregate_at(aggregate, number);
}

NpGroup *np_aggregate_add(NpAggregate *aggregate, const npuprof_cell *key, int64_t value)
{
    NpGroup *group = np_aggregate_group(aggregate, key);
    np_group_add(group, value, aggregate->layout.percentiles);
    return group;
}

NpGroup *np_aggregate_add_group(NpAggregate *aggregate, const npuprof_cell *key,
                                const NpGroup *more, const double *sums)
{
    NpGroup *group = np_aggregate_group(aggregate, key);
    np_group_merge(group, more, aggregate->layout.percentiles);
    for (uint32_t i = 0; sums && i < aggregate->layout.sums; i++)
        np_group_sums(group)[i] += sums[i];
    return group;
}

double np_aggregate_total(const NpAggregate *aggregate)
{
    double total = 0;
    for (uint32_t i = 0; i < np_aggregate_count(aggregate); i++)
        total += np_aggregate_at(aggregate, i)->total;
    return total;
}

typedef struct {
    const NpAggregate *aggregate;
    bool by_total;
    NpKeyOrder *order;
    void *user;
} Sorting;

static int compare_groups(const void *left, const void *right, void *data)
{
    const Sorting *sorting = data;
    const NpGroup *a = *(const NpGroup *const *)left, *b = *(const NpGroup *const *)right;
    if (sorting->by_total && a->total != b->total)
        return a->total < b->total ? 1 : -1;
    return sorting->order(np_aggregate_key(sorting->aggregate, a),
                          np_aggregate_key(sorting->aggregate, b), sorting->user);
}

static void keep_first(GPtrArray *list, size_t most, Sorting *sorting)
{
    g_ptr_array_sort_with_data(list, compare_groups, sorting);
    if (list->len > most)
        g_ptr_array_set_size(list, (int)most);
}

/*
 * Only a few groups may be wanted of a million, so most are turned away by one comparison with the
 * last kept so far.
 */
static GPtrArray *sorted_groups(Sorting sorting, size_t most)
{
    GPtrArray *list = g_ptr_array_new();
    const NpGroup *last_kept = NULL;
    for (uint32_t i = 0; most > 0 && i < np_aggregate_count(sorting.aggregate); i++) {
        NpGroup *group = np_aggregate_at(sorting.aggregate, i);
        if (last_kept && compare_groups((void *)&group, (void *)&last_kept, &sorting) > 0)
            continue;
        g_ptr_array_add(list, group);
        if (list->len / 2 >= most) {
            keep_first(list, most, &sorting);
            last_kept = list->pdata[most - 1];
        }
    }
    keep_first(list, most, &sorting);
    return list;
}

GPtrArray *np_aggregate_by_total(const NpAggregate *aggregate, size_t most, NpKeyOrder *order,
                                 void *user)
{
    return sorted_groups((Sorting){aggregate, true, order, user}, most);
}

GPtrArray *np_aggregate_by_key(const NpAggregate *aggregate, NpKeyOrder *order, void *user)
{
    return sorted_groups((Sorting){aggregate, false, order, user}, SIZE_MAX);
}
