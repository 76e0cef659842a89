#pragma once

#include <glib.h>

/* Both reorder `values`, take linear time, and give NaN for none. */
double np_median(double *values, size_t count);

/* The smallest value that at least `percent` of all do not exceed. */
double np_percentile(double *values, size_t count, unsigned percent);

static inline double np_median_of(GArray *doubles)
{
    return np_median((double *)doubles->data, doubles->len);
}

static inline GArray *np_doubles_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(double));
}

static inline void np_doubles_add(GArray *doubles, double value)
{
    g_array_append_val(doubles, value);
}

/* For sorting: NaN counts as the least. */
int np_compare_descending(double a, double b);
