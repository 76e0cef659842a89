/* Which captures an export takes, and where the files of each go. */
#pragma once

#include "export/options.h"

typedef struct {
    char *capture;
    char *output; /* NULL: inside the capture. */
    gboolean is_operator_dump;
    gboolean among_others;

    /* The results of exporting it. */
    GString *results;  /* Lines for stdout. */
    GString *messages; /* Lines for stderr. */
    gboolean complete;
    GError *error;
} NpExportItem;

/* The NpExportItem of this shard, in the order of their paths. Fails if no shard has any. */
GPtrArray *np_export_plan(const char *const *paths, const NpExportOptions *options, GError **error);
