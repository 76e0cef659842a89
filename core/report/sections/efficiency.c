/* How fast the operators and the collectives did their work. */
#include "report/sections/parts.h"

static bool has_rate(const NpTotalsRow *row)
{
    bool any = false;
    for (NpRate rate = 0; rate < NP_RATES; rate++)
        any |= !isnan(row->rates[rate]);
    return any;
}

static bool has_rates(const NpTotals *list)
{
    NP_EACH (const NpTotalsRow, row, list->rows) {
        if (has_rate(row))
            return true;
    }
    return false;
}

static void show_operators(NpDisplay *display, const NpReport *report, const NpGrouping *by,
                           size_t top)
{
    const NpGridColumn columns[] = {
        {display->is_page ? by->heading : "Efficiency", NP_GRID_NAME},
        {"Input shapes", NP_GRID_PHRASE, by == &np_groupings[NP_BY_SHAPE] ? 4 : NP_GRID_PAGE_ONLY},
        {"Total", NP_GRID_DURATION, 3},
        {"Arithmetic", NP_GRID_FLOP_RATE, 1},
        {"Of cube peak", NP_GRID_PERCENT},
        {"", NP_GRID_BAR, NP_GRID_PAGE_ONLY},
        {"Memory", NP_GRID_BANDWIDTH, 2},
        {NULL}};
    g_autoptr(NpGrid) grid = np_grid_new(columns);
    NP_EACH (const NpTotalsRow, row, report->lists[by->list].rows) {
        NpGridCell share = np_figure_cell(row->rates[NP_RATE_PEAK_SHARE]);
        if (has_rate(row) && (display->is_page || grid->styles->len < top))
            np_grid_add(grid, NP_STYLE_PLAIN, np_word_cell(row->name),
                        np_word_cell(by == &np_groupings[NP_BY_SHAPE] ? row->kind : NULL),
                        np_figure_cell(row->total_ns), np_figure_cell(row->rates[NP_RATE_FLOPS]),
                        share, share, np_figure_cell(row->rates[NP_RATE_BYTES]));
    }
    np_show_grid(display, grid);
    if (display->is_page)
        np_show_line(display, NP_STYLE_FAINT,
                     "The peak is that of all cube cores for the operator's data type. Memory is "
                     "the traffic that counters saw, or else the size of the operator's tensors, "
                     "which the cache may have served. A figure is N/A where neither shapes nor "
                     "counters tell the work, or where that would be above the peak.");
}

static void show_collectives(NpDisplay *display, const NpReport *report, size_t top)
{
    static const NpGridColumn columns[] = {{"Collectives, with waits", NP_GRID_NAME},
                                           {"Count", NP_GRID_WHOLE, 3},
                                           {"Total", NP_GRID_DURATION, 2},
                                           {"Algorithm bandwidth", NP_GRID_BANDWIDTH, 1},
                                           {"Bus bandwidth", NP_GRID_BANDWIDTH},
                                           {NULL}};
    g_autoptr(NpGrid) grid = np_grid_new(columns);
    NP_EACH (const NpTotalsRow, row, report->lists[NP_LIST_COLLECTIVES].rows) {
        if (has_rate(row) && (display->is_page || grid->styles->len < top))
            np_grid_add(grid, NP_STYLE_PLAIN, np_word_cell(row->name), np_figure_cell(row->count),
                        np_figure_cell(row->total_ns), np_figure_cell(row->rates[NP_RATE_BYTES]),
                        np_figure_cell(row->rates[NP_RATE_BUS_BYTES]));
    }
    np_show_grid(display, grid);
}

void np_show_efficiency(NpDisplay *display, const NpReport *report, const NpShowOptions *options)
{
    const NpGrouping *by = np_find_grouping(report->grouped_by);
    if (!display->is_page && options->operators != NP_LIST_GROUPS)
        by = &np_groupings[options->operators == NP_LIST_OPERATORS ? NP_BY_TYPE : NP_BY_NAME];
    if (!by || !has_rates(&report->lists[by->list]))
        by = &np_groupings[NP_BY_TYPE];
    if (has_rates(&report->lists[by->list]))
        show_operators(display, report, by, (options->top + 2U) / 3);
    show_collectives(display, report, (options->top + 2U) / 3);
}
