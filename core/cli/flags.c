#include "cli/flags.h"

#include "base/error.h"
#include "base/log.h"
#include "config/vendor.h"
#include "plugin/vocabulary.h"

struct NpFlags {
    char *config_file;
    char *task_trace;
    char **values;    /* One for each row of the table; NULL where its flag was not given. */
    size_t count;     /* Of those rows. */
    GPtrArray *texts; /* That the parser's entries point to. */
};

/* Flags that msprof accepts beside a program, and that have no effect on what it collects. */
static const struct {
    const char *name;
    const char *remedy; /* NULL if there is nothing to say. */
} ignored[] = {
    {"model-execution"},
    {"python-path"},
    {"clear"},
    {"sys-devices", "the --sys-* flags cover the devices of a program"},
    {"sys-period", "use --duration"},
    {"parse", "use 'npuprof export'"},
    {"export", "use 'npuprof export'"},
    {"query", "use 'npuprof report'"},
    {"analyze", "use 'npuprof export'"},
    {"type", "use 'npuprof export --only'"},
    {"summary-format", "summaries are CSV, and 'npuprof report --json' gives JSON"},
    {"iteration-id", "use 'npuprof export --step'"},
    {"model-id", "use 'npuprof export --model'"},
    {"reports", "use 'npuprof export --only'"},
    {"rule", "use 'npuprof export'"},
};

static gboolean ignore_flag(const char *flag, const char *value, G_GNUC_UNUSED void *data,
                            G_GNUC_UNUSED GError **error)
{
    size_t i = 0;
    while (!g_str_equal(flag + 2, ignored[i].name))
        i++;
    if (ignored[i].remedy && !g_str_equal(value, "off"))
        np_log("msprof's %s is ignored: %s", flag, ignored[i].remedy);
    return TRUE;
}

static gboolean refuse_pid(const char *flag, G_GNUC_UNUSED const char *value,
                           G_GNUC_UNUSED void *data, GError **error)
{
    return np_fail(error, NP_ERROR_USAGE, "msprof's %s is not served: use 'npuprof attach PID'",
                   flag);
}

char *np_flag_name(const NpSetting *setting)
{
    return g_strdelimit(g_strdup(np_setting_vendor_name(setting)), "_", '-');
}

gboolean np_flag_exists(const char *name)
{
    for (const NpSetting *setting = np_setting_table; setting->key; setting++) {
        g_autofree char *flag = np_flag_name(setting);
        if (setting->traits & NP_SETTING_FLAG && g_str_equal(flag, name))
            return TRUE;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(ignored); i++)
        if (g_str_equal(ignored[i].name, name))
            return TRUE;
    return g_str_equal(name, "task-trace");
}

static char *keep(NpFlags *flags, char *text)
{
    g_ptr_array_add(flags->texts, text);
    return text;
}

static char *placeholder(const NpSetting *setting)
{
    switch (setting->type) {
    case NP_SETTING_SWITCH:
        return g_strdup("on|off");
    case NP_SETTING_CHOICE:
        return g_strdelimit(g_strdup(setting->choices), " ", '|');
    case NP_SETTING_LIST:
        return g_strdelimit(g_strdup(setting->choices ? setting->choices : "NAME ..."), " ", ',');
    case NP_SETTING_NUMBER:
        return g_ascii_strup(setting->unit ? setting->unit : "N", -1);
    case NP_SETTING_SIZE:
        return g_strdup("SIZE");
    case NP_SETTING_PATH:
        return g_strdup("DIR");
    default:
        return g_strdup("TEXT");
    }
}

static void add_entry(GOptionContext *options, GOptionEntry entry)
{
    g_option_context_add_main_entries(options, (GOptionEntry[]){entry, {NULL}}, NULL);
}

static void add_setting(NpFlags *flags, GOptionContext *options, const NpSetting *setting)
{
    bool has_default = *setting->initial && !g_str_equal(setting->initial, "0");
    char *help = g_strconcat(setting->help, has_default ? " [" : NULL, setting->initial, "]", NULL);
    add_entry(options, (GOptionEntry){
                           .long_name = keep(flags, np_flag_name(setting)),
                           .short_name = setting->type == NP_SETTING_PATH ? 'o' : 0,
                           .arg = G_OPTION_ARG_FILENAME, /* The bytes, whatever the locale. */
                           .arg_data = &flags->values[setting - np_setting_table],
                           .description = keep(flags, help),
                           .arg_description = keep(flags, placeholder(setting)),
                       });
}

static bool has_entry(const GOptionEntry *entries, const char *name)
{
    for (; entries && entries->long_name; entries++)
        if (g_str_equal(entries->long_name, name))
            return true;
    return false;
}

NpFlags *np_flags_new(GOptionContext *options)
{
    return np_flags_new_beside(options, NULL);
}

NpFlags *np_flags_new_beside(GOptionContext *options, const GOptionEntry *own)
{
    NpFlags *flags = g_new0(NpFlags, 1);
    while (np_setting_table[flags->count].key)
        flags->count++;
    flags->values = g_new0(char *, flags->count);
    flags->texts = g_ptr_array_new_with_free_func(g_free);

    add_entry(options, (GOptionEntry){"config", 0, 0, G_OPTION_ARG_FILENAME, &flags->config_file,
                                      "Read settings from this file too", "INI"});
    const NpSetting *output = np_setting_find("output.dir");
    add_setting(flags, options, output);
    for (const NpSetting *setting = np_setting_table; setting->key; setting++)
        if (setting->traits & NP_SETTING_FLAG && setting != output)
            add_setting(flags, options, setting);
    add_entry(options, (GOptionEntry){"task-trace", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME,
                                      &flags->task_trace});
    for (size_t i = 0; i < G_N_ELEMENTS(ignored); i++)
        if (!has_entry(own, ignored[i].name))
            add_entry(options, (GOptionEntry){ignored[i].name, 0,
                                              G_OPTION_FLAG_HIDDEN | G_OPTION_FLAG_FILENAME,
                                              G_OPTION_ARG_CALLBACK, (void *)ignore_flag});
    add_entry(options, (GOptionEntry){"pid", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_CALLBACK,
                                      (void *)refuse_pid});
    return flags;
}

void np_flags_free(NpFlags *flags)
{
    for (size_t i = 0; i < flags->count; i++)
        g_free(flags->values[i]);
    g_free(flags->values);
    g_free(flags->config_file);
    g_free(flags->task_trace);
    g_ptr_array_unref(flags->texts);
    g_free(flags);
}

static gboolean apply_flag(NpSettings *settings, const NpSetting *setting, const char *value,
                           GError **error)
{
    if (!value)
        return TRUE;
    g_autoptr(GError) fault = NULL;
    g_autofree char *text = np_setting_parse(setting, value, &fault);
    g_autofree char *name = np_flag_name(setting);
    return text ? np_settings_request(settings, setting, text, NP_FLAG_ORIGIN, error)
                : np_fail(error, NP_ERROR_USAGE, "--%s: %s", name, fault->message);
}

/* Backwards, since a switch precedes the options that turn it on, and must overrule them. */
static gboolean apply_flags(const NpFlags *flags, NpSettings *settings, GError **error)
{
    if (!apply_flag(settings, np_setting_find("collect.task_time"), flags->task_trace, error))
        return FALSE;
    for (size_t i = flags->count; i-- > 0;)
        if (!apply_flag(settings, &np_setting_table[i], flags->values[i], error))
            return FALSE;
    if (np_settings_flag(settings, "collect.mstx_domain_include") &&
        np_settings_flag(settings, "collect.mstx_domain_exclude"))
        return np_fail(error, NP_ERROR_USAGE,
                       "mstx domains can be either included or excluded, not both");
    g_autoptr(GError) fault = NULL;
    return np_vocabulary_check(settings, &fault) ||
           np_fail(error, NP_ERROR_USAGE, "%s", fault->message);
}

NpSettings *np_flags_settings(const NpFlags *flags, GError **error)
{
    g_autoptr(NpSettings) settings = np_vocabulary_load_settings(flags->config_file, error);
    if (!settings || !np_settings_apply_environment(settings, error) ||
        !apply_flags(flags, settings, error))
        return NULL;
    return g_steal_pointer(&settings);
}

GStrv np_flags_pass_config(const NpFlags *flags, GStrv environment)
{
    const char *file = flags->config_file ? flags->config_file : g_getenv("NPUPROF_CONFIG");
    if (!file || !*file)
        return environment;
    /* The program may change its folder before it reads the file. */
    g_autofree char *absolute = g_canonicalize_filename(file, NULL);
    return g_environ_setenv(environment, "NPUPROF_CONFIG", absolute, TRUE);
}
