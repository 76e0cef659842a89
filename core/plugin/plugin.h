/*
 * A plugin, described by its manifest. Its library is opened when it is first needed, and is never
 * unloaded. Every function is thread-safe.
 */
#pragma once

#include "config/manifest.h"
#include "config/settings.h"

#include <npuprof/decoder.h>
#include <npuprof/metrics.h>

struct npuprof_plugin;

typedef struct NpPlugin NpPlugin; /* Lives as long as the process, as does all that it returns. */

typedef enum {
    NP_PLUGIN_SOC,
    NP_PLUGIN_MODULE,
    NP_PLUGIN_SETTINGS, /* A manifest alone, with settings that several chips share. */
    NP_PLUGIN_UNKNOWN,  /* Its manifest cannot be read. */
} NpPluginKind;

/*
 * The process's one plugin for a manifest, so that it is initialised only once. `search_path` is
 * where it was found, and so tells which settings it may refer to.
 */
NpPlugin *np_plugin_found(const NpManifest *manifest, const char *search_path);

/* Like np_plugin_found, for a manifest's absolute path, as if its folder were the search path. */
NpPlugin *np_plugin_of_manifest(const char *path);

/* Opens and checks the library, once. FALSE with the reason why the plugin is skipped. */
gboolean np_plugin_load(NpPlugin *plugin, GError **error);

/* The chip's model for the simulator. */
#define NP_MODEL_SUFFIX ".sim.so"

/* The path of the plugin's file with that suffix, which lies beside its manifest. */
char *np_plugin_file(const NpPlugin *plugin, const char *suffix);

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

/*
 * The clocks that a SoC plugin's manifest states, for when the driver or the capture does not say.
 * 0 if it states none.
 */
uint32_t np_plugin_counter_khz(const NpPlugin *plugin, const char *soc);
uint32_t np_plugin_core_mhz(const NpPlugin *plugin, const char *soc);

/*
 * The plugin must be loaded. These are full-sized copies: what an older plugin lacks reads as zero.
 * Every SoC plugin has a decoder.
 */
const struct npuprof_plugin *np_plugin_descriptor(const NpPlugin *plugin);
const npuprof_decoder *np_plugin_decoder(const NpPlugin *plugin);

/* The decoder's stream for a file name such as "ts_track.data", or for a channel; else NULL. */
const npuprof_stream *np_plugin_stream_named(const NpPlugin *plugin, const char *name);
const npuprof_stream *np_plugin_stream_of_channel(const NpPlugin *plugin, uint32_t channel);
