/*
 * The vendor's sources of settings, laid over the INI files' in this order: acl.json or GE's
 * options, the environment, and last the prof.json filter. After a failure (NP_ERROR_INVALID,
 * unless stated) the settings are partly changed: work on a copy. No text needs a final NUL.
 */
#pragma once

#include "base/json.h"
#include "config/settings.h"

/* acl.json's "profiler" object. Its "switch" sets collect.enabled; absent, the INI's stands. */
gboolean np_settings_apply_acl_json(NpSettings *settings, const char *text, size_t size,
                                    GError **error);

/* The JSON of GE's profiling options. Turns collect.enabled on. */
gboolean np_settings_apply_ge_options(NpSettings *settings, const char *text, size_t size,
                                      GError **error);

/* Parameter JSON, from an attach request or an MsprofConfig. Turns collect.enabled on. */
gboolean np_settings_apply_parameters(NpSettings *settings, const char *text, size_t size,
                                      GError **error);

/* Whether PROFILER_SAMPLECONFIG is set; it then replaces the data of an MsprofInit. */
bool np_environment_has_parameters(void);

/*
 * Applies PROFILER_SAMPLECONFIG like np_settings_apply_parameters(), and PROFILING_MODE=dynamic as
 * collect.dynamic. Like all of the environment, they are ignored in a setuid program.
 */
gboolean np_settings_apply_environment(NpSettings *settings, GError **error);

/* Applies a call of aclprofSetConfig. A type outside 1-16 gives NP_ERROR_USAGE. */
gboolean np_settings_apply_acl_config(NpSettings *settings, uint32_t type, const char *text,
                                      size_t size, GError **error);

/* Switches modules, records and channels off, or tunes them. What is unusable is logged. */
void np_settings_apply_prof_json(NpSettings *settings, const char *path);

/* Applies the file in NPUPROF_PROF_JSON, if any, and then /etc/prof.json. */
void np_settings_apply_filters(NpSettings *settings);

/* The profSwitch that the settings ask for, without bits 31 and 63, which START and STOP add. */
uint64_t np_settings_switch(const NpSettings *settings);

/* The reverse, for aclprofStart: every setting that has a bit follows `bits`. */
void np_settings_apply_switch(NpSettings *settings, uint64_t bits, const char *origin);

/*
 * The parameter JSON, to which sample.json adds "devices", the chip's metric group and its
 * events. The caller releases it with json_object_put().
 */
json_object *np_settings_to_parameters(const NpSettings *settings);

/* The parameter JSON on one line, for profData and PROFILER_SAMPLECONFIG. The caller frees it. */
char *np_settings_to_parameter_text(const NpSettings *settings);
