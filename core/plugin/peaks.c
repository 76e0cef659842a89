#include "plugin/peaks.h"

#include <math.h>

double np_plugin_part_number(const NpPlugin *plugin, const char *soc, const char *section,
                             const char *key)
{
    const char *text = plugin ? np_plugin_part_value(plugin, soc, section, key) : NULL;
    if (!text || !*text)
        return NAN;
    char *end;
    double value = g_ascii_strtod(text, &end);
    return value >= 0 && isfinite(value) && !*end ? value : NAN;
}

static double positive(double value)
{
    return value > 0 ? value : NAN;
}

double np_peak_operations_per_s(const NpPlugin *plugin, const char *soc, const char *unit,
                                const char *type, double cores, double mhz)
{
    g_autofree char *key =
        g_strconcat(unit, "_", type + (g_str_has_prefix(type, "DT_") ? 3 : 0), NULL);
    return positive(np_plugin_part_number(plugin, soc, "peak", key) * cores * mhz * 1e6);
}

double np_peak_memory_bytes_per_s(const NpPlugin *plugin, const char *soc)
{
    return positive(np_plugin_part_number(plugin, soc, "peak", "memory_gb_per_s") * 1e9);
}
