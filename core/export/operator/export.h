/* Exports the folders of the operator profiler, ours and the vendor's. */
#pragma once

#include "dump/reader.h"

/* The OPPROF_* folders at or below `path`; or `path` itself, if it is a part of one. Sorted. */
GStrv np_operator_find_folders(const char *path);

/*
 * Writes the files of each launch in `folder` to the same place below `output`, or beside its dump
 * if that is NULL. Appends the summaries to `results`, and a printable line for each problem to
 * `problems`: none means that the dumps are complete. Any thread.
 */
gboolean np_export_operator_folder(const char *folder, const char *output,
                                   const NpOperatorReaderOptions *options, GString *results,
                                   GString *problems, GError **error);
