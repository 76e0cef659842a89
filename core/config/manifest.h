/*
 * The plugins' INI files. A process reads each folder of them once, and keeps what it has read for
 * good. Sections and keys may be asked for in either case. Any thread.
 */
#pragma once

#include <glib.h>

#define NP_MANIFEST_SUFFIX ".ini"

typedef struct {
    const char *section; /* In lower case, as is the key. */
    const char *parts;   /* The patterns after the section's name; NULL where it holds for all. */
    const char *key;
    const char *value;
    int line;
} NpManifestEntry;

typedef struct {
    const char *path;
    const char *name; /* The name of its plugin. */
    gboolean installed;
    const NpManifestEntry *entries; /* In the file's order. The last has no key. */
    /* Why it has no entries. A folder that cannot be listed is such a manifest, named by its path.
     */
    const GError *fault;
    GStringChunk *texts; /* That the entries point to. */
} NpManifest;

/*
 * The manifests in the folders of `search_path` (the setting plugins.path: absolute folders joined
 * by ':', or NULL), and then in the installed one. The caller frees the array.
 */
GPtrArray *np_manifests_find(const char *search_path);

/* The manifest at an absolute path, which need not exist. */
const NpManifest *np_manifest_at(const char *path);

/*
 * The value in the first section "SECTION PATTERN" whose pattern matches `soc` (which may be
 * NULL), else in SECTION. NULL when there is none.
 */
const char *np_manifest_value(const NpManifest *manifest, const char *soc, const char *section,
                              const char *key);

/* The items between the commas of a value, without blanks around them. The caller frees them. */
GStrv np_manifest_items(const char *value);

/* Whether one of a comma list of shell patterns matches. A NULL list matches nothing. */
gboolean np_patterns_match(const char *patterns, const char *text);
