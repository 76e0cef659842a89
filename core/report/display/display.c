#include "report/display/display.h"

void np_show_words(NpDisplay *display, NpStyle style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    display->ops->words(display, style, text);
}

void np_show_grid(NpDisplay *display, const NpGrid *grid)
{
    if (grid->styles->len > 0)
        display->ops->grid(display, grid);
}

size_t np_rows_to_show(const NpDisplay *display, size_t count, size_t top)
{
    return display->is_page ? count : MIN(count, top);
}

void np_show_rest(NpDisplay *display, size_t count, size_t shown, bool truncated)
{
    if (count > shown)
        np_show_line(display, NP_STYLE_FAINT, "and %s%zu more; see --top", truncated ? "over " : "",
                     count - shown);
    else if (truncated)
        np_show_line(display, NP_STYLE_FAINT,
                     "Only the largest are listed. The exported summaries have all.");
}
