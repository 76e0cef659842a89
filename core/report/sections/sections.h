/*
 * The sections of a report, for the terminal and the page alike. A new one is a function in a file
 * of this folder and a row in the table in sections.c.
 */
#pragma once

#include "report/display/display.h"
#include "report/model/comparison.h"
#include "report/model/grouping.h"
#include "report/model/report.h"
#include "report/sections/options.h"

void np_show_report(NpDisplay *display, const NpReport *report, const NpShowOptions *options);
void np_show_comparison(NpDisplay *display, const NpComparison *comparison,
                        const NpShowOptions *options);
