/* What `report` and `diff` share: their common flags, and printing their result. */
#pragma once

#include "cli/command.h"
#include "cli/selection-flags.h"
#include "report/csv.h"
#include "report/files.h"
#include "report/terminal/terminal.h"

typedef struct {
    GStrv paths;
    gboolean json, csv;
    NpSelectionFlags selection;
    NpShowOptions show;
    NpReportOptions options;
    char *by, *html, *config, *fallback, *pass_table;
} NpReportFlags;

/* Parses the common flags and the command's `own`, and finds the plugins. Clear it in any case. */
gboolean np_report_flags_parse(NpReportFlags *flags, const NpCommand *command,
                               const GOptionEntry *own, int argc, char **argv, GError **error);
void np_report_flags_clear(NpReportFlags *flags);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NpReportFlags, np_report_flags_clear)

gboolean np_print_json(const NpSchema *schema, const void *result, GError **error);
gboolean np_print_json_line(const NpSchema *schema, const void *result, GError **error);

/* A new file takes the place of the old one, which must not happen to a device or a folder. */
gboolean np_check_file_flag(const char *flag, const char *path, GError **error);

/* Writes a result, and closes the output. */
typedef void NpResultWriter(NpOutput *output, const void *result);

/* Writes a result to the file at `path`. Does nothing if that is NULL. */
gboolean np_write_result(const char *path, NpResultWriter *write, const void *result,
                         GError **error);
