/* Separate runs, side by side. */
#include "report/sections/parts.h"

const char *np_run_label(const NpReport *report, const NpDigest *capture)
{
    const NpRun *run = capture ? np_list_at(report->runs, capture->run) : NULL;
    return np_or_unknown(run ? run->label : NULL);
}

void np_show_runs(NpDisplay *display, const NpReport *report,
                  const NpShowOptions *options G_GNUC_UNUSED)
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
    np_show_line(display, NP_STYLE_FAINT,
                 "For a run's operators and ranks, report its own folders. 'npuprof diff' compares "
                 "two.");
}
