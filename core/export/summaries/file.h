/* One summary file, read back into rows of a table by the view that declares its headings. */
#pragma once

#include <npuprof/view.h>

#include "capture/read/csv.h"
#include "plugin/columns.h"
#include "table/names.h"

typedef struct {
    char *name; /* Without its folder. */
    NpCsv *csv;
    GArray *bindings;
    int start, remark; /* The file's columns with the start time and the remark, or -1. */
} NpSummaryFile;

/* `summary` is such as "op_summary". Fails without the column of the durations. */
NpSummaryFile *np_summary_file_open(const char *path, const char *summary,
                                    const npuprof_table *table, GError **error);
void np_summary_file_free(NpSummaryFile *file);

/* The counters that some chip's plugin knows by these headings, as NpColumn. */
GArray *np_summary_file_find_counters(const NpSummaryFile *file, NpRegistry *plugins,
                                      NpNames *names);

/* Makes those counters the cells of a row, beginning at `first`. */
void np_summary_file_bind_counters(NpSummaryFile *file, const GArray *counters, size_t first);

/*
 * Sets the known cells of the present line in `row`, and its duration. Texts are left out if
 * `names` is NULL. Returns the column of a cell that is no number, which stays unknown; else -1.
 */
int np_summary_file_read(const NpSummaryFile *file, NpNames *names, npuprof_cell *row,
                         npuprof_cell *duration);
