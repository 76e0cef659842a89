/* A report: one JSON tree, which the terminal, the page and `diff` all read. docs/reports.md has
 * its schema. */
#pragma once

#include "plugin/registry.h"
#include "report/json.h"

#define NP_ALL_RANKS (-1)

typedef struct {
    NpRegistry *plugins;
    const char *fallback;   /* The setting soc.fallback, or NULL. */
    const char *pass_table; /* For operator dumps that do not record their events, or NULL. */
    int rank;               /* Only the captures that hold this one, or NP_ALL_RANKS. */
} NpReportOptions;

/*
 * Of the captures, operator dumps or exports at or below `paths`, which ends with NULL; or a saved
 * report, if that is the one path. Fails if nothing can be read.
 */
json_object *np_report_new(const char *const *paths, const NpReportOptions *options,
                           GError **error);
