#include "operator/request.h"

#include "base/error.h"
#include "config/table.h"

#include <stdlib.h>
#include <string.h>

#define SECTION "op."

static const char *const mode_names[] = {"kernel", "application", "range"};

const char *np_replay_mode_name(NpReplayMode mode)
{
    return mode_names[mode];
}

/* NULL for a setting of another section. */
static char *variable_name(const NpSetting *setting)
{
    if (!g_str_has_prefix(setting->key, SECTION))
        return NULL;
    g_autofree char *name = g_ascii_strup(setting->key + strlen(SECTION), -1);
    return g_strconcat("NPUPROF_OP_", name, NULL);
}

GStrv np_op_settings_export(const NpSettings *settings, GStrv environment)
{
    for (const NpSetting *setting = np_core_settings; setting->key; setting++) {
        g_autofree char *name = variable_name(setting);
        if (name)
            environment =
                g_environ_setenv(environment, name, np_settings_text(settings, setting->key), TRUE);
    }
    return environment;
}

const char *np_op_inherited_folder(void)
{
    return secure_getenv("NPUPROF_OP_FOLDER");
}

NpSettings *np_op_settings_import(GError **error)
{
    g_autoptr(NpSettings) settings = np_settings_load(NULL, error);
    for (const NpSetting *setting = np_core_settings; settings && setting->key; setting++) {
        g_autofree char *name = variable_name(setting);
        const char *value = name ? secure_getenv(name) : NULL;
        if (value && !np_settings_set(settings, setting->key, value, name, error))
            return NULL;
    }
    return g_steal_pointer(&settings);
}

static bool is_from_flag(const NpSettings *settings, const char *key)
{
    return g_strcmp0(np_settings_origin(settings, key), NP_FLAG_ORIGIN) == 0;
}

/* Says in the error where the setting's value came from. */
static gboolean blame(const NpSettings *settings, const char *key, GError **error)
{
    g_autofree char *flag = np_setting_flag(np_settings_row(settings, key));
    if (is_from_flag(settings, key)) {
        g_prefix_error(error, "--%s: ", flag);
    } else if (error) {
        g_prefix_error(error, "%s: %s: ", np_settings_origin(settings, key), key + strlen(SECTION));
        (*error)->code = NP_ERROR_INVALID;
    }
    return FALSE;
}

/* An empty flag is refused: it is more likely a script's unset variable than a wish for any name.
 */
static gboolean read_names(const NpSettings *settings, const char *key, GStrv *names,
                           GError **error)
{
    const char *text = np_settings_text(settings, key);
    if (!*text && !is_from_flag(settings, key))
        return TRUE;
    *names = g_strsplit(text, "|", -1);
    if (*text && !g_strv_contains((const char *const *)*names, ""))
        return TRUE;
    np_fail(error, NP_ERROR_USAGE, "'%s' has an empty name", text);
    return blame(settings, key, error);
}

static NpReplayMode read_mode(const NpSettings *settings)
{
    NpReplayMode mode = NP_REPLAY_RANGE;
    while (mode && !g_str_equal(np_settings_text(settings, "op.replay_mode"), mode_names[mode]))
        mode--;
    return mode;
}

static char *read_path(const NpSettings *settings, const char *key)
{
    return np_settings_flag(settings, key) ? g_strdup(np_settings_text(settings, key)) : NULL;
}

static gboolean check_combination(const NpOpRequest *request, GError **error)
{
    static const char *const traces[] = {NP_METRIC_PC_SAMPLING, NP_METRIC_PIPE_TIMELINE,
                                         NP_METRIC_HCCS};
    if (request->range_names && !request->mstx)
        return np_fail(error, NP_ERROR_USAGE, "--mstx-include needs --mstx=on");
    if (request->mode != NP_REPLAY_RANGE)
        return TRUE;
    if (!request->mstx)
        return np_fail(error, NP_ERROR_USAGE, "--replay-mode=range needs --mstx=on");
    for (size_t i = 0; i < G_N_ELEMENTS(traces); i++)
        if (np_metrics_have(request->metrics, traces[i]))
            return np_fail(error, NP_ERROR_USAGE,
                           "the data of %s does not say which kernel of a range it is from; use "
                           "--replay-mode=kernel",
                           traces[i]);
    return TRUE;
}

gboolean np_op_request_read(const NpSettings *settings, NpOpRequest *request, GError **error)
{
    *request = (NpOpRequest){
        .mode = read_mode(settings),
        .launch_count = np_settings_number(settings, "op.launch_count"),
        .launch_skip = np_settings_number(settings, "op.launch_skip_before_match"),
        .warm_up = np_settings_number(settings, "op.warm_up"),
        .kill = np_settings_flag(settings, "op.kill"),
        .mstx = np_settings_flag(settings, "op.mstx"),
        .clear_l2 = np_settings_flag(settings, "op.clear_l2"),
        .wait_ms = np_settings_number(settings, "op.wait_limit"),
        .split_mib = np_settings_number(settings, "op.split_size"),
        .pass_table = read_path(settings, "op.pass_table"),
        .folder = read_path(settings, "op.folder"),
        .run = np_settings_number(settings, "op.run"),
    };
    if (!np_metrics_parse(np_settings_text(settings, "op.aic_metrics"), &request->metrics, error))
        return blame(settings, "op.aic_metrics", error);
    return read_names(settings, "op.kernel_name", &request->kernel_names, error) &&
           read_names(settings, "op.mstx_include", &request->range_names, error) &&
           check_combination(request, error);
}

void np_op_request_clear(NpOpRequest *request)
{
    g_strfreev(request->metrics);
    g_strfreev(request->kernel_names);
    g_strfreev(request->range_names);
    g_free(request->pass_table);
    g_free(request->folder);
    *request = (NpOpRequest){0};
}
