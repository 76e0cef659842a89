/* The values of a plugin's INI file. Sections and keys may be asked for in either case. */
#pragma once

#include <glib.h>

typedef struct NpManifest NpManifest;

NpManifest *np_manifest_read(const char *path, GError **error);

/*
 * The value in the first section "SECTION PATTERN" whose pattern matches `soc` (which may be
 * NULL), else in SECTION. NULL when there is none, or no manifest.
 */
const char *np_manifest_value(const NpManifest *manifest, const char *soc, const char *section,
                              const char *key);

/* Whether one of a comma list of shell patterns matches. A NULL list matches nothing. */
gboolean np_patterns_match(const char *patterns, const char *text);
