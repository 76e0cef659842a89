/*
 * `npuprof complete WORD...`, for the shells' completion. The words are the command line after the
 * program's name, up to the one that is being typed. The first line printed is "words", "files" or
 * "folders", and after "words" come the candidates. For --flag=VALUE they replace only the value.
 *
 * Flags and their values are read from each command's --help, so a new command needs nothing here.
 */
#include "cli/complete.h"

#include "base/paths.h"
#include "base/strv.h"
#include "config/trust.h"
#include "operator/metric.h"
#include "plugin/registry.h"

#include <npuprof/sim/chip.h>
#include <npuprof/symbols.h>
#include <stdio.h>
#include <string.h>

/* "  -o, --output=DIR   What it is for", whose description may go on in further indented lines. */
#define FLAG_PATTERN "^  (?:(-.), )?(--[\\w-]+)(?:=(\\S+))?(.*(?:\\n {4,}.*)*)"

/* "a, b or c" and "a,b,c". */
#define SERIES_PATTERN "[a-z_-]+(?:,\\s*[a-z_-]+)+(?:\\s+or\\s+[a-z_-]+)?"

typedef struct {
    char *letter, *name, *placeholder, *description; /* Each is empty where the flag has none. */
} Flag;

static void flag_clear(void *data)
{
    Flag *flag = data;
    g_free(flag->letter);
    g_free(flag->name);
    g_free(flag->placeholder);
    g_free(flag->description);
}

/* GLib prints a parser's help and exits, and has no other way to list its flags. */
static GArray *read_flags(const char *command, const char *config_file)
{
    GArray *flags = g_array_new(FALSE, FALSE, sizeof(Flag));
    g_array_set_clear_func(flags, flag_clear);
    g_autofree char *help = NULL;
    g_auto(GStrv) environment = g_get_environ();
    if (config_file)
        environment = g_environ_setenv(environment, "NPUPROF_CONFIG", config_file, TRUE);
    const char *argv[] = {"/proc/self/exe", command, "--help", NULL};
    if (!g_spawn_sync(NULL, (char **)argv, environment, G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL,
                      &help, NULL, NULL, NULL))
        return flags;
    g_autoptr(GRegex) pattern = g_regex_new(FLAG_PATTERN, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(pattern, help, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        Flag flag = {g_match_info_fetch(match, 1), g_match_info_fetch(match, 2),
                     g_match_info_fetch(match, 3), g_match_info_fetch(match, 4)};
        g_array_append_val(flags, flag);
    }
    return flags;
}

/* The flag that a word names, if it takes a value. */
static const Flag *flag_with_value(const GArray *flags, const char *word)
{
    g_autofree char *name = g_strndup(word, strcspn(word, "="));
    for (guint i = 0; *name && i < flags->len; i++) {
        const Flag *flag = &g_array_index(flags, Flag, i);
        if (*flag->placeholder &&
            (g_str_equal(name, flag->name) || g_str_equal(name, flag->letter)))
            return flag;
    }
    return NULL;
}

/* A word such as LIST or I/N stands for something, and is not typed as it is. */
static bool is_literal(const char *word)
{
    return strpbrk(word, G_CSET_a_2_z) || (*word && !word[strspn(word, G_CSET_DIGITS)]);
}

static void add_literals(GPtrArray *values, const char *text)
{
    g_auto(GStrv) words = g_strsplit_set(text, "|, \n", -1);
    for (char **word = words; *word; word++)
        if (is_literal(*word))
            np_strv_add(values, *word);
}

static void add_series(GPtrArray *values, const char *description)
{
    g_autoptr(GRegex) pattern = g_regex_new(SERIES_PATTERN, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(pattern, description, 0, &match))
        return;
    g_autofree char *series = g_match_info_fetch(match, 0);
    g_auto(GStrv) halves = g_regex_split_simple("\\sor\\s", series, G_REGEX_RAW, 0);
    for (char **half = halves; *half; half++)
        add_literals(values, *half);
}

/* The parts of the chip's model, each by the first of its names. */
static void add_simulated_parts(GPtrArray *values, const NpPlugin *plugin)
{
    /* A model links to the simulated driver, and must not get a real one. */
    g_autofree char *driver = np_installed_path("lib/npuprof/sim/libascend_hal.so");
    g_autofree char *path = np_plugin_file(plugin, NP_MODEL_SUFFIX);
    void *library =
        np_check_trusted(path, NULL) && dlopen(driver, RTLD_LAZY) ? dlopen(path, RTLD_LAZY) : NULL;
    const npuprof_sim_chip *chip =
        library ? npuprof_symbol_find(library, "npuprof_sim_chip_model") : NULL;
    if (!chip || chip->abi_version != NPUPROF_SIM_ABI_VERSION)
        return;
    for (const npuprof_sim_part *part = chip->parts; part && part->patterns; part++)
        g_ptr_array_add(values, g_strndup(part->patterns, strcspn(part->patterns, " ")));
}

static void add_metric_groups(GPtrArray *values, const NpPlugin *plugin)
{
    g_auto(GStrv) groups = np_plugin_list(plugin, "soc", "metric_groups");
    if (groups)
        np_strv_addv(values, (const char *const *)groups);
}

static void add_operator_metrics(GPtrArray *values, const NpPlugin *plugin)
{
    g_auto(GStrv) tables = np_plugin_list(plugin, "metrics", "default");
    if (!tables)
        return;
    np_strv_addv(values, (const char *const *)tables);
    np_strv_add(values, NP_METRIC_DEFAULT, NP_METRIC_ROOFLINE, NP_METRIC_BASIC_INFO,
                NP_METRIC_KERNEL_SCALE, NP_METRIC_PC_SAMPLING, NP_METRIC_PIPE_TIMELINE,
                NP_METRIC_HCCS);
}

static void add_plugin_name(GPtrArray *values, const NpPlugin *plugin)
{
    np_strv_add(values, np_plugin_name(plugin));
}

/* The placeholders whose values the plugins know. */
static const struct {
    const char *placeholder;
    void (*add)(GPtrArray *values, const NpPlugin *plugin);
} of_plugins[] = {
    {"SOC", add_simulated_parts},
    {"GROUP", add_metric_groups},
    {"METRIC,...", add_operator_metrics},
    {"PLUGIN", add_plugin_name},
};

static void add_plugins_values(GPtrArray *values, const char *placeholder, const char *config_file)
{
    g_autoptr(NpSettings) settings = np_settings_load_plugin_path(config_file);
    g_autoptr(NpRegistry) registry = np_registry_of(settings);
    for (size_t i = 0; i < G_N_ELEMENTS(of_plugins); i++)
        for (NpPlugin *const *plugin = np_registry_all(registry); *plugin; plugin++)
            if (g_str_equal(placeholder, of_plugins[i].placeholder))
                of_plugins[i].add(values, *plugin);
}

/* Prints each that begins with `typed` once. In a list, only the last item is completed. */
static void print_words(const GPtrArray *words, const char *typed, bool is_list)
{
    const char *comma = is_list ? strrchr(typed, ',') : NULL;
    int kept = comma ? (int)(comma + 1 - typed) : 0;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    puts("words");
    for (guint i = 0; i < words->len; i++)
        if (g_str_has_prefix(words->pdata[i], typed + kept) &&
            g_hash_table_add(seen, words->pdata[i]))
            printf("%.*s%s\n", kept, typed, (const char *)words->pdata[i]);
}

static void complete_value(const Flag *flag, const char *typed, const char *config_file)
{
    static const char *const files[] = {"FILE", "INI", "COMMAND", NULL};
    const char *placeholder = flag->placeholder;
    if (g_str_equal(placeholder, "DIR")) {
        puts("folders");
        return;
    }
    if (g_strv_contains(files, placeholder) ||
        (g_str_equal(placeholder, "PLUGIN") && strpbrk(typed, "./"))) {
        puts("files");
        return;
    }
    g_autoptr(GPtrArray) values = np_strv_new();
    if (strpbrk(placeholder, "|,"))
        add_literals(values, placeholder);
    if (g_str_equal(placeholder, "WHAT") || g_str_equal(placeholder, "LIST"))
        add_series(values, flag->description);
    add_plugins_values(values, placeholder, config_file);
    print_words(values, typed, strchr(placeholder, ',') || g_str_equal(placeholder, "LIST"));
}

static const char *find_config_file(char *const *words, guint last)
{
    const char *file = NULL;
    for (guint i = 1; i < last; i++) {
        if (g_str_has_prefix(words[i], "--config="))
            file = strchr(words[i], '=') + 1;
        else if (g_str_equal(words[i - 1], "--config"))
            file = words[i];
    }
    return file;
}

static void complete_argument(const NpCommand *command, char *const *words, guint last)
{
    const char *typed = words[last], *config_file = find_config_file(words, last);
    g_autoptr(GArray) flags = read_flags(command->name, config_file);
    /* What follows the name of a program is that program's. */
    bool takes_program = g_str_has_prefix(command->arguments, "-- ");
    const Flag *awaited = NULL;
    for (guint i = 1; i < last; i++) {
        if (!awaited && (g_str_equal(words[i], "--") || (takes_program && *words[i] != '-'))) {
            puts("files");
            return;
        }
        awaited = awaited || strchr(words[i], '=') ? NULL : flag_with_value(flags, words[i]);
    }
    const Flag *joined = strchr(typed, '=') ? flag_with_value(flags, typed) : NULL;
    if (awaited || joined) {
        complete_value(awaited ? awaited : joined, awaited ? typed : strchr(typed, '=') + 1,
                       config_file);
    } else if (*typed == '-') {
        g_autoptr(GPtrArray) names = g_ptr_array_new();
        for (guint i = 0; i < flags->len; i++)
            g_ptr_array_add(names, g_array_index(flags, Flag, i).name);
        print_words(names, typed, false);
    } else {
        puts("files");
    }
}

/* Bash makes three words of --flag=value, and two of --flag=. */
static GStrv join_assignments(char *const *words)
{
    g_autoptr(GPtrArray) joined = np_strv_new();
    for (char *const *word = words; *word; word++) {
        if (!g_str_has_prefix(*word, "--") || g_strcmp0(word[1], "=") != 0) {
            np_strv_add(joined, *word);
            continue;
        }
        g_ptr_array_add(joined, g_strconcat(*word, "=", word[2], NULL));
        word += word[2] ? 2 : 1;
    }
    return np_strv_end(joined);
}

void np_complete(const NpCommand *const *commands, char *const *typed)
{
    g_auto(GStrv) words = join_assignments(typed);
    guint count = g_strv_length(words);
    g_autoptr(GPtrArray) names = np_strv_new();
    for (const NpCommand *const *command = commands; *command; command++) {
        if (count > 1 && g_str_equal(words[0], (*command)->name)) {
            complete_argument(*command, words, count - 1);
            return;
        }
        np_strv_add(names, (*command)->name);
    }
    if (count <= 1)
        np_strv_add(names, "help", "--help", "--version");
    else if (count > 2 || !g_str_equal(words[0], "help"))
        g_ptr_array_set_size(names, 0);
    print_words(names, count ? words[count - 1] : "", false);
}
