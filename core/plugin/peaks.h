/* The most that a part can do, from [peak] in its plugin's manifest. NaN where that is silent. */
#pragma once

#include "plugin/registry.h"

/*
 * The peak of `cores` cores at `mhz`. The unit is "cube" or "vector", and the data type is spelled
 * as in the exports: "FLOAT16", "DT_BF16" and so on. A multiplication with its addition counts as
 * two.
 */
double np_peak_operations_per_s(const NpPlugin *plugin, const char *soc, const char *unit,
                                const char *type, double cores, double mhz);

/* The peak of the device's main memory, for reads and writes together. */
double np_peak_memory_bytes_per_s(const NpPlugin *plugin, const char *soc);

/* A number that is not negative in any section of the manifest, for this part; else NaN. */
double np_plugin_part_number(const NpPlugin *plugin, const char *soc, const char *section,
                             const char *key);
