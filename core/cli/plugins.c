#include "base/error.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/launch.h"
#include "config/settings.h"
#include "conformance/check.h"
#include "plugin/registry.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#define CHECK_CPU_SECONDS 10
#define CHECK_SECONDS 45 /* The limit of one check. It exceeds the kit's limit for a job. */

/* Manifests and plugins' messages are other people's text. */
G_GNUC_PRINTF(1, 2) static void print_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *printable = np_text_printable(g_strchomp(line));
    puts(printable);
}

static void print_detail(const char *label, const char *text)
{
    if (text)
        print_line("    %-9s %s", label, text);
}

static void print_plugin(NpRegistry *registry, NpPlugin *plugin)
{
    static const char *const kinds[] = {[NP_PLUGIN_SOC] = "chip",
                                        [NP_PLUGIN_MODULE] = "module",
                                        [NP_PLUGIN_SETTINGS] = "shared",
                                        [NP_PLUGIN_UNKNOWN] = "-"};
    g_autoptr(GError) error = NULL;
    NpPlugin *winner = np_registry_shadowing(registry, plugin);
    const char *state = winner ? "unused" : np_plugin_load(plugin, &error) ? "ok" : "skipped";
    const char *description = np_plugin_value(plugin, "plugin", "description");
    print_line("%-13s %-7s %-8s %s", np_plugin_name(plugin), kinds[np_plugin_kind(plugin)], state,
               description ? description : "");
    print_detail("reason", error ? error->message : NULL);
    print_detail("hidden by", winner ? np_plugin_manifest_path(winner) : NULL);
    print_detail("serves", np_plugin_value(plugin, "soc", "patterns"));
    print_detail("chip ids", np_plugin_value(plugin, "soc", "chip_ids"));
    print_detail("metrics", np_plugin_value(plugin, "soc", "metric_groups"));
    print_detail("from", np_plugin_manifest_path(plugin));
}

/* `argument` is a name, or the path of a library or a manifest. */
static NpPlugin *find_plugin(NpRegistry *registry, const char *argument, GError **error)
{
    if (g_str_has_suffix(argument, ".so") || g_str_has_suffix(argument, NP_MANIFEST_SUFFIX)) {
        g_autofree char *path = g_canonicalize_filename(argument, NULL);
        *strrchr(path, '.') = '\0';
        g_autofree char *manifest = g_strconcat(path, NP_MANIFEST_SUFFIX, NULL);
        return np_plugin_of_manifest(manifest);
    }
    /* The first of that name, even if it is skipped: that is the one being worked on. */
    for (NpPlugin *const *plugin = np_registry_all(registry); *plugin; plugin++)
        if (strcmp(np_plugin_name(*plugin), argument) == 0)
            return *plugin;
    np_fail(error, NP_ERROR_USAGE, "'%s' is neither a plugin's name nor the path of its .so file",
            argument);
    return NULL;
}

static void print_check(NpCheckOutcome outcome, const char *check, const char *detail,
                        G_GNUC_UNUSED void *data)
{
    static const char *const words[] = {
        [NP_CHECK_PASSED] = "ok", [NP_CHECK_FAILED] = "FAILED", [NP_CHECK_SKIPPED] = "skipped"};
    print_line("%-8s %-18s %s", words[outcome], check, detail);
    fflush(stdout);
}

/* The lines for the running check, made beforehand since a signal handler cannot format them. */
static char crash_line[256], hang_line[256];

static void fail_on_signal(int number)
{
    const char *line = number == SIGPROF || number == SIGALRM ? hang_line : crash_line;
    G_GNUC_UNUSED ssize_t written = write(STDOUT_FILENO, line, strlen(line));
    _exit(NP_EXIT_FAILED);
}

/* A plugin that crashes or never returns fails the check that called it. */
static void begin_check(const char *check)
{
    static const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGPROF, SIGALRM};
    g_autofree char *name = np_text_printable(check);
    g_snprintf(
        crash_line, sizeof crash_line,
        "FAILED   %-18.100s the plugin crashes; run this command in a debugger to see where\n",
        name);
    g_snprintf(hang_line, sizeof hang_line,
               "FAILED   %-18.100s the plugin hangs: a call of it does not return\n", name);
    fflush(stdout);
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        signal(signals[i], fail_on_signal);
    alarm(CHECK_SECONDS);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value = {CHECK_CPU_SECONDS}}, NULL);
}

static int check_plugin(NpRegistry *registry, const char *argument)
{
    g_autoptr(GError) error = NULL;
    NpPlugin *plugin = find_plugin(registry, argument, &error);
    if (!plugin)
        return np_command_fail(&np_command_plugins, error);
    NpChecker checker = {
        .report = print_check, .simulate = np_launch_environment, .begin = begin_check};
    print_line("Checking %s", np_plugin_manifest_path(plugin));
    np_check_plugin(&checker, plugin);
    print_line("%s %s", np_plugin_name(plugin),
               checker.failures ? "does not conform"
               : checker.skips  ? "conforms, as far as it was checked"
                                : "conforms");
    return checker.failures ? NP_EXIT_FAILED : NP_EXIT_OK;
}

static int run(int argc, char **argv)
{
    g_autofree char *config = NULL;
    g_autofree char *check = NULL;
    const GOptionEntry entries[] = {
        {"check", 0, 0, G_OPTION_ARG_FILENAME, &check,
         "Run the conformance kit on a plugin, given by its name or its .so file", "PLUGIN"},
        {"config", 0, 0, G_OPTION_ARG_FILENAME, &config, "Read [plugins] path from this file",
         "INI"},
        {NULL},
    };
    g_autoptr(GOptionContext) options = np_command_options(&np_command_plugins, entries);
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse(options, &argc, &argv, &error))
        return np_command_fail(&np_command_plugins, error);
    if (argc > 1)
        return np_command_misused(&np_command_plugins, "unexpected argument '%s'", argv[1]);
    g_autoptr(NpSettings) settings = np_settings_load(config, &error);
    if (!settings)
        return np_command_fail(&np_command_plugins, error);

    g_autoptr(NpRegistry) registry = np_registry_new(np_settings_text(settings, "plugins.path"));
    if (check)
        return check_plugin(registry, check);
    for (NpPlugin *const *plugin = np_registry_all(registry); *plugin; plugin++)
        print_plugin(registry, *plugin);
    return NP_EXIT_OK;
}

const NpCommand np_command_plugins = {
    .name = "plugins",
    .arguments = "[--check PLUGIN]",
    .summary = "List the plugins, with the reason for any that is skipped, or check one",
    .example = "npuprof plugins --check build/soc-mine.so",
    .run = run,
};
