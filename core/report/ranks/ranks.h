/* The table of a job's ranks. Each device of each capture is one. */
#pragma once

#include "report/model/report.h"

/* Sets `ranks` in a report that has its captures, unless it has fewer than two devices. */
void np_report_ranks(NpReport *report);
