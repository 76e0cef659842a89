/* Every metric of the kernels in two operator dumps. */
#include <math.h>

#include "report/compare.h"
#include "report/words.h"

enum {
    BEFORE,
    AFTER,
    SIDES
};

/* A metric's means over the blocks, summed over the launches of a kernel. */
typedef struct {
    const char *kernel, *table, *name;
    double sums[SIDES], counts[SIDES];
} Metric;

typedef struct {
    GPtrArray *list;
    GHashTable *by_key;
    bool by_kernel;
} Metrics;

static Metric *find_metric(const Metrics *metrics, const NpKernel *kernel, const char *table,
                           const char *name)
{
    char *key = g_strjoin("\n", metrics->by_kernel ? np_or_unknown(kernel->name) : "",
                          np_or_unknown(table), np_or_unknown(name), NULL);
    Metric *metric = g_hash_table_lookup(metrics->by_key, key);
    if (!metric) {
        metric = g_new(Metric, 1);
        *metric = (Metric){NULL, table, name};
        g_ptr_array_add(metrics->list, metric);
    }
    g_hash_table_insert(metrics->by_key, key, metric);
    metric->kernel = kernel->name;
    return metric;
}

/* A report that 0.1.0 saved has no means, and only the rows that it lists. */
static double mean_of(const NpKernelTable *table, guint column)
{
    const NpMixed *mean = np_list_at(table->means, column);
    double sum = 0, count = 0;
    NP_EACH (GArray *, row, table->rows) {
        const NpMixed *cell = np_list_at(*row, column);
        if (cell && !cell->text && isfinite(cell->number)) {
            sum += cell->number;
            count++;
        }
    }
    return mean ? mean->number : count > 0 ? sum / count : NAN;
}

static void add_table(const Metrics *metrics, const NpKernel *kernel, const NpKernelTable *table,
                      size_t side)
{
    for (guint column = 0; column < table->columns->len; column++) {
        const char *name = g_array_index(table->columns, char *, column);
        double mean = mean_of(table, column);
        if (g_strcmp0(name, "block_id") == 0)
            continue;
        Metric *metric = find_metric(metrics, kernel, table->name, name);
        metric->sums[side] += isfinite(mean) ? mean : 0;
        metric->counts[side] += isfinite(mean) != 0;
    }
}

static void add_side(const Metrics *metrics, const GArray *kernels, size_t side)
{
    NP_EACH (const NpKernel, kernel, kernels) {
        for (guint i = 0; kernel->tables && i < (*kernel->tables)->len; i++)
            add_table(metrics, kernel, np_list_at(*kernel->tables, i), side);
    }
}

static bool has_one_name(const GArray *kernels)
{
    NP_EACH (const NpKernel, kernel, kernels) {
        if (g_strcmp0(kernel->name, g_array_index(kernels, NpKernel, 0).name) != 0)
            return false;
    }
    return true;
}

void np_compare_metrics(NpComparison *comparison, const NpReport *before, const NpReport *after)
{
    if (before->kernels->len == 0 || after->kernels->len == 0)
        return;
    g_autoptr(GPtrArray) list = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    /* Two implementations of one kernel often have different names. */
    const Metrics metrics = {list, by_key,
                             !has_one_name(before->kernels) || !has_one_name(after->kernels)};
    add_side(&metrics, before->kernels, BEFORE);
    add_side(&metrics, after->kernels, AFTER);
    for (guint i = 0; i < list->len; i++) {
        const Metric *metric = list->pdata[i];
        double old = metric->counts[BEFORE] ? metric->sums[BEFORE] / metric->counts[BEFORE] : NAN;
        double new = metric->counts[AFTER] ? metric->sums[AFTER] / metric->counts[AFTER] : NAN;
        if (!isnan(old) || !isnan(new))
            *(NpMetricChange *)np_list_add(comparison->metrics, &np_metric_change_schema) =
                (NpMetricChange){g_strdup(metric->kernel),
                                 g_strdup(metric->table),
                                 g_strdup(metric->name),
                                 old,
                                 new,
                                 old == new ? 0
                                 : old      ? new / old - 1
                                            : NAN};
    }
}
