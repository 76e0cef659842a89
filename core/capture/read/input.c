#include "capture/read/input.h"

#include <fnmatch.h>
#include <npuprof/plugin.h>

#include "base/error.h"
#include "capture/read/folder.h"
#include "config/manifest.h"

GPtrArray *np_input_claimed_files(const NpPlugin *plugin, const char *folder)
{
    GPtrArray *files = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) patterns = np_plugin_list(plugin, "input", "holds");
    for (char **pattern = patterns; pattern && *pattern; pattern++) {
        g_autofree char *below = g_path_get_dirname(*pattern);
        g_autofree char *names = g_path_get_basename(*pattern);
        g_autofree char *path = g_build_filename(folder, below, NULL);
        g_autoptr(GPtrArray) entries = np_list_folder(path);
        for (guint i = 0; entries && i < entries->len; i++) {
            if (fnmatch(names, entries->pdata[i], 0) == 0)
                g_ptr_array_add(files, g_build_filename(below, entries->pdata[i], NULL));
        }
    }
    return files;
}

/* The first capture directly in the folder, or NULL. */
static char *capture_in(const char *folder)
{
    g_autoptr(GPtrArray) entries = np_list_folder(folder);
    for (guint i = 0; entries && i < entries->len; i++) {
        g_autofree char *path = g_build_filename(folder, entries->pdata[i], NULL);
        if (np_is_capture(path))
            return g_steal_pointer(&path);
    }
    return NULL;
}

/* A folder that was renamed is known by its files, and one without such files by its name. */
static NpPlugin *claimant_of(NpRegistry *plugins, const char *folder)
{
    g_autofree char *absolute = g_canonicalize_filename(folder, NULL);
    for (NpPlugin *const *plugin = np_registry_modules(plugins); *plugin; plugin++) {
        g_autoptr(GPtrArray) files = np_input_claimed_files(*plugin, folder);
        bool is_named = np_patterns_match(np_plugin_value(*plugin, "input", "names"),
                                          strrchr(absolute, '/') + 1);
        g_autofree char *capture = is_named ? capture_in(folder) : NULL;
        if (files->len > 0 || capture)
            return *plugin;
    }
    return NULL;
}

static bool claim(const char *folder, char **capture, void *plugins)
{
    if (!claimant_of(plugins, folder))
        return false;
    *capture = capture_in(folder);
    return true;
}

GPtrArray *np_input_find(NpRegistry *plugins, const char *path, GError **error)
{
    return np_capture_find_with_claims(path, claim, plugins, error);
}

NpCapture *np_input_open(NpRegistry *plugins, const char *path, GError **error)
{
    NpPlugin *claimant = np_is_capture(path) ? NULL : claimant_of(plugins, path);
    if (!claimant)
        return np_capture_open(path, error);
    if (!np_plugin_load(claimant, error) ||
        (!np_plugin_descriptor(claimant)->tables &&
         !np_fail(error, NP_ERROR_INVALID, "it has no readers"))) {
        g_prefix_error(error, "%s needs the plugin %s: ", path, np_plugin_name(claimant));
        return NULL;
    }
    g_autofree char *inside = capture_in(path);
    NpCapture *capture = inside ? np_capture_open(inside, error) : np_capture_new_empty(path);
    if (capture) {
        capture->input_folder = g_strdup(path);
        capture->claimant = claimant;
    }
    return capture;
}
