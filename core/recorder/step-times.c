#include "recorder/step-times.h"

#include "base/clock.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    FEWEST_STEPS = 4,
    REMEMBERED_STEPS = 64,
    SERIES_MAX = 4096, /* Past this, as where models are loaded without end, all begin again. */
};

typedef struct {
    uint64_t key;
    uint64_t count; /* Without the warm-up. */
    int64_t durations_ns[REMEMBERED_STEPS];
} Series;

struct NpStepTimes {
    uint64_t multiple;
    int64_t stall_ns;
    NpStepKind kind;
    GHashTable *series;
    uint64_t latest_key;
    int64_t slow_ns, median_ns; /* 0 while no step was slow. */
};

NpStepTimes *np_step_times_new(uint64_t multiple, int64_t stall_ns)
{
    NpStepTimes *times = g_new(NpStepTimes, 1);
    *times = (NpStepTimes){multiple, stall_ns, NP_STEPS_OF_MODELS,
                           g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL)};
    return times;
}

void np_step_times_free(NpStepTimes *times)
{
    g_hash_table_unref(times->series);
    g_free(times);
}

static int ascending(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static int64_t median_of(const Series *series)
{
    Series sorted = *series;
    size_t count = MIN(series->count, REMEMBERED_STEPS);
    qsort(sorted.durations_ns, count, sizeof *sorted.durations_ns, ascending);
    return sorted.durations_ns[(count - 1) / 2];
}

static void judge(NpStepTimes *times, const Series *series, int64_t duration_ns)
{
    if (!times->stall_ns || duration_ns < times->stall_ns || duration_ns <= times->slow_ns)
        return;
    int64_t median_ns = median_of(series);
    if (duration_ns / (int64_t)times->multiple >= median_ns &&
        duration_ns - median_ns >= times->stall_ns) {
        times->slow_ns = duration_ns;
        times->median_ns = median_ns;
    }
}

void np_step_times_add(NpStepTimes *times, NpStepKind kind, uint64_t key, int64_t duration_ns)
{
    if (kind > times->kind || duration_ns < 0)
        return;
    if (kind < times->kind || g_hash_table_size(times->series) > SERIES_MAX)
        g_hash_table_remove_all(times->series);
    times->kind = kind;
    Series *series = g_hash_table_lookup(times->series, &key);
    if (!series) {
        g_hash_table_add(times->series, g_memdup(&(Series){key}, sizeof *series));
        return;
    }
    times->latest_key = key;
    series->durations_ns[series->count++ % REMEMBERED_STEPS] = duration_ns;
    if (series->count > FEWEST_STEPS)
        judge(times, series, duration_ns);
    for (size_t i = 0; series->count == FEWEST_STEPS && i < FEWEST_STEPS; i++)
        judge(times, series, series->durations_ns[i]);
}

int64_t np_step_times_usual_ns(const NpStepTimes *times)
{
    const Series *series = g_hash_table_lookup(times->series, &times->latest_key);
    return series && series->count > 0 ? median_of(series) : 0;
}

char *np_step_times_take_slow(NpStepTimes *times)
{
    if (!times->slow_ns)
        return NULL;
    char *sentence =
        g_strdup_printf("a step took %" PRId64 " ms, against a median of %.1f ms",
                        times->slow_ns / NP_NS_PER_MS, (double)times->median_ns / NP_NS_PER_MS);
    times->slow_ns = 0;
    return sentence;
}
