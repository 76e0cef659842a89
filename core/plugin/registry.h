/* The plugins that can be found, and the choice among them. Every function is thread-safe. */
#pragma once

#include "plugin/plugin.h"

typedef struct NpRegistry NpRegistry;

#define NP_NO_CHIP_ID (-1)

/*
 * The plugins of np_manifests_find(). Of equal names, the first that loads wins.
 * Never fails: what is wrong becomes a skipped plugin.
 */
NpRegistry *np_registry_new(const char *search_path);
/* The registry of plugins.path. Its np_registry_modules() lacks the modules that are off. */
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

/* The plugin of the same name that is used instead, or NULL. It loads those that come first. */
NpPlugin *np_registry_shadowing(NpRegistry *registry, const NpPlugin *plugin);
