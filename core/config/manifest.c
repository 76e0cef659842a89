#include "config/manifest.h"

#include "base/error.h"
#include "base/memo.h"
#include "base/paths.h"
#include "config/ini.h"
#include "config/trust.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define TEXT_BLOCK_SIZE 1024
#define INSTALLED_FOLDER "lib/npuprof/plugins"

static const NpManifestEntry no_entries[1];
static NpMemo by_path;

typedef struct {
    GArray *entries;
    GStringChunk *texts;
} Reading;

static gboolean add_entry(const NpIniEntry *line, void *data, G_GNUC_UNUSED GError **error)
{
    Reading *reading = data;
    char *section = g_string_chunk_insert(reading->texts, line->section);
    char *space = strchr(section, ' ');
    if (space)
        *space = '\0';
    NpManifestEntry entry = {section, space ? space + 1 : NULL,
                             g_string_chunk_insert(reading->texts, line->key),
                             g_string_chunk_insert(reading->texts, line->value), line->line};
    g_array_append_val(reading->entries, entry);
    return TRUE;
}

static NpManifest *read_manifest(const char *path, bool is_trusted)
{
    const char *file = strrchr(path, '/') + 1;
    g_autofree char *installed = np_installed_path(INSTALLED_FOLDER "/");
    NpManifest *manifest = g_new(NpManifest, 1);
    *manifest = (NpManifest){
        .path = g_strdup(path),
        .name = g_strndup(file, strlen(file) - strlen(NP_MANIFEST_SUFFIX)),
        .installed = g_str_has_prefix(path, installed),
        .entries = no_entries,
    };
    GError *fault = NULL;
    g_autoptr(GArray) entries = g_array_new(TRUE, FALSE, sizeof(NpManifestEntry));
    manifest->texts = g_string_chunk_new(TEXT_BLOCK_SIZE);
    if ((is_trusted || np_check_trusted(path, &fault)) &&
        np_ini_read(path, add_entry, &(Reading){entries, manifest->texts}, &fault) && entries->len)
        manifest->entries = g_array_steal(entries, NULL);
    manifest->fault = fault;
    return manifest;
}

static void *check_and_read(const char *path)
{
    return read_manifest(path, false);
}

static void *read_trusted(const char *path)
{
    return read_manifest(path, true);
}

const NpManifest *np_manifest_at(const char *path)
{
    return np_memo_get(&by_path, path, check_and_read);
}

static NpManifest *bad_folder(const char *folder, const char *reason)
{
    NpManifest *manifest = g_new(NpManifest, 1);
    char *path = g_strdup(folder);
    *manifest = (NpManifest){.path = path,
                             .name = path,
                             .entries = no_entries,
                             .fault = g_error_new_literal(NP_ERROR, NP_ERROR_INVALID, reason)};
    return manifest;
}

static int is_manifest(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && g_str_has_suffix(entry->d_name, NP_MANIFEST_SUFFIX);
}

static void *read_folder(const char *folder)
{
    GPtrArray *manifests = g_ptr_array_new();
    if (!g_path_is_absolute(folder)) {
        g_ptr_array_add(manifests, bad_folder(folder, "it depends on the current folder; give an "
                                                      "absolute path"));
        return manifests;
    }
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_manifest, versionsort);
    if (count < 0)
        g_ptr_array_add(manifests, bad_folder(folder, g_strerror(errno)));
    bool folder_is_trusted = false;
    for (int i = 0; i < count; i++) {
        g_autofree char *path = g_build_filename(folder, entries[i]->d_name, NULL);
        bool is_closed = np_is_closed_file(path);
        NpManifest *manifest = np_memo_get(
            &by_path, path, is_closed && folder_is_trusted ? read_trusted : check_and_read);
        folder_is_trusted |= is_closed && !manifest->fault;
        g_ptr_array_add(manifests, manifest);
        free(entries[i]);
    }
    free(entries);
    return manifests;
}

static void add_folder(GPtrArray *all, const char *folder)
{
    static NpMemo folders;
    const GPtrArray *manifests = np_memo_get(&folders, folder, read_folder);
    for (guint i = 0; i < manifests->len; i++)
        if (!g_ptr_array_find(all, manifests->pdata[i], NULL))
            g_ptr_array_add(all, manifests->pdata[i]);
}

GPtrArray *np_manifests_find(const char *search_path)
{
    GPtrArray *all = g_ptr_array_new();
    g_auto(GStrv) folders = g_strsplit(search_path ? search_path : "", ":", -1);
    for (char **folder = folders; *folder; folder++)
        if (**folder)
            add_folder(all, *folder);
    g_autofree char *installed = np_installed_path(INSTALLED_FOLDER);
    add_folder(all, installed);
    return all;
}

GStrv np_manifest_items(const char *value)
{
    GStrv items = g_strsplit(value, ",", -1);
    for (char **item = items; *item; item++)
        g_strstrip(*item);
    return items;
}

gboolean np_patterns_match(const char *patterns, const char *text)
{
    g_auto(GStrv) list = np_manifest_items(patterns ? patterns : "");
    for (char **pattern = list; *pattern; pattern++)
        if (fnmatch(*pattern, text, FNM_CASEFOLD) == 0)
            return TRUE;
    return FALSE;
}

const char *np_manifest_value(const NpManifest *manifest, const char *soc, const char *section,
                              const char *key)
{
    const char *general = NULL;
    /* A start looks up many keys. Comparing the first letter spares most full comparisons. */
    char initial = g_ascii_tolower(*key);
    for (const NpManifestEntry *entry = manifest->entries; entry->key; entry++) {
        if (*entry->key != initial || g_ascii_strcasecmp(entry->key, key) != 0 ||
            g_ascii_strcasecmp(entry->section, section) != 0)
            continue;
        if (!entry->parts)
            general = entry->value;
        else if (soc && np_patterns_match(entry->parts, soc))
            return entry->value;
    }
    return general;
}
