/* The INI files, from the weakest to the strongest. */
#include "base/error.h"
#include "base/paths.h"
#include "config/ini.h"
#include "config/table.h"

#include <stdlib.h>

#define FILE_NAME "npuprof/npuprof.ini"

/* Relative folders start at the file's own, never at the current one. */
static char *anchor_folders(const NpIniEntry *entry)
{
    g_autofree char *beside = g_path_get_dirname(entry->path);
    g_autofree char *base = g_canonicalize_filename(beside, NULL);
    g_auto(GStrv) folders = g_strsplit(entry->value, ":", -1);
    for (char **folder = folders; *folder; folder++) {
        if (!*g_strstrip(*folder) || **folder == '~')
            continue;
        char *absolute = g_canonicalize_filename(*folder, base);
        g_free(*folder);
        *folder = absolute;
    }
    return g_strjoinv(":", folders);
}

static gboolean set_entry(const NpIniEntry *entry, void *settings, GError **error)
{
    g_autofree char *name = g_strdelimit(g_strdup(entry->key), "-", '_');
    g_autofree char *key = g_strconcat(entry->section, *entry->section ? "." : "", name, NULL);
    g_autofree char *origin = g_strdup_printf("%s:%d", entry->path, entry->line);
    const NpSetting *setting = np_setting_find(key);
    if (setting && setting->traits & NP_SETTING_INTERNAL)
        return np_fail(error, NP_ERROR_INVALID, "%s has no effect in a file: only programs set it",
                       name);
    g_autofree char *folders =
        setting && setting->type == NP_SETTING_FOLDERS ? anchor_folders(entry) : NULL;
    return np_settings_set(settings, key, folders ? folders : entry->value, origin, error);
}

/* GLib's own function would trust the environment of a setuid program. */
static char *user_file(void)
{
    const char *config_home = secure_getenv("XDG_CONFIG_HOME");
    const char *home = secure_getenv("HOME");
    if (config_home && g_path_is_absolute(config_home))
        return g_build_filename(config_home, FILE_NAME, NULL);
    if (home && g_path_is_absolute(home))
        return g_build_filename(home, ".config", FILE_NAME, NULL);
    return NULL;
}

NpSettings *np_settings_load(const char *config_file, GError **error)
{
    g_autoptr(NpSettings) settings = np_settings_new();
    g_autofree char *installed = np_installed_path("etc/" FILE_NAME);
    g_autofree char *user = user_file();
    const char *optional[] = {installed, "/etc/" FILE_NAME, user};
    for (size_t i = 0; i < G_N_ELEMENTS(optional); i++)
        if (optional[i] && g_file_test(optional[i], G_FILE_TEST_EXISTS) &&
            !np_ini_read(optional[i], set_entry, settings, error))
            return NULL;

    const char *named = config_file ? config_file : secure_getenv("NPUPROF_CONFIG");
    if (named && *named && !np_ini_read(named, set_entry, settings, error))
        return NULL;
    return g_steal_pointer(&settings);
}
