/* Which of the vendor's releases made a dump that does not record its events. */
#pragma once

#include "dump/profile.h"

/*
 * Finds the one pass table of the chip that fits the dump, and returns its path. Where several have
 * as many passes as the dump, the counters must meet the chip's [checks] under exactly one.
 */
const char *np_release_find_table(const NpOperatorProfile *profile, NpPassTable *table,
                                  GError **error);
