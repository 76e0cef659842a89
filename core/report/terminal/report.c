/* A report on one screen. */
#include "report/terminal/parts.h"

#define PROBLEMS_SHOWN 5
#define FEWEST_RANKS_SHOWN 16

static void show_origin(NpScreen *screen, json_object *report)
{
    json_object *captures = np_json_get(report, "captures");
    size_t missing = np_json_length(np_json_get(np_json_get(report, "ranks"), "missing"));
    json_object *capture = np_json_at(captures, 0);
    const char *program = np_json_text(capture, "program"), *chip = np_json_text(capture, "chip");
    if (np_json_length(captures) > 1) {
        np_screen_words(screen, NP_STYLE_HEADING, NP_INDENT, "%zu captures",
                        np_json_length(captures));
        if (missing)
            np_screen_words(screen, NP_STYLE_BAD, NP_INDENT, ", with %zu rank%s missing", missing,
                            np_plural((double)missing));
        np_screen_end_line(screen);
    } else if (capture) {
        g_autofree char *folder = g_path_get_basename(np_or_unknown(np_json_text(capture, "path")));
        np_screen_words(screen, NP_STYLE_HEADING, NP_INDENT, "%s on %s",
                        program ? program : "A program", chip ? chip : "the host only");
        np_show_line(screen, NP_STYLE_FAINT, "  %s", folder);
    }
}

/* Returns how many there are. */
static size_t show_problems(NpScreen *screen, json_object *parts, size_t earlier)
{
    size_t count = earlier;
    NP_JSON_EACH (part, parts) {
        g_autofree char *folder = g_path_get_basename(np_or_unknown(np_json_text(part, "path")));
        bool named = np_json_length(parts) > 1;
        NP_JSON_EACH (problem, np_json_get(part, "problems")) {
            if (count++ < PROBLEMS_SHOWN)
                np_show_line(screen, NP_STYLE_PLAIN, "  %s%s%s", named ? folder : "",
                             named ? ": " : "", np_or_unknown(np_json_as_text(problem)));
        }
        count += (size_t)np_json_integer(part, "problems_omitted");
    }
    return count;
}

static void show_completeness(NpScreen *screen, json_object *report)
{
    if (np_json_flag(report, "simulated"))
        np_show_line(screen, NP_STYLE_NOTABLE,
                     "This data is simulated: its figures say nothing about hardware.");
    bool filtered = false;
    size_t undecoded = 0;
    NP_JSON_EACH (capture, np_json_get(report, "captures")) {
        filtered |= np_json_flag(capture, "filtered");
        undecoded += np_json_length(np_json_get(capture, "undecoded"));
    }
    if (undecoded)
        np_show_line(screen, NP_STYLE_PLAIN,
                     "Collected but not decoded: %zu stream%s, named by --json and --html.",
                     undecoded, np_plural((double)undecoded));
    if (filtered)
        np_show_line(screen, NP_STYLE_NOTABLE,
                     "This is from a filtered export: it covers only a part of the job.");
    if (np_json_flag(report, "complete")) {
        np_show_line(screen, NP_STYLE_PLAIN, "Complete: no record is lost or damaged.");
        return;
    }
    np_show_line(screen, NP_STYLE_BAD, "INCOMPLETE: the figures cover only what is left.");
    NP_JSON_EACH (item, np_json_get(report, "unreadable"))
        np_show_line(screen, NP_STYLE_PLAIN, "  %s", np_or_unknown(np_json_text(item, "problem")));
    size_t count = show_problems(screen, np_json_get(report, "captures"), 0);
    count = show_problems(screen, np_json_get(report, "kernels"), count);
    if (count > PROBLEMS_SHOWN)
        np_show_line(screen, NP_STYLE_FAINT, "  and %zu more problems; see --json or --html",
                     count - PROBLEMS_SHOWN);
}

static char *describe_pipe(json_object *row)
{
    const char *pipe = np_json_text(row, "pipe");
    if (pipe)
        return g_strdup_printf("%s %s%%", pipe,
                               np_whole(100 * np_json_number(row, "pipe_busy")).text);
    return strstr(np_or_unknown(np_json_text(row, "core")), "CPU") ? g_strdup("(AI CPU)") : NULL;
}

/* Medians do not add up, so several captures show their mean and their longest. */
static void show_operators(NpScreen *screen, json_object *list, int top, bool merged)
{
    const NpGridColumn columns[] = {{"Top operators", NP_CELL_NAME},
                                    {"Core", NP_CELL_WORD, 6},
                                    {"Count", NP_CELL_FIGURE, 2},
                                    {"Total", NP_CELL_FIGURE},
                                    {"Share", NP_CELL_FIGURE, 1},
                                    {merged ? "Mean" : "Median", NP_CELL_FIGURE, 3},
                                    {merged ? "Longest" : "p99", NP_CELL_FIGURE, 5},
                                    {"Limiting pipe", NP_CELL_WORD, 4},
                                    {NULL}};
    g_autoptr(NpGrid) grid = np_grid_new(columns);
    json_object *rows = np_json_get(list, "rows");
    bool has_pipes = false;
    for (size_t i = 0; i < MIN(np_json_length(rows), (size_t)top); i++) {
        json_object *row = np_json_at(rows, i);
        g_autofree char *busy = describe_pipe(row);
        has_pipes |= np_json_text(row, "pipe") != NULL;
        np_grid_add(grid, NP_STYLE_PLAIN, np_json_text(row, "name"), np_json_text(row, "core"),
                    np_whole_of(row, "count").text, np_duration_of(row, "total_ns").text,
                    np_share_of(row, "total_ns", np_json_number(list, "total_ns")).text,
                    np_duration_of(row, merged ? "mean_ns" : "median_ns").text,
                    np_duration_of(row, merged ? "max_ns" : "p99_ns").text, busy);
    }
    np_grid_show(grid, screen);
    np_show_rest(screen, np_json_length(rows), (size_t)top, np_json_flag(list, "truncated"));
    if (has_pipes)
        np_show_line(screen, NP_STYLE_FAINT,
                     "Pipes: mac does matrices, vec vectors, mte2 loads and mte3 stores.");
}

static void show_host_apis(NpScreen *screen, json_object *rows, int top)
{
    static const NpGridColumn columns[] = {{"Host APIs", NP_CELL_NAME},
                                           {"Level", NP_CELL_NAME, 4},
                                           {"Count", NP_CELL_FIGURE, 1},
                                           {"Total", NP_CELL_FIGURE},
                                           {"Mean", NP_CELL_FIGURE, 2},
                                           {"Longest", NP_CELL_FIGURE, 3},
                                           {NULL}};
    g_autoptr(NpGrid) grid = np_grid_new(columns);
    for (size_t i = 0; i < MIN(np_json_length(rows), (size_t)top); i++) {
        json_object *row = np_json_at(rows, i);
        np_grid_add(grid, NP_STYLE_PLAIN, np_json_text(row, "name"), np_json_text(row, "level"),
                    np_whole_of(row, "count").text, np_duration_of(row, "total_ns").text,
                    np_duration_of(row, "mean_ns").text, np_duration_of(row, "max_ns").text);
    }
    np_grid_show(grid, screen);
}

static void show_kernels(NpScreen *screen, json_object *kernels, int top)
{
    for (size_t i = 0; i < MIN(np_json_length(kernels), (size_t)top); i++) {
        g_auto(GStrv) lines =
            g_strsplit(np_or_unknown(np_json_text(np_json_at(kernels, i), "verdict")), "\n", -1);
        np_screen_end_line(screen);
        for (char **line = lines; *line && **line; line++)
            np_show_line(screen, line == lines ? NP_STYLE_HEADING : NP_STYLE_PLAIN, "%s", *line);
    }
    np_show_rest(screen, np_json_length(kernels), (size_t)top, false);
}

static void show_findings(NpScreen *screen, json_object *findings, size_t captures)
{
    np_screen_end_line(screen);
    np_screen_words(screen, NP_STYLE_HEADING, 0, "Findings");
    np_show_line(screen, NP_STYLE_PLAIN, "%s",
                 np_json_length(findings) ? "" : ": nothing stands out.");
    NP_JSON_EACH (finding, findings) {
        np_screen_words(screen, NP_STYLE_NOTABLE, NP_INDENT, "* %s.",
                        np_or_unknown(np_json_text(finding, "title")));
        np_screen_words(screen, NP_STYLE_PLAIN, NP_INDENT, " %s",
                        np_or_unknown(np_json_text(finding, "evidence")));
        if (captures > 1 && np_json_get(finding, "captures"))
            np_screen_words(screen, NP_STYLE_PLAIN, NP_INDENT,
                            " (Seen in %s of %zu captures; these are the worst figures.)",
                            np_whole_of(finding, "captures").text, captures);
        np_show_line(screen, NP_STYLE_PLAIN, " %s", np_or_unknown(np_json_text(finding, "advice")));
    }
}

static void show_hints(NpScreen *screen, json_object *hints)
{
    if (np_json_length(hints) == 0)
        return;
    np_screen_end_line(screen);
    np_show_line(screen, NP_STYLE_HEADING, "To fill in what is N/A");
    NP_JSON_EACH (hint, hints)
        np_show_line(screen, NP_STYLE_PLAIN, "* %s", np_or_unknown(np_json_as_text(hint)));
}

static json_object *first_device(json_object *captures)
{
    NP_JSON_EACH (capture, captures) {
        NP_JSON_EACH (device, np_json_get(capture, "devices"))
            return device;
    }
    return NULL;
}

/* Recording twice into one folder gives captures that are no ranks of one job. */
static void suggest_one_run(NpScreen *screen, json_object *captures, json_object *ranks)
{
    if (np_json_length(captures) < 2 ||
        (np_json_get(ranks, "expected") && np_json_length(np_json_get(ranks, "repeated")) == 0))
        return;
    json_object *latest = np_json_at(captures, 0);
    NP_JSON_EACH (capture, captures) {
        if (np_json_integer(capture, "start_unix_ns") > np_json_integer(latest, "start_unix_ns"))
            latest = capture;
    }
    np_show_line(screen, NP_STYLE_NOTABLE,
                 "If these are separate runs, report one by its folder. The latest is %s",
                 np_or_unknown(np_json_text(latest, "path")));
}

static void show_job(NpScreen *screen, json_object *report, NpView view)
{
    json_object *captures = np_json_get(report, "captures"), *ranks = np_json_get(report, "ranks");
    json_object *device = ranks ? NULL : first_device(captures);
    suggest_one_run(screen, captures, ranks);
    if (ranks)
        np_show_ranks(screen, ranks, MAX(view.top, FEWEST_RANKS_SHOWN));
    if (device)
        np_show_device(screen, device);
    show_operators(screen, np_json_get(report, view.by_name ? "operator_names" : "operators"),
                   view.top, np_json_length(captures) > 1);
    np_show_gaps(screen, report, (view.top + 3) / 4);
    show_host_apis(screen, np_json_get(np_json_get(report, "host_apis"), "rows"),
                   (view.top + 1) / 2);
    if (np_json_number(np_json_get(report, "operators"), "count") > 0 ||
        np_json_length(np_json_get(report, "findings")) > 0)
        show_findings(screen, np_json_get(report, "findings"), np_json_length(captures));
    show_hints(screen, np_json_get(report, "hints"));
}

static void show_report(NpScreen *screen, json_object *report, NpView view)
{
    show_origin(screen, report);
    show_completeness(screen, report);
    if (np_json_length(np_json_get(report, "captures")) > 0)
        show_job(screen, report, view);
    show_kernels(screen, np_json_get(report, "kernels"), view.top);
}

gboolean np_print_report(json_object *report, NpView view, GError **error)
{
    g_auto(NpScreen) screen = np_screen();
    show_report(&screen, report, view);
    return np_print(screen.text->str, error);
}
