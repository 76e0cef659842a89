/* The aggregate against plain sorted lists of the same values. */
#include <math.h>

#include "support/support.h"
#include "table/aggregate.h"

enum {
    KEYS = 7,
    PARTS = 5
};

static const NpAggregateLayout layout = {.key_cells = 2, .sums = 1, .percentiles = true};

static int smallest_first(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static int by_first_cell(const npuprof_cell *a, const npuprof_cell *b, void *user G_GNUC_UNUSED)
{
    return smallest_first(&a->integer, &b->integer);
}

/* Each key has another kind of values: equal, small, close together, spread wide, or negative. */
static int64_t random_value(int key)
{
    switch (key) {
    case 0:
        return 123456789;
    case 1:
        return g_test_rand_int_range(0, 300);
    case 2:
        return INT64_C(1000000000) + g_test_rand_int_range(0, 10);
    case 3:
        return -(int64_t)exp(g_test_rand_double_range(0, 20));
    default:
        return (int64_t)exp(g_test_rand_double_range(0, 25));
    }
}

static void assert_close(double actual, double wanted, double share)
{
    if (!(fabs(actual - wanted) <= share * fabs(wanted)))
        g_error("%.17g is not within %g of %.17g", actual, share, wanted);
}

static void assert_describes(const NpGroup *group, GArray *list)
{
    g_array_sort(list, smallest_first);
    const int64_t *values = (int64_t *)list->data;
    size_t count = list->len, lower = (count - 1) / 2, upper = count / 2;
    size_t p99 = count - 1 - count / 100;
    double total = 0, squares = 0;
    for (size_t i = 0; i < count; i++)
        total += (double)values[i];
    for (size_t i = 0; i < count; i++)
        squares += pow((double)values[i] - total / (double)count, 2);
    g_assert_cmpuint(group->count, ==, count);
    g_assert_cmpfloat(group->total, ==, total);
    g_assert_cmpfloat(np_group_sums(group)[0], ==, 2 * total);
    g_assert_cmpint(group->min, ==, values[0]);
    g_assert_cmpint(group->max, ==, values[count - 1]);
    assert_close(np_group_variance(group), squares / (double)count, 1e-6);
    double error = count <= NP_HISTOGRAM_EXACT ? 0 : 0.004;
    assert_close(np_group_median(group), (double)(values[lower] + values[upper]) / 2, error);
    assert_close(np_group_percentile(group, 99), (double)values[p99], error);
}

static void add(NpAggregate *aggregate, int key, int64_t value)
{
    const npuprof_cell cells[] = {{.integer = key}, {.integer = INT64_MAX}};
    np_group_sums(np_aggregate_add(aggregate, cells, value))[0] += 2 * (double)value;
}

/* As when a part comes from a file. */
static void pass_through_text(NpAggregate *aggregate)
{
    for (uint32_t i = 0; i < np_aggregate_count(aggregate); i++) {
        NpGroup *group = np_aggregate_at(aggregate, i);
        g_autofree char *text = np_histogram_print(group->histogram);
        np_histogram_free(group->histogram);
        group->histogram = np_histogram_parse(text);
    }
}

static void check_parts(int count)
{
    g_autoptr(NpAggregate) whole = np_aggregate_new(layout), merged = np_aggregate_new(layout);
    NpAggregate *parts[PARTS];
    GArray *lists[KEYS];
    for (int part = 0; part < PARTS; part++)
        parts[part] = np_aggregate_new(layout);
    for (int key = 0; key < KEYS; key++) {
        lists[key] = g_array_new(FALSE, FALSE, sizeof(int64_t));
        for (int i = 0; i < count; i++) {
            int64_t value = random_value(key);
            g_array_append_val(lists[key], value);
            add(whole, key, value);
            add(parts[g_test_rand_int_range(0, 1 + key % PARTS)], key, value);
        }
    }
    for (int part = 0; part < PARTS; part++) {
        if (g_test_rand_bit())
            pass_through_text(parts[part]);
        for (uint32_t i = 0; i < np_aggregate_count(parts[part]); i++) {
            const NpGroup *group = np_aggregate_at(parts[part], i);
            np_aggregate_add_group(merged, np_aggregate_key(parts[part], group), group,
                                   np_group_sums(group));
        }
        np_aggregate_free(parts[part]);
    }
    g_assert_cmpuint(np_aggregate_count(merged), ==, KEYS);
    for (uint32_t key = 0; key < KEYS; key++) {
        const NpGroup *single = np_aggregate_at(whole, key);
        const NpGroup *joined = np_aggregate_find(merged, np_aggregate_key(whole, single));
        assert_describes(single, lists[key]);
        assert_describes(joined, lists[key]);
        g_assert_cmpfloat(np_group_median(joined), ==, np_group_median(single));
        g_assert_cmpfloat(np_group_percentile(joined, 99), ==, np_group_percentile(single, 99));
        g_array_unref(lists[key]);
    }
}

static void test_parts_equal_the_whole(void)
{
    static const int counts[] = {1, 2, 3, 100, NP_HISTOGRAM_EXACT, NP_HISTOGRAM_EXACT + 1, 9000};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        check_parts(counts[i]);
    for (int round = 0; round < 20; round++)
        check_parts(g_test_rand_int_range(1, 4 * NP_HISTOGRAM_EXACT));
}

static void test_unknown(void)
{
    g_auto(NpGroup) group = {0};
    g_assert_true(isnan(np_group_mean(&group)) && isnan(np_group_median(&group)));
    np_group_add(&group, 5, true);
    g_assert_cmpfloat(np_group_median(&group), ==, 5);
    np_group_merge(&group, &(NpGroup){.count = 3, .total = 30, .min = 9, .max = 11}, true);
    g_assert_cmpfloat(np_group_mean(&group), ==, 8.75);
    g_assert_true(isnan(np_group_median(&group)) && isnan(np_group_percentile(&group, 99)));
}

static void test_extremes(void)
{
    g_auto(NpGroup) group = {0};
    for (int i = 0; i < NP_HISTOGRAM_EXACT; i++) {
        np_group_add(&group, INT64_MIN, true);
        np_group_add(&group, INT64_MAX, true);
    }
    g_autofree char *text = np_histogram_print(group.histogram);
    g_autoptr(NpHistogram) copy = np_histogram_parse(text);
    g_assert_cmpint(np_histogram_at(copy, 0), ==, INT64_MIN);
    g_assert_cmpint(np_histogram_at(copy, NP_HISTOGRAM_EXACT), ==, INT64_MAX);
}

static void test_text(void)
{
    g_autoptr(NpHistogram) histogram = np_histogram_parse("5*2 2");
    g_autofree char *text = np_histogram_print(histogram);
    g_assert_cmpstr(text, ==, "5*2 2");
    g_assert_cmpint(np_histogram_at(histogram, 2), ==, 7);
    static const char *const wrong[] = {"", "x", "5*", "5*0", "5*-1", "5,6", "1*99999999999999999"};
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++)
        g_assert_null(np_histogram_parse(wrong[i]));
}

static void test_largest(void)
{
    g_autoptr(NpAggregate) aggregate = np_aggregate_new(layout);
    for (int i = 0; i < 5000; i++)
        add(aggregate, g_test_rand_int_range(0, 3000), g_test_rand_int_range(0, 20));
    g_autoptr(GPtrArray) all = np_aggregate_by_total(aggregate, SIZE_MAX, by_first_cell, NULL);
    g_autoptr(GPtrArray) few = np_aggregate_by_total(aggregate, 40, by_first_cell, NULL);
    g_autoptr(GPtrArray) keyed = np_aggregate_by_key(aggregate, by_first_cell, NULL);
    g_assert_cmpuint(all->len, ==, np_aggregate_count(aggregate));
    g_assert_cmpmem(few->pdata, few->len * sizeof(void *), all->pdata, 40 * sizeof(void *));
    for (guint i = 1; i < all->len; i++) {
        g_assert_cmpfloat(((NpGroup *)all->pdata[i - 1])->total, >=,
                          ((NpGroup *)all->pdata[i])->total);
        g_assert_cmpint(np_aggregate_key(aggregate, keyed->pdata[i - 1])->integer, <,
                        np_aggregate_key(aggregate, keyed->pdata[i])->integer);
    }
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/aggregate/parts-equal-the-whole", test_parts_equal_the_whole);
    g_test_add_func("/aggregate/unknown", test_unknown);
    g_test_add_func("/aggregate/extremes", test_extremes);
    g_test_add_func("/aggregate/text", test_text);
    g_test_add_func("/aggregate/largest", test_largest);
    return g_test_run();
}
