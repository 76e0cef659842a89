#include "collect/device-names.h"
#include "collect/names.h"
#include "support/support.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>

static uint64_t hash(const char *text)
{
    return np_name_hash(text, strlen(text));
}

static void test_known_hashes(void)
{
    g_assert_cmphex(hash("a"), ==, 0x0000006100000061);
    g_assert_cmphex(hash("MatMul"), ==, 0x626628205d1c5684);
    g_assert_cmphex(hash("aclnnAdd_AddAiCore_Add"), ==, 0xe2c6b77c62d4313e);
    g_assert_cmphex(hash("\xe7\xae\x97\xe5\xad\x90"), ==,
                    CHAR_MIN < 0 ? 0xddd33152c2972a64 : 0x21fa5b52f72a1664);
}

static void test_hash_by_definition(void)
{
    char text[100];
    uint32_t high = 0, low = 0;
    for (size_t i = 0; i < sizeof text; i++) {
        text[i] = (char)g_test_rand_int();
        high = high * 29 + text[i];
        low = low * 131 + text[i];
        g_assert_cmphex(np_name_hash(text, i + 1), ==, (uint64_t)high << 32 | low);
    }
}

static void *intern_many(void *seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(GPOINTER_TO_UINT(seed));
    for (int i = 0; i < 40000; i++) {
        char name[32];
        int length = snprintf(name, sizeof name, "op_%d", g_rand_int_range(random, 0, 50000));
        g_assert_cmpstr(np_name_lookup(np_name_intern(name, length)), ==, name);
    }
    return NULL;
}

static void test_growth_under_readers(void)
{
    pthread_t threads[4];
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        pthread_create(&threads[i], NULL, intern_many, GUINT_TO_POINTER(g_test_rand_int()));
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        pthread_join(threads[i], NULL);
    g_assert_null(np_name_lookup(hash("op_50000")));
}

static bool collect_line(void *text, const char *line, size_t size)
{
    g_string_append_len(text, line, (gssize)size);
    return true;
}

static void test_type_lines(void)
{
    np_type_register(7, 8, "first");
    np_type_register(7, 8, "two\nlines");
    g_autoptr(GString) text = g_string_new("\n");
    g_assert_true(np_names_visit(NP_ENTRY_TYPE_NAME, collect_line, text));
    test_assert_contains(text->str, "\n7_8:two lines\n");
    test_assert_contains(text->str, "\n10000_5:launch\n");
}

static void test_device_names(void)
{
    uint8_t records[3][256] = {
        {0x5a, 0x5a, [12] = 33}, {0x5a, 0x5a, 0x70, 0x17, 9}, {0x5a, 0x5a, [12] = 5}};
    g_strlcpy((char *)records[0] + 24, "###drv_hashdata###on_device,other", 232);
    g_strlcpy((char *)records[2] + 24, "third, beyond its length", 232);
    g_assert_cmpuint(np_take_device_names(records[0], sizeof records), ==, sizeof records[0]);
    g_assert_cmpuint(records[0][4], ==, 9);
    for (const char **name = (const char *[]){"on_device", "other", "third", NULL}; *name; name++)
        g_assert_cmpstr(np_name_lookup(hash(*name)), ==, *name);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/names/known-hashes", test_known_hashes);
    g_test_add_func("/names/hash-by-definition", test_hash_by_definition);
    g_test_add_func("/names/growth-under-readers", test_growth_under_readers);
    g_test_add_func("/names/type-lines", test_type_lines);
    g_test_add_func("/names/from-the-device", test_device_names);
    return g_test_run();
}
