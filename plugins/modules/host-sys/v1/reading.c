#include "reading.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#define RECOMMENDED_PERCENTILE 0.98
#define RECOMMENDED_LOAD 0.8

void read_lines(npuprof_v1_reading *reading, bool (*take)(void *state, const char *line),
                void *state)
{
    for (const char *line; (line = reading->read_line(reading));)
        if (*line && !take(state, line))
            reading->damaged(reading, strlen(line) + 1, "a line is not part of a host sample");
}

double v1_metadata_number(npuprof_v1_reading *reading, const char *key)
{
    const char *text = reading->metadata(reading, key);
    double number = text ? strtod(text, NULL) : 0;
    return number > 0 ? number : NAN;
}

bool v1_is_kept(npuprof_v1_reading *reading, uint64_t monotonic_ns)
{
    return reading->keeps_time(
        reading, reading->unix_ns(reading, NPUPROF_CLOCK_HOST_MONOTONIC, monotonic_ns));
}

void plot(npuprof_v1_reading *reading, const npuprof_track *track, uint64_t monotonic_ns,
          double value)
{
    if (isfinite(value))
        reading->sample(reading, track,
                        reading->unix_ns(reading, NPUPROF_CLOCK_HOST_MONOTONIC, monotonic_ns),
                        round(value * 1e6) / 1e6);
}

/* The array with room for one more, or NULL with the old one intact. */
static void *with_room(void *items, size_t count, size_t *capacity, size_t item_size)
{
    if (count < *capacity)
        return items;
    void *larger = reallocarray(items, 2 * count + 64, item_size);
    if (larger)
        *capacity = 2 * count + 64;
    return larger;
}

bool v1_series_add(Series *series, double value)
{
    if (!isfinite(value) || value < 0)
        return false;
    if (value > 0) {
        double *values =
            with_room(series->positive, series->positive_count, &series->capacity, sizeof *values);
        if (!values)
            return false;
        values[series->positive_count++] = value;
        series->positive = values;
    }
    series->count++;
    return true;
}

static int ascending(const void *left, const void *right)
{
    double difference = *(const double *)left - *(const double *)right;
    return (difference > 0) - (difference < 0);
}

void v1_series_finish(Series *series, npuprof_v1_cell cells[2])
{
    double peak = series->count ? 0 : NAN;
    double usual = peak;
    if (series->positive_count) {
        size_t last = series->positive_count - 1;
        qsort(series->positive, series->positive_count, sizeof(double), ascending);
        peak = series->positive[last];
        usual = series->positive[(size_t)ceil((double)last * RECOMMENDED_PERCENTILE)];
    }
    cells[0] = npuprof_cell_real(peak, 3);
    cells[1] = npuprof_cell_real(usual / RECOMMENDED_LOAD, 3);
    free(series->positive);
    *series = (Series){0};
}

static int by_key(const void *left, const void *right)
{
    uint64_t one = ((const Tally *)left)->key;
    uint64_t other = ((const Tally *)right)->key;
    return (one > other) - (one < other);
}

Tally *v1_tally_of(Tallies *tallies, uint64_t key)
{
    Tally *const *known = tfind(&(Tally){.key = key}, &tallies->tree, by_key);
    if (known)
        return *known;
    Tally **all = with_room(tallies->all, tallies->count, &tallies->capacity, sizeof *all);
    if (!all)
        return NULL;
    tallies->all = all;
    Tally *tally = calloc(1, sizeof *tally);
    if (!tally)
        return NULL;
    tally->key = key;
    if (tsearch(tally, &tallies->tree, by_key))
        return all[tallies->count++] = tally;
    free(tally);
    return NULL;
}

void v1_tallies_clear(Tallies *tallies)
{
    tdestroy(tallies->tree, free);
    free(tallies->all);
    *tallies = (Tallies){0};
}
