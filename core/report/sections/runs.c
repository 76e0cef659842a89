/* Separate runs, side by side. */
#include "report/sections/parts.h"

const char *np_run_label(const NpReport *report, const NpDigest *capture)
{
    const NpRun *run = capture ? np_list_at(report->runs, capture->run) : NULL;
    return np_or_unknown(run ? run->label : NULL);
}

/* Runs may differ in their kernels and in their length, but not in what an iteration achieves. */
static void show_iterations(NpDisplay *display, const GArray *runs)
{
    static const NpGridColumn columns[] = {{"One iteration of", NP_GRID_NAME},
                                           {"Device time", NP_GRID_DURATION},
                                           {"", NP_GRID_BAR, NP_GRID_PAGE_ONLY},
                                           {"Against the fastest", NP_GRID_FACTOR, 2},
                                           {"Iterations", NP_GRID_WHOLE, 1},
                                           {"Counted by", NP_GRID_WORD, 3},
                                           {NULL}};
    double fastest_ns = NAN, slowest_ns = NAN;
    bool any_by_calls = false;
    NP_EACH (const NpRun, run, runs) {
        fastest_ns = fmin(fastest_ns, run->iteration_ns);
        slowest_ns = fmax(slowest_ns, run->iteration_ns);
        any_by_calls |= !run->iterations_from || g_str_equal(run->iterations_from, "calls");
    }
    if (isnan(fastest_ns))
        return;
    g_autoptr(NpGrid) grid = np_grid_new(columns);
    NP_EACH (const NpRun, run, runs)
        np_grid_add(grid, run->iteration_ns == fastest_ns ? NP_STYLE_GOOD : NP_STYLE_PLAIN,
                    np_word_cell(run->label), np_figure_cell(run->iteration_ns),
                    np_figure_cell(run->iteration_ns / slowest_ns),
                    np_figure_cell(run->iteration_ns / fastest_ns), np_figure_cell(run->iterations),
                    np_word_cell(run->iterations_from));
    np_show_grid(display, grid);
    if (any_by_calls)
        np_show_line(display, NP_STYLE_FAINT,
                     "Without steps, iterations are inferred from the rarest repeated operator. If "
                     "that is wrong, give --iterations.");
}

static void show_groups(NpDisplay *display, const GArray *runs, const NpGrouping *by, size_t top)
{
    const NpGridColumn columns[] = {{"Run", NP_GRID_NAME},
                                    {by->heading, NP_GRID_NAME},
                                    {"Count", NP_GRID_WHOLE, 2},
                                    {"Total", NP_GRID_DURATION, 1},
                                    {"Mean", NP_GRID_DURATION},
                                    {"Median", NP_GRID_DURATION, 3},
                                    {"Of cube peak", NP_GRID_PERCENT, NP_GRID_PAGE_ONLY},
                                    {"Memory", NP_GRID_BANDWIDTH, NP_GRID_PAGE_ONLY},
                                    {by->kind, NP_GRID_PHRASE},
                                    {NULL}};
    g_autoptr(NpGrid) grid = np_grid_new(columns);
    size_t count = 0;
    bool truncated = false;
    NP_EACH (const NpRun, run, runs) {
        const NpTotals *list = by->list == NP_LIST_GROUPS ? &run->groups : &run->operator_rows;
        count += list->rows->len;
        truncated |= list->truncated;
        for (size_t i = 0; i < np_rows_to_show(display, list->rows->len, top); i++) {
            const NpTotalsRow *row = &g_array_index(list->rows, NpTotalsRow, i);
            np_grid_add(grid, NP_STYLE_PLAIN, np_word_cell(run->label), np_word_cell(row->name),
                        np_figure_cell(row->count), np_figure_cell(row->total_ns),
                        np_figure_cell(row->mean_ns), np_figure_cell(row->median_ns),
                        np_figure_cell(row->rates[NP_RATE_PEAK_SHARE]),
                        np_figure_cell(row->rates[NP_RATE_BYTES]), np_word_cell(row->kind));
        }
    }
    np_show_grid(display, grid);
    np_show_rest(display, count, grid->styles->len, truncated);
}

void np_show_runs(NpDisplay *display, const NpReport *report, const NpShowOptions *options)
{
    static const NpGridColumn columns[] = {{"Run", NP_GRID_NAME},
                                           {"Program", NP_GRID_NAME, 8},
                                           {"Captures", NP_GRID_WHOLE, 7},
                                           {"Operators", NP_GRID_WHOLE, 4},
                                           {"Their time", NP_GRID_DURATION},
                                           {"Compute", NP_GRID_PERCENT, 3},
                                           {"Exposed", NP_GRID_PERCENT, 9},
                                           {"Idle", NP_GRID_PERCENT, 2},
                                           {"Step", NP_GRID_DURATION, 5},
                                           {"Top operator", NP_GRID_NAME, 6},
                                           {"", NP_GRID_WORD, 1},
                                           {NULL}};
    if (report->runs->len == 0)
        return;
    g_autoptr(NpGrid) grid = np_grid_new(columns);
    NP_EACH (const NpRun, run, report->runs)
        np_grid_add(grid, run->complete ? NP_STYLE_PLAIN : NP_STYLE_BAD, np_word_cell(run->label),
                    np_word_cell(run->program), np_figure_cell(run->captures),
                    np_figure_cell(run->operators), np_figure_cell(run->operator_ns),
                    np_figure_cell(run->compute_ns / run->span_ns),
                    np_figure_cell(run->exposed_ns / run->span_ns),
                    np_figure_cell(run->idle_ns / run->span_ns), np_figure_cell(run->step_ns),
                    np_word_cell(run->top_operator),
                    np_word_cell(run->complete ? "" : "incomplete"));
    np_show_grid(display, grid);
    show_iterations(display, report->runs);
    const NpGrouping *by = np_find_grouping(report->grouped_by);
    if (by)
        show_groups(display, report->runs, by, (size_t)options->top);
    np_show_line(display, NP_STYLE_FAINT,
                 "For a run's operators and ranks, report its own folders. 'npuprof diff' compares "
                 "two.");
}
