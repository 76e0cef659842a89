/* The INI files, from the weakest to the strongest. */
#include "base/error.h"
#include "base/paths.h"
#include "base/strv.h"
#include "config/ini.h"
#include "config/settings.h"
#include "config/table.h"

#include <stdlib.h>
#include <string.h>

#define FILE_NAME "npuprof/npuprof.ini"

/* A line that is set after all the files, since any of them may name its plugin's folder. */
typedef struct {
    char *path, *key, *value;
    int line;
} Assignment;

typedef struct {
    NpSettings *settings;
    GArray *postponed; /* Holds Assignment. */
} Loading;

static void assignment_clear(void *data)
{
    Assignment *assignment = data;
    g_free(assignment->path);
    g_free(assignment->key);
    g_free(assignment->value);
}

/* Relative paths start at the file's own folder, never at the current one. */
static char *anchor_path(const char *path, const char *file)
{
    g_autofree char *beside = g_path_get_dirname(file);
    g_autofree char *base = g_canonicalize_filename(beside, NULL);
    return !*path || *path == '~' ? g_strdup(path) : g_canonicalize_filename(path, base);
}

static char *anchor_value(const NpSetting *setting, const Assignment *assignment)
{
    if (setting && setting->type == NP_SETTING_FILE)
        return anchor_path(assignment->value, assignment->path);
    if (!setting || setting->type != NP_SETTING_FOLDERS)
        return g_strdup(assignment->value);
    g_auto(GStrv) folders = g_strsplit(assignment->value, ":", -1);
    for (char **folder = folders; *folder; folder++) {
        g_autofree char *typed = *folder;
        *folder = anchor_path(g_strstrip(typed), assignment->path);
    }
    return g_strjoinv(":", folders);
}

static gboolean assign(NpSettings *settings, const Assignment *assignment, GError **error)
{
    const NpSetting *setting = np_settings_row(settings, assignment->key);
    if (setting && setting->traits & NP_SETTING_INTERNAL)
        return np_fail(error, NP_ERROR_INVALID, "%s has no effect in a file: only programs set it",
                       strrchr(setting->key, '.') + 1);
    g_autofree char *origin = g_strdup_printf("%s:%d", assignment->path, assignment->line);
    g_autofree char *value = anchor_value(setting, assignment);
    return np_settings_set(settings, assignment->key, value, origin, error);
}

static Assignment assignment_of(const NpIniEntry *entry)
{
    g_autofree char *name = g_strdelimit(g_strdup(entry->key), "-", '_');
    return (Assignment){g_strdup(entry->path),
                        g_strconcat(entry->section, *entry->section ? "." : "", name, NULL),
                        g_strdup(entry->value), entry->line};
}

static gboolean take_entry(const NpIniEntry *entry, void *data, GError **error)
{
    Loading *loading = data;
    Assignment assignment = assignment_of(entry);
    if (g_str_equal(entry->section, "collect") &&
        !np_setting_among(np_core_settings, assignment.key)) {
        g_array_append_val(loading->postponed, assignment);
        return TRUE;
    }
    gboolean taken = assign(loading->settings, &assignment, error);
    assignment_clear(&assignment);
    return taken;
}

static gboolean take_plugin_path(const NpIniEntry *entry, void *settings,
                                 G_GNUC_UNUSED GError **error)
{
    Assignment assignment = assignment_of(entry);
    if (g_str_equal(assignment.key, "plugins.path"))
        assign(settings, &assignment, NULL);
    assignment_clear(&assignment);
    return TRUE;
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

/* The optional files that exist, and then the one that is named. */
static GStrv find_files(const char *config_file)
{
    g_autoptr(GPtrArray) files = np_strv_new();
    g_autofree char *installed = np_installed_path("etc/" FILE_NAME);
    g_autofree char *user = user_file();
    const char *optional[] = {installed, "/etc/" FILE_NAME, user};
    for (size_t i = 0; i < G_N_ELEMENTS(optional); i++)
        if (optional[i] && g_file_test(optional[i], G_FILE_TEST_EXISTS))
            np_strv_add(files, optional[i]);
    const char *named = config_file ? config_file : secure_getenv("NPUPROF_CONFIG");
    if (named && *named)
        np_strv_add(files, named);
    return np_strv_end(files);
}

NpSettings *np_settings_load(const char *config_file, GError **error)
{
    g_autoptr(NpSettings) settings = np_settings_new();
    g_autoptr(GArray) postponed = g_array_new(FALSE, FALSE, sizeof(Assignment));
    g_array_set_clear_func(postponed, assignment_clear);
    g_auto(GStrv) files = find_files(config_file);
    for (char **file = files; *file; file++)
        if (!np_ini_read(*file, take_entry, &(Loading){settings, postponed}, error))
            return NULL;
    for (guint i = 0; i < postponed->len; i++) {
        const Assignment *assignment = &g_array_index(postponed, Assignment, i);
        if (!assign(settings, assignment, error)) {
            g_prefix_error(error, "%s:%d: ", assignment->path, assignment->line);
            return NULL;
        }
    }
    return g_steal_pointer(&settings);
}

NpSettings *np_settings_load_plugin_path(const char *config_file)
{
    NpSettings *settings = np_settings_new();
    g_auto(GStrv) files = find_files(config_file);
    for (char **file = files; *file; file++)
        if (g_file_test(*file, G_FILE_TEST_IS_REGULAR)) /* A pipe can be read only once. */
            np_ini_read(*file, take_plugin_path, settings, NULL);
    return settings;
}
