#include "report/terminal/screen.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "base/text.h"

enum {
    NARROWEST = 30,
    USUAL_WIDTH = 100,
    WIDEST = 160
};

static const char *const escapes[] = {
    [NP_STYLE_HEADING] = "\033[1m",  [NP_STYLE_FAINT] = "\033[2m",
    [NP_STYLE_GOOD] = "\033[32m",    [NP_STYLE_NOTABLE] = "\033[1;33m",
    [NP_STYLE_BAD] = "\033[1;31m",   [NP_STYLE_COMMUNICATION] = "\033[35m",
    [NP_STYLE_BADGE] = "\033[1;31m",
};

static int find_width(void)
{
    const char *wanted = g_getenv("COLUMNS");
    guint64 columns = 0;
    struct winsize size = {0};
    if (wanted && g_ascii_string_to_unsigned(wanted, 10, 1, INT_MAX, &columns, NULL))
        return (int)columns;
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : USUAL_WIDTH;
}

NpScreen np_screen(void)
{
    const char *no_colour = g_getenv("NO_COLOR");
    int width = find_width();
    return (NpScreen){
        .text = g_string_new(NULL),
        .width = CLAMP(width, NARROWEST, WIDEST),
        .colour = isatty(STDOUT_FILENO) && !(no_colour && *no_colour) &&
                  g_strcmp0(g_getenv("TERM"), "dumb") != 0,
        .unicode = g_get_charset(NULL),
    };
}

void np_screen_clear(NpScreen *screen)
{
    g_string_free(screen->text, TRUE);
}

static int width_at(const char *at)
{
    gunichar character = g_utf8_get_char(at);
    return g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
}

static int width_of(const char *text, const char *end)
{
    int width = 0;
    for (; text < end; text = g_utf8_next_char(text))
        width += width_at(text);
    return width;
}

/* The end of the longest start of `text` that fits. */
static const char *fitting_end(const char *text, int width)
{
    for (; *text && width_at(text) <= width; text = g_utf8_next_char(text))
        width -= width_at(text);
    return text;
}

int np_screen_measure(const char *text)
{
    if (np_text_is_plain(text))
        return (int)strlen(text);
    g_autofree char *printable = np_text_printable(text);
    return width_of(printable, strchr(printable, '\0'));
}

static void put(NpScreen *screen, NpStyle style, const char *text, const char *end)
{
    const char *escape = screen->colour && text < end ? escapes[style] : NULL;
    g_string_append_printf(screen->text, "%s%.*s%s", escape ? escape : "", (int)(end - text), text,
                           escape ? "\033[0m" : "");
    screen->column += width_of(text, end);
}

static void pad_to(NpScreen *screen, int column)
{
    for (; screen->column < column; screen->column++)
        g_string_append_c(screen->text, ' ');
}

void np_screen_end_line(NpScreen *screen)
{
    GString *text = screen->text;
    while (text->len > 0 && text->str[text->len - 1] == ' ')
        g_string_truncate(text, text->len - 1);
    g_string_append_c(text, '\n');
    screen->column = 0;
}

/* Where the line must break; within a word only if that has the line to itself. */
static const char *find_break(const NpScreen *screen, const char *text, int indent)
{
    const char *limit = fitting_end(text, screen->width - screen->column);
    if (!*limit)
        return limit;
    for (const char *at = limit; at >= text; at--) {
        bool before_unit = at > text && g_ascii_isdigit(at[-1]);
        if (*at == ' ' && !before_unit)
            return at;
    }
    return screen->column > indent ? text : limit;
}

void np_screen_words(NpScreen *screen, NpStyle style, int indent, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *untrusted = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *printable = np_text_printable(untrusted);
    for (const char *text = printable;;) {
        const char *end = find_break(screen, text, indent);
        put(screen, style, text, end);
        text = end + strspn(end, " ");
        if (!*text)
            return;
        np_screen_end_line(screen);
        pad_to(screen, indent);
    }
}

void np_screen_field(NpScreen *screen, NpStyle style, const char *text, int width,
                     bool to_the_right)
{
    static const char dots[] = "..";
    g_autofree char *printable = np_text_printable(text);
    const char *end = strchr(printable, '\0');
    int length = width_of(printable, end), last_column = screen->column + width;
    if (length <= width) {
        pad_to(screen, to_the_right ? last_column - length : 0);
        put(screen, style, printable, end);
    } else {
        put(screen, style, printable, fitting_end(printable, (width - 1) / 2));
        put(screen, style, dots, dots + strlen(dots));
        const char *tail = end;
        for (int room = last_column - screen->column;
             (room -= width_at(g_utf8_prev_char(tail))) >= 0;)
            tail = g_utf8_prev_char(tail);
        put(screen, style, tail, end);
    }
    pad_to(screen, last_column);
}
