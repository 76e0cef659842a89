#include "reading.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#define RECOMMENDED_PERCENTILE 0.98
#define RECOMMENDED_LOAD 0.8

const char *damage_unless(bool is_sound)
{
    return is_sound ? NULL : "a line is not part of a host sample";
}

double metadata_number(npuprof_reading *reading, const char *key)
{
    const char *text = reading->metadata(reading, key);
    double number = text ? strtod(text, NULL) : 0;
    return number > 0 ? number : NAN;
}

npuprof_cell time_cell(npuprof_reading *reading, uint64_t monotonic_ns)
{
    return npuprof_integer(reading->unix_ns(reading, NPUPROF_CLOCK_HOST_MONOTONIC, monotonic_ns));
}

bool is_kept(npuprof_reading *reading, uint64_t monotonic_ns)
{
    return npuprof_keeps_time(reading, time_cell(reading, monotonic_ns).integer);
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

bool series_add(Series *series, double value)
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

void series_finish(Series *series, npuprof_cell cells[2])
{
    double peak = series->count ? 0 : NAN;
    double usual = peak;
    if (series->positive_count) {
        size_t last = series->positive_count - 1;
        qsort(series->positive, series->positive_count, sizeof(double), ascending);
        peak = series->positive[last];
        usual = series->positive[(size_t)ceil((double)last * RECOMMENDED_PERCENTILE)];
    }
    cells[0] = npuprof_real(peak);
    cells[1] = npuprof_real(usual / RECOMMENDED_LOAD);
}

void series_clear(Series *series)
{
    free(series->positive);
    *series = (Series){0};
}

static int by_key(const void *left, const void *right)
{
    uint64_t one = ((const Sums *)left)->key;
    uint64_t other = ((const Sums *)right)->key;
    return (one > other) - (one < other);
}

Sums *sums_of(SumsTable *table, uint64_t key)
{
    Sums *const *known = tfind(&(Sums){.key = key}, &table->tree, by_key);
    if (known)
        return *known;
    Sums **all = with_room(table->all, table->count, &table->capacity, sizeof *all);
    if (!all)
        return NULL;
    table->all = all;
    Sums *sums = calloc(1, sizeof *sums);
    if (!sums)
        return NULL;
    sums->key = key;
    if (tsearch(sums, &table->tree, by_key))
        return all[table->count++] = sums;
    free(sums);
    return NULL;
}

void sums_table_clear(SumsTable *table)
{
    tdestroy(table->tree, free);
    free(table->all);
    *table = (SumsTable){0};
}
