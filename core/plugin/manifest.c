#include "plugin/manifest.h"

#include "config/ini.h"

#include <fnmatch.h>
#include <string.h>

typedef struct {
    char *section;
    const char *parts; /* Inside `section`: its patterns, or NULL where it holds for all. */
    char *key;
    char *value;
} Entry;

struct NpManifest {
    GArray *entries;
};

static void entry_clear(void *data)
{
    Entry *entry = data;
    g_free(entry->section);
    g_free(entry->key);
    g_free(entry->value);
}

static gboolean add_entry(const NpIniEntry *line, void *entries, G_GNUC_UNUSED GError **error)
{
    Entry entry = {
        .section = g_strdup(line->section),
        .key = g_strdup(line->key),
        .value = g_strdup(line->value),
    };
    char *space = strchr(entry.section, ' ');
    if (space) {
        *space = '\0';
        entry.parts = space + 1;
    }
    g_array_append_val(entries, entry);
    return TRUE;
}

NpManifest *np_manifest_read(const char *path, GError **error)
{
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    g_array_set_clear_func(entries, entry_clear);
    if (!np_ini_read(path, add_entry, entries, error))
        return NULL;
    NpManifest *manifest = g_new(NpManifest, 1);
    manifest->entries = g_steal_pointer(&entries);
    return manifest;
}

gboolean np_patterns_match(const char *patterns, const char *text)
{
    g_auto(GStrv) list = g_strsplit(patterns ? patterns : "", ",", -1);
    for (char **pattern = list; *pattern; pattern++)
        if (fnmatch(g_strstrip(*pattern), text, FNM_CASEFOLD) == 0)
            return TRUE;
    return FALSE;
}

const char *np_manifest_value(const NpManifest *manifest, const char *soc, const char *section,
                              const char *key)
{
    const char *general = NULL;
    for (guint i = 0; manifest && i < manifest->entries->len; i++) {
        const Entry *entry = &g_array_index(manifest->entries, Entry, i);
        if (g_ascii_strcasecmp(entry->key, key) != 0 ||
            g_ascii_strcasecmp(entry->section, section) != 0)
            continue;
        if (!entry->parts)
            general = entry->value;
        else if (soc && np_patterns_match(entry->parts, soc))
            return entry->value;
    }
    return general;
}
