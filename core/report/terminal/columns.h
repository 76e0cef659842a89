/* Fits a grid to the screen: it shortens its names, then leaves out its lesser columns. */
#pragma once

#include "report/display/grid.h"
#include "report/terminal/screen.h"

/* Adds an empty line, and then the grid. */
void np_screen_grid(NpScreen *screen, const NpGrid *grid);
