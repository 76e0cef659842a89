/* The longest idle gaps of all devices. */
#include "report/sections/parts.h"
#include "report/statistics.h"

typedef struct {
    const NpGap *gap;
    const NpDeviceDigest *device;
} PlacedGap;

static int longest_first(const void *a, const void *b)
{
    return np_compare_descending(((const PlacedGap *)a)->gap->duration_ns,
                                 ((const PlacedGap *)b)->gap->duration_ns);
}

static GArray *find_gaps(const NpReport *report)
{
    GArray *gaps = g_array_new(FALSE, FALSE, sizeof(PlacedGap));
    NP_EACH (const NpDigest, capture, report->captures) {
        NP_EACH (const NpDeviceDigest, device, capture->devices) {
            NP_EACH (const NpGap, gap, device->gaps)
                g_array_append_vals(gaps, &(PlacedGap){gap, device}, 1);
        }
    }
    g_array_sort(gaps, longest_first);
    return gaps;
}

static char *describe_operator(const char *name, const char *source)
{
    return source ? g_strdup_printf("%s, %s", np_or_unknown(name), source) : g_strdup(name);
}

/* Shows a gap's source lines as sentences, since a table would shorten them. */
static void show_sources(NpDisplay *display, const NpReport *report, const NpGap *gap)
{
    g_autofree char *during = describe_operator(gap->host_operator, gap->host_source);
    g_autofree char *next = describe_operator(gap->next_operator, gap->next_source);
    if (!during && !gap->next_source)
        return;
    np_show_words(display, NP_STYLE_PLAIN, "The gap at %s",
                  np_instant(gap->start_ns, gap->duration_ns).text);
    if (during)
        np_show_words(display, NP_STYLE_PLAIN, " had %s in %s%s", np_framework_of(report), during,
                      next ? ", and" : "");
    if (next)
        np_show_words(display, NP_STYLE_PLAIN, " ended with %s", next);
    np_show_line(display, NP_STYLE_PLAIN, ".");
}

void np_show_gaps(NpDisplay *display, const NpReport *report, const NpShowOptions *options)
{
    const NpGridColumn columns[] = {{"Idle gaps", NP_GRID_WORD},
                                    {"At", NP_GRID_DURATION, 2},
                                    {"Before", NP_GRID_NAME, 3},
                                    {"The host was (share of the gap)", NP_GRID_PHRASE},
                                    {report->ranks ? "Rank/NPU" : NULL, NP_GRID_WHOLE, 1},
                                    {NULL}};
    g_autoptr(NpGrid) grid = np_grid_new(columns);
    g_autoptr(GArray) gaps = find_gaps(report);
    for (size_t i = 0; i < np_rows_to_show(display, gaps->len, (options->top + 3U) / 4); i++) {
        const NpGap *gap = g_array_index(gaps, PlacedGap, i).gap;
        const NpDeviceDigest *device = g_array_index(gaps, PlacedGap, i).device;
        g_autofree char *place =
            g_strdup_printf("%s/%s", isnan(device->rank) ? "?" : np_whole(device->rank).text,
                            np_whole(device->id).text);
        np_grid_add(grid, NP_STYLE_PLAIN, {np_duration(gap->duration_ns).text, gap->duration_ns},
                    {np_instant(gap->start_ns, gap->duration_ns).text, gap->start_ns},
                    np_word_cell(gap->next ? gap->next : "(no more work)"), np_word_cell(gap->host),
                    {place, device->rank});
    }
    np_show_grid(display, grid);
    for (size_t i = 0; i < MIN(grid->styles->len, NP_GAPS_LISTED); i++)
        show_sources(display, report, g_array_index(gaps, PlacedGap, i).gap);
}
