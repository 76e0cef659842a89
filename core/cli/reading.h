/* What `report` and `diff` share: their common flags, and printing their result. */
#pragma once

#include "cli/command.h"
#include "report/report.h"
#include "report/terminal/terminal.h"

typedef struct {
    GStrv paths;
    gboolean json;
    NpView view;
    NpReportOptions options;
    char *by, *config, *fallback, *pass_table;
} NpReading;

/* Parses the common flags and the command's `own`, and finds the plugins. Clear it in any case. */
gboolean np_reading_parse(NpReading *reading, const NpCommand *command, const GOptionEntry *own,
                          int argc, char **argv, GError **error);
void np_reading_clear(NpReading *reading);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NpReading, np_reading_clear)

gboolean np_print_json(json_object *result, GError **error);
