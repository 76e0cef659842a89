/* A target as an ordinary test: its seeds, whole and cut in half; or else the files named. */
#include "fuzz/target.h"

static gboolean run_input(const void *bytes, size_t size)
{
    /* A copy of the exact size lets the sanitizer see a read past the end. */
    g_autofree uint8_t *copy = g_memdup(bytes, size);
    return fuzz_one(copy, size);
}

static void test_seeds(void)
{
    g_autoptr(GPtrArray) seeds = fuzz_seeds();
    for (guint i = 0; i < seeds->len; i++) {
        gsize size;
        const void *bytes = g_bytes_get_data(seeds->pdata[i], &size);
        if (!run_input(bytes, size))
            g_test_fail_printf("seed %u is not taken as sound", i);
        run_input(bytes, size / 2);
    }
}

static void test_file(const void *path)
{
    gsize size;
    g_autofree char *bytes = test_read(path, &size);
    run_input(bytes, size);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    fuzz_set_up();
    if (argc == 1)
        g_test_add_func("/fuzz/seeds", test_seeds);
    for (int i = 1; i < argc; i++) {
        g_autofree char *name = g_strdup_printf("/fuzz/file/%d", i);
        g_test_add_data_func(name, argv[i], test_file);
    }
    return g_test_run();
}
