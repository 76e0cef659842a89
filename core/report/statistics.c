#include "report/statistics.h"

#include <math.h>

int np_compare_descending(double a, double b)
{
    if (isnan(a) || isnan(b))
        return !!isnan(a) - !!isnan(b);
    return (a < b) - (a > b);
}

static int largest_first(const void *a, const void *b)
{
    return np_compare_descending(*(const double *)a, *(const double *)b);
}

double np_percentile(GArray *doubles, unsigned percent)
{
    if (doubles->len == 0)
        return NAN;
    g_array_sort(doubles, largest_first);
    size_t not_exceeding = MAX(((size_t)doubles->len * percent + 99) / 100, 1);
    return g_array_index(doubles, double, doubles->len - not_exceeding);
}

double np_median(GArray *doubles)
{
    double lower = np_percentile(doubles, 50);
    return doubles->len ? (lower + g_array_index(doubles, double, (doubles->len - 1) / 2)) / 2
                        : NAN;
}

void np_add_known(double *sum, double value)
{
    *sum = isnan(*sum) ? value : *sum + fmax(value, 0);
}
