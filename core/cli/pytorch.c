#include "cli/pytorch.h"

#include "base/error.h"
#include "base/strv.h"
#include "capture/read/capture.h"
#include "capture/read/folder.h"
#include "cli/flags.h"
#include "cli/launch.h"
#include "config/vendor.h"

/* The settings that python/npuprof/_record.py hands to torch_npu. */
static const char *const served[] = {
    "output.dir",          "collect.task_time", "collect.ai_core",  "collect.aic_metrics",
    "collect.task_memory", "collect.l2",        "collect.msproftx", NULL,
};

gboolean np_pytorch_check(const NpSettings *settings, GError **error)
{
    for (const NpSetting *setting = np_settings_rows(settings); setting->key; setting++) {
        if (!(setting->traits & NP_SETTING_FLAG) || g_strv_contains(served, setting->key) ||
            g_strcmp0(np_settings_origin(settings, setting->key), NP_FLAG_ORIGIN) != 0)
            continue;
        g_autofree char *name = np_setting_flag(setting);
        return np_fail(error, NP_ERROR_USAGE, "--%s does not go with --pytorch", name);
    }
    return TRUE;
}

GStrv np_pytorch_environment(GStrv environment, const NpSettings *settings, gboolean with_stacks)
{
    g_autofree char *parameters = np_settings_to_parameter_text(settings);
    environment = g_environ_setenv(environment, "NPUPROF_PYTORCH", parameters, TRUE);
    environment =
        g_environ_setenv(environment, "NPUPROF_PYTORCH_STACKS", with_stacks ? "on" : "off", TRUE);
    /* Either of these would turn torch_npu's profiler off. */
    environment = g_environ_unsetenv(environment, "PROFILER_SAMPLECONFIG");
    return g_environ_unsetenv(environment, "PROFILING_MODE");
}

GStrv np_pytorch_find_captures(const NpSettings *settings, int patience_s)
{
    g_autofree char *prefix =
        g_strconcat("run", np_settings_text(settings, "output.launcher_pid"), "_", NULL);
    const char *output = np_settings_text(settings, "output.dir");
    g_autoptr(GDir) listing = g_dir_open(output, 0, NULL);
    g_autoptr(GPtrArray) folders = np_strv_new();
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        if (g_str_has_prefix(name, prefix) && g_str_has_suffix(name, "_ascend_pt"))
            g_ptr_array_add(folders, g_build_filename(output, name, NULL));
    g_ptr_array_sort(folders, np_compare_paths);

    g_autoptr(GPtrArray) inside = np_strv_new();
    for (guint i = 0; i < folders->len; i++) {
        g_autoptr(GPtrArray) found = np_capture_find(folders->pdata[i], NULL);
        for (guint j = 0; found && j < found->len; j++)
            np_strv_add(inside, found->pdata[j]);
    }
    g_auto(GStrv) captures = np_strv_end(inside);
    np_launch_await_captures(captures, patience_s);
    return np_strv_end(folders);
}
