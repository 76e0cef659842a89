#include "report/statistics.h"

#include <math.h>

static void swap(double *a, double *b)
{
    double first = *a;
    *a = *b;
    *b = first;
}

/* Quickselect. Equal values are set apart, since durations repeat. */
static double select_nth(double *values, size_t count, size_t n)
{
    for (size_t low = 0, high = count; high > low + 1;) {
        double pivot = values[low + g_random_int() % (high - low)];
        size_t less = low, more = high;
        for (size_t i = low; i < more;) {
            if (values[i] < pivot)
                swap(&values[i++], &values[less++]);
            else if (values[i] > pivot)
                swap(&values[i], &values[--more]);
            else
                i++;
        }
        if (n < less)
            high = less;
        else if (n >= more)
            low = more;
        else
            break;
    }
    return values[n];
}

double np_median(double *values, size_t count)
{
    if (count == 0)
        return NAN;
    double upper = select_nth(values, count, count / 2);
    return count % 2 ? upper : (upper + select_nth(values, count / 2, count / 2 - 1)) / 2;
}

double np_percentile(double *values, size_t count, unsigned percent)
{
    return count ? select_nth(values, count, (count * percent + 99) / 100 - 1) : NAN;
}

int np_compare_descending(double a, double b)
{
    if (isnan(a) || isnan(b))
        return !!isnan(a) - !!isnan(b);
    return (a < b) - (a > b);
}
