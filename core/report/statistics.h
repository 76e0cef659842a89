/* Short lists of doubles. For many values, see table/aggregate.h. */
#pragma once

#include <glib.h>

static inline GArray *np_doubles_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(double));
}

static inline void np_doubles_add(GArray *doubles, double value)
{
    g_array_append_val(doubles, value);
}

/* A sum is unknown until a known value is added. An unknown or negative one adds nothing. */
void np_add_known(double *sum, double value);

/* Both sort the list, the largest first, and give NaN if it is empty. */
double np_median(GArray *doubles);

/* The smallest value that at least `percent` of all do not exceed. */
double np_percentile(GArray *doubles, unsigned percent);

/* For sorting: NaN counts as the least. */
int np_compare_descending(double a, double b);
