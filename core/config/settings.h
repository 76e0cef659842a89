/*
 * The settings in force, read by key, as "collect.task_time". table.c and the plugins' manifests
 * declare them, and docs/settings.md describes them. A switch reads "on" or "off"; "" and 0 mean
 * "none"; a size counts MiB. Any number of threads may read an NpSettings that none changes.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct NpSettings NpSettings;
struct NpSetting; /* A row of table.h. */

/* The built-in defaults alone. */
NpSettings *np_settings_new(void);

/*
 * The defaults under the INI files: the installation's, the machine's, the user's, and last
 * `config_file` or, when that is NULL, NPUPROF_CONFIG. config/vendor.h adds the stronger sources.
 */
NpSettings *np_settings_load(const char *config_file, GError **error);

/* The defaults, but with the plugins.path of those files, whatever else is wrong in them. */
NpSettings *np_settings_load_plugin_path(const char *config_file);

NpSettings *np_settings_copy(const NpSettings *settings);
void np_settings_free(NpSettings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpSettings, np_settings_free)

/* Canonical text, valid until the key is set again. NULL only for a key that does not exist. */
const char *np_settings_text(const NpSettings *settings, const char *key);

/* False for "off", "" and "0", so it also tells whether a level, a list or a number is in use. */
bool np_settings_flag(const NpSettings *settings, const char *key);

int64_t np_settings_number(const NpSettings *settings, const char *key);

/* The value of a time setting; 0 for off. */
int64_t np_settings_time_ns(const NpSettings *settings, const char *key);

/* Whether a comma list holds `item`. */
bool np_settings_lists(const NpSettings *settings, const char *key, const char *item);

/* Where the value came from, such as "/etc/npuprof/npuprof.ini:12". NULL for a default. */
const char *np_settings_origin(const NpSettings *settings, const char *key);

/* Takes a value as people type it. The error names the nearest valid spelling. */
gboolean np_settings_set(NpSettings *settings, const char *key, const char *value,
                         const char *origin, GError **error);

/* Like np_settings_set(), for a flag or a vendor's option: also turns on what it `enables`. */
gboolean np_settings_request(NpSettings *settings, const struct NpSetting *setting,
                             const char *value, const char *origin, GError **error);

/* The core's rows and those of the plugins that these settings can find. They last for good. */
const struct NpSetting *np_settings_rows(const NpSettings *settings);

/* The row of a key, or NULL. No manifest is read for one of the core's keys. */
const struct NpSetting *np_settings_row(const NpSettings *settings, const char *key);

/* The row that a type of aclprofSetConfig sets, or NULL. */
const struct NpSetting *np_settings_row_of_acl_config(const NpSettings *settings, uint32_t type);

/* Every key in the table's order, with those of modules and channels that were set. */
GStrv np_settings_keys(const NpSettings *settings);

/* The device options that ask for something else than their default, and are not off. */
GStrv np_settings_device_options(const NpSettings *settings);

/* Turns off every sampler that a plugin declares: those of the devices, or those of the host. */
void np_settings_stop_samplers(NpSettings *settings, bool of_devices);

/* Whether [module.NAME] is enabled. */
bool np_settings_module_on(const NpSettings *settings, const char *name);

/* Whether the callback of a module id may be called. `name` is its plugin's, or NULL. */
bool np_settings_module_enabled(const NpSettings *settings, uint32_t id, const char *name);

/* The NAME of the [module.NAME] that a vendor's module id falls under: "others" for most. */
const char *np_settings_module_group(uint32_t id);

/* channel.ID.NAME, for `name` such as "period"; a switch gives 1 or 0. */
int64_t np_settings_channel(const NpSettings *settings, uint32_t channel, const char *name);

/*
 * Where captures go, as an absolute path that may not exist yet: output.dir, else
 * $ASCEND_WORK_PATH/profiling_data, else the current folder. The caller frees it.
 */
char *np_settings_output_dir(const NpSettings *settings);

/*
 * Tells the launcher (`npuprof record` or msprof), if there is one, of a new PROF_* folder in the
 * output folder. Call it as soon as the folder exists. A failure is logged.
 */
void np_settings_announce_capture(const NpSettings *settings, const char *capture);

/* For the launcher: the paths of the captures announced so far, which it then forgets. */
GStrv np_settings_take_announced_captures(const NpSettings *settings);
