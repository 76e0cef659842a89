/* What the benchmarks share. They also have the tests' paths and folders (support/support.h). */
#pragma once

#include "base/clock.h"
#include "support/support.h"

/* In place of test_init. */
void bench_init(int *argc, char ***argv);

void bench_heading(const char *title);

/* One line: the figure, and then the goal or the peer's figure in free text (or NULL). */
void bench_result(const char *name, double value, const char *unit, const char *beside, ...)
    G_GNUC_PRINTF(4, 5);

static inline int64_t bench_wall_ns(void)
{
    return np_clock_ns(CLOCK_MONOTONIC);
}

static inline int64_t bench_thread_cpu_ns(void)
{
    return np_clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

/* Sorts `values`. */
double bench_median(double *values, size_t count);

/* The size of a stream, such as "host/data/aging.api_event.data", in the captures of a folder. */
uint64_t bench_stream_bytes(const char *output, const char *stream_pattern);

/* A number of /proc/self/status, such as "VmRSS" (KiB) or "Threads". */
int64_t bench_process_status(const char *key);

typedef struct {
    double seconds;
    double peak_mib; /* Of its largest process. */
    int status;
} BenchRun;

/* Runs a program with its output discarded. `environment` holds NAME=value additions, or is NULL.
 */
BenchRun bench_run(const char *const *environment, const char *const *argv);
