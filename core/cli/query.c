#include "query/query.h"

#include "archive/inputs.h"
#include "base/error.h"
#include "cli/command.h"
#include "cli/selection-flags.h"
#include "config/settings.h"

typedef struct {
    GStrv paths;
    char *sql, *config, *pass_table;
    gboolean csv, json, tables;
    NpSelectionFlags selection;
} QueryArguments;

static void arguments_clear(QueryArguments *arguments)
{
    g_strfreev(arguments->paths);
    g_free(arguments->sql);
    g_free(arguments->config);
    g_free(arguments->pass_table);
    np_selection_flags_clear(&arguments->selection);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(QueryArguments, arguments_clear)

static gboolean parse(int argc, char **argv, QueryArguments *arguments, NpQueryOptions *options,
                      GError **error)
{
    const GOptionEntry entries[] = {
        {"tables", 0, 0, G_OPTION_ARG_NONE, &arguments->tables,
         "List the input's tables and their columns, in place of SQL"},
        {"csv", 0, 0, G_OPTION_ARG_NONE, &arguments->csv, "Print the rows as CSV"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &arguments->json, "Print the rows as JSON"},
        {"pass-table", 0, 0, G_OPTION_ARG_FILENAME, &arguments->pass_table,
         "For operator dumps that do not record their events", "INI"},
        {"config", 0, 0, G_OPTION_ARG_FILENAME, &arguments->config,
         "Settings, for the plugins' path", "INI"},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &arguments->paths},
        {NULL},
    };
    g_autoptr(GOptionContext) context = np_command_options(&np_command_query, entries);
    if (!np_selection_flags_add(&arguments->selection, context, false, argc, argv, error) ||
        !np_refuse_conflicts(entries, argc, argv, error) ||
        !g_option_context_parse(context, &argc, &argv, error) ||
        !np_selection_flags_parse(&arguments->selection, &options->selection, error))
        return FALSE;
    if (arguments->json && arguments->csv)
        return np_fail(error, NP_ERROR_USAGE, "choose one of --json and --csv");
    guint count = arguments->paths ? g_strv_length(arguments->paths) : 0;
    if (count < (arguments->tables ? 1 : 2))
        return np_fail(error, NP_ERROR_USAGE, "name what to read, and then give SQL or --tables");
    if (!arguments->tables)
        arguments->sql = g_steal_pointer(&arguments->paths[count - 1]);
    options->form = arguments->csv    ? NP_RESULT_CSV
                    : arguments->json ? NP_RESULT_JSON
                                      : NP_RESULT_TEXT;
    return TRUE;
}

static int run(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_auto(QueryArguments) arguments = {0};
    NpQueryOptions options = {0};
    if (!parse(argc, argv, &arguments, &options, &error))
        return np_command_fail(&np_command_query, error);
    g_autoptr(NpSettings) settings = np_settings_load(arguments.config, &error);
    if (!settings || !np_unpack_inputs(arguments.paths, &error))
        return np_command_fail(&np_command_query, error);
    g_autoptr(NpRegistry) plugins = np_registry_of(settings);
    options.reader = (NpOperatorReaderOptions){plugins, np_settings_text(settings, "soc.fallback"),
                                               arguments.pass_table};
    bool complete = true;
    if (!np_query((const char *const *)arguments.paths, arguments.sql, &options, &complete, &error))
        return np_command_fail(&np_command_query, error);
    return complete ? NP_EXIT_OK : NP_EXIT_INCOMPLETE;
}

const NpCommand np_command_query = {
    .name = "query",
    .arguments = "CAPTURE... SQL",
    .summary = "Answer a question in SQL over a capture's tables, with no export",
    .example = "npuprof query profiles 'SELECT type, sum(duration_ns) FROM operators GROUP BY 1'",
    .run = run,
};
