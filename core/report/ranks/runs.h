/* Tells the ranks of one job from separate runs that lie in the same folder. */
#pragma once

#include "report/model/report.h"

/* Fills the report's `runs`, and each capture's `run`, if it holds more than one. */
void np_report_runs(NpReport *report);

/*
 * Sets how many iterations a capture has, and the compute time of one, while its lists are still
 * whole. `given` is their number if the user knows it, else 0.
 */
void np_measure_iteration(NpDigest *capture, int given);

/* How many iterations the calls in a list of operators by name suggest; NaN if they do not. */
double np_iterations_by_calls(const NpTotals *names);
