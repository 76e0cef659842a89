#include "plugin/plugin.h"

#include "base/error.h"
#include "base/log.h"
#include "config/catalog.h"
#include "config/trust.h"
#include "plugin/descriptor.h"
#include "plugin/vendor-names.h"

#include <dlfcn.h>
#include <ltdl.h>
#include <pthread.h>
#include <string.h>

#define DESCRIPTOR_SYMBOL "npuprof_plugin_descriptor"

struct NpPlugin {
    npuprof_services services; /* First, so that a service finds its plugin. */
    const NpManifest *manifest;
    char *search_path;
    NpPluginKind kind;

    /* Guarded by `lock`. */
    gboolean loaded;
    GError *skipped;
    NpDescriptor descriptor;
};

/*
 * Guards `known`, each plugin's loading, and libltdl, which has no lock of its own. The dynamic
 * loader's lock and a plugin's init nest inside it.
 */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GHashTable *known; /* The NpPlugin of each NpManifest. */

static const char *serve_part_value(const npuprof_services *services, const char *soc,
                                    const char *section, const char *key)
{
    return np_plugin_part_value((const NpPlugin *)services, soc, section, key);
}

static const char *serve_value(const npuprof_services *services, const char *section,
                               const char *key)
{
    return serve_part_value(services, NULL, section, key);
}

static gboolean read_kind(NpPlugin *plugin, GError **error)
{
    static const char *const kinds[] = {
        [NP_PLUGIN_SOC] = "soc", [NP_PLUGIN_MODULE] = "module", [NP_PLUGIN_SETTINGS] = "settings"};
    const char *typed = np_plugin_value(plugin, "plugin", "kind") ?: "";
    NpPluginKind kind = 0;
    while (kind < NP_PLUGIN_UNKNOWN && g_ascii_strcasecmp(typed, kinds[kind]) != 0)
        kind++;
    if (kind == NP_PLUGIN_UNKNOWN)
        return np_fail(error, NP_ERROR_INVALID,
                       "%s: [plugin] kind must be 'soc', 'module' or 'settings'",
                       plugin->manifest->path);
    if (kind == NP_PLUGIN_SOC && !np_plugin_value(plugin, "soc", "patterns") &&
        !np_plugin_value(plugin, "soc", "chip_ids"))
        return np_fail(error, NP_ERROR_INVALID, "%s: [soc] needs 'patterns' or 'chip_ids'",
                       plugin->manifest->path);
    plugin->kind = kind;
    return TRUE;
}

static NpPlugin *plugin_new(const NpManifest *manifest, const char *search_path)
{
    NpPlugin *plugin = g_new0(NpPlugin, 1);
    plugin->services =
        (npuprof_services){sizeof(npuprof_services), np_log, serve_value, serve_part_value};
    plugin->manifest = manifest;
    plugin->search_path = g_strdup(search_path ? search_path : "");
    plugin->kind = NP_PLUGIN_UNKNOWN;
    const GError *fault = np_catalog_fault(np_catalog(search_path), manifest);
    if ((manifest->fault || read_kind(plugin, &plugin->skipped)) && fault)
        plugin->skipped = g_error_copy(fault);
    if (!plugin->skipped)
        np_vendor_names_learn(manifest, &plugin->skipped);
    return plugin;
}

NpPlugin *np_plugin_found(const NpManifest *manifest, const char *search_path)
{
    pthread_mutex_lock(&lock);
    if (!known)
        known = g_hash_table_new(NULL, NULL);
    NpPlugin *plugin = g_hash_table_lookup(known, manifest);
    if (!plugin) {
        plugin = plugin_new(manifest, search_path);
        g_hash_table_insert(known, (void *)manifest, plugin);
    }
    pthread_mutex_unlock(&lock);
    return plugin;
}

char *np_plugin_file(const NpPlugin *plugin, const char *suffix)
{
    g_autofree char *folder = g_path_get_dirname(plugin->manifest->path);
    return g_strconcat(folder, "/", plugin->manifest->name, suffix, NULL);
}

NpPlugin *np_plugin_of_manifest(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    return np_plugin_found(np_manifest_at(path), folder);
}

/* Resident, so that a host that calls lt_dlexit does not unmap it. */
static lt_dlhandle open_resident(const char *path)
{
    lt_dladvise advice;
    if (lt_dlinit() != 0 || lt_dladvise_init(&advice) != 0)
        return NULL;
    lt_dladvise_local(&advice);
    lt_dladvise_resident(&advice);
    lt_dlhandle handle = lt_dlopenadvise(path, advice);
    lt_dladvise_destroy(&advice);
    return handle;
}

static const npuprof_plugin *open_library(const char *path, GError **error)
{
    /*
     * libltdl binds lazily, so a missing function would kill the job at its first call, and it
     * reports every failure as "file not found". Binding first finds both, with the true reason.
     */
    void *bound = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!bound) {
        np_fail(error, NP_ERROR_INVALID, "%s", dlerror());
        return NULL;
    }
    lt_dlhandle handle = open_resident(path);
    const npuprof_plugin *exported = handle ? lt_dlsym(handle, DESCRIPTOR_SYMBOL) : NULL;
    if (!handle)
        np_fail(error, NP_ERROR_FAILED, "%s: %s", path, lt_dlerror());
    else if (!exported)
        np_fail(error, NP_ERROR_INVALID, "%s does not export " DESCRIPTOR_SYMBOL, path);
    dlclose(bound);
    return exported;
}

static gboolean load(NpPlugin *plugin, GError **error)
{
    if (plugin->kind == NP_PLUGIN_SETTINGS)
        return TRUE;
    const char *name = plugin->manifest->name;
    g_autofree char *path = np_plugin_file(plugin, ".so");
    const npuprof_plugin *exported =
        np_check_trusted(path, error) ? open_library(path, error) : NULL;
    if (!exported || !np_descriptor_adopt(&plugin->descriptor, exported, name,
                                          plugin->kind == NP_PLUGIN_SOC, error))
        return FALSE;
    const char *refusal = exported->init ? exported->init(&plugin->services) : NULL;
    return !refusal || np_fail(error, NP_ERROR_UNSUPPORTED, "it declines to run: %s", refusal);
}

gboolean np_plugin_load(NpPlugin *plugin, GError **error)
{
    pthread_mutex_lock(&lock);
    if (!plugin->loaded && !plugin->skipped)
        plugin->loaded = load(plugin, &plugin->skipped);
    gboolean loaded = plugin->loaded;
    if (!loaded)
        g_propagate_error(error, g_error_copy(plugin->skipped));
    pthread_mutex_unlock(&lock);
    return loaded;
}

const char *np_plugin_name(const NpPlugin *plugin)
{
    return plugin->manifest->name;
}

NpPluginKind np_plugin_kind(const NpPlugin *plugin)
{
    return plugin->kind;
}

const char *np_plugin_manifest_path(const NpPlugin *plugin)
{
    return plugin->manifest->path;
}

const NpManifest *np_plugin_manifest(const NpPlugin *plugin)
{
    return plugin->manifest;
}

NpSettings *np_plugin_default_settings(const NpPlugin *plugin)
{
    NpSettings *settings = np_settings_new();
    np_settings_set(settings, "plugins.path", plugin->search_path, NULL, NULL);
    return settings;
}

const char *np_plugin_value(const NpPlugin *plugin, const char *section, const char *key)
{
    return np_plugin_part_value(plugin, NULL, section, key);
}

GStrv np_plugin_list(const NpPlugin *plugin, const char *section, const char *key)
{
    const char *list = np_plugin_value(plugin, section, key);
    return list ? np_manifest_items(list) : NULL;
}

const char *np_plugin_part_value(const NpPlugin *plugin, const char *soc, const char *section,
                                 const char *key)
{
    return np_manifest_value(plugin->manifest, soc, section, key);
}

static uint32_t soc_number(const NpPlugin *plugin, const char *soc, const char *key)
{
    const char *text = np_plugin_part_value(plugin, soc, "soc", key);
    guint64 number;
    return text && g_ascii_string_to_unsigned(text, 10, 0, UINT32_MAX, &number, NULL) ? number : 0;
}

uint32_t np_plugin_counter_khz(const NpPlugin *plugin, const char *soc)
{
    return soc_number(plugin, soc, "counter_khz");
}

uint32_t np_plugin_core_mhz(const NpPlugin *plugin, const char *soc)
{
    return soc_number(plugin, soc, "core_mhz");
}

const npuprof_plugin *np_plugin_descriptor(const NpPlugin *plugin)
{
    return &plugin->descriptor.plugin;
}

const npuprof_decoder *np_plugin_decoder(const NpPlugin *plugin)
{
    return plugin->descriptor.plugin.decoder;
}

const npuprof_stream *np_plugin_stream_named(const NpPlugin *plugin, const char *name)
{
    const npuprof_decoder *decoder = &plugin->descriptor.decoder;
    for (size_t i = 0; i < decoder->stream_count; i++)
        if (strcmp(decoder->streams[i].name, name) == 0)
            return &decoder->streams[i];
    return NULL;
}

const npuprof_stream *np_plugin_stream_of_channel(const NpPlugin *plugin, uint32_t channel)
{
    const npuprof_decoder *decoder = &plugin->descriptor.decoder;
    for (size_t i = 0; i < decoder->stream_count; i++)
        if (decoder->streams[i].channel == channel)
            return &decoder->streams[i];
    return NULL;
}
