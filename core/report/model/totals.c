#include "report/model/totals.h"

#include <math.h>

/* Ranks share most names. Where they do not, memory must still have a bound. */
#define MAX_ROWS_HELD (10 * NP_MAX_LISTED)

#define RATED_SHARE 0.95 /* The share of a row's time for which a rate must be known. */

#define MOST_EXECUTIONS 0x1p48 /* A row that claims more has been damaged. */

/* The sums of a group that is being merged. */
enum {
    SUM_ROWS,
    SUM_PIPE_BUSY_NS,
    SUM_UNSUMMED, /* Its index in `unsummed`, to which later rows add 0. */
    SUM_RATES,
    SUMS = SUM_RATES + NP_RATE_SUMS
};

/* The figures that cannot be added up. It is the first row's, until another row disagrees. */
typedef struct {
    double median_ns, p99_ns, spread_ns;
    NpName pipe;
    bool ai_cpu;
} Unsummed;

struct NpTotalsMerge {
    bool by_name_only, truncated;
    double count, total_ns;
    NpNames *names;
    NpAggregate *groups;
    GArray *unsummed;
};

static int by_kind_and_name(const npuprof_cell *a, const npuprof_cell *b, void *names)
{
    int order = 0;
    for (int cell = NP_KEY_KIND; cell >= NP_KEY_NAME && order == 0; cell--)
        order = strcmp(np_names_text(names, np_cell_name(a[cell])),
                       np_names_text(names, np_cell_name(b[cell])));
    return order;
}

static char *copy_text(const NpNames *names, npuprof_cell cell)
{
    return npuprof_is_known(cell) ? g_strdup(np_names_text(names, np_cell_name(cell))) : NULL;
}

GPtrArray *np_totals_fill(NpTotals *totals, const NpAggregate *aggregate, const NpNames *names)
{
    totals->count = 0;
    for (uint32_t i = 0; i < np_aggregate_count(aggregate); i++)
        totals->count += (double)np_aggregate_at(aggregate, i)->count;
    totals->total_ns = np_aggregate_total(aggregate);
    totals->truncated = np_aggregate_count(aggregate) > NP_MAX_LISTED;
    GPtrArray *largest =
        np_aggregate_by_total(aggregate, NP_MAX_LISTED, by_kind_and_name, (void *)names);
    for (guint i = 0; i < largest->len; i++) {
        const NpGroup *group = largest->pdata[i];
        const npuprof_cell *key = np_aggregate_key(aggregate, group);
        NpTotalsRow *row = np_list_add(totals->rows, &np_totals_row_schema);
        row->name = copy_text(names, key[NP_KEY_NAME]);
        row->kind = copy_text(names, key[NP_KEY_KIND]);
        row->count = (double)group->count;
        row->total_ns = group->total;
        row->mean_ns = np_group_mean(group);
        row->min_ns = (double)group->min;
        row->max_ns = (double)group->max;
    }
    return largest;
}

void np_totals_row_set_distribution(NpTotalsRow *row, const NpGroup *group)
{
    row->median_ns = np_group_median(group);
    row->p99_ns = np_group_percentile(group, 99);
    row->histogram = isnan(row->median_ns) ? NULL : np_histogram_print(group->histogram);
}

void np_rate_sums_add(double *sums, NpRate rate, double value, double ns)
{
    if (!(value > 0))
        return;
    sums[rate] += value * ns;
    sums[NP_RATES + rate] += ns;
}

void np_totals_row_set_rates(NpTotalsRow *row, const double *sums)
{
    for (NpRate rate = 0; rate < NP_RATES; rate++) {
        double ns = sums[NP_RATES + rate];
        row->rates[rate] = ns > 0 && ns >= RATED_SHARE * row->total_ns ? sums[rate] / ns : NAN;
    }
}

NpGroup np_group_of(double count, double total_ns, double spread_ns)
{
    if (!(count >= 1 && count < MOST_EXECUTIONS) || isnan(total_ns))
        return (NpGroup){0};
    return (NpGroup){.count = (uint64_t)count,
                     .total = total_ns,
                     .squares = isnan(spread_ns) ? 0 : spread_ns * spread_ns * (count - 1)};
}

double np_group_spread(const NpGroup *group)
{
    return group->count > 1 ? sqrt(group->squares / (double)(group->count - 1)) : NAN;
}

NpTotalsMerge *np_totals_merge_new(bool by_name_only)
{
    NpTotalsMerge *merge = g_new(NpTotalsMerge, 1);
    *merge = (NpTotalsMerge){
        .by_name_only = by_name_only,
        .names = np_names_new(),
        .groups = np_aggregate_new((NpAggregateLayout){NP_KEY_CELLS, SUMS, .percentiles = true}),
        .unsummed = g_array_new(FALSE, FALSE, sizeof(Unsummed)),
    };
    return merge;
}

void np_totals_merge_free(NpTotalsMerge *merge)
{
    np_names_free(merge->names);
    np_aggregate_free(merge->groups);
    g_array_unref(merge->unsummed);
    g_free(merge);
}

static NpName intern(const NpTotalsMerge *merge, const char *text)
{
    return text ? np_names_add(merge->names, text) : NP_NO_NAME;
}

static Unsummed *unsummed_of(const NpTotalsMerge *merge, const NpGroup *group)
{
    return &g_array_index(merge->unsummed, Unsummed, (guint)np_group_sums(group)[SUM_UNSUMMED]);
}

static void place_row(NpTotalsMerge *merge, const NpTotalsRow *row)
{
    g_auto(NpGroup) added = np_group_of(row->count, row->total_ns, row->spread_ns);
    if (added.count == 0)
        return;
    const npuprof_cell key[] = {
        np_name_cell(intern(merge, row->name)),
        np_name_cell(intern(merge, merge->by_name_only ? NULL : row->kind)),
    };
    bool is_new = !np_aggregate_find(merge->groups, key);
    if (is_new && np_aggregate_count(merge->groups) >= MAX_ROWS_HELD) {
        merge->truncated = true;
        return;
    }
    added.min = isnan(row->min_ns) ? 0 : (int64_t)row->min_ns;
    added.max = isnan(row->max_ns) ? 0 : (int64_t)row->max_ns;
    added.histogram = row->histogram ? np_histogram_parse(row->histogram) : NULL;
    double sums[SUMS] = {
        [SUM_ROWS] = 1,
        [SUM_PIPE_BUSY_NS] = row->pipe_busy * row->total_ns,
        [SUM_UNSUMMED] = is_new ? merge->unsummed->len : 0,
    };
    for (NpRate rate = 0; rate < NP_RATES; rate++)
        np_rate_sums_add(sums + SUM_RATES, rate, row->rates[rate], row->total_ns);
    const NpGroup *group = np_aggregate_add_group(merge->groups, key, &added, sums);
    Unsummed unsummed = {row->median_ns, row->p99_ns, row->spread_ns, intern(merge, row->pipe),
                         row->ai_cpu};
    if (is_new)
        g_array_append_val(merge->unsummed, unsummed);
    else if (unsummed_of(merge, group)->pipe != unsummed.pipe)
        unsummed_of(merge, group)->pipe = NP_NO_NAME;
}

static void count_in(NpTotalsMerge *merge, double count, double total_ns)
{
    merge->count += fmax(count, 0);
    merge->total_ns += fmax(total_ns, 0);
}

void np_totals_merge_add_row(NpTotalsMerge *merge, const NpTotalsRow *row)
{
    count_in(merge, row->count, row->total_ns);
    place_row(merge, row);
}

void np_totals_merge_add(NpTotalsMerge *merge, const NpTotals *totals)
{
    count_in(merge, totals->count, totals->total_ns);
    merge->truncated |= totals->truncated;
    NP_EACH (const NpTotalsRow, row, totals->rows)
        place_row(merge, row);
}

void np_totals_merge_finish(const NpTotalsMerge *merge, NpTotals *totals)
{
    g_autoptr(GPtrArray) groups = np_totals_fill(totals, merge->groups, merge->names);
    totals->count = merge->count;
    totals->total_ns = merge->total_ns;
    totals->truncated |= merge->truncated;
    for (guint i = 0; i < groups->len; i++) {
        const NpGroup *group = groups->pdata[i];
        const Unsummed *unsummed = unsummed_of(merge, group);
        NpTotalsRow *row = &g_array_index(totals->rows, NpTotalsRow, i);
        bool alone = np_group_sums(group)[SUM_ROWS] == 1;
        row->median_ns = alone ? unsummed->median_ns : np_group_median(group);
        row->p99_ns = alone ? unsummed->p99_ns : np_group_percentile(group, 99);
        row->spread_ns = alone ? unsummed->spread_ns : np_group_spread(group);
        row->pipe = copy_text(merge->names, np_name_cell(unsummed->pipe));
        row->pipe_busy = row->pipe ? np_group_sums(group)[SUM_PIPE_BUSY_NS] / group->total : NAN;
        row->ai_cpu = unsummed->ai_cpu;
        np_totals_row_set_rates(row, np_group_sums(group) + SUM_RATES);
    }
}
