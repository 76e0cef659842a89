#include "cli/command.h"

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
