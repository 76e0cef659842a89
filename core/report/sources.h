/* Where a report's digests come from: raw captures, or the files that exports have left. */
#pragma once

#include "export/readings.h"
#include "report/report.h"

typedef struct {
    char *path;
    bool is_stored;
    json_object *digest; /* Once loaded; NULL with `error`. */
    GError *error;
} NpSource;

GArray *np_sources_new(void);

/* Adds the captures at or below `path`; where there is none, the stored digests. */
gboolean np_sources_find(GArray *sources, const char *path, GError **error);

/* Any thread. */
void np_source_load(NpSource *source, const NpReportOptions *options, bool one_thread);

/* Analyses a capture as an export does. Takes over `capture`. Free `readings` first. */
NpProfile *np_source_analyse(NpCapture *capture, const NpReportOptions *options, bool one_thread,
                             NpReadings **readings, GError **error);

/* A file of ours whose member `schema_key` has the schema's number. */
json_object *np_source_read_json(const char *path, const char *schema_key, GError **error);
