#include "../../plugins/modules/pytorch/sorter.h"
#include "support/support.h"

/* Large, so that a few fill the buffers and the file is used. */
typedef struct {
    SortKey key;
    int64_t filling[126];
} Record;

/* Each record is `disorder` at most from its place, but one in `far` belongs anywhere. */
static Sorter *filled(int64_t count, int disorder, int far)
{
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)count);
    Sorter *sorter = sorter_new(sizeof(Record));
    for (int64_t i = 0; i < count; i++) {
        int back = g_rand_int_range(random, 0, g_rand_int_range(random, 0, far) ? disorder : count);
        sorter_add(sorter, &(Record){{i - back, i}, .filling[125] = ~i});
    }
    return sorter;
}

static void test_order(void)
{
    static const int cases[][3] = {{0, 1, 1},       {1, 1, 1},       {1000, 5, 50}, {4096, 1, 9999},
                                   {20000, 30, 99}, {20000, 200, 3}, {20000, 1, 1}};
    for (size_t c = 0; c < G_N_ELEMENTS(cases); c++) {
        Sorter *sorter = filled(cases[c][0], cases[c][1], cases[c][2]);
        for (int round = 0; round < 2; round++) {
            SortKey last = {INT64_MIN};
            int64_t count = 0;
            for (const Record *record = sorter_rewind(sorter); record;
                 record = sorter_next(sorter)) {
                g_assert_true(record->key.first > last.first || (record->key.first == last.first &&
                                                                 record->key.second > last.second));
                g_assert_cmpint(record->filling[125], ==, ~record->key.second);
                last = record->key;
                count++;
            }
            g_assert_cmpint(count, ==, cases[c][0]);
        }
        g_assert_cmpint(sorter_error(sorter), ==, 0);
        sorter_free(sorter);
    }
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/pytorch/sorter/order", test_order);
    return g_test_run();
}
