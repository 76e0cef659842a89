#include "bench/bench.h"
#include "support/assertions.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

void bench_init(int *argc, char ***argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    test_init(argc, argv);
}

void bench_heading(const char *title)
{
    printf("\n%s\n", title);
}

void bench_result(const char *name, double value, const char *unit, const char *beside, ...)
{
    printf("  %-52s %10.*f %-5s ", name, value < 10 ? 2 : 1, value, unit);
    va_list arguments;
    va_start(arguments, beside);
    if (beside)
        vprintf(beside, arguments);
    va_end(arguments);
    putchar('\n');
}

static int ascending(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double bench_median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, ascending);
    return values[count / 2];
}

uint64_t bench_stream_bytes(const char *output, const char *stream_pattern)
{
    g_auto(GStrv) slices = test_glob("%s/PROF_*/%s.slice_*[0-9]", output, stream_pattern);
    uint64_t bytes = 0;
    struct stat status;
    for (char **slice = slices; *slice && stat(*slice, &status) == 0; slice++)
        bytes += status.st_size;
    return bytes;
}

int64_t bench_process_status(const char *key)
{
    g_autofree char *status = test_read("/proc/self/status", NULL);
    g_autofree char *label = g_strconcat("\n", key, ":", NULL);
    const char *line = strstr(status, label);
    g_assert_nonnull(line);
    return g_ascii_strtoll(line + strlen(label), NULL, 10);
}

BenchRun bench_run(const char *const *environment, const char *const *argv)
{
    g_auto(GStrv) variables = test_environment(environment);
    g_autoptr(GError) error = NULL;
    GPid pid;
    int64_t start = bench_wall_ns();
    g_spawn_async(NULL, (char **)argv, variables,
                  G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL |
                      G_SPAWN_STDERR_TO_DEV_NULL,
                  NULL, NULL, &pid, &error);
    g_assert_no_error(error);
    int status;
    struct rusage usage;
    g_assert_no_errno(wait4(pid, &status, 0, &usage));
    return (BenchRun){(double)(bench_wall_ns() - start) / NP_NS_PER_S,
                      (double)usage.ru_maxrss / 1024, test_exit_status(status)};
}
