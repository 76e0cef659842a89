/* Fits a grid to the screen: it shortens its names, then leaves out its lesser columns. */
#pragma once

#include "report/display/grid.h"
#include "report/terminal/screen.h"

/* After an empty line. */
void np_screen_grid(NpScreen *screen, const NpGrid *grid);
