#include "plugin/vocabulary.h"

#include "base/error.h"
#include "base/strv.h"
#include "config/spelling.h"
#include "plugin/registry.h"

#include <string.h>

#define CUSTOM "Custom:"

enum {
    MOST_EVENTS = 64 /* More than any chip counts; its plugin applies the true limit. */
};

static NpPlugin *const *all_plugins(const NpSettings *settings)
{
    return np_registry_all(np_registry_shared(np_settings_text(settings, "plugins.path")));
}

static bool is_among(const char *word, char *const *words)
{
    while (*words && g_ascii_strcasecmp(word, *words) != 0)
        words++;
    return *words;
}

static GStrv metric_groups(const NpSettings *settings)
{
    g_autoptr(GPtrArray) all = np_strv_new();
    for (NpPlugin *const *plugin = all_plugins(settings); *plugin; plugin++) {
        g_auto(GStrv) groups = np_plugin_list(*plugin, "soc", "metric_groups");
        if (groups)
            np_strv_addv(all, (const char **)groups);
    }
    return np_strv_end(all);
}

static gboolean check_metrics(const NpSettings *settings, const char *key, GError **error)
{
    const char *value = np_settings_text(settings, key);
    const char *origin = np_settings_origin(settings, key), *name = strchr(key, '.') + 1;
    if (!*value)
        return TRUE;
    if (g_ascii_strncasecmp(value, CUSTOM, strlen(CUSTOM)) == 0) {
        uint32_t events[MOST_EVENTS];
        return npuprof_parse_events(value + strlen(CUSTOM), events, MOST_EVENTS) > 0 ||
               np_fail(error, NP_ERROR_INVALID,
                       "%s: %s: '%s' must list events below 0x10000, as in " CUSTOM "0x8,0xa",
                       origin, name, value);
    }
    g_auto(GStrv) groups = metric_groups(settings);
    return !*groups || is_among(value, groups) ||
           np_fail(error, NP_ERROR_INVALID,
                   "%s: %s: '%s' is not a metric group of any chip ('npuprof plugins' lists "
                   "them); did you mean '%s'?",
                   origin, name, value, np_spelling_nearest(value, groups));
}

static GStrv module_names(const NpSettings *settings)
{
    g_autoptr(GPtrArray) names = np_strv_new();
    np_strv_add(names, "acl", "ge", "runtime", "hccl", "aicpu", "others");
    for (NpPlugin *const *plugin = all_plugins(settings); *plugin; plugin++)
        if (np_plugin_kind(*plugin) == NP_PLUGIN_MODULE ||
            np_plugin_kind(*plugin) == NP_PLUGIN_UNKNOWN)
            np_strv_add(names, np_plugin_name(*plugin));
    return np_strv_end(names);
}

static gboolean check_module(const NpSettings *settings, const char *key, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(key, ".", 3);
    g_auto(GStrv) names = module_names(settings);
    return is_among(parts[1], names) ||
           np_fail(error, NP_ERROR_INVALID,
                   "%s: no module '%s' is installed; did you mean [module.%s]?",
                   np_settings_origin(settings, key), parts[1],
                   np_spelling_nearest(parts[1], names));
}

gboolean np_vocabulary_check(const NpSettings *settings, GError **error)
{
    g_auto(GStrv) keys = np_settings_keys(settings);
    for (char **key = keys; *key; key++)
        if (g_str_has_prefix(*key, "module.") && !check_module(settings, *key, error))
            return FALSE;
    return check_metrics(settings, "collect.aic_metrics", error) &&
           check_metrics(settings, "collect.aiv_metrics", error);
}

NpSettings *np_vocabulary_load_settings(const char *config_file, GError **error)
{
    g_autoptr(NpSettings) settings = np_settings_load(config_file, error);
    return settings && np_vocabulary_check(settings, error) ? g_steal_pointer(&settings) : NULL;
}
