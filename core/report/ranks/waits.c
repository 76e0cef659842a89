#include "report/ranks/waits.h"

#include <math.h>

#include "report/statistics.h"
#include "table/aggregate.h"

/* The longest waits are left out: a stall that only some windows hold must not decide. */
#define KEPT_PERCENT 97
#define STANDARD_ERRORS 3
#define FEWEST_WAITS 4

enum {
    KEY_KIND,
    KEY_RANK,
    KEY_CELLS
};

static void add_waits(NpAggregate *waits, const NpCollectiveSample *sample, size_t rank)
{
    g_autoptr(GArray) sorted = g_array_copy(sample->waits_ns);
    double longest_ns = np_percentile(sorted, KEPT_PERCENT);
    for (guint i = 0; i < sample->waits_ns->len; i++) {
        const uint64_t *kind = np_list_at(sample->kinds, i);
        const npuprof_cell key[] = {{kind ? (int64_t)*kind : 0}, {(int64_t)rank}};
        double ns = g_array_index(sample->waits_ns, double, i);
        if (ns <= longest_ns)
            np_aggregate_add(waits, key, (int64_t)ns);
    }
}

static int by_kind(const npuprof_cell *a, const npuprof_cell *b, void *user G_GNUC_UNUSED)
{
    return (a[KEY_KIND].integer > b[KEY_KIND].integer) -
           (a[KEY_KIND].integer < b[KEY_KIND].integer);
}

static int shortest_mean_first(const void *a, const void *b)
{
    return np_compare_descending(np_group_mean(*(NpGroup *const *)b),
                                 np_group_mean(*(NpGroup *const *)a));
}

static double variance_of_mean(const NpGroup *group)
{
    return np_group_variance(group) / (double)group->count;
}

/* `groups` are the waits of each rank in one kind. The usual rank is the upper median. */
static void compare_ranks(const NpAggregate *waits, NpGroup **groups, size_t count,
                          const NpRankSample *ranks, NpStanding *standings)
{
    qsort((void *)groups, count, sizeof(NpGroup *), shortest_mean_first);
    const NpGroup *usual = groups[count / 2];
    for (size_t i = 0; count > 1 && i < count; i++) {
        const NpGroup *own = groups[i];
        int64_t rank = np_aggregate_key(waits, own)[KEY_RANK].integer;
        double less_ns = np_group_mean(usual) - np_group_mean(own);
        double noise_ns = STANDARD_ERRORS * sqrt(variance_of_mean(usual) + variance_of_mean(own));
        bool is_sure = less_ns > noise_ns && MIN(own->count, usual->count) >= FEWEST_WAITS;
        double executions = (double)own->count * fmax(ranks[rank].sample->one_in, 1);
        standings[rank].shared += own->count;
        standings[rank].delay_ns =
            fmax(standings[rank].delay_ns, 0) + (is_sure ? less_ns * executions : 0);
    }
}

void np_compare_waits(const NpRankSample *ranks, size_t count, NpStanding *standings)
{
    g_autoptr(NpAggregate) waits = np_aggregate_new((NpAggregateLayout){KEY_CELLS});
    for (size_t rank = 0; rank < count; rank++) {
        add_waits(waits, ranks[rank].sample, rank);
        standings[rank].shared = 0;
        standings[rank].delay_ns = standings[rank].last = NAN;
    }
    g_autoptr(GPtrArray) list = np_aggregate_by_key(waits, by_kind, NULL);
    NpGroup **groups = (NpGroup **)list->pdata;
    for (guint first = 0, end = 1; end <= list->len; end++) {
        if (end == list->len || by_kind(np_aggregate_key(waits, groups[first]),
                                        np_aggregate_key(waits, groups[end]), NULL) != 0) {
            compare_ranks(waits, groups + first, end - first, ranks, standings);
            first = end;
        }
    }
}
