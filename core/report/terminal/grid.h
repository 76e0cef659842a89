/* A table that fits the screen: it shortens its names, then leaves out its lesser columns. */
#pragma once

#include "report/terminal/screen.h"

typedef enum {
    NP_CELL_FIGURE,
    NP_CELL_WORD,
    NP_CELL_NAME,   /* May be shortened. */
    NP_CELL_PHRASE, /* The same, but it gets twice the room. */
} NpCellKind;

typedef struct {
    const char *heading; /* NULL ends the list. */
    NpCellKind kind;
    int expendable; /* The highest goes first; 0 stays. */
} NpGridColumn;

typedef struct NpGrid NpGrid;

NpGrid *np_grid_new(const NpGridColumn *columns);
void np_grid_free(NpGrid *grid);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpGrid, np_grid_free)

/* One text for each column; NULL shows as N/A. */
void np_grid_add_cells(NpGrid *grid, NpStyle style, const char *const *cells);
#define np_grid_add(grid, style, ...)                                                              \
    np_grid_add_cells(grid, style, (const char *const[]){__VA_ARGS__})

/* After an empty line. Nothing if it has no rows. */
void np_grid_show(const NpGrid *grid, NpScreen *screen);
