#include "plugin/registry.h"

#include "base/error.h"
#include "base/log.h"
#include "base/memo.h"

#include <string.h>

/* Both end with NULL. They do not change once the registry is made. */
struct NpRegistry {
    GPtrArray *all;
    GPtrArray *modules;
};

static gboolean same_name(const void *a, const void *b)
{
    return strcmp(np_plugin_name(a), np_plugin_name(b)) == 0;
}

/* Only a module whose name comes again is loaded here, to tell which of them is used. */
static void list_modules(NpRegistry *registry)
{
    for (NpPlugin *const *plugin = np_registry_all(registry); *plugin; plugin++) {
        guint earlier;
        if (np_plugin_kind(*plugin) != NP_PLUGIN_MODULE)
            continue;
        if (!g_ptr_array_find_with_equal_func(registry->modules, *plugin, same_name, &earlier))
            g_ptr_array_add(registry->modules, *plugin);
        else if (!np_plugin_load(registry->modules->pdata[earlier], NULL))
            registry->modules->pdata[earlier] = *plugin;
    }
    g_ptr_array_add(registry->modules, NULL);
}

NpRegistry *np_registry_new(const char *search_path)
{
    NpRegistry *registry = g_new(NpRegistry, 1);
    registry->all = g_ptr_array_new();
    registry->modules = g_ptr_array_new();

    g_autoptr(GPtrArray) manifests = np_manifests_find(search_path);
    for (guint i = 0; i < manifests->len; i++)
        g_ptr_array_add(registry->all, np_plugin_found(manifests->pdata[i], search_path));
    g_ptr_array_add(registry->all, NULL);

    list_modules(registry);
    return registry;
}

NpRegistry *np_registry_of(const NpSettings *settings)
{
    NpRegistry *registry = np_registry_new(np_settings_text(settings, "plugins.path"));
    for (guint i = registry->modules->len - 1; i-- > 0;)
        if (!np_settings_module_on(settings, np_plugin_name(registry->modules->pdata[i])))
            g_ptr_array_remove_index(registry->modules, i);
    return registry;
}

void np_registry_free(NpRegistry *registry)
{
    if (!registry)
        return;
    g_ptr_array_unref(registry->all);
    g_ptr_array_unref(registry->modules);
    g_free(registry);
}

static void *make_shared(const char *search_path)
{
    return np_registry_new(search_path);
}

NpRegistry *np_registry_shared(const char *search_path)
{
    static NpMemo registries;
    return np_memo_get(&registries, search_path ? search_path : "", make_shared);
}

NpPlugin *const *np_registry_all(NpRegistry *registry)
{
    return (NpPlugin *const *)registry->all->pdata;
}

NpPlugin *const *np_registry_modules(NpRegistry *registry)
{
    return (NpPlugin *const *)registry->modules->pdata;
}

NpPlugin *np_registry_shadowing(NpRegistry *registry, const NpPlugin *plugin)
{
    for (NpPlugin *const *other = np_registry_all(registry); *other && *other != plugin; other++)
        if (same_name(*other, plugin) && np_plugin_load(*other, NULL))
            return *other;
    return NULL;
}

static gboolean serves_soc(const NpPlugin *plugin, const char *soc)
{
    return np_plugin_kind(plugin) == NP_PLUGIN_SOC &&
           np_patterns_match(np_plugin_value(plugin, "soc", "patterns"), soc);
}

static gboolean serves_chip_id(const NpPlugin *plugin, const char *id)
{
    return np_plugin_kind(plugin) == NP_PLUGIN_SOC &&
           np_patterns_match(np_plugin_value(plugin, "soc", "chip_ids"), id);
}

static gboolean is_soc_named(const NpPlugin *plugin, const char *name)
{
    NpPluginKind kind = np_plugin_kind(plugin);
    return (kind == NP_PLUGIN_SOC || kind == NP_PLUGIN_UNKNOWN) &&
           strcmp(np_plugin_name(plugin), name) == 0;
}

/*
 * The first match that loads. The error is set only when there were matches and none loaded.
 * Where a later match takes over, the user is told: they may believe the first one to be in use.
 */
static NpPlugin *first_loaded(NpRegistry *registry,
                              gboolean (*matches)(const NpPlugin *, const char *),
                              const char *wanted, GError **error)
{
    g_autoptr(GError) skipped = NULL;
    for (NpPlugin *const *plugin = np_registry_all(registry); *plugin; plugin++) {
        g_autoptr(GError) reason = NULL;
        if (!matches(*plugin, wanted) || np_registry_shadowing(registry, *plugin))
            continue;
        if (np_plugin_load(*plugin, &reason)) {
            if (skipped)
                np_log("%s; using %s", skipped->message, np_plugin_manifest_path(*plugin));
            return *plugin;
        }
        if (!skipped)
            g_propagate_prefixed_error(&skipped, g_steal_pointer(&reason),
                                       "plugin %s is skipped: ", np_plugin_name(*plugin));
    }
    if (skipped)
        g_propagate_error(error, g_steal_pointer(&skipped));
    return NULL;
}

/* A plugin whose manifest is unusable may be the one that was meant to serve. */
static void explain_missing(NpRegistry *registry, const char *soc, int chip_id,
                            const char *fallback, GError **error)
{
    g_autoptr(GString) message = g_string_new("no plugin serves ");
    if (*soc)
        g_string_append_printf(message, "%s, ", soc);
    if (chip_id == NP_NO_CHIP_ID)
        g_string_append(message, "a chip without an id");
    else
        g_string_append_printf(message, "chip id %d", chip_id);
    if (*fallback)
        g_string_append_printf(message, ", and the fallback '%s' is no chip's plugin", fallback);
    g_string_append(message, "; name its plugin's folder in [plugins] path, "
                             "or a similar chip's plugin in [soc] fallback");
    for (NpPlugin *const *plugin = np_registry_all(registry); *plugin; plugin++) {
        g_autoptr(GError) reason = NULL;
        if (np_plugin_kind(*plugin) == NP_PLUGIN_UNKNOWN && !np_plugin_load(*plugin, &reason)) {
            g_string_append_printf(message, " (%s is skipped: %s)", np_plugin_name(*plugin),
                                   reason->message);
            break;
        }
    }
    np_fail(error, NP_ERROR_UNSUPPORTED, "%s", message->str);
}

NpPlugin *np_registry_find_soc(NpRegistry *registry, const char *soc, int chip_id,
                               const char *fallback, GError **error)
{
    char id[sizeof "-2147483648"] = "";
    if (chip_id != NP_NO_CHIP_ID)
        g_snprintf(id, sizeof id, "%d", chip_id);
    soc = soc ? soc : "";
    fallback = fallback ? fallback : "";
    const struct {
        gboolean (*matches)(const NpPlugin *, const char *);
        const char *wanted;
    } ways[] = {{serves_soc, soc}, {serves_chip_id, id}, {is_soc_named, fallback}};

    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        GError *skipped = NULL;
        if (!*ways[i].wanted)
            continue;
        NpPlugin *plugin = first_loaded(registry, ways[i].matches, ways[i].wanted, &skipped);
        if (plugin)
            return plugin;
        /* The right plugin is there but broken. Another chip's would give wrong numbers. */
        if (skipped) {
            g_propagate_error(error, skipped);
            return NULL;
        }
    }
    explain_missing(registry, soc, chip_id, fallback, error);
    return NULL;
}
