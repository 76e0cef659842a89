#include "cli/command.h"

#include <stdbool.h>

#include "base/error.h"
#include "base/log.h"

GOptionContext *np_command_options(const NpCommand *command, const GOptionEntry *entries)
{
    GOptionContext *context = g_option_context_new(command->arguments);
    g_autofree char *example = g_strdup_printf("Example:\n  %s\n", command->example);
    g_option_context_set_summary(context, command->summary);
    g_option_context_set_description(context, example);
    if (entries)
        g_option_context_add_main_entries(context, entries, NULL);
    return context;
}

/* The value that argv[i] gives to the flag, or NULL. */
static const char *value_at(const GOptionEntry *entry, char **argv, int i)
{
    g_autofree char *flag = g_strconcat("--", entry->long_name, NULL);
    const char letter[] = {'-', entry->short_name, '\0'};
    if (g_str_equal(argv[i], flag) || (entry->short_name && g_str_equal(argv[i], letter)))
        return argv[i + 1];
    bool is_joined = g_str_has_prefix(argv[i], flag) && argv[i][strlen(flag)] == '=';
    return is_joined ? argv[i] + strlen(flag) + 1 : NULL;
}

gboolean np_refuse_conflicts(const GOptionEntry *entries, int argc, char **argv, GError **error)
{
    for (const GOptionEntry *entry = entries; entry && entry->long_name; entry++) {
        if (entry->arg == G_OPTION_ARG_NONE || entry->arg == G_OPTION_ARG_STRING_ARRAY ||
            entry->arg == G_OPTION_ARG_FILENAME_ARRAY)
            continue;
        const char *first = NULL;
        for (int i = 1; i < argc && !g_str_equal(argv[i], "--"); i++) {
            const char *value = value_at(entry, argv, i);
            if (first && value && !g_str_equal(first, value))
                return np_fail(error, NP_ERROR_USAGE,
                               "--%s takes one value, but got both '%s' and '%s'", entry->long_name,
                               first, value);
            first = first ? first : value;
        }
    }
    return TRUE;
}

int np_command_misused(const NpCommand *command, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *complaint = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    np_log("%s; see 'npuprof %s --help'", complaint, command->name);
    return NP_EXIT_USAGE;
}

int np_command_fail(const NpCommand *command, const GError *error)
{
    if (error->domain == G_OPTION_ERROR || g_error_matches(error, NP_ERROR, NP_ERROR_USAGE))
        return np_command_misused(command, "%s", error->message);
    np_log("%s", error->message);
    return NP_EXIT_FAILED;
}
