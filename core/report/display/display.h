/*
 * Where the sections of a report go: a terminal or a page. A section says what to show, once, in
 * sentences and grids. A display only lays that out, and knows nothing of reports.
 */
#pragma once

#include "base/json.h"
#include "report/display/grid.h"

/* A part of a whole, for a bar with a legend. */
typedef struct {
    const char *label; /* The legend's text, figures included. */
    double share;
    const char *kind; /* Its CSS class on the page. */
    const char *block, *ascii;
    NpStyle style;
} NpPortion;

typedef struct NpDisplay NpDisplay;

typedef struct {
    void (*words)(NpDisplay *display, NpStyle style, const char *text);
    void (*end_line)(NpDisplay *display); /* An empty line sets things apart on a terminal. */
    void (*grid)(NpDisplay *display, const NpGrid *grid);
    void (*portions)(NpDisplay *display, const NpPortion *portions, size_t count);

    /* Only a page has the remaining operations. */
    void (*section)(NpDisplay *display, const char *title);
    /* What follows, up to the next choice or section, is shown when the reader picks `label`. */
    void (*choice)(NpDisplay *display, const char *prompt, const char *label);
    /* Takes ownership of `chart`. See page/charts.js. */
    void (*chart)(NpDisplay *display, json_object *chart);
    /* What follows goes into this list, which is part of a chart. NULL returns to the section. */
    void (*nest)(NpDisplay *display, json_object *blocks);
} NpDisplayOps;

struct NpDisplay {
    const NpDisplayOps *ops;
    bool is_page;
};

/* Adds words to the current line. Names in them may hold any bytes. */
void np_show_words(NpDisplay *display, NpStyle style, const char *format, ...) G_GNUC_PRINTF(3, 4);

static inline void np_show_end_line(NpDisplay *display)
{
    display->ops->end_line(display);
}

#define np_show_line(display, style, ...)                                                          \
    (np_show_words(display, style, __VA_ARGS__), np_show_end_line(display))

/* Begins a titled section on a page. A terminal shows no titles. */
static inline void np_show_section(NpDisplay *display, const char *title)
{
    if (display->is_page)
        display->ops->section(display, title);
}

/* Shows a grid, unless it has no rows. */
void np_show_grid(NpDisplay *display, const NpGrid *grid);

/* How many of `count` rows to show: all on a page, and the first `top` on a terminal. */
size_t np_rows_to_show(const NpDisplay *display, size_t count, size_t top);

/* Says how many rows were left out, if any. `truncated`: there were more than `count`. */
void np_show_rest(NpDisplay *display, size_t count, size_t shown, bool truncated);
