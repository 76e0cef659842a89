/* The parameter JSON: one flat object under the vendor's internal names, in both directions. */
#include "base/error.h"
#include "config/source.h"
#include "config/table.h"
#include "config/vendor.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define SAMPLECONFIG "PROFILER_SAMPLECONFIG"
#define SHORTEST_PERIOD_US 100

/* Turns a rate into its period, and a period into its rate. */
static int64_t invert(NpParameterForm form, int64_t number)
{
    int64_t second = form == NP_PARAMETER_PERIOD_US ? G_USEC_PER_SEC : 1000;
    return MAX(second / MAX(number, 1), 1);
}

static json_object *write_number(const NpSettings *settings, const char *key, NpParameterForm form)
{
    int64_t number = np_settings_number(settings, key);
    return json_object_new_int64(form == NP_PARAMETER_INTEGER ? number : invert(form, number));
}

static bool is_textual(NpParameterForm form)
{
    return form == NP_PARAMETER_TEXT || form == NP_PARAMETER_VERBATIM;
}

static json_object *write_setting(const NpSettings *settings, const NpSetting *setting)
{
    if (!is_textual(setting->form))
        return write_number(settings, setting->key, setting->form);
    bool none = setting->form == NP_PARAMETER_TEXT && setting->type == NP_SETTING_NUMBER &&
                !np_settings_flag(settings, setting->key);
    return json_object_new_string(none ? "" : np_settings_text(settings, setting->key));
}

static json_object *write_repeat(const NpSettings *settings, const char *key,
                                 const NpParameter *repeat)
{
    if (!is_textual(repeat->form))
        return write_number(settings, key, repeat->form);
    bool on = repeat->item ? np_settings_lists(settings, key, repeat->item)
                           : np_settings_flag(settings, key);
    return json_object_new_string(on ? "on" : "off");
}

static void add_text(json_object *parameters, const char *name, const char *text)
{
    json_object_object_add(parameters, name, json_object_new_string(text));
}

json_object *np_settings_to_parameters(const NpSettings *settings)
{
    json_object *parameters = json_object_new_object();
    for (const NpSetting *setting = np_settings_rows(settings); setting->key; setting++) {
        if (setting->parameter)
            json_object_object_add(parameters, setting->parameter,
                                   write_setting(settings, setting));
        for (const NpParameter *repeat = setting->repeats; repeat && repeat->name; repeat++)
            json_object_object_add(parameters, repeat->name,
                                   write_repeat(settings, setting->key, repeat));
    }

    const char *level = np_settings_text(settings, "collect.task_time");
    bool tasks = np_settings_flag(settings, "collect.task_time");
    g_autofree char *long_level = g_strconcat("level", level + 1, NULL);
    add_text(parameters, "prof_level", tasks ? long_level : "off");
    add_text(parameters, "taskTime", level);
    add_text(parameters, "taskTrace", tasks ? "on" : "off");
    add_text(parameters, "ai_core_profiling_events", "");
    add_text(parameters, "aiv_profiling_events", "");
    return parameters;
}

char *np_settings_to_parameter_text(const NpSettings *settings)
{
    g_autoptr(json_object) parameters = np_settings_to_parameters(settings);
    return g_strdup(json_object_to_json_string_ext(parameters, JSON_C_TO_STRING_PLAIN |
                                                                   JSON_C_TO_STRING_NOSLASHESCAPE));
}

/* The setting's text, or NULL to leave it. The vendor writes "" for off, and -1 for none. */
static char *read_setting(const NpSetting *setting, json_object *value)
{
    if (setting->form == NP_PARAMETER_VERBATIM)
        return g_strdup(json_object_get_string(value));
    int64_t number = json_object_get_int64(value);
    if (setting->form == NP_PARAMETER_INTEGER)
        return number > 0 ? g_strdup_printf("%" PRId64, number) : g_strdup(setting->initial);
    /* Older releases give ms where newer ones give us; no allowed period in us is that short. */
    if (setting->form == NP_PARAMETER_PERIOD_US && number > 0 && number < SHORTEST_PERIOD_US)
        number *= 1000;
    if (setting->form != NP_PARAMETER_TEXT)
        return number > 0 ? g_strdup_printf("%" PRId64, invert(setting->form, number)) : NULL;
    const char *text = json_object_get_string(value);
    if (*text)
        return g_strdup(text);
    if (setting->type == NP_SETTING_PATH)
        return NULL;
    return g_strdup(setting->type == NP_SETTING_SWITCH ? "off" : setting->initial);
}

static gboolean apply_parameter(NpSettings *settings, const NpSetting *setting, json_object *value,
                                const char *origin, GError **error)
{
    bool textual = is_textual(setting->form);
    if (!json_object_is_type(value, textual ? json_type_string : json_type_int))
        return np_fail(error, NP_ERROR_INVALID, "%s must be %s", setting->parameter,
                       textual ? "text" : "a whole number");
    g_autofree char *text = read_setting(setting, value);
    return !text || np_settings_set(settings, setting->key, text, origin, error);
}

/* Three keys share the level. The first that names one decides; else "on" or "off" does. */
static const char *read_level(json_object *parameters)
{
    const char *named = np_source_string(parameters, "prof_level");
    if (named && *named && !g_str_equal(named, "off"))
        return named;
    const char *time = np_source_string(parameters, "taskTime");
    const char *trace = np_source_string(parameters, "taskTrace");
    if (time && *time && !g_str_equal(time, "on"))
        return time;
    if (trace && *trace)
        return trace;
    return named || (time && *time) ? "on" : NULL;
}

static void apply_list_items(NpSettings *settings, const NpSetting *setting,
                             json_object *parameters, const char *origin)
{
    for (const NpParameter *repeat = setting->repeats; repeat && repeat->name; repeat++) {
        if (!repeat->item || np_settings_lists(settings, setting->key, repeat->item) ||
            g_strcmp0(np_source_string(parameters, repeat->name), "on") != 0)
            continue;
        const char *list = np_settings_text(settings, setting->key);
        g_autofree char *longer = g_strconcat(list, *list ? "," : "", repeat->item, NULL);
        np_settings_set(settings, setting->key, longer, origin, NULL);
    }
}

static gboolean apply_object(NpSettings *settings, json_object *parameters, const char *origin,
                             GError **error)
{
    for (const NpSetting *setting = np_settings_rows(settings); setting->key; setting++) {
        json_object *value =
            setting->parameter ? json_object_object_get(parameters, setting->parameter) : NULL;
        if (value && !apply_parameter(settings, setting, value, origin, error))
            return FALSE;
        apply_list_items(settings, setting, parameters, origin);
    }
    const char *level = read_level(parameters);
    return (!level || np_settings_set(settings, "collect.task_time", level, origin, error)) &&
           np_settings_set(settings, "collect.enabled", "on", origin, error);
}

static gboolean apply_text(NpSettings *settings, const char *text, size_t size, const char *origin,
                           GError **error)
{
    g_autoptr(json_object) parameters = np_source_parse_object(text, size, error);
    if (parameters && apply_object(settings, parameters, origin, error))
        return TRUE;
    g_prefix_error(error, "%s: ", origin);
    return FALSE;
}

gboolean np_settings_apply_parameters(NpSettings *settings, const char *text, size_t size,
                                      GError **error)
{
    return apply_text(settings, text, size, "parameter JSON", error);
}

bool np_environment_has_parameters(void)
{
    const char *text = secure_getenv(SAMPLECONFIG);
    return text && *text;
}

gboolean np_settings_apply_environment(NpSettings *settings, GError **error)
{
    const char *text = secure_getenv(SAMPLECONFIG);
    if (text && *text && !apply_text(settings, text, strlen(text), SAMPLECONFIG, error))
        return FALSE;
    return g_strcmp0(secure_getenv("PROFILING_MODE"), "dynamic") != 0 ||
           np_settings_set(settings, "collect.dynamic", "on", "PROFILING_MODE", error);
}
