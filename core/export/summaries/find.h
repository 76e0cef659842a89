/* Finds the vendor's CSV summaries, for inputs whose raw data is gone or says less. */
#pragma once

#include "plugin/registry.h"

/*
 * Like np_input_find, but also gives folders of summaries, and single files. They take the place of
 * a capture that holds them if no device's task log can be read there, and are otherwise left out.
 * `in_exports` also takes npuprof's own exports, where there is no capture.
 */
GPtrArray *np_input_find_with_summaries(NpRegistry *plugins, const char *fallback, const char *path,
                                        bool in_exports, GError **error);

/* Whether a path that np_input_find_with_summaries gave holds summaries, and not a capture. */
bool np_is_summaries(const char *path);

/* Whether a path is that of a file whose name ends in .csv. */
bool np_is_csv_file(const char *path);

/* The paths of a summary, such as "task_time": all slices of the folder's latest export. */
GPtrArray *np_summary_files(const char *folder, const char *name);

/* The paths of kernel_details, or else of op_summary; or `path` itself if it is a file. */
GPtrArray *np_operator_summary_files(const char *path);

/* The rank in the name of a profiler_info_<rank>.json beside the folder or file; else -1. */
int np_summaries_rank(const char *path);
