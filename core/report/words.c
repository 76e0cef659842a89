#include "report/words.h"

#include <glib.h>
#include <math.h>

G_GNUC_PRINTF(2, 3) static NpWord word_if_known(double value, const char *format, ...)
{
    NpWord word = {"N/A"};
    va_list arguments;
    va_start(arguments, format);
    if (isfinite(value))
        g_vsnprintf(word.text, sizeof word.text, format, arguments);
    va_end(arguments);
    return word;
}

#define MOST_DECIMALS 6

static const char *const time_units[] = {"ns", "us", "ms", "s", NULL};

/* In the largest of the units that it fills: with three digits, or more to show `resolution`. */
static NpWord in_units(double amount, const char *const *units, double factor, double resolution)
{
    size_t unit = 0;
    double value = amount;
    for (; fabs(value) >= factor - 0.5 && units[unit + 1]; unit++)
        value /= factor;
    int decimals = unit == 0 ? 0 : (fabs(value) < 9.995) + (fabs(value) < 99.95);
    while (decimals < MOST_DECIMALS && unit > 0 &&
           resolution < pow(factor, (double)unit) / pow(10, decimals))
        decimals++;
    return word_if_known(amount, "%.*f %s", decimals, value, units[unit]);
}

NpWord np_duration(double ns)
{
    return in_units(ns, time_units, 1000, INFINITY);
}

NpWord np_instant(double ns, double length_ns)
{
    return in_units(ns, time_units, 1000, length_ns);
}

NpWord np_factor(double factor)
{
    return word_if_known(factor, "%.*fx", (factor < 9.995) + (factor < 99.95), factor);
}

NpWord np_size(double bytes)
{
    return in_units(bytes, (const char *const[]){"B", "KiB", "MiB", "GiB", NULL}, 1024, INFINITY);
}

NpWord np_flop_rate(double flops_per_s)
{
    static const char *const units[] = {"FLOP/s",  "kFLOP/s", "MFLOP/s", "GFLOP/s",
                                        "TFLOP/s", "PFLOP/s", NULL};
    return in_units(flops_per_s, units, 1000, INFINITY);
}

NpWord np_bandwidth(double bytes_per_s)
{
    static const char *const units[] = {"B/s", "kB/s", "MB/s", "GB/s", "TB/s", NULL};
    return in_units(bytes_per_s, units, 1000, INFINITY);
}

NpWord np_percent(double share)
{
    return word_if_known(share, "%.1f%%", share * 100);
}

NpWord np_whole(double number)
{
    return word_if_known(number, "%.0f", number);
}

NpWord np_real(double number)
{
    return word_if_known(number, "%.15g", number);
}

NpWord np_duration_change(double ns)
{
    return word_if_known(ns, "%s%s", ns > 0 ? "+" : "", np_duration(ns).text);
}

NpWord np_percent_change(double share)
{
    return word_if_known(share, "%+.1f%%", share * 100);
}

char *np_number_ranges(const double *numbers, unsigned count)
{
    GString *text = g_string_new(NULL);
    for (unsigned first = 0, last; first < count; first = last + 1) {
        for (last = first; last + 1 < count && numbers[last + 1] == numbers[last] + 1;)
            last++;
        g_string_append_printf(text, "%s%s", first ? ", " : "", np_whole(numbers[first]).text);
        if (last > first)
            g_string_append_printf(text, "-%s", np_whole(numbers[last]).text);
    }
    return g_string_free(text, FALSE);
}
