/* What `diff` shows. */
#include "report/sections/parts.h"
#include "report/sections/sections.h"

static const struct {
    const char *words;
    NpStyle style;
} outcomes[] = {
    [NP_OUTCOME_SLOWER] = {"slower", NP_STYLE_BAD},
    [NP_OUTCOME_FASTER] = {"faster", NP_STYLE_GOOD},
    [NP_OUTCOME_NEW] = {"new", NP_STYLE_NOTABLE},
    [NP_OUTCOME_VANISHED] = {"vanished", NP_STYLE_NOTABLE},
    [NP_OUTCOME_UNSURE] = {"too few calls", NP_STYLE_PLAIN},
    [NP_OUTCOME_UNLISTED] = {"not in both lists", NP_STYLE_PLAIN},
    [NP_OUTCOME_SAME] = {"within noise", NP_STYLE_FAINT},
    [NP_OUTCOME_NONE] = {"", NP_STYLE_PLAIN},
};

static void warn(NpDisplay *display, NpStyle style, bool before, bool after, const char *predicate)
{
    static const char *const subjects[] = {NULL, "BEFORE is", "AFTER is", "Both are"};
    if (before || after)
        np_show_line(display, style, "%s %s", subjects[before + 2 * after], predicate);
}

static void show_warnings(NpDisplay *display, const NpComparison *comparison)
{
    const NpComparedInput *before = &comparison->before, *after = &comparison->after;
    warn(display, NP_STYLE_NOTABLE, before->simulated, after->simulated,
         "simulated: the figures say nothing about hardware.");
    warn(display, NP_STYLE_BAD, !before->complete, !after->complete,
         "INCOMPLETE, so a change may be a loss of records; see 'npuprof report'.");
    warn(display, NP_STYLE_NOTABLE, before->filtered && !before->selection,
         after->filtered && !after->selection, "from a filtered export: only a part of the job.");
    warn(display, NP_STYLE_NOTABLE, before->runs > 1, after->runs > 1,
         "of separate runs, which are added up here. 'npuprof report' sets them side by side.");
    if (before->selection || after->selection)
        np_show_line(display, NP_STYLE_NOTABLE, "Selected: %s for BEFORE; %s for AFTER.",
                     before->selection ? before->selection : "everything",
                     after->selection ? after->selection : "everything");
    if (g_strcmp0(before->chip, after->chip) != 0)
        np_show_line(display, NP_STYLE_NOTABLE, "The chips differ: %s, then %s.",
                     np_or_unknown(before->chip), np_or_unknown(after->chip));
    if (before->captures != after->captures)
        np_show_line(display, NP_STYLE_NOTABLE, "The numbers of captures differ: %s, then %s.",
                     np_whole(before->captures).text, np_whole(after->captures).text);
    if (comparison->names_only)
        np_show_line(display, NP_STYLE_NOTABLE,
                     "Only one side has operator types, so operators are matched by name. Record "
                     "both with the same --task-time.");
}

static void show_totals(NpDisplay *display, const NpComparison *comparison)
{
    const NpGridColumn columns[] = {
        {comparison->per_step ? "In a mean step" : "In all", NP_GRID_NAME},
        {"Before", NP_GRID_DURATION, 2},
        {"After", NP_GRID_DURATION, 1},
        {"Change", NP_GRID_PERCENT_CHANGE},
        {"", NP_GRID_WORD, 3},
        {NULL}};
    g_autoptr(NpGrid) grid = np_grid_new(columns);
    NP_EACH (const NpTotalChange, row, comparison->totals)
        np_grid_add(grid, outcomes[row->outcome].style, np_word_cell(row->name),
                    np_figure_cell(row->before_ns), np_figure_cell(row->after_ns),
                    np_figure_cell(row->change), np_word_cell(outcomes[row->outcome].words));
    np_show_grid(display, grid);
}

static void add_operator(NpGrid *grid, const NpOperatorChange *row, bool by_shape)
{
    static const NpComparedCalls none = {.count = 0, .mean_ns = NAN};
    const NpComparedCalls *before = row->before ? row->before : &none;
    const NpComparedCalls *after = row->after ? row->after : &none;
    g_autofree char *calls = before->count == after->count
                                 ? NULL
                                 : g_strdup_printf("%s to %s", np_whole(before->count).text,
                                                   np_whole(after->count).text);
    /* An operator that moved to another kind of core has two rows. */
    g_autofree char *label = (row->before && row->after && !by_shape) || !row->core
                                 ? g_strdup(row->name)
                                 : g_strdup_printf("%s (%s)", np_or_unknown(row->name), row->core);
    np_grid_add(grid, outcomes[row->outcome].style, np_word_cell(label), {calls, after->count},
                np_figure_cell(row->expected_ns), np_figure_cell(after->mean_ns),
                np_figure_cell(row->change), np_figure_cell(row->noise),
                np_figure_cell(row->effect_ns), np_word_cell(outcomes[row->outcome].words));
}

static void show_operators(NpDisplay *display, const NpComparison *comparison, size_t top)
{
    const GArray *rows = comparison->operators;
    const NpGrouping *by = np_find_grouping(comparison->grouped_by);
    bool per_step = comparison->per_step && by != &np_groupings[NP_BY_STEP];
    g_autofree char *heading =
        by->kind ? g_strdup("Operator, mean call")
                 : g_strconcat(by->heading, per_step ? ", in a step" : ", in all", NULL);
    const NpGridColumn columns[] = {{heading, NP_GRID_NAME},
                                    {"Calls", NP_GRID_WHOLE, by->kind ? 5 : NP_GRID_PAGE_ONLY},
                                    {"Before", NP_GRID_DURATION, 3},
                                    {"After", NP_GRID_DURATION, 2},
                                    {"Change", NP_GRID_PERCENT_CHANGE},
                                    {"Noise", NP_GRID_PERCENT, 6},
                                    {"Effect", NP_GRID_DURATION_CHANGE, 4},
                                    {"", NP_GRID_WORD, 1},
                                    {NULL}};
    g_autoptr(NpGrid) grid = np_grid_new(columns);
    bool is_weighted = false;
    size_t counts[G_N_ELEMENTS(outcomes)] = {0}, shown = np_rows_to_show(display, rows->len, top);
    NP_EACH (const NpOperatorChange, row, rows) {
        counts[row->outcome]++;
        is_weighted |= row->before && fabs(row->expected_ns - row->before->mean_ns) > 1;
        if (grid->styles->len < shown)
            add_operator(grid, row, by == &np_groupings[NP_BY_SHAPE]);
    }
    np_show_grid(display, grid);
    np_show_rest(display, rows->len, shown, false);
    if (is_weighted)
        np_show_line(display, NP_STYLE_FAINT,
                     "Before is the mean with each input shape called as often as in AFTER.");

    g_autoptr(GString) text = g_string_new(NULL);
    for (NpOutcome outcome = 0; outcome < NP_OUTCOME_NONE; outcome++) {
        if (counts[outcome])
            g_string_append_printf(text, "%s%zu %s", text->len ? ", " : "", counts[outcome],
                                   outcomes[outcome].words);
    }
    np_show_end_line(display);
    np_show_line(display, NP_STYLE_PLAIN, "%s: %s.", by->kind ? "Operators" : "Groups",
                 text->len ? text->str : "none in either");
}

/* One table for each kernel. */
static void show_metrics(NpDisplay *display, const GArray *metrics)
{
    const NpMetricChange *rows = (const NpMetricChange *)metrics->data;
    for (guint first = 0, end; first < metrics->len; first = end) {
        const NpGridColumn columns[] = {{"Metric, mean block", NP_GRID_PHRASE},
                                        {"Table", NP_GRID_NAME, 3},
                                        {"Before", NP_GRID_REAL, 2},
                                        {"After", NP_GRID_REAL, 1},
                                        {"Change", NP_GRID_PERCENT_CHANGE},
                                        {NULL}};
        g_autoptr(NpGrid) grid = np_grid_new(columns);
        for (end = first;
             end < metrics->len && g_strcmp0(rows[end].kernel, rows[first].kernel) == 0; end++)
            np_grid_add(grid, rows[end].change == 0 ? NP_STYLE_FAINT : NP_STYLE_PLAIN,
                        np_word_cell(rows[end].name), np_word_cell(rows[end].table),
                        np_figure_cell(rows[end].before), np_figure_cell(rows[end].after),
                        np_figure_cell(rows[end].change));
        np_show_end_line(display);
        np_show_line(display, NP_STYLE_HEADING, "%s", np_or_unknown(rows[first].kernel));
        np_show_grid(display, grid);
    }
    if (metrics->len > 0)
        np_show_metric_units(display);
}

static void show_gate(NpDisplay *display, const NpComparison *comparison)
{
    double percent = 100 * comparison->fail_over;
    g_autoptr(GString) text = g_string_new(NULL);
    NP_EACH (const NpRegression, regression, comparison->regressions)
        g_string_append_printf(text, "%s%s %s", text->len ? ", " : "", regression->name,
                               np_percent_change(regression->change).text);
    if (text->len)
        np_show_line(display, NP_STYLE_BAD, "FAILED: over %g%% slower: %s.", percent, text->str);
    else if (!isnan(percent))
        np_show_line(display, NP_STYLE_GOOD, "Within the threshold of %g%%.", percent);
}

void np_show_comparison(NpDisplay *display, const NpComparison *comparison,
                        const NpShowOptions *options)
{
    if (display->is_page) {
        np_show_line(display, NP_STYLE_HEADING, "What changed");
        show_gate(display, comparison);
    }
    show_warnings(display, comparison);
    np_show_section(display, "Totals");
    show_totals(display, comparison);
    np_show_section(display, "Operators");
    show_operators(display, comparison, options->top);
    np_show_section(display, "Metrics");
    show_metrics(display, comparison->metrics);
    if (!display->is_page)
        show_gate(display, comparison);
}
