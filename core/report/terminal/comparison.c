/* What `diff` prints. */
#include "report/terminal/parts.h"

static const struct {
    const char *verdict, *words;
    NpStyle style;
} verdicts[] = {
    {"slower", "slower", NP_STYLE_BAD},
    {"faster", "faster", NP_STYLE_GOOD},
    {"new", "new", NP_STYLE_NOTABLE},
    {"vanished", "vanished", NP_STYLE_NOTABLE},
    {"unsure", "too few calls", NP_STYLE_PLAIN},
    {"unlisted", "not in both lists", NP_STYLE_PLAIN},
    {"same", "within noise", NP_STYLE_FAINT},
    {NULL, "", NP_STYLE_PLAIN},
};

static size_t verdict_of(json_object *row)
{
    size_t i = 0;
    while (verdicts[i].verdict && g_strcmp0(verdicts[i].verdict, np_json_text(row, "verdict")) != 0)
        i++;
    return i;
}

static void show_warnings(NpScreen *screen, json_object *before, json_object *after)
{
    static const char *const subjects[] = {NULL, "BEFORE is", "AFTER is", "Both are"};
    const char *simulated =
        subjects[np_json_flag(before, "simulated") + 2 * np_json_flag(after, "simulated")];
    const char *incomplete =
        subjects[!np_json_flag(before, "complete") + 2 * !np_json_flag(after, "complete")];
    const char *filtered =
        subjects[np_json_flag(before, "filtered") + 2 * np_json_flag(after, "filtered")];
    if (simulated)
        np_show_line(screen, NP_STYLE_NOTABLE,
                     "%s simulated: the figures say nothing about hardware.", simulated);
    if (incomplete)
        np_show_line(screen, NP_STYLE_BAD,
                     "%s INCOMPLETE, so a change may be a loss of records; see 'npuprof report'.",
                     incomplete);
    if (filtered)
        np_show_line(screen, NP_STYLE_NOTABLE, "%s from a filtered export: only a part of the job.",
                     filtered);
    if (g_strcmp0(np_json_text(before, "chip"), np_json_text(after, "chip")) != 0)
        np_show_line(screen, NP_STYLE_NOTABLE, "The chips differ: %s, then %s.",
                     np_or_unknown(np_json_text(before, "chip")),
                     np_or_unknown(np_json_text(after, "chip")));
    if (np_json_number(before, "captures") != np_json_number(after, "captures"))
        np_show_line(screen, NP_STYLE_NOTABLE, "The numbers of captures differ: %s, then %s.",
                     np_whole_of(before, "captures").text, np_whole_of(after, "captures").text);
}

static void show_totals(NpScreen *screen, json_object *comparison)
{
    const NpGridColumn columns[] = {
        {np_json_flag(comparison, "per_step") ? "In a mean step" : "In all", NP_CELL_NAME},
        {"Before", NP_CELL_FIGURE, 2},
        {"After", NP_CELL_FIGURE, 1},
        {"Change", NP_CELL_FIGURE},
        {"", NP_CELL_WORD, 3},
        {NULL}};
    g_autoptr(NpGrid) grid = np_grid_new(columns);
    NP_JSON_EACH (row, np_json_get(comparison, "totals")) {
        size_t verdict = verdict_of(row);
        np_grid_add(grid, verdicts[verdict].style, np_json_text(row, "name"),
                    np_duration_of(row, "before_ns").text, np_duration_of(row, "after_ns").text,
                    np_percent_change(np_json_number(row, "change")).text, verdicts[verdict].words);
    }
    np_grid_show(grid, screen);
}

static void add_operator(NpGrid *grid, json_object *row)
{
    json_object *before = np_json_get(row, "before"), *after = np_json_get(row, "after");
    int64_t calls_before = np_json_integer(before, "count"),
            calls_after = np_json_integer(after, "count");
    g_autofree char *calls = calls_before == calls_after
                                 ? g_strdup_printf("%" G_GINT64_FORMAT, calls_after)
                                 : g_strdup_printf("%" G_GINT64_FORMAT " to %" G_GINT64_FORMAT,
                                                   calls_before, calls_after);
    size_t verdict = verdict_of(row);
    /* An operator that moved to another kind of core has two rows. */
    const char *name = np_or_unknown(np_json_text(row, "name"));
    g_autofree char *label =
        (before && after) || !np_json_text(row, "core")
            ? g_strdup(name)
            : g_strdup_printf("%s (%s)", name, np_or_unknown(np_json_text(row, "core")));
    np_grid_add(grid, verdicts[verdict].style, label, calls, np_duration_of(before, "mean_ns").text,
                np_duration_of(after, "mean_ns").text,
                np_percent_change(np_json_number(row, "change")).text,
                np_percent(np_json_number(row, "noise")).text,
                np_duration_change(np_json_number(row, "effect_ns")).text, verdicts[verdict].words);
}

static void show_operators(NpScreen *screen, json_object *rows, int top)
{
    static const NpGridColumn columns[] = {{"Operator, mean call", NP_CELL_NAME},
                                           {"Calls", NP_CELL_FIGURE, 5},
                                           {"Before", NP_CELL_FIGURE, 3},
                                           {"After", NP_CELL_FIGURE, 2},
                                           {"Change", NP_CELL_FIGURE},
                                           {"Noise", NP_CELL_FIGURE, 6},
                                           {"Effect", NP_CELL_FIGURE, 4},
                                           {"", NP_CELL_WORD, 1},
                                           {NULL}};
    g_autoptr(NpGrid) grid = np_grid_new(columns);
    size_t counts[G_N_ELEMENTS(verdicts)] = {0};
    for (size_t i = 0; i < np_json_length(rows); i++) {
        counts[verdict_of(np_json_at(rows, i))]++;
        if (i < (size_t)top)
            add_operator(grid, np_json_at(rows, i));
    }
    np_grid_show(grid, screen);
    np_show_rest(screen, np_json_length(rows), (size_t)top, false);

    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; verdicts[i].verdict; i++) {
        if (counts[i])
            g_string_append_printf(text, "%s%zu %s", text->len ? ", " : "", counts[i],
                                   verdicts[i].words);
    }
    np_screen_end_line(screen);
    np_show_line(screen, NP_STYLE_PLAIN, "Operators: %s.",
                 text->len ? text->str : "none in either");
}

static void show_gate(NpScreen *screen, json_object *comparison)
{
    double percent = 100 * np_json_number(comparison, "fail_over");
    g_autoptr(GString) text = g_string_new(NULL);
    NP_JSON_EACH (regression, np_json_get(comparison, "regressions"))
        g_string_append_printf(text, "%s%s %s", text->len ? ", " : "",
                               np_json_text(regression, "name"),
                               np_percent_change(np_json_number(regression, "change")).text);
    if (text->len)
        np_show_line(screen, NP_STYLE_BAD, "FAILED: over %g%% slower: %s.", percent, text->str);
    else if (!isnan(percent))
        np_show_line(screen, NP_STYLE_GOOD, "Within the threshold of %g%%.", percent);
}

gboolean np_print_comparison(json_object *comparison, int top, GError **error)
{
    g_auto(NpScreen) screen = np_screen();
    show_warnings(&screen, np_json_get(comparison, "before"), np_json_get(comparison, "after"));
    if (np_json_flag(comparison, "names_only"))
        np_show_line(&screen, NP_STYLE_NOTABLE,
                     "Only one side has operator types, so operators are matched by name. Record "
                     "both with the same --task-time.");
    show_totals(&screen, comparison);
    show_operators(&screen, np_json_get(comparison, "operators"), top);
    show_gate(&screen, comparison);
    return np_print(screen.text->str + strspn(screen.text->str, "\n"), error);
}
