/* How the registry gets its plugins. Their other functions are in registry.h. */
#pragma once

#include "plugin/registry.h"

#define NP_MANIFEST_SUFFIX ".ini"

/* The process's one plugin for a manifest's absolute path, so that it is initialised only once. */
NpPlugin *np_plugin_of_manifest(const char *path);

/* Stands for a folder of the search path that cannot be used. It never loads. */
NpPlugin *np_plugin_of_bad_folder(const char *folder, const char *reason);

/* The chip's model for the simulator. */
#define NP_MODEL_SUFFIX ".sim.so"

/* The path of the plugin's file with that suffix, which lies beside its manifest. */
char *np_plugin_file(const NpPlugin *plugin, const char *suffix);
