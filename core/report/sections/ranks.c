/* The table of ranks, and who is missing from it. */
#include "report/sections/parts.h"
#include "report/statistics.h"

#define FEWEST_RANKS_SHOWN 16

static int most_delay_first(const void *left, const void *right)
{
    return np_compare_descending((*(const NpRank *const *)left)->delay_ns,
                                 (*(const NpRank *const *)right)->delay_ns);
}

static void add_row(NpGrid *grid, const NpRank *row, double straggler)
{
    bool late = row->rank == straggler;
    NpStyle style = late ? NP_STYLE_NOTABLE : NP_STYLE_PLAIN;
    const char *remark = late ? "straggler" : "";
    np_grid_add(grid, row->complete ? style : NP_STYLE_BAD, np_figure_cell(row->rank),
                np_word_cell(row->host), np_figure_cell(row->device),
                np_figure_cell(row->compute_ns / row->span_ns),
                np_figure_cell(row->exposed_ns / row->span_ns),
                np_figure_cell(row->idle_ns / row->span_ns), np_figure_cell(row->step_ns),
                np_figure_cell(row->wait_ns), np_figure_cell(row->delay_ns),
                np_figure_cell(row->clock_offset_ns), np_figure_cell(row->clock_uncertainty_ns),
                np_word_cell(row->complete ? remark : "incomplete"));
}

static void show_table(NpDisplay *display, const NpRanks *ranks, size_t top)
{
    static const NpGridColumn columns[] = {{"Rank", NP_GRID_WHOLE},
                                           {"Host", NP_GRID_NAME, 6},
                                           {"NPU", NP_GRID_WHOLE, 7},
                                           {"Compute", NP_GRID_PERCENT, 2},
                                           {"Exposed", NP_GRID_PERCENT, 3},
                                           {"Idle", NP_GRID_PERCENT, 4},
                                           {"Step", NP_GRID_DURATION, 5},
                                           {"Waited", NP_GRID_DURATION, 1},
                                           {"Held others", NP_GRID_DURATION},
                                           {"Clock offset", NP_GRID_DURATION, NP_GRID_PAGE_ONLY},
                                           {"Uncertainty", NP_GRID_DURATION, NP_GRID_PAGE_ONLY},
                                           {"", NP_GRID_WORD},
                                           {NULL}};
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    NP_EACH (NpRank, row, ranks->rows)
        g_ptr_array_add(rows, row);
    if (rows->len > top)
        g_ptr_array_sort(rows, most_delay_first);
    size_t shown = np_rows_to_show(display, rows->len, top);
    g_autoptr(NpGrid) grid = np_grid_new(columns);
    for (size_t i = 0; i < shown; i++)
        add_row(grid, rows->pdata[i], ranks->straggler);
    np_show_grid(display, grid);
    if (rows->len > shown)
        np_show_line(display, NP_STYLE_FAINT,
                     "and %zu more, which held the others up least; see --top", rows->len - shown);
}

static void show_numbers(NpDisplay *display, const char *title, const GArray *list)
{
    g_autofree char *text = np_number_ranges((const double *)list->data, list->len);
    if (list->len)
        np_show_line(display, NP_STYLE_BAD, "%s: %s", title, text);
}

static void show_all_on_one_clock(NpDisplay *display, const NpReport *report)
{
    g_autoptr(GArray) lanes = g_array_new(FALSE, FALSE, sizeof(NpChartLane));
    double origin_ns = INFINITY;
    NP_EACH (const NpRank, rank, report->ranks->rows) {
        const NpDeviceDigest *device = np_rank_device(report, rank);
        if (!device || !device->time || !device->activity)
            continue;
        NpChartLane lane = {np_rank_label(rank), rank->rank == report->ranks->straggler,
                            rank->shift_ns + device->time->start_ns, device};
        origin_ns = fmin(origin_ns, lane.start_ns);
        g_array_append_val(lanes, lane);
    }
    if (lanes->len == 0)
        return;
    np_show_time_split(display, NULL);
    np_show_lanes(display, (NpChartLane *)lanes->data, lanes->len, origin_ns);
    NP_EACH (NpChartLane, lane, lanes)
        g_free(lane->label);
}

void np_show_ranks(NpDisplay *display, const NpReport *report, const NpShowOptions *options)
{
    const NpRanks *ranks = report->ranks;
    if (!ranks)
        return;
    show_table(display, ranks, MAX(options->top, FEWEST_RANKS_SHOWN));
    show_numbers(display, "No capture of rank", ranks->missing);
    show_numbers(display, "Incomplete capture of rank", ranks->incomplete);
    show_numbers(display, "Ranks found more than once", ranks->repeated);
    np_show_line(display, NP_STYLE_PLAIN, "%s", np_or_unknown(ranks->clock.text));
    if (display->is_page)
        show_all_on_one_clock(display, report);
}
