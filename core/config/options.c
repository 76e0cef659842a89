/* The options that a program hands over: acl.json, GE's, and aclprofSetConfig. */
#include "base/error.h"
#include "base/log.h"
#include "base/strv.h"
#include "config/source.h"
#include "config/spelling.h"
#include "config/table.h"
#include "config/vendor.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ACL_JSON "acl.json"
#define GE_OPTIONS "GE options"
#define TASK_TRACE "task_trace" /* An older name for task_time. */

#define LONGEST_ACL_CONFIG 256

typedef struct {
    const char *name;
    NpSettingTrait trait;
} Dialect;

static const NpSetting *find_option(const NpSettings *settings, const Dialect *dialect,
                                    const char *name, GError **error)
{
    g_autoptr(GPtrArray) builder = np_strv_new();
    for (const NpSetting *setting = np_settings_rows(settings); setting->key; setting++) {
        if (!(setting->traits & dialect->trait))
            continue;
        if (g_str_equal(name, np_setting_vendor_name(setting)))
            return setting;
        np_strv_add(builder, np_setting_vendor_name(setting));
    }
    g_auto(GStrv) names = np_strv_end(builder);
    np_fail(error, NP_ERROR_INVALID, "'%.80s' is not one of its options; did you mean '%s'?", name,
            np_spelling_nearest(name, names));
    return NULL;
}

static gboolean apply_option(NpSettings *settings, const Dialect *dialect, const char *name,
                             json_object *value, GError **error)
{
    const NpSetting *setting = find_option(settings, dialect, name, error);
    if (!setting)
        return FALSE;
    bool numeric = setting->type == NP_SETTING_NUMBER;
    if (!json_object_is_type(value, numeric ? json_type_int : json_type_string))
        return np_fail(error, NP_ERROR_INVALID, "%s takes %s, not %.80s", name,
                       numeric ? "a whole number without quotes" : "text in quotes",
                       json_object_to_json_string(value));
    const char *text = json_object_get_string(value);
    return !*text || np_settings_request(settings, setting, text, dialect->name, error);
}

static gboolean apply_options(NpSettings *settings, const Dialect *dialect, json_object *options,
                              GError **error)
{
    json_object_object_foreach(options, name, value)
    {
        if (!g_str_equal(name, TASK_TRACE) && !apply_option(settings, dialect, name, value, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean apply_task_trace(NpSettings *settings, const Dialect *dialect, json_object *options,
                                 GError **error)
{
    json_object *level = NULL;
    if (!json_object_object_get_ex(options, TASK_TRACE, &level) ||
        apply_option(settings, dialect, "task_time", level, error))
        return TRUE;
    g_prefix_error(error, TASK_TRACE " stands for ");
    return FALSE;
}

/* A source's own default gives way to what an INI file says. */
static void default_to(NpSettings *settings, const char *key, const char *value, const char *origin)
{
    if (!np_settings_origin(settings, key))
        np_settings_set(settings, key, value, origin, NULL);
}

static void default_to_program_folder(NpSettings *settings)
{
    const char *work_path = secure_getenv("ASCEND_WORK_PATH");
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    if ((work_path && *work_path) || !program || np_settings_flag(settings, "output.dir"))
        return;
    g_autofree char *folder = g_path_get_dirname(program);
    if (access(folder, W_OK) == 0)
        np_settings_set(settings, "output.dir", folder, ACL_JSON, NULL);
}

gboolean np_settings_apply_acl_json(NpSettings *settings, const char *text, size_t size,
                                    GError **error)
{
    static const Dialect acl = {ACL_JSON, NP_SETTING_ACL_JSON};
    g_autoptr(json_object) options = np_source_parse_object(text, size, error);
    default_to(settings, "collect.runtime_api", "on", ACL_JSON);
    if (!options || !apply_task_trace(settings, &acl, options, error) ||
        !apply_options(settings, &acl, options, error)) {
        g_prefix_error(error, ACL_JSON ": ");
        return FALSE;
    }
    default_to_program_folder(settings);
    return TRUE;
}

/* GE's jobs are not failed for their storage limit: one that is too small becomes the least. */
static void repair_storage_limit(json_object *options)
{
    const NpSetting *setting = np_setting_among(np_core_settings, "output.storage_limit");
    const char *limit = np_source_string(options, "storage_limit");
    if (!limit)
        return;
    g_autoptr(GError) fault = NULL;
    g_autofree char *valid = np_setting_parse(setting, limit, &fault);
    if (valid)
        return;
    bool small = g_str_has_suffix(limit, "MB") && g_ascii_isdigit(*limit) &&
                 g_ascii_strtoll(limit, NULL, 10) < setting->min;
    g_autofree char *least = g_strdup_printf("%dMB", (int)setting->min);
    np_log(GE_OPTIONS ": storage_limit: %s; using %s", fault->message, small ? least : "no limit");
    json_object_object_add(options, "storage_limit", json_object_new_string(small ? least : ""));
}

/* As with the vendor, it is checked and has no effect. */
static gboolean check_ge_task_trace(const NpSettings *settings, const Dialect *ge,
                                    json_object *options, GError **error)
{
    g_autoptr(NpSettings) asked = np_settings_copy(settings);
    if (!apply_task_trace(asked, ge, options, error))
        return FALSE;
    if (!np_source_string(options, "task_time") &&
        !g_str_equal(np_settings_text(asked, "collect.task_time"),
                     np_settings_text(settings, "collect.task_time")))
        np_log(GE_OPTIONS ": " TASK_TRACE " has no effect here; use task_time");
    return TRUE;
}

static gboolean apply_ge(NpSettings *settings, json_object *options, GError **error)
{
    static const Dialect ge = {GE_OPTIONS, NP_SETTING_GE};
    bool counters = np_source_string(options, "aic_metrics") ||
                    np_settings_flag(settings, "collect.aic_metrics");
    default_to(settings, "collect.ai_core", counters ? "on" : "off", GE_OPTIONS);
    default_to(settings, "collect.training_trace", "off", GE_OPTIONS);
    repair_storage_limit(options);
    return apply_options(settings, &ge, options, error) &&
           check_ge_task_trace(settings, &ge, options, error) &&
           np_settings_set(settings, "collect.enabled", "on", GE_OPTIONS, error);
}

gboolean np_settings_apply_ge_options(NpSettings *settings, const char *text, size_t size,
                                      GError **error)
{
    g_autoptr(json_object) options = np_source_parse_object(text, size, error);
    if (options && apply_ge(settings, options, error))
        return TRUE;
    g_prefix_error(error, GE_OPTIONS ": ");
    return FALSE;
}

gboolean np_settings_apply_acl_config(NpSettings *settings, uint32_t type, const char *text,
                                      size_t size, GError **error)
{
    if (type < 1 || type > NP_LAST_ACL_CONFIG || !text || size > LONGEST_ACL_CONFIG)
        return np_fail(error, NP_ERROR_USAGE,
                       "aclprofSetConfig takes a type from 1 to %d, and up to %d bytes of text",
                       NP_LAST_ACL_CONFIG, LONGEST_ACL_CONFIG);
    const NpSetting *setting = np_settings_row_of_acl_config(settings, type);
    if (!setting)
        return np_fail(error, NP_ERROR_INVALID, "aclprofSetConfig: type %u sets nothing", type);
    g_autofree char *value = g_strndup(text, size);
    if (np_settings_request(settings, setting, value, "aclprofSetConfig", error))
        return TRUE;
    g_prefix_error(error, "aclprofSetConfig: ");
    return FALSE;
}
