/*
 * The settings in force, read by key. table.c declares each one; docs/settings.md describes them.
 * A switch reads "on" or "off"; "" and 0 mean "none". Device options are marked *.
 *
 *   collect.enabled                   switch, off: profile without being asked by the program
 *   collect.dynamic                   switch, off: wait for `npuprof attach`
 *   collect.delay, duration           seconds, 0
 *   collect.ascendcl                  switch, on
 *   collect.runtime_api               switch, off
 *   collect.ge_api                    off l0 l1; off
 *   collect.task_time                 off l0 l1 l2 l3; l1
 *   collect.training_trace            switch, on: step marks
 *   collect.fp_point, bp_point        text
 *   collect.aicore_shape, task_memory, task_tsfw, hccl, msproftx   switch, off
 *   collect.mstx_domain_include, mstx_domain_exclude               comma list
 *   collect.task_block *              off on all; off
 *   collect.aicpu *, l2 *             switch, off
 *   collect.npu_events *, optype *, nts_metrics *                  text
 *   collect.ai_core *                 switch, on: counters
 *   collect.aic_metrics *             a group's name as typed, "Custom:..." or "" (chip's default)
 *   collect.aic_mode *                task-based sample-based; task-based
 *   collect.aic_freq *                Hz, 100
 *   collect.ai_vector_core * (off), aiv_metrics *, aiv_mode *, aiv_freq *    likewise
 *   collect.instr_profiling *, instr_profiling_freq *              switch, off; cycles, 1000
 *   collect.pc_sampling *             switch, off
 *   collect.scheduler_reports *       comma list of tasks cpu cores timeline vectors
 *   collect.llc_profiling *           read write capacity bandwidth; read
 *   collect.sys_mem_serviceflow *     comma list
 *   Switches * (off) with their rates * in Hz:
 *     collect.sys_hardware_mem               sys_hardware_mem_freq, 50
 *     collect.sys_io_profiling               sys_io_sampling_freq, 100
 *     collect.sys_interconnection_profiling  sys_interconnection_freq, 50
 *     collect.dvpp_profiling                 dvpp_freq, 50
 *     collect.sys_cpu_profiling              sys_cpu_freq, 50
 *     collect.sys_profiling                  sys_sampling_freq, 10
 *     collect.sys_pid_profiling              sys_pid_sampling_freq, 10
 *     collect.sys_lp (on)                    sys_lp_freq, 100
 *   collect.host_sys                  comma list of cpu mem disk network
 *   collect.host_sys_pid              0: the profiled program
 *   collect.host_sys_usage            comma list of cpu mem
 *   collect.host_sys_usage_freq       Hz, 50
 *   output.dir                        path; use np_settings_output_dir()
 *   output.storage_limit              "200MB"; as a number, MiB
 *   output.job_id                     text
 *   output.launcher_pid               number; see np_settings_announce_capture()
 *   records.api_event, compact, additional    switch, on; off: accepted, then discarded
 *   plugins.path                      absolute folders, separated by ':'
 *   soc.fallback                      a plugin's name
 *   module.NAME.enabled               switch, on; use np_settings_module_enabled()
 *   channel.ID.enabled, read          switch, on
 *   channel.ID.period, buffer_size, driver_buffer_size             number; 0: the usual
 *
 * Any number of threads may read an NpSettings that none changes.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct NpSettings NpSettings;

/* The built-in defaults alone. */
NpSettings *np_settings_new(void);

/*
 * The defaults under the INI files: the installation's, the machine's, the user's, and last
 * `config_file` or, when that is NULL, NPUPROF_CONFIG. config/vendor.h adds the stronger sources.
 */
NpSettings *np_settings_load(const char *config_file, GError **error);

NpSettings *np_settings_copy(const NpSettings *settings);
void np_settings_free(NpSettings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpSettings, np_settings_free)

/* Canonical text, valid until the key is set again. NULL only for a key that does not exist. */
const char *np_settings_text(const NpSettings *settings, const char *key);

/* False for "off", "" and "0", so it also tells whether a level, a list or a number is in use. */
bool np_settings_flag(const NpSettings *settings, const char *key);

int64_t np_settings_number(const NpSettings *settings, const char *key);

/* Whether a comma list holds `item`. */
bool np_settings_lists(const NpSettings *settings, const char *key, const char *item);

/* Where the value came from, such as "/etc/npuprof/npuprof.ini:12". NULL for a default. */
const char *np_settings_origin(const NpSettings *settings, const char *key);

/* Takes a value as people type it. The error names the nearest valid spelling. */
gboolean np_settings_set(NpSettings *settings, const char *key, const char *value,
                         const char *origin, GError **error);

/* Every key in the table's order, with those of modules and channels that were set. */
GStrv np_settings_keys(const NpSettings *settings);

/* The device options that ask for something else than their default, and are not off. */
GStrv np_settings_device_options(const NpSettings *settings);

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
