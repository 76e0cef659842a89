#include "cli/system-mode.h"

#include "base/error.h"
#include "base/log.h"
#include "base/paths.h"
#include "base/strv.h"
#include "capture/write/account.h"
#include "cli/flags.h"

#include <npuprof/hal.h>

#define LONGEST_PERIOD_S (30 * 86400) /* The vendor's limit. */

/* The task channels stay free for the profiler of whichever job runs on the device. */
static const char *const fixed[][2] = {
    {"collect.task_time", "off"},
    {"collect.task_block", "off"},
    {"collect.task_tsfw", "off"},
    {"collect.task_memory", "off"},
    {"collect.training_trace", "off"},
    {"collect.ascendcl", "off"},
    {"collect.runtime_api", "off"},
    {"collect.aicpu", "off"},
    {"collect.hccl", "off"},
    {"collect.npu_events", ""},
    {"collect.l2", "off"},
    {"collect.dynamic", "off"},
    {"collect.delay", "0"},
    {"collect.duration", "0"},
    {"collect.aic_mode", "sample-based"},
};

static bool is_from_flag(const NpSettings *settings, const char *key)
{
    return g_strcmp0(np_settings_origin(settings, key), NP_FLAG_ORIGIN) == 0;
}

static gboolean leave_only_samplers(NpSettings *settings, GError **error)
{
    /* The counters serve one profiler at a time, so they are taken only when asked for. */
    if (!is_from_flag(settings, "collect.ai_core") &&
        !is_from_flag(settings, "collect.aic_metrics") &&
        !np_settings_set(settings, "collect.ai_core", "off", "npuprof", error))
        return FALSE;
    if (np_settings_flag(settings, "collect.ai_vector_core") &&
        !np_settings_set(settings, "collect.aiv_mode", "sample-based", "npuprof", error))
        return FALSE;
    for (size_t i = 0; i < G_N_ELEMENTS(fixed); i++) {
        const char *key = fixed[i][0], *value = fixed[i][1];
        if (g_str_equal(np_settings_text(settings, key), value))
            continue;
        if (is_from_flag(settings, key)) {
            g_autofree char *flag = np_setting_flag(np_settings_row(settings, key));
            np_log("--%s=%s has no effect without a program", flag,
                   np_settings_text(settings, key));
        }
        if (!np_settings_set(settings, key, value, "npuprof", error))
            return FALSE;
    }
    return TRUE;
}

/* A sampler that is on by default does not count as asked for. */
static bool asks_for_sampler(const NpSettings *settings, bool of_devices)
{
    for (const NpSetting *setting = np_settings_rows(settings); setting->key; setting++)
        if (setting->traits & NP_SETTING_SAMPLER &&
            of_devices == !!(setting->traits & NP_SETTING_DEVICE) &&
            np_settings_flag(settings, setting->key) && np_settings_origin(settings, setting->key))
            return true;
    return false;
}

static gboolean check_samplers(const NpSettings *settings, bool has_devices, GError **error)
{
    bool of_devices = asks_for_sampler(settings, true) ||
                      np_settings_flag(settings, "collect.ai_core") ||
                      np_settings_flag(settings, "collect.ai_vector_core");
    if (np_settings_flag(settings, "collect.host_sys") &&
        !np_settings_flag(settings, "collect.host_sys_pid"))
        return np_fail(error, NP_ERROR_USAGE, "without a program, --host-sys needs --host-sys-pid");
    if (has_devices && !of_devices)
        return np_fail(error, NP_ERROR_USAGE,
                       "--sys-devices needs something to sample, such as --sys-hardware-mem=on "
                       "or --ai-core=on");
    if (!has_devices && !asks_for_sampler(settings, false))
        return np_fail(error, NP_ERROR_USAGE,
                       "--sys-period needs --sys-devices, --host-sys or --host-sys-usage");
    if (!has_devices && of_devices)
        np_log("no device is sampled, as --sys-devices names none");
    return TRUE;
}

static gboolean add_devices(GPtrArray *command, const char *devices, GError **error)
{
    g_auto(GStrv) ids = g_strsplit(devices, ",", -1);
    bool sound = *ids != NULL;
    for (char **id = ids; *id && !g_str_equal(devices, "all"); id++)
        sound &=
            g_ascii_string_to_unsigned(g_strstrip(*id), 10, 0, PROF_DEVICE_MAX - 1, NULL, NULL);
    np_strv_addv(command, (const char *const *)ids);
    return sound ||
           np_fail(error, NP_ERROR_USAGE,
                   "--sys-devices takes all, or device ids such as 0,2, not '%s'", devices);
}

GStrv np_system_mode_prepare(NpSettings *settings, const char *period, const char *devices,
                             GError **error)
{
    if (!period || !g_ascii_string_to_unsigned(period, 10, 1, LONGEST_PERIOD_S, NULL, NULL)) {
        np_fail(error, NP_ERROR_USAGE, "without a program, --sys-period must give 1 to %d seconds",
                LONGEST_PERIOD_S);
        return NULL;
    }
    g_autoptr(GPtrArray) command = np_strv_new();
    g_ptr_array_add(command, np_installed_path("lib/npuprof/" NP_SYSTEM_PROGRAM));
    np_strv_add(command, period);
    if ((devices && !add_devices(command, devices, error)) ||
        !leave_only_samplers(settings, error) || !check_samplers(settings, devices != NULL, error))
        return NULL;
    return np_strv_end(command);
}
