/* What the report is of, and whether anything is missing from it. */
#include "report/sections/parts.h"

#define PROBLEMS_SHOWN 5

static char *folder_of(const char *path)
{
    return g_path_get_basename(np_or_unknown(path));
}

static void show_origin(NpDisplay *display, const NpReport *report)
{
    const NpDigest *capture = np_list_at(report->captures, 0);
    guint missing = report->ranks ? report->ranks->missing->len : 0;
    if (report->runs->len > 0) {
        np_show_line(display, NP_STYLE_HEADING, "%u separate runs", report->runs->len);
    } else if (report->captures->len > 1) {
        np_show_words(display, NP_STYLE_HEADING, "%u captures", report->captures->len);
        if (missing)
            np_show_words(display, NP_STYLE_BAD, ", with %u rank%s missing", missing,
                          np_plural(missing));
        np_show_end_line(display);
    } else if (capture && capture->summaries) {
        g_autofree char *folder = folder_of(capture->path);
        np_show_words(display, NP_STYLE_HEADING, "CSV summaries");
        np_show_line(display, NP_STYLE_FAINT, "  %s", folder);
    } else if (capture) {
        g_autofree char *folder = folder_of(capture->path);
        const char *job = capture->framework ? capture->framework : "A program";
        np_show_words(display, NP_STYLE_HEADING, "%s on %s",
                      capture->program ? capture->program : job,
                      capture->chip ? capture->chip : "the host only");
        np_show_line(display, NP_STYLE_FAINT, "  %s", folder);
    } else if (display->is_page) {
        np_show_line(display, NP_STYLE_HEADING, "%u profiled launch%s", report->kernels->len,
                     report->kernels->len == 1 ? "" : "es");
    }
}

/* The first continues the line of the badge. `path` is NULL if there is nothing to tell apart. */
static void show_problem(NpDisplay *display, const char *path, const char *problem, double *count)
{
    g_autofree char *folder = folder_of(path);
    if ((*count)++ < PROBLEMS_SHOWN)
        np_show_line(display, NP_STYLE_PLAIN, "%s%s%s%s", *count == 1 ? " " : "  ",
                     path ? folder : "", path ? ": " : "", np_or_unknown(problem));
}

static void show_problems(NpDisplay *display, const char *path, const GArray *problems,
                          double *count)
{
    NP_EACH (char *, problem, problems)
        show_problem(display, path, *problem, count);
}

static void show_losses(NpDisplay *display, const NpReport *report)
{
    np_show_words(display, NP_STYLE_BADGE, "INCOMPLETE%s", display->is_page ? "" : ":");
    double count = 0;
    NP_EACH (const NpUnreadable, item, report->unreadable)
        show_problem(display, NULL, item->problem, &count);
    NP_EACH (const NpDigest, capture, report->captures) {
        const char *path = report->captures->len == report->runs->len
                               ? np_run_label(report, capture)
                               : capture->path;
        show_problems(display, report->captures->len > 1 ? path : NULL, capture->problems, &count);
        count += fmax(capture->problems_omitted, 0);
    }
    NP_EACH (const NpKernel, kernel, report->kernels)
        show_problems(display, report->kernels->len > 1 ? kernel->path : NULL, kernel->problems,
                      &count);
    if (count > PROBLEMS_SHOWN)
        np_show_line(display, NP_STYLE_FAINT, "  and %.0f more problems; see %s",
                     count - PROBLEMS_SHOWN, display->is_page ? "below" : "--json or --html");
    bool lacks_tasks = false;
    NP_EACH (const NpDigest, capture, report->captures)
        lacks_tasks |= np_may_lack_tasks(capture);
    np_show_line(display, NP_STYLE_PLAIN, "  The figures cover only what is left.%s",
                 lacks_tasks ? " The time of any task that is missing counts as idle." : "");
}

/* Returns whether any capture is of summaries. */
static bool show_summaries(NpDisplay *display, const NpReport *report)
{
    static const char *const limits[][2] = {
        {NP_SUMMARIES_OF_OPERATORS, "Without task_time, copies count as idle."},
        {NP_SUMMARIES_OF_DURATIONS,
         "The start times are missing, or a spreadsheet has rounded them, so there are only "
         "durations."},
    };
    bool any = false, applies[G_N_ELEMENTS(limits)] = {false};
    NP_EACH (const NpDigest, capture, report->captures) {
        any |= capture->summaries != NULL;
        for (size_t i = 0; i < G_N_ELEMENTS(limits); i++)
            applies[i] |= np_is_summaries_of(capture, limits[i][0]);
    }
    if (any)
        np_show_line(display, NP_STYLE_NOTABLE,
                     "CSV files do not tell what the host did, which rank the others waited for, "
                     "or whether records were lost.");
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
        if (applies[i])
            np_show_line(display, NP_STYLE_NOTABLE, "%s", limits[i][1]);
    }
    return any;
}

void np_show_header(NpDisplay *display, const NpReport *report,
                    const NpShowOptions *options G_GNUC_UNUSED)
{
    show_origin(display, report);
    np_show_triggers(display, report);
    if (report->simulated)
        np_show_line(display, NP_STYLE_NOTABLE,
                     "This data is simulated: its figures say nothing about hardware.");
    bool filtered = false;
    guint undecoded = 0;
    NP_EACH (const NpDigest, capture, report->captures) {
        filtered |= capture->filtered;
        undecoded += capture->undecoded->len;
    }
    if (undecoded)
        np_show_line(display, NP_STYLE_PLAIN, "Collected but not decoded: %u stream%s, named %s.",
                     undecoded, np_plural(undecoded),
                     display->is_page ? "below" : "by --json and --html");
    if (report->selection)
        np_show_line(display, NP_STYLE_NOTABLE, "Selected: %s.", report->selection);
    else if (filtered)
        np_show_line(display, NP_STYLE_NOTABLE,
                     "This is a filtered export: it covers only a part of the job.");
    bool has_summaries = show_summaries(display, report);
    if (!report->complete)
        show_losses(display, report);
    else if (!has_summaries)
        np_show_line(display, NP_STYLE_PLAIN, "Complete: no record is lost or damaged.");
}

static void add_lines(NpGrid *grid, const char *kind, const GArray *lines, const char *path)
{
    g_autofree char *folder = folder_of(path);
    NP_EACH (char *, line, lines)
        np_grid_add(grid, NP_STYLE_PLAIN, np_word_cell(kind), np_word_cell(*line),
                    np_word_cell(folder));
}

void np_show_completeness(NpDisplay *display, const NpReport *report,
                          const NpShowOptions *options G_GNUC_UNUSED)
{
    static const NpGridColumn columns[] = {
        {"Kind", NP_GRID_WORD}, {"What", NP_GRID_PHRASE}, {"Folder", NP_GRID_NAME}, {NULL}};
    g_autoptr(NpGrid) grid = np_grid_new(columns);
    NP_EACH (const NpUnreadable, item, report->unreadable)
        np_grid_add(grid, NP_STYLE_PLAIN, np_word_cell("unreadable"), np_word_cell(item->problem),
                    np_word_cell(item->path));
    NP_EACH (const NpDigest, capture, report->captures)
        add_lines(grid, "problem", capture->problems, capture->path);
    NP_EACH (const NpKernel, kernel, report->kernels)
        add_lines(grid, "problem", kernel->problems, kernel->path);
    NP_EACH (const NpDigest, capture, report->captures) {
        add_lines(grid, "not decoded", capture->undecoded, capture->path);
        add_lines(grid, "note", capture->notes, capture->path);
    }
    bool is_known = true;
    NP_EACH (const NpDigest, capture, report->captures)
        is_known &= !capture->summaries;
    if (report->complete && is_known)
        np_show_line(display, NP_STYLE_FAINT, "No record is lost or damaged.");
    np_show_grid(display, grid);
}

char *np_rank_label(const NpRank *rank)
{
    if (isnan(rank->rank))
        return g_strdup_printf("Capture %s, device %s", np_whole(rank->capture).text,
                               np_whole(rank->device).text);
    return g_strdup_printf("Rank %s", np_whole(rank->rank).text);
}
