#include "report/terminal/terminal.h"

#include "report/terminal/columns.h"

#define INDENT 2
#define WIDEST_BAR 72

typedef struct {
    NpDisplay display;
    NpScreen screen;
} Terminal;

static NpScreen *screen_of(NpDisplay *display)
{
    return &((Terminal *)display)->screen;
}

static void show_words(NpDisplay *display, NpStyle style, const char *text)
{
    np_screen_words(screen_of(display), style, INDENT, "%s", text);
}

static void end_line(NpDisplay *display)
{
    np_screen_end_line(screen_of(display));
}

static void show_grid(NpDisplay *display, const NpGrid *grid)
{
    np_screen_grid(screen_of(display), grid);
}

static void show_bar(NpScreen *screen, const NpPortion *portions, size_t count)
{
    int width = MIN(screen->width - INDENT, WIDEST_BAR), drawn = 0;
    double so_far = 0;
    np_screen_field(screen, NP_STYLE_PLAIN, "", INDENT, false);
    for (const NpPortion *portion = portions; portion < portions + count; portion++) {
        g_autoptr(GString) blocks = g_string_new(NULL);
        for (so_far += portion->share; drawn < width && drawn + 0.5 < width * so_far; drawn++)
            g_string_append(blocks, screen->unicode ? portion->block : portion->ascii);
        np_screen_words(screen, portion->style, INDENT, "%s", blocks->str);
    }
    np_screen_end_line(screen);
}

static void show_portions(NpDisplay *display, const NpPortion *portions, size_t count)
{
    NpScreen *screen = screen_of(display);
    show_bar(screen, portions, count);
    for (const NpPortion *portion = portions; portion < portions + count; portion++) {
        int needed = INDENT + 2 + (int)strlen(portion->label);
        if (portion > portions && screen->column + needed > screen->width)
            np_screen_end_line(screen);
        np_screen_words(screen, portion->style, 0, "  %s",
                        screen->unicode ? portion->block : portion->ascii);
        np_screen_words(screen, NP_STYLE_PLAIN, 2 * INDENT, " %s", portion->label);
    }
    np_screen_end_line(screen);
}

static Terminal terminal_new(void)
{
    static const NpDisplayOps ops = {show_words, end_line, show_grid, show_portions};
    return (Terminal){{&ops}, np_screen()};
}

static gboolean print_and_clear(Terminal *terminal, GError **error)
{
    g_auto(NpScreen) screen = terminal->screen;
    return np_print(screen.text->str + strspn(screen.text->str, "\n"), error);
}

gboolean np_print_report(const NpReport *report, const NpShowOptions *options, GError **error)
{
    Terminal terminal = terminal_new();
    np_show_report(&terminal.display, report, options);
    return print_and_clear(&terminal, error);
}

gboolean np_print_comparison(const NpComparison *comparison, const NpShowOptions *options,
                             GError **error)
{
    Terminal terminal = terminal_new();
    np_show_comparison(&terminal.display, comparison, options);
    return print_and_clear(&terminal, error);
}
