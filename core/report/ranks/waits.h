/* Who holds the others up, where the ranks' collectives could not be matched. */
#pragma once

#include "report/ranks/standing.h"

/* Sets each standing's delay and `shared` from the mean waits in collectives of the same kind. */
void np_compare_waits(const NpRankSample *ranks, size_t count, NpStanding *standings);
