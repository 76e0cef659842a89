/* INI files as people type them: CRLF, a BOM, indentation, quotes, comments and long lines. */
#pragma once

#include <glib.h>

typedef struct {
    const char *path;
    int line;
    const char *section;                       /* In lower case; "" before the first one. */
    const char *key;                           /* In lower case. */
    const char *value;                         /* Without quotes or a trailing comment. */
    const char *written_section, *written_key; /* In the file's own case. */
} NpIniEntry;

typedef gboolean (*NpIniHandler)(const NpIniEntry *entry, void *data, GError **error);

/* Reads a file of up to 1 MiB, and stops at the first error, which it prefixes "PATH:LINE: ". */
gboolean np_ini_read(const char *path, NpIniHandler handler, void *data, GError **error);

/* Like np_ini_read, for text in memory; `path` only names it. */
gboolean np_ini_parse(const char *path, const char *text, size_t size, NpIniHandler handler,
                      void *data, GError **error);
