/* Ways to look at ASCEND_PROFILER_OUTPUT. */
#pragma once

#include "export/content.h"
#include "support/support.h"

/* Exports into a new folder, with one further option or NULL. Returns ASCEND_PROFILER_OUTPUT. */
char *export_pytorch(const char *folder, const char *option, int status, char **messages);

char *output_file(const char *output, const char *name);
gboolean has_output(const char *output, const char *name);

/* Each CSV file as a table of its name, whose columns are its headings. Empty cells are NULL. */
sqlite3 *content_of_tables(const char *output);
sqlite3 *content_of_trace(const char *output);
