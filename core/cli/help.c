#include "cli/help.h"

#include "base/text.h"

#include <string.h>

enum {
    DESCRIPTION_COLUMN = 36,
    LINE_WIDTH = 100
};

typedef struct {
    const char *heading;
    GOptionEntry entry;
} Line;

struct NpHelp {
    GArray *lines; /* The lines of one heading stand together. */
};

NpHelp *np_help_new(void)
{
    NpHelp *help = g_new(NpHelp, 1);
    help->lines = g_array_new(FALSE, FALSE, sizeof(Line));
    return help;
}

void np_help_free(NpHelp *help)
{
    g_array_unref(help->lines);
    g_free(help);
}

void np_help_add(NpHelp *help, const char *heading, GOptionEntry entry)
{
    for (guint i = 0; i < help->lines->len; i++)
        if (g_str_equal(g_array_index(help->lines, Line, i).entry.long_name, entry.long_name))
            return;
    guint place = help->lines->len;
    while (place && !g_str_equal(g_array_index(help->lines, Line, place - 1).heading, heading))
        place--;
    Line line = {heading, entry};
    g_array_insert_val(help->lines, place ? place : help->lines->len, line);
}

static void append_entry(GString *text, const GOptionEntry *entry)
{
    size_t start = text->len;
    if (entry->short_name)
        g_string_append_printf(text, "  -%c,", entry->short_name);
    g_string_append_printf(text, "%s--%s%s%s", entry->short_name ? " " : "  ", entry->long_name,
                           entry->arg_description ? "=" : "",
                           entry->arg_description ? entry->arg_description : "");
    /* A plugin's help is other people's text. */
    g_autofree char *description = np_text_printable(entry->description);
    g_auto(GStrv) words = g_strsplit(description, " ", -1);
    for (char **word = words; *word; word++) {
        size_t width = text->len - start;
        if (word == words ? width + 2 > DESCRIPTION_COLUMN : width + strlen(*word) >= LINE_WIDTH) {
            start = g_string_append_c(text, '\n')->len;
            width = 0;
        }
        g_string_append_printf(text, "%*s%s", MAX(DESCRIPTION_COLUMN - (int)width, 1), "", *word);
    }
    g_string_append_c(text, '\n');
}

void np_help_install(const NpHelp *help, GOptionContext *options)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const char *heading = NULL;
    for (guint i = 0; i < help->lines->len; i++) {
        const Line *line = &g_array_index(help->lines, Line, i);
        GOptionEntry hidden[] = {line->entry, {NULL}};
        hidden->flags |= G_OPTION_FLAG_HIDDEN;
        g_option_context_add_main_entries(options, hidden, NULL);
        if (line->entry.flags & G_OPTION_FLAG_HIDDEN)
            continue;
        if (g_strcmp0(heading, line->heading) != 0) {
            g_autofree char *printable = np_text_printable(line->heading);
            g_string_append_printf(text, "%s%s:\n", heading ? "\n" : "", printable);
        }
        heading = line->heading;
        append_entry(text, &line->entry);
    }
    g_string_append_printf(text, "\n%s", g_option_context_get_description(options));
    g_option_context_set_description(options, text->str);
}
