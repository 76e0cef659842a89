/* A target under libFuzzer. It first adds its seeds to the folder that FUZZ_SEEDS names, if any. */
#include "fuzz/target.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size);

static void write_seeds(const char *folder)
{
    g_autoptr(GPtrArray) seeds = fuzz_seeds();
    for (guint i = 0; i < seeds->len; i++) {
        g_autofree char *path = g_strdup_printf("%s/seed-%u", folder, i);
        gsize size;
        const void *bytes = g_bytes_get_data(seeds->pdata[i], &size);
        g_assert_true(fuzz_write(path, bytes, size));
    }
}

int LLVMFuzzerInitialize(int *argc G_GNUC_UNUSED, char ***argv)
{
    /* The options are libFuzzer's, not GLib's. */
    static char *no_options[2];
    no_options[0] = **argv;
    test_init(&(int){1}, &(char **){no_options});
    fuzz_set_up();
    const char *folder = g_getenv("FUZZ_SEEDS");
    if (folder)
        write_seeds(folder);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size)
{
    fuzz_one(input, size);
    return 0;
}
