/* Sets one rank against the usual one, which is the median of all others in each figure. */
#pragma once

#include "report/model/report.h"

/* Fills the report's ranks->against_usual. */
void np_contrast_rank(NpReport *report, const NpRank *rank);
