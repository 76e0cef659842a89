#include "report/terminal/columns.h"

enum {
    GAP = 2,
    COMFORTABLE_NAME = 22,
    SHORTEST_NAME = 6
};

/* A column of width 0 is left out. The caller frees them. */
static int *measure(const NpGrid *grid)
{
    int *widths = g_new0(int, grid->column_count);
    for (size_t i = 0; i < grid->column_count; i++) {
        if (grid->columns[i].expendable == NP_GRID_PAGE_ONLY)
            continue;
        widths[i] = np_screen_measure(grid->columns[i].heading);
        for (guint row = 0; row < grid->styles->len; row++) {
            int width = np_screen_measure(np_grid_cell(grid, row, i)->text);
            widths[i] = MAX(widths[i], width);
        }
    }
    return widths;
}

static int cut(NpGridFormat format, int width, int name_width)
{
    if (format == NP_GRID_PHRASE)
        return MIN(width, 2 * name_width);
    return format == NP_GRID_NAME ? MIN(width, name_width) : width;
}

/* The grid's width when its names are cut to `name_width`. */
static int total_width(const NpGrid *grid, const int *widths, int name_width)
{
    int total = -GAP;
    for (size_t i = 0; i < grid->column_count; i++) {
        if (widths[i])
            total += GAP + cut(grid->columns[i].format, widths[i], name_width);
    }
    return total;
}

static bool drop_column(const NpGrid *grid, int *widths)
{
    size_t least = 0;
    for (size_t i = 1; i < grid->column_count; i++) {
        if (widths[i] && grid->columns[i].expendable > grid->columns[least].expendable)
            least = i;
    }
    if (least > 0)
        widths[least] = 0;
    return least > 0;
}

static void fit(const NpGrid *grid, int *widths, int room)
{
    while (total_width(grid, widths, COMFORTABLE_NAME) > room && drop_column(grid, widths))
        continue;
    int name_width = room;
    while (name_width > SHORTEST_NAME && total_width(grid, widths, name_width) > room)
        name_width--;
    for (size_t i = 0; i < grid->column_count; i++)
        widths[i] = cut(grid->columns[i].format, widths[i], name_width);
}

static void show_cell(NpScreen *screen, const NpGrid *grid, size_t column, int width, NpStyle style,
                      const char *text)
{
    if (width == 0)
        return;
    np_screen_field(screen, NP_STYLE_PLAIN, "", column ? GAP : 0, false);
    np_screen_field(screen, style, text, width, np_is_figure(grid->columns[column].format));
}

void np_screen_grid(NpScreen *screen, const NpGrid *grid)
{
    g_autofree int *widths = measure(grid);
    fit(grid, widths, screen->width);
    np_screen_end_line(screen);
    for (size_t i = 0; i < grid->column_count; i++)
        show_cell(screen, grid, i, widths[i], NP_STYLE_HEADING, grid->columns[i].heading);
    np_screen_end_line(screen);
    for (guint row = 0; row < grid->styles->len; row++) {
        for (size_t i = 0; i < grid->column_count; i++)
            show_cell(screen, grid, i, widths[i], g_array_index(grid->styles, NpStyle, row),
                      np_grid_cell(grid, row, i)->text);
        np_screen_end_line(screen);
    }
}
