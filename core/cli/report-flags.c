#include "cli/report-flags.h"

#include "archive/inputs.h"
#include "base/error.h"
#include "base/log.h"
#include "config/settings.h"
#include "output/interrupt.h"
#include "output/print.h"
#include "report/json.h"

gboolean np_check_file_flag(const char *flag, const char *path, GError **error)
{
    if (path &&
        (!*path || g_str_has_suffix(path, "/") ||
         (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR))))
        return np_fail(error, NP_ERROR_USAGE, "%s takes the name of an ordinary file, not '%s'",
                       flag, path);
    return TRUE;
}

gboolean np_write_result(const char *path, NpResultWriter *write, const void *result,
                         GError **error)
{
    if (!path)
        return TRUE;
    G_GNUC_UNUSED g_autoptr(NpInterruptGuard) guard = np_interrupt_guard_new();
    g_autofree char *parent = g_path_get_dirname(path), *name = g_path_get_basename(path);
    g_autoptr(NpOutputFolder) folder = np_output_folder_new(parent, NULL);
    if (!folder)
        return np_fail(error, NP_ERROR_FAILED,
                       "cannot write %s: its folder cannot be made or written; choose another",
                       path);
    write(np_output_open(folder, name), result);
    if (!np_output_folder_commit(folder, error))
        return FALSE;
    np_log("wrote %s", path);
    return TRUE;
}

static gboolean find_plugins(NpReportFlags *flags, GError **error)
{
    g_autoptr(NpSettings) settings = np_settings_load(flags->config, error);
    if (!settings)
        return FALSE;
    flags->options.plugins = np_registry_of(settings);
    flags->options.fallback = flags->fallback =
        g_strdup(np_settings_text(settings, "soc.fallback"));
    flags->options.pass_table = flags->pass_table;
    return TRUE;
}

static gboolean find_grouping(NpReportFlags *flags, GError **error)
{
    flags->options.by = np_find_grouping(flags->by);
    if (flags->options.by) {
        flags->show.operators = flags->options.by->list;
        return TRUE;
    }
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < NP_GROUPINGS; i++) {
        const char *separator = i + 1 < NP_GROUPINGS ? ", " : " or ";
        g_string_append_printf(names, "%s%s", i > 0 ? separator : "", np_groupings[i].name);
    }
    return np_fail(error, NP_ERROR_USAGE, "--by takes %s, not '%s'", names->str, flags->by);
}

gboolean np_report_flags_parse(NpReportFlags *flags, const NpCommand *command,
                               const GOptionEntry *own, int argc, char **argv, GError **error)
{
    *flags = (NpReportFlags){.show.top = NP_DEFAULT_TOP, .options.rank = NP_ALL_RANKS};
    const GOptionEntry entries[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &flags->json, "Print the result as JSON"},
        {"csv", 0, 0, G_OPTION_ARG_NONE, &flags->csv, "Print the table of operators as CSV"},
        {"html", 0, 0, G_OPTION_ARG_FILENAME, &flags->html, "Also write a self-contained web page",
         "FILE"},
        {"top", 0, 0, G_OPTION_ARG_INT, &flags->show.top,
         "Show this many operators [" G_STRINGIFY(NP_DEFAULT_TOP) "]", "N"},
        {"by", 0, 0, G_OPTION_ARG_STRING, &flags->by,
         "Group operators by type, name, shape, range, module, source, step or stream [type]",
         "WHAT"},
        {"rank", 0, 0, G_OPTION_ARG_INT, &flags->options.rank, "Only the capture of this rank",
         "N"},
        {"pass-table", 0, 0, G_OPTION_ARG_FILENAME, &flags->pass_table,
         "For operator dumps that do not record their events", "INI"},
        {"config", 0, 0, G_OPTION_ARG_FILENAME, &flags->config, "Settings, for the plugins' path",
         "INI"},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags->paths},
        {NULL},
    };
    g_autoptr(GOptionContext) context = np_command_options(command, own);
    g_option_context_add_main_entries(context, entries, NULL);
    if (!np_refuse_conflicts(own, argc, argv, error) ||
        !np_refuse_conflicts(entries, argc, argv, error) ||
        !np_selection_flags_add(&flags->selection, context, false, argc, argv, error) ||
        !g_option_context_parse(context, &argc, &argv, error) ||
        !np_selection_flags_parse(&flags->selection, &flags->options.selection, error) ||
        !np_check_file_flag("--html", flags->html, error))
        return FALSE;
    if (flags->json && flags->csv)
        return np_fail(error, NP_ERROR_USAGE, "choose one of --json and --csv");
    if (flags->by && !find_grouping(flags, error))
        return FALSE;
    if (flags->show.top < 1 || flags->options.rank < NP_ALL_RANKS)
        return np_fail(error, NP_ERROR_USAGE, "--top takes a number from 1, and --rank one from 0");
    if (!flags->paths)
        return np_fail(error, NP_ERROR_USAGE, "name what to read: %s", command->arguments);
    return find_plugins(flags, error) && np_unpack_inputs(flags->paths, error);
}

void np_report_flags_clear(NpReportFlags *flags)
{
    g_clear_pointer(&flags->options.plugins, np_registry_free);
    np_selection_flags_clear(&flags->selection);
    g_strfreev(flags->paths);
    g_free(flags->by);
    g_free(flags->html);
    g_free(flags->config);
    g_free(flags->fallback);
    g_free(flags->pass_table);
}

/* json-c leaves the control characters U+0080 to U+009F as they are, and some terminals obey them.
 */
static gboolean print_json(const NpSchema *schema, const void *result, bool indented,
                           GError **error)
{
    g_autoptr(json_object) json = np_record_to_json(schema, result, false);
    g_autoptr(GString) text = g_string_new(NULL);
    for (const char *at = np_json_print(json, indented); *at; at++) {
        if ((uint8_t)at[0] == 0xC2 && ((uint8_t)at[1] & 0xE0) == 0x80)
            g_string_append_printf(text, "\\u%04x", (uint8_t) * ++at);
        else
            g_string_append_c(text, *at);
    }
    return np_print(g_string_append_c(text, '\n')->str, error);
}

gboolean np_print_json(const NpSchema *schema, const void *result, GError **error)
{
    return print_json(schema, result, true, error);
}

gboolean np_print_json_line(const NpSchema *schema, const void *result, GError **error)
{
    return print_json(schema, result, false, error);
}
