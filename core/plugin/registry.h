/*
 * The plugins that can be found, each described by its manifest. A plugin's library is opened
 * when it is first needed and is never unloaded. Every function is thread-safe.
 */
#pragma once

#include "config/manifest.h"
#include "config/settings.h"

#include <npuprof/decoder.h>
#include <npuprof/metrics.h>

struct npuprof_plugin;

typedef struct NpRegistry NpRegistry;
typedef struct NpPlugin NpPlugin; /* Lives as long as the process, as does all that it returns. */

typedef enum {
    NP_PLUGIN_SOC,
    NP_PLUGIN_MODULE,
    NP_PLUGIN_SETTINGS, /* A manifest alone, with settings that several chips share. */
    NP_PLUGIN_UNKNOWN,  /* Its manifest cannot be read. */
} NpPluginKind;

#define NP_NO_CHIP_ID (-1)

/*
 * The plugins of np_manifests_find(). Of equal names, the first that loads wins.
 * Never fails: what is wrong becomes a skipped plugin.
 */
NpRegistry *np_registry_new(const char *search_path);
/* That of plugins.path, in which np_registry_modules() lacks the modules that are switched off. */
NpRegistry *np_registry_of(const NpSettings *settings);
void np_registry_free(NpRegistry *registry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpRegistry, np_registry_free)

/* The process's own registry for `search_path`. It is never freed. */
NpRegistry *np_registry_shared(const char *search_path);

/*
 * The loaded plugin for a chip. The SoC string decides (NULL or empty if unknown), else the chip
 * id, else the plugin named `fallback` (the setting soc.fallback; NULL or empty for none).
 * Otherwise NULL, and the error says which plugin is missing or why it was skipped.
 */
NpPlugin *np_registry_find_soc(NpRegistry *registry, const char *soc, int chip_id,
                               const char *fallback, GError **error);

/* NULL-terminated lists in search order. They open nothing: call np_plugin_load on each. */
NpPlugin *const *np_registry_all(NpRegistry *registry);     /* Skipped and shadowed ones too. */
NpPlugin *const *np_registry_modules(NpRegistry *registry); /* Each name once. */

/* Opens and checks the library, once. FALSE with the reason why the plugin is skipped. */
gboolean np_plugin_load(NpPlugin *plugin, GError **error);

/* The plugin of the same name that is used instead, or NULL. It loads those that come first. */
NpPlugin *np_registry_shadowing(NpRegistry *registry, const NpPlugin *plugin);

const char *np_plugin_name(const NpPlugin *plugin);
NpPluginKind np_plugin_kind(const NpPlugin *plugin);
const char *np_plugin_manifest_path(const NpPlugin *plugin);
const NpManifest *np_plugin_manifest(const NpPlugin *plugin);

/* The defaults, with the plugins.path under which its own settings exist. The caller frees them. */
NpSettings *np_plugin_default_settings(const NpPlugin *plugin);

/* A value of the manifest, or NULL. Sections and keys may be in either case. */
const char *np_plugin_value(const NpPlugin *plugin, const char *section, const char *key);

/* The items of such a value between its commas, or NULL. The caller frees them. */
GStrv np_plugin_list(const NpPlugin *plugin, const char *section, const char *key);

/*
 * A value for one part: the first section named "SECTION PATTERN" whose pattern matches `soc`
 * (which may be NULL) and that has the key, else SECTION itself.
 */
const char *np_plugin_part_value(const NpPlugin *plugin, const char *soc, const char *section,
                                 const char *key);

/* From a SoC plugin's manifest, for when the driver or the capture does not say; else 0. */
uint32_t np_plugin_counter_khz(const NpPlugin *plugin, const char *soc);
uint32_t np_plugin_core_mhz(const NpPlugin *plugin, const char *soc);

/*
 * Of a loaded plugin. These are full-sized copies: what an older plugin lacks reads as zero.
 * Every SoC plugin has a decoder.
 */
const struct npuprof_plugin *np_plugin_descriptor(const NpPlugin *plugin);
const npuprof_decoder *np_plugin_decoder(const NpPlugin *plugin);

/* The decoder's stream for a file name such as "ts_track.data", or for a channel; else NULL. */
const npuprof_stream *np_plugin_stream_named(const NpPlugin *plugin, const char *name);
const npuprof_stream *np_plugin_stream_of_channel(const NpPlugin *plugin, uint32_t channel);
