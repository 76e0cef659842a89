/* The metric tables that the vendor's profiler wrote beside a dump, as CSV files. */
#pragma once

#include "dump/profile.h"

/* The files' paths, one for each metric, in the chip's order of metrics and then by name. */
GStrv np_vendor_tables_find(const NpOperatorChip *chip, const char *launch);

/* Adds the files to the profile's tables, and to its record's metrics. Damage becomes a problem. */
void np_vendor_tables_read(NpOperatorProfile *profile, char *const *paths);

/* Where the dump is gone: takes the launch's facts and duration from OpBasicInfo.csv. */
gboolean np_vendor_tables_read_facts(NpOperatorProfile *profile, const char *path, GError **error);

/* How many of the chip's columns those files have. No file names the chip. */
unsigned np_vendor_tables_match(const NpOperatorChip *chip, const char *launch);
