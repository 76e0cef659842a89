#include "report/display/grid.h"

#include "report/words.h"

static NpWord (*const wordings[])(double) = {
    [NP_GRID_WHOLE] = np_whole,
    [NP_GRID_REAL] = np_real,
    [NP_GRID_DURATION] = np_duration,
    [NP_GRID_PERCENT] = np_percent,
    [NP_GRID_DURATION_CHANGE] = np_duration_change,
    [NP_GRID_PERCENT_CHANGE] = np_percent_change,
    [NP_GRID_FACTOR] = np_factor,
    [NP_GRID_FLOP_RATE] = np_flop_rate,
    [NP_GRID_BANDWIDTH] = np_bandwidth,
    [NP_GRID_BAR] = np_percent,
};

NpGrid *np_grid_new(const NpGridColumn *columns)
{
    NpGrid *grid = g_new(NpGrid, 1);
    *grid = (NpGrid){.columns = columns,
                     .cells = g_array_new(FALSE, FALSE, sizeof(NpGridCell)),
                     .styles = g_array_new(FALSE, FALSE, sizeof(NpStyle)),
                     .texts = g_string_chunk_new(1024)};
    while (columns[grid->column_count].heading)
        grid->column_count++;
    return grid;
}

void np_grid_free(NpGrid *grid)
{
    g_array_unref(grid->cells);
    g_array_unref(grid->styles);
    g_string_chunk_free(grid->texts);
    g_free(grid);
}

void np_grid_add_cells(NpGrid *grid, NpStyle style, const NpGridCell *cells)
{
    g_array_append_val(grid->styles, style);
    for (size_t i = 0; i < grid->column_count; i++) {
        NpGridCell cell = cells[i];
        NpGridFormat format = grid->columns[i].format;
        if (!cell.text && np_is_figure(format))
            cell.text = g_string_chunk_insert(grid->texts, wordings[format](cell.number).text);
        else
            cell.text = g_string_chunk_insert(grid->texts, np_or_unknown(cell.text));
        g_array_append_val(grid->cells, cell);
    }
}
