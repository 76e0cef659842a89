/* The launches of operator dumps. */
#include "report/sections/parts.h"

static void show_loads(NpDisplay *display, const char *heading, const char *share,
                       const GArray *loads)
{
    const NpGridColumn columns[] = {{heading, NP_GRID_NAME},        {"GiB/s", NP_GRID_REAL},
                                    {share, NP_GRID_PERCENT},       {"", NP_GRID_BAR},
                                    {"What it does", NP_GRID_NAME}, {NULL}};
    g_autoptr(NpGrid) grid = np_grid_new(columns);
    NP_EACH (const NpKernelLoad, load, loads)
        np_grid_add(grid, NP_STYLE_PLAIN, np_word_cell(load->name),
                    np_figure_cell(round(load->gb_per_s * 10) / 10), np_figure_cell(load->share),
                    np_figure_cell(load->share), np_word_cell(load->work));
    np_show_grid(display, grid);
}

static NpGridCell cell_at(const GArray *row, guint column)
{
    const NpMixed *cell = np_list_at(row, column);
    return cell ? (NpGridCell){cell->text, cell->number} : np_word_cell(NULL);
}

static void show_metrics(NpDisplay *display, const NpKernelTable *table)
{
    guint width = table->columns->len;
    g_autofree NpGridColumn *columns = g_new0(NpGridColumn, width + 1);
    g_autofree NpGridCell *cells = g_new(NpGridCell, width + 1);
    for (guint i = 0; i < width; i++)
        columns[i] =
            (NpGridColumn){np_or_unknown(g_array_index(table->columns, char *, i)), NP_GRID_REAL};
    g_autoptr(NpGrid) grid = np_grid_new(columns);
    grid->title = np_or_unknown(table->name);
    NP_EACH (GArray *, row, table->rows) {
        for (guint i = 0; i < width; i++)
            cells[i] = cell_at(*row, i);
        np_grid_add_cells(grid, NP_STYLE_PLAIN, cells);
    }
    np_show_grid(display, grid);
    if (table->truncated)
        np_show_line(display, NP_STYLE_FAINT, "The exported CSV file has every block.");
}

void np_show_metric_units(NpDisplay *display)
{
    np_show_line(
        display, NP_STYLE_FAINT,
        "The metrics have the vendor's names, in which GB/s means GiB/s and KB means KiB.");
}

static void show_roofline(NpDisplay *display, const GArray *roofline)
{
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(NpRooflinePoint));
    NP_EACH (const NpKernelRoofline, own, roofline) {
        const NpRooflinePoint point = {np_or_unknown(own->unit), own->flops_per_byte,
                                       own->flops_per_s, own->peak_flops_per_s,
                                       own->peak_bytes_per_s};
        g_array_append_val(points, point);
    }
    if (points->len)
        np_show_roofline(display, (const NpRooflinePoint *)points->data, points->len);
}

static void show_details(NpDisplay *display, const NpKernel *kernel)
{
    show_loads(display, "Pipes", "Busy", kernel->pipes);
    show_loads(display, "Memory paths", "Of the peak", kernel->paths);
    show_roofline(display, kernel->roofline);
    if (!kernel->tables) {
        np_show_line(display, NP_STYLE_FAINT, "Report this launch's own folder for its tables.");
        return;
    }
    NP_EACH (const NpKernelTable, table, *kernel->tables)
        show_metrics(display, table);
    if ((*kernel->tables)->len > 0)
        np_show_metric_units(display);
}

void np_show_kernels(NpDisplay *display, const NpReport *report, const NpShowOptions *options)
{
    size_t shown = np_rows_to_show(display, report->kernels->len, options->top);
    for (size_t i = 0; i < shown; i++) {
        const NpKernel *kernel = &g_array_index(report->kernels, NpKernel, i);
        g_autofree char *label = g_strdup_printf("%zu. %s, %s", i + 1, np_or_unknown(kernel->name),
                                                 np_duration(kernel->duration_ns).text);
        if (display->is_page)
            display->ops->choice(display, "Launch", label);
        g_auto(GStrv) lines = g_strsplit(np_or_unknown(kernel->verdict), "\n", -1);
        np_show_end_line(display);
        for (char **line = lines; *line && **line; line++)
            np_show_line(display, line == lines ? NP_STYLE_HEADING : NP_STYLE_PLAIN, "%s", *line);
        if (display->is_page)
            show_details(display, kernel);
    }
    np_show_rest(display, report->kernels->len, shown, false);
}
