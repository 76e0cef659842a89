/* Turns captures into summaries, timelines and databases. */
#pragma once

#include "export/options.h"

/*
 * Exports every capture at or below `paths` (ends with NULL), in parallel. Prints for each where
 * its files are and its account of completeness. `complete` becomes FALSE if
 * any is incomplete or damaged. Fails if there is none or one cannot be exported; the others
 * are exported all the same.
 */
gboolean np_export(const char *const *paths, const NpExportOptions *options, gboolean *complete,
                   GError **error);
