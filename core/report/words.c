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

/* With three digits, in the largest of the units that it fills. */
static NpWord in_units(double amount, const char *const *units, double factor)
{
    size_t unit = 0;
    double value = amount;
    for (; fabs(value) >= factor - 0.5 && units[unit + 1]; unit++)
        value /= factor;
    int decimals = unit == 0 ? 0 : (fabs(value) < 9.995) + (fabs(value) < 99.95);
    return word_if_known(amount, "%.*f %s", decimals, value, units[unit]);
}

NpWord np_duration(double ns)
{
    return in_units(ns, (const char *const[]){"ns", "us", "ms", "s", NULL}, 1000);
}

NpWord np_size(double bytes)
{
    return in_units(bytes, (const char *const[]){"B", "KiB", "MiB", "GiB", NULL}, 1024);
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
