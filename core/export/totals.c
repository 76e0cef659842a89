#include "export/totals.h"

#include <string.h>

#include "export/values.h"

struct NpTotals {
    GHashTable *groups; /* A set of NpTotal. */
    double sum_ns;
};

static guint hash_group(const void *key)
{
    const NpTotal *total = key;
    return total->name * 2654435761U + total->kind;
}

static gboolean same_group(const void *left, const void *right)
{
    const NpTotal *a = left, *b = right;
    return a->name == b->name && a->kind == b->kind;
}

NpTotals *np_totals_new(void)
{
    NpTotals *totals = g_new0(NpTotals, 1);
    totals->groups = g_hash_table_new_full(hash_group, same_group, g_free, NULL);
    return totals;
}

void np_totals_free(NpTotals *totals)
{
    g_hash_table_unref(totals->groups);
    g_free(totals);
}

void np_totals_add(NpTotals *totals, NpName name, NpName kind, int64_t duration_ns)
{
    NpTotal key = {.name = name, .kind = kind};
    NpTotal *total = g_hash_table_lookup(totals->groups, &key);
    if (!total) {
        total = g_memdup(&key, sizeof key);
        total->min_ns = total->max_ns = total->first_ns = duration_ns;
        g_hash_table_add(totals->groups, total);
    }
    double from_first = (double)duration_ns - (double)total->first_ns;
    total->count++;
    total->total_ns += (double)duration_ns;
    total->squares += from_first * from_first;
    total->min_ns = MIN(total->min_ns, duration_ns);
    total->max_ns = MAX(total->max_ns, duration_ns);
    totals->sum_ns += (double)duration_ns;
}

NpTotals *np_totals_of_calls(const NpProfile *profile)
{
    NpTotals *totals = np_totals_new();
    for (uint32_t t = 0; t < profile->thread_count; t++) {
        const NpThread *thread = &profile->threads[t];
        for (uint32_t i = 0; i < thread->call_count; i++) {
            const NpCall *call = &thread->calls[i];
            np_totals_add(totals, np_call_name(profile, call), profile->apis[call->api].level_name,
                          np_elapsed(call->start_ns, call->end_ns));
        }
    }
    return totals;
}

double np_totals_sum_ns(const NpTotals *totals)
{
    return totals->sum_ns;
}

static int compare_by_name(const void *left, const void *right, void *profile)
{
    const NpTotal *a = *(const NpTotal *const *)left, *b = *(const NpTotal *const *)right;
    int order = strcmp(np_name(profile, a->name), np_name(profile, b->name));
    return order ? order : strcmp(np_name(profile, a->kind), np_name(profile, b->kind));
}

static int compare_by_time(const void *left, const void *right, void *profile)
{
    const NpTotal *a = *(const NpTotal *const *)left, *b = *(const NpTotal *const *)right;
    if (a->total_ns != b->total_ns)
        return a->total_ns < b->total_ns ? 1 : -1;
    return compare_by_name(left, right, profile);
}

static GPtrArray *sorted(const NpTotals *totals, const NpProfile *profile, GCompareDataFunc compare)
{
    GPtrArray *list = g_ptr_array_sized_new(g_hash_table_size(totals->groups));
    GHashTableIter groups;
    void *total;
    g_hash_table_iter_init(&groups, totals->groups);
    while (g_hash_table_iter_next(&groups, &total, NULL))
        g_ptr_array_add(list, total);
    g_ptr_array_sort_with_data(list, compare, (void *)profile);
    return list;
}

GPtrArray *np_totals_by_time(const NpTotals *totals, const NpProfile *profile)
{
    return sorted(totals, profile, compare_by_time);
}

GPtrArray *np_totals_by_name(const NpTotals *totals, const NpProfile *profile)
{
    return sorted(totals, profile, compare_by_name);
}

double np_total_mean_ns(const NpTotal *total)
{
    return total->total_ns / (double)total->count;
}

double np_total_variance(const NpTotal *total)
{
    double shift = np_total_mean_ns(total) - (double)total->first_ns;
    return MAX(total->squares / (double)total->count - shift * shift, 0);
}
