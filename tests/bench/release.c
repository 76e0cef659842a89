#include "bench/release.h"

#include <stdio.h>
#include <unistd.h>

bool bench_init_with_release(int *argc, char ***argv)
{
    const char *prefix = g_getenv(BENCH_RELEASE_VARIABLE) ?: TEST_PREFIX;
    g_autofree char *path = g_strdup_printf("%s/lib/npuprof/compat:%s/lib/npuprof", prefix, prefix);
    if (g_strcmp0(g_getenv("LD_LIBRARY_PATH"), path) != 0) {
        g_setenv("LD_LIBRARY_PATH", path, TRUE);
        g_assert_no_errno(execv("/proc/self/exe", *argv));
    }
    /* With a wrong prefix, the loader would fall back on the build folder's libraries. */
    g_autofree char *library = g_strconcat(prefix, "/lib/npuprof/compat/libprofapi.so", NULL);
    g_assert_no_errno(access(library, R_OK));
    bench_init(argc, argv);
    return g_str_equal((*argv)[*argc - 1], BENCH_FIGURES_ARGUMENT);
}

void bench_figure(const char *name, double value)
{
    printf("%s=%g\n", name, value);
}
