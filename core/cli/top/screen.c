#include "cli/top/forms.h"

#include <math.h>

#include "base/clock.h"
#include "report/terminal/columns.h"
#include "report/words.h"

#define OPERATORS_SHOWN 3

static char *describe_work(const NpTopRank *row)
{
    if (row->detail)
        return g_strdup(row->detail);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < MIN(row->operators->len, OPERATORS_SHOWN); i++) {
        const NpTopOperator *op = np_list_at(row->operators, i);
        g_string_append_printf(text, "%s%s %.0f%%", i ? ", " : "", op->name, 100 * op->share);
    }
    return g_string_free(text, FALSE);
}

static void add_row(NpGrid *grid, const NpTopRank *row)
{
    g_autofree char *work = describe_work(row);
    g_autofree char *word = row->hung ? g_ascii_strup(row->state, -1) : g_strdup(row->state);
    g_autofree char *state = isnan(row->stuck_ns)
                                 ? g_strdup(word)
                                 : g_strdup_printf("%s %.0f s", word, row->stuck_ns / NP_NS_PER_S);
    NpStyle style = NP_STYLE_PLAIN;
    if (row->hung)
        style = g_str_equal(row->state, "waiting") ? NP_STYLE_NOTABLE : NP_STYLE_BAD;
    np_grid_add(grid, style, np_figure_cell(row->rank), np_figure_cell(row->pid),
                np_figure_cell(row->device), np_word_cell(state), np_figure_cell(row->busy),
                np_figure_cell(row->step_ns), np_figure_cell(row->wait), np_word_cell(work));
}

static void add_heading(NpScreen *screen, const NpTopFrame *frame)
{
    guint count = frame->ranks->len, hung = 0;
    bool simulated = false, complete = true;
    NP_EACH (const NpTopRank, row, frame->ranks) {
        hung += row->hung;
        simulated |= row->simulated;
        complete &= row->complete || isnan(row->device);
    }
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(frame->time_unix_ns / NP_NS_PER_S);
    g_autofree char *clock = g_date_time_format(time, "%T");
    np_screen_words(screen, NP_STYLE_HEADING, 0, "%u rank%s on %s at %s", count, np_plural(count),
                    frame->host, clock);
    if (hung)
        np_screen_words(screen, NP_STYLE_BAD, 0, ", %u stuck", hung);
    if (simulated)
        np_screen_words(screen, NP_STYLE_NOTABLE, 0, " (simulated)");
    if (!complete)
        np_screen_words(screen, NP_STYLE_BAD, 0, " INCOMPLETE: records are lost");
    np_screen_end_line(screen);
}

char *np_top_screen(const NpTopFrame *frame)
{
    static const NpGridColumn columns[] = {{"Rank", NP_GRID_WHOLE},
                                           {"PID", NP_GRID_WHOLE, 4},
                                           {"NPU", NP_GRID_WHOLE, 5},
                                           {"State", NP_GRID_WORD},
                                           {"Busy", NP_GRID_PERCENT, 1},
                                           {"Step", NP_GRID_DURATION, 3},
                                           {"Waited", NP_GRID_PERCENT, 2},
                                           {"Top operators", NP_GRID_PHRASE},
                                           {NULL}};
    g_auto(NpScreen) screen = np_screen();
    add_heading(&screen, frame);
    g_autoptr(NpGrid) grid = np_grid_new(columns);
    NP_EACH (const NpTopRank, row, frame->ranks)
        add_row(grid, row);
    if (frame->ranks->len) {
        np_screen_grid(&screen, grid);
    } else {
        np_screen_words(
            &screen, NP_STYLE_PLAIN, 0,
            "No recorder is running. A job has one if its settings have [recorder] keep.");
        np_screen_end_line(&screen);
    }
    return g_strdup(screen.text->str);
}
