/* The table of ranks, and who is missing from it. */
#include "report/terminal/parts.h"

#include "report/statistics.h"

static int most_delay_first(const void *left, const void *right)
{
    return np_compare_descending(np_json_number(*(json_object *const *)left, "delay_ns"),
                                 np_json_number(*(json_object *const *)right, "delay_ns"));
}

static void add_row(NpGrid *grid, json_object *row, double straggler)
{
    double span_ns = np_json_number(row, "span_ns");
    bool late = np_json_number(row, "rank") == straggler, complete = np_json_flag(row, "complete");
    const char *remark = late ? "straggler" : "";
    np_grid_add(grid,
                !complete ? NP_STYLE_BAD
                : late    ? NP_STYLE_NOTABLE
                          : NP_STYLE_PLAIN,
                np_whole_of(row, "rank").text, np_json_text(row, "host"),
                np_whole_of(row, "device").text, np_share_of(row, "compute_ns", span_ns).text,
                np_share_of(row, "exposed_ns", span_ns).text,
                np_share_of(row, "idle_ns", span_ns).text, np_duration_of(row, "step_ns").text,
                np_duration_of(row, "wait_ns").text, np_duration_of(row, "delay_ns").text,
                complete ? remark : "incomplete");
}

/* As "3, 5-7". */
static void show_numbers(NpScreen *screen, const char *title, json_object *numbers)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t first = 0, end; first < np_json_length(numbers); first = end) {
        double low = np_json_as_number(np_json_at(numbers, first));
        for (end = first + 1;
             np_json_as_number(np_json_at(numbers, end)) == low + (double)(end - first);)
            end++;
        g_string_append_printf(text, "%s%s", first ? ", " : "", np_whole(low).text);
        if (end - first > 1)
            g_string_append_printf(text, "-%s", np_whole(low + (double)(end - first - 1)).text);
    }
    if (text->len)
        np_show_line(screen, NP_STYLE_BAD, "%s: %s", title, text->str);
}

void np_show_ranks(NpScreen *screen, json_object *ranks, int top)
{
    static const NpGridColumn columns[] = {{"Rank", NP_CELL_FIGURE},
                                           {"Host", NP_CELL_NAME, 6},
                                           {"NPU", NP_CELL_FIGURE, 7},
                                           {"Compute", NP_CELL_FIGURE, 2},
                                           {"Exposed", NP_CELL_FIGURE, 3},
                                           {"Idle", NP_CELL_FIGURE, 4},
                                           {"Step", NP_CELL_FIGURE, 5},
                                           {"Waited", NP_CELL_FIGURE, 1},
                                           {"Held others", NP_CELL_FIGURE},
                                           {"", NP_CELL_WORD},
                                           {NULL}};
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    NP_JSON_EACH (row, np_json_get(ranks, "rows"))
        g_ptr_array_add(rows, row);
    if (rows->len > (guint)top)
        g_ptr_array_sort(rows, most_delay_first);
    g_autoptr(NpGrid) grid = np_grid_new(columns);
    for (guint i = 0; i < MIN(rows->len, (guint)top); i++)
        add_row(grid, rows->pdata[i], np_json_number(ranks, "straggler"));
    np_grid_show(grid, screen);
    if (rows->len > (guint)top)
        np_show_line(screen, NP_STYLE_FAINT,
                     "and %u more, which held the others up no longer; see --top",
                     rows->len - (guint)top);
    show_numbers(screen, "No capture of rank", np_json_get(ranks, "missing"));
    show_numbers(screen, "Incomplete capture of rank", np_json_get(ranks, "incomplete"));
    show_numbers(screen, "Ranks found more than once", np_json_get(ranks, "repeated"));
    np_show_line(screen, NP_STYLE_PLAIN, "%s",
                 np_or_unknown(np_json_text(np_json_get(ranks, "clock"), "text")));
}
