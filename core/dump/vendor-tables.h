/* The metric tables that the vendor's profiler wrote beside a dump, as CSV files. */
#pragma once

#include "dump/profile.h"

/* Their paths, one for each metric, in the chip's order of metrics and then by name. */
GStrv np_vendor_tables_find(const NpOperatorChip *chip, const char *launch);

/* Adds them to the profile's tables, and to its record's metrics. Damage becomes a problem. */
void np_vendor_tables_read(NpOperatorProfile *profile, char *const *paths);
