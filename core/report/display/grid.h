/* A table as people see it. Its figures are worded here, so that every display rounds alike. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "report/display/style.h"

typedef enum {
    NP_GRID_WORD,
    NP_GRID_NAME,   /* May be shortened. */
    NP_GRID_PHRASE, /* Like a name, but it gets twice the room, and a page wraps it. */
    /* The rest are figures. A cell that has a text shows that, and still sorts by its number. */
    NP_GRID_WHOLE,
    NP_GRID_REAL,
    NP_GRID_DURATION,
    NP_GRID_PERCENT,
    NP_GRID_DURATION_CHANGE,
    NP_GRID_PERCENT_CHANGE,
    NP_GRID_FACTOR,
    NP_GRID_FLOP_RATE,
    NP_GRID_BANDWIDTH,
    NP_GRID_BAR, /* A share, drawn. Only a page has it. */
} NpGridFormat;

typedef struct {
    const char *heading; /* NULL ends the list. */
    NpGridFormat format;
    int expendable; /* On a narrow terminal the highest goes first, and 0 stays. */
} NpGridColumn;

#define NP_GRID_PAGE_ONLY (-1) /* A value of `expendable` for a column that only a page shows. */

/* A cell's text or number. NULL and NaN show as N/A. */
typedef struct {
    const char *text;
    double number;
} NpGridCell;

typedef struct {
    const NpGridColumn *columns;
    size_t column_count;
    const char *title; /* Optional. A page then shows the grid folded under it. */
    GArray *cells;     /* NpGridCell, row by row. Each has its text. */
    GArray *styles;    /* NpStyle, one for each row. */
    GStringChunk *texts;
} NpGrid;

NpGrid *np_grid_new(const NpGridColumn *columns);
void np_grid_free(NpGrid *grid);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpGrid, np_grid_free)

/* Adds a row, with one cell for each column. The texts are copied. */
void np_grid_add_cells(NpGrid *grid, NpStyle style, const NpGridCell *cells);
#define np_grid_add(grid, style, ...)                                                              \
    np_grid_add_cells(grid, style, (const NpGridCell[]){__VA_ARGS__})

static inline NpGridCell np_word_cell(const char *text)
{
    return (NpGridCell){text, __builtin_nan("")};
}

static inline NpGridCell np_figure_cell(double number)
{
    return (NpGridCell){NULL, number};
}

static inline const NpGridCell *np_grid_cell(const NpGrid *grid, size_t row, size_t column)
{
    return &g_array_index(grid->cells, NpGridCell, row * grid->column_count + column);
}

static inline bool np_is_figure(NpGridFormat format)
{
    return format >= NP_GRID_WHOLE;
}
