/* A framework's operators, and the memory of its tensors. */
#include "report/sections/parts.h"
#include "report/statistics.h"

const char *np_framework_of(const NpReport *report)
{
    NP_EACH (const NpDigest, capture, report->captures) {
        if (capture->framework)
            return capture->framework;
    }
    return "The framework";
}

static bool knows_sources(const GArray *operators)
{
    NP_EACH (const NpFrameworkOperator, row, operators) {
        if (row->source)
            return true;
    }
    return false;
}

static char *describe_source(const NpFrameworkOperator *row)
{
    if (row->source && np_source_share(row) < 0.995)
        return g_strdup_printf("%s (%s%%)", row->source, np_whole(100 * np_source_share(row)).text);
    return g_strdup(row->source);
}

/* `operators` has NpFrameworkOperator, of which it shows the first `count`. */
static void show_operators(NpDisplay *display, const char *heading, const GArray *operators,
                           size_t count)
{
    const NpGridColumn columns[] = {
        {heading, NP_GRID_NAME},
        {"Calls", NP_GRID_WHOLE, 3},
        {"Own device", NP_GRID_DURATION},
        {"Device", NP_GRID_DURATION, NP_GRID_PAGE_ONLY},
        {"Own host", NP_GRID_DURATION, 1},
        {"Host", NP_GRID_DURATION, 4},
        {knows_sources(operators) ? "Source line" : NULL, NP_GRID_PHRASE, 2},
        {NULL}};
    g_autoptr(NpGrid) grid = np_grid_new(columns);
    for (size_t i = 0; i < count; i++) {
        const NpFrameworkOperator *row = &g_array_index(operators, NpFrameworkOperator, i);
        g_autofree char *source = describe_source(row);
        np_grid_add(grid, NP_STYLE_PLAIN, np_word_cell(row->name), np_figure_cell(row->count),
                    np_figure_cell(row->self_device_ns), np_figure_cell(row->device_ns),
                    np_figure_cell(row->self_host_ns), np_figure_cell(row->host_ns),
                    np_word_cell(source));
    }
    np_show_grid(display, grid);
}

/* A table may shorten a source line, so the one that matters most is spelled out. */
static void name_slowest(NpDisplay *display, const GArray *operators)
{
    const NpFrameworkOperator *row = np_list_at(operators, 0);
    const char *side = row->self_device_ns > 0 ? "device" : "host";
    if (row->source)
        np_show_line(display, NP_STYLE_PLAIN,
                     "The slowest on the %s is %s, and %s of that is from %s.", side,
                     np_or_unknown(row->name), np_percent(np_source_share(row)).text, row->source);
    else
        np_show_line(display, NP_STYLE_PLAIN, "The slowest on the %s is %s. %s.", side,
                     np_or_unknown(row->name),
                     knows_sources(operators) ? "The profile has no source line for it"
                                              : "The profile has no source lines");
}

static int most_host_time_first(const void *a, const void *b)
{
    return np_compare_descending(((const NpFrameworkOperator *)a)->self_host_ns,
                                 ((const NpFrameworkOperator *)b)->self_host_ns);
}

void np_show_framework_operators(NpDisplay *display, const NpReport *report,
                                 const NpShowOptions *options)
{
    const GArray *operators = report->framework_operators;
    if (operators->len == 0)
        return;
    size_t on_device = 0, top = (size_t)options->top;
    NP_EACH (const NpFrameworkOperator, row, operators)
        on_device += row->self_device_ns > 0;
    g_autofree char *heading = g_strdup_printf("%s operators", np_framework_of(report));
    show_operators(display, heading, operators,
                   display->is_page ? operators->len
                                    : MIN(on_device ? on_device : operators->len, top));
    name_slowest(display, operators);
    if (!display->is_page && on_device > 0) {
        g_autoptr(GArray) by_host = g_array_copy((GArray *)operators);
        g_array_sort(by_host, most_host_time_first);
        show_operators(display, "By host time", by_host, MIN(by_host->len, (top + 1) / 2));
    }
    np_show_line(display, NP_STYLE_FAINT, "Own time leaves out the operators inside.");
}

static void show_holders(NpDisplay *display, const NpMemoryPeak *peak, size_t top)
{
    bool has_sources = false;
    NP_EACH (const NpMemoryHolder, holder, peak->holders)
        has_sources |= holder->source != NULL;
    const NpGridColumn columns[] = {{"Held then by", NP_GRID_NAME},
                                    {"Blocks", NP_GRID_WHOLE, 3},
                                    {"Size", NP_GRID_WHOLE},
                                    {"Share", NP_GRID_PERCENT, 2},
                                    {has_sources ? "Source line" : NULL, NP_GRID_PHRASE, 1},
                                    {NULL}};
    g_autoptr(NpGrid) grid = np_grid_new(columns);
    for (size_t i = 0; i < np_rows_to_show(display, peak->holders->len, top); i++) {
        const NpMemoryHolder *holder = &g_array_index(peak->holders, NpMemoryHolder, i);
        np_grid_add(
            grid, NP_STYLE_PLAIN, np_word_cell(holder->name ? holder->name : "(outside operators)"),
            np_figure_cell(holder->blocks), {np_size(holder->bytes).text, holder->bytes},
            np_figure_cell(holder->bytes / peak->allocated_bytes), np_word_cell(holder->source));
    }
    np_show_grid(display, grid);
}

/* Shows the highest peak of all ranks, since that is the one that runs out of memory. */
void np_show_memory(NpDisplay *display, const NpReport *report, const NpShowOptions *options)
{
    const NpMemoryPeak *highest = NULL;
    const NpDigest *its_capture = NULL;
    NP_EACH (const NpDigest, capture, report->captures) {
        NP_EACH (const NpMemoryPeak, peak, capture->memory_peaks) {
            if (!highest || peak->allocated_bytes > highest->allocated_bytes) {
                highest = peak;
                its_capture = capture;
            }
        }
    }
    if (!highest)
        return;
    np_show_end_line(display);
    np_show_words(display, NP_STYLE_HEADING, "Peak memory");
    np_show_words(display, NP_STYLE_PLAIN, ": %s of tensors, of %s reserved, on device %s",
                  np_size(highest->allocated_bytes).text, np_size(highest->reserved_bytes).text,
                  np_whole(highest->device).text);
    if (report->captures->len > 1) {
        g_autofree char *folder = g_path_get_basename(np_or_unknown(its_capture->path));
        np_show_words(display, NP_STYLE_PLAIN, " of %s", folder);
    }
    np_show_words(display, NP_STYLE_PLAIN, ", at %s.", np_duration(highest->time_ns).text);
    if (highest->earlier_bytes > 0)
        np_show_words(display, NP_STYLE_PLAIN, " %s of it was allocated before the %s began.",
                      np_size(highest->earlier_bytes).text,
                      its_capture->filtered ? "selection" : "profile");
    np_show_end_line(display);
    show_holders(display, highest, (options->top + 1U) / 2);
}
