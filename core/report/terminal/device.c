/* Devices: the split of their time, their steps and their gaps. */
#include "report/terminal/parts.h"

#include "report/statistics.h"

#define WIDEST_BAR 72

static const struct {
    const char *key, *label, *block, *ascii;
    NpStyle style;
} parts[] = {
    {"compute_ns", "compute", "█", "#", NP_STYLE_GOOD},
    {"exposed_ns", "exposed communication", "▒", "=", NP_STYLE_COMMUNICATION},
    {"idle_ns", "idle", "░", ".", NP_STYLE_FAINT},
};

static void show_bar(NpScreen *screen, json_object *time, double span_ns)
{
    int width = MIN(screen->width - NP_INDENT, WIDEST_BAR), drawn = 0;
    double so_far_ns = 0;
    np_screen_field(screen, NP_STYLE_PLAIN, "", NP_INDENT, false);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_autoptr(GString) blocks = g_string_new(NULL);
        so_far_ns += np_json_number(time, parts[i].key);
        for (; drawn < width && drawn + 0.5 < width * so_far_ns / span_ns; drawn++)
            g_string_append(blocks, screen->unicode ? parts[i].block : parts[i].ascii);
        np_screen_words(screen, parts[i].style, NP_INDENT, "%s", blocks->str);
    }
    np_screen_end_line(screen);
}

static void show_legend(NpScreen *screen, json_object *time, double span_ns)
{
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_autofree char *text =
            g_strdup_printf(" %s %s (%s)", parts[i].label, np_duration_of(time, parts[i].key).text,
                            np_share_of(time, parts[i].key, span_ns).text);
        if (i > 0 && screen->column + NP_INDENT + 1 + (int)strlen(text) > screen->width)
            np_screen_end_line(screen);
        np_screen_words(screen, parts[i].style, 0, "  %s",
                        screen->unicode ? parts[i].block : parts[i].ascii);
        np_screen_words(screen, NP_STYLE_PLAIN, 2 * NP_INDENT, "%s", text);
    }
    np_screen_end_line(screen);
}

static void show_steps(NpScreen *screen, json_object *steps)
{
    const char *kind = np_or_unknown(np_json_text(steps, "kind"));
    if (!steps)
        np_show_line(screen, NP_STYLE_PLAIN, "  Steps: N/A");
    else if (np_json_number(steps, "count") == 1)
        np_show_line(screen, NP_STYLE_PLAIN, "  1 %s of %s", kind,
                     np_duration_of(steps, "max_ns").text);
    else
        np_show_line(screen, NP_STYLE_PLAIN, "  %s %ss: median %s, fastest %s, slowest %s (%s %s)",
                     np_whole_of(steps, "count").text, kind,
                     np_duration_of(steps, "median_ns").text, np_duration_of(steps, "min_ns").text,
                     np_duration_of(steps, "max_ns").text, kind,
                     np_whole_of(steps, "slowest").text);
}

void np_show_device(NpScreen *screen, json_object *device)
{
    json_object *time = np_json_get(device, "time");
    double span_ns = np_json_number(time, "span_ns"), tasks = np_json_number(device, "tasks");
    np_screen_end_line(screen);
    np_screen_words(screen, NP_STYLE_HEADING, NP_INDENT, "Device %s",
                    np_whole_of(device, "id").text);
    if (np_json_get(device, "rank"))
        np_screen_words(screen, NP_STYLE_HEADING, NP_INDENT, ", rank %s",
                        np_whole_of(device, "rank").text);
    if (!time) {
        np_show_line(screen, NP_STYLE_PLAIN, ": no work was recorded");
        return;
    }
    np_show_line(screen, NP_STYLE_PLAIN, ": %s task%s in %s", np_whole(tasks).text,
                 np_plural(tasks), np_duration(span_ns).text);
    show_bar(screen, time, span_ns);
    show_legend(screen, time, span_ns);
    double collectives = np_json_number(device, "collectives");
    if (collectives > 0)
        np_show_line(screen, NP_STYLE_PLAIN,
                     "  %.0f collective%s in %s, of which %s waiting for other ranks", collectives,
                     np_plural(collectives), np_duration_of(time, "communication_ns").text,
                     np_duration_of(device, "wait_ns").text);
    show_steps(screen, np_json_get(device, "steps"));
}

typedef struct {
    json_object *gap, *device;
} Gap;

static int longest_first(const void *a, const void *b)
{
    return np_compare_descending(np_json_number(((const Gap *)a)->gap, "duration_ns"),
                                 np_json_number(((const Gap *)b)->gap, "duration_ns"));
}

static GArray *find_gaps(json_object *report)
{
    GArray *gaps = g_array_new(FALSE, FALSE, sizeof(Gap));
    NP_JSON_EACH (capture, np_json_get(report, "captures")) {
        NP_JSON_EACH (device, np_json_get(capture, "devices")) {
            NP_JSON_EACH (gap, np_json_get(device, "gaps"))
                g_array_append_vals(gaps, &(Gap){gap, device}, 1);
        }
    }
    g_array_sort(gaps, longest_first);
    return gaps;
}

void np_show_gaps(NpScreen *screen, json_object *report, int top)
{
    const NpGridColumn columns[] = {
        {"Idle gaps", NP_CELL_WORD},
        {"At", NP_CELL_FIGURE, 2},
        {"Before", NP_CELL_NAME, 3},
        {"The host was (share of the gap)", NP_CELL_PHRASE},
        {np_json_get(report, "ranks") ? "Rank/NPU" : NULL, NP_CELL_FIGURE, 1},
        {NULL}};
    g_autoptr(NpGrid) grid = np_grid_new(columns);
    g_autoptr(GArray) gaps = find_gaps(report);
    for (guint i = 0; i < MIN(gaps->len, (guint)top); i++) {
        json_object *gap = g_array_index(gaps, Gap, i).gap,
                    *device = g_array_index(gaps, Gap, i).device;
        const char *next = np_json_text(gap, "next");
        g_autofree char *place = g_strdup_printf(
            "%s/%s", np_json_get(device, "rank") ? np_whole_of(device, "rank").text : "?",
            np_whole_of(device, "id").text);
        np_grid_add(grid, NP_STYLE_PLAIN, np_duration_of(gap, "duration_ns").text,
                    np_duration_of(gap, "start_ns").text, next ? next : "(no more work)",
                    np_json_text(gap, "host"), place);
    }
    np_grid_show(grid, screen);
}
