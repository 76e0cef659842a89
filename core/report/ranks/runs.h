/* Tells the ranks of one job from separate runs that lie in the same folder. */
#pragma once

#include "report/model/report.h"

/* Fills the report's `runs`, and each capture's `run`, if it holds more than one. */
void np_report_runs(NpReport *report);
