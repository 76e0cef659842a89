/* The analysis's containers and pairing, against plain ways of doing the same. */
#include "analysis/key-index.h"
#include "analysis/links.h"
#include "analysis/rules/pairing.h"
#include "base/sort.h"
#include "support/support.h"

typedef struct {
    int64_t time;
    int64_t place;
} Item;

static int compare_items(const void *first, const void *second)
{
    const Item *a = first;
    const Item *b = second;
    return (int)(a->time != b->time ? a->time - b->time : a->place - b->place);
}

static void test_sort_is_stable(void)
{
    for (int count = 1; count < 600; count++) {
        g_autofree Item *items = g_new(Item, count);
        int disorder = 1 << g_test_rand_int_range(0, 12);
        for (int i = 0; i < count; i++)
            items[i] = (Item){i / 3 + g_test_rand_int_range(0, disorder), i};
        g_autofree Item *expected = g_memdup(items, count * sizeof *items);
        qsort(expected, count, sizeof *items, compare_items);
        np_sort(items, count, sizeof *items, np_is_earlier, NULL);
        g_assert_cmpmem(items, count * sizeof *items, expected, count * sizeof *items);
    }
}

static NpTaskKey random_key(void)
{
    return (NpTaskKey){g_test_rand_int_range(0, 4), g_test_rand_int_range(0, 20) << 8,
                       (uint32_t)g_test_rand_int_range(-1, 2)};
}

static void test_key_index(void)
{
    NpTaskKey keys[700];
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        keys[i] = random_key();
    NpKeyIndex index = np_key_index(keys, sizeof *keys, G_N_ELEMENTS(keys));
    for (int round = 0; round < 500; round++) {
        NpTaskKey key = random_key();
        NpKeyGroup group = np_key_index_find(&index, key);
        uint32_t found = 0;
        for (uint32_t i = 0; i < G_N_ELEMENTS(keys); i++) {
            if (memcmp(&keys[i], &key, sizeof key) == 0) {
                g_assert_cmpuint(found, <, group.count);
                g_assert_cmpuint(group.items[found++], ==, i);
            }
        }
        g_assert_cmpuint(found, ==, group.count);
    }
    np_key_index_clear(&index);
}

static void test_links(void)
{
    g_autoptr(GArray) links = np_links_new();
    np_links_add(links, (NpLink){7, 1, 200, 2});
    np_links_add(links, (NpLink){7, 1, 100, 1});
    np_links_add(links, (NpLink){5, 1, 160, 9});
    np_links_sort(links);
    g_assert_cmpuint(np_links_nearest(links, 7, 1, 0), ==, 1);
    g_assert_cmpuint(np_links_nearest(links, 7, 1, 160), ==, 2);
    g_assert_cmpuint(np_links_nearest(links, 7, 0, 160), ==, NP_NONE);
    g_assert_cmpuint(np_links_latest(links, 7, 1, 160), ==, 1);
    g_assert_cmpuint(np_links_latest(links, 7, 1, 99), ==, NP_NONE);
    g_assert_true(np_links_have_owner(links, 5));
    g_assert_false(np_links_have_owner(links, 6));
}

static void test_pairing_many_in_flight(void)
{
    enum {
        KEYS = 3000
    };
    g_autofree uint64_t *started = g_new0(uint64_t, KEYS);
    NpPairing *pairing = np_pairing_new(KEYS);
    size_t waiting = 0;
    for (uint64_t tick = 1; tick < 100000; tick++) {
        uint32_t k = g_test_rand_int_range(0, KEYS);
        NpEdge edge = {{k % 7, k / 7, NP_NONE}, tick, .is_end = started[k] != 0};
        NpEdge other;
        NpPairingResult result = np_pairing_add(pairing, &edge, &other);
        g_assert_cmpint(result, ==, edge.is_end ? NP_PAIRING_PAIRED : NP_PAIRING_WAITS);
        if (edge.is_end)
            g_assert_cmpuint(other.ticks, ==, started[k]);
        started[k] = edge.is_end ? 0 : tick;
        waiting += edge.is_end ? -1 : 1;
    }
    g_assert_cmpuint(np_pairing_drain(pairing, NULL, NULL), ==, waiting);
    np_pairing_free(pairing);
}

static void test_pairing_odd_edges(void)
{
    NpPairing *pairing = np_pairing_new(1);
    const struct {
        NpEdge edge;
        NpPairingResult result;
        uint64_t other;
    } steps[] = {
        {{{1}, 10}, NP_PAIRING_WAITS},
        {{{2}, 11}, NP_PAIRING_FULL},
        {{{1}, 20}, NP_PAIRING_REPLACED, 10}, /* The first start lost its end. */
        {{{1}, 30, .is_end = true}, NP_PAIRING_PAIRED, 20},
        {{{1}, 50, .is_end = true}, NP_PAIRING_WAITS},
        {{{1}, 40}, NP_PAIRING_PAIRED, 50}, /* Written out of order. */
        {{{1}, 60, .is_end = true}, NP_PAIRING_WAITS},
        {{{1}, 70}, NP_PAIRING_REPLACED, 60}, /* That end lost its start. */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        NpEdge other = {0};
        g_assert_cmpint(np_pairing_add(pairing, &steps[i].edge, &other), ==, steps[i].result);
        g_assert_cmpuint(other.ticks, ==, steps[i].other);
    }
    np_pairing_free(pairing);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/sort/stable", test_sort_is_stable);
    g_test_add_func("/key-index/groups", test_key_index);
    g_test_add_func("/links/by-time", test_links);
    g_test_add_func("/pairing/many-in-flight", test_pairing_many_in_flight);
    g_test_add_func("/pairing/odd-edges", test_pairing_odd_edges);
    return g_test_run();
}
