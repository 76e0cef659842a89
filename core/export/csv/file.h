/* One CSV table on disk: its headings, its parts of a million lines, and its remark. One thread. */
#pragma once

#include <npuprof/view.h>

#include "output/output.h"

typedef struct NpCsvFile NpCsvFile;

/*
 * NAME_<stamp>.csv goes on in NAME_slice_<n>_<stamp>.csv, from 1, and has no file without lines.
 * `headings` ends with NULL. `remark`, or NULL, is what the lines will end with. All is copied.
 */
NpCsvFile *np_csv_file_new(NpOutputFolder *folder, const npuprof_file *declared,
                           const char *const *headings, const char *remark);

/* Adds `count` whole lines. */
void np_csv_file_add(NpCsvFile *file, const char *lines, size_t size, size_t count);

/*
 * For what is known only at the end. Writes the lines again under these headings and with this
 * remark, with unknown cells for those that a line lacks. No line may be added afterwards.
 */
void np_csv_file_rewrite(NpCsvFile *file, const char *const *headings, const char *remark);

void np_csv_file_close(NpCsvFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpCsvFile, np_csv_file_close)
