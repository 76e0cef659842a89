/* Where a report's digests come from: raw captures, or the files that exports have left. */
#pragma once

#include "report/model/report.h"
#include "report/options.h"

typedef struct {
    char *path;
    bool is_stored;
    NpDigest *digest; /* Set by np_source_load. If it stays NULL, `error` says why. */
    GError *error;
} NpReportSource;

GArray *np_sources_new(void);

/* Adds the captures and the vendor's summaries at or below `path`; where there is none, the stored
 * digests. */
gboolean np_sources_find(GArray *sources, const NpReportOptions *options, const char *path,
                         GError **error);

/* Drops the captures whose metadata shows that they do not hold the rank asked for. */
void np_sources_drop_other_ranks(GArray *sources, const NpReportOptions *options);

/* Sets the source's digest or its error. Any thread. */
void np_source_load(NpReportSource *source, const NpReportOptions *options, unsigned threads);

/* A new record, from a file of ours whose member `schema_key` has the schema's number. */
void *np_read_saved(const char *path, const NpSchema *schema, const char *schema_key,
                    GError **error);
