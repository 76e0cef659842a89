/* The lists of totals: operators, collectives and host APIs. */
#include "report/sections/parts.h"

static char *describe_pipe(const NpTotalsRow *row)
{
    if (row->pipe)
        return g_strdup_printf("%s %s%%", row->pipe, np_whole(100 * row->pipe_busy).text);
    return row->ai_cpu ? g_strdup("(AI CPU)") : NULL;
}

static void explain_pipes(NpDisplay *display, const GArray *pipes, const NpTotalsRow *rows,
                          size_t count)
{
    g_autoptr(GPtrArray) named = g_ptr_array_new();
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < count; i++) {
        const NpPipe *pipe = np_find_pipe(pipes, rows[i].pipe);
        if (!pipe || !pipe->work || g_ptr_array_find(named, pipe, NULL))
            continue;
        g_string_append_printf(text, "%s %s %s", named->len ? ";" : "Pipes:", pipe->name,
                               pipe->work);
        g_ptr_array_add(named, (void *)pipe);
    }
    if (named->len > 0)
        np_show_line(display, NP_STYLE_FAINT, "%s.", text->str);
}

static void show_operators(NpDisplay *display, const NpReport *report, const NpGrouping *by,
                           size_t top)
{
    const NpTotals *list = &report->lists[by->list];
    const NpTotalsRow *rows = (NpTotalsRow *)list->rows->data;
    size_t shown = np_rows_to_show(display, list->rows->len, top);
    /* The digests of 0.1.0 have no histograms, so their medians are lost in merging. */
    bool has_medians = true;
    for (size_t i = 0; i < shown; i++)
        has_medians &= !isnan(rows[i].median_ns);
    const NpGridColumn columns[] = {
        {by->heading, NP_GRID_NAME},
        by == &np_groupings[NP_BY_SHAPE]
            ? (NpGridColumn){by->kind, NP_GRID_PHRASE}
            : (NpGridColumn){"Core", NP_GRID_WORD, by->kind ? 6 : NP_GRID_PAGE_ONLY},
        {by->kind ? "Count" : "Operators", NP_GRID_WHOLE, 2},
        {"Total", NP_GRID_DURATION},
        {"Share", NP_GRID_PERCENT, 1},
        {"", NP_GRID_BAR, NP_GRID_PAGE_ONLY},
        {"Mean", NP_GRID_DURATION, has_medians ? NP_GRID_PAGE_ONLY : 3},
        {"Median", NP_GRID_DURATION, has_medians ? 3 : NP_GRID_PAGE_ONLY},
        {has_medians ? "p99" : "Longest", NP_GRID_DURATION, 5},
        {"Busiest pipe", NP_GRID_WORD, 4},
        {NULL}};
    g_autoptr(NpGrid) grid = np_grid_new(columns);
    for (size_t i = 0; i < shown; i++) {
        const NpTotalsRow *row = &rows[i];
        g_autofree char *pipe = describe_pipe(row);
        NpGridCell share = np_figure_cell(row->total_ns / list->total_ns);
        np_grid_add(grid, NP_STYLE_PLAIN, np_word_cell(row->name), np_word_cell(row->kind),
                    np_figure_cell(row->count), np_figure_cell(row->total_ns), share, share,
                    np_figure_cell(row->mean_ns), np_figure_cell(row->median_ns),
                    np_figure_cell(has_medians ? row->p99_ns : row->max_ns), np_word_cell(pipe));
    }
    np_show_grid(display, grid);
    np_show_rest(display, list->rows->len, shown, list->truncated);
    explain_pipes(display, report->pipes, rows, shown);
}

void np_show_operators(NpDisplay *display, const NpReport *report, const NpShowOptions *options)
{
    bool of_captures = report->captures->len > 0;
    const NpGrouping *asked = np_find_grouping(report->grouped_by);
    const NpGrouping *const choices[] = {np_grouping_needs_records(asked) ? asked : NULL,
                                         &np_groupings[NP_BY_TYPE], &np_groupings[NP_BY_NAME]};
    if (!display->is_page) {
        for (size_t i = 0; of_captures && i < G_N_ELEMENTS(choices); i++) {
            if (choices[i] && choices[i]->list == options->operators)
                show_operators(display, report, choices[i], options->top);
        }
        return;
    }
    if (!of_captures && report->kernels->len > 1)
        show_operators(display, report, &np_groupings[NP_BY_NAME], options->top);
    for (size_t i = 0; of_captures && i < G_N_ELEMENTS(choices); i++) {
        const NpGrouping *by = choices[i];
        if (!by || report->lists[by->list].rows->len == 0)
            continue;
        display->ops->choice(display, "Group by", by->name);
        show_operators(display, report, by, options->top);
    }
}

/* `kind` is the heading of the rows' kind. A page leaves it out where no row has one. */
static void show_totals(NpDisplay *display, const NpTotals *list, const char *heading,
                        const char *kind, size_t top)
{
    const NpGridColumn columns[] = {{heading, NP_GRID_NAME},
                                    {kind, NP_GRID_NAME, 4},
                                    {"Count", NP_GRID_WHOLE, 1},
                                    {"Total", NP_GRID_DURATION},
                                    {"Share", NP_GRID_PERCENT, NP_GRID_PAGE_ONLY},
                                    {"", NP_GRID_BAR, NP_GRID_PAGE_ONLY},
                                    {"Mean", NP_GRID_DURATION, 2},
                                    {"Longest", NP_GRID_DURATION, 3},
                                    {NULL}};
    g_autoptr(NpGrid) grid = np_grid_new(columns);
    for (size_t i = 0; i < np_rows_to_show(display, list->rows->len, top); i++) {
        const NpTotalsRow *row = &g_array_index(list->rows, NpTotalsRow, i);
        NpGridCell share = np_figure_cell(row->total_ns / list->total_ns);
        np_grid_add(grid, NP_STYLE_PLAIN, np_word_cell(row->name), np_word_cell(row->kind),
                    np_figure_cell(row->count), np_figure_cell(row->total_ns), share, share,
                    np_figure_cell(row->mean_ns), np_figure_cell(row->max_ns));
    }
    np_show_grid(display, grid);
    if (display->is_page)
        np_show_rest(display, list->rows->len, list->rows->len, list->truncated);
}

void np_show_collectives(NpDisplay *display, const NpReport *report, const NpShowOptions *options)
{
    show_totals(display, &report->lists[NP_LIST_COLLECTIVES], "Collectives", "Kind",
                (options->top + 1U) / 2);
}

void np_show_host_apis(NpDisplay *display, const NpReport *report, const NpShowOptions *options)
{
    show_totals(display, &report->lists[NP_LIST_HOST_APIS], "Host APIs", "Level",
                (options->top + 1U) / 2);
}
