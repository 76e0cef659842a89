/* How the registry gets its plugins. Their other functions are in registry.h. */
#pragma once

#include "config/manifest.h"
#include "plugin/registry.h"

/*
 * The process's one plugin for a manifest, so that it is initialised only once. `search_path` is
 * where it was found, and so tells which settings it may refer to.
 */
NpPlugin *np_plugin_found(const NpManifest *manifest, const char *search_path);

/* The same for a manifest's absolute path, as if its folder were the search path. */
NpPlugin *np_plugin_of_manifest(const char *path);

/* The chip's model for the simulator. */
#define NP_MODEL_SUFFIX ".sim.so"

/* The path of the plugin's file with that suffix, which lies beside its manifest. */
char *np_plugin_file(const NpPlugin *plugin, const char *suffix);
