#include "cli/flags.h"

#include "base/error.h"
#include "base/log.h"
#include "cli/help.h"
#include "config/vendor.h"
#include "plugin/vocabulary.h"

#include <string.h>

#define COMMON_HEADING "Common options"
#define RARE_HEADING "Other options"

struct NpFlags {
    char *config_file;
    char *task_trace;
    const NpSetting *rows;
    char **values;    /* One for each row; NULL where its flag was not given. */
    GPtrArray *texts; /* The texts that the parser's entries point to. */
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

static const NpSetting *rows_under(const char *config_file)
{
    g_autoptr(NpSettings) settings = np_settings_load_plugin_path(config_file);
    return np_settings_rows(settings);
}

gboolean np_flag_exists(const char *name)
{
    for (const NpSetting *setting = rows_under(NULL); setting->key; setting++) {
        g_autofree char *flag = np_setting_flag(setting);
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
    if (setting->placeholder)
        return g_strdup(setting->placeholder);
    switch (setting->type) {
    case NP_SETTING_SWITCH:
        return g_strdup("on|off");
    case NP_SETTING_CHOICE:
        return g_strdelimit(g_strdup(setting->choices), " ", '|');
    case NP_SETTING_LIST:
        return g_strdelimit(g_strdup(setting->choices ? setting->choices : "NAME ..."), " ", ',');
    case NP_SETTING_NUMBER:
        return g_ascii_strup(!setting->unit                    ? "N"
                             : g_str_equal(setting->unit, "s") ? "seconds"
                                                               : setting->unit,
                             -1);
    case NP_SETTING_SIZE:
        return g_strdup("SIZE");
    case NP_SETTING_PATH:
        return g_strdup("DIR");
    case NP_SETTING_FILE:
        return g_strdup("FILE");
    default:
        return g_strdup("TEXT");
    }
}

static GOptionEntry entry_of(NpFlags *flags, const NpSetting *setting)
{
    bool has_default = *setting->initial && !g_str_equal(setting->initial, "0");
    char *help = g_strconcat(setting->help, has_default ? " [" : NULL, setting->initial, "]", NULL);
    return (GOptionEntry){
        .long_name = keep(flags, np_setting_flag(setting)),
        .short_name = g_str_equal(setting->key, "output.dir") ? 'o' : 0,
        .arg = G_OPTION_ARG_FILENAME, /* This type keeps the bytes, whatever the locale. */
        .arg_data = &flags->values[setting - flags->rows],
        .description = keep(flags, help),
        .arg_description = keep(flags, placeholder(setting)),
    };
}

static NpFlags *flags_new(const NpSetting *rows)
{
    size_t count = 0;
    while (rows[count].key)
        count++;
    NpFlags *flags = g_new(NpFlags, 1);
    *flags = (NpFlags){.rows = rows,
                       .values = g_new0(char *, count),
                       .texts = g_ptr_array_new_with_free_func(g_free)};
    return flags;
}

NpFlags *np_flags_new_for_op(GOptionContext *options)
{
    NpFlags *flags = flags_new(np_core_settings);
    for (const NpSetting *setting = flags->rows; setting->key; setting++)
        if (setting->traits & NP_SETTING_OP_FLAG)
            g_option_context_add_main_entries(
                options, (GOptionEntry[]){entry_of(flags, setting), {NULL}}, NULL);
    return flags;
}

static bool takes_value(const GOptionEntry *own, const char *word)
{
    for (; own && own->long_name; own++)
        if (own->arg == G_OPTION_ARG_NONE &&
            (word[1] == '-' ? g_str_equal(word + 2, own->long_name) : word[1] == own->short_name))
            return false;
    return !strchr(word, '=') && !g_str_equal(word, "--help") && !g_str_equal(word, "-h");
}

/* Finds --config without the parser, whose flags depend on the plugins that this file names. */
static const char *find_config_file(GOptionContext *options, const GOptionEntry *own,
                                    char *const *argv)
{
    static const char joined[] = "--config=";
    const char *file = NULL;
    for (char *const *word = argv + 1; *word && !g_str_equal(*word, "--"); word++) {
        if (**word != '-' && g_option_context_get_strict_posix(options))
            break;
        if (g_str_has_prefix(*word, joined))
            file = *word + strlen(joined);
        else if (g_str_equal(*word, "--config"))
            file = word[1];
        if (**word == '-' && word[1] && takes_value(own, *word))
            word++;
    }
    return file;
}

static void add_own(NpHelp *help, const GOptionEntry *own, bool rare)
{
    for (; own && own->long_name; own++)
        if (!!(own->flags & NP_OPTION_RARE) == rare)
            np_help_add(help, rare ? RARE_HEADING : COMMON_HEADING, *own);
}

static bool is_own(const GOptionEntry *own, const NpSetting *setting)
{
    g_autofree char *name = np_setting_flag(setting);
    while (own && own->long_name && !g_str_equal(own->long_name, name))
        own++;
    return own && own->long_name;
}

/* A setting that has the name of one of the command's own flags is left to INI files. */
static void add_settings(NpFlags *flags, NpHelp *help, const GOptionEntry *own, bool common)
{
    const NpSetting *output = np_setting_among(flags->rows, "output.dir");
    if (common)
        np_help_add(help, COMMON_HEADING, entry_of(flags, output));
    const char *heading = NULL;
    for (const NpSetting *setting = flags->rows; setting->key; setting++) {
        /* A core's row after the plugins' does not belong under their heading. */
        if (setting > flags->rows && setting[-1].plugin)
            heading = RARE_HEADING;
        heading = setting->heading ? setting->heading : heading;
        if (setting->traits & NP_SETTING_FLAG && !is_own(own, setting) &&
            !!(setting->traits & NP_SETTING_COMMON) == common)
            np_help_add(help, common ? COMMON_HEADING : heading, entry_of(flags, setting));
    }
}

static void add_unserved(NpFlags *flags, NpHelp *help)
{
    const int hidden = G_OPTION_FLAG_HIDDEN;
    np_help_add(help, RARE_HEADING,
                (GOptionEntry){"task-trace", 0, hidden, G_OPTION_ARG_FILENAME, &flags->task_trace});
    for (size_t i = 0; i < G_N_ELEMENTS(ignored); i++)
        np_help_add(help, RARE_HEADING,
                    (GOptionEntry){ignored[i].name, 0, hidden | G_OPTION_FLAG_FILENAME,
                                   G_OPTION_ARG_CALLBACK, (void *)ignore_flag});
    np_help_add(help, RARE_HEADING,
                (GOptionEntry){"pid", 0, hidden, G_OPTION_ARG_CALLBACK, (void *)refuse_pid});
}

NpFlags *np_flags_new(GOptionContext *options, const GOptionEntry *own, char *const *argv)
{
    NpFlags *flags = flags_new(rows_under(find_config_file(options, own, argv)));
    g_autoptr(NpHelp) help = np_help_new();
    add_settings(flags, help, own, true);
    np_help_add(help, COMMON_HEADING,
                (GOptionEntry){"config", 0, 0, G_OPTION_ARG_FILENAME, &flags->config_file,
                               "Read settings from this file too", "INI"});
    add_own(help, own, false);
    add_settings(flags, help, own, false);
    add_own(help, own, true);
    add_unserved(flags, help);
    np_help_install(help, options);
    return flags;
}

void np_flags_free(NpFlags *flags)
{
    for (size_t i = 0; flags->rows[i].key; i++)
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
    g_autofree char *name = np_setting_flag(setting);
    return text ? np_settings_request(settings, setting, text, NP_FLAG_ORIGIN, error)
                : np_fail(error, NP_ERROR_USAGE, "--%s: %s", name, fault->message);
}

/* The switches come last, since each must overrule the options that turn it on. */
gboolean np_flags_apply(const NpFlags *flags, NpSettings *settings, GError **error)
{
    if (!apply_flag(settings, np_settings_row(settings, "collect.task_time"), flags->task_trace,
                    error))
        return FALSE;
    for (int switches = FALSE; switches <= TRUE; switches++)
        for (size_t i = 0; flags->rows[i].key; i++)
            if ((flags->rows[i].type == NP_SETTING_SWITCH) == switches &&
                !apply_flag(settings, &flags->rows[i], flags->values[i], error))
                return FALSE;
    return TRUE;
}

static gboolean check_combination(const NpSettings *settings, GError **error)
{
    for (const NpSetting *setting = np_settings_rows(settings); setting->key; setting++)
        if (setting->excludes && np_settings_flag(settings, setting->key) &&
            np_settings_flag(settings, setting->excludes))
            return np_fail(error, NP_ERROR_USAGE, "either %s or %s can be set, not both",
                           np_setting_vendor_name(setting), strrchr(setting->excludes, '.') + 1);
    g_autoptr(GError) fault = NULL;
    return np_vocabulary_check(settings, &fault) ||
           np_fail(error, NP_ERROR_USAGE, "%s", fault->message);
}

NpSettings *np_flags_settings(const NpFlags *flags, GError **error)
{
    g_autoptr(NpSettings) settings = np_vocabulary_load_settings(flags->config_file, error);
    if (!settings || !np_settings_apply_environment(settings, error) ||
        !np_flags_apply(flags, settings, error) || !check_combination(settings, error))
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
