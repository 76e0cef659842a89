#include "report/terminal/grid.h"

#include "report/words.h"

enum {
    MAX_COLUMNS = 12,
    GAP = 2,
    COMFORTABLE_NAME = 22,
    SHORTEST_NAME = 6
};

struct NpGrid {
    const NpGridColumn *columns;
    size_t column_count;
    int widths[MAX_COLUMNS];
    GPtrArray *cells; /* Row by row, the headings first. */
    GArray *styles;
};

NpGrid *np_grid_new(const NpGridColumn *columns)
{
    NpGrid *grid = g_new(NpGrid, 1);
    *grid = (NpGrid){columns, .cells = g_ptr_array_new_with_free_func(g_free),
                     .styles = g_array_new(FALSE, FALSE, sizeof(NpStyle))};
    const char *headings[MAX_COLUMNS] = {NULL};
    for (; columns[grid->column_count].heading; grid->column_count++)
        headings[grid->column_count] = columns[grid->column_count].heading;
    np_grid_add_cells(grid, NP_STYLE_HEADING, headings);
    return grid;
}

void np_grid_free(NpGrid *grid)
{
    g_ptr_array_unref(grid->cells);
    g_array_unref(grid->styles);
    g_free(grid);
}

void np_grid_add_cells(NpGrid *grid, NpStyle style, const char *const *cells)
{
    g_array_append_val(grid->styles, style);
    for (size_t i = 0; i < grid->column_count; i++) {
        int width = np_screen_measure(np_or_unknown(cells[i]));
        g_ptr_array_add(grid->cells, g_strdup(np_or_unknown(cells[i])));
        grid->widths[i] = MAX(grid->widths[i], width);
    }
}

static int cut(NpCellKind kind, int width, int name_width)
{
    if (kind == NP_CELL_PHRASE)
        return MIN(width, 2 * name_width);
    return kind == NP_CELL_NAME ? MIN(width, name_width) : width;
}

/* With names cut to `name_width`. A column of width 0 is left out. */
static int total_width(const NpGrid *grid, const int *widths, int name_width)
{
    int total = -GAP;
    for (size_t i = 0; i < grid->column_count; i++) {
        if (widths[i])
            total += GAP + cut(grid->columns[i].kind, widths[i], name_width);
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
    memcpy(widths, grid->widths, sizeof grid->widths);
    while (total_width(grid, widths, COMFORTABLE_NAME) > room && drop_column(grid, widths))
        continue;
    int name_width = room;
    while (name_width > SHORTEST_NAME && total_width(grid, widths, name_width) > room)
        name_width--;
    for (size_t i = 0; i < grid->column_count; i++)
        widths[i] = cut(grid->columns[i].kind, widths[i], name_width);
}

void np_grid_show(const NpGrid *grid, NpScreen *screen)
{
    if (grid->styles->len < 2)
        return;
    int widths[MAX_COLUMNS];
    fit(grid, widths, screen->width);
    np_screen_end_line(screen);
    for (guint row = 0; row < grid->styles->len; row++) {
        for (size_t i = 0; i < grid->column_count; i++) {
            if (!widths[i])
                continue;
            np_screen_field(screen, NP_STYLE_PLAIN, "", i ? GAP : 0, false);
            np_screen_field(screen, g_array_index(grid->styles, NpStyle, row),
                            grid->cells->pdata[row * grid->column_count + i], widths[i],
                            grid->columns[i].kind == NP_CELL_FIGURE);
        }
        np_screen_end_line(screen);
    }
}
