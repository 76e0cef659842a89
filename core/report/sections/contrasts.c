/* Why this step, and why this rank: each is set against the usual one. */
#include "report/sections/parts.h"

#define NOTABLE_FACTOR 1.5 /* A terminal explains a step that takes this times the usual one. */

// clang-format off
#define COLUMNS(heading, usual) {{heading, NP_GRID_NAME}, {"This one", NP_GRID_DURATION, 1}, \
    {usual, NP_GRID_DURATION, 2}, {"Change", NP_GRID_DURATION_CHANGE}, {NULL}}
// clang-format on

static void add_row(NpGrid *grid, const char *name, double ns, double usual_ns)
{
    if (ns > 0 || usual_ns > 0)
        np_grid_add(grid, NP_STYLE_PLAIN, np_word_cell(name), np_figure_cell(ns),
                    np_figure_cell(usual_ns), np_figure_cell(ns - usual_ns));
}

static void add_rows(NpGrid *grid, const char *prefix, const GArray *contrasts)
{
    NP_EACH (const NpContrast, row, contrasts) {
        g_autofree char *name = g_strconcat(prefix, np_or_unknown(row->name), NULL);
        add_row(grid, name, row->time_ns, row->usual_ns);
    }
}

void np_show_step(NpDisplay *display, const char *kind, const NpStepDetail *step,
                  const NpStepDetail *usual)
{
    if (isnan(step->idle_ns + usual->idle_ns)) {
        np_show_line(display, NP_STYLE_PLAIN, "Where the time of this %s went is not known.", kind);
        return;
    }
    g_autofree char *heading = g_strdup_printf("Why %s %" G_GUINT64_FORMAT "?", kind, step->id);
    g_autofree char *other = g_strdup_printf("Usual: %s %" G_GUINT64_FORMAT, kind, usual->id);
    const NpGridColumn columns[] = COLUMNS(heading, other);
    g_autoptr(NpGrid) grid = np_grid_new(columns);
    add_row(grid, "Duration", step->duration_ns, usual->duration_ns);
    add_row(grid, "Compute", step->compute_ns, usual->compute_ns);
    add_row(grid, "Exposed communication", step->exposed_ns, usual->exposed_ns);
    add_row(grid, "Copies", step->copy_ns, usual->copy_ns);
    add_row(grid, "Idle", step->idle_ns, usual->idle_ns);
    add_row(grid, "Longest gap", step->longest_gap_ns, usual->longest_gap_ns);
    g_autofree char *operators =
        g_strdup_printf("Operators (%s; usually %s)", np_whole(step->operators).text,
                        np_whole(usual->operators).text);
    add_row(grid, operators, step->operator_ns, usual->operator_ns);
    add_rows(grid, "of which ", step->grown);
    np_show_grid(display, grid);
}

void np_show_slowest_step(NpDisplay *display, const NpSteps *steps)
{
    const NpStepDetail *slowest = np_list_at(steps->details, 0), *usual = steps->usual;
    if (slowest && usual && slowest->id != usual->id && !isnan(slowest->idle_ns + usual->idle_ns) &&
        slowest->duration_ns >= NOTABLE_FACTOR * usual->duration_ns)
        np_show_step(display, np_or_unknown(steps->kind), slowest, usual);
}

void np_show_straggler(NpDisplay *display, const NpReport *report,
                       const NpShowOptions *options G_GNUC_UNUSED)
{
    if (!report->ranks)
        return;
    g_autofree char *heading =
        g_strdup_printf("Why rank %s?", np_whole(report->ranks->straggler).text);
    const NpGridColumn columns[] = COLUMNS(heading, "Usual");
    g_autoptr(NpGrid) grid = np_grid_new(columns);
    add_rows(grid, "", report->ranks->against_usual);
    add_rows(grid, "All calls of ", report->ranks->grown);
    np_show_grid(display, grid);
}
