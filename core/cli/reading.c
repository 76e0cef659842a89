#include "cli/reading.h"

#include <malloc.h>

#include "base/error.h"
#include "config/settings.h"

static gboolean find_plugins(NpReading *reading, GError **error)
{
    g_autoptr(NpSettings) settings = np_settings_load(reading->config, error);
    if (!settings)
        return FALSE;
    reading->options.plugins = np_registry_new(np_settings_text(settings, "plugins.path"));
    reading->options.fallback = reading->fallback =
        g_strdup(np_settings_text(settings, "soc.fallback"));
    reading->options.pass_table = reading->pass_table;
    return TRUE;
}

gboolean np_reading_parse(NpReading *reading, const NpCommand *command, const GOptionEntry *own,
                          int argc, char **argv, GError **error)
{
    *reading = (NpReading){.view.top = NP_DEFAULT_TOP, .options.rank = NP_ALL_RANKS};
    const GOptionEntry entries[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &reading->json, "Print the result as JSON"},
        {"top", 0, 0, G_OPTION_ARG_INT, &reading->view.top,
         "Show this many operators [" G_STRINGIFY(NP_DEFAULT_TOP) "]", "N"},
        {"by", 0, 0, G_OPTION_ARG_STRING, &reading->by, "How to group operators [type]",
         "type|name"},
        {"rank", 0, 0, G_OPTION_ARG_INT, &reading->options.rank, "Only the capture of this rank",
         "N"},
        {"pass-table", 0, 0, G_OPTION_ARG_FILENAME, &reading->pass_table,
         "For operator dumps that do not record their events", "INI"},
        {"config", 0, 0, G_OPTION_ARG_FILENAME, &reading->config, "Settings, for the plugins' path",
         "INI"},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &reading->paths},
        {NULL},
    };
    g_autoptr(GOptionContext) context = np_command_options(command, own);
    g_option_context_add_main_entries(context, entries, NULL);
    if (!g_option_context_parse(context, &argc, &argv, error))
        return FALSE;
    reading->view.by_name = g_strcmp0(reading->by, "name") == 0;
    if (reading->by && !reading->view.by_name && !g_str_equal(reading->by, "type"))
        return np_fail(error, NP_ERROR_USAGE, "--by takes type or name, not '%s'", reading->by);
    if (reading->view.top < 1 || reading->options.rank < NP_ALL_RANKS)
        return np_fail(error, NP_ERROR_USAGE, "--top takes a number from 1, and --rank one from 0");
    if (!reading->paths)
        return np_fail(error, NP_ERROR_USAGE, "name what to read: %s", command->arguments);
    /* Left to itself, malloc raises this after one capture, and the next then takes more memory. */
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
    return find_plugins(reading, error);
}

void np_reading_clear(NpReading *reading)
{
    g_clear_pointer(&reading->options.plugins, np_registry_free);
    g_strfreev(reading->paths);
    g_free(reading->by);
    g_free(reading->config);
    g_free(reading->fallback);
    g_free(reading->pass_table);
}

/* json-c leaves the control characters U+0080 to U+009F as they are, and some terminals obey them.
 */
gboolean np_print_json(json_object *result, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (const char *at = np_json_print(result, true); *at; at++) {
        if ((uint8_t)at[0] == 0xC2 && ((uint8_t)at[1] & 0xE0) == 0x80)
            g_string_append_printf(text, "\\u%04x", (uint8_t) * ++at);
        else
            g_string_append_c(text, *at);
    }
    return np_print(g_string_append_c(text, '\n')->str, error);
}
